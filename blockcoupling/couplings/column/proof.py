"""Proves upper bounds: a pilot on a few shards, then the rest with the pilot's worst as floors."""

import json
from fractions import Fraction
from functools import partial

from blockcoupling.couplings.column.limits import obstacle
from blockcoupling.couplings.column.schedule import Schedule, Shard, prepared, release, run_shard
from blockcoupling.errors import InputError, RunError
from blockcoupling.problem.numbers import decimal_text, round_up
from blockcoupling.problem.problem import Budgets, Problem
from blockcoupling.runner import Job, Runner

# Slack lets a checker settle most cases with cheap plans. The least is promised in the docs.
GENEROUS_SLACK = Fraction(1005, 1000)
LEAST_SLACK = Fraction(1002, 1000)
PLACES = 6
PILOT_SHARDS = 6
LONG_WORK = 3 * 10**10


class _Maxima:
    """The greatest bounds so far at each root, and the cases that they cover."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self.worst = [[0.0] * len(schedule.problem.measures) for _ in schedule.roots]
        self.covered = [0] * len(schedule.roots)

    def add(self, root: int, bounds: list[float], covered: int) -> None:
        self.worst[root] = list(map(max, zip(self.worst[root], bounds, strict=True)))
        self.covered[root] += covered

    def budgets(self, slack: Fraction) -> Budgets:
        problem = self._schedule.problem
        rounded = [[round_up(Fraction(x) * slack, PLACES) for x in row] for row in self.worst]
        if problem.criterion != "influence":
            heaviest = max(problem.weights)
            return tuple((rounded[root][0] * heaviest,) for root, _ in self._schedule.positions)
        return tuple(
            tuple(bound for _, bound in sorted(zip(order, rounded[root], strict=True)))
            for root, order in self._schedule.positions
        )


def prove(problem: Problem, runner: Runner, target: Fraction | None = None) -> Budgets | None:
    """Proved upper bounds, the same on any machine and after any resume.

    None if the pilot shows that a long pass would end above `target` (by default, at or above 1).
    """
    if reason := obstacle(problem):
        raise InputError(reason)
    text = json.dumps(problem.to_json())
    schedule, shards = prepared(text)
    maxima = _Maxima(schedule)

    def value(slack: Fraction) -> Fraction:
        return problem.value(maxima.budgets(slack))

    def on_course(slack: Fraction) -> bool:
        return value(slack) < 1 if target is None else value(slack) <= target

    def run(label: str, numbers: list[int]) -> None:
        spec = json.dumps([text, numbers, maxima.worst])
        cases = sum(shards[number].cases for number in numbers)
        job = Job(
            label, ["column", spec], partial(run_shard, spec), len(numbers), cases, threads=True
        )
        for number, (bounds, covered) in zip(numbers, runner.results(job), strict=True):
            maxima.add(shards[number].root, bounds, covered)

    try:
        pilot = _pilot(shards)
        run("column pilot", pilot)
        if rest := sorted(set(range(len(shards))) - set(pilot)):
            if not on_course(LEAST_SLACK) and sum(shards[i].work for i in rest) > LONG_WORK:
                reached = decimal_text(value(LEAST_SLACK), up=False, places=4)
                runner.announce(
                    f"The column bound on {problem.symbol} would be at least {reached}."
                )
                return None
            run("column pass", rest)
    finally:
        release()
    if maxima.covered != [cases.total for cases in schedule.roots]:
        raise RunError("the column method's orbits do not add up to all the cases")
    tight = on_course(LEAST_SLACK) and not on_course(GENEROUS_SLACK)
    tight |= value(LEAST_SLACK) < 1 <= value(GENEROUS_SLACK)
    return maxima.budgets(LEAST_SLACK if tight else GENEROUS_SLACK)


def _pilot(shards: list[Shard]) -> list[int]:
    """A few evenly spaced shards of each root."""
    by_root: dict[int, list[int]] = {}
    for number, shard in enumerate(shards):
        by_root.setdefault(shard.root, []).append(number)
    pilot = []
    for numbers in by_root.values():
        count = min(PILOT_SHARDS, 1 + len(numbers) // 16)
        pilot += [numbers[len(numbers) * (2 * i + 1) // (2 * count)] for i in range(count)]
    return pilot
