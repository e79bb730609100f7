"""What the proof for a kind of certificate is given, and what it returns."""

import textwrap
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from typing import Any

from blockcoupling.checker.reading import exact_text, number
from blockcoupling.runner import Runner


@dataclass(frozen=True)
class Run:
    """A runner with its session open, any stored witnesses, and the shards of a spot check."""

    runner: Runner
    stored: bytes | None = None
    spot: int | None = None


def _written(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_written, value))
    return exact_text(value) if isinstance(value, Fraction) else value


@dataclass(frozen=True, repr=False)
class CheckResult:
    """`valid` is true only if the whole claim was established; otherwise `reason` says why not.

    After a rejection, the verdict, the bounds and the theorem are `None`. After a spot check that
    found no fault, they are what the certificate claims. `reused_shards` came from a run folder's
    journal, and `trusted_shards` of them were accepted only on trust.
    """

    valid: bool
    reason: str | None = None
    spot_passed: bool = False
    verdict: str | None = None
    criterion: str | None = None
    lower: Fraction | None = None
    upper: Fraction | None = None
    weights: tuple[Fraction, ...] | None = None
    cases: int | None = None
    positions: list[dict[str, Any]] | None = None
    theorem: str | None = None
    evidence: str | None = None
    reused_shards: int = 0
    trusted_shards: int = 0
    sha256: str = ""

    @property
    def exit_code(self) -> int:
        if self.spot_passed:
            return 4
        return 0 if self.valid else 1

    def with_reuse(self, reused: int, trusted: int) -> "CheckResult":
        """Says first of all which part of the evidence this run did not see for itself."""
        source = "No shard came from a journal."
        if reused:
            source = f"{reused:,} shard(s) came from a journal, and were not checked again: "
            source += f"{trusted:,} of them ON TRUST." if trusted else "none of them on trust."
        evidence = " ".join(filter(None, [source, self.evidence]))
        return replace(self, reused_shards=reused, trusted_shards=trusted, evidence=evidence)

    def to_json(self) -> dict[str, Any]:
        return {name: _written(value) for name, value in asdict(self).items()}

    def __bool__(self) -> bool:
        return self.valid

    def __repr__(self) -> str:
        return f"CheckResult(valid={self.valid}, verdict={self.verdict!r}, reason={self.reason!r})"

    def __str__(self) -> str:
        if self.valid:
            proviso = ", if the journal is honest" if self.trusted_shards else ""
            parts = [f"VALID: the verdict '{self.verdict}' holds{proviso}.", self.theorem]
        elif self.spot_passed:
            parts = [f"NOT ESTABLISHED: {self.reason}.", f"Claimed: {self.theorem}"]
        else:
            parts = [f"REJECTED: {self.reason}."]
        parts += [self.evidence, f"SHA-256 {self.sha256}"]
        return "\n\n".join(textwrap.fill(p, 100, break_on_hyphens=False) for p in parts if p)


def established(document: dict[str, Any], theorem: str, evidence: str) -> CheckResult:
    """The result for a certificate all of whose fields have been checked."""
    return CheckResult(
        valid=True,
        verdict=document["verdict"],
        criterion=document["criterion"],
        lower=number(document["lower"], "lower"),
        upper=None if document["upper"] is None else number(document["upper"], "upper"),
        weights=tuple(number(weight, "a weight") for weight in document["weights"]),
        cases=document["cases"],
        positions=[
            {name: entry[name] for name in ("boundary", "lower", "upper")}
            for entry in document["positions"]
        ],
        theorem=theorem,
        evidence=evidence,
    )
