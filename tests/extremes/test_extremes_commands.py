"""The criterion extremes, as users meet it."""

import json
import math
import os
import subprocess
import sys
from fractions import Fraction

import pytest

import blockcoupling as bc
from blockcoupling.cli.main import main

RANGE = ["--model", "widom-rowlinson", "--lambda", "0..0.4", "--criterion", "extremes"]


def extremes(model, block=None, **keywords):
    return bc.verify(model, block, criterion="extremes", workers=1, **keywords)


def test_a_range_is_proved_resumed_checked_and_reported(tmp_path, capsys):
    path, folder = tmp_path / "range.json", tmp_path / "run"
    assert main(["verify", *RANGE, "-j1", "--json", "-o", str(path), "--run-dir", str(folder)]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert shown["range"] == {"family": "widom-rowlinson", "from": "0", "to": "2/5"}
    assert (shown["weights"], shown["positions"]) == ([], [])
    assert main(["check", str(path), "-j1", "--json"]) == 0
    checked = json.loads(capsys.readouterr().out)
    assert all(checked[key] == shown[key] for key in ("verdict", "lower", "upper", "cases"))
    assert "Widom-Rowlinson model with any lambda from 0 to 2/5" in checked["theorem"]

    with bc.Runner(1, run_dir=folder) as runner:
        again = bc.verify_interval("widom-rowlinson", "0..0.4", criterion="extremes", runner=runner)
        assert runner.reuse.shards >= again.cases // 2
    assert again.to_bytes() == path.read_bytes() == bc.read_certificate(path).to_bytes()
    assert "--model widom-rowlinson --lambda 0..0.4" in bc.report(path).html
    with pytest.raises(bc.InputError, match="cannot run the chain"):
        bc.sample(path, "40x40", lam="0.1")

    assert main(["plan", *RANGE, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["cases"] == pytest.approx(again.cases, rel=0.5)


def test_the_bytes_depend_neither_on_the_kernels_of_blas_nor_on_the_workers(tmp_path):
    arguments = ["--model", "hard-core", "--lambda", "1.9..2", "--criterion", "extremes"]
    command = [sys.executable, "-m", "blockcoupling", "verify", *arguments, "-j2", "-o", "old.json"]
    environment = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
    here = bc.verify_interval("hard-core", "1.9..2", criterion="extremes", workers=1)
    assert here.to_bytes() == (tmp_path / "old.json").read_bytes()


def test_the_theorem():
    result = extremes(bc.hard_core(1), "15x16")
    due = math.ceil(math.log(400 / 0.01) / -math.log(result.upper))
    assert result.mixing_time(n=400, epsilon=0.01) == due
    assert result.mixing_time(shape=(20, 20), epsilon=0.01) == due
    for shape in [(16, 20), (19, 20)]:  # too small, and not bipartite
        with pytest.raises(bc.InputError, match="theorem holds on"):
            result.mixing_time(shape=shape)
    three_spins = extremes(bc.widom_rowlinson("0.1"))
    assert three_spins.theorem.prefactor == 2


@pytest.mark.parametrize("model", [bc.hard_core(4), bc.ising(3), bc.ising("1/3", 2)])
def test_a_box_is_found_on_the_hexagonal_lattice(model):
    result = extremes(model, lattice="hexagonal")
    assert result.verdict == "certified" and result.boxes[0].ring
    assert bc.check(result).valid


@pytest.mark.parametrize(("side", "verdict"), [(35, "refuted"), (37, "certified")])
def test_the_least_box(side, verdict):
    assert extremes(bc.hard_core(2), bc.rectangle(side, side)).verdict == verdict


def test_a_target_is_met_with_a_larger_box():
    result = extremes(bc.hard_core(1), target="0.001")
    assert result.upper <= Fraction(1, 1000) and bc.check(result).valid


def test_a_range_fails_where_its_box_does():
    result = bc.verify_interval("ising", "1..2", "5x5", criterion="extremes")
    assert result.verdict == "refuted" and bc.check(result).valid
    assert result.lower == pytest.approx(extremes(bc.ising(2), "5x5").lower, abs=0.001)


def test_a_sweep_finds_a_box_for_each_row():
    rows = bc.sweep("hard-core", lam="0.1,1,5", criterion="extremes", workers=1).rows
    assert [row.verdict for row in rows] == ["certified", "certified", "refuted"]
    assert rows[0].sites < rows[1].sites and "decays too slowly" in rows[2].note


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-q 5", "no spin may stand next to every spin"),
        ("--model potts -q 3 --lambda 2", "in no order of the spins"),
        ("--model hard-core --lambda 1 --lattice triangular", "not bipartite"),
        ("--model ising --lambda 0.9..1.1", "split it at 1"),
        ("--model ising --lambda 0..1", "start the range above 0"),
        ("--model ising --lambda 2 --boundary free", "only the torus"),
        ("--model ising --lambda 2 --weights auto", "takes no weights"),
        ("--model ising --lambda 2 --method flow", "takes no method"),
        ("--model ising --lambda 2 --block 0,0", "takes a box"),
        ("--model ising --lambda 2 --block 40x41", "odd number of rows"),
        ("--model ising --lambda 2 --block 99999x99999", "limit of 1024"),
        ("--model ising --lambda 2 --block 41x41 --lattice kagome", "square or the hexagonal"),
        ("--model ising --lambda 1e30 --block 41x41", "ratio of two weights"),
    ],
)
def test_bad_input_names_its_cause(arguments, message, capsys):
    assert main(["verify", "--criterion", "extremes", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


def test_other_criteria_refuse_a_range_of_widom_rowlinson():
    with pytest.raises(bc.InputError, match="needs the criterion extremes"):
        bc.verify_interval("widom-rowlinson", "0..0.1")


def test_a_range_narrower_than_a_float_can_tell():
    result = bc.verify_interval("hard-core", (1, 1 + Fraction(1, 10**30)), criterion="extremes")
    assert result.verdict == "certified" and bc.check(result).valid


def test_a_large_box_is_announced_or_refused(monkeypatch, capsys):
    line = ["verify", "--model", "ising", "--lambda", "1.5", "--criterion", "extremes", "--block"]
    monkeypatch.setattr("blockcoupling.extremes.prove.LONG_SECONDS", 0)
    assert main([*line, "21x21"]) == 0
    assert "The 21x21 box will take about" in capsys.readouterr().err
    monkeypatch.setattr("blockcoupling.machine.available_memory", lambda: 10**8)
    assert main([*line, "901x901"]) == 2
    assert "of memory" in capsys.readouterr().err
