"""What the runner needs of an executor, and the one that stays in this process."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any


class Workers(Executor):
    """Runs `width` calls at once. Sending one costs little beside `shortest_batch` seconds."""

    width = 1
    shortest_batch = 0.05

    def watch(self) -> None:
        """Called while replies are awaited. Raises `RunError` once that has become hopeless."""

    def explain(self, error: Exception) -> str:
        """Why a call was lost."""
        return f"{type(error).__name__}: {error}"


class Threads(Workers):
    """A daemon thread for each call: after Ctrl-C, `ThreadPoolExecutor` would wait for C code."""

    def __init__(self, width: int = 1) -> None:
        self.width = width
        self._turns = threading.Semaphore(width)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def call() -> None:
            with self._turns:
                try:
                    if future.set_running_or_notify_cancel():
                        future.set_result(function(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        return future
