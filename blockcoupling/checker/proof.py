"""The check from top to bottom. Each step names the section of docs/certificates.md it follows."""

import hashlib
import os
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from blockcoupling.checker.claim import Claim, read_claim
from blockcoupling.checker.classes import classes_of, pairs_of
from blockcoupling.checker.column_method import plan_columns
from blockcoupling.checker.defined import check_move_is_defined
from blockcoupling.checker.flow_method import plan_flow
from blockcoupling.checker.interval import check_interval
from blockcoupling.checker.lower import check_cut, cut_seconds
from blockcoupling.checker.monotone import plan_monotone
from blockcoupling.checker.reading import Rejected, limit, parse_json, read_bytes, require
from blockcoupling.checker.result import CheckResult
from blockcoupling.checker.shards import choose_shards, run_plan
from blockcoupling.checker.theorem import state_theorem
from blockcoupling.errors import InputError
from blockcoupling.runner import Runner

MAX_SECONDS = 4 * 3600
MAX_CASES = 10**13
MAX_SECTIONS = 50_000


def _duration(seconds: float) -> str:
    for size, name in ((86400, "days"), (3600, "hours"), (60, "minutes"), (1, "seconds")):
        if seconds >= 2 * size:
            return f"about {seconds / size:,.0f} {name}"
    return "a second or two"


def _check_count(claim: Claim, force: bool) -> None:
    pairs = pairs_of(claim.problem)
    limit(len(claim.families) * len(pairs), MAX_SECTIONS, "families times pairs", force=force)
    count = sum(classes_of(claim.problem, f.view, p).count for f in claim.families for p in pairs)
    require(count == claim.cases, "the number of cases is not the one stated")


def establish(
    document: Any,
    runner: Runner,
    *,
    stored: bytes | None = None,
    spot: int | None = None,
    force: bool = False,
    repeats: int = 1,
) -> tuple[Claim, str]:
    """Check one parsed certificate for a single model, or raise `Rejected` or `InputError`.

    Returns its claim, and a sentence on the evidence. With `spot`, the claim is NOT established.
    Call this inside a session of the runner. The time announced is for `repeats` checks like this
    one; 0 announces nothing.
    """
    # "The problem", "Positions", "Symmetries of the block", and the sums of "Lower bounds".
    claim = read_claim(document)
    problem = claim.problem
    if claim.upper is not None:
        limit(claim.cases, MAX_CASES, "cases")
    check_move_is_defined(problem, force)
    # "Symmetries of the model".
    _check_count(claim, force)

    plan, evidence = None, "The lower bound was recomputed exactly; no upper bound is claimed."
    if claim.method == "flow":
        plan = plan_flow(claim, stored)
        evidence = "Witnesses that were not stored were streamed from the prover, untrusted."
    elif claim.method is not None:
        plan = {"column": plan_columns, "monotone": plan_monotone}[claim.method](claim)
        evidence = (
            "The checker built them itself, and reduced the cases by symmetry in its own way; "
            "none of the prover's code ran."
        )
    chosen = choose_shards(plan, spot) if plan else []
    seconds = sum(cut_seconds(problem, cut) for cut in claim.cuts)
    if plan and chosen:
        seconds += plan.seconds * len(chosen) / plan.starts[-1]
    seconds *= max(1, repeats)
    expected = f"{_duration(seconds)} on one core"
    limit(seconds, MAX_SECONDS, f"seconds: this check would take {expected}", force=force)
    if repeats:
        runner.announce(f"checking should take {expected}, and longer if many cases are tight")

    # "Lower bounds".
    for cut in claim.cuts:
        check_cut(problem, cut)

    # "Upper bounds".
    if plan:
        covered = run_plan(claim, plan, chosen, runner)
        evidence = f"Couplings were checked for {covered:,} of {plan.cases:,} cases. {evidence}"
    return claim, evidence


def _outcome(
    document: Any, sha256: str, runner: Runner, stored: bytes | None, spot: int | None, force: bool
) -> CheckResult:
    if type(document) is dict and document.get("method") == "interval":
        establish_one = partial(establish, runner=runner, force=force)
        return check_interval(document, sha256, establish_one, spot)
    claim, evidence = establish(document, runner, stored=stored, spot=spot, force=force)
    return CheckResult(
        valid=spot is None,
        reason=None if spot is None else "a spot check found no fault, but it proves nothing",
        sha256=sha256,
        spot_passed=spot is not None,
        verdict=claim.verdict,
        criterion=claim.problem.criterion,
        lower=claim.lower,
        upper=claim.upper,
        weights=claim.problem.weights,
        cases=claim.cases,
        positions=[
            {name: entry[name] for name in ("boundary", "lower", "upper")}
            for entry in document["positions"]
        ],
        theorem=state_theorem(claim.problem, claim.lower, claim.upper),
        evidence=evidence,
    )


def check(
    path: str | os.PathLike[str],
    *,
    runner: Runner | None = None,
    spot: int | None = None,
    force: bool = False,
) -> CheckResult:
    """Re-establish the claim of the certificate at `path`.

    `spot` checks only that many shards of cases, chosen at random, and never gives `valid`.
    Raises `InputError` if the file is unreadable, or past a limit that `force` does not lift.
    """
    if spot is not None and spot < 1:
        raise InputError("a spot check needs at least one shard")
    path = Path(path)
    # Each file is read once, so what is checked is what is hashed.
    content = read_bytes(path)
    document = parse_json(content, force)
    stored = None
    beside = Path(f"{str(path).removesuffix('.json')}.witnesses.gz")
    with suppress(InputError):
        stored = read_bytes(beside) if os.path.isfile(beside) else None
    sha256 = hashlib.sha256(content).hexdigest()
    identity = (
        f"check {sha256} {'streamed' if stored is None else hashlib.sha256(stored).hexdigest()}"
    )
    with (
        Runner() if runner is None else nullcontext(runner) as active,
        active.session(identity, f"check {path.name}"),
    ):
        try:
            return _outcome(document, sha256, active, stored, spot, force)
        except Rejected as rejection:
            return CheckResult(valid=False, reason=str(rejection), sha256=sha256)
