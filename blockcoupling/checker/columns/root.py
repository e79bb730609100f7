"""The position's own column, between its two sides."""

from math import log2
from typing import NamedTuple

import numpy as np

from blockcoupling.checker.classes import Indices, classes_of
from blockcoupling.checker.columns.column import Pair
from blockcoupling.checker.columns.layout import Layout
from blockcoupling.checker.columns.plans import Beyond, Effort, Singles, bounds_of
from blockcoupling.checker.columns.side import Prefix, Side, Sides
from blockcoupling.checker.columns.strip import strip_of
from blockcoupling.checker.reading import hard_limit
from blockcoupling.checker.statement import View
from blockcoupling.checker.states import Floats, Ints, unit_matrix, unit_options

MAX_RANGE_BITS = 950


class Laws(NamedTuple):
    """Those of some cases, apart from the far side's R: arguments of `bounds_of`."""

    factors: Floats
    rows: Ints
    near: Beyond | None


def _bits(entries: list[int]) -> float:
    return log2(max(entries)) - log2(min(filter(None, entries), default=1))


class Root:
    """A case is a row of options for `bundles`: the pair, and then the view's own in their order.

    If the position also touches the next column, only the cases of one `pair` are taken.
    """

    def __init__(self, view: View, layout: Layout, pair: Pair, sides: Sides) -> None:
        model, columns, root = view.problem.model, layout.columns, layout.root
        # No product of the factors of a weight may underflow.
        span = view.edges * _bits([x for row in model.interaction for x in row])
        span += len(view.sites) * _bits(list(model.activity))
        hard_limit(span, MAX_RANGE_BITS, "bits between two weights in the method column")
        self.view, self.by_site, self.bundles = view, sides.by_site, classes_of(view).bundles
        self._sites = columns[root]

        def side(ahead: tuple[tuple[int, ...], ...], pair: Pair) -> tuple[Side, list[int]]:
            strip, numbers = strip_of(view, ahead, self.bundles, pair)
            # Lanes leave phi of this column alone. By site they share a table, so keep to the end.
            fixed = strip.touching(max(0, len(ahead) - 2) if self.by_site else 0)
            start = strip.fitting(len(numbers), layout.lanes) if layout.lanes else len(numbers)
            return sides.side(strip, len(numbers) - max(start, fixed), layout.fine), numbers

        self.far, self.far_bundles = side(columns[root:], pair)
        self.near, self.near_bundles = side(columns[root::-1], ())
        self.column = self.far.given

    def _local(self, sites: tuple[int, ...]) -> list[int]:
        return [self.column.sites[i] for i, j in enumerate(self._sites) if j in sites]

    def laws(self, cases: Indices) -> Laws:
        """The cases must agree on the near side's bundles before its last step."""
        column, model, near = self.column, self.view.problem.model, None
        rows = np.array(
            [*np.arange(2 * len(cases)).reshape(2, -1), 0 * cases[:, 0]], dtype=np.int32
        )
        weights = column.phi
        for bundle, chosen in zip(self.bundles, cases.T, strict=True):
            if sites := self._local(bundle.sites):
                weights = weights * column.effect(unit_options(bundle.options), sites)[chosen]
        if self.near.rest:
            options, head = cases[:, self.near_bundles], self.near.starts[-1]
            assert (options[:, :head] == options[0, :head]).all()
            near, lanes = self.near.beyond(tuple(options[0, :head].tolist()))
            rows[2] = lanes[self.near.step(head).lane(options[:, head:])]
            states = self.near.given.find(column.spins[:, column.sites])
            weights = weights * near.weights[states].T[rows[2]]
            near = near._replace(place=near.place[np.ix_(states, states)])
        if column.pair:
            position = np.eye(model.q)[:, column.spins[:, 0]]
        else:
            position = column.effect(unit_matrix(model), self._local(self.view.touched))
        pairs = np.array(self.bundles[0].options.spins)[cases[:, 0]]
        return Laws((position[pairs.T] * weights).reshape(-1, column.size), rows, near)

    def bounds(
        self, laws: Laws, prefix: Prefix, budgets: Floats, retries: int
    ) -> tuple[Singles, Indices]:
        """What `bounds_of` gives for the children of a far prefix, and the lane of each."""
        far, lanes = self.far.beyond(prefix)
        alone = len(lanes) == 1
        effort = Effort(not alone, alone, retries, budgets[0])
        found = bounds_of(self.column, self.by_site, *laws[:2], far, laws.near, effort, budgets)
        return found, lanes
