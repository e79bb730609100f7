"""For a small block with few spins: its law under every boundary, so that a move is a look-up."""

import numpy as np
from numpy.typing import NDArray

from blockcoupling.gibbs.law import along, edge_weights, integer_matrix
from blockcoupling.problem.problem import Problem

# Entries of 8 bytes: a larger table would not stay in a core's cache.
MAX_ENTRIES = 1 << 17


def thresholds_of(problem: Problem) -> NDArray[np.uint64] | None:
    """Row by boundary, the distribution function times 2^63, padded to a power of two."""
    model, geometry, sites = problem.model, problem.geometry, len(problem.sites)
    rim, states = len(geometry.boundary), model.q**sites
    width = 1 << (states - 1).bit_length()
    if model.q**rim * width > MAX_ENTRIES:
        return None
    edges = [(rim + i, rim + j) for i, j in geometry.edges]
    edges += [(z, rim + j) for z, touched in enumerate(geometry.touches) for j in touched]
    weights = np.ones((1,) * (rim + sites), object)
    for j in range(sites):
        weights = weights * along(np.array(model.integer_activity, object), [rim + j], rim + sites)
    weights = weights * edge_weights(integer_matrix(model), edges, rim + sites)
    sums = weights.reshape(-1, states).cumsum(axis=1)
    thresholds = ((sums << 63) // sums[:, -1:]).astype(np.uint64)
    return np.pad(thresholds, [(0, 0), (0, width - states)], mode="edge").ravel()
