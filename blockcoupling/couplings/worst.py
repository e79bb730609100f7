"""The cases whose marginals are furthest apart: over every case, or by a local search."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from blockcoupling.boundaries.families import count_cases, families_of
from blockcoupling.boundaries.shards import Shards
from blockcoupling.boundaries.tree import Choices
from blockcoupling.couplings.distances import Distances, distances_for
from blockcoupling.couplings.floors import Floor, prices_on
from blockcoupling.gibbs.elimination import exact_distances
from blockcoupling.gibbs.law import Floats
from blockcoupling.problem.model import Model
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case
from blockcoupling.runner import Job, Runner

# Raise it whenever the shards or their results change, so that stored ones are redone.
REVISION = 1
SHARD_NUMBERS = 1 << 23
# Past this many cases times sites times spins, the first floors come from a search.
MAX_EXHAUSTIVE_WORK = 10**9
MAX_MARGINALS_WORK = 5 * 10**8
BY_SITE_FACTOR = 10  # climbs more often miss the worst case of a single site
# The bad cases for more twins than this are sought among the cases for so many.
ENOUGH_TWINS = 9
STARTS = 192
CLIMBS = 6
CLIMBS_BY_SITE = 2


def is_exhaustive(task: Task) -> bool:
    """Whether the first floors come from every case."""
    if count_cases(task) * len(task.sites) * task.model.q > MAX_EXHAUSTIVE_WORK:
        return False
    most = MAX_MARGINALS_WORK * (BY_SITE_FACTOR if task.by_site else 1)
    return task.model.q == 2 or marginals_work(task) <= most


def marginals_work(task: Task) -> int:
    """Rough nanoseconds for a pass over the marginals of every case."""
    return sum(distances_for(family).pass_work for family in families_of(task))


def first_floors(task: Task, runner: Runner) -> list[Floor]:
    if is_exhaustive(task):
        return worst_floors(task, runner, settle_ties=False)
    return climbed_floors(task)


def worst_floors(task: Task, runner: Runner, *, settle_ties: bool) -> list[Floor]:
    """For each family and measure, the worst of all cases, with its exact value.

    Without `settle_ties`, floats choose the case, so another may be worse by a rounding error.
    """
    scoring = Scoring(task)
    shards, kernels = scoring.shards, scoring.kernels
    # For each family and measure: the highest score, its case, and the shards that come close.
    peaks: list[list[_Peak]] = [[] for _ in kernels]
    key = ["marginals", REVISION, task.key]
    job = Job("lower bounds", key, scoring, len(shards), shards.cases)
    for shard, found in enumerate(runner.results(job)):
        index = shards.family_index(shard)
        peaks[index] = peaks[index] or [_Peak(score, choice, {}) for score, choice in found]
        for peak, (score, choice) in zip(peaks[index], found, strict=True):
            peak.offer(shard, score, choice, 2 * kernels[index].error)
    held = [[peak.choice for peak in row] for row in peaks]
    if settle_ties:
        close = sorted({shard for row in peaks for peak in row for shard in peak.close})
        ties = Ties(scoring, close, [[peak.score for peak in row] for row in peaks])
        cases = shards.cases * len(close) // len(shards)
        job = Job("ties", [*key, close, ties.tops], ties, len(close), cases)
        for shard, choices in zip(close, runner.results(job), strict=True):
            held[shards.family_index(shard)] += choices
    found = (_exactly_worst(*pair)[0] for pair in zip(kernels, held, strict=True))
    return [floor for floors in found for floor in floors]


@dataclass
class _Peak:
    score: float
    choice: list[int]
    close: dict[int, float]

    def offer(self, shard: int, score: float, choice: list[int], window: float) -> None:
        if score > self.score:
            self.score, self.choice = score, choice
            self.close = {other: top for other, top in self.close.items() if top >= score - window}
        if score >= self.score - window:
            self.close[shard] = score


@dataclass(frozen=True)
class Scoring:
    """Gives, for each measure, a shard's highest score in floats and the first case that has it."""

    task: Task

    @cached_property
    def kernels(self) -> list[Distances]:
        return list(map(distances_for, families_of(self.task)))

    @property
    def shard_cases(self) -> int:
        return SHARD_NUMBERS // (len(self.task.sites) * self.task.model.q)

    @cached_property
    def shards(self) -> Shards:
        return Shards([k.family for k in self.kernels], [self.shard_cases] * len(self.kernels))

    def __call__(self, shard: int) -> list[Any]:
        choices = self.shards.choices(shard)
        scores = scores_of(self.kernels[self.shards.family_index(shard)], choices)
        return [[row[best := row.argmax()].item(), choices[best].tolist()] for row in scores]


@dataclass(frozen=True)
class Ties:
    """Gives the exactly worst of a close shard's cases that are within rounding of the tops."""

    scoring: Scoring
    close: list[int]
    tops: list[list[float]]

    def __call__(self, number: int) -> list[Any]:
        shards, shard = self.scoring.shards, self.close[number]
        index, choices = shards.family_index(shard), shards.choices(shard)
        kernel = self.scoring.kernels[index]
        least = np.array(self.tops[index])[:, None] - 2 * kernel.error
        tied = choices[(scores_of(kernel, choices) >= least).any(axis=0)].tolist()
        return [tied[i] for i in sorted(set(_exactly_worst(kernel, tied)[1]))]


def scores_of(distances: Distances, choices: Choices) -> Floats:
    """A row for each measure, scaled to total weight 1."""
    task, view = distances.family.task, distances.family.view
    found = distances(choices)
    if (tiny := np.flatnonzero(np.isnan(found[:, 0]))).size:
        found[tiny] = exact_distances(task, list(map(distances.family.case, choices[tiny])))
    if task.by_site:
        return found.T
    (prices,) = prices_on(task, view.sites)
    # Not a matrix product, whose order of summation depends on the processor.
    terms = (found[:, j] * (price / sum(prices)) for j, price in enumerate(prices))
    return sum(terms, np.zeros((1, len(found))))


def _exactly_worst(
    distances: Distances, choices: Iterable[list[int]]
) -> tuple[list[Floor], list[int]]:
    """For each measure, a floor from the first of the worst cases, and that case's index."""
    return _worst_of(distances.family.task, list(map(distances.family.case, choices)))


def _worst_of(task: Task, cases: list[Case]) -> tuple[list[Floor], list[int]]:
    distinct = list(dict.fromkeys(cases))
    exact = dict(zip(distinct, exact_distances(task, distinct), strict=True))
    floors, indices = [], []
    for prices in prices_on(task, cases[0].view.sites):
        used = [j for j, price in enumerate(prices) if price]
        values = [sum((prices[j] * exact[case][j] for j in used), Fraction(0)) for case in cases]
        index, value = max(enumerate(values), key=operator.itemgetter(1))
        floors.append(Floor(cases[index], prices, value, by_flow=False))
        indices.append(index)
    return floors, indices


def climbed_floors(task: Task, work: int | None = None) -> list[Floor]:
    """Like `worst_floors`, from a few hill climbs: valid lower bounds, but perhaps not the best.

    `work`, in rough nanoseconds, stops the climbs short.
    """
    floors, (fewer, spins) = [], _with_fewer_twins(task)
    for family in families_of(fewer):
        distances = distances_for(family)
        count = 2**62 if work is None else work // len(families_of(fewer)) // distances.case_work
        found = _exactly_worst(distances, _Climber(distances, count).peaks())[0]
        if fewer is not task:
            found = _worst_of(task, [floor.case.renamed(spins) for floor in found])[0]
        floors += found
    return floors


def _with_fewer_twins(task: Task) -> tuple[Task, list[int]]:
    """Also the spins left. With more twins than a site has neighbours, moves stay defined."""
    model, degree = task.model, max(len({*task.lattice.neighbours(site)}) for site in task.sites)
    spins = sorted(
        s for twins in model.twin_classes for s in twins[: max(ENOUGH_TWINS, degree + 3)]
    )
    if len(spins) == model.q:
        return task, spins
    matrix = tuple(tuple(model.interaction[s][t] for t in spins) for s in spins)
    return replace(task, model=Model(matrix, tuple(model.activity[s] for s in spins))), spins


class _Climber:
    """Changes one bundle's option at a time, while that helps and `cases` last."""

    def __init__(self, distances: Distances, cases: int) -> None:
        self._distances, self._cases = distances, cases
        self._sizes = [len(bundle.options.vectors) for bundle in distances.family.bundles]

    def peaks(self) -> list[list[int]]:
        # A bit generator's raw stream is the same in every NumPy release.
        raw = np.random.PCG64(0).random_raw((min(STARTS, self._cases + 1), len(self._sizes)))
        starts = (raw % np.array(self._sizes, dtype=np.uint64)).astype(np.int32)
        self._cases -= len(starts)
        climbs = CLIMBS_BY_SITE if self._distances.family.task.by_site else CLIMBS
        return [
            self._climb(measure, starts[start]).tolist()
            for measure, scores in enumerate(scores_of(self._distances, starts))
            for start in np.argsort(-scores, kind="stable")[:climbs]
        ]

    def _climb(self, measure: int, choice: Choices) -> Choices:
        bundles = np.repeat(np.arange(len(self._sizes)), self._sizes)
        options = np.concatenate([np.arange(size) for size in [0, *self._sizes]])
        while self._cases > len(options):
            self._cases -= len(options)
            nearby = np.tile(choice, (len(options) + 1, 1))
            nearby[np.arange(len(options)) + 1, bundles] = options
            best = scores_of(self._distances, nearby)[measure].argmax()
            if best == 0:
                break
            choice = nearby[best]
        return choice
