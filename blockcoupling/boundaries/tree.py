"""Partial boundaries modulo permutations of twin spins, as a tree.

Write the options chosen so far as columns, with a row for each spin. Permuting twins permutes rows,
so the canonical choices are those whose twins' rows are sorted. While choosing column by column,
the only state is which neighbouring twins are still tied.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from blockcoupling.boundaries._enumerate import following_cases
from blockcoupling.errors import InputError
from blockcoupling.gibbs.law import Table
from blockcoupling.gibbs.spins import Choice, Links

MAX_COUNTING_TABLE = 1 << 25

# One row for each leaf, with the index of an option at each level.
Choices = NDArray[np.int32]
Masks = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Level:
    """For each option, a bit for each link whose second spin it puts above, or below, the first."""

    rises: Masks
    falls: Masks

    @classmethod
    def of(cls, links: Links, *parts: Table) -> Self:
        """Each part has a row for each option, and the first that tells two spins apart counts."""
        first, second = np.array(links, dtype=np.intp).reshape(-1, 2).T
        bits = np.uint64(1) << np.arange(len(links), dtype=np.uint64)
        rises, falls = np.zeros((2, len(parts[0])), np.uint64)
        for part in parts:
            tied = ~(rises | falls)
            rises |= ((part[:, first] < part[:, second]) @ bits) & tied
            falls |= ((part[:, first] > part[:, second]) @ bits) & tied
        return cls(rises, falls)


@dataclass(frozen=True)
class Node:
    """A canonical partial boundary: options for the first levels, and the links left tied."""

    choice: Choice
    ties: int


class BoundaryTree:
    """The leaves are the canonical choices at all levels, in lexicographic order."""

    def __init__(self, links: Links, levels: Sequence[Level]) -> None:
        self.levels = levels
        self.root = Node((), (1 << len(links)) - 1)

    def node(self, choice: Choice) -> Node:
        """For a canonical choice."""
        ties = self.root.ties
        for level, option in zip(self.levels, choice, strict=False):
            ties &= ~int(level.rises[option])
        return Node(choice, ties)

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
