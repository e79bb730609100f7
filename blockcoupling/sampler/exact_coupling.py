"""A coupling of two heat-bath moves that keeps within the certificate's bounds, in integers.

Path coupling promises one whose disagreement is at most the sum of the bounds at the boundary
sites that differ. The prover's transport solver finds it, for the two boundaries at hand.
"""

import random
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from blockcoupling.couplings.budgets import couple_within
from blockcoupling.couplings.difference import difference_between
from blockcoupling.couplings.spaces import Product
from blockcoupling.errors import RunError
from blockcoupling.gibbs.law import Table, alphabets_of
from blockcoupling.problem.forms import Bounds
from blockcoupling.sampler._chain import BLANK
from blockcoupling.sampler.chain import Chain
from blockcoupling.sampler.draw import choose, law_given
from blockcoupling.sampler.region import Spins


class ExactCoupling:
    def __init__(self, chain: Chain, bounds: Bounds, key: int) -> None:
        self.chain, self.bounds, self.random = chain, np.array(bounds), random.Random(key)

    def advance(self, one: Spins, two: Spins, steps: range) -> None:
        for block, place in self.chain.moves(len(steps), self.random):
            footprint = self.chain.footprints[block].at(place)
            new = self.move(block, one[footprint].tolist(), two[footprint].tolist())
            present = footprint[one[footprint] != BLANK][: len(new[0])]
            one[present], two[present] = new

    def move(self, block: int, first: list[int], second: list[int]) -> Table:
        """For each of two footprints, new spins for the block's sites that are not blank."""
        task = self.chain.problem.task
        mu, nu = (law_given(task.parts[block], spins) for spins in (first, second))
        alphabets = alphabets_of(mu, nu)
        table = mu.table(alphabets)
        start = end = self._choose(table.ravel().tolist())
        if (mu.fields != nu.fields).any():
            differ = np.not_equal(first, second)[len(mu.task.sites) :]
            budgets = self.bounds[task.geometry.block_positions[block]][differ].sum(axis=0)
            difference = difference_between(mu, nu, Product(task.model.q, alphabets))
            attempt = couple_within(difference, budgets[list(mu.sites) if task.by_site else [0]])
            if attempt.miss:
                raise RunError("the certificate is false: a move cannot keep within its bounds")
            source, target, amount = attempt.flows[self._choose(attempt.shares)].moves()
            staying = nu.table(alphabets).ravel().astype(object) * int(table.sum())
            # Mass that comes to a state stays or leaves in the proportions of nu and the flow.
            while way := self._choose([staying[end], *amount[source == end].tolist()]):
                end = int(target[source == end][way - 1])
        letters = np.unravel_index([start, end], table.shape)
        return np.transpose([alphabet[k] for alphabet, k in zip(alphabets, letters, strict=True)])

    def _choose(self, weights: Iterable[int | Fraction]) -> int:
        return choose(weights, self.random.getrandbits(64))
