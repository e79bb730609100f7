"""The column check against a plain recursion, and against faults planted in a prover."""

import functools
import itertools
import math
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import ot
import pytest
from blockcoupling.checker.methods.column.columns import TableByEnd, split_into_columns
from blockcoupling.checker.methods.column.tables import Sides
from forgery import (
    LOPSIDED,
    SKEW,
    bare_claim,
    bare_problem,
    check,
    colourings_model,
    drop_floors,
    honest,
    one_core,
    prove,
    reason,
    rebalance,
    scale_uppers,
    view_at,
)

import blockcoupling as bc
from blockcoupling.checker.classes import classes_of, spins_of
from blockcoupling.checker.criteria import read_criterion
from blockcoupling.checker.methods.column import task
from blockcoupling.checker.statement import read_problem

POTTS = {
    "name": "",
    "interaction": [["1/4", "1", "1"], ["1", "1/4", "1"], ["1", "1", "1/4"]],
    "activity": ["1"] * 3,
}


def proportional(p, other, states):
    plan, s, t = np.diag(np.minimum(p, other)), np.maximum(p - other, 0), np.maximum(other - p, 0)
    sites = range(len(states[0]))
    for subset in (c for size in sites for c in itertools.combinations(sites, size + 1)):
        outside = np.delete(np.array(states), subset, axis=1)
        same = (outside[:, None] == outside[None]).all(axis=2)
        sent = same * np.outer(s, t) / np.maximum(np.maximum(same @ s, same @ t), 1e-300)[:, None]
        plan, s, t = plan + sent, s - sent.sum(axis=1), t - sent.sum(axis=0)
    return plan


class Plain:
    """docs/columns.md for one case; `shrink` multiplies the table entry that a plan uses most."""

    def __init__(self, problem, spins, shrink=1.0):
        self.problem, self.spins, self.shrink = problem, spins, shrink
        self.columns = split_into_columns(problem.blocks[0])
        self.states = list(itertools.product(range(problem.model.q), repeat=len(self.columns[0])))
        self.measures = np.array(read_criterion(problem.stated).measures, dtype=float)
        self.entry, self.beyond = functools.cache(self.entry), functools.cache(self.beyond)

    def phi(self, c, spins):
        problem, found = self.problem, []
        for state in self.states:
            at = dict(zip(self.columns[c], state, strict=True))
            pairs = [(at[i], at[j]) for i in at for j in at if i < j and j in problem.neighbours[i]]
            pairs += [(at[j], s) for z, s in spins.items() for j in at if j in problem.touched[z]]
            found.append(
                math.prod(problem.model.activity[s] for s in state)
                * math.prod(problem.model.interaction[s][t] for s, t in pairs)
            )
        return np.array(found, dtype=float)

    def beyond(self, c, way):
        """For each state of column c, the weights of the next column's states."""
        if not 0 <= c + way < len(self.columns):
            return np.ones((len(self.states), 1))
        matrix = np.array(self.problem.model.interaction, dtype=float)
        edges = functools.reduce(np.kron, [matrix] * len(self.states[0]))
        return edges * self.phi(c + way, self.spins) * self.beyond(c + way, way).sum(axis=1)

    def entry(self, c, way, x, y):
        if x == y or not 0 <= c + way < len(self.columns):
            return np.zeros(len(self.measures))
        return self.cost(c + way, [way], *self.beyond(c, way)[[x, y]])

    def cost(self, c, ways, first, second):
        p, other = first / first.sum(), second / second.sum()
        cost = np.zeros((len(p), len(p), len(self.measures)))
        tables = np.zeros_like(cost)
        for x, y in itertools.product(np.flatnonzero(p > other), np.flatnonzero(other > p)):
            differ = [
                j
                for j, s, t in zip(self.columns[c], self.states[x], self.states[y], strict=True)
                if s != t
            ]
            cost[x, y] = self.measures[:, differ].sum(axis=1)
            tables[x, y] = sum(self.entry(c, way, *sorted((x, y))) for way in ways)
        if self.problem.stated["criterion"] == "influence":
            plan = proportional(p, other, self.states)
        elif cost.any():
            plan = ot.emd(
                np.maximum(p - other, 0), np.maximum(other - p, 0), (cost + tables)[..., 0].copy()
            )
        else:
            plan = np.zeros(cost.shape[:2])
        if len(ways) == 2:
            tables[np.unravel_index((plan * tables.sum(axis=2)).argmax(), plan.shape)] *= (
                self.shrink
            )
        return np.einsum("xy,xym->m", plan, cost + tables)

    def bound(self, z, pair):
        k = next(c for c, sites in enumerate(self.columns) if self.problem.touched[z] & set(sites))
        around = self.beyond(k, 1).sum(axis=1) * self.beyond(k, -1).sum(axis=1)
        return self.cost(k, [1, -1], *(self.phi(k, self.spins | {z: s}) * around for s in pair))


@functools.cache
def plain_run(name, criterion, rows, columns):
    """The problem, and for each family of positions every case with its bound, worst first."""
    stated = bare_problem({"potts": POTTS, "skew": SKEW}[name], rows, columns, criterion)
    problem, runs = read_problem(stated), []
    for family in task.column_families(problem.blocks[0], criterion == "influence"):
        z, cases = family[0].position, []
        classes = classes_of(view_at(problem, z))
        pairs, *bundles = classes.bundles
        for number, *options in classes.select(0, classes.count):
            others = (other for other in problem.blocks[0].boundary if other != z)
            spins = dict(zip(others, spins_of(bundles, options), strict=True))
            pair = pairs.options.spins[number]
            cases.append((Plain(problem, spins).bound(z, pair), spins, pair))
        runs.append((family, sorted(cases, key=lambda case: -case[0].sum())))
    return stated, runs


def certificate(stated, runs, slack=1 + 1e-7):
    """What a prover that saw just these cases would write."""
    document = bare_claim(stated, "1", "column")
    for family, cases in runs:
        worst = [str(Fraction(x * slack)) for x in np.max([case[0] for case in cases], axis=0)]
        for image in family[1]:
            moved = [
                worst[j % len(worst)]
                for _, j in sorted(zip(image.sites, family[0].sites, strict=True))
            ]
            document["positions"][image.position]["upper"] = moved if len(worst) > 1 else worst[0]
    return rebalance(document)


RUNS = [("potts", "random", 1, 3), ("skew", "random", 2, 4), ("skew", "influence", 2, 3)]


@pytest.mark.native
@pytest.mark.parametrize("run", RUNS)
def test_the_check_is_as_tight_as_the_recursion_and_no_tighter(run, tmp_path):
    stated, runs = plain_run(*run)
    assert check(tmp_path, certificate(stated, runs)).valid
    for z in range(len(read_problem(stated).boundary)):
        lowered = scale_uppers(certificate(stated, runs), 1 - Fraction(2, 10**7), [z])
        assert "at position" in reason(tmp_path, lowered)


@pytest.mark.parametrize("run", RUNS[:2])
def test_a_prover_that_skips_the_worst_case(run, tmp_path):
    stated, runs = plain_run(*run)
    for i, (family, cases) in enumerate(runs):
        seen = [case for case in cases if case[0][0] < cases[0][0][0] - 1e-6]  # and its ties
        document = certificate(stated, [*runs[:i], (family, seen), *runs[i + 1 :]])
        assert f"at position {family[0].position}" in reason(tmp_path, document)


@pytest.mark.parametrize("run", RUNS[:2])
def test_a_prover_that_lowers_a_table_entry(run, tmp_path):
    stated, ((family, cases), *others) = plain_run(*run)
    problem, z = read_problem(stated), family[0].position
    faulty = [(Plain(problem, spins, 0.999).bound(z, pair),) for _, spins, pair in cases[:20]]
    document = certificate(stated, [(family, faulty + cases[20:]), *others])
    assert f"at position {z}" in reason(tmp_path, document)


@pytest.mark.parametrize("name", ["columns", "columns by site"])
def test_a_bound_below_a_true_cost(name, tmp_path):
    for z in (0, 1, 9):
        document, _ = honest(name)
        entry = document["positions"][z]
        entry["upper"] = entry["lower"]  # the distances of the marginals, which no coupling beats
        scale_uppers(drop_floors(document), 1 - Fraction(1, 10**9), [z])
        assert "column coupling exceeds" in reason(tmp_path, document)


@pytest.mark.native
@pytest.mark.parametrize("simd", ["portable", "avx2", "widest"])
@pytest.mark.parametrize("criterion", ["random", "influence"])
def test_tables_never_fall_below_the_recursion(criterion, simd, monkeypatch):
    monkeypatch.setenv("BLOCKCOUPLING_SIMD", simd)
    rng = random.Random(simd)
    problem = read_problem(bare_problem(colourings_model(5), 2, 4, criterion))
    sides = Sides(problem.blocks[0], tuple(read_criterion(problem.stated).measures))
    side = sides.beyond(split_into_columns(problem.blocks[0]))
    options = tuple(rng.choice([0, 3]) for _ in side.bundles[: -rng.randint(1, 2)])
    ends, size = side.ends(options), side.given.size
    end = rng.randrange(len(ends))
    spins = {
        z: s
        for bundle, option in zip(side.bundles, ends[end], strict=True)
        for z, s in zip(bundle.members, bundle.options.spins[option], strict=True)
    }
    plain = Plain(problem, spins)
    for x, y in (rng.sample(range(size), 2) for _ in range(8)):
        states = sorted(plain.states.index(tuple(side.given.spins[i])) for i in (x, y))
        due = plain.entry(0, 1, *states)
        due = due[side.sites] if criterion == "influence" else due
        own = side.table(ends[end])[:, x, y]
        assert (due <= own).all() and np.allclose(due, own, rtol=0, atol=1e-7)
        assert (due <= side.table(options)[:, x, y]).all()
        if criterion == "random":
            entry = side.table_by_end(options).entries[(x * size + y) * len(ends) + end]
            assert due[0] <= entry <= 1.2 * due[0]


@pytest.mark.parametrize(
    ("model", "block", "options"),
    [
        (LOPSIDED, "3x2", {"criterion": "tiling", "weights": [1, 2, 3, 4, 5, 6]}),
        (bc.potts(3, "6/5"), "3x3", {"criterion": "random"}),
        (bc.potts(3, "6/5"), "3x3", {}),
        (bc.colourings(9), "1x1", {}),
    ],
)
def test_the_provers_certificates_pass(model, block, options, tmp_path):
    result = check(tmp_path, *prove(model, block, options | {"method": "column", "target": 50}))
    assert result.valid and result.upper, result.reason


def test_ends_that_do_not_fit_in_memory_are_split(tmp_path, monkeypatch):
    monkeypatch.setattr(task, "ENTRIES_BY_END", 30)
    stated, runs = plain_run(*RUNS[1])
    assert check(tmp_path, certificate(stated, runs, 1 + 2e-7)).valid
    assert "at position" in reason(tmp_path, certificate(stated, runs, 1 - 2e-7))


def test_a_missed_entry_of_a_table_is_not_free():
    table = TableByEnd.of(2, 3, [(np.s_[:, :, :2], np.zeros((2, 2, 2)))])
    assert table.entries[2:12:3].min() >= 48 and table.largest >= 48


@pytest.mark.native
@pytest.mark.parametrize("criterion", ["influence", "random"])
@pytest.mark.parametrize("triangle", [-9, 3, 9])
def test_a_column_with_one_state(criterion, triangle, tmp_path):
    """Only spin 0 can fill a triangle. Any other site has one neighbour, which fixes its spin."""
    model = colourings_model(3) | {"interaction": [list("100"), list("001"), list("010")]}
    edges = [[0, 1, [0]], [1, 2, [0]], [0, 2, [0]], [3, 4, [1]]]
    sites = sorted([[0, 4], [6, 3], *([triangle, kind] for kind in range(3))])
    stated = bare_problem(model, 1, 5, criterion) | {"sites": sites}
    stated["lattice"] |= {"cell_size": 5, "edges": edges}
    document = bare_claim(stated, "1001/1000", "column")
    if criterion == "influence":
        for entry, own in zip(document["positions"], ([0, 4], [6, 3]), strict=True):
            entry["upper"] = ["1001/1000" if site == own else "1/1000" for site in sites]
    assert check(tmp_path, rebalance(document)).valid
    assert "exceeds" in reason(tmp_path, scale_uppers(document, Fraction(99, 100)))


def test_shapes_without_columns(tmp_path):
    stated = bare_problem(SKEW, 2, 2, boundary="free")
    assert "needs the torus" in reason(tmp_path, bare_claim(stated, "9", "column"))
    stated = bare_problem(SKEW, 2, 2)
    stated["lattice"]["edges"].append([0, 0, [1, 1]])
    assert "no admissible axis" in reason(tmp_path, bare_claim(stated, "9", "column"))


def test_a_random_shard_of_the_five_colour_certificate():
    path = Path(__file__).parents[2] / "results" / "colourings-q5-3x5-random.json"
    with one_core() as runner:
        result = bc.check(path, runner=runner, spot=1)
    assert result.spot_passed and not result.valid, result.reason
    assert "proper 5-colourings on the square lattice" in result.theorem and result.upper < 1
