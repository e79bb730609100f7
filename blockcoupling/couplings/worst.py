"""The cases whose marginals are furthest apart: over every case, or by a local search."""

import json
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import numpy as np

from blockcoupling.cases.families import Choices, families_of
from blockcoupling.cases.shards import Shards
from blockcoupling.couplings.cuts import Cut, view_prices
from blockcoupling.couplings.distances import Distances, distances_for
from blockcoupling.couplings.elimination import exact_distances
from blockcoupling.couplings.laws import Floats
from blockcoupling.problem.problem import Problem
from blockcoupling.runner import Job, Runner

SHARD_NUMBERS = 1 << 23
CLIMBS = 6


def worst_cuts(problem: Problem, runner: Runner, *, settle_ties: bool) -> list[Cut]:
    """For each family and measure, the worst of all cases, with its exact value.

    Without `settle_ties`, floats choose the case, so another may be worse by a rounding error.
    """
    spec = json.dumps(problem.to_json())
    kernels, shards = _set_up(spec)
    # For each family and measure: the highest score, its case, and the shards that come close.
    peaks: list[list[_Peak]] = [[] for _ in kernels]
    job = Job(
        "lower bounds", ["peaks", spec], partial(shard_of_peaks, spec), len(shards), shards.cases
    )
    for shard, found in enumerate(runner.results(job)):
        index = shards.family_index(shard)
        peaks[index] = peaks[index] or [_Peak(score, choice, {}) for score, choice in found]
        for peak, (score, choice) in zip(peaks[index], found, strict=True):
            peak.offer(shard, score, choice, 2 * kernels[index].error)
    held = [[peak.choice for peak in row] for row in peaks]
    if settle_ties:
        close = sorted({shard for row in peaks for peak in row for shard in peak.close})
        rivals = json.dumps([spec, close, [[peak.score for peak in row] for row in peaks]])
        job = Job(
            "ties",
            ["ties", rivals],
            partial(shard_of_ties, rivals),
            len(close),
            shards.cases * len(close) // len(shards),
        )
        for shard, choices in zip(close, runner.results(job), strict=True):
            held[shards.family_index(shard)] += choices
    return [cut for pair in zip(kernels, held, strict=True) for cut in _exactly_worst(*pair)[0]]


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


@lru_cache(maxsize=4)
def _set_up(spec: str) -> tuple[list[Distances], Shards]:
    problem = Problem.from_json(json.loads(spec))
    kernels = list(map(distances_for, families_of(problem)))
    sizes = [shard_cases(problem)] * len(kernels)
    return kernels, Shards([kernel.family for kernel in kernels], sizes)


def shard_cases(problem: Problem) -> int:
    return SHARD_NUMBERS // (len(problem.sites) * problem.model.q)


def shard_of_peaks(spec: str, shard: int) -> list[Any]:
    """For each measure: the highest score in floats, and the first case that has it."""
    kernels, shards = _set_up(spec)
    choices = shards.choices(shard)
    scores = scores_of(kernels[shards.family_index(shard)], choices)
    return [[row.max().item(), choices[row.argmax()].tolist()] for row in scores]


def shard_of_ties(rivals: str, number: int) -> list[Any]:
    """The exactly worst of a shard's cases that are within rounding of their family's peaks."""
    spec, close, tops = json.loads(rivals)
    kernels, shards = _set_up(spec)
    index, choices = shards.family_index(close[number]), shards.choices(close[number])
    floors = np.array(tops[index])[:, None] - 2 * kernels[index].error
    tied = choices[(scores_of(kernels[index], choices) >= floors).any(axis=0)].tolist()
    return [tied[i] for i in sorted(set(_exactly_worst(kernels[index], tied)[1]))]


def scores_of(distances: Distances, choices: Choices) -> Floats:
    """A row for each measure, scaled to total weight 1."""
    problem, view = distances.family.problem, distances.family.view
    found = distances(choices)
    if (tiny := np.flatnonzero(np.isnan(found[:, 0]))).size:
        found[tiny] = exact_distances(problem, list(map(distances.family.case, choices[tiny])))
    if problem.criterion == "influence":
        return np.ascontiguousarray(found.T)
    (prices,) = view_prices(problem, view)
    # Not a matrix product, whose order of summation depends on the processor.
    terms = (found[:, j] * (price / sum(prices)) for j, price in enumerate(prices))
    return sum(terms, np.zeros((1, len(found))))


def _exactly_worst(
    distances: Distances, choices: Iterable[list[int]]
) -> tuple[list[Cut], list[int]]:
    """For each measure, a cut from the first of the worst cases, and that case's index."""
    family = distances.family
    cases = list(map(family.case, choices))
    distinct = list(dict.fromkeys(cases))
    exact = dict(zip(distinct, exact_distances(family.problem, distinct), strict=True))
    cuts, indices = [], []
    for prices in view_prices(family.problem, family.view):
        used = [j for j, price in enumerate(prices) if price]
        values = [sum((prices[j] * exact[case][j] for j in used), Fraction(0)) for case in cases]
        index, value = max(enumerate(values), key=operator.itemgetter(1))
        cuts.append(Cut(cases[index], prices, value, by_flow=False))
        indices.append(index)
    return cuts, indices


def climbed_cuts(problem: Problem) -> list[Cut]:
    """Like `worst_cuts`, from a few hill climbs: valid lower bounds, but perhaps not the best."""
    cuts = []
    for distances in map(distances_for, families_of(problem)):
        sizes = [len(group.options.vectors) for group in distances.family.groups]
        # A bit generator's raw stream is the same in every NumPy release.
        raw = np.random.PCG64(0).random_raw((32 * CLIMBS, len(sizes)))
        starts = (raw % np.array(sizes, dtype=np.uint64)).astype(np.int32)
        peaks = []
        for k, scores in enumerate(scores_of(distances, starts)):
            climbs = CLIMBS if problem.criterion != "influence" else 2
            for start in np.argsort(-scores, kind="stable")[:climbs]:
                peaks.append(_climb(distances, sizes, k, starts[start]).tolist())
        cuts += _exactly_worst(distances, peaks)[0]
    return cuts


def _climb(distances: Distances, sizes: list[int], measure: int, choice: Choices) -> Choices:
    """Change one group's option at a time, while that helps."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    options = np.concatenate([np.arange(size) for size in [0, *sizes]])
    while True:
        nearby = np.tile(choice, (len(groups) + 1, 1))
        nearby[np.arange(len(groups)) + 1, groups] = options
        best = scores_of(distances, nearby)[measure].argmax()
        if best == 0:
            return choice
        choice = nearby[best]
