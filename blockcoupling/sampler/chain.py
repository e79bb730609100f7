"""The chain of a problem on one region: runs any range of its steps, on any number of threads."""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce

import numpy as np

from blockcoupling.criteria.problem import Problem
from blockcoupling.problem.periods import Periods, normal_forms, residue
from blockcoupling.problem.task import Task
from blockcoupling.sampler._chain import Moves
from blockcoupling.sampler.draw import Draw
from blockcoupling.sampler.program import Indices, indices
from blockcoupling.sampler.region import Footprint, Region, Spins

# In units of `Draw.cost`: a call into C stays short enough to interrupt, and a thread needs enough
# work to repay waking it.
CALL_COST = 1 << 28
THREAD_COST = 1 << 21
# Random update shares out its moves on one thread, which cheaper moves would not repay.
LEAST_SHARED_COST = 400
STRIP_BLOCKS = 16
MAX_STRIPS = 255

# Calls into C that may run at once, and their number of moves.
Round = tuple[list[Callable[[], None]], int]


def key_of(seed: int, run: int = 0) -> int:
    """Where a run starts in the generator's cycle. Nearby seeds give unrelated keys."""
    return int(np.random.SeedSequence(seed, spawn_key=[run]).generate_state(1, np.uint64)[0])


class Chain:
    """A step is a scan of `phases`, or one move of random update. Nothing here asks if it mixes.

    A phase is the number of a block, and places for it that neither meet nor touch. Random update
    has all its places in one, and lists none on a torus.
    """

    def __init__(self, problem: Problem, shape: Sequence[int], coupled: bool = False) -> None:
        task, self.is_random = problem.task, problem.criterion.updates_at_random
        self.problem, self.region = problem, Region(task, shape)
        self.draws = [Draw(block, coupled) for block in task.parts]
        self.footprints = [Footprint(self.region, block) for block in task.parts]
        self.phases = list(self._phases())
        self.places = np.concatenate([places for _, places in self.phases])
        self.choices = len(self.places) or self.region.size // self.region.cell_size
        self.moves_per_step = 1 if self.is_random else self.choices
        self.runs = [
            Moves(draw, footprint, self.places, self.is_random)
            for draw, footprint in zip(self.draws, self.footprints, strict=True)
        ]

    def _phases(self) -> Iterator[tuple[int, Indices]]:
        task, criterion, first = self.problem.task, self.problem.criterion, self.footprints[0]
        if self.is_random:
            (anywhere,) = normal_forms(task.lattice.dimension, 1)
            yield (
                0,
                first.places[first.translates(anywhere)] if self.region.is_free else indices([]),
            )
        elif schedule := criterion.schedule:
            # The shapes of one phase commute, so they can go one after another.
            for phase in schedule.phases:
                for block in sorted({move.block for move in phase}):
                    own, offsets = self.footprints[block], [at for b, at in phase if b == block]
                    used = (own.translates(schedule.periods, offset) for offset in offsets)
                    yield block, own.places[reduce(np.logical_or, used)]
        else:
            tiles = first.phases(criterion.tiling or _sparsest_cover(task))
            yield from ((0, places) for places in tiles if len(places))

    def moves(self, steps: int, source: random.Random) -> Iterator[tuple[int, int]]:
        """The block and the place of each move, for callers that make them one by one."""
        for _ in range(steps):
            if self.is_random:
                k = source.randrange(self.choices)
                yield 0, int(self.places[k]) if len(self.places) else k * self.region.cell_size
            else:
                yield from ((block, p) for block, places in self.phases for p in places.tolist())

    def advance(
        self,
        spins: Spins,
        key: int,
        steps: range,
        workers: int = 1,
        done: Callable[[int], object] = bool,
    ) -> None:
        """Make the steps with these numbers. `done` hears of each batch of finished moves."""
        rounds = self._at_random if self.is_random else self._scan
        with ThreadPoolExecutor(workers) as pool:
            for (own, *others), count in rounds(spins, key, steps, workers):
                running = [pool.submit(call) for call in others]
                own()
                for future in running:
                    future.result()
                done(count)

    def _scan(self, spins: Spins, key: int, steps: range, workers: int) -> Iterator[Round]:
        first = steps.start * self.moves_per_step
        for _, (block, places) in itertools.product(steps, self.phases):
            run, cost, end = self.runs[block].run, self.draws[block].cost, first + len(places)
            threads = max(1, min(workers, len(places) * cost // THREAD_COST))
            while count := min(end - first, threads * max(8, CALL_COST // cost)):
                ends = itertools.pairwise(first + count * k // threads for k in range(threads + 1))
                yield [partial(run, spins, key, start, stop - start) for start, stop in ends], count
                first += count

    def _at_random(self, spins: Spins, key: int, steps: range, workers: int) -> Iterator[Round]:
        """Moves near the strips' borders run alone, and the longer a round the more are near."""
        moves, cost, per_call = self.runs[0], self.draws[0].cost, CALL_COST // self.draws[0].cost
        per_round = min(self.region.size // (2 * len(self.problem.task.sites)), workers * per_call)
        strips = self.region.sides[0] // (STRIP_BLOCKS * int(self.footprints[0].extent[0]))
        strips = min(workers, strips, MAX_STRIPS, per_round * cost // THREAD_COST)
        is_shared = strips > 1 and cost >= LEAST_SHARED_COST
        size = max(8, per_round if is_shared else per_call)
        for first in steps[::size]:
            count = min(size, steps.stop - first)
            run = partial(moves.run, spins, key, first, count)
            if is_shared:
                owners = moves.share(key, first, count, strips)
                yield [partial(run, owners, strip) for strip in range(strips)], 0
                run = partial(run, owners, strips)
            yield [run], count


def _sparsest_cover(task: Task) -> Periods:
    """For a theorem that allows any translates: a tiling if there is one, and the least sheared."""
    axes, kinds = task.lattice.dimension, task.lattice.cell_size
    return next(
        periods
        for cells in range(len(task.sites) // kinds, 0, -1)
        for periods in sorted(normal_forms(axes, cells), key=lambda p: np.triu(p, 1).sum())
        if len({residue(site, periods) for site in task.sites}) == cells * kinds
    )
