"""The states on which one case's flow runs. A shortest path between two needs no others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from blockcoupling.gibbs.law import Alphabets, BlockLaw, Table, integer_matrix, integer_type
from blockcoupling.gibbs.states import (
    Alike,
    Spins,
    count_states,
    edge_weights,
    fibres_of,
    list_states,
    numbers_of,
    orbit_sizes,
    representatives,
)
from blockcoupling.problem.model import Model
from blockcoupling.transport import HammingFlow, Moves, hamming_flow
from blockcoupling.transport.lines import LineFlow, line_flow, line_network

# A list of states must be this many times shorter to beat the solver for products.
LIST_FACTOR = 4
SMALL_PRODUCT = 1024


class Patterns(NamedTuple):
    """The assignments of some sites, the weight on each, and a way back from them to the states."""

    spins: Table
    totals: Table
    spread: Callable[[Table], Table]


@dataclass(frozen=True, eq=False)
class Product:
    """Every assignment of the spins that the boundaries allow, with an axis for each site."""

    q: int
    alphabets: Alphabets

    def weights(self, law: BlockLaw) -> Table:
        return law.table(self.alphabets)

    def patterns(self, weights: Table, axes: Sequence[int]) -> Patterns:
        others = tuple({*range(weights.ndim)} - {*axes})
        totals = np.asarray(weights.sum(axis=others, keepdims=True), weights.dtype)
        letters = np.indices([len(self.alphabets[j]) for j in axes]).reshape(len(axes), totals.size)
        spins = [self.alphabets[j][row] for j, row in zip(axes, letters, strict=True)]
        return Patterns(np.array(spins), totals.ravel(), lambda x: x.reshape(totals.shape))

    def cheapest(self, masses: Table, prices: Sequence[int]) -> HammingFlow:
        return hamming_flow(masses, prices)

    def moves(self, flow: HammingFlow) -> Moves:
        """Between states numbered in base q."""
        numbers = np.zeros(1, dtype=np.int64)
        for alphabet in self.alphabets:
            numbers = np.add.outer(numbers * self.q, alphabet).ravel()
        source, target, amount = flow.moves()
        return Moves(numbers[source], numbers[target], amount)


@dataclass(frozen=True, eq=False)
class Listed:
    """One state for each orbit under alike spins, and with a hard core only the live ones."""

    q: int
    spins: Spins
    alike: Alike

    def weights(self, law: BlockLaw) -> Table:
        kind = integer_type(law.weight_bound)
        matrix, fields = integer_matrix(law.task.model).astype(kind), law.fields.astype(kind)
        weights = edge_weights(matrix, self.spins, law.edges)
        for field, spins in zip(fields, self.spins.T, strict=True):
            weights = weights * field[spins]
        return weights * orbit_sizes(self.spins, self.alike).astype(kind) if self.alike else weights

    def patterns(self, weights: Table, axes: Sequence[int]) -> Patterns:
        numbers = numbers_of(representatives(self.spins[:, list(axes)], self.alike), self.q)
        _, examples, which = np.unique(numbers, return_index=True, return_inverse=True)
        totals = np.zeros(len(examples), weights.dtype)
        np.add.at(totals, which, weights)
        return Patterns(self.spins[examples][:, list(axes)].T, totals, lambda x: x[which])

    @cached_property
    def _network(self) -> Any:
        axes = range(self.spins.shape[1])
        lines = [fibres_of(self.spins, self.q, 1 << j, self.alike) for j in axes]
        return line_network(len(self.spins), lines)

    def cheapest(self, masses: Table, prices: Sequence[int]) -> HammingFlow:
        return line_flow(self._network, masses, prices)

    def moves(self, flow: HammingFlow) -> Moves:
        """Each is between two members of the orbits that differ at one site."""
        assert isinstance(flow, LineFlow)
        rank, found = self.spins.shape[1], []
        for axis in range(rank):
            *ends, amount = flow.moves_along(axis)
            last = [*range(axis), *range(axis + 1, rank), axis]
            renamed = (representatives(self.spins[end][:, last], self.alike) for end in ends)
            found.append((*(numbers_of(x[:, np.argsort(last)], self.q) for x in renamed), amount))
        return Moves(*map(np.concatenate, zip(*found, strict=True)))


Space = Product | Listed


def space_of(kept: BlockLaw, alphabets: Alphabets, laws: Sequence[BlockLaw]) -> Space:
    """For the kept sites of a case with these two laws."""
    model, size = kept.task.model, math.prod(map(len, alphabets))
    if size > SMALL_PRODUCT:
        alike = _alike(model, laws)
        largest = tuple(sorted(alike, key=len)[-1:])
        if model.is_hard_core or LIST_FACTOR * count_states(alphabets, largest) <= size:
            edges = kept.edges if model.is_hard_core else []
            spins = list_states(alphabets, edges, integer_matrix(model) > 0, alike)
            return Listed(model.q, spins, alike)
    return Product(model.q, alphabets)


def _alike(model: Model, laws: Sequence[BlockLaw]) -> Alike:
    classes: dict[object, list[int]] = {}
    columns = np.concatenate([law.fields for law in laws]).T.tolist()
    for twins in model.twin_classes:
        for spin in twins:
            classes.setdefault((twins[0], *columns[spin]), []).append(spin)
    return tuple(tuple(spins) for spins in classes.values() if len(spins) > 1)
