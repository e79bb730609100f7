import itertools
import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import ot
import pytest
from lp_solver import solved_by_highs

import blockcoupling as bc


def normalised(masses):
    total = sum(masses.values())
    return {x: Fraction(mass, total) for x, mass in masses.items() if mass}


def assert_couples(plan, mu, nu):
    left, right = Counter(), Counter()
    for (x, y), share in plan.items():
        assert share > 0
        left[x] += share
        right[y] += share
    assert (left, right) == (normalised(mu), normalised(nu))


def expectation(values, masses):
    return sum(share * values[x] for x, share in normalised(masses).items())


def random_masses(rng, outcomes, bits):
    masses = {x: rng.randrange(2**bits) * (rng.random() < 0.8) for x in outcomes}
    masses[rng.choice(list(outcomes))] += 1
    return masses


def test_default_cost_gives_total_variation():
    assert bc.couple([0.25, 0.5, 0.25], ["2/11", "8/11", "1/11"]).cost == Fraction(5, 22)
    assert bc.couple({"a": 1, "b": 1}, {"c": 1, "b": 3}).cost == Fraction(1, 2)


@pytest.mark.parametrize(
    "mu",
    [
        [0.1, 0.9],
        [1, 9],
        ("0.1", " 9e-1 "),
        [Fraction(1, 10), Decimal("0.9")],
        np.array([0.1, 0.9], np.float32),
        np.array([25, 225], np.uint8),
        {1: 0.9, 0: np.float64(0.1)},
    ],
)
def test_every_way_of_writing_a_distribution(mu):
    assert bc.couple(mu, [0, 1]).cost == Fraction(1, 10)


@pytest.mark.native
@pytest.mark.parametrize("mass_bits", [2, 40, 200])
@pytest.mark.parametrize("cost_bits", [1, 10, 55, 62, 64, 300])
def test_couple_proves_itself_optimal(mass_bits, cost_bits):
    rng = random.Random(mass_bits * cost_bits)
    for _ in range(12):
        mu, nu = (random_masses(rng, range(rng.randint(1, 12)), mass_bits) for _ in range(2))
        # Ties in the leading bits leave the decision to the last ones.
        costs = [
            [Fraction((rng.randint(-2, 2) << cost_bits) + rng.randint(0, 9), 3) for _ in nu]
            for _ in mu
        ]
        result = bc.couple(mu, nu, costs)
        u, v = result.mu_potential, result.nu_potential
        assert_couples(result.plan, mu, nu)
        assert result.cost == sum(share * costs[x][y] for (x, y), share in result.plan.items())
        assert all(u[x] + v[y] <= costs[x][y] for x in mu for y in nu)
        assert result.cost == expectation(u, mu) + expectation(v, nu)


def test_couple_agrees_with_pot():
    rng = np.random.default_rng(0)
    points, mu, nu = rng.random((60, 2)), rng.random(60), rng.random(60)
    result = bc.couple(mu, nu, lambda i, j: math.dist(points[i], points[j]))
    peer = ot.emd2(mu / mu.sum(), nu / nu.sum(), ot.dist(points, points, "euclidean"))
    assert float(result.cost) == pytest.approx(peer, rel=1e-6)


@pytest.mark.native
@pytest.mark.parametrize("bits", [1, 90])
@pytest.mark.parametrize("prices", [[1], [0, "1/2", 7], [1, Fraction(1, 3**50), 0.1 + 0.2]])
@pytest.mark.parametrize(
    ("shape", "support"), [((), 1), ((1, 3), 3), ((9, 2, 3), 54), ((2,) * 6, 60), ((3,) * 70, 9)]
)
def test_hamming_transport_proves_itself_optimal(bits, prices, shape, support):
    rng = random.Random(bits)
    for _ in range(3):
        states = sorted(
            {tuple("abcdefghi"[rng.randrange(q)] for q in shape) for _ in range(support)}
        )
        mu, nu = random_masses(rng, states, bits), random_masses(rng, states, bits)
        weights = [rng.choice(prices) for _ in shape]
        exact = [Fraction(str(weight)) for weight in weights]
        result = bc.hamming_transport(mu, nu, weights)
        assert_couples(result.plan, mu, nu)
        for j, share in enumerate(result.disagreement):
            assert share == sum(p for (x, y), p in result.plan.items() if x[j] != y[j])
        assert result.cost == sum(w * p for w, p in zip(exact, result.disagreement, strict=True))
        f = result.potential
        for x, y in itertools.combinations(f, 2):
            assert abs(f[x] - f[y]) <= sum(w for w, a, b in zip(exact, x, y, strict=True) if a != b)
        assert result.cost == expectation(f, mu) - expectation(f, nu)


def test_arrays_and_dicts_mix():
    result = bc.hamming_transport([[0.5, 0], [0, 0.5]], {(0, 1): 1, (1, 0): 1}, ["1/2", 3])
    assert (result.cost, result.disagreement) == (Fraction(1, 2), (1, 0))
    assert bc.hamming_transport([1, 2], [2, 4]).cost == 0


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (bc.couple, ([], [1]), "mu has no mass"),
        (bc.couple, ([1], [0, 0]), "nu has no mass"),
        (bc.couple, ([2, -1], [1]), "negative mass at 1"),
        (bc.couple, ([math.nan], [1]), "finite number"),
        (bc.couple, (["1/0"], [1]), "finite number"),
        (bc.couple, (["1e999999999"], [1]), "finite number"),
        (bc.couple, ([[1, 2], [3]], [1]), "finite number"),
        (bc.couple, ("12", [1]), "must be a list"),
        (bc.couple, ([1], [1], [[math.inf]]), "each cost"),
        (bc.couple, ([1], [1, 1], [[1], [2]]), "1 rows and 2 columns"),
        (bc.couple, ([1] * 3000, [1] * 3000), "past the limit"),
        (bc.hamming_transport, ([[1, 1]], [[1], [1]]), "shape"),
        (bc.hamming_transport, ({"ab": 1}, {"ba": 1}), "must be a tuple"),
        (bc.hamming_transport, ({(0,): 1}, {(0, 1): 1}), "1 sites, but others 2"),
        (bc.hamming_transport, ([1, 0], [0, 1], [-1]), "negative"),
        (bc.hamming_transport, ([1, 0], [0, 1], [1, 1]), "2 weights for 1 sites"),
        (bc.hamming_transport, ([1, 0], [0, 1], 2), "must be a list"),
        (
            bc.hamming_transport,
            ({(i, i): 1 for i in range(3000)}, {(i, i + 1): 1 for i in range(3000)}),
            "past the limit",
        ),
    ],
)
def test_bad_input(function, arguments, message):
    with pytest.raises(bc.InputError, match=message):
        function(*arguments)


@pytest.mark.parametrize("name", ["a.lp", "a.MPS"])
@pytest.mark.parametrize("cost", [None, [[0, 0]] * 3, [["1/3", -2], [0.5, 4], [999_999, 0]]])
def test_exported_lp_has_the_same_optimum(tmp_path, name, cost):
    result = bc.couple([1, 2, 4], ["1/11", "10/11"], cost)
    exported = result.write_lp(tmp_path / name)
    assert not exported.rounded
    assert solved_by_highs(tmp_path / name) == result.cost * exported.divisor


@pytest.mark.parametrize("path", [None, "a.txt"])
def test_an_lp_needs_a_name_of_its_kind(path):
    with pytest.raises(bc.InputError, match=r"must end in \.lp or \.mps"):
        bc.couple([1], [1]).write_lp(path)


def test_twelve_digits_are_kept(tmp_path):
    result = bc.couple([10**12 - 1, 2], [2, 10**12 - 1])
    result.write_lp(tmp_path / "a.lp")
    assert solved_by_highs(tmp_path / "a.lp") == 10**12 - 3


@pytest.mark.parametrize(("mu", "dear"), [([10**13 + 1, 10**13], 1), ([1, 2], math.pi)])
def test_rounding_needs_consent_and_is_recorded(tmp_path, mu, dear):
    result, path = bc.couple(mu, [6, 1], [[0, 2], [dear, 0]]), tmp_path / "a.lp"
    with pytest.raises(bc.InputError, match="12 digits"):
        result.write_lp(path)
    assert not path.exists()
    exported = result.write_lp(path, allow_rounding=True)
    assert exported.rounded
    assert path.read_text().startswith("\\ ROUNDED")
    assert solved_by_highs(path) / exported.divisor == pytest.approx(result.cost, rel=1e-9)


def test_results_have_short_reprs():
    assert repr(bc.couple([1] * 400, [1] * 100)) == "<Coupling of 400 by 100 outcomes, cost 0.75>"
    result = bc.hamming_transport([1, 2], [2, 1])
    assert repr(result) == "<HammingCoupling of 2 by 2 outcomes, cost 0.333333>"
