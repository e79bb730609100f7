"""Random update, after Dobrushin and Shlosman: the cost of the boundary against the block."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from blockcoupling.criteria.base import COST, Criterion, is_even_by_kind, mean_weight, moved_block
from blockcoupling.criteria.theorem import Theorem, logarithm_above
from blockcoupling.errors import InputError
from blockcoupling.problem.forms import Form, Term
from blockcoupling.problem.task import Task


class Random(Criterion):
    name = "random"
    symbol = "beta"
    definition = (
        f"{COST} Then beta is the largest, over the kinds of site, of the sum of c(z) over that "
        "kind, divided by the total weight of the block's sites of that kind."
    )
    updates_at_random = True

    def placed(self, task: Task) -> Self:
        if not is_even_by_kind(task):
            raise InputError(
                "the random criterion places the block everywhere, "
                "so sites of one kind need equal weights"
            )
        if self.tiling:
            raise InputError("the random criterion takes no tiling")
        return super().placed(task)

    def leaders(self, task: Task) -> list[int]:
        kinds = [site[-1] for site in task.sites]
        return list(map(kinds.index, kinds))

    def forms(self, task: Task) -> list[Form]:
        """One for each kind of site."""
        leaders, homes = self.leaders(task), list(enumerate(self.homes(task)))
        return [
            Form(j, tuple(Term(z, j, Fraction(1, leaders.count(j))) for z, i in homes if i == j))
            for j in sorted(set(leaders), key=lambda j: task.sites[j][-1])
        ]

    def theorem(self, task: Task, bounds: Sequence[Fraction], subject: str) -> Theorem:
        chain = f"the heat-bath update of a uniformly random translate of {moved_block(task)}"
        if task.boundary == "free":
            chain += " among those that meet the region"
        kinds = [site[-1] for site in task.sites]
        gain = min(kinds.count(kind) * (1 - bound) for kind, bound in enumerate(bounds))
        return RandomTheorem(task, subject, chain, None, mean_weight(task, None), max(bounds), gain)


@dataclass(frozen=True, repr=False)
class RandomTheorem(Theorem):
    """A move shrinks the distance by the share `gain`, over the number of translates."""

    gain: Fraction

    step = "moves"
    corollary = "The infinite lattice has one Gibbs measure."

    @property
    def count(self) -> str:
        is_one_for_each_site = self.task.boundary == "torus" and self.task.lattice.cell_size == 1
        return "n" if is_one_for_each_site else "N"

    @property
    def factor(self) -> Fraction:
        return 1 / self.gain

    def contraction(self, shape: Sequence[int]) -> Fraction:
        return 1 - self.gain / self.translates(shape)

    def steps(self, start: Fraction, n: int, shape: Sequence[int] | None) -> int:
        lattice = self.task.lattice
        if shape is None:  # no region has more translates for each cell than a single cell does
            translates = -(-n // lattice.cell_size) * self.translates([1] * lattice.dimension)
        else:
            translates = self.translates(shape)
        return math.ceil(translates / self.gain * logarithm_above(start))

    def translates(self, shape: Sequence[int]) -> int:
        """How many placements of the block the chain chooses among."""
        if self.task.boundary == "torus":
            return math.prod(shape)
        # Split each axis where the set of block cells inside the region changes.
        cells = frozenset(site[:-1] for site in self.task.sites)
        counts = {cells: 1}
        for axis, side in enumerate(shape):
            marks = sorted({edge - cell[axis] for cell in cells for edge in (0, side)})
            counts, before = {}, counts
            for inside, count in before.items():
                for shift, end in itertools.pairwise(marks):
                    if left := frozenset(c for c in inside if 0 <= c[axis] + shift < side):
                        counts[left] = counts.get(left, 0) + count * (end - shift)
        return sum(counts.values())
