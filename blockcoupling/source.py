"""A certificate together with the hash of its bytes, and whether those bytes were just checked."""

import hashlib
from pathlib import Path

from blockcoupling.certificate.reading import certificate_bytes, parse_certificate
from blockcoupling.certificate.result import Result
from blockcoupling.errors import InputError, RunError
from blockcoupling.output import PathName
from blockcoupling.runner import Runner

Certificate = Result | PathName


class Source:
    """`path` is None for a result in memory; the hash is then that of the file it would save."""

    def __init__(self, certificate: Certificate) -> None:
        if isinstance(certificate, Result):
            self.result, self.path, content = certificate, None, certificate.to_bytes()
        else:
            content = certificate_bytes(certificate)
            self.result, self.path = parse_certificate(content, certificate), Path(certificate)
        self.sha256 = hashlib.sha256(content).hexdigest()
        self.checked, self.evidence = False, ""

    def check(self, runner: Runner, force: bool = False) -> None:
        """Run the independent checker, and raise `RunError` unless it accepts these very bytes."""
        from blockcoupling.checker.proof import check

        outcome = check(self.path or self.result, runner=runner, force=force)
        if outcome.sha256 != self.sha256:
            raise RunError(f"{self.path} changed while it was being checked")
        if not outcome.valid:
            raise RunError(f"the checker rejects the certificate: {outcome.reason}")
        self.checked, self.evidence = True, outcome.evidence or ""

    def to_json(self) -> dict[str, object]:
        return {"sha256": self.sha256, "checked": self.checked}


def require_flags(**flags: object) -> None:
    for name, value in flags.items():
        if not isinstance(value, bool):
            raise InputError(f"{name} must be True or False, not {value!r}")
