"""The checker's parts against plain enumeration."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from forgery import bare_claim, bare_problem, check, colourings_model, prove

import blockcoupling as bc
from blockcoupling.checker.classes import classes_of, pairs_of
from blockcoupling.checker.defined import check_move_is_defined
from blockcoupling.checker.flows import Task
from blockcoupling.checker.laws import Law, fields_of
from blockcoupling.checker.reading import Rejected
from blockcoupling.checker.statement import View, coprime, read_problem
from blockcoupling.checker.sweeps import Sweeps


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
    ((sites, boundary),) = problem.regions
    return rng, problem, View(rng.choice(boundary), sites, boundary)


def weights(problem, view, spins):
    fields = fields_of(problem, view, spins)
    edges = [(i, j) for i in view.sites for j in problem.neighbours[i] if i < j]
    return {
        x: math.prod(fields[j][s] for j, s in enumerate(x))
        * math.prod(problem.interaction[x[i]][x[j]] for i, j in edges)
        for x in itertools.product(range(problem.q), repeat=len(view.sites))
    }


@pytest.mark.parametrize("seed", range(12))
def test_every_case_is_a_renamed_class(seed):
    _, problem, view = random_view(seed, shapes=((1, 1), (1, 2)))
    spins = range(problem.q)
    others = [z for z in view.boundary if z != view.position]

    def key(pair, case):
        sides = (fields_of(problem, view, case | {view.position: spin}) for spin in pair)
        return frozenset(tuple(map(coprime, fields)) for fields in sides)

    renamings = [
        name
        for name in itertools.permutations(spins)
        if all(problem.activity[name[s]] == problem.activity[s] for s in spins)
        and all(
            problem.interaction[name[s]][name[t]] == problem.interaction[s][t]
            for s, t in itertools.product(spins, spins)
        )
    ]
    reached = set()
    for pair in pairs_of(problem):
        classes = classes_of(problem, view, pair)
        chosen = classes.select(0, classes.count)
        assert len(set(map(tuple, chosen))) == classes.count
        assert (
            classes.select(classes.count // 2, classes.count) == chosen[len(chosen) // 2 :]
        ).all()
        for case, name in itertools.product(map(classes.spins, chosen), renamings):
            reached.add(key([name[s] for s in pair], {z: name[s] for z, s in case.items()}))
    for case in itertools.product(spins, repeat=len(others)):
        for pair in itertools.combinations(spins, 2):
            assert key(pair, dict(zip(others, case, strict=True))) in reached


@pytest.mark.parametrize("seed", range(20))
def test_laws(seed):
    rng, problem, view = random_view(seed, shapes=((2, 3), (3, 2), (1, 4)))
    spins = {z: rng.randrange(3) for z in view.boundary}
    plain = np.array(list(weights(problem, view, spins).values()), dtype=object)
    plain = plain.reshape([3] * len(view.sites))
    law = Law(problem, view, fields_of(problem, view, spins), [range(3)] * len(view.sites))
    for j, marginal in law.marginals().items():
        assert list(marginal) == [plain.take(s, axis=j).sum() for s in range(3)]
    pairs = [plain.take(s, axis=3).take(t, axis=1).sum() for s in range(3) for t in range(3)]
    assert list(law.joint([3, 1])) == pairs


def test_the_move_is_defined_exactly_when_every_boundary_leaves_a_configuration():
    outcomes = set()
    for seed in range(40):
        _, problem, view = random_view(seed, entries=(0, 1, 1), shapes=((1, 1), (1, 2)))
        if len(view.boundary) > 6:
            continue
        boundaries = itertools.product(range(3), repeat=len(view.boundary))
        defined = all(any(weights(problem, view, dict(enumerate(b))).values()) for b in boundaries)
        try:
            check_move_is_defined(problem)
        except Rejected:
            assert not defined
        else:
            assert defined
        outcomes.add(defined)
    assert outcomes == {True, False}


def test_four_colours_fill_a_large_block():
    check_move_is_defined(read_problem(bare_problem(colourings_model(4), 6, 8)))


def exact_sweeps(task, spins, sets):
    laws = [weights(task.problem, task.view, spins | {task.view.position: s}) for s in task.pair]
    totals = [sum(law.values()) for law in laws]
    whole = {x: Fraction(laws[0][x], totals[0]) - Fraction(laws[1][x], totals[1]) for x in laws[0]}
    charges = dict.fromkeys(task.view.sites, 0)
    if task.summed is not None:
        charges[task.summed] = sum(map(abs, whole.values())) / 2
    d = {}
    for x, mass in whole.items():
        state = tuple(x[j] for j in task.kept)
        d[state] = d.get(state, 0) + mass
    for mask in [*sets, 2 ** len(task.kept) - 1]:
        groups = {}
        for x in d:
            groups.setdefault(tuple(s for i, s in enumerate(x) if not mask >> i & 1), []).append(x)
        for group in groups.values():
            sides = [sum(max(sign * d[x], 0) for x in group) for sign in (1, -1)]
            for x in filter(d.get, group):
                d[x] *= 1 - min(sides) / sides[d[x] < 0]
            for i, j in enumerate(task.kept):
                charges[j] += min(sides) * (mask >> i & 1)
    return [sum(m[j] * charge for j, charge in charges.items()) for m in task.measures]


@pytest.mark.native
@pytest.mark.parametrize("simd", ["portable", "avx2", "widest"])
@pytest.mark.parametrize("seed", range(15))
def test_sweeps_settle_a_case_only_within_its_exact_cost(seed, simd, monkeypatch):
    monkeypatch.setenv("BLOCKCOUPLING_SIMD", simd)
    extreme = seed % 3 == 0
    rng, problem, view = random_view(seed, entries=(1, 2, 3, 10**150 if extreme else 7))
    pair = rng.choice(pairs_of(problem))
    classes = classes_of(problem, view, pair)
    chosen = classes.select(at := rng.randrange(classes.count), at + 1)
    spins, task = classes.spins(chosen[0]), Task(problem, view, pair, ())
    sets = [rng.randrange(2 ** len(task.kept)) for _ in range(3)]
    costs = exact_sweeps(task, spins, sets)

    def settled(budgets):
        sweeps = Sweeps(Task(problem, view, pair, tuple(budgets)), sets)
        return not sweeps.unsettled(classes.groups, chosen), sweeps.settle_from_exact_laws(spins)

    quickly, surely = settled([cost + Fraction(1, 10**10) for cost in costs])
    assert surely and (quickly or extreme)
    for k, cost in enumerate(costs):
        assert not any(settled([9] * k + [cost - Fraction(1, 10**40)] + [9] * (len(costs) - k - 1)))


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
