"""The columns on one side of a given column: their weight, and tables of the cost to couple them.

`options` has one option for each bundle of these columns, nearest column first. It may leave out
some or all bundles of the end column; each way to complete it is an *end*. Renaming twins in the
options, the end and the two states at once keeps an entry of a table, so few need computing.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np

from blockcoupling.checker.classes import Bundle, Indices
from blockcoupling.checker.criteria.base import Measure
from blockcoupling.checker.methods.column.columns import UNKNOWN, Column, TableByEnd
from blockcoupling.checker.methods.states import Floats
from blockcoupling.checker.statement import View

CACHE_BYTES = 2**26
ENTRIES_AT_ONCE = 1024


def _renamed(bundle: Bundle, option: int, name: Sequence[int]) -> int:
    return bundle.options.number[tuple(sorted(name[s] for s in bundle.options.spins[option]))]


class Side:
    def __init__(self, sides: "Sides", columns: tuple[tuple[int, ...], ...]) -> None:
        self.given, self.column = map(sides.column, columns[:2])
        self.rest: Side | None = sides.beyond(columns[1:])
        self.end: Column = self.rest.end if self.rest else self.column
        self.widest: int = max(self.given.size, self.rest.widest if self.rest else 0)
        self.sites = [j for sites in columns[1:] for j in sites]
        self.bundles: list[Bundle] = self.column.bundles + (self.rest.bundles if self.rest else [])
        self._q, self._twins = self.given.q, self.given.view.problem.model.twins
        measures = len(self.sites) if self.given.by_site else 1
        room = max(2, CACHE_BYTES // (8 * measures * self.given.size**2))
        self._computed = lru_cache(maxsize=room)(self._compute)
        self.table = lru_cache(maxsize=2)(self._table)
        self.table_by_end = lru_cache(maxsize=1)(self._table_by_end)
        self.weight = lru_cache(maxsize=2)(self._weight)

    def ends(self, options: tuple[int, ...]) -> list[tuple[int, ...]]:
        """Every way to complete `options`, in the order of all arrays by end."""
        before = len(self.bundles) - len(self.end.bundles)
        return [
            (*options[:before], *end) for end in self.end.completions(options[before:]).tolist()
        ]

    @cached_property
    def _edges(self) -> Floats:
        return self.column.edges_from(self.given)

    def _next_weight(self, options: tuple[int, ...]) -> Floats:
        """phi R of the next column, by state and end."""
        own = len(self.column.bundles)
        weight = self.column.phi(self.column.completions(options[:own])).T
        return np.ascontiguousarray(
            weight * self.rest.weight(options[own:]) if self.rest else weight
        )

    def _weight(self, options: tuple[int, ...]) -> Floats:
        """R of the given column, by state and end."""
        return self._edges @ self._next_weight(options)

    def _signatures(self, options: tuple[int, ...]) -> list[tuple[int, ...]]:
        """r(s) for each spin."""
        rows = [b.options.vectors[option] for b, option in zip(self.bundles, options, strict=False)]
        return list(zip(*rows, strict=True)) or [()] * self._q

    def _orbits(self, options: tuple[int, ...]) -> tuple[Indices, Indices, Indices, Indices]:
        """Every two states x <= y, a renaming that keeps `options`, and the two states it gives.

        Twins that no option tells apart are renamed in the order in which they appear.
        """
        signatures, given = self._signatures(options), self.given
        x, y = np.triu_indices(given.size)
        names, codes = [], []
        for first, second in ((x, y), (y, x)):
            spins = np.hstack([given.spins[first], given.spins[second]])
            appears = np.full((len(x), self._q), spins.shape[1])
            for i in reversed(range(spins.shape[1])):
                appears[np.arange(len(x)), spins[:, i]] = i
            name = np.tile(np.arange(self._q, dtype=np.uint8), (len(x), 1))
            for twins in self._twins:
                for signature in {signatures[s] for s in twins}:
                    alike = np.array([s for s in twins if signatures[s] == signature])
                    name[:, alike] = alike[appears[:, alike].argsort(kind="stable").argsort()]
            one, other = map(given.find, np.hsplit(np.take_along_axis(name, spins, axis=1), 2))
            names.append(name)
            codes.append(one * given.size + other)
        return x, y, np.where((codes[0] <= codes[1])[:, None], *names), np.minimum(*codes)

    def _entries(
        self,
        options: tuple[int, ...],
        codes: Indices,
        cost: Floats,
        extra: TableByEnd | None = None,
        alike: bool = True,
    ) -> Iterator[Floats]:
        """The bounds for these pairs of states, by pair, measure and end."""
        far = self._next_weight(options)
        for start in range(0, len(codes), ENTRIES_AT_ONCE):
            x, y = divmod(codes[start : start + ENTRIES_AT_ONCE], self.given.size)
            yield from self.column.bounds(
                self._edges[x], self._edges[y], far, cost, extra, alike=alike
            )

    def _table(self, options: tuple[int, ...]) -> Floats:
        """T, by measure and two states: the largest over the ends."""
        signatures, name = self._signatures(options), [0] * self._q
        for twins in self._twins:
            for old, new in zip(sorted(twins, key=signatures.__getitem__), twins, strict=True):
                name[old] = new
        renamed = tuple(_renamed(b, o, name) for b, o in zip(self.bundles, options, strict=False))
        states = self.given.find(np.array(name, dtype=np.uint8)[self.given.spins])
        return self._computed(renamed).take(states, axis=1).take(states, axis=2)

    def _compute(self, options: tuple[int, ...]) -> Floats:
        beyond = [self.rest.table(options[len(self.column.bundles) :])] if self.rest else []
        cost = self.column.cost(*beyond)
        x, y, _, codes = self._orbits(options)
        distinct, which = np.unique(codes, return_inverse=True)
        found = [bounds.max(axis=2) for bounds in self._entries(options, distinct, cost)]
        table = np.full((len(cost), self.given.size, self.given.size), UNKNOWN)
        table[:, x, y] = table[:, y, x] = np.concatenate(found)[which].T
        return table

    def _table_by_end(self, options: tuple[int, ...], built_on: bool = False) -> TableByEnd:
        """T for each end, under one measure. A table that others are built on gets more care."""
        ends = self.weight(options).shape[1]
        return TableByEnd.of(self.given.size, ends, self._parts(options, built_on))

    def _parts(self, options: tuple[int, ...], built_on: bool) -> Iterator[tuple[Any, Floats]]:
        if self.rest is None:  # next to the end column, no plan suits several ends
            for i, end in enumerate(self.ends(options)):
                yield np.s_[:, :, i], self.table(end)[0]
            return
        extra = self.rest.table_by_end(options[len(self.column.bundles) :], True)
        cost, alike = self.column.cost(), self.rest.rest is not None or not built_on
        x, y, names, codes = self._orbits(options)
        distinct, which = np.unique(codes, return_inverse=True)
        found = np.concatenate(list(self._entries(options, distinct, cost, extra, alike)))
        renamings, under = np.unique(names, axis=0, return_inverse=True)
        for i, name in enumerate(renamings.tolist()):
            ends = np.zeros(1, dtype=np.int64)  # the number of each end, once renamed
            for bundle in self.bundles[len(options) :]:
                images = [_renamed(bundle, o, name) for o in range(len(bundle.options.spins))]
                ends = np.add.outer(ends * len(images), images).reshape(-1)
            rows = np.flatnonzero(under.reshape(-1) == i)
            entries = found[which[rows], 0].take(ends, axis=1)
            yield (np.array([x[rows], y[rows]]), np.array([y[rows], x[rows]])), entries


class Sides:
    """`beyond(columns)` is the side beyond the first of these columns, if there are others."""

    def __init__(self, block: View, measures: tuple[Measure, ...]) -> None:
        self.column = cache(partial(Column, block, measures))
        self.beyond = lru_cache(maxsize=8)(lambda c: Side(self, c) if len(c) > 1 else None)
