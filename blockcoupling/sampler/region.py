"""A torus or rectangle as an array of spins, with the places where the chain puts its block."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError
from blockcoupling.problem.problem import Problem
from blockcoupling.problem.periods import Periods, axis_periods, find_tiling, residue
from blockcoupling.sampler._chain import BLANK
from blockcoupling.sampler.program import Indices, indices

Spins = NDArray[np.uint8]

MAX_SITES = 1 << 28
STRIP_ROWS = 16
STRIP_CELLS = 4096


@dataclass(frozen=True, eq=False)
class Region:
    """The fields of `bc_layout_t`. A free rectangle is padded with blanks, so nothing wraps.

    A scan has two phases of strips. `phases[p][i]` is where strip `i` starts in `places`, and
    strips of one phase do not touch each other.
    """

    shape: tuple[int, ...]
    sides: Indices
    cell_size: int
    extent: Indices
    cells: Indices
    is_random: bool
    count: int
    places: Indices
    phases: tuple[tuple[int, ...], ...]

    @property
    def size(self) -> int:
        return math.prod(self.sides.tolist()) * self.cell_size

    def filled(self, spin: int) -> Spins:
        spins = np.full(self.size, BLANK, np.uint8)
        self.inside(spins)[...] = spin
        return spins

    def inside(self, spins: Spins) -> Spins:
        """A view of the region's own spins, with an axis for the kind."""
        pads = (self.sides - self.shape) // 2
        window = tuple(slice(pad, pad + side) for pad, side in zip(pads, self.shape, strict=True))
        return spins.reshape(*self.sides, self.cell_size)[window]

    def footprint(self, number: int) -> NDArray[np.intp]:
        """The indices of the block's sites, then of its boundary's, at the place of this number."""
        place = int(self.places[number]) if len(self.places) else number * self.cell_size
        shape = (*self.sides, self.cell_size)
        sites = self.cells.reshape(-1, len(shape)) + np.unravel_index(max(place, ~place), shape)
        return np.asarray(np.ravel_multi_index(tuple(sites.T), shape, mode="wrap"))


def region_of(problem: Problem, shape: Sequence[int]) -> Region:
    """The theorem must cover `shape`."""
    cell_size, is_free = problem.lattice.cell_size, problem.boundary == "free"
    cells = np.array([*problem.sites, *problem.geometry.boundary])
    corner = cells[:, :-1].min(axis=0)
    cells[:, :-1] -= corner
    extent = cells[:, :-1].max(axis=0) + 1
    pads = (extent - 1) * is_free
    sides = [side + 2 * int(pad) for side, pad in zip(shape, pads, strict=True)]
    if math.prod(sides) * cell_size > MAX_SITES:
        raise InputError(f"the region is past the limit of {MAX_SITES:,} sites")
    is_random = problem.criterion == "random"
    places, phases = indices([]), tuple[tuple[int, ...], ...]()
    if is_free or not is_random:
        unit = tuple(map(tuple, np.eye(len(shape), dtype=int).tolist()))
        periods = unit if is_random else scan_periods(problem)
        used = _translates(cells[: len(problem.sites), :-1], corner, extent, shape, periods)
        if is_free:
            used = np.pad(used, [(0, pad) for pad in pads])
        else:
            used = _wrapped(used, shape, extent)
        steps = [period[axis] for axis, period in enumerate(periods)]
        places, phases = _in_strips(used, extent.tolist(), steps, cell_size)
    return Region(
        tuple(shape),
        indices(sides),
        cell_size,
        indices(extent),
        indices(cells),
        is_random,
        len(places) or math.prod(shape),
        places,
        phases,
    )


def scan_periods(problem: Problem) -> Periods:
    """The theorem's tiling. If it allows any cover: a tiling, or the sparsest rectangular cover."""
    try:
        return problem.tiling or find_tiling(problem.lattice, problem.sites)
    except InputError:
        axes, size = range(problem.lattice.dimension), problem.lattice.cell_size
        spans = [range(1, len({site[axis] for site in problem.sites}) + 1) for axis in axes]
        covers = []
        for steps in itertools.product(*spans):
            periods = tuple(tuple(steps[i] * (i == j) for j in axes) for i in axes)
            if len({residue(site, periods) for site in problem.sites}) == math.prod(steps) * size:
                covers.append((math.prod(steps), periods))
        return max(covers)[1]


def _translates(
    block: NDArray[np.int64],
    corner: NDArray[np.int64],
    extent: NDArray[np.int64],
    shape: Sequence[int],
    periods: Periods,
) -> NDArray[np.bool_]:
    """Marks each translate by periods that meets the region, at its corner plus `extent - 1`."""
    meets = np.zeros(shape + extent - 1, bool)
    for low in np.unique(extent - 1 - block, axis=0):
        meets[tuple(map(slice, low, low + shape))] = True
    repeat = axis_periods(periods)
    pattern = np.array([not any(residue((*x, 0), periods)) for x in np.ndindex(repeat)])
    pattern = pattern.reshape(repeat)
    for axis, shift in enumerate(corner + extent - 1):
        pattern = pattern.take((np.arange(meets.shape[axis]) - shift) % repeat[axis], axis)
    return np.asarray(meets & pattern)


def _wrapped(
    used: NDArray[np.bool_], shape: Sequence[int], extent: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Corners before the region's start belong at its end."""
    for axis, (side, pad) in enumerate(zip(shape, extent - 1, strict=True)):
        lines = np.moveaxis(used, axis, 0)
        lines[side:] |= lines[:pad]
        used = np.moveaxis(lines[pad:], 0, axis)
    return used


def _in_strips(
    used: NDArray[np.bool_], extent: list[int], steps: list[int], cell_size: int
) -> tuple[Indices, tuple[tuple[int, ...], ...]]:
    """Even strips, then odd ones; within a strip, places that are far apart follow each other."""
    rows, row_size = len(used), used[0].size
    height = max(extent[0], STRIP_ROWS, STRIP_CELLS // row_size)
    strips = max(1, rows // (2 * height) * 2)
    parts, phases, start = [], [], 0
    for parity in range(min(2, strips)):
        starts = [start]
        for strip in range(parity, strips, 2):
            top, bottom = rows * strip // strips, rows * (strip + 1) // strips
            cells = np.flatnonzero(used[top:bottom]) + top * row_size
            colour, wraps = np.zeros(len(cells), np.int64), np.zeros(len(cells), bool)
            corners = np.unravel_index(cells, used.shape)
            for x, side, length, step in zip(corners, used.shape, extent, steps, strict=True):
                colours = -(-max(1, length - 1) // step)
                colour = colour * colours + x // step % colours
                wraps |= x + length > side
            places = indices(cells * cell_size ^ -wraps.astype(np.int64))
            parts.append(places[np.argsort(colour, kind="stable")])
            starts.append(start := start + len(cells))
        phases.append(tuple(starts))
    return np.concatenate(parts), tuple(phases)
