"""Tables that threads share."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T", bound=tuple[Any, ...])


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    value: Any = None
    size: int = 0
    worth: float = math.inf  # seconds to make it, for each byte
    priority: float = math.inf


class Store:
    """Keeps tuples of arrays, up to `room` bytes: those used lately, and longer the dear ones.

    This is Cao and Irani's rule GreedyDual-Size. It decides what is computed twice, and no value.
    """

    def __init__(self, room: int) -> None:
        self._room, self._level, self._lock = room, 0.0, threading.Lock()
        self._spare = room // 16  # freed at once, so that the entries are seldom sorted
        self._entries: dict[Hashable, _Entry] = {}

    def get(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """`make(*arguments)`. A thread that wants one that is being made waits for it."""
        with self._lock:
            entry = self._entries.setdefault((make, arguments), _Entry())
        with entry.lock:
            if entry.value is None:
                began = time.thread_time()
                entry.value = make(*arguments)
                entry.size = 1000 + sum(getattr(part, "nbytes", 0) for part in entry.value)
                entry.worth = (time.thread_time() - began) / entry.size
                self._make_room(entry.size)
            entry.priority = self._level + entry.worth
        value: T = entry.value
        return value

    def clear(self) -> None:
        """Its keys refer to its owners, so only the garbage collector would free it otherwise."""
        self._entries.clear()

    def _make_room(self, size: int) -> None:
        with self._lock:
            self._room -= size
            if self._room >= 0:
                return
            for key, entry in sorted(self._entries.items(), key=lambda item: item[1].priority):
                if self._room >= self._spare or entry.priority == math.inf:  # still being made
                    break
                del self._entries[key]
                self._room, self._level = self._room + entry.size, entry.priority
