"""The gap between two knots, from the signs of the even derivatives of partition functions."""

import decimal
import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from blockcoupling.extremes.box import Knot, Sums

# On a piece, lambda is x times its start plus y times its end, with x + y = 1. A polynomial is
# held as the Fractions by which it multiplies x^n, x^(n-1) y, ..., y^n.
Polynomial = np.ndarray[Any, np.dtype[np.object_]]
WINDOWS = (3, 5, 7, 9)
TILT_ERROR = Fraction(1, 2**50)
MAX_TILT = 200


def log_total(sums: Sums) -> float:
    total = sums.total
    return math.log(total.numerator) - math.log(total.denominator) + sums.exponent * math.log(2)


def _tilts(lams: Sequence[Fraction], sums: Sequence[Sums], piece: int) -> list[Fraction] | None:
    """Factors `2^exponent / lambda^m`, over that of the piece's start, which level the sums."""
    start, power = lams[piece], 0
    if lams[0] > 0:
        rise = log_total(sums[piece + 1]) - log_total(sums[piece])
        power = round(rise / max(math.log(lams[piece + 1] / start), 1e-9))
    tilts = []
    with decimal.localcontext(decimal.Context(prec=40)):
        for lam, entry in zip(lams, sums, strict=True):
            log = (entry.exponent - sums[piece].exponent) * decimal.Decimal(2).ln()
            if power:
                ratio = start / lam
                log += power * (decimal.Decimal(ratio.numerator) / ratio.denominator).ln()
            if abs(log) > MAX_TILT or entry.accuracy >= 1:
                return None
            tilts.append(Fraction(float(log.exp())))
    return tilts


def _lagrange(lams: Sequence[Fraction], piece: int, nodes: range) -> dict[int, Polynomial]:
    ends = np.array(lams[piece : piece + 2])
    return {
        j: reduce(np.convolve, [(ends - lams[k]) / (lams[j] - lams[k]) for k in nodes if k != j])
        for j in nodes
    }


def _envelope(
    basis: dict[int, Polynomial], sums: Sequence[Sums], tilts: Sequence[Fraction], side: int
) -> Polynomial:
    """A bound, above (`side` 1) or below (-1), on the levelled sum of weight times height."""
    bound = np.zeros(len(basis), dtype=object)
    for j, polynomial in basis.items():
        scale = tilts[j] * sums[j].total
        radius = sums[j].accuracy + 2 * TILT_ERROR
        bound += scale * (sums[j].height * polynomial + side * radius * abs(polynomial))
    return bound


def _window_bound(lams: Sequence[Fraction], knots: Sequence[Knot], piece: int) -> Fraction:
    """From an odd number of knots: all but the first bound one side, all but the last the other."""
    stencils = [range(1, len(lams)), range(len(lams) - 1)]
    if (len(lams) - piece) % 2:  # an odd number of nodes beyond the piece gives an upper bound
        stencils.reverse()
    above, below = (_lagrange(lams, piece, nodes) for nodes in stencils)
    bounds = []
    for pairs in zip(*knots, strict=True):
        shares = []
        # The gap is the top's height, plus the bottom's in the reverse order, less 1.
        for sums in [top for top, _ in pairs], [bottom.reversed() for _, bottom in pairs]:
            if not (tilts := _tilts(lams, sums, piece)):
                return Fraction(1)
            high = _envelope(above, sums, tilts, 1)
            low = _envelope(below, [entry.reversed() for entry in sums], tilts, -1)
            if min(high + low) <= 0:
                return Fraction(1)
            shares.append((high, high + low))
        (top, top_total), (bottom, bottom_total) = shares
        numerator = np.convolve(top, bottom_total) + np.convolve(bottom, top_total)
        bounds.append(max(numerator / np.convolve(top_total, bottom_total)) - 1)
    return Fraction(max(bounds))


def piece_bound(lams: Sequence[Fraction], knots: Sequence[Knot], piece: int) -> Fraction:
    """A bound on the gap, as a share of the top rank, from `lams[piece]` to the next knot."""
    best = Fraction(1)
    for size in WINDOWS:
        if size <= len(lams):
            first = min(max(0, piece + 1 - size // 2), len(lams) - size)
            window = slice(first, first + size)
            best = min(best, _window_bound(lams[window], knots[window], piece - first))
    return best
