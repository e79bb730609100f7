"""Views modulo the symmetries of the block and its weights."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import BLANK, Case, View, ViewGraph, graph_of, views_of

# One map onto a view is enough for any proof; more only sharpen lower bounds.
MAX_MAPS = 48


@dataclass(frozen=True)
class Image:
    """`sites[i]` is where a symmetry takes the i-th site of an orbit's representative."""

    view: View
    sites: tuple[int, ...]


@dataclass(frozen=True)
class Orbit:
    """A representative view, with one map onto each equivalent view, itself first."""

    view: View
    images: tuple[Image, ...]


def orbits_of(task: Task) -> tuple[Orbit, ...]:
    return _orbits_of(task.bare)


@lru_cache(maxsize=16)
def _orbits_of(task: Task) -> tuple[Orbit, ...]:
    found: dict[View, list[Image]] = {}
    for view in views_of(task):
        for source, images in found.items():
            if sites := next(isomorphisms(task, source, view), None):
                images.append(Image(view, sites))
                break
        else:
            found[view] = [Image(view, view.sites)]
    return tuple(Orbit(view, tuple(images)) for view, images in found.items())


def all_images(task: Task, orbit: Orbit) -> list[Image]:
    """The orbit's images under every symmetry, also those that fix a view."""
    return _all_images(task.bare, orbit)


@lru_cache(maxsize=64)
def _all_images(task: Task, orbit: Orbit) -> list[Image]:
    return [
        Image(image.view, sites)
        for image in orbit.images
        for sites in itertools.islice(isomorphisms(task, orbit.view, image.view), MAX_MAPS)
    ]


def carry_case(task: Task, case: Case, image: Image) -> Case:
    """The case of `image.view` that has the same laws, up to the map of sites."""
    waiting: dict[frozenset[int], list[int]] = {}
    for z, touched in zip(case.view.others, graph_of(task, case.view).touches, strict=True):
        waiting.setdefault(frozenset(image.sites[i] for i in touched), []).append(case.spins[z])
    spins = [BLANK] * len(case.spins)
    for z in image.view.others:
        spins[z] = waiting[frozenset(task.geometry.touches[z]) & {*image.sites}].pop(0)
    return Case(image.view, case.pair, tuple(spins))


def orbit_budgets(task: Task, orbit: Orbit, budgets: Bounds) -> tuple[Fraction, ...]:
    """What the representative's couplings must keep within, to serve all its images."""
    carried = (
        [budgets[image.view.position][k] for k in (image.sites if task.by_site else [0])]
        for image in orbit.images
    )
    return tuple(map(min, zip(*carried, strict=True)))


def isomorphisms(task: Task, source: View, target: View) -> Iterator[tuple[int, ...]]:
    """Maps of `source.sites` onto `target.sites` that carry each case to an equivalent one."""
    if (len(source.sites), len(source.boundary)) != (len(target.sites), len(target.boundary)):
        return
    one, two = graph_of(task, source), graph_of(task, target)

    def labels(view: View, graph: ViewGraph) -> list[object]:
        return [
            (
                task.weights[site],
                len(graph.neighbours[i]),
                i in graph.touched,
                tuple(sorted(len(touched) for touched in graph.touches if i in touched)),
            )
            for i, site in enumerate(view.sites)
        ]

    wanted, offered = labels(source, one), labels(target, two)
    if Counter(wanted) != Counter(offered):
        return
    links_one, links_two = _links(one), _links(two)

    def extend(image: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        i = len(image)
        if i == one.size:
            carried = (tuple(sorted(image[j] for j in touched)) for touched in one.touches)
            if Counter(carried) == Counter(two.touches):
                yield tuple(target.sites[j] for j in image)
            return
        for choice in range(two.size):
            if (
                choice not in image
                and offered[choice] == wanted[i]
                and all(links_one[j, i] == links_two[k, choice] for j, k in enumerate(image))
            ):
                yield from extend((*image, choice))

    yield from extend(())


def _links(graph: ViewGraph) -> Counter[tuple[int, int]]:
    """For two sites: twice the boundary sites that they share, plus one if they are adjacent."""
    joined = (*graph.edges, *graph.touches, *graph.touches)
    return Counter(pair for sites in joined for pair in itertools.permutations(sites, 2))
