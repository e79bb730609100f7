"""The cost of a pass in rough nanoseconds, by formulas that are the same on every machine."""

from functools import lru_cache

import numpy as np

from blockcoupling.boundaries.families import Family, families_of
from blockcoupling.boundaries.repeats import without_repeats
from blockcoupling.boundaries.tree import Choices
from blockcoupling.columns import forest
from blockcoupling.columns.forest import Forest, trees_of
from blockcoupling.columns.work import work_of
from blockcoupling.couplings.greedy import greedy_for
from blockcoupling.couplings.kept import has_many_twins, mean_states, most_states
from blockcoupling.methods.flow.passes import RUN_LENGTH, family_budgets
from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.task import Task
from blockcoupling.transport import MAX_STATES

EXACT_BY_DEFAULT_WORK = 4 * 10**6
SOLVE_OVERHEAD = 300_000
SOLVE_PER_STATE = 100
SOLVES_PER_MIXTURE = 8
LISTED_FACTOR = 8  # a listed state costs the solver this many of a product
LEAST_SCREENED_WORK = 3 * 10**8
# A screen may cost one part in so many of the greedy pass, and leaves about one case in so many.
SCREEN_SHARE = 2
OPEN_SHARE = 8
SAMPLE_WORK = 10**8
LEAST_RUNS = 16
MOST_RUNS = 1024
CASES_PER_RUN = 400


@lru_cache(maxsize=16)
def greedy_work(task: Task) -> int:
    return sum(family.count * mean_states(family) for family in families_of(task))


def screen_of(task: Task) -> Forest | None:
    """The trees with which the column coupling settles most cases first, if that saves time."""
    affordable = greedy_work(task) // SCREEN_SHARE
    if greedy_work(task) <= LEAST_SCREENED_WORK or forest.obstacle(task):
        return None
    fitting = (fine for fine in (True, False) if work_of(trees_of(task), fine) <= affordable)
    return next((Forest(task, is_fine) for is_fine in fitting), None)


def pass_work(task: Task) -> int:
    """Without its exact solves."""
    if screen := screen_of(task):
        return work_of(screen.trees, screen.is_fine) + greedy_work(task) // OPEN_SHARE
    return greedy_work(task)


def is_small(task: Task) -> bool:
    """Whether the exact value costs next to nothing."""
    families = families_of(task)
    if any(most_states(task, family.view) > MAX_STATES for family in families):
        return False
    work = greedy_work(task)
    if has_many_twins(task.model):  # an exact check saves less by them than the greedy coupling
        work = sum(family.count * task.model.q ** len(family.graph.kept) for family in families)
    return work <= EXACT_BY_DEFAULT_WORK


def solve_work(family: Family) -> int:
    model = family.task.model
    states = int(model.q ** (family.graph.size - 1))
    if model.is_hard_core or has_many_twins(model):
        states = min(states, LISTED_FACTOR * mean_states(family))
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
    affordable = SAMPLE_WORK // (RUN_LENGTH * mean_states(family))
    runs = max(
        min(max(family.count // CASES_PER_RUN, 4 * LEAST_RUNS), MOST_RUNS, affordable), LEAST_RUNS
    )
    if family.count <= 4 * runs * RUN_LENGTH:
        return family.choices(0, family.count)
    starts = ((2 * run + 1) * (family.count - RUN_LENGTH) // (2 * runs) for run in range(runs))
    return np.concatenate([family.choices(start, start + RUN_LENGTH) for start in starts])
