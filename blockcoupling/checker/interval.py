"""The method `interval`: bounds at knots, and between them; it follows docs/intervals.md."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker import theorem as words
from blockcoupling.checker.claim import VERDICTS, Claim, read_claim, read_fields
from blockcoupling.checker.reading import exact_text, limit, require
from blockcoupling.checker.result import CheckResult, Run, established
from blockcoupling.checker.single import establish
from blockcoupling.checker.statement import Bounds, Problem, read_problem

MAX_KNOTS = 10_000
FIELDS = (
    "format verdict criterion lower upper weights cases method problem "
    "range positions knots hardest"
)


@dataclass(frozen=True)
class Range:
    """`stated` is the file's problem, which has been read as `problem`."""

    hard_core: bool
    low: Fraction
    high: Fraction
    stated: dict[str, Any]
    problem: Problem

    def at(self, lam: Fraction) -> dict[str, Any]:
        """The stated problem, with the family's model at `lam`."""
        require(self.low <= lam <= self.high, "a lambda lies outside the range")
        text, spins = exact_text(lam), range(self.problem.q)
        model = {"interaction": [["1", "1"], ["1", "0"]], "activity": ["1", text]}
        if not self.hard_core:
            model = {"interaction": [[text if s == t else "1" for t in spins] for s in spins]}
        return self.stated | {"model": self.stated["model"] | model}

    @property
    def most(self) -> int:
        """K: at least H, the power of lambda in a configuration's weight."""
        problem = self.problem
        edges = sorted((i, j) for i, near in enumerate(problem.neighbours) for j in near if i < j)
        if not self.hard_core:
            return len(edges) + sum(map(len, problem.touched))
        matching: list[tuple[int, int]] = []
        for edge in edges:
            if not any(set(edge) & set(taken) for taken in matching):
                matching.append(edge)
        return len(problem.sites) - len(matching)

    def mean(self, lam: Fraction) -> Fraction:
        """m: at least the mean of H, at `lam` and below (Lemma 1)."""
        problem = self.problem
        if self.hard_core:
            return len(problem.sites) * lam / (1 + lam)
        spare = problem.q - max(len(problem.around(site)) for site in problem.sites)
        if lam > 1 or spare < 1:
            return Fraction(self.most)
        return self.most * lam * max(problem.activity) / sum(sorted(problem.activity)[:spare])

    def peak(self, low: Fraction, high: Fraction) -> Callable[..., Fraction]:
        """A sum's bound on a piece, from its bounds at the ends and its mass (Lemmas 3 and 4)."""
        if low == 0:
            shift = 2 * (high / (1 + high) if self.hard_core else self.mean(high))
            return lambda left, _, mass: left + shift * mass
        most = self.most
        curvature = min(Fraction(most * most, 4), 2 * most * self.mean(high))
        bend = curvature / 2 * (high - low) ** 2 / (low * high)

        def parabola(left: Fraction, right: Fraction, mass: Fraction) -> Fraction:
            if not bend * mass:
                return max(left, right)
            top = Fraction(1, 2) + (right - left) / (2 * bend * mass)
            s = min(max(top, Fraction(0)), Fraction(1))
            return (1 - s) * left + s * right + s * (1 - s) * bend * mass

        return parabola


def _read_range(document: dict[str, Any]) -> Range:
    fields = read.record(document["range"], "family from to", "the range")
    family = read.word(fields["family"], ("potts", "hard-core"), "the family")
    low, high = (read.number(fields[end], "an end of the range") for end in ("from", "to"))
    require(0 <= low < high, "the range does not rise from 0 or more")
    problem = read_problem(document["problem"])
    span = Range(family == "hard-core", low, high, document["problem"], problem)
    require(
        read_problem(span.at(high)) == problem,
        "the problem's model is not the family's at the upper end of the range",
    )
    return span


def _read_bounds(problem: Problem, rows: Any) -> Bounds:
    rows = read.items(rows, "the upper bounds at the positions", len(problem.boundary))
    if problem.criterion == "influence":
        return [read.numbers(row, "an upper bound", len(problem.sites)) for row in rows]
    return [(read.number(row, "an upper bound"),) for row in rows]


def _knot_certificate(span: Range, point: dict[str, Any], knot: dict[str, Any]) -> dict[str, Any]:
    """The certificate for one model that a knot abbreviates. Its lower bound is 0."""
    problem = span.problem
    upper = problem.criterion_of(_read_bounds(problem, knot["upper"]))
    nothing = ["0"] * len(problem.sites) if problem.criterion == "influence" else "0"
    return point | {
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


def _check_pieces(span: Range, knots: list[dict[str, Any]], upper: Fraction, rows: Bounds) -> None:
    """The bounds at the knots imply `upper`, and `rows` at the positions, on the whole range."""
    problem = span.problem
    masses = list(map(sum, problem.measures))
    points = [
        (read.number(knot["lambda"], "a knot's lambda"), _read_bounds(problem, knot["upper"]))
        for knot in knots
    ]
    if span.hard_core and span.low == 0:
        points.insert(0, (span.low, [[Fraction(0)] * len(masses)] * len(rows)))
    require(
        points and (points[0][0], points[-1][0]) == (span.low, span.high),
        "the knots do not reach both ends of the range",
    )
    for (low, left), (high, right) in pairwise(points):
        require(low < high, "the knots are not in increasing order")
        peak = span.peak(low, high)
        where = f"between the knots {exact_text(low)} and {exact_text(high)}"
        for form in problem.forms:
            sums = (
                sum((c * bounds[z][k] for (z, k), c in form.items()), Fraction(0))
                for bounds in (left, right, [masses] * len(rows))
            )
            require(peak(*sums) <= upper, f"the upper bound does not follow {where}")
        for z, row in enumerate(rows):
            require(
                all(peak(left[z][k], right[z][k], masses[k]) <= row[k] for k in range(len(row))),
                f"a position's upper bound does not follow {where}",
            )


def _read_hardest(span: Range, document: dict[str, Any]) -> tuple[Fraction, Claim]:
    """The certificate that gives the lower bound, with the fields that the top level repeats."""
    hardest = read.record(document["hardest"], "lambda certificate", "hardest")
    lam = read.number(hardest["lambda"], "the hardest lambda")
    claim = read_claim(hardest["certificate"])
    require(claim.problem == read_problem(span.at(lam)), "the lower bound is for another problem")
    require(claim.document["format"] == document["format"], "the certificate mixes two formats")
    require(claim.upper is None, "the hardest lambda's certificate has an upper bound")
    for name in ("criterion", "lower", "weights"):
        require(document[name] == claim.document[name], f"{name} is not the hardest lambda's")
    positions = read.items(document["positions"], "positions", len(span.problem.boundary))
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
        theorem = words.state_theorem(hardest.problem, hardest.lower, None)
        return f"The range of lambda {ends} contains {exact_text(lam)}. {theorem}"
    problem, symbol = span.problem, words.SYMBOLS[span.problem.criterion]
    one = f"lambda = {exact_text(span.high)}"
    models = words.describe_model(problem).replace(one, f"any lambda {ends}", 1)
    follows = words.consequence(problem, upper) if upper < 1 else "That does not prove mixing."
    return (
        f"For {models} on {words.describe_lattice(problem)}"
        f"{' with a free boundary' * problem.free}, and {words.describe_block(problem)}, "
        f"{symbol} <= {words.rounded(upper, up=True)}; at lambda = {exact_text(lam)}, "
        f"{symbol} >= {words.rounded(hardest.lower, up=False)}. {follows}"
    )


def check_interval(document: Any, run: Run) -> CheckResult:
    spot = run.spot
    read_fields(document, FIELDS)
    span = _read_range(document)
    lam, hardest = _read_hardest(span, document)
    knots = read.items(document["knots"], "knots")
    limit(len(knots), MAX_KNOTS, "knots")
    for knot in knots:
        read.record(knot, "lambda method cases upper", "a knot")
    cases = sum(read.integer(knot["cases"], "cases") for knot in knots) if knots else hardest.cases
    require(read.integer(document["cases"], "cases") == cases, "the cases do not add up")

    upper, rows = None, [entry["upper"] for entry in document["positions"]]
    if document["upper"] is None:
        require(
            not knots and all(row is None for row in rows),
            "there is no upper bound, yet a knot or an upper bound at a position",
        )
    else:
        upper = read.number(document["upper"], "upper")
        require(hardest.lower <= upper, "the upper bound is below the lower bound")
        _check_pieces(span, knots, upper, _read_bounds(span.problem, rows))
    verdict = read.word(document["verdict"], VERDICTS, "verdict")
    due = "certified" if upper is not None and upper < 1 else hardest.verdict
    require(verdict == due, f"the bounds give the verdict {due}, not {verdict}")

    chosen = knots if spot is None else random.SystemRandom().sample(knots, min(spot, len(knots)))
    shards = spot and max(1, spot // max(1, len(chosen)))
    # The knot with most cases goes first, and the time for all is estimated from it.
    for i, knot in enumerate(sorted(chosen, key=lambda knot: -knot["cases"])):
        certificate = _knot_certificate(span, hardest.document, knot)
        try:
            establish(certificate, run.runner, spot=shards, repeats=0 if i else len(chosen))
        except read.Rejected as rejection:
            raise read.Rejected(f"at lambda = {knot['lambda']}, {rejection}") from None
    establish(hardest.document, run.runner, repeats=0 if knots else 1)

    evidence = f"The lower bound was recomputed exactly, at lambda = {exact_text(lam)}."
    if knots:
        evidence += (
            f" Couplings were checked at {len(chosen)} of {len(knots)} knots"
            f"{', in part' if spot else f', for {cases:,} cases'}, with any witnesses streamed "
            "from the prover, untrusted. The bounds between knots were recomputed exactly."
        )
    return established(document, _theorem(span, lam, hardest, upper), evidence)
