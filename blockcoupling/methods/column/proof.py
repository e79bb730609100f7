"""Proves upper bounds: a pilot on a few shards, then the rest, from the pilot's worst upward."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from blockcoupling.errors import RunError
from blockcoupling.methods.column.shards import Recursion
from blockcoupling.methods.goal import Goal
from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.numbers import decimal_text, round_up
from blockcoupling.problem.task import Task
from blockcoupling.runner import Job, Runner

# Raise it whenever the shards or their results change, so that stored ones are redone.
REVISION = 1
# Slack lets a checker settle most cases with cheap plans. The least is promised in the docs.
GENEROUS_SLACK = Fraction(1005, 1000)
LEAST_SLACK = Fraction(1002, 1000)
PLACES = 6
PILOT_SHARDS = 6
LONG_WORK = 3 * 10**10


@dataclass(frozen=True)
class Pass:
    """Gives bounds on a shard's cases, no lower than its root's `worst`, and their number."""

    recursion: Recursion
    numbers: list[int]
    worst: list[list[float]]

    def __call__(self, index: int) -> tuple[list[float], int]:
        shard = self.recursion.shards[self.numbers[index]]
        worst, covered = np.array(self.worst[shard.root]), 0
        for piece in shard.pieces:
            worst, count = self.recursion.roots[shard.root].worst(piece, worst)
            covered += count
        return worst.tolist(), covered


class _Maxima:
    """For one block: the greatest bounds so far at each root, and the cases that they cover."""

    def __init__(self, task: Task) -> None:
        self._task, self._recursion = task, Recursion(task)
        self._worst = [[0.0] * len(task.measures) for _ in self._recursion.roots]
        self._covered = [0] * len(self._worst)
        self._shards = dict(enumerate(self._recursion.shards))

    @property
    def work_left(self) -> int:
        return sum(shard.work for shard in self._shards.values())

    def run_pilot(self, runner: Runner) -> None:
        """A few evenly spaced shards of each root."""
        pilot = []
        for root in range(len(self._worst)):
            numbers = [number for number, shard in self._shards.items() if shard.root == root]
            count = min(PILOT_SHARDS, 1 + len(numbers) // 16)
            pilot += [numbers[len(numbers) * (2 * i + 1) // (2 * count)] for i in range(count)]
        self._run("column pilot", pilot, runner)

    def run_rest(self, runner: Runner) -> None:
        if self._shards:
            self._run("column pass", list(self._shards), runner)
        if self._covered != [cases.total for cases in self._recursion.roots]:
            raise RunError("the column method's orbits do not add up to all the cases")

    def _run(self, label: str, numbers: list[int], runner: Runner) -> None:
        shards = [self._shards.pop(number) for number in numbers]
        work = Pass(self._recursion, numbers, list(self._worst))
        key = ["column", REVISION, self._task.key, numbers, work.worst]
        job = Job(label, key, work, len(shards), sum(s.cases for s in shards), threads=True)
        for shard, (bounds, covered) in zip(shards, runner.results(job), strict=True):
            pairs = zip(self._worst[shard.root], bounds, strict=True)
            self._worst[shard.root] = list(map(max, pairs))
            self._covered[shard.root] += covered

    def bounds(self, slack: Fraction) -> Bounds:
        rounded = [[round_up(Fraction(x) * slack, PLACES) for x in row] for row in self._worst]
        if not self._task.by_site:
            heaviest = max(self._task.weights)
            return tuple((rounded[root][0] * heaviest,) for root, _ in self._recursion.positions)
        return tuple(
            tuple(bound for _, bound in sorted(zip(order, rounded[root], strict=True)))
            for root, order in self._recursion.positions
        )


def prove(goal: Goal, runner: Runner) -> Bounds | None:
    """Proved upper bounds, the same on any machine and after any resume.

    None if the pilot shows that a long pass would end above the target, or else at 1 or above.
    """
    parts, target = goal.task.parts, goal.effort.target
    maxima = {part: _Maxima(part) for part in dict.fromkeys(parts)}

    def bounds(slack: Fraction) -> Bounds:
        return tuple(row for part in parts for row in maxima[part].bounds(slack))

    def value(slack: Fraction) -> Fraction:
        return goal.forms.value(bounds(slack))

    def on_course(slack: Fraction) -> bool:
        return value(slack) < 1 if target is None else value(slack) <= target

    for block in maxima.values():
        block.run_pilot(runner)
    if not on_course(LEAST_SLACK) and sum(b.work_left for b in maxima.values()) > LONG_WORK:
        reached = decimal_text(value(LEAST_SLACK), up=False, places=4)
        runner.announce(f"The column bound on {goal.symbol} would be at least {reached}.")
        return None
    for block in maxima.values():
        block.run_rest(runner)
    tight = on_course(LEAST_SLACK) and not on_course(GENEROUS_SLACK)
    tight |= value(LEAST_SLACK) < 1 <= value(GENEROUS_SLACK)
    return bounds(LEAST_SLACK if tight else GENEROUS_SLACK)
