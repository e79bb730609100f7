"""Cutwidth (exposure), and the canonical paths that change the sites in its order."""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import networkx as nx
import numpy as np

from blockcoupling.chains.bounds.bound import Bound, capped, if_small
from blockcoupling.chains.dynamics import glauber
from blockcoupling.chains.files import Graphlike, graph_from
from blockcoupling.chains.guards import require_type
from blockcoupling.chains.spectrum import relaxation_time
from blockcoupling.chains.system import SpinSystem
from blockcoupling.errors import InputError

MAX_EXACT_VERTICES = 20


@dataclass(frozen=True)
class Cutwidth:
    """The most edges that cross a gap in `order`. Unless `optimal`, a better order may exist."""

    width: int
    order: tuple[Hashable, ...] = field(repr=False)
    optimal: bool


def _width(graph: nx.Graph, order: Sequence[Hashable]) -> int:
    place = {vertex: k for k, vertex in enumerate(order)}
    changes = (sum(1 if place[u] > place[v] else -1 for u in graph[v]) for v in order)
    return max(itertools.accumulate(changes))


def _best_order(graph: nx.Graph) -> list[Hashable]:
    """Dynamic programming over the set of vertices that come first."""
    vertices, n = list(graph), len(graph)
    sets = np.arange(1 << n, dtype=np.int32)
    width = np.zeros(1 << n, np.int32)
    for u, v in graph.edges:
        width += (sets >> vertices.index(u) ^ sets >> vertices.index(v)) & 1
    sizes = np.bitwise_count(sets)
    for size in range(1, n + 1):
        layer = sets[sizes == size]
        before = [np.where(layer >> i & 1, width[layer ^ 1 << i], n * n) for i in range(n)]
        width[layer] = np.maximum(width[layer], np.min(before, axis=0))
    order, rest = [], (1 << n) - 1
    while rest:
        last = min((width[rest ^ 1 << i], i) for i in range(n) if rest >> i & 1)[1]
        order.append(vertices[last])
        rest ^= 1 << last
    return order


def _good_orders(graph: nx.Graph) -> Iterator[list[Hashable]]:
    """A walk round a breadth-first tree has logarithmic width on trees and hyperbolic balls."""
    yield list(graph)
    yield list(nx.utils.reverse_cuthill_mckee_ordering(graph))
    walk: dict[Hashable, None] = {}
    for top in graph:
        if top not in walk:
            walk |= dict.fromkeys(nx.dfs_preorder_nodes(nx.bfs_tree(graph, top), top))
    yield list(walk)


def cutwidth(graph: Graphlike) -> Cutwidth:
    """The exact cutwidth up to 20 vertices, and the best of three orders beyond."""
    graph = graph_from(graph)
    exact = len(graph) <= MAX_EXACT_VERTICES
    orders = [_best_order(graph)] if exact else _good_orders(graph)
    order = min(orders, key=lambda order: _width(graph, order))
    return Cutwidth(_width(graph, order), tuple(order), exact)


def cutwidth_bound(system: SpinSystem) -> Bound:
    """For models with no forbidden pair, and for colourings with two colours to spare.

    Both formulas are derived in docs/chains.md.
    """
    require_type(system, SpinSystem, "system")
    n, q, degree = len(system.sites), system.model.q, system.max_degree
    matrix, cut = system.model.integer_interaction, cutwidth(system.site_graph)
    if all(map(all, matrix)):
        pairs = itertools.combinations(matrix, 2)
        ratios = ([Fraction(x, y) for x, y in zip(*rows, strict=True)] for rows in pairs)
        swap = max((max(row) / min(row) for row in ratios), default=Fraction(1))
        value = n * n * swap ** (cut.width + degree)
    elif system.is_colouring and q >= degree + 2:
        per_edge = Fraction((q - 1) * (q - degree + 1), q - degree)
        steps = n + system.site_graph.number_of_edges()
        value = steps * n * q * (degree + 1) * per_edge**cut.width
    else:
        raise InputError(
            "the cutwidth bound needs a model with no forbidden pair of spins, "
            f"or colourings with at least {degree + 2} colours and no lists or pinned spins"
        )
    actual = if_small(lambda: relaxation_time(glauber(system)))
    note = f"cutwidth {'' if cut.optimal else 'at most '}{cut.width}"
    quantity = "relaxation time of heat-bath Glauber"
    return Bound("cutwidth", quantity, actual, "<=", capped(value), note)
