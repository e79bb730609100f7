"""The cheapest flow on a list of states, between which mass moves along lines."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from blockcoupling.transport._network import Network
from blockcoupling.transport.flow import HammingFlow, pair_off, select
from blockcoupling.transport.graphs import Integers
from blockcoupling.transport.scaling import (
    ARC,
    PARENT,
    POTENTIAL,
    Moves,
    loaded_arcs,
    require_dual_value,
    settle,
)

# The members of each line in turn, and the lines' sizes.
Lines = tuple[Integers, Integers]


@dataclass(frozen=True, eq=False)
class LineFlow(HammingFlow):
    """Its potential has one entry for each state."""

    _network: Network = field(repr=False)

    def moves(self) -> Moves:
        along = map(self.moves_along, range(len(self.site_flow)))
        return Moves(*map(np.concatenate, zip(*along, strict=True)))

    def moves_along(self, axis: int) -> Moves:
        arcs = loaded_arcs(self._network, self._forest, self._flow)
        kinds = self._network.kind[self._forest[ARC, np.flatnonzero(self._flow)]]
        by_hub = np.argsort(np.maximum(arcs.source, arcs.target), kind="stable")
        return pair_off(*(select(arcs, by_hub[kinds[by_hub] == 2 * axis + k]) for k in (0, 1)))


def line_network(states: int, lines: Sequence[Lines]) -> Network:
    """The states, then a hub for each line. Arcs along axis j have kind 2j, or 2j + 1 from hubs."""
    members, sizes = map(np.concatenate, zip(*lines, strict=True))
    kinds = np.repeat(2 * np.arange(len(lines)), [len(own) for own, _ in lines])
    hubs = states + np.repeat(np.arange(len(sizes)), sizes)
    order = np.argsort(members, kind="stable")
    degrees = np.concatenate([[0], np.bincount(members, minlength=states), sizes])
    return Network(
        np.cumsum(degrees, dtype=np.int32),
        np.concatenate([hubs[order], members]).astype(np.int32),
        np.concatenate([kinds[order], kinds + 1]).astype(np.int32),
    )


def line_flow(network: Network, difference: Integers, weights: Sequence[int]) -> LineFlow:
    """The lines must connect the states, and a move along axis j costs `weights[j]`."""
    supply, forest = difference.tolist(), np.zeros((5, network.nodes), np.int64)
    forest[PARENT] = -1
    flow = settle(network, np.array([[w, 0] for w in weights], np.int64).ravel(), forest, supply)
    loaded = np.flatnonzero(flow)
    kinds, amounts = network.kind[forest[ARC, loaded]], flow[loaded]
    site_flow = tuple(int(amounts[kinds == 2 * j].sum()) for j in range(len(weights)))
    cost, potential = sum(map(operator.mul, weights, site_flow)), forest[POTENTIAL, : len(supply)]
    require_dual_value(cost, supply, potential)
    return LineFlow(cost, site_flow, potential, forest, flow, network)
