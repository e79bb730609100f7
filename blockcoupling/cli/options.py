"""The options that state a model and a problem."""

import argparse
import json
from typing import Any

from blockcoupling.criteria import symbols
from blockcoupling.problem.model import Model
from blockcoupling.problem.named import model_from_name
from blockcoupling.problem.task import BOUNDARIES


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("-q", type=int, metavar="N", help="number of spins")
    group.add_argument(
        "--model",
        default="colourings",
        help="colourings (default), potts, ising, hard-core, widom-rowlinson, or a TOML file",
    )
    group.add_argument("--lambda", dest="lam", metavar="X", help="3/2 or 1.5, read exactly")
    group.add_argument("--field", metavar="X", help="activity of spin 1, for Ising and Potts")


def model_from(arguments: argparse.Namespace) -> Model:
    return model_from_name(arguments.model, arguments.q, arguments.lam, arguments.field)


def add_block_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("block")
    group.add_argument(
        "--block",
        metavar="RxC",
        help='rows by columns (default 2x2, or found), or sites: "0,0 0,1 1,0"',
    )
    group.add_argument(
        "--lattice",
        default="square",
        help="square (default), triangular, hexagonal, kagome, cubic, or a TOML file",
    )


def add_criterion_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("criterion")
    group.add_argument(
        "--criterion",
        type=str.lower,
        choices=list(symbols()),
        default="influence",
        help=", ".join(f"{name} ({symbol})" for name, symbol in symbols().items())
        + "; default: %(default)s",
    )
    group.add_argument(
        "--weights",
        metavar="W",
        help="a number for each site, row by row, or auto (the default for tiling and scan)",
    )
    group.add_argument("--boundary", type=str.lower, choices=BOUNDARIES, default="torus")


def add_schedule_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("schedule", "for --criterion scan; by default searched for")
    group.add_argument("--periods", metavar="P", help='of each phase, as in "2,6 0,12"')
    group.add_argument("--shift", metavar="V", help="from one phase to the next, as in 0,4")
    group.add_argument("--schedule", metavar="FILE", help="a TOML file with any phases and blocks")


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    add_block_options(parser)
    add_criterion_options(parser)


def problem_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """What the API takes after the model and the block."""
    keys = ("criterion", "weights", "lattice", "boundary", "periods", "shift", "schedule")
    return {key: getattr(arguments, key) for key in keys if key in arguments}


def add_effort_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("proof")
    effort = group.add_mutually_exclusive_group()
    effort.add_argument("--exact", action="store_true", help="close the bracket to lower == upper")
    effort.add_argument("--target", metavar="X", help="prove upper <= X, as cheaply as possible")
    group.add_argument(
        "--method",
        type=str.lower,
        help="force one way of coupling: flow, column or monotone",
    )


def effort_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    return {key: getattr(arguments, key) for key in ("exact", "target", "method")}


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def show(arguments: argparse.Namespace, result: Any) -> None:
    """Print a result's `to_json()` for scripts, or its text for people."""
    print(json.dumps(result.to_json()) if arguments.json else result)
