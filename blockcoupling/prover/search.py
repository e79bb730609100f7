"""Chooses the weights and the schedule that a request leaves open.

The search alternates between the best choice for a pool of bad cases, and the worst cases for that
choice. Nothing here is a proof: only the run that follows counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from blockcoupling.couplings.floors import Floor
from blockcoupling.couplings.lower import LowerBounds
from blockcoupling.couplings.worst import climbed_floors, marginals_work, worst_floors
from blockcoupling.criteria.problem import Problem
from blockcoupling.gibbs.law import Floats
from blockcoupling.gibbs.orbits import carry_case
from blockcoupling.methods import methods_for
from blockcoupling.methods.timing import QUICK_WORK
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.task import Task
from blockcoupling.prover.schedules import candidates
from blockcoupling.prover.weights import LARGE_TOPS, Loads, Pool, balanced, whole_weights
from blockcoupling.runner import Runner

ROUNDS = 10
TINY = 1e-9
SCREENING_STEPS = 25
SCREENING_BATCH = 256
# Fewer phases win unless they lose this share of the room between the best value and 1.
CLOSE = 0.25


@dataclass(frozen=True)
class Search:
    """What is to be searched for. `work` stops the climbs short, and leaves out rehearsals."""

    weights: bool
    schedule: bool
    work: int | None = None

    def __call__(self, problem: Problem, effort: Effort) -> Problem:
        has_freedom = self.weights and len(set(problem.criterion.leaders(problem.task))) > 1
        if not has_freedom and not self.schedule:
            return problem
        pool, tried = Pool(problem.task), dict[Problem, list[Floor]]()
        if self.schedule:  # schedules weigh the sites in very different ways
            by_site = replace(problem.task, by_site=True)
            pool.add(by_site, self._floors(by_site))
        while problem not in tried and len(tried) < ROUNDS:
            tried[problem] = self._floors(problem.task)
            pool.add(problem.task, tried[problem])
            if self.schedule:
                problem = self._rescheduled(problem, pool)
            if self.weights:
                problem = _reweighted(problem, pool)
        values = [Loads(each, pool).value(_weights(each.task)) for each in tried]
        phases = [len(s.phases) if (s := each.criterion.schedule) else 0 for each in tried]
        problem = list(tried)[_preferred(values, phases)]
        if self.weights and self.work is None and not problem.task.by_site and min(values) < 1:
            return self._rehearsed(problem, effort, pool, tried[problem])
        return problem

    def _floors(self, task: Task) -> list[Floor]:
        if marginals_work(task) > QUICK_WORK:
            return climbed_floors(task, self.work)
        with Runner(1, progress=False, cache=False) as runner:
            return worst_floors(task, runner, settle_ties=False)

    def _rescheduled(self, problem: Problem, pool: Pool) -> Problem:
        found, sites = candidates(problem.task), len(problem.task.sites)
        batches = np.split(found.homes, range(SCREENING_BATCH, len(found.homes), SCREENING_BATCH))
        values = [self._screen(np.eye(sites)[homes], problem.task, pool) for homes in batches]
        schedule = found.schedule(_preferred(np.concatenate(values), found.phases))
        return replace(problem, criterion=replace(problem.criterion, schedule=schedule))

    def _screen(self, homes: Floats, task: Task, pool: Pool) -> Floats:
        """The value of each schedule, given by a 1 in `homes[schedule, position, site]`."""

        def loads(weights: Floats) -> Floats:
            return np.asarray((pool.costs(weights)[:, :, None] * homes).sum(axis=1))

        weights = np.tile(_weights(task), (len(homes), 1))
        if self.weights:
            weights = balanced(loads, np.ones_like(weights), max(LARGE_TOPS), SCREENING_STEPS)
        return np.asarray((loads(weights) / weights).max(axis=1))

    def _rehearsed(
        self, problem: Problem, effort: Effort, pool: Pool, floors: list[Floor]
    ) -> Problem:
        """A method that is not optimal loses more at some positions; weights can offset that."""
        task, worst = problem.task, LowerBounds(problem.task, problem.forms, floors).best
        cases = [carry_case(task, p.floor.case, p.image) for _, (_, p) in sorted(worst.items())]
        for method in methods_for(task, effort)[:1]:
            if (costs := method.rehearse(task, cases)) is not None:
                pool.factors = np.maximum(costs, TINY) / np.maximum(
                    pool.costs(_weights(task)), TINY
                )
                return _reweighted(problem, pool)
        return problem


def _weights(task: Task) -> Floats:
    return np.array(task.weights, dtype=float)


def _reweighted(problem: Problem, pool: Pool) -> Problem:
    # Some criteria place the block only once its weights are uneven.
    uneven = tuple(Fraction(1 + j) for j in problem.criterion.leaders(problem.task))
    loads = Loads(problem.with_weights(uneven), pool)
    return problem.with_weights(whole_weights(loads, len(uneven)))


def _preferred(values: Sequence[float] | Floats, phases: Sequence[int] | Floats) -> int:
    """The best of those with fewest phases, among the ones close to the best of all."""
    rounded = np.round(values, 9)
    is_far = rounded > rounded.min() + CLOSE * abs(1 - rounded.min())
    return int(np.lexsort(np.array([rounded, phases, is_far]))[0])
