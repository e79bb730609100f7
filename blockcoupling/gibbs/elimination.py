"""Exact marginals, by summing out the sites one at a time."""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np

from blockcoupling.errors import InputError
from blockcoupling.gibbs.law import (
    BlockLaw,
    Table,
    edge_table,
    every_spin,
    integer_matrix,
    integer_type,
    laws_of,
)
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case, View, ViewGraph, graph_of

MAX_TABLE = 1 << 25


def frontiers(graph: ViewGraph, order: Sequence[int]) -> list[frozenset[int]]:
    """Before each step and after the last: the sites left that are next to an eliminated one."""
    found = [frozenset[int]()]
    for step, site in enumerate(order):
        found.append((found[-1] | graph.neighbours[site]) - {*order[: step + 1]})
    return found


@lru_cache(maxsize=1024)
def elimination_order(task: Task, view: View) -> tuple[int, ...]:
    """The way of reading the block along its axes that has the smallest tables."""
    graph, q = graph_of(task, view), task.model.q
    sites = [task.sites[j] for j in view.sites]
    orders = [
        tuple(sorted(range(graph.size), key=lambda j: [sites[j][axis] for axis in axes]))
        for axes in itertools.permutations(range(task.lattice.dimension))
    ]
    order = min(orders, key=lambda order: sum(q ** len(f) for f in frontiers(graph, order)))
    width = max(map(len, frontiers(graph, order)))
    if q ** (width + 1) * graph.size > MAX_TABLE:
        raise InputError(
            f"the block is too wide for {q} spins: a cross-section has {q}^{width} states, "
            f"past the limit of {MAX_TABLE // (q * graph.size)}"
        )
    return order


def step_weights(matrix: Table, graph: ViewGraph, order: Sequence[int]) -> list[Table]:
    """For each step, the weight of the edges from its site to later ones."""
    later = ([(j, k) for k in graph.neighbours[j] - {*order[:i]}] for i, j in enumerate(order))
    return [edge_table(matrix, edges, every_spin(matrix, graph.size)) for edges in later]


def exact_distances(task: Task, cases: Sequence[Case]) -> list[tuple[Fraction, ...]]:
    """For cases of one view: the total variation distance of the two marginals at each site."""
    view, q = cases[0].view, task.model.q
    graph, order = graph_of(task, view), elimination_order(task, view)
    batch = max(1, (1 << 20) // sum(q ** (len(f) + 1) for f in frontiers(graph, order)))
    distances: list[tuple[Fraction, ...]] = []
    for start in range(0, len(cases), batch):
        laws = [law for case in cases[start : start + batch] for law in laws_of(task, case)]
        marginals = _marginals(laws, graph, order).astype(object)
        totals = marginals[:, :1].sum(axis=2, keepdims=True)
        gaps = np.abs(marginals[::2] * totals[1::2] - marginals[1::2] * totals[::2]).sum(axis=2)
        scales = (2 * totals[::2] * totals[1::2]).ravel()
        distances += [
            tuple(Fraction(gap, scale) for gap in row)
            for row, scale in zip(gaps, scales, strict=True)
        ]
    return distances


def _marginals(laws: list[BlockLaw], graph: ViewGraph, order: Sequence[int]) -> Table:
    """Unnormalised, by law, site and spin. In between, the laws lie along a last axis."""
    kind = integer_type(max(law.weight_bound for law in laws))
    fields = np.array([law.fields for law in laws]).astype(kind)
    weights = step_weights(integer_matrix(laws[0].task.model).astype(kind), graph, order)
    count, size, q = fields.shape
    factors = [
        table[..., None]
        * fields[:, site].T.reshape([q if j == site else 1 for j in range(size)] + [count])
        for site, table in zip(order, weights, strict=True)
    ]
    before = [np.ones((1,) * (size + 1), dtype=fields.dtype)]
    for site, factor in zip(order, factors, strict=True):
        before.append((before[-1] * factor).sum(axis=site, keepdims=True))
    marginals, after = np.empty_like(fields), before[0]
    for step in reversed(range(size)):
        site, after = order[step], after * factors[step]
        others = tuple(j for j in range(size) if j != site)
        marginals[:, site] = (before[step] * after).sum(axis=others).T
        hidden = tuple(j for j in range(size) if before[step].shape[j] == 1)
        after = after.sum(axis=hidden, keepdims=True)
    return marginals
