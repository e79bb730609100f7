"""Every bound, the prover's and the checker's, against exact values."""

import itertools
import math
import random
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce

import numpy as np
import pytest
from plain_boxes import brute_force_gap, centre_weights, row_weights

import blockcoupling as bc
from blockcoupling.certificate.extremes import BoxRecord
from blockcoupling.checker.extremes import claim as checker_claim
from blockcoupling.checker.extremes import gaps as checker_gaps
from blockcoupling.checker.extremes import strip as checker_strip
from blockcoupling.extremes import states
from blockcoupling.extremes.box import Box, Factors, gap_bracket
from blockcoupling.extremes.exact import exact_knot
from blockcoupling.extremes.interpolation import piece_bound
from blockcoupling.extremes.rows import rows_knot
from blockcoupling.extremes.strip import row_norm, strip_of
from blockcoupling.problem.lattice import LATTICES
from blockcoupling.problem.orders import find_orders

SQUARE, HEXAGONAL = LATTICES["square"], LATTICES["hexagonal"]
UNEVEN = bc.spin_model([[5, 2, 0], [2, 3, 1], [0, 1, 7]], [3, 1, "1/2"])
MODELS = [bc.hard_core(3), bc.ising(2), bc.ising("1/3", 5), bc.widom_rowlinson(2), UNEVEN]


def posed(model, lattice=SQUARE):
    return Factors(model.interaction, model.activity), find_orders([model.interaction], lattice)


def extremes(model, block=None, **keywords):
    return bc.verify(model, block, criterion="extremes", workers=1, **keywords)


@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize(
    ("lattice", "sides"), [("square", (1, 3)), ("hexagonal", (1, 2)), ("cubic", (1, 1, 1))]
)
def test_no_two_boundaries_differ_more_than_the_extreme_ones(model, lattice, sides):
    cell = [(side - 1) // 2 for side in sides]
    graph = LATTICES[lattice]
    found = [brute_force_gap(model, graph, sides, (*cell, kind)) for kind in range(graph.cell_size)]
    result = extremes(model, bc.rectangle(*sides), lattice=lattice)
    assert result.lower == result.upper == max(gap * boundary for gap, boundary in found)
    assert bc.check(result).valid


def test_each_kind_of_site_has_its_own_gap():
    lieb = bc.periodic_graph(3, [(1, 0, (0, 0)), (1, 0, (0, 1)), (2, 0, (0, 0)), (2, 0, (1, 0))])
    found = [brute_force_gap(bc.ising(2), lieb, (1, 1), (0, 0, kind)) for kind in range(3)]
    assert len(set(found)) > 1
    result = extremes(bc.ising(2), "1x1", lattice=lieb)
    assert result.upper == max(gap * boundary for gap, boundary in found)
    assert bc.check(result).valid


@pytest.mark.parametrize(
    ("model", "gap"),
    [(bc.hard_core(1), Fraction(15, 34)), (bc.ising("3/2"), Fraction(8867501825, 31732497697))],
)
def test_exact_gaps(model, gap):
    assert extremes(model, "3x3").lower == 12 * gap


@pytest.mark.parametrize(
    ("lam", "side", "gap", "digit"),
    [
        ("1.6", 25, "0.008729089223", "1e-12"),
        ("2.538", 29, "0.1180096963", "1e-10"),
        ("2.538", 69, "0.0023308", "1e-7"),
    ],
)
def test_known_gaps(lam, side, gap, digit):
    result = extremes(bc.hard_core(lam), bc.rectangle(side, side), exact=True)
    lower, upper = result.lower / (4 * side), result.upper / (4 * side)
    assert lower - Fraction(digit) <= Fraction(gap) <= upper + Fraction(digit)
    assert upper - lower < 1e-7


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("lattice", "sides"),
    [(SQUARE, (1, 1)), (SQUARE, (21, 5)), (SQUARE, (15, 4)), (HEXAGONAL, (19, 2))],
)
def test_sums_by_rows_are_within_their_accuracy(model, lattice, sides, monkeypatch):
    factors, orders = posed(model, lattice)
    box, spins = Box(lattice, sides, 10), orders.spins
    odd = spins[::-1] if orders.alternate else spins
    order = odd if (sides[0] // 2 + (box.columns - 1) // 2) % 2 else spins
    exact = [
        centre_weights(model, sides[0], box.columns, (spins[end], odd[end]), box.bricks)
        for end in (-1, 0)
    ]
    for bond, accuracy in [(100, 1e-12), (100, 1e-2), (2, 1e-12), (1, 1e-12)]:
        monkeypatch.setattr(states, "MAX_BOND", bond * model.q**2)
        (pair,) = rows_knot(box, factors, orders, accuracy)
        for sums, weights in zip(pair, exact, strict=True):
            unit = Fraction(2) ** sums.exponent
            error = sum(
                abs(w - weights[s] / unit) for w, s in zip(sums.weights, order, strict=True)
            )
            assert sums.accuracy == 1 or error <= sums.accuracy * sums.total
            assert bond < 100 or sums.accuracy < max(accuracy, 1e-9)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("lattice", "width"), [(SQUARE, 1), (SQUARE, 5), (HEXAGONAL, 2)])
def test_cylinders_bound_the_norm_of_the_transfer_matrix(model, lattice, width):
    box, outside = Box(lattice, (1, width), 2), (model.q - 1, 0)
    strip = strip_of(box, posed(model)[0], outside)
    even, odd = (
        np.sqrt(row_weights(model, row, box.columns, outside, box.bricks).astype(float)).ravel()
        for row in (0, 1)
    )
    between = reduce(np.kron, [np.array(model.interaction, dtype=float)] * box.columns)
    true = np.linalg.norm(odd[:, None] * between * even, 2)
    taller = strip_of(replace(box, sides=(3, width)), posed(model)[0], outside)
    true /= 2 ** ((taller.exponent - strip.exponent) / 2)
    copied = checker_strip.Strip(**vars(strip))
    for bound in (partial(row_norm, strip), partial(checker_strip.norm_bound, copied)):
        ratios = [bound(ring) / true for ring in (2, 6, 12)]
        assert ratios[0] >= ratios[1] * (1 - 1e-5) and min(ratios) >= 1 - 1e-12
        assert ratios[2] < 1.02


@pytest.mark.parametrize("sides", [(1, 1), (5, 3), (7, 2)])
def test_bricks_are_a_piece_of_the_hexagonal_lattice(sides):
    def site(row, column):
        kind = (row + column + 1) % 2
        return (row - column - 1 - kind) // 2, column, kind

    box = Box(HEXAGONAL, sides, 2)
    places = list(itertools.product(range(sides[0]), range(box.columns)))
    for row, column in places:
        beside = column - 1 if (row + column) % 2 else column + 1
        drawn = {site(row - 1, column), site(row + 1, column), site(row, beside)}
        assert drawn == set(HEXAGONAL.neighbours(site(row, column)))
    inside = {site(*place) for place in places}
    closure = inside.union(*map(HEXAGONAL.neighbours, inside))
    assert len(closure) - len(places) == box.boundary
    assert (
        checker_claim.Box(checker_claim.HEXAGONAL, sides, 2, 0, (), (), 0, 0).boundary
        == box.boundary
    )
    least = BoxRecord(sides, 2, 0, (), (), 0, 0).least_torus(HEXAGONAL)
    assert all(np.ptp(list(closure), axis=0)[:2] < least)


def test_between_knots_the_gap_stays_below_both_bounds():
    """Also if the knots are off by as much as their accuracy allows."""
    box, generator = Box(SQUARE, (3, 4)), random.Random(1)
    orders = posed(bc.hard_core(1))[1]

    def knot(lam):
        return exact_knot(box, Factors(bc.hard_core(1).interaction, (Fraction(1), lam)), orders)

    def off(sums, accuracy):
        weights, rank = list(sums.weights), generator.randrange(2)
        weights[rank] += generator.choice([-1, 1]) * accuracy * sums.total
        return replace(sums, weights=tuple(weights), accuracy=accuracy / (1 - accuracy))

    def for_checker(sums):
        return checker_gaps.Sums(sums.total, sums.height, sums.accuracy, 0)

    excesses = []
    for trial in range(12):
        lams = [Fraction(k, 20) for k in sorted(generator.sample(range(1, 30), 3 + trial % 8))]
        lams[0] *= trial % 2
        accuracy = Fraction(trial % 3, 1000)
        knots = [(tuple(off(sums, accuracy) for sums in knot(lam)[0]),) for lam in lams]
        pairs = [(for_checker(top), for_checker(low.reversed())) for ((top, low),) in knots]
        for piece, (start, stop) in enumerate(itertools.pairwise(lams)):
            true = max(gap_bracket(knot(start + (stop - start) * k / 4))[0] for k in range(5))
            bound = piece_bound(lams, knots, piece)
            assert true <= checker_gaps.gap_between(lams, pairs, piece) <= bound + 1e-9
            assert true <= bound
            excesses.append(bound - true)
    assert sorted(excesses)[len(excesses) // 2] < 0.02


@pytest.mark.parametrize("lam", ["2.41421357", "2.5"])
@pytest.mark.parametrize("block", [None, "5x5", "41x41"])
def test_no_box_certifies_the_ising_model_from_its_critical_point_on(lam, block):
    assert extremes(bc.ising(lam), block).verdict == "refuted"


@pytest.mark.parametrize(("lam", "side"), [(1.7, 21), (2.0, 45)])
def test_the_gap_decays_with_onsagers_correlation_length(lam, side):
    """A boundary at distance d has an effect of exp(-d / length), times a slower factor."""
    length = 1 / (math.log((lam + 1) / (lam - 1)) - math.log(lam))
    near, far = (
        gap_bracket(rows_knot(Box(SQUARE, (n, n), 12), *posed(bc.ising(lam)), 1e-9))
        for n in (side, side + 16)
    )
    slowest, fastest = (math.log(a / b) / 8 for a, b in [(near[0], far[1]), (near[1], far[0])])
    assert 0.95 / length < slowest <= fastest < 1 / length


def test_orders_are_found_exactly_when_there_are_any():
    generator, monotone = random.Random(2), 0

    def fits(matrix, here, there):
        return all(
            matrix[s][t] * matrix[u][v] >= matrix[s][v] * matrix[u][t]
            for s, u in itertools.combinations(here, 2)
            for t, v in itertools.combinations(there, 2)
        )

    for _ in range(300):
        q = generator.choice([3, 3, 4])
        entries = [[generator.choice([0, 1, 1, 1, 2]) for _ in range(q)] for _ in range(q)]
        matrix = [[Fraction(entries[min(s, t)][max(s, t)]) for t in range(q)] for s in range(q)]
        orders = list(itertools.permutations(range(q)))
        if any(map(all, matrix)) and any(fits(matrix, a, b) for a in orders for b in orders):
            found = find_orders([matrix], SQUARE)
            assert fits(matrix, found.at((0, 0, 0)), found.at((0, 1, 0)))
            monotone += 1
        else:
            with pytest.raises(bc.InputError, match="needs a monotone model"):
                find_orders([matrix], SQUARE)
    assert monotone > 30
