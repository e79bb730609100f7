"""The states of one column, and the weights that they get from edges and boundaries."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from blockcoupling.boundaries.tree import Level
from blockcoupling.gibbs.law import Table, integer_matrix, live_states, scaled
from blockcoupling.gibbs.spins import SpinGroup, multisets
from blockcoupling.methods.column._kernels import BLOCK
from blockcoupling.methods.column.layout import Shape, Sites
from blockcoupling.problem.model import Model


def multiset_level(group: SpinGroup, q: int, *parts: Table) -> Level:
    """Each part has a row of spins for each option. Options with more low spins come first."""
    counts = ((part[:, :, None] == np.arange(q)).sum(axis=1) for part in parts)
    return Level.of(group.links, *(-count for count in counts))


class Column:
    """An option is a multiset of spins for each bundle in `shape.boundary`."""

    def __init__(self, model: Model, shape: Shape, group: SpinGroup) -> None:
        self.shape, self._group, self._q = shape, group, model.q
        self._codes = live_states(model, shape.edges, len(shape.weights))
        self.spins = (
            self._codes[:, None] // model.q ** np.arange(len(shape.weights))[::-1] % model.q
        )
        self.size, self.options = len(self.spins), shape.options(model.q)
        self._interaction = scaled(integer_matrix(model))
        self._parts = [multisets(model.q, count) for _, count in shape.boundary]
        self._fields = [
            np.array([self.field(sites, spins) for spins in part])
            for (sites, _), part in zip(shape.boundary, self._parts, strict=True)
        ]
        self._own = np.ones(self.size)
        for spins in self.spins.T:
            self._own *= scaled(model.integer_activity)[spins]
        for i, j in shape.edges:
            self._own *= self._interaction[self.spins[:, i], self.spins[:, j]]

    def field(self, sites: Sites, spins: Sequence[int]) -> Table:
        """Each state's weight from boundary sites with these spins, all touching `sites`."""
        weight = np.ones(self.size)
        for site, spin in itertools.product(sites, spins):
            weight *= self._interaction[spin, self.spins[:, site]]
        return weight

    def option_of(self, bundles: Mapping[Sites, Sequence[int]]) -> int:
        """From the spins of each bundle, by the sites that it touches."""
        option = 0
        for (sites, _), part in zip(self.shape.boundary, self._parts, strict=True):
            option = option * len(part) + part.index(tuple(sorted(bundles[sites])))
        return option

    def weights(self, options: Table) -> Table:
        """phi[option, state]."""
        weight = np.tile(self._own, (len(options), 1))
        for field in reversed(self._fields):
            options, digit = np.divmod(options, len(field))
            weight *= field[digit]
        return weight

    def lane_weights(self) -> Table:
        """phi[state, lane]."""
        return np.ascontiguousarray(self.weights(self.lanes).T)

    def link(self, edges: Sequence[tuple[int, int]], following: "Column") -> Table:
        """E[state, following state]."""
        weight = np.ones((self.size, following.size))
        for i, j in edges:
            weight *= self._interaction[np.ix_(self.spins[:, i], following.spins[:, j])]
        return weight

    @cached_property
    def option_images(self) -> Table:
        return self._group.action(self._parts)

    @cached_property
    def state_images(self) -> Table:
        sites = self.spins.shape[1]
        number = np.zeros(self._q**sites, np.uint16)
        number[self._codes] = np.arange(self.size)
        images: Table = self._group.action([multisets(self._q, 1)] * sites)[:, self._codes]
        return number[images]

    @cached_property
    def option_level(self) -> Level:
        digits = np.indices([len(part) for part in self._parts]).reshape(-1, self.options)
        parts = (np.array(part)[digit] for part, digit in zip(self._parts, digits, strict=True))
        return multiset_level(self._group, self._q, np.empty((self.options, 0)), *parts)

    @cached_property
    def state_level(self) -> Level:
        sites = self.spins.T[:, :, None]
        return multiset_level(self._group, self._q, np.empty((self.size, 0)), *sites)

    @cached_property
    def lanes(self) -> Table:
        """The options, with the last repeated to fill a block."""
        return np.minimum(np.arange(-(-self.options // BLOCK) * BLOCK), self.options - 1)

    @cached_property
    def lane_images(self) -> Table:
        return self.option_images.take(self.lanes, axis=1)

    @cached_property
    def differences(self) -> Table:
        """[x, site, y]: whether the two states differ at the site."""
        differ: Table = self.spins[:, :, None] != self.spins.T[None]
        return differ

    @cached_property
    def distance(self) -> Table:
        """The weighted Hamming distance."""
        distance = np.zeros((self.size, self.size))
        for site, weight in enumerate(self.shape.weights):
            distance += weight * self.differences[:, site]
        return distance.astype(np.float32)

    @cached_property
    def classes(self) -> Table:
        """For each set of sites in the order of cancellation: the first state equal outside it."""
        sites = range(self.spins.shape[1])
        subsets = (s for size in sites for s in itertools.combinations(sites, size + 1))
        apart = (np.delete(self.differences, subset, axis=1).any(axis=1) for subset in subsets)
        return np.array([matrix.argmin(axis=1) for matrix in apart], np.int32)
