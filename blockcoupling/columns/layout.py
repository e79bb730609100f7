"""How a view splits into columns."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from blockcoupling.problem.task import Task
from blockcoupling.problem.views import View, graph_of

Sites = tuple[int, ...]
# Wider columns couple better, and up to this many assignments they cost little more.
SMALL_COLUMN = 64


@dataclass(frozen=True)
class Layout:
    """Columns of a view's sites. No edge or boundary site joins two that are not adjacent.

    The differing site touches the column `root`, and perhaps the next.
    """

    columns: tuple[Sites, ...]
    root: int

    @property
    def far(self) -> tuple[Sites, ...]:
        return self.columns[self.root :]

    @property
    def near(self) -> tuple[Sites, ...]:
        return self.columns[self.root :: -1]


@dataclass(frozen=True)
class Hint(Layout):
    """A layout as a certificate has it, with the size of a last step and the care for tables."""

    lanes: int
    fine: bool


def layout_of(task: Task, view: View) -> Layout:
    return _layout_of(task.bare, task.model.q, view)


@lru_cache(maxsize=1024)
def _layout_of(task: Task, q: int, view: View) -> Layout:
    """The narrowest, then the shortest, and then one that keeps most sites near the root."""
    graph = graph_of(task, view)
    touched = {*graph.touched}
    around = {j for i in touched for j in graph.neighbours[i]}

    def merit(layout: Layout) -> tuple[int, ...]:
        root = layout.columns[layout.root]
        column = {j: c for c, sites in enumerate(layout.columns) for j in sites}
        return (
            max(q ** max(map(len, layout.columns)), SMALL_COLUMN),
            len(layout.columns),
            sum(q ** len(sites) for sites in layout.columns),
            not touched.issubset(root),
            sum(column[i] != column[j] for i, j in graph.edges),
            -len(around.intersection(root)),
            layout.root,
        )

    layouts = (
        Layout(columns, next(c for c, sites in enumerate(columns) if touched & {*sites}))
        for columns in _splittings(task, View(view.sites, view.boundary, view.boundary[0]))
    )
    return min(layouts, key=merit)


@lru_cache(maxsize=64)
def _splittings(task: Task, view: View) -> list[tuple[Sites, ...]]:
    """Slices along each axis, and the spheres around each small set. Any position gives these."""
    graph = graph_of(task, view)
    sites, joined = range(graph.size), [*graph.edges, graph.touched, *graph.touches]
    linked = [{j for group in joined if i in group for j in group} for i in sites]
    splittings, seeds = [], [*((j,) for j in sites), *joined]
    for axis in reversed(range(task.lattice.dimension)):
        at = [task.sites[j][axis] for j in view.sites]
        slices = tuple(tuple(j for j in sites if at[j] == x) for x in sorted({*at}))
        seeds += [slices[0], slices[-1]]
        if all(abs(at[i] - at[j]) <= 1 for i in sites for j in linked[i]):
            splittings.append(slices)
    splittings += [tuple(_spheres(seed, linked)) for seed in dict.fromkeys(seeds)]
    for _ in "front", "back":
        splittings += [(tuple(sorted(s[0] + s[1])), *s[2:]) for s in splittings if len(s) > 1]
        splittings += [columns[::-1] for columns in splittings]
    return list(dict.fromkeys(splittings))


def _spheres(seed: Iterable[int], linked: list[set[int]]) -> Iterator[Sites]:
    left, sphere = {*range(len(linked))}, {*seed}
    while sphere:
        yield tuple(sorted(sphere))
        left -= sphere
        reached = left & {*itertools.chain(*(linked[j] for j in sphere))}
        sphere = reached or {*sorted(left)[:1]}
