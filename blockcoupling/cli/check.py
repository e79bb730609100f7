"""`blockcoupling check`."""

import argparse
import json

from blockcoupling.cli.running import add_run_options, runner_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", help="a JSON file written by verify")
    parser.add_argument(
        "--spot",
        type=int,
        nargs="?",
        const=8,
        metavar="N",
        help="check only N random shards of cases (default 8); proves nothing, and exits with 4",
    )
    parser.add_argument(
        "--force", action="store_true", help="go on past the limits on time and size"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from blockcoupling.checker.proof import check  # here, so that --help loads no NumPy

    with runner_from(arguments) as runner:
        result = check(
            arguments.certificate, runner=runner, spot=arguments.spot, force=arguments.force
        )
    print(json.dumps(result.to_json()) if arguments.json else result)
    return result.exit_code
