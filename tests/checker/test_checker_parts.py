"""The checker's parts against plain enumeration."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from forgery import bare_claim, bare_problem, check, colourings_model, prove, view_at

import blockcoupling as bc
from blockcoupling.checker.classes import classes_of, spins_of
from blockcoupling.checker.coverage import all_cases, cases_of
from blockcoupling.checker.criteria import read_criterion
from blockcoupling.checker.defined import check_move_is_defined
from blockcoupling.checker.laws import Law, fields_of
from blockcoupling.checker.methods.flow.flows import Space
from blockcoupling.checker.methods.flow.greedy import Greedy
from blockcoupling.checker.model import coprime
from blockcoupling.checker.reading import Rejected
from blockcoupling.checker.statement import read_problem


def random_view(seed, entries=(0, 1, 1, 1, 2, 10**15), shapes=((1, 2), (2, 2), (1, 3))):
    rng = random.Random(seed)
    q = 3
    kinds = [rng.randrange(2) for _ in range(q)]  # spins of one kind tend to be twins
    table = {key: str(rng.choice(entries)) for key in itertools.product(range(2), repeat=3)}
    matrix = [[table[*sorted((kinds[s], kinds[t])), s == t] for t in range(q)] for s in range(q)]
    activity = [str(rng.choice([1, 1, 1, 3])) for _ in range(q)]
    model = {"name": "", "interaction": matrix, "activity": activity}
    stated = bare_problem(model, *rng.choice(shapes), rng.choice(["random", "influence"]))
    if rng.random() < 0.4 and len(stated["sites"]) == 2:
        stated["lattice"]["edges"].append([0, 0, [1, 1]])
    problem = read_problem(stated)
    return rng, problem.model, view_at(problem, rng.randrange(len(problem.boundary)))


def weights(view, spin, spins):
    problem, model = view.problem, view.problem.model
    at = enumerate([*spins[: view.position], spin, *spins[view.position :]])
    outer = [(j, s) for z, s in at for j in problem.touched[z]]
    edges = [(i, j) for i in view.sites for j in problem.neighbours[i] if i < j]
    return {
        x: math.prod(model.activity[s] for s in x)
        * math.prod(model.interaction[x[j]][s] for j, s in outer)
        * math.prod(model.interaction[x[i]][x[j]] for i, j in edges)
        for x in itertools.product(range(model.q), repeat=len(view.sites))
    }


@pytest.mark.parametrize("seed", range(12))
def test_every_case_is_a_renamed_class(seed):
    _, model, view = random_view(seed, shapes=((1, 1), (1, 2)))
    spins = range(model.q)

    def key(pair, case):
        return frozenset(tuple(map(coprime, fields_of(view, spin, case))) for spin in pair)

    renamings = [
        name
        for name in itertools.permutations(spins)
        if all(model.activity[name[s]] == model.activity[s] for s in spins)
        and all(
            model.interaction[name[s]][name[t]] == model.interaction[s][t]
            for s, t in itertools.product(spins, spins)
        )
    ]
    classes, reached = classes_of(view), set()
    chosen = classes.select(0, classes.count)
    assert (classes.select(classes.count // 2, classes.count) == chosen[len(chosen) // 2 :]).all()
    pairs, *bundles = classes.bundles
    for (pair, *options), name in itertools.product(chosen, renamings):
        case = [name[s] for s in spins_of(bundles, options)]
        reached.add(key([name[s] for s in pairs.options.spins[pair]], case))
    every = list(itertools.product(spins, repeat=len(view.others)))
    assert all(
        key(pair, case) in reached for case in every for pair in itertools.combinations(spins, 2)
    )
    assert cases_of(model, classes.bundles, chosen) == all_cases(view) == 6 * len(every)


@pytest.mark.parametrize("seed", range(20))
def test_laws(seed):
    rng, _, view = random_view(seed, shapes=((2, 3), (3, 2), (1, 4)))
    spin, *spins = (rng.randrange(3) for _ in view.boundary)
    plain = np.array(list(weights(view, spin, spins).values()), dtype=object)
    plain = plain.reshape([3] * len(view.sites))
    law = Law(view, fields_of(view, spin, spins), [range(3)] * len(view.sites))
    for j, marginal in law.marginals().items():
        assert list(marginal) == [plain.take(s, axis=j).sum() for s in range(3)]
    pairs = [plain.take(s, axis=3).take(t, axis=1).sum() for s in range(3) for t in range(3)]
    assert list(law.joint([3, 1])) == pairs


def test_the_move_is_defined_exactly_when_every_boundary_leaves_a_configuration():
    outcomes = set()
    for seed in range(40):
        _, _, view = random_view(seed, entries=(0, 1, 1), shapes=((1, 1), (1, 2)))
        if len(view.boundary) > 6:
            continue
        boundaries = itertools.product(range(3), repeat=len(view.boundary))
        defined = all(any(weights(view, b[0], b[1:]).values()) for b in boundaries)
        try:
            check_move_is_defined(view)
        except Rejected:
            assert not defined
        else:
            assert defined
        outcomes.add(defined)
    assert outcomes == {True, False}


def test_four_colours_fill_a_large_block():
    check_move_is_defined(read_problem(bare_problem(colourings_model(4), 6, 8)).blocks[0])


def exact_greedy(space, pair, spins, rounds):
    laws = [weights(space.view, spin, spins) for spin in pair]
    totals = [sum(law.values()) for law in laws]
    whole = {x: Fraction(laws[0][x], totals[0]) - Fraction(laws[1][x], totals[1]) for x in laws[0]}
    charges = dict.fromkeys(space.view.sites, 0)
    for j in space.summed:
        charges[j] = sum(map(abs, whole.values())) / 2
    d = {}
    for x, mass in whole.items():
        state = tuple(x[j] for j in space.kept)
        d[state] = d.get(state, 0) + mass
    for mask in [*rounds, 2 ** len(space.kept) - 1]:
        fibres = {}
        for x in d:
            fibres.setdefault(tuple(s for i, s in enumerate(x) if not mask >> i & 1), []).append(x)
        for fibre in fibres.values():
            sides = [sum(max(sign * d[x], 0) for x in fibre) for sign in (1, -1)]
            for x in filter(d.get, fibre):
                d[x] *= 1 - min(sides) / sides[d[x] < 0]
            for i, j in enumerate(space.kept):
                charges[j] += min(sides) * (mask >> i & 1)
    return [sum(m[j] * charge for j, charge in charges.items()) for m in space.budgets]


@pytest.mark.native
@pytest.mark.parametrize("simd", ["portable", "avx2", "widest"])
@pytest.mark.parametrize("seed", range(15))
def test_the_greedy_coupling_settles_a_case_only_within_its_exact_cost(seed, simd, monkeypatch):
    monkeypatch.setenv("BLOCKCOUPLING_SIMD", simd)
    extreme = seed % 3 == 0
    rng, _, view = random_view(seed, entries=(1, 2, 3, 10**150 if extreme else 7))
    classes, measures = classes_of(view), read_criterion(view.problem.stated).measures
    pairs, *bundles = classes.bundles
    chosen = classes.select(at := rng.randrange(classes.count), at + 1)
    pair, space = pairs.options.spins[chosen[0, 0]], Space(view, dict.fromkeys(measures))
    rounds = [rng.randrange(2 ** len(space.kept)) for _ in range(3)]
    costs = exact_greedy(space, pair, spins_of(bundles, chosen[0, 1:]), rounds)

    def settled(budgets):
        greedy = Greedy(Space(view, dict(zip(measures, budgets, strict=True))), rounds, ())
        return len(greedy.unsettled(pair, bundles, chosen[:, 1:])) == 0

    assert settled([cost + Fraction(1, 10**10) for cost in costs]) or extreme
    for k, cost in enumerate(costs):
        lowered = [Fraction(9)] * len(costs)
        lowered[k] = cost - Fraction(1, 10**40)
        assert not settled(lowered)


@pytest.mark.parametrize(
    ("lam", "block"),
    [(Fraction(1, 10**99), "2x2"), (10**99, "1x3"), (1 + Fraction(1, 10**99), "1x2")],
)
def test_extreme_parameters(lam, block, tmp_path):
    document, lines = prove(bc.potts(3, lam), block, {"criterion": "random", "target": 9})
    assert check(tmp_path, document, lines).valid


def test_numbers_longer_than_python_prints(tmp_path):
    document = bare_claim(bare_problem(colourings_model(9), 1, 1), "1/4")
    digits = "1" + "0" * 5000
    for entry in document["positions"]:
        entry["upper"] = f"{digits}/4{digits[1:-1]}4"
    document |= {"upper": f"{digits}/{digits[:-1]}1", "verdict": "certified"}
    result = check(tmp_path, document)
    assert result.valid and result.to_json()["upper"] == document["upper"]
    assert "<= 0.99999999" in result.theorem
