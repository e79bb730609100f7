"""Checks before work starts: of the arguments' types, and of the work's size."""

import functools
import inspect
import logging
import numbers
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from types import UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np

from blockcoupling.errors import InputError
from blockcoupling.machine import duration_text, require_memory, size_text

_WHOLE = (numbers.Integral, np.bool_)
_STAND_INS: dict[Any, Any] = {Any: object, bool: _WHOLE, int: _WHOLE, float: numbers.Real}
_WORK_A_SECOND = 1e9
_QUIET_SECONDS, _QUIET_BYTES = 10, 5e8


def fits(value: Any, kind: Any) -> bool:
    """Whether a value has the annotated type. Arrays count as sequences, and text does not."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(fits(value, part) for part in parts)
    if origin is Mapping:
        return isinstance(value, Mapping) and all(fits(item, parts[1]) for item in value.values())
    if origin not in (Iterable, Sequence):
        return isinstance(value, _STAND_INS.get(kind, origin or kind))
    if isinstance(value, str | bytes) or not np.iterable(value):
        return False
    if origin is Sequence and isinstance(value, Set | Mapping):
        return False
    return not isinstance(value, Collection) or all(fits(item, parts[0]) for item in value)


def _checked(function: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checking(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        for name, given in call.arguments.items():
            value = call.arguments[name] = list(given) if isinstance(given, Iterator) else given
            if not fits(value, kind := signature.parameters[name].annotation):
                wanted = re.sub(r"(\w+\.)+", "", inspect.formatannotation(kind))
                raise InputError(f"{name} must be of type {wanted}, not {reprlib.repr(value)}")
        return function(*call.args, **call.kwargs)

    return checking


def check_exports(package: dict[str, Any]) -> None:
    """Make each exported function raise `InputError` if an argument does not fit its annotation."""
    for name in package["__all__"]:
        if inspect.isfunction(package[name]):
            package[name] = _checked(package[name])
            package[name].__module__ = package["__name__"]  # where pickle must look for it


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
