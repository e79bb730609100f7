"""What every criterion has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker import theorem as words
from blockcoupling.checker.lattice import Periods
from blockcoupling.checker.reading import require
from blockcoupling.checker.statement import Problem

Measure = tuple[Fraction | int, ...]
Bounds = Sequence[Sequence[Fraction]]  # b(z, k): by position, then by measure
Form = dict[tuple[int, int], Fraction]  # the coefficients of b(z, k)


class Criterion(ABC):
    """A criterion for one problem. Making one checks its rules for placing the block."""

    symbol: str
    own_fields = ""  # of `problem`
    by_site = False  # whether the measures are the sites' unit vectors; otherwise there is only one
    meaning_of_w = "the total weight of all sites of the region, over the least weight"

    def __init__(self, problem: Problem, periods: Periods | None = None) -> None:
        self.problem, self.periods = problem, periods or problem.tiling
        self.forms = self.place()

    @cached_property
    def measures(self) -> list[Measure]:
        return [self.problem.weights]

    @abstractmethod
    def place(self) -> list[Form]:
        """The forms. Raises `Rejected` if the block cannot be placed as this criterion needs."""

    @abstractmethod
    def mixing(self, x: str) -> tuple[str, str]:
        """In words: the chain, and its mixing time if the criterion is at most `x` < 1."""

    def homes(self) -> list[int]:
        """For each position, a block site with its weight, wherever the block is placed."""
        problem, tiling = self.problem, self.problem.tiling
        residue = tiling.residue if tiling else lambda site: site[-1:]
        home = {residue(site): j for j, site in enumerate(problem.sites)}
        if tiling:
            require(
                len(home) == len(problem.sites) == tiling.cells * problem.lattice.cell_size,
                "the block's translates under the periods do not cover each site once",
            )
        else:
            require(len(home) == problem.lattice.cell_size, "the block misses a kind of site")
            require(
                tuple(problem.weights[home[residue(s)]] for s in problem.sites) == problem.weights,
                "without a tiling, the weights must be equal within each kind of site",
            )
        return [home[residue(site)] for site in problem.boundary]

    def read_bounds(self, rows: Any, what: str) -> Bounds:
        rows = read.items(rows, "the bounds at the positions", len(self.problem.boundary))
        size = len(self.measures)
        bounds = [read.numbers(row if self.by_site else [row], what, size) for row in rows]
        require(all(min(row) >= 0 for row in bounds), f"{what} is negative")
        return bounds

    def sums(self, bounds: Bounds) -> list[Fraction]:
        """The value of each form. The criterion is the largest."""
        return [sum((c * bounds[z][k] for (z, k), c in f.items()), Fraction()) for f in self.forms]

    def describe(self) -> str:
        """All that the criterion's value depends on."""
        tiling = self.problem.tiling
        tiled = f", tiled with the periods {words.listed(*tiling.rows)}" if tiling else ""
        return f"{words.describe_problem(self.problem)}{tiled}"

    def consequence(self, upper: Fraction) -> str:
        """What follows from an upper bound below 1. Any larger bound below 1 holds too."""
        chain, time = self.mixing(words.rounded(upper or Fraction(1, 10**6), up=True))
        return (
            f"So on {words.describe_regions(self.problem, self.periods)}, {chain} mixes to within "
            f"eps of the Gibbs distribution, from any start, in at most {time}. "
            f"Here W is {self.meaning_of_w}."
        )

    def theorem(self, lower: Fraction, upper: Fraction | None) -> str:
        bracket = f"{words.rounded(lower, up=False)} <= {self.symbol}"
        if upper is not None:
            bracket += f" <= {words.rounded(upper, up=True)}"
        opening = f"For {self.describe()}, {bracket}."
        name = self.problem.stated["criterion"]
        if upper is not None and upper < 1:
            return f"{opening} {self.consequence(upper)}"
        if lower < 1:
            return f"{opening} That decides neither the {name} criterion nor mixing."
        return (
            f"{opening} So the {name} criterion fails for this block and these weights, so placed, "
            "whatever the couplings. That says nothing about how fast the chain mixes."
        )
