"""The blocks that a sweep tries."""

import itertools
import math

from blockcoupling.errors import InputError
from blockcoupling.problem.block import MAX_SITES, Block, rectangle
from blockcoupling.problem.lattice import Lattice
from blockcoupling.problem.numbers import whole_number


def rectangles(lattice: Lattice, max_sites: int) -> list[Block]:
    """By size, the squarest first. Of those that swapping axes makes equal, only one."""
    if not lattice.cell_size <= whole_number(max_sites, "the largest block") <= MAX_SITES:
        raise InputError(
            f"the largest block must have {lattice.cell_size} to {MAX_SITES} sites, not {max_sites}"
        )
    cells = max_sites // lattice.cell_size
    shapes: list[tuple[int, ...]] = [()]
    for _ in range(lattice.dimension):
        shapes = [(*s, side) for s in shapes for side in range(1, cells // math.prod(s) + 1)]
    swaps = [
        order
        for order in itertools.permutations(range(lattice.dimension))
        if _edges(lattice, order) == _edges(lattice, tuple(sorted(order)))
    ]
    distinct = {min(tuple(shape[i] for i in order) for order in swaps) for shape in shapes}
    return [rectangle(*s) for s in sorted(distinct, key=lambda s: (math.prod(s), max(s), s))]


def _edges(lattice: Lattice, order: tuple[int, ...]) -> set[tuple[int, ...]]:
    """In both directions, with the axes in this order."""
    return {
        (*ends, *(sign * offset[i] for i in order))
        for start, end, offset in lattice.edges
        for ends, sign in (((start, end), 1), ((end, start), -1))
    }
