"""Worker processes on this machine, which never outlive or hold up the command."""

import multiprocessing.connection
import multiprocessing.resource_tracker
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

import loky

from blockcoupling.errors import RunError
from blockcoupling.runner.worker import Workers

ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    "PYTHONSAFEPATH": "1",  # the current folder may be a stranger's
    "PYTHONWARNINGS": "ignore:resource_tracker",  # it would report tidying up after a kill
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # big tables are no reason to replace a worker
}


class Processes(Workers):
    """A loky executor. The death of one worker ends it, and the next call starts another."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._pool: Any = None
        self._starting = threading.Lock()
        self._workers: list[Any] = []

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            if self._pool is None:
                super().submit(self._start).result()  # where Ctrl-C cannot cut in
            future = self._pool.submit(function, *args, **kwargs)
        except loky.BrokenProcessPool as error:
            future.set_exception(error)
        except OSError as error:
            raise RunError(f"cannot start {self.width} workers ({error}); try -j 1") from error
        return future

    def watch(self) -> None:
        if multiprocessing.connection.wait([worker.sentinel for worker in self._workers], 0):
            self.shutdown()

    def explain(self, loss: Exception) -> str:
        for code in {worker.exitcode for worker in self._workers} - {None, -signal.SIGKILL}:
            return f"its worker died ({signal.strsignal(-code) if code < 0 else f'code {code}'})"
        return "its worker died (Killed), perhaps for lack of memory (try a smaller -j)"

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._starting:
            pool, self._pool = self._pool, None
        if pool is None:
            return
        for worker in self._workers:
            with suppress(ProcessLookupError, PermissionError):
                if worker.is_alive():
                    os.kill(worker.pid, signal.SIGKILL)
                os.killpg(worker.pid, signal.SIGKILL)
        pool.shutdown(kill_workers=True)

    def _start(self) -> None:
        with self._starting, _worker_environment():
            multiprocessing.resource_tracker.ensure_running()  # which resets the mask of signals
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # the workers inherit it
            pool = self._pool = loky.ProcessPoolExecutor(
                self.width, initializer=Workers().submit, initargs=[_end_with, os.getpid()]
            )
            try:
                pool.submit(int)  # the first call starts the workers
            finally:
                self._workers = list(pool._processes.values())
            # loky waits for the rest of a dead worker's reply while anyone could still write it.
            pool._result_queue._writer.close()


@contextmanager
def _worker_environment() -> Iterator[None]:
    """loky's own helper processes take their settings from ours, and not from its `env`."""
    settings = {**ENVIRONMENT, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            os.environ.pop(name, None)
        os.environ.update(before)


def _end_with(driver: int) -> None:
    os.setpgid(0, 0)  # one signal then stops this worker's children too
    while os.getppid() == driver:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)
