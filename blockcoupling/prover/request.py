"""A problem as users state it, but for its model and block."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from blockcoupling.boundaries.families import count_cases
from blockcoupling.certificate.interval import LambdaRange
from blockcoupling.certificate.records import problem_json
from blockcoupling.criteria import criterion_named
from blockcoupling.criteria.problem import Problem
from blockcoupling.errors import InputError
from blockcoupling.gibbs.undefined import require_defined
from blockcoupling.output import PathName
from blockcoupling.problem.block import Block
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.files import lattice_from
from blockcoupling.problem.lattice import Lattice
from blockcoupling.problem.model import Model
from blockcoupling.problem.numbers import Number, entries, rational
from blockcoupling.problem.schedule_input import Vector, Vectors, placed_blocks
from blockcoupling.problem.task import Task
from blockcoupling.prover.format1 import format_1_job
from blockcoupling.prover.schedules import candidates
from blockcoupling.prover.search import Search
from blockcoupling.runner import Runner

if TYPE_CHECKING:
    from blockcoupling.extremes.prove import Prover

Weights = Sequence[Number] | str | None
LatticeLike = Lattice | PathName


@dataclass(frozen=True)
class Request:
    """The keywords of `verify` that go by these names."""

    criterion: str
    weights: Weights
    lattice: LatticeLike
    boundary: str
    periods: Vectors | None = None
    shift: Vector | None = None
    schedule: PathName | None = None

    def stated(self, model: Model, block: Block | str | None) -> tuple[Problem, Search]:
        """The problem, with stand-ins for whatever is to be searched for."""
        kind, lattice = criterion_named(self.criterion), lattice_from(self.lattice)
        placed = placed_blocks(lattice, block, self.periods, self.shift, self.schedule)
        given = placed.weights if self.weights is None else self.weights
        is_auto = isinstance(given, str) and given.strip().lower() == "auto"
        search = Search(
            weights=kind.searches_weights if given is None else is_auto,
            schedule=kind.is_scheduled and placed.schedule is None,
        )
        if given is None or is_auto:
            given = [1] * sum(map(len, placed.blocks))
        weights = tuple(rational(w, "each weight") for w in entries(given, "the weights"))
        task = Task(model, lattice, placed.blocks, weights, self.boundary, kind.by_site)
        schedule = candidates(task).schedule(0) if search.schedule else placed.schedule
        return Problem(task, kind(schedule=schedule)), search

    def extremes(
        self, models: Model | LambdaRange, block: Block | str | None, effort: Effort, runner: Runner
    ) -> "Prover":
        from blockcoupling.extremes.prove import Prover  # loads SciPy

        if self.boundary != "torus":
            raise InputError("kappa says nothing of cut blocks, so extremes takes only the torus")
        for name in ("weights", "periods", "shift", "schedule"):
            if getattr(self, name) is not None:
                raise InputError(f"extremes takes no {name}")
        return Prover(models, block, lattice_from(self.lattice), effort, runner)


def require_provable(task: Task) -> None:
    """The move must be defined, and the task within the limits."""
    require_defined(task)
    if task.model.q < 2:
        raise InputError("a model with one spin has nothing to mix; q must be at least 2")
    count_cases(task)


@contextmanager
def posed(
    command: str, stated: Problem, search: Search, effort: Effort, runner: Runner
) -> Iterator[Problem]:
    """The problem with its weights and schedule chosen, in a session."""
    require_provable(stated.task)
    problem = search(stated, effort)
    identity = json.dumps([command, problem_json(stated), search.weights])
    with runner.session(identity, f"{command} {problem.summary()}", partial(format_1_job, problem)):
        yield problem
