"""The proof for a single model. docs/certificates.md specifies each step."""

from typing import Any

from blockcoupling.checker.claim import OPTIONAL, Claim, read_claim
from blockcoupling.checker.estimates import announce
from blockcoupling.checker.floors import check_floor
from blockcoupling.checker.result import CheckResult, Run, established
from blockcoupling.checker.shards import check_upper_bounds


def establish(claim: Claim, run: Run) -> str:
    """Proves the claim's bounds, unless the run is a spot check. Returns the evidence."""
    for floor in claim.floors:
        check_floor(floor)
    if claim.method is None:
        return "The lower bound was recomputed exactly; no upper bound is claimed."
    mathematics = [claim.document[name] for name in ("method", "problem", "families")]
    mathematics.append([entry["upper"] for entry in claim.document["positions"]])
    mathematics += [claim.document[name] for name in OPTIONAL.split() if name in claim.document]
    return check_upper_bounds(claim.method, mathematics, run)


def check_single(document: Any, run: Run) -> CheckResult:
    claim = read_claim(document, run.stored)
    announce(claim, run)
    evidence = establish(claim, run)
    return established(document, claim.criterion.theorem(claim.lower, claim.upper), evidence)
