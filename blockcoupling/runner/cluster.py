"""Workers of a Dask cluster."""

import asyncio
import logging
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import Any, TypeVar

from blockcoupling.errors import RunError, SchedulerError
from blockcoupling.runner.batch import WrongRelease
from blockcoupling.runner.executors import Threads, Workers
from blockcoupling.runner.progress import say
from blockcoupling.runner.remote import release, require_release

try:
    import distributed
    from distributed.comm.addressing import get_address_host_port
except ImportError as error:
    raise SchedulerError("a scheduler needs Dask: in a clone, pip install '.[cluster]'") from error

T = TypeVar("T")
CONNECT_SECONDS = 15.0
POLL_SECONDS = 1.0


class Cluster(Workers):
    """Follows the cluster as workers come and go; gives up after `patience` seconds without any."""

    shortest_batch = 0.3

    def __init__(self, address: str, patience: float) -> None:
        try:
            host, port = get_address_host_port(address)
            if not host or not 0 < port < 65536:
                raise ValueError("it needs a host and a port")
        except ValueError as error:
            raise SchedulerError(
                f"{address!r} is not a scheduler's address, such as tcp://127.0.0.1:8786 ({error})"
            ) from error
        # The client would log tracebacks and warn about what is reported here in one line.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
        self._address, self._patience = address, max(patience, POLL_SECONDS)
        self._client = self._connect(min(CONNECT_SECONDS, self._patience))
        self._executor: Executor = self._client.get_executor(pure=False)
        self._due = 0.0

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._ask(lambda: self._executor.submit(function, *args, **kwargs))

    def watch(self) -> None:
        if time.monotonic() < self._due:
            return
        if not (threads := self._ask(self._client.nthreads)):
            say(f"waiting up to {self._patience:g} s for a worker at {self._address}")
        deadline = time.monotonic() + self._patience
        while not threads:
            if time.monotonic() > deadline:
                raise RunError(
                    f"the scheduler at {self._address} has had no workers for {self._patience:g} s;"
                    " start some, or wait longer with --patience"
                )
            time.sleep(POLL_SECONDS)
            threads = self._ask(self._client.nthreads)
        if not self._due:  # workers that join later are checked with each batch
            self._ask(self._refuse_other_code)
        self.width, self._due = sum(threads.values()), time.monotonic() + POLL_SECONDS

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with suppress(Exception):  # a scheduler that has gone cannot be told
            Threads().submit(self._client.close).result(0.3)

    def _connect(self, seconds: float) -> Any:
        async def version() -> Any:
            security = distributed.Security().get_connection_args("client")
            async with distributed.rpc(self._address, connection_args=security) as scheduler:
                return await asyncio.wait_for(scheduler.versions(), seconds)

        def connect() -> Any:
            _require_same_dask(f"the scheduler at {self._address}", asyncio.run(version()))
            return distributed.Client(self._address, timeout=seconds, set_as_default=False)

        try:
            return Threads().submit(connect).result(seconds)
        except WrongRelease:
            raise
        except Exception as error:
            cause = f"tried {seconds:g} s" if isinstance(error, OSError) else error
            raise RunError(f"no Dask scheduler answers at {self._address} ({cause})") from error

    def _refuse_other_code(self) -> None:
        for worker, versions in self._client.get_versions()["workers"].items():
            _require_same_dask(f"the worker {worker}", versions)
        answers = self._client.run(require_release, release(), on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, WrongRelease):
                raise answer
            if isinstance(answer, ImportError | AttributeError):
                raise WrongRelease(f"the worker {worker} lacks blockcoupling version {release()}")

    def _ask(self, question: Callable[[], T]) -> T:
        """Dask would wait for ever on a peer that keeps the connection and says nothing."""
        try:
            answer: T = Threads().submit(question).result(self._patience)
        except WrongRelease:
            raise
        except Exception as error:
            raise RunError(f"the scheduler at {self._address} has stopped answering") from error
        return answer


def _require_same_dask(peer: str, versions: Any) -> None:
    theirs = versions["packages"]["distributed"]
    ours = distributed.versions.get_versions()["packages"]["distributed"]
    if theirs != ours:
        raise WrongRelease(
            f"{peer} has Dask version {theirs}, and this run has {ours}; install the same for both"
        )
