"""R and T of docs/columns.md, for the children of any partial boundary of one side.

A *prefix* has options for the first bundles, and its *children* add those of the next step. A link
keeps a weight or a cost if it is applied to the boundary and the states at once. So only the least
image of a prefix is computed, and only one row of its table in each orbit.
"""

from functools import cached_property, lru_cache

import numpy as np

from blockcoupling.checker.classes import Classes, Indices, least_images, ties_of
from blockcoupling.checker.columns.plans import UP, Beyond, Effort, Singles, bounds_of
from blockcoupling.checker.columns.strip import Step, Strip, step_of
from blockcoupling.checker.reading import limit
from blockcoupling.checker.states import Floats, unit_matrix, unit_options
from blockcoupling.runner.store import Store

UNKNOWN = 2.0**10  # where a table starts: no coupling costs more, so a missed entry is safe
MAX_ENTRIES = 2**29
# These trade time against tightness, and no bound rests on them.
MAX_RATIO = 1.12
KEPT_ENTRIES = 2**26

Prefix = tuple[int, ...]


class Sides:
    """All those of one certificate."""

    def __init__(self, by_site: bool) -> None:
        self.by_site, self.large, self.small = by_site, Store(640 << 20), Store(320 << 20)
        self._sides: dict[object, Side] = {}

    def side(self, strip: Strip, last: int, fine: bool) -> "Side":
        key = strip, min(last, len(strip.bundles)), fine
        return self._sides.get(key) or self._sides.setdefault(key, Side(self, *key))


class Side:
    def __init__(self, sides: Sides, strip: Strip, last: int, fine: bool) -> None:
        self.sides, self.strip, self.given, self.fine = sides, strip, strip.given, fine
        self.starts = strip.steps(last)
        self.rest = sides.side(strip.rest, last, fine) if strip.rest else None
        self._own = len(strip.bundles) - (len(strip.rest.bundles) if strip.rest else 0)
        self._least = lru_cache(maxsize=256)(self._least_image)

    def is_last(self, prefix: Prefix) -> bool:
        return len(prefix) >= self.starts[-1]

    def step(self, start: int) -> Step:
        stop = next((later for later in self.starts if later > start), None)
        return step_of(self.strip.bundles[start:stop])

    def ratio(self, prefix: Prefix) -> float:
        """`ratios[0]` of `beyond(prefix)`, without its costs."""
        ratios = None if self.is_last(prefix) else self._weights(self._least(prefix)[0])[1]
        return 1.0 if ratios is None else float(ratios.max())

    def is_direct(self, prefix: Prefix) -> bool:
        """Whether its costs need no tables from further down than its children."""
        child = (*prefix, *self.step(len(prefix)).options[0].tolist())
        return self.is_last(child) or self._fixes_next_laws(prefix) or self._fixes_next_laws(child)

    def beyond(self, prefix: Prefix, rough: bool = False) -> tuple[Beyond, Indices]:
        """With a lane for each child, and which that is. Rough lanes share their worst costs."""
        least, states, lanes = self._least(prefix)
        weights, ratios = self._weights(least)
        if ratios is not None:
            ratios = np.append(ratios.max(), ratios[(*self.given.pairs[:, 1:],)])
        if rough:
            costs = (worst := self.sides.small.get(self._worst, least)[0])
        else:
            costs, worst = self.sides.large.get(self._table, least)
        place = self.given.place[np.ix_(states, states)]
        return Beyond(weights[states], ratios, costs, worst, place), lanes

    def _least_image(self, prefix: Prefix) -> tuple[Prefix, Indices, Indices]:
        """And the images, under the same links, of the given states and of the lanes."""
        row, step = np.array([prefix], dtype=np.int64), self.step(len(prefix))
        least, links = least_images(self.strip.bundles, row, self.given.tied)
        states, lanes = np.arange(self.given.size), np.arange(step.lanes)
        for (link,) in links:
            states, lanes = self.given.images[link][states], step.image(link)[lanes]
        return tuple(least[0].tolist()), states, lanes

    def _children(self, prefix: Prefix) -> list[tuple[Prefix, Indices, Indices]]:
        return [self._least((*prefix, *more)) for more in self.step(len(prefix)).options.tolist()]

    # Weights

    def _weights(self, least: Prefix) -> tuple[Floats, Singles | None]:
        """By state and child; and the ratios, by two states, that serve all children."""
        if self.is_last(least):
            return self.sides.large.get(self._exact_weights, least)
        return self.sides.small.get(self._joined_weights, least)

    def _exact_weights(self, prefix: Prefix) -> tuple[Floats, None]:
        if not self.rest:
            return np.ones((self.given.size, 1)), None
        limit(
            self.given.size**2 * self.step(len(prefix)).lanes, 2 * MAX_ENTRIES, "entries of a table"
        )
        least, states, lanes = self.rest._least(prefix[self._own :])
        beyond = self.rest._weights(least)[0][np.ix_(states, self._repeated(prefix, lanes))]
        return self._edges @ (self._phi(prefix) * beyond), None

    def _joined_weights(self, prefix: Prefix) -> tuple[Floats, Singles]:
        weights, ratios = [], np.ones((self.given.size, self.given.size), dtype=np.float32)
        for least, states, _ in self._children(prefix):
            total, own = self.sides.small.get(self._summed_weights, least)
            weights.append(total[states])
            ratios = np.maximum(ratios, own[np.ix_(states, states)])
        return np.array(weights).T, ratios

    def _summed_weights(self, least: Prefix) -> tuple[Floats, Singles]:
        """One lane for all the boundaries under a prefix."""
        weights, within = self._weights(least)
        total = weights.sum(axis=1)
        live = total > 0  # no mass ever lies elsewhere
        shares = weights[live] / total[live, None]
        shares /= shares.max(axis=0, initial=2.0**-1000)
        # A share that is raised here has a ratio of 2^60 to another, and then no lane is used.
        rho = np.ones(weights.shape, dtype=np.float32)
        rho[live] = shares.clip(2.0**-60)
        ratios = np.array([(row / rho).max(axis=1) for row in rho]) * np.float32(UP * UP)
        ratios = np.maximum(ratios, ratios.T) * (1 if within is None else within)
        return total, ratios.clip(1, 2.0**60)

    # Costs

    def _table(self, least: Prefix) -> tuple[Singles, Singles]:
        """`costs` and `worst` of `Beyond`."""
        by_site, given = self.sides.by_site, self.given
        if not self.rest:
            costs = np.zeros((given.pairs.shape[1], int(not by_site)), dtype=np.float32)
        elif self.is_last(least) or self._fixes_next_laws(least):
            costs = self._recursion(least, self.rest)
        else:
            each = [
                self.sides.small.get(self._worst, child)[0][given.place[(*states[given.pairs],)]]
                for child, states, _ in self._children(least)
            ]
            costs = np.max(each, axis=0) if by_site else np.hstack(each)
        return costs, costs if by_site else costs.max(axis=1, keepdims=True)

    def _worst(self, least: Prefix) -> tuple[Singles]:
        return self.sides.large.get(self._table, least)[1:]

    def _fixes_next_laws(self, prefix: Prefix) -> bool:
        """Whether each child gives phi of the next column, and its R closely enough."""
        known = len(prefix) + self.step(len(prefix)).options.shape[1]
        if len(prefix) < self._own or known < self.strip.touching(1) or not self.rest:
            return False
        return self.rest.ratio(prefix[self._own :]) <= MAX_RATIO

    def _recursion(self, prefix: Prefix, rest: "Side") -> Singles:
        by_site, step, is_last = self.sides.by_site, self.step(len(prefix)), self.is_last(prefix)
        far, lanes = rest.beyond(prefix[self._own :], is_last and rest._is_large)
        lanes = self._repeated(prefix, lanes)
        far = far._replace(weights=far.weights[:, lanes] * self._phi(prefix))
        if not by_site and far.costs.shape[1] > 1:
            far = far._replace(costs=far.costs.take(lanes, axis=1))
        tied = ties_of(self.strip.bundles, np.array([prefix], dtype=np.int64), self.given.tied)
        leaders, copies = self.given.orbits(int(tied[0]))
        rows = np.array([*self.given.pairs[:, leaders], 0 * leaders], dtype=np.int32)
        alike = not is_last or len(prefix) >= self.strip.touching(2 if self.fine else 1)
        effort = Effort(shared=alike and step.lanes > 1, optimal=self.fine)
        found = bounds_of(rest.given, by_site, self._edges, rows, far, None, effort)
        found = found.max(axis=1) if by_site else np.ascontiguousarray(found[:, :, 0])
        if not copies:
            return found
        table = np.full((self.given.pairs.shape[1], found.shape[1]), UNKNOWN, dtype=np.float32)
        table[leaders] = found
        for link, copied, images in copies:
            table[copied] = (
                table[images] if by_site else table[images].take(step.image(link), axis=1)
            )
        return table

    @cached_property
    def _is_large(self) -> bool:
        """Whether its tables for the last step are too many to keep."""
        heads = Classes(list(self.strip.bundles[: self.starts[-1]])).count
        return heads * self.given.size**2 // 2 * self.step(self.starts[-1]).lanes > KEPT_ENTRIES

    # The next column

    def _repeated(self, prefix: Prefix, lanes: Indices) -> Indices:
        """The rest's lane for each child. A step may start with bundles that the rest lacks."""
        return np.tile(lanes, self.step(len(prefix)).lanes // len(lanes))

    @cached_property
    def _edges(self) -> Floats:
        """E, from the given states to those of the next column."""
        assert self.rest
        size, edges = self.strip.sizes[0], np.ones((self.given.size, self.rest.given.size))
        for i, j in self.strip.edges:
            if i < size <= j:
                spins = np.ix_(self.given.spins[:, i], self.rest.given.spins[:, j - size])
                edges *= unit_matrix(self.strip.model)[spins]
        return edges

    def _phi(self, prefix: Prefix) -> Floats:
        """By state and child, or in one column if the children agree on it."""
        assert self.rest
        column, (start, size) = self.rest.given, self.strip.sizes[:2]
        options = [*([option] for option in prefix), *self.step(len(prefix)).options.T]
        phi = column.phi[None]
        for bundle, chosen in zip(
            self.strip.bundles[: self.strip.touching(1)], options, strict=False
        ):
            sites = [j - start for j in bundle.sites if start <= j < start + size]
            phi = phi * column.effect(unit_options(bundle.options), sites)[chosen]
        return phi.T
