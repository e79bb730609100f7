"""What a worker does: a few consecutive shards, enough to hide the cost of sending them."""

import copy
import hashlib
import json
import os
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from blockcoupling.errors import InputError, RunError
from blockcoupling.runner.job import Batch
from blockcoupling.version import VERSION

LARGEST_REPLY = 1 << 20

inside_shard = ContextVar("inside_shard", default=False)
# Work that is not thread-safe can meet other work: on a Dask worker, or after Ctrl-C.
_alone = threading.Lock()
_unpacking = threading.Lock()
_unpacked = lru_cache(maxsize=1)(pickle.loads)


class WrongRelease(RunError):
    """A worker runs other code than the driver."""


class Workers(Executor):
    """Runs `width` calls at once. Sending one costs little beside `shortest_batch` seconds.

    These are daemon threads: after Ctrl-C, `ThreadPoolExecutor` would wait for C code.
    """

    shortest_batch = 0.05

    def __init__(self, width: int = 1) -> None:
        self.width = width

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def call() -> None:
            try:
                future.set_result(function(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        return future

    def watch(self) -> None:
        """Called while replies are awaited. Raises `RunError` once that has become hopeless."""

    def explain(self, loss: Exception) -> str:
        return f"{type(loss).__name__}: {loss}"


class WithoutSetUp(pickle.Pickler):
    """Leaves out the values of cached properties."""

    def reducer_override(self, value: Any) -> Any:
        names = list(getattr(value, "__dict__", ()))
        cached = [n for n in names if isinstance(getattr(type(value), n, None), cached_property)]
        if not cached:
            return NotImplemented
        bare = copy.copy(value)
        for name in cached:
            vars(bare).pop(name, None)
        return bare.__reduce_ex__(pickle.DEFAULT_PROTOCOL)


def perform(work: Callable[[int], Any], threads: bool, shards: range, seconds: float) -> Batch:
    """Do the first of `shards`, and as many more as can be begun within `seconds`."""
    texts: list[str] = []
    size = 0
    error: Exception | None = None
    inside_shard.set(True)
    with nullcontext() if threads else _alone:
        began = time.perf_counter()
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
    results, spent = f"[{','.join(texts)}]".encode(), time.perf_counter() - began
    return Batch(shards.start, shards.start + len(texts), results, spent, error)


def perform_packed(driver_release: str, work: bytes, *request: Any) -> Batch:
    require_release(driver_release)
    with _unpacking:  # the threads of a Dask worker share one copy
        unpacked = _unpacked(work)
    return perform(unpacked, *request)


def require_release(driver_release: str) -> None:
    if release() != driver_release:
        raise WrongRelease(
            f"a worker on {os.uname().nodename} is refused: it has blockcoupling version "
            f"{release()}, and this run has {driver_release}; install the same version for both"
        )


@cache
def release() -> str:
    """The version and a hash of the Python source: equal on machines with the same install."""
    # Editors leave backups and dangling locks under names that begin with a dot.
    paths = sorted(Path(__file__).parent.parent.rglob("[!.]*.py"))
    source = b"".join(path.read_bytes() for path in paths if not path.parent.name.startswith("."))
    return f"{VERSION}+{hashlib.sha256(source).hexdigest()[:12]}"
