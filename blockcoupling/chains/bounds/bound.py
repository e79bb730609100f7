"""A bound beside the true value."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any, Literal, TypeVar

from blockcoupling.chains.analysis import figure, for_json
from blockcoupling.errors import InputError

Value = float | Fraction
Found = TypeVar("Found")
_ROUNDING = 1e-6


@dataclass(frozen=True, repr=False)
class Bound:
    """`method` claims that `actual relation bound`, where `actual` is the value of `quantity`.

    Fractions are exact and floats numerical. `actual` is `None` if it is too costly to find.
    """

    method: str
    quantity: str
    actual: Value | None
    relation: Literal["<=", ">=", "="]
    bound: Value
    note: str = ""

    @property
    def holds(self) -> bool | None:
        if self.actual is None:
            return None
        if math.isclose(self.actual, self.bound, rel_tol=_ROUNDING):
            return True
        return self.relation == ("<=" if self.actual < self.bound else ">=")

    def to_json(self) -> dict[str, Any]:
        return for_json(asdict(self)) | {"holds": self.holds}

    def __repr__(self) -> str:
        return f"<Bound: {self}>"

    def __str__(self) -> str:
        failure = "  FAILS" if self.holds is False else ""
        claim = f"{figure(self.actual)} {self.relation} {figure(self.bound)}{failure}"
        return f"{self.method}: {self.quantity} {claim}" + (f"  ({self.note})" if self.note else "")


def if_small(find: Callable[[], Found]) -> Found | None:
    """A bound that lists no states still stands when the chain is past the limits."""
    try:
        return find()
    except InputError:
        return None


def capped(value: Fraction) -> float:
    """An upper bound as a float."""
    return float(value) if value < 10**300 else math.inf
