"""The cheapest flow that cancels an integer difference by changing one site at a time."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError, RunError
from blockcoupling.transport._network import Network
from blockcoupling.transport.graphs import HUB_FROM, Integers, product_network, product_prices
from blockcoupling.transport.labels import as_array
from blockcoupling.transport.scaling import (
    ARC,
    FLOW,
    POTENTIAL,
    PRICE_BITS,
    Moves,
    leading_bits,
    loaded_arcs,
    require_dual_value,
    settle,
)

MAX_WEIGHT = 1 << PRICE_BITS
MAX_STATES = 2**22
_LONG_STATES = 2**17


@dataclass(frozen=True, eq=False)
class HammingFlow:
    """An optimal flow, and a potential that proves it: `sum(potential * difference) == cost`.

    That sum can outgrow 64 bits. `site_flow[j]` is the mass moved along axis `j`.
    """

    cost: int
    site_flow: tuple[int, ...]
    potential: NDArray[np.int64] = field(repr=False)
    _forest: NDArray[np.int64] = field(repr=False)
    _flow: Integers = field(repr=False)

    def moves(self) -> Moves:
        """The flow as moves between flat indices that differ on one axis."""
        network, states = product_network(self.potential.shape), self.potential.size
        arcs = loaded_arcs(network, self._forest, self._flow)
        if network.nodes == states:
            return arcs
        hubs = np.maximum(arcs.source, arcs.target)
        by_hub = np.argsort(hubs, kind="stable")
        through = pair_off(
            select(arcs, by_hub[arcs.target[by_hub] >= states]),
            select(arcs, by_hub[arcs.source[by_hub] >= states]),
        )
        return Moves(*map(np.concatenate, zip(select(arcs, hubs < states), through, strict=True)))


def hamming_flow(difference: Integers, weights: Iterable[int]) -> HammingFlow:
    """Cancel `difference`, an integer array that sums to zero, at least cost.

    Parameters
    ----------
    difference : array
        Integers of any size, with an axis for each site.
    weights : list of int
        The cost of moving one unit along each axis, from 0 to `MAX_WEIGHT`.

    Returns
    -------
    HammingFlow
        The same on every machine.

    Examples
    --------
    >>> from blockcoupling.transport import hamming_flow
    >>> hamming_flow([[3, 0], [-1, -2]], [5, 1])
    HammingFlow(cost=17, site_flow=(3, 2))
    """
    if type(difference) is not np.ndarray:
        difference = as_array(difference, "the difference")
    prices = _checked_weights(weights, difference.ndim)
    if not 0 < difference.size <= MAX_STATES:
        raise InputError(f"the space has {difference.size} states; it needs 1 to {MAX_STATES}")
    if difference.size < _LONG_STATES:
        return _solve(difference, prices)
    from multiprocessing.pool import ThreadPool

    # Python would hold Ctrl-C back until C returns. This pool's thread can be left behind.
    with ThreadPool(1) as pool:
        return pool.apply(_solve, (difference, prices))


def _solve(difference: Integers, prices: tuple[int, ...]) -> HammingFlow:
    shape, states = difference.shape, difference.size
    network = product_network(shape)
    forest = np.empty((5, network.nodes), np.int64)
    masses = _machine_integers(difference)
    flow, site_flow = forest[FLOW], None
    if masses is not None:
        site_flow = network.solve_hamming(shape, prices, HUB_FROM, masses, forest)
    if site_flow is None:
        flow, site_flow = _solve_wide(network, difference, prices, forest)
    cost = sum(map(operator.mul, prices, site_flow))
    return HammingFlow(cost, site_flow, forest[POTENTIAL, :states].reshape(shape), forest, flow)


def _checked_weights(weights: Iterable[int], axes: int) -> tuple[int, ...]:
    try:
        prices = tuple(map(operator.index, weights))
    except TypeError:
        raise InputError("the weights must be integers") from None
    if len(prices) != axes:
        raise InputError(f"there are {len(prices)} weights for {axes} sites")
    for price in prices:
        if not 0 <= price <= MAX_WEIGHT:
            raise InputError(f"the weights must lie between 0 and 2^{PRICE_BITS}")
    return prices


def _machine_integers(difference: Integers) -> NDArray[np.int64] | None:
    if difference.dtype.kind == "i":
        return np.ascontiguousarray(difference, np.int64)
    try:
        return np.fromiter(map(operator.index, difference.ravel().tolist()), np.int64)
    except (OverflowError, TypeError):
        return None


def _solve_wide(
    network: Network, difference: Integers, prices: tuple[int, ...], forest: NDArray[np.int64]
) -> tuple[Integers, tuple[int, ...]]:
    try:
        supply = list(map(operator.index, difference.ravel().tolist()))
    except TypeError:
        raise InputError("the difference must hold integers") from None
    if sum(supply):
        raise InputError("the difference does not sum to zero")
    leading, _ = leading_bits(np.array(supply, object))
    if network.solve_hamming(difference.shape, prices, HUB_FROM, leading, forest) is None:
        raise RunError("a flow outgrew the transport solver's integers")
    price = product_prices(difference.shape, prices).astype(np.int64)
    flow = settle(network, price, forest, supply)
    kinds = network.kind[forest[ARC]]  # a root's is arbitrary, but it has no flow
    site_flow = tuple(int(flow[kinds == 2 * j].sum()) for j in range(len(prices)))
    require_dual_value(sum(map(operator.mul, prices, site_flow)), supply, forest[POTENTIAL])
    return flow, site_flow


def select(moves: Moves, which: Integers) -> Moves:
    return Moves(moves.source[which], moves.target[which], moves.amount[which])


def pair_off(entering: Moves, leaving: Moves) -> Moves:
    """Match what enters hubs with what leaves, in order. Each hub balances, so none is spanned."""
    wide = np.int64 if sum(entering.amount.tolist()) < 2**63 else object
    entered, left = (np.cumsum(arcs.amount.astype(wide)) for arcs in (entering, leaving))
    ends = np.union1d(entered, left)
    return Moves(
        entering.source[np.searchsorted(entered, ends)],
        leaving.target[np.searchsorted(left, ends)],
        np.diff(ends, prepend=0).astype(entering.amount.dtype),
    )
