"""Upper bounds on the cost of coupling a column, and all that lies on its two sides."""

from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.columns import _plans
from blockcoupling.checker.columns.column import Column
from blockcoupling.checker.states import Floats, Ints

UP = 1 + 2.0**-21
WORK_A_CALL = 2**22  # Python handles Ctrl-C between calls
Singles = NDArray[np.float32]


class Effort(NamedTuple):
    """`check_effort_t` of csrc/checker/plans.h."""

    shared: bool
    optimal: bool
    retries: int = 0
    goal: float = inf


class Beyond(NamedTuple):
    """One side of a column, in each of some lanes. A lane is a set of that side's boundaries.

    For each of them, R over the lane's `weights` varies between any two states by at most the
    `ratios` of their row, and by at most `ratios[0]`. With no ratios, R is those weights.
    """

    weights: Floats  # by state and lane
    ratios: Singles | None
    costs: Singles  # T, by row and lane; or the same as `worst`
    worst: Singles  # the greatest T over the lanes, by row and measure
    place: Ints  # the row of each two states


def _single(values: NDArray[np.floating[Any]]) -> Singles:
    """Rounded up, by more than was lost in forming them."""
    return np.ascontiguousarray(values * UP + 2.0**-100, dtype=np.float32)


def _for_all(costs: Floats, ratios: Singles, dearest: float, floor: Floats | float) -> Floats:
    """Prices under which a plan for a lane's weights serves all its boundaries, by Lemma 2."""
    prices = costs + (dearest - costs) * (1 - 1 / ratios[:, None].astype(np.float64))
    return np.asarray(prices + (float(ratios[0]) - 1) * np.maximum(prices * UP - floor, 0))


def bounds_of(
    column: Column,
    by_site: bool,
    factors: Floats,
    rows: Ints,
    far: Beyond,
    near: Beyond | None,
    effort: Effort,
    floor: Floats | float = 0.0,
) -> Singles:
    """By row, lane and measure. With `far.ratios`, only the larger of this and `floor` is a bound.

    `rows` has `first`, `second` and `near` of `check_laws_t`. By site, the measures are those of
    the column's own sites, of the far ones, and of the near ones.
    """
    count, stretch = far.weights.shape[1], 1 if far.ratios is None else float(far.ratios[0])
    is_short = count < _plans.LANES and (effort.shared or by_site)
    lanes = np.arange(_plans.LANES) % count if is_short else slice(None)
    weights = np.ascontiguousarray(far.weights[:, lanes])
    size = max(1, WORK_A_CALL * (32 if effort.shared and not by_site else 1) // weights.size)
    batches = [rows[:, start : start + size].copy() for start in range(0, rows.shape[1], size)]
    if by_site:
        behind = near.costs.shape[1] if near else 0
        own = np.hstack([column.differs, far.costs, np.zeros((len(far.costs), behind))]).clip(0, 1)
        measures = own.shape[1]
        own = own if far.ratios is None else _for_all(own, far.ratios, 1, floor)
        each = _single(np.pad(own, [(0, 0), (0, -measures % 4)]))[far.place]
        if near:
            each[:, :, measures - behind : measures] += _single(near.costs * stretch)[near.place]
        found = [
            _plans.by_fibres(factors, b, weights, *column.fibres, each, stretch)[:, :, :measures]
            for b in batches
        ]
    else:
        common, table, typical = column.hamming, far.costs, column.hamming + far.worst[:, 0]
        dearest = (float(typical.max()) + (float(near.worst.max()) if near else 0)) * UP
        if far.ratios is not None:
            table = _single(_for_all(common[:, None] + table, far.ratios, dearest, floor))
            common = 0 * common
        nothing = np.zeros((1, weights.shape[1]), dtype=np.float32)
        if table.shape[1] == 1:
            common, table = common + table[:, 0], nothing
        else:
            table = np.ascontiguousarray(table[:, lanes])
        other = (near.place, near.costs) if near else (far.place, nothing)
        costs = _single(common)[far.place], (far.place, table), other, stretch, stretch * dearest
        guide = _single(typical)[far.place] + (near.worst[near.place, 0] if near else 0)
        found = [_plans.by_moves(factors, b, weights, *costs, effort, guide) for b in batches]
    return (np.concatenate(found) if len(found) > 1 else found[0])[:, :count]
