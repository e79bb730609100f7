"""Recomputes every knot of every box, and states the theorem."""

import random
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from blockcoupling.checker import theorem as words
from blockcoupling.checker.estimates import announce_seconds
from blockcoupling.checker.extremes.claim import HEXAGONAL, Box, Claim, Orders, Weights, read_claim
from blockcoupling.checker.extremes.exact import exact_sums, steps
from blockcoupling.checker.extremes.gaps import Pair, Sums, gap_at, gap_between
from blockcoupling.checker.extremes.rows import row_sums
from blockcoupling.checker.extremes.strip import ring_entries, strip_of
from blockcoupling.checker.model import read_model
from blockcoupling.checker.reading import Rejected, exact_text, limit, number, require
from blockcoupling.checker.result import CheckResult, Run, established
from blockcoupling.runner import Job

REVISION = 1
MAX_EXACT_WORK = 2 * 10**7


def pairs_of(box: Box, weights: Weights, orders: Orders) -> list[Pair]:
    """For each centre, the sums under the top boundary of the orders, and of their reverse."""
    reverse = replace(orders, spins=orders.spins[::-1])
    if box.ring is None:
        return [
            (exact_sums(box, weights, orders, kind), exact_sums(box, weights, reverse, kind))
            for kind in range(box.lattice.cell_size)
        ]
    ring, centre = box.ring, (box.columns - 1) // 2

    def under_top(even: tuple[int, ...], *columns: int) -> list[Sums]:
        odd = even[::-1] if orders.alternate else even
        ranks = {c: np.argsort(odd if (box.sides[0] // 2 + c) % 2 else even) for c in columns}
        return row_sums(strip_of(box, weights, (even[-1], odd[-1])), ring, box.accuracy, ranks)

    if orders.alternate and box.columns % 2 == 0:  # the mirror reverses every order
        top, beside = under_top(orders.spins, centre, centre + 1)
        return [(top, beside)]
    (top,) = under_top(orders.spins, centre)
    image = dict(zip(orders.spins, reverse.spins, strict=True))
    matrix, activity = weights.interaction, weights.activity
    if all(
        activity[s] == activity[image[s]] and matrix[s][t] == matrix[image[s]][image[t]]
        for s in image
        for t in image
    ):
        return [(top, top)]
    return [(top, under_top(reverse.spins, centre)[0])]


@dataclass(frozen=True)
class Work:
    """A shard is one knot of one box."""

    orders: Orders
    knots: list[tuple[Box, Weights]]

    def __call__(self, shard: int) -> Any:
        try:
            pairs = pairs_of(*self.knots[shard], self.orders)
        except Rejected as rejection:
            return str(rejection)
        return [
            [[*map(exact_text, (s.total, s.height, s.accuracy)), s.exponent] for s in pair]
            for pair in pairs
        ]


def _read_pairs(result: Any) -> list[Pair]:
    require(not isinstance(result, str), result)

    def sums(total: str, height: str, accuracy: str, exponent: int) -> Sums:
        return Sums(number(total, "Z"), number(height, "a mean"), number(accuracy, "e"), exponent)

    return [(sums(*top), sums(*bottom)) for top, bottom in result]


def _seconds(box: Box, weights: Weights) -> float:
    """About the time for one knot. A box past a limit is refused here."""
    q, rows = len(weights.activity), box.sides[0]
    if box.ring is None:
        work = sum(q ** len(waiting) for _, waiting in steps(box))
        limit(work, MAX_EXACT_WORK, "entries in the sum over an exact box")
        digits = max(len(exact_text(x)) for x in (*weights.activity, *sum(weights.interaction, ())))
        return 1e-6 * box.lattice.cell_size * work * (1 + len(box.sites) * digits**2 / 1000)
    a_site = 1e-4 * (q - 1) ** 3 * (1 + (rows / 130) ** 2)
    return box.columns * (rows / 2 * a_site + 1e-8 * ring_entries(weights, box.ring))


def _require_bounds(box: Box, q: int, knots: list[list[Pair]]) -> None:
    """The box's lower bound holds at a knot between its ends, and its upper bound throughout."""
    scale, where = box.boundary * (q - 1), f"for the {_sides(box)} box"
    first, last = map(box.knots.index, box.ends) if box.ends else (0, 0)
    brackets = [gap_at(pair) for pairs in knots[first : last + 1] for pair in pairs]
    lower, upper = (scale * max(side) for side in zip(*brackets, strict=True))
    require(box.lower <= lower, f"the lower bound does not follow {where}")
    require(upper <= box.upper, f"the upper bound does not follow {where}")
    for piece in range(first, last):
        start, stop = map(exact_text, box.knots[piece : piece + 2])
        for pairs in zip(*knots, strict=True):
            require(
                scale * gap_between(box.knots, pairs, piece) <= box.upper,
                f"the upper bound does not follow between the knots {start} and {stop}",
            )


def _sides(box: Box) -> str:
    return "x".join(map(str, box.sides))


def _describe(box: Box) -> str:
    text = f"{_sides(box)} cells" if box.lattice.cell_size > 1 else _sides(box)
    if box.ring and box.lattice == HEXAGONAL:
        text = f"{box.sides[0]} rows of {box.columns} sites, drawn as bricks"
    return text + " from {} to {}".format(*map(exact_text, box.ends)) if box.ends else text


def _theorem(claim: Claim, document: dict[str, Any]) -> str:
    boxes, q = claim.boxes, len(claim.weights.activity)
    model = words.describe_model(read_model(document["problem"]["model"]))
    if claim.family:
        low, high = exact_text(boxes[0].ends[0]), exact_text(boxes[-1].ends[1])
        model = model.replace(f"lambda = {high}", f"any lambda from {low} to {high}", 1)
    lower = words.rounded(max(box.lower for box in boxes), up=False)
    upper = words.rounded(max(box.upper for box in boxes) or Fraction(1, 10**6), up=True)
    opening = (
        f"For {model} on {words.describe_lattice(boxes[0].lattice)}, with a box around each site "
        f"({'; '.join(map(_describe, boxes))}), {lower} <= the greatest kappa <= {upper}."
    )
    if document["verdict"] == "inconclusive":
        return f"{opening} That decides neither the extremes criterion nor mixing."
    if document["verdict"] == "refuted":
        return f"{opening} So the extremes criterion fails for such a box. Larger ones may meet it."
    size = "n" if q == 2 else f"{q - 1} n"
    even = " and which is bipartite" if claim.orders.alternate else ""
    return (
        f"{opening} So the infinite lattice has one Gibbs measure. On every torus of n sites on "
        f"which no box with its boundary wraps{even}, a heat-bath scan of all the boxes, in any "
        "fixed order, mixes to within eps of the Gibbs distribution, from any start, in at most "
        f"ceil(ln({size}/eps) / ln(1/{upper})) scans."
    )


def check_extremes(document: Any, run: Run) -> CheckResult:
    claim = read_claim(document)
    places = [(box, lam) for box in claim.boxes for lam in box.knots or [None]]
    chosen = list(range(len(places)))
    if run.spot:
        chosen = random.SystemRandom().sample(chosen, min(run.spot, len(chosen)))
    places = [places[index] for index in chosen]
    knots = [(box, claim.weights_at(lam)) for box, lam in places]
    announce_seconds(sum(_seconds(*knot) for knot in knots), run)
    stated = [document[name] for name in ("problem", "range", "orders", "boxes")]
    key = ["check extremes", REVISION, stated, chosen]
    job = Job("checking boxes", key, Work(claim.orders, knots), len(knots), len(knots))
    results = list(map(_read_pairs, run.runner.results(job)))

    q, evidence = len(claim.weights.activity), f"The gap was recomputed at {len(knots)} value(s)."
    if run.spot and claim.family:
        for (box, lam), pairs in zip(places, results, strict=True):
            if lam is not None and box.ends[0] <= lam <= box.ends[1]:
                _require_bounds(replace(box, ends=(), lower=Fraction(0)), q, [pairs])
    else:
        remaining = iter(results)
        for box in claim.boxes:
            _require_bounds(box, q, [next(remaining) for _ in box.knots or [None]])
    if any(box.ring for box in claim.boxes):
        evidence += (
            " For large boxes, states were streamed from the prover, untrusted; their residuals "
            "and all rounding were bounded here."
        )
    return established(document, _theorem(claim, document), evidence)
