"""The kernels and tables, one case at a time, against plain implementations."""

import itertools
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from blockcoupling.methods.column.couplers import Costs
from blockcoupling.methods.column.shards import Recursion
from plain_columns import PlainRecursion, exact_costs

import blockcoupling as bc
from blockcoupling.gibbs.spins import least_image, multisets
from blockcoupling.methods.column import tables
from blockcoupling.problem.model import colourings, hard_core, ising, potts, spin_model

ROUNDING = 1e-9  # of the plain implementations, which use doubles


def option_of(recursion, shape, sites, boundary):
    number, touches = 0, recursion.task.geometry.touches
    for local, count in shape.boundary:
        group = {sites[i] for i in local}
        spins = sorted(s for z, s in boundary.items() if set(touches[z]) == group)
        part = multisets(recursion.task.model.q, count)
        number = number * len(part) + part.index(tuple(spins))
    return number


def column_bound(recursion, z, pair, boundary):
    """The product's bound on one case, from the tables of the least image of its head."""
    task, (number, order) = recursion.task, recursion.positions[z]
    cases = recursion.roots[number]
    strip, k = cases.root.strip, cases.root.column
    others, sites, options = {i: s for i, s in enumerate(boundary) if i != z}, iter(order), {}
    for c in (*range(k, len(strip.shapes)), *range(k - 1, -1, -1)):
        shape = cases.column.shape if c == k else strip.shapes[c]
        column = list(itertools.islice(sites, len(shape.weights)))
        options[c] = option_of(recursion, shape, column, others)
    *middle, end = range(k + 1, len(strip.shapes))
    group = recursion.tables.group
    head, movers = least_image(
        group.elements,
        [column.option_images for column in cases.ahead],
        [options[c] for c in middle[::-1]],
    )
    g = movers[-1]
    for c in options:
        column = cases.column if c == k else recursion.tables.column(strip.shapes[c])
        options[c] = int(column.option_images[g, options[c]])
    pairs = list(itertools.combinations(range(task.model.q), 2))
    row = group.action([pairs])[g, [pairs.index(pair)]], np.array([options[k]])
    tail = tuple(options[c] for c in (*range(1, k), 0))
    behind, before = cases.behind_of(tail) if k else (None, 1.0)
    stage = recursion.tables.stage(strip, head)
    alone = [options[end]] * stage.beyond.shape[1]
    laws = cases.laws(*row, stage.beyond.take(alone, axis=1), before)
    table = replace(stage.table, lane_images=stage.table.lane_images.take(alone, axis=1))
    so_far = np.zeros(len(task.measures))
    bound = recursion.tables.coupler.worst(laws, cases.column, table, behind, so_far)
    if task.by_site:
        return bound[np.argsort(order)]
    return bound * float(max(task.weights))


def random_cases(task, count, seed=0):
    rng, q, size = random.Random(seed), task.model.q, len(task.geometry.boundary)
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
    task = bc.state_problem(
        model, block, criterion=criterion, lattice=lattice, weights=weights
    ).task
    recursion, plain = Recursion(task), PlainRecursion(task, axis)
    for case in random_cases(task, 6):
        bound, by_plain = column_bound(recursion, *case), plain.bound(*case)
        assert exact_costs(task, *case) <= by_plain + ROUNDING
        assert by_plain <= bound + ROUNDING
        assert bound <= by_plain * (1.0003 if exact_tables else 1.1) + 1e-5


@pytest.mark.native
@pytest.mark.parametrize("name", sorted(set(SMALL) - {"weighted"}))
def test_influence_is_at_least_the_recursion_at_every_site(name):
    model, block, lattice, _, axis = SMALL[name]
    task = bc.state_problem(model, block, lattice=lattice).task
    recursion, plain = Recursion(task), PlainRecursion(task, axis)
    for z, *rest in random_cases(task, 4):
        bound, by_plain = column_bound(recursion, z, *rest), plain.bound(z, *rest)
        assert (exact_costs(task, z, *rest) <= by_plain + ROUNDING).all()
        assert (by_plain <= bound + ROUNDING).all()
        # No table enters the bound in the column next to z.
        own = next(c for c in plain.columns if task.geometry.touches[z][0] in c)
        assert bound[own] == pytest.approx(by_plain[own], rel=1e-4, abs=1e-7)


@pytest.mark.parametrize("block", ["3x4", "3x5"])
def test_five_colours_never_fall_below_the_plain_recursion(block, monkeypatch):
    # Quicker and looser than a real run, which solves one more stage exactly.
    monkeypatch.setattr(tables.Tables, "is_exact", lambda _, __, length: length == 0)
    task = bc.state_problem(colourings(5), block, criterion="random").task
    recursion, plain = Recursion(task), PlainRecursion(task, 1)
    touches, rng = task.geometry.touches, random.Random(block)
    # Plain tables are slow, so the cases share one boundary away from the column next to z.
    _, _, shared = next(random_cases(task, 1, block))
    for z in range(len(touches)):
        column = next(c for c in plain.columns if touches[z][0] in c)
        for pair in rng.sample(list(itertools.combinations(range(5), 2)), 3):
            boundary = tuple(
                rng.randrange(5) if touched[0] in column else s
                for s, touched in zip(shared, touches, strict=True)
            )
            by_plain = plain.bound(z, pair, boundary)
            assert by_plain <= column_bound(recursion, z, pair, boundary) <= 1.05 * by_plain + 1e-5


@pytest.mark.native
def test_screening_never_hides_a_lane():
    """Floors just below the worst lane are raised to it, whichever plans were tried first."""
    task = bc.state_problem(colourings(5), "2x4", criterion="random").task
    recursion = Recursion(task)
    cases, coupler = recursion.roots[0], recursion.tables.coupler
    stage = recursion.tables.stage(cases.root.strip, (1, 7))
    rng = np.random.default_rng(1)
    for _ in range(20):
        row = rng.integers(len(cases.pairs), size=1), rng.integers(cases.column.options, size=1)
        laws = cases.laws(*row, stage.beyond)
        worst = coupler.step(laws, cases.column, stage.table, True).max()
        for so_far in (0, 0.9 * worst, 0.999 * worst):
            found = coupler.worst(laws, cases.column, stage.table, None, np.array([so_far]))
            assert found == pytest.approx([worst], rel=1e-4, abs=1e-6)


def test_arrays_that_do_not_fit_are_refused():
    recursion = Recursion(bc.state_problem(colourings(4), "2x2", criterion="random").task)
    cases = recursion.roots[0]
    stage = recursion.tables.stage(cases.root.strip, ())
    laws = cases.laws(np.array([0]), np.array([0]), stage.beyond)
    small = np.zeros((2, 2), np.int32)
    table = Costs(stage.table.values, small, small, stage.table.lane_images)
    with pytest.raises(ValueError, match="do not fit"):
        recursion.tables.coupler.step(laws, cases.column, table, True)
