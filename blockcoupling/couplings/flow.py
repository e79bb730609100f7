"""The flow method: sweep every case, and solve exactly those that the sweeps leave open."""

import json
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import numpy as np

from blockcoupling.cases.families import Choices, Family, families_of
from blockcoupling.cases.orbits import orbit_budgets, orbits_of
from blockcoupling.cases.repeats import without_repeats
from blockcoupling.cases.shards import Shards
from blockcoupling.couplings.budgets import couple_within
from blockcoupling.couplings.cuts import Cut, view_prices
from blockcoupling.couplings.difference import difference_of, kept_space
from blockcoupling.couplings.sweeps import live_states, sweeps_for
from blockcoupling.problem.numbers import exact_text, from_exact_text
from blockcoupling.problem.problem import Budgets, Problem
from blockcoupling.runner import Job, Runner
from blockcoupling.transport import MAX_STATES

SHARD_STATES = 1 << 25
MAX_SHARD_CASES = 1 << 16
LEAST_RUNS = 64
MOST_RUNS = 1024
CASES_PER_RUN = 400
RUN_LENGTH = 8


def obstacle(problem: Problem) -> str | None:
    """Why the method cannot be used, if so."""
    size = max(kept_space(problem, orbit.view).size for orbit in orbits_of(problem))
    if size <= MAX_STATES:
        return None
    return f"the block has {size:.1e} states, past the flow method's limit of {MAX_STATES}"


def states_of(family: Family) -> int:
    return len(live_states(kept_space(family.problem, family.view)))


def sweep_work(problem: Problem) -> int:
    """Cases times states: a measure of a pass's cost that is the same on every machine."""
    return sum(family.count * states_of(family) for family in families_of(problem))


def family_budgets(problem: Problem, budgets: Budgets) -> list[tuple[Fraction, ...]]:
    by_view = {orbit.view: orbit_budgets(problem, orbit, budgets) for orbit in orbits_of(problem)}
    return [by_view[family.view] for family in families_of(problem)]


def flow_shards(problem: Problem) -> Shards:
    families = families_of(problem)
    sizes = [SHARD_STATES // states_of(family) for family in families]
    return Shards(families, [min(max(size, RUN_LENGTH), MAX_SHARD_CASES) for size in sizes])


def missed_budgets(problem: Problem, budgets: Budgets, runner: Runner) -> list[Cut]:
    """Cuts that the budgets violate. If there are none, the budgets are proved for every case.

    With a single measure, each family's worst case is among the cuts if it misses its budget.
    """
    limits = [list(map(exact_text, row)) for row in family_budgets(problem, budgets)]
    spec = json.dumps({"problem": problem.to_json(), "budgets": limits})
    shards = flow_shards(problem)
    job = Job(
        "couplings", ["flow", spec], partial(shard_of_misses, spec), len(shards), shards.cases
    )
    worst: dict[tuple[object, ...], Cut] = {}
    for found in runner.results(job):
        for cut in map(Cut.from_json, found):
            key = cut.case.view, cut.prices
            if key not in worst or cut.value > worst[key].value:
                worst[key] = cut
    return list(worst.values())


@lru_cache(maxsize=4)
def _set_up(spec: str) -> tuple[Shards, list[list[Fraction]]]:
    data = json.loads(spec)
    budgets = [list(map(from_exact_text, row)) for row in data["budgets"]]
    return flow_shards(Problem.from_json(data["problem"])), budgets


def shard_of_misses(spec: str, shard: int) -> list[Any]:
    shards, budgets = _set_up(spec)
    index = shards.family_index(shard)
    cut = worst_miss(shards.families[index], shards.choices(shard), budgets[index])
    return [cut.to_json()] if cut else []


def worst_miss(family: Family, choices: Choices, budgets: Sequence[Fraction]) -> Cut | None:
    """The worst case that misses a single budget, or the likeliest one that misses several."""
    problem, sweeps = family.problem, sweeps_for(family)
    choices = without_repeats(family, choices)
    excess = sweeps.excess(choices, budgets)
    open_cases = np.flatnonzero(excess > 0)
    first_limit, worst = sweeps.limits(budgets)[0], None
    for index in open_cases[np.argsort(-excess[open_cases], kind="stable")]:
        if worst and excess[index] + sweeps.margin < sweeps.limits(budgets)[0] - first_limit:
            break
        if cut := couple_within(difference_of(problem, family.case(choices[index])), budgets).cut:
            if problem.criterion == "influence":
                return cut
            (prices,) = view_prices(problem, family.view)
            worst, budgets = cut, [cut.value * problem.weights[family.view.sites[0]] / prices[0]]
    return worst


@lru_cache(maxsize=64)
def sample_of(family: Family) -> Choices:
    """Short runs of cases from all over a family; all of it if it is small."""
    runs = min(max(family.count // CASES_PER_RUN, LEAST_RUNS), MOST_RUNS)
    if family.count <= 4 * runs * RUN_LENGTH:
        return family.choices(0, family.count)
    starts = ((2 * run + 1) * (family.count - RUN_LENGTH) // (2 * runs) for run in range(runs))
    return np.concatenate([family.choices(start, start + RUN_LENGTH) for start in starts])
