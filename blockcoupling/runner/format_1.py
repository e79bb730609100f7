"""The journals of release 0.1.0, which are only ever read."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import replace

from blockcoupling.runner.batch import Batch
from blockcoupling.runner.job import Format1Job
from blockcoupling.runner.journal import Journal, salvage

# A job's name held the version and a hash of the source: the release's own, or that of the
# build just before it which wrote the kept sample of this format.
RELEASES = ("0.1.0+2d41f2f5d850", "0.1.0+4da75eb014fd")


class Journal1(Journal):
    """Its seals depend on that release's compiled modules, so its rows are used only on trust."""

    mode = "ro"
    author = "release 0.1.0, whose seal cannot be verified"

    def upgraded_rows(self, job: Format1Job, shards: int) -> Iterator[Batch]:
        names = [
            ascii((release, (job.module, job.function), shards, job.spec)) for release in RELEASES
        ]
        digests = [hashlib.sha256(name.encode()).digest() for name in names]
        digest = next((digest for digest in digests if digest in self.runs), digests[0])
        for row in self.rows(digest):
            results = [job.upgrade(result) for result in json.loads(row.results)]
            yield replace(row, results=json.dumps(results).encode())

    def _rebuilt(self) -> sqlite3.Connection:
        return salvage(self.path, None)
