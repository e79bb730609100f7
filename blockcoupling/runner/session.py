"""One command's jobs: their journals, their state file and their progress display."""

import hashlib
import heapq
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from blockcoupling.errors import InputError, RunError
from blockcoupling.runner import folders
from blockcoupling.runner.batch import Batch
from blockcoupling.runner.job import Format1Names, Job, Reuse
from blockcoupling.runner.progress import Display, Progress
from blockcoupling.runner.seal import own_secret
from blockcoupling.runner.state import write_state

if TYPE_CHECKING:
    from blockcoupling.runner.format_1 import Journal1
    from blockcoupling.runner.journal import Journal

JOURNAL_AFTER = 2.0
REPORT_SECONDS = 0.5


class Session:
    """Without `run_dir`, finished shards wait in memory until the run has proved to be long."""

    def __init__(
        self,
        identity: str,
        description: str,
        display: Display,
        run_dir: Path | None,
        trust: bool,
        use_cache: bool,
    ) -> None:
        self.note, self.reuse, self.is_abandoned = "", Reuse(), False
        self._name = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()[:32]
        self._description, self._display = description, display
        self._run_dir, self._trust = run_dir, trust
        self._format_1: Format1Names | None = None
        self._journal: Journal | None = None
        self._old_journals: list[Journal1] = []
        self._open_files = ExitStack()
        self._backlog: list[tuple[bytes, Batch]] | None = None
        self._progress: Progress | None = None
        self._warned: set[str] = set()
        self._began, self._due, self._reused_seconds = time.monotonic(), 0.0, 0.0
        if run_dir is not None:
            try:
                self._open(run_dir, folders.locked(run_dir, wait=0.5))
            except OSError as error:
                reason = "it is a file" if run_dir.is_file() else error.strerror or error
                if isinstance(error, TimeoutError):
                    reason = "another run is using it"
                raise InputError(f"cannot use the run folder {run_dir}: {reason}") from error
            self._open_old(run_dir, trust)
        elif use_cache:
            self._backlog = []
            if folders.cached_folders(self._name):
                self._open_cached()
            for folder in folders.cached_folders():
                self._open_old(folder, trust=True)

    @contextmanager
    def naming(self, format_1: Format1Names | None) -> Iterator[None]:
        outer, self._format_1 = self._format_1, format_1 or self._format_1
        try:
            yield
        finally:
            self._format_1 = outer

    def warn(self, text: str) -> None:
        """Say once, to API users too, that work is lost or at risk."""
        if text not in self._warned:
            self._warned.add(text)
            self._display.say(f"warning: {text}")

    def stored(self, job: Job) -> Iterator[Batch]:
        """The job's rows in all the journals, in order. They may overlap."""
        journals = [*self._old_journals, self._journal] if self._journal else self._old_journals
        unasked = sum(len(journal.unasked) for journal in journals)
        sources = [self._journal.rows(job.digest)] if self._journal else []
        if self._old_journals and self._format_1 and (old := self._format_1(job)):
            sources += [journal.upgraded_rows(old, job.shards) for journal in self._old_journals]
        rows = heapq.merge(*sources, key=lambda row: row.start)
        if first := next(rows, None):
            yield first
            yield from rows
        elif job.shards and 0 < unasked == sum(len(journal.unasked) for journal in journals):
            self.warn(
                f"computing '{job.label}' afresh: the stored work is for another problem, other "
                "targets or an earlier revision of the method"
            )

    def count_reuse(self, row: Batch, shards: int) -> None:
        on_trust = shards if row.on_trust else 0
        self.reuse = Reuse(self.reuse.shards + shards, self.reuse.on_trust + on_trust)
        self._reused_seconds += 0 if row.on_trust else row.seconds

    def record(self, job: Job, batch: Batch) -> None:
        if self._journal:
            self._journal.record(job.digest, batch)
        elif self._backlog is not None:
            self._backlog.append((job.digest, batch))

    def report(self, job: Job, shards: int, shards_a_second: float) -> None:
        if self.is_abandoned:
            raise RunError("the runner was closed before the job was finished")
        done, rate = job.cases * shards // job.shards, job.cases / job.shards * shards_a_second
        self._progress = Progress(job.label, done, job.cases, rate or None, self.note)
        age = time.monotonic() - self._began
        if self._backlog is not None and age >= JOURNAL_AFTER:
            self._open_cached()
        if age >= self._due:
            self._due = age + REPORT_SECONDS
            self._display.show(self._progress, age)
            self._write_state("running")

    def close(self, state: str) -> Path | None:
        """End in `state`. Return the cache folder if nothing in it is still needed."""
        with self._open_files:
            if state == "interrupted" and self._backlog:
                self._open_cached()
            self._display.close(self._progress)
            self._write_state(state)
            journal, self._journal, self._backlog = self._journal, None, None
            self.is_abandoned = True
        if journal is None or self._run_dir or state != "finished":
            return None
        # A quick question about a problem must not wipe a long, interrupted run on the same one.
        return journal.path.parent if (journal.seconds or 0) - self._reused_seconds < 1 else None

    def _open(self, folder: Path, lock: AbstractContextManager[object]) -> None:
        from blockcoupling.runner.journal import Journal

        with ExitStack() as files:
            files.enter_context(lock)
            path, secret = folder / folders.JOURNAL, own_secret(self.warn)
            self._journal = Journal(path, self._name.encode(), secret, self._trust, self.warn)
            files.callback(self._journal.close)
            self._open_files.push(files.pop_all())
        self._write_state("running")

    def _open_old(self, folder: Path, trust: bool) -> None:
        if os.path.isfile(path := folder / folders.JOURNAL_1):
            from blockcoupling.runner.format_1 import Journal1

            try:
                journal = Journal1(path, self._name.encode(), os.urandom(32), trust, self.warn)
            except OSError as error:
                self.warn(f"cannot read {path} ({error})")
            else:
                if self._run_dir:  # that release may have named this session otherwise
                    journal.unasked = set(journal.runs)
                self._old_journals.append(journal)
                self._open_files.callback(journal.close)

    def _open_cached(self) -> None:
        backlog, self._backlog = self._backlog or [], None
        try:
            self._open(*folders.claim_cached(self._name))
        except OSError as error:
            self.warn(
                f"cannot keep progress in {folders.cache_root()} ({error.strerror or error}); "
                "the run goes on, but only one with --run-dir can be resumed"
            )
        if self._journal:
            for job, batch in backlog:
                self._journal.record(job, batch)
        folders.prune_cache()

    def _write_state(self, state: str) -> None:
        if self._journal:
            with suppress(OSError):  # the journal reports a full disk
                write_state(self._journal.path.parent, self._description, state, self._progress)
