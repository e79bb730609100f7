"""How good an upper bound is wanted."""

from dataclasses import dataclass
from fractions import Fraction

from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import Number, rational

MAX_TARGET_DIGITS = 2000


@dataclass(frozen=True)
class Effort:
    """The options `exact`, `target` and `method` of `verify`."""

    exact: bool = False
    target: Fraction | None = None
    method: str | None = None


def effort_for(exact: bool, target: Number | None, method: str | None) -> Effort:
    value = None if target is None else rational(target, "the target", MAX_TARGET_DIGITS)
    if value is not None and value < 0:
        raise InputError(f"the target must not be negative, unlike {value}")
    if exact not in (True, False):
        raise InputError(f"exact must be True or False, not {exact!r}")
    if exact and value is not None:
        raise InputError("ask for an exact value or for a target, not both")
    return Effort(bool(exact), value, method)
