"""One pass over a job: replays stored rows, computes the rest in batches, and retries failures."""

import heapq
import io
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from blockcoupling.errors import InputError, RunError
from blockcoupling.runner import worker
from blockcoupling.runner.job import Batch, Format1Names, Job
from blockcoupling.runner.journal import Journal

ATTEMPTS = 3
LONGEST_BATCH = 2.0
BYTES_AHEAD = 64 << 20  # how far the workers may run ahead of a slow shard

# Given the seconds that a job has taken and has left, workers outside this process if they pay.
Offer = Callable[[float, float], worker.Workers | None]


class Dispatch:
    """Each shard still to be computed and yielded is in `_waiting`, `_flying` or `_ready`."""

    def __init__(self, job: Job, journal: Journal, threads: int, elsewhere: Offer | None) -> None:
        self._job, self._journal, self._elsewhere = job, journal, elsewhere
        self._workers = self._here = worker.Workers(threads)
        self._packed = io.BytesIO()
        if elsewhere:
            worker.WithoutSetUp(self._packed).dump(job.work)
        self._waiting: list[tuple[int, int]] = []
        self._flying: dict[Future[Batch], tuple[range, bool]] = {}
        self._ready: dict[int, Batch] = {}
        self._failures: Counter[int] = Counter()
        self._began = 0.0
        self._missing = self._computed = self._ready_bytes = 0
        self._size = 1  # shards in the next batch
        self._window = job.shards + 1  # batches that may be in flight, as far as losses go

    def run(self, format_1: Format1Names | None) -> Iterator[tuple[list[Any], int, int]]:
        """Consecutive results, with how many of them were reused, and how many on trust."""
        shard, stored = 0, self._journal.stored(self._job, format_1)
        stops = [row.stop for row in stored.values()]
        for start, stop in zip([0, *stops], [*stored, self._job.shards], strict=True):
            self._add(start, stop)
        while shard < self._job.shards:
            self._report()
            if (row := stored.pop(shard, None)) is None:
                results = self._await(shard)
                yield results, 0, 0
            elif len(results := row.read()[shard - row.start :]) == row.stop - shard:
                yield results, len(results), len(results) if row.on_trust else 0
            else:
                self._add(shard, row.stop)
                continue
            shard += len(results)

    def _add(self, start: int, stop: int) -> None:
        if start < stop:
            heapq.heappush(self._waiting, (start, stop))
            self._missing += stop - start

    def _await(self, shard: int) -> list[Any]:
        self._began = self._began or time.monotonic()
        while shard not in self._ready:
            while self._waiting and self._has_room(shard):
                self._submit(*heapq.heappop(self._waiting))
            done, _ = wait(self._flying, 0.05, FIRST_COMPLETED)
            self._workers.watch()
            for future in done:
                self._accept(future, *self._flying.pop(future))
            self._report()
        # A failure waits for its turn too, so any number of workers shows a consumer the same.
        batch = self._ready.pop(shard)
        if batch.stop == shard and batch.error:
            raise batch.error
        self._ready_bytes -= len(batch.results)
        return list(json.loads(batch.results))

    def _report(self) -> None:
        rate = self._computed / (time.monotonic() - self._began)
        self._journal.report(self._job, self._job.shards - self._missing, rate)

    def _has_room(self, awaited: int) -> bool:
        if self._waiting[0][0] > awaited and self._ready_bytes > BYTES_AHEAD:
            return False
        if self._workers is self._here and self._elsewhere:
            spent = time.monotonic() - self._began
            left = spent * (self._missing - 1) / max(self._computed, 1)
            self._workers = self._elsewhere(spent, left) or self._here
        # A batch waits behind each distant worker. A lone thread takes turns with the consumer.
        room = self._here.width if self._workers is self._here else 2 * self._workers.width
        return len(self._flying) < min(room, self._window)

    def _batch_seconds(self) -> float:
        """Longer as the pass ages: fewer messages and journal rows, and still little to lose."""
        age = time.monotonic() - self._began
        return min(max(self._workers.shortest_batch, age / 100), LONGEST_BATCH)

    def _submit(self, start: int, stop: int) -> None:
        # Batches shrink towards the end, so that the workers finish together.
        share = max(1, (self._job.shards - start) // (2 * self._workers.width))
        shards = range(start, min(stop, start + self._size, start + share))
        request = (self._job.threads, shards, 2 * self._batch_seconds())
        if self._workers is self._here:
            future = self._here.submit(worker.perform, self._job.work, *request)
        else:
            work = (worker.release(), self._packed.getvalue())
            future = self._workers.submit(worker.perform_packed, *work, *request)
        self._flying[future] = shards, self._window == 1
        if shards.stop < stop:
            heapq.heappush(self._waiting, (shards.stop, stop))

    def _accept(self, future: Future[Batch], shards: range, is_alone: bool) -> None:
        try:
            batch = future.result()
        except worker.WrongRelease:
            raise
        except Exception as loss:
            # One death can lose many batches. Starting slowly finds any shard that caused it.
            self._size = self._window = 1
            blame = RunError(self._workers.explain(loss)) if is_alone else None
            batch = Batch(shards.start, shards.start, error=blame)
        if count := batch.stop - batch.start:
            self._journal.record(self._job, batch)
            self._ready[batch.start] = batch
            self._ready_bytes += len(batch.results)
            self._computed += count
            self._missing -= count
            self._window += 1
            fitting = int(count * self._batch_seconds() / max(batch.seconds, 1e-9))
            self._size = max(1, min(fitting, count if count < len(shards) else 2 * self._size))
        if batch.error and (error := self._final_error(batch.stop, batch.error)):
            self._ready[batch.stop] = Batch(batch.stop, batch.stop, error=error)
        elif batch.stop < shards.stop:
            heapq.heappush(self._waiting, (batch.stop, shards.stop))

    def _final_error(self, shard: int, cause: Exception) -> Exception | None:
        """What to raise, or nothing if the shard deserves another attempt."""
        if isinstance(cause, InputError):
            return cause
        self._failures[shard] += 1
        error = RunError(f"{self._job.label}: shard {shard} failed {ATTEMPTS} times: {cause}")
        error.__cause__ = cause
        return error if self._failures[shard] >= ATTEMPTS else None
