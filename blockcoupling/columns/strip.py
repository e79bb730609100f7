"""Columns in a row, with nothing to say where they lie, so that equal ones share their tables."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from blockcoupling.boundaries.families import Bundle, Options
from blockcoupling.columns.layout import Sites
from blockcoupling.gibbs.spins import Pair
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import View, graph_of

Edges = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Shape:
    """One column. With a `pair`, its first site is the differing one, which has those two spins."""

    weights: tuple[float, ...]  # as fractions of the task's greatest
    edges: Edges
    pair: Pair | None = None


@dataclass(frozen=True)
class Strip:
    """A given column and those beyond it, with their sites numbered in that order.

    It has the bundles that touch a column beyond, nearest first.
    """

    sizes: tuple[int, ...]
    weights: tuple[float, ...]
    edges: Edges
    bundles: tuple[tuple[Sites, Options], ...]
    pair: Pair | None = None

    @cached_property
    def given(self) -> Shape:
        size = self.sizes[0]
        return Shape(self.weights[:size], tuple(e for e in self.edges if e[1] < size), self.pair)

    @cached_property
    def rest(self) -> "Strip | None":
        """With the next column as the given one."""
        if len(self.sizes) == 1:
            return None
        size, beyond = self.sizes[0], sum(self.sizes[:2])
        bundles = ((sites, options) for sites, options in self.bundles if sites[-1] >= beyond)
        return Strip(
            self.sizes[1:],
            self.weights[size:],
            tuple((i - size, j - size) for i, j in self.edges if i >= size),
            tuple((tuple(j - size for j in sites), options) for sites, options in bundles),
        )

    def touching(self, column: int) -> int:
        """The number of bundles that touch this column or an earlier one."""
        return sum(sites[0] < sum(self.sizes[: column + 1]) for sites, _ in self.bundles)


def strip_of(
    task: Task,
    view: View,
    columns: Sequence[Sites],
    bundles: Sequence[Bundle],
    pair: Pair | None = None,
) -> tuple[Strip, list[Bundle]]:
    """Also its bundles, in its order. With a `pair`, the differing site joins the first column."""
    graph, heaviest = graph_of(task, view), max(task.weights)
    sites, sizes = list(itertools.chain(*columns)), list(map(len, columns))
    number = {j: i for i, j in enumerate(sites, start=bool(pair))}
    column = {j: c for c, members in enumerate(columns) for j in members}
    weights = [float(task.weights[view.sites[j]] / heaviest) for j in sites]
    edges = [(number[i], number[j]) for i, j in graph.edges if i in number and j in number]
    if pair:
        sizes[0] += 1
        weights.insert(0, 0.0)
        edges += [(0, number[j]) for j in graph.touched]

    def reach(bundle: Bundle) -> tuple[int, int, Sites]:
        touched = [column[j] for j in bundle.touched]
        return min(touched), max(touched), tuple(sorted(number[j] for j in bundle.touched))

    own = sorted((b for b in bundles if any(column.get(j) for j in b.touched)), key=reach)
    strip = Strip(
        tuple(sizes),
        tuple(weights),
        tuple(sorted((min(edge), max(edge)) for edge in edges)),
        tuple((reach(bundle)[2], bundle.options) for bundle in own),
        pair,
    )
    return strip, own
