"""An optimal coupling of two distributions on a product space, under weighted Hamming distance."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence, ValuesView
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError
from blockcoupling.transport.bipartite import MAX_PAIRS, solve_bipartite
from blockcoupling.transport.export import SolvedProgram
from blockcoupling.transport.flow import MAX_STATES, MAX_WEIGHT, hamming_flow
from blockcoupling.transport.graphs import Integers, product_network, product_prices
from blockcoupling.transport.inputs import (
    Distribution,
    Number,
    WeightedSets,
    over_one_denominator,
    weighted_sets,
)
from blockcoupling.transport.labels import read_table, require_comparable
from blockcoupling.transport.scaling import Moves, Solution, cheapest_flow

State = tuple[Any, ...]


@dataclass(frozen=True, eq=False, repr=False)
class HammingCoupling(SolvedProgram):
    """`plan[x, y]` is the probability of a pair, and `disagreement[j]` that of `x[j] != y[j]`.

    `potential` proves it optimal: it changes by at most the distance between any two states, and
    its expectation under `mu` exceeds that under `nu` by `cost`. It covers the states with mass.
    """

    disagreement: tuple[Fraction, ...]
    plan: dict[tuple[State, State], Fraction]
    potential: dict[State, Fraction]


def hamming_transport(
    mu: Distribution, nu: Distribution, weights: Iterable[Number] | None = None
) -> HammingCoupling:
    """The coupling of least expected weighted Hamming distance, exactly.

    Parameters
    ----------
    mu, nu : array or dict
        Masses, with an axis for each site or with tuples of spins as keys. The spins of a pandas or
        xarray object are its labels. Each law is divided by its own sum.
    weights : list, optional
        The cost of a disagreement at each site, at least 0. By default, 1.

    Returns
    -------
    HammingCoupling
        The `cost`, each site's `disagreement`, the `plan`, and a `potential` to prove it optimal.

    Examples
    --------
    >>> import blockcoupling as bc
    >>> bc.hamming_transport([[1, 0], [0, 1]], [[0, 1], [1, 0]], weights=["1/2", 3]).disagreement
    (Fraction(1, 1), Fraction(0, 1))
    """
    sets, sites = _supports(mu, nu)
    prices, scale = _prices(weights, sites)
    states: list[Any] = [*(sets.left | sets.right)]
    supply = [sets.left.get(x, 0) - sets.right.get(x, 0) for x in states]
    solution, nodes = _solve(_encode(states), supply, prices)

    state_at = dict(zip(nodes, states, strict=True))
    pairs = {(x, x): min(w, sets.right[x]) for x, w in sets.left.items() if x in sets.right}
    moved = [0] * sites
    for (start, end), amount in _paths(solution.arcs, zip(nodes, supply, strict=True)).items():
        x, y = state_at[start], state_at[end]
        pairs[x, y] = amount
        for j in range(sites):
            if x[j] != y[j]:
                moved[j] += amount
    values = solution.potential[nodes].tolist()
    return HammingCoupling(
        Fraction(solution.cost, scale * sets.total),
        sets,
        partial(_pair_distances, sets, prices),
        scale,
        tuple(Fraction(amount, sets.total) for amount in moved),
        _divided(pairs, sets.total),
        _divided(dict(zip(states, values, strict=True)), scale),
    )


def _divided(integers: dict[Any, int], scale: int) -> dict[Any, Fraction]:
    quotients = {value: Fraction(value, scale) for value in set(integers.values())}
    return {key: quotients[value] for key, value in integers.items()}


def _supports(mu: Distribution, nu: Distribution) -> tuple[WeightedSets, int]:
    """The states with mass, and the number of sites."""
    first, second = read_table(mu, "mu", tuples=True), read_table(nu, "nu", tuples=True)
    sets = weighted_sets(first.entries, second.entries)
    require_comparable(first, second)
    lengths = set()
    for state in sets.left | sets.right:
        if not isinstance(state, tuple):
            raise InputError(f"a state must be a tuple with a spin for each site, not {state!r}")
        lengths.add(len(state))
    if len(lengths) > 1:
        raise InputError(f"some states have {min(lengths)} sites, but others {max(lengths)}")
    left, right = ({x: w for x, w in side.items() if w} for side in (sets.left, sets.right))
    return WeightedSets(left, right, sets.total), lengths.pop()


def _prices(weights: Iterable[Number] | None, sites: int) -> tuple[list[int], int]:
    if weights is None:
        return [1] * sites, 1
    if isinstance(weights, Iterator | ValuesView):
        weights = list(weights)
    given = read_table(weights, "the weights").entries
    if len(given) != sites:
        raise InputError(f"there are {len(given)} weights for {sites} sites")
    if given.keys() != set(range(sites)):
        raise InputError("the weights must be a flat list, or have the sites' numbers as labels")
    prices, scale = over_one_denominator((given[j] for j in range(sites)), "each weight")
    if min(prices, default=0) < 0:
        raise InputError("no weight may be negative")
    return prices, scale


def _encode(states: Sequence[Any]) -> NDArray[np.int64]:
    """A row for each state, with the spins that occur at each site numbered from 0."""
    codes = np.empty((len(states), len(states[0])), np.int64)
    for j, spins in enumerate(zip(*states, strict=True)):
        number: dict[Hashable, int] = {}
        codes[:, j] = [number.setdefault(spin, len(number)) for spin in spins]
    return codes


def _distances(rows: Integers, columns: Integers, prices: list[int]) -> Integers:
    total = np.zeros((len(rows), len(columns)), np.int64 if sum(prices) < 2**60 else object)
    for x, y, price in zip(rows.T, columns.T, prices, strict=True):
        np.add(total, price, out=total, where=x[:, None] != y)
    return total


def _pair_distances(sets: WeightedSets, prices: list[int]) -> Integers:
    codes = _encode([*sets.left, *sets.right])
    return _distances(codes[: len(sets.left)], codes[len(sets.left) :], prices)


def _solve(codes: Integers, supply: list[int], prices: list[int]) -> tuple[Solution, list[int]]:
    """Solve on the product space or on pairs, whichever is smaller. Gives each state's node too."""
    varying = np.flatnonzero(codes.any(axis=0))
    codes, prices = codes[:, varying], [prices[j] for j in varying]
    shape = tuple((codes.max(axis=0) + 1).tolist())
    size, pairs = math.prod(shape), sum(m >= 0 for m in supply) * sum(m < 0 for m in supply)
    if not pairs:
        nothing = np.zeros(0, np.int64)
        return Solution(0, Moves(nothing, nothing, nothing), np.zeros(1, int)), [0] * len(supply)
    if pairs <= MAX_PAIRS and (size > MAX_STATES or pairs < size * len(shape)):
        return _solve_on_pairs(codes, supply, prices)
    if size > MAX_STATES:
        raise InputError(
            f"the product space is past the limit of {MAX_STATES} states, "
            f"and the {pairs} pairs of states with mass are past the limit of {MAX_PAIRS}"
        )
    nodes = np.ravel_multi_index(tuple(codes.T), shape)
    difference = np.zeros(size, object)
    difference[nodes] = supply
    if max(prices) > MAX_WEIGHT:
        price = product_prices(shape, prices)
        return cheapest_flow(product_network(shape), price, difference.tolist()), nodes.tolist()
    flow = hamming_flow(difference.reshape(shape), prices)
    return Solution(flow.cost, flow.moves(), flow.potential.ravel()), nodes.tolist()


def _solve_on_pairs(
    codes: Integers, supply: list[int], prices: list[int]
) -> tuple[Solution, list[int]]:
    rows = [i for i, mass in enumerate(supply) if mass >= 0]
    columns = [i for i, mass in enumerate(supply) if mass < 0]
    costs = _distances(codes[rows], codes[columns], prices)
    solution = solve_bipartite(costs, [supply[i] for i in rows], [-supply[i] for i in columns])
    # The least of some cones is Lipschitz between all states, not just from rows to columns. It
    # keeps the value on the columns, as each is the end of a tight arc.
    potential = solution.potential
    potential[: len(rows)] = (costs + potential[len(rows) :]).min(axis=1)
    return solution, np.argsort(rows + columns).tolist()


def _paths(arcs: Moves, supply: Iterable[tuple[int, int]]) -> Counter[tuple[int, int]]:
    """Split a flow without cycles into paths: the mass between each start and end."""
    onward = defaultdict(list)
    for source, target, amount in zip(*(array.tolist() for array in arcs), strict=True):
        onward[source].append([target, amount])
    left = Counter(dict(supply))
    paths: Counter[tuple[int, int]] = Counter()
    for start in left:
        while left[start] > 0:
            end, path = start, []
            while left[end] >= 0:
                path.append(onward[end][-1])
                end = path[-1][0]
            amount = min(left[start], -left[end], *(arc[1] for arc in path))
            paths[start, end] += amount
            left[start] -= amount
            left[end] += amount
            node = start
            for arc in path:
                arc[1] -= amount
                if not arc[1]:
                    onward[node].pop()
                node = arc[0]
    return paths
