"""Estimates of a pass's time and memory, from a short timed sample."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from blockcoupling.boundaries.families import Family, families_of
from blockcoupling.boundaries.tree import Choices
from blockcoupling.couplings.distances import distances_for
from blockcoupling.couplings.worst import Scoring, marginals_work, scores_of
from blockcoupling.problem.task import Task

SAMPLE_SECONDS = 0.6
# A sample ends early, after at least a quarter of that time, once it is this share of the whole.
SAMPLE_SHARE = 1 / 50
SAMPLED_FAMILIES = 8
# In rough nanoseconds: what a quick look at a task may cost, and one timed run.
QUICK_WORK = 3 * 10**8
RUN_WORK = 3 * 10**7
PROCESS_BYTES = 40 << 20
OPTION_ENTRY_BYTES = 100
PROCESS_START_SECONDS = 0.5
GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Cost:
    """Processor time over all workers, and the bytes of tables, which threads may share."""

    seconds: float = 0.0
    tables: int = 0
    is_shared: bool = False

    def elapsed(self, workers: int) -> float:
        return min(self.seconds, PROCESS_START_SECONDS + self.seconds / workers)

    def memory(self, workers: int) -> int:
        is_alone = self.is_shared or workers == 1 or self.elapsed(workers) == self.seconds
        return (PROCESS_BYTES + self.tables) * (1 if is_alone else workers + 1)


def sampled_seconds(
    families: Sequence[Family], run: int, seconds: Callable[[Family, Choices], float]
) -> float:
    """Adds up `seconds` for runs of cases from all over some families, and scales up to all."""
    chosen = families[:: -(-len(families) // SAMPLED_FAMILIES)]
    total, cases = 0.0, sum(family.count for family in chosen)
    for family in chosen:
        began, allowed = time.process_time(), SAMPLE_SECONDS * family.count / cases
        length, spent, runs = min(run, family.count), 0.0, 0
        while not runs or (runs * length < family.count and time.process_time() - began < allowed):
            runs += 1
            start = int(runs * GOLDEN_RATIO % 1 * (family.count - length))
            spent += seconds(family, family.choices(start, start + length))
            if (runs - 1) * length < SAMPLE_SHARE * family.count <= runs * length:
                allowed /= 4
        total += spent * family.count / (runs * length)
    return total * sum(family.count for family in families) / cases


def timed(call: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    call(*arguments)
    return time.process_time() - began


def options_bytes(task: Task) -> int:
    """For the bundles' options, in integers and in floats."""
    options = {bundle.options for family in families_of(task) for bundle in family.bundles}
    return OPTION_ENTRY_BYTES * task.model.q * sum(len(each.vectors) for each in options)


def marginals_cost(task: Task) -> Cost:
    """Of the pass over the marginals of every case."""
    scoring = Scoring(task)
    run = max(1, min(scoring.shard_cases, RUN_WORK * scoring.shards.cases // marginals_work(task)))
    seconds = sampled_seconds(
        scoring.shards.families,
        run,
        lambda family, choices: timed(scores_of, distances_for(family), choices),
    )
    cases = min(scoring.shard_cases, max(family.count for family in scoring.shards.families))
    kernels = max(kernel.bytes for kernel in scoring.kernels)
    return Cost(seconds, options_bytes(task) + kernels + 32 * cases * len(task.sites))
