"""A model on a finite graph, with lists and pinned spins."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from blockcoupling.chains.families import require_size
from blockcoupling.chains.files import Graphlike, clean_name, graph_from
from blockcoupling.chains.guards import members, require_flag, require_type
from blockcoupling.chains.states import MAX_SITES, MAX_STATES, StateSpace, list_states
from blockcoupling.errors import InputError
from blockcoupling.problem.model import Model, colourings
from blockcoupling.problem.numbers import whole_number

Blocks = Iterable[Iterable[Hashable]]


def block_lists(blocks: Blocks) -> list[list[Hashable]]:
    return [members(block, "each block") for block in members(blocks, "blocks")]


@dataclass(frozen=True, eq=False, repr=False)
class SpinSystem:
    """Free sites, numbered by their place in `sites`.

    Lists and pinned neighbours are folded into each site's own `activity`.
    """

    model: Model
    graph: nx.Graph
    on_edges: bool
    sites: tuple[Hashable, ...]
    neighbours: tuple[tuple[int, ...], ...]
    activity: tuple[tuple[Fraction, ...], ...]
    max_states: int = MAX_STATES

    def __str__(self) -> str:
        kind = "edges" if self.on_edges else "vertices"
        return f"{self.model.description} on {len(self.sites)} free {kind}"

    def __repr__(self) -> str:
        return f"<SpinSystem: {self}>"

    @cached_property
    def space(self) -> StateSpace:
        return list_states(self.model, self.neighbours, self.activity, self.max_states)

    @property
    def max_degree(self) -> int:
        return max(map(len, self.neighbours))

    @property
    def unconstrained(self) -> bool:
        """Whether no list or pinned spin acts on a free site."""
        return all(row == self.model.activity for row in self.activity)

    @property
    def is_colouring(self) -> bool:
        """Whether the states are all the proper colourings, equally likely."""
        proper = self.model.integer_interaction == colourings(self.model.q).integer_interaction
        return proper and all(len(set(row)) == 1 for row in self.activity)

    def _name(self, site: Any) -> str:
        return "-".join(map(clean_name, site)) if self.on_edges else clean_name(site)

    @property
    def names(self) -> list[str]:
        return [self._name(site) for site in self.sites]

    @cached_property
    def site_graph(self) -> nx.Graph:
        """The graph of the free sites, by number."""
        return nx.Graph(dict(enumerate(self.neighbours)))

    @cached_property
    def _numbers(self) -> dict[Hashable, int | None]:
        """By label and by name, with an edge both ways round. A shared name gives `None`."""
        labels: dict[Any, int] = {site: i for i, site in enumerate(self.sites)}
        if self.on_edges:
            labels |= {(v, u): i for (u, v), i in labels.items()}
        numbers: dict[Hashable, int | None] = {}
        for label, i in labels.items():
            name = self._name(label)
            numbers[name] = i if numbers.get(name, i) == i else None
        return numbers | labels

    def number(self, site: Hashable) -> int:
        """The place of a site, given as its label or as text (`u-v` for an edge)."""
        key = site if isinstance(site, Hashable) and site in self._numbers else clean_name(site)
        if key not in self._numbers:
            known = ", ".join(self.names[:8]) + (", ..." if len(self.sites) > 8 else "")
            raise InputError(f"{str(site)[:60]!r} is not a free site; those are {known}")
        if (number := self._numbers[key]) is None:
            raise InputError(f"{site!r} names more than one site")
        return number

    def block_numbers(self, blocks: Blocks | None) -> list[tuple[int, ...]]:
        """Blocks that cover the free sites, by number. `None` means one block for each site."""
        if blocks is None:
            return [(i,) for i in range(len(self.sites))]
        numbered = [tuple(sorted(set(map(self.number, block)))) for block in block_lists(blocks)]
        if not all(numbered):
            raise InputError("a block is empty")
        for i in sorted(set(range(len(self.sites))).difference(*numbered)):
            raise InputError(f"site {self.names[i]!r} is in no block, so it could never change")
        return numbered

    def boundary(self, block: Sequence[int]) -> list[int]:
        return sorted({j for i in block for j in self.neighbours[i]}.difference(block))

    def exposed(self, block: Sequence[int]) -> list[int]:
        """The sites of the block that have a neighbour outside it."""
        return [i for i in block if not set(self.neighbours[i]) <= set(block)]

    def restricted(self, block: Sequence[int], outside: Mapping[int, int]) -> "SpinSystem":
        """The system on `block`, given spins outside it. Sites in neither are deleted."""
        place = {i: k for k, i in enumerate(block)}
        activity = []
        for i in block:
            row = self.activity[i]
            for j in self.neighbours[i]:
                if j in outside:
                    pull = self.model.interaction[outside[j]]
                    row = tuple(h * a for h, a in zip(row, pull, strict=True))
            activity.append(row)
        return replace(
            self,
            sites=tuple(self.sites[i] for i in block),
            neighbours=tuple(
                tuple(place[j] for j in self.neighbours[i] if j in place) for i in block
            ),
            activity=tuple(activity),
        )


def _spin(value: object, model: Model, site: Hashable) -> int:
    spin = whole_number(value, f"a spin of {site!r}")
    if not 0 <= spin < model.q:
        raise InputError(f"{site!r} is given spin {spin}, but spins run from 0 to {model.q - 1}")
    return spin


def _by_number(system: SpinSystem, given: Mapping[Any, Any]) -> dict[int, Any]:
    values: dict[int, Any] = {}
    for site, value in given.items():
        if not np.array_equal(values.setdefault(system.number(site), value), value):
            raise InputError(f"{site!r} is given twice, with different spins")
    return values


def spin_system(
    graph: Graphlike,
    model: Model,
    *,
    edges: bool = False,
    lists: Mapping[Any, Iterable[int]] | None = None,
    pinned: Mapping[Any, int] | None = None,
    max_states: int = MAX_STATES,
) -> SpinSystem:
    """Put spins on the vertices of `graph`, or on its edges.

    Parameters
    ----------
    graph : a NetworkX graph, pairs, an edge-list file, or a name such as `cycle:6`
    model : such as `bc.colourings(3)`
    edges : whether the spins sit on the edges
    lists, pinned : by site, the spins that it may take, and the one that it always has
    max_states : a system with more states is refused

    Returns
    -------
    SpinSystem

    Examples
    --------
    >>> import blockcoupling as bc
    >>> from blockcoupling import chains
    >>> chains.spin_system("path:2", bc.colourings(3), pinned={0: 1}).space.spins.tolist()
    [[0], [2]]
    """
    lists, pinned = {} if lists is None else lists, {} if pinned is None else pinned
    require_type(model, Model, "model")
    require_type(lists, Mapping, "lists")
    require_type(pinned, Mapping, "pinned")
    require_flag(edges, "edges")
    graph, max_states = graph_from(graph), whole_number(max_states, "max_states")
    if edges and not graph.number_of_edges():
        raise InputError("the graph has no edges to put spins on")
    sites = tuple(graph.edges if edges else graph)
    if (count := len(sites) - len(pinned)) > MAX_SITES:
        raise InputError(
            f"too many states: {count:,} free sites give up to {Decimal(model.q) ** count:.1e}, "
            f"and the limit is {MAX_SITES:,} sites"
        )
    if edges:
        require_size(len(sites), sum(d * (d - 1) // 2 for _, d in graph.degree))
    adjacent = nx.line_graph(graph) if edges else graph
    place = {site: i for i, site in enumerate(sites)}
    neighbours = tuple(tuple(sorted(place[other] for other in adjacent[site])) for site in sites)
    activity = [model.activity] * len(sites)
    whole = SpinSystem(model, graph, edges, sites, neighbours, tuple(activity), max_states)
    for i, spins in _by_number(whole, lists).items():
        allowed = {_spin(spin, model, sites[i]) for spin in members(spins, "each list")}
        activity[i] = tuple(
            h if s in allowed else Fraction(0) for s, h in enumerate(model.activity)
        )
    fixed = {i: _spin(spin, model, sites[i]) for i, spin in _by_number(whole, pinned).items()}
    for i, spin in fixed.items():
        if not activity[i][spin]:
            raise InputError(f"{sites[i]!r} is pinned to {spin}, which is not in its list")
        for j in fixed.keys() & neighbours[i]:
            if not model.interaction[spin][fixed[j]]:
                raise InputError(f"the pinned spins of {sites[i]!r} and {sites[j]!r} conflict")
    free = [i for i in range(len(sites)) if i not in fixed]
    if not free:
        raise InputError("every site is pinned, so nothing can move")
    return replace(whole, activity=tuple(activity)).restricted(free, fixed)
