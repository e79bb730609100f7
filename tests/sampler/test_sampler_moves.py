"""The compiled moves against the definitions, whether or not a certificate exists."""

import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats
from gibbs import law_of, p_value, translate

import blockcoupling as bc
from blockcoupling.sampler import chain as chains
from blockcoupling.sampler._chain import BLANK, Moves, random_word
from blockcoupling.sampler.chain import Chain
from blockcoupling.sampler.draw import choose

pytestmark = pytest.mark.native

STRIDE = 33 * 49 * 0x9E3779B97F4A7C15
UNEVEN = bc.spin_model([[2, 1, 3], [1, 0, 2], [3, 2, "1/2"]], [1, 2, "3/2"])
MILD = bc.spin_model([[9 + (s * t + s + t) % 3 for t in range(9)] for s in range(9)], range(1, 10))
LINE = bc.periodic_graph(1, [(0, 0, (1,)), (0, 0, (2,))])
SETTINGS = {
    "seven": (bc.colourings(7), "2x2", "square", (4, 5)),
    "six": (bc.colourings(6), "2x3", "square", (4, 6)),
    "single": (bc.potts(4, "3/2", 2), "1x1", "square", (3, 3)),
    "ising": (bc.ising("3/2", "2/3"), "3x3", "square", (6, 6)),
    "listed": (bc.ising(2, 3), "2x2", "square", (4, 4)),
    "domino": (UNEVEN, "1x2", "square", (3, 4)),
    "hard-core": (bc.hard_core(2), "2x2", "triangular", (4, 4)),
    "uneven": (UNEVEN, "2x3", "square", (4, 6)),
    "mild": (MILD, "2x2", "triangular", (4, 4)),
    "bent": (UNEVEN, "0,0 0,1 1,0", "square", (6, 6)),
    "apart": (UNEVEN, "-1,2 1,3", "square", (6, 4)),
    "hexagonal": (bc.colourings(5), "1x2", "hexagonal", (3, 4)),
    "kagome": (UNEVEN, "1x2", "kagome", (3, 4)),
    "cubic": (bc.potts(3, "1/2"), "2x2x2", "cubic", (4, 4, 4)),
    "line": (UNEVEN, "4", LINE, (8,)),
    "most": (bc.colourings(64), "1x2", "square", (3, 4)),
}
everywhere = pytest.mark.parametrize(
    ("name", "boundary"), list(itertools.product(SETTINGS, ["torus", "free"]))
)


def setting(name, boundary="torus", criterion="influence"):
    model, block, lattice, shape = SETTINGS[name]
    stated = {"lattice": lattice, "boundary": boundary, "criterion": criterion}
    return bc.state_problem(model, block, **stated), shape


def scrambled(chain, seed=0):
    spins = chain.region.filled(0)
    inside = chain.region.inside(spins)
    inside[...] = np.random.default_rng(seed).integers(
        chain.problem.task.model.q, size=inside.shape
    )
    return spins


def moves_of(chain, **changes):
    """The compiled moves of the first block, drawn in another way."""
    vars(chain.draws[0]).update(changes)
    return Moves(chain.draws[0], chain.footprints[0], chain.places, chain.is_random)


def theorem_of(problem):
    return problem.criterion.theorem(problem.task, [Fraction(0)], "")


def blocks_of(chain):
    """For each place: the indices of its block sites in the region, and their coordinates."""
    region, blocks = chain.region, chain.problem.task.blocks
    numbers = np.arange(region.size)
    site_at = {int(index): site for site, index in np.ndenumerate(region.inside(numbers))}
    for block, places in chain.phases:
        for place in places if len(places) else numbers[:: region.cell_size]:
            indices = chain.footprints[block].at(place)[: len(blocks[block])].tolist()
            kept = [index for index in indices if index in site_at]
            yield kept, [site_at[index] for index in kept]


@everywhere
@pytest.mark.parametrize("variant", ["default", "other", "coupled"])
def test_one_move_has_the_heat_bath_law(name, boundary, variant):
    problem, shape = setting(name, boundary)
    chain = Chain(
        problem, shape if boundary == "torus" else [s - 1 for s in shape], variant == "coupled"
    )
    other = {"tries": 0 if chain.draws[0].tries else 2, "thresholds": None}
    moves = moves_of(chain, **other) if variant == "other" else chain.runs[0]
    start, blocks = scrambled(chain), list(blocks_of(chain))
    for number in {0, len(blocks) - 1}:
        kept, sites = blocks[number]
        after = np.tile(start, (3000, 1))
        for turn, spins in enumerate(after):
            moves.run(spins, 3, number + turn * len(blocks), 1)
        assert (np.delete(after, kept, 1) == np.delete(start, kept)).all()
        law = law_of(problem, chain.region.shape, sites, chain.region.inside(start))
        assert p_value(after[:, kept], law) > 1e-4
        for axes in itertools.combinations(range(len(kept)), 2):
            others = tuple(set(range(len(kept))) - set(axes))
            assert p_value(after[:, kept][:, axes], law.sum(others)) > 1e-6


@everywhere
@pytest.mark.parametrize("tries", [0, 2, "default"])
def test_floating_point_gives_the_spins_of_exact_arithmetic(name, boundary, tries):
    chain = Chain(*setting(name, boundary))
    moves = chain.runs[0] if tries == "default" else moves_of(chain, tries=tries, thresholds=None)
    quick, slow = scrambled(chain), scrambled(chain)
    moves.run(quick, 4, 0, 20)
    draw = chain.draws[0]
    for move, (block, place) in enumerate(itertools.islice(chain.moves(20, None), 20)):
        indices = chain.footprints[block].at(place)
        for site, spin in draw.exact((4 + move * STRIDE) % 2**64, bytes(slow[indices])):
            slow[indices[site]] = spin
    assert (quick == slow).all()
    if draw.thresholds is None:  # with this margin, every choice is in doubt
        slow = scrambled(chain)
        moves_of(chain, margin=1).run(slow, 4, 0, 20)
    assert (quick == slow).all()


def stream_that_gives(word):
    """SplitMix64, backwards."""
    for shift, factor in [(31, 0x94D049BB133111EB), (27, 0xBF58476D1CE4E5B9), (30, 1)]:
        word = (word ^ word >> shift ^ word >> 2 * shift) * pow(factor, -1, 2**64) % 2**64
    return word


@pytest.mark.parametrize("is_listed", [False, True])
@pytest.mark.parametrize("activity", [2, 9, 10**17, 10**19 // 7, Fraction(1, 10**17)])
def test_a_number_beside_a_threshold_falls_on_its_true_side(activity, is_listed):
    chain = Chain(bc.state_problem(bc.spin_model([[1, 1], [1, 1]], [1, activity]), "1x1"), (3, 3))
    moves = chain.runs[0] if is_listed else moves_of(chain, thresholds=None)
    threshold = Fraction(2**64) // (1 + activity)
    for word in [threshold - 1, threshold + 1]:
        stream, spins = stream_that_gives(word), chain.region.filled(0)
        assert random_word(stream, 0) == word
        moves.run(spins, stream, 0, 1)
        assert spins.sum() == (word > threshold)


def test_further_digits_decide_what_the_first_leave_open():
    spins = [choose([3 * word + 1, 3 * (2**64 - word) - 1], word) for word in range(3000)]
    assert scipy.stats.binomtest(sum(spins), 3000, 2 / 3).pvalue > 1e-3


def test_an_interrupt_in_an_exact_move_is_not_lost():
    def interrupted(stream, footprint):
        raise KeyboardInterrupt

    chain = Chain(*setting("seven"))
    with pytest.raises(KeyboardInterrupt):
        moves_of(chain, margin=1, exact=interrupted).run(scrambled(chain), 0, 0, 100)


def test_five_colours_on_three_by_five_have_the_right_columns():
    problem = bc.state_problem(bc.colourings(5), "3x5")
    chain = Chain(problem, (6, 10))
    moves, start = chain.runs[0], scrambled(chain, 3)
    kept, sites = next(blocks_of(chain))
    after = np.tile(start, (6000, 1))
    for turn, spins in enumerate(after):
        moves.run(spins, 7, turn * chain.choices, 1)
    drawn, grid, differ = after[:, kept].reshape(-1, 3, 5), start.reshape(6, 10), 1 - np.eye(5)
    across = np.kron(np.kron(differ, differ), differ)
    columns = []
    for j in range(5):
        weight = differ[:, :, None] * differ[None]
        for i, (r, c, _) in enumerate(sites[j::5]):
            for y in [(r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)]:
                if (y[0] % 6, y[1] % 10, 0) not in sites:
                    weight = weight * (np.indices((5, 5, 5))[i] != grid[y[0] % 6, y[1] % 10])
        columns.append(weight.ravel())
    for j in range(5):
        left, right = np.ones(125), np.ones(125)
        for column in columns[:j]:
            left = (left * column) @ across
        for column in columns[:j:-1]:
            right = (right * column) @ across
        law = (left * columns[j] * right).reshape(5, 5, 5)
        assert p_value(drawn[:, :, j], law / law.sum()) > 1e-4


@everywhere
@pytest.mark.parametrize("criterion", ["influence", "random"])
def test_batches_equal_moves_made_one_by_one(name, boundary, criterion, monkeypatch):
    problem, shape = setting(name, boundary, criterion)
    chain = Chain(problem, [3 * side + 1 for side in shape])
    moves, expected = chain.runs[0], scrambled(chain)
    for move in range(600):
        moves.run(expected, 5, move, 1)
    for simd in ["portable", "avx2", "widest"]:
        monkeypatch.setenv("BLOCKCOUPLING_SIMD", simd)
        spins = scrambled(chain)
        moves.run(spins, 5, 0, 600)
        assert (spins == expected).all()
    assert chain.region.inside(expected).max() < problem.task.model.q
    assert ((expected == BLANK) == (scrambled(chain) == BLANK)).all()


@everywhere
def test_threads_change_nothing(name, boundary, monkeypatch):
    monkeypatch.setattr(chains, "THREAD_COST", 1)
    monkeypatch.setattr(chains, "CALL_COST", 3000)
    problem, shape = setting(name, boundary)
    chain = Chain(problem, (131, *shape[1:]))
    results = [scrambled(chain) for _ in range(3)]
    for workers, spins in enumerate(results, 1):
        chain.advance(spins, 9, range(3), workers)
    assert (results[0] == results[1]).all() and (results[0] == results[2]).all()
    assert_phases_commute(chain)


def assert_phases_commute(chain):
    present = np.flatnonzero(chain.region.filled(0) != BLANK)
    for block, places in chain.phases:
        size = len(chain.problem.task.blocks[block])
        footprints = np.array([chain.footprints[block].at(place) for place in places])
        visits = np.bincount(footprints.ravel())
        assert (visits[np.intersect1d(footprints[:, :size], present)] == 1).all()


@everywhere
def test_random_update_has_each_translate_once(name, boundary):
    problem, shape = setting(name, boundary, "random")
    shifts = np.ndindex(*shape)
    if boundary == "free":
        shifts = itertools.product(*(range(-4, side + 4) for side in shape))
    expected = [tuple(sites) for shift in shifts if (sites := translate(problem, shape, shift))]
    found = [tuple(sites) for _, sites in blocks_of(Chain(problem, shape))]
    assert Counter(found) == Counter(expected)
    assert len(found) == theorem_of(problem).translates(shape)


@pytest.mark.parametrize("boundary", ["torus", "free"])
def test_random_update_picks_translates_uniformly(boundary):
    # Spin 0 is so unlikely that the sites which change are those that were redrawn.
    model = bc.spin_model([[1, 1], [1, 1]], [1, 10**12])
    problem = bc.state_problem(
        model, "1x2", lattice="hexagonal", criterion="random", boundary=boundary
    )
    chain, seen = Chain(problem, (3, 5)), Counter()
    for move in range(4000):
        spins = chain.region.filled(0)
        chain.advance(spins, 11, range(move, move + 1))
        seen[tuple(np.flatnonzero(spins == 1))] += 1
    assert set(seen) == {tuple(sorted(kept)) for kept, _ in blocks_of(chain)}
    assert scipy.stats.chisquare(list(seen.values())).pvalue > 1e-3


@everywhere
def test_a_tiling_scan_is_the_stated_tiling(name, boundary):
    problem, shape = setting(name, boundary, "tiling")
    steps = theorem_of(problem).side_multiples
    shape = [
        2 * side * step + (boundary == "free") for side, step in zip(shape, steps, strict=True)
    ]
    found = [tuple(sites) for _, sites in blocks_of(Chain(problem, shape))]
    visits = Counter(itertools.chain(*found))
    assert len(visits) == np.prod(shape) * problem.task.lattice.cell_size
    assert set(visits.values()) == {1}
    for times in itertools.product(range(3), repeat=len(shape)):
        sites = translate(problem, shape, np.dot(times, problem.criterion.tiling))
        assert not sites or tuple(sites) in found


@pytest.mark.parametrize("block", ["2x3", "0,0 0,1 1,0", "0,0 0,1 0,2 1,0 1,2", "0,0 0,1 0,3"])
@pytest.mark.parametrize("boundary", ["torus", "free"])
def test_a_scan_covers_any_region_with_translates(block, boundary):
    problem, shape = bc.state_problem(UNEVEN, block, boundary=boundary), (7, 11)
    found = [sites for _, sites in blocks_of(Chain(problem, shape))]
    translates = [translate(problem, shape, s) for s in itertools.product(range(-3, 11), repeat=2)]
    assert all(sites in translates for sites in found)
    assert len(set(itertools.chain(*found))) == 77
    assert_phases_commute(Chain(problem, shape))


def test_weights_that_could_underflow_are_refused():
    Chain(bc.state_problem(bc.hard_core("1e-90"), "3x3"), (5, 5))
    with pytest.raises(bc.InputError, match="span more than"):
        Chain(bc.state_problem(bc.ising("1e90"), "3x3"), (5, 5))


@everywhere
def test_threads_keep_the_order_of_random_update(name, boundary, monkeypatch):
    for constant in ("THREAD_COST", "LEAST_SHARED_COST", "STRIP_BLOCKS"):
        monkeypatch.setattr(chains, constant, 1)
    problem, shape = setting(name, boundary, "random")
    chain = Chain(problem, (90, *(2 * side for side in shape[1:])))
    assert set(chain.runs[0].share(9, 0, 100, 3)) == {0, 1, 2, 3}
    results = [scrambled(chain) for _ in range(3)]
    for workers, spins in zip([1, 2, 5], results, strict=True):
        chain.advance(spins, 9, range(7, 700), workers)
    assert (results[0] == results[1]).all() and (results[0] == results[2]).all()
