"""`blockcoupling report`."""

import argparse
import sys

from blockcoupling.cli import options
from blockcoupling.cli.running import add_run_options, runner_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", help="a JSON file written by verify")
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help=".tex, .html, or .svg for the drawings alone; may be repeated",
    )
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=["latex", "html", "svg"],
        default="latex",
        help="what to print if there is no -o (default: latex)",
    )
    parser.add_argument("--check", action="store_true", help="run the checker first, and say so")
    parser.add_argument("--force", action="store_true", help="check past the limits on time")
    options.add_json_option(parser)
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from blockcoupling.reports.pages import report, report_format  # --help loads no NumPy

    for path in arguments.output:
        report_format(path)
    with runner_from(arguments) as runner:
        made = report(
            arguments.certificate, check=arguments.check, force=arguments.force, runner=runner
        )
        for path in arguments.output:
            made.save(path)
    if arguments.output or arguments.json:
        options.show(arguments, made)
    else:
        # The documents declare UTF-8, whatever the terminal's encoding.
        sys.stdout.buffer.write(getattr(made, arguments.format).encode())
    return 0
