"""What every method of coupling offers. A method sees measures and forms, never a criterion."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from blockcoupling.columns.layout import Hint
from blockcoupling.methods.goal import Goal
from blockcoupling.methods.timing import Cost
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import Case
from blockcoupling.runner import Runner


@dataclass(frozen=True)
class Upper:
    """`bounds` hold in every case. `note` says why less was proved than asked for, if so.

    `effort` is set if one that leaves the method nothing to choose would give the same proof.
    """

    bounds: Bounds | None = None
    note: str = ""
    effort: Effort | None = None
    witnesses: bytes | None = None
    layouts: tuple[Hint, ...] = ()


class Method(ABC):
    name: ClassVar[str]
    # Whether its couplings are the best possible, so that it can close the bracket.
    is_optimal: ClassVar[bool]

    @abstractmethod
    def obstacle(self, task: Task) -> str | None:
        """Why the method cannot be used, if so. The other functions assume that it can."""

    @abstractmethod
    def work(self, task: Task) -> int:
        """Rough nanoseconds for a proof, by a formula that is the same on every machine."""

    def price(self, task: Task) -> int:
        """The usable method of least price is tried first."""
        return self.work(task)

    @abstractmethod
    def estimate(self, goal: Goal) -> Cost:
        """From timing a sample for about a second. It decides nothing in a certificate."""

    def rehearse(self, task: Task, cases: Sequence[Case]) -> list[float] | None:
        """Roughly the cost that it would prove at each position, given a bad case there.

        None if that is the optimal cost. It guides the search for weights, and proves nothing.
        """
        return None

    @abstractmethod
    def bound(self, goal: Goal, runner: Runner) -> Upper:
        """Prove upper bounds, and add to `goal.lower` the floors that turn up on the way."""
