"""Picks the subcommand, and turns failures into a message and an exit code."""

import argparse
import importlib
import os
import shlex
import sys
import traceback
from collections.abc import Sequence
from typing import Any

from blockcoupling.cli.streams import guarded_messages, guarded_output
from blockcoupling.errors import InputError, RunError
from blockcoupling.output import PathName, require_distinct, witness_path
from blockcoupling.version import VERSION

# Each has a module of its name, which is imported only when the command is used.
COMMANDS = {
    "verify": "prove or refute a criterion for rapid mixing; write a certificate",
    "check": "re-establish a certificate's claim with the independent checker",
    "influence": "the least possible disagreement at each site, on its worst boundary",
    "couple": "an optimal coupling for one pair of boundaries",
    "reproduce": "Jalsenius and Pedersen's lemmas and theorem, beside their figures",
    "plan": "the cases, time and memory that verify would need",
    "status": "the state of a run, from another terminal",
    "sweep": "verdicts over ranges of q, lambda and blocks",
    "report": "a certificate's theorem and evidence, as LaTeX or HTML",
    "chain": "numerical analysis of a chain on one small graph",
    "sample": "run a certified chain for its certified number of steps",
}
RESUMABLE = {"verify", "check", "influence", "sweep"}
# The arguments that name files, in whichever command has them.
INPUTS = ("model", "lattice", "certificate", "graph", "walk", "lift", "schedule")
OUTPUTS = ("output", "csv", "plot", "lp", "picture")


class _StoreOnce(argparse.Action):
    """Refuses a second, different value, where argparse would drop the first."""

    given = False

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if self.given and values != (first := getattr(namespace, self.dest)):
            raise argparse.ArgumentError(self, f"given twice, as {first} and as {values}; keep one")
        self.given = True
        setattr(namespace, self.dest, values)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="blockcoupling",
        description="Prove by computer that block Markov chains on lattices mix rapidly.",
    )
    parser.add_argument("--version", action="version", version=f"blockcoupling {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(f"blockcoupling.cli.{name}")
            command.register("action", None, _StoreOnce)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words)


def _paths(arguments: argparse.Namespace, names: Sequence[str]) -> list[PathName]:
    paths = []
    for name in names:
        given = getattr(arguments, name, None)
        for path in given if isinstance(given, list) else [given]:
            if path and not (os.path.exists(path) and _is_built_in(name, path)):
                paths.append(path)
    return paths


def _is_built_in(argument: str, value: str) -> bool:
    """`--model ising` reads no file, even beside one of that name."""
    if argument not in ("model", "lattice"):
        return False
    # Imported here, so that `check` loads none of the prover.
    from blockcoupling.problem.lattice import LATTICES
    from blockcoupling.problem.named import standard_name

    if argument == "model":
        return standard_name(value) is not None
    return value.strip().lower() in LATTICES


def _protect_files(arguments: argparse.Namespace) -> None:
    inputs, outputs = _paths(arguments, INPUTS), _paths(arguments, OUTPUTS)
    inputs += map(witness_path, _paths(arguments, ["certificate"]))
    if os.path.isfile("/dev/stdout") and "/dev/stdout" not in outputs:
        outputs.insert(0, "/dev/stdout")
    if arguments.command == "verify" and arguments.output:
        outputs.append(witness_path(arguments.output))
    if arguments.command != "sweep":  # whose -o is a folder too, and may be the same one
        outputs += _paths(arguments, ["run_dir"])
    require_distinct(outputs, inputs)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    # Shards already fill the cores, and starting BLAS threads slows every short command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    command = words[0] if words else None
    # From `check`, 1 would read as a rejection.
    unfinished = 2 if command == "check" else 1
    with guarded_messages():
        try:
            with guarded_output():
                arguments = _parse(words)
                _protect_files(arguments)
                code: int = arguments.run(arguments)
            return code
        except (InputError, RunError) as error:
            print(f"blockcoupling: {error}", file=sys.stderr)
            return 2 if isinstance(error, InputError) else unfinished
        except MemoryError:
            print("blockcoupling: out of memory; try fewer workers with -j", file=sys.stderr)
            return unfinished
        except KeyboardInterrupt:
            resume = f"; to resume, run: blockcoupling {shlex.join(words)}"
            print(f"\ninterrupted{resume if command in RESUMABLE else ''}", file=sys.stderr)
            return 130
        except Exception:
            traceback.print_exc()
            return unfinished
