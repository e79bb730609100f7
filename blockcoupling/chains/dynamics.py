"""Glauber, block and scan dynamics of a spin system."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np
from scipy import sparse

from blockcoupling.chains.guards import announce, require_flag, require_type
from blockcoupling.chains.markov import Chain, Factors
from blockcoupling.chains.states import ENTRIES_PER_STATE, Floats, Indices, StateSpace
from blockcoupling.chains.symmetry import distinct_starts
from blockcoupling.chains.system import Blocks, SpinSystem
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import Number, listed, rational

RULES = {"heat-bath": "heat-bath", "metropolis": "Metropolis"}  # each with its spelling in prose
Numbered = Sequence[Sequence[int]]


def heat_bath(space: StateSpace, blocks: Numbered, chances: Sequence[float]) -> Factors:
    """Two sparse halves of a move: pick a block and erase it, then redraw it."""
    labels = np.empty((len(space), len(blocks)), np.int32)
    conditional = np.empty(labels.shape)
    count = 0
    for k, block in enumerate(blocks):
        label = space.classes(block)
        mass = np.bincount(label, space.stationary)
        labels[:, k], conditional[:, k] = label + count, space.stationary / mass[label]
        count += len(mass)
    pattern = labels.ravel(), np.arange(0, labels.size + 1, len(blocks), dtype=np.int32)
    erase = sparse.csr_array((np.tile(chances, len(space)), *pattern), (len(space), count))
    redraw = sparse.csr_array((conditional.ravel(), *pattern), (len(space), count))
    return erase, redraw.T.tocsr()


def _summed(values: Floats, rows: Indices, columns: Indices) -> sparse.csr_array:
    """The matrix with these entries. SciPy's own conversion would dominate a small scan."""
    order, ends = np.argsort(rows), np.append(0, np.bincount(rows).cumsum())
    pattern = columns[order].astype(np.int32), ends.astype(np.int32)
    matrix = sparse.csr_array((values[order], *pattern))
    matrix.sum_duplicates()
    return matrix


def _heat_bath_scan(space: StateSpace, blocks: Numbered) -> Factors:
    """Redrawing one block and erasing the next are one factor, which halves the products."""
    states, pi = np.arange(len(space)), space.stationary
    kept, conditional, factors = states, np.ones(len(space)), []
    for block in blocks:
        label = space.classes(block)
        factors.append(_summed(conditional, kept, label))
        kept, conditional = label, pi / np.bincount(label, pi)[label]
    return (*factors, _summed(conditional, kept, states))


def _metropolis(space: StateSpace, sites: Numbered, chances: Sequence[float]) -> Factors:
    """Propose one of all `q` spins at a site, and accept with the ratio of the weights."""
    pi, total = space.stationary, sparse.csr_array((len(space),) * 2)
    for site, chance in zip(sites, chances, strict=True):
        erase, redraw = heat_bath(space, [site], [1.0])
        moves = erase @ redraw
        source = np.repeat(np.arange(len(space)), np.diff(moves.indptr))
        moves.data = np.minimum(1, pi[moves.indices] / pi[source]) * (chance / space.q)
        total += moves
    rejected = (1 - total.sum(axis=1)).clip(min=0)
    return (sparse.csr_array(total + sparse.diags_array(rejected)),)


def _check_moves(system: SpinSystem, blocks: Numbered, rule: str, continuous: bool) -> None:
    """Check the options, and that the chain will fit in memory."""
    require_flag(continuous, "continuous")
    if not isinstance(rule, str) or rule not in RULES:
        raise InputError(f"the rule must be {' or '.join(RULES)}, not {rule!r}")
    if rule == "metropolis" and max(map(len, blocks)) > 1:
        raise InputError("the Metropolis rule changes one site at a time, so it takes no blocks")
    choices = max(1, (system.model.q - 1) // 2) if rule == "metropolis" else 1
    entries, limit = len(system.space) * len(blocks) * choices, system.max_states
    if entries > min(ENTRIES_PER_STATE * limit, 2**30):
        raise InputError(
            f"too many states for this many moves: {len(system.space):,} states need about "
            f"{entries:,} entries, and the limit is {ENTRIES_PER_STATE} times --max-states"
        )
    # Measured on Ising paths: building the chain, its classes and its gap.
    announce(f"the gap of {len(system.space):,} states", 1200 * entries, 65 * entries)


def positive_weights(weights: Sequence[Number] | None, count: int, of: str) -> list[Fraction]:
    if weights is None:
        return [Fraction(1)] * count
    exact = [rational(weight, "each weight") for weight in listed(weights, "weights")]
    if len(exact) != count:
        raise InputError(f"there are {len(exact)} weights, but {count} {of}")
    if min(exact) <= 0:
        raise InputError(f"weights must be positive, not {min(exact)}")
    return exact


def _random_updates(
    system: SpinSystem,
    blocks: Numbered,
    rates: Sequence[Fraction],
    rule: str,
    continuous: bool,
    name: str,
) -> Chain:
    _check_moves(system, blocks, rule, continuous)
    update, total = heat_bath if rule == "heat-bath" else _metropolis, sum(rates)
    return Chain(
        update(system.space, blocks, [float(rate / total) for rate in rates]),
        system.space.stationary,
        reversible=True,
        description=f"{RULES[rule]} {name}",
        rate=float(total) if continuous else None,
        system=system,
        find_starts=partial(distinct_starts, system, blocks, rates),
    )


def glauber(
    system: SpinSystem,
    rule: str = "heat-bath",
    *,
    weights: Sequence[Number] | None = None,
    continuous: bool = False,
) -> Chain:
    """Update a random free site.

    Parameters
    ----------
    system : from `spin_system`
    rule : `heat-bath` or `metropolis`
    weights : one for each free site, which is chosen in proportion to it
    continuous : whether each site instead has a Poisson clock, whose rate is its weight

    Returns
    -------
    Chain

    Examples
    --------
    >>> import blockcoupling as bc
    >>> from blockcoupling import chains
    >>> chains.glauber(chains.spin_system("cycle:4", bc.ising(2)), "metropolis")
    <Chain: Metropolis Glauber dynamics, 16 states>
    """
    require_type(system, SpinSystem, "system")
    rates = positive_weights(weights, len(system.sites), "free sites")
    sites = system.block_numbers(None)
    return _random_updates(system, sites, rates, rule, continuous, "Glauber dynamics")


def block_dynamics(
    system: SpinSystem,
    blocks: Blocks,
    *,
    weights: Sequence[Number] | None = None,
    continuous: bool = False,
) -> Chain:
    """Redraw a random block from its conditional law. Blocks may overlap; see also `glauber`."""
    require_type(system, SpinSystem, "system")
    numbered = system.block_numbers(blocks)
    rates = positive_weights(weights, len(numbered), "blocks")
    return _random_updates(system, numbered, rates, "heat-bath", continuous, "block dynamics")


def scan(
    system: SpinSystem,
    blocks: Blocks | None = None,
    rule: str = "heat-bath",
    *,
    continuous: bool = False,
) -> Chain:
    """Update the blocks (by default, the sites) in order. One step is a whole scan."""
    require_type(system, SpinSystem, "system")
    numbered = system.block_numbers(blocks)
    _check_moves(system, numbered, rule, continuous)
    if rule == "heat-bath":
        factors = _heat_bath_scan(system.space, numbered)
    else:
        factors = tuple(_metropolis(system.space, [site], [1.0])[0] for site in numbered)
    return Chain(
        factors,
        system.space.stationary,
        reversible=numbered == numbered[::-1],
        description=f"{RULES[rule]} systematic scan",
        rate=1.0 if continuous else None,
        system=system,
        find_starts=partial(distinct_starts, system, numbered, range(len(numbered))),
    )
