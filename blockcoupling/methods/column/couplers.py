"""The two plans of the recursion: optimal transport, and proportional cancellation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blockcoupling.gibbs.law import Table
from blockcoupling.methods.column import _kernels
from blockcoupling.methods.column.factors import Column

# Lanes share a plan in runs whose costs, laid out, take at most this much memory.
SHARED_BYTES = 2**24


@dataclass(frozen=True)
class Laws:
    """In each row and lane: first[row] * beyond[:, lane] and second[row] * beyond[:, lane]."""

    first: Table
    second: Table
    beyond: Table


@dataclass(frozen=True)
class Costs:
    """Upper bounds on T, for each orbit of pairs of states (see `pair_orbits`).

    For transport, `values` is [orbit, lane]. For influence it is [orbit, site beyond], and each
    entry holds in all lanes.
    """

    values: Table
    orbit: Table
    mover: Table
    lane_images: Table

    @cached_property
    def envelope(self) -> Table:
        bounds: Table = self.values.max(axis=1)[self.orbit]
        return bounds


@dataclass(frozen=True)
class Behind:
    """The table of the columns behind the root: `lane` of `table`, with states renamed."""

    table: Costs
    states: Table
    lane: int

    def pairs(self, array: Table) -> Table:
        return array.take(self.states, axis=0).take(self.states, axis=1)


class Transport:
    """Bounds the weighted number of disagreements."""

    def nothing_beyond(self, end: Column) -> Costs:
        zeros = np.zeros((end.size, end.size), np.int32)
        return Costs(np.zeros((1, len(end.lanes)), np.float32), zeros, zeros, end.lane_images)

    def step(self, laws: Laws, column: Column, table: Costs, exact: bool) -> Table:
        """With `exact`, each lane gets its own optimal plan."""
        fitting = max(1, SHARED_BYTES // (2 * column.size**2 * _kernels.BLOCK))
        shared = 0 if exact else min(fitting, laws.beyond.shape[1] // _kernels.BLOCK)
        return _kernels.transport_table(laws, column.distance, table, shared)

    def worst(
        self, laws: Laws, column: Column, table: Costs, behind: Behind | None, so_far: Table
    ) -> Table:
        near = column.distance
        if behind:
            own = behind.table
            lanes = own.lane_images[:, behind.lane][own.mover]
            near = near + behind.pairs(own.values[own.orbit, lanes])
        return np.array([_kernels.worst_transport(laws, near, table, so_far[0])])


class Influence:
    """Bounds the disagreement at each site."""

    def nothing_beyond(self, end: Column) -> Costs:
        zeros = np.zeros((end.size, end.size), np.int32)
        return Costs(np.zeros((1, 0)), zeros, zeros, end.lane_images)

    def step(self, laws: Laws, column: Column, table: Costs, exact: bool) -> Table:
        if not column.shape.weights:
            return np.zeros((len(laws.first), 0))
        return _kernels.influence(laws, column.classes, self._costs(column, table, None), False)

    def worst(
        self, laws: Laws, column: Column, table: Costs, behind: Behind | None, so_far: Table
    ) -> Table:
        bounds = _kernels.influence(laws, column.classes, self._costs(column, table, behind), True)
        worst: Table = np.maximum(so_far, bounds.max(axis=0))
        return worst

    def _costs(self, column: Column, table: Costs, behind: Behind | None) -> Table:
        """[x, site, y], for the column's sites, then those ahead, then those behind."""
        parts = [column.differences, table.values[table.orbit].transpose(0, 2, 1)]
        if behind:
            parts.append(behind.table.values[behind.pairs(behind.table.orbit)].transpose(0, 2, 1))
        return np.ascontiguousarray(np.concatenate(parts, axis=1), np.float32)
