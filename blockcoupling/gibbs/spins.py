"""Symmetries of a model: permutations of twin spins."""

import itertools
from collections.abc import Sequence

import numpy as np

from blockcoupling.gibbs.law import Table
from blockcoupling.problem.model import Model

Choice = tuple[int, ...]
# Neighbouring twins, whose swaps generate a group.
Links = tuple[tuple[int, int], ...]
MAX_ORDER = 5040
MAX_TABLE_ENTRIES = 2**25


def pairs_of(model: Model) -> list[tuple[int, int]]:
    """One pair of distinct spins from each orbit of unordered pairs."""
    within = [(twins[0], twins[1]) for twins in model.twin_classes if len(twins) > 1]
    across = itertools.combinations((twins[0] for twins in model.twin_classes), 2)
    return sorted([*within, *across])


def links_keeping(model: Model, pair: tuple[int, int]) -> Links:
    """For the permutations that carry an unordered pair to itself."""
    links: list[tuple[int, int]] = []
    for twins in model.twin_classes:
        links += itertools.pairwise(s for s in twins if s not in pair)
        links += itertools.pairwise(s for s in twins if s in pair)
    return tuple(links)


class SpinGroup:
    """All permutations within some sets of twins, as tables. Element 0 is the identity.

    It is as large as tables of its action on `items` things allow; a subgroup only costs time.
    """

    def __init__(self, model: Model, items: int) -> None:
        self.order = 1
        # Adding a spin to a set multiplies the group by its swaps with the earlier ones.
        self._swaps: list[list[dict[int, int]]] = []
        self.links: Links = ()
        limit = min(MAX_ORDER, MAX_TABLE_ENTRIES // items)
        for twins in model.twin_classes:
            earlier: list[int] = []
            for spin in twins:
                if self.order * (len(earlier) + 1) > limit:
                    earlier = []
                if earlier:
                    self.links += ((earlier[-1], spin),)
                self._swaps.append([{spin: other, other: spin} for other in earlier])
                earlier.append(spin)
                self.order *= len(earlier)
        self.elements = np.arange(self.order)

    def orbit_size(self, ties: int) -> int:
        """Of a choice that leaves these links tied. Its stabiliser permutes each run of them."""
        size, run = self.order, dict[int, int]()
        for bit, (first, second) in enumerate(self.links):
            if ties >> bit & 1:
                run[second] = run.get(first, 1) + 1
                size //= run[second]
        return size

    def action(self, parts: Sequence[Sequence[Choice]]) -> Table:
        """images[g, i], for the items of `itertools.product(*parts)`, each a sorted multiset."""

        def swapped(swap: dict[int, int]) -> Table:
            image = np.zeros(1, np.intp)
            for part in parts:
                number = {spins: i for i, spins in enumerate(part)}
                moved = [number[tuple(sorted(swap.get(s, s) for s in spins))] for spins in part]
                image = np.add.outer(image * len(part), moved).ravel()
            return image.astype(np.uint16)

        images = swapped({})[None]
        for swaps in self._swaps:
            images = np.concatenate([images, *(swapped(swap)[images] for swap in swaps)])
        return images


def multisets(q: int, size: int) -> list[Choice]:
    return list(itertools.combinations_with_replacement(range(q), size))


def least_image(subgroup: Table, actions: Sequence[Table], choice: Choice) -> tuple[Choice, Table]:
    """The least member of an orbit, and all the elements that carry `choice` there."""
    least = []
    for action, item in zip(actions, choice, strict=True):
        images = action[subgroup, item]
        least.append(int(images.min()))
        subgroup = subgroup[images == least[-1]]
    return tuple(least), subgroup


def pair_orbits(subgroup: Table, images: Table) -> tuple[Table, Table, Table]:
    """The orbits of unordered pairs of distinct states, numbered from 1; equal states get 0.

    Returns each orbit's least pair, each pair's orbit, and an element that carries it to the least.
    """
    size = images.shape[1]
    pairs = np.transpose(np.triu_indices(size, 1))
    x, y = pairs.T.copy()
    number = np.zeros((size, size), np.int32)
    number[x, y] = number[y, x] = np.arange(len(pairs))
    least, best = number[x, y], np.zeros(len(pairs), np.int32)
    for g in subgroup[1:].tolist():
        image = images[g].astype(np.intp)
        moved = number.take((image * size).take(x) + image.take(y))
        best[moved < least] = g
        np.minimum(least, moved, out=least)
    leaders, rank = np.unique(least, return_inverse=True)
    orbit, mover = np.zeros_like(number), np.zeros_like(number)
    orbit[x, y] = orbit[y, x] = rank + 1
    mover[x, y] = mover[y, x] = best
    return pairs[leaders], orbit, mover
