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


def criterion_named(name: str) -> type[Criterion]:
    if not isinstance(name, str) or name not in CRITERIA:
        raise InputError(f"the criterion is one of {', '.join(CRITERIA)}, not {name!r}")
    return CRITERIA[name]
