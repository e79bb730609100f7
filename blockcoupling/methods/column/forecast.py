"""What a proof would cost and what it would give, from running the kernels on a few rows."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from blockcoupling.gibbs.law import Table
from blockcoupling.methods.column import _kernels
from blockcoupling.methods.column.couplers import Costs, Influence, Laws
from blockcoupling.methods.column.layout import Shape, Strip, columns_of
from blockcoupling.methods.column.search import Cases
from blockcoupling.methods.column.shards import Recursion
from blockcoupling.methods.column.tables import CACHE_BYTES, CACHE_STAGES, Tables
from blockcoupling.methods.timing import Cost, timed
from blockcoupling.problem.task import Task

SAMPLE_LANES = 8 * _kernels.BLOCK
# A sample has about this many rows times lanes times states.
SAMPLE_WORK = 4 * 10**6
EXACT_SAMPLE_ROWS = 8
ALLOCATOR_FACTOR = 2  # measured: freed tables leave gaps that later ones do not fit
CALL_SECONDS = 7e-5  # Python's share of each stage and each tail


def estimate(task: Task) -> Cost:
    recursion = Recursion(task)
    tables, seconds, largest, stored, kept = recursion.tables, 0.0, 0, 0, 0
    for strip in dict.fromkeys(cases.root.strip for cases in recursion.roots):
        sample = _Sample(tables, strip)
        for length in range(len(strip.shapes) - 1):
            seconds += sample.step(length)
            for cases in recursion.roots:
                if (cases.root.strip, len(cases.ahead)) == (strip, length):
                    seconds += sample.root(cases)
            size, total = sample.memory(length)
            largest = max(largest, size)
            if tables.is_exact(strip, length):
                kept += total
            else:
                stored += total
    cached = min(stored, max(CACHE_BYTES, CACHE_STAGES.start * largest))
    actions = 6 * tables.group.order * recursion.roots[0].root.strip.largest_set(task.model.q)
    return Cost(seconds, ALLOCATOR_FACTOR * (kept + cached + 3 * largest) + actions)


def rehearse(task: Task, boundaries: Sequence[Sequence[int]]) -> list[float]:
    """At each position: the worst bound that a short climb from its boundary finds."""
    recursion, worst = Recursion(task, is_rough=True), dict[int, float]()
    for z, (root, _) in enumerate(recursion.positions):
        if root not in worst:
            worst[root] = _climb(recursion, z, tuple(boundaries[z]))
    return [worst[root] * float(max(task.weights)) for root, _ in recursion.positions]


def _climb(recursion: Recursion, position: int, boundary: tuple[int, ...]) -> float:
    """Over the spins around the two columns next to the position's, which matter most."""
    task, cases = recursion.task, recursion.roots[recursion.positions[position][0]]
    bound = cache(cases.worst_near)
    home = {j: c for c, sites in enumerate(columns_of(task) or ()) for j in sites}
    homes = [home[touched[0]] for touched in task.geometry.touches]
    near = [z for z, column in enumerate(homes) if abs(column - homes[position]) == 1]
    for z in near:
        trials = ((*boundary[:z], spin, *boundary[z + 1 :]) for spin in range(task.model.q))
        boundary = max(boundary, *trials, key=lambda one: bound(recursion.options(position, one)))
    return bound(recursion.options(position, boundary))


class _Sample:
    """True laws along one random head. Real tables take too long, so random costs stand in."""

    def __init__(self, tables: Tables, strip: Strip) -> None:
        self._tables, self._strip = tables, strip
        self._random = np.random.default_rng(0)
        self._end = tables.column(strip.shapes[-1])
        self._beyond = np.ones((self._end.size, min(SAMPLE_LANES, len(self._end.lanes))))

    def _stand_in(self, index: int, others: tuple[Shape, ...]) -> Costs:
        column, lanes = self._tables.column(self._strip.shapes[index]), self._beyond.shape[1]
        orbit = np.rint(4 * column.distance).astype(np.int32)
        if isinstance(self._tables.coupler, Influence):
            values = np.zeros((orbit.max() + 1, sum(len(shape.weights) for shape in others)))
        else:
            scale = np.arange(orbit.max() + 1)[:, None] / 8
            values = (scale * self._random.uniform(0.9, 1.1, (len(scale), lanes))).astype(
                np.float32
            )
        return Costs(values, orbit, np.zeros_like(orbit), np.arange(lanes, dtype=np.uint16)[None])

    def _rows(self) -> int:
        return max(2, min(512, SAMPLE_WORK // self._beyond.size))

    def step(self, length: int) -> float:
        """Seconds for all stages with heads of this length; the sample moves one column inward."""
        tables, strip, index = self._tables, self._strip, len(self._strip.shapes) - 2 - length
        column, following = (tables.column(strip.shapes[c]) for c in (index, index + 1))
        if length:
            field = following.weights(self._random.integers(following.options, size=1)).T
        else:
            field = following.weights(following.lanes[: self._beyond.shape[1]]).T
        weights, link = self._beyond * field, column.link(strip.links[index], following)
        exact = tables.is_exact(strip, length)
        rows = EXACT_SAMPLE_ROWS if exact else self._rows()
        x, y = self._random.integers(column.size, size=(2, rows))
        table = self._stand_in(index + 1, strip.shapes[index + 2 :])

        def run(count: int) -> float:
            laws = Laws(link[x[:count]], link[y[:count]], weights)
            return timed(tables.coupler.step, laws, following, table, exact)

        setup = run(1)
        entry = max(0, run(rows) - setup) / (rows - 1) / weights.shape[1]
        self._beyond = _kernels.extend(link, weights)
        stage = CALL_SECONDS + setup * len(self._end.lanes) / weights.shape[1]
        return float(entry * tables.entries(strip, length) + tables.heads(strip, length) * stage)

    def root(self, cases: Cases) -> float:
        """Seconds for the root's cases, given its tables."""
        coupler, rows = self._tables.coupler, self._rows()
        laws = cases.laws(
            self._random.integers(len(cases.pairs), size=rows),
            self._random.integers(cases.column.options, size=rows),
            self._beyond,
        )
        index, shapes = cases.root.column, self._strip.shapes
        table = self._stand_in(index, shapes[:index] + shapes[index + 1 :])
        so_far: Table = coupler.worst(laws, cases.column, table, None, np.zeros(1))
        each = timed(coupler.worst, laws, cases.column, table, None, so_far)
        row = each / rows * len(self._end.lanes) / self._beyond.shape[1]
        calls, rows = cases.count()
        return float(row * rows + CALL_SECONDS * calls)

    def memory(self, length: int) -> tuple[int, int]:
        """Bytes for the largest stage with a head of this length, and for all of them."""
        tables, lanes = self._tables, len(self._end.lanes)
        states = tables.column(self._strip.shapes[-2 - length]).size
        common = 8 * states * lanes + 12 * states**2
        if isinstance(tables.coupler, Influence):
            return common + 64 * states**2, tables.heads(self._strip, length) * common
        values = 4 * tables.entries(self._strip, length)
        return common + min(values, 2 * states**2 * lanes), tables.heads(
            self._strip, length
        ) * common + values
