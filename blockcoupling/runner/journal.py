"""Finished shards in SQLite. Nothing in the file is believed without its checksum and seal."""

import hashlib
import hmac
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from blockcoupling.runner.batch import Batch

T = TypeVar("T")

SCHEMA = [
    b"CREATE TABLE batches (run, job, start, stop, seconds, checksum, seal, results)",
    b"CREATE INDEX batches_in_order ON batches (run, job, stop)",
]
INSERT = "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
# The machine's trouble, not the file's: the rows may be fine, so they are left alone.
NOT_DAMAGE = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
}
# SQLite quotes a damaged schema in its message, which Python then fails to decode.
FAILURES = (sqlite3.Error, UnicodeDecodeError)


@dataclass
class Journal:
    """The rows in a locked folder. Once it is open, a failure costs time and never the run."""

    path: Path
    run: bytes
    secret: bytes
    trust: bool
    warn: Callable[[str], None]

    mode = "rwc"
    author = "another user or machine"

    def __post_init__(self) -> None:
        self._database: sqlite3.Connection | None = None
        jobs = self._query("SELECT run, job, count(*) FROM batches GROUP BY run, job ORDER BY 3")
        # A job's rows stay under the run that began it, and serve every run.
        self.runs = {job: run for run, job, _ in jobs}
        self.unasked = {job for run, job, _ in jobs if run == self.run}
        [(self.seconds,)] = self._query(
            "SELECT total(seconds) FROM batches WHERE run = ?", self.run
        )

    def record(self, job: bytes, batch: Batch) -> None:
        head = (self.runs.setdefault(job, self.run), job, batch.start, batch.stop, batch.seconds)
        checksum = _checksum(head, batch.results)
        row = (*head, checksum, hmac.digest(self.secret, checksum, "sha256"), batch.results)
        try:
            self._query(INSERT, *row)
        except OSError as error:
            self.warn(f"cannot keep progress in {self.path} ({error}); the run goes on")

    def rows(self, job: bytes) -> Iterator[Batch]:
        """The usable rows, each reaching further than the last."""
        self.unasked.discard(job)
        shard = 0
        try:
            while job in self.runs and (row := self._attempt(self._row_after, job, shard)):
                yield row
                shard = row.stop
        except OSError as error:
            self.warn(f"cannot read {self.path} ({error}); its shards are recomputed")

    def close(self) -> None:
        database, self._database = self._database, None
        if database:
            with suppress(*FAILURES):
                database.close()

    def _row_after(self, database: sqlite3.Connection, job: bytes, shard: int) -> Batch | None:
        query = "SELECT * FROM batches WHERE run = ? AND job = ? AND stop > ? ORDER BY stop"
        usable, complaints = None, set()
        with closing(database.execute(query, (self.runs[job], job, shard))) as rows:
            for run, _, start, stop, seconds, checksum, seal, results in rows:
                head = (run, job, start, stop, seconds)
                if not isinstance(results, bytes) or checksum != _checksum(head, results):
                    complaints.add(f"{self.path} has damaged rows; their shards are recomputed")
                    continue
                is_foreign = seal != hmac.digest(self.secret, checksum, "sha256")
                if is_foreign and not self.trust:
                    complaints.add(
                        f"{self.path.parent} holds work by {self.author}; "
                        "it is used only if you pass --trust-run-dir"
                    )
                elif stop > shard:  # a damaged index can answer with any row
                    usable = Batch(start, stop, results, seconds, on_trust=is_foreign)
                    break
        if usable is None or usable.start > shard:
            for complaint in complaints:
                self.warn(complaint)
        return usable

    def _query(self, query: str, *values: object) -> Any:
        return self._attempt(lambda database: database.execute(query, values).fetchall())

    def _attempt(self, action: Callable[..., T], *arguments: object) -> T:
        try:
            try:
                self._database = self._database or connect(self.path, self.mode)
                return action(self._database, *arguments)
            except FAILURES as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in NOT_DAMAGE:
                    raise
                self.warn(f"{self.path} is damaged; what cannot be read is recomputed")
                self.close()
                self._database = self._rebuilt()
                return action(self._database, *arguments)
        except FAILURES as error:
            raise OSError(str(error)) from error

    def _rebuilt(self) -> sqlite3.Connection:
        draft = self.path.with_suffix(".rebuilt")
        _remove(draft)
        salvage(self.path, draft).close()
        _remove(self.path)
        return connect(draft.replace(self.path), self.mode)


def _checksum(head: tuple[object, ...], results: bytes) -> bytes:
    return hashlib.sha256(ascii(head).encode() + results).digest()


def _open(path: Path | None, mode: str) -> sqlite3.Connection:
    # Network disks may lack SQLite's locks, and the shared memory that exclusive mode avoids.
    name = f"{path.as_uri()}?mode={mode}&vfs=unix-none" if path else ""
    database = sqlite3.connect(name, isolation_level=None, check_same_thread=False, uri=True)
    database.text_factory = bytes
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    return database


def _schema(database: sqlite3.Connection) -> list[bytes]:
    return [sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")]


def connect(path: Path | None, mode: str) -> sqlite3.Connection:
    """Open a journal, or without a path make a temporary one."""
    database = _open(path, mode)
    try:
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if not _schema(database):
            database.executescript(f"BEGIN; {b'; '.join(SCHEMA).decode()}; COMMIT")
        if _schema(database) != SCHEMA:
            raise sqlite3.DatabaseError("unknown schema")  # views and triggers are never run
    except BaseException:
        database.close()
        raise
    return database


def salvage(damaged: Path, new: Path | None) -> sqlite3.Connection:
    """A new journal with the rows before the first damaged page, and those after the last."""
    database = connect(new, "rwc")
    database.execute("BEGIN")
    database.executemany(INSERT, _readable_rows(damaged))
    database.execute("COMMIT")
    return database


def _readable_rows(path: Path) -> Iterator[Any]:
    last = 0
    for order in ("ASC", "DESC"):
        with suppress(*FAILURES), closing(_open(path, "ro")) as database:
            database.execute("PRAGMA writable_schema = ON")  # reads a truncated file too
            if SCHEMA[0] in _schema(database):
                query = f"SELECT rowid, * FROM batches WHERE rowid > ? ORDER BY rowid {order}"
                for rowid, *row in database.execute(query, [last]):
                    last = rowid
                    yield row


def _remove(path: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
