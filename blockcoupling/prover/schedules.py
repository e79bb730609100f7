"""The shifted schedules that a search chooses among.

Under a shifted schedule, each position reads the site of one earlier move: its home. The value
depends on the schedule only through the homes, so all schedules can be judged at once.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from blockcoupling.errors import InputError
from blockcoupling.gibbs.law import Table
from blockcoupling.problem.lattice import Lattice, Site
from blockcoupling.problem.periods import normal_forms
from blockcoupling.problem.schedule import Schedule
from blockcoupling.problem.task import Task

MAX_PHASES = 12
# Periods are tried by size, up to this many times the block's, or until there are this many shifts.
PERIOD_FACTOR = 4
ENOUGH_SHIFTS = 400_000
MAX_SHIFTS = 20_000_000
BATCH = 2048


@dataclass(frozen=True, eq=False)
class Candidates:
    """A row for each distinct list of homes, with the schedule of fewest phases that gives it."""

    periods: Table
    shifts: Table
    phases: Table
    homes: Table

    def schedule(self, row: int) -> Schedule:
        periods = tuple(map(tuple, self.periods[row].tolist()))
        return Schedule.shifted(periods, self.shifts[row].tolist())


def candidates(task: Task) -> Candidates:
    """By number of phases, and then by the size of a period."""
    return _candidates(task.lattice, task.sites, task.geometry.boundary)


def _lattices(lattice: Lattice, sites: int) -> Iterator[tuple[int, Table]]:
    """Batches of periods that are not too small or large for a block, with their size in sites."""
    for cells in range(sites // lattice.cell_size + 1, MAX_PHASES * sites // lattice.cell_size + 1):
        forms = normal_forms(lattice.dimension, cells)
        while batch := list(itertools.islice(forms, BATCH)):
            yield cells * lattice.cell_size, np.array(batch)


@lru_cache(maxsize=4)
def _candidates(lattice: Lattice, block: tuple[Site, ...], rim: tuple[Site, ...]) -> Candidates:
    found, tried = list[tuple[Table, ...]](), 0
    for size, periods in _lattices(lattice, len(block)):
        is_enough = tried > ENOUGH_SHIFTS or size > PERIOD_FACTOR * len(block)
        if (found and is_enough) or tried > MAX_SHIFTS:
            break
        batch = _with_periods(periods, lattice.cell_size, np.array(block), np.array(rim))
        if len(batch[0]):
            found.append(batch)
        tried += len(periods) * size
    if not found:
        raise InputError(
            f"no shifted schedule of up to {MAX_PHASES} phases was found in which this block "
            "updates every site; state a schedule, or choose another block"
        )
    periods, steps, phases, homes = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(phases, kind="stable")
    rows = order[np.sort(np.unique(homes[order], axis=0, return_index=True)[1])]
    return Candidates(periods[rows], steps[rows], phases[rows], homes[rows])


def _places(sites: Table, periods: Table, kinds: int) -> Table:
    """[row, site]: each site's number within a period, for `sites[row]` and `periods[row]`."""
    cells, places = sites[:, :, :-1], 0
    for axis in range(periods.shape[1]):
        side = periods[:, None, axis, axis]
        cells = cells - (cells[:, :, axis] // side)[:, :, None] * periods[:, None, axis]
        places = places * side + cells[:, :, axis]
    return np.asarray(places * kinds + sites[:, :, -1])


def _with_periods(periods: Table, kinds: int, block: Table, rim: Table) -> tuple[Table, ...]:
    """For lattices with equally many cells: the periods, shifts, phases and homes that work."""
    sides = np.diagonal(periods, axis1=1, axis2=2)
    cells = int(sides[0].prod())
    owners = np.full((len(periods), cells * kinds), -1)
    np.put_along_axis(owners, _places(block[None], periods, kinds), np.arange(len(block)), axis=1)
    touched = np.take_along_axis(owners, _places(rim[None], periods, kinds), axis=1)
    apart = ((owners >= 0).sum(axis=1) == len(block)) & (touched < 0).all(axis=1)

    which = np.flatnonzero(apart).repeat(cells)
    shifts, rest = np.zeros((len(which), 1, block.shape[1]), int), np.arange(len(which)) % cells
    for axis in reversed(range(sides.shape[1])):
        rest, shifts[:, 0, axis] = np.divmod(rest, sides[which, axis])
    returns = _places(shifts * np.arange(1, MAX_PHASES + 1)[:, None], periods[which], kinds) == 0
    phases = 1 + returns.argmax(axis=1)
    covers = returns.any(axis=1) & (phases * len(block) >= cells * kinds)
    which, shifts, phases = which[covers], shifts[covers], phases[covers]

    homes = np.full((len(which), len(rim)), -1)
    updated, rows = np.zeros((len(which), cells * kinds), bool), np.arange(len(which))[:, None]
    for back in range(MAX_PHASES, 0, -1):  # the latest update is found last
        earlier = owners[which[:, None], _places(rim + back * shifts, periods[which], kinds)]
        homes = np.where(earlier >= 0, earlier, homes)
        updated[rows, _places(block + back * shifts, periods[which], kinds)] = True
    whole = updated.all(axis=1)
    return periods[which[whole]], shifts[whole, 0, :-1], phases[whole], homes[whole]
