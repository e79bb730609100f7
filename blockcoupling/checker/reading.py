"""Strict reading: a value has the type that the specification gives it, or the file is refused."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from blockcoupling.errors import InputError

MAX_FILE_BYTES = 2**26
MAX_DIGITS = 200_000
MAX_TOTAL_DIGITS = 2_000_000
FORCED = ContextVar("forced", default=False)


class Rejected(Exception):
    """The file is readable, but its evidence does not support its claim."""


def require(holds: object, reason: str) -> None:
    if not holds:
        raise Rejected(reason)


@contextmanager
def forcing(force: bool) -> Iterator[None]:
    """With `force`, every `limit` is lifted inside this block."""
    token = FORCED.set(force)
    try:
        yield
    finally:
        FORCED.reset(token)


def limit(amount: float, most: int, what: str) -> None:
    """Refuse what would take much time or memory, unless the user insists."""
    if not FORCED.get():
        hard_limit(amount, most, f"{what}; --force goes on regardless")


def hard_limit(amount: float, most: int, what: str) -> None:
    """Refuse what the arithmetic, or its proof, has no room for."""
    if amount > most:
        raise InputError(f"past the checker's limit of {most:,} {what}")


def unreadable(problem: str) -> InputError:
    return InputError(f"not a readable certificate: {problem}")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
            limit(len(content), MAX_FILE_BYTES, "bytes in a file")
            return content + file.read()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Another reader could believe the copy that this one ignores.
    found = dict(pairs)
    if len(found) != len(pairs):
        raise ValueError("an object has a key twice")
    return found


def _no_float(text: str) -> None:
    raise ValueError(f"{text[:20]} is neither an integer nor a quoted fraction")


def parse_json(content: bytes) -> dict[str, Any]:
    if not content.strip():
        raise unreadable("the file is empty")
    # Arithmetic on fractions takes time quadratic in their length.
    lengths = [len(digits) for digits in re.findall(rb"[0-9]{30,}", content)]
    limit(sum(lengths), MAX_TOTAL_DIGITS, "digits in all long numbers")
    if re.search(rb"\\u003[0-9]", content):
        raise unreadable("a digit is written as an escape")
    try:
        document = json.loads(
            content.decode("utf-8-sig"),
            object_pairs_hook=_distinct_keys,
            parse_float=_no_float,
            parse_constant=_no_float,
        )
    except (ValueError, RecursionError) as error:
        raise unreadable(f"truncated, or not JSON of the specified kind ({error})") from None
    if type(document) is not dict:
        raise unreadable("it is not an object")
    return document


def record(value: Any, names: str, what: str, optional: str = "") -> dict[str, Any]:
    """An object with exactly these fields: one that the checker ignored could mislead a reader."""
    if type(value) is not dict:
        raise unreadable(f"{what} must be an object")
    for name in names.split():
        if name not in value:
            raise unreadable(f"{what} lacks the field '{name}'")
    for name in value.keys() - {*names.split(), *optional.split()}:
        raise unreadable(f"{what} has the unknown field {name[:40]!a}")
    return value


def labelled(value: Any, names: str, what: str) -> dict[str, Any]:
    fields = record(value, f"name {names}", what)
    if type(fields["name"]) is not str:  # it is never used or printed, so any text will do
        raise unreadable(f"the name of {what} must be text")
    return fields


def items(value: Any, what: str, length: int | None = None) -> list[Any]:
    if type(value) is not list:
        raise unreadable(f"{what} must be a list")
    require(length in (None, len(value)), f"{what} has {len(value)} entries instead of {length}")
    return value


def word(value: Any, choices: Iterable[str], what: str) -> str:
    if type(value) is not str or value not in choices:
        raise unreadable(f"{what} must be one of {', '.join(choices)}")
    return value


def integer(value: Any, what: str) -> int:
    if type(value) is not int:  # not isinstance, which lets true and false through
        raise unreadable(f"{what} must be an integer")
    return value


def integers(value: Any, what: str, length: int | None = None) -> tuple[int, ...]:
    return tuple(integer(entry, f"an entry of {what}") for entry in items(value, what, length))


def index(value: Any, size: int, what: str) -> int:
    require(0 <= integer(value, what) < size, f"{what} is out of range")
    return int(value)


def indices(value: Any, size: int, what: str) -> tuple[int, ...]:
    """Distinct indices, in the order given."""
    found = tuple(index(entry, size, f"an entry of {what}") for entry in items(value, what))
    require(len(set(found)) == len(found), f"{what} has an entry twice")
    return found


def long_integer(digits: str) -> int:
    """`int` itself refuses more than 4300 digits."""
    limit(len(digits), MAX_DIGITS, "digits in a number")
    if not digits.removeprefix("-").isdigit():
        raise ValueError("a word is not an integer")
    return int(Decimal(digits))


def number(value: Any, what: str) -> Fraction:
    parts = type(value) is str and re.fullmatch(r"(-?[0-9]+)(?:/([1-9][0-9]*))?", value)
    if not parts:
        raise unreadable(f'{what} must be an exact number, "p/q" or "p"')
    return Fraction(long_integer(parts[1]), long_integer(parts[2] or "1"))


def numbers(value: Any, what: str, length: int) -> tuple[Fraction, ...]:
    return tuple(number(entry, f"an entry of {what}") for entry in items(value, what, length))


def exact_text(value: Fraction | int) -> str:
    top, bottom = Decimal(value.numerator), Decimal(value.denominator)
    return f"{top}" if bottom == 1 else f"{top}/{bottom}"
