"""The way in: reads a certificate, and hands it to the proof for its kind."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from blockcoupling.checker.extremes.proof import check_extremes
from blockcoupling.checker.interval import check_interval
from blockcoupling.checker.reading import Rejected, forcing, parse_json, read_bytes
from blockcoupling.checker.result import CheckResult, Run
from blockcoupling.checker.single import check_single
from blockcoupling.checker.witnesses import close_provers
from blockcoupling.errors import InputError
from blockcoupling.runner import Runner, running

# By a certificate's `method`. Any other certificate is for a single model.
KINDS: dict[str, Callable[[Any, Run], CheckResult]] = {
    "interval": check_interval,
    "extremes": check_extremes,
}


@runtime_checkable
class Unsaved(Protocol):
    """A result of `verify`."""

    def to_bytes(self) -> bytes: ...


def _load(certificate: object) -> tuple[str, bytes, bytes | None]:
    """A name, the certificate, and its witnesses. What is checked is thus what is hashed."""
    if isinstance(certificate, Unsaved) and not isinstance(certificate, int):
        return "result", certificate.to_bytes(), getattr(certificate, "witnesses", None)
    if not isinstance(certificate, str | os.PathLike):
        raise InputError("the certificate must be the name of a file, or a result of verify")
    path, stored = Path(certificate), None
    beside = Path(f"{str(path).removesuffix('.json')}.witnesses.gz")
    with suppress(InputError):
        stored = read_bytes(beside) if os.path.isfile(beside) else None
    return path.name, read_bytes(path), stored


def check(
    path: str | os.PathLike[str] | Unsaved,
    *,
    workers: int | None = None,
    runner: Runner | None = None,
    spot: int | None = None,
    force: bool = False,
) -> CheckResult:
    """Re-establish a certificate's claim, with code that shares no mathematics with the prover.

    Parameters
    ----------
    path
        A certificate's file, or a result of `verify`.
    workers, runner
        The number of cores, or a `Runner`. By default the work runs on all cores of this machine.
    spot
        Check only this many shards of cases, chosen at random. That never gives `valid`.
    force
        Go on past the limits on time and size.

    Returns
    -------
    CheckResult
        The theorem as rebuilt from the certificate, or the reason for rejecting it.
        An unreadable file, or one past a limit, raises `InputError` instead.

    Examples
    --------
    >>> import blockcoupling as bc
    >>> bc.check(bc.verify(bc.colourings(7), "2x2")).valid
    True
    """
    if spot is not None and (type(spot) is not int or spot < 1):
        raise InputError("a spot check needs a whole number of shards, at least one")
    with forcing(force), running(runner, workers) as active:
        name, content, stored = _load(path)
        document = parse_json(content)
        sha256 = hashlib.sha256(content).hexdigest()
        hints = "streamed" if stored is None else hashlib.sha256(stored).hexdigest()
        check_kind = KINDS.get(str(document.get("method")), check_single)
        with active.session(f"check {sha256} {hints}", f"check {name}"):
            before = active.reuse
            try:
                result = check_kind(document, Run(active, stored, spot))
            except Rejected as rejection:
                result = CheckResult(valid=False, reason=str(rejection))
            finally:
                close_provers()
            reused = active.reuse.shards - before.shards
            on_trust = active.reuse.on_trust - before.on_trust
    if result.valid and spot is not None:
        reason = "a spot check found no fault, but it proves nothing"
        result = replace(result, valid=False, spot_passed=True, reason=reason)
    return replace(result.with_reuse(reused, on_trust), sha256=sha256)
