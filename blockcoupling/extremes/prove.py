"""Brackets kappa for one model, or for each stretch of a range."""

import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from blockcoupling.certificate import records
from blockcoupling.certificate.extremes import BoxRecord, ExtremesClaim, ExtremesResult
from blockcoupling.certificate.interval import LambdaRange, RangeRecord
from blockcoupling.criteria import EXTREMES
from blockcoupling.errors import InputError
from blockcoupling.extremes.box import Box, Factors, Knot, gap_bracket
from blockcoupling.extremes.choice import Chooser, Question, Stretch
from blockcoupling.extremes.exact import exact_knot
from blockcoupling.extremes.interpolation import piece_bound
from blockcoupling.extremes.rows import rows_knot
from blockcoupling.machine import LONG_SECONDS, duration_text, require_memory, size_text
from blockcoupling.problem.block import Block, block_from
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.forms import verdict_of
from blockcoupling.problem.lattice import Lattice
from blockcoupling.problem.model import Model, require_model
from blockcoupling.problem.orders import Orders, find_orders
from blockcoupling.runner import Job, Runner

REVISION = 1
ESTIMATE_ACCURACY = Fraction(1, 50)
FINEST_ACCURACY = Fraction(1, 10**9)
ERROR_SHARE = Fraction(1, 100)  # of the goal, for each boundary
MAX_SPLITS = 12
MAX_KNOTS = 2000


@dataclass(frozen=True)
class Work:
    """A shard is the box under both boundaries, for one model."""

    box: Box
    orders: Orders
    accuracy: Fraction
    is_estimate: bool
    models: list[Factors]

    def __call__(self, shard: int) -> Any:
        stated = self.box, self.models[shard], self.orders
        if self.box.ring is None:
            return records.to_json(exact_knot(*stated))
        return records.to_json(rows_knot(*stated, float(self.accuracy), estimate=self.is_estimate))


def _unit_below(value: Fraction) -> Fraction:
    """The greatest power of ten that is at most `value`, and at most 1."""
    return next(unit for k in itertools.count() if (unit := Fraction(1, 10**k)) <= value)


def _padded(knot: Knot, accuracy: Fraction) -> Knot:
    """With a short accuracy in place of the proved one, whose last digits depend on the machine."""

    def short(proved: Fraction) -> Fraction:
        roomy = proved * Fraction(21, 20)
        if roomy <= accuracy:
            return accuracy
        return math.ceil(roomy / _unit_below(roomy)) * _unit_below(roomy)

    return tuple(
        (replace(top, accuracy=short(top.accuracy)), replace(low, accuracy=short(low.accuracy)))
        for top, low in knot
    )


class Prover:
    """Refuses bad input at once. `result` runs the proof, and `stretches` chooses its boxes."""

    def __init__(
        self,
        models: Model | LambdaRange,
        block: Block | str | None,
        lattice: Lattice,
        effort: Effort,
        runner: Runner,
    ) -> None:
        span = models if isinstance(models, LambdaRange) else None
        model = models.model(models.high) if isinstance(models, LambdaRange) else models
        require_model(model)
        if effort.method is not None:
            raise InputError("extremes couples only two boundaries, so it takes no method")
        if span and span.family == "potts" and not span.low:
            raise InputError("start the range above 0: at lambda = 0, the move is undefined")
        ends = [model, span.model(span.low)] if span and span.low else [model]
        orders = find_orders([end.interaction for end in ends], lattice)
        goal = max(Fraction(1) if effort.target is None else effort.target, FINEST_ACCURACY)
        self.question = Question(model, span, lattice, orders, goal, effort.exact)
        self.effort, self.runner = effort, runner
        self.chooser = Chooser(self.question, self._estimate)
        self.given = None if block is None else self.question.box(_sides(block, lattice))
        self.problem = {
            "criterion": EXTREMES,
            "model": records.model_json(model),
            "lattice": records.lattice_json(lattice),
            "boundary": "torus",
        }

    def _run(
        self, box: Box, lams: Sequence[Fraction | None], accuracy: Fraction, is_estimate: bool
    ) -> list[Knot]:
        work = Work(
            box, self.question.orders, accuracy, is_estimate, [*map(self.question.factors, lams)]
        )
        label = f"{'trying' if is_estimate else 'summing'} the {box} box"
        job = Job(label, [EXTREMES, REVISION, records.to_json(work)], work, len(lams), len(lams))
        return [records.from_json(result, Knot) for result in self.runner.results(job)]

    def _estimate(self, box: Box, lams: Sequence[Fraction | None]) -> list[Knot]:
        return self._run(box, lams, ESTIMATE_ACCURACY * min(Fraction(1), self.question.goal), True)

    def _knots(self, box: Box, lams: Sequence[Fraction | None], accuracy: Fraction) -> list[Knot]:
        workers = min(self.runner.workers, max(1, len(lams)))
        each, size = self.question.knot_cost(box)
        require_memory(workers * size, f"with {workers} worker(s), the {box} box")
        if (seconds := each * len(lams) / workers) >= LONG_SECONDS:
            self.runner.announce(
                f"The {box} box will take about {duration_text(seconds)}, and "
                f"{size_text(workers * size)} of memory."
            )
        return [_padded(knot, accuracy) for knot in self._run(box, lams, accuracy, False)]

    def stretches(self) -> list[Stretch]:
        span = self.question.span
        if span is None:
            return [Stretch(self.given or self.chooser.least_box(None))]
        if self.given:
            return [Stretch(self.given, (span.low, span.high))]
        return list(self.chooser.stretches(span.low, span.high))

    def _bracket(self, box: Box, knots: Sequence[Knot]) -> tuple[Fraction, Fraction]:
        lowers, uppers = zip(*map(gap_bracket, knots), strict=True)
        return self.question.scale(box) * max(lowers), self.question.scale(box) * max(uppers)

    def _at_ends(self, stretch: Stretch) -> tuple[Fraction, list[Knot]]:
        """An accuracy that leaves room below the goal, if one can, and the knots at the ends."""
        box, goal = stretch.box, self.question.goal
        share = ERROR_SHARE * min(Fraction(1), goal) / self.question.scale(box)
        accuracy = max(FINEST_ACCURACY, share // _unit_below(share) * _unit_below(share))
        if self.effort.exact:
            accuracy = FINEST_ACCURACY
        if box.ring is None:
            accuracy = Fraction(0)
        while True:
            knots = self._knots(box, stretch.ends or [None], accuracy)
            lower, upper = self._bracket(box, knots)
            # Interpolation multiplies the errors at the knots.
            needed = upper + 4 * (upper - lower) if stretch.ends else upper
            can_improve = all(
                top.accuracy == accuracy > FINEST_ACCURACY for ((top, _), *_) in knots
            )
            if not (can_improve and lower < goal <= needed):
                return accuracy, knots
            accuracy = max(FINEST_ACCURACY, accuracy / 20)

    def _cover(self, stretch: Stretch, accuracy: Fraction, knots: dict[Fraction, Knot]) -> Fraction:
        """Adds knots until they vouch for all between the ends. Returns the bound there."""
        (low, high), box, goal = stretch.ends, stretch.box, self.question.goal
        wanted = [lam for lam in self.chooser.knots(stretch) if lam not in knots]
        for _ in range(MAX_SPLITS):
            knots.update(zip(wanted, self._knots(box, wanted, accuracy), strict=True))
            lams, in_order = zip(*sorted(knots.items()), strict=True)
            first, last = lams.index(low), lams.index(high)
            _, worst = self._bracket(box, in_order[first : last + 1])
            pieces = range(first, last)
            bounds = {i: self.question.scale(box) * piece_bound(lams, in_order, i) for i in pieces}
            upper, enough = max(worst, *bounds.values()), (worst + 3 * goal) / 4
            wanted = [(lams[i] + lams[i + 1]) / 2 for i in pieces if bounds[i] > enough]
            if worst >= goal or not wanted or len(knots) + len(wanted) > MAX_KNOTS:
                break
        return Fraction(upper)

    def _record(self, stretch: Stretch) -> BoxRecord:
        box, goal = stretch.box, self.question.goal
        accuracy, ends = self._at_ends(stretch)
        lower, upper = self._bracket(box, ends)
        knots = dict(zip(stretch.ends, ends, strict=False))
        if stretch.ends:
            is_open, upper = upper < goal, Fraction(self.question.scale(box))  # no gap exceeds that
            if is_open:
                upper = self._cover(stretch, accuracy, knots)
            low, high = stretch.ends
            lower, _ = self._bracket(box, [knots[lam] for lam in knots if low <= lam <= high])
        if box.ring or stretch.ends:
            units = [Fraction(1, 1000), accuracy * box.boundary, abs(goal - upper) / 8]
            unit = _unit_below(min(filter(None, units)))
            lower, upper = lower // unit * unit, (upper // unit + 1) * unit
        lams = tuple(sorted(knots))
        return BoxRecord(box.sides, box.ring, accuracy, stretch.ends, lams, lower, upper)

    def claim(self, boxes: Sequence[BoxRecord]) -> ExtremesClaim:
        lower, upper = max(box.lower for box in boxes), max(box.upper for box in boxes)
        kinds, span = self.question.lattice.cell_size, self.question.span
        return ExtremesClaim(
            format=records.FORMAT,
            verdict=verdict_of(lower, upper),
            criterion=EXTREMES,
            lower=lower,
            upper=upper,
            weights=(),
            cases=sum(2 * (1 if box.ring else kinds) * max(1, len(box.knots)) for box in boxes),
            method=EXTREMES,
            options=self.effort,
            problem=self.problem,
            positions=(),
            range=RangeRecord(span.family, span.low, span.high) if span else None,
            orders=self.question.orders,
            boxes=tuple(boxes),
        )

    @property
    def summary(self) -> str:
        subject = (self.question.span or self.question.model).description
        return f"{subject} on {self.question.lattice.description}, extremes criterion"

    def result(self) -> ExtremesResult:
        identity = json.dumps([self.problem, self.summary, str(self.given)])
        with self.runner.session(identity, f"verify {self.summary}"):
            claim = self.claim([self._record(stretch) for stretch in self.stretches()])
        notes = []
        if claim.upper and claim.upper > self.question.goal:
            notes.append(self.chooser.failure)
            if claim.lower < self.question.goal:
                notes.append("Rounding errors, or the limit on knots, keep the bracket this wide.")
        if self.effort.exact and claim.lower != claim.upper:
            notes.append("Only a small box, for one model, has an exact value.")
        return ExtremesResult(claim, " ".join(notes).strip())


def _sides(given: Block | str, lattice: Lattice) -> tuple[int, ...]:
    block = block_from(given, lattice)
    if len(block.sides) != lattice.dimension:
        example = "x".join("9" * lattice.dimension)
        raise InputError(
            f"extremes takes a box, written like {example} on this lattice, not {block}"
        )
    return block.sides
