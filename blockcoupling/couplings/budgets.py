"""One coupling of one case within all its budgets at once, or a proof that there is none."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from blockcoupling.couplings.difference import Difference
from blockcoupling.couplings.floors import measures_on, prices_on
from blockcoupling.couplings.simplex import minimise
from blockcoupling.errors import RunError
from blockcoupling.problem.numbers import coprime_integers
from blockcoupling.transport import MAX_WEIGHT, HammingFlow

COARSE_PRICE = 24


class Miss(NamedTuple):
    """A floor without its case."""

    prices: tuple[int, ...]
    value: Fraction
    by_flow: bool


@dataclass(frozen=True)
class Attempt:
    """The best mixture of flows, whose shares sum to 1. `miss` is set if no coupling will do."""

    flows: Sequence[HammingFlow]
    shares: Sequence[Fraction]
    miss: Miss | None = None


def couple_within(difference: Difference, budgets: Sequence[Fraction]) -> Attempt:
    """`budgets` has a number for each measure that does not vanish on the laws' sites."""
    task, sites = difference.task, difference.sites
    if task.by_site:
        return _couple_site_by_site(difference, budgets)
    (prices,), (weights,) = prices_on(task, sites), measures_on(task, sites)
    flow = difference.cheapest(prices)
    cost = difference.cost(prices, flow)
    missed = cost * weights[0] / prices[0] > budgets[0]
    return Attempt([flow], [Fraction(1)], Miss(prices, cost, by_flow=True) if missed else None)


def _couple_site_by_site(difference: Difference, budgets: Sequence[Fraction]) -> Attempt:
    """Column generation: an LP mixes the flows so far, and its prices ask for the next one.

    The LP finds the prices under which the budgets cost least, while each flow costs at least 1.
    If the budgets then cost 1 or more, its duals mix the flows within them.
    """
    kept, summed = difference.kept, difference.summed
    least = min((budgets[j] for j in kept if budgets[j]), default=Fraction(1))
    prices = _rounded([least / max(least, budget) for budget in budgets], COARSE_PRICE)
    flows = [difference.cheapest(prices)]
    if summed is not None and difference.summed_distance > budgets[summed]:
        unit = tuple(int(j == summed) for j in range(len(budgets)))
        return Attempt(flows, [Fraction(1)], Miss(unit, difference.summed_distance, by_flow=False))
    room = {j: budgets[j] * difference.scale for j in kept}
    while not all(map(operator.le, flows[-1].site_flow, room.values())):
        rows = [(dict(zip(kept, flow.site_flow, strict=True)), 1) for flow in flows]
        best = minimise(room, rows)
        total = sum(best.duals)
        shares = [dual / total if total else Fraction(1, len(flows)) for dual in best.duals]
        if best.value >= 1:
            return Attempt(flows, shares)
        wanted = [best.point.get(j, Fraction(0)) for j in range(len(budgets))]
        for prices in _approximations(wanted):
            flow = difference.cheapest(prices)
            if sum(wanted[j] * moved for j, moved in zip(room, flow.site_flow, strict=True)) < 1:
                flows.append(flow)
                break
        else:
            # No flow improves on the mixture, so these prices are a facet of what is possible.
            cost = difference.cost(prices, flow)
            if cost <= sum(map(operator.mul, prices, budgets)):
                raise RunError("a case is too close to its budgets to decide; use --target")
            return Attempt(flows, shares, Miss(prices, cost, by_flow=True))
    return Attempt(flows[-1:], [Fraction(1)])


def _approximations(prices: Sequence[Fraction]) -> Iterator[tuple[int, ...]]:
    """Small prices first, since the solver needs a phase for each distinct path cost."""
    exact = coprime_integers(prices)
    if max(exact) > COARSE_PRICE:
        yield _rounded(prices, COARSE_PRICE)
    yield exact if max(exact) <= MAX_WEIGHT else _rounded(prices, MAX_WEIGHT)


def _rounded(prices: Sequence[Fraction], top: int) -> tuple[int, ...]:
    """Never zero, or the solver would move a free site more than it has to."""
    return tuple(max(1, math.ceil(price * top / max(prices))) for price in prices)
