"""What `check` says, and its exit codes."""

import hashlib
import json
import subprocess
import sys
from fractions import Fraction

import pytest
from forgery import check, drop_cuts, honest, scale_uppers, write

from blockcoupling.checker import flow_method
from blockcoupling.cli.main import main


def run(capsys, path, *options):
    code = main(["check", str(path), "-j", "1", *options])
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
    document = scale_uppers(drop_cuts(honest("columns")[0]), Fraction(1, 2))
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
        assert run(capsys, path, "-j", "2", "--run-dir", str(tmp_path / "run"))[0] == 0


def test_a_case_that_goes_missing_is_noticed(tmp_path, monkeypatch):
    document, lines = honest("seven")
    monkeypatch.setattr(flow_method, "_check_classes", lambda _, __, start, stop: stop - start - 1)
    assert "did not cover every case" in check(tmp_path, document, lines).reason


def test_a_file_as_an_editor_saves_it(tmp_path, capsys):
    document, lines = honest("seven")
    path = write(tmp_path, document, [f"{line}\r" for line in lines])
    path.write_text(json.dumps(document, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert run(capsys, path)[0] == 0


def test_no_code_of_the_prover_is_loaded(tmp_path):
    script = (
        "import sys, blockcoupling as bc; assert bc.check(sys.argv[1]).valid;"
        "print(*{name.split('.')[1] for name in sys.modules if name.startswith('blockcoupling.')})"
    )
    line = [sys.executable, "-c", script, write(tmp_path, *honest("seven"))]
    loaded = subprocess.run(line, check=True, capture_output=True, text=True).stdout.split()
    assert set(loaded) <= {"checker", "runner", "errors", "version", "output"}
