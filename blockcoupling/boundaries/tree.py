"""Partial boundaries modulo the symmetries of the spins, as a tree.

An option is a vector with an entry for each spin, and a symmetry permutes the entries. A choice of
options is canonical if no link makes it lexicographically smaller. While choosing one option after
another, the only state is which links are still tied: those that fix the choice so far.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from blockcoupling.boundaries._enumerate import following_cases
from blockcoupling.errors import InputError
from blockcoupling.gibbs.law import Table
from blockcoupling.gibbs.spins import Links

MAX_COUNTING_TABLE = 1 << 25

Choice = tuple[int, ...]
# One row for each leaf, with the index of an option at each level.
Choices = NDArray[np.int32]
Masks = NDArray[np.uint64]


class Level:
    """For each option, a bit for each link that makes it greater, or smaller."""

    def __init__(self, links: Links, options: Sequence[Sequence[int]]) -> None:
        rank = {x: i for i, x in enumerate(sorted({x for vector in options for x in vector}))}
        self._ranks = np.array([list(map(rank.__getitem__, vector)) for vector in options])
        self._links, self.size = list(map(np.array, links)), len(options)
        self.rises, self.falls = np.zeros((2, self.size), np.uint64)
        for bit, link in enumerate(self._links):
            moved = np.flatnonzero(link != np.arange(len(link)))
            change = self._ranks[:, link[moved]] - self._ranks[:, moved]
            first = change[np.arange(self.size), (change != 0).argmax(axis=1)]
            self.rises[first > 0] |= np.uint64(1 << bit)
            self.falls[first < 0] |= np.uint64(1 << bit)

    @cached_property
    def images(self) -> Choices:
        """By link and option."""
        number = {row.tobytes(): option for option, row in enumerate(self._ranks)}
        images = [number[row.tobytes()] for link in self._links for row in self._ranks[:, link]]
        return np.array(images, np.int32).reshape(-1, self.size)


@dataclass(frozen=True)
class Node:
    """A canonical partial boundary: options for the first levels, and the links left tied."""

    choice: Choice
    ties: int


class BoundaryTree:
    """The leaves are the canonical choices at all levels, in lexicographic order.

    `ties` has a bit for each link that counts.
    """

    def __init__(self, ties: int, levels: Sequence[Level]) -> None:
        self.levels = levels
        self.root = Node((), ties)

    def ties(self, choices: Choices) -> Masks:
        """The links that fix each of some partial choices."""
        ties = np.full(len(choices), self.root.ties, np.uint64)
        for level, options in zip(self.levels, choices.T, strict=False):
            ties &= ~(level.rises | level.falls)[options]
        return ties

    def least(self, choices: Choices) -> tuple[Choices, list[Table]]:
        """The canonical images of partial choices, and step by step the links that led there.

        A step has a link for each choice that was not yet canonical.
        """
        choices, steps, rows = choices.copy(), list[Table](), np.arange(len(choices))
        while True:
            ties = np.full(len(rows), self.root.ties, np.uint64)
            lowering = np.zeros_like(ties)
            for level, options in zip(self.levels, choices[rows].T, strict=False):
                lowering |= ties & level.falls[options]
                ties &= ~level.rises[options]
            rows, lowering = rows[lowering != 0], lowering[lowering != 0]
            if not len(rows):
                return choices, steps
            steps.append(np.frexp(lowering & -lowering)[1] - 1)  # the lowest bit
            for level, options in zip(self.levels, choices.T, strict=False):
                options[rows] = level.images[steps[-1], options[rows]]

    def branches(self, node: Node) -> tuple[NDArray[np.intp], Masks]:
        """The options that keep a node canonical, and the ties that each leaves."""
        level, ties = self.levels[len(node.choice)], np.uint64(node.ties)
        options = np.flatnonzero(level.falls & ties == 0)
        return options, ties & ~level.rises[options]

    def children(self, node: Node) -> list[Node]:
        options, ties = (array.tolist() for array in self.branches(node))
        return [Node((*node.choice, o), left) for o, left in zip(options, ties, strict=True)]

    def descendants(self, node: Node, generations: int) -> Iterator[Node]:
        if not generations:
            yield node
            return
        for child in self.children(node):
            yield from self.descendants(child, generations - 1)

    def count(self, node: Node) -> int:
        """The number of leaves under a node."""
        return int(self._leaves_under(len(node.choice), np.array([node.ties], np.uint64))[0])

    def leaves(self, node: Node, start: int, stop: int) -> Choices:
        """Those numbered `start` to `stop - 1` under a node."""
        rank = start
        while len(node.choice) < len(self.levels):
            options, ties = self.branches(node)
            ends = self._leaves_under(len(node.choice) + 1, ties).cumsum()
            pick = int(np.searchsorted(ends, rank, side="right"))
            if pick:
                rank -= ends[pick - 1]
            node = Node((*node.choice, int(options[pick])), int(ties[pick]))
        return following_cases(node.choice, stop - start, self.root.ties, self.levels)

    def census(self) -> dict[int, int]:
        """The number of leaves that leave each set of links tied."""
        counts = {self.root.ties: 1}
        for level in self.levels:
            before, counts = counts, {}
            for ties, count in before.items():
                left = np.uint64(ties) & ~level.rises[level.falls & np.uint64(ties) == 0]
                for after, ways in zip(*np.unique(left, return_counts=True), strict=True):
                    counts[int(after)] = counts.get(int(after), 0) + count * int(ways)
        return counts

    def _leaves_under(self, depth: int, ties: Masks) -> Table:
        possible, counts = self._completions[depth]
        return counts[np.searchsorted(possible, ties)]

    @cached_property
    def _completions(self) -> list[tuple[Masks, Table]]:
        """At each depth: the possible ties, and the number of leaves under each."""
        possible = [np.array([self.root.ties], dtype=np.uint64)]
        for level in self.levels:
            ties = possible[-1][:, None]
            if ties.size * level.rises.size > MAX_COUNTING_TABLE:
                raise InputError("this problem has too many cases even to count; shrink the block")
            possible.append(np.unique((ties & ~level.rises)[ties & level.falls == 0]))
        counts = [np.ones(len(possible[-1]), dtype=object)]
        for depth, level in reversed(list(enumerate(self.levels))):
            rows, options = np.nonzero(possible[depth][:, None] & level.falls == 0)
            after = possible[depth][rows] & ~level.rises[options]
            total = np.zeros(len(possible[depth]), dtype=object)
            np.add.at(total, rows, counts[0][np.searchsorted(possible[depth + 1], after)])
            counts.insert(0, total)
        return list(zip(possible, counts, strict=True))
