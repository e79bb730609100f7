"""Large boxes, row by row, with a proved bound on truncation and rounding."""

import math
from collections import deque
from dataclasses import replace
from fractions import Fraction

import numpy as np

from blockcoupling.errors import InputError, RunError
from blockcoupling.extremes.box import Box, Factors, Knot, Sums
from blockcoupling.extremes.states import (
    TINY,
    State,
    Truncation,
    frobenius,
    gamma,
    gram_before,
    same_spin,
    spins_of,
    truncated_rows,
)
from blockcoupling.extremes.strip import MARGIN, Strip, ring_fits, row_norm, strip_of
from blockcoupling.problem.orders import Orders

PLAIN_ERROR = Fraction(1, 2**34)  # of the rows that are not truncated
MAX_DRIFT = 2.0**-20


def _distance(row: Truncation) -> tuple[Fraction, float]:
    """Lemma 4: the distance from the product, in the state's unit, and the isometries' defects."""
    squares = rounding = drift = 0.0
    for c, (matrix, gram) in enumerate(zip(row.product.matrices, row.grams, strict=True)):
        before, size = row.overlaps[c], frobenius(gram)
        lost = gamma(len(matrix)) * frobenius(abs(before) @ abs(matrix))
        lost += TINY * (1 + frobenius(before))
        if c < len(row.blocks):
            basis, kept, after = row.state.matrices[c], row.state.bonds[c + 1], row.overlaps[c + 1]
            height, width = basis.shape
            residual = row.blocks[c] - basis @ after
            length = frobenius(residual)
            squares += np.vecdot(residual @ gram, residual).sum()
            squares += 1.001 * gamma(2 * len(gram) + height) * length**2 * size
            lost += gamma(width) * frobenius(abs(basis) @ abs(after))
            lost += frobenius((basis.T @ residual) * same_spin(kept, row.product.bonds[c + 1]))
            lost += gamma(height) * (width + 1) * length
            defect = (basis.T @ basis) * same_spin(kept, kept)
            defect.flat[:: width + 1] -= 1
            drift += frobenius(defect) + gamma(height) * width
        rounding += lost * math.sqrt(size)
    if not (drift <= MAX_DRIFT and math.isfinite(squares + rounding)):
        raise RunError("the linear algebra library gave no isometry")
    unit = Fraction(2) ** (row.product.exponent - row.state.exponent)
    return MARGIN * Fraction(math.sqrt(squares) + rounding) * unit, drift


def _middle_row(strip: Strip, ring: int, accuracy: float) -> tuple[State, Fraction, float]:
    """Its state, how far that is off in the state's own unit, and its drift."""
    norm, error, exponent = row_norm(strip, ring), Fraction(0), 0
    for row in truncated_rows(strip, norm, accuracy):
        distance, drift = _distance(row)
        error = error * norm / Fraction(2) ** (row.state.exponent - exponent) + distance
        exponent = row.state.exponent
    return row.state, error, drift


def _sums(state: State, error: Fraction, drift: float, column: int, order: tuple[int, ...]) -> Sums:
    """Lemma 5: the weights of the ranks at a site of the middle row."""
    gram = np.ones((1, 1))
    for place in range(len(state.matrices) - 1, column, -1):
        gram = gram_before(state.matrices[place], gram, state.bonds[place])
    spins = spins_of(state.bonds[column + 1])
    weights = tuple(sum(map(Fraction, gram.diagonal()[spins == s]), Fraction(0)) for s in order)
    square = sum((Fraction(entry) ** 2 for entry in state.matrices[-1].flat), Fraction(0))
    relative = error / Fraction(math.sqrt(square))
    slack = 1 - square / sum(weights, Fraction(0)) + 8 * Fraction(drift)
    accuracy = MARGIN * ((1 + PLAIN_ERROR) * (1 + relative) ** 2 - 1 + slack)
    return Sums(weights, min(accuracy, Fraction(1)), 2 * state.exponent)


def rows_knot(
    box: Box, factors: Factors, orders: Orders, accuracy: float, *, estimate: bool = False
) -> Knot:
    """The sums, with the accuracy that was proved. An `estimate` is quicker, and proves nothing."""
    ring, middle, centre = box.ring, box.sides[0] // 2, (box.columns - 1) // 2
    assert ring
    if not ring_fits(factors, ring):
        raise InputError("the weights along this range are too far apart for one large box")

    def under_top(spins: tuple[int, ...], columns: list[int]) -> list[Sums]:
        by_parity = [spins, spins[::-1] if orders.alternate else spins]
        strip = strip_of(box, factors, (by_parity[0][-1], by_parity[1][-1]))
        if estimate:
            last = deque(truncated_rows(strip, Fraction(0), accuracy), maxlen=1).pop()
            row = last.state, Fraction(1), 0.0
        else:
            row = _middle_row(strip, ring, accuracy)
        found = (_sums(*row, column, by_parity[(middle + column) % 2]) for column in columns)
        return [replace(sums, exponent=sums.exponent + strip.exponent) for sums in found]

    top, beside = under_top(orders.spins, [centre, box.columns - 1 - centre])
    if not is_one_sided(box, factors, orders):
        (upside_down,) = under_top(orders.spins[::-1], [centre])
    else:
        upside_down = beside if _mirror_reverses(box, orders) else top
    return ((top, upside_down.reversed()),)


def _mirror_reverses(box: Box, orders: Orders) -> bool:
    return orders.alternate and box.columns % 2 == 0


def is_one_sided(box: Box, factors: Factors, orders: Orders) -> bool:
    """Whether a symmetry, of the box or of the model, carries the top boundary to the bottom."""
    up, down = list(orders.spins), list(orders.spins[::-1])
    edge, activity = np.array(factors.interaction), np.array(factors.activity)
    same = (edge[up][:, up] == edge[down][:, down]).all() and all(activity[up] == activity[down])
    return bool(same) or _mirror_reverses(box, orders)
