"""The tree of one view's boundaries, in the order in which it is searched."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from blockcoupling.boundaries.families import Bundle, Family, level_of, pair_options
from blockcoupling.boundaries.tree import BoundaryTree, Choices, Level, Node
from blockcoupling.columns.column import column_of
from blockcoupling.columns.layout import layout_of
from blockcoupling.columns.steps import last_bundles, steps_of
from blockcoupling.columns.strip import Strip, strip_of
from blockcoupling.gibbs.spins import Pair, links_of
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import View, graph_of

MAX_TABLE_ENTRIES = 1 << 24
LEAST_PREFIXES = 12


def is_straddling(task: Task, view: View) -> bool:
    """Whether the differing site touches two columns, so that each pair needs its own tables."""
    layout = layout_of(task, view)
    return not {*graph_of(task, view).touched}.issubset(layout.columns[layout.root])


class Branches:
    """A *row* is a choice for the near side, the root column's own bundles and the pair.

    The levels are the first few bundles of the far side, a row's, and then the far side's others.
    With a `pair`, the tree has only that one. The last step has about `lanes` lanes at most.
    """

    def __init__(self, task: Task, view: View, pair: Pair | None, lanes: int) -> None:
        self.task, self.view, self.pair, self.layout = task, view, pair, layout_of(task, view)
        bundles, model = Family(task, view, (0, 1)).bundles, task.model
        self._bundles = bundles
        far, self.far_bundles = strip_of(task, view, self.layout.far, bundles, pair)
        near, self.near_bundles = strip_of(task, view, self.layout.near, bundles)
        own = [b for b in bundles if b not in self.far_bundles and b not in self.near_bundles]
        pairs = [] if pair else [Bundle((), (), pair_options(model.q))]
        self.row_bundles = [*self.near_bundles, *own, *pairs]
        self.lanes = min(lanes, max(1, MAX_TABLE_ENTRIES // max(map(self._pairs, (far, near)))))
        self.far, self.near = (steps_of(model, strip, self._last(strip)) for strip in (far, near))

    def _pairs(self, strip: Strip | None) -> int:
        """The most rows in a table."""
        if strip is None:
            return 1
        size = column_of(self.task.model, strip.given).size
        return max(size**2 // (4 if strip.pair else 2), self._pairs(strip.rest))

    def _last(self, strip: Strip) -> int:
        """Lanes leave the root column's fields alone, and by site share a table at the end only."""
        fixed = strip.touching(len(strip.sizes) - 2 if self.task.by_site else 0)
        count = len(strip.bundles)
        return min(last_bundles(strip, count, self.lanes), count - fixed)

    def tree(self, start: int) -> BoundaryTree:
        """Down to the rows, after `start` bundles of the far side."""
        links = links_of(self.task.model)
        rows = [level_of(links, bundle.options) for bundle in self.row_bundles]
        return BoundaryTree(self.far.given.ties, [*self.far.levels[:start], *rows])

    def count(self, levels: list[Level]) -> int:
        tree = BoundaryTree(self.far.given.ties, levels)
        return tree.count(tree.root)

    @cached_property
    def start(self) -> int:
        """Where pruning starts: late enough to split the work, and before the last step."""
        fixed = self.far.strip.touching(0)
        starts = [fixed, *(start for start in self.far.starts[:-1] if start > fixed)]
        is_enough = (self.count(self.far.levels[:start]) >= LEAST_PREFIXES for start in starts)
        return next((s for s, stop in zip(starts, is_enough, strict=True) if stop), starts[-1])

    @cached_property
    def units(self) -> BoundaryTree:
        return self.tree(self.start)

    def prefixes(self) -> Iterator[Node]:
        return self.units.descendants(self.units.root, self.start)

    def in_order(self, cases: Choices) -> Choices:
        """From the far side's options and a row, to the pair and then the options of a family."""
        own, pairs = [*self.far_bundles, *self.row_bundles], pair_options(self.task.model.q)
        pair = np.full(len(cases), pairs.spins.index(self.pair)) if self.pair else cases[:, -1]
        return np.column_stack([pair, cases[:, list(map(own.index, self._bundles))]]).astype(
            np.int32
        )

    def pairs_of(self, rows: Choices) -> Choices:
        if self.pair:
            return np.tile(np.array(self.pair, np.int32), (len(rows), 1))
        return np.array(self.row_bundles[-1].options.spins, np.int32)[rows[:, -1]]
