"""The criterion `scan`, against a scan that is played out on a torus."""

import json
import random
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from forgery import (
    LOPSIDED,
    bare_claim,
    bare_problem,
    check,
    colourings_model,
    one_core,
    prove,
    reason,
    rebalance,
    scale_uppers,
)

import blockcoupling as bc
from blockcoupling.checker.criteria import read_criterion
from blockcoupling.checker.reading import Rejected

STEPS = [(0, 1), (0, -1), (1, 0), (-1, 0)]
SHAPES = [[(0, 0)], [(0, 0), (0, 1)], [(0, 0), (0, 1), (1, 0)], [(0, 0), (0, 1), (1, 0), (1, 1)]]
SIDE = 12
ONE_ROUND = [line for family in range(4) for line in (f"{family} 0 1 0", "1 1")]  # as witnesses


def scheduled(stated, periods, phases):
    schedule = {"periods": periods, "phases": phases}
    return stated | {"criterion": "scan", "tiling": None, "schedule": schedule}


def of_shapes(shapes, weights):
    stated = bare_problem(colourings_model(9), 1, 1) | {"weights": list(map(str, weights))}
    stated["sites"] = [list(site) for shape in shapes for site in shape]
    return stated | {"blocks": list(map(len, shapes))} if len(shapes) > 1 else stated


def played_out(shapes, periods, phases):
    """For each entry and site, the positions that read it; or None if the schedule is bad."""
    (a, b), (_, c) = periods
    translates = {(i * a % SIDE, (i * b + k * c) % SIDE) for i, k in product(range(SIDE), repeat=2)}
    rims = [sorted({(x + u, y + v) for x, y in s for u, v in STEPS} - set(s)) for s in shapes]

    def at(points, *shifts):
        return [tuple(sum(axis) % SIDE for axis in zip(p, *shifts, strict=True)) for p in points]

    updated, read = [], []
    for phase in phases:
        moves = [(block, offset, t) for block, offset in phase for t in translates]
        updated.append(Counter(site for k, *shifts in moves for site in at(shapes[k], *shifts)))
        read.append([])
        for k, *shifts in moves:
            read[-1] += enumerate(at(rims[k], *shifts), sum(map(len, rims[:k])))
        if max(updated[-1].values()) > 1 or any(site in updated[-1] for _, site in read[-1]):
            return None
    if len(set().union(*updated)) < SIDE**2:
        return None
    found = []
    for t, phase in enumerate(phases):
        for k, offset in phase:
            for j, site in enumerate(at(shapes[k], offset), sum(map(len, shapes[:k]))):
                readers, later = Counter(), (t + 1) % len(phases)
                while site not in updated[later]:
                    readers.update(z for z, other in read[later] if other == site)
                    later = (later + 1) % len(phases)
                found.append((j, readers))
    return found


def test_the_forms_are_those_of_a_scan_on_a_torus():
    rng, outcomes = random.Random(0), Counter()
    for _ in range(400):
        shapes = rng.choices(SHAPES, k=rng.randint(1, 2))
        weights = [rng.randint(1, 9) for shape in shapes for _ in shape]
        periods = rng.choice(
            [[[2, 0], [0, 3]], [[3, 0], [0, 3]], [[1, 2], [0, 4]], [[2, 2], [0, 4]]]
        )

        def entry(shapes=shapes):
            return [rng.randrange(len(shapes)), [rng.randint(-5, 5), rng.randint(-5, 5)]]

        phases = [[entry()] for _ in range(rng.randint(8, 16))]
        if rng.random() < 0.5:
            phases[0].append(entry())
        due = played_out(shapes, periods, phases)
        stated = scheduled(of_shapes(shapes, weights), periods, phases)
        if due is None:
            with pytest.raises(Rejected) as rejection:
                read_criterion(stated)
            outcomes[str(rejection.value).split()[-1]] += 1
        else:
            assert read_criterion(stated).forms == [
                {(z, 0): Fraction(times, weights[j]) for z, times in readers.items()}
                for j, readers in due
            ]
            outcomes[len(shapes), len(phases[0])] += 1
    assert set(outcomes) >= {"meet", "touch", "site", (1, 1), (2, 1), (2, 2)}


def as_checkerboard(document):
    """The tiles of a tiling certificate, in two phases."""
    rows, columns = (x + 1 for x in document["problem"]["sites"][-1])
    periods, phases = [[rows, columns], [0, 2 * columns]], [[[0, [0, 0]]], [[0, [0, columns]]]]
    document["problem"] = scheduled(document["problem"], periods, phases)
    document["criterion"] = "scan"
    return document


@pytest.mark.parametrize(
    ("model", "block", "options"),
    [
        (LOPSIDED, "1x2", {"weights": [2, 3], "method": "flow"}),
        (bc.potts(3, "5/4"), "1x2", {"weights": [2, 3], "boundary": "free"}),
        (bc.colourings(7), "2x3", {"weights": [1, 423, 1, 519, 1000, 1], "method": "column"}),
        (bc.ising("5/4"), "2x2", {"weights": [1, 2, 3, 4], "method": "monotone"}),
    ],
)
def test_a_checkerboard_gives_the_tiling_value(model, block, options, tmp_path):
    document, lines = prove(model, block, options | {"criterion": "tiling", "target": 5000})
    result = check(tmp_path, as_checkerboard(document), lines)
    assert result.valid and str(result.upper) == document["upper"], result.reason
    assert "<= sigma <=" in result.theorem and "2 phase(s)" in result.theorem


def test_a_checkerboard_on_an_interval(tmp_path):
    result = bc.verify_interval("ising", "1..5/4", "2x2", criterion="tiling", runner=one_core())
    document = json.loads(result.to_bytes())
    as_checkerboard(as_checkerboard(document)["hardest"]["certificate"])
    outcome = check(tmp_path, document)
    assert outcome.valid and "any lambda" in outcome.theorem and "sigma" in outcome.theorem
    document["hardest"]["certificate"]["problem"]["schedule"]["phases"].reverse()
    assert "another problem" in reason(tmp_path, document)


def on_a_path(method="monotone"):
    """Pairs of sites move to the right, and each covers the light site of the one before.

    With a correlation of 1/5 along an edge, a position moves its neighbour by at most 1/5,
    and the other site by about 1/25.
    """
    model = colourings_model(2) | {"interaction": [["3", "2"], ["2", "3"]]}
    stated = bare_problem(model, 1, 2) | {"sites": [[0], [1]], "weights": ["10", "1"]}
    stated["lattice"]["edges"] = [[0, 0, [1]]]
    document = bare_claim(scheduled(stated, [[3]], [[[0, [t]]] for t in range(3)]), "1", method)
    document["positions"][0]["upper"], document["positions"][1]["upper"] = "21/10", "3/5"
    return rebalance(document)


@pytest.mark.parametrize("method", ["flow", "column", "monotone"])
def test_overlapping_blocks(method, tmp_path):
    result = check(tmp_path, on_a_path(method), ONE_ROUND)
    assert result.valid and result.upper == Fraction(27, 100), result.reason
    assert "at least 4 cells whose sides are multiples of 3" in result.theorem
    assert "[block 0 moved by (0); block 0 moved by (1); block 0 moved by (2)]" in result.theorem


@pytest.mark.parametrize(
    ("phases", "expected"),
    [
        ([[2], [1], [0]], "not the criterion of"),
        ([[0], [1]], "not the criterion of"),
        ([[0], [2], [4]], "not the criterion of"),
        ([[0], [3]], "never updates"),
        ([], "never updates"),
        ([[0], [], [1]], "is empty"),
        ([[0, 1], [2]], "meet"),
    ],
)
def test_changed_phases(phases, expected, tmp_path):
    document = on_a_path()
    document["problem"]["schedule"]["phases"] = [[[0, [t]] for t in phase] for phase in phases]
    assert expected in reason(tmp_path, document)


@pytest.mark.parametrize(
    ("period", "expected"), [(2, "touch"), (1, "meet"), (10**9, "never updates"), (0, "diagonal")]
)
def test_changed_periods(period, expected, tmp_path):
    document = on_a_path()
    document["problem"]["schedule"]["periods"] = [[period]]
    assert expected in reason(tmp_path, document)


def test_changed_weights(tmp_path):
    document = on_a_path()
    document["weights"] = document["problem"]["weights"] = ["20", "1"]
    assert "not the criterion of" in reason(tmp_path, document)
    assert "exceed the upper bound" in reason(tmp_path, rebalance(document))


def test_an_enormous_schedule_is_refused(tmp_path):
    document = on_a_path()
    document["problem"]["schedule"]["phases"] *= 10_000
    assert "limit of 1,024 entries" in reason(tmp_path, document)


def two_shapes(method, boundary="torus"):
    """A pair of sites and a single one, which shares its coordinates, tile a path."""
    stated = on_a_path()["problem"] | {"sites": [[0], [1], [0]], "blocks": [2, 1]}
    stated |= {"weights": ["10", "1", "5"], "boundary": boundary}
    document = bare_claim(scheduled(stated, [[3]], [[[0, [0]]], [[1, [2]]]]), "1", method)
    for entry, upper in zip(
        document["positions"], ("21/10", "61/100", "101/100", "101/100"), strict=True
    ):
        entry["upper"] = upper
    return rebalance(document)


@pytest.mark.parametrize("method", ["flow", "column", "monotone"])
def test_several_blocks(method, tmp_path):
    result = check(tmp_path, two_shapes(method), ONE_ROUND)
    assert result.valid and result.upper == Fraction(101, 100), result.reason


@pytest.mark.parametrize("method", ["column", "monotone"])
def test_each_of_several_blocks_must_meet_its_own_bounds(method, tmp_path):
    for z in range(4):
        assert "exceed" in reason(tmp_path, scale_uppers(two_shapes(method), Fraction(9, 10), [z]))


def test_several_blocks_with_a_free_boundary(tmp_path):
    document = two_shapes("monotone", "free")
    assert check(tmp_path, document).valid
    document["families"] = [family for family in document["families"] if family["sites"] != [2]]
    assert "no family covers" in reason(tmp_path, document)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"blocks": [3]}, "two or more"),
        ({"blocks": [1, 2]}, "increasing order"),
        ({"blocks": [2, 2]}, "do not fit"),
        ({"blocks": [4, -1]}, "do not fit"),
        ({"tiling": [[3]]}, "forbids a tiling"),
        ({"schedule": None}, "must be an object"),
        ({"schedule": {"periods": [[3]], "phases": [[[2, [0]]]]}}, "out of range"),
        ({"criterion": "random"}, "unknown field"),
    ],
)
def test_bad_fields(change, expected, tmp_path):
    document = two_shapes("monotone")
    document["problem"] |= change
    assert expected in reason(tmp_path, document)


def test_the_move_must_be_defined_on_every_block(tmp_path):
    stated = of_shapes([SHAPES[3], SHAPES[0]], [1] * 5) | {"model": colourings_model(4)}
    phases = [[[0, [x, y]]] for x in (0, 2) for y in (0, 2)]
    document = bare_claim(scheduled(stated, [[4, 0], [0, 4]], phases))
    assert "undefined" in reason(tmp_path, document)
