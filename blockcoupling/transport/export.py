"""The linear program of a coupling, as a file for other solvers."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from blockcoupling.errors import InputError
from blockcoupling.output import PathName, write_atomically
from blockcoupling.plots import output_suffix
from blockcoupling.transport.graphs import Integers
from blockcoupling.transport.inputs import WeightedSets

MAX_VARIABLES = 10**6
_LARGEST = 10**12 - 1  # solvers read doubles, and need some digits to spare


@dataclass(frozen=True)
class ExportedLP:
    """The file's optimum over `divisor` is the expected cost: just that, unless `rounded`."""

    divisor: Fraction
    rounded: bool

    def __str__(self) -> str:
        top, bottom = Decimal(self.divisor.numerator), Decimal(self.divisor.denominator)
        quotient = f"optimum divided by {top}/{bottom}".removesuffix("/1")
        if self.rounded:
            return f"ROUNDED to 12 digits: the {quotient} only approximates the expected cost."
        return f"The {quotient} is the expected cost."


@dataclass(frozen=True, eq=False, repr=False)
class SolvedProgram:
    """What both kinds of coupling have. `_costs()` is the cost of each pair, times `_scale`."""

    cost: Fraction
    sets: WeightedSets
    _costs: Callable[[], Integers]
    _scale: int

    def __repr__(self) -> str:
        cost = Decimal(self.cost.numerator) / self.cost.denominator
        sizes = f"{len(self.sets.left)} by {len(self.sets.right)} outcomes"
        return f"<{type(self).__name__} of {sizes}, cost {cost:.6g}>"

    def write_lp(self, path: PathName, *, allow_rounding: bool = False) -> ExportedLP:
        """Write the linear program that this coupling solves, as .lp or .mps.

        `x_i_j` is the weight of the edge from the i-th left outcome to the j-th right one.
        Numbers of over 12 digits are refused, unless `allow_rounding`.
        """
        write_lines = _FORMATS[require_lp_path(path)]
        left, right = list(self.sets.left.values()), list(self.sets.right.values())
        if (count := len(left) * len(right)) > MAX_VARIABLES:
            raise InputError(f"the LP would have {count} variables; the limit is {MAX_VARIABLES}")
        costs, total, unit = self._costs().astype(object), self.sets.total, 1
        heaviest, dearest = max(left + right), int(abs(costs).max())
        rounded = max(heaviest, dearest) > _LARGEST
        if rounded and not allow_rounding:
            raise InputError(
                "the LP's whole masses or costs need more than the 12 digits that its file keeps; "
                "allow rounding (allow_rounding=True, or --round-lp) to write it anyway"
            )
        if heaviest > _LARGEST:
            left, right, total = _shares(left, total), _shares(right, total), 10**11
        if dearest > _LARGEST:
            unit = 10 ** (Decimal(dearest).adjusted() - 10)
            costs = (2 * costs + unit) // (2 * unit)
        exported = ExportedLP(Fraction(total * self._scale, unit), rounded)
        lines = write_lines(str(exported), left, right, costs)
        write_atomically(path, "\n".join(lines) + "\n")
        return exported


def require_lp_path(path: PathName) -> str:
    return output_suffix(path, _FORMATS, "an LP file")


def _shares(weights: Iterable[int], total: int) -> list[int]:
    """Whole weights that sum to 10^11 exactly, so that the rounded LP is still feasible."""
    marks = (mark * 10**11 // total for mark in itertools.accumulate(weights, initial=0))
    return [after - before for before, after in itertools.pairwise(marks)]


def _lp_lines(note: str, left: list[int], right: list[int], costs: Integers) -> Iterator[str]:
    yield f"\\ {note}\nMinimize\n cost:"
    yield from (f" {cost:+} x_{i}_{j}" for (i, j), cost in np.ndenumerate(costs))
    yield "Subject To"
    for i, weight in enumerate(left):
        yield from [f" mu_{i}:", *(f" + x_{i}_{j}" for j in range(len(right))), f" = {weight}"]
    for j, weight in enumerate(right):
        yield from [f" nu_{j}:", *(f" + x_{i}_{j}" for i in range(len(left))), f" = {weight}"]
    yield "End"


def _mps_lines(note: str, left: list[int], right: list[int], costs: Integers) -> Iterator[str]:
    rows = [f"mu_{i}" for i in range(len(left))] + [f"nu_{j}" for j in range(len(right))]
    # Without the word FREE, CBC may take short lines for fixed columns.
    yield f"* {note}\nNAME coupling FREE\nROWS\n N cost"
    yield from (f" E {row}" for row in rows)
    yield "COLUMNS"
    for (i, j), cost in np.ndenumerate(costs):
        yield f" x_{i}_{j} mu_{i} 1 nu_{j} 1\n x_{i}_{j} cost {cost}"
    yield "RHS"
    yield from (f" RHS {row} {weight}" for row, weight in zip(rows, left + right, strict=True))
    yield "ENDATA"


_FORMATS = {".lp": _lp_lines, ".mps": _mps_lines}
