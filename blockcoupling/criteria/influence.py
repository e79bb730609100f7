"""Jalsenius and Pedersen's criterion: the total influence on any one site."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Self

from blockcoupling.criteria.base import Criterion, is_even_by_kind, mean_weight, scan_of
from blockcoupling.criteria.theorem import Theorem
from blockcoupling.problem.forms import Form, Term
from blockcoupling.problem.periods import find_tiling
from blockcoupling.problem.task import Task


class Influence(Criterion):
    name = "influence"
    symbol = "alpha"
    definition = (
        "One coupling of the two laws is chosen for each case, and rho(z, j) is the largest "
        "probability, over the cases at z, that it disagrees at block site j. Then alpha is the "
        "largest, over j, of the sum over z of rho(z, j) w(z) / w(j)."
    )
    by_site = True

    def placed(self, task: Task) -> Self:
        """Weights by place in the block are weights of the lattice's sites only in a tiling."""
        super().placed(task)
        if is_even_by_kind(task):
            return replace(self, tiling=None)
        return replace(self, tiling=self.tiling or find_tiling(task.lattice, task.sites))

    def forms(self, task: Task) -> list[Form]:
        terms = tuple(Term(z, home) for z, home in enumerate(self.homes(task)))
        return [Form(j, terms) for j in range(len(task.sites))]

    def theorem(self, task: Task, bounds: Sequence[Fraction], subject: str) -> Theorem:
        chain, start = scan_of(task, self.tiling), mean_weight(task, self.tiling)
        return Theorem(task, subject, chain, self.tiling, start, max(bounds))
