"""An upper bound's cases, in pieces that are checked one by one through the runner."""

import hashlib
import random
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate
from math import prod
from typing import Any

from blockcoupling.checker.classes import count_choices
from blockcoupling.checker.coverage import all_cases, cases_of, guard
from blockcoupling.checker.families import require_every_view
from blockcoupling.checker.methods.base import Method, Pace, Task
from blockcoupling.checker.reading import FORCED, Rejected, forcing, require
from blockcoupling.checker.result import Run
from blockcoupling.runner import Job


@dataclass(frozen=True)
class Work:
    """Checks the shard `chosen[index]`. The shards of family `i` are numbered from `starts[i]`."""

    method: Method
    paces: list[Pace]
    starts: list[int]
    chosen: Sequence[int]
    force: bool

    @cached_property
    def _task(self) -> Callable[[int], Task]:
        return lru_cache(maxsize=16 if self.method.threads else 1)(self.method.task)

    def __call__(self, index: int) -> dict[str, Any]:
        family = bisect_right(self.starts, self.chosen[index]) - 1
        pace = self.paces[family]
        start = (self.chosen[index] - self.starts[family]) * pace.units_a_shard
        with forcing(self.force):
            task = self._task(family)
            units = task.units.select(start, min(start + pace.units_a_shard, pace.units))
            try:
                checked, asked = task.check(units)
            except Rejected as rejection:
                return {"rejected": str(rejection)}
        guard(checked == len(units) * count_choices(task.inner), "a shard skipped some")
        cases = cases_of(self.method.criterion.problem.model, task.units.bundles, units)
        cases *= prod(sum(bundle.options.counts) for bundle in task.inner)
        return {"family": family, "ends": units[[0, -1]].tolist(), "cases": cases, "asked": asked}


def check_upper_bounds(method: Method, mathematics: object, run: Run) -> str:
    """Checks every shard, or a few that the author could not foresee. Returns the evidence."""
    starts = list(accumulate((pace.shards for pace in method.paces), initial=0))
    chosen: Sequence[int] = range(starts[-1])
    if run.spot is not None:
        chosen = sorted(random.SystemRandom().sample(chosen, min(run.spot, len(chosen))))
    elif any(pace.team != family for family, pace in enumerate(method.paces)):
        places = ((p.team, i / p.shards) for p in method.paces for i in range(p.shards))
        chosen = [shard for _, shard in sorted(zip(places, chosen, strict=True))]
    work = Work(replace(method), method.paces, starts, chosen, FORCED.get())
    hints = hashlib.sha256(method.stored or b"").hexdigest()
    steps = [pace.units_a_shard for pace in method.paces]
    key = ["check", method.revision, mathematics, hints, steps, chosen if run.spot else None]
    expected = sum(pace.cases for pace in method.paces) * len(chosen) // max(1, starts[-1])

    covered, asked = [0] * len(method.families), 0
    reached: list[list[int]] = [[] for _ in method.families]
    job = Job("checking cases", key, work, len(chosen), expected, method.threads)
    for result in run.runner.results(job):
        require("rejected" not in result, result.get("rejected", ""))
        family, (first, last) = result["family"], result["ends"]
        guard(reached[family] < first, "two shards overlap")
        reached[family] = last
        covered[family] += result["cases"]
        asked += result["asked"]

    source = "None of the prover's code ran."
    if asked:
        source = f"For {asked:,} classes, witnesses were streamed from the prover, untrusted."
    if run.spot is not None:
        return f"Couplings were checked in {len(chosen):,} of {starts[-1]:,} shards. {source}"
    total = [all_cases(view) for view, _ in method.families]
    guard(covered == total, f"the orbits add up to {sum(covered):,} of {sum(total):,}")
    require_every_view(method.criterion.problem, method.families)
    return (
        f"Couplings were checked in {starts[-1]:,} shard(s), for {expected:,} classes whose orbits "
        f"add up to all cases. {source}"
    )
