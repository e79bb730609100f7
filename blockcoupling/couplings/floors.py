"""Lower bounds that hold for every coupling of one case."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

from blockcoupling.problem.numbers import coprime_integers, exact_text, from_exact_text
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case, View


@dataclass(frozen=True)
class Floor:
    """Under every coupling, disagreement at `prices` on the view's sites is at least `value`.

    The value is the optimal transport cost if `by_flow`, else the sum of the marginals' distances.
    """

    case: Case
    prices: tuple[int, ...]
    value: Fraction
    by_flow: bool

    def to_json(self) -> list[Any]:
        case, view = self.case, self.case.view
        where = [view.sites, view.boundary, view.position, case.pair, case.spins]
        return [*where, self.prices, exact_text(self.value), self.by_flow]

    @classmethod
    def from_json(cls, data: list[Any]) -> "Floor":
        sites, boundary, position, pair, spins, prices, value, by_flow = data
        case = Case(View((*sites,), (*boundary,), position), (pair[0], pair[1]), (*spins,))
        return cls(case, (*prices,), from_exact_text(value), by_flow)


@lru_cache(maxsize=1024)
def measures_on(task: Task, sites: tuple[int, ...]) -> tuple[tuple[Fraction, ...], ...]:
    """The measures that do not vanish on some sites, as weightings of those."""
    restricted = (tuple(measure[j] for j in sites) for measure in task.measures)
    return tuple(measure for measure in restricted if any(measure))


@lru_cache(maxsize=1024)
def prices_on(task: Task, sites: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    """`measures_on`, each scaled to whole numbers."""
    return tuple(map(coprime_integers, measures_on(task, sites)))
