"""The method `interval`: bounds at knots, and between them; it follows docs/intervals.md."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from operator import le
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker import theorem as words
from blockcoupling.checker.claim import FIELDS, Claim, read_claim, read_fields, require_verdict
from blockcoupling.checker.criteria import read_criterion
from blockcoupling.checker.criteria.base import Bounds, Criterion
from blockcoupling.checker.estimates import announce
from blockcoupling.checker.model import read_model
from blockcoupling.checker.reading import exact_text, limit, require
from blockcoupling.checker.result import CheckResult, Run, established
from blockcoupling.checker.single import establish
from blockcoupling.checker.statement import View

MAX_KNOTS = 10_000


@dataclass(frozen=True)
class Range:
    hard_core: bool
    low: Fraction
    high: Fraction
    criterion: Criterion

    def at(self, lam: Fraction) -> dict[str, Any]:
        """The stated problem, with the family's model at `lam`."""
        require(self.low <= lam <= self.high, "a lambda lies outside the range")
        problem = self.criterion.problem
        text, spins = exact_text(lam), range(problem.model.q)
        model = {"interaction": [["1", "1"], ["1", "0"]], "activity": ["1", text]}
        if not self.hard_core:
            model = {"interaction": [[text if s == t else "1" for t in spins] for s in spins]}
        return problem.stated | {"model": problem.stated["model"] | model}

    def is_at(self, lam: Fraction, other: Criterion) -> bool:
        due, given = self.at(lam), other.problem
        same_model = read_model(due["model"]) == replace(given.model, listed=())
        return same_model and given.stated | {"model": due["model"]} == due

    def constants(self, block: View, lam: Fraction) -> tuple[int, Fraction]:
        """K, at least the power H of lambda in a weight; m, at least its mean up to `lam`."""
        if self.hard_core:
            matched: set[int] = set()
            for i, near in enumerate(block.neighbours):
                for j in near:
                    if i < j and not matched & {i, j}:
                        matched |= {i, j}
            return len(block.sites) - len(matched) // 2, len(block.sites) * lam / (1 + lam)
        problem, h, most = block.problem, block.problem.model.activity, block.edges
        spare = len(h) - max(len(problem.lattice.around(problem.sites[j])) for j in block.sites)
        if lam > 1 or spare < 1:
            return most, Fraction(most)
        return most, most * lam * max(h) / sum(sorted(h)[:spare])

    def peak(self, low: Fraction, high: Fraction) -> Callable[..., Fraction]:
        """A sum's bound on a piece, from its bounds at the ends and its mass (Lemmas 3 to 5)."""
        constants = [self.constants(block, high) for block in self.criterion.problem.blocks]
        most, mean = max(k for k, _ in constants), max(m for _, m in constants)
        bends = []
        # Only Lemma 1 for the antiferromagnet makes the mean vanish at 0.
        is_frustrated = any(
            self.constants(b, Fraction(0))[1] for b in self.criterion.problem.blocks
        )
        if not self.hard_core and high <= 1 and not is_frustrated:
            rate = max(m / (k * high) for k, m in constants)
            bends.append(most**2 * rate * (max(rate, Fraction(1)) + 2 * rate) * (high - low) ** 2)
        if low > 0:
            curvature = min(Fraction(most * most, 4), 2 * most * mean)
            bends.append(curvature / 2 * (high - low) ** 2 / (low * high))
        shift = 2 * (high / (1 + high) if self.hard_core else mean)

        def bound(left: Fraction, right: Fraction, mass: Fraction) -> Fraction:
            peaks = [_parabola(left, right, bend * mass) for bend in bends]
            return min(peaks if low else [*peaks, left + shift * mass])

        return bound


def _parabola(left: Fraction, right: Fraction, bend: Fraction) -> Fraction:
    """The greatest of (1 - s) left + s right + s (1 - s) bend."""
    if not bend:
        return max(left, right)
    s = min(max(Fraction(1, 2) + (right - left) / (2 * bend), Fraction(0)), Fraction(1))
    return (1 - s) * left + s * right + s * (1 - s) * bend


def _read_range(document: dict[str, Any]) -> Range:
    fields = read.record(document["range"], "family from to", "the range")
    family = read.word(fields["family"], ("potts", "hard-core"), "the family")
    low, high = (read.number(fields[end], "an end of the range") for end in ("from", "to"))
    require(0 <= low < high, "the range does not rise from 0 or more")
    span = Range(family == "hard-core", low, high, read_criterion(document["problem"]))
    require(span.is_at(high, span.criterion), "the model is not the family's at the upper end")
    return span


def _knot_certificate(span: Range, point: dict[str, Any], knot: dict[str, Any]) -> dict[str, Any]:
    """The certificate for one model that a knot abbreviates. Its lower bound is 0."""
    upper = max(span.criterion.sums(span.criterion.read_bounds(knot["upper"], "an upper bound")))
    nothing = ["0"] * len(span.criterion.measures) if span.criterion.by_site else "0"
    point = {name: value for name, value in point.items() if name != "layouts"}
    return (
        point
        | {name: knot[name] for name in knot.keys() & {"layouts"}}
        | {
            "verdict": "certified" if upper < 1 else "inconclusive",
            "lower": "0",
            "upper": exact_text(upper),
            "cases": knot["cases"],
            "method": knot["method"],
            "problem": span.at(read.number(knot["lambda"], "a knot's lambda")),
            "positions": [
                entry | {"lower": nothing, "upper": row, "cuts": []}
                for entry, row in zip(point["positions"], knot["upper"], strict=True)
            ],
            "mixture": None,
            "potentials": [],
        }
    )


def _check_pieces(span: Range, knots: list[dict[str, Any]], upper: Fraction, rows: Bounds) -> None:
    """The bounds at the knots imply `upper`, and `rows` at the positions, on the whole range."""
    criterion = span.criterion
    masses = [
        [Fraction(sum(measure[j] for j in block.sites)) for measure in criterion.measures]
        for block in criterion.problem.blocks
        for _ in block.boundary
    ]

    def sums(bounds: Bounds) -> list[Fraction]:
        """Each form, then each single bound."""
        return criterion.sums(bounds) + [bound for row in bounds for bound in row]

    points = [
        (read.number(knot["lambda"], "a lambda"), criterion.read_bounds(knot["upper"], "a bound"))
        for knot in knots
    ]
    if span.hard_core and span.low == 0:
        points.insert(0, (span.low, [[Fraction(0)] * len(row) for row in rows]))
    require(
        points and (points[0][0], points[-1][0]) == (span.low, span.high),
        "the knots do not reach both ends of the range",
    )
    for (low, left), (high, right) in pairwise(points):
        require(low < high, "the knots are not in increasing order")
        peaks = list(map(span.peak(low, high), sums(left), sums(right), sums(masses)))
        where = f"does not follow between the knots {exact_text(low)} and {exact_text(high)}"
        forms, singles = len(criterion.forms), (bound for row in rows for bound in row)
        require(max(peaks[:forms]) <= upper, f"the upper bound {where}")
        require(all(map(le, peaks[forms:], singles)), f"a position's upper bound {where}")


def _read_hardest(span: Range, document: dict[str, Any]) -> tuple[Fraction, Claim]:
    """The certificate that gives the lower bound, with the fields that the top level repeats."""
    hardest = read.record(document["hardest"], "lambda certificate", "hardest")
    lam = read.number(hardest["lambda"], "the hardest lambda")
    claim = read_claim(hardest["certificate"])
    require(span.is_at(lam, claim.criterion), "the lower bound is for another problem")
    require(claim.document["format"] == document["format"], "the certificate mixes two formats")
    require(claim.upper is None, "the hardest lambda's certificate has an upper bound")
    for name in ("criterion", "lower", "weights"):
        require(document[name] == claim.document[name], f"{name} is not the hardest lambda's")
    positions = read.items(document["positions"], "positions", len(claim.document["positions"]))
    for entry, proved in zip(positions, claim.document["positions"], strict=True):
        read.record(entry, "boundary lower upper", "a position")
        read.integers(entry["boundary"], "a position's site")
        require(
            (entry["boundary"], entry["lower"]) == (proved["boundary"], proved["lower"]),
            "a position's site or lower bound is not the hardest lambda's",
        )
    return lam, claim


def _theorem(span: Range, lam: Fraction, hardest: Claim, upper: Fraction | None) -> str:
    ends = f"from {exact_text(span.low)} to {exact_text(span.high)}"
    if upper is None:
        theorem = hardest.criterion.theorem(hardest.lower, None)
        return f"The range of lambda {ends} contains {exact_text(lam)}. {theorem}"
    criterion, one = span.criterion, f"lambda = {exact_text(span.high)}"
    problems = criterion.describe().replace(one, f"any lambda {ends}", 1)
    follows = criterion.consequence(upper) if upper < 1 else "That does not prove mixing."
    return (
        f"For {problems}, {criterion.symbol} <= {words.rounded(upper, up=True)}; at lambda = "
        f"{exact_text(lam)}, {criterion.symbol} >= {words.rounded(hardest.lower, up=False)}. "
        f"{follows}"
    )


def check_interval(document: Any, run: Run) -> CheckResult:
    read_fields(document, f"{FIELDS} range knots hardest")
    span = _read_range(document)
    lam, hardest = _read_hardest(span, document)
    knots = read.items(document["knots"], "knots")
    limit(len(knots), MAX_KNOTS, "knots")
    for knot in knots:
        read.record(knot, "lambda method cases upper", "a knot", optional="layouts")
    cases = sum(read.integer(knot["cases"], "cases") for knot in knots or [hardest.document])
    require(read.integer(document["cases"], "cases") == cases, "the cases do not add up")

    upper, rows = None, [entry["upper"] for entry in document["positions"]]
    if document["upper"] is None:
        require(
            not knots and all(row is None for row in rows),
            "there is no upper bound, yet a knot or an upper bound at a position",
        )
    else:
        upper = read.number(document["upper"], "upper")
        _check_pieces(span, knots, upper, span.criterion.read_bounds(rows, "an upper bound"))
    require_verdict(document, hardest.lower, upper)

    chosen = knots
    if run.spot and knots:
        chosen = random.SystemRandom().sample(knots, min(run.spot, len(knots)))
        run = replace(run, spot=run.spot // len(chosen))
    if not knots:
        announce(hardest, run)
    for i, knot in enumerate(sorted(chosen, key=lambda knot: -knot["cases"])):
        try:
            claim = read_claim(_knot_certificate(span, hardest.document, knot))
            if i == 0:
                announce(claim, run, repeats=len(chosen))
            establish(claim, run)
        except read.Rejected as rejection:
            raise read.Rejected(f"at lambda = {knot['lambda']}, {rejection}") from None
    establish(hardest, run)

    evidence = f"The lower bound was recomputed exactly, at lambda = {exact_text(lam)}."
    if knots:
        evidence += (
            f" Couplings were checked at {len(chosen)} of {len(knots)} knots"
            f"{', in part' if run.spot else f', for {cases:,} cases'}, with any witnesses streamed "
            "from the prover, untrusted. The bounds between knots were recomputed exactly."
        )
    return established(document, _theorem(span, lam, hardest, upper), evidence)
