"""`blockcoupling verify`."""

import argparse

import blockcoupling as bc
from blockcoupling.cli import options
from blockcoupling.cli.running import add_run_options, runner_from
from blockcoupling.output import require_writable

EXIT_CODES = {"certified": 0, "refuted": 3, "inconclusive": 4}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="write the certificate here")
    options.add_json_option(parser)
    options.add_problem_options(parser)
    options.add_schedule_options(parser)
    options.add_effort_options(parser)
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.output is not None:
        require_writable(arguments.output)
    keywords = options.problem_keywords(arguments) | options.effort_keywords(arguments)
    result: bc.Result
    with runner_from(arguments) as runner:
        if ".." in (arguments.lam or ""):
            keywords |= {"q": arguments.q, "field": arguments.field}
            stated = arguments.model, arguments.lam, arguments.block
            result = bc.verify_interval(*stated, runner=runner, **keywords)
        else:
            model = options.model_from(arguments)
            result = bc.verify(model, arguments.block, runner=runner, **keywords)
        # The runner keeps its cached progress until the certificate is safely written.
        try:
            if arguments.output is not None:
                result.save(arguments.output)
        finally:
            options.show(arguments, result)
    return EXIT_CODES[result.verdict]
