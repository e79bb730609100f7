"""The cases of one view and one pair of spins."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from blockcoupling.boundaries.tree import BoundaryTree, Choices, Level
from blockcoupling.errors import InputError
from blockcoupling.gibbs.law import Floats
from blockcoupling.gibbs.orbits import orbits_of
from blockcoupling.gibbs.spins import Links, links_of, pairs_of, ties_of
from blockcoupling.problem.model import Model
from blockcoupling.problem.numbers import coprime_integers
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import BLANK, Case, View, ViewGraph, graph_of

MAX_CASES = 10**15
MAX_OPTIONS = 100_000


@dataclass(frozen=True, eq=False)
class Options:
    """The distinct effects of some boundary sites on a site that they all touch."""

    vectors: tuple[tuple[int, ...], ...]  # products of rows of the interaction matrix
    spins: tuple[tuple[int, ...], ...]  # spins that give each vector

    @cached_property
    def floats(self) -> Floats:
        """Each vector over its largest entry, correctly rounded."""
        tops = map(max, self.vectors)
        return np.array([[x / top for x in v] for v, top in zip(self.vectors, tops, strict=True)])


@lru_cache(maxsize=64)
def options_of(model: Model, count: int, blanks: bool) -> Options:
    if math.comb(model.q + count - 1, count) > 20 * MAX_OPTIONS:
        raise _too_many_options()
    rows = dict(enumerate(model.integer_interaction))
    if blanks:
        rows[BLANK] = (1,) * model.q
    found: dict[tuple[int, ...], tuple[int, ...]] = {(1,) * model.q: ()}
    for _ in range(count):
        found, shorter = {}, found
        for vector, spins in shorter.items():
            for spin, row in rows.items():
                product = coprime_integers(map(int.__mul__, vector, row))
                found.setdefault(product, (*spins, spin))
            if len(found) > MAX_OPTIONS:
                raise _too_many_options()
    return Options(tuple(found), tuple(found.values()))


def _too_many_options() -> InputError:
    return InputError(
        f"the neighbours of one block site have over {MAX_OPTIONS} distinct effects, the limit"
    )


@dataclass(frozen=True)
class Bundle:
    """Boundary sites that touch the same sites of the view."""

    touched: tuple[int, ...]
    positions: tuple[int, ...]
    options: Options

    def option_in(self, model: Model, case: Case) -> int:
        """A bundle without positions stands for the pair."""
        if not self.positions:
            return self.options.spins.index(case.pair)
        spins = (case.spins[z] for z in self.positions)
        rows = [model.integer_interaction[spin] for spin in spins if spin != BLANK]
        product = map(math.prod, zip([1] * model.q, *rows, strict=True))
        return self.options.vectors.index(coprime_integers(product))


@dataclass(frozen=True)
class Family:
    """`order` lists the view's sites; bundles are chosen in the order of the first that they touch.

    With no `order`, the cases are the canonical ones of the certificate format.
    """

    task: Task
    view: View
    pair: tuple[int, int]
    order: tuple[int, ...] = ()

    @cached_property
    def graph(self) -> ViewGraph:
        return graph_of(self.task, self.view)

    @cached_property
    def bundles(self) -> tuple[Bundle, ...]:
        members: dict[tuple[int, ...], list[int]] = {}
        for z, touched in zip(self.view.others, self.graph.touches, strict=True):
            members.setdefault(touched, []).append(z)
        step = {site: i for i, site in enumerate(self.order or range(self.graph.size))}
        model, blanks = self.task.model, self.task.boundary == "free"
        return tuple(
            Bundle(touched, (*members[touched],), options_of(model, len(members[touched]), blanks))
            for touched in sorted(members, key=lambda sites: (min(step[j] for j in sites), sites))
        )

    @cached_property
    def tree(self) -> BoundaryTree:
        """With a level for each bundle."""
        levels = [level_of(links_of(self.task.model), bundle.options) for bundle in self.bundles]
        return BoundaryTree(ties_of(self.task.model, self.pair), levels)

    @cached_property
    def count(self) -> int:
        return self.tree.count(self.tree.root)

    def choices(self, start: int, stop: int) -> Choices:
        """The cases numbered `start` to `stop - 1`."""
        return self.tree.leaves(self.tree.root, start, stop)

    def case(self, choice: Sequence[int] | Choices) -> Case:
        spins = [BLANK] * len(self.task.geometry.boundary)
        for bundle, option in zip(self.bundles, choice, strict=True):
            for z, spin in zip(bundle.positions, bundle.options.spins[option], strict=True):
                spins[z] = spin
        return Case(self.view, self.pair, tuple(spins))


@lru_cache(maxsize=64)
def level_of(links: Links, options: Options) -> Level:
    return Level(links, options.vectors)


@lru_cache(maxsize=8)
def pair_options(q: int) -> Options:
    """Symmetries act on the pair as on one more bundle. The least pair has the least vector."""
    pairs = tuple(itertools.combinations(range(q), 2))
    return Options(tuple(tuple(int(s not in pair) for s in range(q)) for pair in pairs), pairs)


@lru_cache(maxsize=16)
def families_of(task: Task) -> tuple[Family, ...]:
    """A family for each orbit of views and each orbit of pairs."""
    families: list[Family] = []
    total = 0
    for orbit, pair in itertools.product(orbits_of(task), pairs_of(task.model)):
        families.append(Family(task, orbit.view, pair))
        total += families[-1].count
        if total > MAX_CASES:
            raise InputError(
                f"this problem has at least {total:.1e} cases, past the limit of {MAX_CASES:.0e}"
            )
    return tuple(families)


def count_cases(task: Task) -> int:
    return sum(family.count for family in families_of(task))
