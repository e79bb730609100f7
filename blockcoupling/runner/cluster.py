"""Workers of a Dask cluster."""

import asyncio
import logging
import time
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from blockcoupling.errors import RunError, SchedulerError
from blockcoupling.runner.status import say
from blockcoupling.runner.worker import Workers, WrongRelease, release, require_release

try:
    import distributed
except ImportError as error:
    raise SchedulerError("a scheduler needs Dask: in a clone, pip install '.[cluster]'") from error


class Cluster(Workers):
    """Follows the cluster as workers come and go; gives up after `patience` seconds without any."""

    width = 1  # until `watch` has asked
    shortest_batch = 0.3

    def __init__(self, address: str, patience: float) -> None:
        try:
            host, port = distributed.comm.addressing.get_address_host_port(address)
        except ValueError:
            host, port = "", 0
        if not (host and 0 < port < 65536):
            raise SchedulerError(f"{address!r} is not a scheduler's address, like tcp://HOST:8786")
        # The client would log tracebacks and warn about what is reported here in one line.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        logging.getLogger("tornado.application").addFilter(_is_news)
        warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
        self._address, self._patience, self._due = address, max(patience, 1), 0.0
        seconds = min(15, self._patience)
        try:
            self._client = super().submit(self._connect, seconds).result(seconds)
        except WrongRelease:
            raise
        except Exception as error:
            cause = f"tried {seconds:g} s" if isinstance(error, OSError) else error
            raise RunError(f"no Dask scheduler answers at {address} ({cause})") from error
        self._executor = self._client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = self._ask(self._executor.submit, function, *args, **kwargs)
        return future

    def watch(self) -> None:
        if (began := time.monotonic()) < self._due:
            return
        if not (threads := self._ask(self._client.nthreads)):
            say(f"waiting up to {self._patience:g} s for a worker at {self._address}")
        while not threads:
            if time.monotonic() > began + self._patience:
                raise RunError(
                    f"the scheduler at {self._address} has had no workers for {self._patience:g} s;"
                    " start some, or wait longer with --patience"
                )
            time.sleep(1)
            threads = self._ask(self._client.nthreads)
        if not self._due:  # each batch checks too, but a worker without that check cannot say so
            answers = self._ask(self._client.run, require_release, release(), on_error="return")
            for worker, answer in answers.items():
                if isinstance(answer, WrongRelease | ImportError | AttributeError):
                    raise WrongRelease(f"{worker} lacks blockcoupling {release()}: {answer}")
        self.width, self._due = sum(threads.values()), time.monotonic() + 1

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with suppress(Exception):  # a scheduler that has gone cannot be told
            super().submit(self._client.close).result(0.3)

    def _connect(self, seconds: float) -> Any:
        async def versions() -> Any:  # asked first, as a client of another version may not connect
            security = distributed.Security().get_connection_args("client")
            async with distributed.rpc(self._address, connection_args=security) as scheduler:
                return await asyncio.wait_for(scheduler.versions(), seconds)

        theirs = asyncio.run(versions())["packages"]["distributed"]
        if theirs != (ours := distributed.versions.get_versions()["packages"]["distributed"]):
            raise WrongRelease(
                f"{self._address} has Dask version {theirs}, and this run has {ours}"
            )
        return distributed.Client(self._address, timeout=seconds, set_as_default=False)

    def _ask(self, question: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Dask would wait for ever on a peer that keeps the connection and says nothing."""
        try:
            return super().submit(question, *args, **kwargs).result(self._patience)
        except Exception as error:
            raise RunError(f"the scheduler at {self._address} has stopped answering") from error


def _is_news(record: logging.LogRecord) -> bool:
    """Closing the client cuts off the replies on their way, and Dask's executor logs each one."""
    frames = traceback.walk_tb(record.exc_info[2] if record.exc_info else None)
    return all(frame.f_globals.get("__name__") != "distributed.cfexecutor" for frame, _ in frames)
