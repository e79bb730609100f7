"""Runs shards of work on this machine or a cluster, and resumes them. It knows no mathematics."""

from blockcoupling.runner.driver import Runner, running
from blockcoupling.runner.job import Format1Job, Job, Reuse
from blockcoupling.runner.status import RunState, cached_runs, run_state

__all__ = [
    "Format1Job",
    "Job",
    "Reuse",
    "RunState",
    "Runner",
    "cached_runs",
    "run_state",
    "running",
]
