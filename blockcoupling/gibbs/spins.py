"""Symmetries of a model: the permutations of spins that keep its matrix and its activities."""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache

from blockcoupling.problem.model import Model

Pair = tuple[int, int]
Permutation = tuple[int, ...]
# A choice is the least of its orbit if none of these permutations lowers it.
Links = tuple[Permutation, ...]
MAX_LISTED = 64  # each but the identity has a bit in a machine word
MAX_TRIED = 2000


@lru_cache(maxsize=16)
def links_of(model: Model) -> Links:
    """The listed symmetries if there are any, or else the swaps of neighbouring twins."""
    return listed_symmetries(model) or _twin_swaps(model)


@lru_cache(maxsize=16)
def listed_symmetries(model: Model) -> Links:
    """A group without its identity, if twins do not generate it. It is whole if it fits."""
    generators = _twin_swaps(model)
    order = math.prod(math.factorial(len(twins)) for twins in model.twin_classes)
    if 2 * order > MAX_LISTED:
        return ()
    group = _closure(model.q, generators)
    for symmetry in itertools.islice(_symmetries(model, ()), MAX_TRIED):
        if symmetry not in group and (larger := _closure(model.q, (*generators, symmetry))):
            group, generators = larger, (*generators, symmetry)
    return tuple(sorted(group)[1:]) if len(group) > order else ()


def pairs_of(model: Model) -> list[Pair]:
    """The least pair of distinct spins in each orbit of unordered pairs."""
    within = [(twins[0], twins[1]) for twins in model.twin_classes if len(twins) > 1]
    across = itertools.combinations((twins[0] for twins in model.twin_classes), 2)
    listed = listed_symmetries(model)
    return sorted(
        (a, b) for a, b in (*within, *across) if all(sorted((g[a], g[b])) >= [a, b] for g in listed)
    )


def ties_of(model: Model, pair: Pair) -> int:
    """A bit for each link that carries an unordered pair to itself."""
    a, b = pair
    return sum(1 << bit for bit, g in enumerate(links_of(model)) if {g[a], g[b]} == {a, b})


def _twin_swaps(model: Model) -> Links:
    neighbours = (link for twins in model.twin_classes for link in itertools.pairwise(twins))
    return tuple(tuple({s: t, t: s}.get(x, x) for x in range(model.q)) for s, t in neighbours)


def _closure(q: int, generators: Links) -> set[Permutation]:
    """The group that they generate, or nothing if it is too large to list."""
    group: set[Permutation] = set()
    new = {tuple(range(q))}
    while new:
        group |= new
        if len(group) > MAX_LISTED:
            return set()
        new = {tuple(g[s] for s in h) for h in new for g in generators} - group
    return group


def _symmetries(model: Model, images: Permutation) -> Iterator[Permutation]:
    """Those that start with these images, in lexicographic order."""
    matrix, activity, s = model.integer_interaction, model.integer_activity, len(images)
    if s == model.q:
        yield images
        return
    for t in range(model.q):
        fits = t not in images and (activity[s], matrix[s][s]) == (activity[t], matrix[t][t])
        fits = fits and all(matrix[s][x] == matrix[t][image] for x, image in enumerate(images))
        if fits and sorted(matrix[s]) == sorted(matrix[t]):
            yield from _symmetries(model, (*images, t))
