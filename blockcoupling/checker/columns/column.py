"""One column: its states, and the pairs of them for which a table has a row."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from blockcoupling.checker.classes import Indices
from blockcoupling.checker.columns._plans import MAX_STATES
from blockcoupling.checker.model import Model
from blockcoupling.checker.reading import hard_limit
from blockcoupling.checker.states import (
    Edges,
    Floats,
    Ints,
    Spins,
    edge_weights,
    fibres,
    listed,
    numbered,
    unit,
)

MAX_SITES = 15
Pair = tuple[int, ...]


class Column:
    """With a `pair`, site 0 is the position itself: it has those two spins, and weighs nothing."""

    def __init__(self, model: Model, weights: tuple[float, ...], edges: Edges, pair: Pair) -> None:
        hard_limit(len(weights), MAX_SITES, "sites in a column")
        self.model, self.pair, self.sites = model, pair, range(bool(pair), len(weights))
        alphabets = [range(model.q) if j in self.sites else pair for j in range(len(weights))]
        self.spins = listed(model, alphabets, edges, ())
        self.size, self._weights = len(self.spins), weights
        hard_limit(self.size, MAX_STATES, "states of a column")
        self.phi = edge_weights(model, self.spins, edges)
        self.phi *= self.effect(unit(model.activity)[None], self.sites)[0]
        # The links that act on the states, each with the image of every state.
        self.images = {
            bit: self.find(np.array(link, dtype=np.uint8)[self.spins])
            for bit, link in enumerate(model.links)
            if {link[s] for s in pair} == set(pair)
        }
        self.tied = sum(1 << bit for bit in self.images)
        self.orbits = lru_cache(maxsize=64)(self._orbits)

    def effect(self, vectors: Floats, sites: Iterable[int]) -> Floats:
        """For each vector and state, the product of its entries at the spins of these sites."""
        return np.asarray(vectors[:, self.spins[:, list(sites)]].prod(axis=2))

    def find(self, spins: Spins) -> Indices:
        return np.searchsorted(numbered(self.spins, self.model.q), numbered(spins, self.model.q))

    @cached_property
    def pairs(self) -> Ints:
        """The two states of each row. Row 0 stands for all pairs between which no mass can move.

        Those are equal states, and states with the same spin at the position, where one law is 0.
        """
        x, y = np.triu_indices(self.size, 1)
        needed = self.spins[x, 0] != self.spins[y, 0] if self.pair else x < y
        return np.array([np.append(0, x[needed]), np.append(0, y[needed])], dtype=np.int32)

    @cached_property
    def place(self) -> Ints:
        """The row of each two states."""
        (x, y), place = self.pairs, np.zeros((self.size, self.size), dtype=np.int32)
        place[x, y] = place[y, x] = range(len(x))
        return place

    @cached_property
    def differs(self) -> Floats:
        """By row and site."""
        first, second = self.spins[self.pairs]
        return np.asarray((first != second)[:, self.sites], dtype=np.float64)

    @cached_property
    def hamming(self) -> Floats:
        """By row."""
        return np.asarray((self.differs * [self._weights[j] for j in self.sites]).sum(axis=1))

    @cached_property
    def fibres(self) -> tuple[Ints, Ints]:
        """Those of proportional cancellation. Without the position, a set would cancel nothing."""
        sites = range(len(self._weights))
        sets = [s for size in sites for s in combinations(sites, size + 1)]
        rounds = [sum(1 << j for j in s) for s in sets if 0 in s or not self.pair]
        return fibres(self.spins, self.model.q, rounds, ())[1:]

    def _orbits(self, tied: int) -> tuple[Indices, list[tuple[int, Indices, Indices]]]:
        """The least row of each orbit; and in turn a link, more rows, and their images under it."""
        links = [bit for bit in self.images if tied >> bit & 1]
        images = {bit: self.place[(*self.images[bit][self.pairs],)] for bit in links}
        rows = least = np.arange(self.pairs.shape[1])
        for _ in rows:
            before = least
            for image in images.values():
                least = np.minimum(least, least[image])
            if np.array_equal(before, least):
                break
        known, copies = least == rows, []
        while not known.all():
            for bit, image in images.items():
                new = np.flatnonzero(known[image] & ~known)
                known[new] = True
                copies += [(bit, new, image[new])] if len(new) else []
        return np.flatnonzero(least == rows), copies


column_of = lru_cache(maxsize=32)(Column)
