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
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from blockcoupling.checker.reading import long_integer
from blockcoupling.errors import InputError, RunError

MAX_STORED_BYTES = 2**28
MAX_COMPRESSION = 100
SERVER = [sys.executable, "-P", "-m", "blockcoupling.prover.serve"]
Section = tuple[list[int], list[bytes]]  # the rounds, and the records that have a flow


def parse_line(line: bytes) -> list[int]:
    try:
        return list(map(int, line.split()))
    except ValueError:  # malformed, or too long for `int`
        return list(map(long_integer, line.decode().split()))


def _read_head(stream: IO[bytes]) -> tuple[tuple[int, ...], int, list[int]]:
    """A section's family and pair, its number of records, and its rounds."""
    family, a, b, count = parse_line(stream.readline())
    _, *rounds = parse_line(stream.readline())
    return (family, a, b), count, rounds


def read_stored(stored: bytes) -> dict[tuple[int, ...], Section]:
    """The sections by family and pair, as far as they can be read."""
    sections = {}
    with suppress(OSError, EOFError, zlib.error, ValueError):
        most = min(MAX_STORED_BYTES, 2**24 + MAX_COMPRESSION * len(stored))
        stream = io.BytesIO(gzip.GzipFile(fileobj=io.BytesIO(stored)).read(most))
        while True:
            name, count, rounds = _read_head(stream)
            lines = (line.rstrip() for _, line in zip(range(count), stream, strict=False))
            sections[name] = rounds, [line for line in lines if not line.endswith(b" 0")]
    return sections


class _Prover:
    """The prover, in a process of its own."""

    def __init__(self) -> None:
        # It finds the package where this process did, also in a checkout that is not installed.
        path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[2])])
        opened = ExitStack()
        self.close = weakref.finalize(self, opened.close)
        self.errors = opened.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.process = subprocess.Popen(
            SERVER,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env={**os.environ, "PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
        )
        opened.enter_context(suppress(BrokenPipeError))
        opened.enter_context(self.process)
        opened.callback(self.process.kill)


_idle: list[_Prover] = []  # kept, since starting one takes longer than many a check


def close_provers() -> None:
    _idle.clear()


@contextmanager
def answer_to(request: dict[str, Any]) -> Iterator[IO[bytes]]:
    """The prover's answer, to be read to its end. `ValueError` means that it is malformed."""
    try:
        prover = _idle.pop()
    except IndexError:
        prover = _Prover()
    requests, answers = prover.process.stdin, prover.process.stdout
    assert requests and answers
    try:
        requests.write(json.dumps(request).encode() + b"\n")
        requests.flush()
        yield answers
    except InputError:
        raise
    except (ValueError, BrokenPipeError) as error:
        prover.errors.seek(0)
        said = [str(error), *prover.errors.read().decode(errors="replace").strip().splitlines()]
        # That says nothing about the claim, so it must not be remembered as a rejection.
        raise RunError(f"the prover gave no witnesses: {said[-1][:300]!a}") from None
    _idle.append(prover)


def ask(request: dict[str, Any]) -> Iterator[list[int]]:
    """The prover's rounds, and then its flow for each of the request's cases."""
    with answer_to(request) as answers:
        name, count, rounds = _read_head(answers)
        if (*name, count) != (request["family"], *request["pair"], len(request["cases"])):
            raise ValueError("it answered another request")
        yield rounds
        for spins in request["cases"]:
            line = answers.readline()
            record = parse_line(line)
            if record[: len(spins)] != list(spins) or not line.endswith(b"\n"):
                raise ValueError("it answered another case")
            yield record[len(spins) :]
