"""Folders in the layout of release 0.1.0 are reused and never changed."""

import hashlib
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from runner_toys import begun, expected, job

from blockcoupling.runner import Format1Job, Reuse, Runner, folders, journal

DEFINITION = "('0.1.0+2d41f2f5d850', ('toys', 'square'), 100, 'spec')"


def write_old(folder, killed=False):
    """The shards 0 to 59, ten to a row. After a kill they are only in the write-ahead log."""
    live = folder.with_name("live")
    live.mkdir(parents=True)
    with closing(sqlite3.connect(live / "journal-1.sqlite", isolation_level=None)) as database:
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
            "CREATE TABLE batches (run, job, start, stop, seconds, checksum, seal, results);"
            "CREATE INDEX batches_in_order ON batches (run, job, stop)"
        )
        for start in range(0, 60, 10):
            head = (b"run", hashlib.sha256(DEFINITION.encode()).digest(), start, start + 10, 5.0)
            results = str([shard**2 for shard in range(start, start + 10)]).encode().ljust(3000)
            checksum = hashlib.sha256(ascii(head).encode() + results).digest()
            row = (*head, checksum, b"seal", results)
            database.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        if killed:
            shutil.copytree(live, folder)
    if killed:
        shutil.rmtree(live)
    else:
        live.rename(folder)


def old_files(folder):
    contents = {path.name: path.read_bytes() for path in folder.glob("journal-1*")}
    return {name: content for name, content in contents.items() if content}


def resume(machine, spec="spec", **options):
    """What was reused, and how many shards were computed."""
    log = machine.folder / "log"
    log.unlink(missing_ok=True)

    def format_1(_):
        return Format1Job("toys", "square", spec, upgrade=lambda square: [square, ""])

    with Runner(1, **options) as runner, runner.session("a", ""), runner.session("b", "", format_1):
        assert list(runner.results(job(100, log=log))) == expected(100)
    return runner.reuse, len(begun(log))


@pytest.mark.parametrize("killed", [False, True])
def test_a_named_folder_serves_on_trust(machine, capsys, killed):
    write_old(folder := machine.folder / "run", killed)
    before = old_files(folder)
    assert resume(machine, run_dir=folder, trust_run_dir=True) == (Reuse(60, 60), 40)
    assert resume(machine, run_dir=folder, trust_run_dir=True) == (Reuse(100, 60), 0)
    assert capsys.readouterr().err == ""
    assert resume(machine, run_dir=folder) == (Reuse(40, 0), 60)
    [message] = capsys.readouterr().err.splitlines()
    assert "release 0.1.0" in message and "--trust-run-dir" in message
    assert old_files(folder) == before


def test_a_cache_folder_serves_and_stays(machine, monkeypatch):
    monkeypatch.setattr(journal, "JOURNAL_AFTER", 0)
    monkeypatch.setattr(folders, "KEEP_SECONDS", 0)
    write_old(folder := machine.cache / "any-name-1", killed=True)
    before = old_files(folder)
    assert resume(machine) == (Reuse(60, 60), 40)
    assert list(machine.cache.iterdir()) == [folder] and old_files(folder) == before


def test_other_shards_are_redone_and_the_run_says_so(machine, capsys):
    write_old(folder := machine.folder / "run")
    assert resume(machine, "other", run_dir=folder, trust_run_dir=True) == (Reuse(), 100)
    assert "computing 'toy' afresh" in capsys.readouterr().err


def test_a_torn_journal_gives_what_can_be_read(machine, capsys):
    write_old(folder := machine.folder / "run")
    os.truncate(path := folder / "journal-1.sqlite", path.stat().st_size - 5000)
    before = old_files(folder)
    reuse, computed = resume(machine, run_dir=folder, trust_run_dir=True)
    assert 0 < reuse.shards == 100 - computed < 60
    assert "damaged" in capsys.readouterr().err and old_files(folder) == before


@pytest.mark.parametrize(
    "script, reused",
    [
        ("UPDATE batches SET results = CAST('[7]' AS BLOB) WHERE start = 20", 50),
        ("UPDATE batches SET results = NULL WHERE start = 20", 50),
        ("UPDATE batches SET start = 'x' WHERE start = 20", 50),
        (
            "DROP TABLE batches; CREATE VIEW batches AS WITH RECURSIVE endless (run, job) AS"
            " (SELECT 1, 2 UNION ALL SELECT * FROM endless) SELECT * FROM endless",
            0,
        ),
    ],
)
def test_an_edited_journal_gives_its_sound_rows(machine, capsys, script, reused):
    write_old(folder := machine.folder / "run")
    with closing(sqlite3.connect(folder / "journal-1.sqlite")) as database:
        database.executescript(script)
    outcome = resume(machine, run_dir=folder, trust_run_dir=True)
    assert outcome == (Reuse(reused, reused), 100 - reused)
    assert "damaged" in capsys.readouterr().err
