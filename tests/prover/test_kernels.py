"""Each fast path against the exact or plain computation that it replaces."""

import itertools
import operator
import random
from fractions import Fraction

import numpy as np
import pytest
import scipy.optimize
from random_problems import random_problem

import blockcoupling as bc
from blockcoupling.boundaries.families import families_of
from blockcoupling.boundaries.repeats import without_repeats
from blockcoupling.boundaries.shards import Shards
from blockcoupling.couplings.difference import difference_of
from blockcoupling.couplings.distances import Distances
from blockcoupling.couplings.floors import measures_on, prices_on
from blockcoupling.couplings.greedy import Greedy
from blockcoupling.couplings.lower import LowerBounds
from blockcoupling.couplings.simplex import minimise
from blockcoupling.couplings.worst import climbed_floors
from blockcoupling.gibbs.elimination import exact_distances
from blockcoupling.gibbs.law import laws_of
from blockcoupling.gibbs.undefined import require_defined
from blockcoupling.methods.flow.work import sample_of
from blockcoupling.problem.numbers import coprime_integers

pytestmark = pytest.mark.native


def exact_cost(family, choice):
    task, sites = family.task, family.view.sites
    (prices,), (weights,) = prices_on(task, sites), measures_on(task, sites)
    difference = difference_of(task, family.case(choice))
    return sum(map(operator.mul, weights, difference.disagreement(difference.cheapest(prices))))


@pytest.mark.parametrize("model", [bc.colourings(5), bc.potts(4, 2, 3), bc.ising(2)])
def test_canonical_cases_are_one_from_each_orbit(model):
    symmetries = [
        p
        for p in itertools.permutations(range(model.q))
        if all(model.activity[p[s]] == model.activity[s] for s in range(model.q))
    ]
    for family in families_of(bc.state_problem(model, "1x2").task):
        group = [p for p in symmetries if {p[s] for s in family.pair} == {*family.pair}]
        vectors = [part.options.vectors for part in family.bundles]

        def orbit(case, group=group):
            return min(tuple(tuple(vector[s] for s in p) for vector in case) for p in group)

        listed = [
            orbit([*map(operator.getitem, vectors, c)]) for c in family.choices(0, family.count)
        ]
        assert sorted(listed) == sorted(set(map(orbit, itertools.product(*vectors))))


@pytest.mark.parametrize("size", [1, 7, 1000, 10**6])
def test_shards_partition_the_cases(size):
    families = families_of(bc.state_problem(bc.potts(3, 2, 2)).task)
    shards = Shards(families, [size] * len(families))
    cut = np.concatenate([shards.choices(shard) for shard in range(len(shards))])
    assert np.array_equal(cut, np.concatenate([f.choices(0, f.count) for f in families]))


@pytest.mark.parametrize("seed", range(20))
def test_floats_stay_within_their_margins(seed):
    task = random_problem(seed, "tiling", 10**6).task
    try:
        require_defined(task)
    except bc.UndefinedMoveError:
        task = bc.state_problem(bc.colourings(5 + seed % 3), "2x3", criterion="random").task
    for family in families_of(task)[:4]:
        distances = Distances(family)
        choices = sample_of(distances.family)[:20]
        exact = exact_distances(task, list(map(distances.family.case, choices)))
        assert np.abs(distances(choices) - np.array(exact, dtype=float)).max() <= distances.error
        greedy, choices = Greedy(family), sample_of(family)[:20]
        total = sum(measures_on(task, family.view.sites)[0])
        for choice, bound in zip(choices, greedy.excess(choices, [Fraction(0)]), strict=True):
            assert exact_cost(family, choice) / total <= Fraction(bound)


@pytest.mark.parametrize(
    ("model", "weights"), [(bc.colourings(6), "1,2,3,1"), (bc.potts(4, "0.123457"), "1,1,1,1")]
)
def test_pruned_and_unpruned_runs_agree(model, weights):
    result = bc.verify(model, criterion="tiling", weights=weights, exact=True)
    for family in families_of(result.problem.task):
        unpruned = max(exact_cost(family, choice) for choice in family.choices(0, family.count))
        assert result.by_position("upper")[family.view.position] == (unpruned,)


@pytest.mark.parametrize("level", ["portable", "avx2"])
def test_every_instruction_set_gives_the_same_bits(level, monkeypatch):
    family = families_of(bc.state_problem(bc.potts(4, "0.3"), "2x3").task)[1]
    distances, greedy, choices = Distances(family), Greedy(family), sample_of(family)

    def run():
        found = distances(sample_of(distances.family))
        return found.tobytes(), greedy.excess(choices, [Fraction(0)] * 6).tobytes()

    widest = run()
    monkeypatch.setenv("BLOCKCOUPLING_SIMD", level)
    assert run() == widest


def test_hill_climbing_comes_close_from_below():
    problem = bc.state_problem(bc.colourings(6), "2x3")
    climbed = LowerBounds(problem.task, problem.forms, climbed_floors(problem.task)).bound()[0]
    assert 0.97 < climbed / bc.influence(bc.colourings(6), "2x3").lower <= 1


@pytest.mark.parametrize("seed", range(20))
def test_exact_simplex_against_highs(seed):
    rng = random.Random(seed)
    costs = {j: Fraction(rng.randint(0, 5), 3) for j in range(5)}
    rows = [
        ({j: rng.randint(-1, 3) for j in range(4)} | {4: 1}, rng.randint(0, 4)) for _ in range(7)
    ]
    best = minimise(costs, rows)
    matrix, bounds = np.array([[*row.values()] for row, _ in rows]), np.array([b for _, b in rows])
    peer = scipy.optimize.linprog([*map(float, costs.values())], -matrix, -bounds)
    assert best.value == pytest.approx(peer.fun)
    point = [best.point.get(j, 0) for j in costs]
    assert all(matrix @ point >= bounds) and all(best.duals @ matrix <= [*costs.values()])
    assert best.duals @ bounds == best.value == np.dot(point, [*costs.values()])


@pytest.mark.parametrize("model", [bc.hard_core(1), bc.colourings(7), bc.ising(2, 3)])
def test_only_repeated_laws_are_dropped(model):
    family = families_of(bc.state_problem(model, "2x2", lattice="triangular").task)[0]
    choices = family.choices(0, min(family.count, 3000))

    def laws(listed):
        pairs = (laws_of(family.task, family.case(choice)) for choice in listed)
        return [tuple(map(coprime_integers, [*mu.fields, *nu.fields])) for mu, nu in pairs]

    kept = without_repeats(family, choices)
    assert len(kept) < len(choices)
    assert list(dict.fromkeys(laws(kept))) == list(dict.fromkeys(laws(choices)))
