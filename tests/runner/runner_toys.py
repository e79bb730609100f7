"""Toy jobs, importable by worker processes. As a script, it runs one and prints the results."""

import hashlib
import json
import os
import signal
import sys
import threading
import time
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from blockcoupling.errors import InputError, RunError
from blockcoupling.runner import Job, Runner


class Refusal(InputError):
    pass


def work(spec, shard):
    toy = json.loads(spec)
    if "log" in toy:
        with open(toy["log"], "a") as log:
            log.write(f"{shard} {os.getpid()}\n")
    time.sleep(toy.get("slow", {}).get(str(shard), toy.get("sleep", 0)))
    if shard == toy.get("at") and not ("once" in toy and os.path.exists(toy["once"])):
        if "once" in toy:
            Path(toy["once"]).touch()
        misbehave(toy["fault"])
    return (shard * shard + toy.get("offset", 0), "x" * toy.get("padding", 0))


def misbehave(fault):
    if fault == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "die while replying":
        from multiprocessing.connection import Connection

        def send_half(connection, message):
            os.write(connection.fileno(), bytes(message)[:6])
            misbehave("die")

        Connection._send = send_half
    if fault == "stay in C":
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
    if fault == "refuse":
        raise Refusal("no such case")
    if fault == "exit":
        sys.exit(0)
    if fault == "raise":
        raise ZeroDivisionError("toy trouble")


@dataclass(frozen=True)
class WithSetUp:
    log: Path
    ballast: bytes = b""

    @cached_property
    def tables(self):
        with self.log.open("a") as log:
            log.write(f"0 {os.getpid()}\n")
        return threading.Lock()  # which cannot be pickled

    def __call__(self, shard):
        with self.tables:
            time.sleep(0.01)
            return shard


def job(shards, threads=False, **toy):
    spec = json.dumps(toy, default=str)
    return Job("toy", spec, partial(work, spec), shards, 10 * shards, threads)


def expected(shards, offset=0, padding=0):
    return [[shard * shard + offset, "x" * padding] for shard in range(shards)]


def run(job, **options):
    with Runner(**options) as runner, runner.session("toy problem", "a toy run"):
        runner.note("between 1 and 2")
        return list(runner.results(job))


def nested(shard):
    return run(job(shard), workers=2)


def begun(log):
    """The (shard, process) of every call of `work` so far."""
    lines = log.read_text().splitlines() if log.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


if __name__ == "__main__":
    import runner_toys

    signal.signal(signal.SIGINT, signal.default_int_handler)
    toy, options = map(json.loads, sys.argv[1:])
    try:
        print(json.dumps(run(runner_toys.job(**toy), **options)))
    except (InputError, RunError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
