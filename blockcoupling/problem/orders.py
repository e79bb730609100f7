"""The orders of the spins under which a higher boundary gives a higher law."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from blockcoupling.errors import InputError
from blockcoupling.problem.lattice import Lattice, Site

Matrix = tuple[tuple[Fraction, ...], ...]
MAX_SPINS = 16


@dataclass(frozen=True)
class Orders:
    """`spins` from the lowest up. Sites of odd parity have the reverse order.

    A site's parity is that of its coordinates times `axes`, plus its kind's entry in `kinds`.
    """

    spins: tuple[int, ...]
    axes: tuple[int, ...]
    kinds: tuple[int, ...]

    @property
    def alternate(self) -> bool:
        return any(self.axes + self.kinds)

    def at(self, site: Site) -> tuple[int, ...]:
        parity = self.kinds[site[-1]] + _dot(self.axes, site[:-1])
        return self.spins[::-1] if parity % 2 else self.spins

    def reversed(self) -> "Orders":
        return Orders(self.spins[::-1], self.axes, self.kinds)


def _dot(axes: Sequence[int], cell: Sequence[int]) -> int:
    return sum(a * x for a, x in zip(axes, cell, strict=True))


def _bipartition(lattice: Lattice) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """Axes and kinds that give the ends of every edge different parities."""
    import networkx as nx  # slow to load, and most commands do without it

    for axes in itertools.product((0, 1), repeat=lattice.dimension):
        graph = nx.Graph()
        for number, (start, end, offset) in enumerate(lattice.edges):
            # Where the offset itself changes the parity, the two kinds must have the same.
            between = [f"edge {number}"] if _dot(axes, offset) % 2 else []
            nx.add_path(graph, [start, *between, end])
        if nx.is_bipartite(graph):
            colours = nx.bipartite.color(graph)
            return axes, tuple(colours[kind] ^ colours[0] for kind in range(lattice.cell_size))
    return None


def _order(matrices: Sequence[Matrix], sign: int) -> tuple[int, ...] | None:
    """An order in which no 2 by 2 minor of any of the matrices has the opposite of `sign`."""
    entries = np.array(matrices, dtype=object)
    products = entries[:, :, None, :, None] * entries[:, None, :, None, :]
    # For s below s' and t below t', this is indexed by [s, s', t, t'].
    wrong = (sign * (products - products.swapaxes(1, 2)) < 0).any(axis=0)
    proportional = ~(wrong | wrong.swapaxes(0, 1)).any(axis=(2, 3))

    def extend(order: list[int], rest: list[int]) -> tuple[int, ...] | None:
        pairs = [*itertools.combinations(order, 2), *itertools.product(order, rest)]
        low, high = np.array(pairs, dtype=int).reshape(-1, 2).T
        if wrong[low, high][:, low, high].any():
            return None
        if not rest:
            return tuple(order)
        # Spins with proportional rows may as well stand together.
        for alike in sorted({tuple(t for t in rest if proportional[s, t]) for s in rest}):
            if found := extend([*order, *alike], [s for s in rest if s not in alike]):
                return found
        return None

    return extend([], list(range(len(wrong))))


def find_orders(matrices: Sequence[Matrix], lattice: Lattice) -> Orders:
    """Orders that make each of these interactions monotone. If there are none, say why."""
    q = len(matrices[0])
    if not 2 <= q <= MAX_SPINS:
        raise InputError(f"extremes takes from 2 to {MAX_SPINS} spins, not {q}")
    refusal = "extremes needs a monotone model, but "
    if not all(any(map(all, matrix)) for matrix in matrices):
        raise InputError(refusal + "here no spin may stand next to every spin")
    if spins := _order(matrices, 1):
        return Orders(spins, (0,) * lattice.dimension, (0,) * lattice.cell_size)
    if spins := _order(matrices, -1):
        if sides := _bipartition(lattice):
            return Orders(spins, *sides)
        raise InputError(refusal + "this one repels, and the lattice is not bipartite")
    if all(_order([matrix], 1) or _order([matrix], -1) for matrix in matrices):
        raise InputError("no one order of the spins serves the whole range; split it at 1")
    raise InputError(refusal + "in no order of the spins does every edge attract, or repel")
