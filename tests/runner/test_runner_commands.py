"""The real commands, killed, moved and damaged: the certificate is the same, or there is none."""

import json
import os
import random
import shutil
import time
from fractions import Fraction
from itertools import count, pairwise

import psutil
import pytest
from runner_harness import (
    Machine,
    finish,
    forged,
    interrupt,
    is_gone,
    read_journal,
    wait_until,
    with_file_limit,
    write_journal,
)

from blockcoupling.runner import cached_runs, folders, run_state

SMALL = ("verify", "-q", 7, "--block", "2x2")
MIDDLING = ("verify", "-q", 7, "--block", "2x3", "--method", "flow")
LONG = ("verify", "-q", 6, "--block", "2x4", "--criterion", "random", "--method", "flow")
COLUMNS = ("verify", "-q", 6, "--block", "2x5", "--criterion", "random", "--method", "column")
LONG_COLUMNS = ("verify", "-q", 6, "--block", "3x4", "--criterion", "random", "--method", "column")


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """A folder with certificates from uninterrupted runs on one worker."""
    machine = Machine(tmp_path_factory.mktemp("reference"))
    for name, command in {"small": SMALL, "middling": MIDDLING}.items():
        assert finish(machine.command(*command, "-j", 1, "-o", f"{name}.json"))[0] == 0
    return machine.folder


def is_reference(machine, reference, name):
    return (machine.folder / "out.json").read_bytes() == (reference / f"{name}.json").read_bytes()


def rows(folder):
    return sorted((line.job, int(line.start), int(line.stop)) for line in read_journal(folder))


def journal_size(folder):
    path = folder / folders.JOURNAL
    return path.stat().st_size if path.exists() else 0


def wait_for_a_row(process, folder):
    before = journal_size(folder)
    wait_until(lambda: process.poll() is not None or journal_size(folder) != before)


def test_twenty_kills_change_nothing(machine, reference):
    dice = random.Random(4)
    kills = 0
    for attempt in count():  # on a fast machine, one run may not last for twenty kills
        folder = machine.folder / f"run-{attempt}"
        while True:
            options = ("-j", dice.choice([1, 2]), "--run-dir", folder, "-o", "out.json")
            process = machine.command(*MIDDLING, *options)
            if kills < 20:
                if dice.random() < 0.8:
                    wait_for_a_row(process, folder)
                time.sleep(dice.uniform(0, 0.3))
                process.kill()
            code, _, messages = finish(process)
            assert "warning" not in messages
            if code == 0:
                break
            assert code == -9
            kills += 1
        assert is_reference(machine, reference, "middling")
        (machine.folder / "out.json").unlink()
        for (job, _, stop), (next_job, start, _) in pairwise(rows(folder)):
            assert job != next_job or stop <= start, "a finished shard was computed again"
        if kills == 20:
            break


def test_two_workers_give_the_same_bytes(machine, reference):
    assert finish(machine.command(*MIDDLING, "-j", 2, "-o", "out.json"))[0] == 0
    assert is_reference(machine, reference, "middling")
    assert cached_runs() == []


def test_threads_and_a_kill_give_the_same_bytes_for_the_column_method(machine):
    assert finish(machine.command(*COLUMNS, "-j", 1, "-o", "columns.json"))[0] == 0
    words = (*COLUMNS, "-j", 2, "--run-dir", "run", "-o", "out.json")
    process = machine.command(*words)
    wait_until((machine.folder / "run" / folders.STATE).exists)
    wait_for_a_row(process, machine.folder / "run")
    process.kill()
    assert finish(process)[0] == -9
    assert finish(machine.command(*words))[0] == 0
    assert is_reference(machine, machine.folder, "columns")


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(machine, reference):
    pytest.importorskip("distributed")
    _, address = machine.scheduler()
    doomed, _ = machine.worker(address), machine.worker(address, threads=2)
    folder = machine.folder / "run"
    options = ("--scheduler", address, "--run-dir", folder)
    process = machine.command(*MIDDLING, *options, "-o", "out.json")
    wait_until((folder / folders.STATE).exists)
    wait_for_a_row(process, folder)
    doomed.kill()
    assert run_state(folder).state == "running"
    assert finish(process)[0] == 0
    assert is_reference(machine, reference, "middling")

    code, output, _ = finish(machine.command("check", reference / "small.json", "--json", *options))
    assert code == 0 and json.loads(output)["valid"]
    influence = ("influence", "-q", 6, "--block", "2x3", "--json")
    there, here = machine.command(*influence, *options), machine.command(*influence)
    assert finish(there)[:2] == (0, finish(here)[1])


@pytest.mark.parametrize("command, workers", [(LONG, 1), (LONG, 2), (LONG_COLUMNS, 2)])
def test_ctrl_c_names_the_command_that_resumes(machine, command, workers):
    words = [*command, "-j", workers, "-o", "out.json"]
    process = machine.command(*words)

    def proving():
        found = [state.progress for state in cached_runs() if state.progress]
        return found and found[0].label != "lower bounds"

    wait_until(proving)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    assert not [socket for member in family for socket in member.net_connections()]
    code, output, messages = interrupt(process)
    assert (code, output) == (130, "")
    assert f"blockcoupling {' '.join(map(str, words))}\n" in messages
    assert all(is_gone(member.pid) for member in family)
    assert not (machine.folder / "out.json").exists()
    assert "interrupted" in finish(machine.command("status"))[1]


def test_a_full_disk_gives_no_certificate_until_there_is_room(machine, reference):
    words = (*SMALL, "--run-dir", "run", "-o", "out.json")
    for room, complaint in (100, "cannot use the run folder"), (512, "cannot write out.json"):
        code, _, messages = finish(machine.command(*words, **with_file_limit(room)))
        assert code == 2 and complaint in messages
        assert not (machine.folder / "out.json").exists()
    assert finish(machine.command(*words))[0] == 0
    assert is_reference(machine, reference, "small")


def test_another_problems_folder_and_then_a_torn_journal(machine, reference):
    assert finish(machine.command("verify", "-q", 6, "--run-dir", "run"))[0] == 3
    words = (*SMALL, "--run-dir", "run", "-o", "out.json")
    assert finish(machine.command(*words))[0] == 0
    assert is_reference(machine, reference, "small")
    os.truncate(machine.folder / "run" / folders.JOURNAL, journal_size(machine.folder / "run") - 9)
    (machine.folder / "out.json").unlink()
    code, _, messages = finish(machine.command(*words))
    assert code == 0 and "damaged" in messages
    assert is_reference(machine, reference, "small")


def test_a_second_command_in_the_folder_is_turned_away(machine):
    machine.command(*LONG, "-j", 1, "--run-dir", "run")
    wait_until((machine.folder / "run" / folders.STATE).exists)
    code, output, messages = finish(machine.command(*SMALL, "--run-dir", "run"))
    assert (code, output) == (2, "") and "another run is using it" in messages


def overclaim(path):
    """Halve the upper bounds and drop the lower: the sums still agree, so only cases refute it."""
    document = json.loads(path.read_text())
    document.update(lower="0", upper=str(Fraction(document["upper"]) / 2))
    for position in document["positions"]:
        position["upper"] = [str(Fraction(bound) / 2) for bound in position["upper"]]
        position.update(lower=["0"] * len(position["lower"]), cuts=[])
    path.write_text(json.dumps(document))


def check(machine, *options, **settings):
    words = ("check", "small.json", "--run-dir", "run", "--json", *options)
    code, output, messages = finish(machine.command(*words, **settings))
    return code, json.loads(output)["valid"], messages


@pytest.fixture
def certificate(machine, reference):
    for file in reference.glob("small.*"):
        shutil.copy(file, machine.folder)
    return machine.folder / "small.json"


def test_a_certificate_edited_after_a_check_fails_the_next(machine, certificate):
    assert check(machine)[:2] == (0, True)
    checked = rows(machine.folder / "run")
    assert check(machine)[:2] == (0, True)
    assert rows(machine.folder / "run") == checked, "the second check resumes the first"
    overclaim(certificate)
    assert check(machine)[:2] == (1, False)
    assert len(rows(machine.folder / "run")) > len(checked), "it was the cases that refuted it"


def test_a_strangers_folder_cannot_make_check_pass_unasked(machine, certificate):
    stranger = {"env": {"XDG_STATE_HOME": str(machine.folder / "stranger")}}
    check(machine, **stranger)
    honest = len(rows(machine.folder / "run"))
    overclaim(certificate)
    check(machine, **stranger)
    # The stranger files the honest certificate's results under the false one.
    lines = read_journal(machine.folder / "run")
    false = {"run": lines[-1].run, "job": lines[-1].job}
    write_journal(machine.folder / "run", [forged(line, **false) for line in lines[:honest]])
    assert check(machine, "--trust-run-dir")[:2] == (0, True), "the forgery is a good one"
    code, valid, messages = check(machine)
    assert (code, valid) == (1, False) and "another user" in messages
