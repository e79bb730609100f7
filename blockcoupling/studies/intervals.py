"""Certifies a whole range of lambda, by splitting it until the knots vouch for all between."""

import itertools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

from blockcoupling.certificate import records
from blockcoupling.certificate.extremes import ExtremesResult
from blockcoupling.certificate.interval import (
    GASES,
    NO_FAMILY,
    Hardest,
    IntervalClaim,
    IntervalResult,
    Knot,
    LambdaRange,
    RangeRecord,
)
from blockcoupling.certificate.result import BlockResult
from blockcoupling.criteria import EXTREMES
from blockcoupling.criteria.problem import Problem
from blockcoupling.errors import InputError
from blockcoupling.gibbs.undefined import UndefinedMoveError, require_defined
from blockcoupling.output import PathName
from blockcoupling.problem.block import Block
from blockcoupling.problem.effort import Effort, effort_for
from blockcoupling.problem.forms import Bounds, verdict_of
from blockcoupling.problem.named import model_from_name, standard_name
from blockcoupling.problem.numbers import MAX_DIGITS, Number, exact_text, round_up, short_text
from blockcoupling.problem.schedule_input import Vector, Vectors
from blockcoupling.prover.prove import prove
from blockcoupling.prover.request import LatticeLike, Request, Weights, posed
from blockcoupling.prover.search import Search
from blockcoupling.runner import Runner, running
from blockcoupling.studies.perturbation import Perturbation
from blockcoupling.studies.ranges import ends_of, geometric_middle, short_near

MAX_KNOTS = 2000
# Narrower than this share of lambda, a piece adds next to nothing to the bounds at its knots.
NARROWEST = Fraction(1, 10**15)
SMALLEST_KNOT = Fraction(1, 10 ** (MAX_DIGITS - 20))
# Shares of the room between the worst knot and 1: for what lies between knots, and for rounding.
BETWEEN = Fraction(1, 16)
NEGLIGIBLE = Fraction(1, 10**4)
# By default the bracket may take this share of the way from its lower end to 1, before rounding.
OF_BRACKET = Fraction(1, 4) - NEGLIGIBLE
PROBES = 16
NOTHING_OPEN = Search(weights=False, schedule=False)
LOWER_ONLY = Effort(target=Fraction(0))


def verify_interval(
    model: str,
    lam: str | Sequence[Number],
    block: Block | str | None = None,
    *,
    q: int | None = None,
    field: Number | None = None,
    criterion: str = "influence",
    weights: Weights = None,
    lattice: LatticeLike = "square",
    boundary: str = "torus",
    periods: Vectors | None = None,
    shift: Vector | None = None,
    schedule: PathName | None = None,
    exact: bool = False,
    target: Number | None = None,
    method: str | None = None,
    workers: int | None = None,
    runner: Runner | None = None,
) -> IntervalResult | ExtremesResult:
    """Prove that a criterion is below 1 for every lambda in a range, or find one where it is not.

    Parameters
    ----------
    model
        `potts`, `ising` or `hard-core`; with the criterion `extremes`, also `widom-rowlinson`.
    lam
        `"A..B"`, or a pair.
    q, field
        As for `potts`. The other parameters are those of `verify`, and one set of weights serves
        the whole range.

    Examples
    --------
    >>> bc.verify_interval("hard-core", "0..1/2", "2x2", criterion="random").verdict
    'certified'
    """
    span, effort = lambda_range(model, lam, q, field), effort_for(exact, target, method)
    request = Request(criterion, weights, lattice, boundary, periods, shift, schedule)
    with running(runner, workers) as active:
        if criterion == EXTREMES:
            return request.extremes(span, block, effort, active).result()
        problem, search = request.stated(span.model(span.high), block)
        return prove_interval(span, problem, search, effort, active)


def prove_interval(
    span: LambdaRange, problem: Problem, search: Search, effort: Effort, runner: Runner
) -> IntervalResult:
    if span.family == "widom-rowlinson":
        raise InputError("a range of the Widom-Rowlinson model needs the criterion extremes")
    if span.family == "potts":
        try:
            require_defined(problem.with_model(span.model(span.low)).task)
        except UndefinedMoveError as error:
            raise UndefinedMoveError(f"start the range above 0: at lambda = 0, {error}") from None

    def run(lam: Fraction, effort: Effort) -> BlockResult:
        runner.note(f"lambda = {short_text(lam)}")
        with posed(
            "verify", problem.with_model(span.model(lam)), NOTHING_OPEN, effort, runner
        ) as knot:
            return prove(knot, effort, runner)

    identity = json.dumps(["interval", repr(span), records.problem_json(problem), search.weights])
    with runner.session(identity, f"verify {problem.summary(span.description)}"):
        # Lower bounds are cheap, and the ends are where a criterion most often fails.
        ends = [end for end in (span.high, span.low) if end or span.family == "potts"]
        ends.sort(key=lambda end: -run(end, LOWER_ONLY).lower)
        hardest = search(problem.with_model(span.model(ends[0])), effort)
        problem = hardest.with_model(problem.task.model)
        return _Subdivision(span, problem, effort, run).result(ends)


def lambda_range(
    name: str, lam: str | Sequence[Number], q: int | None = None, field: Number | None = None
) -> LambdaRange:
    """The models that `verify_interval` covers with these arguments, for `plan`.

    >>> bc.lambda_range("hard-core", "0..3").description
    'the hard-core model with any lambda from 0 to 3'
    """
    known = standard_name(name) if isinstance(name, str) else None
    if known is None or known == "colourings":
        raise InputError(NO_FAMILY)
    model = model_from_name(name, q, 1, field)
    if model.q < 2:
        raise InputError("a model with one spin has nothing to mix; q must be at least 2")
    family = known if known in GASES else "potts"
    return LambdaRange(family, *ends_of(lam, "lambda"), model.q, model.activity[1])


@dataclass(frozen=True)
class _Envelope:
    """Upper bounds for every lambda of the range, which follow from those at the knots."""

    upper: Fraction
    by_position: Bounds


class _Subdivision:
    """Splits the piece with the highest bound, so that a failure shows early."""

    def __init__(
        self,
        span: LambdaRange,
        problem: Problem,
        effort: Effort,
        run: Callable[[Fraction, Effort], BlockResult],
    ) -> None:
        self.span, self.problem, self.effort, self.run = span, problem, effort, run
        self.target = effort.target if effort.target is not None and effort.target < 1 else None
        self.perturbation = Perturbation(span, problem.task)
        self.masses = [sum(measure, Fraction(0)) for measure in problem.task.measures]
        whole = (tuple(self.masses),) * len(problem.task.geometry.boundary)
        self.form_masses = problem.forms.values(whole)
        self.knots: dict[Fraction, Knot] = {}
        # With no activity the block is empty whatever its boundary, so that end needs no knot.
        self.empty = ((Fraction(0),) * len(self.masses),) * len(whole)
        self.forms = {Fraction(0): problem.forms.values(self.empty)}
        self.bounds: dict[Fraction, Bounds] = {Fraction(0): self.empty}
        self.top = Fraction(0)
        self.hardest: tuple[Fraction, BlockResult] | None = None
        self.peak = cache(self._peak)

    def result(self, ends: list[Fraction]) -> IntervalResult:
        failed = next((end for end in ends if not self._add_knot(end)), None)
        pieces = [(self.span.low, self.span.high)]
        note = ""
        if failed is None and self.span.low == 0 and not self.perturbation.reaches_zero:
            note = "No bound reaches lambda = 0 unless q exceeds the degree; start above 0."
        while failed is None and not note and (piece := self._worst(pieces)):
            low, high = piece
            if len(self.knots) >= MAX_KNOTS or high - low < max(NARROWEST * high, SMALLEST_KNOT):
                note = (
                    f"The subdivision stopped at {len(self.knots)} knots, with too little room "
                    f"between lambda = {short_text(low)} and {short_text(high)}."
                )
                break
            middle = geometric_middle(low, high) if low else short_near(high / 4, high / 32)
            failed = None if self._add_knot(middle) else middle
            pieces.remove(piece)
            pieces += [(low, middle), (middle, high)]
        envelope = self._envelope(pieces) if failed is None else None
        if envelope is None or envelope.upper >= 1:
            envelope = None if self._probe() else envelope
        assert self.hardest
        lam, hardest = self.hardest
        if hardest.lower >= 1:
            note = ""
        elif failed is not None:
            goal = "below 1" if self.target is None else f"within the target {self.target}"
            note = f"No bound {goal} was found at lambda = {short_text(failed)}."
        elif self.effort.exact and not note and envelope and hardest.lower < envelope.upper:
            note = "The bracket stays open: between knots, the criterion is only bounded."
        return IntervalResult(self._claim(lam, hardest, envelope), note)

    def _claim(
        self, lam: Fraction, hardest: BlockResult, envelope: _Envelope | None
    ) -> IntervalClaim:
        """`hardest`, the result at `lam`, gives the lower bound."""
        task, span = self.problem.task, self.span
        point = hardest.record.replace(
            verdict=verdict_of(hardest.lower, None),
            upper=None,
            method=None,
            layouts=(),
            positions=tuple(entry.replace(upper=None) for entry in hardest.record.positions),
        )
        assert isinstance(point, records.BlockClaim)
        positions = [records.Position(p.boundary, p.lower, None) for p in point.positions]
        upper, knots = None, []
        if envelope:
            upper, knots = envelope.upper, [self.knots[lam] for lam in sorted(self.knots)]
            rows = (records.written_bounds(task, row) for row in envelope.by_position)
            positions = [p.replace(upper=row) for p, row in zip(positions, rows, strict=True)]
        return IntervalClaim(
            format=records.FORMAT,
            verdict=verdict_of(hardest.lower, upper),
            criterion=hardest.criterion,
            lower=hardest.lower,
            upper=upper,
            weights=hardest.weights,
            cases=sum(knot.cases for knot in knots) or hardest.cases,
            method="interval",
            options=self.effort,
            problem=records.problem_json(self.problem),
            positions=tuple(positions),
            range=RangeRecord(span.family, span.low, span.high),
            knots=tuple(knots),
            hardest=Hardest(lam, point),
        )

    def _run(self, lam: Fraction, effort: Effort) -> BlockResult:
        result = self.run(lam, effort)
        if self.hardest is None or result.lower > self.hardest[1].lower:
            self.hardest = lam, result
        return result

    def _add_knot(self, lam: Fraction) -> bool:
        """Whether the criterion was proved low enough at `lam`."""
        result = self._run(lam, replace(self.effort, target=None))
        target = self.target
        if target is not None and result.lower <= target <= (result.upper or 0):
            result = self._run(lam, replace(self.effort, target=(result.lower + target) / 2))
        if result.upper is None or not self._suffices(result.upper):
            return False
        bounds = result.by_position("upper")
        room = self._ceiling - result.upper
        bounds = tuple(tuple(self._shortened(b, room) for b in row) for row in bounds)
        written = tuple(records.written_bounds(self.problem.task, row) for row in bounds)
        record = result.record
        assert isinstance(record, records.BlockClaim)
        self.knots[lam] = Knot(lam, str(record.method), result.cases, written, record.layouts)
        self.bounds[lam] = bounds
        self.forms[lam] = self.problem.forms.values(bounds)
        self.top = max(self.top, *self.forms[lam])
        return True

    @property
    def _ceiling(self) -> Fraction:
        return Fraction(1) if self.target is None else self.target

    def _suffices(self, bound: Fraction) -> bool:
        return bound < 1 and bound <= self._ceiling

    def _shortened(self, bound: Fraction, room: Fraction) -> Fraction:
        """Rounded up, to keep the file small, at the cost of a negligible share of `room`."""
        if self.effort.exact or room <= 0:
            return bound
        finest = (1 + max(self.form_masses) / min(self.masses)) / (room * NEGLIGIBLE)
        places = len(exact_text(int(finest)))
        return round_up(bound, places)

    def _peak(self, ends: tuple[Fraction, Fraction]) -> Fraction:
        left, right = (self.forms[end] for end in ends)
        return max(map(self.perturbation.piece(*ends).peak, left, right, self.form_masses))

    def _worst(self, pieces: list[tuple[Fraction, Fraction]]) -> tuple[Fraction, Fraction] | None:
        """The piece to split next, if any."""
        assert self.hardest
        lower = self.hardest[1].lower
        if self.target is not None:
            goal = self.target
        elif self.effort.exact:
            goal = self.top + (1 - self.top) * NEGLIGIBLE
        else:
            goal = max(lower + (1 - lower) * OF_BRACKET, self.top + (1 - self.top) * BETWEEN)
        piece = max(pieces, key=self.peak)
        return piece if self.peak(piece) > goal else None

    def _envelope(self, pieces: list[tuple[Fraction, Fraction]]) -> _Envelope:
        upper = max(map(self.peak, pieces))
        room = self._ceiling - upper
        by_position = list(map(list, self.empty))
        for ends in pieces:
            piece = self.perturbation.piece(*ends)
            left, right = (self.bounds[end] for end in ends)
            for (z, row), k in itertools.product(enumerate(by_position), range(len(self.masses))):
                row[k] = max(row[k], piece.peak(left[z][k], right[z][k], self.masses[k]))
        return _Envelope(
            self._shortened(upper, room),
            tuple(tuple(self._shortened(bound, room) for bound in row) for row in by_position),
        )

    def _probe(self) -> bool:
        """Whether some lambda refutes the criterion: one seen so far, or one of an even grid."""
        step = (self.span.high - self.span.low) / PROBES
        grid = (short_near(self.span.low + i * step, step / 4) for i in range(1, PROBES))
        assert self.hardest
        return self.hardest[1].lower >= 1 or any(
            self._run(lam, LOWER_ONLY).lower >= 1 for lam in grid
        )
