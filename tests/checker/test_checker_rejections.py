"""Each way for a certificate or its witnesses to lie is turned down, for the right reason."""

from fractions import Fraction

import pytest
from forgery import (
    LOPSIDED,
    RECIPES,
    bare_claim,
    bare_problem,
    check,
    colourings_model,
    drop_floors,
    honest,
    one_core,
    parent_of,
    reason,
    rebalance,
    scale_uppers,
    write,
)
from oracle import Oracle

import blockcoupling as bc
from blockcoupling.checker.statement import read_problem

A_HAIR = 1 - Fraction(1, 10**30)


@pytest.mark.native
@pytest.mark.parametrize("name", RECIPES)
def test_honest_certificates_pass(name, tmp_path):
    document, lines = honest(name)
    result = check(tmp_path, document, lines)
    assert result.valid, result.reason
    assert (result.verdict, str(result.lower)) == (document["verdict"], document["lower"])


FLOOR = ("positions", 0, "cuts", 0)
EDITS = [
    ("seven", ("format",), 4, "unknown format version"),
    ("seven", ("format",), True, "must be an integer"),
    ("seven", ("problem", "schedule"), {}, "unknown field"),
    ("seven", ("problem", "criterion"), "other", "must be one of"),
    ("seven", ("verdict",), "refuted", "give the verdict certified"),
    ("refuted", ("verdict",), "certified", "give the verdict refuted"),
    ("refuted", ("upper",), "1/2", "method must be"),
    ("refuted", ("method",), "flow", "no upper bound"),
    ("seven", ("method",), None, "method must be"),
    ("seven", ("upper",), "4/5", "not the criterion of"),
    ("seven", ("lower",), "4/5", "not what the floors give"),
    ("seven", ("upper",), "1/0", "exact number"),
    ("seven", ("upper",), "0.9", "exact number"),
    ("seven", ("upper",), "٩/10", "exact number"),
    ("seven", ("cases",), 2184, "number of cases"),
    ("seven", ("criterion",), "random", "not the problem's"),
    ("seven", ("weights", 0), "2", "not the problem's"),
    ("seven", ("theorem",), "all chains mix", "unknown field"),
    ("seven", ("problem", "criterion"), "tiling", "needs periods"),
    ("seven", ("problem", "weights", 0), "2", "equal within each kind"),
    ("seven", ("problem", "weights", 0), "0", "not positive"),
    ("seven", ("problem", "boundary"), "free", "no family covers"),
    ("seven", ("problem", "sites", 3), [1, 2], "positions"),
    ("seven", ("problem", "sites", 1), [0, 0], "increasing order"),
    ("seven", ("problem", "model", "name"), ["x"], "must be text"),
    ("seven", ("problem", "model", "interaction", 0, 1), "2", "not symmetric"),
    ("seven", ("problem", "model", "interaction", 0, 0), "-1", "negative"),
    ("seven", ("problem", "model", "activity", 6), "0", "not positive"),
    ("seven", ("problem", "model", "activity", 6), "2", "number of cases"),
    ("seven", ("problem", "lattice", "edges", 0), [0, 0, [0, 0]], "loop"),
    ("seven", ("problem", "lattice", "edges"), [[0, 0, [0, 1]], [0, 0, [0, -1]]], "twice"),
    ("six", ("problem", "tiling"), [[2, 0], [0, 4]], "each site once"),
    ("six", ("problem", "tiling"), [[1, 0], [0, 4]], "each site once"),
    ("six", ("problem", "tiling"), [[2, 0], [2, 2]], "upper triangular"),
    ("lopsided", ("problem", "tiling"), [[1, 0], [0, 2]], "forbids periods"),
    ("seven", ("positions",), [], "positions has 0 entries"),
    ("seven", ("positions", 0, "upper", 0), "-1", "negative"),
    ("seven", ("positions", 0, "lower", 0), "1/2", "its floors give"),
    ("seven", ("families",), [], "no family covers"),
    ("seven", ("families", 0, "images"), [], "no images"),
    ("seven", ("families", 0, "position"), -8, "out of range"),
    ("seven", ("families", 0, "sites"), [0, 1, 2], "no view"),
    ("seven", ("families", 0, "boundary"), [0, 1], "no view"),
    ("seven", ("families", 0, "images", 0, "sites"), [0, 3, 2, 1], "no symmetry"),
    ("seven", ("families", 0, "images", 0, "sites"), [0, 0, 2, 3], "twice"),
    ("seven", (*FLOOR, "pair"), [1, 1], "twice"),
    ("seven", (*FLOOR, "pair"), [0, -1], "out of range"),
    ("seven", (*FLOOR, "spins", 3), -1, "bad spin"),
    ("seven", (*FLOOR, "spins", 3), False, "must be an integer"),
    ("seven", (*FLOOR, "spins", 0), 0, "at its position"),
    ("seven", (*FLOOR, "prices"), [0, 0, 0, 0], "prices"),
    ("seven", (*FLOOR, "prices"), [1, -1, 0, 0], "prices"),
    ("seven", (*FLOOR, "sites"), [0], "no view"),
]


@pytest.mark.parametrize(("name", "path", "value", "expected"), EDITS)
def test_one_edit(name, path, value, expected, tmp_path):
    document, lines = honest(name)
    parent_of(document, path)[path[-1]] = value
    assert expected in reason(tmp_path, document, lines)


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("name", ["seven", "six", "free", "free by site", "lopsided"])
def test_upper_bounds_a_hair_too_low(name, stored, tmp_path):
    document, lines = honest(name)
    scale_uppers(drop_floors(document), A_HAIR)
    assert "the upper bound" in reason(tmp_path, document, lines if stored else None)


def test_every_image_limits_the_budget(tmp_path):
    for z in range(8):
        document, lines = honest("seven")
        assert "exceed" in reason(tmp_path, scale_uppers(drop_floors(document), A_HAIR, [z]), lines)


def test_bounds_for_seven_colours_do_not_pass_for_six(tmp_path):
    document, _ = honest("seven")
    document["problem"]["model"] = colourings_model(6)
    assert "exceeds the upper bound" in reason(tmp_path, drop_floors(document))


def test_changed_weights(tmp_path):
    document, lines = honest("tiles")
    document["problem"]["weights"] = ["3", "3"]
    assert "exceed" in reason(tmp_path, drop_floors(document), lines)
    document, lines = honest("six")
    document["weights"][0] = document["problem"]["weights"][0] = "2"
    assert "no symmetry" in reason(tmp_path, document, lines)


def test_a_free_boundary_needs_every_cut_block(tmp_path):
    for family in range(len(honest("free")[0]["families"])):
        document, _ = honest("free")
        del document["families"][family]
        assert "no family covers" in reason(tmp_path, document)


def test_an_inflated_floor(tmp_path):
    document, _ = honest("lopsided")
    entry = document["positions"][0]
    entry["lower"] = str(Fraction(entry["lower"]) / A_HAIR)
    for cut in entry["cuts"]:
        cut["value"] = str(Fraction(cut["value"]) / A_HAIR)
    assert "does not have the value" in reason(tmp_path, scale_uppers(document, 2))


def with_a_potential(document):
    """Restates one cut by a potential on both sites: the sum of the best one for each site."""
    problem, cut = read_problem(document["problem"]), document["positions"][0]["cuts"][0]
    oracle = Oracle(bc.state_problem(LOPSIDED, "1x2"))
    laws = []
    for spin in cut["pair"]:
        spins = dict(zip(problem.boundary, [spin, *cut["spins"][1:]], strict=True))
        laws.append(oracle.law(oracle.sites, oracle.fields(oracle.sites, spins)))
    alphabets = [sorted({x[j] for law in laws for x in law}) for j in (0, 1)]

    def best(j, spin):
        mu, nu = (sum(mass for x, mass in law.items() if x[j] == spin) for law in laws)
        return cut["prices"][j] * (mu > nu)

    assert not cut["axes"]
    cut.update(axes=[1, 0], potential=len(document["potentials"]))
    document["potentials"].append(
        [best(1, t) + best(0, s) for t in alphabets[1] for s in alphabets[0]]
    )
    return document["potentials"][-1]


def test_potentials(tmp_path):
    document, lines = honest("lopsided")
    f = with_a_potential(document)
    assert check(tmp_path, document, lines).valid
    f[:] = [2 * x for x in f]
    assert "not Lipschitz" in reason(tmp_path, document, lines)
    f[:] = [0] * len(f)
    assert "does not have the value" in reason(tmp_path, document, lines)
    f.pop()
    assert "wrong length" in reason(tmp_path, document, lines)


def test_mixtures(tmp_path):
    document, _ = honest("refuted")
    terms = [
        [z, i, "1"]
        for z, entry in enumerate(document["positions"])
        for i, cut in enumerate(entry["cuts"])
        if cut["prices"] == [1, 0, 0, 0]
    ]
    document["mixture"] = {"forms": ["1", "0", "0", "0"], "terms": terms}
    assert check(tmp_path, document).valid
    terms.append(terms[0])
    assert "outweigh" in reason(tmp_path, document)
    terms[-1] = [0, 0, "-1"]
    assert "negative term" in reason(tmp_path, document)
    document["mixture"]["forms"][1] = "1"
    assert "not an average" in reason(tmp_path, document)


def test_a_mixture_cannot_add_up_the_worst_case_of_each_site(tmp_path):
    """Those add up to 1.286 for six colours, while beta is 67/66."""
    document, _ = honest("refuted")
    document["criterion"] = document["problem"]["criterion"] = "random"
    terms, total = [], 0
    for z, entry in enumerate(document["positions"]):
        terms += [[z, i, "1/4"] for i in range(len(entry["cuts"]))]
        total += sum(Fraction(cut["value"]) / 4 for cut in entry["cuts"])
        entry["lower"] = max(entry["lower"], key=Fraction)
    assert total > Fraction(67, 66)
    document |= {"mixture": {"forms": ["1"], "terms": terms}, "lower": str(total)}
    assert "a measure for each site" in reason(tmp_path, document)


@pytest.mark.parametrize("upper", [None, "1/100", "100"])
@pytest.mark.parametrize(("q", "rows", "columns"), [(3, 2, 2), (2, 1, 1), (4, 1, 3), (3, 3, 4)])
def test_an_undefined_move(q, rows, columns, upper, tmp_path):
    document = bare_claim(bare_problem(colourings_model(q), rows, columns), upper)
    assert "the move is undefined" in reason(tmp_path, document)


@pytest.mark.parametrize(
    ("q", "rows", "columns", "method", "expected"),
    [
        (6, 6, 8, "flow", "assignments"),
        (6, 2, 24, "column", "boundaries"),
        (5, 3, 4, "flow", "--force"),
        (6, 3, 3, "flow", "--force"),
        (5, 3, 9, "column", "--force"),
    ],
)
def test_a_huge_problem_is_refused(q, rows, columns, method, expected, tmp_path):
    document = bare_claim(bare_problem(colourings_model(q), rows, columns), "1/2", method)
    with pytest.raises(bc.InputError, match=f"limit.*{expected}"):
        check(tmp_path, document)
    document["cases"] = 10
    assert "number of cases" in reason(tmp_path, document)


def test_an_edited_certificate_fails_in_the_same_run_folder(tmp_path):
    document, lines = honest("seven")

    def valid(document, lines):
        with one_core(run_dir=tmp_path / "run") as runner:
            try:
                return bc.check(write(tmp_path, document, lines), runner=runner).valid
            except bc.InputError:
                return False

    assert valid(document, lines)
    assert not valid(rebalance(scale_uppers(drop_floors(document), A_HAIR)), lines)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"format": 1}, "unknown field 'options'"),
        ({"options": {}}, "lacks the field"),
        ({"options": {"exact": 1, "target": None, "method": None}}, "true or false"),
        ({"options": {"exact": True, "target": "0.9", "method": None}}, "exact number"),
        ({"options": {"exact": True, "target": None, "method": "magic"}}, "must be one of"),
    ],
)
def test_the_options_are_read_strictly(change, expected, tmp_path):
    document = bare_claim(bare_problem(colourings_model(9), 1, 1))
    assert check(tmp_path, document).valid
    assert expected in reason(tmp_path, document | change)
