"""Finished shards in SQLite. Nothing in the file is believed without its checksum and seal."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from blockcoupling.runner.batch import Finished
from blockcoupling.runner.job import Job
from blockcoupling.runner.release import release
from blockcoupling.runner.seal import Seal

SCHEMA = [
    "CREATE TABLE batches (run, job, start, stop, seconds, checksum, seal, results)",
    "CREATE INDEX batches_in_order ON batches (run, job, stop)",
]
INSERT = "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
# The machine's trouble, not the file's: the rows may be fine, so they are left alone.
NOT_DAMAGE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
}
# SQLite quotes a damaged schema in its message, which Python then fails to decode.
FAILURES = (sqlite3.Error, UnicodeDecodeError)


class Journal:
    """The rows of one run. Once it is open, a failure costs recomputation and never the run."""

    def __init__(self, path: Path, run: str, trust: bool, warn: Callable[[str], None]) -> None:
        self._path = path
        self._run = run.encode()
        self._trust = trust
        self._warn = warn
        self._seal = Seal(warn)
        self._last_key: tuple[Job, bytes] | None = None
        try:
            try:
                self._database = _connect(path)
                self.earlier_seconds = self._stored_seconds()
            except FAILURES as error:
                if not _is_damage(error):
                    raise
                self._rebuild()
                self.earlier_seconds = self._stored_seconds()
        except FAILURES as error:
            raise OSError(str(error)) from error

    def record(self, job: Job, finished: Finished) -> None:
        head = (self._run, self._key(job), finished.start, finished.stop, finished.seconds)
        checksum = _checksum(head, finished.results)
        try:
            row = (*head, checksum, self._seal.of(checksum), finished.results)
            self._database.execute(INSERT, row)
        except FAILURES as error:
            self._recover(error)

    def stored_after(self, job: Job, shard: int) -> Finished | None:
        """The earliest usable row that reaches past the first `shard` shards."""
        for _ in range(2):
            try:
                return self._first_usable(self._key(job), shard)
            except FAILURES as error:
                self._recover(error)
        return None

    def close(self) -> None:
        with suppress(*FAILURES):
            self._database.close()

    def _key(self, job: Job) -> bytes:
        if self._last_key is None or self._last_key[0] is not job:
            definition = ascii((release(), job.shards, json.dumps(job.key)))
            self._last_key = (job, hashlib.sha256(definition.encode()).digest())
        return self._last_key[1]

    def _stored_seconds(self) -> float:
        query = "SELECT total(seconds) FROM batches WHERE run = ?"
        return float(self._database.execute(query, [self._run]).fetchone()[0] or 0)

    def _first_usable(self, key: bytes, shard: int) -> Finished | None:
        query = (
            "SELECT start, stop, seconds, checksum, seal, results FROM batches "
            "WHERE run = ? AND job = ? AND stop > ? ORDER BY stop"
        )
        usable, complaints = None, set()
        with closing(self._database.execute(query, (self._run, key, shard))) as rows:
            for start, stop, seconds, checksum, seal, results in rows:
                head = (self._run, key, start, stop, seconds)
                if not isinstance(results, bytes) or checksum != _checksum(head, results):
                    complaints.add(f"{self._path} has damaged rows; their shards are recomputed")
                elif seal != self._seal.of(checksum) and not self._trust:
                    complaints.add(
                        f"{self._path.parent} holds work by another user, machine or build; "
                        "it is recomputed unless you pass --trust-run-dir"
                    )
                elif stop > shard:  # a damaged index can answer with any row
                    usable = Finished(
                        start, stop, results, seconds, seal != self._seal.of(checksum)
                    )
                    break
        if usable is None or usable.start > shard:
            for complaint in complaints:
                self._warn(complaint)
        return usable

    def _recover(self, error: Exception) -> None:
        try:
            if not _is_damage(error):
                raise error
            self._rebuild()
        except (*FAILURES, OSError) as failure:
            self._warn(f"cannot keep progress in {self._path} ({failure}); the run goes on")

    def _rebuild(self) -> None:
        """Replace a damaged file by a new one with the rows that can still be read."""
        self._warn(f"{self._path} is damaged; what cannot be read is recomputed")
        if hasattr(self, "_database"):
            self.close()
        draft = self._path.with_suffix(".rebuilt")
        _remove(draft)
        with closing(_connect(draft)) as database:
            database.execute("BEGIN")
            database.executemany(INSERT, _readable_rows(self._path))
            database.execute("COMMIT")
        _remove(self._path)
        draft.replace(self._path)
        self._database = _connect(self._path)


def _checksum(head: tuple[object, ...], results: bytes) -> bytes:
    return hashlib.sha256(ascii(head).encode() + results).digest()


def _is_damage(error: Exception) -> bool:
    if isinstance(error, sqlite3.ProgrammingError):  # closed by a rebuild that failed
        return False
    return getattr(error, "sqlite_errorcode", 0) & 0xFF not in NOT_DAMAGE


def _open(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    database.text_factory = bytes
    return database


def _schema(database: sqlite3.Connection) -> list[bytes]:
    return [sql for (sql,) in database.execute("SELECT sql FROM sqlite_master")]


def _connect(path: Path) -> sqlite3.Connection:
    database = _open(path)
    try:
        # In exclusive mode the write-ahead log needs no shared memory, which network disks lack.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        if not (schema := _schema(database)):
            database.executescript(f"BEGIN; {'; '.join(SCHEMA)}; COMMIT")
        elif schema != [statement.encode() for statement in SCHEMA]:
            raise sqlite3.DatabaseError("unknown schema")  # views and triggers are never run
    except BaseException:
        database.close()
        raise
    return database


def _readable_rows(path: Path) -> Iterator[Any]:
    """The rows before the first damaged page, and those after the last."""
    with closing(_open(path)) as database:
        last = 0
        for order in ("ASC", "DESC"):
            with suppress(*FAILURES):
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
                database.execute("PRAGMA writable_schema = ON")  # reads a truncated file too
                if SCHEMA[0].encode() not in _schema(database):
                    return
                query = f"SELECT rowid, * FROM batches WHERE rowid > ? ORDER BY rowid {order}"
                for rowid, *row in database.execute(query, [last]):
                    last = rowid
                    yield row


def _remove(path: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
