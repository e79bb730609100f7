"""A certificate's claim, read, with all the bookkeeping that ties its numbers together checked."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.classes import classes_of
from blockcoupling.checker.columns.layout import read_layout
from blockcoupling.checker.criteria import read_criterion
from blockcoupling.checker.criteria.base import Criterion
from blockcoupling.checker.defined import check_move_is_defined
from blockcoupling.checker.families import read_families
from blockcoupling.checker.floors import Floor, read_floors
from blockcoupling.checker.methods import METHODS
from blockcoupling.checker.methods.base import Method
from blockcoupling.checker.reading import require
from blockcoupling.errors import InputError

FIELDS = "format verdict criterion lower upper weights cases method problem positions"
OPTIONAL = "symmetries layouts"  # from format 3 on


@dataclass(frozen=True, eq=False)
class Claim:
    """True if the floors have their values, and the method meets its budgets in all cases."""

    document: dict[str, Any]
    criterion: Criterion
    lower: Fraction
    upper: Fraction | None
    floors: list[Floor]
    method: Method | None


def read_fields(
    document: Any, names: str, methods: Iterable[str] = METHODS, optional: str = ""
) -> None:
    """The top level of a certificate of any kind: its format, its options, and these fields."""
    if type(document) is not dict or "format" not in document:
        raise read.unreadable("it is not an object with a 'format'")
    if read.integer(document["format"], "format") not in (1, 2, 3):
        raise InputError("unknown format version; this checker reads formats 1 to 3")
    names += " options" if document["format"] > 1 else ""
    read.record(document, names, "the file", optional if document["format"] > 2 else "")
    if "options" in document:
        options = read.record(document["options"], "exact target method", "options")
        if type(options["exact"]) is not bool:
            raise read.unreadable("the option exact must be true or false")
        if options["target"] is not None:
            read.number(options["target"], "the option target")
        if options["method"] is not None:
            read.word(options["method"], methods, "the option method")


def require_verdict(document: dict[str, Any], lower: Fraction, upper: Fraction | None) -> None:
    require(upper is None or lower <= upper, "the upper bound is below the lower bound")
    verdict = read.word(document["verdict"], ("certified", "refuted", "inconclusive"), "verdict")
    due = "inconclusive" if lower < 1 else "refuted"
    if upper is not None and upper < 1:
        due = "certified"
    require(verdict == due, f"the bounds give the verdict {due}, not {verdict}")


def read_claim(document: Any, stored: bytes | None = None) -> Claim:
    read_fields(document, f"{FIELDS} families mixture potentials", optional=OPTIONAL)
    criterion = read_criterion(
        document["problem"], read.items(document.get("symmetries", []), "symmetries")
    )
    problem = criterion.problem
    for name in ("criterion", "weights"):
        require(document[name] == problem.stated[name], f"'{name}' is not the problem's")
    positions = read.items(document["positions"], "positions", len(problem.boundary))
    for entry, site in zip(positions, problem.boundary, strict=True):
        read.record(entry, "boundary lower upper cuts", "a position")
        stated = problem.lattice.read_site(entry["boundary"])
        require(stated == site, "the positions are not the block's boundary")
    families = read_families(problem, document["families"])
    layouts = []
    if "layouts" in document:
        given = read.items(document["layouts"], "layouts", len(families))
        layouts = [read_layout(view, one) for (view, _), one in zip(families, given, strict=True)]
    floors, lower = read_floors(criterion, document)

    upper, method, rows = None, None, [entry["upper"] for entry in positions]
    if document["upper"] is None:
        require(
            document["method"] is None and all(row is None for row in rows),
            "there is no upper bound, yet a method or an upper bound at a position",
        )
    else:
        upper = read.number(document["upper"], "upper")
        kind = METHODS[read.word(document["method"], METHODS, "method")]
        uppers = criterion.read_bounds(rows, "an upper bound")
        method = kind(criterion, families, uppers, stored, layouts)
        require(
            upper == max(criterion.sums(method.uppers)),
            "the upper bound is not the criterion of the positions' upper bounds",
        )
    require_verdict(document, lower, upper)
    for block in problem.blocks:
        check_move_is_defined(block)
    cases = sum(classes_of(view).count for view, _ in families)
    require(read.integer(document["cases"], "cases") == cases, "the number of cases is wrong")
    return Claim(document, criterion, lower, upper, floors, method)
