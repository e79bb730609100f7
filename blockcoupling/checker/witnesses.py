"""Fetches witnesses, from a stored file or from the prover. Nothing in them is trusted."""

import gzip
import io
import json
import os
import subprocess
import sys
import tempfile
import weakref
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from blockcoupling.checker.reading import long_integer
from blockcoupling.errors import RunError

MAX_BYTES = 2**28
MAX_COMPRESSION = 100
SERVER = [sys.executable, "-P", "-m", "blockcoupling.certificate.serve"]


class Section(NamedTuple):
    """The greedy coupling's rounds, and the records that have a flow, not yet parsed."""

    rounds: list[int]
    records: list[bytes]


def parse_line(line: bytes) -> list[int]:
    if line.translate(None, b"0123456789- \r\n"):
        raise ValueError("a line is not made of integers")
    try:
        return list(map(int, line.split()))
    except ValueError:  # malformed, or too long for `int`
        return list(map(long_integer, line.decode().split()))


def _line(stream: IO[bytes]) -> bytes:
    line = stream.readline(MAX_BYTES)
    if not line.endswith(b"\n"):
        raise ValueError("the lines end early")
    return line


def _read_head(stream: IO[bytes]) -> tuple[tuple[int, ...], int, list[int]]:
    """A section's family and pair, its number of records, and its rounds."""
    family, a, b, count = parse_line(_line(stream))
    _, *rounds = parse_line(_line(stream))
    return (family, a, b), count, rounds


def read_stored(stored: bytes) -> dict[tuple[int, ...], Section]:
    """The sections by family and pair, as far as they can be read."""
    sections = {}
    with suppress(OSError, EOFError, zlib.error, ValueError):
        most = min(MAX_BYTES, 2**24 + MAX_COMPRESSION * len(stored))
        stream = io.BytesIO(gzip.GzipFile(fileobj=io.BytesIO(stored)).read(most))
        while True:
            name, count, rounds = _read_head(stream)
            lines = (_line(stream).rstrip() for _ in range(count))
            sections[name] = Section(rounds, [line for line in lines if not line.endswith(b" 0")])
    return sections


class Prover:
    """The prover, in a process of its own that lasts as long as this object."""

    def __init__(self) -> None:
        # It finds the package where this process did, also in a checkout that is not installed.
        path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[2])])
        opened = ExitStack()
        self.close = weakref.finalize(self, opened.close)
        self._errors = opened.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = subprocess.Popen(
            SERVER,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env={**os.environ, "PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
        )
        opened.enter_context(suppress(BrokenPipeError))
        opened.enter_context(self._process)
        opened.callback(self._process.kill)

    def ask(self, request: dict[str, Any]) -> Section:
        """A section with one record for each of the request's cases."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        try:
            requests.write(json.dumps(request).encode() + b"\n")
            requests.flush()
            name, count, rounds = _read_head(answers)
            if (*name, count) != (request["family"], *request["pair"], len(request["cases"])):
                raise ValueError("it answered another request")
            return Section(rounds, [_line(answers) for _ in range(count)])
        except (ValueError, BrokenPipeError) as error:
            self._errors.seek(0)
            said = self._errors.read().decode(errors="replace").strip().splitlines()
            cause = said[-1] if said else str(error)
            # That says nothing about the claim, so it must not be remembered as a rejection.
            raise RunError(f"the prover gave no witnesses: {cause[:300]!a}") from None
