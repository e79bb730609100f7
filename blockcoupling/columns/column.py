"""The states of one column, and the pairs of them that a table has a row for."""

import itertools
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from blockcoupling.columns.strip import Shape
from blockcoupling.gibbs.law import Floats, Table, integer_matrix, scaled
from blockcoupling.gibbs.spins import links_of, ties_of
from blockcoupling.gibbs.states import Spins, edge_weights, fibres_of, list_states, numbers_of
from blockcoupling.problem.model import Model


class Orbits(NamedTuple):
    """The rows to compute, and then in turn: a link, some other rows, and their images under it."""

    leaders: Table
    copies: list[tuple[int, Table, Table]]


class Column:
    """`ties` has the links that act on its states."""

    def __init__(self, model: Model, shape: Shape) -> None:
        self.model, self.shape, self.matrix = model, shape, scaled(integer_matrix(model))
        alphabets = [np.arange(model.q)] * len(shape.weights)
        self.ties = (1 << len(links_of(model))) - 1
        if shape.pair:
            alphabets[0], self.ties = np.array(shape.pair), ties_of(model, shape.pair)
        self.spins = list_states(alphabets, shape.edges, integer_matrix(model) > 0)
        self.size = len(self.spins)
        self.sites = range(bool(shape.pair), len(shape.weights))  # those of the block
        self.orbits = lru_cache(maxsize=64)(self._orbits)

    @cached_property
    def weights(self) -> Floats:
        """Of the activities, and the edges within the column."""
        activities = self.factors(scaled(self.model.integer_activity)[None], self.sites)[0]
        return np.asarray(edge_weights(self.matrix, self.spins, self.shape.edges) * activities)

    def factors(self, vectors: Floats, sites: Iterable[int]) -> Floats:
        """For each vector and state, the product of its entries at the spins of some sites."""
        product = np.ones((len(vectors), self.size))
        for j in sites:
            product *= vectors[:, self.spins[:, j]]
        return product

    def find(self, spins: Spins) -> Table:
        return np.searchsorted(
            numbers_of(self.spins, self.model.q), numbers_of(spins, self.model.q)
        )

    @cached_property
    def images(self) -> dict[int, Table]:
        """By link and state. Under the image of a boundary, a state's image has its weight."""
        links = enumerate(links_of(self.model))
        return {
            bit: self.find(np.argsort(link).astype(np.uint8)[self.spins])
            for bit, link in links
            if self.ties >> bit & 1
        }

    @cached_property
    def pairs(self) -> Table:
        """Two states for each row. Row 0 serves all pairs between which no mass moves."""
        pairs = np.array(np.triu_indices(self.size, 1), np.int32)
        if self.shape.pair:
            pairs = pairs[:, self.spins[pairs[0], 0] != self.spins[pairs[1], 0]]
        return np.insert(pairs, 0, 0, axis=1)

    @cached_property
    def place(self) -> Table:
        """The row of each two states."""
        (x, y), place = self.pairs, np.zeros((self.size, self.size), np.int32)
        place[x, y] = place[y, x] = np.arange(len(x))
        return place

    @cached_property
    def differences(self) -> Table:
        """By row and site."""
        one, two = self.spins[:, self.sites][self.pairs]
        return np.asarray(one != two, np.float32)

    @cached_property
    def hamming(self) -> Table:
        """By row, in single precision, rounded up."""
        weights = (self.shape.weights[j] for j in self.sites)
        total = sum(map(np.multiply, self.differences.T.astype(float), weights))
        return np.asarray(total * (1 + 2.0**-22), np.float32)

    @cached_property
    def fibres(self) -> tuple[Table, Table]:
        """Those of proportional cancellation: where each starts, and their members."""
        sites = range(len(self.shape.weights))
        subsets = (s for size in sites for s in itertools.combinations(sites, size + 1))
        masks = (sum(1 << j for j in s) for s in subsets if s[0] == 0 or not self.shape.pair)
        members, sizes = zip(*(fibres_of(self.spins, self.model.q, m) for m in masks), strict=True)
        starts = np.cumsum([0, *np.concatenate(sizes)], dtype=np.int32)
        return starts, np.concatenate([*members, starts[:1]])  # the kernel takes no empty array

    def _orbits(self, ties: int) -> Orbits:
        """Each row takes the least label that the tied links can reach."""
        x, y = self.pairs
        links = [bit for bit in self.images if ties >> bit & 1]
        images = [self.place[self.images[link][x], self.images[link][y]] for link in links]
        label, when, turn, quiet = np.arange(len(x)), np.full(len(x), -1), 0, 0
        while quiet < len(links):
            offered = label[images[turn % len(links)]]
            is_lower = offered < label
            label[is_lower], when[is_lower] = offered[is_lower], turn
            turn, quiet = turn + 1, 0 if is_lower.any() else quiet + 1
        turns = ((t % len(links), np.flatnonzero(when == t)) for t in range(turn))
        copies = [(links[i], rows, images[i][rows]) for i, rows in turns if len(rows)]
        return Orbits(np.flatnonzero(when < 0), copies)


column_of = lru_cache(maxsize=32)(Column)
