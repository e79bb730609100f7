"""Bounds between two knots, from the bounds at them. The proofs are in docs/intervals.md."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from blockcoupling.certificate.interval import LambdaRange
from blockcoupling.problem.task import Task


@dataclass(frozen=True)
class Piece:
    """A part `s` of the way along, each site costs at most `s (1 - s) bend` above the chord.

    It also costs at most `shift` more than at the left end. One of the two may be unknown.
    """

    bend: Fraction | None
    shift: Fraction | None = None

    def peak(self, left: Fraction, right: Fraction, mass: Fraction) -> Fraction:
        """The most that a sum of disagreements, whose coefficients total `mass`, can reach."""
        peaks = [] if self.shift is None else [left + self.shift * mass]
        if self.bend is not None:
            bend, slope = self.bend * mass, abs(right - left)
            peaks.append(
                max(left, right) + ((bend - slope) ** 2 / (4 * bend) if slope < bend else 0)
            )
        return min(peaks)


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
        return self.most * (lam * self._rate if lam <= 1 and self._rate else Fraction(1))

    @cached_property
    def _rate(self) -> Fraction | None:
        """In a Potts antiferromagnet, this times lambda bounds the chance of equal spins."""
        task = self.task
        degree = max(len(set(task.lattice.neighbours(site))) for site in task.sites)
        activity = sorted(task.model.activity)
        if self.span.family == "hard-core" or len(activity) <= degree:
            return None
        return activity[-1] / sum(activity[: len(activity) - degree])

    @property
    def reaches_zero(self) -> bool:
        """Whether the piece that starts at 0 costs less and less as it shrinks."""
        return self.mean(Fraction(0)) == 0

    def piece(self, low: Fraction, high: Fraction) -> Piece:
        bends: list[Fraction] = []
        if (rate := self._rate) and high <= 1:
            factor = rate * (max(rate, Fraction(1)) + 2 * rate)
            bends.append((high - low) ** 2 * self.most**2 * factor)
        if low == 0:
            change = high / (1 + high) if self.span.family == "hard-core" else self.mean(high)
            return Piece(min(bends, default=None), shift=2 * change)
        curvature = min(Fraction(self.most**2, 4), 2 * self.most * self.mean(high))
        return Piece(min([*bends, (high - low) ** 2 / (low * high) * curvature / 2]))
