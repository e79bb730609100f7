"""Whole proofs: determinism, slack, layouts and limits."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from forgery import (
    SKEW,
    bare_claim,
    bare_problem,
    check,
    colourings_model,
    honest,
    one_core,
    reason,
    rebalance,
    scale_uppers,
)

import blockcoupling as bc
from blockcoupling.checker.columns import search
from blockcoupling.columns import _kernels, forest, side
from blockcoupling.methods import METHODS
from blockcoupling.methods.column import proof
from blockcoupling.runner.store import Store

RESULTS = Path(__file__).parents[2] / "results"


def prove(model, block, workers=1, **options):
    options = {"criterion": "random", "method": "column", "target": 50} | options
    with bc.Runner(workers, cache=False) as runner:
        return bc.verify(model, block, runner=runner, **options)


@pytest.mark.native
@pytest.mark.parametrize("criterion", ["random", "influence"])
def test_bytes_are_the_same_for_any_workers_processor_and_memory(criterion, monkeypatch):
    monkeypatch.setattr(proof, "PLACES", 30)
    monkeypatch.setattr(forest, "SHARD_WORK", 10**6)

    def run(workers=1):
        return prove(bc.colourings(5), "2x3", workers, criterion=criterion).to_bytes()

    usual = run()
    assert run(workers=3) == usual
    monkeypatch.setattr(side, "TABLE_BYTES", 10**5)
    for instructions in ("avx2", "portable"):
        monkeypatch.setenv("BLOCKCOUPLING_SIMD", instructions)
        assert run() == usual


@pytest.mark.native
@pytest.mark.parametrize("simd", ["portable", "avx2"])
@pytest.mark.parametrize("name", ["columns", "columns by site"])
def test_any_processor_checks(name, simd, monkeypatch, tmp_path):
    document, _ = honest(name)
    monkeypatch.setenv("BLOCKCOUPLING_SIMD", simd)
    assert check(tmp_path, document).valid


def test_bounds_lie_a_little_above_the_known_exact_costs():
    result = prove(bc.colourings(6), "2x3", target=None)
    corner, middle = Fraction(943048, 1844945), Fraction(227292, 469819)
    touches = result.problem.task.geometry.touches
    for (bound,), (site,) in zip(result.by_position("upper"), touches, strict=True):
        assert 1 < bound / (middle if site in (1, 4) else corner) < 1.2
    assert result.verdict == "certified"


def test_a_hopeless_long_pass_is_not_run_unless_the_target_allows(monkeypatch):
    monkeypatch.setattr(proof, "LONG_WORK", 0)
    assert prove(bc.colourings(6), "2x3", target="0.85").upper is None
    assert 1 < prove(bc.colourings(5), "2x3", target=2).upper <= 2


def test_slack_shrinks_to_meet_a_target():
    target = prove(bc.colourings(7), "2x2").upper * Fraction(999, 1000)
    assert prove(bc.colourings(7), "2x2", target=target).upper <= target


@pytest.mark.parametrize(
    ("model", "block", "words"),
    [
        (bc.colourings(12), "3x3", "has 1452"),
        (bc.colourings(20), "4x4", "assignments"),
        (bc.ising("1e-40"), "3x3", "within a factor"),
        (bc.spin_model([[1]]), "2x2", "two spins"),
    ],
)
def test_obstacles_name_their_cause(model, block, words):
    assert words in METHODS["column"].obstacle(bc.state_problem(model, block).task)


def test_forcing_the_method_names_its_obstacle():
    with pytest.raises(bc.InputError, match="assignments"):
        bc.verify(bc.colourings(20), "4x4", method="column")


def test_work_grows_with_the_block():
    short, long = (bc.state_problem(bc.colourings(5), block).task for block in ("2x3", "2x6"))
    assert 0 < METHODS["column"].work(short) < METHODS["column"].work(long)


def test_arrays_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        _kernels.product(np.ones((2, 3)), np.ones((2, 3)))


def test_a_full_store_forgets_the_cheapest_and_gives_the_same_values():
    made, store = [], Store(30_000)

    def table(key):
        made.append(key)
        return (np.full(1000, key),)

    for key in [*range(10), *range(10)]:
        assert store.get(table, key)[0][0] == key
    assert len(made) > 10 and store.get(table, 9) is store.get(table, 9)


@pytest.mark.parametrize(
    ("columns", "root", "words"),
    [
        ([[0, 3], [2, 5], [1, 4]], 0, "two distant columns"),
        ([[0, 3], [1, 4]], 0, "each site once"),
        ([[0, 3], [1, 4], [2, 5], []], 0, "each site once"),
        ([[0, 3], [1, 3, 4], [2, 5]], 0, "each site once"),
        ([[0, 3], [1, 4], [2, 5]], 1, "not the position's column"),
    ],
)
def test_a_forged_layout(columns, root, words, tmp_path):
    document, _ = honest("columns")
    document["layouts"][0] |= {"columns": columns, "root": root}
    assert words in reason(tmp_path, document)


def test_a_boundary_site_may_not_join_distant_columns(tmp_path):
    document = json.loads(prove(bc.ising(2), "0,0 0,1 0,2 1,0 1,2").to_bytes())
    document["layouts"][0] |= {"columns": [[0, 3], [1], [2, 4]], "root": 0}
    assert "two distant columns" in reason(tmp_path, document)


def test_without_layouts_the_columns_must_be_slices(tmp_path):
    stated = bare_problem(SKEW, 2, 2, boundary="free")
    assert "needs layouts" in reason(tmp_path, bare_claim(stated, "9", "column"))
    stated = bare_problem(SKEW, 2, 2)
    stated["lattice"]["edges"].append([0, 0, [1, 1]])
    assert "needs layouts" in reason(tmp_path, bare_claim(stated, "9", "column"))


def test_a_subtree_that_is_left_out_stops_the_check(deep_trees, monkeypatch):
    result = prove(bc.potts(3, "0.7"), "2x4")
    assert bc.check(result, workers=1).valid
    whole = search.Search._cover

    def forgetful(self, root, prefix, *rest):
        found = whole(self, root, prefix, *rest)
        return 0 * found if root.far.is_last(prefix) and prefix[-1] == 1 else found

    monkeypatch.setattr(search.Search, "_cover", forgetful)
    with one_core() as runner, pytest.raises(bc.RunError, match="did not cover every case"):
        bc.check(result, runner=runner)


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


def test_a_random_shard_of_the_five_colour_certificate():
    with one_core() as runner:
        result = bc.check(RESULTS / "colourings-q5-3x5-random.json", runner=runner, spot=1)
    assert result.spot_passed and not result.valid, result.reason
    assert "proper 5-colourings on the square lattice" in result.theorem and result.upper < 1
