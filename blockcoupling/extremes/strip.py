"""A large box under one boundary, in floating point, and the cylinder that bounds its rows."""

import itertools
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError
from blockcoupling.extremes.box import Box, Factors

Array = NDArray[np.float64]
MAX_RATIO = 10**6
TINY = 2.0**-400  # above all that underflow can lose
MARGIN = Fraction(1001, 1000)  # above all rounding in sums and products of positive numbers
ARCS = 4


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
        raise InputError(f"for a large box, weights may differ by a factor of {MAX_RATIO} at most")
    exponent = math.frexp(floats.max())[1]
    return np.ldexp(floats, -exponent), exponent


def strip_of(box: Box, factors: Factors, outside: tuple[int, int]) -> Strip:
    edge, per_edge = _scaled(factors.interaction)
    activity, per_site = _scaled(factors.activity)
    absent = np.full_like(edge, 2.0**-per_edge)
    rows, columns = box.sides[0], box.columns
    exponent = per_edge * (2 * box.size + rows + columns) + per_site * box.size
    return Strip(edge, absent, activity, outside, rows, columns, box.bricks, exponent)


@cache
def _paths(allowed: tuple[tuple[bool, ...], ...], length: int) -> NDArray[np.int_]:
    """The assignments of a path that have positive weight."""
    paths = [[spin] for spin in range(len(allowed))]
    for _ in range(length - 1):
        paths = [[*path, t] for path in paths for t, fits in enumerate(allowed[path[-1]]) if fits]
    return np.array(paths)


def ring_arcs(interaction: object, ring: int) -> list[NDArray[np.int_]]:
    """A vector on a ring has an axis for each of its arcs, indexed by these assignments."""
    allowed = tuple(map(tuple, np.array(interaction) > 0))
    count = min(ARCS, ring)
    return [_paths(allowed, (ring + arc) // count) for arc in range(count)]


def _along_cylinder(strip: Strip, ring: int) -> Iterator[tuple[Array, Array, int]]:
    """For each column, then the right side: the weights of its assignments, from the left.

    They come as those of all before it, those of its own sites and edges, and a power of 2.
    """
    arcs = ring_arcs(strip.edge, ring)
    axes = np.ix_(*(range(len(arc)) for arc in arcs))
    own: Array = np.ones(1)
    for index, arc in enumerate(arcs):
        within = strip.activity[arc].prod(1) * strip.edge[arc[:, :-1], arc[:, 1:]].prod(1)
        to_previous = strip.edge[arcs[index - 1][axes[index - 1], -1], arc[axes[index], 0]]
        own = own * (within[axes[index]] * to_previous)
    own = own.ravel()
    rows = np.split(np.arange(ring), np.cumsum([arc.shape[1] for arc in arcs[:-1]]))

    def crossing(column: int, index: int) -> Array:
        """The edges to the left of a column, on one arc."""
        sides = {c: np.take(strip.outside, [(rows[index] + c) % 2]) for c in (-1, strip.columns)}
        left, right = sides.get(column - 1, arcs[index]), sides.get(column, arcs[index])
        edges = zip(rows[index], left.T, right.T, strict=True)
        return reduce(np.multiply, (strip.across(r, column)[np.ix_(s, t)] for r, s, t in edges))

    crossings = cache(crossing)
    vector, exponent = np.ones(1), 0
    for column in range(strip.columns + 1):
        shift = math.frexp(vector.max())[1]
        vector = vector * 2.0**-shift
        vector *= own if column else 1.0
        exponent += shift
        for index in range(len(arcs)):
            matrix = crossings(strip.like(column), index)
            vector = (vector.reshape(len(matrix), -1).T @ matrix).ravel()
        vector += TINY
        yield vector, own, exponent


def row_norm(strip: Strip, ring: int) -> Fraction:
    """A bound on |M|: a root of the partition function of the cylinder of `ring` rows."""
    columns = _along_cylinder(strip, ring)
    if strip.bricks:
        vector, _, exponent = deque(columns, maxlen=1).pop()
        square = Fraction(vector[0]) ** 2 * Fraction(4) ** exponent
    else:  # the two halves are alike, so Cauchy and Schwarz lose little
        halves = [
            Fraction((vector * own) @ vector + TINY) * Fraction(4) ** exponent
            for vector, own, exponent in itertools.islice(
                columns, (strip.columns - 1) // 2, strip.columns // 2 + 1
            )
        ]
        square = halves[0] * halves[-1]
    shift = (square.numerator.bit_length() - square.denominator.bit_length()) // (2 * ring)
    power = MARGIN * square / Fraction(4) ** (ring * shift)
    root = Fraction(float(power) ** (0.5 / ring) * (1 + 1e-9))
    assert root ** (2 * ring) >= power
    return root * Fraction(2) ** shift
