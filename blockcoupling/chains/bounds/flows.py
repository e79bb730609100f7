"""The multicommodity flow of least congestion, by linear programming.

A path's load depends on its own length, so the variables are whole paths. They are added as
needed: at prices `y` on the moves, a path costs its length times the sum of its prices.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from blockcoupling.chains.bounds.bound import Bound
from blockcoupling.chains.bounds.paths import Length, Network, network
from blockcoupling.chains.guards import announce
from blockcoupling.chains.markov import Chain
from blockcoupling.chains.states import Floats
from blockcoupling.errors import InputError

MAX_FLOW_STATES = 128
_MAX_LENGTH = 100
_MAX_ROUNDS = 100
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class OptimalFlow:
    """No flow with these lengths has a congestion below `lower`, by the dual prices."""

    congestion: float
    lower: float
    paths: dict[tuple[int, int], list[tuple[float, list[int]]]] = field(repr=False)
    bound: Bound


def _cheapest_paths(
    net: Network, prices: Floats, pairs: list[tuple[int, int]]
) -> tuple[Floats, list[tuple[int, ...]]]:
    """Bellman-Ford by total length, from all sources at once: each pair's cost and moves."""
    n, (tails, heads), lengths = len(net.chain), net.moves.coords, net.lengths.astype(int)
    degree = np.bincount(heads).max()
    into = np.array([np.resize(np.flatnonzero(heads == y), degree) for y in range(n)])
    nowhere, longest = np.full((n, n), np.inf), lengths.max()
    price_within = [np.where(np.eye(n), 0, nowhere)]
    last_move = [np.full((n, n), -1)]
    while len(last_move) <= longest or any((m >= 0).any() for m in last_move[-longest:]):
        earlier = np.stack([nowhere, *price_within[-longest:][::-1]])
        offers = earlier[np.where(lengths < len(earlier), lengths, 0), :, tails].T + prices
        best = into[np.arange(n), offers[:, into].argmin(axis=2)]
        price = np.take_along_axis(offers, best, axis=1)
        last_move.append(np.where(price < price_within[-1], best, -1))
        price_within.append(np.minimum(price, price_within[-1]))
    sources, targets = np.transpose(pairs)
    costs = np.array([k * price[sources, targets] for k, price in enumerate(price_within) if k])
    paths = []
    for (x, y), k in zip(pairs, costs.argmin(axis=0) + 1, strict=True):
        path = []
        while y != x:
            if (move := int(last_move[k][x, y])) < 0:
                k -= 1
            else:
                path.append(move)
                y, k = tails[move], k - lengths[move]
        paths.append(tuple(reversed(path)))
    return costs.min(axis=0), paths


def _minimise(costs: Floats, matrix: sparse.csr_array, sums: Floats) -> tuple[Floats, Floats]:
    """Nearly the cheapest `x >= 0` with `matrix @ x == sums`, and its duals (Mehrotra).

    SciPy's `linprog` would fix HiGHS's number of threads, and break the user's later solves.
    """
    x, y, slack = np.ones(len(costs)), np.zeros(len(sums)), np.ones(len(costs))
    for _ in range(_MAX_ROUNDS):
        missing, unpriced = sums - matrix @ x, costs - matrix.T @ y - slack
        if x @ slack < _TOLERANCE / 1000:
            break
        normal = sparse.csc_array(matrix.multiply(x / slack) @ matrix.T)
        normal.setdiag(normal.diagonal() * (1 + 1e-14))
        solve, change = splu(normal, "NATURAL", diag_pivot_thresh=0).solve, -x * slack
        for _ in ("predict", "correct"):
            dy = solve(missing + matrix @ ((x * unpriced - change) / slack))
            dslack = unpriced - matrix.T @ dy
            dx = (change - x * dslack) / slack
            primal, dual = (0.995 / max(0.995, -ratio.min()) for ratio in (dx / x, dslack / slack))
            progress = (x + primal * dx) @ (slack + dual * dslack) / (x @ slack)
            change = progress**3 * np.mean(x * slack) - x * slack - dx * dslack
        x, y, slack = x + primal * dx, y + dual * dy, slack + dual * dslack
    return x, y


def _best_shares(loads: sparse.csc_array, owners: list[int]) -> tuple[Floats, Floats, Floats]:
    """The shares of the known paths, and the dual prices of the rows and of the pairs.

    They need not be optimal: the caller finds the congestion and its lower bound from them anew.
    """
    (rows, count), pairs = loads.shape, max(owners) + 1
    owned = sparse.csr_array((np.ones(count), (owners, range(count))))
    # The variables are the shares, the room left in each row, and the congestion.
    blocks = [[owned, None, None], [loads, sparse.eye_array(rows), -np.ones((rows, 1))]]
    costs, sums = np.append(np.zeros(count + rows), 1), np.append(np.ones(pairs), np.zeros(rows))
    x, y = _minimise(costs, sparse.block_array(blocks, format="csr"), sums)
    shares = np.where(x[:count] > 1e-10, x[:count], 0)
    return shares / np.bincount(owners, shares)[owners], (-y[pairs:]).clip(min=0), y[:pairs]


def optimal_flow(
    chain: Chain, reference: Chain | None = None, *, length: Length | None = None
) -> OptimalFlow:
    """As `canonical_paths`, with the best flow. Lengths are whole, and equal both ways."""
    net = network(chain, reference, length, MAX_FLOW_STATES)
    tails, heads = net.moves.coords
    back = net.numbers(heads, tails)
    if (
        (net.lengths % 1 != 0) | (net.lengths > _MAX_LENGTH) | (net.lengths != net.lengths[back])
    ).any():
        raise InputError(f"lengths must be whole numbers up to {_MAX_LENGTH}, equal both ways")
    # Some best flow sends each pair's two demands along the same paths, so solve for one half.
    row = np.unique(np.minimum(np.arange(len(back)), back), return_inverse=True)[1]
    half = sparse.triu(net.demands).tocoo()
    pairs = list(zip(half.row.tolist(), half.col.tolist(), strict=True))
    capacity, rows = net.moves.data * net.lengths, len(back) // 2
    announce("the optimal flow", 20 * rows**3 + 1e6 * len(pairs), 24 * rows**2)

    def loads_of(columns: list[tuple[int, tuple[int, ...]]]) -> sparse.csc_array:
        moves = np.concatenate([path for _, path in columns])
        column = np.repeat(range(len(columns)), [len(path) for _, path in columns])
        carried = np.bincount(column, net.lengths[moves]) * half.data[[k for k, _ in columns]]
        values = carried[column] / capacity[moves]
        return sparse.csc_array((values, (row[moves], column)), (rows, len(columns)))

    columns = list(enumerate(_cheapest_paths(net, 1 / capacity, pairs)[1]))
    lower, congestion = 0.0, float(loads_of(columns).sum(axis=1).max())
    for remaining in reversed(range(_MAX_ROUNDS)):
        loads, scale = loads_of(columns), congestion
        shares, prices, worth = _best_shares(loads / scale, [k for k, _ in columns])
        congestion = float((loads @ shares).max())
        costs, paths = _cheapest_paths(net, prices[row] / capacity, pairs)
        lower = max(lower, float(costs @ half.data / prices.sum()))
        better = np.flatnonzero(costs * half.data < worth * scale * (1 - _TOLERANCE / 10))
        fresh = sorted({(int(k), paths[k]) for k in better}.difference(columns))
        if not fresh or not remaining or lower >= congestion * (1 - _TOLERANCE):
            break
        columns += fresh
    routes: dict[tuple[int, int], list[tuple[float, list[int]]]] = {}
    for (k, path), share in zip(columns, shares.tolist(), strict=True):
        if share:
            states = [pairs[k][0], *heads[list(path)].tolist()]
            routes.setdefault(pairs[k], []).append((share, states))
            routes.setdefault(pairs[k][::-1], []).append((share, states[::-1]))
    bound = net.bound("optimal flow", congestion, f"; no flow is below {lower:.6g}")
    return OptimalFlow(congestion, lower, routes, bound)
