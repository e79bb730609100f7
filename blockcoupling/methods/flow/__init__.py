"""Couples every case greedily, and solves exactly those that this leaves open."""

from dataclasses import replace

from blockcoupling.couplings.kept import most_states
from blockcoupling.gibbs.orbits import orbits_of
from blockcoupling.methods.base import Method, Upper
from blockcoupling.methods.flow import forecast
from blockcoupling.methods.flow.budgets import next_budgets, sharpen
from blockcoupling.methods.flow.passes import run_pass
from blockcoupling.methods.flow.work import greedy_work, is_small, pass_work, screen_of
from blockcoupling.methods.goal import Goal
from blockcoupling.methods.timing import Cost
from blockcoupling.problem.numbers import decimal_text
from blockcoupling.problem.task import Task
from blockcoupling.runner import Runner
from blockcoupling.transport import MAX_STATES

# Up to this much work, optimal couplings are worth more than any saving.
CHEAP_WORK = 10**10
CHEAP_WORK_BY_SITE = 10**9  # budgets at every site need many more rounds
# Larger blocks have too many sets of sites for a round each, so more cases stay open.
MAX_GREEDY_SITES = 10
LARGE_BLOCK_FACTOR = 30


class Flow(Method):
    name = "flow"
    is_optimal = True

    def obstacle(self, task: Task) -> str | None:
        size = max(most_states(task, orbit.view) for orbit in orbits_of(task))
        if size <= MAX_STATES:
            return None
        return f"the block has {size:.1e} states, past the flow method's limit of {MAX_STATES}"

    def work(self, task: Task) -> int:
        return pass_work(task)

    def price(self, task: Task) -> int:
        work = greedy_work(task)
        if max(map(len, task.blocks)) > MAX_GREEDY_SITES:
            return 0 if is_small(task) else LARGE_BLOCK_FACTOR * work
        return 0 if work <= (CHEAP_WORK_BY_SITE if task.by_site else CHEAP_WORK) else work

    def estimate(self, goal: Goal) -> Cost:
        return forecast.estimate(goal)

    def bound(self, goal: Goal, runner: Runner) -> Upper:
        """Try the least budgets that the floors allow; a case that misses them is a new floor."""
        sharpen(goal)
        task, screen, is_first = goal.task, screen_of(goal.task), True
        while not goal.is_hopeless:
            budgets, effort = next_budgets(goal)
            value = goal.forms.value(budgets)
            runner.note(f"{goal.least_text}, proving <= {decimal_text(value, up=True)}")
            misses, witnesses = run_pass(task, budgets, screen, runner)
            goal.lower.add(misses)
            if misses and not task.by_site:
                # Each miss is the worst case of its family, so it is an upper bound too.
                budgets = tuple(map(max, budgets, goal.lower.by_position()))
            if not misses or (not task.by_site and (goal.effort.exact or goal.is_met(budgets))):
                upper = Upper(budgets, witnesses=witnesses, layouts=screen.hints if screen else ())
                if goal.effort.exact and goal.lower.bound()[0] < goal.forms.value(budgets):
                    note = "The bracket stays open: symmetric cases share one coupling."
                    upper = replace(upper, note=note)
                return replace(upper, effort=effort) if is_first and not misses else upper
            is_first = False
        return Upper()
