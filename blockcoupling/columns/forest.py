"""The trees of all a task's views, in shards, and the tasks that have such trees."""

import itertools
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from blockcoupling.boundaries.families import Family, families_of, level_of, pair_options
from blockcoupling.boundaries.tree import BoundaryTree, Choices, Node
from blockcoupling.columns import work
from blockcoupling.columns.branches import Branches, is_straddling
from blockcoupling.columns.layout import Hint, layout_of
from blockcoupling.columns.search import Search
from blockcoupling.columns.side import Sides
from blockcoupling.gibbs.orbits import orbits_of
from blockcoupling.gibbs.spins import links_of
from blockcoupling.problem.task import Task

LANES = (2048, 512, 128, 32)
SHARD_WORK = 10**9
SHARD_STATES = 1 << 21  # rows times states
BATCH_CASES = 1 << 16
MAX_ASSIGNMENTS = 1 << 14
MAX_STATES = 1024
MAX_TABLE_ENTRIES = 1 << 28
MAX_SHARDS = 10**7
# The rounding bound in docs/columns.md assumes these two.
MAX_EDGES = 4096
MAX_RANGE_BITS = 900


@dataclass(frozen=True)
class Shard:
    """The rows `start` to `stop - 1` under a prefix of one tree."""

    tree: int
    prefix: Node
    start: int
    stop: int


@lru_cache(maxsize=16)
def trees_of(task: Task) -> list[Branches]:
    """Short far sides come first, as the long ones build on their tables."""
    roots = dict.fromkeys(
        (family.view, family.pair if is_straddling(task, family.view) else None)
        for family in families_of(task)
    )
    choices = ([Branches(task, view, pair, lanes) for view, pair in roots] for lanes in LANES)
    trees = min(choices, key=lambda trees: work.work_of(trees, is_fine=False))
    return sorted(trees, key=lambda tree: len(tree.far.strip.weights))


class Forest:
    """Threads share its tables, and a worker in another process builds its own."""

    def __init__(self, task: Task, is_fine: bool) -> None:
        self.task, self.is_fine, self.trees = task, is_fine, trees_of(task)
        sides = Sides(task.by_site, is_fine)
        for store in sides.tables, sides.summaries:
            weakref.finalize(self, store.clear)
        self.searches = [Search(tree, sides) for tree in self.trees]
        self.unit = Fraction(1) if task.by_site else max(task.weights)  # of the searches' bounds

    def __reduce__(self) -> tuple[Any, ...]:
        return Forest, (self.task, self.is_fine)

    @cached_property
    def shards(self) -> list[Shard]:
        """Those with the same far side and prefix follow each other, since they share tables."""
        by_side: dict[object, list[Shard]] = {}
        for number, tree in enumerate(self.trees):
            shards, size = by_side.setdefault(tree.far, []), _shard_rows(tree)
            for prefix in tree.prefixes():
                rows = tree.units.count(prefix)
                ends = [rows * part // -(-rows // size) for part in range(-(-rows // size) + 1)]
                shards += [Shard(number, prefix, *span) for span in itertools.pairwise(ends)]
        return [s for shards in by_side.values() for s in sorted(shards, key=_by_prefix)]

    @property
    def hints(self) -> tuple[Hint, ...]:
        """For each orbit of views."""
        trees = {tree.view: tree for tree in self.trees}
        chosen = (trees[orbit.view] for orbit in orbits_of(self.task))
        return tuple(Hint(t.layout.columns, t.layout.root, t.lanes, self.is_fine) for t in chosen)

    def units(self, shard: Shard) -> Choices:
        return self.trees[shard.tree].units.leaves(shard.prefix, shard.start, shard.stop)

    def open_cases(
        self, shard: Shard, budgets: Mapping[Family, Sequence[Fraction]]
    ) -> Iterator[tuple[Family, Choices]]:
        """In batches, those that stay above the budgets of their view's families."""
        search, (first, *_) = self.searches[shard.tree], budgets
        amounts = [budgets[first][j] for j in (search.sites if self.task.by_site else [0])]
        goal = np.nextafter([float(min(x / self.unit, Fraction(1 << 20))) for x in amounts], 0)
        waiting: list[Choices] = []
        for cases in itertools.chain(search.open_cases(self.units(shard), goal), [None]):
            waiting += [] if cases is None else [cases]
            if waiting and (cases is None or sum(map(len, waiting)) >= BATCH_CASES):
                yield from _by_family(list(budgets), np.concatenate(waiting))
                waiting.clear()


def _by_family(families: list[Family], cases: Choices) -> Iterator[tuple[Family, Choices]]:
    """Canonical images of cases that are given as a pair and then a view's options."""
    model = families[0].task.model
    links, pairs = links_of(model), pair_options(model.q)
    tree = BoundaryTree((1 << len(links)) - 1, [level_of(links, pairs), *families[0].tree.levels])
    least = tree.least(cases)[0]
    for family in families:
        own = least[least[:, 0] == pairs.spins.index(family.pair), 1:]
        for start in range(0, len(own), BATCH_CASES):
            yield family, own[start : start + BATCH_CASES]


def _by_prefix(shard: Shard) -> tuple[int, ...]:
    return shard.prefix.choice


def _shard_rows(tree: Branches) -> int:
    rows = SHARD_WORK * tree.units.count(tree.units.root) // (1 + work.rows_work(tree))
    return min(max(rows, 256), SHARD_STATES // tree.far.given.size)


def obstacle(task: Task) -> str | None:
    """Why the columns are past a limit, if so."""
    if task.model.q < 2:
        return "needs at least two spins"
    columns = (c for orbit in orbits_of(task) for c in layout_of(task, orbit.view).columns)
    if task.model.q ** max(map(len, columns)) > MAX_ASSIGNMENTS:
        return f"takes columns with at most {MAX_ASSIGNMENTS} assignments"
    return _too_uneven(task) or next(filter(None, map(_too_large, trees_of(task))), None)


def _too_large(tree: Branches) -> str | None:
    for side in work.sides_of(tree):
        if (states := side.given.size) > MAX_STATES:
            return f"takes columns of at most {MAX_STATES} states, and here one has {states}"
        if (entries := side.entries) > MAX_TABLE_ENTRIES:
            return (
                f"takes tables of at most {MAX_TABLE_ENTRIES} entries, and here one has {entries}"
            )
    if tree.units.count(tree.units.root) > MAX_SHARDS * _shard_rows(tree):
        return "has too many boundaries to go through on this block"
    return None


def _too_uneven(task: Task) -> str | None:
    """Every positive weight must be a normal double."""
    model = task.model

    def spread(values: tuple[int, ...]) -> int:
        return (max(values) or 1) ** 8 // min(filter(None, values), default=1) ** 8

    for part in task.parts:
        edges = len(part.geometry.edges) + sum(map(len, part.geometry.touches))
        if edges > MAX_EDGES:
            return f"takes blocks that meet at most {MAX_EDGES} edges"
        # Eighths of a bit, rounded up.
        eighths = edges * spread(sum(model.integer_interaction, ())).bit_length()
        eighths += len(part.sites) * spread(model.integer_activity).bit_length()
        if eighths > 8 * MAX_RANGE_BITS:
            return f"needs the weights of all configurations within a factor of 2^{MAX_RANGE_BITS}"
    return None
