"""A problem as users state it, but for its model and block."""

import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from blockcoupling.boundaries.families import count_cases
from blockcoupling.certificate.records import problem_json
from blockcoupling.couplings.worst import first_floors
from blockcoupling.criteria import criterion_named
from blockcoupling.criteria.problem import Problem
from blockcoupling.errors import InputError
from blockcoupling.gibbs.undefined import require_defined
from blockcoupling.output import PathName
from blockcoupling.problem.block import Block, block_from
from blockcoupling.problem.files import lattice_from
from blockcoupling.problem.lattice import Lattice
from blockcoupling.problem.model import Model
from blockcoupling.problem.numbers import Number, entries, rational
from blockcoupling.problem.task import Task
from blockcoupling.prover.format1 import format_1_job
from blockcoupling.prover.weights import with_searched_weights
from blockcoupling.runner import Runner

Weights = Sequence[Number] | str | None
LatticeLike = Lattice | PathName


@dataclass(frozen=True)
class Request:
    """The keywords of `verify` that go by these names."""

    criterion: str
    weights: Weights
    lattice: LatticeLike
    boundary: str

    @property
    def searches(self) -> bool:
        """Whether weights are to be searched for."""
        if self.weights is None:
            return criterion_named(self.criterion).searches_weights
        return isinstance(self.weights, str) and self.weights.strip().lower() == "auto"

    def problem(self, model: Model, block: Block | str | None) -> Problem:
        """With equal weights, if they are to be searched for."""
        kind, lattice = criterion_named(self.criterion), lattice_from(self.lattice)
        sites = block_from(block, lattice).on(lattice)
        given = [1] * len(sites)
        if self.weights is not None and not self.searches:
            given = entries(self.weights, "the weights")
        weights = tuple(rational(weight, "each weight") for weight in given)
        return Problem(Task(model, lattice, (sites,), weights, self.boundary, kind.by_site), kind())


def require_provable(task: Task) -> None:
    """The move must be defined, and the task within the limits."""
    require_defined(task)
    if task.model.q < 2:
        raise InputError("a model with one spin has nothing to mix; q must be at least 2")
    count_cases(task)


def running(runner: Runner | None, workers: int | None) -> AbstractContextManager[Runner]:
    """The user's runner, or one for this call alone."""
    if runner is None:
        return Runner(workers)
    if not isinstance(runner, Runner):
        raise InputError(f"the runner must be a bc.Runner, not {runner!r}")
    if workers is not None:
        raise InputError("give the number of workers to the runner, as in Runner(workers=1)")
    return nullcontext(runner)


@contextmanager
def posed(command: str, problem: Problem, searches: bool, runner: Runner) -> Iterator[Problem]:
    """The problem with its weights chosen, in a session."""
    require_provable(problem.task)
    identity = json.dumps([command, problem_json(problem), searches])
    with runner.session(identity, f"{command} {problem.summary()}", partial(format_1_job, problem)):
        if searches:
            problem = with_searched_weights(problem, lambda task: first_floors(task, runner))
        yield problem
