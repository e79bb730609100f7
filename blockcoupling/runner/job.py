"""A piece of work, cut into shards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    """The calls `work(0)` to `work(shards - 1)`, which cover `cases` cases in about equal parts.

    `key` is a JSON value with all that the results depend on: the method's name, its revision and
    the task's mathematics. `work` is picklable and deterministic, and returns JSON values. It is
    pickled before its first call, and each worker process keeps one copy while the job lasts.
    Set `threads` if it runs in C without the GIL and shares big tables; it must then lock its
    own set-up.
    """

    label: str
    key: object
    work: Callable[[int], Any]
    shards: int
    cases: int
    threads: bool = False


@dataclass(frozen=True)
class Format1Job:
    """How release 0.1.0 named the very same shards; `upgrade` turns one's result into today's."""

    module: str
    function: str
    spec: str
    upgrade: Callable[[Any], Any] = lambda result: result


@dataclass(frozen=True)
class Reuse:
    """How many shards came from a journal, and how many of those were only accepted on trust."""

    shards: int = 0
    on_trust: int = 0
