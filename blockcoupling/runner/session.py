"""One command's jobs: their journal, their state file and their progress display."""

from __future__ import annotations

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from blockcoupling.errors import InputError
from blockcoupling.runner import folders
from blockcoupling.runner.batch import Finished
from blockcoupling.runner.job import Job, Reuse
from blockcoupling.runner.progress import Display, Meter, Progress
from blockcoupling.runner.state import write_state

if TYPE_CHECKING:
    from blockcoupling.runner.journal import Journal

JOURNAL_AFTER = 2.0
TICK_SECONDS = 0.2
STATE_SECONDS = 1.0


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
        self.display = display
        self.note = ""
        self.reused = Reuse()
        self._name = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()[:32]
        self._description = description
        self._named = run_dir is not None
        self._trust = trust
        self._folder: folders.RunFolder | None = None
        self._journal: Journal | None = None
        self._backlog: list[tuple[Job, Finished]] | None = None
        self._meter: Meter | None = None
        self._warned: set[str] = set()
        self._reused_seconds = self._new_seconds = 0.0
        self._began = time.monotonic()
        self._tick_due = self._state_due = 0.0
        if run_dir is not None:
            try:
                self._open(folders.RunFolder(run_dir, wait=0.5))
            except OSError as error:
                reason = "it is a file" if run_dir.is_file() else error.strerror or error
                raise InputError(f"cannot use the run folder {run_dir}: {reason}") from error
        elif use_cache:
            self._backlog = []
            if folders.cached_folders(self._name):
                self._open_cached()

    def warn(self, text: str) -> None:
        """Say once, to API users too, that work is lost or at risk."""
        if text not in self._warned:
            self._warned.add(text)
            self.display.say(f"warning: {text}")

    def stored_after(self, job: Job, shard: int) -> Finished | None:
        return self._journal.stored_after(job, shard) if self._journal else None

    def reuse(self, stored: Finished, shards: int) -> None:
        on_trust = shards if stored.on_trust else 0
        self.reused = Reuse(self.reused.shards + shards, self.reused.on_trust + on_trust)
        self._reused_seconds += stored.seconds

    def record(self, job: Job, finished: Finished) -> None:
        self._new_seconds += finished.seconds
        if self._journal:
            self._journal.record(job, finished)
        elif self._backlog is not None:
            self._backlog.append((job, finished))

    def tick(self, meter: Meter) -> None:
        self._meter = meter
        age = time.monotonic() - self._began
        if age < self._tick_due:
            return
        self._tick_due = age + TICK_SECONDS
        if self._backlog is not None and age >= JOURNAL_AFTER:
            self._open_cached()
        self.display.show(meter.progress(self.note), age)
        if age >= self._state_due:
            self._state_due = age + STATE_SECONDS
            self._write_state("running")

    def close(self, state: str) -> Path | None:
        """End in `state`. Return the cache folder if nothing in it is still needed."""
        try:
            if state == "interrupted" and self._backlog:
                self._open_cached()
            self.display.close(self._progress())
            self._write_state(state)
        finally:
            journal, folder = self._journal, self._folder
            self._journal = self._folder = self._backlog = None
            if journal:
                journal.close()
            if folder:
                folder.release()
        if not (journal and folder) or self._named or state != "finished":
            return None
        # A quick question about a problem must not wipe a long, interrupted run on the same one.
        unused = journal.earlier_seconds - self._reused_seconds
        is_little = unused <= 1 + (self._reused_seconds + self._new_seconds) / 10
        return folder.path if is_little else None

    def _open(self, folder: folders.RunFolder) -> None:
        from blockcoupling.runner.journal import Journal

        try:
            path = folder.path / folders.JOURNAL
            self._journal = Journal(path, self._name, self._trust, self.warn)
        except BaseException:
            folder.release()
            raise
        self._folder = folder
        self._write_state("running")

    def _open_cached(self) -> None:
        backlog, self._backlog = self._backlog or [], None
        try:
            self._open(folders.claim_cached(self._name))
        except OSError as error:
            self.warn(
                f"cannot keep progress in {folders.cache_root()} ({error.strerror or error}); "
                "the run goes on, but only one with --run-dir can be resumed"
            )
        if self._journal:
            for job, finished in backlog:
                self._journal.record(job, finished)
        folders.prune_cache()

    def _progress(self) -> Progress | None:
        return self._meter.progress(self.note) if self._meter else None

    def _write_state(self, state: str) -> None:
        if self._folder:
            with suppress(OSError):  # the journal reports a full disk
                write_state(self._folder.path, self._description, state, self._progress())
