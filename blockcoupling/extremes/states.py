"""The rows of a strip as matrix product states, each truncated from the last one times M."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from blockcoupling.errors import RunError
from blockcoupling.extremes.strip import Array, Strip, path_count

# For each spin, how many indices of a bond carry it. The two ends have one index, and no spin.
Bond = tuple[int, ...]
END: Bond = ()
MAX_BOND = 384  # of a state times M
TINY = 2.0**-400  # above all that underflow can lose
LEAST_TOLERANCE = 3e-13  # below this, rounding costs more than truncation


@dataclass(frozen=True)
class State:
    """A row's vector is `2^exponent` times the product of `matrices`, which `bonds` lie around."""

    matrices: list[Array]
    bonds: list[Bond]
    exponent: int

    def mirrored(self) -> "State":
        return State([matrix.T for matrix in self.matrices[::-1]], self.bonds[::-1], self.exponent)


def gamma(terms: int) -> float:
    """Bounds the relative error of a sum of products, with 48 more roundings in each term."""
    return (terms + 48) * 2.0**-53


def frobenius(matrix: Array) -> float:
    return math.sqrt(np.vdot(matrix, matrix))


def spins_of(bond: Bond) -> NDArray[np.int_]:
    return np.repeat(np.arange(len(bond)), bond) if bond else np.zeros(1, dtype=int)


@lru_cache(256)
def same_spin(rows: Bond, columns: Bond) -> Array:
    return np.equal.outer(spins_of(rows), spins_of(columns)).astype(float)


class _Transfer:
    """Multiplies a state by M. Every second row is held mirrored, and the middle one is not."""

    def __init__(self, strip: Strip) -> None:
        self.strip = strip
        self._widen = lru_cache(None)(self._widened)
        self._factor = lru_cache(128)(self._weights)

    def _widened(self, bond: Bond) -> tuple[Bond, NDArray[np.int_], NDArray[np.int_]]:
        """Pairs of a new spin and an old index: their bond, and each one's spin and index."""
        if bond == END:
            return END, spins_of(END), spins_of(END)
        spins, indices = np.nonzero(self.strip.edge[:, spins_of(bond)])
        return tuple(np.bincount(spins, minlength=len(bond)).tolist()), spins, indices

    def _weights(self, row: int, column: int, mirrored: bool, left: Bond, right: Bond) -> Array:
        if mirrored:
            return self._weights(row, column, False, right, left).T.copy()
        (_, new_left, at_left), (_, new_right, at_right) = self._widen(left), self._widen(right)
        old_left, old_right = spins_of(left)[at_left], spins_of(right)[at_right]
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


def gram_before(matrix: Array, gram: Array, bond: Bond) -> Array:
    """Lemma 3: from a bound on the Gram matrix of what follows `matrix`, one that includes it."""
    slack = gamma(2 * len(gram)) * np.vdot(matrix, matrix) * frobenius(gram)
    before = matrix @ gram @ matrix.T
    before *= same_spin(bond, bond)
    before.flat[:: len(before) + 1] += 1.001 * slack + TINY
    return before


def _isometry(block: Array, bond: Bond, tolerance: float) -> tuple[Array, Bond]:
    """For each spin, orthonormal columns that nearly span that spin's columns of `block`."""
    bases, start, most = [], 0, MAX_BOND // len(bond) ** 2
    for size in bond:
        basis = block[:, start : start + size]
        if size:
            reflectors, _, scales, _, _ = lapack.dgeqp3(basis)
            rank = min(most, np.count_nonzero(abs(reflectors.diagonal()) > tolerance))
            basis = lapack.dorgqr(reflectors[:, :rank], scales[:rank])[0] if rank else basis[:, :0]
        bases.append(basis)
        start += size
    return np.concatenate(bases, axis=1), tuple(basis.shape[1] for basis in bases)


class Truncation:
    """A `product`, with bounds `grams` on what follows each matrix, and the `state` for it.

    `blocks[c]` is `overlaps[c]` times the product's matrix c. It is nearly the state's matrix c
    times `overlaps[c + 1]`. All the state's matrices but the last are isometries.
    """

    def __init__(self, product: State) -> None:
        """Rescales the matrices in place, so that each Gram matrix has a trace near 1."""
        grams, exponent = [np.ones((1, 1))], product.exponent
        for matrix, bond in zip(product.matrices[::-1], product.bonds[-2::-1], strict=True):
            gram = gram_before(matrix, grams[-1], bond)
            shift = math.frexp(gram.trace())[1] // 2
            gram *= 4.0**-shift
            matrix *= 2.0**-shift
            exponent += shift
            grams.append(gram)
        self.product = self.state = State(product.matrices, product.bonds, exponent)
        self.length, self.grams = math.sqrt(grams[-1][0, 0]), grams[-2::-1]
        self.blocks, self.overlaps = list[Array](), [np.ones((1, 1))]

    def truncate(self, tolerance: float) -> None:
        bases, bonds = [], [END]
        for c, bond in enumerate(self.product.bonds[1:-1]):
            block = self.overlaps[c] @ self.product.matrices[c]
            factor, failed = lapack.dpotrf(self.grams[c], lower=True)
            if failed:
                raise RunError("a Gram matrix is not positive definite")
            basis, kept = _isometry(block @ factor, bond, tolerance * self.length)
            self.blocks.append(block)
            self.overlaps.append((basis.T @ block) * same_spin(kept, bond))
            bases.append(basis)
            bonds.append(kept)
        last = self.overlaps[-1] @ self.product.matrices[-1]
        shift = math.frexp(frobenius(last))[1]
        matrices = [*bases, np.ldexp(last, -shift)]
        self.state = State(matrices, [*bonds, END], self.product.exponent + shift)


def truncated_rows(strip: Strip, norm: Fraction, accuracy: float) -> Iterator[Truncation]:
    """Down to the middle row. If `norm` is |M|, the rows share `accuracy` about equally.

    The first rows are not truncated. Their terms are positive, so their errors stay relative.
    """
    q, middle, transfer = len(strip.activity), strip.rows // 2, _Transfer(strip)
    most = max(32, strip.rows // 3)
    plain = min(middle, max(k for k in range(11) if path_count(strip.edge, k + 1) <= most))
    share = 0.3 * accuracy / (middle + 1) / math.sqrt(q * strip.columns)
    above = [strip.outside[(column - 1) % 2] for column in range(strip.columns)]
    bonds = [END, *(tuple(int(s == spin) for s in range(q)) for spin in above), END]
    state = State([np.ones((1, 1))] * (strip.columns + 1), bonds, 0)
    state = state if middle % 2 else state.mirrored()
    for number in range(plain):
        state = transfer.apply(state.mirrored(), number)
    for number in range(plain, middle + 1):
        row, excess = Truncation(transfer.apply(state.mirrored(), number)), math.inf
        if number > plain:  # an error made now grows by this factor, or less, in each later row
            growth = norm / Fraction(2) ** (row.product.exponent - state.exponent)
            excess = max(1.0, float(growth) * frobenius(state.matrices[-1]) / row.length)
        row.truncate(max(LEAST_TOLERANCE, share * excess ** (number - middle)))
        state = row.state
        yield row
