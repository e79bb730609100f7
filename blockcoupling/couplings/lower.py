"""What some floors prove about the criterion, and the least budgets that they leave possible."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from blockcoupling.couplings.floors import Floor
from blockcoupling.couplings.simplex import Optimum, minimise
from blockcoupling.gibbs.orbits import Image, all_images, orbits_of
from blockcoupling.problem.forms import Bounds, Forms, Key
from blockcoupling.problem.task import Task

Row = dict[Hashable, Fraction | int]
Constraint = tuple[Row, Fraction | int]


@dataclass(frozen=True)
class PlacedFloor:
    """A floor, carried by a symmetry to one boundary position."""

    floor: Floor
    image: Image

    @property
    def position(self) -> int:
        return self.image.view.position

    @cached_property
    def prices(self) -> dict[int, int]:
        """The positive prices, by block site."""
        pairs = zip(self.image.sites, self.floor.prices, strict=True)
        return dict(sorted((j, price) for j, price in pairs if price))


@dataclass(frozen=True)
class Mixture:
    """The forms weighted by `forms` are at least the floors weighted by their multipliers."""

    forms: list[Fraction]
    terms: list[tuple[PlacedFloor, Fraction]]


class LowerBounds:
    """Grows as passes find cases that miss their budgets."""

    def __init__(self, task: Task, forms: Forms, floors: Iterable[Floor]) -> None:
        self.task, self.forms = task, forms
        self._images = {orbit.view: all_images(task, orbit) for orbit in orbits_of(task)}
        # For each position and measure: the best bound on it alone, and the floor that gives it.
        self.best: dict[Key, tuple[Fraction, PlacedFloor]] = {}
        # Floors that tie several measures together: only bounds by site have any.
        self._joint: list[PlacedFloor] = []
        self.add(floors)

    def add(self, floors: Iterable[Floor]) -> None:
        for floor in floors:
            for image in self._images[floor.case.view]:
                placed = PlacedFloor(floor, image)
                j, price = next(iter(placed.prices.items()))
                if not self.task.by_site:
                    key, value = (placed.position, 0), floor.value * self.task.weights[j] / price
                elif len(placed.prices) == 1:
                    key, value = (placed.position, j), floor.value / price
                else:
                    self._joint.append(placed)
                    continue
                if key not in self.best or value > self.best[key][0]:
                    self.best[key] = value, placed

    def by_position(self) -> Bounds:
        return self._table({key: value for key, (value, _) in self.best.items()})

    def least_budgets(self) -> Bounds:
        """Bounds of least criterion that no floor rules out, with one coupling for each orbit."""
        if not self._joint:
            return self.by_position()
        shared: dict[Hashable, Constraint] = {}
        links: list[Constraint] = []
        for orbit in orbits_of(self.task):
            own = [placed for placed in self._joint if placed.image.view == orbit.view]
            for placed in own:
                prices, value = placed.prices.items(), placed.floor.value
                row: Row = {(orbit.view, j): price for j, price in prices}
                shared[orbit.view, *prices, value] = row, value
            for image in orbit.images if own else ():
                links += [
                    ({(image.view.position, j): 1, (orbit.view, i): -1}, 0)
                    for i, j in zip(orbit.view.sites, image.sites, strict=True)
                ]
        singles = [self._constraint(placed) for _, placed in self.best.values()]
        return self._table(self._least([*singles, *links, *shared.values()]).point)

    def bound(self) -> tuple[Fraction, Mixture | None]:
        """The best lower bound on the criterion, with a mixture if single measures give less."""
        simple = self.forms.value(self.by_position())
        if self._joint:
            placed = [*(placed for _, placed in self.best.values()), *self._joint]
            optimum = self._least(list(map(self._constraint, placed)))
            if optimum.value > simple:
                terms = [(floor, u) for floor, u in zip(placed, optimum.duals, strict=False) if u]
                return optimum.value, Mixture(optimum.duals[len(placed) :], terms)
        return simple, None

    def _constraint(self, placed: PlacedFloor) -> Constraint:
        return {
            (placed.position, j): price for j, price in placed.prices.items()
        }, placed.floor.value

    def _least(self, constraints: list[Constraint]) -> Optimum[Hashable]:
        forms: list[Constraint] = [
            ({"criterion": 1, **{key: -factor for key, factor in form.items()}}, 0)
            for form in self.forms.rows
        ]
        costs: dict[Hashable, Fraction] = {"criterion": Fraction(1)}
        return minimise(costs, [*constraints, *forms])

    def _table(self, values: dict[Key, Fraction] | dict[Hashable, Fraction]) -> Bounds:
        return tuple(
            tuple(values.get((z, k), Fraction(0)) for k in range(len(self.task.measures)))
            for z in range(len(self.task.geometry.boundary))
        )
