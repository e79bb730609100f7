"""Exact heat-bath laws, by multiplying the sites in one at a time and summing out finished ones.

A table has one axis for each site of the view, of length 1 where it does not depend on that site.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.classes import Indices
from blockcoupling.checker.reading import limit
from blockcoupling.checker.statement import View
from blockcoupling.checker.states import Alike, listed, numbered, orbit_sizes

MAX_TABLE_BYTES = 2**31
Table = NDArray[Any]  # of integers >= 0: int64 while they surely fit, then Python's


def table_of(entries: Sequence[Any] | Table) -> Table:
    table = np.array(entries, dtype=object)
    return table.astype(np.int64) if table.max() < 2**63 else table


def _times(left: Table, right: Table) -> Table:
    size = prod(map(max, left.shape, right.shape))
    largest = int(left.max()) * int(right.max())
    # The room for `size` such entries also keeps every later sum over the product from wrapping.
    if largest * size < 2**63 and left.dtype == right.dtype == np.int64:
        limit(8 * size, MAX_TABLE_BYTES // 8, "bytes in a table of a law")
        return np.asarray(left * right)
    limit(
        (40 + largest.bit_length() // 7) * size, MAX_TABLE_BYTES // 4, "bytes in a table of a law"
    )
    return np.asarray(left.astype(object) * right.astype(object))


def _sum_to(table: Table, axes: set[int]) -> Table:
    others = tuple(axis for axis in range(table.ndim) if axis not in axes)
    return np.asarray(table.sum(axis=others, keepdims=True))


@lru_cache(maxsize=256)
def elimination(view: View) -> list[tuple[int, set[int]]]:
    """The sites in a good order, each with those so far that still have a neighbour to come."""
    problem = view.problem

    def along(axis: int) -> list[tuple[int, set[int]]]:
        order = sorted(range(len(view.sites)), key=lambda j: problem.sites[view.sites[j]][axis:-1])
        last = [max(map(order.index, near), default=0) for near in view.neighbours]
        return [(j, {i for i in order[: n + 1] if last[i] > n}) for n, j in enumerate(order)]

    orders = map(along, range(problem.lattice.dimension))
    return min(orders, key=lambda steps: sum(problem.model.q ** len(w) for _, w in steps))


def fields_of(view: View, spin: int, spins: Sequence[int]) -> list[list[int]]:
    """The field of each site, given the spins of the position and the view's `others`."""
    model = view.problem.model
    rows = [[model.activity] for _ in view.sites]
    for sites, s in zip([view.touched, *view.others], [spin, *spins], strict=True):
        for j in sites:
            rows[j].append(model.row(s))
    return [list(map(prod, zip(*factors, strict=True))) for factors in rows]


class Law:
    """The unnormalised law on a view, with each site's spins confined to an alphabet."""

    def __init__(self, view: View, fields: list[list[int]], alphabets: list[list[int]]) -> None:
        self._steps = elimination(view)

        def spread(entries: Table, *axes: int) -> Table:
            return entries.reshape([len(a) if i in axes else 1 for i, a in enumerate(alphabets)])

        # Each site brings its field, and its edges to the sites before it.
        interaction = table_of(view.problem.model.interaction)
        self._factors: dict[int, Table] = {}
        for axis, _ in self._steps:
            factor = spread(table_of([fields[axis][s] for s in alphabets[axis]]), axis)
            for other in self._factors.keys() & view.neighbours[axis]:
                low, high = sorted((axis, other))
                edge = interaction[np.ix_(alphabets[low], alphabets[high])]
                factor = _times(factor, spread(edge, low, high))
            self._factors[axis] = factor

    def _forward(self, keep: set[int]) -> list[Table]:
        tables: list[Table] = [np.ones([1] * len(self._steps), dtype=np.int64)]
        for axis, waiting in self._steps:
            tables.append(_sum_to(_times(tables[-1], self._factors[axis]), waiting | keep))
        return tables

    def joint(self, sites: Sequence[int]) -> Table:
        """The marginal on `sites` in Python integers: flat, with the last site fastest."""
        table = self._forward(set(sites))[-1]
        return np.moveaxis(table, sites, range(len(sites))).reshape(-1).astype(object)

    def marginals(self) -> dict[int, Table]:
        """The marginal of each site: what comes before it, times what comes from it on."""
        *before, total = self._forward(set())
        after: Table = np.ones_like(total)
        found = {}
        for (axis, _), earlier in zip(reversed(self._steps), reversed(before), strict=True):
            after = _times(after, self._factors[axis])
            marginal = _sum_to(_times(earlier, after), {axis})
            found[axis] = marginal.reshape(-1).astype(object)
            after = _sum_to(after, set(range(after.ndim)) - {axis})
        return found


def _difference(mu: Table, nu: Table) -> tuple[Table, int]:
    """The difference of two unnormalised laws once normalised: numerators, and a denominator."""
    mu_total, nu_total = int(mu.sum()), int(nu.sum())
    return mu * nu_total - nu * mu_total, mu_total * nu_total


class Case:
    """The two laws of a case. A site has only the spins that one of its fields allows."""

    def __init__(self, view: View, pair: Sequence[int], spins: Sequence[int]) -> None:
        self._view, self._model = view, view.problem.model
        self._fields = first, second = [fields_of(view, spin, spins) for spin in pair]
        self.alphabets = [
            [s for s in range(len(with_a)) if with_a[s] or with_b[s]]
            for with_a, with_b in zip(first, second, strict=True)
        ]
        self._laws = [Law(view, fields, self.alphabets) for fields in self._fields]

    @cached_property
    def alike(self) -> Alike:
        """The classes of two or more twins that no field tells apart."""
        classes: dict[object, list[int]] = {}
        for number, twins in enumerate(self._model.twins):
            for s in twins:
                entries = (field[s] for fields in self._fields for field in fields)
                classes.setdefault((number, *entries), []).append(s)
        return tuple(tuple(spins) for spins in classes.values() if len(spins) > 1)

    def difference(self, sites: Sequence[int], alike: Alike) -> tuple[Indices, Table, int]:
        """The marginal of mu - nu on the orbits under `alike`: some increasing numbers of states,
        numerators for them, and a denominator. The other states have no mass.
        """
        view, model = self._view, self._model
        if not alike and not model.is_hard_core:
            every = listed(model, [self.alphabets[j] for j in sites], [], ())
            return numbered(every, model.q), *_difference(*(law.joint(sites) for law in self._laws))
        order = [*sites, *(j for j in range(len(view.sites)) if j not in sites)]
        edges = view.edges_among(order)
        states = listed(model, [self.alphabets[j] for j in order], edges, alike)
        common, matrix = table_of(orbit_sizes(states, alike)), table_of(model.interaction)
        for i, k in edges:
            common = _times(common, matrix[states[:, i], states[:, k]])
        numbers = numbered(states[:, : len(sites)], model.q)
        starts, laws = np.flatnonzero(np.diff(numbers, prepend=-1)), []
        for fields in self._fields:
            factors = (table_of(fields[j])[spins] for j, spins in zip(order, states.T, strict=True))
            laws.append(np.add.reduceat(reduce(_times, factors, common), starts).astype(object))
        return numbers[starts], *_difference(*laws)

    def distances(self, sites: Sequence[int]) -> dict[int, Fraction]:
        """The total variation distance of the marginals at each of these sites."""
        mu, nu = (
            law.marginals() if len(sites) > 2 else {j: law.joint([j]) for j in sites}
            for law in self._laws
        )
        differences = {j: _difference(mu[j], nu[j]) for j in sites}
        return {j: Fraction(abs(d).sum(), 2 * scale) for j, (d, scale) in differences.items()}
