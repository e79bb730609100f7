"""The stated theorems against real two-spin chains on small tori and rectangles."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import blockcoupling as bc
from blockcoupling.problem.periods import residue
from blockcoupling.transport import hamming_flow


class Region:
    """A torus or rectangle with a theorem's blocks and weights. Laws have an axis a site."""

    def __init__(self, problem, shape):
        self.problem, self.shape = problem, shape
        self.sites = list(itertools.product(*map(range, (*shape, problem.task.lattice.cell_size))))
        self.rank = len(self.sites)
        self.gibbs = np.ones((2,) * self.rank)
        spins = np.indices(self.gibbs.shape, sparse=True)
        matrix, activity = (
            np.array(x, float)
            for x in (problem.task.model.interaction, problem.task.model.activity)
        )
        for i, site in enumerate(self.sites):
            self.gibbs = self.gibbs * activity[spins[i]]
            for j in self.placed(problem.task.lattice.neighbours(site)):
                # A tiny weight stands in for zero, so that improper states can move too.
                self.gibbs = self.gibbs * (matrix[spins[i], spins[j]] + 1e-14 if i < j else 1)

        def place(site):
            return residue(site, problem.criterion.tiling) if problem.criterion.tiling else site[-1]

        weight = dict(zip(map(place, problem.task.sites), problem.task.weights, strict=True))
        self.weights = [int(weight[place(site)]) for site in self.sites]
        margin = 4 * (problem.task.boundary == "free")
        self.blocks = []
        for shift in itertools.product(*(range(-margin, side + margin) for side in shape)):
            if not problem.criterion.tiling or not any(place((*shift, 0))):
                moved = [
                    (*map(sum, zip(x, shift, strict=False)), x[-1]) for x in problem.task.sites
                ]
                self.blocks += filter(None, [self.placed(moved)])

    def placed(self, sites):
        if self.problem.task.boundary == "torus":
            sites = [(*map(int.__mod__, x, self.shape), x[-1]) for x in sites]
        return tuple(self.sites.index(x) for x in sites if x in self.sites)

    def move(self, law, block):
        return law.sum(block, keepdims=True) * self.gibbs / self.gibbs.sum(block, keepdims=True)

    def step(self, law):
        if self.problem.criterion.name == "random":
            return sum(self.move(law, block) for block in self.blocks) / len(self.blocks)
        for block in self.blocks:
            law = self.move(law, block)
        return law

    def point(self, spins):
        law = np.zeros(self.gibbs.shape)
        law[tuple(spins)] = 1
        return law

    def distance(self, signed, weights):
        """The optimal transport cost, to about twelve places."""
        masses = np.round(signed * 2**55).astype(np.int64)
        masses.flat[0] -= masses.sum()
        return hamming_flow(masses, weights).cost / 2**55


SETTINGS = [
    (bc.ising("3/2"), "1x2", "square", "torus", None, (3, 4)),
    (bc.ising("7/4", "5/4"), "2x2", "square", "free", None, (3, 4)),
    (bc.hard_core("1/4"), "0,0 0,1 1,0", "square", "free", None, (3, 3)),
    (bc.ising("2/3"), "1x1", "hexagonal", "free", "2,3", (2, 3)),
    (bc.ising("5/4"), "0,0,0 0,0,1 0,1,0", "hexagonal", "free", None, (2, 2)),
    (bc.ising("5/4"), "1x2", "triangular", "torus", None, (3, 4)),
    (bc.ising("4/3"), "1x3", "square", "free", "2,3,2", (3, 4)),
    (bc.ising("3/2"), "1x1", "kagome", "free", None, (2, 2)),
]


def settings():
    for (model, block, lattice, boundary, weights, shape), criterion in itertools.product(
        SETTINGS, ["influence", "tiling", "random"]
    ):
        if criterion == "random" and lattice == "square":
            weights = None
        if criterion != "tiling" or "0,0,0" not in block:
            yield model, block, lattice, boundary, weights, shape, criterion


@pytest.mark.parametrize(
    ("model", "block", "lattice", "boundary", "weights", "shape", "criterion"), list(settings())
)
def test_real_chains_contract_as_fast_as_stated(
    model, block, lattice, boundary, weights, shape, criterion
):
    options = {"lattice": lattice, "boundary": boundary, "weights": weights, "criterion": criterion}
    result = bc.verify(model, block, exact=True, **options)
    theorem, problem, value = result.theorem, result.problem, float(result.upper)
    if not theorem.covers(shape):
        with pytest.raises(bc.InputError, match="so not on"):
            result.mixing_time(shape=shape)
        return
    region, rng = Region(problem, shape), np.random.default_rng(0)
    weights = np.array(region.weights)
    starts = [
        np.zeros(region.rank, int),
        np.ones(region.rank, int),
        rng.integers(2, size=region.rank),
    ]
    if criterion == "random":
        assert len(region.blocks) == theorem.translates(shape)
        rate = 1 - float(theorem.gain) / len(region.blocks)
        for start, site in itertools.product(starts, range(region.rank)):
            signed = region.point(start) - region.point(start ^ (np.arange(region.rank) == site))
            assert region.distance(region.step(signed), weights) <= rate * weights[site] + 1e-9
    for start in starts:
        law = region.point(start)
        signed = region.step(law - region.point(1 - start))
        if criterion == "influence":
            for site, unit in enumerate(np.eye(region.rank, dtype=int)):
                assert region.distance(signed, unit) <= value * weights[site] / weights.min() + 1e-9
        elif criterion == "tiling":
            assert region.distance(signed, weights) <= value * weights.sum() + 1e-9
        for _ in range(result.mixing_time(shape=shape, epsilon=0.01)):
            law = region.step(law)
        assert abs(law - region.gibbs / region.gibbs.sum()).sum() / 2 <= 0.01


def test_hexagonal_torus():
    result = bc.verify(bc.ising(2), "1x1", lattice="hexagonal", criterion="random", exact=True)
    region = Region(result.problem, (3, 3))
    assert result.theorem.covers((3, 3))
    rate = 1 - float(result.theorem.gain) / len(region.blocks)
    start = np.random.default_rng(1).integers(2, size=18)
    signed = region.point(start) - region.point(start ^ (np.arange(18) == 1))
    assert region.distance(region.step(signed), [1] * 18) <= rate + 1e-9


def test_mixing_times_follow_the_formulas():
    seven = bc.verify(bc.colourings(7), exact=True)
    expected = math.log(10_000 / 0.01) / -math.log(seven.upper)
    assert seven.mixing_time(n=10_000, epsilon=0.01) == math.ceil(expected)
    assert "ceil(7.169 ln(n/eps))" in seven.statement
    tiled = bc.verify(bc.colourings(7), criterion="tiling")
    gamma = Fraction(133, 180)
    expected = math.log(400 / (1 - gamma) / 0.25) / -math.log(gamma)
    assert tiled.mixing_time(shape=(20, 20)) == math.ceil(expected)
    assert not tiled.theorem.covers((21, 20)) and not tiled.theorem.covers((2, 20))
    at_random = bc.verify(bc.colourings(7), criterion="random")
    assert at_random.mixing_time(400) == math.ceil(400 * math.log(1600) / (4 * (1 - gamma)))


def test_edge_values_of_the_rate():
    assert bc.verify(bc.ising(1)).mixing_time(100) == 1
    half = bc.verify(bc.colourings(12), "1x1")
    assert (half.upper, half.mixing_time(16, "1/4")) == (Fraction(1, 2), 6)
    with pytest.raises(bc.InputError, match="refuted"):
        bc.verify(bc.colourings(6)).mixing_time(100)
