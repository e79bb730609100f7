"""One pass over a job: cuts batches, retries failures, and puts the results back in order."""

import heapq
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from blockcoupling.errors import InputError, RunError
from blockcoupling.runner import remote
from blockcoupling.runner.batch import Batch, WrongRelease, perform
from blockcoupling.runner.executors import Threads, Workers
from blockcoupling.runner.job import Job
from blockcoupling.runner.session import Session

ATTEMPTS = 3
LONGEST_BATCH = 2.0
# How far the workers may run ahead of a slow shard.
BATCHES_AHEAD_PER_WORKER = 100
BYTES_AHEAD = 64 << 20

# Given the seconds that a job has taken and has left, workers outside this process if they pay.
Offer = Callable[[float, float], Workers | None]


class Dispatch:
    """Each shard from `_next` on is in one of `_waiting`, `_flying` and `_ready`."""

    def __init__(self, job: Job, session: Session, threads: int, elsewhere: Offer | None) -> None:
        self._job, self._session, self._elsewhere = job, session, elsewhere
        self._here = Threads(threads)
        self._packed_work = remote.packed(job.work) if elsewhere else b""
        self._workers: Workers = self._here
        self._stored = session.stored(job)
        self._row = next(self._stored, None)
        self._waiting = [(0, job.shards)]
        self._flying: dict[Future[Batch], tuple[range, bool]] = {}
        self._ready: dict[int, Batch] = {}
        self._failures: Counter[int] = Counter()
        self._next = self._ready_bytes = self._reused = self._computed = 0
        self._size = 1  # shards in the next batch
        self._window = job.shards + 1  # batches that may be in flight, as far as losses go
        self._began = time.monotonic()

    def results(self) -> Iterator[Any]:
        try:
            while self._next < self._job.shards:
                self._fill()
                self._collect()
                if batch := self._ready.pop(self._next, None):
                    yield from self._take(batch)
        finally:
            if self._workers is self._here:  # the others have passed their calls on
                for future in self._flying:
                    future.cancel()

    def _take(self, batch: Batch) -> list[Any]:
        # A failure waits for its turn too: a consumer that stops before it sees the same thing
        # with any number of workers.
        if batch.start == batch.stop and batch.error:
            raise batch.error
        results: list[Any] = json.loads(batch.results)
        if len(results) != batch.stop - batch.start:
            raise RunError(f"{self._job.label}: a reply holds the wrong number of results")
        skipped, self._next = self._next - batch.start, batch.stop
        self._ready_bytes -= len(batch.results)
        return results[skipped:]

    def _fill(self) -> None:
        """Keep every worker busy, with one more batch waiting behind it."""
        while self._waiting:
            start, stop = self._waiting[0]
            is_far = len(self._ready) > BATCHES_AHEAD_PER_WORKER * self._workers.width
            if start > self._next and (is_far or self._ready_bytes > BYTES_AHEAD):
                return
            row = self._row if stop == self._job.shards else None  # retries lie before it
            if row and row.start <= start:
                reached = self._replay(row, start)
            elif self._has_room(start):
                reached = self._submit(start, row.start if row else stop)
            else:
                return
            heapq.heappop(self._waiting)
            if reached < stop:
                heapq.heappush(self._waiting, (reached, stop))

    def _replay(self, row: Batch, start: int) -> int:
        self._row = next(self._stored, None)
        if row.stop > start:
            self._hold(start, row)
            self._reused += row.stop - start
            self._session.count_reuse(row, row.stop - start)
        if not self._computed:
            self._began = time.monotonic()
        return max(start, row.stop)

    def _has_room(self, start: int) -> bool:
        if self._workers is self._here and self._elsewhere:
            spent = time.monotonic() - self._began
            left = spent * (self._job.shards - start - 1) / max(self._computed, 1)
            self._workers = self._elsewhere(spent, left) or self._here
        if self._workers is self._here and self._here.width == 1:
            # Work in this process may share caches with the consumer, so they take turns.
            return not self._flying and self._next not in self._ready
        return len(self._flying) < min(2 * self._workers.width, self._window)

    def _batch_seconds(self) -> float:
        """Longer as the run ages: fewer messages and journal rows, and still little to lose."""
        age = time.monotonic() - self._began
        return min(max(self._workers.shortest_batch, age / 100), LONGEST_BATCH)

    def _submit(self, start: int, stop: int) -> int:
        job, workers = self._job, self._workers
        # Batches shrink towards the end, so that the workers finish together.
        share = max(1, (job.shards - start) // (2 * workers.width))
        shards = range(start, min(stop, start + self._size, start + share))
        request = (job.threads, shards, 2 * self._batch_seconds())
        if workers is self._here:
            future = workers.submit(perform, job.work, *request)
        else:
            future = workers.submit(
                remote.perform_packed, remote.release(), self._packed_work, *request
            )
        self._flying[future] = shards, self._window == 1
        return shards.stop

    def _hold(self, start: int, batch: Batch) -> None:
        self._ready[start] = batch
        self._ready_bytes += len(batch.results)

    def _collect(self) -> None:
        done, _ = wait(self._flying, 0 if self._next in self._ready else 0.05, FIRST_COMPLETED)
        self._workers.watch()
        for future in done:
            shards, is_alone = self._flying.pop(future)
            try:
                batch = future.result()
            except WrongRelease:
                raise
            except Exception as loss:
                # One death can lose many batches. Starting slowly finds any shard that caused it.
                self._size = self._window = 1
                error = RunError(self._workers.explain(loss)) if is_alone else None
                batch = Batch(shards.start, shards.start, error=error)
            self._accept(batch, shards)
        rate = self._computed / (time.monotonic() - self._began + 1e-9)
        self._session.report(self._job, self._reused + self._computed, rate)

    def _accept(self, batch: Batch, shards: range) -> None:
        if count := batch.stop - batch.start:
            self._session.record(self._job, batch)
            self._hold(batch.start, batch)
            self._computed += count
            self._window += 1
            fitting = int(count * self._batch_seconds() / max(batch.seconds, 1e-9))
            self._size = max(1, min(fitting, count if count < len(shards) else 2 * self._size))
        shard, error = batch.stop, batch.error
        if error and not isinstance(error, InputError):
            self._failures[shard] += 1
            error = None
            if self._failures[shard] >= ATTEMPTS:
                error = RunError(
                    f"{self._job.label}: shard {shard} failed {ATTEMPTS} times: {batch.error}"
                )
                error.__cause__ = batch.error
        if error:
            self._ready[shard] = Batch(shard, shard, error=error)
        elif shard < shards.stop:
            heapq.heappush(self._waiting, (shard, shards.stop))
