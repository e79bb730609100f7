"""The kernels and tables, one case at a time, against plain implementations."""

import itertools
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from plain_columns import Recursion, exact_costs

from blockcoupling.methods.column import tables
from blockcoupling.methods.column.couplers import Table
from blockcoupling.methods.column.shards import Schedule
from blockcoupling.gibbs.spins import least_image, multisets
from blockcoupling.problem.model import colourings, hard_core, ising, potts, spin_model
from blockcoupling.problem.problem import state_problem

ROUNDING = 1e-9  # of the plain implementations, which use doubles


def option_of(schedule, shape, sites, boundary):
    number, touches = 0, schedule.problem.geometry.touches
    for local, count in shape.boundary:
        group = {sites[i] for i in local}
        spins = sorted(s for z, s in boundary.items() if set(touches[z]) == group)
        part = multisets(schedule.problem.model.q, count)
        number = number * len(part) + part.index(tuple(spins))
    return number


def column_bound(schedule, z, pair, boundary):
    """The product's bound on one case, from the tables of the least image of its head."""
    problem, (number, order) = schedule.problem, schedule.positions[z]
    cases = schedule.roots[number]
    strip, k = cases.root.strip, cases.root.column
    others, sites, options = {i: s for i, s in enumerate(boundary) if i != z}, iter(order), {}
    for c in (*range(k, len(strip.shapes)), *range(k - 1, -1, -1)):
        shape = cases.column.shape if c == k else strip.shapes[c]
        column = list(itertools.islice(sites, len(shape.weights)))
        options[c] = option_of(schedule, shape, column, others)
    *middle, end = range(k + 1, len(strip.shapes))
    group = schedule.tables.group
    head, movers = least_image(group.elements, cases.ahead, [options[c] for c in middle[::-1]])
    g = movers[-1]
    for c in options:
        column = cases.column if c == k else schedule.tables.column(strip.shapes[c])
        options[c] = int(column.option_images[g, options[c]])
    pairs = list(itertools.combinations(range(problem.model.q), 2))
    row = group.action([pairs])[g, [pairs.index(pair)]], np.array([options[k]])
    tail = tuple(options[c] for c in (*range(1, k), 0))
    behind, before = cases.behind_of(tail) if k else (None, 1.0)
    level = schedule.tables.level(strip, head)
    alone = [options[end]] * level.beyond.shape[1]
    laws = cases.laws(*row, level.beyond.take(alone, axis=1), before)
    table = replace(level.table, lane_images=level.table.lane_images.take(alone, axis=1))
    floor = np.zeros(len(problem.measures))
    bound = schedule.tables.coupler.worst(laws, cases.column, table, behind, floor)
    if problem.criterion == "influence":
        return bound[np.argsort(order)]
    return bound * float(max(problem.weights))


def random_cases(problem, count, seed=0):
    rng, q, size = random.Random(seed), problem.model.q, len(problem.geometry.boundary)
    for _ in range(count):
        pair = tuple(sorted(rng.sample(range(q), 2)))
        yield rng.randrange(size), pair, tuple(rng.choices(range(q), k=size))


THREE = spin_model([[3, 1, 0], [1, 2, 5], [0, 5, 1]], [1, "2/3", 4])
SMALL = {
    "colourings": (colourings(5), "2x3", "square", None, 1),
    "upright": (colourings(4), "3x2", "square", None, 0),
    "weighted": (colourings(5), "2x3", "square", "7,2,5,1,3,4", 1),
    "no symmetry": (THREE, "2x3", "square", None, 1),
    "hard-core": (hard_core(2), "3x4", "square", None, 1),
    "numerators": (ising(Fraction(3 * 10**40 + 1, 10**40), 2), "2x4", "square", None, 1),
    "extreme": (ising("1e-9"), "2x3", "square", None, 1),
    "hexagonal": (potts(3, 3), "1x3", "hexagonal", None, 1),
    "cubic": (ising(2), "2x2x2", "cubic", None, 2),
    "one site": (colourings(6), "1x1", "square", None, 1),
}


@pytest.mark.native
@pytest.mark.parametrize("exact_tables", [True, False])
@pytest.mark.parametrize("name", SMALL)
def test_bound_is_the_recursion_and_at_least_the_exact_cost(name, exact_tables, monkeypatch):
    monkeypatch.setattr(tables.Tables, "is_exact", lambda *_: exact_tables)
    model, block, lattice, weights, axis = SMALL[name]
    criterion = "tiling" if weights else "random"
    problem = state_problem(model, block, criterion=criterion, lattice=lattice, weights=weights)
    schedule, plain = Schedule(problem), Recursion(problem, axis)
    for case in random_cases(problem, 6):
        bound, recursion = column_bound(schedule, *case), plain.bound(*case)
        assert exact_costs(problem, *case) <= recursion + ROUNDING
        assert recursion <= bound + ROUNDING
        assert bound <= recursion * (1.0003 if exact_tables else 1.1) + 1e-5


@pytest.mark.native
@pytest.mark.parametrize("name", sorted(set(SMALL) - {"weighted"}))
def test_influence_is_at_least_the_recursion_at_every_site(name):
    model, block, lattice, _, axis = SMALL[name]
    problem = state_problem(model, block, lattice=lattice)
    schedule, plain = Schedule(problem), Recursion(problem, axis)
    for z, *rest in random_cases(problem, 4):
        bound, recursion = column_bound(schedule, z, *rest), plain.bound(z, *rest)
        assert (exact_costs(problem, z, *rest) <= recursion + ROUNDING).all()
        assert (recursion <= bound + ROUNDING).all()
        # No table enters the bound in the column next to z.
        own = next(c for c in plain.columns if problem.geometry.touches[z][0] in c)
        assert bound[own] == pytest.approx(recursion[own], rel=1e-4, abs=1e-7)


@pytest.mark.parametrize("block", ["3x4", "3x5"])
def test_five_colours_never_fall_below_the_plain_recursion(block, monkeypatch):
    # Quicker and looser than a real run, which solves one more level exactly.
    monkeypatch.setattr(tables.Tables, "is_exact", lambda _, __, length: length == 0)
    problem = state_problem(colourings(5), block, criterion="random")
    schedule, plain = Schedule(problem), Recursion(problem, 1)
    touches, rng = problem.geometry.touches, random.Random(block)
    # Plain tables are slow, so the cases share one boundary away from the column next to z.
    _, _, shared = next(random_cases(problem, 1, block))
    for z in range(len(touches)):
        column = next(c for c in plain.columns if touches[z][0] in c)
        for pair in rng.sample(list(itertools.combinations(range(5), 2)), 3):
            boundary = tuple(
                rng.randrange(5) if touched[0] in column else s
                for s, touched in zip(shared, touches, strict=True)
            )
            recursion = plain.bound(z, pair, boundary)
            assert recursion <= column_bound(schedule, z, pair, boundary) <= 1.05 * recursion + 1e-5


@pytest.mark.native
def test_screening_never_hides_a_lane():
    """Floors just below the worst lane are raised to it, whichever plans were tried first."""
    problem = state_problem(colourings(5), "2x4", criterion="random")
    schedule = Schedule(problem)
    cases, coupler = schedule.roots[0], schedule.tables.coupler
    level = schedule.tables.level(cases.root.strip, (1, 7))
    rng = np.random.default_rng(1)
    for _ in range(20):
        row = rng.integers(len(cases.pairs), size=1), rng.integers(cases.column.options, size=1)
        laws = cases.laws(*row, level.beyond)
        worst = coupler.step(laws, cases.column, level.table, True).max()
        for floor in (0, 0.9 * worst, 0.999 * worst):
            found = coupler.worst(laws, cases.column, level.table, None, np.array([floor]))
            assert found == pytest.approx([worst], rel=1e-4, abs=1e-6)


def test_arrays_that_do_not_fit_are_refused():
    schedule = Schedule(state_problem(colourings(4), "2x2", criterion="random"))
    cases = schedule.roots[0]
    level = schedule.tables.level(cases.root.strip, ())
    laws = cases.laws(np.array([0]), np.array([0]), level.beyond)
    small = np.zeros((2, 2), np.int32)
    table = Table(level.table.values, small, small, level.table.lane_images)
    with pytest.raises(ValueError, match="do not fit"):
        schedule.tables.coupler.step(laws, cases.column, table, True)
