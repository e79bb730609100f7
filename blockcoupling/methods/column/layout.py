"""How a block splits into columns, and which boundary positions need a bound of their own."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass

from blockcoupling.problem.task import Task

Sites = tuple[int, ...]


@dataclass(frozen=True)
class Shape:
    """One column, with its sites numbered from 0."""

    weights: tuple[float, ...]  # as fractions of the block's greatest
    edges: tuple[tuple[int, int], ...]
    # For each set of sites, how many boundary sites touch just that set.
    boundary: tuple[tuple[Sites, int], ...]

    def options(self, q: int) -> int:
        """Boundary sites with the same neighbours matter only through their multiset of spins."""
        return math.prod(math.comb(q + count - 1, count) for _, count in self.boundary)

    def without(self, touched: Sites) -> "Shape":
        rest = Counter(dict(self.boundary)) - Counter([touched])
        return Shape(self.weights, self.edges, tuple(sorted(rest.items())))


@dataclass(frozen=True)
class Strip:
    """Columns in a row; `links[c]` has the edges from column `c` to the next."""

    shapes: tuple[Shape, ...]
    links: tuple[tuple[tuple[int, int], ...], ...]

    def largest_set(self, q: int) -> int:
        """The most options or assignments that a column has."""
        return max(max(shape.options(q), q ** len(shape.weights)) for shape in self.shapes)


@dataclass(frozen=True)
class Root:
    """A differing boundary site, in the strip that has most of the block ahead of it."""

    strip: Strip
    mirror: Strip
    column: int
    touched: Sites


def columns_of(task: Task) -> tuple[Sites, ...] | None:
    """The columns along the best admissible axis, if there is one."""
    geometry, best = task.geometry, None
    for axis in range(task.lattice.dimension):
        values = sorted({site[axis] for site in task.sites})
        home = [values.index(site[axis]) for site in task.sites]
        if any(abs(home[i] - home[j]) > 1 for i, j in geometry.edges):
            continue
        if any(len({home[j] for j in touched}) > 1 for touched in geometry.touches):
            continue
        columns = tuple(
            tuple(j for j in range(len(home)) if home[j] == c) for c in range(len(values))
        )
        if best is None or max(map(len, columns)) <= max(map(len, best)):
            best = columns
    return best


def strip_of(task: Task, columns: tuple[Sites, ...]) -> Strip:
    geometry, heaviest = task.geometry, max(task.weights)
    adjacent = {*geometry.edges, *((j, i) for i, j in geometry.edges)}

    def between(one: Sites, two: Sites) -> tuple[tuple[int, int], ...]:
        pairs = itertools.product(enumerate(one), enumerate(two))
        return tuple((i, j) for (i, u), (j, v) in pairs if (u, v) in adjacent)

    def shape(sites: Sites) -> Shape:
        touches = (_within(sites, touched) for touched in geometry.touches if touched[0] in sites)
        return Shape(
            tuple(float(task.weights[j] / heaviest) for j in sites),
            tuple((i, j) for i, j in between(sites, sites) if i < j),
            tuple(sorted(Counter(touches).items())),
        )

    links = itertools.starmap(between, itertools.pairwise(columns))
    return Strip(tuple(map(shape, columns)), tuple(links))


def roots_of(task: Task, columns: tuple[Sites, ...]) -> list[tuple[Root, Sites]]:
    """For each position: its root, and the sites of its column, those ahead and those behind.

    Positions related by a reflection of the block get equal roots.
    """
    if len(columns) == 1:
        columns = (*columns, ())  # an empty column supplies the lanes
    layouts = [columns, columns[::-1]]
    if not task.by_site:  # whose plan depends on the order within a column
        layouts += [tuple(sites[::-1] for sites in layout) for layout in layouts]
    strips = {layout: strip_of(task, layout) for layout in layouts}
    kinds = list(strips.values())

    def root(touched: Sites) -> tuple[Root, Sites]:
        choices = []
        for layout, strip in strips.items():
            column = next(c for c, sites in enumerate(layout) if touched[0] in sites)
            choices.append((column, kinds.index(strip), _within(layout[column], touched), layout))
        column, _, local, layout = min(choices)
        order = sum((*layout[column:], *layout[:column][::-1]), ())
        return Root(strips[layout], strips[layout[::-1]], column, local), order

    return list(map(root, task.geometry.touches))


def _within(sites: Sites, touched: Sites) -> Sites:
    return tuple(sorted(map(sites.index, touched)))
