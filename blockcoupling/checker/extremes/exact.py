"""Small boxes, in integers: one site at a time joins a table over the sites that still matter."""

from collections.abc import Iterator
from fractions import Fraction
from math import lcm

import numpy as np

from blockcoupling.checker.extremes.claim import Box, Orders, Weights
from blockcoupling.checker.extremes.gaps import Sums
from blockcoupling.checker.lattice import Site


def steps(box: Box) -> Iterator[tuple[Site, set[Site]]]:
    """Each site in turn, with those so far that have a neighbour still to come."""
    axes = sorted(range(len(box.sides)), key=lambda axis: -box.sides[axis])
    coming, waiting = set(box.sites), set[Site]()
    for site in sorted(box.sites, key=lambda site: [site[axis] for axis in axes]):
        coming.remove(site)
        near = {site, *box.lattice.around(site)}
        waiting = (waiting | {site}) - {x for x in near if not box.lattice.around(x) & coming}
        yield site, waiting


def exact_sums(box: Box, weights: Weights, orders: Orders, kind: int) -> Sums:
    """Under the top boundary, for the site of this kind in the middle cell."""
    q, inside = len(weights.activity), set(box.sites)
    centre = (*((side - 1) // 2 for side in box.sides), kind)
    unit = lcm(*(x.denominator for row in (*weights.interaction, weights.activity) for x in row))
    edge = np.array([[int(x * unit) for x in row] for row in weights.interaction], dtype=object)
    activity = np.array([int(x * unit) for x in weights.activity], dtype=object)
    # The first axis has Z, and Z times the centre's rank. The others have the spins at `held`.
    table, held, factors = np.ones(2, dtype=object), list[Site](), 0
    for site, waiting in steps(box):
        spins = np.ix_(*(range(size) for size in (*table.shape, q)))
        factor = activity[spins[-1]]
        if site == centre:
            ranks = [orders.at(site).index(spin) for spin in range(q)]
            factor = factor * np.array([[1] * q, ranks], dtype=object)[spins[0], spins[-1]]
        neighbours = [x for x in box.lattice.around(site) if x in held or x not in inside]
        for other in neighbours:
            spin = spins[1 + held.index(other)] if other in held else orders.at(other)[-1]
            factor = factor * edge[spin, spins[-1]]
        factors += 1 + len(neighbours)
        held.append(site)
        done = tuple(axis for axis, x in enumerate(held, 1) if x not in waiting)
        table = (table[..., None] * factor).sum(axis=done)
        held = [x for x in held if x in waiting]
    total, ranked = table
    return Sums(Fraction(total, unit**factors), Fraction(ranked, total * (q - 1)), Fraction(0), 0)
