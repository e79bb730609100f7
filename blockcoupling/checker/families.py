"""Symmetries of the block: every view is covered by an image of a family."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.criteria.base import Bounds, Criterion, Measure
from blockcoupling.checker.reading import limit, require
from blockcoupling.checker.statement import Problem, View, read_view

MAX_IMAGES = 100_000
Family = tuple[View, list[View]]  # a view and its images
Budgets = dict[Measure, Fraction]  # for one measure, or for each site's unit vector in order


def budgets_of(images: list[View], criterion: Criterion, uppers: Bounds) -> Budgets:
    """For each measure on a family's sites, the least bound that an image claims."""
    budgets: Budgets = {}
    for image in images:
        for measure, bound in zip(criterion.measures, uppers[image.position], strict=True):
            if any(renamed := tuple(measure[j] for j in image.sites)):
                budgets[renamed] = min(bound, budgets.get(renamed, bound))
    require(
        len(budgets) == 1 or criterion.by_site, "the images of a family differ in their measure"
    )
    return dict(sorted(budgets.items(), reverse=True))


def shape_of(view: View) -> tuple[Any, ...]:
    """All that the laws and costs of a view depend on."""
    weights = [view.problem.weights[j] for j in view.sites]
    return view.neighbours, weights, view.touched, sorted(view.others)


def require_every_view(problem: Problem, families: Iterable[Family]) -> None:
    covered: dict[tuple[int, frozenset[int]], list[set[int]]] = {}
    for image in (image for _, images in families for image in images):
        covered.setdefault((image.position, frozenset(image.sites)), []).append(set(image.boundary))
    # Only a free boundary has views with a smaller boundary, and there the rest may be blank.
    for sites, boundary in sorted(problem.regions):
        for z in boundary:
            require(
                any(wider.issuperset(boundary) for wider in covered.get((z, frozenset(sites)), [])),
                f"no family covers position {z} with the sites {list(sites)}",
            )


def read_families(problem: Problem, value: Any) -> list[Family]:
    families: list[Family] = []
    count = 0
    for number, entry in enumerate(read.items(value, "families")):
        read.record(entry, "position sites boundary images", "a family")
        view, images = read_view(problem, entry["position"], entry, ordered=True), []
        require(read.items(entry["images"], "images"), f"family {number} has no images")
        count += len(entry["images"])
        limit(count, MAX_IMAGES, "images of families")
        for fields in entry["images"]:
            read.record(fields, "position sites boundary", "an image")
            images.append(read_view(problem, fields["position"], fields, ordered=False))
            require(
                shape_of(images[-1]) == shape_of(view),
                f"family {number} has an image at {fields['position']} that is no symmetry",
            )
        families.append((view, images))
    require_every_view(problem, families)
    return families
