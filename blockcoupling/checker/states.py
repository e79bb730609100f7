"""Lists of states, and weights in floating point.

Spins are *alike* if they are twins that a case does not tell apart. Permuting them keeps both its
laws, so one state serves for each orbit: the one in which each class appears in increasing order.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import perm

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.classes import Indices, Options
from blockcoupling.checker.model import Model
from blockcoupling.checker.reading import hard_limit, limit

ROUNDOFF = Fraction(1, 2**53)
MAX_LISTED = 2**25
Floats = NDArray[np.float64]
Spins = NDArray[np.uint8]  # by state and site
Ints = NDArray[np.int32]
Alike = tuple[tuple[int, ...], ...]
Edges = Sequence[tuple[int, int]]  # each with its lower end first


def unit(entries: Sequence[int]) -> Floats:
    """Entries over the largest of them, each correctly rounded, however long they are."""
    top = max(entries) or 1
    return np.array([entry / top for entry in entries])


@lru_cache(maxsize=16)
def unit_options(options: Options) -> Floats:
    return np.array([unit(vector) for vector in options.vectors])


@lru_cache(maxsize=4)
def unit_matrix(model: Model) -> Floats:
    return unit([x for row in model.interaction for x in row]).reshape(model.q, model.q)


def listed(model: Model, alphabets: Sequence[Iterable[int]], edges: Edges, alike: Alike) -> Spins:
    """One for each orbit of the states that none of these edges forbids, in increasing order."""
    allowed = np.array([[x > 0 for x in row] for row in model.interaction])
    states = np.zeros((1, 0), dtype=np.uint8)
    for j, alphabet in enumerate(alphabets):
        limit(len(states) * model.q, 8 * MAX_LISTED, "states and spins in a list")
        may = np.tile(np.isin(range(model.q), list(alphabet)), (len(states), 1))
        for earlier, _ in (edge for edge in edges if edge[1] == j):
            may &= allowed[states[:, earlier]]
        for twins in alike:
            may[:, twins] &= _count(states, twins)[:, None] >= np.arange(len(twins))
        limit(int(may.sum()), MAX_LISTED, "states in a list")
        parent, spin = may.nonzero()
        states = np.hstack([states[parent], spin.astype(np.uint8)[:, None]])
    return states


def _count(states: Spins, twins: tuple[int, ...]) -> Indices:
    """How many of these twins each listed state has."""
    place = np.zeros(256, dtype=np.uint8)
    place[list(twins)] = 1 + np.arange(len(twins))
    return np.asarray(place[states].max(axis=1, initial=0))


def orbit_sizes(states: Spins, alike: Alike) -> NDArray[np.object_]:
    sizes = np.ones(len(states), dtype=object)
    for twins in alike:
        ways = [perm(len(twins), count) for count in range(len(twins) + 1)]
        sizes *= np.array(ways, dtype=object)[_count(states, twins)]
    return sizes


def numbered(states: Spins, q: int, alike: Alike = ()) -> Indices:
    """The number, in base q, of the listed state in each one's orbit."""
    hard_limit(q ** states.shape[1], 2**63 - 1, "assignments of some sites")
    before = np.ascontiguousarray(states.T)
    after = before.copy()
    for twins in alike:
        fresh, seen = np.array([*twins, 0], dtype=np.uint8), np.zeros(len(states), dtype=np.uint8)
        for j, is_twin in enumerate(np.isin(range(q), twins)[before]):
            name, is_first = fresh[seen], is_twin.copy()
            for i in range(j):
                np.copyto(name, after[i], where=before[i] == before[j])
                is_first &= before[i] != before[j]
            np.copyto(after[j], name, where=is_twin)
            seen += is_first
    numbers = np.zeros(len(states), dtype=np.int64)
    for spins in after:
        numbers = numbers * q + spins
    return numbers


def edge_weights(model: Model, states: Spins, edges: Edges) -> Floats:
    weights = np.ones(len(states))
    for i, j in edges:
        weights *= unit_matrix(model)[states[:, i], states[:, j]]
    return weights


def fibres(states: Spins, q: int, rounds: Iterable[int], alike: Alike) -> tuple[Ints, Ints, Ints]:
    """For each round, the sets of two or more states that agree outside it, up to alike spins.

    The arrays are `first_fibre`, `first_member` and `members` of csrc/checker/greedy.h.
    """
    first_fibre, sizes, members = [0], [np.zeros(1, int)], [np.zeros(0, np.int32)]
    for mask in rounds:
        outside = numbered(states[:, [not mask >> i & 1 for i in range(states.shape[1])]], q, alike)
        order = np.argsort(outside, kind="stable")
        counts = np.diff(np.flatnonzero(np.diff(outside[order], prepend=-1, append=-1)))
        members.append(order[(counts > 1).repeat(counts)].astype(np.int32))
        sizes.append(counts[counts > 1])
        first_fibre.append(first_fibre[-1] + len(sizes[-1]))
    first_member = np.concatenate(sizes).cumsum().astype(np.int32)
    return np.array(first_fibre, np.int32), first_member, np.concatenate(members)
