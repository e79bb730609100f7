"""The best site weights for a pool of bad cases.

Under fixed couplings of some bad cases, each form is a load over its site's weight, and the loads
grow in proportion to the weights. The best weights are then those that equal their loads up to a
common factor, which power iteration finds.
"""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from blockcoupling.couplings.difference import difference_of
from blockcoupling.couplings.floors import Floor
from blockcoupling.couplings.kept import most_states
from blockcoupling.criteria.problem import Problem
from blockcoupling.gibbs.elimination import exact_distances
from blockcoupling.gibbs.law import Floats
from blockcoupling.gibbs.orbits import all_images, orbits_of
from blockcoupling.problem.numbers import coprime_integers
from blockcoupling.problem.task import Task

# The greatest weight is one of these; a larger one must gain a share of the value.
SMALL_TOPS = list(range(2, 49))
LARGE_TOPS = [100, 300, 1000]
ITERATIONS = 100
MAX_SOLVED_STATES = 1 << 15


class Pool:
    """For each position: the disagreement at each site, in each of the bad cases found so far."""

    def __init__(self, task: Task) -> None:
        self._vectors: list[set[tuple[float, ...]]] = [set() for _ in task.geometry.boundary]
        self.table = np.zeros((len(self._vectors), 1, len(task.sites)))
        # By position: how much more than these couplings the method is expected to prove.
        self.factors = np.ones(len(self._vectors))

    def costs(self, weights: Floats) -> Floats:
        """At each position, for the weights along the last axis."""
        # Unlike a matrix product, this adds in the same order on every processor.
        sums = (self.table * weights[..., None, None, :]).sum(axis=-1)
        return np.asarray(sums.max(axis=-1) * self.factors)

    def add(self, task: Task, floors: list[Floor]) -> None:
        """The cases of these floors, coupled for the task's weights."""
        images = {orbit.view: all_images(task, orbit) for orbit in orbits_of(task)}
        for floor in floors:
            shares = list(map(float, _disagreement(task, floor)))
            for image in images[floor.case.view]:
                at = dict(zip(image.sites, shares, strict=True))
                vector = tuple(at.get(j, 0.0) for j in range(len(task.sites)))
                self._vectors[image.view.position].add(vector)
        self.table = np.zeros((len(self.table), max(map(len, self._vectors)), len(task.sites)))
        for rows, vectors in zip(self.table, self._vectors, strict=True):
            rows[: len(vectors)] = sorted(vectors)


def _disagreement(task: Task, floor: Floor) -> tuple[Fraction, ...]:
    """Under an optimal coupling where that is cheap; the marginals' distances are close to it."""
    if task.by_site or most_states(task, floor.case.view) > MAX_SOLVED_STATES:
        return exact_distances(task, [floor.case])[0]
    difference = difference_of(task, floor.case)
    return difference.disagreement(difference.cheapest(floor.prices))


class Loads:
    """For each site: the least weight that keeps all its forms within 1, under a pool."""

    def __init__(self, problem: Problem, pool: Pool) -> None:
        task, self._pool = problem.task, pool
        self._by_site, self._leaders = task.by_site, problem.criterion.leaders(task)
        forms = list(dict.fromkeys(problem.criterion.forms(task)))
        self._sites = np.array([form.site for form in forms])
        self._shares = np.zeros((len(forms), len(task.geometry.boundary)))
        self._homes = np.zeros(self._shares.shape, dtype=np.intp)
        for number, form in enumerate(forms):
            for position, home, share in form.terms:
                self._shares[number, position] += share
                self._homes[number, position] = home

    def __call__(self, weights: Floats) -> Floats:
        if self._by_site:
            bounds = self._pool.table.max(axis=1).T[self._sites] * weights[self._homes]
        else:
            bounds = self._pool.costs(weights)
        loads = np.zeros(len(weights))
        np.maximum.at(loads, self._sites, (self._shares * bounds).sum(axis=1))
        return loads[self._leaders]

    def value(self, weights: Floats) -> float:
        return float((self(weights) / weights).max())


def balanced(loads: Callable[[Floats], Floats], weights: Floats, top: int, steps: int) -> Floats:
    """Damped power iteration along the last axis, with no weight below the greatest over `top`."""
    for _ in range(steps):
        wanted = loads(weights)
        weights = weights + wanted / np.maximum(wanted.max(axis=-1, keepdims=True), 1e-300)
        weights = np.maximum(weights / weights.max(axis=-1, keepdims=True), 1 / top)
    return weights


def whole_weights(loads: Loads, size: int) -> tuple[Fraction, ...]:
    """The smallest whole numbers that are about as good as any."""
    best = np.ones(size)
    value = loads.value(best)
    for tops, worthwhile in [(SMALL_TOPS, 2e-4), *(([top], 2e-3) for top in LARGE_TOPS)]:
        weights = balanced(loads, np.ones(size), max(tops), ITERATIONS)
        for top in tops:
            rounded = np.maximum(1, np.round(weights * top + 1e-4))
            if (trial := loads.value(rounded)) < value * (1 - worthwhile):
                best, value = rounded, trial
    return tuple(map(Fraction, coprime_integers(map(int, best))))
