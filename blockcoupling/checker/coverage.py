"""The guard against a missed case. Canonical choices that differ lie in different orbits,
so they leave out no case if the sizes of their orbits add up to the number of all cases.
"""

from math import prod

import numpy as np

from blockcoupling.checker.classes import ALL_TIED, Bundle, Indices
from blockcoupling.checker.model import Model
from blockcoupling.checker.statement import View
from blockcoupling.errors import RunError


def guard(holds: object, fault: str) -> None:
    if not holds:  # a fault of the checker or a journal, which says nothing about the claim
        raise RunError(f"the check did not cover every case: {fault}")


def all_cases(view: View) -> int:
    """Two different spins at the position, and any spin or blank at each other boundary site."""
    q = view.problem.model.q
    values = q + 1 if view.problem.free else q
    return int(q * (q - 1) * values ** (len(view.boundary) - 1))


def orbit_size(model: Model, tied: int) -> int:
    """The order of the group, over that of the symmetries that fix a choice with these ties."""
    if model.listed:
        fixing = tied % (1 << len(model.listed))
        return (1 + len(model.listed)) // (1 + fixing.bit_count())
    place, run = [1] * model.q, [1] * model.q
    for bit, (s, t) in enumerate(model.swaps):
        place[t] = place[s] + 1
        run[t] = run[s] + 1 if tied >> bit & 1 else 1
    return prod(place) // prod(run)


def cases_of(model: Model, bundles: list[Bundle], units: Indices) -> int:
    """The number of assignments to the bundles' sites that these units stand for."""
    rise = np.diff(units, axis=0)
    guard((rise[np.arange(len(rise)), (rise != 0).argmax(axis=1)] > 0).all(), "units out of order")
    exact = np.int64 if prod(sum(b.options.counts) for b in bundles) < 2**63 else object
    tied, cases = np.full(len(units), ALL_TIED), np.ones(len(units), dtype=exact)
    for bundle, chosen in zip(bundles, units.T, strict=True):
        guard(not (tied & bundle.options.falling[chosen]).any(), "a unit is not canonical")
        tied &= ~bundle.options.rising[chosen]
        cases *= np.array(bundle.options.counts, dtype=exact)[chosen]
    return sum(orbit_size(model, t) * int(cases[tied == t].sum()) for t in set(tied.tolist()))
