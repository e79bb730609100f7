"""Weighted blocks of a model: all that a method of coupling needs to know."""

import itertools
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

from blockcoupling.errors import InputError
from blockcoupling.problem.block import Geometry, geometry_of, written_block
from blockcoupling.problem.lattice import Lattice, Site
from blockcoupling.problem.model import Model, colourings, require_model
from blockcoupling.problem.numbers import coprime_integers, exact_text

BOUNDARIES = ("torus", "free")
MAX_WEIGHT_RATIO = 10**10
_ANY_MODEL = colourings(2)


@dataclass(frozen=True)
class Task:
    """Most tasks have one block. With several, sites and positions are numbered through them all.

    With `by_site`, each site's disagreement needs its own bound; otherwise their weighted sum does.
    """

    model: Model
    lattice: Lattice
    blocks: tuple[tuple[Site, ...], ...]
    weights: tuple[Fraction, ...]
    boundary: str = "torus"
    by_site: bool = False

    def __post_init__(self) -> None:
        require_model(self.model)
        if self.boundary not in BOUNDARIES:
            raise InputError(f"the boundary is torus or free, not {self.boundary!r}")
        if len(self.weights) != len(self.sites):
            raise InputError(
                f"the block has {len(self.sites)} sites, but there are {len(self.weights)} weights"
            )
        if min(self.weights) <= 0:
            raise InputError(f"weights must be positive, unlike {min(self.weights)}")
        if max(coprime_integers(self.weights)) > MAX_WEIGHT_RATIO:
            raise InputError("the weights, scaled to whole numbers, are past the limit of 10^10")
        if not all(self.geometry.block_positions):
            raise InputError("no edge leaves the block, so one move already gives an exact sample")

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Tasks key many caches, and fractions hash slowly."""
        return hash((self.model, self.blocks, self.weights))

    @cached_property
    def sites(self) -> tuple[Site, ...]:
        return tuple(itertools.chain(*self.blocks))

    @cached_property
    def geometry(self) -> Geometry:
        return geometry_of(self.lattice, self.blocks)

    @cached_property
    def parts(self) -> tuple["Task", ...]:
        """A task for each block."""
        if len(self.blocks) == 1:
            return (self,)
        return tuple(
            replace(self, blocks=(block,), weights=tuple(self.weights[j] for j in sites))
            for block, sites in zip(self.blocks, self.geometry.block_sites, strict=True)
        )

    @cached_property
    def bare(self) -> "Task":
        """One object for all tasks that differ only in the model, to cache what ignores it."""
        return _first_equal(replace(self, model=_ANY_MODEL))

    @cached_property
    def measures(self) -> tuple[tuple[Fraction, ...], ...]:
        """The weightings of the sites whose expected disagreement gets a bound."""
        if not self.by_site:
            return (self.weights,)
        sites = range(len(self.sites))
        return tuple(tuple(Fraction(i == j) for i in sites) for j in sites)

    @property
    def block_text(self) -> str:
        """As in `block 2x3`, or `blocks 2x3 and 3x2`."""
        names = " and ".join(str(written_block(self.lattice, block)) for block in self.blocks)
        return f"block {names}" if len(self.blocks) == 1 else f"blocks {names}"

    @property
    def key(self) -> list[object]:
        """The mathematics, without labels, as JSON values that name stored work."""
        model = self.model
        rows = (*model.interaction, model.activity, self.weights)
        numbers = [list(map(exact_text, row)) for row in rows]
        return [numbers, self.lattice.edges, self.blocks, self.boundary, self.by_site]


@lru_cache(maxsize=16)
def _first_equal(task: Task) -> Task:
    return task
