"""Lattices of periods, and tilings by the translates of a block under them."""

import itertools
import math
from collections.abc import Iterator, Sequence

from blockcoupling.errors import InputError
from blockcoupling.problem.lattice import Lattice, Site

# One period in each row, upper triangular with a positive diagonal (Hermite normal form).
Periods = tuple[tuple[int, ...], ...]


def periods_text(periods: Periods) -> str:
    return " and ".join(f"({', '.join(map(str, period))})" for period in periods)


def residue(site: Site, periods: Periods) -> Site:
    """Equal for two sites exactly when a sum of periods carries one to the other."""
    cell = list(site[:-1])
    for axis, period in enumerate(periods):
        times = cell[axis] // period[axis]
        cell = [x - times * step for x, step in zip(cell, period, strict=True)]
    return (*cell, site[-1])


def is_normal(periods: Periods) -> bool:
    return all(
        len(period) == len(periods) and period[axis] > 0 and not any(period[:axis])
        for axis, period in enumerate(periods)
    )


def normal_form(vectors: Sequence[Sequence[int]]) -> Periods:
    """The periods with the same sums as these, by Euclid's algorithm along each axis."""
    rest, periods = list(map(tuple, vectors)), list[tuple[int, ...]]()

    def reduced(vector: Site, pivot: Site, axis: int) -> Site:
        times = vector[axis] // pivot[axis]
        return tuple(x - times * step for x, step in zip(vector, pivot, strict=True))

    for axis in range(len(vectors)):
        pivot, *others = rest
        rest = []
        for other in others:
            while other[axis]:
                pivot, other = other, reduced(pivot, other, axis)
            rest.append(other)
        if not pivot[axis]:
            raise InputError("the periods are linearly dependent")
        if pivot[axis] < 0:
            pivot = tuple(-x for x in pivot)
        periods = [*(reduced(earlier, pivot, axis) for earlier in periods), pivot]
    return tuple(periods)


def tiles(lattice: Lattice, sites: Sequence[Site], periods: Periods) -> bool:
    """Whether the translates cover every site of the lattice exactly once."""
    axes = range(lattice.dimension)
    return (
        len(periods) == lattice.dimension
        and is_normal(periods)
        and math.prod(periods[i][i] for i in axes) * lattice.cell_size == len(sites)
        and len({residue(site, periods) for site in sites}) == len(sites)
    )


def find_tiling(lattice: Lattice, sites: Sequence[Site]) -> Periods:
    """The least sheared tiling, so rectangles stand in aligned rows and columns."""
    extents = [len({site[axis] for site in sites}) for axis in range(lattice.dimension)]

    def shear(periods: Periods) -> tuple[int, int]:
        off_diagonal = sum(sum(period[i + 1 :]) for i, period in enumerate(periods))
        return sum(abs(periods[i][i] - side) for i, side in enumerate(extents)), off_diagonal

    candidates = normal_forms(lattice.dimension, len(sites) // lattice.cell_size)
    for periods in sorted(candidates, key=shear):
        if tiles(lattice, sites, periods):
            return periods
    raise InputError(
        "there is no tiling by translates of this block under any lattice of periods; "
        "use the random criterion, or influence with equal weights"
    )


def normal_forms(dimension: int, cells: int) -> Iterator[Periods]:
    """Each lattice of periods with this many cells in a period."""
    if dimension == 0:
        if cells == 1:
            yield ()
        return
    for step in range(1, cells + 1):
        if cells % step == 0:
            for rest in normal_forms(dimension - 1, cells // step):
                for tail in itertools.product(*(range(row[i]) for i, row in enumerate(rest))):
                    yield ((step, *tail), *((0, *row) for row in rest))


def axis_periods(periods: Periods) -> tuple[int, ...]:
    """Along each axis, the number that a torus's side must be a multiple of."""
    origin = (0,) * (len(periods) + 1)
    return tuple(
        next(
            side
            for side in itertools.count(1)
            if residue((*origin[:axis], side, *origin[axis + 1 :]), periods) == origin
        )
        for axis in range(len(periods))
    )
