"""Distributions, weights and costs as users give them, turned into integers."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blockcoupling.errors import InputError

Number = int | float | str | Fraction | Decimal
Distribution = Mapping[Any, Number] | Sequence[Any] | ArrayLike

_HUGE_EXPONENT = re.compile(r"[eE][-+]?[\d_]{5}")


def exact(value: Any, what: str) -> int | Fraction:
    """A float means its shortest decimal, so 0.1 is 1/10."""
    if type(value) is int or type(value) is Fraction:
        return value
    if isinstance(value, numbers.Integral | np.bool_) and not isinstance(value, np.timedelta64):
        return int(value)
    text = str(value)
    try:
        if not _HUGE_EXPONENT.search(text):
            return Fraction(text)
    except (ValueError, ZeroDivisionError):
        pass
    raise InputError(f"{what} must be a finite number such as 2, 0.25 or 1/3, not {text[:40]!r}")


def over_one_denominator(values: Iterable[Any], what: str) -> tuple[list[int], int]:
    """The numerators, and the denominator."""
    exacts = [exact(value, what) for value in values]
    scale = math.lcm(*{number.denominator for number in exacts})
    return [number.numerator * (scale // number.denominator) for number in exacts], scale


@dataclass(frozen=True)
class WeightedSets:
    """Two distributions as whole weights with one common total, the least possible."""

    left: dict[Any, int]
    right: dict[Any, int]
    total: int


def weighted_sets(mu: Mapping[Any, Any], nu: Mapping[Any, Any]) -> WeightedSets:
    """Each is divided by its own sum."""
    left, right = _weights(mu, "mu"), _weights(nu, "nu")
    total = math.lcm(sum(left), sum(right))
    return WeightedSets(_scaled(mu, left, total), _scaled(nu, right, total), total)


def _weights(masses: Mapping[Any, Any], name: str) -> list[int]:
    weights, _ = over_one_denominator(masses.values(), f"each mass of {name}")
    if not (divisor := math.gcd(*weights)):
        raise InputError(f"{name} has no mass")
    if (least := min(weights)) < 0:
        raise InputError(f"{name} has a negative mass at {list(masses)[weights.index(least)]!r}")
    return [weight // divisor for weight in weights]


def _scaled(outcomes: Iterable[Any], weights: list[int], total: int) -> dict[Any, int]:
    factor = total // sum(weights)
    return {x: weight * factor for x, weight in zip(outcomes, weights, strict=True)}
