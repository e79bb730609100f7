"""Slow, plain sums over a box, which share nothing with the prover or the checker."""

import itertools
import math
from fractions import Fraction

import numpy as np


def brute_force_gap(model, lattice, sides, centre):
    """Over every pair of boundaries, the greatest difference in the mean of the centre's spin."""
    sites = list(itertools.product(*map(range, (*sides, lattice.cell_size))))
    edges = {frozenset((x, y)) for x in sites for y in lattice.neighbours(x)}
    boundary = sorted(set().union(*edges) - set(sites))
    means = []
    for outside in itertools.product(range(model.q), repeat=len(boundary)):
        total = moment = 0
        for inside in itertools.product(range(model.q), repeat=len(sites)):
            spin = dict(zip(boundary + sites, outside + inside, strict=True))
            weight = math.prod(model.integer_activity[s] for s in inside)
            weight *= math.prod(model.integer_interaction[spin[x]][spin[y]] for x, y in edges)
            total += weight
            moment += weight * spin[centre]
        means.append(Fraction(moment, total))
    return max(means) - min(means), len(boundary)


def row_weights(model, row, columns, outside, bricks):
    """The diagonal of D, with an axis for each site."""
    weights = np.empty((model.q,) * columns, dtype=object)
    for spins in np.ndindex(weights.shape):
        line = [outside[(row - 1) % 2], *spins, outside[(row + columns) % 2]]
        present = [c for c in range(columns + 1) if not bricks or (row + c) % 2]
        weights[spins] = math.prod(model.activity[s] for s in spins) * math.prod(
            model.interaction[line[c]][line[c + 1]] for c in present
        )
    return weights


def centre_weights(model, rows, columns, outside, bricks=False):
    """By a transfer matrix in exact arithmetic, the weight of each spin at the centre."""
    edge = np.array(model.interaction, dtype=object)
    diagonals = [row_weights(model, row, columns, outside, bricks) for row in (0, 1)]
    halves = []
    for order in (range(rows // 2 + 1), range(rows - 1, rows // 2 - 1, -1)):
        vector = np.zeros((model.q,) * columns, dtype=object)
        vector[tuple(outside[(order[0] + 1 + c) % 2] for c in range(columns))] = 1
        for row in order:
            for _ in range(columns):
                vector = np.tensordot(vector, edge, (0, 0))
            if row != rows // 2:
                vector = vector * diagonals[row % 2]
        halves.append(vector)
    law = halves[0] * halves[1] * diagonals[rows // 2 % 2]
    return list(np.moveaxis(law, (columns - 1) // 2, 0).reshape(model.q, -1).sum(axis=1))
