"""Bounds the cost of coupling one column and all beyond it, in many rows and lanes at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blockcoupling.columns import _kernels
from blockcoupling.columns.column import Column
from blockcoupling.gibbs.law import Floats, Table

Kernel = Callable[[Table], Table]

ROUNDED_UP = 1 + 2.0**-20
CALL_WORK = 1 << 27  # rows times lanes times states; Python handles Ctrl-C between calls


@dataclass(frozen=True)
class Care:
    """`bc_effort_t` of csrc/column/column.h."""

    is_shared: bool = True
    is_optimal: bool = False
    tries: int = 0
    is_rising: bool = False
    goal: float = math.inf


class Beyond(NamedTuple):
    """What lies on one side of a column, for each lane. Arrays by pair have the rows of `place`.

    A lane is one boundary, or with `ratios` many: each one's weights, over the lane's, then differ
    between two states by at most that factor.
    """

    weights: Floats  # by state and lane
    ratios: Floats | None  # by pair
    costs: Table  # by pair and lane, unless they are just the envelope
    envelope: Table  # the greatest over the lanes, by pair and measure
    place: Table


@dataclass(frozen=True)
class Coupler:
    """`factors` and the `rows` below are those of `bc_laws_t`.

    Where lanes hold many boundaries, a result is a bound only once it is raised to `floor`.
    """

    column: Column
    by_site: bool
    factors: Floats
    far: Beyond
    near: Beyond | None = None
    floor: Floats | float = 0.0

    def bounds(self, rows: Table, care: Care) -> Table:
        """By row, lane and measure: those of the column's sites, of the far ones, the near ones."""
        lanes = self.far.weights.shape[1]
        padded: Table | slice = slice(None)
        if lanes < _kernels.BLOCK and (care.is_shared or self.by_site):
            padded = np.arange(_kernels.BLOCK) % lanes
        weights = np.ascontiguousarray(self.far.weights[:, padded])
        kernel = self._by_fibres(weights) if self.by_site else self._by_moves(padded, weights, care)
        size = max(
            1, CALL_WORK // (weights.size * (1 if care.is_shared and not self.by_site else 32))
        )
        batches = np.split(rows, range(size, len(rows), size))
        found = [kernel(batch) for batch in batches]
        return (found[0] if len(found) == 1 else np.concatenate(found))[:, :lanes]

    @property
    def _stretch(self) -> float:
        return 1.0 if self.far.ratios is None else float(self.far.ratios.max()) * ROUNDED_UP

    def _robust(self, costs: Table, dearest: float) -> Table:
        """Prices under which a plan for a lane's own weights serves all its boundaries: Lemma 2."""
        if self.far.ratios is None:
            return costs
        prices = dearest - (dearest - costs.astype(float)) / self.far.ratios[:, None]
        prices += (self._stretch - 1) * np.maximum(prices - self.floor, 0)
        return np.asarray(prices * ROUNDED_UP + dearest * 2.0**-48, np.float32)

    def _by_moves(self, padded: Table | slice, weights: Floats, care: Care) -> Kernel:
        far, near, common = self.far, self.near, self.column.hamming
        costs, worst = far.costs, common + far.envelope[:, 0]
        dearest = float(worst.max() + (near.envelope.max() if near else 0)) * ROUNDED_UP
        if far.ratios is not None:
            costs, common = self._robust(costs + common[:, None], dearest), np.zeros_like(common)
        if costs.shape[1] == 1:  # the lanes share their costs
            common, costs = (common + costs[:, 0]) * ROUNDED_UP, np.zeros_like(weights[:1], "f")
        else:
            costs = np.ascontiguousarray(costs[:, padded])
        typical, behind = worst[far.place], (far.place, np.zeros((1, 1), np.float32))
        if near:
            typical, behind = typical + near.envelope[near.place, 0], (near.place, near.costs)
        prices = common[far.place], typical, (far.place, costs), behind, self._stretch
        dearest *= self._stretch
        return lambda rows: _kernels.by_moves(self.factors, rows, weights, *prices, dearest, care)

    def _by_fibres(self, weights: Floats) -> Kernel:
        far, near = self.far, self.near
        costs = np.minimum(np.hstack([self.column.differences, far.costs]), 1)
        own = costs.shape[1]
        measures = own + (near.costs.shape[1] if near else 0)
        costs = self._robust(np.pad(costs, [(0, 0), (0, measures - own)]), 1)
        prices = np.pad(costs, [(0, 0), (0, -measures % _kernels.MEASURES)]).take(far.place, axis=0)
        if near:
            stretched = near.costs * (self._stretch * ROUNDED_UP)
            prices[:, :, own:measures] += stretched.take(near.place, axis=0)
        rest = weights, *self.column.fibres, prices, self._stretch
        return lambda rows: _kernels.by_fibres(self.factors, rows, *rest)[:, :, :measures]
