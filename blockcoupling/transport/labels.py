"""Numbers as users give them: in dicts, lists, arrays, or the labelled arrays of pandas and xarray.

Those two are known by their methods, so neither is imported.
"""

import itertools
import numbers
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError


@dataclass(frozen=True)
class Table:
    """The entry at each outcome. A dict has no `shape`, and only a labelled array has `names`."""

    entries: Mapping[Any, Any]
    shape: tuple[int, ...] = ()
    names: tuple[Any, ...] = ()


def read_table(values: Any, what: str, *, tuples: bool = False) -> Table:
    """An array's outcomes are its labels, or else its indices; on one axis, `tuples` if asked."""
    if isinstance(values, Mapping):
        _require_labels(values, what)
        return Table(values)
    array, axes = as_array(values, what), labelled_axes(values)
    if not array.ndim:
        raise InputError(f"{what} must be a list, an array or a dict, not {type(values).__name__}")
    for axis in axes:
        _require_labels(axis, what)
    outcomes: Any
    if array.ndim == 1 and not tuples:
        outcomes = axes[0] if axes else range(len(array))
    elif axes:
        outcomes = (sum(map(parts, labels), ()) for labels in itertools.product(*axes))
    else:
        outcomes = np.ndindex(array.shape)
    entries = dict(zip(outcomes, array.ravel(), strict=True))
    if len(entries) < array.size:
        raise InputError(f"a label of {what} is repeated; add up its entries, or keep one")
    return Table(entries, array.shape, tuple(name for axis in axes for name in axis.names))


def labelled_axes(values: Any) -> list[Any]:
    """A pandas `Index` for each axis, or nothing."""
    if hasattr(type(values), "get_index"):
        return [values.get_index(name) for name in values.dims]
    return list(values.axes) if hasattr(values, "iloc") else []


def as_array(values: Any, what: str) -> NDArray[Any]:
    """Lists stay Python objects, or NumPy would round large integers that stand beside floats."""
    if hasattr(type(values), "toarray"):
        raise InputError(f"{what} is sparse; if its absent entries are 0, give its .toarray()")
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise InputError(f"{what} has masked entries; say what they are, as in .filled(0)")
    if len(labelled_axes(values)) == 2 and hasattr(values, "iloc"):
        # Column by column, as each has a type of its own.
        return np.array([list(column.to_numpy()) for _, column in values.items()], object).T
    if not labelled_axes(values) and (hasattr(values, "columns") or hasattr(values, "coords")):
        raise InputError(f"the labels of {what} cannot be read; give a dict or a NumPy array")
    try:
        array = np.asarray(values, None if hasattr(values, "__array__") else object)
    except (TypeError, ValueError):
        raise InputError(f"{what} is no array of numbers with rows of one length") from None
    if isinstance(values, list | tuple) and array.ndim > 1:
        _require_plain_rows(values, array.ndim, what)
    return array


def _require_plain_rows(rows: Any, depth: int, what: str) -> None:
    for row in rows:
        if not isinstance(row, list | tuple):
            as_array(row, what)
            if labelled_axes(row):
                raise InputError(f"the rows of {what} have labels; join them in one DataFrame")
        elif depth > 2:
            _require_plain_rows(row, depth - 1, what)


def parts(label: Any) -> tuple[Any, ...]:
    return label if isinstance(label, tuple) else (label,)


def _require_labels(labels: Collection[Any], what: str) -> None:
    try:
        usable = all(part == part for part in {p for x in labels for p in parts(x)})
    except TypeError:
        usable = False
    if not usable:
        raise InputError(f"a label of {what} is missing (NaN) or unhashable; name it, or drop it")


def reordered(first: Collection[Any], second: Collection[Any]) -> bool:
    """Whether the labels that both have come in different orders."""
    shared = (set(first) & set(second)) - {None}
    one, other = ([x for x in dict.fromkeys(side) if x in shared] for side in (first, second))
    return one != other


def require_comparable(mu: Table, nu: Table) -> None:
    """Refuse two laws if it is unclear which of their outcomes are meant to be the same."""
    plain = [law for law in (mu, nu) if law.shape and not law.names]
    if len(plain) == 2:
        if mu.shape != nu.shape and max(len(mu.shape), len(nu.shape)) > 1:
            raise InputError(f"mu has shape {mu.shape}, but nu has shape {nu.shape}")
    elif reordered(mu.names, nu.names):
        raise InputError(f"mu has the axes {mu.names}, but nu has {nu.names}; use one order")
    elif plain and (mu.names or nu.names) and mu.entries.keys() != nu.entries.keys():
        raise InputError("one law has labels that are not the other's indices; label both or none")
    elif (mu.shape or nu.shape) and set(map(_kind, mu.entries)).isdisjoint(map(_kind, nu.entries)):
        x, y = (next(iter(law.entries)) for law in (mu, nu))
        raise InputError(f"mu has outcomes like {x!r}, but nu like {y!r}; label them alike")


def _kind(outcome: Any) -> Any:
    if isinstance(outcome, tuple):
        return tuple(map(_kind, outcome))
    return isinstance(outcome, numbers.Number | np.bool_)
