"""Resuming: what is reused, what is recomputed, and what happens to the folder."""

import errno
import fcntl
import json
import os
import random
import resource
import shutil
import time
from dataclasses import replace
from itertools import islice

import pytest
from runner_harness import (
    finish,
    forged,
    interrupt,
    read_journal,
    wait_until,
    with_file_limit,
    write_journal,
)
from runner_toys import begun, expected, job, run

from blockcoupling.cli.main import main
from blockcoupling.errors import InputError
from blockcoupling.runner import (
    Reuse,
    Runner,
    cached_runs,
    folders,
    journal,
    run_state,
    worker,
)


class Kept:
    """A finished run of 200 shards, in journal rows of a few shards each."""

    def __init__(self, folder):
        self.log = folder / "log"
        self.folder = folder / "run"
        self.journal = self.folder / folders.JOURNAL
        self.job = job(200, log=self.log, padding=200)
        assert self.recomputed() == 200

    def recomputed(self, **options):
        self.log.unlink(missing_ok=True)
        assert run(self.job, workers=1, run_dir=self.folder, **options) == expected(200, 0, 200)
        return len(begun(self.log))

    def edit_first_line(self, edit):
        first, *rest = read_journal(self.folder)
        write_journal(self.folder, [edit(first), *rest])


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "LARGEST_REPLY", 600)
    return Kept(tmp_path)


@pytest.fixture
def prompt(monkeypatch):
    """Treat every run as long."""
    monkeypatch.setattr(journal, "JOURNAL_AFTER", 0)


def test_a_finished_run_is_replayed(kept, capsys):
    assert kept.recomputed() == 0
    assert capsys.readouterr().err == ""


def test_gaps_and_repeated_rows(kept, monkeypatch):
    original = read_journal(kept.folder)
    write_journal(kept.folder, [line for index, line in enumerate(original) if index % 5 >= 2])
    monkeypatch.setattr(worker, "LARGEST_REPLY", 800)
    assert 50 < kept.recomputed() < 110
    write_journal(kept.folder, read_journal(kept.folder) + original)
    assert kept.recomputed() == 0


def test_other_work_in_the_folder_is_neither_used_nor_lost(kept):
    assert run(job(200, offset=1), workers=1, run_dir=kept.folder) == expected(200, 1)
    assert run(replace(kept.job, shards=100), workers=1, run_dir=kept.folder) == expected(
        100, 0, 200
    )
    assert len(begun(kept.log)) == 300
    assert kept.recomputed() == 0


def test_results_are_found_by_their_key_alone(kept):
    renamed = replace(kept.job, label="renamed", work=None)
    with Runner(1, kept.folder) as runner, runner.session("another identity", ""):
        assert list(runner.results(renamed)) == expected(200, 0, 200)
    assert runner.reuse == Reuse(shards=200, on_trust=0)


def test_an_edited_comment_loses_nothing(machine):
    toy = {"shards": 9, "log": machine.folder / "log"}
    first = finish(machine.toy(toy, run_dir="run"))
    edited = machine.other_release("errors.py", "# a comment\n")
    assert finish(machine.toy(toy, {"package": edited}, run_dir="run")) == first
    assert len(begun(toy["log"])) == 9


def test_a_revised_method_is_named_and_its_old_work_kept(kept, capsys):
    run(replace(kept.job, key=["revision 2", kept.job.key]), run_dir=kept.folder)
    assert "computing 'toy' afresh" in capsys.readouterr().err
    assert kept.recomputed() == 0


def test_work_on_trust_is_counted_and_never_becomes_our_own(kept, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "me"))
    with Runner(1, kept.folder, trust_run_dir=True) as runner:
        for total in (200, 400):
            list(runner.results(kept.job))
            assert runner.reuse == Reuse(shards=total, on_trust=total)


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
@pytest.mark.parametrize("named", [True, False])
def test_runs_resume_without_flock(prompt, machine, monkeypatch, capsys, code, named):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(folders, "LEASE_SECONDS", 0.2)
    toy, folder = job(9, log=machine.folder / "log"), machine.folder / "run" if named else None
    with (
        pytest.raises(KeyboardInterrupt),
        Runner(1, folder) as runner,
        runner.session("toy problem", ""),
    ):
        list(runner.results(toy))
        assert (run_state(folder) if named else cached_runs()[0]).state == "running"
        raise KeyboardInterrupt
    assert run(toy, run_dir=folder) == expected(9)
    assert len(begun(machine.folder / "log")) == 9
    assert capsys.readouterr().err == "" and cached_runs() == []


@pytest.mark.parametrize("host", ["this", "another"])
def test_a_killed_run_frees_its_folder_without_flock(machine, host):
    without_flock = (
        "import errno, fcntl, socket, runner_toys as toys\n"
        "def refuse(*_): raise OSError(errno.ENOSYS, 'no flock')\n"
        "from blockcoupling.runner import folders\n"
        "fcntl.flock, folders.LEASE_SECONDS = refuse, 0.6\n"
        "if toys.sys.argv[1] == 'another': socket.gethostname = lambda: 'another'\n"
        "toys.run(toys.job(int(toys.sys.argv[2]), sleep=0.01), workers=1, run_dir='run')"
    )
    process = machine.python("-c", without_flock, host, 10**5)
    wait_until((machine.folder / "run" / folders.STATE).exists)
    assert "another run is using it" in machine.python("-c", without_flock, "this", 1).stderr.read()
    process.kill(), process.wait()
    assert finish(machine.python("-c", without_flock, "this", 1))[0] == 0


def test_someone_elses_work_is_used_only_when_trusted(kept, monkeypatch, tmp_path, capsys):
    shutil.copy(kept.journal, tmp_path / "theirs")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "me"))
    assert kept.recomputed(trust_run_dir=True) == 0
    assert kept.recomputed() == 200
    assert capsys.readouterr().err.count("--trust-run-dir") == 1
    assert kept.recomputed() == 0
    assert capsys.readouterr().err == ""


def test_a_forged_row_with_a_right_checksum_is_not_believed(kept):
    kept.edit_first_line(lambda line: forged(line, results=b"[0]"))
    assert kept.recomputed() == 1


@pytest.mark.parametrize("content", [b"", bytes(32)])
def test_a_guessable_key_is_replaced(kept, tmp_path, content):
    key = tmp_path / "state" / "blockcoupling" / "journal.key"
    assert key.stat().st_mode & 0o077 == 0
    key.write_bytes(content)
    assert kept.recomputed() == 200
    assert len(set(key.read_bytes())) > 8


@pytest.mark.parametrize(
    "change", [{"results": b"[7]"}, {"results": b""}, {"start": b"x"}, {"seconds": b"9"}]
)
def test_an_edited_row_is_recomputed_even_in_a_trusted_folder(kept, change, capsys):
    kept.edit_first_line(lambda line: line._replace(**change))
    assert kept.recomputed(trust_run_dir=True) == 1
    assert "damaged" in capsys.readouterr().err


@pytest.mark.parametrize("change", [{"results": b"[]"}, {"results": b"["}, {"stop": b"x"}])
def test_a_senseless_row_with_a_right_checksum_is_recomputed(kept, change):
    kept.edit_first_line(lambda line: forged(line, **change))
    assert kept.recomputed(trust_run_dir=True) == 1


def test_a_row_that_changes_during_the_run_is_recomputed(kept, capsys):
    kept.log.unlink()
    with Runner(1, kept.folder) as runner, runner.session("toy problem", ""):
        kept.edit_first_line(lambda line: forged(line, results=line.results.replace(b"0", b"7")))
        assert list(runner.results(kept.job)) == expected(200, 0, 200)
    assert len(begun(kept.log)) == 1 and "damaged" in capsys.readouterr().err


def test_a_torn_journal_keeps_what_can_be_read(kept, capsys):
    os.truncate(kept.journal, kept.journal.stat().st_size * 2 // 3)
    assert 0 < kept.recomputed() < 150
    assert "damaged" in capsys.readouterr().err
    assert kept.recomputed() == 0
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("seed", range(40))
def test_random_damage_never_changes_a_result(kept, seed):
    dice = random.Random(seed)
    content = bytearray(kept.journal.read_bytes())
    for _ in range(dice.choice([1, 3, 30])):
        line_end = content.find(b"\n", dice.randrange(len(content))) % len(content)
        where = dice.choice([dice.randrange(len(content)), dice.randrange(250), line_end])
        length = min(dice.choice([1, 1, 8, 4096]), len(content) - where)
        content[where : where + length] = dice.choice([dice.randbytes(length), bytes(length)])
    kept.journal.write_bytes(content)
    kept.recomputed(trust_run_dir=seed % 2 == 0)
    assert kept.recomputed(trust_run_dir=seed % 2 == 0) == 0, "the journal works again"


def test_a_journal_torn_after_a_kill_loses_only_its_end(machine):
    log = machine.folder / "log"
    toy = {"shards": 100, "sleep": 0.01, "log": log}
    process = machine.toy(toy, workers=1, run_dir="run")
    wait_until(lambda: len(begun(log)) > 70)
    process.kill(), process.wait()
    path = machine.folder / "run" / folders.JOURNAL
    os.truncate(path, path.stat().st_size - 400)
    log.unlink()
    assert json.loads(finish(machine.toy(toy, workers=1, run_dir="run"))[1]) == expected(100)
    assert len(begun(log)) < 60


@pytest.mark.parametrize("workers", [1, 2])
def test_a_killed_run_redoes_only_the_shards_in_flight(machine, workers):
    log = machine.folder / "log"
    toy = {"shards": 24, "sleep": 0.11, "log": log}  # too long to be sent in batches
    for reached in (5, 11, 17):
        process = machine.toy(toy, workers=workers, run_dir="run")
        wait_until(lambda reached=reached: reached in dict(begun(log)))
        process.kill(), process.wait()
        assert run_state(machine.folder / "run").state == "killed"
    assert json.loads(finish(machine.toy(toy, workers=workers, run_dir="run"))[1]) == expected(24)
    assert len(begun(log)) <= 24 + 3 * 2 * workers


def test_a_disk_that_fills_up_costs_only_the_journal(machine):
    toy = {"shards": 200, "padding": 2000}
    code, output, messages = finish(machine.toy(toy, with_file_limit(100_000), run_dir="run"))
    assert (code, json.loads(output)) == (0, expected(200, 0, 2000))
    assert messages.count("cannot keep progress") == 1
    assert finish(machine.toy(toy, run_dir="run")) == (0, output, "")


def test_the_journal_goes_on_when_there_is_room_again(tmp_path, capsys):
    jobs = [job(1, offset=offset, padding=20_000) for offset in range(3)]
    room, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Runner(1, tmp_path) as runner, runner.session("", ""):
        for toy, limit in zip(jobs, [room, 30_000, room], strict=True):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, most))
            try:
                list(runner.results(toy))
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, most))
    stored = [line.job.decode() for line in read_journal(tmp_path)]
    assert stored == [jobs[0].digest, jobs[2].digest]
    [warning] = capsys.readouterr().err.splitlines()
    assert "disk is full" in warning


def test_a_disk_that_is_full_from_the_start_is_reported(machine):
    code, output, messages = finish(machine.toy({"shards": 3}, with_file_limit(0), run_dir="run"))
    assert (code, output) == (1, "") and "cannot use the run folder" in messages


def test_two_runs_in_one_folder(machine, capsys):
    folder = machine.folder / "run"
    process = machine.toy({"shards": 10**5, "sleep": 0.01}, workers=1, run_dir=folder)
    wait_until((folder / folders.STATE).exists)
    with pytest.raises(InputError, match="another run is using it"):
        run(job(3), run_dir=folder)
    wait_until(lambda: (progress := run_state(folder).progress) and progress.done)
    assert main(["status", str(folder)]) == 0
    shown = capsys.readouterr().out
    for part in ("a toy run", f"running (process {process.pid}", "1,000,000", "left, between 1"):
        assert part in shown
    interrupt(process)
    assert main(["status", "--run-dir", str(folder), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["runs"][0]["state"] == "interrupted"


@pytest.mark.parametrize("content", [None, "", "[]", '{"format": 2}', '{"format": 1}'])
def test_the_status_of_something_else_is_an_input_error(tmp_path, content):
    if content is not None:
        (tmp_path / folders.STATE).write_text(content)
    assert main(["status", str(tmp_path)]) == 2


def test_a_folder_cannot_redirect_our_writes(tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("thesis")
    with pytest.raises(InputError, match="it is a file"):
        run(job(3), run_dir=precious)
    (tmp_path / folders.JOURNAL).symlink_to(precious)
    with pytest.raises(InputError, match="symbolic link"):
        run(job(3), run_dir=tmp_path)
    assert precious.read_text() == "thesis"


def test_a_long_run_is_kept_by_default_and_cleaned_when_complete(machine):
    log = machine.folder / "log"
    toy = {"shards": 60, "sleep": 0.06, "log": log}
    process = machine.toy(toy, workers=1)
    wait_until(lambda: len(begun(log)) > 50)
    process.kill(), process.wait()
    assert [state.state for state in cached_runs()] == ["killed"]
    assert run(job(3)) == expected(3), "a quick question about the same problem"
    assert json.loads(finish(machine.toy(toy, workers=1))[1]) == expected(60)
    assert len(begun(log)) <= 62
    assert not list(machine.cache.iterdir())


def test_the_cache_outlives_a_failure_to_save_the_result(prompt, tmp_path):
    toy = job(9, log=tmp_path / "log")
    with pytest.raises(OSError), Runner(1) as runner:
        with runner.session("toy problem", ""):
            list(runner.results(toy))
        raise OSError
    assert run(toy) == expected(9)
    assert len(begun(tmp_path / "log")) == 9 and cached_runs() == []


def test_two_default_runs_of_one_problem_do_not_meet(prompt, machine):
    with Runner(1) as first, first.session("toy problem", ""):
        results = first.results(job(50))
        assert list(islice(results, 5)) == expected(5)
        assert run(job(50)) == expected(50)
        assert [state.state for state in cached_runs()] == ["running"]
        assert list(results) == expected(50)[5:]
    assert not list(machine.cache.iterdir())


def test_an_unusable_cache_is_a_warning(prompt, machine, capsys):
    (machine.folder / "cache").touch()
    assert run(job(9)) == expected(9)
    assert "cannot keep progress" in capsys.readouterr().err


def test_abandoned_runs_are_pruned(prompt, machine, monkeypatch):
    monkeypatch.setattr(folders, "KEEP_BYTES", 1500)
    for name, days in {"new": 1, "recent": 2, "surplus": 3, "ancient": 99, "busy": 99}.items():
        file = machine.cache / name / folders.LOCK
        file.parent.mkdir(parents=True)
        file.write_bytes(bytes(1000))
        os.utime(file, (time.time() - days * 86_400,) * 2)
    with folders.locked(machine.cache / "busy"):
        run(job(3))
    assert sorted(path.name for path in machine.cache.iterdir()) == ["busy", "new", "recent"]
