"""What `verify` would need, before running it."""

import time
from dataclasses import asdict, dataclass, replace
from typing import Any

from blockcoupling.boundaries.families import count_cases
from blockcoupling.certificate.interval import LambdaRange
from blockcoupling.certificate.result import BlockResult
from blockcoupling.couplings.floors import Floor
from blockcoupling.couplings.worst import first_floors, is_exhaustive
from blockcoupling.criteria.problem import Problem
from blockcoupling.machine import LONG_SECONDS, duration_text, size_text
from blockcoupling.methods.base import Upper
from blockcoupling.methods.timing import QUICK_WORK, Cost, marginals_cost
from blockcoupling.problem.block import Block
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.model import Model
from blockcoupling.problem.task import Task
from blockcoupling.prover.evidence import claim_of
from blockcoupling.prover.prove import (
    cheaper_ways,
    opening,
    quick_floors,
)
from blockcoupling.prover.request import Request
from blockcoupling.prover.search import ROUNDS, Search
from blockcoupling.runner import Runner
from blockcoupling.tables import aligned, paragraph

START_SECONDS = 0.15
QUICK_SECONDS = 0.5


@dataclass(frozen=True, repr=False)
class Plan:
    """`cases` is exact, and the rest are estimates. `method` is None if lower bounds suffice."""

    problem: str
    cases: int
    method: str | None
    workers: int
    seconds: float
    memory_bytes: int
    certificate_bytes: int
    outlook: str
    cheaper: list[str]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        return f"<Plan: {self.cases:,} cases, about {duration_text(self.seconds)}>"

    def __str__(self) -> str:
        rows = [
            ["cases", f"{self.cases:,}"],
            ["method", self.method or "lower bounds only"],
            ["time", f"about {duration_text(self.seconds)} with -j {self.workers}"],
            ["memory", f"about {size_text(self.memory_bytes)}"],
            ["certificate", f"about {self.certificate_bytes / 1e3:,.0f} kB"],
        ]
        advice = f" Cheaper: {'; '.join(self.cheaper)}." if self.cheaper else ""
        return f"{paragraph(self.problem)}\n\n{aligned(rows)}\n\n{paragraph(self.outlook + advice)}"


def plan_of(problem: Problem, effort: Effort, search: Search, workers: int) -> Plan:
    """Quick steps are run as in a proof; slow ones are sampled, and stood in for."""
    began = time.perf_counter()
    problem = replace(search, work=QUICK_WORK // ROUNDS)(problem, effort)
    seconds, marginals = START_SECONDS + time.perf_counter() - began, Cost()
    if is_exhaustive(problem.task):
        marginals = marginals_cost(problem.task)

    def floors_of(task: Task) -> list[Floor]:
        if not is_exhaustive(task) or marginals.seconds > QUICK_SECONDS:
            return quick_floors(task)
        with Runner(1, progress=False, cache=False) as runner:
            return first_floors(task, runner)

    goal, methods = opening(problem, effort, floors_of)
    cost = methods[0].estimate(goal) if methods else Cost()
    method = methods[0] if methods and not goal.is_hopeless else None
    seconds += marginals.elapsed(workers) + cost.elapsed(workers)
    uppers = goal.lower.by_position() if method else None
    outlook = f"So far, {goal.least_text}."
    if goal.least >= 1:
        outlook = f"{goal.least_text}, so verify will refute it."
    return Plan(
        problem.summary(),
        count_cases(problem.task),
        method.name if method else None,
        workers,
        seconds,
        max(cost.memory(workers), marginals.memory(workers)),
        len(BlockResult(claim_of(problem, goal.lower, Upper(uppers), effort)).to_bytes()),
        outlook,
        cheaper_ways(goal, method) if method and seconds > LONG_SECONDS else [],
    )


def plan_of_extremes(
    request: Request,
    models: Model | LambdaRange,
    block: Block | str | None,
    effort: Effort,
    workers: int,
) -> Plan:
    from blockcoupling.extremes.plan import forecast  # loads SciPy

    with Runner(1, progress=False, cache=False) as runner:
        prover = request.extremes(models, block, effort, runner)
        ahead = forecast(prover, workers)
    outline = ahead.outline
    return Plan(
        outline.summary,
        outline.cases,
        outline.criterion,
        workers,
        START_SECONDS + ahead.seconds,
        Cost(ahead.seconds, ahead.table_bytes).memory(workers if outline.span else 1),
        len(outline.to_bytes()),
        prover.chooser.failure or f"Boxes, roughly: {', '.join(map(str, outline.boxes))}.",
        [],
    )
