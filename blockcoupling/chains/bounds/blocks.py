"""Glauber dynamics against block dynamics, reduced block dynamics and a smaller graph.

All chains here run in continuous time, and Glauber dynamics is Metropolis at rate 1 a site.
"""

import math
from collections.abc import Callable, Hashable, Sequence

from blockcoupling.chains.bounds.bound import Bound
from blockcoupling.chains.dynamics import (
    Numbered,
    block_dynamics,
    glauber,
    heat_bath,
    positive_weights,
)
from blockcoupling.chains.guards import require_at_most, require_type
from blockcoupling.chains.markov import Chain
from blockcoupling.chains.spectrum import relaxation_time
from blockcoupling.chains.system import Blocks, SpinSystem
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import Number

GLAUBER = "relaxation time of continuous Metropolis"
_MAX_BOUNDARIES = 20_000


def glauber_time(system: SpinSystem, weights: Sequence[Number] | None = None) -> float:
    return relaxation_time(glauber(system, "metropolis", weights=weights, continuous=True))


def _partition(system: SpinSystem, blocks: Blocks) -> list[tuple[int, ...]]:
    require_type(system, SpinSystem, "system")
    numbered = system.block_numbers(blocks)
    if sum(map(len, numbered)) != len(system.sites):
        raise InputError("these blocks overlap, but the reduced dynamics needs a partition")
    return numbered


def worst_time(
    system: SpinSystem, block: Sequence[int], time: Callable[[SpinSystem], float]
) -> float:
    """The largest `time` of the block over the boundaries that occur; 0 if it never can move."""
    boundary = system.boundary(block)
    cases = system.space.marginal(boundary).spins.tolist() if boundary else [[]]
    require_at_most(len(cases), _MAX_BOUNDARIES, "boundaries", "a block")
    parts = (system.restricted(block, dict(zip(boundary, case, strict=True))) for case in cases)
    distinct = {part.activity: part for part in parts}.values()
    return max((time(part) for part in distinct if len(part.space) > 1), default=0.0)


def reduced_chain(system: SpinSystem, blocks: Numbered, rates: Sequence[float]) -> Chain:
    """Given the sites next to another block, the blocks' interiors are independent.

    So redrawing a block shows, on those sites, as a heat-bath move of their marginal law.
    """
    exposed = [system.exposed(block) for block in blocks]
    sites = sorted(i for part in exposed for i in part)
    if not sites:
        raise InputError("no block is next to another, so the reduced dynamics has no sites")
    space, total = system.space.marginal(sites), math.fsum(rates)
    parts = [[sites.index(i) for i in part] for part in exposed]
    factors = heat_bath(space, parts, [rate / total for rate in rates])
    return Chain(factors, space.stationary, True, "reduced block dynamics", total)


def reduced_block_dynamics(
    system: SpinSystem, blocks: Blocks, *, weights: Sequence[Number] | None = None
) -> Chain:
    """Block dynamics on a partition, watched only on the sites next to another block."""
    numbered = _partition(system, blocks)
    rates = positive_weights(weights, len(numbered), "blocks")
    return reduced_chain(system, numbered, [float(rate) for rate in rates])


def _can_change(system: SpinSystem, block: Sequence[int]) -> bool:
    """Whether redrawing the block can change one of its sites that is next to another block."""
    boundary, marginal = system.boundary(block), system.space.marginal
    return bool(boundary) and len(marginal(boundary + system.exposed(block))) > len(
        marginal(boundary)
    )


def block_bounds(system: SpinSystem, blocks: Blocks) -> list[Bound]:
    """Each block of the partition rings at the least gap of Glauber dynamics within it."""
    numbered = _partition(system, blocks)
    times = [worst_time(system, block, glauber_time) for block in numbered]
    if math.inf in times:
        site = system.names[numbered[times.index(math.inf)][0]]
        raise InputError(f"the block of {site!r} is not ergodic under some boundary")
    rates = [1 / (time or 1) for time in times]
    labelled = [[system.sites[i] for i in block] for block in numbered]
    whole = relaxation_time(block_dynamics(system, labelled, weights=rates, continuous=True))
    reduced = relaxation_time(reduced_chain(system, numbered, rates))
    note = f"block rates {', '.join(f'{rate:.4g}' for rate in rates)}"
    bounds = [Bound("weighted blocks", GLAUBER, glauber_time(system), "<=", whole, note)]
    if len(system.space.marginal(sorted({j for b in numbered for j in system.boundary(b)}))) > 1:
        equal = all(_can_change(system, block) for block in numbered)
        note = "" if equal else "some block is frozen where it meets the others"
        quantity = "relaxation time of the block dynamics"
        bounds.append(
            Bound("reduced blocks", quantity, whole, "=" if equal else ">=", reduced, note)
        )
    return bounds


def deletion_bound(
    system: SpinSystem, site: Hashable | None = None, *, weights: Sequence[Number] | None = None
) -> Bound:
    """Deleting a site whose neighbours form a clique of at most `q - 2` speeds up colourings.

    By default the first such site goes. The other sites keep their rates.
    """
    require_type(system, SpinSystem, "system")
    q, n = system.model.q, len(system.sites)
    if not system.is_colouring:
        raise InputError("deletion is for proper colourings without lists or pinned spins")
    rates = positive_weights(weights, n, "free sites")
    for gone in range(n) if site is None else [system.number(site)]:
        around = set(system.neighbours[gone])
        is_clique = all(around <= {i, *system.neighbours[i]} for i in around)
        if n > 1 and len(around) <= q - 2 and is_clique:
            rest = [i for i in range(n) if i != gone]
            smaller = glauber_time(system.restricted(rest, {}), [rates[i] for i in rest])
            note = f"without {system.names[gone]}"
            return Bound("deletion", GLAUBER, glauber_time(system, rates), ">=", smaller, note)
    raise InputError(f"deletion needs a site whose neighbours form a clique of at most {q - 2}")
