"""The cost of a pass in rough nanoseconds, by formulas that are the same on every machine."""

from functools import lru_cache

import numpy as np

from blockcoupling.boundaries.families import Family, families_of
from blockcoupling.boundaries.repeats import without_repeats
from blockcoupling.boundaries.tree import Choices
from blockcoupling.couplings.greedy import greedy_for, kept_states
from blockcoupling.methods.flow.passes import RUN_LENGTH, family_budgets
from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import View, graph_of
from blockcoupling.transport import MAX_STATES

EXACT_BY_DEFAULT_WORK = 4 * 10**6
SOLVE_OVERHEAD = 300_000
SOLVE_PER_STATE = 100
SOLVES_PER_MIXTURE = 8
LEAST_RUNS = 64
MOST_RUNS = 1024
CASES_PER_RUN = 400


def states_of(task: Task, view: View) -> int:
    """Those of an exact solve, live or not."""
    return int(task.model.q ** len(graph_of(task, view).kept))


def greedy_work(task: Task) -> int:
    return sum(family.count * len(kept_states(task, family.view)) for family in families_of(task))


def is_small(task: Task) -> bool:
    """Whether the exact value costs next to nothing."""
    fits = all(states_of(task, family.view) <= MAX_STATES for family in families_of(task))
    return fits and greedy_work(task) <= EXACT_BY_DEFAULT_WORK


def solve_work(family: Family) -> int:
    states = int(family.task.model.q ** (family.graph.size - 1))
    solves = SOLVES_PER_MIXTURE if family.task.by_site else 1
    return solves * (SOLVE_OVERHEAD + SOLVE_PER_STATE * states)


def solving_work(task: Task, ladder: list[Bounds]) -> list[int]:
    """For ever looser budgets: the expected cost of the cases that stay open."""
    works = [0] * len(ladder)
    rungs = (family_budgets(task, budgets) for budgets in ladder)
    for family, *steps in zip(families_of(task), *rungs, strict=True):
        sample = sample_of(family)
        left_open = without_repeats(family, sample)
        for rung, budgets in enumerate(steps):
            left_open = left_open[greedy_for(family).excess(left_open, budgets) > 0]
            works[rung] += len(left_open) * family.count // len(sample) * solve_work(family)
    return works


@lru_cache(maxsize=64)
def sample_of(family: Family) -> Choices:
    """Short runs of cases from all over a family; all of it if it is small."""
    runs = min(max(family.count // CASES_PER_RUN, LEAST_RUNS), MOST_RUNS)
    if family.count <= 4 * runs * RUN_LENGTH:
        return family.choices(0, family.count)
    starts = ((2 * run + 1) * (family.count - RUN_LENGTH) // (2 * runs) for run in range(runs))
    return np.concatenate([family.choices(start, start + RUN_LENGTH) for start in starts])
