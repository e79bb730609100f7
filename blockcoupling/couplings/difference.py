"""The exact difference of two laws, with the touched site summed out where possible."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from blockcoupling.gibbs.law import (
    Alphabets,
    BlockLaw,
    Table,
    alphabets_of,
    edge_table,
    integer_matrix,
    integer_type,
    laws_of,
)
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case, ViewGraph, graph_of
from blockcoupling.transport import HammingFlow, hamming_flow


@dataclass(frozen=True, eq=False)
class Difference:
    """`masses / scale` is mu - nu on the kept sites, over the spins that the boundaries allow.

    `summed` and `kept` are places in `sites`, and prices are given for all of `sites`.
    """

    task: Task
    sites: tuple[int, ...]
    alphabets: Alphabets
    masses: Table
    scale: int
    summed: int | None = None
    summed_distance: Fraction = Fraction(0)

    @property
    def kept(self) -> list[int]:
        return [j for j in range(len(self.sites)) if j != self.summed]

    def cheapest(self, prices: Sequence[int]) -> HammingFlow:
        return hamming_flow(self.masses, [prices[j] for j in self.kept])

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
        return difference_between(mu, nu)
    return _summed_difference(mu, nu, graph, graph.summed)


def difference_between(mu: BlockLaw, nu: BlockLaw) -> Difference:
    """For any two laws on the same sites. Nothing is summed out."""
    alphabets = alphabets_of(mu, nu)
    one, two = mu.table(alphabets), nu.table(alphabets)
    first, second = int(one.sum()), int(two.sum())
    wide = integer_type(first * second)
    masses = one.astype(wide) * second - two.astype(wide) * first
    return Difference(mu.task, mu.sites, alphabets, masses, first * second)


def _summed_difference(mu: BlockLaw, nu: BlockLaw, graph: ViewGraph, summed: int) -> Difference:
    """The laws differ only in the summed site's field, so they share the weights of the rest."""
    task, rank = mu.task, len(graph.kept)
    rest = replace(mu, sites=tuple(mu.sites[j] for j in graph.kept))
    kind = integer_type(max(mu.weight_bound, nu.weight_bound))
    alphabets = alphabets_of(rest)
    common = rest.table(alphabets).astype(kind, copy=False)
    # The edges from the summed site, on a last axis, to the near ones.
    star = [(axis, rank) for axis in graph.near_axes]
    matrix = integer_matrix(task.model).astype(kind)
    links = edge_table(matrix, star, [*alphabets, np.arange(len(matrix))])
    links = np.broadcast_to(links, (*links.shape[:-1], len(matrix)))
    far = tuple(axis for axis in range(rank) if axis not in graph.near_axes)
    reach = np.dot(np.ravel(common.sum(axis=far)), links.reshape(-1, len(matrix))).astype(object)
    first, second = (int(law.fields[summed].dot(reach)) for law in (mu, nu))
    gaps = mu.fields[summed] * second - nu.fields[summed] * first
    # The sums over `links` include states of weight zero, which no partition function bounds.
    wide = integer_type(max(first * second, int(np.abs(gaps).sum()) * int(links.max())))
    wide = object if kind is object else wide
    masses = np.asarray(common.astype(wide) * np.dot(links.astype(wide), gaps.astype(wide)), wide)
    distance = Fraction(np.abs(gaps).dot(reach), 2 * first * second)
    return Difference(task, mu.sites, alphabets, masses, first * second, summed, distance)
