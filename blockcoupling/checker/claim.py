"""A certificate's claim, read, with all the bookkeeping that ties its numbers together checked."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.families import Family, read_families
from blockcoupling.checker.lower import Cut, lower_from_cuts, read_cut
from blockcoupling.checker.reading import limit, require
from blockcoupling.checker.statement import CRITERIA, Bounds, Problem, read_problem
from blockcoupling.errors import InputError

MAX_CUTS = 20_000
VERDICTS = ("certified", "refuted", "inconclusive")
METHODS = ("flow", "column", "monotone")
FIELDS = (
    "format verdict criterion lower upper weights cases method "
    "problem positions families mixture potentials"
)


@dataclass(frozen=True, eq=False)
class Claim:
    """True if the move is defined, the cuts have their values, and all cases meet their budgets."""

    document: dict[str, Any]
    problem: Problem
    verdict: str
    lower: Fraction
    upper: Fraction | None
    method: str | None
    cases: int
    cuts: list[Cut]
    families: list[Family]
    uppers: Bounds  # empty without an upper bound


def read_fields(document: Any, names: str) -> dict[str, Any]:
    """The top level of a certificate of any kind: its format, its options, and these fields."""
    if type(document) is not dict or "format" not in document:
        raise read.unreadable("it is not an object with a 'format'")
    if read.integer(document["format"], "format") not in (1, 2):
        raise InputError("unknown format version; this checker reads formats 1 and 2")
    if document["format"] == 1:
        return read.record(document, names, "the certificate")
    read.record(document, f"{names} options", "the certificate")
    options = read.record(document["options"], "exact target method", "options")
    if type(options["exact"]) is not bool:
        raise read.unreadable("the option exact must be true or false")
    if options["target"] is not None:
        read.number(options["target"], "the option target")
    if options["method"] is not None:
        read.word(options["method"], METHODS, "the option method")
    return document


def _read_bounds(problem: Problem, positions: list[dict[str, Any]], side: str) -> Bounds:
    what = f"a position's {side} bound"
    if problem.criterion == "influence":
        bounds = [read.numbers(entry[side], what, len(problem.sites)) for entry in positions]
    else:
        bounds = [(read.number(entry[side], what),) for entry in positions]
    require(all(min(bound) >= 0 for bound in bounds), f"{what} is negative")
    return bounds


def _read_positions(problem: Problem, value: Any) -> list[dict[str, Any]]:
    positions = read.items(value, "positions", len(problem.boundary))
    for entry, site in zip(positions, problem.boundary, strict=True):
        read.record(entry, "boundary lower upper cuts", "a position")
        stated = read.integers(entry["boundary"], "a position's site")
        require(list(stated) == problem.written(site), "the positions are not the block's boundary")
    limit(sum(len(read.items(entry["cuts"], "cuts")) for entry in positions), MAX_CUTS, "cuts")
    return positions


def read_claim(document: Any) -> Claim:
    read_fields(document, FIELDS)
    problem = read_problem(document["problem"])
    criterion = read.word(document["criterion"], CRITERIA, "criterion")
    require(criterion == problem.criterion, "the criterion is not the problem's")
    weights = read.numbers(document["weights"], "weights", len(problem.sites))
    require(weights == problem.weights, "the weights are not the problem's")
    positions = _read_positions(problem, document["positions"])
    families = read_families(problem, document["families"])

    lower = read.number(document["lower"], "lower")
    lowers = _read_bounds(problem, positions, "lower")
    potentials = [
        read.integers(f, "a potential") for f in read.items(document["potentials"], "potentials")
    ]
    cuts = [
        [read_cut(problem, z, cut, potentials) for cut in entry["cuts"]]
        for z, entry in enumerate(positions)
    ]
    require(
        lower == lower_from_cuts(problem, lowers, cuts, document["mixture"]),
        "the lower bound is not the one that the cuts give",
    )

    upper, method = None, None
    uppers: Bounds = []
    if document["upper"] is None:
        require(
            document["method"] is None and all(entry["upper"] is None for entry in positions),
            "there is no upper bound, yet a method or an upper bound at a position",
        )
    else:
        upper = read.number(document["upper"], "upper")
        method = read.word(document["method"], METHODS, "method")
        uppers = _read_bounds(problem, positions, "upper")
        require(
            upper == problem.criterion_of(uppers),
            "the upper bound is not the criterion of the positions' upper bounds",
        )
        require(lower <= upper, "the upper bound is below the lower bound")

    verdict = read.word(document["verdict"], VERDICTS, "verdict")
    due = "inconclusive" if lower < 1 else "refuted"
    if upper is not None and upper < 1:
        due = "certified"
    require(verdict == due, f"the bounds give the verdict {due}, not {verdict}")
    cases = read.integer(document["cases"], "cases")
    every_cut = [cut for listed in cuts for cut in listed]
    return Claim(
        document, problem, verdict, lower, upper, method, cases, every_cut, families, uppers
    )
