"""Parts of the claim in words, rebuilt from its numbers. The labels in the file are not used."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from itertools import count
from math import ceil, floor, prod

from blockcoupling.checker.lattice import Lattice, Periods, Site
from blockcoupling.checker.model import Model
from blockcoupling.checker.reading import exact_text
from blockcoupling.checker.statement import Problem, View

NAMED_LATTICES = {
    ((0, 1), (1, 0)): "the square lattice",
    ((0, 1), (1, 0), (1, 1)): "the triangular lattice (the square one with the diagonal (1,1))",
    ((0, 0, 1), (0, 1, 0), (1, 0, 0)): "the cubic lattice",
}


def listed(*rows: Iterable[Fraction | int]) -> str:
    return " ".join(f"({','.join(map(exact_text, row))})" for row in rows)


def rounded(value: Fraction, *, up: bool) -> str:
    """Six decimals, rounded outward; more where six would reach 1 from below."""
    places = 6
    while up and 1 - Fraction(1, 10**places) < value < 1:
        places *= 2
    sign, digits, _ = Decimal((ceil if up else floor)(value * 10**places)).as_tuple()
    return f"{Decimal((sign, digits, -places)):f}"


def describe_model(model: Model) -> str:
    q, matrix, h = model.q, model.interaction, model.activity
    same, other = matrix[0][:2]
    activities = "" if len(set(h)) == 1 else f" and activities {listed(h)}"
    if matrix == ((1, 1), (1, 0)):
        return f"the hard-core model with lambda = {exact_text(Fraction(h[1], h[0]))}"
    if matrix == ((1, 1, 1), (1, 1, 0), (1, 0, 1)) and h[1] == h[2]:
        return f"the Widom-Rowlinson model with lambda = {exact_text(Fraction(h[1], h[0]))}"
    potts = tuple(tuple(same if s == t else other for t in range(q)) for s in range(q))
    if not other or matrix != potts:
        return f"the spin system with interaction {listed(*matrix)}{activities}"
    if not same and not activities:
        return f"proper {q}-colourings"
    name = "Ising model" if q == 2 else f"{q}-state Potts model"
    return f"the {name} with lambda = {exact_text(Fraction(same, other))}{activities}"


def describe_lattice(lattice: Lattice) -> str:
    edges = sorted(e for e in lattice.edges if e > (e[1], e[0], tuple(-dx for dx in e[2])))
    offsets = tuple(offset for _, _, offset in edges)
    if lattice.cell_size == 1 and offsets in NAMED_LATTICES:
        return NAMED_LATTICES[offsets]
    each = ", ".join(f"{i}-{j} at {listed(offset)}" for i, j, offset in edges)
    return f"the lattice with {lattice.cell_size} site(s) in a cell and the edges {each}"


def _extents(sites: Iterable[Site]) -> list[int]:
    return [max(axis) - min(axis) + 1 for axis in zip(*sites, strict=True)][:-1]


def describe_block(block: View) -> str:
    sites, lattice = block.points[: len(block.sites)], block.problem.lattice
    extents, weights = _extents(sites), [block.problem.weights[j] for j in block.sites]
    shape = f"block {listed(*map(lattice.written, sites))}"
    if prod(extents) * lattice.cell_size == len(sites):
        cells = " of cells" if lattice.cell_size > 1 else ""
        corner = f" from {listed(sites[0][:-1])}" if any(sites[0]) else ""
        shape = f"{'x'.join(map(str, extents))} block{cells}{corner}"
    weighted = "unit weights" if set(weights) == {1} else f"weights {listed(weights)}"
    return f"the {shape} with {weighted}"


def describe_problem(problem: Problem) -> str:
    free = " with a free boundary" if problem.free else ""
    place = f"{describe_lattice(problem.lattice)}{free}"
    blocks = " and ".join(map(describe_block, problem.blocks))
    return f"{describe_model(problem.model)} on {place}, and {blocks}"


def describe_regions(problem: Problem, periods: Periods | None) -> str:
    if problem.free:
        return "every rectangle of cells with a free boundary (blocks are cut short at its edge)"
    # Each block and its boundary embed without overlap, and the torus keeps the periods.
    least = [
        max(sides) for sides in zip(*(_extents(b.points) for b in problem.blocks), strict=True)
    ]
    tori = f"every torus of at least {' by '.join(map(str, least))} cells"
    if periods is None:
        return tori
    origin = (0,) * (len(least) + 1)
    multiples = [
        next(n for n in count(1) if periods.residue((*origin[:i], n, *origin[i + 1 :])) == origin)
        for i in range(len(least))
    ]
    return f"{tori} whose sides are multiples of {' and '.join(map(str, multiples))} in turn"
