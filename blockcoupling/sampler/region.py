"""A torus or rectangle as an array of spins, and the places where a block can stand in it."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError
from blockcoupling.problem.periods import Periods, axis_periods, residue
from blockcoupling.problem.task import Task
from blockcoupling.sampler._chain import BLANK
from blockcoupling.sampler.program import Indices

Spins = NDArray[np.uint8]
# For each cell of the array: whether a footprint's bounding box has its least corner there.
Corners = NDArray[np.bool_]

MAX_SITES = 1 << 28


class Region:
    """A free rectangle is padded with blanks, so that nothing wraps."""

    def __init__(self, task: Task, shape: Sequence[int]) -> None:
        self.shape, self.cell_size = tuple(shape), task.lattice.cell_size
        self.is_free = task.boundary == "free"
        spans = [np.ptp([*part.sites, *part.geometry.boundary], axis=0) for part in task.parts]
        self.overhang = np.max(spans, axis=0)[:-1]
        self.pads = self.overhang if self.is_free else np.zeros_like(self.overhang)
        self.sides = [side + 2 * int(pad) for side, pad in zip(shape, self.pads, strict=True)]
        self.size = math.prod(self.sides) * self.cell_size
        if self.size > MAX_SITES:
            raise InputError(f"the region is past the limit of {MAX_SITES:,} sites")

    def filled(self, spin: int) -> Spins:
        spins = np.full(self.size, BLANK, np.uint8)
        self.inside(spins)[...] = spin
        return spins

    def inside(self, spins: Spins) -> Spins:
        """A view of the region's own spins, with an axis for the kind."""
        window = tuple(map(slice, self.pads, self.pads + self.shape))
        return spins.reshape(*self.sides, self.cell_size)[window]


class Footprint:
    """One block and then its boundary, in their bounding box. Places are as in `bc_layout_t`."""

    def __init__(self, region: Region, block: Task) -> None:
        self.region, self.sites = region, np.array([*block.sites, *block.geometry.boundary])
        self.corner = self.sites[:, :-1].min(axis=0)
        self.sites[:, :-1] -= self.corner
        self.extent = self.sites[:, :-1].max(axis=0) + 1
        self.block_cells = np.unique(self.sites[: len(block.sites), :-1], axis=0)

    def at(self, place: int) -> NDArray[np.intp]:
        """Indices into the array."""
        shape = (*self.region.sides, self.region.cell_size)
        sites = self.sites + np.unravel_index(max(place, ~place), shape)
        return np.asarray(np.ravel_multi_index(tuple(sites.T), shape, mode="wrap"))

    def translates(self, periods: Periods, offset: Sequence[int] | int = 0) -> Corners:
        """The block moved by `offset` and each sum of periods, wherever it meets the region."""
        shape, overhang = self.region.shape, self.region.overhang
        used = np.zeros(shape + overhang, bool)
        for low in overhang - self.block_cells:
            used[tuple(map(slice, low, low + shape))] = True
        repeat = np.minimum(axis_periods(periods), used.shape)
        shifts: Any = map(np.subtract, np.indices(repeat), self.corner + overhang + offset)
        pattern = ~np.any(residue((*shifts, 0), periods)[:-1], axis=0)
        used &= np.pad(pattern, [(0, more) for more in used.shape - repeat], mode="wrap")
        if self.region.is_free:
            return np.pad(used, [(0, pad) for pad in overhang])
        # Corners before the start of a torus belong at its end.
        for axis, (side, pad) in enumerate(zip(shape, overhang, strict=True)):
            lines = np.moveaxis(used, axis, 0)
            lines[side:] |= lines[:pad]
            used = np.moveaxis(lines[pad:], 0, axis)
        return used

    @cached_property
    def places(self) -> Indices:
        """For each corner."""
        region = self.region
        places = np.arange(0, region.size, region.cell_size, dtype=np.int32).reshape(region.sides)
        for axis, length in enumerate(self.extent):
            wrapping = np.moveaxis(places, axis, 0)[region.sides[axis] - length + 1 :]
            np.minimum(wrapping, ~wrapping, out=wrapping)
        return places

    def phases(self, periods: Periods) -> list[Indices]:
        """The translates by periods, in classes whose corners are too far apart to touch."""
        cells, classes = self.block_cells, []
        reach = np.maximum(cells.max(axis=0), self.extent - 1 - cells.min(axis=0))
        for axis, side in enumerate(self.region.sides):
            step = periods[axis][axis]
            apart = (reach[axis] // step + 1) * step
            # Lines past the last whole repeat are near the first ones, so each goes alone.
            whole = side - side % apart
            classes.append([slice(x, whole, apart) for x in range(apart)])
            classes[-1] += [slice(x, x + 1) for x in range(whole, side)]
        places, used = self.places, self.translates(periods)
        return [places[part][used[part]] for part in itertools.product(*classes)]
