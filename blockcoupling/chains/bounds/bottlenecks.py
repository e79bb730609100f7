"""Conductance: sets that a chain is slow to leave, and the lower bounds that they give."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from blockcoupling.chains.analysis import Analysis, analyse
from blockcoupling.chains.bounds.bound import Bound, if_small
from blockcoupling.chains.bounds.trees import rooted_tree
from blockcoupling.chains.guards import members, require_type
from blockcoupling.chains.markov import Chain
from blockcoupling.chains.spectrum import (
    dirichlet_gap,
    reciprocal,
    relaxation_time,
    slowest_function,
)
from blockcoupling.chains.system import SpinSystem
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import whole_number

Mask = NDArray[np.bool_]
MAX_EXACT_STATES = 20


@dataclass(frozen=True, eq=False)
class Bottleneck:
    """The lighter side of a cut: its states, its mass, and the flow out of it over that mass."""

    states: Mask = field(repr=False)
    mass: float
    conductance: float


@dataclass(frozen=True)
class Conductance:
    """The least conductance of any set is from `lower` to that of `best`."""

    lower: float
    best: Bottleneck

    @property
    def upper(self) -> float:
        return self.best.conductance


def state_mask(chain: Chain, states: Iterable[int]) -> Mask:
    """A set of states, from a mask or from their numbers."""
    require_type(chain, Chain, "chain")
    given = states if isinstance(states, np.ndarray) else members(states, "states")
    mask = np.zeros(len(chain), bool)
    try:
        mask[given] = True
    except (IndexError, ValueError) as error:
        raise InputError(f"a set is a mask, or numbers, of the {len(chain):,} states") from error
    return mask


def bottleneck(chain: Chain, states: Iterable[int]) -> Bottleneck:
    """The cut between these states and the rest."""
    inside, pi = state_mask(chain, states), chain.masses()
    if inside.all() or not inside.any():
        raise InputError("a bottleneck needs states on both sides")
    if pi[inside].sum() > pi[~inside].sum() * (1 + 1e-12):
        inside = ~inside
    mass = float(pi[inside].sum())
    leaving = float(pi[inside] @ chain.expect((~inside).astype(float))[inside])
    return Bottleneck(inside, mass, leaving * (chain.rate or 1) / mass)


def conductance(chain: Chain) -> Conductance:
    """Try every set on up to 20 states; beyond, level sets of the slowest function, and Cheeger."""
    require_type(chain, Chain, "chain")
    n, pi, flow = len(chain), chain.stationary, chain.flow().tocoo()
    if n < 2:
        raise InputError("conductance needs at least two states")
    if not chain.irreducible:
        return Conductance(0.0, bottleneck(chain, chain.classes == 0))
    if n <= MAX_EXACT_STATES:
        sides = [np.arange(1, 1 << n - 1) >> i & 1 == 1 for i in range(n)]
        masses = [sum(p * (side == at) for p, side in zip(pi, sides, strict=True)) for at in (0, 1)]
        cuts = sum(
            f * (sides[x] > sides[y]) for x, y, f in zip(*flow.coords, flow.data, strict=True)
        )
        chosen = np.argmin(cuts / np.min(masses, axis=0))
        best = bottleneck(chain, [side[chosen] for side in sides])
        return Conductance(best.conductance, best)
    order = np.argsort(slowest_function(chain))
    tails, heads = (np.argsort(order)[ends] for ends in flow.coords)
    rising = flow.data * (tails < heads)
    cuts = np.cumsum(np.bincount(tails, rising, n) - np.bincount(heads, rising, n))[:-1]
    lighter = np.minimum(np.cumsum(pi[order])[:-1], np.cumsum(pi[order][::-1])[-2::-1])
    # The running sum subtracts, so a cut within its rounding error must not look like the best.
    best = bottleneck(chain, order[: np.argmin((cuts + 1e-14 * flow.data.sum()) / lighter) + 1])
    return Conductance(min(dirichlet_gap(chain) / 2, best.conductance), best)


def bottleneck_bounds(
    chain: Chain, cut: Bottleneck, method: str = "bottleneck", analysis: Analysis | None = None
) -> list[Bound]:
    """From `pi` on the set, the mass that has left by time `t` is at most `t` conductances."""
    require_type(chain, Chain, "chain")
    analysis = analyse(chain) if analysis is None else analysis
    require_type(analysis, Analysis, "analysis")
    require_type(cut, Bottleneck, "cut")
    time = reciprocal(cut.conductance)
    note = f"mass {cut.mass:.6g}, conductance {cut.conductance:.6g}"
    share = 1 - cut.mass - analysis.epsilon
    mixing = share * time if share > 0 else 0.0
    bounds = [Bound(method, "mixing time", analysis.mixing_time, ">=", mixing, note)]
    if chain.reversible:
        actual = if_small(lambda: relaxation_time(chain))
        bounds.append(Bound(method, "relaxation time", actual, ">=", (1 - cut.mass) * time))
    return bounds


def _system(chain: Chain) -> SpinSystem:
    require_type(chain, Chain, "chain")
    if chain.system is None:
        raise InputError("this bottleneck needs the dynamics of a spin system")
    return chain.system


def ball_bounds(
    chain: Chain, radius: int | None = None, spin: int = 0, analysis: Analysis | None = None
) -> list[Bound]:
    """The states with at most `radius` sites not of this spin; by default the tightest ball."""
    away = (_system(chain).space.spins != whole_number(spin, "spin")).sum(axis=1)
    radii = np.unique(away)[:-1].tolist() if radius is None else [whole_number(radius, "radius")]
    if not radii:
        raise InputError(f"every state is equally far from the state with spin {spin} everywhere")
    cuts = {r: bottleneck(chain, away <= r) for r in radii}
    best = min(cuts, key=lambda r: cuts[r].conductance / (1 - cuts[r].mass))
    method, cut = f"ball of radius {best}", cuts[best]
    bounds = bottleneck_bounds(chain, cut, method, analysis)
    if not chain.expect((away > best).astype(float))[away < best].any():
        # The chain can leave only from the ball's shell.
        shell = float(chain.stationary[away == best].sum()) * (chain.rate or 1) / cut.mass
        note = "the mass of the shell, over that of the lighter side"
        bounds.append(Bound(method, "conductance", cut.conductance, "<=", shell, note))
    return bounds


def _majority(votes: list[Mask]) -> Mask:
    """The first vote breaks a tie, so that swapping two spins swaps the two sides."""
    twice = 2 * np.sum(votes, axis=0)
    return np.where(twice == len(votes), votes[0], twice > len(votes))


def majority_bounds(
    chain: Chain, root: Hashable | None = None, analysis: Analysis | None = None
) -> list[Bound]:
    """On a tree: the states in which spin 0 wins among the leaves, outright or recursively."""
    system, analysis = _system(chain), analyse(chain) if analysis is None else analysis
    tree, zero = rooted_tree(system, root), system.space.spins.T == 0
    votes: dict[int, Mask] = {}
    for i in reversed(list(tree)):
        votes[i] = _majority([votes[child] for child in tree[i]] or [zero[i]])
    sets = {
        "majority": _majority([zero[i] for i in tree if not tree[i]]),
        "recursive majority": votes[next(iter(tree))],
    }
    return [
        bound
        for method, states in sets.items()
        for bound in bottleneck_bounds(chain, bottleneck(chain, states), method, analysis)
    ]
