"""Comparison of two reversible chains, by routing the moves of one along those of the other.

With `Q` the stationary flow and `w` a length for each move `e`, the congestion is the largest
`sum(Q'(x, y) * share(path) * w(path)) / (Q(e) w(e))`, over the paths through `e`.
By Cauchy-Schwarz it bounds the ratio of the Dirichlet forms.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from blockcoupling.chains.bounds.bound import Bound
from blockcoupling.chains.guards import require_at_most, require_type
from blockcoupling.chains.markov import Chain
from blockcoupling.chains.spectrum import relaxation_time
from blockcoupling.chains.states import Floats, Indices
from blockcoupling.errors import InputError

MAX_PATH_STATES = 2000
_LEAST_FLOW = 1e-290
Length = Callable[[int, int], float]
Route = Callable[[int, int], Iterable[tuple[float, Sequence[int]]]]


@dataclass(frozen=True, eq=False)
class Network:
    """The moves of `chain`, and the demands that `reference` puts on them."""

    chain: Chain
    reference: Chain | None
    moves: sparse.coo_array
    lengths: Floats
    demands: sparse.coo_array

    def numbers(self, tails: Indices, heads: Indices) -> Indices:
        """The place of each step in `moves`."""
        n = len(self.chain)
        keys, wanted = self.moves.row.astype(np.int64) * n + self.moves.col, tails * n + heads
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        for k in np.flatnonzero((keys[places] != wanted) | (heads < 0) | (heads >= n)):
            raise InputError(f"a path steps from state {tails[k]} to {heads[k]}, which is no move")
        return places

    def congestion(self, load: Floats) -> float:
        return float((load / (self.moves.data * self.lengths)).max())

    def bound(self, method: str, congestion: float, note: str = "") -> Bound:
        """The variances under the two stationary laws differ by at most their largest ratio."""
        factor = 1.0
        if self.reference is not None:
            ratio = (self.chain.stationary / self.reference.stationary).max()
            factor = float(ratio) * relaxation_time(self.reference)
            note = f" against {self.reference.description}{note}"
        actual, note = relaxation_time(self.chain), f"congestion {congestion:.6g}{note}"
        return Bound(method, "relaxation time", actual, "<=", congestion * factor, note)


def network(chain: Chain, reference: Chain | None, length: Length | None, limit: int) -> Network:
    """No reference means the chain that jumps straight to `pi`, whose relaxation time is 1."""
    for one in (chain, chain if reference is None else reference):
        require_type(one, Chain, "each chain")
        require_at_most(len(one), limit, "states", "this comparison")
        if not (one.reversible and one.irreducible and 1 < len(one) == len(chain)):
            raise InputError(
                "comparison needs reversible, irreducible chains on the same two or more states"
            )
    moves = chain.flow().sorted_indices().tocoo()
    if connected_components(moves)[0] > 1 or moves.data.min() < _LEAST_FLOW:
        raise InputError(f"the stationary flow of some moves is below the limit of {_LEAST_FLOW:g}")
    lengths = np.ones(moves.nnz)
    if length is not None:
        try:
            lengths = np.fromiter(map(length, moves.row.tolist(), moves.col.tolist()), float)
        except (TypeError, ValueError) as error:
            raise InputError(f"length must give a number for two states: {error}") from error
        if not ((lengths > 0) & (lengths < np.inf)).all():
            raise InputError("each move needs a positive length")
    if reference is None:
        demands = np.outer(chain.stationary, chain.stationary)
        np.fill_diagonal(demands, 0)
    else:
        demands = reference.flow()
    return Network(chain, reference, moves, lengths, sparse.coo_array(demands))


def _shortest_path_load(net: Network) -> Floats:
    graph = sparse.csr_array((net.lengths, net.moves.coords), shape=net.moves.shape)
    distance, previous = dijkstra(graph, return_predecessors=True)
    source, here = (ends.astype(np.intp) for ends in net.demands.coords)
    carried, load = net.demands.data * distance[source, here], np.zeros(net.moves.nnz)
    while len(here):
        before = previous[source, here].astype(np.intp)
        load += np.bincount(net.numbers(before, here), carried, len(load))
        going = before != source
        source, here, carried = source[going], before[going], carried[going]
    return load


def _given_load(net: Network, route: Route) -> Floats:
    load = np.zeros(net.moves.nnz)
    for (x, y), demand in net.demands.todok().items():
        wrong = InputError(f"the paths from {x} to {y} must join them, in shares that sum to 1")
        try:
            shares = [
                (float(share), np.array(path, np.intp)) for share, path in route(int(x), int(y))
            ]
        except (TypeError, ValueError) as error:
            raise wrong from error
        if not abs(sum(share for share, _ in shares) - 1) <= 1e-9:
            raise wrong
        for share, path in shares:
            if share < 0 or path.ndim != 1 or [*path[:1], *path[-1:]] != [x, y]:
                raise wrong
            steps = net.numbers(path[:-1], path[1:])
            np.add.at(load, steps, demand * share * net.lengths[steps].sum())
    return load


def canonical_paths(
    chain: Chain,
    reference: Chain | None = None,
    *,
    length: Length | None = None,
    route: Route | None = None,
) -> Bound:
    """Bound the relaxation time of `chain` by that of `reference`, along shortest paths.

    `length(x, y)` weighs the move between two states, by number. `route(x, y)` replaces the
    shortest path by pairs of a share and a list of states: a multicommodity flow.
    """
    net = network(chain, reference, length, MAX_PATH_STATES)
    load = _shortest_path_load(net) if route is None else _given_load(net, route)
    return net.bound("canonical paths", net.congestion(load))
