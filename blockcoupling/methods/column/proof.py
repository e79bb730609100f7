"""Proves upper bounds: first near some bad cases, then everywhere, from those bounds upward."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from blockcoupling.boundaries.families import count_cases
from blockcoupling.columns.forest import Forest, trees_of
from blockcoupling.columns.work import work_of
from blockcoupling.gibbs.law import Floats
from blockcoupling.gibbs.orbits import orbits_of
from blockcoupling.methods.base import Upper
from blockcoupling.methods.goal import Goal
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.numbers import decimal_text, round_up
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case
from blockcoupling.runner import Job, Runner

# Raise it whenever the shards or their results change, so that stored ones are redone.
REVISION = 2
# Slack lets a checker settle most cases with cheap plans. The least is promised in the docs.
LEAST_SLACK = Fraction(1002, 1000)
FINE_SLACK = Fraction(1005, 1000)
COARSE_SLACK = Fraction(1015, 1000)
# With coarse plans, the final bounds are seldom further than this above those known in advance.
SURPRISE = Fraction(104, 100)
MAX_PASSES = 3
PLACES = 6
CHEAP_WORK = 5 * 10**8
LONG_WORK = 3 * 10**10
MAX_FINE_WORK = 3 * 10**12


@dataclass(frozen=True)
class Pass:
    """Gives bounds on a shard's cases, no lower than its tree's `worst`."""

    forest: Forest
    worst: list[list[float]]

    def __call__(self, number: int) -> list[float]:
        shard = self.forest.shards[number]
        search, so_far = self.forest.searches[shard.tree], np.array(self.worst[shard.tree])
        return list(search.worst(self.forest.units(shard), so_far).tolist())


class Maxima:
    """`known` has the greatest bounds met so far on each tree, at first those near some cases."""

    def __init__(self, task: Task, is_fine: bool, cases: Sequence[Case]) -> None:
        self.forest = Forest(task, is_fine)
        self.slack = FINE_SLACK if is_fine or task.by_site else COARSE_SLACK
        self.known: list[Floats] = []
        for search in self.forest.searches:
            tree, worst = search.branches, np.zeros(len(search.sites) if task.by_site else 1)
            for case in dict.fromkeys(cases):
                if case.view == tree.view and tree.pair in (None, case.pair):
                    worst = search.worst_near(case, worst)
            self.known.append(worst)

    def proved(self, runner: Runner, loosening: float) -> list[Floats]:
        """Bounds on every case, from the known ones times a factor. A higher start prunes more."""
        forest, starts = self.forest, [known * loosening for known in self.known]
        work, proved = Pass(forest, [start.tolist() for start in starts]), list(starts)
        key = ["column", REVISION, forest.task.key, forest.is_fine, work.worst]
        job = Job("column pass", key, work, len(forest.shards), count_cases(forest.task), True)
        for shard, found in zip(forest.shards, runner.results(job), strict=True):
            proved[shard.tree] = np.maximum(proved[shard.tree], found)
        for known, start, bounds in zip(self.known, starts, proved, strict=True):
            np.copyto(known, bounds, where=bounds > start)
        return proved

    def bounds(self, maxima: list[Floats], slack: Fraction = Fraction(1)) -> Bounds:
        """By position, from those by tree."""
        task = self.forest.task
        images = {orbit.view: orbit.images for orbit in orbits_of(task)}
        bounds = [[Fraction(0)] * len(task.measures) for _ in task.geometry.boundary]
        for search, worst in zip(self.forest.searches, maxima, strict=True):
            rounded = [round_up(Fraction(x) * slack, PLACES) * self.forest.unit for x in worst]
            for image in images[search.branches.view]:
                row = bounds[image.view.position]
                measures = [image.sites[j] for j in search.sites] if task.by_site else [0]
                for k, bound in zip(measures, rounded, strict=True):
                    row[k] = max(row[k], bound)
        return tuple(map(tuple, bounds))


def is_cheap(task: Task) -> bool:
    return work_of(trees_of(task), is_fine=True) <= CHEAP_WORK


def prove(goal: Goal, runner: Runner) -> Upper:
    """Bounds that are the same on any machine, and after any resume.

    There are none if a long pass would end above the target, or else at 1 or above.
    """
    task, target, trees = goal.task, goal.effort.target, trees_of(goal.task)
    cases = [floor.case for floor in goal.first_floors]

    def value(worst: list[Floats], slack: Fraction) -> Fraction:
        return goal.forms.value(maxima.bounds(worst, slack))

    def on_course(worst: list[Floats], slack: Fraction) -> bool:
        return value(worst, slack) < 1 if target is None else value(worst, slack) <= target

    cheap = is_cheap(task)
    maxima = Maxima(task, cheap, cases)
    can_refine = not task.by_site and work_of(trees, is_fine=True) <= MAX_FINE_WORK
    if can_refine and not maxima.forest.is_fine and not on_course(maxima.known, SURPRISE):
        maxima = Maxima(task, True, cases)
    if not on_course(maxima.known, LEAST_SLACK) and work_of(trees, is_fine=False) > LONG_WORK:
        reached = decimal_text(value(maxima.known, LEAST_SLACK), up=False, places=4)
        runner.announce(f"The column bound on {goal.symbol} would be at least {reached}.")
        return Upper()
    # By default, a quarter of the way from the floors to 1 will do.
    aim = goal.least + (1 - goal.least) / 4 if target is None or target >= 1 else target
    for passes_left in reversed(range(MAX_PASSES)):
        loosening = 1.0
        if passes_left and not cheap and not goal.effort.exact:
            loosening = max(1.0, float(aim / value(maxima.known, maxima.slack)) * (1 - 2.0**-12))
        proved = maxima.proved(runner, loosening)
        if loosening == 1 or on_course(proved, maxima.slack):
            break
    is_tight = on_course(proved, LEAST_SLACK) and not on_course(proved, maxima.slack)
    is_tight |= value(proved, LEAST_SLACK) < 1 <= value(proved, maxima.slack)
    bounds = maxima.bounds(proved, LEAST_SLACK if is_tight else maxima.slack)
    # Nothing was loosened in a cheap proof, so its value as the target gives it again.
    same = Effort(target=goal.forms.value(bounds)) if cheap else None
    return Upper(bounds, effort=same, layouts=maxima.forest.hints)
