"""The configurations of positive weight, and the Gibbs distribution on them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.chains.guards import announce
from blockcoupling.errors import InputError
from blockcoupling.problem.model import Model

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Spins = NDArray[np.uint8]

MAX_STATES = 2_500_000
MAX_SITES = 1000
# Memory goes with states times sites, so the limit on states falls past this many sites.
ENTRIES_PER_STATE = 30
_PARTICLES = 4096
_MAX_LOG_RATIO = 300.0


def _keys(spins: Spins, q: int) -> NDArray[Any]:
    """One value for each row, which sorts as the rows do."""
    width = spins.shape[1]
    if q**width < 2**63:
        places = q ** np.arange(width - 1, -1, -1)
        return np.asarray(np.einsum("ij,j->i", spins, places))
    return np.ascontiguousarray(spins).view(f"V{width}").ravel()


@dataclass(frozen=True, eq=False, repr=False)
class StateSpace:
    """One row of `spins` for each state, in dictionary order."""

    spins: Spins
    stationary: Floats
    q: int

    def __len__(self) -> int:
        return len(self.spins)

    @cached_property
    def _sorted_keys(self) -> NDArray[Any]:
        return _keys(self.spins, self.q)

    def find(self, spins: Spins) -> Indices:
        """The number of each row, or -1 if it has no weight."""
        keys = _keys(spins, self.q)
        places = np.searchsorted(self._sorted_keys, keys).clip(max=len(self) - 1)
        return np.where(self._sorted_keys[places] == keys, places, -1)

    def classes(self, block: Sequence[int]) -> Indices:
        """Number the states so that those which agree outside `block` share a number."""
        outside = self.spins.copy()
        outside[:, list(block)] = 0
        return np.unique(_keys(outside, self.q), return_inverse=True)[1]

    def marginal(self, sites: Sequence[int]) -> "StateSpace":
        spins = self.spins[:, list(sites)]
        _, first, label = np.unique(_keys(spins, self.q), return_index=True, return_inverse=True)
        mass = np.asarray(np.bincount(label, self.stationary), float)
        return StateSpace(spins[first], mass, self.q)


def _logarithms(rows: Sequence[Sequence[Fraction]]) -> Floats:
    def log(x: Fraction) -> float:
        return math.log(x.numerator) - math.log(x.denominator) if x else -math.inf

    return np.array([[log(x) for x in row] for row in rows])


def _placement(
    neighbours: Sequence[Sequence[int]], activity: Floats
) -> Iterator[tuple[int, list[int]]]:
    """Each site with its earlier neighbours, most constrained first, for few dead ends."""
    pressure = np.isinf(activity).sum(axis=1).astype(float)
    for _ in neighbours:
        site = int(pressure.argmax())
        yield site, [j for j in neighbours[site] if pressure[j] < 0]
        pressure[list(neighbours[site])] += 1
        pressure[site] = -np.inf


def _grow(
    interaction: Floats,
    activity: Floats,
    order: Sequence[tuple[int, list[int]]],
    cap: int,
    thin: bool,
) -> tuple[Spins, Floats, Decimal]:
    """Extend configurations site by site: spins, log weights, and how many each stands for.

    Past `cap` rows, either keep a uniform sample, which estimates the count, or refuse.
    """
    random = np.random.default_rng(0)
    permitted = np.isfinite(interaction)
    spins, weights, share = np.zeros((1, len(order)), np.uint8), np.zeros(1), Decimal(1)
    for site, earlier in order:
        allowed = np.tile(np.isfinite(activity[site]), (len(spins), 1))
        if not permitted.all():
            for j in earlier:
                allowed &= permitted[spins[:, j]]
        count = int(np.count_nonzero(allowed))
        if count > cap and not thin:
            raise InputError(
                f"too many states: listing them meets {count:,} partial configurations, "
                f"and the limit is {cap:,}; raise it with --max-states"
            )
        kept = np.flatnonzero(allowed)
        if count > cap:
            kept, share = random.choice(kept, cap, replace=False), share * count / cap
        parent, spin = np.divmod(kept, allowed.shape[1])
        spins, weights = spins[parent], weights[parent] + activity[site][spin]
        spins[:, site] = spin
        if share == 1:  # an estimate needs no weights
            for j in earlier:
                weights += interaction[spins[:, j], spin]
    return spins, weights, share


def list_states(
    model: Model,
    neighbours: Sequence[Sequence[int]],
    activity: Sequence[Sequence[Fraction]],
    max_states: int,
) -> StateSpace:
    """List the states, unless a quick estimate shows that there are too many."""
    interaction, site_terms = _logarithms(model.interaction), _logarithms(activity)
    order = list(_placement(neighbours, site_terms))
    limit = min(max_states, ENTRIES_PER_STATE * max_states // len(order))
    spins, weights, share = _grow(interaction, site_terms, order, _PARTICLES, thin=True)
    if share > 1 and share * len(spins) <= 2 * limit:
        count = float(share) * len(spins)
        entries = count * len(order)
        announce(f"listing about {count:.1e} states", 40 * entries, 3 * entries + 70 * count)
        spins, weights, share = _grow(interaction, site_terms, order, 4 * limit, thin=False)
    if share * len(spins) > limit:
        shown = f"{len(spins):,}" if share == 1 else f"about {share * len(spins):.1e}"
        raise InputError(
            f"too many states: {shown}, and the limit on {len(order)} sites is {limit:,}; "
            "raise it with --max-states"
        )
    if not len(spins):
        raise InputError(f"no configuration of this graph has positive weight: {model.description}")
    if np.ptp(weights) > _MAX_LOG_RATIO:
        raise InputError(
            f"the states' weights span a factor of 1e{np.ptp(weights) / math.log(10):.0f}, "
            f"and floating point limits that to 1e{_MAX_LOG_RATIO / math.log(10):.0f}"
        )
    rank = np.argsort(_keys(spins, model.q))
    mass = np.exp(weights[rank] - weights.max())
    return StateSpace(spins[rank], mass / mass.sum(), model.q)
