"""The column-by-column coupling: see docs/columns.md."""

from collections.abc import Sequence

from blockcoupling.methods.base import Method, Upper
from blockcoupling.methods.column import forecast, limits
from blockcoupling.methods.column.proof import prove
from blockcoupling.methods.column.shards import Recursion
from blockcoupling.methods.goal import Goal
from blockcoupling.methods.timing import Cost
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case
from blockcoupling.runner import Runner

# The coupling is not optimal, so it must be this much cheaper to be chosen.
PRICE_FACTOR = 3


class ByColumns(Method):
    name = "column"
    is_optimal = False

    def obstacle(self, task: Task) -> str | None:
        return next(filter(None, map(limits.obstacle, task.parts)), None)

    def work(self, task: Task) -> int:
        return sum(Recursion(part).work() for part in set(task.parts))

    def price(self, task: Task) -> int:
        return PRICE_FACTOR * self.work(task)

    def estimate(self, goal: Goal) -> Cost:
        costs = list(map(forecast.estimate, set(goal.task.parts)))
        return Cost(sum(c.seconds for c in costs), sum(c.tables for c in costs), is_shared=True)

    def rehearse(self, task: Task, cases: Sequence[Case]) -> list[float]:
        costs = []
        for part, positions in zip(task.parts, task.geometry.block_positions, strict=True):
            boundaries = [cases[z].spins[positions.start : positions.stop] for z in positions]
            costs += forecast.rehearse(part, boundaries)
        return costs

    def bound(self, goal: Goal, runner: Runner) -> Upper:
        runner.note(goal.least_text)
        bounds, target = prove(goal, runner), goal.effort.target
        if bounds is None or (target is not None and goal.forms.value(bounds) > target):
            aim = "get below 1" if target is None else f"reach the target {target}"
            return Upper(note=f"The column coupling does not {aim} on this block.")
        effort = Effort(target=goal.forms.value(bounds))
        if goal.effort.exact or not goal.is_met(bounds):
            note = "The bracket stays open: the column coupling is not optimal."
            return Upper(bounds, note, effort)
        return Upper(bounds, effort=effort)
