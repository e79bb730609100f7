"""Periodic graphs."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import listed, whole_number

# The coordinates of a cell, then the site's index in the cell: its kind.
Site = tuple[int, ...]
# From a kind in one cell to a kind in the cell at an offset.
Edge = tuple[int, int, tuple[int, ...]]

MAX_DIMENSION = 4
MAX_CELL_SIZE = 32
MAX_DEGREE = 32
MAX_OFFSET = 16


@dataclass(frozen=True, repr=False)
class Lattice:
    """A simple graph that repeats in `dimension` directions. Build one with `periodic_graph`."""

    dimension: int
    cell_size: int
    edges: tuple[Edge, ...]
    name: str = field(default="", compare=False)

    def __repr__(self) -> str:
        return f"<Lattice: {textwrap.shorten(self.name or self.description, 80)}>"

    @cached_property
    def _steps(self) -> tuple[tuple[tuple[int, tuple[int, ...]], ...], ...]:
        arcs = [*self.edges, *map(_reversed, self.edges)]
        return tuple(
            tuple((end, offset) for start, end, offset in arcs if start == kind)
            for kind in range(self.cell_size)
        )

    def neighbours(self, site: Site) -> list[Site]:
        return [
            (*(x + dx for x, dx in zip(site, offset, strict=False)), kind)
            for kind, offset in self._steps[site[-1]]
        ]

    def written(self, site: Site) -> list[int]:
        """A site as users write it: without the kind where there is only one."""
        return list(site if self.cell_size > 1 else site[:-1])

    @property
    def description(self) -> str:
        for name, known in LATTICES.items():
            if known == self:
                return f"the {name} lattice"
        edges = ", ".join(str([start, end, list(offset)]) for start, end, offset in self.edges)
        return f"the periodic graph with cell size {self.cell_size} and edges {edges}"


def _reversed(edge: Edge) -> Edge:
    start, end, offset = edge
    return end, start, tuple(-step for step in offset)


def periodic_graph(
    cell_size: int, edges: Iterable[tuple[int, int, Sequence[int]]], name: str = ""
) -> Lattice:
    """A lattice, from the edges of one cell.

    Parameters
    ----------
    cell_size
        The number of sites in a cell.
    edges
        Each `(i, j, offset)` joins site `i` of a cell to site `j` of the cell at `offset`.
    name
        A label, which proves nothing.

    Examples
    --------
    >>> bc.periodic_graph(1, [(0, 0, (0, 1)), (0, 0, (1, 0))])
    <Lattice: the square lattice>
    """
    if not 1 <= whole_number(cell_size, "the number of sites in a cell") <= MAX_CELL_SIZE:
        raise InputError(f"a cell must have from 1 to {MAX_CELL_SIZE} sites, not {cell_size}")
    found: set[Edge] = set()
    for given in listed(edges, "the edges", ordered=False):
        where = f"edge {len(found) + 1}"
        if len(parts := listed(given, where)) != 3:
            raise InputError(f"{where} must be [from, to, offset], as in [0, 0, [0, 1]]")
        start, end, offset = *parts[:2], listed(parts[2], f"the offset of {where}")
        edge = (
            whole_number(start, f"the first site of {where}"),
            whole_number(end, f"the second site of {where}"),
            tuple(whole_number(step, f"the offset of {where}") for step in offset),
        )
        if not (0 <= start < cell_size and 0 <= end < cell_size):
            raise InputError(f"{where} leaves the cell, whose sites are 0 to {cell_size - 1}")
        if any(abs(step) > MAX_OFFSET for step in offset):
            raise InputError(f"{where} has an offset past the limit of {MAX_OFFSET} cells")
        if edge == _reversed(edge):
            raise InputError(f"{where} joins a site to itself")
        if max(edge, _reversed(edge)) in found:
            raise InputError(f"{where} repeats an earlier edge; list each once, in one direction")
        found.add(max(edge, _reversed(edge)))
    dimensions = {len(offset) for _, _, offset in found}
    if len(dimensions) != 1 or not 1 <= min(dimensions) <= MAX_DIMENSION:
        raise InputError(
            f"a lattice needs edges, whose offsets all have one length, from 1 to {MAX_DIMENSION}"
        )
    lattice = Lattice(dimensions.pop(), int(cell_size), tuple(sorted(found)), name)
    for kind, steps in enumerate(lattice._steps):
        if not 1 <= len(steps) <= MAX_DEGREE:
            raise InputError(f"site {kind} has {len(steps)} edges; it needs 1 to {MAX_DEGREE}")
    return lattice


LATTICES = {
    "square": periodic_graph(1, [(0, 0, (0, 1)), (0, 0, (1, 0))]),
    "triangular": periodic_graph(1, [(0, 0, (0, 1)), (0, 0, (1, 0)), (0, 0, (1, 1))]),
    "hexagonal": periodic_graph(2, [(1, 0, (0, 0)), (1, 0, (0, 1)), (1, 0, (1, 0))]),
    "kagome": periodic_graph(
        3,
        [
            *((i, j, (0, 0)) for i, j in [(0, 1), (0, 2), (1, 2)]),
            *[(1, 0, (0, 1)), (2, 0, (1, 0)), (1, 2, (-1, 1))],
        ],
    ),
    "cubic": periodic_graph(1, [(0, 0, (0, 0, 1)), (0, 0, (0, 1, 0)), (0, 0, (1, 0, 0))]),
}
