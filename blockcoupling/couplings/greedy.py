"""The greedy coupling, which settles most cases: tables for csrc/greedy.c, and its margin."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blockcoupling.boundaries.families import Family
from blockcoupling.boundaries.tree import Choices
from blockcoupling.couplings import _kernels
from blockcoupling.couplings.fields import ROUNDOFF, field_table, roundings
from blockcoupling.couplings.floors import measures_on, prices_on
from blockcoupling.gibbs.law import (
    BlockLaw,
    Floats,
    Table,
    integer_matrix,
    live_states,
    scaled,
    whole_table,
)
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import View, graph_of

MAX_ROUNDS = 256
MAX_MEMBERS = 1 << 24


@dataclass(frozen=True)
class StateTable:
    """`bc_states_t` of csrc/greedy.h."""

    sites: NDArray[np.int32]
    high_sites: int
    digits: NDArray[np.int32]
    weights: Floats
    summed: int
    columns: int
    links: Floats
    differing: Floats


@dataclass(frozen=True)
class RoundTable:
    """`bc_rounds_t` of csrc/greedy.h."""

    first_part: NDArray[np.int64]
    first_member: NDArray[np.int32]
    members: NDArray[np.int32]
    summed_cost: Floats
    kept_cost: Floats
    savings: Floats


def _kept_edges(task: Task, view: View) -> list[tuple[int, int]]:
    return BlockLaw.of(task, (view.sites[j] for j in graph_of(task, view).kept)).edges


@lru_cache(maxsize=64)
def kept_states(task: Task, view: View) -> NDArray[np.intp]:
    """The live states of the view's kept sites."""
    return live_states(task.model, _kept_edges(task, view), len(graph_of(task, view).kept))


@lru_cache(maxsize=64)
def rounds_of(task: Task, view: View) -> list[int]:
    """Bit masks of kept sites that a disagreement can spread over, lightest first."""
    graph = graph_of(task, view)
    axis = {site: i for i, site in enumerate(graph.kept)}
    around = [[axis[j] for j in graph.neighbours[site] if j in axis] for site in graph.kept]
    weights = [task.weights[view.sites[site]] for site in graph.kept]

    def next_to(mask: int) -> set[int]:
        reached = (j for i in axis.values() if mask >> i & 1 for j in around[i])
        return {j for j in (*graph.near_axes, *reached) if not mask >> j & 1}

    most = min(MAX_ROUNDS, MAX_MEMBERS // len(kept_states(task, view)))
    heap, seen, masks = [(Fraction(0), 0)], {0}, list[int]()
    while heap and len(masks) <= most:
        weight, mask = heapq.heappop(heap)
        masks.append(mask)
        for j in next_to(mask):
            if mask | 1 << j not in seen:
                seen.add(mask | 1 << j)
                heapq.heappush(heap, (weight + weights[j], mask | 1 << j))
    # If the list stopped short, growing balls catch what it leaves.
    ball = 0
    while heap and (ring := next_to(ball)):
        ball |= sum(1 << j for j in ring)
        if ball not in masks:
            masks.append(ball)
    return masks[1:]


class Greedy:
    """Proves, for many cases of a family at once, that a coupling keeps within budgets."""

    def __init__(self, family: Family) -> None:
        task, view = family.task, family.view
        self._fields = field_table(family)
        self._states = _state_table(family)
        self._rounds = _round_table(task, view)
        self._totals = [sum(measure, Fraction(0)) for measure in measures_on(task, view.sites)]
        terms = len(self._states.weights) + len(self._states.links) + roundings(family) + 8
        self.margin = 32 * (len(rounds_of(task, view)) + 2) * terms * ROUNDOFF

    def shares(self, budgets: Sequence[Fraction]) -> Floats:
        """The budgets as shares of each measure's total weight, less the margin for rounding."""
        pairs = zip(budgets, self._totals, strict=True)
        return np.array(
            [float(min(budget, 2 * total) / total) - self.margin for budget, total in pairs]
        )

    def excess(self, choices: Choices, budgets: Sequence[Fraction]) -> Floats:
        """A case is proved where this is not positive. It is infinite where floats fail."""
        shares = self.shares(budgets)
        found = _kernels.greedy(self._fields, self._states, self._rounds, shares, choices)
        return np.where(np.isnan(found), np.inf, found)


greedy_for = lru_cache(maxsize=16)(Greedy)


def _digits(states: Table, q: int, rank: int, axis: int) -> Table:
    return np.asarray(states // q ** (rank - 1 - axis) % q)


def _state_table(family: Family) -> StateTable:
    task, view, graph = family.task, family.view, family.graph
    matrix, states = scaled(integer_matrix(task.model)), kept_states(task, view)
    q, rank, near_rank = len(matrix), len(graph.kept), len(graph.near_axes)
    near = np.zeros_like(states)
    for axis in graph.near_axes:
        near = near * q + _digits(states, q, rank, axis)
    parts = np.divmod(states, q ** (rank - rank // 2))
    star = [(axis, near_rank) for axis in range(near_rank)]
    links = whole_table(matrix, star, near_rank + 1).reshape(-1, q)
    differing = matrix[list(family.pair)]
    if graph.summed is None:
        links, differing = links[:, list(family.pair)], np.eye(2)
    return StateTable(
        np.array(graph.kept, dtype=np.int32),
        rank // 2,
        np.column_stack([*parts, near]).astype(np.int32).ravel(),
        whole_table(matrix, _kept_edges(task, view), rank)[states],
        -1 if graph.summed is None else graph.summed,
        links.shape[1],
        links.flatten(),
        differing.ravel(),
    )


@lru_cache(maxsize=8)
def _round_table(task: Task, view: View) -> RoundTable:
    graph, masks = graph_of(task, view), rounds_of(task, view)
    states, q, rank = kept_states(task, view).astype(np.int32), task.model.q, len(graph.kept)
    places = [_digits(states, q, rank, axis) * q ** (rank - 1 - axis) for axis in range(rank)]
    members, sizes = [states[:0]], [np.zeros(1, dtype=np.int64)]
    for mask in masks:
        outside = states - sum(places[axis] for axis in range(rank) if mask >> axis & 1)
        order = np.argsort(outside, kind="stable")
        counts = np.diff(np.flatnonzero(np.diff(outside[order], prepend=-1, append=-1)))
        # A state that is alone in its part has nothing to cancel against.
        members.append(order[np.repeat(counts > 1, counts)].astype(np.int32))
        sizes.append(counts[counts > 1])

    def share(sites: Sequence[int]) -> list[float]:
        return [sum(row[j] for j in sites) / sum(row) for row in prices_on(task, view.sites)]

    spared = [[j for i, j in enumerate(graph.kept) if not mask >> i & 1] for mask in masks]
    return RoundTable(
        np.cumsum([0, *map(len, sizes[1:])], dtype=np.int64),
        np.cumsum(np.concatenate(sizes), dtype=np.int32),
        np.concatenate(members),
        np.array(share([] if graph.summed is None else [graph.summed])),
        np.array(share(graph.kept)),
        np.array(list(map(share, spared)), dtype=np.float64).ravel(),
    )
