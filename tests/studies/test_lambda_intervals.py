import itertools
import json
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import blockcoupling as bc
from blockcoupling.certificate.interval import LambdaRange
from blockcoupling.cli.main import main
from blockcoupling.methods.flow import passes
from blockcoupling.prover.prove import prove
from blockcoupling.studies import intervals
from blockcoupling.studies.perturbation import Perturbation


@pytest.fixture
def runner():
    with bc.Runner(workers=1, cache=False) as runner:
        yield runner


def checked(result, folder, runner):
    result.save(folder / "range.json")
    outcome = bc.check(folder / "range.json", runner=runner)
    assert outcome.valid, outcome.reason
    assert (outcome.verdict, outcome.lower) == (result.verdict, result.lower)
    assert outcome.upper == result.upper
    return outcome


def law(problem, span, spins, lam):
    """The heat-bath law, from the definition; a spin of None is blank."""
    geometry, weights = problem.task.geometry, []
    for x in itertools.product(range(span.q), repeat=len(problem.task.sites)):
        pairs = [(x[i], x[j]) for i, j in geometry.edges]
        pairs += [(x[j], s) for s, near in zip(spins, geometry.touches, strict=True) for j in near]
        if span.family == "hard-core":
            weights.append(0 if (1, 1) in pairs else lam ** sum(x))
        else:
            weights.append(lam ** sum(a == b for a, b in pairs) * float(span.field) ** x.count(1))
    return np.array(weights, float) / sum(weights)


@pytest.mark.parametrize("seed", range(60))
def test_a_law_stays_as_close_to_its_knots_as_the_lemmas_say(seed):
    rng = random.Random(seed)
    family, q = rng.choice([("hard-core", 2), ("potts", 2), ("potts", 3), ("potts", 5)])
    field = rng.choice([1, 3, Fraction(1, 4)]) if family == "potts" else 1
    low = Fraction(rng.choice([1, 20, 300, 900, 4000]), 1000)
    high = low * Fraction(rng.choice([101, 110, 150]), 100)
    span = LambdaRange(family, low, high, q, Fraction(field))
    lattice, block = rng.choice([("square", "1x1"), ("square", "1x3"), ("triangular", "1x2")])
    problem = bc.state_problem(span.model(high), block, lattice=lattice)
    perturbation = Perturbation(span, problem.task)
    for _ in range(10):
        spins = [rng.choice([0, 0, 1, q - 1, None]) for _ in problem.task.geometry.boundary]
        lam = low + (high - low) * Fraction(rng.random())
        left, inside, right = (law(problem, span, spins, float(x)) for x in (low, lam, high))
        # The lemmas mix the knots in proportion to lambda or to its logarithm.
        shares = math.log(lam / low) / math.log(high / low), float((lam - low) / (high - low))
        errors = [np.abs(inside - (1 - s) * left - s * right).sum() / (s - s * s) for s in shares]
        # Each of a case's two laws may use half of the allowance, in total variation.
        assert min(errors) <= perturbation.piece(low, high).bend
        if family == "potts" and perturbation.reaches_zero:
            gaps = (a - b for a, b in zip(law(problem, span, spins, 0), right, strict=True))
            assert sum(map(abs, gaps)) / 2 <= perturbation.piece(0, high).shift / 2 + 1e-12
        if family == "potts" and (bend := perturbation.piece(0, high).bend):
            s, empty = float(lam / high) / 2, law(problem, span, spins, 0)
            gaps = law(problem, span, spins, float(lam) / 2) - (1 - s) * empty - s * right
            assert np.abs(gaps).sum() <= s * (1 - s) * bend


CERTIFIED = [
    ("ising", "3/4..1.4", "2x2", {"field": "3/2"}),
    ("ising", "1..1.3", "1x2", {"criterion": "random", "boundary": "free"}),
    ("ising", "1..1.6", "1x1", {"criterion": "random", "lattice": "hexagonal"}),
    ("hard-core", "0..0.6", "2x3", {"criterion": "tiling"}),
    ("hard-core", "0..0.15", "1x2", {"lattice": "triangular"}),
    ("hard-core", (0.1, 0.3), "1x3", {"weights": "3,2,3"}),
    ("potts", "0..1", "1x1", {"q": 10, "criterion": "random"}),
    ("potts", "0.7..1.5", "1x2", {"q": 3, "field": 2, "criterion": "tiling"}),
    ("potts", "0.8..1.3", "2x2", {"q": 3, "criterion": "random", "method": "column"}),
    ("hard-core", "0.2..0.3", "1x2", {"criterion": "tiling", "weights": [10**9, 10**9]}),
]


@pytest.mark.parametrize(("model", "lam", "block", "options"), CERTIFIED)
def test_a_certified_range_checks_and_bounds_its_inside(
    model, lam, block, options, tmp_path, runner
):
    result = bc.verify_interval(model, lam, block, runner=runner, **options)
    assert result.verdict == "certified"
    assert "any lambda from" in checked(result, tmp_path, runner).theorem
    stated = {key: options[key] for key in options.keys() - {"q", "field", "method"}}
    stated["weights"] = result.weights
    span, rng = result.span, random.Random(0)
    for _ in range(4):
        lam = span.low + (span.high - span.low) * Fraction(rng.randint(1, 999), 1000)
        point = bc.verify(span.model(lam), block, exact=True, runner=runner, **stated)
        assert point.lower <= result.upper
        pairs = zip(point.by_position("lower"), result.by_position("upper"), strict=True)
        assert all(a <= b for least, most in pairs for a, b in zip(least, most, strict=True))


def test_the_ends_do_not_vouch_for_a_middle_that_fails(tmp_path, runner, monkeypatch):
    # The ends are given the bounds of an easier one.
    def easy_ends(problem, *arguments):
        is_end = problem.task.model.interaction[0][0] in (2, 3)
        return prove(problem.with_model(bc.ising("1.1")) if is_end else problem, *arguments)

    monkeypatch.setattr(intervals, "prove", easy_ends)
    result = bc.verify_interval("ising", "2..3", criterion="random", runner=runner)
    assert result.verdict == "refuted"
    assert 2 < result.hardest_lambda < 3
    checked(result, tmp_path, runner)


def test_the_17th_digit_of_an_end_decides(tmp_path, runner):
    # One hard-core site has alpha = 4 lambda / (1 + lambda), which is 1 at 1/3.
    below = bc.verify_interval("hard-core", "0..0.33333333333333333", "1x1", runner=runner)
    above = bc.verify_interval("hard-core", "0..0.33333333333333334", "1x1", runner=runner)
    assert (below.verdict, above.verdict) == ("certified", "refuted")
    assert above.hardest_lambda == above.span.high
    assert "fails at lambda = 0.33333333333333334" in above.statement
    checked(below, tmp_path, runner)
    checked(above, tmp_path, runner)


def test_a_stopped_subdivision_gives_a_true_bracket(tmp_path, runner, monkeypatch):
    monkeypatch.setattr(intervals, "MAX_KNOTS", 3)
    result = bc.verify_interval("ising", "0.6..1.7", criterion="random", runner=runner)
    assert result.verdict == "inconclusive"
    assert result.lower < 1 < result.upper
    assert "stopped at 3 knots" in result.statement
    checked(result, tmp_path, runner)


def test_targets_and_exact_values(tmp_path, runner):
    def run(**effort):
        return bc.verify_interval("ising", "1..3/2", criterion="random", runner=runner, **effort)

    exact = run(exact=True)
    assert exact.lower == Fraction(180, 313) <= exact.upper < exact.lower + Fraction(1, 10**4)
    assert run(target="0.58").upper <= Fraction(58, 100)
    missed = run(target="0.5")
    assert (missed.verdict, missed.upper) == ("inconclusive", None)
    checked(missed, tmp_path, runner)


@pytest.fixture(scope="module")
def ising():
    with bc.Runner(workers=1, cache=False) as runner:
        return bc.verify_interval("ising", "1..3/2", criterion="random", runner=runner)


def test_a_saved_range_reads_back_with_its_theorem(ising, tmp_path):
    ising.save(tmp_path / "range.json")
    read = bc.read_certificate(tmp_path / "range.json")
    assert read == ising
    assert read.theorem.subject == "the Ising model with any lambda from 1 to 1.5"
    assert read.problem_at("1.2").task.model == bc.ising("1.2")
    moves = 100 * math.log(100 / 0.25) / (4 * (1 - read.upper))
    assert read.mixing_time(n=100) == math.ceil(moves)
    with pytest.raises(bc.InputError, match="not about lambda = 2"):
        read.problem_at(2)


def without_knots(document, *indices):
    for index in sorted(indices, reverse=True):
        document["cases"] -= document["knots"].pop(index)["cases"]


def stretched(document):
    """The last knot, with its bounds, claimed for a larger lambda."""
    document["upper"] = "9/10"
    document["positions"] = [entry | {"upper": "1"} for entry in document["positions"]]
    document["range"]["to"] = document["knots"][-1]["lambda"] = "1501/1000"
    document["problem"]["model"]["interaction"] = [["1501/1000", "1"], ["1", "1501/1000"]]


FORGERIES = {
    "does not follow between": lambda d: without_knots(d, 1, 2, 3),
    "do not reach both ends": lambda d: without_knots(d, 0),
    "reach both ends": lambda d: d["range"].update({"from": "1/2"}),
    "not in increasing order": lambda d: d["knots"][1].update({"lambda": "1"}),
    "upper bound does not follow": lambda d: d.update(upper="58/100"),
    "position's upper bound": lambda d: d["positions"][0].update(upper="1/10"),
    "at lambda = 1501/1000": stretched,
    "at lambda = 11/10": lambda d: d["knots"][1].update(upper=["0"] * 8),
    "not the family's": lambda d: d["range"].update(family="hard-core"),
    "for another problem": lambda d: d["problem"]["model"].update(activity=["1", "2"]),
    "another problem": lambda d: d["hardest"].update({"lambda": "5/4"}),
    "outside the range": lambda d: d["hardest"].update({"lambda": "2"}),
    "lower is not": lambda d: d.update(lower="3/5"),
    "give the verdict": lambda d: d.update(verdict="refuted"),
    "do not add up": lambda d: d.update(cases=1),
    "yet a knot": lambda d: d.update(upper=None),
}


@pytest.mark.parametrize("reason", FORGERIES)
def test_a_damaged_certificate_is_rejected(reason, ising, tmp_path, runner):
    document = json.loads(ising.to_bytes())
    FORGERIES[reason](document)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    outcome = bc.check(tmp_path / "bad.json", runner=runner)
    assert not outcome.valid
    assert reason in outcome.reason


def test_a_spot_check_establishes_nothing(ising, tmp_path, runner):
    ising.save(tmp_path / "range.json")
    assert bc.check(tmp_path / "range.json", runner=runner, spot=2).exit_code == 4


def test_an_interrupted_range_resumes_to_the_same_bytes(tmp_path, monkeypatch):
    solve, calls, stop_at = passes.worst_miss, [], []

    def interrupted(*arguments, **keywords):
        if len(calls) in stop_at:
            raise KeyboardInterrupt
        return prove(*arguments, **keywords)

    def counted(*arguments):
        calls.append(1)
        return solve(*arguments)

    def run(folder):
        calls.clear()
        with bc.Runner(workers=1, run_dir=tmp_path / folder) as runner:
            options = {"criterion": "random", "method": "flow"}
            return bc.verify_interval("ising", "1..3/2", runner=runner, **options)

    monkeypatch.setattr(passes, "worst_miss", counted)
    monkeypatch.setattr(intervals, "prove", interrupted)
    whole = run("whole")
    total = len(calls)
    stop_at.append(4)
    with pytest.raises(KeyboardInterrupt):
        run("broken")
    stop_at.clear()
    assert run("broken") == whole
    assert len(calls) == total - 4


@pytest.mark.parametrize(
    ("words", "code", "text"),
    [
        ("--model hard-core --lambda 0..0.4", 0, "any lambda from 0 to 0.4"),
        ("--model hard-core --lambda 0..1", 3, "fails at lambda = 1"),
        ("--model ising --lambda 2..1", 2, "from less to more"),
        ("--model ising --lambda=-1..1", 2, "must not be negative"),
        ("--model ising --lambda 0...5", 2, "is written A..B"),
        ("--model ising --lambda 1..", 2, "must be a number"),
        ("--model potts -q 3 --lambda 0..1", 2, "start the range above 0"),
        ("--model potts --lambda 1..2", 2, "needs -q"),
        ("-q 7 --lambda 0..1", 2, "needs the model potts"),
    ],
)
def test_the_command(words, code, text, capsys):
    assert main(["verify", *words.split(), "-j", "1"]) == code
    assert text in " ".join("".join(capsys.readouterr()).split())
