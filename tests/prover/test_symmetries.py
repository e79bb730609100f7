"""Symmetries of the spins beyond swaps, alike spins and live states, against runs without them."""

import json
import random
from fractions import Fraction
from pathlib import Path

import pytest
from forgery import check, drop_floors, prove, reason, scale_uppers
from oracle import Oracle

import blockcoupling as bc
from blockcoupling.boundaries.families import families_of
from blockcoupling.couplings import spaces
from blockcoupling.couplings.difference import difference_of
from blockcoupling.gibbs.spins import listed_symmetries
from blockcoupling.methods.flow import work

pytestmark = pytest.mark.native


def clock(*row):
    return bc.spin_model([row[-s:] + row[:-s] for s in range(len(row))])


FIVE = clock(4, 3, 2, 2, 3)
MIRRORED = bc.spin_model([[3, 2, 1, 1], [2, 5, 4, 1], [1, 4, 5, 2], [1, 1, 2, 3]], [2, 1, 1, 2])
DIMER = {"block": "0,0,0 0,0,1", "lattice": "hexagonal", "criterion": "random"}


def document_of(model, block, **options):
    return prove(model, block, options | {"exact": True})[0]


@pytest.mark.parametrize(
    ("model", "order"), [(FIVE, 10), (clock(5, 4, 3, 2, 3, 4), 12), (MIRRORED, 2)]
)
def test_the_whole_group_is_found(model, order):
    assert 1 + len(listed_symmetries(model)) == order


@pytest.mark.parametrize("criterion", ["random", "influence"])
@pytest.mark.parametrize("model", [FIVE, MIRRORED])
def test_listed_symmetries_keep_the_value(model, criterion):
    result = bc.verify(model, exact=True, **DIMER | {"criterion": criterion})
    oracle = Oracle(result.problem)
    if criterion == "random":
        assert result.lower == result.upper == pytest.approx(oracle.value())
    else:
        assert bc.influence(model, DIMER["block"], lattice="hexagonal").distances == (
            oracle.distances()
        )
    assert result.record.symmetries and bc.check(result).valid


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda listed: [*listed, [1, 0, 2, 3, 4]], "changes the model"),
        (lambda listed: listed[1:], "not a group"),
        (lambda listed: [*listed, listed[0]], "not a group"),
        (lambda listed: [*listed, [0, 1, 2, 3, 4]], "not a group"),
        (lambda listed: [[0, 0, 2, 3, 4]], "a symmetry"),
    ],
)
def test_forged_symmetries(edit, words, tmp_path):
    document = document_of(FIVE, **DIMER)
    document["symmetries"] = edit(document["symmetries"])
    assert words in reason(tmp_path, document)


LISTED = [
    (bc.colourings(12), {"block": "2x2"}),
    (bc.potts(11, "1/3", 2), {"block": "2x2"}),
    (bc.colourings(11), {"block": "0,0 0,1 1,1", "lattice": "triangular"}),
    (bc.hard_core("0.4"), {"block": "2x4", "lattice": "triangular"}),
]


@pytest.mark.parametrize(("model", "options"), LISTED)
def test_a_flow_on_listed_states_costs_what_one_on_all_states_does(model, options, monkeypatch):
    task, rng = bc.state_problem(model, criterion="random", **options).task, random.Random(0)
    monkeypatch.setattr(spaces, "LIST_FACTOR", 1)
    listed = 0
    for family in rng.choices(families_of(task), k=12):
        number, prices = rng.randrange(family.count), rng.choices([1, 2, 5], k=len(task.sites))
        case, costs = family.case(family.choices(number, number + 1)[0]), []
        for small in 0, 10**9:
            monkeypatch.setattr(spaces, "SMALL_PRODUCT", small)
            difference = difference_of(task, case)
            costs.append(difference.cost(prices, difference.cheapest(prices)))
            listed += isinstance(difference.space, spaces.Listed)
        assert costs[0] == costs[1]
    assert 0 < listed <= 12


@pytest.mark.parametrize("is_screened", [False, True])
@pytest.mark.parametrize(("model", "options"), [*LISTED[::3], (FIVE, {"block": "1x2"})])
def test_no_claim_below_the_exact_value_passes(model, options, is_screened, monkeypatch, tmp_path):
    usual = document_of(model, criterion="random", **options)
    monkeypatch.setattr(spaces, "SMALL_PRODUCT", 0)
    if is_screened:
        monkeypatch.setattr(work, "LEAST_SCREENED_WORK", 0)
        monkeypatch.setattr(work, "work_of", lambda *_: 0)
    document = document_of(model, criterion="random", **options)
    assert ("layouts" in document) == is_screened
    assert document["upper"] == document["lower"] == usual["upper"]
    assert check(tmp_path, document).valid
    lowered = scale_uppers(drop_floors(document), 1 - Fraction(1, 10**15), [0])
    assert "exceeds" in reason(tmp_path, lowered)


def test_a_steep_potential_on_listed_states(tmp_path):
    document = json.loads((Path(__file__).parents[1] / "formats/3/listed.json").read_text())
    assert any(floor.get("listed") for entry in document["positions"] for floor in entry["cuts"])
    document["potentials"] = [[2 * x for x in f] for f in document["potentials"]]
    assert "not Lipschitz" in reason(tmp_path, document)
