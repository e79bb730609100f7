"""The tables of the recursion, built from the far end inward and shared between threads."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from blockcoupling.boundaries.tree import BoundaryTree, Level
from blockcoupling.gibbs.law import Table
from blockcoupling.gibbs.spins import Choice, SpinGroup, least_image, pair_orbits
from blockcoupling.methods.column import _kernels
from blockcoupling.methods.column.couplers import Costs, Influence, Laws, Transport
from blockcoupling.methods.column.factors import Column
from blockcoupling.methods.column.layout import Shape, Strip
from blockcoupling.problem.task import Task

CACHE_BYTES = 2**28
CACHE_STAGES = range(12, 512)
ROUGH_STAGES = 6  # a climb stays near one head, and what it frees the proof's threads cannot use
# Entries times pairs of states, for which optimal plans take about a second.
QUICK_EXACT_WORK = 5 * 10**8
EXACT_SHARE = 300  # an optimal plan costs about a hundred times a shared one
EXACT_ROWS = 32
SHARED_ROWS = 4096

T = TypeVar("T")


class _Once(Generic[T]):
    """A value that the first thread to ask for it computes."""

    def __init__(self, compute: Callable[[], T]) -> None:
        self._compute: Callable[[], T] | None = compute
        self._lock = threading.Lock()

    def get(self) -> T:
        with self._lock:
            if self._compute:
                self._value = self._compute()
                self._compute = None
            return self._value

    def attempt(self) -> None:
        """Compute it, unless another thread is at it."""
        if not self._lock.locked():
            self.get()


@dataclass(frozen=True)
class Stage:
    """What one column needs of those beyond it: R[state, lane] and T."""

    beyond: Table
    table: Costs

    @property
    def bytes(self) -> int:
        return self.beyond.nbytes + self.table.values.nbytes + 3 * self.table.orbit.nbytes


class _Build:
    """A stage in batches of rows, so that every thread that waits for it can help."""

    def __init__(self, batches: list[_Once[Table]], finish: Callable[[Table], Stage]) -> None:
        self._batches, self._finish = batches, finish
        self._stage = _Once(self._assemble)

    def _assemble(self) -> Stage:
        values = np.concatenate([batch.get() for batch in self._batches])
        self._batches = []
        return self._finish(values)

    def stage(self) -> Stage:
        for batch in self._batches:
            batch.attempt()
        return self._stage.get()


class Tables:
    """A head lists the options of the columns before a strip's last, from the far end inward.

    The last column's options are the lanes. Only the least head of each orbit gets a stage.
    With `is_rough`, lanes always share their plans, which is quicker and a little worse.
    """

    def __init__(self, task: Task, strip: Strip, is_rough: bool) -> None:
        self.model, self._is_rough = task.model, is_rough
        self.coupler = Influence() if task.by_site else Transport()
        self.group = SpinGroup(self.model, strip.largest_set(self.model.q))
        self._columns: dict[Shape, Column] = {}
        self._builds: dict[tuple[Strip, Choice], _Once[_Build]] = {}
        self._bytes: OrderedDict[tuple[Strip, Choice], int] = OrderedDict()
        self._held = 0
        self._entries: dict[tuple[Strip, int], int] = {}
        self._lock = threading.Lock()

    def column(self, shape: Shape) -> Column:
        with self._lock:
            if shape not in self._columns:
                self._columns[shape] = Column(self.model, shape, self.group)
            return self._columns[shape]

    def head_columns(self, strip: Strip, length: int) -> list[Column]:
        return [self.column(strip.shapes[-2 - i]) for i in range(length)]

    def head_actions(self, strip: Strip, length: int) -> list[Table]:
        return [column.option_images for column in self.head_columns(strip, length)]

    def count(self, levels: list[Level]) -> int:
        """The orbits of choices at these levels."""
        tree = BoundaryTree(self.group.links, levels)
        return tree.count(tree.root)

    def heads(self, strip: Strip, length: int) -> int:
        """The number of stages with heads of this length."""
        return self.count([column.option_level for column in self.head_columns(strip, length)])

    def entries(self, strip: Strip, length: int) -> int:
        """Roughly how many entries those stages have together."""
        if (strip, length) not in self._entries:
            *head, column = self.head_columns(strip, length + 1)
            levels = [*(other.option_level for other in head), *[column.state_level] * 2]
            lanes = len(self.column(strip.shapes[-1]).lanes)
            self._entries[strip, length] = self.count(levels) * lanes // 2
        return self._entries[strip, length]

    def is_exact(self, strip: Strip, length: int) -> bool:
        """Optimal plans pay in small tables, and in those that many larger ones are built on."""
        if self._is_rough or isinstance(self.coupler, Influence):
            return False
        entries, pairs = self.entries(strip, length), self.column(strip.shapes[-1]).size ** 2
        largest = self.entries(strip, len(strip.shapes) - 2)
        return entries * pairs <= QUICK_EXACT_WORK or EXACT_SHARE * entries <= largest

    def stage(self, strip: Strip, head: Choice) -> Stage:
        key = strip, head
        with self._lock:
            build = self._builds.setdefault(key, _Once(partial(self._start, strip, head)))
        stage = build.get().stage()
        if not self.is_exact(strip, len(head)):  # exact stages are few and dear, so they stay
            self._note_use(strip, head, stage.bytes)
        return stage

    def _note_use(self, strip: Strip, head: Choice, size: int) -> None:
        with self._lock:
            self._held += size - self._bytes.get((strip, head), 0)
            self._bytes[strip, head] = size
            # The stages further out will be needed for this one's neighbours.
            for length in range(len(head) + 1):
                if (strip, head[:length]) in self._bytes:
                    self._bytes.move_to_end((strip, head[:length]))
            most = ROUGH_STAGES if self._is_rough else CACHE_STAGES.stop
            while len(self._bytes) > most or (
                len(self._bytes) > CACHE_STAGES.start and self._held > CACHE_BYTES
            ):
                oldest, freed = self._bytes.popitem(last=False)
                self._builds.pop(oldest, None)
                self._held -= freed

    def _start(self, strip: Strip, head: Choice) -> _Build:
        index = len(strip.shapes) - 2 - len(head)
        column, following, end = (self.column(strip.shapes[c]) for c in (index, index + 1, -1))
        if head:
            further = self.stage(strip, head[:-1])
            weights = further.beyond * following.weights(np.array(head[-1:])).T
            table = further.table
        else:
            weights, table = end.lane_weights(), self.coupler.nothing_beyond(end)
        link = column.link(strip.links[index], following)
        beyond = _kernels.extend(link, weights)
        _, stabiliser = least_image(self.group.elements, self.head_actions(strip, len(head)), head)
        pairs, orbit, mover = pair_orbits(stabiliser, column.state_images)
        pairs = np.concatenate([[[0, 0]], pairs])
        exact = self.is_exact(strip, len(head))

        def batch(rows: Table) -> Table:
            laws = Laws(link[rows[:, 0]], link[rows[:, 1]], weights)
            return self.coupler.step(laws, following, table, exact)

        size = EXACT_ROWS if exact or isinstance(self.coupler, Influence) else SHARED_ROWS
        batches = [_Once(partial(batch, pairs[i : i + size])) for i in range(0, len(pairs), size)]
        return _Build(batches, partial(_stage, beyond, orbit, mover, end.lane_images))


def _stage(beyond: Table, orbit: Table, mover: Table, lane_images: Table, values: Table) -> Stage:
    values[0] = 0  # equal columns are followed by equal columns
    return Stage(beyond, Costs(values, orbit, mover, lane_images))
