"""Small boxes of any lattice, summed site by site in integers."""

import math
from fractions import Fraction

import numpy as np

from blockcoupling.extremes.box import Box, Factors, Knot, Sums
from blockcoupling.problem.lattice import Site
from blockcoupling.problem.orders import Orders

MAX_SITES = 4096
MAX_WORK = 5_000_000


def _last_uses(box: Box) -> dict[Site, int]:
    """For each site, the step after which it can be summed out."""
    steps = {site: step for step, site in enumerate(box.sites)}
    return {
        site: max(step, *(steps.get(other, 0) for other in box.lattice.neighbours(site)))
        for site, step in steps.items()
    }


def exact_work(box: Box, q: int) -> float:
    """About the number of integers that one sum goes through."""
    if box.size > MAX_SITES:
        return math.inf
    open_sites = np.zeros(box.size, dtype=int)
    for step, last in enumerate(_last_uses(box).values()):
        open_sites[step:last] += 1
    return sum(q ** min(int(count), 64) for count in open_sites)


def _under_top(box: Box, factors: Factors, orders: Orders, centre: Site) -> Sums:
    numbers = np.array([*factors.interaction, factors.activity], dtype=object)
    unit = math.lcm(*(number.denominator for number in numbers.flat))
    integers = np.frompyfunc(int, 1, 1)(numbers * unit)
    edge, activity = integers[:-1], integers[-1]
    last_use = _last_uses(box) | {centre: box.size}
    table, axes, units = np.array(1, dtype=object), list[Site](), 0
    for step, site in enumerate(box.sites):
        factor = activity.reshape(*[1] * len(axes), -1)
        units += 1
        for other in box.lattice.neighbours(site):
            if other in axes:
                shape = [len(edge) if axis in (other, site) else 1 for axis in [*axes, site]]
                factor = factor * edge.reshape(shape)
                units += 1
            elif other not in last_use:
                factor = factor * edge[orders.at(other)[-1]]
                units += 1
        axes.append(site)
        done = tuple(index for index, axis in enumerate(axes) if last_use[axis] == step)
        table = np.asarray((table[..., None] * factor).sum(axis=done), dtype=object)
        axes = [axis for axis in axes if last_use[axis] > step]
    return Sums(tuple(Fraction(table[spin], unit**units) for spin in orders.at(centre)))


def exact_knot(box: Box, factors: Factors, orders: Orders) -> Knot:
    cell = [(side - 1) // 2 for side in box.sides]
    return tuple(
        (
            _under_top(box, factors, orders, (*cell, kind)),
            _under_top(box, factors, orders.reversed(), (*cell, kind)).reversed(),
        )
        for kind in range(box.lattice.cell_size)
    )
