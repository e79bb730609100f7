"""An upper bound's cases, cut into pieces that are checked one by one through the runner."""

import json
import random
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any

from blockcoupling.checker.claim import Claim, read_claim
from blockcoupling.checker.reading import Rejected, require
from blockcoupling.runner import Job, Runner


@dataclass(frozen=True)
class Plan:
    """Section `i` has `sizes[i]` units of work, and a shard takes `steps[i]` of them.

    `work(spec, shard)` is the method's worker; it answers through `run_shard`.
    """

    work: Callable[[str, int], Any]
    sections: list[Any]
    sizes: list[int]
    steps: list[int]
    cases: int
    seconds: float

    @property
    def starts(self) -> list[int]:
        """The number of the first shard of each section, then the number of shards."""
        shards = (-(-size // step) for size, step in zip(self.sizes, self.steps, strict=True))
        return list(accumulate(shards, initial=0))


@lru_cache(maxsize=2)
def _opened(spec: str) -> tuple[Claim, dict[str, Any]]:
    fields = json.loads(spec)
    return read_claim(fields["certificate"]), fields


def run_shard(
    spec: str, shard: int, check: Callable[[Claim, Any, int, int], int]
) -> dict[str, Any]:
    """Call `check(claim, section, start, stop)`, which returns the number of cases it covered."""
    claim, fields = _opened(spec)
    number = shard if fields["chosen"] is None else fields["chosen"][shard]
    i = bisect_right(fields["starts"], number) - 1
    start = (number - fields["starts"][i]) * fields["steps"][i]
    stop = min(start + fields["steps"][i], fields["sizes"][i])
    try:
        return {"shard": number, "cases": check(claim, fields["sections"][i], start, stop)}
    except Rejected as rejection:
        return {"shard": number, "rejected": str(rejection)}


def choose_shards(plan: Plan, spot: int | None) -> Sequence[int]:
    """Every shard, or `spot` of them that the certificate's author could not foresee."""
    every = range(plan.starts[-1])
    if spot is None:
        return every
    return sorted(random.SystemRandom().sample(every, min(spot, len(every))))


def run_plan(claim: Claim, plan: Plan, chosen: Sequence[int], runner: Runner) -> int:
    """Check the chosen shards. Returns the number of cases covered."""
    if not chosen:
        return 0
    whole = len(chosen) == plan.starts[-1]
    spec = {
        "certificate": claim.document,
        "sections": plan.sections,
        "sizes": plan.sizes,
        "steps": plan.steps,
        "starts": plan.starts,
        "chosen": None if whole else chosen,
    }
    expected = plan.cases * len(chosen) // plan.starts[-1]
    text = json.dumps(spec)
    job = Job("checking cases", ["check", text], partial(plan.work, text), len(chosen), expected)
    covered = 0
    for number, result in zip(chosen, runner.results(job), strict=True):
        require(result["shard"] == number, "the runner returned the result of another shard")
        require("rejected" not in result, result.get("rejected", ""))
        covered += result["cases"]
    require(covered == plan.cases or not whole, "the shards did not cover every case")
    return covered
