"""The couplings that were solved exactly, as lines of integers; see docs/certificates.md."""

import gzip
import math
from collections.abc import Iterable, Sequence

import numpy as np

from blockcoupling.boundaries.families import families_of
from blockcoupling.couplings.budgets import Attempt
from blockcoupling.couplings.difference import Difference
from blockcoupling.couplings.greedy import rounds_of
from blockcoupling.gibbs.orbits import orbits_of
from blockcoupling.problem.numbers import exact_text
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case, View

# The checker asks the prover for whatever is not stored, so these only bound the cost of saving.
MAX_STORED_SITES = 4
MAX_SHARD_BYTES = 1 << 20
MAX_FILE_BYTES = 1 << 23


def _is_stored(task: Task) -> bool:
    return max(map(len, task.blocks)) <= MAX_STORED_SITES


class Records:
    """Those of one shard."""

    def __init__(self, task: Task) -> None:
        self.lines: list[str] = []
        self._room = MAX_SHARD_BYTES if _is_stored(task) else 0

    def add(self, case: Case, difference: Difference, attempt: Attempt) -> None:
        if self._room > 0:
            self.lines.append(flow_record(case, difference, attempt))
            self._room -= len(self.lines[-1])


class WitnessFile:
    """A section for each family and pair."""

    def __init__(self, task: Task) -> None:
        self._task, self._room = task, MAX_FILE_BYTES
        self._sections: list[list[str]] = [[] for _ in families_of(task)]

    def add(self, family: int, records: list[str]) -> None:
        if self._room > 0:
            self._sections[family] += records
            self._room -= sum(map(len, records))

    def content(self) -> bytes | None:
        task, lines = self._task, []
        if not _is_stored(task):
            return None
        number = {orbit.view: index for index, orbit in enumerate(orbits_of(task))}
        for family, records in zip(families_of(task), self._sections, strict=True):
            lines += section_head(task, number[family.view], family.view, family.pair, len(records))
            lines += records
        return gzip.compress("".join(lines).encode(), 1, mtime=0)


def section_head(task: Task, index: int, view: View, pair: Sequence[int], count: int) -> list[str]:
    masks = rounds_of(task, view)
    return [_line([index, *pair, count]), _line([len(masks), *masks])]


def flow_record(case: Case, difference: Difference, attempt: Attempt) -> str:
    """The attempt's mixture as one flow, even if it misses the budgets: the checker decides."""
    denominator = math.lcm(*(share.denominator for share in attempt.shares))
    numbers: list[int] = []
    for flow, share in zip(attempt.flows, attempt.shares, strict=True):
        if share:
            source, target, amount = difference.space.moves(flow)
            amounts = amount.astype(object) * int(share * denominator)
            numbers += np.column_stack([source, target, amounts]).ravel().tolist()
    spins = [case.spins[z] for z in case.view.others]
    return _line([*spins, len(numbers) // 3, denominator * difference.scale, *numbers])


def _line(numbers: Iterable[int]) -> str:
    numbers = list(numbers)
    huge = max(numbers).bit_length() > 10_000
    return " ".join(map(exact_text if huge else str, numbers)) + "\n"
