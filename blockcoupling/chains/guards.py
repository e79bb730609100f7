"""Checks before work starts: of the arguments' types, and of the work's size."""

import logging
import numbers
import reprlib
from decimal import Decimal
from types import UnionType
from typing import Any

import numpy as np

from blockcoupling.errors import InputError
from blockcoupling.machine import duration_text, require_memory, size_text

_WORK_A_SECOND = 1e9
_QUIET_SECONDS, _QUIET_BYTES = 10, 5e8


def require_type(value: object, kind: type | UnionType, what: str) -> None:
    if not isinstance(value, kind):
        name = kind.__name__ if isinstance(kind, type) else kind
        raise InputError(f"{what} must be of type {name}, not {reprlib.repr(value)}")


def require_flag(value: object, what: str) -> None:
    if not isinstance(value, numbers.Integral | np.bool_):
        raise InputError(f"{what} must be True or False, not {reprlib.repr(value)}")


def require_amount(value: object, what: str) -> None:
    if not (isinstance(value, numbers.Real) and value >= 0):  # type: ignore[operator]
        raise InputError(f"{what} must be a number that is not negative, not {reprlib.repr(value)}")


def members(values: Any, what: str) -> list[Any]:
    """Unlike `listed`, this takes the nodes or edges of a graph, which are mappings."""
    if isinstance(values, str | bytes) or not np.iterable(values):
        raise InputError(f"{what} must be a list or a set, not {reprlib.repr(values)}")
    return list(values)


def require_at_most(count: float, limit: float, things: str, job: str) -> None:
    if count > limit:
        raise InputError(
            f"{job} is limited to {limit:,.0f} {things}, and there are {Decimal(count):,.9g}"
        )


def announce(job: str, work: float, memory: float) -> None:
    """Warn of a job of this many multiplications and bytes if it is long or large, or refuse it."""
    seconds = work / _WORK_A_SECOND
    if seconds > _QUIET_SECONDS or memory > _QUIET_BYTES:
        require_memory(memory, job)
        logging.getLogger(__package__).warning(
            "%s takes roughly %s and %s", job, duration_text(seconds), size_text(memory)
        )
