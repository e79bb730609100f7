"""Rooted trees of free sites, and the contraction of block dynamics in a weighted metric."""

import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial

import networkx as nx

from blockcoupling.chains.analysis import accuracy, analyse
from blockcoupling.chains.bounds.bound import Bound, if_small
from blockcoupling.chains.dynamics import block_dynamics, positive_weights
from blockcoupling.chains.guards import require_amount, require_at_most, require_type
from blockcoupling.chains.mixing import DEFAULT_WORK
from blockcoupling.chains.system import Blocks, SpinSystem
from blockcoupling.errors import InputError
from blockcoupling.problem.model import Model
from blockcoupling.problem.numbers import Number, coprime_integers, whole_number
from blockcoupling.transport import hamming_transport

_MAX_BLOCK_STATES = 4096
_MAX_CASES = 50_000
_MAX_TRANSPORTED = 2_000_000

Table = tuple[tuple[int, ...], ...]


def rooted_tree(system: SpinSystem, root: Hashable | None) -> nx.DiGraph:
    """The sites by number, from the root down, with their `depth`. The default root is a centre."""
    require_type(system, SpinSystem, "system")
    if not nx.is_tree(system.site_graph):
        raise InputError("the free sites must form a tree")
    top = min(nx.center(system.site_graph)) if root is None else system.number(root)
    tree = nx.bfs_tree(system.site_graph, top)
    nx.set_node_attributes(tree, nx.shortest_path_length(tree, top), "depth")
    return tree


def subtree_blocks(
    system: SpinSystem, levels: int, root: Hashable | None = None
) -> list[list[Hashable]]:
    """The subtree of that many levels below each site, and the shorter ones below the root.

    Every site is then in exactly `levels` blocks.
    """
    tree = rooted_tree(system, root)
    if not 1 <= whole_number(levels, "levels") <= len(tree):
        raise InputError(f"levels must be from 1 to the number of free sites, not {levels}")
    tops = [(next(iter(tree)), reach) for reach in range(levels - 1)]
    return [
        [system.sites[i] for i in nx.bfs_tree(tree, top, depth_limit=reach)]
        for top, reach in tops + [(i, levels - 1) for i in tree]
    ]


def _law(model: Model, neighbours: Table, activity: Table) -> dict[tuple[int, ...], int]:
    """Exact weights, in proportion to the probabilities."""
    edges = [(i, j) for i, others in enumerate(neighbours) for j in others if i < j]
    weights = {
        spins: math.prod(row[s] for row, s in zip(activity, spins, strict=True))
        * math.prod(model.integer_interaction[spins[i]][spins[j]] for i, j in edges)
        for spins in itertools.product(range(model.q), repeat=len(activity))
    }
    if not any(weights.values()):
        raise InputError("some boundary leaves a block no configuration")
    return {spins: weight for spins, weight in weights.items() if weight}


def _disagreements(system: SpinSystem, block: Sequence[int]) -> Iterator[tuple[int, Table, Table]]:
    """A boundary site, and the block's activities under two boundaries that differ only there."""
    boundary = system.boundary(block)
    choices = [[s for s, h in enumerate(system.activity[z]) if h] for z in boundary]
    require_at_most(system.model.q ** len(block), _MAX_BLOCK_STATES, "configurations", "a block")
    require_at_most(math.prod(map(len, choices)), _MAX_CASES, "boundaries", "a block")
    activity = {}
    for case in itertools.product(*choices):
        part = system.restricted(block, dict(zip(boundary, case, strict=True)))
        activity[case] = tuple(map(coprime_integers, part.activity))
    for case, (k, z) in itertools.product(activity, enumerate(boundary)):
        for spin in choices[k]:
            if spin > case[k]:
                yield z, activity[case], activity[(*case[:k], spin, *case[k + 1 :])]


def contraction(system: SpinSystem, blocks: Blocks, site_weights: Sequence[Number]) -> Fraction:
    """The share of the weighted Hamming distance that a move of a random block surely removes.

    It is exact, over every assignment of each boundary, proper or not. It may be negative.
    """
    require_type(system, SpinSystem, "system")
    numbered = system.block_numbers(blocks)
    weights = positive_weights(site_weights, len(system.sites), "free sites")
    gain, law = [Fraction(0)] * len(weights), cache(partial(_law, system.model))

    @cache  # blocks of one shape share their solved cases
    def cost(shape: Table, prices: tuple[int, ...], one: Table, other: Table) -> Fraction:
        if cost.cache_info().currsize * system.model.q ** len(shape) > _MAX_TRANSPORTED:
            raise InputError("these blocks have too many cases; choose smaller ones")
        return hamming_transport(law(shape, one), law(shape, other), prices).cost / prices[0]

    for block in numbered:
        shape = system.restricted(block, {}).neighbours
        prices = coprime_integers(weights[i] for i in block)
        worst: dict[int, Fraction] = {}
        for z, one, other in set(_disagreements(system, block)):
            worst[z] = max(worst.get(z, Fraction(0)), cost(shape, prices, one, other))
        for i in block:
            gain[i] += 1
        for z, spread in worst.items():
            gain[z] -= spread * weights[block[0]] / weights[z]
    return min(gain) / len(numbered)


def contraction_bounds(
    system: SpinSystem,
    levels: int = 2,
    theta: Number | None = None,
    root: Hashable | None = None,
    epsilon: Number = 0.25,
    *,
    work: float = DEFAULT_WORK,
) -> list[Bound]:
    """Contract subtree blocks in the metric in which a site weighs `theta ** depth`.

    By default theta is near `1 / sqrt(b)` for `b` children, which balances the disagreement
    that spreads upwards against that which spreads downwards.
    """
    require_amount(work, "work")
    tree, blocks = rooted_tree(system, root), subtree_blocks(system, levels, root)
    children = max(1, *(count for _, count in tree.out_degree))
    default = Fraction(children**-0.5).limit_denominator(20)
    (ratio,) = positive_weights([default if theta is None else theta], 1, "theta")
    weights = [ratio ** tree.nodes[i]["depth"] for i in range(len(tree))]
    rate = contraction(system, blocks, weights)
    spread = math.log(sum(weights) / min(weights)) - math.log(accuracy(epsilon))
    relaxation, steps = (float(1 / rate), math.ceil(spread / rate)) if rate > 0 else (math.inf,) * 2
    found = if_small(lambda: analyse(block_dynamics(system, blocks), epsilon, work=work))
    actual = (found.relaxation_time, found.mixing_time) if found else (None, None)
    note = f"{levels} levels, theta {ratio}, contraction {float(rate):.6g} a step"
    return [
        Bound(
            "contraction", "relaxation time of subtree blocks", actual[0], "<=", relaxation, note
        ),
        Bound("contraction", "mixing time of subtree blocks", actual[1], "<=", steps),
    ]
