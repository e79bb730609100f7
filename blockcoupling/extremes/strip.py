"""A large box under one boundary, in floating point, and the cylinder that bounds its rows."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError
from blockcoupling.extremes.box import Box, Factors

Array = NDArray[np.float64]
MAX_RATIO = 10**6
MARGIN = Fraction(1001, 1000)  # above all rounding in sums and products of positive numbers
ARCS = 4
MAX_DEGREE = 5
MAX_SIDE = 1024


@dataclass(frozen=True, eq=False)
class Strip:
    """No weight exceeds 1. The true partition function is `2^exponent` times this one's.

    A boundary site at (r, c) has the spin `outside[(r + c) % 2]`. With `bricks`, the edge between
    (r, c - 1) and (r, c) is `absent` if r + c is even.
    """

    edge: Array
    absent: Array
    activity: Array
    outside: tuple[int, int]
    rows: int
    columns: int
    bricks: bool
    exponent: int

    def like(self, column: int) -> int:
        """The first column whose edges to the left have the same weights."""
        return 2 - column % 2 if 0 < column < self.columns else column

    def across(self, row: int, column: int) -> Array:
        """The weights of the edge to the left of a site."""
        return self.absent if self.bricks and (row + column) % 2 == 0 else self.edge

    def link(self, row: int, column: int) -> Array:
        """The factor of D^(1/2) for a site and the one to its left. A side counts as spin 0."""
        root = np.sqrt(self.across(row, column))
        q = len(root)
        if column == 0:
            root = root[[self.outside[(row - 1) % 2]] * q]
        if column == self.columns:
            return root[:, [self.outside[(row + column) % 2]] * q]
        return np.asarray(root * np.sqrt(self.activity))


def _scaled(numbers: object) -> tuple[Array, int]:
    floats = np.array(numbers, dtype=float)
    if floats.max() > MAX_RATIO * floats[floats > 0].min():
        raise InputError(f"for a large box, the limit on the ratio of two weights is {MAX_RATIO:,}")
    exponent = math.frexp(floats.max())[1]
    return np.ldexp(floats, -exponent), exponent


def strip_of(box: Box, factors: Factors, outside: tuple[int, int]) -> Strip:
    edge, per_edge = _scaled(factors.interaction)
    activity, per_site = _scaled(factors.activity)
    rows, columns = box.sides[0], box.columns
    # Each absent edge weighs 1/2 here. An even row has one more of them than an odd row.
    absent = rows * columns // 2 + (rows + 1) // 2 if box.bricks else 0
    edges = 2 * box.size + rows + columns - absent
    exponent = per_edge * edges + absent + per_site * box.size
    return Strip(
        edge, np.full_like(edge, 0.5), activity, outside, rows, columns, box.bricks, exponent
    )


def ring_fits(factors: Factors, ring: int, spare: int = 0) -> bool:
    """Whether nothing on the cylinder can underflow, with `spare` bits a site to spare."""
    scaled = (_scaled(numbers)[0] for numbers in (factors.interaction, factors.activity))
    edge, site = (min(0.5, weights[weights > 0].min()) for weights in scaled)
    return bool(ring * (spare - math.log2(edge**5 * site**2)) < 960)


def path_count(interaction: object, length: int) -> int:
    """How many assignments of a path have positive weight."""
    allowed = (np.array(interaction) > 0).astype(int)
    return int(np.linalg.matrix_power(allowed, length - 1).sum())


def _paths(edge: Array, length: int) -> NDArray[np.int_]:
    paths = [[spin] for spin in range(len(edge))]
    for _ in range(length - 1):
        paths = [[*path, t] for path in paths for t, fits in enumerate(edge[path[-1]]) if fits]
    return np.array(paths)


def _arc_lengths(ring: int) -> list[int]:
    """A vector on a ring has an axis for each arc, indexed by the arc's possible assignments."""
    count = min(ARCS, ring)
    return [(ring + arc) // count for arc in range(count)]


def ring_entries(interaction: object, ring: int) -> int:
    return math.prod(path_count(interaction, length) for length in _arc_lengths(ring))


def _cylinder(strip: Strip, ring: int) -> tuple[Fraction, Fraction]:
    """The partition function of the cylinder of `ring` rows, and a bound on its relative error."""
    arcs = [_paths(strip.edge, length) for length in _arc_lengths(ring)]
    axes = np.ix_(*(range(len(arc)) for arc in arcs))
    own: Array = np.ones(1)  # the weight of a column's sites and of the edges between them
    for index, arc in enumerate(arcs):
        within = strip.activity[arc].prod(1) * strip.edge[arc[:, :-1], arc[:, 1:]].prod(1)
        to_previous = strip.edge[arcs[index - 1][axes[index - 1], -1], arc[axes[index], 0]]
        own = own * (within[axes[index]] * to_previous)
    rows = np.split(np.arange(ring), np.cumsum([arc.shape[1] for arc in arcs[:-1]]))

    @cache
    def crossing(column: int, index: int) -> Array:
        """The edges to the left of a column, on one arc."""
        sides = {c: np.take(strip.outside, [(rows[index] + c) % 2]) for c in (-1, strip.columns)}
        left, right = sides.get(column - 1, arcs[index]), sides.get(column, arcs[index])
        edges = zip(rows[index], left.T, right.T, strict=True)
        return np.asarray(math.prod(strip.across(r, column)[np.ix_(s, t)] for r, s, t in edges))

    vector, exponent = np.ones(1), 0
    for column in range(strip.columns + 1):
        shift = math.frexp(vector.max())[1]
        exponent += shift
        if column:
            vector *= own.ravel()
        for index in range(len(arcs)):
            matrix = crossing(strip.like(column), index) * (1 if index else 2.0**-shift)
            vector = (vector.reshape(len(matrix), -1).T @ matrix).ravel()
    roundings = (strip.columns + 1) * (6 * ring + sum(map(len, arcs)))
    return Fraction(vector[0]) * Fraction(2) ** exponent, MARGIN * Fraction(roundings, 2**53)


def row_norm(strip: Strip, ring: int) -> Fraction:
    """A bound on |M|. The cylinders give traces of powers of M M^T, so of squared polynomials."""
    degree = min(MAX_DEGREE, (ring - 2) // 4)
    rings = range(ring - 4 * degree, ring + 1, 2)
    traces, errors = zip(*(_cylinder(strip, rows) for rows in rings), strict=True)
    error = max(errors)
    logarithm = math.log2(traces[-1].numerator) - math.log2(traces[-1].denominator)
    whole, part = divmod(logarithm / ring, 1)
    unit = Fraction(2**part * 1.000001) * Fraction(2) ** int(whole)
    moments = np.array([trace / unit**rows for trace, rows in zip(traces, rings, strict=True)])
    assert moments[-1] * (1 + error) <= 1
    powers = np.arange(degree + 1)
    hankel = moments[np.add.outer(powers, powers)]
    steadied = hankel.astype(float) * (1 + float(error) * len(powers) * np.eye(len(powers)))

    def is_above(norm: Fraction) -> bool:
        x = norm**2
        p = np.array(list(map(Fraction, np.linalg.solve(steadied, float(x) ** powers))))
        taylor = [sum(math.comb(j, i) * p[j] * x**j for j in range(degree + 1)) for i in powers]
        trace = p @ hankel @ p + error * (abs(p) @ hankel @ abs(p))
        return bool(min(taylor) >= 0 and norm ** rings[0] * taylor[0] ** 2 > trace)

    low, high = Fraction(0), Fraction(1)
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (low, middle) if is_above(middle) else (middle, high)
    return high * unit
