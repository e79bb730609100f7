"""What a certificate is about: a model, a block with its boundary, and their views."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.lattice import Lattice, Periods, Site, read_lattice, read_periods
from blockcoupling.checker.model import Model, read_model, scaled
from blockcoupling.checker.reading import hard_limit, limit, require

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

    @cached_property
    def boundary(self) -> tuple[Site, ...]:
        near = {other for site in self.sites for other in self.lattice.around(site)}
        return tuple(sorted(near - set(self.sites)))

    def _inside(self, site: Site) -> frozenset[int]:
        near = self.lattice.around(site)
        return frozenset(j for j, other in enumerate(self.sites) if other in near)

    @cached_property
    def neighbours(self) -> tuple[frozenset[int], ...]:
        """The block sites next to each block site."""
        return tuple(map(self._inside, self.sites))

    @cached_property
    def touched(self) -> tuple[frozenset[int], ...]:
        """The block sites next to each position."""
        return tuple(map(self._inside, self.boundary))

    @cached_property
    def block(self) -> "View":
        return View(self, NOWHERE, tuple(range(len(self.sites))), tuple(range(len(self.boundary))))

    @cached_property
    def regions(self) -> frozenset[Region]:
        """The (sites, boundary) of every view; each site of such a boundary may be the position."""
        boxes = {(self.block.sites, self.block.boundary)}
        for axis in range(self.lattice.dimension if self.free else 0):
            ends = sorted({site[axis] for site in self.sites + self.boundary})
            limit(len(boxes) * len(ends) ** 2 / 2, MAX_BOXES, "ways to cut the block")
            boxes = {
                (
                    tuple(j for j in sites if low <= self.sites[j][axis] <= high),
                    tuple(z for z in boundary if low <= self.boundary[z][axis] <= high),
                )
                for sites, boundary in boxes
                for low, high in combinations_with_replacement(ends, 2)
            }
        return frozenset(
            (sites, tuple(z for z in boundary if not self.touched[z].isdisjoint(sites)))
            for sites, boundary in boxes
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
    def edges(self) -> int:
        """The number of edges that meet the sites."""
        return sum(map(len, self.neighbours)) // 2 + sum(map(len, self.touches))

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


def read_problem(stated: dict[str, Any]) -> Problem:
    lattice = read_lattice(stated["lattice"])
    sites = tuple(map(lattice.read_site, read.items(stated["sites"], "sites")))
    hard_limit(len(sites), MAX_SITES, "sites in a block")
    require(sites and list(sites) == sorted(set(sites)), "the sites are not in increasing order")
    weights = read.numbers(stated["weights"], "weights", len(sites))
    require(min(scaled(weights)) > 0, "a weight is not positive")
    free = read.word(stated["boundary"], ("torus", "free"), "boundary") == "free"
    tiling = None if stated["tiling"] is None else read_periods(stated["tiling"], lattice.dimension)
    problem = Problem(stated, read_model(stated["model"]), lattice, sites, weights, free, tiling)
    hard_limit(len(problem.boundary), MAX_POSITIONS, "boundary sites")
    return problem
