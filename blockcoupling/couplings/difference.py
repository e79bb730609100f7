"""The exact difference of two laws, with the touched site summed out where possible."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from blockcoupling.couplings.spaces import Space, space_of
from blockcoupling.gibbs.law import (
    BlockLaw,
    Table,
    alphabets_of,
    integer_matrix,
    integer_type,
    laws_of,
)
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case, ViewGraph, graph_of
from blockcoupling.transport import HammingFlow


@dataclass(frozen=True, eq=False)
class Difference:
    """`masses / scale` is mu - nu on the kept sites, for the states of `space`.

    `summed` and `kept` are places in `sites`, and prices are given for all of `sites`.
    """

    task: Task
    sites: tuple[int, ...]
    space: Space
    masses: Table
    scale: int
    summed: int | None = None
    summed_distance: Fraction = Fraction(0)

    @property
    def kept(self) -> list[int]:
        return [j for j in range(len(self.sites)) if j != self.summed]

    def cheapest(self, prices: Sequence[int]) -> HammingFlow:
        return self.space.cheapest(self.masses, [prices[j] for j in self.kept])

    def disagreement(self, flow: HammingFlow) -> tuple[Fraction, ...]:
        """At each site, under the coupling that a flow gives."""
        shares = [Fraction(moved, self.scale) for moved in flow.site_flow]
        if self.summed is not None:
            shares.insert(self.summed, self.summed_distance)
        return tuple(shares)

    def cost(self, prices: Sequence[int], flow: HammingFlow) -> Fraction:
        """Of that coupling, for a flow that was solved at these prices."""
        own = 0 if self.summed is None else prices[self.summed] * self.summed_distance
        return Fraction(flow.cost, self.scale) + own


def difference_of(task: Task, case: Case) -> Difference:
    mu, nu = laws_of(task, case)
    graph = graph_of(task, case.view)
    if graph.summed is None:
        return difference_between(mu, nu, space_of(mu, alphabets_of(mu, nu), (mu, nu)))
    return _summed_difference(mu, nu, graph, graph.summed)


def difference_between(mu: BlockLaw, nu: BlockLaw, space: Space) -> Difference:
    """For any two laws on the same sites. Nothing is summed out."""
    one, two = space.weights(mu), space.weights(nu)
    first, second = int(one.sum()), int(two.sum())
    wide = integer_type(first * second)
    masses = one.astype(wide) * second - two.astype(wide) * first
    return Difference(mu.task, mu.sites, space, masses, first * second)


def _summed_difference(mu: BlockLaw, nu: BlockLaw, graph: ViewGraph, summed: int) -> Difference:
    """The laws differ only in the summed site's field, so they share the weights of the rest."""
    task = mu.task
    rest = replace(mu, sites=tuple(mu.sites[j] for j in graph.kept))
    kind = integer_type(max(mu.weight_bound, nu.weight_bound))
    space = space_of(rest, alphabets_of(rest), (mu, nu))
    common = np.asarray(space.weights(rest)).astype(kind, copy=False)
    near, matrix = space.patterns(common, graph.near_axes), integer_matrix(task.model).astype(kind)
    # The edges from the near sites to the summed one, whose spin is on the last axis.
    links = math.prod((matrix[spins] for spins in near.spins), start=np.ones_like(matrix[:1]))
    reach = np.dot(near.totals, links).astype(object)
    first, second = (int(law.fields[summed].dot(reach)) for law in (mu, nu))
    gaps = mu.fields[summed] * second - nu.fields[summed] * first
    # The sums over `links` include states of weight zero, which no partition function bounds.
    wide = integer_type(max(first * second, int(np.abs(gaps).sum()) * int(links.max())))
    wide = object if kind is object else wide
    factors = near.spread(np.dot(links.astype(wide), gaps.astype(wide)))
    masses = np.asarray(common.astype(wide) * factors, wide)
    distance = Fraction(np.abs(gaps).dot(reach), 2 * first * second)
    return Difference(task, mu.sites, space, masses, first * second, summed, distance)
