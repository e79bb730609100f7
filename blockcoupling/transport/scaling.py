"""Masses and prices of any size, on the one 64-bit solver: leading bits first, then repairs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import RunError
from blockcoupling.transport._network import SUPPLY_BITS, Network
from blockcoupling.transport.graphs import Integers

PRICE_BITS = 50
PARENT, ARC, FLOW, EXCESS, POTENTIAL = range(5)
_ROUND_BITS = SUPPLY_BITS - 8
_FAILED = "the transport solver's answer failed its own check"


class Moves(NamedTuple):
    """`amount[i] > 0` goes from `source[i]` to `target[i]`."""

    source: NDArray[np.int64]
    target: NDArray[np.int64]
    amount: Integers


class Solution(NamedTuple):
    """An optimal flow on a network's arcs, and the potential that proves it."""

    cost: int
    arcs: Moves
    potential: Integers


def loaded_arcs(network: Network, forest: NDArray[np.int64], flow: Integers) -> Moves:
    nodes = np.flatnonzero(flow)
    heads = network.head[forest[ARC, nodes]].astype(np.int64)
    return Moves(nodes + forest[PARENT, nodes] - heads, heads, flow[nodes])


def leading_bits(masses: Integers) -> tuple[NDArray[np.int64], int]:
    """`masses >> shift`, light enough for C, and the shift. Running sums keep it balanced."""
    used = np.flatnonzero(masses)
    shift = max(0, int(np.abs(masses[used]).sum()).bit_length() - _ROUND_BITS)
    leading = np.zeros(len(masses), np.int64)
    leading[used] = np.diff((np.cumsum(masses[used]) >> shift).astype(np.int64), prepend=0)
    return leading, shift


def settle(
    network: Network, price: NDArray[np.int64], forest: NDArray[np.int64], supply: list[int]
) -> Integers:
    """Repair a tight forest until it carries `supply` exactly. Returns its flow.

    A forest determines its flow, so each round starts from the true excess, and an error in one
    round can only cost another. C sees a flow that dwarfs the excess as merely large.
    """
    for _ in range(sum(map(abs, supply)).bit_length() + 2):
        flow, excess = network.rebalance(forest, supply)
        if not excess.any():
            return flow
        forest[EXCESS], shift = leading_bits(excess)
        forest[FLOW] = np.minimum(flow >> shift, 1 << SUPPLY_BITS)
        network.solve(price, forest)
    raise RunError(_FAILED)


def require_dual_value(cost: int, supply: list[int], potential: Integers) -> None:
    if cost != sum(map(int.__mul__, supply, potential.tolist())):
        raise RunError(_FAILED)


def cheapest_flow(network: Network, price: Integers, supply: list[int]) -> Solution:
    """Cancel `supply`, which covers the first nodes. Each node is a few arcs from each other.

    After a solve with the prices' last `shift` bits dropped, the arcs in use have reduced prices
    below 2^shift. No cycle can then pay for an arc of nodes * 2^shift, so reduced prices are capped
    there, and the next solve sees further bits.
    """
    potential, reduced = np.zeros(network.nodes, object), price
    priced = network
    while True:
        shift = max(0, int(reduced.max(initial=0)).bit_length() - PRICE_BITS)
        forest = np.zeros((5, network.nodes), np.int64)
        forest[PARENT] = -1
        flow = settle(priced, (reduced >> shift).astype(np.int64), forest, supply)
        potential += forest[POTENTIAL].astype(object) << shift
        if not shift:
            break
        fall = np.repeat(potential, np.diff(network.first)) - potential[network.head]
        both_ways = np.column_stack([price[network.kind] - fall, price[network.kind ^ 1] + fall])
        reduced = np.minimum(both_ways.ravel(), network.nodes << shift)
        priced = Network(network.first, network.head, 2 * np.arange(len(fall), dtype=np.int32))
    arcs = loaded_arcs(network, forest, flow)
    paid = price[network.kind[forest[ARC, np.flatnonzero(flow)]]]
    cost = int(arcs.amount.dot(paid.astype(object)))
    require_dual_value(cost, supply, potential)
    return Solution(cost, arcs, potential)
