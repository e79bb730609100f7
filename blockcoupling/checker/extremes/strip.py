"""A large box under its top boundary, and the cylinder that bounds |M| (Lemma 2)."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import frexp, prod

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.extremes.claim import HEXAGONAL, Box, Weights
from blockcoupling.checker.reading import hard_limit, require

Array = NDArray[np.float64]
Spins = NDArray[np.int_]
MARGIN = Fraction(1001, 1000)  # covers the rounding in all sums and products of positive numbers
UNDERFLOW = 2.0**-800
MAX_RATIO = 2**20
MAX_RING_ENTRIES = 2**26


@dataclass(frozen=True, eq=False)
class Strip:
    """The weights, scaled to at most 1, so that Z is `2^exponent` times that of the strip.

    The boundary site (r, c) has the spin `outside[(r + c) % 2]`. In bricks, the edge to the left
    of (r, c) is `absent` if r + c is even: it weighs the same for all spins.
    """

    edge: Array
    absent: Array
    activity: Array
    outside: tuple[int, int]
    rows: int
    columns: int
    bricks: bool
    exponent: int

    def left_of(self, row: int, column: int) -> Array:
        return self.absent if self.bricks and (row + column) % 2 == 0 else self.edge


def _scale(entries: list[Fraction | int]) -> int:
    """An exponent e such that the greatest entry over 2^e is from 1/4 to 1."""
    most = Fraction(max(entries))
    hard_limit(most // min(filter(None, entries)), MAX_RATIO, "as the ratio of two weights")
    exponent = most.numerator.bit_length() - most.denominator.bit_length()
    return exponent + 1 if most >= Fraction(2) ** exponent else exponent


def strip_of(box: Box, weights: Weights, outside: tuple[int, int]) -> Strip:
    per_edge = _scale([entry for row in weights.interaction for entry in row])
    per_site = _scale(list(weights.activity))
    edge = (np.array(weights.interaction, dtype=object) / Fraction(2) ** per_edge).astype(float)
    activity = (np.array(weights.activity, dtype=object) / Fraction(2) ** per_site).astype(float)
    # An absent edge weighs 1/2 in the strip, and so 1 once this exponent is restored.
    rows, columns, bricks = box.sides[0], box.columns, box.lattice == HEXAGONAL
    absent = sum((r + c) % 2 == 0 for r in range(rows) for c in range(columns + 1)) if bricks else 0
    edges = rows * (columns + 1) + (rows + 1) * columns - absent
    exponent = per_edge * edges + absent + per_site * rows * columns
    return Strip(edge, np.full_like(edge, 0.5), activity, outside, rows, columns, bricks, exponent)


def _arcs(ring: int) -> list[range]:
    count = min(4, ring)
    return [range(a, b) for a, b in pairwise(ring * i // count for i in range(count + 1))]


def ring_entries(weights: Weights, ring: int) -> int:
    """The length of a vector on the ring: each arc has its assignments of positive weight."""
    allowed = (np.array(weights.interaction) > 0).astype(int).astype(object)
    entries = prod(np.linalg.matrix_power(allowed, len(arc) - 1).sum() for arc in _arcs(ring))
    hard_limit(entries, MAX_RING_ENTRIES, "assignments of a ring")
    return int(entries)


def _cylinder_squared(strip: Strip, ring: int) -> Fraction:
    """At least the square of the cylinder's partition function, but for `MARGIN`."""
    arcs, paths = _arcs(ring), []
    for arc in arcs:
        path: Spins = np.arange(len(strip.edge))[:, None]
        for _ in arc[1:]:
            old, spin = np.nonzero(strip.edge[path[:, -1]])
            path = np.column_stack([path[old], spin])
        paths.append(path)
    # The weight of a column's own sites and edges.
    grid, own = np.ix_(*(range(len(path)) for path in paths)), np.ones(1)
    for i, path in enumerate(paths):
        inner = strip.activity[path].prod(1) * strip.edge[path[:, :-1], path[:, 1:]].prod(1)
        own = own * (inner[grid[i]] * strip.edge[paths[i - 1][grid[i - 1], -1], path[grid[i], 0]])

    def assignments(column: int, i: int) -> Spins:
        if 0 <= column < strip.columns:
            return paths[i]
        return np.array([[strip.outside[(row + column) % 2] for row in arcs[i]]])

    @cache
    def crossing(column: int, i: int) -> Array:
        before, after = assignments(column - 1, i), assignments(column, i)
        matrix = np.ones((len(before), len(after)))
        for k, row in enumerate(arcs[i]):
            matrix *= strip.left_of(row, column)[np.ix_(before[:, k], after[:, k])]
        return matrix

    vector, unit, halves = np.ones(1), Fraction(1), []
    last = strip.columns if strip.bricks else strip.columns // 2
    for column in range(last + 1):
        shift = frexp(vector.max())[1]
        vector, unit = vector * 2.0**-shift, unit * Fraction(2) ** shift
        if column:
            vector *= own.ravel()
        for i in range(len(arcs)):  # each product moves one arc's axis from first to last
            matrix = crossing(2 - column % 2 if 0 < column < strip.columns else column, i)
            vector = (vector.reshape(len(matrix), -1).T @ matrix).ravel()
        vector += UNDERFLOW
        if not strip.bricks and column >= (strip.columns - 1) // 2:
            halves.append(Fraction((vector * own.ravel()) @ vector + UNDERFLOW) * unit**2)
    return (Fraction(vector[0]) * unit) ** 2 if strip.bricks else halves[0] * halves[-1]


def norm_bound(strip: Strip, ring: int) -> Fraction:
    power = MARGIN * _cylinder_squared(strip, ring)
    scale = Fraction(2) ** (
        (power.numerator.bit_length() - power.denominator.bit_length()) // (2 * ring)
    )
    root = scale * Fraction(1.000000001 * float(power / scale ** (2 * ring)) ** (1 / (2 * ring)))
    require(root ** (2 * ring) >= power, "a root came out too small")
    return root
