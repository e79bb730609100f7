"""`blockcoupling chain`: one chain on one small graph, or one walk with its lift."""

import argparse
from typing import Any

from blockcoupling import chains
from blockcoupling.cli.options import add_json_option, add_model_options, model_from, show
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import entries

_SYSTEM_OPTIONS = ("model", "q", "lam", "field", "edges", "lists", "pin", "max_states")
_DYNAMICS_OPTIONS = ("dynamics", "rule", "blocks", "weights", "continuous")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--graph",
        metavar="G",
        help="an edge-list file, or path:N, cycle:N, star:LEAVES, clique:N, grid:RxC, torus:RxC, "
        "tree:CHILDREN,HEIGHT, hyperbolic:SIDES,DEGREE,RADIUS or regular:DEGREE,N[,SEED]",
    )
    source.add_argument(
        "--walk", metavar="W", help="a transition matrix file, cycle:N or torus:REACH,CELLS"
    )
    add_model_options(parser)
    parser.set_defaults(model=None)  # so that --walk can refuse it
    sites = parser.add_argument_group("sites (spins count from 0; an edge is named U-V)")
    sites.add_argument("--edges", action="store_true", help="put the spins on the edges")
    sites.add_argument("--lists", metavar="SITE=S,T", help="the spins a site may take", **many)
    sites.add_argument("--pin", metavar="SITE=S", help="fix a site's spin", **many)
    moves = parser.add_argument_group("dynamics")
    moves.add_argument(
        "--dynamics",
        type=str.lower,
        choices=["glauber", "metropolis", "block", "scan"],
        help="default: glauber; metropolis is glauber with --rule metropolis",
    )
    moves.add_argument("--rule", type=str.lower, choices=["heat-bath", "metropolis"])
    moves.add_argument("--blocks", metavar="A,B", help="for block, scan and bounds", **many)
    moves.add_argument("--weights", metavar="W,W", help="one for each block, or each free site")
    moves.add_argument("--continuous", action="store_true", help="run in continuous time")
    moves.add_argument("--lift", metavar="FILE", help="the matrix of a supposed lift of --walk")
    moves.add_argument("--projection", metavar="I,J", help="the state under each lifted state")
    bounds = parser.add_argument_group("bounds")
    bounds.add_argument(
        "--bounds",
        metavar="NAMES",
        help="all, lifting, or a group or its members: edge-colourings (paths, flows, blocks, "
        "deletion, splitting), potts (coupling, congestion, ball), "
        "trees (cutwidth, majority, contraction)",
        **many,
    )
    bounds.add_argument("--root", metavar="SITE", help="of the tree (default: a centre)")
    bounds.add_argument("--levels", type=int, metavar="H", help="of a subtree block (default 2)")
    bounds.add_argument("--theta", metavar="X", help="a site weighs theta to its depth")
    output = parser.add_argument_group("output and limits")
    output.add_argument("--epsilon", "--eps", default="1/4", metavar="X", help="default: 1/4")
    output.add_argument("--plot", metavar="FILE", help="distance over time: .png, .svg or .pdf")
    output.add_argument("--max-states", type=int, metavar="N", help="default: 2500000")
    output.add_argument(
        "--work", type=float, metavar="X", help="multiplications for a mixing time (default 5e10)"
    )
    add_json_option(parser)


def _given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that were set, so that the defaults are those of the API."""
    values = {name: getattr(arguments, name) for name in names}
    return {name: v for name, v in values.items() if v is not None and v is not False and v != []}


def _refuse(arguments: argparse.Namespace, reason: str, *names: str) -> None:
    for name in _given(arguments, *names):
        option = {"q": "-q", "lam": "--lambda"}.get(name, f"--{name.replace('_', '-')}")
        raise InputError(f"{option} has no meaning {reason}")


def _spin_chain(arguments: argparse.Namespace, blocks: list[list[str]] | None) -> "chains.Chain":
    from blockcoupling.chains.assignments import parse_lists, parse_pins

    _refuse(arguments, "without --walk", "lift", "projection")
    arguments.model = "colourings" if arguments.model is None else arguments.model
    system = chains.spin_system(
        arguments.graph,
        model_from(arguments),
        lists=parse_lists(arguments.lists),
        pinned=parse_pins(arguments.pin),
        **_given(arguments, "edges", "max_states"),
    )
    options = _given(arguments, "rule", "continuous", "weights")
    if "weights" in options:
        options["weights"] = entries(arguments.weights, "--weights")
    if arguments.dynamics == "scan":
        _refuse(arguments, "for a scan", "weights")
        return chains.scan(system, blocks, **options)
    if arguments.dynamics == "block":
        if options.pop("rule", None) == "metropolis" or not blocks:
            raise InputError("block dynamics is heat-bath, and needs blocks: --blocks 0,1 2,3")
        return chains.block_dynamics(system, blocks, **options)
    if not arguments.bounds:
        _refuse(arguments, "without --dynamics block, --dynamics scan or --bounds", "blocks")
    if arguments.dynamics == "metropolis":
        if options.get("rule") == "heat-bath":
            _refuse(arguments, "with --dynamics metropolis", "rule")
        options["rule"] = "metropolis"
    return chains.glauber(system, **options)


def run(arguments: argparse.Namespace) -> int:
    from blockcoupling.chains.assignments import parse_blocks, parse_numbers
    from blockcoupling.chains.lifts import base_of
    from blockcoupling.plots import plot_format

    if arguments.plot is not None:
        plot_format(arguments.plot)
    if not arguments.bounds:
        _refuse(arguments, "without --bounds", "root", "levels", "theta")
    blocks = parse_blocks(arguments.blocks) or None
    subject: chains.Chain | chains.Lift
    if arguments.walk is None:
        subject = _spin_chain(arguments, blocks)
    else:
        _refuse(arguments, "with --walk", *_SYSTEM_OPTIONS, *_DYNAMICS_OPTIONS)
        if (arguments.lift is None) != (arguments.projection is None):
            raise InputError("--lift and --projection go together")
        projection = parse_numbers(arguments.projection, "--projection") if arguments.lift else ()
        subject = chains.walk_from(arguments.walk, arguments.lift, projection)
    options = _given(arguments, "epsilon", "work", "root", "levels", "theta")
    result = chains.survey(subject, ",".join(arguments.bounds), blocks=blocks, **options)
    show(arguments, result)
    if arguments.plot is not None:
        chain = base_of(subject)
        title, work = arguments.graph or arguments.walk, _given(arguments, "work")
        chains.plot_distance(chain, result.analysis, arguments.plot, title, **work)
    return 0
