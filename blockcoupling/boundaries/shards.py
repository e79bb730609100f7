"""Splits the numbered cases of several families into shards, without listing the shards."""

import bisect
import itertools
from collections.abc import Sequence

from blockcoupling.boundaries.families import Family
from blockcoupling.boundaries.tree import Choices


class Shards:
    """Each shard is a run of at most `sizes[i]` cases of `families[i]`."""

    def __init__(self, families: Sequence[Family], sizes: Sequence[int]) -> None:
        self.families = families
        self.cases = sum(family.count for family in families)
        self._parts = [-(-f.count // size) for f, size in zip(families, sizes, strict=True)]
        self._starts = [0, *itertools.accumulate(self._parts)]

    def __len__(self) -> int:
        return self._starts[-1]

    def family_index(self, shard: int) -> int:
        return bisect.bisect_right(self._starts, shard) - 1

    def choices(self, shard: int) -> Choices:
        index = self.family_index(shard)
        family, parts, part = self.families[index], self._parts[index], shard - self._starts[index]
        return family.choices(family.count * part // parts, family.count * (part + 1) // parts)
