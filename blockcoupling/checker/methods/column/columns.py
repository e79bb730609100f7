"""A block as a row of columns, and what a plan between two laws on one column costs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import inf, log2, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.classes import Indices, bundles_of
from blockcoupling.checker.criteria.base import Measure
from blockcoupling.checker.methods.column import _plans
from blockcoupling.checker.methods.states import Floats, Ints, Spins, States, unit, unit_options
from blockcoupling.checker.reading import hard_limit, limit, require
from blockcoupling.checker.statement import View

MAX_STATES = 2048  # as in csrc/checker/propose.h
MAX_ASSIGNMENTS = 2**20
MAX_END_ENTRIES = 2**25
MAX_RANGE_BITS = 950
WORK_A_CALL = 2**22
UNKNOWN = 2.0**10  # where a table starts: no coupling costs more, so a missed entry is safe


def split_into_columns(view: View) -> tuple[tuple[int, ...], ...]:
    problem, admissible = view.problem, []
    require(not problem.free, "the method column needs the torus")
    for axis in reversed(range(problem.lattice.dimension)):
        at = [problem.sites[j][axis] for j in view.sites]
        values = sorted(set(at))
        place = list(map(values.index, at))
        steps = (abs(place[i] - place[j]) for i, near in enumerate(view.neighbours) for j in near)
        if max(steps, default=0) <= 1 and all(len({at[j] for j in s}) == 1 for s in view.touches):
            admissible.append(tuple(tuple(j for j, x in enumerate(at) if x == v) for v in values))
    require(admissible, "the block has no admissible axis for the method column")
    return min(admissible, key=lambda columns: max(map(len, columns)))


def _bits(entries: list[int]) -> float:
    return log2(max(entries)) - log2(min(filter(None, entries), default=1))


@dataclass(frozen=True)
class TableByEnd:
    """One table for each boundary of the end column, in single precision, rounded up."""

    entries: NDArray[np.float32]  # flat: by two states and an end, then spare room for the kernel
    largest: float
    mean: Floats

    @classmethod
    def of(cls, size: int, ends: int, parts: Iterable[tuple[Any, Floats]]) -> "TableByEnd":
        """Each part is a place in the array by states and end, and its entries."""
        entries = np.full(size * size * ends + 64, UNKNOWN, dtype=np.float32)
        table = entries[:-64].reshape(size, size, ends)
        for place, part in parts:
            table[place] = part * (1 + 2.0**-22) + 2.0**-100
        return cls(entries, float(table.max()), table.mean(axis=2).astype(np.float64))


class Column(States):
    """One column, with the boundary sites that touch it, apart from the view's position."""

    def __init__(self, view: View, measures: tuple[Measure, ...], sites: tuple[int, ...]) -> None:
        model = view.problem.model
        # No product of the factors of a weight may underflow.
        span = view.edges * _bits([x for row in model.interaction for x in row])
        span += len(view.sites) * _bits(list(model.activity))
        hard_limit(span, MAX_RANGE_BITS, "bits between two weights in the method column")
        hard_limit(model.q ** len(sites), MAX_ASSIGNMENTS, "assignments of a column")
        super().__init__(view, sites)
        self.view, self.sites, self.size = view, sites, len(self.spins)
        hard_limit(self.size, MAX_STATES, "states of a column")
        self.bundles = [bundle for bundle in bundles_of(view) if bundle.sites[0] in sites]
        self.by_site, self._measure = len(measures) > 1, measures[0]
        self._inner = self.weight * unit(model.activity)[self.spins].prod(axis=1)
        self._factors = [self.touching(unit_options(b.options), b.sites) for b in self.bundles]
        self._numbers = self.numbered(self.spins, range(len(sites)))

        laws = 2 * (view.edges + len(view.sites)) + (len(view.sites) + 1) * MAX_STATES
        plan = 2 ** len(sites) * self.size if self.by_site else self.size**2 + self.size
        self._margin = (laws + 4 * plan) * 2.0**-49

    def touching(self, rows: Floats, sites: tuple[int, ...]) -> Floats:
        """For each row and state, the product of the row's entries at the spins of `sites`."""
        return np.asarray(rows[:, self.spins[:, list(map(self.sites.index, sites))]].prod(axis=2))

    def find(self, spins: Spins) -> Indices:
        """The numbers of these states."""
        return np.searchsorted(self._numbers, self.numbered(spins, range(len(self.sites))))

    def phi(self, options: Indices) -> Floats:
        """The weight of each state, for each row of options."""
        weight = np.tile(self._inner, (len(options), 1))
        for factors, chosen in zip(self._factors, options.T, strict=True):
            weight *= factors[chosen]
        return weight

    def completions(self, options: tuple[int, ...]) -> Indices:
        """Every way to give options to the bundles that `options` does not reach."""
        shape = [len(factors) for factors in self._factors[len(options) :]]
        count = prod(shape)
        limit(count * self.size, MAX_END_ENTRIES, "states times boundaries of an end column")
        given = np.tile(np.array(options, dtype=np.int64), (count, 1))
        return np.hstack([given, np.indices(shape).reshape(len(shape), count).T])

    def edges_from(self, other: "Column") -> Floats:
        """E, from the states of `other` to those of this column."""
        edges = np.ones((other.size, self.size))
        for i, site in enumerate(other.sites):
            near = tuple(j for j in self.sites if j in self.view.neighbours[site])
            edges *= self.touching(self.matrix, near)[other.spins[:, i]]
        return edges

    @cached_property
    def _hamming(self) -> Floats:
        differ = np.array([spins[:, None] != spins for spins in self.spins.T], dtype=np.float64)
        if self.by_site:
            return differ
        weights = [float(self._measure[j] / max(self._measure)) for j in self.sites]
        return np.asarray((differ * np.reshape(weights, (-1, 1, 1))).sum(axis=0, keepdims=True))

    def cost(self, *tables: Floats) -> Floats:
        """H plus the tables. By site, each site's measure is in only one of them."""
        return (
            np.concatenate([self._hamming, *tables]) if self.by_site else sum(tables, self._hamming)
        )

    @cached_property
    def _fibres(self) -> tuple[Ints, Ints]:
        """Those of proportional cancellation; none for one measure, whose plan is searched for."""
        height = len(self.sites) if self.by_site else 0
        subsets = [s for size in range(height) for s in combinations(range(height), size + 1)]
        return self.fibres([sum(1 << i for i in subset) for subset in subsets])[0][1:]

    def bounds(
        self,
        first: Floats,
        second: Floats,
        far: Floats,
        cost: Floats,
        extra: TableByEnd | None = None,
        *,
        goal: float = inf,
        alike: bool = True,
    ) -> Iterator[Floats]:
        """What csrc/checker/plans.h describes, a few items at a time to stay interruptible.

        `alike` says that the ends give similar laws, so that one plan may serve them all.
        """
        worst = cost.max(axis=(1, 2)) + (extra.largest if extra else 0)
        costs = cost, extra.entries if extra else None, worst, self._margin, *self._fibres
        typical = far.mean(axis=1) if alike and far.shape[1] > 1 else None
        guide = cost[0] + (extra.mean if extra else 0)
        step = max(1, WORK_A_CALL // (self.size * max(far.shape[1], self.size) * len(cost)))
        for start in range(0, len(first), step):
            ones, others = first[start : start + step], second[start : start + step]
            found = np.empty((len(ones), len(cost), far.shape[1]))
            _plans.bound(ones, others, far, *costs, guide, typical, goal, found)
            yield found
