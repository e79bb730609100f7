"""The runner: the same results, in the same order, wherever and however often a job is started."""

import json
import os
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from blockcoupling.errors import InputError
from blockcoupling.machine import available_cores
from blockcoupling.runner.folders import folder_path, remove_cached
from blockcoupling.runner.job import Format1Names, Job, Reuse
from blockcoupling.runner.journal import Journal
from blockcoupling.runner.status import Status, say

if TYPE_CHECKING:
    from blockcoupling.runner.worker import Workers

MOST_WORKERS = 4096
PATIENCE = 60.0
# Seconds of work left that repay starting the processes, and sending a new job to running ones.
WORTH_STARTING = 1.0
WORTH_SENDING = 0.1


class Runner:
    """Runs jobs on this machine or a Dask cluster, and keeps their progress. For one thread.

    Parameters
    ----------
    workers : int, optional
        Local workers; by default one for each core that this process may use.
    run_dir : path, optional
        Where progress is kept; by default a cache folder, if the run lasts long enough.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then replace the local ones.
    progress : bool, optional
        Whether to show progress on standard error; by default only on a terminal.
    announcements : bool
        Whether to say there how long a run will take.
    trust_run_dir : bool
        Also reuse work in `run_dir` that another user or machine did, or release 0.1.0.
    patience : float
        Seconds to wait for a silent scheduler, or for one without workers.
    cache : bool
        Whether to use the cache folder when there is no `run_dir`.

    Examples
    --------
    >>> import blockcoupling as bc
    >>> with bc.Runner(workers=2) as runner:
    ...     print(runner, bc.verify(bc.colourings(8), runner=runner).verdict)
    Runner(workers=2) certified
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
        workers = available_cores() if workers is None else workers
        is_count = isinstance(workers, int | Integral) and not isinstance(workers, bool)
        if not (is_count and 1 <= workers <= MOST_WORKERS):
            raise InputError(f"the number of workers must be 1 to {MOST_WORKERS}, not {workers!r}")
        if not (isinstance(patience, float | Real) and patience >= 0):
            raise InputError(f"the patience must be at least 0 seconds, not {patience!r}")
        if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
            raise InputError(f"the scheduler must be an address, not {scheduler!r}")
        for name, flag in ("progress", progress), ("trust_run_dir", trust_run_dir):
            if not isinstance(flag, bool | None):
                raise InputError(f"{name} must be True or False, not {flag!r}")
        if trust_run_dir and run_dir is None:
            raise InputError("--trust-run-dir needs --run-dir, to name the folder that you trust")
        self.workers = int(workers)
        self.reuse = Reuse()
        self._run_dir = None if run_dir is None else folder_path(run_dir).absolute()
        self._scheduler, self._patience = scheduler, min(float(patience), 1e9)
        self._progress, self._announcements = progress, announcements
        self._trust, self._cache = trust_run_dir, cache
        self._journal: Journal | None = None
        self._format_1: Format1Names | None = None
        self._began = time.monotonic()
        self._started: list[Workers] = []
        self._spent_folders: list[Path] = []
        weakref.finalize(self, _clean_up, self._started, self._spent_folders)

    def __repr__(self) -> str:
        where = f"scheduler={self._scheduler!r}" if self._scheduler else f"workers={self.workers}"
        folder = f", run_dir={str(self._run_dir)!r}" if self._run_dir else ""
        return f"Runner({where}{folder})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is not None:  # perhaps the result is not saved, so the command must resume
            self._spent_folders.clear()
        self.close()

    def close(self) -> None:
        """Stop the workers, and remove the cache folders of the sessions that were completed."""
        if self._journal:
            self._journal.is_abandoned = True
        _clean_up(self._started, self._spent_folders)

    @contextmanager
    def session(
        self, identity: str, description: str, format_1: Format1Names | None = None
    ) -> Iterator[None]:
        """Group the jobs of one command. A nested session adds only its `format_1` to the outer.

        `identity` names the cache folder, and `status` shows `description`.
        """
        outer, self._format_1 = self._format_1, format_1 or self._format_1
        try:
            with nullcontext() if self._journal else self._journalled(identity, description):
                yield
        finally:
            self._format_1 = outer

    def results(self, job: Job) -> Iterator[Any]:
        """Yield each shard's result once, in order, as read back from JSON. You may stop early.

        An `InputError` from the work passes through; a shard that keeps failing gives `RunError`.
        """
        from blockcoupling.runner.dispatch import Dispatch
        from blockcoupling.runner.worker import inside_shard

        if inside_shard.get():  # the outer job already has the workers and the journal
            yield from (json.loads(json.dumps(job.work(shard))) for shard in range(job.shards))
        elif self._journal is None:
            with self.session(job.digest, job.label):
                yield from self.results(job)
        else:
            threads = self.workers if job.threads else 1
            may_leave = self._scheduler or threads < min(self.workers, job.shards)
            dispatch = Dispatch(job, self._journal, threads, self._offer if may_leave else None)
            for results, reused, on_trust in dispatch.run(self._format_1):
                self.reuse = Reuse(self.reuse.shards + reused, self.reuse.on_trust + on_trust)
                yield from results

    def note(self, text: str) -> None:
        """Show `text`, such as the current bracket, in the progress and the status."""
        if self._journal:
            self._journal.status.note = text

    def announce(self, text: str) -> None:
        """Tell the user of a command something, on standard error."""
        if self._announcements:
            say(text)

    @contextmanager
    def _journalled(self, identity: str, description: str) -> Iterator[None]:
        status, state = Status(description, self._progress), "finished"
        journal = self._journal = Journal(identity, self._run_dir, self._trust, self._cache, status)
        try:
            yield
        except GeneratorExit:  # a consumer that stops early has what it wanted
            raise
        except BaseException as failure:
            state = "interrupted" if isinstance(failure, KeyboardInterrupt) else "failed"
            self._spent_folders.clear()  # this session may have taken one of them up again
            self.close()
            raise
        finally:
            self._journal = None
            if spent := journal.close(state):
                self._spent_folders.append(spent)

    def _offer(self, spent: float, left: float) -> "Workers | None":
        # Many jobs of middling length repay the processes together.
        is_long = self._started or time.monotonic() - self._began > 2 * WORTH_STARTING
        worth = WORTH_SENDING if is_long else WORTH_STARTING
        # An early estimate is mostly set-up, and many jobs are stopped after their first shards.
        if self._scheduler is None and (spent < worth / 5 or left < worth):
            return None
        if self._scheduler and not self._started:
            from blockcoupling.runner.cluster import Cluster

            self._started.append(Cluster(self._scheduler.strip(), self._patience))
        elif not self._started:
            from blockcoupling.runner.processes import Processes

            self._started.append(Processes(self.workers))
        return self._started[0]


def running(runner: Runner | None, workers: int | None) -> AbstractContextManager[Runner]:
    """The user's runner, or one for this call alone."""
    if runner is None:
        return Runner(workers)
    if not isinstance(runner, Runner):
        raise InputError(f"the runner must be a bc.Runner, not {runner!r}")
    if workers is not None:
        raise InputError("give the number of workers to the runner, as in Runner(workers=1)")
    return nullcontext(runner)


def _clean_up(started: "list[Workers]", spent_folders: list[Path]) -> None:
    while started:
        started.pop().shutdown()
    while spent_folders:
        remove_cached(spent_folders.pop())
