"""Symmetries of the model: every case of a view is a permutation of a canonical class."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise
from math import comb
from operator import mul

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.reading import limit
from blockcoupling.checker.statement import BLANK, Problem, View, coprime

MAX_OPTION_WORDS = 2**26
MAX_COUNTING_STEPS = 10**8
Indices = NDArray[np.int64]


@lru_cache(maxsize=4)
def twin_classes(problem: Problem) -> list[list[int]]:
    """Swaps that keep the model generate a group, so being twins is an equivalence."""

    def are_twins(s: int, t: int) -> bool:
        swap = [{s: t, t: s}.get(x, x) for x in range(problem.q)]
        matrix = problem.interaction  # symmetric, so the other rows follow from this one
        same_row = tuple(matrix[t][x] for x in swap) == matrix[s]
        return same_row and problem.activity[s] == problem.activity[t]

    classes: list[list[int]] = []
    for spin in range(problem.q):
        twins = next((found for found in classes if are_twins(found[0], spin)), None)
        if twins is None:
            classes.append([spin])
        else:
            twins.append(spin)
    return classes


def pairs_of(problem: Problem) -> list[tuple[int, int]]:
    """Twins carry any two spins to one of these, in one order or the other; either will do."""
    classes = twin_classes(problem)
    within = [(twins[0], twins[1]) for twins in classes if len(twins) > 1]
    return sorted([*within, *combinations([twins[0] for twins in classes], 2)])


@dataclass(frozen=True, eq=False)
class Options:
    """What some boundary sites that touch the same block sites can do to their fields."""

    vectors: list[tuple[int, ...]]
    spins: list[tuple[int, ...]]  # one way to get each vector
    number: dict[tuple[int, ...], int]  # of the vector, for every increasing tuple of spins
    ranks: Indices  # the vectors, with entries replaced by small numbers in the same order


@lru_cache(maxsize=16)
def options_of(problem: Problem, size: int) -> Options:
    least = BLANK if problem.free else 0
    words = 1 + size * max(map(max, problem.interaction)).bit_length() // 64
    count = comb(problem.q - least + size - 1, size)
    limit(count * problem.q * words, MAX_OPTION_WORDS, "words in the options of one group")
    products: dict[tuple[int, ...], tuple[int, ...]] = {(): problem.row(BLANK)}
    for _ in range(size):
        products = {
            (*spins, spin): coprime(map(mul, vector, problem.row(spin)))
            for spins, vector in products.items()
            for spin in range(spins[-1] if spins else least, problem.q)
        }
    example = {vector: spins for spins, vector in products.items()}
    place = {vector: i for i, vector in enumerate(example)}
    rank = {x: i for i, x in enumerate(sorted(set().union(*example)))}
    return Options(
        list(example),
        list(example.values()),
        {spins: place[vector] for spins, vector in products.items()},
        np.array([[rank[x] for x in vector] for vector in example]),
    )


@dataclass(frozen=True)
class Group:
    sites: tuple[int, ...]
    positions: tuple[int, ...]
    options: Options


def groups_of(problem: Problem, view: View) -> list[Group]:
    members: dict[tuple[int, ...], list[int]] = {}
    for z in view.boundary:
        if z != view.position:
            members.setdefault(tuple(sorted(problem.touched[z] & set(view.sites))), []).append(z)
    return [
        Group(sites, tuple(positions), options_of(problem, len(positions)))
        for sites, positions in sorted(members.items())
    ]


class Classes:
    """The canonical choices of one option for each group, numbered in lexicographic order.

    A choice is canonical if r(s) <= r(t) for each *link*: twins that are consecutive outside the
    pair, or are the pair. Going through the groups, only the links still tied matter: a bit mask.
    """

    def __init__(self, problem: Problem, groups: list[Group], pair: tuple[int, ...]) -> None:
        self.groups = groups
        links = [
            link
            for twins in twin_classes(problem)
            for inside in (True, False)
            for link in pairwise(s for s in twins if (s in pair) == inside)
        ]
        low, high = [s for s, _ in links], [t for _, t in links]
        bits = 1 << np.arange(len(links), dtype=np.int64)
        ranks = [group.options.ranks for group in groups]
        self._rising = [(r[:, low] < r[:, high]) @ bits for r in ranks]
        self._falling = [(r[:, low] > r[:, high]) @ bits for r in ranks]
        self._all_tied = 2 ** len(links) - 1

        reachable, steps = [{self._all_tied}], 0
        for level, group in enumerate(groups):
            steps += len(reachable[-1]) * (len(group.options.vectors) + 500)
            limit(steps, MAX_COUNTING_STEPS, "steps to count the cases")
            reachable.append({t for tied in reachable[-1] for t in self._step(level, tied)[1]})
        # The number of ways to finish, by the number of groups chosen and the ties that they leave.
        self._ways = [dict.fromkeys(ties, 1) for ties in reachable]
        for level in reversed(range(len(groups))):
            for tied in reachable[level]:
                after = self._step(level, tied)[1]
                self._ways[level][tied] = sum(self._ways[level + 1][t] for t in after)
        self.count = self._ways[0][self._all_tied]

    def _step(self, level: int, tied: int) -> tuple[Indices, list[int]]:
        """The options that break no tie the wrong way, and the ties that each leaves."""
        allowed = np.flatnonzero(self._falling[level] & tied == 0)
        return allowed, (tied & ~self._rising[level][allowed]).tolist()

    def select(self, start: int, stop: int) -> Indices:
        """Classes `start` to `stop - 1`: a row of option numbers for each."""
        rest = np.arange(start, stop, dtype=np.int64)  # each one's number among those of its prefix
        ties = np.full(len(rest), self._all_tied, dtype=np.int64)
        chosen = np.empty((len(rest), len(self.groups)), dtype=np.int64)
        for level in range(len(self.groups)):
            before = ties.copy()
            for tied in set(before.tolist()):
                rows = np.flatnonzero(before == tied)
                allowed, after = self._step(level, tied)
                starts = np.cumsum([0, *(self._ways[level + 1][t] for t in after)])
                which = np.searchsorted(starts, rest[rows], side="right") - 1
                chosen[rows, level] = allowed[which]
                ties[rows] = np.array(after)[which]
                rest[rows] -= starts[which]
        return chosen

    def spins(self, chosen: Indices) -> dict[int, int]:
        """A case of one class: a spin for each boundary site but the position, in their order."""
        found: dict[int, int] = {}
        for group, option in zip(self.groups, chosen, strict=True):
            found.update(zip(group.positions, group.options.spins[option], strict=True))
        return dict(sorted(found.items()))

    def options(self, spins: list[int]) -> tuple[int, ...]:
        """The class of a case that is listed as `spins` lists it."""
        at = dict(zip(sorted(z for g in self.groups for z in g.positions), spins, strict=True))
        return tuple(
            g.options.number[tuple(sorted(at[z] for z in g.positions))] for g in self.groups
        )


@lru_cache(maxsize=256)
def classes_of(problem: Problem, view: View, pair: tuple[int, int]) -> Classes:
    return Classes(problem, groups_of(problem, view), pair)
