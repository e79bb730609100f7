"""The criteria, one file each: a chain, the forms that bound it, and the theorem that follows."""

from blockcoupling.criteria.base import Criterion
from blockcoupling.criteria.influence import Influence
from blockcoupling.criteria.random import Random
from blockcoupling.criteria.scan import Scan
from blockcoupling.criteria.tiling import Tiling
from blockcoupling.errors import InputError

CRITERIA: dict[str, type[Criterion]] = {
    kind.name: kind for kind in (Influence, Tiling, Random, Scan)
}
# `extremes` couples no cases, so it has a prover of its own.
EXTREMES = "extremes"


def symbols() -> dict[str, str]:
    return {name: kind.symbol for name, kind in CRITERIA.items()} | {EXTREMES: "kappa"}


def criterion_named(name: str) -> type[Criterion]:
    if name == EXTREMES:
        raise InputError("extremes has no cases; only verify, plan and sweep take it")
    if not isinstance(name, str) or name not in CRITERIA:
        raise InputError(f"the criterion is one of {', '.join(symbols())}, not {name!r}")
    return CRITERIA[name]
