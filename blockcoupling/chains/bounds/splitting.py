"""The recursive splitting of a tree's edges, and the bound that it gives.

A piece may have at most two edges that touch the rest of the tree, and those two may not touch
each other. That keeps its colourings connected under every boundary, with one spare colour.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import cast

import networkx as nx

from blockcoupling.chains.bounds.blocks import GLAUBER, glauber_time, reduced_chain, worst_time
from blockcoupling.chains.bounds.bound import Bound
from blockcoupling.chains.files import Graphlike, graph_from
from blockcoupling.chains.guards import require_type
from blockcoupling.chains.spectrum import relaxation_time
from blockcoupling.chains.states import MAX_SITES
from blockcoupling.chains.system import SpinSystem
from blockcoupling.errors import InputError

Edge = tuple[Hashable, Hashable]


@dataclass(frozen=True)
class Split:
    """`parts` hang from `root`, which holds a vertex or the two ends of an edge."""

    edges: tuple[Edge, ...] = field(repr=False)
    root: tuple[Hashable, ...] = ()
    parts: tuple["Split", ...] = field(default=(), repr=False)

    @property
    def depth(self) -> int:
        return max((part.depth + 1 for part in self.parts), default=0)


def _hanging(piece: nx.Graph, root: tuple[Hashable, ...]) -> Iterator[tuple[Edge, ...]]:
    if len(root) == 2:
        yield ((root[0], root[1]),)
    for top in root:
        for child in piece[top]:
            if child not in root:
                edges: list[Edge] = [(top, child)]
                for parent, vertex in edges:
                    edges.extend((vertex, below) for below in piece[vertex] if below != parent)
                yield tuple(edges)


def _is_splitting(tree: nx.Graph, edges: tuple[Edge, ...]) -> bool:
    inside = Counter(end for edge in edges for end in edge)
    outer = [set(edge) for edge in edges if any(inside[end] < len(tree[end]) for end in edge)]
    return len(outer) < 2 or (len(outer) == 2 and not outer[0] & outer[1])


def _split(tree: nx.Graph, edges: tuple[Edge, ...]) -> Split:
    """Among the roots whose parts are all allowed, take the one with the smallest largest part."""
    if len(edges) == 1:
        return Split(edges)
    piece = nx.Graph(edges)
    inner = [vertex for vertex in piece if len(piece[vertex]) > 1]
    roots = [(v,) for v in inner] + [
        (u, v) for u, v in edges if min(len(piece[u]), len(piece[v])) > 1
    ]
    for root in sorted(roots, key=lambda root: max(map(len, _hanging(piece, root)))):
        parts = list(_hanging(piece, root))
        if all(_is_splitting(tree, part) for part in parts):
            return Split(edges, root, tuple(_split(tree, part) for part in parts))
    raise AssertionError("a piece with two boundary edges splits on the path between them")


def split_tree(tree: Graphlike) -> Split:
    """Split a tree again and again, down to single edges."""
    tree = graph_from(tree)
    if not nx.is_tree(tree) or not 1 <= tree.number_of_edges() <= MAX_SITES:
        raise InputError(f"splitting needs a tree with 1 to {MAX_SITES:,} edges")
    return _split(tree, tuple(tree.edges))


def splitting_bound(system: SpinSystem) -> Bound:
    """Bound each piece by the reduced block dynamics of its parts, on its worst boundary."""
    require_type(system, SpinSystem, "system")
    if not system.on_edges:
        raise InputError("splitting is for spins on the edges of a tree: add --edges")
    known: dict[Hashable, float] = {}

    def time(split: Split, piece: SpinSystem) -> float:
        key = (id(split), piece.activity)
        if key not in known:
            known[key] = glauber_time(piece) if len(piece.sites) == 1 else combine(split, piece)
        return known[key]

    def combine(split: Split, piece: SpinSystem) -> float:
        place = {frozenset(cast(Edge, site)): i for i, site in enumerate(piece.sites)}
        blocks, times = [], []
        for part in split.parts:
            block = sorted(place[e] for e in map(frozenset, part.edges) if e in place)
            if block:
                blocks.append(block)
                times.append(worst_time(piece, block, partial(time, part)))
        slowest = max(times)
        if slowest == math.inf or not any(map(piece.boundary, blocks)):
            return slowest or math.inf
        reduced = reduced_chain(piece, blocks, [1 / (each or 1) for each in times])
        # The reduced chain misses a block that is frozen where it meets the others.
        return max(slowest, relaxation_time(reduced))

    split = split_tree(system.graph)
    note = f"{split.depth} levels"
    return Bound("tree splitting", GLAUBER, glauber_time(system), "<=", time(split, system), note)
