"""What a proof would need, from the decay of the gap in small boxes."""

from dataclasses import dataclass
from fractions import Fraction

from blockcoupling.certificate.extremes import BoxRecord, ExtremesResult
from blockcoupling.extremes.box import Box
from blockcoupling.extremes.exact import exact_work
from blockcoupling.extremes.prove import Prover
from blockcoupling.extremes.rows import is_one_sided
from blockcoupling.extremes.strip import path_count, ring_entries

LARGEST_TRIED = 255
SCIPY_BYTES = 40 << 20


@dataclass(frozen=True)
class Forecast:
    """`outline` has the boxes and knots, and no bounds. `table_bytes` is for each worker."""

    outline: ExtremesResult
    seconds: float
    table_bytes: int


def _knot_cost(prover: Prover, box: Box) -> tuple[float, float]:
    """Seconds and bytes, fitted to runs on one core of a recent processor."""
    question, model = prover.question, prover.question.model
    if box.ring is None:
        return 4e-7 * box.lattice.cell_size * exact_work(box, model.q), 0
    rows, entries = box.sides[0], ring_entries(model.interaction, box.ring)
    width = path_count(model.interaction, 2) * (8 + rows / 16)
    a_site = 6e-5 + 1e-8 * width**2 + 2e-10 * width**3
    boundaries = 1 if is_one_sided(box, question.factors(None), question.orders) else 2
    seconds = boundaries * box.columns * (rows / 2 * a_site + 1.5e-8 * entries)
    return seconds, SCIPY_BYTES + max(32 * entries, 80 * box.columns * width**2)


def forecast(prover: Prover, workers: int) -> Forecast:
    prover.chooser.largest_tried = LARGEST_TRIED
    boxes, seconds, most, unknown = [], 0.0, 0.0, Fraction(0)
    for stretch in prover.stretches():
        box, knots = stretch.box, prover.chooser.knots(stretch) if stretch.ends else []
        each, size = _knot_cost(prover, box)
        search = 0 if prover.given else 1 / 3
        seconds += each * (search + max(1, len(knots) / workers))
        most = max(most, size)
        boxes.append(
            BoxRecord(box.sides, box.ring, unknown, stretch.ends, (*knots,), unknown, unknown)
        )
    return Forecast(ExtremesResult(prover.claim(boxes)), seconds, int(most))
