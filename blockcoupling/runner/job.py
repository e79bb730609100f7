"""A piece of work, cut into shards."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Job:
    """The calls `work(0)` to `work(shards - 1)`, which cover `cases` cases in about equal parts.

    `key` is a JSON value with all that the results depend on: the method's name, its revision and
    the task's mathematics. `work` is picklable and deterministic, and returns JSON values. Each
    worker process keeps one copy of it, and fills its cached properties anew. Set `threads` if it
    runs in C without the GIL and shares big tables; it must then lock its own set-up.
    """

    label: str
    key: object
    work: Callable[[int], Any]
    shards: int
    cases: int
    threads: bool = False

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.key, self.shards]).encode()).hexdigest()


@dataclass(frozen=True)
class Format1Job:
    """How release 0.1.0 named the very same shards; `upgrade` turns one's result into today's."""

    module: str
    function: str
    spec: str
    upgrade: Callable[[Any], Any] = lambda result: result


Format1Names = Callable[[Job], Format1Job | None]


@dataclass(frozen=True)
class Reuse:
    """How many shards came from a journal, and how many of those were only accepted on trust."""

    shards: int = 0
    on_trust: int = 0


@dataclass(frozen=True)
class Batch:
    """The results of the shards `start` to `stop - 1` as a JSON list, and any error of the next."""

    start: int
    stop: int
    results: bytes = b"[]"
    seconds: float = 0.0
    error: Exception | None = None


@dataclass(frozen=True)
class Row:
    """Stored results of the shards `start` to `stop - 1`. `read` gives none if they are spoilt."""

    start: int
    stop: int
    on_trust: bool
    read: Callable[[], list[Any]]
