"""One pass over every case, which proves some budgets or finds the cases that miss them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from blockcoupling.boundaries.families import Family, families_of
from blockcoupling.boundaries.repeats import without_repeats
from blockcoupling.boundaries.shards import Shards
from blockcoupling.boundaries.tree import Choices
from blockcoupling.couplings.budgets import Attempt, couple_within
from blockcoupling.couplings.difference import Difference, difference_of
from blockcoupling.couplings.floors import Floor
from blockcoupling.couplings.greedy import greedy_for, kept_states
from blockcoupling.gibbs.orbits import orbit_budgets, orbits_of
from blockcoupling.methods.flow.witnesses import Records, WitnessFile
from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.numbers import exact_text
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case
from blockcoupling.runner import Job, Runner

# Raise it whenever the shards or their results change, so that stored ones are redone.
REVISION = 1
SHARD_STATES = 1 << 25
MAX_SHARD_CASES = 1 << 16
RUN_LENGTH = 8


def family_budgets(task: Task, budgets: Bounds) -> list[tuple[Fraction, ...]]:
    by_view = {orbit.view: orbit_budgets(task, orbit, budgets) for orbit in orbits_of(task)}
    return [by_view[family.view] for family in families_of(task)]


def run_pass(task: Task, budgets: Bounds, runner: Runner) -> tuple[list[Floor], bytes | None]:
    """Floors that the budgets violate, and witnesses. With no floors, the budgets are proved.

    With a single measure, each family's worst case is among the floors if it misses its budget.
    """
    work = Pass(task, family_budgets(task, budgets))
    job = Job(
        "couplings",
        ["flow", REVISION, task.key, work.written_budgets],
        work,
        len(work.shards),
        work.shards.cases,
    )
    worst: dict[tuple[object, ...], Floor] = {}
    witnesses = WitnessFile(task)
    for shard, (misses, records) in enumerate(runner.results(job)):
        witnesses.add(work.shards.family_index(shard), records)
        for floor in map(Floor.from_json, misses):
            key = floor.case.view, floor.prices
            if key not in worst or floor.value > worst[key].value:
                worst[key] = floor
    return list(worst.values()), witnesses.content()


@dataclass(frozen=True)
class Pass:
    """Gives a shard's miss, if it has one, and the records of the cases that it solved."""

    task: Task
    budgets: list[tuple[Fraction, ...]]

    @property
    def written_budgets(self) -> list[list[str]]:
        return [list(map(exact_text, row)) for row in self.budgets]

    @cached_property
    def shards(self) -> Shards:
        families = families_of(self.task)
        sizes = (SHARD_STATES // len(kept_states(self.task, family.view)) for family in families)
        return Shards(families, [min(max(size, RUN_LENGTH), MAX_SHARD_CASES) for size in sizes])

    def __call__(self, shard: int) -> tuple[list[Any], list[str]]:
        index, records = self.shards.family_index(shard), Records(self.task)
        family, choices = self.shards.families[index], self.shards.choices(shard)
        miss = worst_miss(family, choices, self.budgets[index], records.add)
        return [miss.to_json()] if miss else [], records.lines


def worst_miss(
    family: Family,
    choices: Choices,
    budgets: Sequence[Fraction],
    on_solved: Callable[[Case, Difference, Attempt], None] | None = None,
) -> Floor | None:
    """The worst case that misses a single budget, or the likeliest one that misses several."""
    task, greedy = family.task, greedy_for(family)
    choices = without_repeats(family, choices)
    excess = greedy.excess(choices, budgets)
    open_cases = np.flatnonzero(excess > 0)
    first_share, worst = greedy.shares(budgets)[0], None
    for index in open_cases[np.argsort(-excess[open_cases], kind="stable")]:
        if worst and excess[index] + greedy.margin < greedy.shares(budgets)[0] - first_share:
            break
        case = family.case(choices[index])
        difference = difference_of(task, case)
        attempt = couple_within(difference, budgets)
        if on_solved:
            on_solved(case, difference, attempt)
        if attempt.miss:
            worst = Floor(case, *attempt.miss)
            if task.by_site:
                break
            budgets = [worst.value * task.weights[case.view.sites[0]] / worst.prices[0]]
    return worst
