"""What a worker does: a few consecutive shards, enough to hide the cost of sending them."""

import json
import threading
import time
from contextlib import nullcontext
from dataclasses import dataclass

from blockcoupling.errors import InputError, RunError
from blockcoupling.runner.job import Job

LARGEST_REPLY = 1 << 20


class WrongRelease(RunError):
    """A worker runs other code than the driver."""


@dataclass(frozen=True)
class Batch:
    """The shards `start` to `stop - 1`. The worker hands back what it has not begun in time."""

    job: Job
    start: int
    stop: int
    seconds: float


@dataclass(frozen=True)
class Finished:
    """The results of the shards `start` to `stop - 1`, as a JSON list, and the time they took."""

    start: int
    stop: int
    results: bytes = b"[]"
    seconds: float = 0.0
    on_trust: bool = False


@dataclass(frozen=True)
class Reply:
    """How far a batch got. `error` belongs to the next shard, or, if `lost`, to any of them."""

    finished: Finished
    error: Exception | None = None
    lost: bool = False


def lost(batch: Batch, error: Exception) -> Reply:
    return Reply(Finished(batch.start, batch.start), error, lost=True)


# Work that is not thread-safe can meet other work: on a Dask worker, or after Ctrl-C.
_alone = threading.Lock()
_thread = threading.local()


def inside_shard() -> bool:
    return getattr(_thread, "busy", False)


def perform(batch: Batch) -> Reply:
    job = batch.job
    texts: list[str] = []
    size = 0
    error: Exception | None = None
    with nullcontext() if job.threads else _alone:
        began = time.perf_counter()
        _thread.busy = True
        try:
            for shard in range(batch.start, batch.stop):
                texts.append(json.dumps(job.work(shard)))
                size += len(texts[-1])
                if size > LARGEST_REPLY or time.perf_counter() - began > batch.seconds:
                    break
        except InputError as refusal:
            error = refusal
        except BaseException as failure:  # even SystemExit, or the driver would wait for ever
            error = described(failure)
        _thread.busy = False
        seconds = time.perf_counter() - began
    results = f"[{','.join(texts)}]".encode()
    return Reply(Finished(batch.start, batch.start + len(texts), results, seconds), error)


def described(failure: BaseException) -> RunError:
    kind = "" if isinstance(failure, RunError) else f"{type(failure).__name__}: "
    error = RunError(f"{kind}{failure}")
    error.__cause__ = failure
    return error
