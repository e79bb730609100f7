"""The outcome of `verify_interval`: one certificate for a range of lambda (docs/intervals.md)."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import msgspec

from blockcoupling.certificate.records import (
    BlockClaim,
    Claim,
    Record,
    Written,
    read_bounds,
    to_json,
)
from blockcoupling.certificate.result import BlockResult
from blockcoupling.columns.layout import Hint
from blockcoupling.criteria.problem import Problem
from blockcoupling.errors import InputError
from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.model import Model, hard_core, potts, widom_rowlinson
from blockcoupling.problem.numbers import Number, decimal_text, rational, short_text

MAX_SHOWN_KNOTS = 9
GASES = {"hard-core": hard_core, "widom-rowlinson": widom_rowlinson}
NO_FAMILY = "a range of lambda needs the model potts, ising, hard-core or widom-rowlinson"


@dataclass(frozen=True)
class LambdaRange:
    """The models of one family, `potts` or a lattice gas, with `low <= lambda <= high`."""

    family: str
    low: Fraction
    high: Fraction
    q: int = 2
    field: Fraction = Fraction(1)

    def __post_init__(self) -> None:
        if self.family not in ("potts", *GASES):
            raise InputError(NO_FAMILY)
        if self.low < 0:
            raise InputError(f"lambda must not be negative, but the range starts at {self.low}")
        if self.low >= self.high:
            ends = f"{short_text(self.low)}..{short_text(self.high)}"
            raise InputError(f"a range of lambda must go from less to more, unlike {ends}")

    def model(self, lam: Fraction) -> Model:
        return GASES[self.family](lam) if self.family in GASES else potts(self.q, lam, self.field)

    @property
    def description(self) -> str:
        kind = "Ising" if self.q == 2 else f"{self.q}-state Potts"
        kind = {"hard-core": "hard-core", "widom-rowlinson": "Widom-Rowlinson"}.get(
            self.family, kind
        )
        field = "" if self.field == 1 else f"field {self.field} and "
        return (
            f"the {kind} model with {field}"
            f"any lambda from {short_text(self.low)} to {short_text(self.high)}"
        )


class RangeRecord(Record, frozen=True):
    family: str
    low: Fraction = msgspec.field(name="from")
    high: Fraction = msgspec.field(name="to")

    def around(self, model: Model) -> LambdaRange:
        """The range that ends at this model."""
        activity = model.activity[1] if self.family == "potts" else Fraction(1)
        span = LambdaRange(self.family, self.low, self.high, model.q, activity)
        if span.model(span.high) != model:
            raise InputError("its model is not the one at the upper end of its range")
        return span


class Knot(Record, frozen=True):
    """`upper` holds in every case at `lam`."""

    lam: Fraction = msgspec.field(name="lambda")
    method: str
    cases: int
    upper: tuple[Written, ...]
    layouts: tuple[Hint, ...] = ()

    @property
    def bounds(self) -> Bounds:
        return tuple(map(read_bounds, self.upper))


class Hardest(Record, frozen=True):
    lam: Fraction = msgspec.field(name="lambda")
    certificate: BlockClaim


class IntervalClaim(Claim, frozen=True, kw_only=True):
    range: RangeRecord
    knots: tuple[Knot, ...]
    hardest: Hardest


class IntervalResult(BlockResult):
    """A proof that `lower <= the criterion's supremum over a range of lambda <= upper`.

    `problem` has the model at the upper end of the range; `problem_at` gives the others.
    """

    record_type = IntervalClaim
    record: IntervalClaim

    @cached_property
    def span(self) -> LambdaRange:
        return self.record.range.around(self.problem.task.model)

    @property
    def hardest_lambda(self) -> Fraction:
        """Where `lower` was proved. If the verdict is refuted, the criterion fails there."""
        return self.record.hardest.lam

    @cached_property
    def hardest(self) -> BlockResult:
        return BlockResult(self.record.hardest.certificate)

    @property
    def knots(self) -> tuple[Knot, ...]:
        return self.record.knots

    def problem_at(self, lam: Number) -> Problem:
        value = rational(lam, "lambda")
        if not self.span.low <= value <= self.span.high:
            raise InputError(f"this result is about {self.subject}, so not about lambda = {lam}")
        return self.problem.with_model(self.span.model(value))

    def require_consistent(self) -> None:
        self.hardest.require_consistent()
        if self.hardest.problem != self.problem_at(self.hardest_lambda):
            raise InputError("its result at its hardest lambda does not fit its problem")
        for knot in self.knots:
            self._require_fitting(knot.bounds)
        super().require_consistent()

    def _supports(self, upper: Fraction) -> bool:
        values = [self.problem.forms.value(knot.bounds) for knot in self.knots]
        return bool(values) and max(values) <= upper

    @property
    def symbol(self) -> str:
        return f"max {super().symbol}"

    @property
    def subject(self) -> str:
        return self.span.description

    @property
    def summary(self) -> str:
        if not self.knots:
            return f"{super().summary} at lambda = {short_text(self.hardest_lambda)}"
        among = ", among them:" if len(self.knots) > MAX_SHOWN_KNOTS else ""
        return f"{super().summary} at {len(self.knots)} knots{among}"

    @property
    def refutation(self) -> str:
        return (
            f"The criterion fails at lambda = {short_text(self.hardest_lambda)}; other values in "
            f"the range may meet it. {super().refutation}"
        )

    def to_json(self) -> dict[str, Any]:
        more = {
            "range": self.record.range,
            "hardest_lambda": self.hardest_lambda,
            "knots": [knot.lam for knot in self.knots],
        }
        return super().to_json() | dict(to_json(more))

    def table(self) -> list[list[str]]:
        """The bound at a few knots, or without knots the lower bounds at the hardest lambda."""
        if not self.knots:
            return super().table()
        last, steps = len(self.knots) - 1, MAX_SHOWN_KNOTS - 1
        shown = (self.knots[i] for i in sorted({last * k // steps for k in range(steps + 1)}))
        return [["lambda", f"{self.problem.criterion.symbol} at most"]] + [
            [short_text(knot.lam), decimal_text(self.problem.forms.value(knot.bounds), up=True)]
            for knot in shown
        ]
