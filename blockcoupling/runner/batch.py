"""What a worker does: a few consecutive shards, enough to hide the cost of sending them."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from blockcoupling.errors import InputError, RunError

LARGEST_REPLY = 1 << 20

inside_shard = ContextVar("inside_shard", default=False)
# Work that is not thread-safe can meet other work: on a Dask worker, or after Ctrl-C.
_alone = threading.Lock()


class WrongRelease(RunError):
    """A worker runs other code than the driver."""


@dataclass(frozen=True)
class Batch:
    """The results of the shards `start` to `stop - 1` as a JSON list, and any error of the next."""

    start: int
    stop: int
    results: bytes = b"[]"
    seconds: float = 0.0
    error: Exception | None = None
    on_trust: bool = False


def perform(work: Callable[[int], Any], threads: bool, shards: range, seconds: float) -> Batch:
    """Do the first of `shards`, and as many more as can be begun within `seconds`."""
    texts: list[str] = []
    size = 0
    error: Exception | None = None
    with nullcontext() if threads else _alone:
        began, token = time.perf_counter(), inside_shard.set(True)
        try:
            for shard in shards:
                texts.append(json.dumps(work(shard)))
                size += len(texts[-1])
                if size > LARGEST_REPLY or time.perf_counter() - began > seconds:
                    break
        except InputError as refusal:
            error = refusal
        except BaseException as failure:  # even SystemExit, which would end the worker
            error = RunError(f"{type(failure).__name__}: {failure}")
            error.__cause__ = failure
        inside_shard.reset(token)
    results, spent = f"[{','.join(texts)}]".encode(), time.perf_counter() - began
    return Batch(shards.start, shards.start + len(texts), results, spent, error)
