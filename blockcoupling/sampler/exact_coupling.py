"""A coupling of two heat-bath moves that keeps within the certificate's budgets, in integers.

Path coupling promises one whose disagreement is at most the sum of the budgets of the boundary
sites that differ. The prover's transport solver finds it, for the two boundaries at hand.
"""

import bisect
import itertools
import math
import random
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from blockcoupling.problem.views import Case, View
from blockcoupling.couplings.budgets import couple_within
from blockcoupling.couplings.difference import Difference, KeptSpace
from blockcoupling.gibbs.law import Table, along, integer_matrix, integer_type
from blockcoupling.errors import RunError
from blockcoupling.problem.problem import Budgets, Problem
from blockcoupling.sampler._chain import BLANK
from blockcoupling.sampler.chain import Chain
from blockcoupling.sampler.region import Spins
from blockcoupling.transport import HammingFlow

State = tuple[int, ...]


class _WholeSpace(KeptSpace):
    """No site can be summed out when several boundary sites differ."""

    def __init__(self, problem: Problem, view: View) -> None:
        super().__init__(problem, view)
        self.summed, self.kept = None, tuple(range(len(view.sites)))


class ExactCoupling:
    def __init__(self, chain: Chain, budgets: Budgets, key: int) -> None:
        self.problem, self.region, self.budgets = chain.problem, chain.region, budgets
        self.per_step, self.random = chain.moves_per_step, random.Random(key)

    def advance(self, one: Spins, two: Spins, steps: range) -> None:
        region, size = self.region, len(self.problem.sites)
        for move in range(steps.start * self.per_step, steps.stop * self.per_step):
            number = self.random.randrange(region.count) if region.is_random else move
            footprint = region.footprint(number % region.count)
            sites = np.flatnonzero(one[footprint[:size]] != BLANK)
            boundaries = one[footprint[size:]].tolist(), two[footprint[size:]].tolist()
            one[footprint[sites]], two[footprint[sites]] = self.move(sites.tolist(), *boundaries)

    def move(self, sites: list[int], first: list[int], second: list[int]) -> tuple[State, State]:
        """New spins for these block sites, under each of two boundaries."""
        problem, touches = self.problem, self.problem.geometry.touches
        seen = [z for z, spin in enumerate(first) if spin != BLANK and {*touches[z]} & {*sites}]
        differing = [z for z in seen if first[z] != second[z]]
        alphabets, mu, nu = self._laws(sites, seen, first, second)
        x = y = tuple(map(int, np.unravel_index(self._choose(mu.ravel().tolist()), mu.shape)))
        if differing:
            totals = int(mu.sum()), int(nu.sum())
            kind = integer_type(math.prod(totals))
            mu, nu = mu.astype(kind) * totals[1], nu.astype(kind) * totals[0]
            z = differing[0]
            case = Case(View((*sites,), (*seen,), z), (first[z], second[z]), (*first,))
            space = _WholeSpace(problem, case.view)
            difference = Difference(space, case, alphabets, mu - nu, math.prod(totals), Fraction(0))
            measures = sites if problem.criterion == "influence" else [0]
            budgets = [sum((self.budgets[z][k] for z in differing), Fraction(0)) for k in measures]
            attempt = couple_within(difference, budgets)
            if attempt.cut:
                raise RunError("the certificate is false: a move cannot keep within its bounds")
            scale = math.lcm(*(share.denominator for share in attempt.shares))
            flow = attempt.flows[self._choose(int(share * scale) for share in attempt.shares)]
            y = self._follow(flow, nu, x)
        one, two = (tuple(int(a[i]) for a, i in zip(alphabets, s, strict=True)) for s in (x, y))
        return one, two

    def _laws(
        self, sites: list[int], seen: list[int], *boundaries: list[int]
    ) -> tuple[tuple[Table, ...], Table, Table]:
        """Unnormalised, over the spins that either boundary allows."""
        model, geometry = self.problem.model, self.problem.geometry
        matrix, rank = integer_matrix(model), len(sites)
        fields = np.empty((2, len(self.problem.sites), model.q), object)
        fields[:] = model.integer_activity
        for (which, spins), z in itertools.product(enumerate(boundaries), seen):
            fields[which, list(geometry.touches[z])] *= matrix[spins[z]]
        fields = fields[:, sites]
        edges = [[*map(sites.index, edge)] for edge in geometry.edges if {*edge} <= {*sites}]
        kind = integer_type(math.prod(fields.sum(axis=(0, 2))) * matrix.max() ** len(edges))
        alphabets = tuple(map(np.flatnonzero, fields.sum(axis=0)))
        laws = np.ones((2,) + (1,) * rank, kind)
        for axis, alphabet in enumerate(alphabets, 1):
            laws = laws * along(fields[:, axis - 1, alphabet].astype(kind), (0, axis), rank + 1)
        for i, j in edges:
            factor = matrix[np.ix_(alphabets[i], alphabets[j])].astype(kind)
            laws = laws * along(factor, (i + 1, j + 1), rank + 1)
        return alphabets, laws[0], laws[1]

    def _follow(self, flow: HammingFlow, nu: Table, state: State) -> State:
        """Mass that comes to a state stays or leaves in the proportions of `nu` and the flow."""
        source, target, amount = flow.moves()
        at = int(np.ravel_multi_index(state, nu.shape))
        while True:
            leaving = np.flatnonzero(source == at)
            choice = self._choose([*amount[leaving].tolist(), int(nu.flat[at])])
            if choice == len(leaving):
                return tuple(map(int, np.unravel_index(at, nu.shape)))
            at = int(target[leaving[choice]])

    def _choose(self, weights: Iterable[int]) -> int:
        sums = list(itertools.accumulate(weights))
        return bisect.bisect(sums, self.random.randrange(sums[-1]))
