"""One pass over a job: cuts batches, retries failures, and puts the results back in order."""

import heapq
import json
import time
from collections import Counter
from collections.abc import Iterator
from queue import Empty
from typing import Any

from blockcoupling.errors import InputError, RunError
from blockcoupling.runner.batch import Batch, Finished, Reply, WrongRelease
from blockcoupling.runner.job import Job
from blockcoupling.runner.placement import Placement
from blockcoupling.runner.pool import Mailbox, Pool
from blockcoupling.runner.progress import Meter
from blockcoupling.runner.session import Session

ATTEMPTS = 3
LONGEST_BATCH = 2.0
# How far the workers may run ahead of a slow shard.
BATCHES_AHEAD_PER_WORKER = 100
BYTES_AHEAD = 64 << 20


class Dispatch:
    """Each shard from `_next` to `_frontier - 1` is in one of `_again`, `_flying` and `_ready`."""

    def __init__(self, job: Job, session: Session, placement: Placement) -> None:
        self._job = job
        self._session = session
        self._placement = placement
        self._meter = Meter(job)
        self._mailbox = Mailbox()
        self._pool: Pool | None = None
        self._next = self._frontier = 0
        self._end = job.shards
        self._again: list[tuple[int, int]] = []
        self._flying: dict[int, Batch] = {}
        self._ready: dict[int, Finished | Exception] = {}
        self._ready_bytes = 0
        self._failures: Counter[int] = Counter()
        self._stored = session.stored_after(job, 0)
        self._size = 1
        self._shard_seconds = 0.0
        self._began = self._last_reply = time.monotonic()

    def results(self) -> Iterator[Any]:
        try:
            while self._next < self._job.shards:
                self._fill()
                self._session.tick(self._meter)
                self._collect()
                while self._next in self._ready:
                    self._fill()
                    yield from self._take()
            self._session.tick(self._meter)
        finally:
            self._mailbox.closed = True
            if self._pool and self._placement.is_here(self._pool):
                self._placement.ran_here(self._job, time.monotonic() - self._began)

    def _take(self) -> list[Any]:
        # A failure waits for its turn too: a consumer that stops before it sees the same thing
        # with any number of workers.
        finished = self._ready.pop(self._next)
        if isinstance(finished, Exception):
            raise finished
        results: list[Any] = json.loads(finished.results)
        if len(results) != finished.stop - finished.start:
            raise RunError(f"{self._job.label}: a reply holds the wrong number of results")
        results = results[self._next - finished.start :]
        self._ready_bytes -= len(finished.results)
        self._next = finished.stop
        self._session.tick(self._meter)
        return results

    def _fill(self) -> None:
        """Keep every worker busy, with one more batch waiting behind it."""
        while True:
            if self._again and self._again[0][0] < self._end:
                if not self._has_room():
                    return
                start, stop = heapq.heappop(self._again)
                if (cut := self._submit(start, stop)) < stop:
                    heapq.heappush(self._again, (cut, stop))
            elif self._frontier >= self._end or self._too_far_ahead():
                return
            elif self._stored and self._stored.start <= self._frontier:
                self._replay(self._stored)
            elif self._has_room():
                stop = self._stored.start if self._stored else self._end
                self._frontier = self._submit(self._frontier, stop)
            else:
                return

    def _too_far_ahead(self) -> bool:
        width = self._pool.width if self._pool else 1
        held = len(self._ready) + len(self._again)
        return held > BATCHES_AHEAD_PER_WORKER * width or self._ready_bytes > BYTES_AHEAD

    def _has_room(self) -> bool:
        if self._pool is None:
            if self._next in self._ready:
                return False
            self._pool = self._placement.first_pool(self._job)
            self._began = self._last_reply = time.monotonic()
        if self._placement.is_here(self._pool):
            wider = self._wider_pool()
            if wider is None:
                # Work in this process may share caches with the consumer, so they take turns.
                return not self._flying and self._next not in self._ready
            self._pool = wider
        return len(self._flying) < 2 * self._pool.width

    def _wider_pool(self) -> Pool | None:
        now = time.monotonic()
        shard_seconds = self._shard_seconds
        for batch in self._flying.values():
            shard_seconds = max(
                shard_seconds, (now - self._last_reply) / (batch.stop - batch.start)
            )
        left = self._meter.shards_left()
        if left <= 1:
            return None
        return self._placement.wider_pool(now - self._began, shard_seconds * left)

    def _batch_seconds(self) -> float:
        """Longer as the run ages: fewer messages and journal rows, and still little to lose."""
        assert self._pool
        age = time.monotonic() - self._began
        return min(max(self._pool.shortest_batch, age / 100), LONGEST_BATCH)

    def _submit(self, start: int, stop: int) -> int:
        assert self._pool
        # Batches shrink towards the end, so that the workers finish together.
        share = max(1, (self._job.shards - start) // (2 * self._pool.width))
        stop = min(stop, start + min(self._size, share))
        batch = self._flying[start] = Batch(self._job, start, stop, 2 * self._batch_seconds())
        self._pool.submit(batch, self._mailbox)
        return stop

    def _replay(self, stored: Finished) -> None:
        self._hold(self._frontier, stored)
        self._meter.resume(stored.stop - self._frontier)
        self._session.reuse(stored, stored.stop - self._frontier)
        self._frontier = stored.stop
        self._stored = self._session.stored_after(self._job, self._frontier)

    def _hold(self, start: int, finished: Finished) -> None:
        self._ready[start] = finished
        self._ready_bytes += len(finished.results)

    def _collect(self) -> None:
        if self._pool:
            self._pool.watch()
        try:
            while True:
                wait = self._next not in self._ready
                self._accept(*self._mailbox.replies.get(wait, timeout=0.05))
                if self._mailbox.replies.empty():
                    return
        except Empty:
            return

    def _accept(self, batch: Batch, reply: Reply) -> None:
        if self._flying.get(batch.start) is not batch:
            return  # reported twice
        del self._flying[batch.start]
        self._last_reply = time.monotonic()
        finished = reply.finished
        if count := finished.stop - finished.start:
            self._session.record(self._job, finished)
            self._hold(finished.start, finished)
            self._meter.advance(count)
            self._shard_seconds = max(finished.seconds / count, 1e-9)
            fitting = int(self._batch_seconds() / self._shard_seconds)
            self._size = max(1, min(fitting, 2 * self._size))
            if finished.stop < batch.stop:
                self._size = min(self._size, count)
        if finished.stop < batch.stop:
            self._retry(finished.stop, batch.stop, reply)

    def _retry(self, start: int, stop: int, reply: Reply) -> None:
        error = reply.error
        if isinstance(error, WrongRelease):
            raise error
        if reply.lost and stop - start > 1:
            # Halving finds the shard that kills its worker, if there is one.
            middle = (start + stop) // 2
            heapq.heappush(self._again, (middle, stop))
            stop = middle
        elif error is not None:
            self._failures[start] += 1
            if isinstance(error, InputError) or self._failures[start] >= ATTEMPTS:
                self._ready[start] = self._final(start, error)
                self._end = min(self._end, start)
                return
        heapq.heappush(self._again, (start, stop))

    def _final(self, shard: int, error: Exception) -> Exception:
        if isinstance(error, InputError):
            return error
        final = RunError(f"{self._job.label}: shard {shard} failed {ATTEMPTS} times: {error}")
        final.__cause__ = error.__cause__
        return final
