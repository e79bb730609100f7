"""The prover's commands: fields, exit codes, messages and files."""

import json
import os
import subprocess
import sys
from fractions import Fraction

import pytest

import blockcoupling as bc
from blockcoupling import machine
from blockcoupling.methods import METHODS, methods_for
from blockcoupling.methods.timing import Cost
from blockcoupling.problem.effort import Effort
from blockcoupling.prover import prove


def test_json_fields_stand_in_the_certificate_too(command, tmp_path):
    code, out, err = command("verify -q 7 --block 2x2 --exact --json -o seven.json")
    shown, stored = json.loads(out), json.loads((tmp_path / "seven.json").read_text())
    assert (code, err, stored["format"], shown["cases"]) == (0, "", 3, 2185)
    assert shown["lower"] == shown["upper"] == "13446841/15459696"
    for key in ("verdict", "criterion", "lower", "upper", "weights", "cases"):
        assert shown[key] == stored[key]
    assert shown["positions"][0]["boundary"] == stored["positions"][0]["boundary"] == [-1, 0]
    assert sorted(os.listdir()) == ["seven.json", "seven.witnesses.gz"]
    assert bc.read_certificate("seven.json") == bc.verify(bc.colourings(7), exact=True)


def test_names_with_a_dot_get_their_own_witnesses(command):
    for lam in ("1.2", "1.25"):
        command(f"verify --model potts -q 3 --lambda {lam} -o potts-{lam}")
    assert {"potts-1.2.witnesses.gz", "potts-1.25.witnesses.gz"} < {*os.listdir()}
    assert bc.check("potts-1.2").valid and bc.check("potts-1.25").valid


def test_the_witnesses_of_a_replaced_certificate_do_no_harm(command):
    command("verify -q 7 -o out.json")
    command("verify -q 7 --block 1x5 --criterion random -o out.json")
    assert bc.check("out.json").valid


def test_a_failed_write_leaves_the_old_file(command, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    code, out, err = command("verify -q 6 -o out.json")
    assert (code, os.listdir(), (tmp_path / "out.json").read_text()) == (2, ["out.json"], "old")
    assert "refuted" in out and "No space left" in err


@pytest.mark.parametrize(
    ("line", "code", "text"),
    [
        ("verify -q 7 --target 0.95", 0, "alpha <= 0.9"),
        ("verify -q 7 --target 1", 0, "certified"),
        ("verify -q 7 --target 13446841/15459696", 0, "alpha = 13446841/15459696"),
        ("verify -q 7 --target 0.8", 4, "out of reach"),
        ("verify -q 6", 3, "refuted"),
        ("verify --model Colorings -q 9 --block 1X1", 0, "alpha = 4/5"),
        ("verify -q 5 --block 3x5 --criterion random --target 0.5", 4, "inconclusive"),
        ("verify -q 7 --weights auto --block 1x3", 3, "weights"),
        ("verify --model ising --lambda 1.01 --block 1x40 --criterion random", 2, ""),
        ("influence -q 6 --block 2x3", 0, "alpha >= 1.16995"),
        ("reproduce", 0, ">= 1.0148  >= 1.015188"),
        ("plan -q 6", 0, "verify will refute it"),
    ],
)
def test_outcomes(command, line, code, text):
    found, out, _ = command(line)
    assert found == code and text in out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-q 0", "from 1 to 64"),
        ("", "needs -q"),
        ("-q 7 --block 0x2", "at least 1"),
        ("-q 7 --block 50x50", "2500 sites"),
        ("-q 7 --block 6x6", "limit"),
        ("-q 64 --block 3x3", "too wide"),
        ("-q 7 --block 2x2x2", "written like 2x2"),
        ("-q 7 --block '0,0 0,1 0,0'", "repeats site 0,0"),
        ("-q 5 --block 3x5 --criterion random -o missing/five.json", "cannot write"),
        ("-q 7 -o .", "folder"),
        ("-q 7 -o /dev/stdout", "device"),
        ("-q 3", "(-1,0)="),
        ("-q 4 --block 1x3", "no configuration"),
        ("-q 7 --lambda 2", "takes no --lambda"),
        ("--model ising -q 3 --lambda 2", "has 2 spins"),
        ("--model ising --lambda 1,5", "must be a number"),
        ("--model potts -q 1 --lambda 2", "at least 2"),
        ("--model pots -q 3", "no file"),
        ("-q 7 --lattice penrose", "no file"),
        ("-q 7 --lattice hexagonal --block '0,0,0 0,1,0'", "no site with index 1"),
        ("-q 7 --weights 1,2,3", "3 weights"),
        ("-q 7 --weights 1,2,0,1", "positive"),
        ("-q 7 --weights 1,2,2,1 --criterion random", "equal weights"),
        ("-q 7 --target -1", "negative"),
        ("-q 12 --block 3x3 --method column", "cannot be used"),
    ],
)
def test_bad_input_names_its_cause(command, line, cause):
    code, out, err = command(f"verify {line}")
    assert (code, out) == (2, "") and cause in err


def test_influence_json(command):
    first = json.loads(command("influence -q 7 --json")[1])["positions"][0]
    assert (first["boundary"], first["lower"]) == ([-1, 0], ["97/343", "20/313", "20/313", "7/288"])


def test_the_papers_figures_hold():
    lemmas = bc.reproduce().lemmas
    assert [lemma.verdict for lemma in lemmas] == ["certified"] + ["refuted"] * 3
    assert all(lemma.agrees for lemma in lemmas)


@pytest.mark.parametrize("options", ["-q 7 --block 2x3", "-q 7 --criterion random --method column"])
def test_plan_describes_the_run(command, tmp_path, options):
    plan = json.loads(command(f"plan {options} --json")[1])
    run = json.loads(command(f"verify {options} --json -o out.json")[1])
    assert (plan["cases"], plan["method"]) == (run["cases"], run["method"])
    assert 0.5 < plan["certificate_bytes"] / (tmp_path / "out.json").stat().st_size < 2


@pytest.mark.parametrize("method", METHODS)
def test_a_run_of_days_says_so_first(command, monkeypatch, method):
    monkeypatch.setattr(prove, "WORTH_TIMING_WORK", 0)
    monkeypatch.setattr(METHODS[method], "estimate", lambda _: Cost(5 * 86400))
    line = f"verify --model ising --lambda 1.2 --criterion random --method {method} --exact -j 1"
    err = command(line)[2]
    assert "about 5 days" in err and "of memory" in err and "Cheaper: leave out --exact" in err


@pytest.mark.parametrize("method", METHODS)
def test_a_run_that_cannot_fit_in_memory_is_refused(command, monkeypatch, method):
    monkeypatch.setattr(prove, "WORTH_TIMING_WORK", 0)
    monkeypatch.setattr(machine, "available_memory", lambda: 10**6)
    line = f"verify --model ising --lambda 1.2 --criterion random --method {method}"
    code, out, err = command(line)
    assert (code, out) == (2, "") and "memory" in err


@pytest.mark.parametrize(
    "options",
    [
        "-q 7 --block 2x3",
        "-q 6 --block 2x3 --criterion tiling",
        "-q 7 --block 2x3 --criterion random --method column",
    ],
)
def test_certificates_do_not_depend_on_the_processor(command, tmp_path, options):
    command(f"verify {options} -o wide.json")
    line = [sys.executable, "-m", "blockcoupling", "verify", *options.split(), "-o", "narrow.json"]
    subprocess.run(line, env=os.environ | {"BLOCKCOUPLING_SIMD": "portable"}, check=True)
    assert (tmp_path / "wide.json").read_bytes() == (tmp_path / "narrow.json").read_bytes()


def test_searched_weights_can_be_given_back():
    searched = bc.verify(bc.colourings(8), "1x3", criterion="tiling")
    assert len(set(searched.weights)) > 1
    assert searched == bc.verify(
        bc.colourings(8), "1x3", criterion="tiling", weights=searched.weights
    )
    assert (
        searched.upper
        < bc.verify(bc.colourings(8), "1x3", criterion="tiling", weights=[1] * 3).lower
    )


@pytest.mark.parametrize(
    ("field", "value"),
    [("upper", "1/2"), ("verdict", "refuted"), ("format", 4), ("positions", []), ("problem", None)],
)
def test_an_inconsistent_certificate_does_not_open(tmp_path, field, value):
    document = json.loads(bc.verify(bc.colourings(9), "1x1").to_bytes())
    assert Fraction(document["upper"]) == Fraction(4, 5)
    (tmp_path / "edited.json").write_text(json.dumps(document | {field: value}))
    with pytest.raises(bc.InputError, match="not a readable certificate"):
        bc.read_certificate(tmp_path / "edited.json")


@pytest.mark.parametrize(
    ("model", "block", "options"),
    [
        (bc.colourings(20), "2x2", {}),
        (bc.potts(4, "0.5"), "2x3", {"criterion": "tiling"}),
        (bc.colourings(6), "2x3", {"criterion": "random", "method": "column"}),
        (bc.ising("1.8"), "4x4", {"criterion": "random"}),
    ],
)
def test_the_upper_bound_can_be_given_back_as_the_target(model, block, options):
    first = bc.verify(model, block, **options)
    assert first.lower < first.upper < 1
    assert first == bc.verify(model, block, target=first.upper, **options)


@pytest.mark.parametrize(
    ("model", "block", "methods"),
    [
        (bc.colourings(7), "2x3", ["flow"]),
        (bc.colourings(12), "2x3", ["flow"]),
        (bc.colourings(7), "1x6", ["column", "flow"]),
        (bc.colourings(5), "3x5", ["column"]),
        (bc.hard_core(1), "4x5", ["monotone"]),
    ],
)
def test_the_cheaper_method_comes_first(model, block, methods):
    problem = bc.state_problem(model, block, criterion="random")
    assert [method.name for method in methods_for(problem.task, Effort())] == methods
