"""The prover against oracles that use no symmetry and no pruning."""

from fractions import Fraction

import pytest
from oracle import Oracle, colouring_distances, marginal_distances
from random_problems import options_of, random_problem

import blockcoupling as bc


def checks(result, folder):
    result.save(folder / "certificate.json")
    outcome = bc.check(folder / "certificate.json")
    assert outcome.valid, outcome.reason
    return True


@pytest.mark.parametrize(
    ("q", "rows", "columns"),
    [
        *((q, 1, 1) for q in range(5, 13)),
        *((q, 1, 2) for q in range(5, 13)),
        *((q, 1, 3) for q in range(5, 8)),
        *((q, 2, 2) for q in range(4, 8)),
        (4, 3, 2),
        (5, 3, 2),
    ],
)
def test_colourings_of_rectangles(q, rows, columns):
    found = bc.influence(bc.colourings(q), bc.rectangle(rows, columns))
    expected = colouring_distances(q, rows, columns)
    for distances, (site,) in zip(
        found.distances, found.problem.task.geometry.touches, strict=True
    ):
        assert distances == pytest.approx(expected[divmod(site, columns)], abs=1e-12)
    result = bc.verify(bc.colourings(q), bc.rectangle(rows, columns))
    assert result.lower >= found.lower
    assert (result.verdict == "certified") == (found.lower < 1)


@pytest.mark.native
@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("criterion", ["influence", "tiling", "random"])
def test_random_problems(criterion, seed, tmp_path):
    problem = random_problem(seed, criterion, 600 if criterion == "influence" else 2500)
    oracle = Oracle(problem)
    if not oracle.is_defined():
        with pytest.raises(bc.UndefinedMoveError):
            bc.verify(**options_of(problem))
        return
    value = oracle.value()
    result = bc.verify(exact=True, **options_of(problem))
    assert result.lower == result.upper == pytest.approx(value, abs=1e-7)
    assert checks(result, tmp_path)
    if criterion == "influence":
        assert bc.influence(**options_of(problem)).distances == oracle.distances()
    else:
        assert [c for (c,) in result.by_position("upper")] == pytest.approx(oracle.costs())
    if result.record.method == "monotone":
        by_flows = bc.verify(exact=True, method="flow", **options_of(problem))
        assert by_flows.lower == by_flows.upper == result.upper
        assert checks(by_flows, tmp_path)
    target = result.upper * Fraction(21, 20)
    loose = bc.verify(target=target, **options_of(problem))
    assert loose.lower <= result.upper <= loose.upper <= target
    assert checks(loose, tmp_path)


def test_budgets_are_optimised_where_the_lower_bounds_are_not_feasible(tmp_path):
    model = bc.spin_model([[1, 5, 0], [5, 1, 1], [0, 1, 5]])
    options = {"lattice": bc.periodic_graph(2, [(0, 1, [0]), (0, 0, [1]), (1, 1, [1])])}
    result = bc.verify(model, bc.rectangle(2), exact=True, **options)
    assert result.record.mixture is not None
    assert bc.influence(model, bc.rectangle(2), **options).lower < result.lower == result.upper
    assert result.upper == pytest.approx(Oracle(result.problem).best_alpha(), abs=1e-8)
    assert checks(result, tmp_path)


@pytest.mark.parametrize("weights", ["1,2,3,4", "5,1,1,1", "1/3,1/3,1/3,1/3", "30,10,10,30"])
def test_weights_that_break_symmetry_or_are_scaled(weights):
    result = bc.verify(
        bc.ising("1/3", 2), criterion="tiling", weights=weights, exact=True, method="flow"
    )
    assert result.lower == result.upper == pytest.approx(Oracle(result.problem).value())


def test_colourings_with_uneven_weights():
    result = bc.verify(bc.colourings(5), "1x2", criterion="tiling", weights="3,1", exact=True)
    assert result.lower == result.upper == pytest.approx(Oracle(result.problem).value())


def test_worst_boundaries_attain_the_distances():
    found = bc.influence(bc.colourings(5), "2x2")
    oracle = Oracle(found.problem)
    for z, cases in enumerate(found.worst):
        for j, case in enumerate(cases):
            spins = dict(zip(oracle.boundary, case.spins, strict=True))
            mu, nu = (
                oracle.law(
                    oracle.sites, oracle.fields(oracle.sites, spins | {oracle.boundary[z]: a})
                )
                for a in case.pair
            )
            assert marginal_distances(mu, nu)[j] == found.distances[z][j]


def test_a_value_of_exactly_one_is_refuted():
    result = bc.verify(bc.colourings(8), "1x1")
    assert (result.verdict, result.lower) == ("refuted", 1)


@pytest.mark.parametrize("criterion", ["influence", "tiling", "random"])
def test_the_seventeenth_digit_decides(criterion, tmp_path):
    # One hard-core site has 4 lambda / (1 + lambda), which is 1 at lambda = 1/3.
    for lam, verdict in [("0.33333333333333333", "certified"), ("0.33333333333333334", "refuted")]:
        result = bc.verify(bc.hard_core(lam), "1x1", criterion=criterion)
        assert result.verdict == verdict
        assert checks(result, tmp_path)


@pytest.mark.parametrize("method", ["flow", "monotone"])
@pytest.mark.parametrize("criterion", ["influence", "random"])
def test_a_threshold_found_by_bisection_separates_verdicts(criterion, method, tmp_path):
    options = {"criterion": criterion, "method": method, "target": 1}
    low, high = 10**17, 3 * 10**17
    while high - low > 1:
        middle = (low + high) // 2
        result = bc.verify(bc.ising(Fraction(middle, 10**17)), "2x2", **options)
        assert result.verdict != "inconclusive"
        low, high = (middle, high) if result.verdict == "certified" else (low, middle)
    for lam, verdict in [(low, "certified"), (high, "refuted")]:
        result = bc.verify(bc.ising(Fraction(lam, 10**17)), "2x2", **options)
        assert result.verdict == verdict
        assert result.lower == pytest.approx(1, abs=1e-15)
        assert checks(result, tmp_path)


@pytest.mark.parametrize("lam", ["1e-90", "1e90"])
def test_weights_too_small_for_floats_take_the_exact_path(lam):
    result = bc.verify(bc.ising(lam), "2x2", criterion="random", exact=True, method="flow")
    assert result.lower == result.upper == pytest.approx(Oracle(result.problem).value())
    found = bc.influence(bc.ising(lam), "2x2")
    assert found.distances == Oracle(found.problem).distances()


@pytest.mark.parametrize(
    ("q", "block"), [(1, "1x1"), (2, "2x2"), (3, "3x3"), (4, "1x1"), (4, "1x3")]
)
def test_an_undefined_move_names_a_boundary_with_no_colouring(q, block):
    with pytest.raises(bc.UndefinedMoveError) as error:
        bc.verify(bc.colourings(q), block)
    oracle = Oracle(bc.state_problem(bc.colourings(q), block))
    spins = [int(word.split("=")[1]) for word in str(error.value).split(": ")[-1].split()]
    fields = oracle.fields(oracle.sites, dict(zip(oracle.boundary, spins, strict=True)))
    assert oracle.law(oracle.sites, fields) is None
