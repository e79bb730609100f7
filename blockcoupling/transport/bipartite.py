"""An optimal coupling of any two finite distributions, under any cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blockcoupling.errors import InputError
from blockcoupling.transport.export import SolvedProgram
from blockcoupling.transport.graphs import Integers, bipartite_network
from blockcoupling.transport.inputs import Distribution, Number, over_one_denominator, weighted_sets
from blockcoupling.transport.labels import (
    Table,
    as_array,
    labelled_axes,
    parts,
    read_table,
    reordered,
    require_comparable,
)
from blockcoupling.transport.scaling import Solution, cheapest_flow

MAX_PAIRS = 2**22

Cost = Callable[[Any, Any], Number] | Sequence[Sequence[Number]] | ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class Coupling(SolvedProgram):
    """`plan[x, y]` is the probability of a pair; pairs of probability 0 are left out.

    The potentials prove it optimal: `mu_potential[x] + nu_potential[y]` is at most the cost of
    every pair, and their expectations add up to `cost`.
    """

    plan: dict[tuple[Any, Any], Fraction]
    mu_potential: dict[Any, Fraction]
    nu_potential: dict[Any, Fraction]


def couple(mu: Distribution, nu: Distribution, cost: Cost | None = None) -> Coupling:
    """The coupling of least expected cost, exactly.

    Parameters
    ----------
    mu, nu : list, array, dict or pandas Series
        The mass of each outcome (an index, key or label). Each law is divided by its own sum.
    cost : function, matrix or DataFrame, optional
        The cost of two outcomes. A matrix has a row for each outcome of `mu` and a column for each
        of `nu`, in the order given; a DataFrame is read by label. By default, 1 if they differ.

    Returns
    -------
    Coupling
        The `cost`, the `plan`, and potentials that prove it optimal.

    Examples
    --------
    >>> import blockcoupling as bc
    >>> bc.couple({"a": 3, "b": 1}, {"a": 1, "b": 3}).cost
    Fraction(1, 2)
    """
    left, right = read_table(mu, "mu"), read_table(nu, "nu")
    sets = weighted_sets(left.entries, right.entries)
    rows, columns = len(sets.left), len(sets.right)
    if rows * columns > MAX_PAIRS:
        raise InputError(f"{rows} by {columns} outcomes are past the limit of {MAX_PAIRS} pairs")
    costs, scale = _cost_matrix(left, right, cost)
    least = int(costs.min())
    solution = solve_bipartite(costs - least, [*sets.left.values()], [*sets.right.values()])
    outcomes, potential = [*sets.left, *sets.right], solution.potential.tolist()
    arcs = sorted(zip(*(array.tolist() for array in solution.arcs), strict=True))
    return Coupling(
        Fraction(solution.cost + least * sets.total, scale * sets.total),
        sets,
        costs.copy,
        scale,
        {(outcomes[i], outcomes[j]): Fraction(amount, sets.total) for i, j, amount in arcs},
        {x: Fraction(potential[i] + least, scale) for i, x in enumerate(sets.left)},
        {y: Fraction(-potential[j], scale) for j, y in enumerate(sets.right, rows)},
    )


def solve_bipartite(costs: Integers, supplies: list[int], demands: list[int]) -> Solution:
    """`costs` is not negative. The solution's nodes are the rows, then the columns."""
    narrow = costs.astype(np.int64 if costs.max() < 2**62 else object)
    return cheapest_flow(*bipartite_network(narrow), supplies + [-demand for demand in demands])


def _cost_matrix(mu: Table, nu: Table, cost: Cost | None) -> tuple[Integers, int]:
    shape = len(mu.entries), len(nu.entries)
    if cost is None:
        require_comparable(mu, nu)
        column = {y: j for j, y in enumerate(nu.entries)}
        same = np.array([column.get(x, -1) for x in mu.entries])
        return (same[:, None] != np.arange(shape[1])).astype(np.int64), 1
    entries: Any
    if callable(cost):
        entries = (cost(x, y) for x in mu.entries for y in nu.entries)
    elif labelled_axes(cost):
        entries = _by_label(mu, nu, read_table(cost, "the cost"))
    else:
        matrix = as_array(cost, "the cost")
        if matrix.shape != shape:
            raise InputError(
                f"the cost must be a function, or a matrix of {shape[0]} rows and {shape[1]} "
                f"columns; it has shape {matrix.shape}"
            )
        orders = mu.entries, nu.entries, range(max(shape))
        if any(law.names and reordered(law.entries, order) for law in (mu, nu) for order in orders):
            raise InputError("the laws' labels are out of order; sort them, or label the cost too")
        entries = matrix.ravel().tolist() if matrix.dtype.kind in "biu" else matrix.ravel()
    integers, scale = over_one_denominator(entries, "each cost")
    return np.array(integers, object).reshape(shape), scale


def _by_label(mu: Table, nu: Table, cost: Table) -> list[Any]:
    if reordered(cost.names, mu.names + nu.names):
        raise InputError(f"the cost has the axes {cost.names}; those of mu must come first")
    try:
        return [cost.entries[parts(x) + parts(y)] for x in mu.entries for y in nu.entries]
    except KeyError as pair:
        raise InputError(f"the cost has labels, but no entry for the outcomes {pair}") from None
