"""The check from top to bottom. Each step names the section of docs/certificates.md it follows."""

from typing import Any

from blockcoupling.checker.claim import Claim, read_claim
from blockcoupling.checker.classes import classes_of, pairs_of
from blockcoupling.checker.column_method import plan_columns
from blockcoupling.checker.defined import check_move_is_defined
from blockcoupling.checker.flow_method import plan_flow
from blockcoupling.checker.lower import check_cut, cut_seconds
from blockcoupling.checker.monotone import plan_monotone
from blockcoupling.checker.reading import limit, require
from blockcoupling.checker.result import CheckResult, Run, established
from blockcoupling.checker.shards import choose_shards, run_plan
from blockcoupling.checker.theorem import state_theorem
from blockcoupling.runner import Runner

MAX_SECONDS = 4 * 3600
MAX_CASES = 10**13
MAX_SECTIONS = 50_000


def _duration(seconds: float) -> str:
    for size, name in ((86400, "days"), (3600, "hours"), (60, "minutes"), (1, "seconds")):
        if seconds >= 2 * size:
            return f"about {seconds / size:,.0f} {name}"
    return "a second or two"


def _check_count(claim: Claim) -> None:
    pairs = pairs_of(claim.problem)
    limit(len(claim.families) * len(pairs), MAX_SECTIONS, "families times pairs")
    count = sum(classes_of(claim.problem, f.view, p).count for f in claim.families for p in pairs)
    require(count == claim.cases, "the number of cases is not the one stated")


def establish(
    document: Any,
    runner: Runner,
    *,
    stored: bytes | None = None,
    spot: int | None = None,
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
    check_move_is_defined(problem)
    # "Symmetries of the model".
    _check_count(claim)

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
    limit(seconds, MAX_SECONDS, f"seconds: this check would take {expected}")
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


def check_single(document: Any, run: Run) -> CheckResult:
    claim, evidence = establish(document, run.runner, stored=run.stored, spot=run.spot)
    return established(document, state_theorem(claim.problem, claim.lower, claim.upper), evidence)
