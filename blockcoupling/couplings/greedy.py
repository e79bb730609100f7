"""The greedy coupling, which settles most cases: tables for csrc/greedy.c, and its margin."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from blockcoupling.boundaries.families import Family
from blockcoupling.boundaries.tree import Choices
from blockcoupling.couplings import _kernels
from blockcoupling.couplings.fields import ROUNDOFF, field_table, roundings
from blockcoupling.couplings.floors import measures_on, prices_on
from blockcoupling.couplings.kept import (
    alike_under,
    has_many_twins,
    kept_edges,
    kept_states,
    most_states,
)
from blockcoupling.gibbs.law import Floats, Table, integer_matrix, scaled
from blockcoupling.gibbs.states import (
    Alike,
    Spins,
    edge_weights,
    fibres_of,
    numbers_of,
    orbit_sizes,
    representatives,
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
    high: NDArray[np.int32]
    low: NDArray[np.int32]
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


def _most_live(task: Task, view: View) -> int:
    if has_many_twins(task.model):
        return most_states(task, view)
    return len(kept_states(task, view, ()))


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

    most = min(MAX_ROUNDS, MAX_MEMBERS // _most_live(task, view))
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
        self._family, self._fields = family, field_table(family)
        self._states = cache(partial(_state_table, family))
        self._totals = [sum(measure, Fraction(0)) for measure in measures_on(task, view.sites)]
        states, q = _most_live(task, view), task.model.q
        terms = states + q * min(states, q ** len(family.graph.near_axes)) + roundings(family) + 10
        self.margin = 32 * (len(rounds_of(task, view)) + 2) * terms * ROUNDOFF

    def shares(self, budgets: Sequence[Fraction]) -> Floats:
        """The budgets as shares of each measure's total weight, less the margin for rounding."""
        pairs = zip(budgets, self._totals, strict=True)
        return np.array(
            [float(min(budget, 2 * total) / total) - self.margin for budget, total in pairs]
        )

    def excess(self, choices: Choices, budgets: Sequence[Fraction]) -> Floats:
        """A case is proved where this is not positive. It is infinite where floats fail."""
        family, shares, found = self._family, self.shares(budgets), np.empty(len(choices))
        for alike, rows in _by_alike(family, choices):
            tables = self._states(alike), _round_table(family.task, family.view, alike)
            found[rows] = _kernels.greedy(self._fields, *tables, shares, choices[rows])
        return np.where(np.isnan(found), np.inf, found)


greedy_for = lru_cache(maxsize=16)(Greedy)


def _by_alike(family: Family, choices: Choices) -> Iterator[tuple[Alike, Table | slice]]:
    """The cases that run on each list of states."""
    model = family.task.model
    if not has_many_twins(model):
        yield (), slice(None)
        return
    ties, which = np.unique(family.tree.ties(choices), return_inverse=True)
    kinds = [alike_under(model, tied) for tied in ties.tolist()]
    for alike in dict.fromkeys(kinds):
        yield alike, np.array([kind == alike for kind in kinds])[which]


def _distinct(spins: Spins, q: int, alike: Alike = ()) -> tuple[Spins, Table]:
    """The distinct rows, up to alike spins, and which of them each row is."""
    numbers = numbers_of(representatives(spins, alike), q)
    _, examples, which = np.unique(numbers, return_index=True, return_inverse=True)
    return spins[examples], which


def _state_table(family: Family, alike: Alike) -> StateTable:
    task, view, graph = family.task, family.view, family.graph
    matrix, states = scaled(integer_matrix(task.model)), kept_states(task, view, alike)
    q, half = len(matrix), len(graph.kept) // 2
    (high, of_high), (low, of_low) = (_distinct(part, q) for part in np.hsplit(states, [half]))
    near, of_near = _distinct(states[:, list(graph.near_axes)], q, alike)
    links = math.prod((matrix[spins] for spins in near.T), start=np.ones((1, q)))
    weights, differing = (
        edge_weights(matrix, states, kept_edges(task, view)),
        matrix[[*family.pair]],
    )
    if alike:
        weights *= orbit_sizes(states, alike).astype(float)
    if graph.summed is None:
        links, differing = links[:, list(family.pair)], np.eye(2)
    return StateTable(
        np.array(graph.kept, dtype=np.int32),
        half,
        np.ascontiguousarray(high, np.int32),
        np.ascontiguousarray(low, np.int32),
        np.column_stack([of_high, of_low, of_near]).astype(np.int32).ravel(),
        weights,
        -1 if graph.summed is None else graph.summed,
        links.shape[1],
        links.flatten(),
        differing.ravel(),
    )


@lru_cache(maxsize=24)
def _round_table(task: Task, view: View, alike: Alike) -> RoundTable:
    graph, masks, states = (
        graph_of(task, view),
        rounds_of(task, view),
        kept_states(task, view, alike),
    )
    fibres = [fibres_of(states, task.model.q, mask, alike) for mask in masks]
    members, sizes = zip((np.zeros(0, np.int32), np.zeros(1, np.int64)), *fibres, strict=True)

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
