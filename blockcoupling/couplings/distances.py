"""The distances of the marginals for many cases at once, in floating point."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blockcoupling.boundaries.families import Family
from blockcoupling.boundaries.tree import Choices
from blockcoupling.couplings import _kernels
from blockcoupling.couplings.fields import ROUNDOFF, field_table, roundings
from blockcoupling.gibbs.elimination import elimination_order, frontiers, step_weights
from blockcoupling.gibbs.law import Floats, integer_matrix, scaled

LANES = 8  # as in csrc/lanes.h


@dataclass(frozen=True)
class EliminationTable:
    """`bc_elimination_t` of csrc/distances.h."""

    order: NDArray[np.int32]
    sizes: NDArray[np.int64]
    sources: NDArray[np.int32]
    factors: Floats
    differing: Floats


class Distances:
    """`family` is reordered so that consecutive cases differ in the last sites eliminated."""

    def __init__(self, family: Family) -> None:
        order = elimination_order(family.task, family.view)
        self.family = replace(family, order=order)
        self._fields = field_table(self.family)
        self._elimination = _elimination_table(self.family)
        q, size = family.task.model.q, family.graph.size
        # All terms are positive, so each marginal has a small relative error.
        self.error = 8 * (roundings(family) + (size + 1) * q) * ROUNDOFF
        # In vector operations: each step carries the marginals of all the sites before it.
        rows = self._elimination.sizes[1:].tolist()
        self._step_work = [2 * q * n * (1 + step * q // LANES) for step, n in enumerate(rows)]
        self.bytes = 12 * len(self._elimination.factors) + 16 * sum(rows) * (size * q + LANES)

    @property
    def case_work(self) -> int:
        return sum(self._step_work)

    @property
    def pass_work(self) -> int:
        """For all the family's cases, which share the steps before the first change."""
        family, work = self.family, 0
        for step, each in enumerate(self._step_work, 1):
            seen = (b for b in family.bundles if {*b.touched} & {*family.order[:step]})
            work += each * min(family.count, math.prod(len(b.options.vectors) for b in seen))
        return work

    def __call__(self, choices: Choices) -> Floats:
        """A row for each case, within `error` of the truth; NaN where floats are too small."""
        return _kernels.distances(self._fields, self._elimination, choices)


distances_for = lru_cache(maxsize=64)(Distances)


def _elimination_table(family: Family) -> EliminationTable:
    graph, order, model = family.graph, family.order, family.task.model
    matrix, q = scaled(integer_matrix(model)), model.q
    fronts = frontiers(graph, order)
    sources, factors = [], []
    for step, weights in enumerate(step_weights(matrix, graph, order)):
        site, before, after = order[step], fronts[step], fronts[step + 1]
        rows = np.arange(q ** len(before), dtype=np.int32)
        rows = rows.reshape([q if j in before else 1 for j in range(graph.size)])
        shape = [q if j in after or j == site else 1 for j in range(graph.size)]
        sources.append(np.moveaxis(np.broadcast_to(rows, shape), site, -1).ravel())
        factors.append(np.moveaxis(np.broadcast_to(weights, shape), site, -1).ravel())
    differing = np.ones((graph.size, 2, q))
    differing[[order.index(site) for site in graph.touched]] = matrix[list(family.pair)]
    return EliminationTable(
        np.array(order, dtype=np.int32),
        np.array([q ** len(front) for front in fronts], dtype=np.int64),
        np.concatenate(sources),
        np.concatenate(factors),
        differing.ravel(),
    )
