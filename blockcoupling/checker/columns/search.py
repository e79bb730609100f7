"""Branch and bound: a partial boundary is settled by one bound, or else each of its children is."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import nextafter

import numpy as np

from blockcoupling.checker.classes import (
    ALL_TIED,
    Classes,
    Indices,
    count_choices,
    runs_of,
    ties_of,
)
from blockcoupling.checker.columns._plans import LANES
from blockcoupling.checker.columns.layout import Layout
from blockcoupling.checker.columns.root import Laws, Root
from blockcoupling.checker.columns.side import Prefix, Sides
from blockcoupling.checker.coverage import orbit_size
from blockcoupling.checker.families import Budgets
from blockcoupling.checker.reading import hard_limit, require
from blockcoupling.checker.statement import View

MAX_RATIO = 1.35  # past this a bound is not tried
LEAST_PREFIXES = 12


class Search:
    """A unit has the first bundles of the far side, and all that are not on the far side.

    The cases that stay open go to `settle`, which returns for how many it asked the prover. Without
    one, each gets tables of its own, which is the recursion as it is defined.
    """

    def __init__(
        self,
        view: View,
        layout: Layout,
        budgets: Budgets,
        sides: Sides,
        settle: Callable[[Indices], int] | None = None,
    ) -> None:
        self._settle, self._retries = settle or self._settle_alone, 1 if settle else LANES
        self._straddles = not set(view.touched) <= set(layout.columns[layout.root])
        self._root = cache(lambda pair: Root(view, layout, pair, sides))
        self._exact = cache(lambda p: Root(view, replace(layout, lanes=0, fine=True), p, sides))
        self.root = root = self._root((0, 1) if self._straddles else ())
        far, near, bundles = root.far_bundles, root.near_bundles, root.bundles

        fixed = root.far.strip.touching(0)
        for start in [fixed, *(start for start in root.far.starts[:-1] if start > fixed)]:
            first = [0, *far[:start]] if self._straddles else far[:start]
            self._prefixes = Classes([bundles[b] for b in first]).count
            if self._prefixes >= LEAST_PREFIXES:
                break
        rest = [b for b in (*range(1, len(bundles)), 0) if b not in (*first, *far, *near)]
        self._order, self._start = [*first, *near, *rest], start
        self._run_length = len(first) + root.near.starts[-1]
        self.units = Classes([bundles[b] for b in self._order])
        self.inner = [bundles[b] for b in far[start:]]
        hard_limit(count_choices(self.inner), 2**62, "boundaries of one side")

        amounts = list(budgets.values())
        if sides.by_site:
            ahead, behind = layout.columns[layout.root :], layout.columns[: layout.root][::-1]
            amounts = [amounts[j] for j in sum(ahead + behind, ())]
        else:
            amounts = [amounts[0] / max(view.problem.weights)]
        # Rounded down. No cost comes near 2**9, so a larger budget may be lowered to that.
        self._budgets = np.array([nextafter(float(min(b, Fraction(2**9))), 0) for b in amounts])

    def check(self, units: Indices) -> tuple[int, int]:
        covered, left = 0, list[Indices]()
        for run in runs_of(units, self._run_length):
            cases = np.zeros((len(run), len(self.root.bundles)), dtype=np.int64)
            cases[:, self._order] = run
            root = self._root(self._pair(cases))
            prefix = tuple(cases[0, root.far_bundles[: self._start]].tolist())
            tied = ties_of(self.units.bundles, run, ALL_TIED)
            covered += sum(self._cover(root, prefix, cases, tied, root.laws(cases), left).tolist())
        return covered, self._settle(np.concatenate(left)) if left else 0

    def _pair(self, cases: Indices) -> tuple[int, ...]:
        return self.root.bundles[0].options.spins[cases[0, 0]] if self._straddles else ()

    def _cover(
        self,
        root: Root,
        prefix: Prefix,
        cases: Indices,
        tied: Indices,
        laws: Laws,
        left: list[Indices],
    ) -> Indices:
        """For each case, how many of the ways to finish its prefix are settled or put in `left`.

        A canonical child stands for its orbit under the links that are still tied.
        """
        step, model = root.far.step(len(prefix)), root.view.problem.model
        chosen = root.far_bundles[len(prefix) :][: step.options.shape[1]]
        each = count_choices(root.far.strip.bundles[len(prefix) + len(chosen) :])
        is_last, met = root.far.is_last(prefix), np.zeros((len(cases), step.lanes), dtype=bool)
        lanes = np.arange(step.lanes)
        if root.far.is_direct(prefix) and root.far.ratio(prefix) <= MAX_RATIO:
            bounds, lanes = root.bounds(
                laws, prefix, self._budgets, self._retries if is_last else 1
            )
            met = np.asarray((bounds <= self._budgets).all(axis=2))
        covered = np.full(len(cases), step.lanes * each)
        (rows,) = np.nonzero(~met.all(axis=1))

        # Of the canonical children's orbits.
        sizes = np.zeros((len(rows), step.lanes), dtype=np.int64)
        for ties in set(tied[rows].tolist()):
            after, which = np.unique(ties & ~step.rising, return_inverse=True)
            index = np.array(
                [orbit_size(model, t) // orbit_size(model, ties) for t in after.tolist()]
            )
            sizes[tied[rows] == ties] = np.where(ties & step.falling, 0, index[which])
        is_open = (sizes > 0) & ~met[rows][:, lanes]
        covered[rows] = (sizes * ~is_open).sum(axis=1) * each
        if is_last:
            which, ends = np.nonzero(is_open)
            left.append(cases[rows[which]])
            left[-1][:, chosen] = step.options[ends]
            covered[rows] += (sizes * is_open).sum(axis=1)
            return covered
        for lane in np.flatnonzero(is_open.any(axis=0)):
            some, options = rows[is_open[:, lane]], step.options[lane].tolist()
            children, own = cases[some], laws._replace(rows=laws.rows[:, some])
            children[:, chosen] = options
            after = tied[some] & ~step.rising[lane]
            found = self._cover(root, (*prefix, *options), children, after, own, left)
            covered[some] += sizes[is_open[:, lane], lane] * found
        return covered

    def _settle_alone(self, cases: Indices) -> int:
        for case in cases[:, None]:
            root = self._exact(self._pair(case))
            prefix = tuple(case[0, root.far_bundles].tolist())
            bounds, _ = root.bounds(root.laws(case), prefix, self._budgets, 0)
            require(
                (bounds <= self._budgets).all(),
                f"the column coupling exceeds the upper bound at position {root.view.position}",
            )
        return 0

    def speed(self) -> tuple[float, float]:
        """The seconds for a unit and the units in a shard, roughly: pruning is not foreseen."""
        sizes, model = self.root.far.strip.sizes, self.root.view.problem.model
        states = min(model.q ** max(sizes), 2 * self.root.column.size * model.q)
        a_case = 3e-11 * states**2 if self.root.by_site else 3e-10 * states
        seconds = 1e-5 + count_choices(self.inner) * a_case / 3 ** max(0, len(sizes) - 4)
        # Families take turns within a prefix, while its tables are still kept.
        a_turn = min(4 / seconds, self.units.count / self._prefixes / 3)
        return seconds, min(max(256, 0.02 / seconds, a_turn), 2**21 / self.root.column.size)
