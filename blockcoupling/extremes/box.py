"""A box, and the sums over its configurations that give its gap."""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from blockcoupling.problem.lattice import LATTICES, Lattice, Site
from blockcoupling.problem.orders import Matrix


@dataclass(frozen=True)
class Factors:
    """A model's numbers. An activity may be 0, as it is at the first knot of a range."""

    interaction: Matrix
    activity: tuple[Fraction, ...]


@dataclass(frozen=True)
class Box:
    """`sides` counts cells. With a `ring` it is summed by rows, and without one exactly.

    By rows, the hexagonal lattice is drawn as bricks, with two sites of a row for each cell.
    """

    lattice: Lattice
    sides: tuple[int, ...]
    ring: int | None = None

    def __str__(self) -> str:
        return "x".join(map(str, self.sides))

    @property
    def bricks(self) -> bool:
        return self.lattice == LATTICES["hexagonal"]

    @property
    def size(self) -> int:
        return math.prod(self.sides) * self.lattice.cell_size

    @property
    def columns(self) -> int:
        return self.size // self.sides[0]

    @cached_property
    def sites(self) -> tuple[Site, ...]:
        """In the order of summation, which crosses the longest side last."""
        axes = sorted(range(len(self.sides)), key=lambda axis: -self.sides[axis])
        sites = itertools.product(*map(range, (*self.sides, self.lattice.cell_size)))
        return tuple(sorted(sites, key=lambda site: [site[axis] for axis in axes]))

    @cached_property
    def boundary(self) -> int:
        """The number of boundary sites."""
        if self.ring is None:
            around = {other for site in self.sites for other in self.lattice.neighbours(site)}
            return len(around - set(self.sites))
        rows_with_sides = self.sides[0] // 2 if self.bricks else self.sides[0]
        return 2 * (self.columns + rows_with_sides)


@dataclass(frozen=True)
class Sums:
    """Under one boundary, the weight of each rank at the centre, in units of `2^exponent`.

    Their errors add up to at most `accuracy` times their sum. From 1 on, that says nothing.
    """

    weights: tuple[Fraction, ...]
    accuracy: Fraction = Fraction(0)
    exponent: int = 0

    def reversed(self) -> "Sums":
        return Sums(self.weights[::-1], self.accuracy, self.exponent)

    @property
    def total(self) -> Fraction:
        return sum(self.weights, Fraction(0))

    @property
    def height(self) -> Fraction:
        """The mean rank, as a share of the top one, if the weights were exact."""
        ranked = sum(rank * weight for rank, weight in enumerate(self.weights))
        return ranked / self.total / (len(self.weights) - 1)


# For each kind of site at the centre, the sums under the top boundary and under the bottom one.
Knot = tuple[tuple[Sums, Sums], ...]


def gap_bracket(knot: Knot) -> tuple[Fraction, Fraction]:
    """Bounds on the greatest gap, as a share of the top rank."""
    gaps = [(top.height - bottom.height, top.accuracy + bottom.accuracy) for top, bottom in knot]
    lower = max(gap - error for gap, error in gaps)
    upper = max(gap + error for gap, error in gaps)
    return max(lower, Fraction(0)), min(upper, Fraction(1))
