"""Blocks as users state them, and the graph that a block forms with its boundary."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from blockcoupling.errors import InputError
from blockcoupling.problem.lattice import Lattice, Site
from blockcoupling.problem.numbers import listed, whole_number

MAX_SITES = 48
MAX_COORDINATE = 1000


@dataclass(frozen=True, repr=False)
class Block:
    """Either whole cells (`sides`) or single `sites`; a lattice gives them their meaning."""

    sides: tuple[int, ...] = ()
    sites: tuple[tuple[int, ...], ...] = ()

    def __str__(self) -> str:
        sites = " ".join(",".join(map(str, site)) for site in self.sites)
        return sites or "x".join(map(str, self.sides))

    def __repr__(self) -> str:
        return f"<Block {self}>"

    def size(self, lattice: Lattice) -> int:
        return len(self.sites) or math.prod(self.sides) * lattice.cell_size

    def on(self, lattice: Lattice) -> tuple[Site, ...]:
        """The block's sites, row by row."""
        size = self.size(lattice)
        if not 1 <= size <= MAX_SITES:
            raise InputError(f"the block has {size} sites; the limit is 1 to {MAX_SITES}")
        if not self.sites:
            if len(self.sides) != lattice.dimension:
                example = "x".join("2" * lattice.dimension)
                raise InputError(f"on this lattice a block is written like {example}, not {self}")
            return tuple(itertools.product(*map(range, (*self.sides, lattice.cell_size))))
        return tuple(sorted(site_on(lattice, site) for site in self.sites))


def site_on(lattice: Lattice, written: Sequence[int]) -> Site:
    """The inverse of `Lattice.written`."""
    several = lattice.cell_size > 1
    if len(written) != len(lattice.written((0,) * (lattice.dimension + 1))):
        form = f"{lattice.dimension} coordinates"
        if several:
            form += " and an index in the cell"
        raise InputError(f"on this lattice a site has {form}, unlike {list(written)}")
    if several and not 0 <= written[-1] < lattice.cell_size:
        raise InputError(f"the index of site {list(written)} must be 0 to {lattice.cell_size - 1}")
    return tuple(written) if several else (*written, 0)


def rectangle(*sides: int) -> Block:
    """A block of whole cells: rows by columns, and by layers on the cubic lattice.

    >>> bc.rectangle(2, 3)
    <Block 2x3>
    """
    block = Block(sides=tuple(whole_number(side, "a side of the block") for side in sides))
    if not sides or min(block.sides) < 1:
        raise InputError(f"every side of a block must be at least 1, unlike in {block}")
    return block


def block_of(sites: Iterable[Sequence[int]]) -> Block:
    """A block of any shape, from `(row, column)` or `(row, column, index)` for each site.

    >>> bc.block_of([(0, 0), (0, 1), (1, 0)])
    <Block 0,0 0,1 1,0>
    """
    seen: set[tuple[int, ...]] = set()
    for given in listed(sites, "the block's sites", ordered=False):
        site = tuple(whole_number(x, "a coordinate of a site") for x in listed(given, "a site"))
        if site in seen:
            raise InputError(f"the block repeats site {','.join(map(str, site))}")
        if any(abs(x) > MAX_COORDINATE for x in site):
            raise InputError(f"a block site is past the limit of {MAX_COORDINATE} from the origin")
        seen.add(site)
    if not seen:
        raise InputError("a block needs at least one site")
    return Block(sites=tuple(sorted(seen)))


def parse_block(text: str) -> Block:
    """Read `2x3`, or sites as in `0,0 0,1 1,0`."""
    tidy = re.sub(r"\s*([,x])\s*", r"\1", re.sub("[X×*]", "x", text.strip()))
    if re.fullmatch(r"[0-9]{1,9}(x[0-9]{1,9}){0,8}", tidy):
        return rectangle(*map(int, tidy.split("x")))
    sites = re.sub(r"[)\]],|[()\[\];]", " ", tidy).split()
    if sites and all(re.fullmatch(r"-?[0-9]{1,9}(,-?[0-9]{1,9})*", site) for site in sites):
        return block_of([int(x) for x in site.split(",")] for site in sites)
    raise InputError(f'a block is written 2x3, or as sites "0,0 0,1 1,0", not {text[:40]!r}')


def block_from(given: Block | str | None, lattice: Lattice) -> Block:
    """A block as users give it. The default is two cells each way."""
    if given is None:
        return Block((2,) * lattice.dimension)
    if isinstance(given, str):
        return parse_block(given)
    if not isinstance(given, Block):
        raise InputError('the block must come from rectangle() or block_of(), or be like "2x3"')
    return given


def written_block(lattice: Lattice, sites: Sequence[Site]) -> Block:
    """The shortest form of the block with these sites, which are in order."""
    whole = Block(tuple(x + 1 for x in sites[-1][:-1]))
    if min(whole.sides) > 0 and whole.size(lattice) == len(sites) and whole.on(lattice) == sites:
        return whole
    return block_of(map(lattice.written, sites))


@dataclass(frozen=True)
class Geometry:
    """Sites and boundary sites (positions) are each numbered block by block, and row by row."""

    edges: tuple[tuple[int, int], ...]
    boundary: tuple[Site, ...]
    touches: tuple[tuple[int, ...], ...]  # for each position, its neighbours in its block
    block_sites: tuple[range, ...]
    block_positions: tuple[range, ...]


def geometry_of(lattice: Lattice, blocks: Sequence[Sequence[Site]]) -> Geometry:
    edges, sites, positions = [], [], []
    boundary: list[Site] = []
    touches: list[tuple[int, ...]] = []
    start = 0
    for block in blocks:
        number = {site: j for j, site in enumerate(block, start)}
        outside: dict[Site, list[int]] = {}
        for site, j in number.items():
            for neighbour in lattice.neighbours(site):
                if neighbour not in number:
                    outside.setdefault(neighbour, []).append(j)
                elif j < number[neighbour]:
                    edges.append((j, number[neighbour]))
        sites.append(range(start, start + len(block)))
        positions.append(range(len(boundary), len(boundary) + len(outside)))
        boundary += sorted(outside)
        touches += [tuple(outside[site]) for site in sorted(outside)]
        start += len(block)
    return Geometry((*sorted(edges),), (*boundary,), (*touches,), (*sites,), (*positions,))
