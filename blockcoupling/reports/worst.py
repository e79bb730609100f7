"""The worst case that a certificate records, and the influence of its differing site."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from blockcoupling.problem.views import BLANK, Case, View
from blockcoupling.certificate.result import Result
from blockcoupling.gibbs.elimination import exact_distances
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import from_exact_text
from blockcoupling.problem.problem import Problem


@dataclass(frozen=True)
class WorstCase:
    """`distances` has the total variation distance of the marginals at each site of the view."""

    case: Case
    distances: dict[int, Fraction]


def worst_case(result: Result) -> WorstCase | None:
    """The cut that gives the largest lower bound; among equals the first, uncut if possible."""
    problem = result.problem

    def rank(entry: tuple[int, dict[str, Any]]) -> tuple[Fraction, int]:
        prices, value = entry[1]["prices"], from_exact_text(entry[1]["value"])
        share = max(
            min(m / price for m, price in zip(measure, prices, strict=True) if price)
            for measure in problem.measures
        )
        return value * share, len(entry[1]["sites"])

    try:
        positions = enumerate(result.document["positions"])
        cuts = [(z, cut) for z, position in positions for cut in position["cuts"]]
        if not cuts:
            return None
        case = _case_of(problem, *max(cuts, key=rank))
        distances = exact_distances(problem, [case])[0]
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError) as error:
        raise InputError("the certificate's worst case does not fit its problem") from error
    return WorstCase(case, dict(zip(case.view.sites, distances, strict=True)))


def _case_of(problem: Problem, position: int, cut: dict[str, Any]) -> Case:
    spins, positions = range(problem.model.q), range(len(problem.geometry.boundary))
    allowed = {
        "sites": range(len(problem.sites)),
        "boundary": positions,
        "pair": spins,
        "spins": [BLANK, *spins],
    }
    if any(type(x) is not int or x not in allowed[key] for key in allowed for x in cut[key]):
        raise ValueError("an index is out of range")
    if position not in cut["boundary"]:
        raise ValueError("the differing site is missing")
    first, second = cut["pair"]
    view = View(tuple(sorted({*cut["sites"]})), (*cut["boundary"],), position)
    return Case(view, (first, second), (*cut["spins"],))
