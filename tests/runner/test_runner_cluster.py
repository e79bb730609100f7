"""Real Dask schedulers and workers on loopback."""

import json
import signal
import socket
import time

import psutil
import pytest
from runner_harness import finish, interrupt, wait_until
from runner_toys import begun, expected, job, run

from blockcoupling.errors import RunError

pytest.importorskip("distributed")


def test_faults_on_a_cluster(machine):
    scheduler, address = machine.scheduler()
    doomed, survivor = machine.worker(address), machine.worker(address)

    def start(name, patience=60, **toy):
        log = machine.folder / name
        process = machine.toy({"log": log, **toy}, scheduler=address, patience=patience)
        wait_until(lambda: begun(log))
        return process, log

    process, log = start("killed", shards=150, sleep=0.02)
    wait_until(lambda: [pid for _, pid in begun(log)].count(doomed.pid) > 10)
    listening = {
        member: {s.laddr.ip for s in psutil.Process(member.pid).net_connections() if not s.raddr}
        for member in (process, scheduler, survivor)
    }
    assert listening == {process: set(), scheduler: {"127.0.0.1"}, survivor: {"127.0.0.1"}}
    doomed.kill()
    code, output, messages = finish(process)
    assert (code, json.loads(output), messages) == (0, expected(150), "")
    assert {pid for _, pid in begun(log)} == {doomed.pid, survivor.pid}

    failed = finish(start("failing", shards=30, at=9, fault="raise")[0])
    assert failed == (1, "", "toy: shard 9 failed 3 times: ZeroDivisionError: toy trouble\n")
    assert finish(start("refusing", shards=30, at=9, fault="refuse")[0])[2] == "no such case\n"

    process, _ = start("frozen", shards=10**4, sleep=0.02)
    scheduler.send_signal(signal.SIGSTOP)
    time.sleep(1.2)
    assert interrupt(process) == (130, "", "")
    scheduler.send_signal(signal.SIGCONT)

    process, _ = start("deserted", patience=3, shards=10**4, sleep=0.02)
    survivor.kill()
    code, output, messages = finish(process)
    assert (code, output) == (1, "") and "has had no workers for 3 s" in messages


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_scheduler_that_is_lost_ends_the_run(machine, blow):
    scheduler, address = machine.scheduler()
    machine.worker(address)
    log = machine.folder / "log"
    toy = {"shards": 10**4, "sleep": 0.02, "log": log}
    process = machine.toy(toy, scheduler=address, patience=3)
    wait_until(lambda: len(begun(log)) > 5)
    scheduler.send_signal(blow)
    assert finish(process) == (1, "", f"the scheduler at {address} has stopped answering\n")


@pytest.mark.parametrize(
    "file, addition", [("version.py", "VERSION = '0.0.1'\n"), ("errors.py", "# a local patch\n")]
)
def test_a_worker_with_other_code_is_refused(machine, file, addition):
    _, address = machine.scheduler()
    log = machine.folder / "log"
    early = machine.toy({"shards": 9, "log": log}, scheduler=address)
    assert "waiting" in early.stderr.readline()
    machine.worker(address, package=machine.other_release(file, addition))
    for process in (early, machine.toy({"shards": 9, "log": log}, scheduler=address)):
        code, output, messages = finish(process)
        assert (code, output) == (1, "") and "is refused: it has blockcoupling version" in messages
    assert begun(log) == []


def test_another_version_of_dask_is_named(machine, monkeypatch):
    _, address = machine.scheduler()
    ours = {"packages": {"distributed": "2020.1"}}
    monkeypatch.setattr("distributed.versions.get_versions", lambda: ours)
    with pytest.raises(RunError, match=r"has Dask version 20.*, and this run has 2020\.1"):
        run(job(3), scheduler=address, patience=5)


@pytest.mark.parametrize("listening", [False, True])
def test_a_scheduler_that_does_not_answer(machine, listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        outcome = finish(machine.toy({"shards": 3}, scheduler=address, patience=1))
    assert outcome == (1, "", f"no Dask scheduler answers at {address} (tried 1 s)\n")


def test_an_address_that_is_none(machine):
    code, _, messages = finish(machine.toy({"shards": 3}, scheduler="tcp://127.0.0.1:port"))
    assert code == 1 and "is not a scheduler's address" in messages
