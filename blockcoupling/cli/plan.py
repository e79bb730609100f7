"""`blockcoupling plan`."""

import argparse

import blockcoupling as bc
from blockcoupling.certificate.interval import LambdaRange
from blockcoupling.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_json_option(parser)
    options.add_problem_options(parser)
    options.add_schedule_options(parser)
    options.add_effort_options(parser)
    parser.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="workers to plan for (default: all cores)"
    )


def run(arguments: argparse.Namespace) -> int:
    keywords = options.problem_keywords(arguments) | options.effort_keywords(arguments)
    model: bc.Model | LambdaRange
    if ".." in (arguments.lam or ""):
        model = bc.lambda_range(arguments.model, arguments.lam, arguments.q, arguments.field)
    else:
        model = options.model_from(arguments)
    options.show(arguments, bc.plan(model, arguments.block, workers=arguments.jobs, **keywords))
    return 0
