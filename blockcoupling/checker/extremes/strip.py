"""A large box under its top boundary, and the cylinder that bounds |M|."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise
from math import comb, frexp, log2, prod

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.extremes.claim import HEXAGONAL, Box, Weights
from blockcoupling.checker.reading import hard_limit, require

Array = NDArray[np.float64]
Spins = NDArray[np.int_]
MARGIN = Fraction(1001, 1000)  # covers the rounding in all sums and products of positive numbers
LEAST_PRODUCT = Fraction(1, 2**960)
MAX_DEGREE = 5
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


def path_count(interaction: object, length: int) -> int:
    """The number of assignments of a path that have positive weight."""
    allowed = (np.array(interaction) > 0).astype(int).astype(object)
    return int(np.linalg.matrix_power(allowed, length - 1).sum())


def ring_entries(weights: Weights, ring: int) -> int:
    """The length of a vector on the ring, which has an axis for each arc."""
    entries = prod(path_count(weights.interaction, len(arc)) for arc in _arcs(ring))
    hard_limit(entries, MAX_RING_ENTRIES, "assignments of a ring")
    return entries


def _cylinder(strip: Strip, ring: int) -> tuple[Fraction, Fraction]:
    """Lemma 1. The cylinder's partition function, and a bound on its relative error."""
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

    vector, unit = np.ones(1), Fraction(1)
    for column in range(strip.columns + 1):
        shift = frexp(vector.max())[1]
        unit *= Fraction(2) ** shift
        if column:
            vector *= own.ravel()
        for i in range(len(arcs)):  # each product moves one arc's axis from first to last
            matrix = crossing(2 - column % 2 if 0 < column < strip.columns else column, i)
            vector = (vector.reshape(len(matrix), -1).T @ (matrix * 2.0**-shift)).ravel()
            shift = 0
    roundings = (strip.columns + 1) * (6 * ring + sum(map(len, paths)))
    return Fraction(vector[0]) * unit, MARGIN * Fraction(roundings, 2**53)


def norm_bound(strip: Strip, ring: int) -> Fraction:
    """Lemma 2. Floating point proposes each polynomial; the test of it is exact."""
    edge, site = (
        min(Fraction(w[w > 0].min()), Fraction(1, 2)) for w in (strip.edge, strip.activity)
    )
    require(
        (edge**5 * site**2) ** ring >= LEAST_PRODUCT, "the weights could underflow on this ring"
    )
    degree = min(MAX_DEGREE, (ring - 2) // 4)
    rings = range(ring - 4 * degree, ring + 1, 2)
    traces, errors = zip(*(_cylinder(strip, rows) for rows in rings), strict=True)
    error, bits = max(errors), log2(traces[-1].numerator) - log2(traces[-1].denominator)
    unit = Fraction(2) ** int(bits // ring) * Fraction(1.000001 * 2 ** (bits % ring / ring))
    moments = [trace / unit**rows for trace, rows in zip(traces, rings, strict=True)]
    require(moments[-1] * (1 + error) <= 1, "a root came out too small")
    powers = range(degree + 1)
    hankel = np.array([[float(moments[i + j]) for j in powers] for i in powers])
    hankel += float(error) * len(powers) * np.diag(hankel.diagonal())

    def exceeds_norm(y: Fraction) -> bool:
        p = list(map(Fraction, np.linalg.solve(hankel, [float(y) ** (2 * i) for i in powers])))
        terms = [p[i] * p[j] * moments[i + j] for i in powers for j in powers]
        taylor = [sum(comb(j, i) * p[j] * y ** (2 * j) for j in powers) for i in powers]
        trace = sum(terms) + error * sum(map(abs, terms))
        return min(taylor) >= 0 and y ** rings[0] * taylor[0] ** 2 > trace

    bound = Fraction(1)
    for bit in range(1, 21):
        if exceeds_norm(smaller := bound - Fraction(1, 2**bit)):
            bound = smaller
    return bound * unit
