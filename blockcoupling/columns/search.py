"""Branch and bound over one view's boundaries."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from blockcoupling.boundaries.tree import Choice, Choices, Masks
from blockcoupling.columns._kernels import BLOCK
from blockcoupling.columns.branches import Branches
from blockcoupling.columns.coupler import Beyond, Care, Coupler
from blockcoupling.columns.side import Sides
from blockcoupling.gibbs.law import Floats, Table
from blockcoupling.problem.views import Case, graph_of

# Past this ratio between the weights of a node's boundaries, its bound settles next to nothing.
MAX_RATIO = 1.35


@dataclass(frozen=True)
class Rows:
    """Those that are still open under a prefix. `kernel` has them as `bc_row_t`."""

    prefix: Choice
    choices: Choices
    ties: Masks
    kernel: Table
    factors: Floats
    near: Beyond | None


class Search:
    """Bounds are by measure: with one for each site, in the order of `sites`."""

    def __init__(self, branches: Branches, sides: Sides) -> None:
        self.branches, self._by_site, self._column = branches, sides.by_site, branches.far.given
        self._far, self._near = sides.side(branches.far), sides.side(branches.near)
        self.sites = list(itertools.chain(*branches.layout.far, *branches.layout.near[1:]))

    def worst(self, units: Choices, so_far: Floats, start: int | None = None) -> Floats:
        """The greater of `so_far` and the bounds under some units, which share their prefix."""
        worst = so_far.copy()
        for rows in self._runs(units, self.branches.start if start is None else start):
            for _, bounds, _ in self._leaves(rows, worst, Care(tries=BLOCK, is_rising=True)):
                np.maximum(worst, bounds.max(axis=(0, 1)), out=worst)
        return worst

    def worst_near(self, case: Case, so_far: Floats) -> Floats:
        """The same for a case, its variants at one bundle of its row, and all their lanes."""
        branches, start = self.branches, self.branches.far.starts[-1]
        bundles = [*branches.far_bundles[:start], *branches.row_bundles]
        unit = [bundle.option_in(branches.task.model, case) for bundle in bundles]
        units = [unit]
        for level in range(start + branches.near.starts[-1], len(bundles)):
            options = range(min(len(bundles[level].options.vectors), BLOCK))
            units += [[*unit[:level], option, *unit[level + 1 :]] for option in options]
        return self.worst(np.array(units, np.int32), so_far, start)

    def open_cases(self, units: Choices, budgets: Floats) -> Iterator[Choices]:
        """One from each orbit of the cases that stay above the budgets, as `in_order` has them."""
        for run in self._runs(units, self.branches.start):
            for rows, bounds, lanes in self._leaves(run, budgets, Care(tries=1)):
                which, lane = np.nonzero(self._open(rows, bounds, lanes, budgets))
                prefix = np.tile(np.array(rows.prefix, np.int32), (len(lane), 1))
                last = self.branches.far.step(len(rows.prefix)).options[lane]
                yield self.branches.in_order(np.hstack([prefix, last, rows.choices[which]]))

    def _leaves(self, rows: Rows, goal: Floats, care: Care) -> Iterator[tuple[Rows, Table, Table]]:
        """The last steps that no earlier bound settles. The caller may raise `goal` meanwhile."""
        steps = self.branches.far
        if steps.is_last(rows.prefix):
            yield rows, *self._bounds(rows, goal, care)
            return
        step = steps.step(len(rows.prefix))
        if self._far.is_direct(rows.prefix) and self._far.ratio(rows.prefix) <= MAX_RATIO:
            is_open = self._open(rows, *self._bounds(rows, goal, Care(tries=1)), goal)
        else:
            is_open = rows.ties[:, None] & step.falls == 0
        for lane in np.flatnonzero(is_open.any(axis=0)):
            left = is_open[:, lane]
            prefix, ties = (*rows.prefix, *step.options[lane].tolist()), rows.ties[left]
            kept = rows.choices[left], ties & ~step.rises[lane], rows.kernel[left]
            child = Rows(prefix, *kept, rows.factors, rows.near)
            yield from self._leaves(child, goal, care)

    def _open(self, rows: Rows, bounds: Table, lanes: Table, goal: Floats) -> Table:
        """By row and child. One that is not canonical is covered by its least image."""
        falls = self.branches.far.step(len(rows.prefix)).falls
        is_settled = (bounds <= goal).all(axis=2).take(lanes, axis=1)
        return np.asarray(~is_settled & (rows.ties[:, None] & falls == 0))

    def _bounds(self, rows: Rows, goal: Floats, care: Care) -> tuple[Table, Table]:
        far, lanes = self._far.beyond(rows.prefix)
        coupler = Coupler(self._column, self._by_site, rows.factors, far, rows.near, goal)
        return coupler.bounds(rows.kernel, replace(care, goal=goal[0])), lanes

    def _runs(self, units: Choices, start: int) -> Iterator[Rows]:
        """One for each choice that precedes the last step of the near side."""
        known = units[:, : start + self.branches.near.starts[-1]]
        for run in np.split(units, 1 + np.flatnonzero(np.diff(known, axis=0).any(axis=1))):
            yield self._rows(run, start)

    def _rows(self, units: Choices, start: int) -> Rows:
        branches, column, near = self.branches, self._column, None
        prefix, choices = tuple(units[0, :start].tolist()), units[:, start:]
        kernel, weights = np.zeros((len(units), 3), np.int32), column.weights[None]
        kernel[:, :2] = np.arange(2 * len(units)).reshape(2, -1).T
        bundles = [*branches.far_bundles[:start], *branches.row_bundles]
        for bundle, options in zip(bundles, units.T, strict=True):
            if sites := self._in_root(bundle.touched):
                weights = weights * column.factors(bundle.options.floats, sites)[options]
        if branches.near.rest:
            near, lanes = self._behind(choices)
            weights = weights * near.weights.T[lanes]
            kernel[:, 2] = lanes
        if branches.pair:
            fields = np.arange(len(column.matrix))[:, None] == column.spins[:, 0]
        else:
            touched = graph_of(branches.task, branches.view).touched
            fields = column.factors(column.matrix, self._in_root(touched))
        factors = (weights * fields[branches.pairs_of(choices).T]).reshape(-1, column.size)
        return Rows(prefix, choices, branches.tree(start).ties(units), kernel, factors, near)

    def _behind(self, choices: Choices) -> tuple[Beyond, Table]:
        """The near side, by the root column's states, and each row's lane in it."""
        steps, column = self.branches.near, self._column
        head, levels = steps.starts[-1], steps.levels
        near, lanes = self._near.beyond(tuple(choices[0, :head].tolist()))
        states = steps.given.find(column.spins[:, column.sites])
        near = near._replace(weights=near.weights[states], place=near.place[np.ix_(states, states)])
        chosen = np.zeros(len(choices), np.intp)
        for level, options in zip(levels[head:], choices.T[head:], strict=False):
            chosen = chosen * level.size + options
        return near, lanes[chosen]

    def _in_root(self, sites: tuple[int, ...]) -> list[int]:
        root = self.branches.layout.far[0]
        return [self._column.sites[root.index(j)] for j in sites if j in root]
