"""A report's drawings: the worst boundary, and heat maps."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from blockcoupling.cases.views import BLANK
from blockcoupling.certificate.interval import IntervalResult, short_text
from blockcoupling.certificate.result import Result
from blockcoupling.errors import InputError
from blockcoupling.plots import spin_colour
from blockcoupling.problem.lattice import Site
from blockcoupling.problem.numbers import decimal_text
from blockcoupling.reports.drawing import BLACK, FAINT, GREY, WHITE, Drawing
from blockcoupling.reports.text import typeset
from blockcoupling.reports.worst import worst_case

# From white to dark red: for each of red, green and blue, how far it falls and how late.
HEAT = ((105, 2.2), (240, 1), (220, 0.75))


@dataclass(frozen=True)
class Figures:
    """`where` names the value of lambda that is drawn, if the report is about a range."""

    where: str
    worst: list[Drawing]
    bounds: list[Drawing]


def figures_of(result: Result) -> Figures:
    where = ""
    if isinstance(result, IntervalResult):
        where, result = (
            typeset(f" at lambda = {short_text(result.hardest_lambda)}"),
            _hardest(result),
        )
    return Figures(where, _worst_boundary(result), _bounds(result))


def _hardest(result: IntervalResult) -> Result:
    try:
        point = Result(result.document["hardest"]["certificate"])
        if point.problem == result.problem_at(result.hardest_lambda) and point.upper is None:
            point.table()
            return point
    except (ValueError, LookupError, TypeError):
        pass
    raise InputError("the certificate's result at its hardest lambda does not fit its problem")


def _worst_boundary(result: Result) -> list[Drawing]:
    problem, worst = result.problem, worst_case(result)
    if not worst:
        return []
    case, rim, q = worst.case, problem.geometry.boundary, problem.model.q
    kept = [problem.sites[j] for j in case.view.sites] + [rim[z] for z in case.view.boundary]
    faint, differing = {*problem.sites, *rim} - {*kept}, rim[case.view.position]
    boundary, influence = (
        Drawing(title, problem.lattice, problem.sites, rim, faint)
        for title in ("worst boundary", "its influence on each site")
    )
    spins = {site: spin for site, spin in zip(rim, case.spins, strict=True) if spin != BLANK}
    for site, spin in spins.items():
        boundary.mark(site, spin_colour(spin, q), str(spin))
    distances = {problem.sites[j]: distance for j, distance in worst.distances.items()}
    _heat(influence, distances, up=False)
    for drawing, marked in ((boundary, spins.keys()), (influence, distances.keys())):
        for side, spin in zip((-1, 1), case.pair, strict=True):
            drawing.mark_half(differing, side, spin_colour(spin, q), str(spin))
        for site in sorted(drawing.at.keys() - marked - {differing}):
            drawing.mark(site, WHITE, stroke=FAINT if site in faint else BLACK)
    return [boundary, influence]


def _bounds(result: Result) -> list[Drawing]:
    problem, up = result.problem, result.upper is not None
    bounds, rim = result.by_position("upper" if up else "lower"), problem.geometry.boundary
    maps = {}
    if problem.criterion != "influence":
        maps["cost c(z)"] = {site: cost for site, (cost,) in zip(rim, bounds, strict=True)}
    if problem.criterion != "random":
        title = typeset(f"{problem.symbol} at each site")
        maps[title] = dict(zip(problem.sites, problem.form_values(bounds), strict=True))
    drawings = []
    for title, values in maps.items():
        drawings.append(drawing := Drawing(title, problem.lattice, problem.sites, rim))
        _heat(drawing, values, up)
        for site in sorted(drawing.at.keys() - values.keys()):
            drawing.mark(site, WHITE, stroke=GREY)
    return drawings


def _heat(drawing: Drawing, values: Mapping[Site, Fraction], up: bool) -> None:
    top = max(values.values()) or 1
    for site, value in values.items():
        share = math.sqrt(value / top)
        red, green, blue = (round(255 - fall * share**power) for fall, power in HEAT)
        drawing.mark(site, (red, green, blue), decimal_text(value, up=up, places=3))
