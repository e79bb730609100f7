"""The scan criterion, against scans that are followed move by move."""

import functools
import itertools
import json
import random
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from oracle import Oracle

import blockcoupling as bc
from blockcoupling.prover.schedules import candidates

RING = bc.periodic_graph(1, [(0, 0, [1])])
SHAPES = """
periods = [[0, 4], [1, 2]]
phases = [[["long", [0, 0]]], [["dot", [0, 2]]], [["long", [0, 2]]]]
[blocks]
long = "1x2"
dot = "1x1"
[weights]
long = [3, 2]
dot = ["5/2"]
"""
UNEVEN = "periods = [[6]]\nphases = [[[0], [3]], [[4]], [[1]], [[2], [5]]]"
CHECKERBOARD = "periods = [[2, 3], [0, 6]]\nphases = [[[0, 0]], [[0, 3]]]"


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "schedule.toml").write_text(text)
        return tmp_path / "schedule.toml"

    return write


def moves_of(problem, reach):
    """One scan near the origin, in order: the number of each move's block, and its offset."""
    schedule = problem.criterion.schedule
    times = np.array([*itertools.product(range(-reach, reach + 1), repeat=len(schedule.periods))])
    return [
        (block, tuple(step + offset))
        for phase in schedule.phases
        for block, offset in phase
        for step in times @ schedule.periods
    ]


def moved(site, offset):
    return (*map(sum, zip(site, offset, strict=False)), site[-1])


def plain_sigma(problem):
    """Follows each site of each move until it is next updated."""
    oracles = [Oracle(SimpleNamespace(task=part)) for part in problem.task.parts]
    costs = [oracle.costs() for oracle in oracles]
    moves, values = moves_of(problem, 8), []
    for block, offset in problem.criterion.schedule.moves:
        starts = [t for t, move in enumerate(moves) if move == (block, offset)]
        for t, j in itertools.product(starts, range(len(oracles[block].sites))):
            site, total = moved(oracles[block].sites[j], offset), 0
            for later, step in moves[t + 1 :] + moves:
                seen = moved(site, np.negative(step))
                if seen in oracles[later].sites:
                    break
                if seen in oracles[later].boundary:
                    total += costs[later][oracles[later].boundary.index(seen)]
            values.append(total / oracles[block].weights[j])
    return max(values)


@pytest.mark.parametrize("boundary", ["torus", "free"])
@pytest.mark.parametrize(
    ("model", "block", "options"),
    [
        (bc.ising("7/4"), "1x2", {"periods": "1,2 0,4", "shift": "0,1", "weights": "1,1"}),
        (bc.hard_core("3/4"), "1x2", {"periods": "1,2 0,4", "shift": "0,3", "weights": "5,2"}),
        (bc.ising("1/2", 3), "2x2", {"periods": "0,4 3,0", "shift": "1,2", "weights": "1,2,3,4"}),
        (bc.potts(3, 3), "3", {"lattice": RING, "periods": "6", "shift": "2", "weights": "1,4,9"}),
        (bc.colourings(4), "2", {"lattice": RING, "schedule": UNEVEN, "weights": "3,2"}),
        (bc.ising(2, "1/2"), None, {"schedule": SHAPES}),
        (bc.hard_core(1), "1x1", {"lattice": "hexagonal"}),
        (bc.ising("4/3"), "1x2", {"lattice": "triangular"}),
    ],
)
def test_exact_values_equal_brute_force(model, block, options, boundary, file):
    if "schedule" in options:
        options = options | {"schedule": file(options["schedule"])}
    result = bc.verify(model, block, criterion="scan", boundary=boundary, exact=True, **options)
    assert result.lower == result.upper == pytest.approx(plain_sigma(result.problem), abs=1e-9)
    assert bc.check(result).valid


@pytest.mark.parametrize("boundary", ["torus", "free"])
@pytest.mark.parametrize(
    ("model", "block", "options"),
    [
        (bc.colourings(3), "3", {"periods": "6", "shift": "2"}),
        (bc.colourings(3), "3", {"periods": "6", "shift": "4", "weights": "1,5,2"}),
        (bc.ising(6), "4", {"periods": "6", "shift": "3"}),
        (bc.hard_core(4), "3", {}),
        (bc.potts(3, 2), "2", {"schedule": UNEVEN, "weights": "3,2"}),
    ],
)
def test_real_scans_of_rings_and_paths_obey_the_bound(model, block, options, boundary, file):
    if "schedule" in options:
        options = options | {"schedule": file(options["schedule"])}
    result = bc.verify(model, block, criterion="scan", lattice=RING, boundary=boundary, **options)
    problem, theorem, is_ring = result.problem, result.theorem, boundary == "torus"
    n = next(n for n in range(10 if model.q == 2 else 6, 13) if theorem.covers((n,)))
    spins = np.indices((model.q,) * n, sparse=True)
    # A tiny weight stands in for zero, so that improper states can move too.
    matrix, activity = np.array(model.interaction, float) + 1e-14, np.array(model.activity, float)
    factors = [matrix[spins[i - 1], spins[i]] for i in range(0 if is_ring else 1, n)]
    gibbs = functools.reduce(np.multiply, factors + [activity[spin] for spin in spins])
    blocks = []
    for _, (offset,) in moves_of(problem, n):
        sites = [x + offset for x, _ in problem.task.sites]
        if is_ring and 0 <= offset < n:
            blocks.append(tuple(x % n for x in sites))
        elif not is_ring and (inside := tuple(x for x in sites if 0 <= x < n)):
            blocks.append(inside)
    rng = random.Random(0)
    for start in [(0,) * n, (1,) * n, tuple(rng.randrange(model.q) for _ in range(n))]:
        law = np.zeros(gibbs.shape)
        law[start] = 1
        for scans in range(1, result.mixing_time(shape=(n,), epsilon=1e-4) + 1):
            for sites in blocks:
                law = law.sum(sites, keepdims=True) * gibbs / gibbs.sum(sites, keepdims=True)
            distance = abs(law - gibbs / gibbs.sum()).sum() / 2
            assert distance <= theorem.prefactor * n * theorem.rate**scans + 1e-11
        assert distance <= 1e-4


def test_a_checkerboard_of_tiles_gives_the_tiling_value(file):
    options = {"weights": "7,2,7,7,2,7", "exact": True}
    scanned = bc.verify(
        bc.colourings(6), "2x3", criterion="scan", schedule=file(CHECKERBOARD), **options
    )
    tiled = bc.verify(bc.colourings(6), "2x3", criterion="tiling", **options)
    assert (scanned.lower, scanned.upper) == (tiled.lower, tiled.upper)


@pytest.mark.parametrize(
    ("block", "lattice"), [("2x3", "square"), ("1x2", "kagome"), ("1x1x2", "cubic"), ("4", RING)]
)
def test_the_search_judges_the_forms_that_are_proved(block, lattice):
    task = bc.state_problem(bc.ising(2), block, criterion="scan", lattice=lattice).task
    found = candidates(task)
    for row in range(0, len(found.homes), 1 + len(found.homes) // 40):
        schedule = found.schedule(row)
        homes = {(z, j) for j, positions in schedule.readers(task) for z in positions}
        assert homes == set(enumerate(found.homes[row].tolist()))
        assert len(schedule.phases) == found.phases[row]


def test_a_searched_schedule_beats_tiles_and_can_be_given_back():
    searched = bc.verify(bc.colourings(6), "2x3", criterion="scan")
    schedule = searched.problem.criterion.schedule
    assert searched.upper < bc.verify(bc.colourings(6), "2x3", criterion="tiling").lower
    stated = {"periods": schedule.periods, "shift": schedule.shift, "weights": searched.weights}
    assert searched == bc.verify(bc.colourings(6), "2x3", criterion="scan", **stated)


def test_the_theorem_names_its_tori():
    result = bc.verify(bc.colourings(8), "2x2", criterion="scan", periods="2,2 0,4", shift="0,2")
    assert "at least 4 by 4 sites, whose sides are multiples of 4 and 4" in result.statement
    assert result.theorem.covers((8, 12)) and not result.theorem.covers((6, 8))


@pytest.mark.parametrize(
    "written", ['"2,2 0,4"', '"(2, 2), (0, 4)"', '"2,2; 2,-2"', '"[[0,4], [2,6]]"']
)
def test_periods_are_read_in_any_basis(command, written):
    line = "verify -q 8 --criterion scan --shift 0,2 --json --periods"
    assert command(f"{line} {written}") == command(f'{line} "2,2 0,4"')


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ('--periods "4,0 0,4" --shift 2,2', "no phase updates the site"),
        ('--periods "2,0 0,4" --shift 0,2', "touch"),
        ('--periods "1,0 0,4" --shift 0,2', "overlap"),
        ('--periods "2,2 4,4" --shift 0,2', "dependent"),
        ('--periods "4,0 0,4000000000000" --shift 0,2', "limit"),
        ('--periods "400000,0 0,400000" --shift 0,200000', "limit"),
        ('--periods "2,2 0,4"', "go together"),
        ("--periods 2,2 --shift 0,2", "2 periods"),
        ('--periods "2,2 0,4" --shift 0.5,2', "whole number"),
        ("--schedule missing.toml", "missing.toml"),
    ],
)
def test_a_bad_schedule_names_its_cause(command, options, cause):
    code, out, err = command(f"verify -q 7 --criterion scan {options}")
    assert (code, out) == (2, "") and cause in err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("periods = [[2, 2], [0, 4]]\nphases = [[[0, 0], [0, 2]]]", "touch"),
        ("periods = [[2, 2], [0, 4]]\nphases = [[[0, 0]], []]", "each with a block"),
        ("periods = [[2, 2], [0, 4]]\nphases = [[0, 0], [0, 2]]", "offset in phase 1"),
        ("periods = [[2, 2], [0, 4]]", "phases"),
        (SHAPES.replace('["dot", ', '["spot", '), "long, dot"),
        (SHAPES.replace('[["dot", [0, 2]]], ', ""), "every block"),
        (SHAPES.replace("[3, 2]", "[3]"), "2 sites, but 1 weights"),
    ],
)
def test_a_bad_file_names_its_cause(command, file, text, cause):
    code, out, err = command(f"verify -q 7 --criterion scan --schedule {file(text)}")
    assert (code, out) == (2, "") and cause in err


def test_other_criteria_take_no_schedule(command):
    code, _, err = command('verify -q 7 --criterion tiling --periods "2,2 0,4" --shift 0,2')
    assert code == 2 and "--criterion scan" in err


def test_plans_sweeps_and_intervals_take_schedules(command, file):
    stated = f"--criterion scan --schedule {file(SHAPES)} --model ising"
    plan = json.loads(command(f"plan {stated} --lambda 1.2 --json")[1])
    run = json.loads(command(f"verify {stated} --lambda 1.2 --json")[1])
    assert (plan["cases"], plan["method"]) == (run["cases"], run["method"])
    ranged = json.loads(command(f"verify {stated} --lambda 1..1.2 --json -o range.json")[1])
    assert Fraction(run["lower"]) <= Fraction(ranged["upper"]) < 1
    assert bc.check("range.json").valid
    rows = bc.sweep(q="5,7", criterion="scan", periods="2,2 0,4", shift="0,2").rows
    assert [row.verdict for row in rows] == ["refuted", "certified"]
