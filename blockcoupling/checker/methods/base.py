"""What every method has."""

import weakref
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

from blockcoupling.checker.classes import Bundle, Classes, Indices, count_choices
from blockcoupling.checker.columns.layout import Layout
from blockcoupling.checker.columns.side import Sides
from blockcoupling.checker.criteria.base import Bounds, Criterion
from blockcoupling.checker.families import Budgets, Family, budgets_of
from blockcoupling.checker.reading import hard_limit

MAX_UNITS = 10**15  # of one family: they are numbered in 64 bits


class Task(Protocol):
    """The cases of one family. A *unit* is a pair and an option for some bundles, up to symmetry.

    Each is checked with every choice for the `inner` bundles, which symmetries only permute.
    """

    units: Classes
    inner: list[Bundle]

    def check(self, units: Indices) -> tuple[int, int]:
        """How many classes met the budgets, and for how many the prover was asked; or raises."""


class Pace(NamedTuple):
    units: int
    cases: int
    units_a_shard: int
    seconds_a_unit: float
    team: int  # the first family that shares its tables

    @property
    def shards(self) -> int:
        return -(-self.units // self.units_a_shard)


@dataclass(frozen=True)
class Method(ABC):
    """The claim that every case meets `uppers`, and a way to prove it."""

    criterion: Criterion
    listed: list[Family]  # by the certificate
    uppers: Bounds
    stored: bytes | None
    layouts: list[Layout]  # one for each listed family, or none
    threads: ClassVar[bool] = False  # whether its tasks run in C, and share large tables
    revision: ClassVar[int]  # raise it when a shard's result may change: journals are keyed by it

    @cached_property
    def families(self) -> list[Family]:
        return self.listed

    @cached_property
    def sides(self) -> Sides:
        sides = Sides(self.criterion.by_site)
        for store in sides.large, sides.small:
            weakref.finalize(self, store.clear)
        return sides

    def shares_with(self, task: Any) -> object:
        """Tasks for which this is the same object take turns, since they use the same tables."""
        return None

    def budgets(self, family: int) -> Budgets:
        return budgets_of(self.families[family][1], self.criterion, self.uppers)

    @abstractmethod
    def task(self, family: int) -> Task:
        """Raises `Rejected` if the method does not apply."""

    @abstractmethod
    def speed(self, task: Any) -> tuple[float, float]:
        """Roughly, the seconds for a unit and the units in a shard. No verdict rests on this."""

    @cached_property
    def paces(self) -> list[Pace]:
        found, teams = list[Pace](), dict[object, int]()
        for task in map(self.task, range(len(self.families))):
            cases = task.units.count * count_choices(task.inner)
            hard_limit(task.units.count, MAX_UNITS, "units of cases in a family")
            seconds, units_a_shard = self.speed(task)
            shared = self.shares_with(task)
            team = len(found) if shared is None else teams.setdefault(shared, len(found))
            found.append(Pace(task.units.count, cases, max(1, int(units_a_shard)), seconds, team))
        return found
