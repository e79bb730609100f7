"""Chooses boxes, rings and knots, from estimates. Nothing here is part of a proof."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from blockcoupling.certificate.interval import LambdaRange
from blockcoupling.errors import InputError
from blockcoupling.extremes.box import Box, Factors, Knot
from blockcoupling.extremes.exact import MAX_WORK, exact_work
from blockcoupling.extremes.interpolation import WINDOWS, log_total
from blockcoupling.extremes.rows import is_one_sided
from blockcoupling.extremes.strip import MAX_SIDE, path_count, ring_entries, ring_fits
from blockcoupling.problem.lattice import LATTICES, Lattice
from blockcoupling.problem.model import Model
from blockcoupling.problem.numbers import round_up
from blockcoupling.problem.orders import Orders

QUICK_WORK = 10**5
SCIPY_BYTES = 40 << 20
MAX_RING_ENTRIES = 2**25
AIM = Fraction(7, 10)  # of the goal: the rest is room for errors, and for what lies between knots
SAMPLE_SIDE = 63
CRITICAL_DECAY = 0.69  # over one side's length; at a critical point it is about 0.84
OVERHANG = WINDOWS[-1] // 2 - 1


@dataclass(frozen=True)
class Question:
    """Is kappa below `goal` for the model, or for all models of `span`?"""

    model: Model
    span: LambdaRange | None
    lattice: Lattice
    orders: Orders
    goal: Fraction
    exact: bool

    def factors(self, lam: Fraction | None) -> Factors:
        if self.span is None or lam is None:
            return Factors(self.model.interaction, self.model.activity)
        model = self.span.model(lam or Fraction(1))
        # At 0, only the empty spin of a lattice gas is left.
        activity = model.activity if lam else (Fraction(1), *[Fraction(0)] * (model.q - 1))
        return Factors(model.interaction, activity)

    @property
    def has_rows(self) -> bool:
        return self.lattice in (LATTICES["square"], LATTICES["hexagonal"])

    def is_small(self, sides: tuple[int, ...]) -> bool:
        by_rows = self.has_rows and sides[0] % 2 == 1 and not self.exact
        work = exact_work(Box(self.lattice, sides), self.model.q)
        return work <= (QUICK_WORK if by_rows else MAX_WORK)

    def box(self, sides: tuple[int, ...]) -> Box:
        box = Box(self.lattice, sides)
        if self.is_small(sides):
            return box
        refusal = f"the {box} box is past the limit for an exact sum, and a larger box needs "
        if not self.has_rows:
            raise InputError(refusal + "the square or the hexagonal lattice")
        if sides[0] % 2 == 0:
            raise InputError(refusal + "an odd number of rows")
        if max(sides[0], box.columns) > MAX_SIDE:
            raise InputError(f"the {box} box is past the limit of {MAX_SIDE} sites along a side")
        return Box(self.lattice, sides, self._ring(sides[0]))

    def _ring(self, rows: int) -> int:
        """The longest ring that takes less time than the rows do."""
        allowed = path_count(self.model.interaction, 2)
        most = min(MAX_RING_ENTRIES, max(4096, rows**3 * allowed**2 // 144))
        ends = (self.span.low or self.span.high, self.span.high) if self.span else (None,)
        ring = 2
        while ring_entries(self.model.interaction, ring + 2) <= most and all(
            ring_fits(self.factors(lam), ring + 2, spare=4) for lam in ends
        ):
            ring += 2
        return ring

    def round_box(self, side: int) -> Box | None:
        """About as wide as it is high. With an even width, one boundary may mirror the other."""
        cube = (side,) * self.lattice.dimension
        if self.is_small(cube):
            return self.box(cube)
        if not self.has_rows or side >= MAX_SIDE:
            return None
        if self.lattice.cell_size > 1:
            bricks = self.box((side, math.ceil(side / math.sqrt(12))))
            return bricks if bricks.ring else self.round_box(side + 2)
        return self.box((side, side + 1) if self.orders.alternate else cube)

    def knot_cost(self, box: Box) -> tuple[float, float]:
        """Seconds and bytes, fitted to runs on one core of a recent processor."""
        model = self.model
        if box.ring is None:
            return 4e-7 * box.lattice.cell_size * exact_work(box, model.q), 0
        rows, entries = box.sides[0], ring_entries(model.interaction, box.ring)
        width = path_count(model.interaction, 2) * (8 + rows / 16)
        a_site = 6e-5 + 1e-8 * width**2 + 2e-10 * width**3
        boundaries = 1 if is_one_sided(box, self.factors(None), self.orders) else 2
        seconds = boundaries * box.columns * (rows / 2 * a_site + 1.5e-8 * entries)
        return seconds, SCIPY_BYTES + max(32 * entries, 80 * box.columns * width**2)

    def scale(self, box: Box) -> int:
        """Kappa, over the gap as a share of the top rank."""
        return box.boundary * (self.model.q - 1)


@dataclass(frozen=True)
class Stretch:
    """A box and the part of the range that it serves. One model has no `ends`."""

    box: Box
    ends: tuple[Fraction, ...] = ()


class Chooser:
    def __init__(
        self,
        question: Question,
        estimate: Callable[[Box, Sequence[Fraction | None]], list[Knot]],
    ) -> None:
        self.question, self.estimate = question, estimate
        self.largest_tried = MAX_SIDE  # a plan extrapolates from small boxes
        self.failure = ""
        self.least_box = cache(self._least_box)

    def _least_box(self, lam: Fraction | None) -> Box:
        """About the least box that leaves room below the goal. Failing that, the best one seen."""
        question, side = self.question, 1
        aim, kappas = float(AIM * question.goal), dict[Box, float]()
        while box := question.round_box(side):
            if box in kappas:
                return box
            (knot,) = self.estimate(box, [lam])
            gap = max(float(top.height - bottom.height) for top, bottom in knot)
            side, kappas[box] = box.sides[0], question.scale(box) * max(gap, 1e-30)
            large = [(tried.sides[0], kappa) for tried, kappa in kappas.items() if tried.ring]
            if len(large) < 2:
                if kappas[box] <= aim:
                    return box
                side = 2 * side + 1 if large else side + 2
                continue
            # The gap decays exponentially, and at first more slowly than in the end.
            (before, kappa_before), (_, kappa) = large[-2:]
            decay = min(1.0, (kappa / side * before / kappa_before) ** (1 / (side - before)))
            sides = range(large[0][0] + 2, MAX_SIDE, 2)
            needed = next((n for n in sides if kappa * n / side * decay ** (n - side) <= aim), None)
            is_critical = side >= SAMPLE_SIDE and decay**side > CRITICAL_DECAY
            if needed is None and (is_critical or 2 * side >= MAX_SIDE):
                break
            is_near = needed and abs(needed - side) <= side // 7
            side = min(needed or MAX_SIDE, 2 * side + 1)
            if needed and (is_near or side > self.largest_tried):
                return question.round_box(needed) or box
        if not kappas:
            raise InputError("even one cell of this lattice is past the limit for an exact sum")
        last = list(kappas)[-1]
        self.failure = f"Up to the {last} box, the gap decays too slowly for any within the limits."
        return min(kappas, key=kappas.__getitem__)

    def stretches(self, low: Fraction, high: Fraction) -> Iterator[Stretch]:
        """Halves a stretch while one end can do with a much smaller box than the other."""
        small, large = sorted(map(self.least_box, (low or high / 1000, high)), key=lambda b: b.size)
        if self.failure:
            ends = [self.least_box(end) for end in (high, low) if end]
            yield Stretch(max(ends, key=lambda box: box.size), (low, high))
        elif large.ring is None or (low and large.size <= 3 * small.size):
            yield Stretch(large, (low, high))
        else:
            places = math.ceil(math.log10(8 / (high - low)))
            middle = round_up((low + high) / 2, places)
            yield from self.stretches(low, middle)
            yield from self.stretches(middle, high)

    def knots(self, stretch: Stretch) -> list[Fraction]:
        """Evenly spaced, by the spread of lambda's power in the box, and a few beyond each end."""
        (low, high), box = stretch.ends, stretch.box
        sample = box
        if box.ring and box.sides[0] > SAMPLE_SIDE:
            sample = self.question.round_box(SAMPLE_SIDE) or box
        middle, ratio = (low + high) / 2, Fraction(21, 20)
        around = self.estimate(sample, [middle / ratio, middle, middle * ratio])
        below, at, above = (log_total(knot[0][0]) for knot in around)
        variance = (below - 2 * at + above) / math.log(ratio) ** 2 * box.size / sample.size
        # Eight nodes are off by about (spread * step)^8 / 8.
        share = float(self.question.goal) / self.question.scale(box)
        step = (share / 2) ** (1 / 8) / math.sqrt(max(variance, 1.0))
        count = min(1000, math.ceil((high - low) / middle / step))
        lams = (
            low + (high - low) * Fraction(k, count) for k in range(-OVERHANG, count + OVERHANG + 1)
        )
        return [lam for lam in lams if low / 2 <= lam <= 2 * high]
