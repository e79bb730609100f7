"""Whole proofs: coverage, slack, determinism and limits."""

from fractions import Fraction

import numpy as np
import pytest
from plain_columns import PlainRecursion

from blockcoupling import state_problem, verify
from blockcoupling.boundaries.tree import BoundaryTree
from blockcoupling.errors import InputError, RunError
from blockcoupling.gibbs import spins
from blockcoupling.methods import METHODS
from blockcoupling.methods.column import forecast, proof, shards, tables
from blockcoupling.methods.goal import Goal
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.model import colourings, hard_core, ising, potts, spin_model
from blockcoupling.runner import Runner

TWINS = spin_model([[1, 2, 3], [2, 1, 3], [3, 3, 0]], [1, 1, 2])


def prove(problem, target=None, workers=1, **options):
    with Runner(workers, progress=False, **options) as runner:
        return proof.prove(
            Goal(problem.task, problem.forms, "x", Effort(target=target), []), runner
        )


@pytest.mark.parametrize(
    ("model", "block", "options", "axis"),
    [
        (hard_core(2), "2x2", {"criterion": "tiling", "weights": "1,2,3,5"}, 1),
        (ising(2), "3x1", {"criterion": "random"}, 0),
        (TWINS, "1x2", {"criterion": "random"}, 1),
        (potts(3, "1/3"), "1x2", {"criterion": "random", "lattice": "hexagonal"}, 1),
        (hard_core(2), "2x2", {"criterion": "influence"}, 1),
    ],
)
def test_targets_exceed_the_worst_of_all_cases_by_the_slack(model, block, options, axis):
    problem = state_problem(model, block, **options)
    budgets, plain = prove(problem), PlainRecursion(problem.task, axis)
    for z in (0, len(budgets) // 2, len(budgets) - 1):
        targets, worst = np.array(budgets[z], float), plain.worst(z)
        assert (targets >= 1.002 * worst).all()
        if problem.criterion.name != "influence":
            assert targets <= 1.0052 * worst + 1e-5


@pytest.mark.native
@pytest.mark.parametrize("criterion", ["random", "influence"])
def test_symmetry_and_sharding_do_not_change_the_maximum(criterion, monkeypatch):
    problem = state_problem(potts(3, "1/4"), "2x4", criterion=criterion)
    usual = prove(problem)
    monkeypatch.setattr(shards, "SHARD_WORK", 10**5)
    monkeypatch.setattr(tables, "CACHE_STAGES", range(2, 3))
    cut_finely = prove(problem)
    monkeypatch.undo()
    monkeypatch.setattr(spins, "MAX_ORDER", 1)
    for other in (cut_finely, prove(problem)):
        assert np.array(other, float) == pytest.approx(np.array(usual, float), rel=1e-4, abs=2e-6)


@pytest.mark.native
@pytest.mark.parametrize("criterion", ["random", "influence"])
def test_bounds_are_the_same_for_any_workers_and_processor(criterion, monkeypatch):
    monkeypatch.setattr(proof, "PLACES", 30)
    monkeypatch.setattr(shards, "SHARD_WORK", 10**6)
    monkeypatch.setattr(tables, "QUICK_EXACT_WORK", 10**7)
    problem = state_problem(colourings(5), "2x3", criterion=criterion)
    usual = prove(problem)
    assert prove(problem, workers=3) == usual
    for instructions in ("avx2", "portable"):
        monkeypatch.setenv("BLOCKCOUPLING_SIMD", instructions)
        assert prove(problem) == usual


def test_bounds_lie_a_little_above_the_known_exact_costs():
    problem = state_problem(colourings(6), "2x3", criterion="random")
    budgets = prove(problem)
    corner, middle = Fraction(943048, 1844945), Fraction(227292, 469819)
    for (bound,), (site,) in zip(budgets, problem.task.geometry.touches, strict=True):
        assert 1 < bound / (middle if site in (1, 4) else corner) < 1.2
    assert problem.forms.value(budgets) < 1


def test_a_skipped_row_is_noticed(monkeypatch):
    branches = BoundaryTree.branches
    monkeypatch.setattr(BoundaryTree, "branches", lambda *key: [a[-2:] for a in branches(*key)])
    with pytest.raises(RunError, match="do not add up"):
        prove(state_problem(colourings(5), "2x2", criterion="random"))


def test_an_undefined_move_gives_no_bound():
    for criterion in ("random", "influence"):
        with pytest.raises(RunError, match="no configuration"):
            prove(state_problem(colourings(3), "2x2", criterion=criterion))


def test_a_hopeless_long_pass_is_not_run_unless_the_target_allows(monkeypatch):
    monkeypatch.setattr(proof, "LONG_WORK", 0)
    monkeypatch.setattr(shards, "SHARD_WORK", 10**6)
    problem = state_problem(colourings(5), "2x3", criterion="random")
    assert prove(problem) is None
    assert 1 < problem.forms.value(prove(problem, Fraction(2))) <= 2


def test_slack_shrinks_to_meet_a_target():
    problem = state_problem(colourings(7), "2x2", criterion="random")
    target = problem.forms.value(prove(problem)) * Fraction(999, 1000)
    assert problem.forms.value(prove(problem, target)) <= target


@pytest.mark.parametrize(
    ("model", "block", "options", "words"),
    [
        (colourings(7), "2x2", {"boundary": "free"}, "free boundaries"),
        (colourings(11), "2x3", {"lattice": "triangular"}, "touches two"),
        (colourings(5), "0,0 0,1 1,0", {}, "touches two"),
        (colourings(9), "3x3", {}, "has 576"),
        (colourings(5), "3x12", {}, "too many boundaries"),
        (colourings(20), "4x4", {}, "assignments"),
        (ising("1e-40"), "3x3", {}, "within a factor"),
        (spin_model([[1]]), "2x2", {}, "two spins"),
    ],
)
def test_obstacles_name_their_cause(model, block, options, words):
    problem = state_problem(model, block, **options)
    assert words in METHODS["column"].obstacle(problem.task)


def test_forcing_the_method_names_its_obstacle():
    with pytest.raises(InputError, match="free boundaries"):
        verify(colourings(7), boundary="free", method="column")


@pytest.mark.native
def test_estimates_grow_with_the_block():
    for criterion in ("random", "influence"):
        blocks = ("2x3", "2x6")
        problems = (state_problem(colourings(5), block, criterion=criterion) for block in blocks)
        short, long = (forecast.estimate(problem.task) for problem in problems)
        assert 0 < short.seconds < long.seconds and 0 < short.tables < long.tables


def test_a_full_cache_keeps_the_exact_tables(monkeypatch):
    monkeypatch.setattr(tables, "CACHE_STAGES", range(2, 3))
    monkeypatch.setattr(tables.Tables, "is_exact", lambda _, __, length: length <= 1)
    built, start = [], tables.Tables._start
    monkeypatch.setattr(tables.Tables, "_start", lambda *key: built.append(key[2]) or start(*key))
    prove(state_problem(potts(3, 2), "2x5", criterion="random"))
    exact = [head for head in built if len(head) <= 1]
    assert len(exact) == len(set(exact)) and len(built) > len(set(built))
