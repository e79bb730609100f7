"""Schedules of a scan: phases of placed blocks, repeated by a lattice of periods."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from blockcoupling.errors import InputError
from blockcoupling.problem.lattice import Site
from blockcoupling.problem.periods import Periods, is_normal, periods_text, residue
from blockcoupling.problem.task import Task

MAX_PERIOD_SITES = 4096
MAX_PHASES = 256
MAX_MOVES = 1024
MAX_BLOCKS = 16
MAX_LISTED_MOVES = 12


class Move(NamedTuple):
    """One of the task's blocks, moved by `offset` cells and by every sum of periods."""

    block: int
    offset: tuple[int, ...]


@dataclass(frozen=True)
class Schedule:
    """The moves of one phase commute, and a scan runs the phases in order."""

    periods: Periods
    phases: tuple[tuple[Move, ...], ...]

    def __post_init__(self) -> None:
        if not is_normal(self.periods):
            raise InputError("the periods are not upper triangular with a positive diagonal")
        if not 1 <= len(self.phases) <= MAX_PHASES or not all(self.phases):
            raise InputError(f"a schedule needs 1 to {MAX_PHASES} phases, each with a block")
        if len(self.moves) > MAX_MOVES:
            raise InputError(f"the schedule places over {MAX_MOVES} blocks in a period, the limit")
        if any(len(move.offset) != len(self.periods) for move in self.moves):
            raise InputError(f"each offset needs {len(self.periods)} coordinates, like the periods")

    @classmethod
    def shifted(cls, periods: Periods, shift: Sequence[int]) -> Self:
        """Phase `t` has the block at `t` times `shift`, until that is a sum of periods."""
        offsets: list[tuple[int, ...]] = []
        while len(offsets) <= MAX_PHASES:
            offset = residue((*(len(offsets) * x for x in shift), 0), periods)[:-1]
            if offsets and offset == offsets[0]:
                return cls(periods, tuple((Move(0, offset),) for offset in offsets))
            offsets.append(offset)
        raise InputError(
            f"that shift needs over {MAX_PHASES} phases, the limit, to come back to a period"
        )

    @property
    def moves(self) -> list[Move]:
        return [move for phase in self.phases for move in phase]

    @property
    def cells(self) -> int:
        """In one period."""
        return math.prod(period[axis] for axis, period in enumerate(self.periods))

    @property
    def shift(self) -> tuple[int, ...] | None:
        """If `shifted` gives this schedule."""
        shift = self.phases[1 % len(self.phases)][0].offset
        returns = not any(residue((*(len(self.phases) * x for x in shift), 0), self.periods))
        return shift if returns and self == self.shifted(self.periods, shift) else None

    def __str__(self) -> str:
        text = f"{len(self.phases)} phases with periods {periods_text(self.periods)}"
        if (shift := self.shift) is not None:
            return f"{text}, each the one before shifted by {periods_text((shift,))}"
        if len(self.moves) > MAX_LISTED_MOVES:
            return f"{text}, as the certificate lists them"
        several = any(move.block for move in self.moves)

        def written(move: Move) -> str:
            block = f"block {move.block + 1} " if several else ""
            return f"{block}at {periods_text((move.offset,))}"

        return f"{text}: " + ", then ".join(" and ".join(map(written, p)) for p in self.phases)

    def readers(self, task: Task) -> list[tuple[int, list[int]]]:
        """For each move and each site of its block: the site, and the positions that read it.

        Those are the positions that it has on the boundaries of later moves, up to the next that
        updates it. Raises `InputError` unless the schedule is one for the task.
        """
        self._require_fitting(task)
        updates = [self._updates(task, number) for number in range(len(self.phases))]
        readers: list[dict[Site, list[int]]] = [{site: [] for site in sites} for sites in updates]
        # At the start of a scan, each site stands as the scan before left it.
        latest = {site: positions for phase in readers for site, positions in phase.items()}
        self._require_all_updated(task, latest)
        for number, phase in enumerate(self.phases):
            for move in phase:
                for z in task.geometry.block_positions[move.block]:
                    site = self._placed(task.geometry.boundary[z], move)
                    if site in updates[number]:
                        raise _conflict(task, number, site, "touch")
                    latest[site].append(z)
            latest |= readers[number]
        return [
            (j, phase[site])
            for sites, phase in zip(updates, readers, strict=True)
            for site, j in sites.items()
        ]

    def updaters(self, task: Task) -> list[list[int]]:
        """For each site of a period: its number in the task, at each move that updates it."""
        found: dict[Site, list[int]] = {}
        for number in range(len(self.phases)):
            for site, j in self._updates(task, number).items():
                found.setdefault(site, []).append(j)
        return list(found.values())

    def _placed(self, site: Site, move: Move) -> Site:
        moved = (x + step for x, step in zip(site, (*move.offset, 0), strict=True))
        return residue(tuple(moved), self.periods)

    def _updates(self, task: Task, phase: int) -> dict[Site, int]:
        """For each site of a period that a phase updates, its number in the task."""
        updates: dict[Site, int] = {}
        for move in self.phases[phase]:
            for j in task.geometry.block_sites[move.block]:
                if (site := self._placed(task.sites[j], move)) in updates:
                    raise _conflict(task, phase, site, "overlap")
                updates[site] = j
        return updates

    def _require_fitting(self, task: Task) -> None:
        if len(self.periods) != task.lattice.dimension:
            raise InputError(f"on this lattice a schedule has {task.lattice.dimension} periods")
        if self.cells * task.lattice.cell_size > MAX_PERIOD_SITES:
            raise InputError(f"a period has over {MAX_PERIOD_SITES} sites, the limit")
        if len(task.blocks) > MAX_BLOCKS:
            raise InputError(f"a schedule has over {MAX_BLOCKS} blocks, the limit")
        if {move.block for move in self.moves} != set(range(len(task.blocks))):
            raise InputError("the phases must place every block, and no other")

    def _require_all_updated(self, task: Task, updated: Iterable[Site]) -> None:
        sides = [period[axis] for axis, period in enumerate(self.periods)]
        every = itertools.product(*map(range, (*sides, task.lattice.cell_size)))
        if missed := set(every).difference(updated):
            raise InputError(f"no phase updates the site {task.lattice.written(min(missed))}")


def _conflict(task: Task, phase: int, site: Site, how: str) -> InputError:
    return InputError(
        f"blocks of phase {phase + 1} {how} at the site {task.lattice.written(site)}, up to a "
        "period; a phase's blocks must neither meet nor touch"
    )
