"""The cases of one two-spin view, whose marginals' distances must meet the budgets."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from math import inf, lcm
from typing import Any

import numpy as np

from blockcoupling.checker.classes import Classes, Indices, pair_bundle, spins_of
from blockcoupling.checker.families import Budgets
from blockcoupling.checker.methods.monotone import _distances
from blockcoupling.checker.methods.monotone.halves import Halves
from blockcoupling.checker.reading import Rejected, require
from blockcoupling.checker.statement import View
from blockcoupling.checker.states import ROUNDOFF

Choice = tuple[tuple[int, ...], tuple[int, ...]]  # the options of each half's bundles


def _attraction(view: View) -> int:
    (low, mixed), (_, high) = view.problem.model.interaction
    return low * high - mixed**2


def is_bipartite(view: View) -> bool:
    """For the view's sites with the position, which is the vertex -1."""
    near = [*view.neighbours, view.touched]
    side: dict[int, bool] = {}
    for root in range(-1, len(view.sites)):  # the position first: only its own list has its edges
        waiting = [] if root in side else [(root, False)]
        while waiting:
            j, wanted = waiting.pop()
            if j not in side:
                side[j] = wanted
                waiting += [(other, not wanted) for other in near[j]]
            elif side[j] != wanted:
                return False
    return True


def require_attractive(view: View) -> None:
    require(view.problem.model.q == 2, "the method monotone needs exactly two spins")
    require(
        _attraction(view) >= 0 or is_bipartite(view),
        f"position {view.position} is not attractive: the model repels, and there is an odd cycle",
    )


def _mask(sites: Iterable[int]) -> int:
    return sum(1 << j for j in sites)


def _reach(view: View, loose: Indices) -> tuple[Indices, Indices]:
    """For each bit mask of sites: those of them that the position reaches through such sites, and
    all sites next to these or to the position.
    """
    near = np.full_like(loose, _mask(view.touched))
    reached = np.zeros_like(loose)
    while anywhere := int(np.bitwise_or.reduce(new := near & loose & ~reached)):
        reached |= new
        for j, neighbours in enumerate(view.neighbours):
            if anywhere >> j & 1:
                near |= (new >> j & 1) * _mask(neighbours)
    return reached, near


class Marginals:
    def __init__(self, view: View, budgets: Budgets) -> None:
        self._view, self._every = view, _mask(range(len(view.sites)))
        self.halves = halves = Halves(view)
        self._outer = halves.left.outer + halves.right.outer
        self.inner = halves.left.inner + halves.right.inner
        self.units = Classes([pair_bundle(view.problem.model), *self._outer])

        # The distance is exactly 0 where no path leads, or if the edges' weights are products.
        # Such sites are left out, or a budget of 0 would send every case to exact arithmetic.
        felt = int(_reach(view, np.array([self._every]))[0][0]) if _attraction(view) else 0
        margin = 5 * (halves.roundings + len(view.sites) + 2) * ROUNDOFF
        self._caps, self._shares = np.full(len(view.sites), inf), np.zeros(len(view.sites))
        self._total = inf
        self._exact: list[tuple[dict[int, int], Fraction]] = []  # whole weights, and their budget
        for measure, budget in budgets.items():
            scale = lcm(*(w.denominator for w in measure))
            weights = {i: int(measure[j] * scale) for i, j in enumerate(halves.sites) if measure[j]}
            self._exact.append((weights, budget * scale))
            counted = {i: w for i, w in weights.items() if felt >> halves.sites[i] & 1}
            if total := sum(counted.values()):
                cap = float(min(budget * scale / total, Fraction(2)) - margin)
                if len(counted) == 1:
                    self._caps[list(counted)] = cap
                else:  # so this is the only measure
                    self._shares[list(counted)] = [w / total for w in counted.values()]
                    self._total = cap

    def settled(self, unit: Sequence[int]) -> Any:
        """By the choices for each half's inner bundles, whether floating point settles the case."""
        split = len(self.halves.left.outer)
        left, right = self.halves.rounded(unit[:split], unit[split:])
        settled = np.zeros((left.shape[-1], right.shape[-1]), dtype=np.uint8)
        _distances.settle(left, right, self._caps, self._shares, self._total, settled)
        return settled

    def distinct(self, unit: Sequence[int], choices: Indices) -> Iterator[Choice]:
        """Cases that have all the distances of these choices.

        Sites whose spin the boundary forces shield the position from what lies behind them. Inner
        bundles that touch only such hidden sites change no distance, so they take option 0.
        """
        sizes = [1, *(len(bundle.options.vectors) for bundle in self.inner)]
        inner = np.unravel_index(choices, sizes)[1:]
        loose = np.full_like(choices, self._every)
        options: list[Any] = [*unit, *inner]
        for bundle, option in zip(self._outer + self.inner, options, strict=True):
            forced = np.array(
                [0 if all(v) else _mask(bundle.sites) for v in bundle.options.vectors]
            )
            loose &= ~forced[option]
        _, near = _reach(self._view, loose)
        kept = np.zeros_like(choices)
        for bundle, size, option in zip(self.inner, sizes[1:], inner, strict=True):
            kept = kept * size + option * (near & _mask(bundle.sites) != 0)
        outer_split, inner_split = len(self.halves.left.outer), len(self.halves.left.inner)
        for found in np.transpose(np.unravel_index(np.unique(kept), sizes)):
            row = found[1:].tolist()
            yield (
                (*unit[:outer_split], *row[:inner_split]),
                (*unit[outer_split:], *row[inner_split:]),
            )

    def _check_exactly(self, choice: Choice) -> None:
        mu, nu = self.halves.exact(*choice)
        gaps, scale = abs(mu[1:] * nu[0] - nu[1:] * mu[0]).tolist(), mu[0] * nu[0]
        for weights, budget in self._exact:
            cost = sum(w * gaps[i] for i, w in weights.items())
            if not scale or cost * budget.denominator > budget.numerator * scale:
                bundles = self.halves.left.bundles + self.halves.right.bundles
                case = self._view.describe(spins_of(bundles, choice[0] + choice[1]))
                raise Rejected(f"the marginals exceed the upper bound {case}")

    def check(self, units: Indices) -> tuple[int, int]:
        checked = 0
        for unit in units[:, 1:].tolist():
            settled = self.settled(unit)
            for choice in self.distinct(unit, np.flatnonzero(settled == 0)):
                self._check_exactly(choice)
            checked += settled.size
        return checked, 0
