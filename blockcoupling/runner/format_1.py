"""The journals of release 0.1.0: only ever read, and on trust, as their seals cannot be checked."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from blockcoupling.runner.job import Format1Job, Row

# A job's name held the version and a hash of the source: the release's own, or that of the
# build just before it which wrote the kept sample of this format.
RELEASES = ("0.1.0+2d41f2f5d850", "0.1.0+4da75eb014fd")


class OldJournal:
    def __init__(self, path: Path, warn_damaged: Callable[[Path], None]) -> None:
        self._path, self._warn_damaged = path, warn_damaged
        self.unasked = dict(self._query("DISTINCT job, run", "true"))
        self._runs = dict(self.unasked)

    def rows(self, job: Format1Job, shards: int) -> Iterator[Row]:
        for release in RELEASES:
            name = ascii((release, (job.module, job.function), shards, job.spec))
            if (digest := hashlib.sha256(name.encode()).digest()) not in self._runs:
                continue
            self.unasked.pop(digest, None)
            found = self._query("*", "run = ? AND job = ?", self._runs[digest], digest)
            for *head, checksum, _, results in found:
                body = ascii(tuple(head)).encode() + results if isinstance(results, bytes) else b""
                if body and checksum == hashlib.sha256(body).digest():
                    yield Row(head[2], head[3], True, partial(_upgraded, job, results))
                else:
                    self._warn_damaged(self._path)

    def _query(self, columns: str, condition: str, *values: bytes) -> Iterator[Any]:
        import sqlite3

        # Network disks may lack SQLite's locks, and the shared memory that exclusive mode avoids.
        name = f"{self._path.as_uri()}?mode=ro&vfs=unix-none"
        # A stranger's view, which might never end, has no index.
        query = f"SELECT {columns} FROM batches INDEXED BY batches_in_order WHERE {condition}"
        try:
            with closing(sqlite3.connect(name, uri=True)) as database:
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
                database.execute("PRAGMA writable_schema = ON")  # reads a truncated file too
                yield from database.execute(query, values)
        except (sqlite3.Error, UnicodeDecodeError):  # SQLite quotes a damaged schema
            self._warn_damaged(self._path)


def _upgraded(job: Format1Job, results: bytes) -> list[Any]:
    return [job.upgrade(result) for result in json.loads(results)]
