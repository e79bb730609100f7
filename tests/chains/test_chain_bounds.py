"""Each paper's claims on small instances, and every bound on its side of the true value."""

import itertools
import math
import random
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from plain_chains import random_instance, random_model
from scipy.optimize import linprog

import blockcoupling as bc
from blockcoupling import chains
from blockcoupling.chains.bounds.survey import METHODS
from blockcoupling.transport import couple


def glauber(graph, model, **options):
    return chains.glauber(chains.spin_system(graph, model), **options)


def test_every_bound_is_on_its_side():
    used = set()
    for seed in range(40):
        graph, model, lists, pinned = random_instance(seed)
        edges = seed % 4 == 3
        options = {"edges": True} if edges else {"lists": lists, "pinned": pinned}
        system = chains.spin_system(graph, model, **options)
        rule, continuous = ("heat-bath", "metropolis")[seed % 2], seed % 5 == 0
        chain = chains.glauber(system, rule, continuous=continuous)
        if seed % 7 == 6:
            chain = chains.scan(system, None, rule)
        result = chains.survey(chain, "all" if len(chain) <= 32 else "potts,trees")
        assert all(bound.holds for bound in result.bounds), (seed, str(result))
        used |= set(METHODS) - set(result.skipped) if len(chain) <= 32 else set()
    # Deletion needs more states than that; it has a test of its own.
    assert used >= set(METHODS) - {"deletion"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("lam", [2, "1e60"])
def test_rates_at_the_ends_of_floating_point(lam):
    chain = glauber("path:3", bc.ising(lam), weights=["1e-99", "1e99", 1])
    result = chains.survey(chain, "all")
    assert all(bound.holds is not False for bound in result.bounds)
    assert lam == 2 or "below the limit" in result.skipped["flows"]


def test_a_false_bound_is_shown_as_such():
    assert chains.Bound("m", "x", 2.0, "<=", 1.0).holds is False
    assert chains.Bound("m", "x", 1.0, "=", 2.0).holds is False
    assert "FAILS" in str(chains.Bound("m", "x", 1.0, ">=", math.inf))


def test_the_best_flow_leaves_the_solver_of_others_alone():
    """HiGHS fixes its number of threads at the first solve of a process."""
    script = """
import os
from blockcoupling import chains
from scipy.optimize import linprog
chains.optimal_flow(chains.cycle_walk(5).base)
assert linprog([1, 2], A_eq=[[1, 1]], b_eq=[1], options={"threads": os.cpu_count() + 1}).success
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)


# Edge-colourings of trees


def test_congestion_by_hand():
    """On a lazy 3-path each move carries 1/9 over length 1 and 1/9 over length 2."""
    chain = chains.from_matrix([[0.75, 0.25, 0], [0.25, 0.5, 0.25], [0, 0.25, 0.75]])
    assert chains.canonical_paths(chain).bound == pytest.approx((3 / 9) / (1 / 12))
    uneven = chains.canonical_paths(chain, length=lambda x, y: 3 if x + y == 1 else 1)
    assert uneven.bound == pytest.approx((5 / 9) / (1 / 12))


@pytest.mark.parametrize("seed", range(6))
def test_optimal_flow_against_the_program_on_all_paths(seed):
    rng = np.random.default_rng(seed)
    graph = nx.connected_watts_strogatz_graph(6, 4, 0.5, seed=seed)
    weights = nx.to_numpy_array(graph) * rng.uniform(0.05, 1, (6, 6)) ** 2 + np.eye(6)
    weights += weights.T
    chain = chains.from_matrix(weights / weights.sum(axis=1, keepdims=True))
    pi, flow = chain.stationary, weights / weights.sum()

    def length(x, y):
        return 1 + (x + y) % 3 * (seed % 2)

    pairs, moves = list(itertools.permutations(range(6), 2)), list(graph.to_directed().edges)
    paths = [(pair, p) for pair in pairs for p in nx.all_simple_edge_paths(graph, *pair)]
    loads = [
        [pi[x] * pi[y] * sum(length(*s) for s in p) * (e in p) for (x, y), p in paths]
        + [-flow[e] * length(*e)]
        for e in moves
    ]
    owners = [[pair == owner for owner, _ in paths] + [0] for pair in pairs]
    best = linprog([0] * len(paths) + [1], loads, [0] * len(moves), owners, [1] * len(pairs))
    found = chains.optimal_flow(chain, length=length)
    assert found.congestion == pytest.approx(best.fun, rel=1e-5)
    assert found.lower == pytest.approx(best.fun, rel=1e-5)
    routed = chains.canonical_paths(chain, length=length, route=lambda x, y: found.paths[x, y])
    assert routed.bound == pytest.approx(found.congestion)
    assert found.bound.holds
    assert found.congestion <= chains.canonical_paths(chain, length=length).bound * (1 + 1e-6)


def test_the_best_flow_on_a_complete_graph_meets_its_dual_bound():
    weights = np.random.default_rng(0).random((12, 12))
    weights += weights.T
    flow = chains.optimal_flow(chains.from_matrix(weights / weights.sum(axis=1, keepdims=True)))
    assert flow.lower == pytest.approx(flow.congestion, rel=1e-5)


def test_comparison_across_stationary_laws():
    cold, warm = glauber("cycle:4", bc.ising(3)), glauber("cycle:4", bc.ising(1))
    for one, other in ((cold, warm), (warm, cold)):
        assert chains.canonical_paths(one, other).holds
        assert chains.optimal_flow(one, other).bound.holds
    assert chains.canonical_paths(cold, cold).bound == pytest.approx(chains.relaxation_time(cold))
    for route in (lambda x, y: [(1, [x, y])], lambda x, y: [(0.5, [x, y])], lambda x, y: [(1, [])]):
        with pytest.raises(bc.InputError, match="path"):
            chains.canonical_paths(cold, route=route)


@pytest.mark.parametrize("seed", range(10))
def test_block_and_reduced_dynamics_relax_alike(seed):
    rng = random.Random(seed)
    tree = nx.random_labeled_tree(6, seed=seed)
    system = chains.spin_system(tree, bc.colourings(max(d for _, d in tree.degree) + 1), edges=True)
    blocks = [part.edges for part in chains.split_tree(tree).parts]
    rates = [rng.randint(1, 9) for _ in blocks]
    whole = chains.block_dynamics(system, blocks, weights=rates, continuous=True)
    reduced = chains.reduced_block_dynamics(system, blocks, weights=rates)
    assert len(reduced) < len(whole) or len(blocks) == 5
    assert chains.relaxation_time(reduced) == pytest.approx(chains.relaxation_time(whole))
    bounds = chains.block_bounds(system, blocks)
    assert [(b.relation, b.holds) for b in bounds] == [("<=", True), ("=", True)]


def test_a_block_frozen_where_it_meets_the_others_is_missed_by_the_reduced_dynamics():
    system = chains.spin_system("path:5", bc.colourings(3), lists={3: [0]})
    blocks = [[0, 1, 2], [3, 4]]
    whole = chains.block_dynamics(system, blocks, weights=[5, 1], continuous=True)
    reduced = chains.reduced_block_dynamics(system, blocks, weights=[5, 1])
    assert chains.relaxation_time(whole) == pytest.approx(5 * chains.relaxation_time(reduced))
    assert chains.block_bounds(system, blocks)[1].relation == ">="


@pytest.mark.parametrize("seed", range(10))
def test_deleting_a_simplicial_vertex_does_not_slow_the_chain(seed):
    rng = random.Random(seed)
    graph = nx.gnm_random_graph(4, 4, seed)
    graph.add_edges_from((4, v) for v in rng.choice(list(graph.edges)))
    rates = [rng.randint(1, 5) for _ in graph]
    bound = chains.deletion_bound(chains.spin_system(graph, bc.colourings(4)), 4, weights=rates)
    options = {"rule": "metropolis", "continuous": True, "weights": rates[:4]}
    smaller = glauber(graph.subgraph(range(4)), bc.colourings(4), **options)
    assert bound.bound == pytest.approx(chains.relaxation_time(smaller))
    assert bound.holds
    with pytest.raises(bc.InputError, match="clique of at most 1"):
        chains.deletion_bound(chains.spin_system(graph, bc.colourings(3)), 4)


@pytest.mark.parametrize("tree", list(nx.nonisomorphic_trees(6)))
def test_splitting_bounds_the_relaxation_time(tree):
    q = max(d for _, d in tree.degree) + 1
    bound = chains.splitting_bound(chains.spin_system(tree, bc.colourings(q), edges=True))
    assert bound.holds and bound.bound < math.inf


@pytest.mark.parametrize("tree", ["path:130", "tree:2,6", nx.random_labeled_tree(120, seed=1)])
def test_splitting_has_logarithmic_depth(tree):
    top = chains.split_tree(tree)
    assert top.depth <= 3 * math.log2(len(top.edges))
    pending = [top]
    for split in pending:
        pending += split.parts
        below = [sorted(edge) for part in split.parts for edge in part.edges]
        assert len(split.edges) == 1 or sorted(below) == sorted(map(sorted, split.edges))


# Ferromagnetic Potts


def test_the_coupling_of_the_slides():
    mu = [Fraction(1, 4), Fraction(1, 2), Fraction(1, 4)]
    nu = [Fraction(2, 11), Fraction(8, 11), Fraction(1, 11)]
    assert couple(mu, nu, [[int(s != t) for t in range(3)] for s in range(3)]).cost == Fraction(
        5, 22
    )


@pytest.mark.parametrize("seed", range(12))
def test_site_coupling_against_every_neighbourhood(seed):
    model = bc.potts(5, "3/2", field=seed + 1) if seed < 2 else random_model(random.Random(seed))
    spins = range(model.q)

    def law(around):
        weights = [
            model.activity[s] * math.prod(model.interaction[s][t] for t in around) for s in spins
        ]
        return np.array(weights) / sum(weights)

    worst = max(
        abs(law((a, *others)) - law((b, *others))).sum() / 2
        for count in range(3)
        for others in itertools.product(spins, repeat=count)
        for a, b in itertools.combinations(spins, 2)
    )
    found = chains.site_coupling(model, 3)
    assert found.disagreement == worst
    assert couple(*found.laws, 1 - np.eye(model.q, dtype=int)).cost == worst


@pytest.mark.parametrize("degree", [2, 3, 4])
@pytest.mark.parametrize("lam", [Fraction(11, 10), Fraction(3, 2), Fraction(19, 10)])
def test_the_potts_condition_implies_contraction(degree, lam):
    q = math.ceil(degree * lam**degree + 1)
    found = chains.site_coupling(bc.potts(q, lam), degree)
    assert found.contracts and found.disagreement <= lam**degree / (lam**degree + q - 1)


def test_path_coupling_of_colourings_needs_more_than_twice_the_degree():
    assert [chains.site_coupling(bc.colourings(q), 4).contracts for q in (8, 9)] == [False, True]


def test_both_potts_bounds_are_finite_under_the_condition():
    bounds = chains.coupling_bounds(chains.spin_system("cycle:4", bc.potts(6, "3/2")))
    assert all(bound.holds for bound in bounds)
    assert bounds[0].bound < bounds[2].bound == math.ceil(3 * 4 * math.log(16))


def test_block_congestion_against_explicit_paths():
    system, blocks = chains.spin_system("cycle:4", bc.potts(3, 2)), [[0, 1], [1, 2], [2, 3], [3, 0]]
    states = list(map(tuple, system.space.spins.tolist()))

    def in_order(x, y):
        steps = dict.fromkeys(states[y][:k] + states[x][k:] for k in range(5))
        return [(1, [states.index(step) for step in steps])]

    reference = chains.block_dynamics(system, blocks)
    explicit = chains.canonical_paths(chains.glauber(system), reference, route=in_order)
    relaxation, estimate = chains.congestion_bounds(system, blocks)
    assert relaxation.bound == pytest.approx(explicit.bound)
    assert relaxation.holds and estimate.holds and estimate.bound == 2 * 3**3 * 2**6


def test_the_ball_is_a_bottleneck_when_cold():
    found = [chains.ball_bounds(glauber("regular:3,6", bc.potts(3, lam))) for lam in (2, 20)]
    assert all(bound.holds for bounds in found for bound in bounds)
    warm, cold = (bounds[1] for bounds in found)
    assert cold.bound > 100 * warm.bound and cold.bound > cold.actual / 10


# Trees and hyperbolic graphs


@pytest.mark.parametrize("seed", range(5))
def test_cutwidth_against_every_order(seed):
    graph = nx.gnm_random_graph(6, 5 + seed, seed)

    def width(order):
        return max(nx.cut_size(graph, order[:k]) for k in range(1, 6))

    found = chains.cutwidth(graph)
    assert found.width == width(found.order) == min(map(width, itertools.permutations(graph)))


def test_cutwidth_is_logarithmic_on_trees_and_hyperbolic_balls():
    assert chains.cutwidth("tree:2,9").width <= 10
    widths = [chains.cutwidth(f"hyperbolic:5,4,{radius}").width for radius in (3, 5, 7)]
    assert widths[2] - widths[1] <= widths[1] - widths[0] + 2 <= 16
    bound = chains.cutwidth_bound(chains.spin_system("hyperbolic:5,4,4", bc.ising(2)))
    assert bound.actual is None and bound.bound < math.inf


def test_majorities_on_a_ternary_tree():
    chain = glauber("tree:3,2", bc.ising(20))
    _, plain, _, recursive = bounds = chains.majority_bounds(
        chain, analysis=chains.analyse(chain, work=0)
    )
    assert plain.holds and recursive.holds and bounds[0].actual is None
    leaves = chain.system.space.spins[:, 4:].reshape(-1, 3, 3)
    cut = chains.bottleneck(chain, (leaves.sum(axis=2) >= 2).sum(axis=1) >= 2)
    assert recursive.bound == pytest.approx(0.5 / cut.conductance)
    assert recursive.bound > plain.bound


def test_contraction_by_hand():
    """Single sites of a path: a neighbour follows with chance (lam^2 - 1) / (lam^2 + 1) / 2."""
    system = chains.spin_system("path:5", bc.ising(2))
    assert (
        chains.contraction(system, [[i] for i in range(5)], [1] * 5)
        == (1 - Fraction(3, 10) - Fraction(1, 3)) / 5
    )


def test_depth_weights_contract_where_plain_hamming_distance_does_not():
    system = chains.spin_system("tree:2,5", bc.ising(2.5))
    plain, weighted = (chains.contraction_bounds(system, 2, theta)[0] for theta in (1, None))
    assert weighted.bound < plain.bound
    blocks = chains.subtree_blocks(system, 3)
    assert {sum(site in block for block in blocks) for site in system.sites} == {3}


# Lifting


def test_the_cycle_mixes_quadratically_and_its_lift_linearly():
    walks = [chains.cycle_walk(n) for n in (16, 32, 64)]
    assert all(map(chains.is_lift, walks))
    base = [chains.analyse(walk.base).mixing_time for walk in walks]
    lifted = [chains.analyse(walk.lifted).mixing_time for walk in walks]
    assert np.diff(np.log2(base)) == pytest.approx([2, 2], abs=0.1)
    assert np.diff(np.log2(lifted)) == pytest.approx([1, 1], abs=0.25)
    assert all(bound.holds for walk in walks for bound in chains.lifting_bounds(walk))


def test_a_wrong_projection_is_no_lift():
    walk = chains.cycle_walk(6)
    wrong = chains.Lift(walk.base, walk.lifted, [*range(6), 1, 0, 2, 3, 4, 5])
    assert not chains.is_lift(wrong)
    assert not chains.is_lift(chains.Lift(walk.base.lazy(), walk.lifted, walk.projection))
    with pytest.raises(bc.InputError, match="no lift"):
        chains.lifting_bounds(wrong)


def test_refining_the_torus_walk_spoils_only_the_bound_from_min_pi():
    coarse, fine = (chains.torus_walk("1/16", cells) for cells in (64, 256))
    assert chains.smallest_landing(fine.base)[0] == pytest.approx(1 / 8, rel=0.05)
    assert chains.is_lift(chains.Lift(coarse.base, fine.base, [i // 4 for i in range(256)]))
    before, after = chains.lifting_bounds(coarse), chains.lifting_bounds(fine)
    assert all(bound.holds for bound in before + after)
    assert after[3].bound < 0.95 * before[3].bound
    assert after[5].bound == pytest.approx(before[5].bound, rel=0.03)
    assert after[5].bound > after[3].bound


@pytest.mark.parametrize("seed", range(6))
def test_conductance_and_evolving_sets(seed):
    rng = np.random.default_rng(seed)
    weights = rng.random((6, 6)) ** 6
    chain = chains.from_matrix(weights / weights.sum(axis=1, keepdims=True)).lazy()
    matrix, pi = chain.matrix().toarray(), chain.stationary
    sets = [np.array(s) for s in itertools.product([False, True], repeat=6) if 0 < pi @ s <= 0.5]
    least = min(pi[s] @ matrix[s][:, ~s].sum(axis=1) / pi[s].sum() for s in sets)
    assert chains.conductance(chain).lower == pytest.approx(least)
    law = chains.evolving_sets(chain, [0, 1], steps=3)
    inside = np.array([sum(p for s, p in law.items() if y in s) for y in range(6)])
    assert pi * inside == pytest.approx(pi[:2] @ np.linalg.matrix_power(matrix, 3)[:2])
    assert all(bound.holds for bound in chains.lifting_bounds(chain))


def test_the_sweep_finds_the_conductance_of_a_long_cycle():
    found = chains.conductance(chains.cycle_walk(40).base)
    assert found.lower < found.upper == pytest.approx(1 / 40)
