"""The criteria, by name."""

from collections.abc import Sequence
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.criteria.base import Criterion
from blockcoupling.checker.criteria.influence import Influence
from blockcoupling.checker.criteria.random import Random
from blockcoupling.checker.criteria.scan import Scan
from blockcoupling.checker.criteria.tiling import Tiling
from blockcoupling.checker.statement import read_problem

CRITERIA: dict[str, type[Criterion]] = {
    "influence": Influence,
    "tiling": Tiling,
    "random": Random,
    "scan": Scan,
}
FIELDS = "criterion model lattice sites weights boundary tiling"


def read_criterion(stated: Any, symmetries: Sequence[Any] = ()) -> Criterion:
    """A certificate's `problem`, read, under its criterion."""
    name = stated.get("criterion") if type(stated) is dict else None
    kind = CRITERIA[read.word(name, CRITERIA, "the problem's criterion")]
    fields = read.record(stated, FIELDS, "problem", optional=kind.own_fields)
    return kind(read_problem(fields, symmetries))
