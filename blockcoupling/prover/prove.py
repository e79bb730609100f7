"""Brackets a problem's criterion: floors first, then the methods in turn."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from blockcoupling.boundaries.families import count_cases
from blockcoupling.certificate.result import BlockResult
from blockcoupling.couplings.floors import Floor
from blockcoupling.couplings.worst import climbed_floors, first_floors
from blockcoupling.criteria.problem import Problem
from blockcoupling.errors import InputError
from blockcoupling.machine import LONG_SECONDS, duration_text, require_memory, size_text
from blockcoupling.methods import METHODS, methods_for, obstacles
from blockcoupling.methods.base import Method, Upper
from blockcoupling.methods.goal import Goal
from blockcoupling.methods.timing import QUICK_WORK, Cost
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.task import Task
from blockcoupling.prover.evidence import claim_of
from blockcoupling.runner import Runner

# The least work, in rough nanoseconds, that is timed beforehand.
WORTH_TIMING_WORK = 2 * 10**10
# With no method, a full search for a refutation needs a quick look to get this share of the way.
PROMISING = Fraction(1, 2)
VERY_LONG_SECONDS = 12 * 3600


def prove(problem: Problem, effort: Effort, runner: Runner) -> BlockResult:
    """The move must be defined."""
    goal, methods = opening(problem, effort, lambda task: first_floors(task, runner))
    upper = Upper()
    for method in methods:
        if method.work(goal.task) > WORTH_TIMING_WORK:
            announce(goal.task, method.estimate(goal), cheaper_ways(goal, method), runner)
        upper = method.bound(goal, runner)
        if upper.bounds is not None and goal.is_met(upper.bounds):
            break
    options = effort
    if upper.bounds is not None:
        options = replace(upper.effort or effort, method=method.name)
    claim = claim_of(problem, goal.lower, upper, options)
    return BlockResult(claim, _note(goal, upper, methods), upper.witnesses)


def opening(
    problem: Problem, effort: Effort, floors_of: Callable[[Task], list[Floor]]
) -> tuple[Goal, list[Method]]:
    """The first floors, and the methods that are still worth trying."""
    task, methods = problem.task, methods_for(problem.task, effort)

    def goal_from(floors: list[Floor]) -> Goal:
        return Goal(task, problem.forms, problem.criterion.symbol, effort, floors)

    if methods:
        goal = goal_from(floors_of(task))
        return goal, [] if goal.is_hopeless else methods
    enough = Fraction(1) if effort.target is None else min(Fraction(1), effort.target)
    if goal_from(quick_floors(task)).least >= PROMISING * enough:
        goal = goal_from(floors_of(task))
        if goal.is_hopeless or goal.least >= 1:
            return goal, []
    raise InputError(f"no method can bound this block from above: {obstacles(task)}")


def quick_floors(task: Task) -> list[Floor]:
    return climbed_floors(task, QUICK_WORK)


def _note(goal: Goal, upper: Upper, methods: list[Method]) -> str:
    """Why less was proved than asked for, if so."""
    if upper.note:
        spare = (m for m in METHODS.values() if m.is_optimal and m not in methods)
        if better := next((m for m in spare if not m.obstacle(goal.task)), None):
            return f"{upper.note} The method {better.name} is optimal; plan gives its cost."
        return upper.note
    if upper.bounds is None and not goal.is_hopeless:
        return f"The bracket stays open: {obstacles(goal.task)}."
    if upper.bounds is None and goal.effort.target is not None:
        return f"The target {goal.effort.target} is out of reach, so no upper bound was sought."
    return ""


def cheaper_ways(goal: Goal, method: Method) -> list[str]:
    ways = ["leave out --exact" if goal.effort.exact else "give a --target just below 1"]
    cheapest = methods_for(goal.task, Effort())[0]
    if cheapest is not method:
        ways.append(f"use --method {cheapest.name}")
    if goal.task.by_site:
        ways.append("try --criterion random or tiling, which need smaller blocks")
    return [*ways, "shorten the block", "spread the run over a cluster with --scheduler"]


def announce(task: Task, cost: Cost, ways: list[str], runner: Runner) -> None:
    """Refuses a pass that cannot fit in memory, and tells of a long one."""
    workers = runner.workers
    require_memory(cost.memory(1), "this proof")
    require_memory(cost.memory(workers), f"with -j {workers} rather than fewer, this proof")
    if (seconds := cost.elapsed(workers)) >= LONG_SECONDS:
        advice = f" Cheaper: {'; '.join(ways)}." if seconds >= VERY_LONG_SECONDS else ""
        runner.announce(
            f"{count_cases(task):,} cases will take about {duration_text(seconds)} with "
            f"-j {workers}, and {size_text(cost.memory(workers))} of memory. The same command "
            f"resumes after an interruption.{advice}"
        )
