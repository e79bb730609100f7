"""One pass over every case, which proves some budgets or finds the cases that miss them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from blockcoupling.boundaries.families import Family, count_cases, families_of
from blockcoupling.boundaries.repeats import without_repeats
from blockcoupling.boundaries.shards import Shards
from blockcoupling.boundaries.tree import Choices
from blockcoupling.columns.forest import Forest
from blockcoupling.couplings.budgets import Attempt, couple_within
from blockcoupling.couplings.difference import Difference, difference_of
from blockcoupling.couplings.floors import Floor
from blockcoupling.couplings.greedy import greedy_for
from blockcoupling.couplings.kept import has_many_twins, mean_states
from blockcoupling.gibbs.orbits import orbit_budgets, orbits_of
from blockcoupling.gibbs.spins import listed_symmetries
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


def run_pass(
    task: Task, budgets: Bounds, screen: Forest | None, runner: Runner
) -> tuple[list[Floor], bytes | None]:
    """Floors that the budgets violate, and witnesses. With no floors, the budgets are proved.

    With a single measure, each family's worst case is among the floors if it misses its budget.
    """
    work = Pass(task, family_budgets(task, budgets), screen)
    key = ["flow", REVISION, task.key, [list(map(exact_text, row)) for row in work.budgets]]
    if screen or listed_symmetries(task.model) or has_many_twins(task.model):
        key[1] = [REVISION, screen and screen.is_fine]  # format 2 had other shards for these
    worst: dict[tuple[object, ...], Floor] = {}
    witnesses = WitnessFile(task)
    job = Job(
        "couplings", key, work, len(screen.shards if screen else work.shards), count_cases(task)
    )
    for shard, (misses, records) in enumerate(runner.results(job)):
        if records:
            witnesses.add(work.shards.family_index(shard), records)
        for floor in map(Floor.from_json, misses):
            case = floor.case.view, floor.prices
            if case not in worst or floor.value > worst[case].value:
                worst[case] = floor
    return list(worst.values()), None if screen else witnesses.content()


@dataclass(frozen=True)
class Pass:
    """Gives a shard's misses, and without a screen the records of the cases that it solved."""

    task: Task
    budgets: list[tuple[Fraction, ...]]
    screen: Forest | None = None

    @cached_property
    def shards(self) -> Shards:
        families = families_of(self.task)
        sizes = (SHARD_STATES // mean_states(family) for family in families)
        return Shards(families, [min(max(size, RUN_LENGTH), MAX_SHARD_CASES) for size in sizes])

    def __call__(self, shard: int) -> tuple[list[Any], list[str]]:
        if self.screen:
            return self._screened(self.screen, shard), []
        index, records = self.shards.family_index(shard), Records(self.task)
        family, choices = self.shards.families[index], self.shards.choices(shard)
        miss = worst_miss(family, choices, self.budgets[index], records.add)
        return [miss.to_json()] if miss else [], records.lines

    def _screened(self, screen: Forest, number: int) -> list[Any]:
        shard, misses = screen.shards[number], []
        view = screen.trees[shard.tree].view
        pairs = zip(families_of(self.task), self.budgets, strict=True)
        budgets = {family: row for family, row in pairs if family.view == view}
        for family, choices in screen.open_cases(shard, budgets):
            if miss := worst_miss(family, choices, budgets[family]):
                misses.append(miss.to_json())
                if self.task.by_site:
                    break
                budgets[family] = (_cost(self.task, miss),)
        return misses


def _cost(task: Task, floor: Floor) -> Fraction:
    """In the units of the weights."""
    return floor.value * task.weights[floor.case.view.sites[0]] / floor.prices[0]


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
            budgets = [_cost(task, worst)]
    return worst
