"""What a certificate is about: a model, blocks with their boundaries, and their views."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, combinations_with_replacement, pairwise
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.lattice import Lattice, Periods, Site, read_lattice, read_periods
from blockcoupling.checker.model import Model, read_model, scaled
from blockcoupling.checker.reading import hard_limit, limit, require

MAX_BLOCKS = 16
MAX_SITES = 48
MAX_POSITIONS = 2048
MAX_BOXES = 200_000
NOWHERE = -1  # the position of a view in which no site differs

Region = tuple[tuple[int, ...], tuple[int, ...]]  # some sites, and some positions


@dataclass(frozen=True, eq=False)
class Problem:
    stated: dict[str, Any]
    model: Model
    lattice: Lattice
    sites: tuple[Site, ...]
    weights: tuple[Fraction, ...]
    free: bool
    tiling: Periods | None
    spans: tuple[range, ...]  # the sites of each block; edges and touching stay within a block

    @cached_property
    def _positions(self) -> list[tuple[Site, range]]:
        found = []
        for span in self.spans:
            inside = {self.sites[j] for j in span}
            near = {other for site in inside for other in self.lattice.around(site)}
            hard_limit(len(near - inside), MAX_POSITIONS, "boundary sites")
            found += [(site, span) for site in sorted(near - inside)]
        return found

    def _inside(self, site: Site, span: range) -> frozenset[int]:
        near = self.lattice.around(site)
        return frozenset(j for j in span if self.sites[j] in near)

    @cached_property
    def boundary(self) -> tuple[Site, ...]:
        return tuple(site for site, _ in self._positions)

    @cached_property
    def neighbours(self) -> list[frozenset[int]]:
        """The block sites next to each block site."""
        return [self._inside(self.sites[j], span) for span in self.spans for j in span]

    @cached_property
    def touched(self) -> list[frozenset[int]]:
        """The block sites next to each position."""
        return [self._inside(site, span) for site, span in self._positions]

    @cached_property
    def blocks(self) -> list["View"]:
        rims = [[z for z, (_, s) in enumerate(self._positions) if s == span] for span in self.spans]
        return [
            View(self, NOWHERE, (*s,), (*rim,)) for s, rim in zip(self.spans, rims, strict=True)
        ]

    def _boxes(self, block: "View") -> set[Region]:
        boxes = {(block.sites, block.boundary)}
        for axis in range(self.lattice.dimension if self.free else 0):
            ends = sorted({site[axis] for site in block.points})
            limit(len(boxes) * len(ends) ** 2 / 2, MAX_BOXES, "ways to cut the block")
            boxes = {
                (
                    tuple(j for j in sites if low <= self.sites[j][axis] <= high),
                    tuple(z for z in boundary if low <= self.boundary[z][axis] <= high),
                )
                for sites, boundary in boxes
                for low, high in combinations_with_replacement(ends, 2)
            }
        return boxes

    @cached_property
    def regions(self) -> frozenset[Region]:
        """The (sites, boundary) of every view; each site of such a boundary may be the position."""
        return frozenset(
            (sites, tuple(z for z in boundary if not self.touched[z].isdisjoint(sites)))
            for block in self.blocks
            for sites, boundary in self._boxes(block)
        )


@dataclass(frozen=True)
class View:
    """The fields number sites as the problem does. All else renames `sites` 0, 1, ... in order."""

    problem: Problem
    position: int
    sites: tuple[int, ...]
    boundary: tuple[int, ...]

    def _renamed(self, sites: frozenset[int]) -> tuple[int, ...]:
        return tuple(i for i, j in enumerate(self.sites) if j in sites)

    @cached_property
    def neighbours(self) -> list[tuple[int, ...]]:
        return [self._renamed(self.problem.neighbours[j]) for j in self.sites]

    @cached_property
    def touches(self) -> list[tuple[int, ...]]:
        """The sites next to each site of the boundary."""
        return [self._renamed(self.problem.touched[z]) for z in self.boundary]

    @property
    def touched(self) -> tuple[int, ...]:
        """The sites next to the position."""
        return self.touches[self.boundary.index(self.position)]

    @cached_property
    def others(self) -> list[tuple[int, ...]]:
        """The sites next to each other site of the boundary. A case lists spins in this order."""
        return [s for z, s in zip(self.boundary, self.touches, strict=True) if z != self.position]

    @property
    def points(self) -> list[Site]:
        """Where the sites lie, and then the boundary."""
        problem = self.problem
        return [problem.sites[j] for j in self.sites] + [problem.boundary[z] for z in self.boundary]

    @property
    def edges(self) -> int:
        """The number of edges that meet the sites."""
        return sum(map(len, self.neighbours)) // 2 + sum(map(len, self.touches))

    def edges_among(self, sites: Sequence[int]) -> list[tuple[int, int]]:
        """By their ends' places in `sites`, the lower first."""
        return [
            (i, k) for k, j in enumerate(sites) for i in range(k) if sites[i] in self.neighbours[j]
        ]

    def describe(self, spins: list[int]) -> str:
        where = f"at position {self.position}, with the sites {list(self.sites)}"
        return f"{where} and the other boundary spins {spins}"


def read_view(problem: Problem, position: Any, fields: dict[str, Any], ordered: bool) -> View:
    z = read.index(position, len(problem.boundary), "a view's position")
    sites = read.indices(fields["sites"], len(problem.sites), "a view's sites")
    boundary = read.indices(fields["boundary"], len(problem.boundary), "a view's boundary")
    region = (sites, boundary) if ordered else (tuple(sorted(sites)), tuple(sorted(boundary)))
    require(
        region in problem.regions and z in boundary,
        f"sites {list(sites)} with position {z} are no view of the problem",
    )
    return View(problem, z, sites, boundary)


def _read_spans(stated: dict[str, Any], sites: tuple[Site, ...]) -> tuple[range, ...]:
    sizes = read.integers(stated.get("blocks", [len(sites)]), "blocks")
    require(len(sizes) > 1 or "blocks" not in stated, "'blocks' needs two or more sizes")
    require(min(sizes) > 0 and sum(sizes) == len(sites), "the blocks' sizes do not fit the sites")
    limit(len(sizes), MAX_BLOCKS, "blocks")
    hard_limit(max(sizes), MAX_SITES, "sites in a block")
    spans = tuple(range(*ends) for ends in pairwise(accumulate(sizes, initial=0)))
    rising = all(sites[i] < sites[j] for span in spans for i, j in pairwise(span))
    require(rising, "the sites are not in increasing order")
    return spans


def read_problem(stated: dict[str, Any], symmetries: Sequence[Any] = ()) -> Problem:
    lattice = read_lattice(stated["lattice"])
    sites = tuple(map(lattice.read_site, read.items(stated["sites"], "sites")))
    spans = _read_spans(stated, sites)
    weights = read.numbers(stated["weights"], "weights", len(sites))
    require(min(scaled(weights)) > 0, "a weight is not positive")
    free = read.word(stated["boundary"], ("torus", "free"), "boundary") == "free"
    tiling = None if stated["tiling"] is None else read_periods(stated["tiling"], lattice.dimension)
    model = read_model(stated["model"]).with_symmetries(symmetries)
    return Problem(stated, model, lattice, sites, weights, free, tiling, spans)
