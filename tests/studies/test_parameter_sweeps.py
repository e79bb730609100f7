import csv
import json
import xml.etree.ElementTree as ET
from fractions import Fraction

import pytest

import blockcoupling as bc
from blockcoupling.api import verified
from blockcoupling.cli.main import main
from blockcoupling.methods.flow import passes
from blockcoupling.problem.lattice import LATTICES
from blockcoupling.studies import sweeps
from blockcoupling.studies.blocks import rectangles
from blockcoupling.studies.ranges import geometric_middle, values_of


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def runner():
    with bc.Runner(workers=1, cache=False) as runner:
        yield runner


def command(words):
    return main(["sweep", *words.split(), "-j", "1"])


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("0.1..0.3:0.1", "1/10 1/5 3/10"),
        ("1 .. 2 : 1/3", "1 4/3 5/3 2"),
        ("0..1:0.4", "0 2/5 4/5"),
        ("3, 0.5;3/4 3", "1/2 3/4 3"),
        ([2, "0.5,1", 0.1], "1/10 1/2 1 2"),
        ("0..10", "0 1 2 3 4 5 6 7 8 9 10"),
        (range(2, 4), "2 3"),
        ("2..2", "2"),
    ],
)
def test_values_are_read_exactly(given, expected):
    assert values_of(given, "lambda") == list(map(Fraction, expected.split()))


@pytest.mark.parametrize("low", ["1e-50", "0.001", "1/3", "1", "1e20"])
@pytest.mark.parametrize("ratio", ["1.00000000000001", "1.01", "2", "1e30"])
def test_a_middle_is_strictly_inside(low, ratio):
    low, high = Fraction(low), Fraction(low) * Fraction(ratio)
    assert low < geometric_middle(low, high) < high


def test_rectangles_leave_out_only_true_copies():
    def listed(name, sites):
        return " ".join(map(str, rectangles(LATTICES[name], sites)))

    assert listed("square", 6) == "1x1 1x2 1x3 2x2 1x4 1x5 2x3 1x6"
    assert listed("cubic", 4) == "1x1x1 1x1x2 1x1x3 1x2x2 1x1x4"
    assert listed("kagome", 8) == "1x1 1x2 2x1"


def test_rows_are_marked_and_their_certificates_check(capsys, runner):
    assert command("-q 4,8..9 --block 1x1 --block 7x7 --json --csv rows.csv") == 0
    outcome = json.loads(capsys.readouterr().out)
    verdicts = [row["verdict"] for row in outcome["rows"]]
    assert verdicts[::2] == ["undefined", "refuted", "certified"]
    assert verdicts[1::2] == ["past limit"] * 3
    assert [row["upper"] for row in outcome["rows"][::2]] == [None, None, "4/5"]
    (threshold,) = outcome["thresholds"]
    assert (threshold["below"]["q"], threshold["above"]["q"]) == (8, 9)
    for row, line in zip(outcome["rows"], read_csv("rows.csv"), strict=True):
        assert (line["q"], line["verdict"]) == (str(row["q"]), row["verdict"])
        assert bool(row["certificate"]) == (row["lower"] is not None)
        if row["certificate"]:
            checked = bc.check(line["certificate"], runner=runner)
            assert checked.valid
            assert (checked.verdict, checked.lower) == (row["verdict"], Fraction(row["lower"]))
            assert Fraction(line["lower"]) <= checked.lower


def test_a_row_with_too_many_cases_does_not_end_the_sweep(runner):
    outcome = bc.sweep(blocks=["6x6", "1x1"], q=9, runner=runner)
    assert [row.verdict for row in outcome.rows] == ["past limit", "certified"]


def test_the_threshold_of_one_hard_core_site_is_a_third(runner):
    outcome = bc.sweep("hard-core", "1x1", lam="0..1", threshold="1e-6", runner=runner)
    (found,) = outcome.thresholds
    assert (found.below.verdict, found.above.verdict) == ("certified", "refuted")
    assert found.below.lam < Fraction(1, 3) < found.above.lam <= found.below.lam + Fraction("1e-6")


def test_both_thresholds_of_ising_are_found(runner):
    # One site has alpha = 2 (lambda^2 - 1) / (lambda^2 + 1) above 1, and the same at 1/lambda.
    outcome = bc.sweep("ising", "1x1", lam="0.2, 1, 3", threshold="0.01", runner=runner)
    anti, ferro = outcome.thresholds
    assert anti.below.lam**2 < Fraction(1, 3) < anti.above.lam**2
    assert ferro.below.lam**2 < 3 < ferro.above.lam**2


def test_the_search_stops_at_the_smallest_block(runner):
    outcome = bc.sweep(q="8..9", smallest_block=True, runner=runner)
    assert [(row.q, row.block) for row in outcome.rows] == [(8, "1x1"), (8, "1x2"), (9, "1x1")]
    eight, nine = outcome.smallest_blocks
    assert (eight.row.block, eight.undecided, nine.row.block) == ("1x2", [], "1x1")


def test_an_undecided_smaller_block_is_named(runner):
    outcome = bc.sweep(blocks=["2x2", "1x1"], q=9, smallest_block=True, target="0.7", runner=runner)
    assert "Smallest block certified: 2x2; undecided: 1x1." in outcome.findings()


@pytest.mark.parametrize("name", ["=1+1", "a_b & <c> 100%", r"$\frac{$ é"])
def test_names_stay_text(name, runner, tmp_path):
    model = bc.spin_model([[1, 1], [1, 0]], [5, 1], name)
    files = {"csv": "a.csv", "plot": "a.svg", "directory": "kept"}
    outcome = bc.sweep(model, ["1x1", "-1,0 0,0"], runner=runner, **files)
    first, second = read_csv("a.csv")
    assert first["model"] == ("'=1+1" if name == "=1+1" else name)
    assert second["block"] == "'-1,0 0,0"
    assert any(text.startswith(name) for text in ET.parse("a.svg").getroot().itertext())
    assert {row.certificate.resolve().parent for row in outcome.rows} == {tmp_path / "kept"}


def test_a_plot_has_every_kind_of_row(runner, tmp_path):
    outcome = bc.sweep("potts", ["1x1", "7x7"], q=3, lam="0, 0.5, 1", plot="a.svg", runner=runner)
    text = (tmp_path / "a.svg").read_text()
    assert all(word in text for word in ["certified", "refuted", "undefined", "past limit"])
    outcome.save_plot("a.PNG")
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-q 7 --csv missing/a.csv", "cannot write"),
        ("-q 7 --plot missing/a.png", "cannot write"),
        ("-q 7 --plot a.gif", "must end in"),
        ("-q 7 --csv a.png --plot a.png", "another output"),
        ("-q 7 -o file/below", "cannot make the folder"),
        ("-q 7 -o a.csv", "looks like a file"),
        ("-q 9..5", "from less to more"),
        ("-q 5.5", "whole number"),
        ("-q 60..70", "from 1 to 64"),
        ("-q 7 --block 2x2 --block 2x2x2", "written like 2x2"),
        ("-q 7 --block 2x2 --block 2x3 --weights 1,2,2,1", "6 sites, but there are 4"),
        ("-q 7 --threshold", "needs a range"),
        ("-q 7 --smallest-block 0", "largest block"),
        ("--model ising --lambda 1..2:0", "must be positive"),
        ("--model ising --lambda 1..2:1e-9", "past the limit"),
        ("--model ising --lambda 1,5..2", "decimal mark"),
        ("--model ising", "needs --lambda"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, cause, capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(sweeps, "verified", None)
    (tmp_path / "file").touch()
    assert command(words) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_an_interrupted_sweep_keeps_its_rows_and_resumes(capsys, monkeypatch, tmp_path):
    solve, solved, stop_at = passes.worst_miss, [], [11]

    def interrupted(model, *arguments, **keywords):
        if model.q in stop_at:
            raise KeyboardInterrupt
        return verified(model, *arguments, **keywords)

    def counted(family, *arguments):
        solved.append(family.task.model.q)
        return solve(family, *arguments)

    monkeypatch.setattr(passes, "worst_miss", counted)
    monkeypatch.setattr(sweeps, "verified", interrupted)
    assert command("-q 9..11 --block 1x1 -o kept --csv a.csv") == 130
    assert "So far" in capsys.readouterr().err
    assert len([*(tmp_path / "kept").glob("*.json")]) == 2
    stop_at.clear()
    solved.clear()
    assert command("-q 9..11 --block 1x1 -o kept --csv a.csv") == 0
    assert set(solved) == {11}
    assert len(read_csv("a.csv")) == len([*(tmp_path / "kept").glob("*.json")]) == 3


def test_sweeps_that_share_a_folder_keep_each_others_certificates(tmp_path):
    assert command("-q 9 --block 1x1") == command("-q 9 --block 1x1 --boundary free") == 0
    assert len([*(tmp_path / "sweep-certificates").glob("*.json")]) == 2
