"""The cases of one block, split into shards."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from blockcoupling.methods.column.layout import Sites, columns_of, roots_of
from blockcoupling.methods.column.search import Cases, Piece
from blockcoupling.methods.column.tables import Tables
from blockcoupling.problem.task import Task

# Work is counted in rough nanoseconds, by a formula, so that shards are the same everywhere.
SHARD_WORK = 5 * 10**8
HEAD_WORK = 10**6


@dataclass(frozen=True)
class Shard:
    root: int
    pieces: tuple[Piece, ...]
    cases: int
    work: int


class Recursion:
    """`positions` has, for each boundary site, its root's number and that root's order of sites."""

    def __init__(self, task: Task, is_rough: bool = False) -> None:
        columns = columns_of(task)
        assert columns is not None
        placed = roots_of(task, columns)
        roots = list(dict.fromkeys(root for root, _ in placed))
        self.task = task
        self.positions = [(roots.index(root), order) for root, order in placed]
        self.tables = Tables(task, roots[0].strip, is_rough)
        self.roots = [Cases(self.tables, root) for root in roots]

    def __reduce__(self) -> tuple[Any, ...]:
        """Threads share the tables, and a worker in another process builds its own."""
        return Recursion, (self.task,)

    def options(self, position: int, boundary: Sequence[int]) -> tuple[int, ...]:
        """The option of each column in the strip of a position's root. Its own spin is left out."""
        number, order = self.positions[position]
        cases, touches, sites = self.roots[number], self.task.geometry.touches, iter(order)
        shapes, own = cases.root.strip.shapes, cases.root.column
        options = [0] * len(shapes)
        for c in (*range(own, len(shapes)), *reversed(range(own))):
            column = cases.column if c == own else self.tables.column(shapes[c])
            local = {j: i for i, j in enumerate(itertools.islice(sites, len(shapes[c].weights)))}
            bundles: dict[Sites, list[int]] = {}
            for z, spin in enumerate(boundary):
                if z != position and touches[z][0] in local:
                    bundles.setdefault(tuple(sorted(local[j] for j in touches[z])), []).append(spin)
            options[c] = column.option_of(bundles)
        return tuple(options)

    def _case_work(self, cases: Cases) -> int:
        states = cases.column.size
        return states**2 // 32 + 20 if self.task.by_site else states // 2 + 5

    def work(self) -> int:
        """Of all shards, without listing them."""
        total = 0
        for cases in self.roots:
            entries = self.tables.entries(cases.root.strip, len(cases.ahead))
            total += self._case_work(cases) * (cases.count()[1] * cases.lanes + 3 * entries)
        return total

    @cached_property
    def shards(self) -> list[Shard]:
        shards = []
        for number, cases in enumerate(self.roots):
            each = self._case_work(cases)
            table = self.tables.entries(cases.root.strip, len(cases.ahead))
            head = HEAD_WORK + 3 * each * table // self.tables.heads(
                cases.root.strip, len(cases.ahead)
            )
            pieces: list[Piece] = []
            count = work = 0
            for piece, size in cases.pieces(max(SHARD_WORK // each, cases.lanes)):
                pieces.append(piece)
                count += size
                work += size * each + head // piece.parts
                if 2 * work >= SHARD_WORK:
                    shards.append(Shard(number, tuple(pieces), count, work))
                    pieces, count, work = [], 0, 0
            if pieces:
                shards.append(Shard(number, tuple(pieces), count, work))
        return shards
