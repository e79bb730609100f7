"""The gap of a given matrix, from its characteristic polynomial in exact arithmetic."""

import math
from fractions import Fraction
from typing import Any

import flint
import numpy as np

from blockcoupling.chains.guards import announce
from blockcoupling.chains.states import Floats, Indices

_MAX_WORK = 1e11
_MAX_ENTRIES = 50_000
_MAX_DEGREE = 400


def _fraction(entry: float, digits: int) -> Fraction:
    """A simple fraction that rounds to the entry, or else its decimal to that many digits."""
    simple = Fraction(entry).limit_denominator(10**6)
    return simple if math.isclose(simple, entry, rel_tol=1e-15) else Fraction(f"{entry:.{digits}g}")


def _solve(places: Indices, entries: tuple[Fraction, ...]) -> float:
    """The gap of the matrix of `entries[place]`, or NaN if it is too costly."""
    n, scale = len(places), math.lcm(*(entry.denominator for entry in entries))
    if (work := n**4 * scale.bit_length() / 50) > _MAX_WORK:
        return math.nan
    announce(f"the exact spectrum of {n:,} states", work, 200 * n**2)
    scaled = [int(entry * scale) for entry in entries]
    rows = [[scaled[place] for place in row] for row in places.tolist()]
    for row in rows:
        row[row.index(max(row))] += scale - sum(row)  # so that it sums to exactly 1
    others = (flint.fmpq_mat(rows) / scale).charpoly() // flint.fmpq_poly([-1, 1])
    if sum(factor.degree() for factor, _ in others.factor_squarefree()[1]) <= _MAX_DEGREE:
        for bits in (128, 1100):
            with flint.ctx.workprec(bits):
                roots: list[Any] = others.complex_roots()
                if (gap := min(float(1 - abs(root)) for root, _ in roots)) > 2.0 ** (64 - bits):
                    return gap
    return math.nan


def exact_gap(matrix: Floats) -> float | None:
    """One minus the second largest modulus, unless it is too costly or hangs on rounded digits."""
    entries, places = np.unique(matrix, return_inverse=True)
    if len(entries) > _MAX_ENTRIES:
        return None
    readings = {tuple(_fraction(x, digits) for x in entries.tolist()) for digits in (12, 15)}
    gaps = [_solve(places.reshape(matrix.shape), reading) for reading in readings]
    return min(gaps) if math.isclose(gaps[0], gaps[-1], rel_tol=1e-10) else None
