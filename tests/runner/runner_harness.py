"""Real processes for the runner's tests."""

import hashlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import namedtuple
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import blockcoupling
from blockcoupling.runner.folders import JOURNAL

HERE = Path(__file__).parent
PACKAGE = Path(blockcoupling.__file__).parent


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


Line = namedtuple("Line", "checksum seal run job start stop seconds results")


def read_journal(folder):
    return [Line(*line.split(b" ", 7)) for line in (folder / JOURNAL).read_bytes().splitlines()]


def write_journal(folder, lines):
    (folder / JOURNAL).write_bytes(b"".join(b" ".join(line) + b"\n" for line in lines))


def forged(line, **changes):
    """A changed line with the right checksum, which needs no secret."""
    line = line._replace(**changes)
    return line._replace(checksum=hashlib.sha256(b" ".join(line[2:]) + b"\n").hexdigest().encode())


class Machine:
    """Starts processes under a home folder of their own, and kills those that are left."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache" / "blockcoupling" / "runs"
        self.home = {
            "XDG_CACHE_HOME": str(folder / "cache"),
            "XDG_STATE_HOME": str(folder / "state"),
        }
        self._processes = []

    def python(self, *words, package=PACKAGE, env=(), **options):
        path = os.pathsep.join([str(package.parent), str(HERE)])
        process = subprocess.Popen(
            [sys.executable, *map(str, words)],
            env={**os.environ, **self.home, "PYTHONPATH": path, **dict(env)},
            cwd=self.folder,
            text=True,
            start_new_session=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )
        self._processes.append(process)
        return process

    def toy(self, toy, popen=(), **options):
        texts = [json.dumps(part, default=str) for part in (toy, options)]
        return self.python(HERE / "runner_toys.py", *texts, **dict(popen))

    def command(self, *words, **options):
        return self.python("-m", "blockcoupling", *words, **options)

    def scheduler(self):
        """A real Dask scheduler on loopback, and its address."""
        card = self.folder / f"scheduler-{len(self._processes)}.json"
        process = self._dask(
            *("scheduler", "--host", "127.0.0.1", "--port", 0, "--scheduler-file", card),
            *("--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
        )
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        return process, json.loads(card.read_text())["address"]

    def worker(self, address, threads=1, package=PACKAGE):
        log = self.folder / f"dask-{len(self._processes)}.log"
        process = self._dask(
            *("worker", address, "--host", "127.0.0.1", "--nthreads", threads, "--no-nanny"),
            *("--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--local-directory", "."),
            package=package,
        )
        wait_until(lambda: "Registered to" in log.read_text())
        return process

    def other_release(self, file, addition):
        """A copy of the package with one file changed."""
        copy = self.folder / "other" / "blockcoupling"
        shutil.copytree(PACKAGE, copy)
        with (copy / file).open("a") as source:
            source.write(addition)
        return copy

    def _dask(self, *words, **options):
        with (self.folder / f"dask-{len(self._processes)}.log").open("w") as log:
            return self.python("-m", "dask", *words, stdout=log, stderr=log, **options)

    def close(self):
        for process in self._processes:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            with process:
                pass


def with_file_limit(size):
    """Options for a process whose disk is full once a file has `size` bytes."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def finish(process):
    """The exit code, the output and the messages; never with a traceback."""
    output, messages = process.communicate(timeout=90)
    assert "Traceback" not in messages, messages
    return process.returncode, output, messages


def interrupt(process):
    """Press Ctrl-C as a terminal does. The process must stop within the promised two seconds."""
    os.killpg(process.pid, signal.SIGINT)
    process.wait(timeout=2)
    return finish(process)


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path)
    for name, value in machine.home.items():
        monkeypatch.setenv(name, value)
    yield machine
    machine.close()
