"""The prover's and the checker's bounds, against every case of the plain recursion."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from forgery import check, drop_floors, one_core, reason, rebalance
from plain_columns import PlainRecursion, every_case, exact_costs
from random_problems import options_of, random_problem

import blockcoupling as bc
from blockcoupling.checker.claim import read_claim
from blockcoupling.checker.classes import Classes
from blockcoupling.checker.columns.root import Root
from blockcoupling.columns import search, side
from blockcoupling.gibbs.orbits import orbits_of
from blockcoupling.gibbs.undefined import require_defined

ROUNDING = 1e-9  # of the plain implementations, which use doubles
THREE = bc.spin_model([[3, 1, 0], [1, 2, 5], [0, 5, 1]], [1, "2/3", 4])
ROTATING = bc.spin_model([[4, 2, 1, 2], [2, 4, 2, 1], [1, 2, 4, 2], [2, 1, 2, 4]])
NAMED = {
    "long": (bc.ising("1.3", 2), "1x4", {"criterion": "random"}),
    "long by site": (bc.ising("0.8"), "1x4", {}),
    "weighted": (bc.hard_core(1), "3x1", {"criterion": "tiling", "weights": "7,2,5"}),
    "two columns touched": (bc.hard_core("0.4"), "1x3", {"lattice": "triangular"}),
    "bent": (bc.ising("0.7"), "0,0 0,1 0,2 1,0", {"criterion": "random"}),
    "free": (bc.ising("1.4"), "1x2", {"criterion": "random", "boundary": "free"}),
    "no symmetry": (THREE, "1x2", {"criterion": "random"}),
    "rotations": (ROTATING, "0,0,0 0,0,1", {"criterion": "random", "lattice": "hexagonal"}),
    "huge numerators": (bc.ising(Fraction(3 * 10**40 + 1, 10**40)), "2x2", {"criterion": "random"}),
    "tiny weights": (bc.ising("1e-9"), "1x3", {"criterion": "random"}),
}
SEEDED = [(seed, name) for seed in range(8) for name in ("influence", "tiling", "random")]


def stated(name):
    if name in NAMED:
        model, block, options = NAMED[name]
        return bc.state_problem(model, block, **options)
    problem = random_problem(*name, budget=300)
    try:
        require_defined(problem.task)
    except bc.UndefinedMoveError:
        return stated((name[0] + 100, name[1]))
    return problem


def proved(problem):
    with one_core() as runner:
        return bc.verify(**options_of(problem), method="column", target=10**4, runner=runner)


def worst_cases(result):
    """By position and measure: the greatest exact cost, and that of the plain recursion."""
    task = result.problem.task
    worst = np.zeros((2, len(task.geometry.boundary), len(task.measures)))
    for orbit, layout in zip(orbits_of(task), result.record.layouts, strict=True):
        plain = PlainRecursion(task, orbit.view, layout.columns, layout.root)
        cases = every_case(task, orbit.view)
        own = np.max([(exact_costs(task, orbit.view, *x), plain.bound(*x)) for x in cases], axis=0)
        for image in orbit.images:
            to, of = (list(s) if task.by_site else [0] for s in (image.sites, orbit.view.sites))
            z = image.view.position
            worst[:, z, to] = np.maximum(worst[:, z, to], own[:, of])
    return worst


def with_uppers(result, uppers):
    document = drop_floors(json.loads(result.to_bytes()))
    for entry, row in zip(document["positions"], uppers, strict=True):
        exact = [str(Fraction(x)) for x in row]
        entry["upper"] = exact if result.problem.task.by_site else exact[0]
    return rebalance(document)


@pytest.mark.native
@pytest.mark.parametrize("name", [*NAMED, *SEEDED], ids=str)
def test_bounds_meet_the_worst_case_and_no_lower_claim_passes(name, deep_trees, tmp_path):
    result = proved(stated(name))
    (exact, plain), uppers = worst_cases(result), np.array(result.by_position("upper"), float)
    assert (exact <= plain + ROUNDING).all() and (exact <= uppers).all()
    assert bc.check(result, workers=1).valid
    scale = float(max(result.weights))
    assert check(tmp_path, with_uppers(result, plain * 1.0001 + 1e-5 * scale)).valid
    # By site, a subtree's coupling is another one, and may be better than the recursion.
    least = exact if result.problem.task.by_site else plain
    if not result.problem.task.by_site:
        assert (plain * 1.002 <= uppers + ROUNDING).all()
        assert (uppers <= plain * 1.02 + 1e-4 * scale).all()
    for z in range(len(uppers)):
        if least[z].max() > 1e-6:
            lowered = uppers.copy()
            lowered[z, least[z].argmax()] = least[z].max() * (1 - 1e-7)
            assert "column coupling exceeds" in reason(tmp_path, with_uppers(result, lowered))


LARGER = [
    (bc.potts(3, "0.7"), "2x4", {"criterion": "random"}),
    (bc.potts(3, "1.3"), "1x5", {}),
    (bc.colourings(6), "1x5", {"criterion": "random"}),
    (bc.hard_core("0.3"), "2x5", {"criterion": "random", "lattice": "triangular"}),
]


@pytest.mark.parametrize(
    "problem", [*LARGER, *((seed, "random") for seed in range(20, 26))], ids=str
)
def test_pruned_and_unpruned_runs_agree(problem, deep_trees, monkeypatch):
    problem = bc.state_problem(*problem[:2], **problem[2]) if problem[2:] else stated(problem)
    pruned = np.array(proved(problem).by_position("upper"), float)
    monkeypatch.setattr(search, "MAX_RATIO", 0)
    monkeypatch.setattr(side, "MAX_TABLE_RATIO", 0)
    unpruned = np.array(proved(problem).by_position("upper"), float)
    assert pruned == pytest.approx(unpruned, rel=1e-3, abs=1e-5)


@pytest.mark.native
@pytest.mark.parametrize("floor", [0, 0.2])
@pytest.mark.parametrize(("model", "block", "options"), LARGER[::2])
def test_a_subtree_is_bounded_by_no_less_than_its_leaves(model, block, options, floor, deep_trees):
    document = json.loads(proved(bc.state_problem(model, block, **options)).to_bytes())
    method, rng = read_claim(document).method, np.random.default_rng(0)
    root, budgets = method.task(0).root, np.array([floor], float)
    leaf = Root(root.view, replace(method.layouts[0], lanes=0), (), method.sides)
    classes, closest = Classes(root.bundles), np.inf
    for number in rng.integers(classes.count, size=25):
        case = classes.select(number, number + 1)
        options = tuple(case[0, root.far_bundles].tolist())
        own = leaf.bounds(leaf.laws(case), options, budgets, 0)[0].item()
        for start in root.far.starts[:-1]:
            bounds, lanes = root.bounds(root.laws(case), options[:start], budgets, 1)
            above = max(bounds[0, lanes[options[start]], 0], floor)
            assert own <= above * (1 + 1e-4)
            closest = min(closest, above / own)
    assert closest < 1.3
