"""Lists of states: only the live ones, and only one from each orbit under alike spins.

*Alike* spins are twins that a boundary does not tell apart. The state that stands for an orbit uses
each class of them in increasing order, as they first appear.
"""

import itertools
import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from blockcoupling.gibbs.law import Alphabets, Table

Spins = NDArray[np.uint8]  # a row for each state
Alike = tuple[tuple[int, ...], ...]


def list_states(
    alphabets: Alphabets, edges: Iterable[Sequence[int]], allowed: Table, alike: Alike = ()
) -> Spins:
    """Those in which `allowed` holds along every edge, in lexicographic order."""
    earlier = [[min(edge) for edge in edges if max(edge) == j] for j in range(len(alphabets))]
    spins = np.zeros((1, 0), np.uint8)
    for alphabet, neighbours in zip(alphabets, earlier, strict=True):
        fits = np.zeros((len(spins), len(allowed)), bool)
        fits[:, alphabet] = True
        for i in neighbours:
            fits &= allowed[spins[:, i]]
        for twins in alike:
            fits[:, twins] &= np.arange(len(twins)) <= _distinct(spins, twins)[:, None]
        rows, new = np.nonzero(fits)
        spins = np.column_stack([spins[rows], new.astype(np.uint8)])
    return spins


def count_states(alphabets: Sequence[Collection[int]], alike: Alike = ()) -> int:
    """With no edges. Only the first class counts as alike, so this may be too many."""
    twins = {*alike[0]} if alike else set()
    counts = [1] + [0] * min(len(twins), len(alphabets))  # by how many of the twins occur
    for alphabet in alphabets:
        has_twins = not twins.isdisjoint(alphabet)
        others = len(alphabet) - has_twins * len(twins)
        counts = [
            count * (others + has_twins * used) + has_twins * fewer
            for used, (fewer, count) in enumerate(itertools.pairwise([0, *counts]))
        ]
    return sum(counts)


def orbit_sizes(spins: Spins, alike: Alike) -> Table:
    """As Python's integers."""
    sizes = np.ones(len(spins), object)
    for twins in alike:
        ways = np.array([math.perm(len(twins), used) for used in range(len(twins) + 1)], object)
        sizes = sizes * ways[_distinct(spins, twins)]
    return sizes


def representatives(spins: Spins, alike: Alike) -> Spins:
    """The state that stands for each one's orbit."""
    if not alike:
        return spins
    given, renamed = np.ascontiguousarray(spins.T), spins.T.copy()
    for twins in alike:
        names, used = np.array([*twins, 0], np.uint8), np.zeros(len(spins), np.uint8)
        for j, is_new in enumerate(_ranks(twins)[given] > 0):
            name = names[used]
            for i in range(j):
                is_repeat = is_new & (given[i] == given[j])
                np.copyto(renamed[j], renamed[i], where=is_repeat)
                is_new &= ~is_repeat
            np.copyto(renamed[j], name, where=is_new)
            used += is_new
    return renamed.T


def numbers_of(spins: Spins, q: int) -> NDArray[np.int64]:
    """In base q, which must not reach 2^63."""
    if q ** spins.shape[1] >= 2**63:
        raise OverflowError("the states are too many to number")
    numbers = np.zeros(len(spins), np.int64)
    for digits in spins.T:
        numbers *= q
        numbers += digits
    return numbers


def fibres_of(spins: Spins, q: int, inside: int, alike: Alike = ()) -> tuple[Table, Table]:
    """The sets of two or more states that agree outside a bit mask of sites: members and sizes."""
    outside = [j for j in range(spins.shape[1]) if not inside >> j & 1]
    numbers = numbers_of(representatives(spins[:, outside], alike), q)
    order = np.argsort(numbers, kind="stable")
    sizes = np.diff(np.flatnonzero(np.diff(numbers[order], prepend=-1, append=-1)))
    return order[np.repeat(sizes > 1, sizes)].astype(np.int32), sizes[sizes > 1]


def edge_weights(matrix: Table, spins: Spins, edges: Iterable[Sequence[int]]) -> Table:
    """The product of the interactions over some edges, in the matrix's own kind of number."""
    weights = np.ones(len(spins), matrix.dtype)
    for i, j in edges:
        weights = weights * matrix[spins[:, i], spins[:, j]]
    return weights


def _ranks(twins: Sequence[int]) -> Spins:
    """By spin: its place among the twins from 1 on, or 0."""
    ranks = np.zeros(256, np.uint8)
    ranks[list(twins)] = range(1, len(twins) + 1)
    return ranks


def _distinct(spins: Spins, twins: Sequence[int]) -> Table:
    """How many of the twins occur in each representative."""
    return np.asarray(_ranks(twins)[spins].max(axis=1, initial=0))
