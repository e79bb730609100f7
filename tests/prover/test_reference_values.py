"""Values computed by prototypes that share no code with the product."""

from fractions import Fraction as F

import pytest

import blockcoupling as bc
from blockcoupling.boundaries.families import families_of


def exact(text):
    return tuple(map(F, text.split()))


@pytest.mark.parametrize(("q", "block", "counts"), [(7, "2x2", [2185]), (6, "2x3", [55285, 33756])])
def test_class_counts(q, block, counts):
    assert [f.count for f in families_of(bc.state_problem(bc.colourings(q), block).task)] == counts


@pytest.mark.native
@pytest.mark.parametrize(
    ("q", "distances", "alpha", "verdict"),
    [
        (7, "97/343 20/313 20/313 7/288", "13446841/15459696", "certified"),
        (8, "171/763 15/358 15/358 1/75", "6581254/10243275", "certified"),
        (6, "49/129 3/28 3/28 5/99", "38419/29799", "refuted"),
    ],
)
def test_two_by_two(q, distances, alpha, verdict):
    assert bc.influence(bc.colourings(q), "2x2").at(-1, 0) == exact(distances)
    result = bc.verify(bc.colourings(q), bc.rectangle(2, 2), exact=q > 6)
    assert (result.verdict, result.lower) == (verdict, F(alpha))
    assert result.upper == (F(alpha) if q > 6 else None)


def test_larger_blocks_with_six_colours():
    found = bc.influence(bc.colourings(6), "2x3")
    assert found.at(-1, 0) == exact(
        "723/1969 320470/3228809 1447/48444 56272/564355 103245/2379034 23/1315"
    )
    assert found.at(-1, 1) == exact("931/9570 179/501 931/9570 63/1427 4/41 63/1427")
    assert bc.verify(bc.colourings(6), "2x3").lower == found.lower == pytest.approx(1.169955, 1e-6)
    found = bc.influence(bc.colourings(6), "3x3")
    corner = "0.353760 0.086179 0.024514 0.086179 0.036644 0.013708 0.024514 0.013708 0.007141"
    middle = "0.083826 0.326679 0.083826 0.037424 0.087045 0.037424 0.013840 0.024058 0.013840"
    assert found.at(-1, 0) == pytest.approx(exact(corner), abs=1e-6)
    assert found.at(-1, 1) == pytest.approx(exact(middle), abs=1e-6)
    result = bc.verify(bc.colourings(6), "3x3")
    assert (result.verdict, result.lower) == ("refuted", found.lower)


def test_seven_colours_on_two_by_three():
    result = bc.verify(bc.colourings(7), "2x3")
    assert result.verdict == "certified"
    assert result.lower == pytest.approx(0.79654, abs=1e-5)


@pytest.mark.parametrize(
    ("q", "block", "criterion", "weights", "costs", "value"),
    [
        (7, "2x2", "tiling", None, "133/360 133/360", F(133, 180)),
        (6, "2x2", "tiling", None, "67/132 67/132", F(67, 66)),
        (5, "2x2", "random", None, "13/16 13/16", F(13, 8)),
        (6, "2x3", "random", None, "943048/1844945 227292/469819", 0.842799),
        (6, "2x3", "tiling", "2,1,2,2,1,2", "48941/51606 1459405/2229352", 0.948359),
        (6, "2x3", "tiling", "7,2,7,7,2,7", "8978793/2786560 2039845/1114676", F(8978793, 9752960)),
        (6, "2x3", "tiling", "4,1,4,4,1,4", "5105019/2786560 2233325/2229352", 1.001782),
        (5, "2x3", "random", None, "19937/23370 19681/26196", 1.387902),
    ],
)
def test_transport_costs(q, block, criterion, weights, costs, value):
    result = bc.verify(bc.colourings(q), block, criterion=criterion, weights=weights, exact=True)
    assert tuple(cost for (cost,) in result.by_position("upper")[:2]) == exact(costs)
    assert result.lower == result.upper
    assert result.upper == (value if isinstance(value, F) else pytest.approx(value, abs=1e-6))
    assert result.verdict == ("certified" if value < 1 else "refuted")


def test_searched_weights_settle_six_colours():
    result = bc.verify(bc.colourings(6), "2x3", criterion="tiling", exact=True)
    assert result.lower == result.upper <= F("0.9207")


def test_a_refutation_is_about_its_own_weights():
    result = bc.verify(bc.colourings(6), "2x3", criterion="tiling", weights="4,1,4,4,1,4")
    assert result.verdict == "refuted"
    assert "periods (2, 0) and (0, 3)" in result.statement
    assert "says nothing of other blocks, weights" in result.statement


@pytest.mark.parametrize("block", ["2x3", "3x3"])
@pytest.mark.parametrize("criterion", ["random", "tiling"])
def test_five_colours_need_longer_blocks(block, criterion):
    assert bc.verify(bc.colourings(5), block, criterion=criterion).verdict == "refuted"


def test_a_free_boundary_keeps_both_colouring_theorems():
    seven = bc.verify(bc.colourings(7), boundary="free", exact=True)
    assert seven.lower == seven.upper == F(13446841, 15459696)
    six = bc.verify(bc.colourings(6), "2x3", criterion="tiling", boundary="free", exact=True)
    assert six.lower == six.upper == F(8978793, 9752960)


@pytest.mark.native
@pytest.mark.parametrize(
    ("lattice", "model", "block", "alpha", "beta"),
    [
        ("square", bc.colourings(9), "1x1", "4/5", "4/5"),
        ("square", bc.colourings(8), "1x2", "6/7", "29/35"),
        ("square", bc.hard_core("1/2"), "2x2", "82/77", "8/11"),
        ("square", bc.hard_core(1), "3x3", "387/238", "5566/5481"),
        ("square", bc.ising(1.5), "2x2", "29085719872570/49011932117837", "180/313"),
        ("square", bc.potts(3, 2), "2x2", "3060503218978/2981698014645", "90053/91105"),
        ("square", bc.hard_core("3/4"), "0,0 0,1 1,0", "3483/2135", "533/427"),
        ("triangular", bc.colourings(13), "1x1", "6/7", "6/7"),
        ("triangular", bc.colourings(11), "1x2", "33/31", "185/186"),
        ("triangular", bc.hard_core("1/3"), "1x2", "7/5", "23/20"),
    ],
)
def test_other_models_and_lattices(lattice, model, block, alpha, beta):
    assert bc.influence(model, block, lattice=lattice).lower == F(alpha)
    result = bc.verify(model, block, lattice=lattice, criterion="random", exact=True)
    assert result.lower == result.upper == F(beta)
