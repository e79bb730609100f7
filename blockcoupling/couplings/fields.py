"""A family's boundaries as the kernels read them: floats of at most 1."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blockcoupling.boundaries.families import Bundle, Family
from blockcoupling.gibbs.law import Floats, scaled
from blockcoupling.problem.model import Model

ROUNDOFF = 2.0**-53


@dataclass(frozen=True)
class FieldTable:
    """`bc_fields_t` of csrc/fields.h."""

    sites: int
    activity: Floats
    offsets: NDArray[np.int64]
    options: Floats
    touches: NDArray[np.int64]


def field_table(family: Family) -> FieldTable:
    return _shared_table(family.task.model, family.graph.size, family.bundles)


@lru_cache(maxsize=8)
def _shared_table(model: Model, sites: int, bundles: tuple[Bundle, ...]) -> FieldTable:
    """One serves all the pairs of spins, of which there may be thousands."""
    options = [bundle.options.floats for bundle in bundles]
    return FieldTable(
        sites,
        scaled(model.integer_activity),
        np.cumsum([0, *map(len, options)], dtype=np.int64),
        np.concatenate([np.empty(0), *(vectors.ravel() for vectors in options)]),
        np.array([sum(1 << j for j in bundle.touched) for bundle in bundles], dtype=np.int64),
    )


def roundings(family: Family) -> int:
    """An upper bound on the roundings in the weight of one configuration, inputs included."""
    graph = family.graph
    links = len(graph.edges) + len(graph.touched) + sum(map(len, graph.touches))
    return 2 * (links + 2 * graph.size + 4)
