"""The journals of release 0.1.0, which are only ever read."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import replace

from blockcoupling.runner.batch import Batch
from blockcoupling.runner.job import Format1Job
from blockcoupling.runner.journal import Journal, salvage

# That release put its version and a hash of its source into the name of every job.
RELEASE = "0.1.0+2d41f2f5d850"


def digest(job: Format1Job, shards: int) -> bytes:
    definition = (RELEASE, (job.module, job.function), shards, job.spec)
    return hashlib.sha256(ascii(definition).encode()).digest()


class Journal1(Journal):
    """Its seals depend on that release's compiled modules, so its rows are used only on trust."""

    mode = "ro"
    author = "release 0.1.0, whose seal cannot be verified"

    def upgraded_rows(self, job: Format1Job, shards: int) -> Iterator[Batch]:
        for row in self.rows(digest(job, shards)):
            results = [job.upgrade(result) for result in json.loads(row.results)]
            yield replace(row, results=json.dumps(results).encode())

    def _rebuilt(self) -> sqlite3.Connection:
        return salvage(self.path, None)
