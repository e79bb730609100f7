"""What a proof would need, from the decay of the gap in small boxes."""

from dataclasses import dataclass
from fractions import Fraction

from blockcoupling.certificate.extremes import BoxRecord, ExtremesResult
from blockcoupling.extremes.prove import Prover

LARGEST_TRIED = 255


@dataclass(frozen=True)
class Forecast:
    """`outline` has the boxes and knots, and no bounds. `table_bytes` is for each worker."""

    outline: ExtremesResult
    seconds: float
    table_bytes: int


def forecast(prover: Prover, workers: int) -> Forecast:
    prover.chooser.largest_tried = LARGEST_TRIED
    boxes, seconds, most, unknown = [], 0.0, 0.0, Fraction(0)
    for stretch in prover.stretches():
        box, knots = stretch.box, prover.chooser.knots(stretch) if stretch.ends else []
        each, size = prover.question.knot_cost(box)
        search = 0 if prover.given else 1 / 3
        seconds += each * (search + max(1, len(knots) / workers))
        most = max(most, size)
        boxes.append(
            BoxRecord(box.sides, box.ring, unknown, stretch.ends, (*knots,), unknown, unknown)
        )
    return Forecast(ExtremesResult(prover.claim(boxes)), seconds, int(most))
