"""The chains and their analysis, against dense matrices built from the definitions."""

import math
import re
import tracemalloc
from decimal import Decimal
from functools import reduce

import networkx as nx
import numpy as np
import pytest
from plain_chains import Plain, random_instance
from scipy.linalg import expm

import blockcoupling as bc
from blockcoupling import chains, machine
from blockcoupling.chains import dynamics, mixing, spectrum


def all_dynamics(seed, continuous):
    graph, model, lists, pinned = random_instance(seed)
    plain = Plain(graph, model, lists, pinned)
    system = chains.spin_system(graph, model, lists=lists, pinned=pinned)
    sites, n = plain.free, len(plain.free)
    blocks = [sites[:2], sites[1:], sites[-1:]]
    assert list(map(tuple, system.space.spins.tolist())) == plain.states
    for rule in ("heat-bath", "metropolis"):
        moves = [plain.move([v], rule) for v in sites]
        yield plain, chains.glauber(system, rule, continuous=continuous), sum(moves) / n, n
        yield (
            plain,
            chains.scan(system, None, rule, continuous=continuous),
            reduce(np.dot, moves),
            1,
        )
    moves = [plain.move(block) for block in blocks]
    chain = chains.block_dynamics(system, blocks, weights=[1, "1/2", 2], continuous=continuous)
    yield plain, chain, (moves[0] + moves[1] / 2 + 2 * moves[2]) / 3.5, 3.5
    yield plain, chains.scan(system, blocks, continuous=continuous), reduce(np.dot, moves), 1


@pytest.fixture(params=["dense", "sparse"])
def solver(request, monkeypatch):
    """Force each pair of algorithms in turn, whatever the size."""
    if request.param == "sparse":
        monkeypatch.setattr(spectrum, "_ALWAYS_DENSE", 10)
        monkeypatch.setattr(mixing, "MAX_DENSE", 0)
        monkeypatch.setattr(mixing, "_BATCH_ENTRIES", 1)
    else:
        monkeypatch.setattr(mixing, "_by_stepping", lambda *_: (0, False))


@pytest.mark.parametrize("seed", range(16))
def test_discrete_time(seed, solver):
    for plain, chain, matrix, _ in all_dynamics(seed, continuous=False):
        result = chains.analyse(chain)
        assert np.allclose(chain.matrix().toarray(), matrix)
        assert np.allclose(chain.stationary, plain.pi)
        assert result.irreducible == nx.is_strongly_connected(nx.DiGraph(matrix))
        values = np.linalg.eigvals(matrix)
        second = sorted(values.real if chain.reversible else abs(values))[-2]
        if second > 1e-3:
            assert result.spectral_gap == pytest.approx(1 - second, rel=1e-7)
        else:  # rounding scatters these eigenvalues, in the plain matrix too
            assert 0.99 < result.spectral_gap_lower <= result.spectral_gap_upper < 1 + 1e-9
        assert result.mixing_time == plain.mixing_time(matrix)
        bracket = chains.analyse(chain, work=0)
        assert bracket.mixing_time_lower <= result.mixing_time <= bracket.mixing_time_upper


@pytest.mark.parametrize("seed", range(5))
def test_continuous_time(seed, solver):
    for plain, chain, matrix, rate in all_dynamics(seed, continuous=True):
        result, generator = chains.analyse(chain, 0.1), rate * (matrix - np.eye(len(matrix)))
        gap = -sorted(np.linalg.eigvals(generator).real)[-2]
        assert result.spectral_gap == pytest.approx(gap)
        assert plain.distance(expm(result.mixing_time * generator)) == pytest.approx(0.1)
        bracket = chains.analyse(chain, 0.1, work=0)
        assert bracket.mixing_time_lower <= result.mixing_time <= bracket.mixing_time_upper


@pytest.mark.parametrize(
    ("until", "continuous"), [(7, False), (900, False), (7, True), (900, True)]
)
def test_distance_curve(until, continuous):
    plain = Plain(nx.cycle_graph(4), bc.ising(9), {}, {})
    matrix = sum(plain.move([v]) for v in range(4)) / 4
    chain = chains.glauber(chains.spin_system("cycle:4", bc.ising(9)), continuous=continuous)
    curve = chains.distance_curve(chain, until, points=10)
    assert curve.worst_case and curve.times[-1] >= until
    for time, distance in zip(curve.times, curve.distances, strict=True):
        power = np.linalg.matrix_power(matrix, round(time))
        power = expm(4 * time * (matrix - np.eye(16))) if continuous else power
        assert distance == pytest.approx(plain.distance(power), abs=1e-10)


def test_symmetry_finds_the_orbits():
    def starts(graph, model, **options):
        return len(chains.glauber(chains.spin_system(graph, model), **options).starts)

    assert starts("clique:6", bc.ising(2)) == 4
    assert starts("cycle:6", bc.ising(2, field=2)) == 13  # the binary bracelets
    assert starts("path:3", bc.ising(2, field=2), weights=[1, 1, 2]) == 8


@pytest.mark.parametrize("tree", [t for n in range(2, 8) for t in nx.nonisomorphic_trees(n)])
def test_edge_colourings_of_trees_need_one_spare_colour(tree):
    degree = max(d for _, d in tree.degree)

    def chain(q):
        return chains.glauber(chains.spin_system(tree, bc.colourings(q), edges=True), "metropolis")

    assert chain(degree + 1).irreducible
    assert chain(degree).irreducible == (degree < 2)


def test_witnesses():
    frozen = chains.analyse(chains.glauber(chains.spin_system("cycle:6", bc.colourings(3))))
    assert (frozen.states, frozen.spectral_gap, frozen.mixing_time) == (66, 0, math.inf)
    assert frozen.witness.kind == "frozen"
    assert list(frozen.witness.states[0].values()) == [0, 1, 2, 0, 1, 2]
    # No colouring of a 5-cycle is frozen, but none can change its direction of winding.
    apart = chains.analyse(chains.glauber(chains.spin_system("cycle:5", bc.colourings(3))))
    assert (apart.witness.kind, apart.classes) == ("unconnected", 2)
    spins = [np.array(list(state.values())) for state in apart.witness.states]
    assert len({((s - np.roll(s, 1)) % 3).sum() for s in spins}) == 2


@pytest.mark.parametrize("lam", [3, 10**5, 10**9, 10**20])
def test_a_tiny_gap_keeps_its_digits(lam):
    """On a cycle the magnetisation is an eigenfunction, with gap (1 - tanh 2 beta) / n."""
    result = chains.analyse(chains.glauber(chains.spin_system("cycle:5", bc.ising(lam))))
    assert result.relaxation_time == pytest.approx(5 * (lam**2 + 1) / 2, rel=1e-8)
    if lam > 3:
        assert result.mixing_time == pytest.approx(math.log(2) * result.relaxation_time, rel=1e-3)


def test_a_large_chain_gets_a_gap_and_a_bracket():
    chain = chains.glauber(chains.spin_system("cycle:13", bc.ising(2)))
    result = chains.analyse(chain, work=1e6)
    assert result.spectral_gap == pytest.approx(2 / 5 / 13)
    assert result.mixing_time is None
    assert result.mixing_time_lower < chains.analyse(chain).mixing_time < result.mixing_time_upper


def test_a_gap_too_small_to_resolve_is_bracketed():
    chain = chains.glauber(chains.spin_system("cycle:13", bc.ising(10**7)))
    result = chains.analyse(chain)
    assert result.spectral_gap is None and "spectral gap        between" in str(result)
    assert result.spectral_gap_lower <= 2 / 13 / (10**14 + 1) <= result.spectral_gap_upper < 1e-13
    with pytest.raises(bc.InputError, match="does not resolve"):
        chains.spectral_gap(chain)


@pytest.mark.parametrize(("n", "lam"), [(7, "1.00001"), (9, "1.01"), (9, "1.05"), (7, "2")])
def test_a_weakly_coupled_scan_gets_no_false_digits(n, lam):
    """Scans act on the spins' means by Gauss-Seidel, whose eigenvalue 0 is defective."""
    result = chains.analyse(chains.scan(chains.spin_system(f"path:{n}", bc.ising(lam))))
    x = float(lam)
    pull = np.full(n, (x**2 - 1) / (x**2 + 1) / 2)
    pull[[0, -1]] = (x - 1) / (x + 1)
    jacobi = np.diag(np.sqrt(pull[1:] * pull[:-1]), -1)
    truth = 1 - np.linalg.eigvalsh(jacobi)[-1] ** 2
    assert result.spectral_gap_lower <= truth <= result.spectral_gap_upper
    if result.spectral_gap is not None or x > 1.01:
        last_place = 10.0 ** Decimal(str(result.spectral_gap)).as_tuple().exponent
        assert abs(result.spectral_gap - truth) <= last_place


def test_few_states_on_many_sites_take_little_memory():
    chain = chains.glauber(chains.spin_system("clique:300", bc.hard_core(1)))
    tracemalloc.start()
    result = chains.analyse(chain)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.spectral_gap == pytest.approx(1 / 600) and peak < 80e6


def test_large_work_is_announced_or_refused_before_it_starts(monkeypatch, caplog):
    def stop(*_):
        raise KeyboardInterrupt

    chains.analyse(chains.glauber(chains.spin_system("path:8", bc.ising(2))))
    assert not caplog.text
    monkeypatch.setattr(dynamics, "heat_bath", stop)
    system = chains.spin_system("path:19", bc.ising(2))
    with pytest.raises(KeyboardInterrupt):
        chains.glauber(system)
    assert re.search(r"524,288 states takes roughly \d+ seconds and \d+ MB", caplog.text)
    monkeypatch.setattr(machine, "available_memory", lambda: 10**8)
    for large in (system, chains.spin_system("path:40", bc.ising(2), max_states=10**14)):
        with pytest.raises(bc.InputError, match="of memory, and there is 100 MB"):
            chains.glauber(large)


def test_many_sites_with_few_states():
    lists = {i: [0, 1] for i in range(80)} | {0: [0, 2], 79: [1, 2]}
    chain = chains.glauber(chains.spin_system("path:80", bc.colourings(3), lists=lists))
    assert len(chain) == 5
    assert chains.analyse(chain).classes == 2


def test_one_state():
    result = chains.analyse(chains.glauber(chains.spin_system("path:1", bc.colourings(1))))
    assert (result.states, result.spectral_gap, result.mixing_time) == (1, 1, 0)


@pytest.mark.parametrize(
    ("graph", "q", "message"),
    [
        ("path:30", 3, r"about 1\.6e\+9"),
        ("torus:100x100", 7, r"up to 9\.6e\+8450"),
        ("cycle:5", 2, "no configuration"),
    ],
)
def test_refusals_give_the_count(graph, q, message):
    with pytest.raises(bc.InputError, match=message):
        chains.glauber(chains.spin_system(graph, bc.colourings(q)))
