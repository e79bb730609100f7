"""A scan in phases: the cost that a site can cause before it is next updated."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Self

from blockcoupling.criteria.base import COST, Criterion, moved_block
from blockcoupling.criteria.theorem import Theorem
from blockcoupling.errors import InputError
from blockcoupling.problem.forms import Form, Term
from blockcoupling.problem.numbers import whole_number
from blockcoupling.problem.schedule import Move, Schedule
from blockcoupling.problem.task import Task


class Scan(Criterion):
    name = "scan"
    symbol = "sigma"
    definition = (
        f"{COST} Then sigma is the largest, over the moves and their sites j, of the sum of c over "
        "the later moves that have j on their boundary before j is next updated, divided by w(j)."
    )
    searches_weights = True
    is_scheduled = True

    def placed(self, task: Task) -> Self:
        self._schedule.readers(task)
        return self

    @property
    def _schedule(self) -> Schedule:
        if self.schedule is None:
            raise InputError("the scan criterion needs a schedule")
        return self.schedule

    def forms(self, task: Task) -> list[Form]:
        """One for each move and each site of its block."""
        readers = self._schedule.readers(task)
        return [Form(j, tuple(Term(z, j) for z in positions)) for j, positions in readers]

    def theorem(self, task: Task, bounds: Sequence[Fraction], subject: str) -> Theorem:
        schedule, sigma = self._schedule, max(bounds)
        # What one scan's moves weigh at each site of a period.
        totals = [sum(task.weights[j] for j in own) for own in schedule.updaters(task)]
        typical = max(totals) if task.boundary == "free" else Fraction(sum(totals), len(totals))
        start = typical / min(task.weights) / (1 - sigma)
        chain = f"the heat-bath scan of {moved_block(task)} in {schedule},"
        return Theorem(task, subject, chain, schedule.periods, start, sigma)

    @property
    def placement(self) -> str:
        return str(self.schedule)

    def to_json(self) -> dict[str, Any]:
        schedule = self._schedule
        phases = [[[block, list(offset)] for block, offset in phase] for phase in schedule.phases]
        periods = list(map(list, schedule.periods))
        return {"tiling": None, "schedule": {"periods": periods, "phases": phases}}

    @classmethod
    def from_json(cls, problem: dict[str, Any]) -> Self:
        def vector(numbers: list[Any]) -> tuple[int, ...]:
            return tuple(whole_number(x, "a coordinate") for x in numbers)

        stated = problem["schedule"]
        phases = tuple(
            tuple(Move(whole_number(block, "a block"), vector(offset)) for block, offset in phase)
            for phase in stated["phases"]
        )
        return cls(schedule=Schedule(tuple(map(vector, stated["periods"])), phases))
