"""The runner: the same results, in the same order, wherever and however often a job is started."""

import json
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from blockcoupling.errors import InputError
from blockcoupling.runner.batch import inside_shard
from blockcoupling.runner.dispatch import Dispatch
from blockcoupling.runner.folders import remove_cached
from blockcoupling.runner.job import Format1Job, Job, Reuse
from blockcoupling.runner.placement import Placement, available_cores
from blockcoupling.runner.progress import display_for, say
from blockcoupling.runner.session import Session

MOST_WORKERS = 4096
PATIENCE = 60.0


class Runner:
    """Runs jobs on this machine or a Dask cluster, and keeps their progress. For one thread.

    workers: local workers; by default one for each core.
    run_dir: where progress is kept; by default a cache folder, if the run lasts long enough.
    scheduler: the address of a Dask scheduler, whose workers then replace the local ones.
    progress: whether to show progress on standard error; by default only on a terminal.
    announcements: whether `announce` prints.
    trust_run_dir: also reuse work in `run_dir` that another user, machine or build did.
    patience: seconds to wait for a silent scheduler, or for one without workers.
    cache: whether to use the cache folder when there is no `run_dir`.
    """

    def __init__(
        self,
        workers: int | None = None,
        run_dir: str | os.PathLike[str] | None = None,
        scheduler: str | None = None,
        progress: bool | None = None,
        announcements: bool = False,
        trust_run_dir: bool = False,
        patience: float = PATIENCE,
        cache: bool = True,
    ) -> None:
        if workers is not None and workers not in range(1, MOST_WORKERS + 1):
            raise InputError(f"the number of workers must be 1 to {MOST_WORKERS}, not {workers!r}")
        if not patience >= 0:
            raise InputError(f"the patience must be at least 0 seconds, not {patience}")
        if run_dir == "":
            raise InputError("the name of the run folder is empty")
        if scheduler is not None and not (scheduler := scheduler.strip()):
            raise InputError("the scheduler's address is empty")
        if trust_run_dir and run_dir is None:
            raise InputError("--trust-run-dir needs --run-dir, to name the folder that you trust")
        self.workers = available_cores() if workers is None else int(workers)
        self._run_dir = None if run_dir is None else Path(os.path.expanduser(run_dir)).absolute()
        self._progress = progress
        self._announcements = announcements
        self._trust = trust_run_dir
        self._cache = cache
        self._reuse = Reuse()
        self._session: Session | None = None
        self._placement = Placement(self.workers, scheduler, patience, say)
        self._spent_folders: list[Path] = []
        weakref.finalize(self, _clean_up, self._placement, self._spent_folders)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is not None:
            # Perhaps the certificate could not be saved; the same command must still resume.
            self._spent_folders.clear()
        self.close()

    def close(self) -> None:
        """Stop the workers, and remove the cache folders of the sessions that were completed."""
        _clean_up(self._placement, self._spent_folders)

    @contextmanager
    def session(
        self,
        identity: str,
        description: str,
        format_1: Callable[[Job], Format1Job | None] | None = None,
    ) -> Iterator[None]:
        """Group the jobs of one command; a nested session joins the outer one.

        Work is reused only under the same `identity`. `description` is shown by `status`.
        """
        if self._session is not None:
            yield
            return
        display = display_for(self._progress)
        session = Session(identity, description, display, self._run_dir, self._trust, self._cache)
        self._session = session
        state = "finished"
        try:
            yield
        except GeneratorExit:  # a consumer that stops early has what it wanted
            raise
        except BaseException as failure:
            state = "interrupted" if isinstance(failure, KeyboardInterrupt) else "failed"
            self._placement.close()
            self._spent_folders.clear()  # this session may have taken one of them up again
            raise
        finally:
            self._reuse, self._session = self.reuse, None
            if spent := session.close(state):
                self._spent_folders.append(spent)

    def results(self, job: Job) -> Iterator[Any]:
        """Yield each shard's result once, in order, as read back from JSON. You may stop early.

        An `InputError` from the work passes through; a shard that keeps failing gives `RunError`.
        """
        if inside_shard():  # the outer job already has the workers and the journal
            for shard in range(job.shards):
                yield json.loads(json.dumps(job.work(shard)))
        elif self._session is None:
            with self.session(json.dumps(job.key), job.label):
                yield from self.results(job)
        else:
            yield from Dispatch(job, self._session, self._placement).results()

    @property
    def reuse(self) -> Reuse:
        """Running totals of the shards that came from a journal."""
        now = self._session.reused if self._session else Reuse()
        return Reuse(self._reuse.shards + now.shards, self._reuse.on_trust + now.on_trust)

    def note(self, text: str) -> None:
        """Show `text`, such as the current bracket, in the progress and the status."""
        if self._session is not None:
            self._session.note = text

    def announce(self, text: str) -> None:
        """Tell the user of a command something, on standard error."""
        if self._announcements:
            (self._session.display.say if self._session else say)(text)


def _clean_up(placement: Placement, spent_folders: list[Path]) -> None:
    placement.close()
    while spent_folders:
        remove_cached(spent_folders.pop())
