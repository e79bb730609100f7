"""What every criterion offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Self

from blockcoupling.criteria.theorem import Theorem
from blockcoupling.errors import InputError
from blockcoupling.problem.forms import Form
from blockcoupling.problem.periods import Periods, periods_text, residue, tiles
from blockcoupling.problem.schedule import Schedule
from blockcoupling.problem.task import Task

COST = (
    "The cost c(z) is the largest, over the cases at z, of the least expected weight of the block "
    "sites at which a coupling of the two laws disagrees."
)


@dataclass(frozen=True)
class Criterion(ABC):
    """A criterion, with the places where its chain puts the block.

    `tiling` is set exactly when the theorem holds for that tiling only, and `schedule` when it
    holds for one order of moves.
    """

    name: ClassVar[str]
    symbol: ClassVar[str]
    definition: ClassVar[str]  # in a sentence or two, for reports
    by_site: ClassVar[bool] = False
    searches_weights: ClassVar[bool] = False  # when none are given
    updates_at_random: ClassVar[bool] = False  # otherwise its chain is a scan
    is_scheduled: ClassVar[bool] = False

    tiling: Periods | None = None
    schedule: Schedule | None = None

    def placed(self, task: Task) -> Self:
        """With whatever places the task needs. Raises `InputError` if it does not suit."""
        if self.schedule or len(task.blocks) > 1:
            raise InputError(f"the {self.name} criterion takes no schedule; use --criterion scan")
        if missing := set(range(task.lattice.cell_size)) - {site[-1] for site in task.sites}:
            raise InputError(
                f"the block has no site with index {min(missing)}, so such sites would never change"
            )
        if self.tiling and not tiles(task.lattice, task.sites, self.tiling):
            raise InputError("the stated periods do not tile the lattice with this block")
        return self

    @abstractmethod
    def forms(self, task: Task) -> list[Form]:
        """The criterion is the largest of these."""

    @abstractmethod
    def theorem(self, task: Task, bounds: Sequence[Fraction], subject: str) -> Theorem:
        """What follows for the models `subject`, from a bound below 1 on each form."""

    def leaders(self, task: Task) -> list[int]:
        """For each site, the first of those that must have the same weight."""
        return list(range(len(task.sites)))

    def homes(self, task: Task) -> list[int]:
        """For each position, a site whose weight it has: its place in its tile, or its kind."""
        places = [
            residue(site, self.tiling) if self.tiling else site[-1:]
            for site in (*task.sites, *task.geometry.boundary)
        ]
        return [places.index(place) for place in places[len(task.sites) :]]

    @property
    def placement(self) -> str:
        """In words; empty if the block may stand anywhere."""
        return f"tiles with periods {periods_text(self.tiling)}" if self.tiling else ""

    def to_json(self) -> dict[str, Any]:
        """The criterion's own fields of a certificate's `problem`."""
        return {"tiling": self.tiling and list(map(list, self.tiling))}

    @classmethod
    def from_json(cls, problem: dict[str, Any]) -> Self:
        return cls(problem["tiling"] and tuple(map(tuple, problem["tiling"])))


def is_even_by_kind(task: Task) -> bool:
    """Whether sites of one kind have equal weights."""
    pairs = {(site[-1], weight) for site, weight in zip(task.sites, task.weights, strict=True)}
    return len(pairs) <= task.lattice.cell_size


def mean_weight(task: Task, tiling: Periods | None) -> Fraction:
    """At least the mean weight of a region's sites, over the least weight."""
    weights = task.weights
    if tiling is None:
        weights = (*dict(zip((site[-1] for site in task.sites), weights, strict=True)).values(),)
    elif task.boundary == "free":  # the region may hold only the heavy part of a tile
        return max(weights) / min(weights)
    return sum(weights, Fraction(0)) / len(weights) / min(weights)


def moved_block(task: Task) -> str:
    cut = ", cut at the edge," if task.boundary == "free" else ""
    return f"the {task.block_text}{cut}"


def scan_of(task: Task, tiling: Periods | None) -> str:
    """The chain, for criteria under which the order does not matter."""
    start, block = "a heat-bath scan, in any fixed order, of", moved_block(task)
    if tiling is None:
        return f"{start} any translates of {block} that cover all sites"
    return f"{start} the translates of {block} that tile with periods {periods_text(tiling)}"
