"""No forged certificate, and no corrupted state, makes the checker accept a false claim."""

import contextlib
import copy
import io
import json
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from plain_boxes import centre_weights

import blockcoupling as bc
from blockcoupling.checker.extremes import proof, rows
from blockcoupling.checker.extremes.claim import read_claim
from blockcoupling.extremes import states
from blockcoupling.extremes.serve import send_states


def proved(result):
    assert result.verdict == "certified"
    return json.loads(result.to_bytes())


@pytest.fixture(scope="module")
def single():
    return proved(bc.verify(bc.hard_core("1.5"), "25x26", criterion="extremes", workers=1))


@pytest.fixture(scope="module")
def span():
    return proved(bc.verify_interval("hard-core", "0..0.7", criterion="extremes", workers=1))


@pytest.fixture
def check(tmp_path):
    def run(document, **keywords):
        path = tmp_path / "mutant.json"
        path.write_text(json.dumps(document))
        with bc.Runner(1, cache=False) as runner:
            return bc.check(path, runner=runner, **keywords)

    return run


@pytest.fixture
def propose(monkeypatch):
    """Answers in this process, after `change` has had each matrix, with its number."""

    def install(change=lambda number, matrix: matrix):
        @contextlib.contextmanager
        def answer_to(request):
            honest, forged = io.BytesIO(), io.BytesIO()
            send_states(request, honest)
            honest.seek(0)
            q, columns = len(request["strip"]["activity"]), request["strip"]["columns"]
            number = width = 0
            while head := honest.read(4 * q):
                height = width if number % columns else 1
                width = int(np.frombuffer(head, "<u4").sum())
                matrix = np.frombuffer(honest.read(8 * height * width)).reshape(height, width)
                forged.write(head + change(number, matrix.copy()).tobytes())
                number += 1
            forged.seek(0)
            yield forged

        monkeypatch.setattr(rows, "answer_to", answer_to)

    install()
    return install


def test_the_originals_pass(single, span, check):
    assert check(single).valid and check(span).valid
    assert {box["ring"] is None for box in span["boxes"]} == {True, False}
    spot = check(span, spot=2)
    assert spot.spot_passed and not spot.valid


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda matrix: matrix * np.nan, "no isometry"),
        (lambda matrix: matrix + np.inf, "no isometry"),
        (lambda matrix: matrix * 1e200, "no isometry"),
        (lambda matrix: matrix * 1e-200, "no isometry"),
        (lambda matrix: matrix * (1 + 1e-8), "no isometry"),
        (lambda matrix: matrix * 0, "no isometry"),
        (lambda matrix: matrix[::-1], "does not follow"),
    ],
)
def test_a_corrupted_state_is_rejected(single, check, propose, change, reason):
    propose(lambda number, matrix: change(matrix) if number == 40 else matrix)
    outcome = check(single)
    assert not outcome.valid and reason in outcome.reason


@pytest.mark.parametrize("model", [bc.hard_core(3), bc.ising("1/3", 5), bc.widom_rowlinson(2)])
@pytest.mark.parametrize(("lattice", "sides"), [("square", (17, 5)), ("hexagonal", (15, 2))])
def test_the_checkers_bounds_hold_whatever_it_is_sent(model, lattice, sides, propose, monkeypatch):
    result = bc.verify(model, "1x1", criterion="extremes", lattice=lattice, workers=1)
    claim = read_claim(json.loads(result.to_bytes()))
    box = replace(claim.boxes[0], sides=sides, ring=10, accuracy=Fraction(1, 10**12))
    scaled = bc.spin_model(claim.weights.interaction, claim.weights.activity)
    exact = []
    for even in (claim.orders.spins, claim.orders.spins[::-1]):
        odd = even[::-1] if claim.orders.alternate else even
        order = odd if (sides[0] // 2 + (box.columns - 1) // 2) % 2 else even
        weights = centre_weights(
            scaled, sides[0], box.columns, (even[-1], odd[-1]), lattice == "hexagonal"
        )
        exact.append((sum(weights), sum(k * weights[s] for k, s in enumerate(order))))
    generator = np.random.default_rng(3)

    def turned(angle):
        def change(number, matrix):
            skew = angle * np.triu(generator.normal(size=(len(matrix),) * 2), 1)
            skew, one = skew - skew.T, np.eye(len(matrix))
            return np.linalg.solve(one - skew, (one + skew) @ matrix)

        return change

    accuracies = []
    for bond, angle in [(40, 0), (40, 1e-6), (40, 1e-3), (2, 0), (1, 0)]:
        monkeypatch.setattr(states, "MAX_BOND", bond * model.q**2)
        propose(turned(angle))
        (pair,) = proof.pairs_of(box, claim.weights, claim.orders)
        for sums, (total, ranked) in zip(pair, exact, strict=True):
            unit, radius = Fraction(2) ** sums.exponent, sums.accuracy * sums.total
            assert abs(total / unit - sums.total) <= radius
            assert abs(ranked / unit / (model.q - 1) - sums.total * sums.height) <= radius
        accuracies.append(pair[0].accuracy)
    assert accuracies[0] < 1e-9 and accuracies[1] < 1e-2


def both(document, **fields):
    """Changes the top level and every box alike."""
    for entry in (document, *document["boxes"]):
        entry.update(fields)


SINGLE_MUTANTS = {
    "a ring must be even": lambda d: d["boxes"][0].update(ring=15),
    "no middle row": lambda d: d["boxes"][0].update(sides=[26, 26]),
    "upper bound does not follow": lambda d: both(d, upper=d["lower"]),
    "lower bound does not follow": lambda d: both(d, lower=d["upper"]),
    "does not follow for the 15x16": lambda d: d["boxes"][0].update(sides=[15, 16]),
    "does not follow for the 25x26": lambda d: d["problem"]["model"].update(activity=["1", "2"]),
    "not the boxes' greatest": lambda d: d.update(upper=d["lower"]),
    "not monotone": lambda d: d["orders"].update(axes=[0, 0]),
    "do not alternate": lambda d: d["orders"].update(axes=[0, 1]),
    "alternate on every edge": lambda d: d["orders"].update(axes=[0, 0], kinds=[1]),
    "each spin once": lambda d: d["orders"].update(spins=[0, 0]),
    "next to every": lambda d: d["problem"]["model"].update(interaction=[["0", "1"], ["1", "0"]]),
    "by rows": lambda d: d["problem"]["lattice"]["edges"].append([0, 0, [1, 2]]),
    "this boundary": lambda d: d["problem"].update(boundary="free"),
    "verdict": lambda d: d.update(verdict="refuted"),
    "add up": lambda d: d.update(cases=4),
}


def drop_knots(document, keep):
    box = document["boxes"][-1]
    kept = [lam for lam in box["knots"] if keep(lam, box["ends"])]
    document["cases"] -= 2 * (len(box["knots"]) - len(kept))
    box["knots"] = kept


RANGE_MUTANTS = {
    "between the knots": lambda d: drop_knots(d, lambda lam, ends: lam in ends),
    "is not a knot": lambda d: drop_knots(d, lambda lam, ends: lam != ends[1]),
    "do not cover": lambda d: d["boxes"].pop(0),
    "cover the range": lambda d: d["range"].update(to="1"),
    "do not rise": lambda d: d["boxes"][0]["knots"].reverse(),
    "rise from 0": lambda d: d["boxes"][0]["knots"].insert(0, "-1"),
    "not the family's": lambda d: d["range"].update(family="widom-rowlinson"),
    "family's at the upper end": lambda d: d["problem"]["model"].update(activity=["1", "3"]),
}


@pytest.mark.parametrize("reason", [*SINGLE_MUTANTS, *RANGE_MUTANTS])
def test_a_forged_certificate_is_rejected(reason, single, span, check, propose):
    document = copy.deepcopy(single if reason in SINGLE_MUTANTS else span)
    (SINGLE_MUTANTS | RANGE_MUTANTS)[reason](document)
    outcome = check(document)
    assert not outcome.valid and reason in outcome.reason


def test_orders_must_hold_at_both_ends_of_a_range(check):
    document = proved(bc.verify_interval("ising", "1..1.1", "3x3", criterion="extremes"))
    box = document["boxes"][0]
    document["range"]["from"] = box["ends"][0] = box["knots"][0]
    assert Fraction(box["knots"][0]) < 1
    assert "not monotone" in check(document).reason


@pytest.mark.parametrize(
    "change", [{"ring": 60}, {"ring": 10**9}, {"sides": [10**9 + 1, 3]}, {"ring": None}]
)
def test_a_box_past_the_limits_is_refused_at_once(single, check, change):
    document = copy.deepcopy(single)
    document["boxes"][0].update(change)
    with pytest.raises(bc.InputError, match="limit"):
        check(document)


@pytest.mark.parametrize("script", ["", "import sys; sys.stdout.write('x' * 999)"])
def test_a_broken_stream_gives_no_verdict(single, check, monkeypatch, script):
    monkeypatch.setattr("blockcoupling.checker.witnesses.SERVER", [sys.executable, "-c", script])
    with pytest.raises(bc.RunError, match="gave no witnesses"):
        check(single)
