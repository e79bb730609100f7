"""Symmetries of the model: every case of a view is a permutation of a canonical class."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import comb, factorial, prod
from operator import mul

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.model import BLANK, Model, coprime
from blockcoupling.checker.reading import limit
from blockcoupling.checker.statement import View

MAX_OPTION_WORDS = 2**26
MAX_COUNTING_STEPS = 10**8
ALL_TIED = -1  # as a bit mask of the model's links
Indices = NDArray[np.int64]


class Options:
    """The distinct effects of some boundary sites, given the effect of each multiset of spins."""

    def __init__(self, model: Model, effects: dict[tuple[int, ...], tuple[int, ...]]) -> None:
        example = {vector: spins for spins, vector in effects.items()}
        place = {vector: i for i, vector in enumerate(example)}
        self.vectors, self.spins = list(example), list(example.values())
        self.number = {spins: place[vector] for spins, vector in effects.items()}
        self.counts = [0] * len(example)  # of the assignments that give each
        for spins, option in self.number.items():
            repeats = prod(map(factorial, Counter(spins).values()))
            self.counts[option] += factorial(len(spins)) // repeats
        self.images = self._images(model)
        # For each option, the links that make its vector greater, and those that make it smaller.
        rank = np.argsort(sorted(range(len(example)), key=self.vectors.__getitem__))
        bits = 1 << np.arange(len(model.links), dtype=np.int64)
        self.rising, self.falling = (
            bits @ (rank[self.images] > rank),
            bits @ (rank[self.images] < rank),
        )

    def _images(self, model: Model) -> Indices:
        """By link and option. A blank, which indexes the last entry, stays a blank."""
        as_keys = f"S{len(self.spins[0])}"  # a byte for each spin, none of them 0
        multisets = (np.array(list(self.number)) + 2).astype(np.uint8).view(as_keys).ravel()
        order, options = np.argsort(multisets), np.array(list(self.number.values()))
        spins, images = (
            np.array(self.spins),
            np.zeros((len(model.links), len(self.spins)), np.int64),
        )
        for image, link in zip(images, model.links, strict=True):
            renamed = (np.sort(np.array([*link, BLANK])[spins]) + 2).astype(np.uint8)
            image[:] = options[
                order[np.searchsorted(multisets[order], renamed.view(as_keys).ravel())]
            ]
        return images


@lru_cache(maxsize=16)
def options_of(model: Model, least: int, size: int) -> Options:
    """Those of `size` sites with spins from `least` on, which is 0 or a blank."""
    words = 1 + size * max(map(max, model.interaction)).bit_length() // 64
    count = comb(model.q - least + size - 1, size)
    limit(count * model.q * words, MAX_OPTION_WORDS, "words in the options of one bundle")
    effects: dict[tuple[int, ...], tuple[int, ...]] = {(): model.row(BLANK)}
    for _ in range(size):
        effects = {
            (*spins, spin): coprime(map(mul, vector, model.row(spin)))
            for spins, vector in effects.items()
            for spin in range(spins[-1] if spins else least, model.q)
        }
    return Options(model, effects)


@dataclass(frozen=True)
class Bundle:
    sites: tuple[int, ...]
    members: tuple[int, ...]  # among the view's `others`
    options: Options


def bundles_of(view: View) -> list[Bundle]:
    members: dict[tuple[int, ...], list[int]] = {}
    for z, sites in enumerate(view.others):
        members.setdefault(sites, []).append(z)
    model, least = view.problem.model, BLANK if view.problem.free else 0
    return [
        Bundle(s, (*zs,), options_of(model, least, len(zs))) for s, zs in sorted(members.items())
    ]


@lru_cache(maxsize=2)
def pair_bundle(model: Model) -> Bundle:
    """Symmetries act on the pair as on the options of one more bundle."""
    spins = range(model.q)
    pairs: list[tuple[int, ...]] = list(combinations(spins, 2))
    return Bundle((), (), Options(model, {p: tuple(int(s not in p) for s in spins) for p in pairs}))


def count_choices(bundles: Sequence[Bundle]) -> int:
    return prod(len(bundle.options.vectors) for bundle in bundles)


def spins_of(bundles: Sequence[Bundle], options: Sequence[int]) -> list[int]:
    """A case with these options: a spin for each of the view's `others`."""
    found: dict[int, int] = {}
    for bundle, option in zip(bundles, options, strict=True):
        found.update(zip(bundle.members, bundle.options.spins[option], strict=True))
    return [found[z] for z in sorted(found)]


def ties_of(bundles: Sequence[Bundle], rows: Indices, tied: int) -> Indices:
    """For each row of options for the first bundles, those of the `tied` links that fix it."""
    ties = np.full(len(rows), tied, dtype=np.int64)
    for bundle, chosen in zip(bundles, rows.T, strict=False):
        ties &= ~bundle.options.rising[chosen] & ~bundle.options.falling[chosen]
    return ties


def least_images(
    bundles: Sequence[Bundle], rows: Indices, tied: int
) -> tuple[Indices, list[Indices]]:
    """Applies `tied` links while one lowers a row. Also gives the links applied, in turn."""
    rows, moving, applied = rows.copy(), np.arange(len(rows)), list[Indices]()
    while True:
        ties, lowering = np.full(len(moving), tied), np.zeros(len(moving), dtype=np.int64)
        for bundle, chosen in zip(bundles, rows[moving].T, strict=False):
            lowering |= ties & bundle.options.falling[chosen]
            ties &= ~bundle.options.rising[chosen]
        moving, lowering = moving[lowering != 0], lowering[lowering != 0]
        if not len(moving):
            return rows, applied
        applied.append(np.frexp(lowering & -lowering)[1] - 1)  # the number of the lowest bit
        for bundle, chosen in zip(bundles, rows.T, strict=False):
            chosen[moving] = bundle.options.images[applied[-1], chosen[moving]]


def runs_of(rows: Indices, width: int) -> list[Indices]:
    """Consecutive rows that agree on their first `width` entries."""
    return np.split(rows, 1 + np.flatnonzero(np.diff(rows[:, :width], axis=0).any(axis=1)))


class Classes:
    """The canonical choices of one option for each bundle, numbered in lexicographic order.

    A choice is canonical if no link makes it smaller. Going through the bundles, only the links
    that are still tied matter. coverage.py does not trust this enumeration.
    """

    def __init__(self, bundles: list[Bundle]) -> None:
        self.bundles = bundles
        reachable, steps = [{ALL_TIED}], 0
        for level, bundle in enumerate(bundles):
            steps += len(reachable[-1]) * (len(bundle.options.vectors) + 500)
            limit(steps, MAX_COUNTING_STEPS, "steps to count the cases")
            reachable.append({t for tied in reachable[-1] for t in self._step(level, tied)[1]})
        # The number of ways to finish, by the number of options chosen and the ties they leave.
        self._ways = [dict.fromkeys(ties, 1) for ties in reachable]
        for level in reversed(range(len(bundles))):
            for tied in reachable[level]:
                after = self._step(level, tied)[1]
                self._ways[level][tied] = sum(self._ways[level + 1][t] for t in after)
        self.count = self._ways[0][ALL_TIED]

    def _step(self, level: int, tied: int) -> tuple[Indices, list[int]]:
        """The options that break no tie the wrong way, and the ties that each leaves."""
        options = self.bundles[level].options
        allowed = np.flatnonzero(options.falling & tied == 0)
        return allowed, (tied & ~options.rising[allowed]).tolist()

    def select(self, start: int, stop: int) -> Indices:
        """Classes `start` to `stop - 1`: a row of option numbers for each."""
        rest = np.arange(start, stop, dtype=np.int64)  # each one's number among those of its prefix
        ties = np.full(len(rest), ALL_TIED, dtype=np.int64)
        chosen = np.empty((len(rest), len(self.bundles)), dtype=np.int64)
        for level in range(len(self.bundles)):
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


def classes_of(view: View) -> Classes:
    return Classes([pair_bundle(view.problem.model), *bundles_of(view)])
