"""The order in which a strip's boundary is chosen: a few bundles at each step, nearest first."""

import math
from functools import cached_property, lru_cache

import numpy as np

from blockcoupling.boundaries.families import level_of
from blockcoupling.boundaries.tree import BoundaryTree, Choice, Level
from blockcoupling.columns.column import column_of
from blockcoupling.columns.strip import Strip
from blockcoupling.gibbs.law import Table
from blockcoupling.gibbs.spins import links_of
from blockcoupling.problem.model import Model

INNER_LANES = 64


class Step:
    """Every choice for some levels, as a lane. It is like one level with all those options."""

    def __init__(self, levels: tuple[Level, ...]) -> None:
        self._levels, self.lanes = levels, math.prod(level.size for level in levels)
        shape = [level.size for level in levels]
        self.options = np.indices(shape, np.int32).reshape(len(levels), self.lanes).T
        self.rises, self.falls = np.zeros((2, self.lanes), np.uint64)
        for level, options in zip(levels, self.options.T, strict=True):
            tied = ~(self.rises | self.falls)
            self.rises |= tied & level.rises[options]
            self.falls |= tied & level.falls[options]
        self.image = lru_cache(maxsize=None)(self._image)

    def _image(self, link: int) -> Table:
        image = np.zeros(1, np.intp)
        for level in self._levels:
            image = np.add.outer(image * level.size, level.images[link]).ravel()
        return image


_step_of = lru_cache(maxsize=64)(Step)


class Steps:
    """A *prefix* is a choice for the first bundles. The last step has `last` bundles at most."""

    def __init__(self, model: Model, strip: Strip, last: int) -> None:
        self.model, self.strip, self.last = model, strip, last
        self.given = column_of(model, strip.given)
        self.levels = [level_of(links_of(model), options) for _, options in strip.bundles]
        self.tree = BoundaryTree(self.given.ties, self.levels)
        # They are counted from the far end, so a strip's rest has the same ones.
        self.starts = [max(0, len(self.levels) - last)]
        while self.starts[0]:
            self.starts.insert(0, self.starts[0] - last_bundles(strip, self.starts[0], INNER_LANES))

    @cached_property
    def rest(self) -> "Steps | None":
        return steps_of(self.model, self.strip.rest, self.last) if self.strip.rest else None

    @cached_property
    def heads(self) -> int:
        """The number of canonical prefixes that the last step starts from."""
        tree = BoundaryTree(self.given.ties, self.levels[: self.starts[-1]])
        return tree.count(tree.root)

    @property
    def entries(self) -> int:
        """About as many as a table of the last step has."""
        lanes = math.prod(level.size for level in self.levels[self.starts[-1] :])
        return self.given.size**2 // (4 if self.strip.pair else 2) * lanes

    def stop(self, start: int) -> int:
        return next((later for later in self.starts if later > start), len(self.levels))

    def step(self, start: int) -> Step:
        return _step_of(tuple(self.levels[start : self.stop(start)]))

    def is_last(self, prefix: Choice) -> bool:
        return len(prefix) >= self.starts[-1]

    def children(self, prefix: Choice) -> list[Choice]:
        return [(*prefix, *options) for options in self.step(len(prefix)).options.tolist()]

    def canonical(self, prefix: Choice) -> tuple[Choice, Table, Table]:
        """The least image of a prefix, and the images there of the given states and the lanes."""
        least, links = self.tree.least(np.array([prefix], np.int32))
        step = self.step(len(prefix))
        states, lanes = np.arange(self.given.size), np.arange(step.lanes)
        for (link,) in links:
            states, lanes = self.given.images[link][states], step.image(link)[lanes]
        return tuple(least[0].tolist()), states, lanes


steps_of = lru_cache(maxsize=1024)(Steps)


def last_bundles(strip: Strip, stop: int, lanes: int) -> int:
    """How many of the bundles before `stop` fit in so many lanes, and at least one."""
    sizes = [len(options.vectors) for _, options in strip.bundles[:stop]]
    return max(1, sum(math.prod(sizes[start:]) <= lanes for start in range(stop)))
