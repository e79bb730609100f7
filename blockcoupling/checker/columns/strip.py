"""A given column and those beyond it, and the order in which their boundary is chosen."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod

import numpy as np

from blockcoupling.checker.classes import Bundle, Indices
from blockcoupling.checker.columns.column import Column, Pair, column_of
from blockcoupling.checker.columns.layout import Columns
from blockcoupling.checker.model import Model
from blockcoupling.checker.statement import View

INNER_LANES = 64


@dataclass(frozen=True)
class Strip:
    """Its sites are numbered column by column. Equal strips share their tables.

    It has the bundles that touch a column beyond the given one, nearest first.
    """

    model: Model
    sizes: tuple[int, ...]
    weights: tuple[float, ...]
    edges: tuple[tuple[int, int], ...]
    bundles: tuple[Bundle, ...]
    pair: Pair

    @cached_property
    def given(self) -> Column:
        size = self.sizes[0]
        inside = tuple(edge for edge in self.edges if edge[1] < size)
        return column_of(self.model, self.weights[:size], inside, self.pair)

    @cached_property
    def rest(self) -> "Strip | None":
        """The one whose given column is the next."""
        if len(self.sizes) == 1:
            return None
        size = self.sizes[0]
        edges = tuple((i - size, j - size) for i, j in self.edges if i >= size)
        beyond = (b for b in self.bundles if max(b.sites) >= size + self.sizes[1])
        bundles = tuple(Bundle(tuple(j - size for j in b.sites), (), b.options) for b in beyond)
        return Strip(self.model, self.sizes[1:], self.weights[size:], edges, bundles, ())

    def touching(self, column: int) -> int:
        """How many bundles touch this column or a nearer one."""
        return sum(min(bundle.sites) < sum(self.sizes[: column + 1]) for bundle in self.bundles)

    def fitting(self, stop: int, lanes: int) -> int:
        """The start of the most bundles before `stop` that fit in so many lanes, or of one."""
        sizes = [len(bundle.options.vectors) for bundle in self.bundles[:stop]]
        return next((i for i in range(stop) if prod(sizes[i:]) <= lanes), max(0, stop - 1))

    def steps(self, last: int) -> list[int]:
        """Where each starts, if the last has so many bundles. The rest has the same ones."""
        starts = [max(0, len(self.bundles) - last)]
        while starts[0]:
            starts.insert(0, self.fitting(starts[0], INNER_LANES))
        return starts


def strip_of(
    view: View, columns: Columns, bundles: list[Bundle], pair: Pair
) -> tuple[Strip, list[int]]:
    """Also which of `bundles` it has. With a pair, the position is a site of the given column."""
    sites, problem = [*([-1] if pair else []), *sum(columns, ())], view.problem
    column = {j: c for c, members in enumerate(columns) for j in members}
    around = [view.touched if j < 0 else view.neighbours[j] for j in sites]
    edges = [(i, k) for i, near in enumerate(around) for k, j in enumerate(sites) if j in near]
    weights = (
        problem.weights[view.sites[j]] / max(problem.weights) if j >= 0 else 0 for j in sites
    )
    found = []
    for number, bundle in enumerate(bundles):
        if any(column.get(j, 0) > 0 for j in bundle.sites):
            reach = sorted(column[j] for j in bundle.sites)
            found.append(
                (reach[0], reach[-1], tuple(sorted(map(sites.index, bundle.sites))), number)
            )
    strip = Strip(
        problem.model,
        (len(columns[0]) + bool(pair), *map(len, columns[1:])),
        tuple(map(float, weights)),
        tuple((i, k) for i, k in edges if i < k),
        tuple(Bundle(own, (), bundles[number].options) for *_, own, number in sorted(found)),
        pair,
    )
    return strip, [number for *_, number in sorted(found)]


class Step:
    """Every choice for some bundles, as a lane, with the links that raise and lower each."""

    def __init__(self, bundles: tuple[Bundle, ...]) -> None:
        self._bundles, self._shape = bundles, [len(b.options.vectors) for b in bundles]
        self.lanes = prod(self._shape)
        self.options = np.indices(self._shape).reshape(len(bundles), self.lanes).T
        self.rising, self.falling = np.zeros((2, self.lanes), dtype=np.int64)
        for bundle, chosen in zip(bundles, self.options.T, strict=True):
            tied = ~self.rising & ~self.falling
            self.rising |= tied & bundle.options.rising[chosen]
            self.falling |= tied & bundle.options.falling[chosen]
        self.image = lru_cache(maxsize=None)(self._image)

    def lane(self, options: Indices) -> Indices:
        """For each row of options."""
        lanes = np.zeros(len(options), dtype=np.int64)
        for size, chosen in zip(self._shape, options.T, strict=True):
            lanes = lanes * size + chosen
        return lanes

    def _image(self, link: int) -> Indices:
        images = self.options.copy()
        for bundle, chosen in zip(self._bundles, images.T, strict=True):
            chosen[:] = bundle.options.images[link, chosen]
        return self.lane(images)


step_of = lru_cache(maxsize=64)(Step)
