"""Large boxes, row by row, as matrix product states with a proved bound on every error."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from blockcoupling.errors import InputError, RunError
from blockcoupling.extremes.box import Box, Factors, Knot, Sums
from blockcoupling.problem.orders import Orders
from blockcoupling.extremes.strip import (
    MARGIN,
    Array,
    Strip,
    path_count,
    ring_fits,
    row_norm,
    strip_of,
)

# For each spin, how many indices of a bond carry it. The two ends have one index, and no spin.
Bond = tuple[int, ...]
END: Bond = ()
MAX_BOND = 384  # of a row times M
TINY = 2.0**-400  # above all that underflow can lose
PLAIN_ERROR = Fraction(1, 2**34)
MAX_DRIFT = 2.0**-20
LEAST_TOLERANCE = 3e-13  # below this, rounding costs more than truncation


@dataclass(frozen=True)
class State:
    """A row's vector is `2^exponent` times the product of `matrices`, which `bonds` lie around."""

    matrices: list[Array]
    bonds: list[Bond]
    exponent: int

    def mirrored(self) -> "State":
        return State([matrix.T for matrix in self.matrices[::-1]], self.bonds[::-1], self.exponent)


def _gamma(terms: int) -> float:
    """Bounds the relative error of a sum of products, with 48 more roundings in each term."""
    return (terms + 48) * 2.0**-53


def _norm(matrix: Array) -> float:
    return math.sqrt(np.vdot(matrix, matrix))


def _spins(bond: Bond) -> NDArray[np.int_]:
    return np.repeat(np.arange(len(bond)), bond) if bond else np.zeros(1, dtype=int)


@lru_cache(256)
def _same_spin(rows: Bond, columns: Bond) -> Array:
    return np.equal.outer(_spins(rows), _spins(columns)).astype(float)


class _Transfer:
    """Multiplies a state by M. Every second row is held mirrored, and the middle one is not."""

    def __init__(self, strip: Strip) -> None:
        self.strip = strip
        self._widen = lru_cache(None)(self._widened)
        self._factor = lru_cache(128)(self._weights)

    def _widened(self, bond: Bond) -> tuple[Bond, NDArray[np.int_], NDArray[np.int_]]:
        """Pairs of a new spin and an old index: their bond, and each one's spin and index."""
        if bond == END:
            return END, _spins(END), _spins(END)
        spins, indices = np.nonzero(self.strip.edge[:, _spins(bond)])
        return tuple(np.bincount(spins, minlength=len(bond)).tolist()), spins, indices

    def _weights(self, row: int, column: int, mirrored: bool, left: Bond, right: Bond) -> Array:
        if mirrored:
            return self._weights(row, column, False, right, left).T.copy()
        (_, new_left, at_left), (_, new_right, at_right) = self._widen(left), self._widen(right)
        old_left, old_right = _spins(left)[at_left], _spins(right)[at_right]
        weights = self.strip.link(row, column)[new_left][:, new_right]
        if row:
            weights = weights * self.strip.link(row - 1, column)[old_left][:, old_right]
        return weights if right == END else weights * self.strip.edge[new_right, old_right]

    def apply(self, state: State, row: int) -> State:
        mirrored, last = (self.strip.rows // 2 - row) % 2 == 1, self.strip.columns
        like_row = 2 - row % 2 if row else 0
        matrices = []
        for place, matrix in enumerate(state.matrices):
            left, right = state.bonds[place : place + 2]
            column = self.strip.like(last - place if mirrored else place)
            entries = matrix.take(self._widen(left)[2], 0).take(self._widen(right)[2], 1)
            matrices.append(entries * self._factor(like_row, column, mirrored, left, right))
        return State(matrices, [self._widen(bond)[0] for bond in state.bonds], state.exponent)


def _gram_before(matrix: Array, gram: Array, bond: Bond) -> Array:
    """From a bound on the Gram matrix of all that follows `matrix`, one that includes it."""
    slack = _gamma(2 * len(gram)) * np.vdot(matrix, matrix) * _norm(gram)
    before = matrix @ gram @ matrix.T
    before *= _same_spin(bond, bond)
    before.ravel()[:: len(before) + 1] += 1.001 * slack + TINY
    return before


def _isometry(block: Array, bond: Bond, tolerance: float, most: int) -> tuple[Array, Bond]:
    """For each spin, orthonormal columns that nearly span that spin's columns of `block`."""
    bases, start = [], 0
    for size in bond:
        basis = block[:, start : start + size]
        if size:
            reflectors, _, scales, _, _ = lapack.dgeqp3(basis)
            rank = min(most, np.count_nonzero(abs(reflectors.diagonal()) > tolerance))
            basis = lapack.dorgqr(reflectors[:, :rank], scales[:rank])[0] if rank else basis[:, :0]
        bases.append(basis)
        start += size
    return np.concatenate(bases, axis=1), tuple(basis.shape[1] for basis in bases)


@dataclass(frozen=True)
class Row:
    """A state within `error` of the row's vector, in the state's own unit.

    All its matrices but the last are isometries, up to defects whose sum is `drift`.
    """

    state: State
    error: Fraction
    drift: float


class _Product:
    """A state times M, rescaled so that the Gram matrix at each bond has a trace near 1."""

    def __init__(self, state: State) -> None:
        self.matrices, self.bonds, self.exponent = state.matrices, state.bonds, state.exponent
        self.grams = [np.ones((1, 1))]
        for matrix, bond in zip(self.matrices[::-1], self.bonds[-2::-1], strict=True):
            gram = _gram_before(matrix, self.grams[-1], bond)
            shift = math.frexp(gram.trace())[1] // 2
            gram *= 4.0**-shift
            matrix *= 2.0**-shift
            self.exponent += shift
            self.grams.append(gram)
        self.norm = math.sqrt(self.grams.pop()[0, 0])
        self.grams.reverse()

    def compressed(self, tolerance: float, most: int) -> Row:
        """A smaller state, with its distance from this one as the error."""
        matrices, bonds, overlap = [], [END], np.ones((1, 1))
        squares = rounding = drift = 0.0
        for matrix, bond, gram in zip(self.matrices, self.bonds[1:], self.grams, strict=True):
            block, size = overlap @ matrix, _norm(gram)
            lost = _gamma(len(matrix)) * _norm(abs(overlap) @ abs(matrix))
            lost += TINY * (1 + _norm(overlap))
            if bond == END:
                basis, kept = block, END
            else:
                factor, failed = lapack.dpotrf(gram, lower=True)
                if failed:
                    raise RunError("a Gram matrix is not positive definite")
                basis, kept = _isometry(block @ factor, bond, tolerance * self.norm, most)
                mask, (height, width) = _same_spin(kept, bond), basis.shape
                overlap = (basis.T @ block) * mask
                residual = block - basis @ overlap
                length = _norm(residual)
                squares += np.vecdot(residual @ gram, residual).sum()
                squares += 1.001 * _gamma(2 * len(gram) + height) * length**2 * size
                lost += _gamma(width) * _norm(abs(basis) @ abs(overlap))
                lost += _norm((basis.T @ residual) * mask) + _gamma(height) * (width + 1) * length
                defect = (basis.T @ basis) * _same_spin(kept, kept)
                defect.ravel()[:: width + 1] -= 1
                drift += _norm(defect) + _gamma(height) * width
            rounding += lost * math.sqrt(size)
            matrices.append(basis)
            bonds.append(kept)
        distance = math.sqrt(squares) + rounding
        if not (drift <= MAX_DRIFT and math.isfinite(distance)):
            raise RunError("the linear algebra library gave no isometry")
        shift = math.frexp(_norm(matrices[-1]))[1]
        matrices[-1] = np.ldexp(matrices[-1], -shift)
        state = State(matrices, bonds, self.exponent + shift)
        return Row(state, MARGIN * Fraction(distance) / Fraction(2) ** shift, drift)


def plain_rows(strip: Strip) -> int:
    """The first rows are not compressed. Their terms are positive, so rounding stays relative."""
    most = max(32, strip.rows // 3)
    return min(strip.rows // 2, max(k for k in range(11) if path_count(strip.edge, k + 1) <= most))


def compressed_rows(strip: Strip, norm: Fraction, accuracy: float) -> Iterator[Row]:
    """The rows after the plain ones, down to the middle, given `norm >= |M|`.

    Each row is truncated so that its share of the final error is about `accuracy`, over the rows.
    """
    q, middle, transfer = len(strip.activity), strip.rows // 2, _Transfer(strip)
    above = [strip.outside[(column - 1) % 2] for column in range(strip.columns)]
    bonds = [END, *(tuple(int(s == spin) for s in range(q)) for spin in above), END]
    state = State([np.ones((1, 1))] * (strip.columns + 1), bonds, 0)
    state = state if middle % 2 else state.mirrored()
    error, length, plain = Fraction(0), 0.0, plain_rows(strip)
    for number in range(middle + 1):
        before, state = state.exponent, transfer.apply(state.mirrored(), number)
        if number < plain:
            continue
        product = _Product(state)
        growth = norm / Fraction(2) ** (product.exponent - before)
        # An error made now grows by this factor, or less, in each later row.
        excess = max(1.0, float(growth) * length / product.norm) if length else math.inf
        share = 0.3 * accuracy / (middle + 1) / math.sqrt(q * strip.columns)
        tolerance = max(LEAST_TOLERANCE, share * excess ** (number - middle))
        row = product.compressed(tolerance, MAX_BOND // q**2)
        state, length = row.state, _norm(row.state.matrices[-1])
        error = error * norm / Fraction(2) ** (state.exponent - before) + row.error
        yield Row(state, error, row.drift)


def _middle_sums(strip: Strip, row: Row, column: int, order: tuple[int, ...]) -> Sums:
    """The weights of the ranks at a site of the middle row."""
    state, gram = row.state, np.ones((1, 1))
    for place in range(strip.columns, column, -1):
        gram = _gram_before(state.matrices[place], gram, state.bonds[place])
    spins = _spins(state.bonds[column + 1])
    weights = tuple(sum(map(Fraction, gram.diagonal()[spins == s]), Fraction(0)) for s in order)
    total = sum(weights)
    square = sum(Fraction(entry) ** 2 for entry in state.matrices[-1].flat)
    error = row.error / Fraction(math.sqrt(square))
    # What the Gram matrices add, and what the isometries' defects can hide.
    slack = 1 - square / total + 8 * Fraction(row.drift)
    accuracy = MARGIN * ((1 + PLAIN_ERROR) * (1 + error) ** 2 - 1 + slack)
    return Sums(weights, min(accuracy, Fraction(1)), 2 * state.exponent + strip.exponent)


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
        norm = Fraction(0) if estimate else row_norm(strip, ring)
        for row in compressed_rows(strip, norm, accuracy):
            last = row
        return [_middle_sums(strip, last, c, by_parity[(middle + c) % 2]) for c in columns]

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
