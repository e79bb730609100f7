"""Evolving sets, and how much faster than a chain any lift of it can mix.

The constants are derived in docs/chains.md.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from blockcoupling.chains.analysis import analyse
from blockcoupling.chains.bounds.bottlenecks import conductance, state_mask
from blockcoupling.chains.bounds.bound import Bound
from blockcoupling.chains.guards import require_at_most, require_type
from blockcoupling.chains.lifts import Lift, base_of, is_lift, lift_error
from blockcoupling.chains.markov import Chain
from blockcoupling.chains.mixing import DEFAULT_WORK, search_mixing_time
from blockcoupling.chains.spectrum import reciprocal
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import whole_number

_MAX_SET_ENTRIES = 20_000_000
_MAX_STATES = 100_000
_SAME = 1e-12
_LAZY = 0.5 - _SAME


def evolving_sets(
    chain: Chain, states: Iterable[int], steps: int = 1
) -> dict[frozenset[int], float]:
    """The law of the evolving set after some steps from these states.

    A step keeps the states `y` at which `Q(S, y) / pi(y)` is above a uniform threshold.
    """
    require_type(chain, Chain, "chain")
    if chain.rate:
        raise InputError("evolving sets need a chain in discrete time")
    law = {frozenset(np.flatnonzero(state_mask(chain, states)).tolist()): 1.0}
    entries, pi = 0, chain.masses()
    for _ in range(whole_number(steps, "steps")):
        later: dict[frozenset[int], float] = defaultdict(float)
        for members, chance in law.items():
            density = (chain.step(pi * state_mask(chain, members)) / pi).clip(max=1).round(12)
            levels = np.unique([1, *density, 0])[::-1]
            if (entries := entries + len(levels) * len(chain)) > _MAX_SET_ENTRIES:
                raise InputError("the evolving set takes too many values; take fewer steps")
            for high, low in itertools.pairwise(levels.tolist()):
                later[frozenset(np.flatnonzero(density >= high).tolist())] += chance * (high - low)
        law = dict(later)
    return law


def smallest_landing(chain: Chain) -> tuple[float, float]:
    """`pi_*` and the largest holding probability, when each row is cut into level sets.

    Row `x` is then a holding part plus a mixture of `pi` on sets, each of mass at least `pi_*`.
    """
    require_type(chain, Chain, "chain")
    matrix, pi = chain.matrix(), chain.masses()
    if not (chain.irreducible and len(chain) > 1):
        raise InputError("landing needs an irreducible chain on two or more states")
    least, holding = 1.0, 0.0
    for x, (first, last) in enumerate(itertools.pairwise(matrix.indptr)):
        targets = matrix.indices[first:last]
        density = matrix.data[first:last] / pi[targets]
        top = density[targets != x].max()
        highest = density >= top * (1 - _SAME)
        own = density[targets == x].sum()
        least = min(least, float(pi[targets[highest]].sum()))
        holding = max(holding, float((own - top) * pi[x]))
    return least, holding


def lifting_bounds(subject: Chain | Lift, *, work: float = DEFAULT_WORK) -> list[Bound]:
    """Bounds on the mixing time of a lazy chain, and on that of every lift of it.

    A chain alone is made lazy if need be, and stands for its own lift.
    """
    chain = base_of(subject)
    require_at_most(len(chain), _MAX_STATES, "states", "the conductance")
    if chain.rate or not chain.irreducible or len(chain) < 2:
        raise InputError(
            "lifting needs an irreducible chain in discrete time, on two or more states"
        )
    if isinstance(subject, Lift):
        if not is_lift(subject):
            raise InputError(f"this is no lift: the flows differ by {lift_error(subject):.3g}")
        own = analyse(chain, work=work)
        time, found = search_mixing_time(subject.lifted, own.epsilon, 0, work)
        lifted, of_lift = time if found else None, "mixing time of the lift"
    else:
        chain = chain if chain.holding >= _LAZY else chain.lazy()
        own = analyse(chain, work=work)
        lifted, of_lift = own.mixing_time, "mixing time of the trivial lift"
    phi, of_chain = conductance(chain), f"mixing time of {chain.description}"
    note = f"conductance {phi.upper:.6g}"
    if phi.lower < phi.upper:
        note = f"conductance from {phi.lower:.6g} to {phi.upper:.6g}"
    bounds = [
        Bound("conductance", of_chain, own.mixing_time, ">=", 1 / (4 * phi.upper), note),
        Bound("conductance", of_lift, lifted, ">=", 1 / (4 * phi.upper)),
    ]
    if chain.holding < _LAZY:
        return bounds
    star, holding = smallest_landing(chain)
    # After this many steps the chain has left its start, but for a chance of 1/8.
    waiting = np.ceil(math.log(8) / -math.log(max(holding, 1 / 8))) if holding < 1 else math.inf
    least = float(chain.stationary.min())
    for name, mass, wait, slack in (("min pi", least, 0, 2), ("pi_*", star, waiting, 4)):
        logarithm = math.log(slack / math.sqrt(mass))
        upper = wait + np.ceil(2 * logarithm * reciprocal(phi.lower**2))
        lower = math.sqrt(max(0, own.mixing_time_lower - wait - 1) / (32 * logarithm))
        method = f"evolving sets from {name}"
        upper, note = int(upper) if upper < 2**53 else float(upper), f"{name} = {mass:.6g}"
        bounds.append(Bound(method, of_chain, own.mixing_time, "<=", upper, note))
        bounds.append(Bound(method, of_lift, lifted, ">=", lower))
    return bounds
