"""`blockcoupling sweep`."""

import argparse
import sys
from collections import deque
from typing import Any

import blockcoupling as bc
from blockcoupling.cli import options
from blockcoupling.cli.running import add_run_options, runner_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    rows = parser.add_argument_group("rows", "-q, --lambda, --field and --block may be repeated")
    rows.add_argument("-q", action="append", metavar="LIST", help="such as 5..9 or 3,4,7")
    rows.add_argument(
        "--model",
        default="colourings",
        help="colourings (default), potts, ising, hard-core, widom-rowlinson, or a TOML file",
    )
    rows.add_argument(
        "--lambda",
        dest="lam",
        action="append",
        metavar="LIST",
        help="such as 0.5,3/4 or 1..2 (ten steps) or 1..2:0.25",
    )
    rows.add_argument(
        "--field", action="append", metavar="LIST", help="activity of spin 1, for Ising and Potts"
    )
    rows.add_argument("--block", action="append", metavar="RxC", help="default 2x2")
    rows.add_argument(
        "--lattice",
        default="square",
        help="square (default), triangular, hexagonal, kagome, cubic, or a TOML file",
    )
    search = parser.add_argument_group("search").add_mutually_exclusive_group()
    search.add_argument(
        "--threshold",
        nargs="?",
        const="0.001",
        metavar="WIDTH",
        help="bisect lambda to this width (default 0.001) where certified rows end",
    )
    search.add_argument(
        "--smallest-block",
        nargs="?",
        type=int,
        const=True,
        default=False,
        metavar="SITES",
        help="stop at the smallest block that certifies: among those given, "
        "or else all rectangles of up to this many sites (default 9)",
    )
    output = parser.add_argument_group("output")
    output.add_argument(
        "-o",
        "--output",
        default="sweep-certificates",
        metavar="DIR",
        help="the folder for the rows' certificates (default: %(default)s)",
    )
    output.add_argument("--csv", metavar="FILE", help="write the rows as CSV")
    output.add_argument("--plot", metavar="FILE", help="write a plot: .png, .svg or .pdf")
    options.add_json_option(parser)
    options.add_criterion_options(parser)
    options.add_schedule_options(parser)
    options.add_effort_options(parser)
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> int:
    keywords = options.problem_keywords(arguments) | options.effort_keywords(arguments)
    for key in ("q", "lam", "field", "threshold", "smallest_block", "csv", "plot"):
        keywords[key] = getattr(arguments, key)
    so_far: deque[Any] = deque(maxlen=1)
    keywords |= {"directory": arguments.output, "on_row": so_far.append}
    try:
        with runner_from(arguments) as runner:
            outcome = bc.sweep(arguments.model, arguments.block, runner=runner, **keywords)
    except BaseException:
        if so_far:
            print(f"\nThe sweep is unfinished. So far:\n{so_far[0]}", file=sys.stderr)
        raise
    options.show(arguments, outcome)
    return 0
