"""The checker's method `monotone`, against brute force and on whole certificates."""

import json
import random
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest
from forgery import drop_floors, prove, scale_uppers
from scipy.optimize import linprog

import blockcoupling as bc
from blockcoupling.checker.classes import count_choices
from blockcoupling.checker.criteria import read_criterion
from blockcoupling.checker.methods.monotone import halves
from blockcoupling.checker.methods.monotone.task import Marginals, is_bipartite
from blockcoupling.checker.reading import Rejected
from blockcoupling.checker.statement import View, read_problem

SQUARE = [[0, 0, [0, 1]], [0, 0, [1, 0]]]
TRIANGULAR = [*SQUARE, [0, 0, [1, 1]]]
HAIR = Fraction(1, 10**4000)


def problem_of(matrix, activity, edges, sites, criterion="influence", weights=None, free=False):
    tiled = weights is not None
    return read_problem(
        {
            "criterion": criterion,
            "model": {
                "name": "",
                "interaction": [[str(x) for x in row] for row in matrix],
                "activity": [str(x) for x in activity],
            },
            "lattice": {"name": "", "cell_size": 1, "edges": edges},
            "sites": [list(site) for site in sites],
            "weights": [str(w) for w in weights or [1] * len(sites)],
            "boundary": "free" if free else "torus",
            "tiling": [[sites[-1][0] + 1, 0], [0, sites[-1][1] + 1]] if tiled else None,
        }
    )


def box(rows, columns):
    return list(product(range(rows), range(columns)))


def law(problem, view, spins):
    weights = {}
    for state in product((0, 1), repeat=len(view.sites)):
        x = dict(zip(view.sites, state, strict=True))
        edges = [(x[i], x[j]) for i in x for j in x if i < j and i in problem.neighbours[j]]
        edges += [(x[j], s) for z, s in spins.items() for j in x if j in problem.touched[z]]
        weights[state] = prod(problem.model.activity[s] for s in state) * prod(
            problem.model.interaction[s][t] for s, t in edges if t >= 0
        )
    total = sum(weights.values())
    return {state: Fraction(weight, total) for state, weight in weights.items()}


def laws(problem, view, spins):
    others = dict(zip((z for z in view.boundary if z != view.position), spins, strict=True))
    return [law(problem, view, {**others, view.position: spin}) for spin in (0, 1)]


def distances(mu, nu):
    return [abs(sum(mu[x] - nu[x] for x in mu if x[i])) for i in range(len(next(iter(mu))))]


def worst_costs(problem, view):
    alphabet = (-1, 0, 1) if problem.free else (0, 1)
    found = [
        distances(*laws(problem, view, spins))
        for spins in product(alphabet, repeat=len(view.boundary) - 1)
    ]
    if problem.stated["criterion"] == "influence":
        return [max(column) for column in zip(*found, strict=True)]
    weights = [problem.weights[j] for j in view.sites]
    return [max(sum(w * d for w, d in zip(weights, row, strict=True)) for row in found)]


def gap(mu, nu):
    """The optimal Hamming transport, less the sum of the marginals' distances."""
    states = [x for x in mu if mu[x] or nu[x]]
    cost = [sum(s != t for s, t in zip(x, y, strict=True)) for x in states for y in states]
    eye, ones = np.eye(len(states)), np.ones(len(states))
    sums = np.vstack([np.kron(eye, ones), np.kron(ones, eye)])
    masses = [float(side[x]) for side in (mu, nu) for x in states]
    solved = linprog(cost, A_eq=sums, b_eq=masses, options={"presolve": False})
    assert solved.status == 0
    return solved.fun - float(sum(distances(mu, nu)))


def random_model(rng):
    low, mixed, high = rng.randint(1, 5), rng.randint(1, 5), rng.choice([0, 0, 1, 2, 5])
    activity = [rng.randint(1, 4), rng.randint(1, 4)]
    if rng.random() < 0.25:
        high, activity = low, [1, 1]
    if rng.random() < 0.5:
        low, high = high, low
    return [[low, mixed], [mixed, high]], activity


def random_view(rng, problem, most):
    regions = sorted(r for r in problem.regions if 0 < len(r[1]) <= most)
    sites, boundary = rng.choice(regions[-4:] if rng.random() < 0.5 else regions)
    return View(problem, rng.choice(boundary), sites, boundary)


def test_marginals_give_the_optimal_transport_when_attractive():
    rng, attractive = random.Random(1), 0
    for _ in range(100):
        matrix, activity = random_model(rng)
        sites = sorted(rng.sample(box(2, 3), rng.randint(3, 6)))
        problem = problem_of(matrix, activity, rng.choice([SQUARE, TRIANGULAR]), sites)
        view = random_view(rng, problem, 99)
        if matrix[0][0] * matrix[1][1] >= matrix[0][1] ** 2 or is_bipartite(view):
            attractive += 1
            spins = [rng.randint(0, 1) for _ in view.boundary[1:]]
            assert abs(gap(*laws(problem, view, spins))) < 1e-6
    assert attractive > 50


def test_marginals_fall_short_with_odd_cycles():
    problem = problem_of([[1, 1], [1, 0]], [1, 3], TRIANGULAR, box(3, 3))
    sites, boundary = next(iter(problem.regions))
    empty = [0] * (len(boundary) - 1)
    assert (
        max(gap(*laws(problem, View(problem, z, sites, boundary), empty)) for z in boundary) > 1e-3
    )


def test_the_position_can_close_an_odd_cycle():
    problem = problem_of([[1, 1], [1, 0]], [1, 1], TRIANGULAR, box(1, 2))
    (sites, boundary), *_ = problem.regions
    found = [is_bipartite(View(problem, z, sites, boundary)) for z in boundary]
    assert found == [len(near) == 1 for near in problem.touched]
    assert set(found) == {True, False}


def marginals_of(view, budgets):
    measures = read_criterion(view.problem.stated).measures
    renamed = filter(any, (tuple(measure[j] for j in view.sites) for measure in measures))
    return Marginals(view, dict(zip(renamed, budgets, strict=True)))


def check_all(problem, view, budgets):
    marginals = marginals_of(view, budgets)
    marginals.check(marginals.units.select(0, marginals.units.count))


def assert_tight(problem, view):
    worst = worst_costs(problem, view)
    check_all(problem, view, worst)
    for k in (k for k, cost in enumerate(worst) if cost):
        for lowered in (worst[k] * (1 - HAIR), worst[k] * Fraction(999, 1000)):
            with pytest.raises(Rejected, match="marginals exceed"):
                check_all(problem, view, [*worst[:k], lowered, *worst[k + 1 :]])


@pytest.mark.native
@pytest.mark.parametrize("seed", range(40))
def test_budgets_pass_exactly_from_the_worst_case_on(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(halves, "STATES_A_TABLE", rng.choice([8, 32, 2**16]))
    edges, sites, free = rng.choice(
        [
            (SQUARE, box(2, 2), False),
            (SQUARE, box(2, 3), False),
            (SQUARE, box(2, 3), True),
            (SQUARE, [(0, 0), (0, 1), (1, 0)], False),
            (SQUARE, [(0, 0), (0, 1), (0, 3)], False),
            (TRIANGULAR, box(2, 2), False),
            (TRIANGULAR, box(2, 2), True),
        ]
    )
    criterion, weights = rng.choice(["influence", "random"]), None
    if len(sites) > 3 and rng.random() < 0.4:
        criterion, weights = "tiling", [Fraction(rng.randint(1, 9), 4) for _ in sites]
    problem = problem_of(*random_model(rng), edges, sites, criterion, weights, free)
    assert_tight(problem, random_view(rng, problem, 6 if free else 10))


@pytest.mark.native
@pytest.mark.parametrize("criterion", ["influence", "random"])
@pytest.mark.parametrize(
    ("matrix", "activity"),
    [
        ([[1, 1], [1, 0]], [1, 10**200]),
        ([[1, 1], [1, 0]], [10**170, 1]),
        ([[10**80, 1], [1, 10**80]], [1, 1]),
        ([[1, 10**330], [10**330, 2]], [1, 3]),
        ([[10**9 + 1, 10**9], [10**9, 10**9 + 1]], [1, 1]),
    ],
)
def test_underflow_and_cancellation_decide_nothing(matrix, activity, criterion):
    problem = problem_of(matrix, activity, SQUARE, box(2, 2), criterion)
    assert_tight(problem, View(problem, 0, *next(iter(problem.regions))))


def test_ties_behind_forced_sites_are_decided_once():
    problem = problem_of([[1, 1], [1, 0]], [1, 1], SQUARE, box(4, 4))
    view = View(problem, 0, *next(iter(problem.regions)))
    marginals = marginals_of(view, [Fraction(1, 2)] + [Fraction(1)] * 15)
    ties = np.flatnonzero(marginals.settled([]) == 0)
    assert len(ties) == count_choices(marginals.inner) // 8
    assert len(list(marginals.distinct([], ties))) == 1


def test_a_block_with_room_needs_no_exact_arithmetic():
    for coupling, budget in ((2, Fraction(1, 2)), (1, Fraction(0))):
        problem = problem_of([[coupling, 1], [1, coupling]], [1, 1], SQUARE, box(3, 3))
        marginals = marginals_of(View(problem, 0, *next(iter(problem.regions))), [budget] * 9)
        assert marginals.settled([]).all()


@pytest.fixture
def checked(tmp_path):
    def run(document):
        path = tmp_path / "proof.json"
        path.write_text(json.dumps(document))
        return bc.check(path)

    return run


def certificate(model, block, **options):
    return prove(model, block, options)[0]


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("model", "block", "options"),
    [
        (bc.ising("3/2"), "3x3", {}),
        (bc.ising("2/3"), "3x4", {"criterion": "random"}),
        (bc.ising("5/4", field=2), "2x3", {"lattice": "triangular"}),
        (bc.ising("5/4"), "2x3", {"boundary": "free"}),
        (bc.hard_core("1/2"), "4x4", {}),
        (bc.hard_core("1/2"), "2x2", {"lattice": "hexagonal", "criterion": "random"}),
        (bc.hard_core("1/2"), "2x3", {"criterion": "tiling"}),
    ],
)
def test_true_certificates_are_accepted(checked, model, block, options, exact):
    document = certificate(model, block, method="monotone", exact=exact, **options)
    assert document["method"] == "monotone"
    assert checked(document).valid


@pytest.mark.parametrize(
    ("model", "lattice", "reason"),
    [
        (bc.hard_core("1/10"), "triangular", "not attractive"),
        (bc.ising("9/10"), "triangular", "not attractive"),
        (bc.potts(3, "11/10"), "square", "two spins"),
    ],
)
def test_other_models_are_rejected(checked, model, lattice, reason):
    document = certificate(model, "1x2", lattice=lattice, method="flow")
    assert checked(document).valid
    result = checked({**document, "method": "monotone"})
    assert not result.valid and reason in result.reason


@pytest.mark.parametrize("criterion", ["influence", "random"])
def test_a_lowered_bound_is_rejected(checked, criterion):
    document = certificate(bc.hard_core("1/2"), "3x3", criterion=criterion, exact=True)
    scale_uppers(drop_floors(document), 1 - Fraction(1, 10**40), [len(document["positions"]) - 1])
    result = checked(document)
    assert not result.valid and "marginals exceed" in result.reason


def test_a_missing_family_is_rejected(checked):
    document = certificate(bc.ising("3/2"), "3x3")
    document["families"].pop()
    result = checked(document)
    assert not result.valid and "no family covers" in result.reason
