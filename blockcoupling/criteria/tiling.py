"""A scan of tiles: the cost that one site can cause in the tiles that it borders."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Self

from blockcoupling.criteria.base import COST, Criterion, mean_weight, scan_of
from blockcoupling.criteria.theorem import Theorem
from blockcoupling.problem.forms import Form, Term
from blockcoupling.problem.periods import find_tiling
from blockcoupling.problem.task import Task


class Tiling(Criterion):
    name = "tiling"
    symbol = "gamma"
    definition = (
        f"{COST} Then gamma is the largest, over sites i, of the sum of c over the tiles that i "
        "borders, divided by w(i)."
    )
    searches_weights = True

    def placed(self, task: Task) -> Self:
        super().placed(task)
        return replace(self, tiling=self.tiling or find_tiling(task.lattice, task.sites))

    def forms(self, task: Task) -> list[Form]:
        terms = [Term(z, home) for z, home in enumerate(self.homes(task))]
        return [Form(j, (*(t for t in terms if t.home == j),)) for j in range(len(task.sites))]

    def theorem(self, task: Task, bounds: Sequence[Fraction], subject: str) -> Theorem:
        gamma = max(bounds)
        start = mean_weight(task, self.tiling) / (1 - gamma)
        return Theorem(task, subject, scan_of(task, self.tiling), self.tiling, start, gamma)
