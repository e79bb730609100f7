"""Finished shards, one batch to a line: `checksum seal run job start stop seconds results`."""

import hashlib
import hmac
import json
import os
import time
from collections import defaultdict
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from blockcoupling.errors import InputError, RunError
from blockcoupling.runner import folders
from blockcoupling.runner.format_1 import OldJournal
from blockcoupling.runner.job import Batch, Format1Names, Job, Row
from blockcoupling.runner.status import Status

JOURNAL_AFTER = 2.0


class Journal:
    """A session's rows. Without `run_dir`, they wait in memory until the run proves to be long."""

    _file: BinaryIO

    def __init__(
        self, identity: str, run_dir: Path | None, trust: bool, cache: bool, status: Status
    ) -> None:
        self.status, self.is_abandoned = status, False
        self._run_dir, self._trust, self._began = run_dir, trust, time.monotonic()
        self._folder: Path | None = None
        # Shorter than the names that release 0.1.0 gave, so we never take one of its folders.
        self._run = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()[:24]
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._unasked: dict[str, float] = defaultdict(float)  # seconds stored, by job
        self._backlog: list[tuple[Job, Batch]] | None = [] if cache and not run_dir else None
        self._open_files = ExitStack()
        cached = [] if self._backlog is None else folders.cached_folders()
        if run_dir:
            try:
                self._open(run_dir, folders.locked(run_dir, wait=0.5))
            except OSError as error:
                reason = "it is a file" if run_dir.is_file() else error.strerror or error
                if isinstance(error, TimeoutError):
                    reason = "another run is using it"
                raise InputError(f"cannot use the run folder {run_dir}: {reason}") from error
        elif any(folder.name.startswith(f"{self._run}-") for folder in cached):
            self._open_cached()
        paths = [folder / folders.JOURNAL_1 for folder in ([run_dir] if run_dir else cached)]
        self._old = [OldJournal(path, self._warn_damaged) for path in filter(os.path.isfile, paths)]

    def stored(self, job: Job, format_1: Format1Names | None) -> dict[int, Row]:
        """The job's usable rows in order, each under the first shard that it adds."""
        self._unasked.pop(job.digest, None)
        found = self._rows[job.digest]
        rows = [row for row in found if self._trust or not row.on_trust]
        if self._old and format_1 and (old_job := format_1(job)):
            old_rows = [row for old in self._old for row in old.rows(old_job, job.shards)]
            found = found + old_rows
            if self._trust or not self._run_dir:  # the cache is this user's own
                rows += old_rows
        has_other_work = self._unasked or (self._run_dir and any(old.unasked for old in self._old))
        usable, reached, missing = {}, 0, job.shards
        for row in sorted(rows, key=lambda row: row.start):
            if (first := max(reached, row.start)) < row.stop:
                usable[first], reached, missing = row, row.stop, missing - (row.stop - first)
        if missing and len(rows) < len(found):
            self.status.warn(
                f"{self._folder} holds work by another user or machine, or by release "
                "0.1.0; it is used only if you pass --trust-run-dir"
            )
        elif missing and has_other_work and not found:
            self.status.warn(
                f"computing '{job.label}' afresh: the stored work is for another problem, other "
                "targets or an earlier revision of the method"
            )
        return usable

    def record(self, job: Job, batch: Batch) -> None:
        if self._backlog is not None:
            self._backlog.append((job, batch))
        elif self._folder:
            head = f"{self._run} {job.digest} {batch.start} {batch.stop} {batch.seconds:.6f} "
            body = head.encode() + batch.results + b"\n"
            checksum = _checksum(body)
            line = b" ".join([checksum, self._seal(checksum), body])
            try:
                end = self._file.seek(0, os.SEEK_END)
                if self._file.write(line) < len(line):
                    self._file.truncate(end)
                    raise OSError("the disk is full")
                self._index(line, end)
            except OSError as error:
                self._warn_unkept(error)

    def report(self, job: Job, shards: int, shards_a_second: float) -> None:
        if self.is_abandoned:
            raise RunError("the runner was closed before the job was finished")
        age = time.monotonic() - self._began
        if self._backlog is not None and age >= JOURNAL_AFTER:
            self._open_cached()
        if self.status.report(job, shards, shards_a_second, age) and self._folder:
            with suppress(OSError):  # `record` tells of a full disk
                self.status.write(self._folder, "running")

    def close(self, state: str) -> Path | None:
        """End in `state`. Return the cache folder if nothing in it is still needed."""
        self.is_abandoned = True
        with suppress(OSError), self._open_files:
            if state == "interrupted" and self._backlog:
                self._open_cached()
            self.status.close()
            if self._folder:
                self.status.write(self._folder, state)
        # A quick question about a problem must not wipe a long, interrupted run on the same one.
        is_spent = state == "finished" and not self._run_dir and sum(self._unasked.values()) < 1
        return self._folder if is_spent else None

    def _open_cached(self) -> None:
        backlog, self._backlog = self._backlog or [], None
        try:
            self._open(*folders.claim_cached(self._run))
        except OSError as error:
            self._warn_unkept(error)
        for job, batch in backlog:
            self.record(job, batch)
        folders.prune_cache()

    def _open(self, folder: Path, lock: AbstractContextManager[object]) -> None:
        with ExitStack() as files:
            files.enter_context(lock)
            self._secret = folders.own_secret(self.status.warn)
            self._file = files.enter_context(open(folder / folders.JOURNAL, "a+b", buffering=0))
            offset = sound = 0
            with open(folder / folders.JOURNAL, "rb") as lines:
                for line in lines:
                    try:
                        self._index(line, offset, is_earlier=True)
                        sound = offset + len(line)
                    except ValueError:
                        self._warn_damaged(self._file.name)
                    offset += len(line)
            self._file.truncate(sound)  # a torn end would spoil the next line too
            self.status.write(folder, "running")
            self._open_files.push(files.pop_all())
        self._folder = folder

    def _index(self, line: bytes, offset: int, is_earlier: bool = False) -> None:
        checksum, seal, body = line.split(b" ", 2)
        if checksum != _checksum(body):
            raise ValueError("damaged")
        run, job, start, stop, seconds, _ = body.decode().split(" ", 5)
        read = partial(self._read, offset + len(line) - len(body), len(body), checksum)
        self._rows[job].append(Row(int(start), int(stop), seal != self._seal(checksum), read))
        if is_earlier and run == self._run:
            self._unasked[job] += float(seconds)

    def _read(self, offset: int, size: int, checksum: bytes) -> list[Any]:
        """Checked again, since others may be able to write to the folder."""
        with suppress(OSError, ValueError):
            if _checksum(body := os.pread(self._file.fileno(), size, offset)) == checksum:
                return list(json.loads(body.split(b" ", 5)[5]))
        self._warn_damaged(self._file.name)
        return []

    def _seal(self, checksum: bytes) -> bytes:
        return hmac.digest(self._secret, checksum, "sha256").hex().encode()

    def _warn_unkept(self, error: OSError) -> None:
        place = self._folder or "the cache, so only a run with --run-dir can resume"
        self.status.warn(f"cannot keep progress in {place} ({error}); the run goes on")

    def _warn_damaged(self, file: object) -> None:
        self.status.warn(f"{file} is damaged; what cannot be read is recomputed")


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()
