"""Scans by a schedule, against a plain implementation and the exact Gibbs distribution."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from gibbs import gibbs_law, p_value

import blockcoupling as bc
from blockcoupling.sampler import chain as chains
from blockcoupling.sampler.chain import Chain, key_of

SHIFTED = {"block": "2x2", "periods": "2,2 0,4", "shift": "0,2"}
FIVE = {"block": "3x5", "periods": "2,6 0,12", "shift": "0,4"}
# Dominoes and single sites share a phase, and some sites are updated twice.
MIXED = """
periods = "2,0 0,4"
phases = [
  [["domino", [0, 0]], ["site", [1, 2]]],
  [["domino", [1, -1]], ["site", [0, 2]]],
  [["domino", [0, 2]], ["site", [1, 1]]],
  [["site", [1, 3]], ["site", [0, 1]]],
]
blocks = { domino = "1x2", site = "1x1" }
"""
HONEYCOMB = """
periods = "1,0 0,1"
phases = [[["up", [0, 0]]], [["down", [0, 0]]]]
blocks = { up = "0,0,0", down = "0,0,1" }
"""


@pytest.fixture
def stated(request, tmp_path):
    (tmp_path / "mixed.toml").write_text(MIXED)
    (tmp_path / "honeycomb.toml").write_text(HONEYCOMB)
    return {
        "shifted": SHIFTED,
        "five": FIVE,
        "mixed": {"schedule": tmp_path / "mixed.toml"},
        "honeycomb": {"schedule": tmp_path / "honeycomb.toml", "lattice": "hexagonal"},
    }[request.param] | {"criterion": "scan"}


def plain_phases(problem, shape):
    """Straight from the definition: for each phase, the sites of each of its blocks."""
    task, schedule = problem.task, problem.criterion.schedule
    for phase in schedule.phases:
        blocks = set()
        for (block, offset), times in itertools.product(phase, np.ndindex(31, 31)):
            shift = offset + np.dot(np.subtract(times, 15), schedule.periods)
            cells = [(site[:-1] + shift, site[-1]) for site in task.blocks[block]]
            kept = [(c, k) for c, k in cells if task.boundary == "torus" or (c % shape == c).all()]
            blocks.add(frozenset((*(cell % shape).tolist(), kind) for cell, kind in kept))
        yield blocks - {frozenset()}


@pytest.mark.parametrize("stated", ["shifted", "five", "mixed", "honeycomb"], indirect=True)
@pytest.mark.parametrize(
    ("boundary", "shape"), [("torus", (8, 12)), ("free", (7, 9)), ("free", (1, 1))]
)
def test_a_scan_makes_the_schedules_moves_in_order(stated, boundary, shape):
    problem = bc.state_problem(bc.ising(2), boundary=boundary, **stated)
    chain = Chain(problem, shape)
    site_at = {k: x for x, k in np.ndenumerate(chain.region.inside(np.arange(chain.region.size)))}
    blocks = (
        chain.footprints[block].at(place)[: len(problem.task.blocks[block])]
        for block, place in chain.moves(1, None)
    )
    made = (frozenset(site_at[k] for k in block if k in site_at) for block in blocks)
    for expected in plain_phases(problem, shape):
        assert set(itertools.islice(made, len(expected))) == expected
    assert next(made, None) is None


@pytest.mark.parametrize("stated", ["shifted", "mixed"], indirect=True)
def test_one_scan_has_the_law_of_its_phases_in_their_order(stated):
    problem, shape = bc.state_problem(bc.ising(6), boundary="free", **stated), (2, 4)
    sites, gibbs = list(np.ndindex(*shape, 1)), gibbs_law(problem, shape)

    def after(phases):
        law = np.zeros_like(gibbs)
        law.flat[0] = 1
        for block in itertools.chain(*phases):
            axes = tuple(map(sites.index, block))
            law = law.sum(axes, keepdims=True) * gibbs / gibbs.sum(axes, keepdims=True)
        return law

    chain, phases = Chain(problem, shape), list(plain_phases(problem, shape))
    draws = [chain.region.filled(0) for _ in range(4000)]
    for seed, spins in enumerate(draws):
        chain.advance(spins, key_of(seed), range(1))
    draws = list(map(chain.region.inside, draws))
    assert p_value(draws, after(phases)) > 1e-3
    assert p_value(draws, after(phases[::-1])) < 1e-6


@pytest.mark.parametrize("stated", ["shifted", "five", "mixed", "honeycomb"], indirect=True)
@pytest.mark.parametrize("boundary", ["torus", "free"])
def test_threads_and_pauses_change_nothing(stated, boundary, monkeypatch):
    chain = Chain(bc.state_problem(bc.colourings(5), boundary=boundary, **stated), (48, 48))
    expected = chain.region.filled(0)
    chain.advance(expected, 1, range(3))
    monkeypatch.setattr(chains, "THREAD_COST", 1)
    monkeypatch.setattr(chains, "CALL_COST", 3000)
    for workers in [2, 5]:
        spins = chain.region.filled(0)
        chain.advance(spins, 1, range(1), workers)
        chain.advance(spins, 1, range(1, 3), workers)
        assert (spins == expected).all()


@pytest.mark.parametrize("stated", ["shifted", "mixed"], indirect=True)
@pytest.mark.parametrize(("boundary", "shape"), [("torus", (4, 4)), ("free", (3, 3))])
def test_a_certified_schedule_gives_the_gibbs_distribution(stated, boundary, shape):
    result = bc.verify(bc.hard_core("1/7"), boundary=boundary, workers=1, **stated)
    drawn = bc.sample(result, shape, "1e-3", seed=0)
    chain = Chain(result.problem, shape)
    draws = [chain.region.filled(0) for _ in range(1500)]
    for seed, spins in enumerate(draws):
        chain.advance(spins, key_of(seed), range(drawn.request.steps))
    draws = list(map(chain.region.inside, draws))
    assert (drawn.spins == draws[0][..., 0]).all() and drawn.distance == Fraction(1, 1000)
    assert p_value(draws, gibbs_law(result.problem, shape)) > 1e-3

    found = bc.sample_coupled(result, (4, 8), runs=6, seed=0)
    assert found.bound_applies and (found.disagreements.mean(axis=0) <= found.bound).all()
    assert None not in found.meeting_times
    assert None not in bc.sample_coupled(result, (40, 40), coupling="shared", seed=0).meeting_times


def test_a_torus_must_close_up_along_the_periods():
    result = bc.verify(bc.hard_core("1/4"), criterion="scan", workers=1, **SHIFTED)
    with pytest.raises(bc.InputError, match="multiples of 4 and 4"):
        bc.sample(result, "6x8")
