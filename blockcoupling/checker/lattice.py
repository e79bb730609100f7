"""The periodic graph, and periods on it."""

from dataclasses import dataclass
from math import prod
from operator import add
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.reading import limit, require

MAX_DIMENSION = 4
MAX_EDGES = 512
MAX_COORDINATE = 10**9

Site = tuple[int, ...]  # the cell's coordinates, then the kind


@dataclass(frozen=True)
class Lattice:
    dimension: int
    cell_size: int
    edges: frozenset[tuple[int, int, tuple[int, ...]]]  # each in both directions

    def around(self, site: Site) -> set[Site]:
        return {(*map(add, site, offset), j) for i, j, offset in self.edges if i == site[-1]}

    def written(self, site: Site) -> list[int]:
        return list(site if self.cell_size > 1 else site[:-1])

    def read_site(self, value: Any) -> Site:
        if self.cell_size == 1:
            return (*read_point(value, "a site", self.dimension), 0)
        site = read_point(value, "a site", self.dimension + 1)
        read.index(site[-1], self.cell_size, "a site's kind")
        return site


@dataclass(frozen=True)
class Periods:
    rows: tuple[tuple[int, ...], ...]

    @property
    def cells(self) -> int:
        return prod(row[axis] for axis, row in enumerate(self.rows))

    def residue(self, site: Site) -> Site:
        """The same for two sites exactly when they differ by a sum of periods."""
        cell = site[:-1]
        for axis, row in enumerate(self.rows):
            steps = cell[axis] // row[axis]
            cell = tuple(x - steps * dx for x, dx in zip(cell, row, strict=True))
        return (*cell, site[-1])


def read_point(value: Any, what: str, length: int) -> tuple[int, ...]:
    point = read.integers(value, what, length)
    limit(max(map(abs, point)), MAX_COORDINATE, "for a coordinate")
    return point


def read_lattice(value: Any) -> Lattice:
    fields = read.labelled(value, "cell_size edges", "the lattice")
    cell_size = read.integer(fields["cell_size"], "cell_size")
    listed = [read.items(entry, "an edge", 3) for entry in read.items(fields["edges"], "edges")]
    require(listed and read.items(listed[0][2], "an offset"), "the lattice has no direction")
    dimension = len(listed[0][2])
    limit(dimension, MAX_DIMENSION, "dimensions")
    limit(len(listed), MAX_EDGES, "edges in a cell")
    edges: set[tuple[int, int, tuple[int, ...]]] = set()
    for *ends, shift in listed:
        i, j = (read.index(end, cell_size, "an end of an edge") for end in ends)
        offset = read_point(shift, "an edge's offset", dimension)
        both = {(i, j, offset), (j, i, tuple(-dx for dx in offset))}
        require(len(both - edges) == 2, "the lattice has a loop, or an edge twice")
        edges |= both
    return Lattice(dimension, cell_size, frozenset(edges))


def read_periods(value: Any, dimension: int) -> Periods:
    listed = read.items(value, "the periods", dimension)
    rows = tuple(read_point(row, "a period", dimension) for row in listed)
    require(
        all(row[axis] > 0 and not any(row[:axis]) for axis, row in enumerate(rows)),
        "the periods are not upper triangular with a positive diagonal",
    )
    return Periods(rows)
