"""The column-by-column coupling: see docs/columns.md."""

from collections.abc import Sequence
from dataclasses import replace

from blockcoupling.columns import forest, work
from blockcoupling.methods.base import Method, Upper
from blockcoupling.methods.column.proof import Maxima, is_cheap, prove
from blockcoupling.methods.goal import Goal
from blockcoupling.methods.timing import Cost
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case
from blockcoupling.runner import Runner

# The coupling is not optimal, so it must be this much cheaper to be chosen.
PRICE_FACTOR = 3
# Where the floors are this close to the aim, coarse plans are unlikely to reach it.
LIKELY_LOSS = 1.11


class ByColumns(Method):
    name = "column"
    is_optimal = False

    def obstacle(self, task: Task) -> str | None:
        reason = forest.obstacle(task)
        return reason and f"the column method {reason}"

    def work(self, task: Task) -> int:
        return work.work_of(forest.trees_of(task), is_fine=False)

    def price(self, task: Task) -> int:
        return PRICE_FACTOR * self.work(task)

    def estimate(self, goal: Goal) -> Cost:
        trees, aim = forest.trees_of(goal.task), goal.effort.target or 1
        is_fine = is_cheap(goal.task) or goal.least * LIKELY_LOSS > aim
        return Cost(1e-9 * work.work_of(trees, is_fine), work.table_bytes(trees), is_shared=True)

    def rehearse(self, task: Task, cases: Sequence[Case]) -> list[float]:
        maxima = Maxima(task, is_cheap(task), cases)
        return [float(bound) for (bound,) in maxima.bounds(maxima.known)]

    def bound(self, goal: Goal, runner: Runner) -> Upper:
        runner.note(goal.least_text)
        upper, target = prove(goal, runner), goal.effort.target
        if upper.bounds is None or (target is not None and goal.forms.value(upper.bounds) > target):
            aim = "get below 1" if target is None else f"reach the target {target}"
            return Upper(note=f"The column coupling does not {aim} on this block.")
        if goal.effort.exact or not goal.is_met(upper.bounds):
            return replace(
                upper, note="The bracket stays open: the column coupling is not optimal."
            )
        return upper
