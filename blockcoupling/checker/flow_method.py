"""The method `flow`: each canonical class is settled by the sweeps, or has a flow."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from blockcoupling.checker.claim import Claim
from blockcoupling.checker.classes import classes_of, pairs_of
from blockcoupling.checker.flows import Task, check_flow
from blockcoupling.checker.reading import Rejected, exact_text, limit
from blockcoupling.checker.shards import Plan, run_shard
from blockcoupling.checker.sweeps import Sweeps
from blockcoupling.checker.witnesses import ask, parse_line, read_stored

MAX_STATES = 2**22
SECONDS_A_STATE = 1.5e-9
STATES_A_SHARD = 2**27


def _task(claim: Claim, family: int, pair: tuple[int, int]) -> Task:
    chosen = claim.families[family]
    return Task(
        claim.problem, chosen.view, pair, tuple(chosen.budgets(claim.problem, claim.uppers))
    )


def plan_flow(claim: Claim, stored: bytes | None) -> Plan:
    problem = claim.problem
    sections: dict[tuple[int, ...], dict[str, Any]] = {}
    sizes, steps, seconds = [], [], 0.0
    for family in range(len(claim.families)):
        for pair in pairs_of(problem):
            task = _task(claim, family, pair)
            states = problem.q ** len(task.kept)
            limit(states, MAX_STATES, "states for the method flow")
            sections[family, *pair] = {"family": family, "pair": pair, "stored": None}
            sizes.append(classes_of(problem, task.view, pair).count)
            steps.append(max(8, STATES_A_SHARD // (states + 4096)))
            seconds += 0.005 + sizes[-1] * (states + 500) * SECONDS_A_STATE
    for name, (rounds, records) in read_stored(stored or b"").items():
        if name in sections:
            sections[name]["stored"] = [rounds, [line.decode("latin-1") for line in records]]
    return Plan(work, list(sections.values()), sizes, steps, sum(sizes), seconds)


def _request(claim: Claim, family: int, task: Task, cases: list[dict[int, int]]) -> dict[str, Any]:
    return {
        "problem": claim.document["problem"],
        "family": family,
        "position": task.view.position,
        "sites": task.view.sites,
        "boundary": task.view.boundary,
        "pair": task.pair,
        "budgets": [exact_text(budget) for budget in task.budgets],
        "cases": [list(spins.values()) for spins in cases],
    }


@lru_cache(maxsize=2)
def _sweeps(task: Task, sets: tuple[int, ...]) -> Sweeps:
    return Sweeps(task, sets)


def _check_classes(claim: Claim, section: dict[str, Any], start: int, stop: int) -> int:
    family, stored = section["family"], section["stored"]
    task = _task(claim, family, tuple(section["pair"]))
    classes = classes_of(claim.problem, task.view, task.pair)
    hard = chosen = classes.select(start, stop)
    size = len(task.view.boundary) - 1

    if stored is not None:
        hard = hard[_sweeps(task, tuple(stored[0])).unsettled(classes.groups, hard)]
        waiting = set(map(tuple, hard.tolist()))
        for record in stored[1]:
            with suppress(ValueError, LookupError, Rejected):
                words = record.encode("latin-1").split(maxsplit=size)
                options = classes.options(parse_line(b" ".join(words[:size])))
                if options in waiting:
                    check_flow(task, classes.spins(np.array(options)), parse_line(words[size]))
                    waiting.remove(options)
        hard = np.array(sorted(waiting), dtype=np.int64)
    if len(hard):
        (rounds,) = ask(_request(claim, family, task, []))
        for row in _sweeps(task, tuple(rounds)).unsettled(classes.groups, hard):
            spins = classes.spins(hard[row])
            _, flow = ask(_request(claim, family, task, [spins]))
            check_flow(task, spins, flow)
    return len(chosen)


def work(spec: str, shard: int) -> dict[str, Any]:
    return run_shard(spec, shard, _check_classes)
