"""What lies beyond a column: its weight and the cost of coupling it, for any partial boundary.

Only the least prefix of each orbit is computed, and only one pair of states in each orbit of its
stabiliser.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from blockcoupling.boundaries.tree import Choice
from blockcoupling.columns import _kernels
from blockcoupling.columns.coupler import ROUNDED_UP, Beyond, Care, Coupler
from blockcoupling.columns.steps import Steps
from blockcoupling.gibbs.law import Floats, Table
from blockcoupling.runner.store import Store

TABLE_BYTES = 640 << 20
SUMMARY_BYTES = 320 << 20
# Tables that others build on have a cost for each lane only if all of them fit in this.
KEPT_BYTES = 256 << 20
# Past this ratio, a table for many boundaries is the greatest of their own, rather than bounded.
MAX_TABLE_RATIO = 1.12


class Laws(NamedTuple):
    """As in `Beyond`, but `ratios` is by two states."""

    weights: Floats
    ratios: Table | None


class Costs(NamedTuple):
    costs: Table
    envelope: Table


class Sides:
    """Those of one task. `is_fine` spends more on plans, where the last per cent counts."""

    def __init__(self, by_site: bool, is_fine: bool) -> None:
        self.by_site, self.is_fine = by_site, is_fine
        self.tables, self.summaries = Store(TABLE_BYTES), Store(SUMMARY_BYTES)
        self._sides: dict[object, Side] = {}

    def side(self, steps: Steps) -> "Side":
        key = steps.strip, min(steps.last, len(steps.levels))
        return self._sides.get(key) or self._sides.setdefault(key, Side(self, steps))


def table_care(steps: Steps, is_fine: bool) -> Care:
    """Lanes share a plan only if they differ far enough away."""
    return Care(steps.starts[-1] >= steps.strip.touching(2 if is_fine else 1), is_optimal=is_fine)


class Side:
    def __init__(self, sides: Sides, steps: Steps) -> None:
        self.sides, self.steps, self.given = sides, steps, steps.given
        self.rest = sides.side(steps.rest) if steps.rest else None
        self._canonical = lru_cache(maxsize=256)(steps.canonical)

    def ratio(self, prefix: Choice) -> float:
        """The greatest of the `ratios` of `beyond(prefix)`, without its costs."""
        if self.steps.is_last(prefix):
            return 1.0
        ratios = self._laws(self._canonical(prefix)[0]).ratios
        assert ratios is not None
        return float(ratios.max())

    def is_direct(self, prefix: Choice) -> bool:
        """Whether its costs need no tables from further down than its children."""
        child = (*prefix, *self.steps.step(len(prefix)).options[0].tolist())
        return self.steps.is_last(child) or self._is_settled(prefix) or self._is_settled(child)

    def beyond(self, prefix: Choice, is_rough: bool = False) -> tuple[Beyond, Table]:
        """With a lane for each child of the prefix, and the place of each child among them.

        Rough lanes all have the greatest of their costs.
        """
        least, states, lanes = self._canonical(prefix)
        weights, ratios = self._laws(least)
        if ratios is not None:
            # Row 0 needs no ratio, so it carries the greatest.
            ratios = np.insert(ratios[(*self.given.pairs[:, 1:],)], 0, ratios.max())
        if is_rough:
            costs = Costs(*self.sides.summaries.get(self._envelope, least) * 2)
        else:
            costs = self.sides.tables.get(self._costs, least)
        place = self.given.place.take(states, axis=0).take(states, axis=1)
        return Beyond(weights[states], ratios, *costs, place), lanes

    def _laws(self, least: Choice) -> Laws:
        if self.steps.is_last(least):
            return self.sides.tables.get(self._exact_laws, least)
        return self.sides.summaries.get(self._joined_laws, least)

    def _exact_laws(self, prefix: Choice) -> Laws:
        if not self.rest:
            return Laws(np.ones((self.given.size, 1)), None)
        least, states, lanes = self.rest._canonical(prefix[self._skipped :])
        beyond = self.rest._laws(least).weights[states].take(self._tiled(prefix, lanes), axis=1)
        return Laws(_kernels.product(self._edges, beyond * self._fields(prefix)), None)

    def _joined_laws(self, prefix: Choice) -> Laws:
        centres, ratios = [], np.ones((self.given.size,) * 2, np.float32)
        for least, states, _ in map(self._canonical, self.steps.children(prefix)):
            centre, own = self.sides.summaries.get(self._outline, least)
            centres.append(centre[states])
            np.maximum(ratios, own.take(states, axis=0).take(states, axis=1), out=ratios)
        return Laws(np.column_stack(centres), ratios)

    def _outline(self, prefix: Choice) -> tuple[Floats, Table]:
        """Weights and ratios for all the boundaries under a prefix together."""
        weights, inner = self._laws(prefix)
        centre = weights.mean(axis=1)
        is_live = centre > 0
        shares = weights[is_live] / centre[is_live, None]
        shares /= np.maximum(shares.max(axis=0, initial=0), 2.0**-1000)
        # A share that is raised here has a ratio of 2^60 to another, so nothing is pruned.
        scaled = np.ones(weights.shape, np.float32)
        scaled[is_live] = np.maximum(shares, 2.0**-60)
        ratios = np.array([(row / scaled).max(axis=1) for row in scaled])
        ratios = np.maximum(ratios, ratios.T) * np.float32(ROUNDED_UP)
        return centre, ratios if inner is None else np.minimum(ratios * inner, 2.0**60)

    def _costs(self, prefix: Choice) -> Costs:
        by_site = self.sides.by_site
        if not self.rest:
            costs = np.zeros((self.given.pairs.shape[1], 0 if by_site else 1), np.float32)
        elif self.steps.is_last(prefix) or self._is_settled(prefix):
            costs = self._coupled(prefix, self.rest)
        else:
            parts = list(map(self._envelope_of, self.steps.children(prefix)))
            costs = np.max(parts, axis=0) if by_site else np.hstack(parts)
        return Costs(costs, costs if by_site else costs.max(axis=1, keepdims=True))

    def _is_settled(self, prefix: Choice) -> bool:
        """Whether each child fixes the next column's laws, closely enough."""
        steps, start = self.steps, len(prefix)
        if start < self._skipped or steps.stop(start) < steps.strip.touching(1) or not self.rest:
            return False
        return self.rest.ratio(prefix[self._skipped :]) <= MAX_TABLE_RATIO

    def _envelope_of(self, prefix: Choice) -> Table:
        least, states, _ = self._canonical(prefix)
        (envelope,) = self.sides.summaries.get(self._envelope, least)
        return np.asarray(envelope[self.given.place[(*states[self.given.pairs],)]])

    def _envelope(self, least: Choice) -> tuple[Table]:
        return (self.sides.tables.get(self._costs, least).envelope,)

    def _coupled(self, prefix: Choice, rest: "Side") -> Table:
        by_site, step = self.sides.by_site, self.steps.step(len(prefix))
        is_rough = (
            self.steps.is_last(prefix) and 4 * rest.steps.heads * rest.steps.entries > KEPT_BYTES
        )
        far, lanes = rest.beyond(prefix[self._skipped :], is_rough)
        lanes = self._tiled(prefix, lanes)
        far = far._replace(weights=far.weights.take(lanes, axis=1) * self._fields(prefix))
        if not by_site and far.costs.shape[1] > 1 and (np.diff(lanes) != 1).any():
            far = far._replace(costs=far.costs.take(lanes, axis=1))
        ties = self.steps.tree.ties(np.array([prefix], np.int32))[0]
        leaders, copies = self.given.orbits(int(ties))
        rows = np.zeros((len(leaders), 3), np.int32)
        rows[:, :2] = self.given.pairs.T[leaders]
        care = table_care(self.steps, self.sides.is_fine)
        if not self.steps.is_last(prefix):
            care = Care(is_optimal=care.is_optimal)
        bounds = Coupler(rest.given, by_site, self._edges, far).bounds(rows, care)
        found = bounds.max(axis=1) if by_site else np.ascontiguousarray(bounds[:, :, 0])
        if not copies:
            return found
        costs = np.empty((self.given.pairs.shape[1], found.shape[1]), np.float32)
        costs[leaders] = found
        for link, copied, images in copies:
            costs[copied] = costs[images] if by_site else costs[images].take(step.image(link), 1)
        return costs

    @cached_property
    def _skipped(self) -> int:
        """The number of bundles that the rest does not have."""
        return len(self.steps.levels) - (len(self.rest.steps.levels) if self.rest else 0)

    def _tiled(self, prefix: Choice, lanes: Table) -> Table:
        """The rest's lane for each of ours, which may also choose bundles that it does not have."""
        return np.tile(lanes, self.steps.step(len(prefix)).lanes // len(lanes))

    @cached_property
    def _edges(self) -> Floats:
        """From each given state to each of the next column."""
        assert self.rest
        given, column, sizes = self.given, self.rest.given, self.steps.strip.sizes
        edges = np.ones((given.size, column.size))
        for i, j in self.steps.strip.edges:
            if i < sizes[0] <= j:
                edges *= column.factors(given.matrix, [j - sizes[0]])[given.spins[:, i]]
        return edges

    @cached_property
    def _factors(self) -> list[Floats]:
        """For each bundle that touches the next column: by option and state."""
        assert self.rest
        strip, column = self.steps.strip, self.rest.given
        own = range(strip.sizes[0], sum(strip.sizes[:2]))
        return [
            column.factors(options.floats, [j - own.start for j in sites if j in own])
            for sites, options in strip.bundles[: strip.touching(1)]
        ]

    def _fields(self, prefix: Choice) -> Floats:
        """The next column's own weights, by state and lane, or in one column for all lanes."""
        assert self.rest
        options = [*([option] for option in prefix), *self.steps.step(len(prefix)).options.T]
        fields = self.rest.given.weights[None]
        for factors, chosen in zip(self._factors, options, strict=False):
            fields = fields * factors[chosen]
        return np.ascontiguousarray(fields.T)
