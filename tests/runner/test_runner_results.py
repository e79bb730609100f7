"""Each result once and in order, whatever the workers do."""

import json
import os
import time
from itertools import islice

import pytest
from runner_harness import finish, interrupt, is_gone, read_journal, wait_until, write_journal
from runner_toys import Refusal, WithSetUp, begun, expected, job, nested, run

from blockcoupling.errors import InputError, RunError
from blockcoupling.runner import Job, Runner, dispatch, driver

PLACES = pytest.mark.parametrize("workers, threads", [(1, False), (3, True), (2, False)])


@pytest.fixture
def eager(monkeypatch):
    """Use the workers from the first shard on."""
    for name in ("WORTH_STARTING", "WORTH_SENDING"):
        monkeypatch.setattr(driver, name, 0)


@PLACES
def test_results_come_in_order_and_each_is_computed_once(eager, tmp_path, workers, threads):
    log = tmp_path / "log"
    with Runner(workers) as runner:
        for shards in (0, 1, 2, 7):
            assert list(runner.results(job(shards, threads))) == expected(shards)
        uneven = job(900, threads, log=log, slow={3: 0.2, 500: 0.2, 501: 0.15})
        assert list(runner.results(uneven)) == expected(900)
        assert list(runner.results(job(9, threads, padding=400_000))) == expected(9, 0, 400_000)
    assert sorted(shard for shard, _ in begun(log)) == list(range(900))


def test_a_long_job_moves_to_processes_which_end_with_the_runner(tmp_path):
    log = tmp_path / "log"
    assert run(job(70, sleep=0.03, log=log), workers=2) == expected(70)
    assert begun(log)[0] == (0, os.getpid())
    workers = {pid for _, pid in begun(log)} - {os.getpid()}
    assert workers and all(map(is_gone, workers))


def test_each_process_builds_its_set_up_once(eager, tmp_path):
    work = WithSetUp(tmp_path / "log")
    work(0)
    assert run(Job("toy", "key", work, 100, 100), workers=2) == list(range(100))
    builders = [pid for _, pid in begun(work.log)]
    assert 1 < len(builders) == len(set(builders))


def test_workers_stop_while_large_work_is_on_its_way(eager, tmp_path):
    work = WithSetUp(tmp_path / "log", bytes(1 << 20))
    environment = dict(os.environ)
    with Runner(2) as runner:
        assert next(runner.results(Job("toy", "key", work, 999, 999))) == 0
    assert all(is_gone(pid) for _, pid in begun(work.log)) and os.environ == environment


def test_workers_run_neither_the_script_nor_files_in_the_current_folder(machine):
    for name in ("loky", "random", "multiprocessing"):
        (machine.folder / f"{name}.py").write_text("open('imported', 'w')")
    script = machine.folder / "scripts" / "unguarded.py"
    script.parent.mkdir()
    script.write_text(
        "import runner_toys as toys\n"
        "print(len(toys.run(toys.job(60, sleep=0.03, log='log'), workers=2)))"
    )
    assert finish(machine.python(script)) == (0, "60\n", "")
    assert len({pid for _, pid in begun(machine.folder / "log")}) > 1
    assert not (machine.folder / "imported").exists()


@pytest.mark.parametrize(
    "membership, files, cores",
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        ("0::/a/b", {"a/b/cpu.max": "50000 100000", "cpu.max": "800000 100000"}, 1),
        ("3:cpu,cpuacct:/a", {"cpu,cpuacct/a/cpu.cfs_quota_us": "400000"}, 4),
        ("3:cpu:/docker/hidden", {"cpu/cpu.cfs_quota_us": "200000"}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1"}, 64),
    ],
)
def test_cpu_quotas_are_respected(tmp_path, monkeypatch, membership, files, cores):
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
        (tmp_path / name).with_name("cpu.cfs_period_us").write_text("100000\n")
    monkeypatch.setattr("blockcoupling.machine._MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr("blockcoupling.machine._CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert Runner().workers == cores


def test_a_short_run_loads_nothing_heavy_and_writes_nothing(machine):
    script = (
        "import sys, runner_toys as toys; toys.run(toys.job(20), workers=8); print(*sys.modules)"
    )
    _, modules, messages = finish(machine.python("-c", script))
    assert "blockcoupling.runner.dispatch" in modules.split()
    assert not {"sqlite3", "tqdm", "subprocess", "distributed", "numpy", "loky", "filelock"} & {
        *modules.split()
    }
    assert messages == "" and not list(machine.folder.iterdir())


@PLACES
def test_a_consumer_may_stop_an_enormous_job(eager, workers, threads):
    with Runner(workers) as runner, runner.session("", ""):
        assert list(islice(runner.results(job(10**30, threads)), 50)) == expected(50)
        assert list(runner.results(job(5, threads, offset=1))) == expected(5, 1)


def test_work_in_this_process_never_overlaps_the_consumer(tmp_path):
    log = tmp_path / "log"
    for _ in Runner(1).results(job(12, log=log)):
        before = begun(log)
        time.sleep(0.01)
        assert begun(log) == before


def test_workers_do_not_run_far_ahead_of_a_slow_shard(eager, tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "BYTES_AHEAD", 1 << 20)
    log = tmp_path / "log"
    with Runner(2) as runner:
        results = runner.results(job(10**6, True, log=log, padding=100_000, slow={1: 0.5}))
        assert len(list(islice(results, 2))) == 2
    assert 5 < len(begun(log)) < 200


def test_a_shard_reported_twice_counts_once(eager, capsys, tmp_path):
    assert run(job(300), workers=2, run_dir=tmp_path) == expected(300)
    write_journal(tmp_path, 2 * read_journal(tmp_path))
    assert run(job(300), workers=2, run_dir=tmp_path, progress=True) == expected(300)
    assert "3,000 of 3,000 cases" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["die", "die while replying", "raise"])
def test_a_passing_fault_is_survived(eager, tmp_path, fault):
    once = tmp_path / "once"
    assert run(job(200, at=90, fault=fault, once=once), workers=2) == expected(200)
    assert once.exists()


@pytest.mark.parametrize(
    "workers, fault, cause",
    [
        (1, "raise", "ZeroDivisionError: toy trouble"),
        (1, "exit", "SystemExit"),
        (2, "raise", "ZeroDivisionError: toy trouble"),
        (2, "die", "its worker died .Killed"),
    ],
)
def test_a_shard_that_always_fails_ends_the_run_in_its_turn(eager, workers, fault, cause):
    seen = []
    with Runner(workers) as runner, pytest.raises(RunError, match=f"shard 13 .*{cause}"):
        seen.extend(runner.results(job(100, at=13, fault=fault)))
    assert seen == expected(13)


@PLACES
def test_an_input_error_passes_through_without_a_retry(eager, tmp_path, workers, threads):
    log = tmp_path / "log"
    with pytest.raises(Refusal, match=r"^no such case$"):
        run(job(30, threads, at=9, fault="refuse", log=log), workers=workers)
    assert [shard for shard, _ in begun(log)].count(9) == 1


def test_a_local_worker_started_after_an_upgrade_is_refused(eager, monkeypatch):
    monkeypatch.setattr("blockcoupling.runner.worker.release", lambda: "0.0.1")
    with pytest.raises(RunError, match=r"refused.*this run has 0\.0\.1"):
        run(job(10), workers=2)


def test_work_may_use_a_runner_itself():
    assert run(Job("outer", "outer", nested, 4, 4), workers=1) == [expected(n) for n in range(4)]


def test_a_closed_runner_does_not_hang_an_open_job():
    runner = Runner(1)
    results = runner.results(job(100))
    next(results)
    runner.close()
    with pytest.raises(RunError, match="closed"):
        list(results)


@pytest.mark.parametrize("workers, threads, at", [(1, False, 0), (2, True, 5), (2, False, 20)])
def test_ctrl_c_stops_a_long_c_call(machine, workers, threads, at):
    log = machine.folder / "log"
    toy = {"shards": 999, "threads": threads, "sleep": 0.03, "log": log}
    process = machine.toy({**toy, "at": at, "fault": "stay in C"}, workers=workers)
    wait_until(lambda: at in dict(begun(log)))
    time.sleep(0.1)
    assert interrupt(process) == (130, "", "")
    assert all(is_gone(pid) for _, pid in begun(log))


def test_workers_die_with_a_killed_driver(machine):
    log = machine.folder / "log"
    toy = {"shards": 999, "sleep": 0.03, "log": log, "at": 20, "fault": "stay in C"}
    process = machine.toy(toy, workers=2)
    wait_until(lambda: 20 in dict(begun(log)) and len({pid for _, pid in begun(log)}) == 3)
    process.kill()
    wait_until(lambda: all(is_gone(pid) for _, pid in begun(log)), seconds=20)
    assert finish(process) == (-9, "", "")


def test_progress_is_plain_lines_in_a_log(machine):
    code, output, log = finish(machine.toy({"shards": 40, "sleep": 0.04}, workers=1, progress=True))
    assert (code, json.loads(output)) == (0, expected(40))
    first, *_, last = log.split("\n")[:-1]
    assert "of 400 cases" in first and "/s, " in first and " left, between 1 and 2" in first
    assert last == "toy: 100%, 400 of 400 cases, between 1 and 2"


def test_progress_is_a_bar_on_a_terminal(machine):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    process = machine.toy({"shards": 40, "sleep": 0.04}, {"stderr": terminal}, workers=1)
    assert process.wait() == 0
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen), os.close(terminal)
    assert "\rtoy" in shown and "%|" in shown and "left, between 1 and 2" in shown


def test_announcements_are_for_the_command_only(capsys):
    Runner().announce("quiet")
    Runner(announcements=True).announce("loud")
    assert capsys.readouterr() == ("", "loud\n")


@pytest.mark.parametrize(
    "options",
    [
        {"workers": 0},
        {"workers": 1.5},
        {"workers": 10**6},
        {"patience": float("nan")},
        {"run_dir": ""},
        {"scheduler": " "},
        {"trust_run_dir": True},
        {"trust_run_dir": "no", "run_dir": "run"},
        {"workers": "2"},
        {"workers": True},
        {"patience": "60"},
        {"patience": None},
        {"run_dir": 3},
        {"run_dir": "a\0b"},
        {"scheduler": 8786},
        {"progress": "yes"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        Runner(**options)
