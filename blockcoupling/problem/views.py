"""Views of a block: how a region's edge may cut it, and which boundary site differs."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from blockcoupling.errors import InputError
from blockcoupling.problem.task import Task

BLANK = -1
MAX_BOXES = 100_000


@dataclass(frozen=True, order=True)
class View:
    """Indices of the block sites and boundary sites that remain, and of the differing one."""

    sites: tuple[int, ...]
    boundary: tuple[int, ...]
    position: int

    @property
    def others(self) -> tuple[int, ...]:
        return tuple(z for z in self.boundary if z != self.position)


@dataclass(frozen=True)
class Case:
    """Two boundaries. `spins` covers all positions, and is blank where the view has no spin."""

    view: View
    pair: tuple[int, int]
    spins: tuple[int, ...]

    @property
    def shared(self) -> dict[int, int]:
        """The spins, by position, that both boundaries have."""
        return {z: spin for z, spin in enumerate(self.spins) if spin != BLANK}

    def renamed(self, names: Sequence[int]) -> "Case":
        spins = tuple(BLANK if spin == BLANK else names[spin] for spin in self.spins)
        return Case(self.view, (names[self.pair[0]], names[self.pair[1]]), spins)


@dataclass(frozen=True)
class ViewGraph:
    """A view as a graph of its own, with its sites numbered from 0."""

    size: int
    edges: tuple[tuple[int, int], ...]
    touched: tuple[int, ...]  # by the differing site
    touches: tuple[tuple[int, ...], ...]  # by each of the view's other boundary sites

    @cached_property
    def neighbours(self) -> tuple[frozenset[int], ...]:
        return tuple(
            frozenset(i + j - site for i, j in self.edges if site in (i, j))
            for site in range(self.size)
        )

    @property
    def summed(self) -> int | None:
        """If the differing site touches just one site, all mass that moves changes that one.

        It then costs the distance of its marginals, and can be summed out.
        """
        return self.touched[0] if len(self.touched) == 1 else None

    @cached_property
    def kept(self) -> tuple[int, ...]:
        """The sites on which mass has to be transported."""
        return tuple(j for j in range(self.size) if j != self.summed)

    @cached_property
    def near_axes(self) -> tuple[int, ...]:
        """The kept sites, by their place in `kept`, through which the two laws differ."""
        near = self.touched if self.summed is None else self.neighbours[self.summed]
        return tuple(sorted(map(self.kept.index, near)))


def graph_of(task: Task, view: View) -> ViewGraph:
    return _graph_of(task.bare, view)


@lru_cache(maxsize=1024)
def _graph_of(task: Task, view: View) -> ViewGraph:
    local = {site: i for i, site in enumerate(view.sites)}
    geometry = task.geometry

    def touched_by(z: int) -> tuple[int, ...]:
        return tuple(local[j] for j in geometry.touches[z] if j in local)

    return ViewGraph(
        len(local),
        tuple((local[i], local[j]) for i, j in geometry.edges if i in local and j in local),
        touched_by(view.position),
        tuple(map(touched_by, view.others)),
    )


def whole_view(task: Task, position: int) -> View:
    """The uncut block that has this position."""
    spans = zip(task.geometry.block_sites, task.geometry.block_positions, strict=True)
    return next(View((*sites,), (*rim,), position) for sites, rim in spans if position in rim)


def views_of(task: Task) -> list[View]:
    """All views that need a bound; for each block, the uncut ones first."""
    cuts = [whole_view(task, positions[0]) for positions in task.geometry.block_positions]
    if task.boundary == "free":
        cuts = [cut for whole in cuts for cut in _free_cuts(task, whole)]
    return [View(cut.sites, cut.boundary, z) for cut in cuts for z in cut.boundary]


def _free_cuts(task: Task, whole: View) -> list[View]:
    geometry = task.geometry
    points = [task.sites[j] for j in whole.sites] + [geometry.boundary[z] for z in whole.boundary]
    intervals = [
        list(itertools.combinations_with_replacement(sorted({x[axis] for x in points}), 2))
        for axis in range(task.lattice.dimension)
    ]
    if math.prod(map(len, intervals)) > MAX_BOXES:
        raise InputError(f"a region's edge cuts this block in over {MAX_BOXES} ways, the limit")
    boundaries: dict[tuple[int, ...], set[frozenset[int]]] = {}
    for box in itertools.product(*intervals):
        inside = {
            site
            for site in points
            if all(low <= x <= high for x, (low, high) in zip(site, box, strict=False))
        }
        sites = tuple(j for j in whole.sites if task.sites[j] in inside)
        live = frozenset(
            z
            for z in whole.boundary
            if geometry.boundary[z] in inside and {*geometry.touches[z]} & {*sites}
        )
        boundaries.setdefault(sites, set()).add(live)
    # Any boundary site may be blank, so a cut's boundary covers each of its subsets.
    cuts = [
        View(sites, tuple(sorted(live)), 0)
        for sites, options in boundaries.items()
        for live in options
        if not any(live < other for other in options)
    ]
    return sorted(cuts, key=lambda cut: (-len(cut.sites), cut))
