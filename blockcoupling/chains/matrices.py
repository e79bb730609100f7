"""Chains from transition matrices, by eliminations that never subtract."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from blockcoupling.chains.guards import require_type
from blockcoupling.chains.markov import MAX_DENSE, Chain, communicating_classes
from blockcoupling.chains.states import Floats
from blockcoupling.errors import InputError


def green_function(moves: Floats, leaks: Floats) -> Floats:
    """Expected visits before leaking out, for a walk with these rates between states.

    Each entry keeps its relative accuracy however slow the walk is. The diagonal is ignored.
    """
    if len(leaks) <= 1:
        return np.diag(1 / leaks)
    a, b = slice(len(leaks) // 2), slice(len(leaks) // 2, None)
    first = green_function(moves[a, a], leaks[a] + moves[a, b].sum(axis=1))
    out, back = first @ moves[a, b], moves[b, a] @ first
    second = green_function(moves[b, b] + back @ moves[a, b], leaks[b] + back @ leaks[a])
    across = out @ second
    return np.block([[first + across @ back, across], [second @ back, second]])


def _log_masses(moves: Floats) -> Floats:
    """Logarithms of the stationary masses, as multiples of the first."""
    logs: Floats = np.log(np.append(1, moves[0, 1:] @ green_function(moves[1:, 1:], moves[1:, 0])))
    if abs(logs).max() < 600:
        return logs
    # Ratios near the end of floating point need a slower way: take out one state at a time.
    # In this order each is entered straight from an earlier one, so no mass is lost.
    order = breadth_first_order(sparse.csr_array(moves), 0, return_predecessors=False)
    rates = moves[np.ix_(order, order)]
    for k in range(len(rates) - 1, 0, -1):
        into = np.flatnonzero(rates[:k, k])
        rates[into, :k] += np.outer(rates[into, k], rates[k, :k] / rates[k, :k].sum())
    for k in range(1, len(rates)):
        inflow = np.logaddexp.reduce(logs[:k] + np.log(rates[:k, k]))
        logs[k] = inflow - np.log(rates[k, :k].sum())
    return logs[np.argsort(order)]


def _table(matrix: Any) -> tuple[Floats, float]:
    """The entries, and the relative error that their type leaves in sums and ratios."""
    if hasattr(matrix, "columns") and set(matrix.columns) == set(matrix.index):
        matrix = matrix[list(matrix.index)]  # a data frame may order its two axes differently
    try:
        shape = np.shape(matrix)
        if len(shape) != 2 or not 0 < shape[0] == shape[1] <= MAX_DENSE:
            raise ValueError(f"its shape is {shape}")
        given = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
        if np.iscomplexobj(given) or np.ma.is_masked(matrix):
            raise ValueError("it has complex or masked entries")
        if given.dtype == np.float32:
            return given.astype(str).astype(float), 1e-6  # each stands for its shortest decimal
        return given.astype(float), 1e-10
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"a transition matrix is a square of numbers, with up to {MAX_DENSE:,} rows: {error}"
        ) from error


def from_matrix(matrix: Any, description: str = "the given chain") -> Chain:
    """The irreducible chain with this transition matrix.

    Parameters
    ----------
    matrix : square array, dense or sparse, whose rows sum to 1
    description : what results and messages call the chain

    Returns
    -------
    Chain

    Examples
    --------
    >>> from blockcoupling import chains
    >>> chains.from_matrix([[0.9, 0.1], [0.3, 0.7]]).stationary
    array([0.75, 0.25])
    """
    require_type(description, str, "description")
    moves, rounding = _table(matrix)
    for i, row in enumerate(moves):
        if not (row.min() >= 0 and abs(row.sum() - 1) <= 10 * rounding):
            raise InputError(
                f"row {i} of {description} must be non-negative and sum to 1; "
                f"its sum is {row.sum():.10g} and its least entry {row.min():.10g}"
            )
    moves /= moves.sum(axis=1, keepdims=True)
    factors = (sparse.csr_array(moves),)
    if (classes := communicating_classes(factors)).any():
        raise InputError(
            f"{description} is reducible, so it has no single positive stationary law: "
            f"states 0 and {np.argmax(classes != classes[0])} do not communicate"
        )
    with np.errstate(all="ignore"):
        logs = _log_masses(moves)
        log_flow = logs[:, None] + np.log(moves)
    if not np.isfinite(logs).all():
        raise InputError(f"{description} leaves some set with a chance below the limit of 1e-308")
    reversible = np.allclose(log_flow, log_flow.T, rtol=0, atol=rounding)
    masses = np.exp(logs - logs.max())
    logs -= logs.max() + np.log(masses.sum())
    return Chain(factors, masses / masses.sum(), reversible, description, log_stationary=logs)
