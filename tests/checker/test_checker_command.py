"""What `check` says, and its exit codes."""

import hashlib
import json
import random
import subprocess
import sys
from fractions import Fraction

import pytest
from forgery import (
    bare_claim,
    bare_problem,
    check,
    colourings_model,
    drop_floors,
    honest,
    one_core,
    scale_uppers,
    write,
)

import blockcoupling as bc
from blockcoupling.cli.main import main


def run(capsys, path, *options, jobs="1"):
    code = main(["check", str(path), "-j", jobs, *options])
    return code, *capsys.readouterr()


def test_a_valid_certificate(tmp_path, capsys):
    document, lines = honest("seven")
    path = write(tmp_path, document, lines)
    code, out, err = run(capsys, path, "--json")
    answer = json.loads(out)
    assert code == 0 and answer["valid"] is True and "should take" in err
    assert answer["upper"] == "13446841/15459696" and len(answer["positions"]) == 8
    assert all(answer[key] == document[key] for key in ("verdict", "criterion", "weights", "cases"))
    assert answer["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()


def test_exit_codes(tmp_path, capsys):
    assert run(capsys, write(tmp_path, *honest("refuted")))[0] == 0
    assert run(capsys, tmp_path / "missing.json")[0] == 2
    assert run(capsys, write(tmp_path, *honest("seven")), "--spot", "0")[0] == 2
    code, out, _ = run(capsys, write(tmp_path, honest("seven")[0] | {"verdict": "refuted"}))
    assert code == 1 and out.startswith("REJECTED") and "mixes" not in out


@pytest.mark.parametrize("name", ["seven", "refuted", "columns"])
def test_a_spot_check_proves_nothing(name, tmp_path, capsys):
    code, out, _ = run(capsys, write(tmp_path, *honest(name)), "--spot", "1000", "--json")
    assert code == 4 and json.loads(out)["valid"] is False


def test_a_spot_check_can_fail(tmp_path):
    document = scale_uppers(drop_floors(honest("columns")[0]), Fraction(1, 2))
    assert check(tmp_path, document, spot=1).exit_code == 1


def test_the_theorem_is_rebuilt_from_the_numbers(tmp_path):
    document, lines = honest("seven")
    document["problem"]["model"]["name"] = "proper 3-colourings"
    document["problem"]["lattice"]["name"] = "\x1b[2K\rcubic"
    result = check(tmp_path, document, lines)
    assert "proper 7-colourings on the square lattice" in result.theorem
    assert "at least 4 by 4" in result.theorem and "ln(1/0.869800)" in result.theorem
    assert "cubic" not in f"{result} {result.to_json()}"


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("refuted", "criterion fails for this block and these weights", "at most"),
        ("free", "every rectangle of cells with a free boundary", "torus"),
        ("columns", "uniformly random translate", "scan"),
    ],
)
def test_the_theorem_claims_no_more(name, present, absent, tmp_path):
    theorem = check(tmp_path, *honest(name)).theorem
    assert present in theorem and absent not in theorem


def test_two_workers_and_a_resumed_run(tmp_path, capsys):
    path = write(tmp_path, *honest("columns"))
    for _ in range(2):
        assert run(capsys, path, "--run-dir", str(tmp_path / "run"), jobs="2")[0] == 0


def test_it_says_what_came_from_a_journal(tmp_path, capsys, monkeypatch):
    path, folder = write(tmp_path, *honest("columns")), str(tmp_path / "run")
    assert "No shard came from a journal" in run(capsys, path, "--run-dir", folder)[1]
    answer = json.loads(run(capsys, path, "--run-dir", folder, "--json")[1])
    shards = answer["reused_shards"]
    assert shards > 0 and answer["trusted_shards"] == 0
    assert f"{shards} shard(s) came from a journal" in answer["evidence"]
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    line = [sys.executable, "-m", "blockcoupling", "check", path, "--run-dir", folder]
    out = subprocess.run(
        [*line, "--trust-run-dir"], check=True, capture_output=True, text=True
    ).stdout
    assert "if the journal is honest" in out and f"{shards} of them ON TRUST" in " ".join(
        out.split()
    )


def test_a_result_is_checked_without_a_file():
    result = bc.verify(bc.colourings(8), "2x2", runner=one_core())
    outcome = bc.check(result, runner=one_core())
    assert outcome.valid and outcome.sha256 == hashlib.sha256(result.to_bytes()).hexdigest()


@pytest.mark.parametrize("wrong", [None, 7, b"c.json", {"format": 2}, ["c.json"]])
def test_anything_else_is_bad_input(wrong):
    with pytest.raises(bc.InputError, match="name of a file"):
        bc.check(wrong)


def test_long_parameters_pass(tmp_path):
    rng, spins = random.Random(0), range(17)
    bottoms = {frozenset((s, t)): rng.randrange(10**48) for s in spins for t in spins}
    matrix = [[1 + Fraction(1, bottoms[frozenset((s, t))]) for t in spins] for s in spins]
    stated = bare_problem(colourings_model(17), 1, 1)
    stated["model"]["interaction"] = [list(map(str, row)) for row in matrix]
    stated |= {"sites": [[0]], "lattice": stated["lattice"] | {"edges": [[0, 0, [1]]]}}
    assert check(tmp_path, bare_claim(stated, "1/4")).valid


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("seven", "reading.MAX_FILE_BYTES"),
        ("seven", "reading.MAX_DIGITS"),
        ("seven", "model.MAX_PARAMETER_BITS"),
        ("seven", "floors.MAX_FLOORS"),
        ("seven", "families.MAX_IMAGES"),
        ("seven", "classes.MAX_COUNTING_STEPS"),
        ("seven", "laws.MAX_TABLE_BYTES"),
        ("seven", "estimates.MAX_SECONDS"),
        ("seven", "states.MAX_LISTED"),
        ("seven", "methods.flow.greedy.MAX_LINKS"),
        ("free", "statement.MAX_BOXES"),
        ("columns", "columns.side.MAX_ENTRIES"),
    ],
)
def test_force_lifts_every_limit_on_time_or_size(name, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(f"blockcoupling.checker.{limit}", 0)
    with pytest.raises(bc.InputError, match="--force"):
        check(tmp_path, *honest(name))
    assert check(tmp_path, *honest(name), force=True).valid


def test_a_file_as_an_editor_saves_it(tmp_path, capsys):
    document, lines = honest("seven")
    path = write(tmp_path, document, [f"{line}\r" for line in lines or []])
    path.write_text(json.dumps(document, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert run(capsys, path)[0] == 0


def test_no_code_of_the_prover_is_loaded(tmp_path):
    script = (
        "import sys, blockcoupling as bc; assert bc.check(sys.argv[1]).valid;"
        "print(*{name.split('.')[1] for name in sys.modules if name.startswith('blockcoupling.')})"
    )
    line = [sys.executable, "-c", script, write(tmp_path, *honest("seven"))]
    loaded = subprocess.run(line, check=True, capture_output=True, text=True).stdout.split()
    assert set(loaded) <= {"checker", "runner", "errors", "version", "output", "machine"}
