"""An optimal coupling of a block's two heat-bath laws, for one pair of boundaries."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from blockcoupling.errors import InputError
from blockcoupling.gibbs.law import BlockLaw, alphabets_of
from blockcoupling.problem.block import Block, block_from
from blockcoupling.problem.files import lattice_from
from blockcoupling.problem.lattice import Lattice
from blockcoupling.problem.model import Model
from blockcoupling.problem.numbers import Number, decimal_text, entries, exact_text, rational
from blockcoupling.problem.task import Task
from blockcoupling.tables import aligned
from blockcoupling.transport import MAX_STATES, ExportedLP, HammingCoupling, hamming_transport
from blockcoupling.transport.picture import DrawnEdge, draw_bipartite

MAX_CONFIGURATIONS = 2**18
SHOWN_EDGES = 12
DRAWN_EDGES = 40

Boundary = tuple[int | None, ...]  # None is a blank site, which constrains nothing
Configuration = tuple[int, ...]
Spins = str | Sequence[int | str | Sequence[int | None] | None]


class Edge(NamedTuple):
    left: Configuration
    right: Configuration
    weight: int


@dataclass(frozen=True, eq=False, repr=False)
class PairCoupling:
    """The coupling as a bipartite graph: each configuration's weight is the sum of its edges'."""

    task: Task
    boundaries: tuple[Boundary, Boundary]
    weights: tuple[Fraction, ...]
    coupling: HammingCoupling

    @property
    def cost(self) -> Fraction:
        return self.coupling.cost

    @property
    def disagreement(self) -> tuple[Fraction, ...]:
        return self.coupling.disagreement

    @cached_property
    def distances(self) -> tuple[Fraction, ...]:
        """The total variation distance of each site's marginals. No coupling disagrees less."""
        sets = self.coupling.sets
        gaps: list[Counter[int]] = [Counter() for _ in self.weights]
        for sign, side in ((1, sets.left), (-1, sets.right)):
            for configuration, weight in side.items():
                for gap, spin in zip(gaps, configuration, strict=True):
                    gap[spin] += sign * weight
        return tuple(Fraction((+gap).total(), sets.total) for gap in gaps)

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        """Those that join different configurations come first."""
        total = self.coupling.sets.total
        edges = (
            Edge(x, y, share.numerator * (total // share.denominator))
            for (x, y), share in self.coupling.plan.items()
        )
        return tuple(sorted(edges, key=lambda edge: (edge.left == edge.right, edge)))

    def write_lp(self, path: str | os.PathLike[str], *, allow_rounding: bool = False) -> ExportedLP:
        return self.coupling.write_lp(path, allow_rounding=allow_rounding)

    def draw(self, path: str | os.PathLike[str], *, whole: bool = False) -> None:
        """Save the graph, or its first edges, as .svg, .pdf or .png."""
        edges, total = self.edges[: None if whole else DRAWN_EDGES], self.coupling.sets.total
        drawn = [
            DrawnEdge(
                *self._ends(edge),
                exact_text(edge.weight),
                edge.weight / total,
                edge.left == edge.right,
            )
            for edge in edges
        ]
        count = f"{len(edges)} of {len(self.edges)} edges, of total weight {exact_text(total)}"
        draw_bipartite(path, drawn, f"{self._heading()}\n--spins '{self._typed()}'\n{count}")

    def to_json(self) -> dict[str, Any]:
        sets, potential = self.coupling.sets, self.coupling.potential
        left, right = ({x: i for i, x in enumerate(side)} for side in (sets.left, sets.right))
        written = self.task.lattice.written

        def vertices(side: dict[Any, int]) -> list[dict[str, Any]]:
            return [
                {"spins": list(x), "weight": exact_text(w), "potential": exact_text(potential[x])}
                for x, w in side.items()
            ]

        return {
            "sites": list(map(written, self.task.sites)),
            "boundary": list(map(written, self.task.geometry.boundary)),
            "spins": list(map(list, self.boundaries)),
            "weights": list(map(exact_text, self.weights)),
            "cost": exact_text(self.cost),
            "disagreement": list(map(exact_text, self.disagreement)),
            "distances": list(map(exact_text, self.distances)),
            "total": exact_text(sets.total),
            "left": vertices(sets.left),
            "right": vertices(sets.right),
            "edges": [[left[x], right[y], exact_text(weight)] for x, y, weight in self.edges],
        }

    def text(self, *, whole: bool = False) -> str:
        sets, edges = self.coupling.sets, self.edges[: None if whole else SHOWN_EDGES]
        staying = sum(edge.left == edge.right for edge in self.edges)
        graph = [("left (weight)", "edge", "right (weight)")]
        graph += [(self._ends(e)[0], exact_text(e.weight), self._ends(e)[1]) for e in edges]
        listing = aligned(graph)
        if more := len(self.edges) - len(edges):
            listing += f"\n  ... and {more} more (--all or --json lists them)"
        sites = [("site", "weight", "disagreement", "marginals' distance")]
        for site, weight, share, distance in zip(
            _names(self.task, self.task.sites),
            self.weights,
            self.disagreement,
            self.distances,
            strict=True,
        ):
            sites.append((site, exact_text(weight), *_beside(share, distance)))
        floor = sum(map(Fraction.__mul__, self.weights, self.distances), Fraction(0))
        cost, forced = _beside(self.cost, floor)
        return "\n".join(
            [
                f"{self._heading()}, --spins '{self._typed()}'",
                self._map(),
                "",
                f"{len(sets.left)} configurations on the left and {len(sets.right)} on the right; "
                f"each side weighs {exact_text(sets.total)}.",
                f"{len(self.edges)} edges, of which {staying} join a configuration to itself.",
                listing,
                "",
                aligned(sites),
                "",
                f"Optimal cost: {cost}",
                f"Lower bound from the marginals: {forced}",
            ]
        )

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<PairCoupling: cost {exact_text(self.cost)}>"

    def _heading(self) -> str:
        model, lattice = self.task.model, self.task.lattice
        return f"{model.description} on {lattice.description}, {self.task.block_text}"

    def _typed(self) -> str:
        spins = (["." if spin is None else str(spin) for spin in side] for side in self.boundaries)
        return " ".join(a if a == b else f"{a}/{b}" for a, b in zip(*spins, strict=True))

    def _ends(self, edge: Edge) -> tuple[str, str]:
        sets, gap = self.coupling.sets, "," if self.task.model.q > 10 else ""
        return (
            f"{gap.join(map(str, edge.left))} ({exact_text(sets.left[edge.left])})",
            f"{gap.join(map(str, edge.right))} ({exact_text(sets.right[edge.right])})",
        )

    def _map(self) -> str:
        """The boundary around the block's sites (*), where a grid can show it."""
        task, typed = self.task, self._typed().split()
        if (task.lattice.dimension, task.lattice.cell_size) != (2, 1):
            return aligned([("site", *_names(task, task.geometry.boundary)), ("spin", *typed)])
        marks = dict.fromkeys(task.sites, "*")
        marks.update(zip(task.geometry.boundary, typed, strict=True))
        rows, columns = (sorted({site[k] for site in marks}) for k in (0, 1))
        return aligned([[marks.get((r, c, 0), "") for c in columns] for r in rows])


def couple_boundaries(
    model: Model,
    block: Block | str | None = None,
    spins: Spins | None = None,
    *,
    weights: Sequence[Number] | str | None = None,
    lattice: Lattice | str | os.PathLike[str] = "square",
) -> PairCoupling:
    """Couple the block's laws under two boundaries, at least expected weighted disagreement.

    Parameters
    ----------
    model, block, lattice
        As for `verify`.
    spins
        An entry for each boundary site, row by row: a spin, `None` or `.` for a blank, or a pair
        `(a, b)` or `a/b` where the boundaries differ. The default is `0/1 2 3 ...`, modulo q.
    weights
        One for each site. The default is 1.

    Returns
    -------
    PairCoupling
        With its `cost`, the `disagreement` at each site, and the `edges` of its bipartite graph.

    Examples
    --------
    >>> bc.couple_boundaries(bc.colourings(7), "1x1", "0/1 2 3 4")
    <PairCoupling: cost 1/3>
    """
    graph = lattice_from(lattice)
    sites = block_from(block, graph).on(graph)
    task = Task(model, graph, (sites,), (Fraction(1),) * len(sites))
    if spins is None:
        spins = [(0, 1), *(k % model.q for k in range(2, len(task.geometry.boundary) + 1))]
    boundaries = _boundaries(task, spins)
    given = task.weights if weights is None else entries(weights, "the weights")
    exact = tuple(rational(weight, "each weight") for weight in given)
    mu, nu = _law(task, boundaries[0], "first"), _law(task, boundaries[1], "second")
    return PairCoupling(task, boundaries, exact, hamming_transport(mu, nu, exact))


def _boundaries(task: Task, spins: Spins) -> tuple[Boundary, Boundary]:
    given, names = entries(spins, "the spins"), _names(task, task.geometry.boundary)
    if len(given) != len(names):
        raise InputError(
            f"the boundary has {len(names)} sites, but there are {len(given)} spins; "
            f"give one for each of {' '.join(names)}, with a/b where the boundaries differ"
        )
    known: dict[str, int | None] = {str(spin): spin for spin in range(task.model.q)}
    known |= {".": None, "None": None}
    pairs = []
    for name, entry in zip(names, given, strict=True):
        parts = list(map(str, entry)) if isinstance(entry, tuple | list) else str(entry).split("/")
        if len(parts) not in (1, 2) or not known.keys() >= {*parts}:
            raise InputError(
                f"boundary site {name} needs a spin from 0 to {task.model.q - 1}, "
                f"a dot for a blank, or a pair such as 0/1, not {str(entry)[:40]!r}"
            )
        pairs.append((known[parts[0]], known[parts[-1]]))
    first, second = zip(*pairs, strict=True)
    if first == second:
        raise InputError("the two boundaries are equal; write a/b, such as 0/1, where they differ")
    return first, second


def _law(task: Task, boundary: Boundary, which: str) -> dict[Configuration, int]:
    """The configurations of positive weight."""
    spins = {z: spin for z, spin in enumerate(boundary) if spin is not None}
    law = BlockLaw.of(task, range(len(task.sites))).given(spins)
    alphabets = alphabets_of(law)
    if (states := math.prod(map(len, alphabets))) > MAX_STATES:
        raise InputError(f"the block has {states} states; coupling it is limited to {MAX_STATES}")
    table = law.table(alphabets)
    count = np.count_nonzero(table)
    if not count:
        raise InputError(
            f"the {which} boundary leaves the block no configuration of positive weight"
        )
    if count > MAX_CONFIGURATIONS:
        raise InputError(
            f"the block has {count} configurations; coupling it is limited to {MAX_CONFIGURATIONS}"
        )
    support = np.nonzero(table)
    columns = (alphabet[index].tolist() for alphabet, index in zip(alphabets, support, strict=True))
    return dict(zip(zip(*columns, strict=True), table[support].tolist(), strict=True))


def _names(task: Task, sites: Sequence[tuple[int, ...]]) -> list[str]:
    return [",".join(map(str, task.lattice.written(site))) for site in sites]


def _beside(value: Fraction, bound: Fraction) -> tuple[str, str]:
    """A value and its lower bound. Rounded outward, equal ones would seem to differ."""
    lower = f"{decimal_text(bound, up=False)} ({exact_text(bound)})"
    upper = f"{decimal_text(value, up=True)} ({exact_text(value)})"
    return upper, "the same" if bound == value else lower
