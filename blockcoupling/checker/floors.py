"""Lower bounds: each floor holds for every coupling of its case, and the bounds follow."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from blockcoupling.checker import reading as read
from blockcoupling.checker.criteria.base import Criterion, Measure
from blockcoupling.checker.laws import Case
from blockcoupling.checker.model import BLANK
from blockcoupling.checker.reading import limit, require
from blockcoupling.checker.statement import Problem, View, read_view
from blockcoupling.checker.states import fibres, listed, numbered

MAX_FLOORS = 20_000


@dataclass(frozen=True)
class Floor:
    view: View
    pair: tuple[int, ...]
    spins: list[int]  # of the view's `others`
    prices: tuple[int, ...]  # for each site of the problem
    axes: list[int]  # as the view names them
    potential: tuple[int, ...]
    value: Fraction
    is_listed: bool

    def bound(self, measure: Measure) -> Fraction:
        """A measure that is at least t times the prices costs at least t times the value."""
        return self.value * min(Fraction(measure[j], p) for j, p in enumerate(self.prices) if p)


def _read_floor(problem: Problem, z: int, value: Any, potentials: list[tuple[int, ...]]) -> Floor:
    names = "sites boundary pair spins prices axes potential value"
    fields = read.record(value, names, "a floor", optional="listed")
    if fields.get("listed", True) is not True:
        raise read.unreadable("a floor's 'listed' must be true, or absent")
    view, q = read_view(problem, z, fields, ordered=True), problem.model.q
    pair = read.indices(read.items(fields["pair"], "a pair", 2), q, "a floor's pair")
    at = dict(enumerate(read.integers(fields["spins"], "a floor's spins", len(problem.boundary))))
    spins = [at.pop(other) for other in view.boundary if other != z]
    require(set(at.values()) == {BLANK}, "a floor has a spin at its position or outside its view")
    require(set(spins) <= set(range(BLANK if problem.free else 0, q)), "a floor has a bad spin")
    prices = read.integers(fields["prices"], "a floor's prices", len(problem.sites))
    require(min(prices) >= 0 and any(prices), "a floor's prices are negative, or all 0")
    axes = read.indices(fields["axes"], len(problem.sites), "a floor's axes")
    require(set(axes) <= set(view.sites), "a floor has an axis outside its view")
    require((fields["potential"] is None) == (not axes), "a floor has axes or a potential alone")
    f = potentials[read.index(fields["potential"], len(potentials), "a potential")] if axes else ()
    value = read.number(fields["value"], "a floor's value")
    places = list(map(view.sites.index, axes))
    return Floor(view, pair, spins, prices, places, f, value, "listed" in fields)


def _dual_value(floor: Floor, case: Case, prices: list[int], where: str) -> Fraction:
    """Any two of the potential's states are joined by a shortest path through others of them.

    With a hard core, such a path first goes down to the sites that both occupy.
    """
    model, alike = floor.view.problem.model, case.alike if floor.is_listed else ()
    edges = floor.view.edges_among(floor.axes) if floor.is_listed and model.is_hard_core else []
    states = listed(model, [case.alphabets[j] for j in floor.axes], edges, alike)
    require(len(floor.potential) == len(states), f"{where} has a potential of the wrong length")
    f = np.array(floor.potential, dtype=object)
    for axis, price in enumerate(prices):
        _, starts, members = fibres(states, model.q, [1 << axis], alike)
        high, low = (end.reduceat(f[members], starts[:-1]) for end in (np.maximum, np.minimum))
        require((high - low <= price).all(), f"{where} has a potential that is not Lipschitz")
    numbers, d, scale = case.difference(floor.axes, alike)
    return Fraction((f[np.searchsorted(numbered(states, model.q), numbers)] * d).sum(), scale)


def check_floor(floor: Floor) -> None:
    """E[f(X) - f(Y)] is at most the priced disagreement on the axes; elsewhere, TV is."""
    where = f"a floor at position {floor.view.position}"
    case = Case(floor.view, floor.pair, floor.spins)
    prices = [floor.prices[j] for j in floor.view.sites]
    others = [j for j, price in enumerate(prices) if price and j not in floor.axes]
    value = sum(prices[j] * distance for j, distance in case.distances(others).items())
    if floor.axes:
        value += _dual_value(floor, case, [prices[j] for j in floor.axes], where)
    require(value == floor.value, f"{where} does not have the value that it states")


def _mixture_bound(criterion: Criterion, value: Any, floors: list[list[Floor]]) -> Fraction:
    """The largest form is at least an average of the forms, and that at least a sum of floors."""
    # Under one measure, floors of different cases with prices on different sites would add up to
    # more than any one case costs.
    require(criterion.by_site, "only a criterion with a measure for each site allows a mixture")
    mixture = read.record(value, "forms terms", "the mixture")
    shares = read.numbers(mixture["forms"], "the mixture's forms", len(criterion.forms))
    require(min(shares) >= 0 and sum(shares) == 1, "the mixture's forms are not an average")
    room = np.zeros((len(floors), len(criterion.measures)), dtype=object)
    for share, form in zip(shares, criterion.forms, strict=True):
        for key, coefficient in form.items():
            room[key] += share * coefficient
    bound = Fraction()
    limit(len(read.items(mixture["terms"], "terms")), MAX_FLOORS, "terms in a mixture")
    for term in mixture["terms"]:
        position, which, amount = read.items(term, "a term of the mixture", 3)
        z = read.index(position, len(floors), "a term's position")
        floor = floors[z][read.index(which, len(floors[z]), "a term's floor")]
        u = read.number(amount, "a term's amount")
        require(u >= 0, "the mixture has a negative term")
        room[z] -= [u * price for price in floor.prices]
        require(min(room[z]) >= 0, f"the mixture's terms at position {z} outweigh its forms")
        bound += u * floor.value
    return bound


def read_floors(criterion: Criterion, document: dict[str, Any]) -> tuple[list[Floor], Fraction]:
    """The floors, and the lower bound, which holds if each has the value that it states."""
    positions, mixture = document["positions"], document["mixture"]
    stated = criterion.read_bounds([entry["lower"] for entry in positions], "a lower bound")
    listed = read.items(document["potentials"], "potentials")
    potentials = [read.integers(f, "a potential") for f in listed]
    limit(sum(len(read.items(entry["cuts"], "cuts")) for entry in positions), MAX_FLOORS, "floors")
    floors = []
    for z, entry in enumerate(positions):
        floors.append([_read_floor(criterion.problem, z, f, potentials) for f in entry["cuts"]])
        due = tuple(max([Fraction(), *(f.bound(m) for f in floors[z])]) for m in criterion.measures)
        require(stated[z] == due, f"the lower bound at position {z} is not what its floors give")
    lower = max(criterion.sums(stated))
    if mixture is not None:
        lower = _mixture_bound(criterion, mixture, floors)
    require(read.number(document["lower"], "lower") == lower, "lower is not what the floors give")
    return [floor for at_position in floors for floor in at_position], lower
