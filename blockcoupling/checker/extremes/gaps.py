"""From the sums under the two boundaries to the gap: at a knot, and between knots (Lemma 6)."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from math import log

TILT_ERROR = Fraction(1, 2**49)
MAX_TILT = 200
# The coefficients of x^n, x^(n-1) y, ..., y^n, where lambda = x start + y stop and x + y = 1.
Form = list[Fraction]


@dataclass(frozen=True)
class Sums:
    """Under the top boundary of some orders, Z and Z times the centre's mean height.

    A height is a rank over the top rank. For any `f` from the heights to [0, 1], the sum of `f`
    is off by at most `accuracy * total`. The unit is `2^exponent`.
    """

    total: Fraction
    height: Fraction
    accuracy: Fraction
    exponent: int

    @property
    def log(self) -> float:
        return log(self.total.numerator) - log(self.total.denominator) + self.exponent * log(2)


# The bottom boundary is the top one of the reverse orders, so a gap is two heights less 1.
Pair = tuple[Sums, Sums]


def gap_at(pair: Pair) -> tuple[Fraction, Fraction]:
    """Bounds on the gap, over the top rank."""
    gap = pair[0].height + pair[1].height - 1
    error = pair[0].accuracy + pair[1].accuracy
    return max(gap - error, Fraction(0)), min(gap + error, Fraction(1))


def _times(first: Form, second: Form) -> Form:
    result = [Fraction(0)] * (len(first) + len(second) - 1)
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            result[i + j] += a * b
    return result


def _levels(lams: Sequence[Fraction], sums: Sequence[Sums], piece: int) -> list[Fraction] | None:
    """Each total over lambda^m, in one unit. Any whole m is sound; this one levels the piece."""
    levels, m, logs = [], 0, [Decimal(0)] * len(lams)
    with localcontext(Context(prec=40)):
        if lams[0] > 0:
            ratios = (lam / lams[piece] for lam in lams)
            logs = [(Decimal(ratio.numerator) / ratio.denominator).ln() for ratio in ratios]
            m = round((sums[piece + 1].log - sums[piece].log) / max(float(logs[piece + 1]), 1e-9))
        for log_ratio, entry in zip(logs, sums, strict=True):
            tilt = (entry.exponent - sums[piece].exponent) * Decimal(2).ln() - m * log_ratio
            if abs(tilt) > MAX_TILT:
                return None
            levels.append(entry.total * Fraction(float(tilt.exp())))
    return levels


def _height_bound(
    lams: Sequence[Fraction], sums: Sequence[Sums], piece: int
) -> tuple[Form, Form] | None:
    """The mean height is at most the first form over the second, which is positive."""
    levels = _levels(lams, sums, piece)
    if levels is None:
        return None
    high, total = ([Fraction(0)] * (len(lams) - 1) for _ in range(2))
    for dropped in (0, len(lams) - 1):
        nodes = [j for j in range(len(lams)) if j != dropped]
        # An odd number of nodes beyond the piece bounds the sum of heights from above.
        # An even number bounds the rest of Z from below.
        is_upper = sum(j > piece for j in nodes) % 2 == 1
        for j in nodes:
            form = [levels[j]]
            for k in set(nodes) - {j}:
                ends = lams[piece : piece + 2]
                form = _times(form, [(end - lams[k]) / (lams[j] - lams[k]) for end in ends])
            radius = sums[j].accuracy + TILT_ERROR * (1 + sums[j].accuracy)
            for i, term in enumerate(form):
                if is_upper:
                    part = sums[j].height * term + radius * abs(term)
                    high[i] += part
                else:
                    part = (1 - sums[j].height) * term - radius * abs(term)
                total[i] += part
    return (high, total) if min(total) > 0 else None


def gap_between(lams: Sequence[Fraction], pairs: Sequence[Pair], piece: int) -> Fraction:
    """A bound on the gap, over the top rank, from `lams[piece]` to the next knot."""
    bounds = [Fraction(1)]
    for size in range(3, min(9, len(lams)) + 1, 2):
        first = min(max(0, piece + 1 - size // 2), len(lams) - size)
        top, bottom = (
            _height_bound(lams[first : first + size], sums[first : first + size], piece - first)
            for sums in zip(*pairs, strict=True)
        )
        if top and bottom:
            terms = _times(top[0], bottom[1]), _times(bottom[0], top[1]), _times(top[1], bottom[1])
            bounds.append(max((a + b) / both for a, b, both in zip(*terms, strict=True)) - 1)
    return min(bounds)
