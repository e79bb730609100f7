"""`blockcoupling sample`."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import blockcoupling as bc
from blockcoupling.cli import options
from blockcoupling.errors import InputError
from blockcoupling.plots import plot_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", help="a JSON file written by verify")
    parser.add_argument("--size", required=True, metavar="RxC", help="rows by columns of cells")
    parser.add_argument(
        "--epsilon", "--eps", default="1/100", metavar="X", help="distance to equilibrium (1/100)"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="default: a new one, which is shown")
    parser.add_argument("--lambda", dest="lam", metavar="X", help="one lambda of a certified range")
    parser.add_argument("--check", action="store_true", help="check the certificate first")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="the sample, as .npy or .png; with --coupled, a plot as .png, .svg or .pdf",
    )
    options.add_json_option(parser)
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="threads (default: all cores)")
    parser.add_argument(
        "--progress", action=argparse.BooleanOptionalAction, help="default: only on a terminal"
    )
    group = parser.add_argument_group("two copies")
    group.add_argument("--coupled", action="store_true", help="count where two copies disagree")
    group.add_argument(
        "--coupling",
        type=str.lower,
        choices=["certified", "shared"],
        help="exact transport, or the same random numbers (default: the first, where it is quick)",
    )
    group.add_argument("--runs", type=int, metavar="N", help="pairs of copies (default 1)")


def run(arguments: argparse.Namespace) -> int:
    from blockcoupling.sampler.samples import sample_format  # here, so that --help loads no NumPy

    function: Callable[..., Any] = bc.sample
    if arguments.coupled or arguments.coupling or arguments.runs is not None:
        runs = 1 if arguments.runs is None else arguments.runs
        function = partial(bc.sample_coupled, coupling=arguments.coupling, runs=runs)
        if arguments.output is not None:
            plot_format(arguments.output)
    elif arguments.output is None:
        raise InputError("name a file for the sample, as in -o sample.npy or -o sample.png")
    else:
        sample_format(arguments.output)
    result = function(
        arguments.certificate,
        arguments.size,
        arguments.epsilon,
        seed=arguments.seed,
        lam=arguments.lam,
        check=arguments.check,
        workers=arguments.jobs,
        progress=arguments.progress,
    )
    if arguments.output is not None:
        result.save(arguments.output)
    options.show(arguments, result)
    return 0
