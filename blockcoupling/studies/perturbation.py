"""Bounds between two knots, from the bounds at them. The proofs are in docs/intervals.md."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from blockcoupling.certificate.interval import LambdaRange
from blockcoupling.problem.task import Task


@dataclass(frozen=True)
class Piece:
    """A part `s` of the way along, each site costs at most `shift + s (1 - s) bend` extra."""

    bend: Fraction = Fraction(0)
    shift: Fraction = Fraction(0)

    def peak(self, left: Fraction, right: Fraction, mass: Fraction) -> Fraction:
        """The most that a sum of disagreements, whose coefficients total `mass`, can reach."""
        if self.shift:
            return left + self.shift * mass
        bend, slope = self.bend * mass, abs(right - left)
        return max(left, right) + ((bend - slope) ** 2 / (4 * bend) if slope < bend else 0)


@dataclass(frozen=True)
class Perturbation:
    """A configuration's weight is proportional to lambda^H."""

    span: LambdaRange
    task: Task

    @cached_property
    def most(self) -> int:
        """An upper bound on H."""
        return max(map(self._most, self.task.parts))

    def _most(self, block: Task) -> int:
        if self.span.family == "potts":
            return len(block.geometry.edges) + sum(map(len, block.geometry.touches))
        matched: set[int] = set()
        for edge in block.geometry.edges:
            if matched.isdisjoint(edge):
                matched.update(edge)
        return len(block.sites) - len(matched) // 2

    def mean(self, lam: Fraction) -> Fraction:
        """An upper bound on the mean of H, at `lam` and below."""
        task = self.task
        if self.span.family == "hard-core":
            return max(map(len, task.blocks)) * lam / (1 + lam)
        degree = max(len(set(task.lattice.neighbours(site))) for site in task.sites)
        activity = sorted(task.model.activity)
        if lam > 1 or len(activity) <= degree:
            return Fraction(self.most)
        return self.most * lam * activity[-1] / sum(activity[: len(activity) - degree])

    @property
    def reaches_zero(self) -> bool:
        """Whether the piece that starts at 0 costs less and less as it shrinks."""
        return self.mean(Fraction(0)) == 0

    def piece(self, low: Fraction, high: Fraction) -> Piece:
        if low == 0:
            change = high / (1 + high) if self.span.family == "hard-core" else self.mean(high)
            return Piece(shift=2 * change)
        curvature = min(Fraction(self.most**2, 4), 2 * self.most * self.mean(high))
        return Piece(bend=(high - low) ** 2 / (low * high) * curvature / 2)
