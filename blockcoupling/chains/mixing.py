"""Total variation distance from the worst start, and the mixing time, in floating point.

Fast chains are stepped, from one start in each orbit. Slow ones are squared, if small.
Time is counted in jumps here: a chain in continuous time makes `rate` of them in a unit.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from blockcoupling.chains.guards import announce, require_amount, require_type
from blockcoupling.chains.markov import MAX_DENSE, Chain
from blockcoupling.chains.states import Floats, Indices
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import whole_number

# Work counts the multiplications of sparse products. Dense products do this many in the time.
DEFAULT_WORK = 5e10
_DENSE_SPEED = 25
_CALL_COST = 20_000
_BATCH_ENTRIES = 500_000
_STRIDE = 16
# Smaller powers would only add digits that rounding has spoilt.
_KEPT_POWERS = 40
# Small chains often hit a distance of exactly 1/4, which rounding must not turn into a miss.
_TIE = 1 + 1e-11


def _point_masses(chain: Chain, starts: Indices) -> Floats:
    laws = np.zeros((len(chain), len(starts)))
    laws[starts, np.arange(len(starts))] = 1
    return laws


def _batches(chain: Chain, starts: Indices) -> Iterator[Floats]:
    width = max(8, _BATCH_ENTRIES // len(chain))
    for first in range(0, len(starts), width):
        yield _point_masses(chain, starts[first : first + width])


def _distances(chain: Chain, laws: Floats) -> Floats:
    excess = laws - chain.stationary[:, None]
    return np.asarray(np.abs(excess, out=excess).sum(axis=0) / 2)


def _advance(chain: Chain, laws: Floats, jumps: float) -> Floats:
    if chain.rate is None:
        for _ in range(int(jumps)):
            laws = chain.step(laws)
        return laws
    pieces = math.ceil(jumps / _STRIDE)
    for _ in range(pieces):
        mean = jumps / pieces
        chance, count = math.exp(-mean), 0
        term, laws = laws, chance * laws
        while count < mean or chance > 1e-17:
            count += 1
            chance *= mean / count
            term = chain.step(term)
            laws += chance * term
    return laws


def _stride(chain: Chain) -> int:
    return 1 if chain.rate is None else _STRIDE


def _jump_cost(chain: Chain, starts: int) -> float:
    """In continuous time, a stride sums about four Poisson terms for each of its jumps."""
    cost = (chain.entries + 2 * len(chain)) * starts + _CALL_COST * len(chain.factors)
    return cost * (1 if chain.rate is None else 4)


def _squaring_cost(chain: Chain, jumps: float) -> float:
    if len(chain) > MAX_DENSE:
        return math.inf
    products = len(chain) ** 3 * math.log2(2 + 2 * jumps) / _DENSE_SPEED
    return products + _stride(chain) * _jump_cost(chain, len(chain))


def _memory(chain: Chain, dense_matrices: float) -> float:
    """Bytes for the chain, a few batches of laws, and this many dense matrices."""
    batch = max(8 * len(chain), _BATCH_ENTRIES)
    return 16 * chain.entries + 8 * (5 * batch + dense_matrices * len(chain) ** 2)


def _product(left: Floats, right: Floats) -> Floats:
    """Rescaling stops rounding errors in the total mass from doubling with each square."""
    product = left @ right
    product /= product.sum(axis=0)
    return product


def _crossing(chain: Chain, laws: Floats, epsilon: float) -> float:
    """When, within the next stride, the last of these laws comes within `epsilon`."""
    if chain.rate is None:
        return 1
    from scipy.optimize import brentq

    def excess(jumps: float) -> float:
        return float(_distances(chain, _advance(chain, laws, jumps)).max() - epsilon)

    return _STRIDE if excess(_STRIDE) >= 0 else float(brentq(excess, 0, _STRIDE, xtol=1e-12))


def _by_stepping(chain: Chain, starts: Indices, epsilon: float, work: float) -> tuple[float, bool]:
    """The jumps that these starts need, or as many as are known to be needed when work ends."""
    worst, stride = 0.0, _stride(chain)
    for laws in _batches(chain, starts):
        jumps, before = 0, None
        # The distance from one start never grows, so a start that has mixed can go.
        while (far := _distances(chain, laws) > epsilon * _TIE).any():
            before = laws if far.all() else np.compress(far, laws, axis=1)
            work -= stride * _jump_cost(chain, before.shape[1])
            if work < 0:
                return max(worst, jumps if chain.rate else jumps + 1), False
            laws, jumps = _advance(chain, before, stride), jumps + stride
        if before is not None and jumps > worst:
            rest = worst - (jumps - stride)
            if rest <= 0 or _distances(chain, _advance(chain, before, rest)).max() > epsilon:
                worst = max(worst, jumps - stride + _crossing(chain, before, epsilon))
    return worst, True


def _by_squaring(chain: Chain, epsilon: float, work: float) -> float | None:
    powers = deque([(1, _advance(chain, np.eye(len(chain)), _stride(chain)))], _KEPT_POWERS)
    while _distances(chain, (top := powers[-1])[1]).max() > epsilon * _TIE:
        if top[0] > 1e300 or _squaring_cost(chain, top[0]) > 1.5 * work:
            return None
        powers.append((2 * top[0], _product(top[1], top[1])))
    laws, strides = _point_masses(chain, chain.starts), 0
    for length, power in reversed(powers):
        later = _product(power, laws)
        if (far := _distances(chain, later) > epsilon * _TIE).any():
            laws, strides = later[:, far], strides + length
    return strides * _stride(chain) + _crossing(chain, laws, epsilon)


def _likely_worst(chain: Chain) -> Indices:
    """The lightest and the heaviest state, and the first, which is often the most ordered."""
    return np.unique([chain.stationary.argmin(), chain.stationary.argmax(), 0])


def search_mixing_time(
    chain: Chain, epsilon: float, at_least: float, work: float
) -> tuple[float, bool]:
    """The mixing time and `True`, or a lower bound and `False` if it would take too much work."""
    if not chain.irreducible or chain.periodic:
        return math.inf, True
    if 1 - chain.stationary.min() <= epsilon * _TIE:
        return 0, True
    expected = max(_stride(chain), at_least * (chain.rate or 1))
    squaring, jumps, found = _squaring_cost(chain, expected), 0.0, False
    budget = min(work, squaring)
    if expected * _jump_cost(chain, 3) <= budget / 10:
        jumps = _by_stepping(chain, _likely_worst(chain), epsilon, budget / 10)[0]
        expected = max(expected, jumps)
        if (stepping := expected * _jump_cost(chain, len(chain.starts))) <= budget:
            announce("following every start", stepping, _memory(chain, 0))
            longest, found = _by_stepping(chain, chain.starts, epsilon, 1.5 * budget)
            jumps = max(jumps, longest)
    if not found and squaring <= work:
        kept = min(_KEPT_POWERS, math.log2(expected) + 3)
        announce("squaring the transition matrix", squaring, _memory(chain, kept + 4))
        if exact := _by_squaring(chain, epsilon, work):
            jumps, found = exact, True
    # Distances are good to about 1e-16, so a small epsilon leaves the time fewer digits.
    digits = min(10, 16 + math.floor(math.log10(epsilon)))
    if not chain.rate and jumps < 10**digits:
        return int(jumps), found
    return float(f"{jumps / (chain.rate or 1):.{digits}g}"), found


@dataclass(frozen=True, eq=False, repr=False)
class DistanceCurve:
    """Without `worst_case`, only a few starts were followed, so the true curve may be higher."""

    times: Floats
    distances: Floats
    worst_case: bool


def distance_curve(
    chain: Chain, until: float, points: int = 60, work: float = DEFAULT_WORK
) -> DistanceCurve:
    """The distance to the stationary law at evenly spaced times, from 0 to at least `until`."""
    require_type(chain, Chain, "chain")
    require_amount(until, "until")
    require_amount(work, "work")
    if not 0 < until < math.inf or whole_number(points, "points") < 1:
        raise InputError("a curve needs a positive time and at least one point")
    jumps = until * chain.rate / points if chain.rate else math.ceil(until / points)
    points = points if chain.rate else math.ceil(until / jumps)
    # However short a hop in continuous time is, it sums a dozen Poisson terms or more.
    total = points * (jumps + (4 if chain.rate else 0))
    stepping = total * _jump_cost(chain, len(chain.starts))
    squaring = 2 * _squaring_cost(chain, jumps)
    squaring += points * len(chain) ** 2 * len(chain.starts) / _DENSE_SPEED
    worst_case = min(stepping, squaring) <= 2 * work
    cost = min(stepping, squaring) if worst_case else total * _jump_cost(chain, 3)
    if cost > 2 * work:
        raise InputError(f"following the chain to time {until:g} needs a larger --work")
    squared, hop = worst_case and squaring < stepping, None
    announce("the distance over time", cost, _memory(chain, 4 if squared else 0))
    if squared:
        strides = math.ceil(jumps / _stride(chain))
        hop = base = _advance(chain, np.eye(len(chain)), jumps / strides)
        for bit in f"{strides:b}"[1:]:
            hop = _product(hop, hop) if bit == "0" else _product(_product(hop, hop), base)
    distances = np.zeros(points + 1)
    for laws in _batches(chain, chain.starts if worst_case else _likely_worst(chain)):
        for k in range(points + 1):
            if k:
                laws = _advance(chain, laws, jumps) if hop is None else _product(hop, laws)
            distances[k] = max(distances[k], _distances(chain, laws).max())
    times = np.linspace(0, points * jumps / (chain.rate or 1), points + 1)
    return DistanceCurve(times, distances, worst_case)
