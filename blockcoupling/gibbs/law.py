"""The heat-bath law of a block.

A table over some sites has an axis for each, of length 1 where it does not depend on that site.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from blockcoupling.problem.model import Model
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case

Floats = NDArray[np.float64]
Table = NDArray[Any]  # of floats, of int64, or of Python integers where those could overflow
# For each axis, the spins that it runs over.
Alphabets = Sequence[Table]


@dataclass(frozen=True, eq=False)
class BlockLaw:
    """The law of some of a task's sites, in exact weights that are not normalised.

    `all_fields[j, s]` is the weight that the activity and the boundary give spin `s` at site `j`.
    """

    task: Task
    sites: tuple[int, ...]
    all_fields: Table

    @classmethod
    def of(cls, task: Task, sites: Iterable[int]) -> Self:
        """Under a boundary that is all blank."""
        activity = np.array([task.model.integer_activity], dtype=object)
        return cls(task, tuple(sites), activity.repeat(len(task.sites), axis=0))

    def given(self, spins: Mapping[int, int]) -> Self:
        """With these spins at some more positions."""
        matrix, fields = integer_matrix(self.task.model), self.all_fields.copy()
        for position, spin in spins.items():
            for site in self.task.geometry.touches[position]:
                fields[site] *= matrix[spin]
        return replace(self, all_fields=fields)

    @cached_property
    def fields(self) -> Table:
        """A row for each of `sites`."""
        return self.all_fields[list(self.sites)]

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """Between axes."""
        axis = {site: i for i, site in enumerate(self.sites)}
        return [(axis[i], axis[j]) for i, j in self.task.geometry.edges if i in axis and j in axis]

    @property
    def weight_bound(self) -> int:
        """No partial sum or product of the weights is larger."""
        heaviest_edge = max(1, integer_matrix(self.task.model).max())
        sums = (max(1, total) for total in self.fields.sum(axis=1))
        return int(math.prod(sums) * heaviest_edge ** max(1, len(self.edges)))

    def table(self, alphabets: Alphabets) -> Table:
        """The weight of each configuration."""
        kind, rank = integer_type(self.weight_bound), len(self.sites)
        matrix, fields = integer_matrix(self.task.model).astype(kind), self.fields.astype(kind)
        table = np.ones((1,) * rank, dtype=kind)
        for j, alphabet in enumerate(alphabets):
            edges = edge_table(matrix, [edge for edge in self.edges if edge[1] == j], alphabets)
            table = table * (edges * along(fields[j, alphabet], (j,), rank))
        return table


def laws_of(task: Task, case: Case) -> tuple[BlockLaw, BlockLaw]:
    shared = BlockLaw.of(task, case.view.sites).given(case.shared)
    mu, nu = (shared.given({case.view.position: spin}) for spin in case.pair)
    return mu, nu


def alphabets_of(*laws: BlockLaw) -> list[Table]:
    """At each site, the spins that some law's boundary allows."""
    return [np.flatnonzero(field) for field in np.sum([law.fields for law in laws], axis=0)]


def every_spin(matrix: Table, rank: int) -> Alphabets:
    return [np.arange(len(matrix))] * rank


def along(table: Table, axes: Sequence[int], rank: int) -> Table:
    """A vector or a matrix, laid along the given increasing axes of a table."""
    shape = [1] * rank
    for axis, length in zip(axes, table.shape, strict=True):
        shape[axis] = length
    return table.reshape(shape)


def edge_table(matrix: Table, edges: Iterable[Sequence[int]], alphabets: Alphabets) -> Table:
    """The product of the interactions over some edges, in the matrix's own kind of number."""
    table = np.ones((1,) * len(alphabets), dtype=matrix.dtype)
    # In this order the table reaches its full size only for the last few edges.
    for i, j in map(sorted, sorted(edges, key=max)):
        factor = matrix.take(alphabets[i], 0).take(alphabets[j], 1)
        table = table * along(factor, (i, j), len(alphabets))
    return table


@lru_cache(maxsize=8)
def integer_matrix(model: Model) -> Table:
    return np.array(model.integer_interaction, dtype=object)


def scaled(integers: Table | Sequence[int]) -> Floats:
    """Over the largest entry. Python divides integers of any size with one rounding."""
    exact = np.asarray(integers, dtype=object)
    return np.asarray(exact / (exact.max() or 1), dtype=np.float64)


def integer_type(bound: int) -> type[Any]:
    """Machine integers if no value can pass `bound`, even when doubled."""
    return np.int64 if bound < 2**61 else object
