"""The cases at one position. The inner bundles lie at the farthest column; a choice is an *end*."""

from fractions import Fraction
from math import nextafter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.classes import Classes, Indices, count_choices, pair_bundle, runs_of
from blockcoupling.checker.families import Budgets, Family, shape_of
from blockcoupling.checker.methods.column.columns import Column, split_into_columns
from blockcoupling.checker.methods.column.tables import Sides
from blockcoupling.checker.methods.states import Floats
from blockcoupling.checker.reading import require
from blockcoupling.checker.statement import View

ENTRIES_BY_END = 2**24


def column_families(block: View, by_site: bool) -> list[Family]:
    """Every position, sorted by the symmetries that carry the recursion's bound.

    The certificate's families do not serve: a transposition changes the columns.
    """
    columns = [tuple(block.sites[j] for j in sites) for sites in split_into_columns(block)]
    flips = (1,) if by_site else (1, -1)
    turns = [[sites[::flip] for sites in columns[::way]] for way in (1, -1) for flip in flips]
    found: list[tuple[Any, list[View]]] = []
    for z in block.boundary:
        views = [View(block.problem, z, sum(turned, ()), block.boundary) for turned in turns]
        shapes = [(list(map(len, t)), shape_of(v)) for t, v in zip(turns, views, strict=True)]
        for shape, images in found:
            if shape in shapes:
                images.append(views[shapes.index(shape)])
                break
        else:
            found.append((shapes[0], views[:1]))
    return [(images[0], images) for _, images in found]


class ColumnTask:
    """The block as seen from the position: its own column, a far side, and a near one."""

    def __init__(self, view: View, budgets: Budgets, sides: Sides) -> None:
        self.position, columns = view.position, split_into_columns(view)
        k = next(c for c, sites in enumerate(columns) if view.touched[0] in sites)
        self.own = own = Column(view, tuple(budgets), columns[k])
        self.near, self.far = map(sides.beyond, sorted([columns[k::-1], columns[k:]], key=len))
        self.from_position = own.touching(own.matrix, view.touched)

        far, near = (side.bundles if side else [] for side in (self.far, self.near))
        given = len(far) - len(self.far.end.bundles) if self.far else 0
        entries = self.far.widest**2 if self.far and not own.by_site else 0
        while entries * count_choices(far[given:]) > ENTRIES_BY_END:
            given += 1
        self.inner, self._splits = far[given:], (given, given + len(near))
        self._pairs = pair_bundle(view.problem.model)
        # The farthest bundles come first, so that consecutive units share their tables.
        self.units = Classes([*far[:given][::-1], *near, *own.bundles, self._pairs])

        amounts = [budget / max(measure) for measure, budget in budgets.items()]
        if own.by_site:
            beyond = [j for side in (self.near, self.far) if side for j in side.sites]
            amounts = [amounts[j] for j in (*own.sites, *beyond)]
        # Rounded down. No cost comes near 2**20, so a larger budget may be lowered to that.
        self.budgets = np.array([[nextafter(float(min(b, Fraction(2**20))), 0)] for b in amounts])

    def _misses(
        self, laws: Floats, near: tuple[int, ...], far: tuple[int, ...], by_end: bool
    ) -> NDArray[np.bool_]:
        """By unit and end, whether some budget is not met."""
        tables, extra = [self.near.table(near)] if self.near else [], None
        if self.far and by_end:
            extra = self.far.table_by_end(far)
        elif self.far:
            tables.append(self.far.table(far))
        weight = self.far.weight(far) if self.far else np.ones((self.own.size, 1))
        first, second = np.ascontiguousarray(laws)
        found = self.own.bounds(
            first, second, weight, self.own.cost(*tables), extra, goal=self.budgets[0, 0]
        )
        return np.concatenate([~(bounds <= self.budgets).all(axis=1) for bounds in found])

    def _check_run(self, units: Indices) -> int:
        """These units differ only in the pair and the boundary of the position's own column."""
        far, near, _ = (tuple(part.tolist()) for part in np.split(units[0], self._splits))
        far = far[::-1]
        pairs = np.array(self._pairs.options.spins)[units[:, -1]]
        laws = self.own.phi(units[:, self._splits[1] : -1]) * self.from_position[pairs.T]
        if self.near:
            laws *= self.near.weight(near)[:, 0]
        if self.own.by_site:  # the bounds leave room for tables that serve all ends, on both sides
            shared = near[: len(near) - len(self.near.end.bundles)] if self.near else ()
            misses = self._misses(laws, shared, far, by_end=False)
        else:
            misses = self._misses(laws, near, far, by_end=True)
        # A case that is left gets tables of its own, which is the recursion as it is defined.
        ends = self.far.ends(far) if self.far and misses.any() else [()]
        for end in np.flatnonzero(misses.any(axis=0)):
            require(
                not self._misses(laws[:, misses[:, end]], near, ends[end], by_end=False).any(),
                f"the column coupling exceeds the upper bound at position {self.position}",
            )
        return int(misses.size)

    def check(self, units: Indices) -> tuple[int, int]:
        return sum(map(self._check_run, runs_of(units, self._splits[1]))), 0
