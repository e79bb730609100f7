"""Exact numbers: reading them as users type them, and writing them without losing the truth."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any

from blockcoupling.errors import InputError

Number = int | float | str | Fraction | Decimal
MAX_DIGITS = 100

_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?"
_RATIONAL = re.compile(rf"([-+]?{_DECIMAL})(?:\s*/\s*({_DECIMAL}))?", re.ASCII)


def rational(value: object, what: str, digits: int = MAX_DIGITS) -> Fraction:
    """Read `3/2`, `1.5` or `1e-3` exactly. A float means its shortest decimal."""
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        number = Fraction(int(value.numerator), int(value.denominator))
    else:
        text = str(value).strip().replace("\N{MINUS SIGN}", "-")
        match = _RATIONAL.fullmatch(text) if len(text) <= 2 * digits + 200 else None
        if not match:
            raise InputError(f"{what} must be a number such as 2, 1.5 or 3/2, not {text[:40]!r}")
        divisor = Fraction(match[2] or 1)
        if not divisor:
            raise InputError(f"{what} divides by zero: {text}")
        number = Fraction(match[1]) / divisor
    if max(abs(number.numerator), number.denominator) > 10**digits:
        raise InputError(f"{what} is past the limit of {digits} digits")
    return number


def whole_number(value: object, what: str) -> int:
    """Accept an integer of any library, but no truth value, decimal or text."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{what} must be a whole number, not {str(value)[:40]!r}")
    return int(value)


def listed(values: object, what: str, *, ordered: bool = True) -> list[Any]:
    """The entries of a list, an array or the like. A set will do only if order does not matter."""
    is_misread = isinstance(values, str | bytes | Mapping) or (ordered and isinstance(values, Set))
    if is_misread or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list, not {str(values)[:40]!r}")
    return list(values)


def entries(given: object, what: str) -> list[Any]:
    """Like `listed`, but text is split at commas, semicolons and spaces."""
    if not isinstance(given, str):
        return listed(given, what)
    return re.split(r"\s*[,;]\s*|\s+", re.sub(r"\s*/\s*", "/", given).strip().strip("[](),; "))


def coprime_integers(values: Iterable[Fraction | int]) -> tuple[int, ...]:
    """The smallest integers in the same proportions."""
    values = tuple(values)
    scale = math.lcm(*(value.denominator for value in values))
    integers = [value.numerator * (scale // value.denominator) for value in values]
    divisor = math.gcd(*integers) or 1
    return tuple(integer // divisor for integer in integers)


def exact_text(value: Fraction | int) -> str:
    """`p/q`, or `p`. Decimal does the conversion because `str` stops at 4300 digits."""
    numerator = str(Decimal(value.numerator))
    return numerator if value.denominator == 1 else f"{numerator}/{Decimal(value.denominator)}"


def from_exact_text(text: str) -> Fraction:
    """The inverse of `exact_text`."""
    if not isinstance(text, str) or not re.fullmatch(r"-?[0-9]+(/0*[1-9][0-9]*)?", text):
        raise InputError(f"{str(text)[:40]!r} is not an exact number of the form p/q")
    return Fraction(*(int(Decimal(part)) for part in text.split("/")))


def round_up(value: Fraction, places: int) -> Fraction:
    """The least decimal of that many places that is not below `value`."""
    return Fraction(math.ceil(value * 10**places), 10**places)


def decimal_text(value: Fraction, *, up: bool, places: int = 6) -> str:
    """A decimal rounded in the stated direction, with more places if it would round to 1."""
    while True:
        rounded = round_up(value, places) if up else -round_up(-value, places)
        if rounded != 1 or value == 1:
            return format(Decimal(f"{exact_text(rounded * 10**places)}e-{places}"), "f")
        places += 1


def short_text(value: Fraction) -> str:
    """Exactly: a decimal if there is one, else `p/q`."""
    for places in range(value.denominator.bit_length()):
        if 10**places % value.denominator == 0:
            return decimal_text(value, up=True, places=places)
    return exact_text(value)
