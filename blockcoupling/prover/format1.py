"""The names under which release 0.1.0 stored the shards that are still the same."""

import json
from typing import Any

from blockcoupling.certificate.records import problem_json
from blockcoupling.criteria.problem import Problem
from blockcoupling.runner import Format1Job, Job

COUPLINGS = "blockcoupling.couplings"


def format_1_job(problem: Problem, job: Job) -> Format1Job | None:
    """`problem` is the one that the job works on."""
    key: Any = job.key
    method, revision, _, *rest = key
    if revision != 1 or method not in ("flow", "marginals"):
        return None
    stated = problem_json(problem)
    text = json.dumps(stated)
    if method == "flow":
        spec = json.dumps({"problem": stated, "budgets": rest[0]})
        return Format1Job(f"{COUPLINGS}.flow", "shard_of_misses", spec, lambda misses: [misses, []])
    if rest:
        return Format1Job(f"{COUPLINGS}.worst", "shard_of_ties", json.dumps([text, *rest]))
    return Format1Job(f"{COUPLINGS}.worst", "shard_of_peaks", text)
