"""Follows the prover's states down a strip, and bounds how far each is off (Lemmas 3 to 5)."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cache
from math import frexp, isfinite, sqrt
from typing import IO

import numpy as np

from blockcoupling.checker.extremes.gaps import Sums
from blockcoupling.checker.extremes.strip import MARGIN, Array, Spins, Strip, norm_bound, path_count
from blockcoupling.checker.reading import exact_text, require
from blockcoupling.checker.witnesses import answer_to

TINY = 2.0**-400
MAX_DEFECT = 2.0**-30
MAX_BOND = 384
PLAIN_ERROR = Fraction(1, 2**34)
END = np.zeros(1, dtype=int)  # the bond beyond either side: one index, which counts as spin 0


@dataclass
class State:
    """`2^exponent` times a product of matrices. Each index between two has a spin of that site."""

    matrices: list[Array]
    bonds: list[Spins]  # one more than the matrices, with END first and last
    exponent: int


def _gamma(terms: int) -> float:
    return (terms + 48) * 2.0**-53


def _norm(matrix: Array) -> float:
    return sqrt(np.vdot(matrix, matrix))


def _link(strip: Strip, row: int, column: int) -> Array:
    """The factor of D^(1/2) for the sites at `column - 1` and `column`."""
    root = np.sqrt(strip.left_of(row, column))
    if column == 0:
        root[:] = root[strip.outside[(row - 1) % 2]].copy()
    if column < strip.columns:
        return np.asarray(root * np.sqrt(strip.activity))
    root[:] = root[:, [strip.outside[(row + column) % 2]]]
    return root


def _factor(strip: Strip, row: int, column: int) -> Array:
    """The factor of M for two sites. A site's new spin s and old spin t have the index s q + t."""
    old = _link(strip, row - 1, column) if row else np.ones_like(strip.edge)
    factor = np.kron(_link(strip, row, column), old)
    return np.asarray(factor * strip.edge.ravel() if column < strip.columns else factor)


def _times_m(strip: Strip, state: State, factors: list[Array]) -> State:
    """An index of the product is a new spin with an old index whose spin it may stand next to."""
    pairs = [
        (END, END),
        *(np.nonzero(strip.edge[:, bond]) for bond in state.bonds[1:-1]),
        (END, END),
    ]
    both = [
        new * len(strip.edge) + bond[old]
        for (new, old), bond in zip(pairs, state.bonds, strict=True)
    ]
    matrices = [
        matrix.take(pairs[c][1], 0).take(pairs[c + 1][1], 1)
        * factors[c].take(both[c], 0).take(both[c + 1], 1)
        for c, matrix in enumerate(state.matrices)
    ]
    return State(matrices, [pair[0] for pair in pairs], state.exponent)


def _gram_step(matrix: Array, gram: Array, bond: Spins) -> Array:
    """Lemma 3."""
    step = (matrix @ gram @ matrix.T) * (bond[:, None] == bond)
    slack = 1.001 * _gamma(2 * len(gram)) * _norm(matrix) ** 2 * _norm(gram) + TINY
    step.flat[:: len(step) + 1] += slack
    return np.asarray(step)


def _grams(state: State) -> list[Array]:
    """A bound on the Gram matrix of all that follows each matrix. Rescales the state in place."""
    grams = [np.ones((1, 1))]
    for c in reversed(range(len(state.matrices))):
        gram = _gram_step(state.matrices[c], grams[-1], state.bonds[c])
        shift = frexp(gram.trace())[1] // 2
        grams.append(gram * 4.0**-shift)
        state.matrices[c] *= 2.0**-shift
        state.exponent += shift
    return grams[-2::-1]


def _proposal(stream: IO[bytes], q: int, height: int) -> tuple[Array, Spins]:
    """The next matrix, and the spins of its columns."""
    counts = np.frombuffer(stream.read(4 * q), "<u4").reshape(q)
    width = int(counts.sum(dtype=np.int64))
    if not 1 <= width <= MAX_BOND // q:
        raise ValueError("a bond is empty or too large")
    entries = np.frombuffer(stream.read(8 * height * width), "<f8")
    return entries.reshape(height, width), np.repeat(np.arange(q), counts)


def _follow(product: State, stream: IO[bytes], q: int) -> tuple[State, Fraction, float]:
    """Lemma 4. The proposed state, its distance from the product in its own unit, and its drift."""
    grams = _grams(product)
    matrices, bonds, overlap = [], [END], np.ones((1, 1))
    squares = rounding = drift = 0.0
    for c, (matrix, gram) in enumerate(zip(product.matrices, grams, strict=True)):
        block, size = overlap @ matrix, _norm(gram)
        lost = _gamma(len(matrix)) * _norm(abs(overlap) @ abs(matrix)) + TINY * (1 + _norm(overlap))
        if c + 1 < len(grams):
            basis, bond = _proposal(stream, q, len(block))
            height, width = basis.shape
            defect = _norm((basis.T @ basis) * (bond[:, None] == bond) - np.eye(width))
            defect += _gamma(height) * width
            require(defect <= MAX_DEFECT, "a proposed matrix is no isometry")
            same = bond[:, None] == product.bonds[c + 1]
            overlap = (basis.T @ block) * same
            residual = block - basis @ overlap
            length = _norm(residual)
            squares += np.vecdot(residual @ gram, residual).sum()
            squares += 1.001 * _gamma(2 * len(gram) + height) * length**2 * size
            lost += _gamma(width) * _norm(abs(basis) @ abs(overlap))
            lost += _norm((basis.T @ residual) * same) + _gamma(height) * (width + 1) * length
            drift += defect
            matrices.append(basis)
            bonds.append(bond)
        rounding += lost * sqrt(size)
    distance, length = sqrt(abs(squares)) + rounding, _norm(block)
    require(isfinite(distance) and TINY < length < 1 / TINY, "a proposed state is nowhere near")
    shift = frexp(length)[1]
    state = State([*matrices, block * 2.0**-shift], [*bonds, END], product.exponent + shift)
    return state, MARGIN * Fraction(distance) / Fraction(2) ** shift, drift


def _middle_row(strip: Strip, norm: Fraction, stream: IO[bytes]) -> tuple[State, Fraction, float]:
    """Every second row is held mirrored, so that its isometries come first. The last is not."""
    factor: Callable[[int, int], Array] = cache(lambda row, column: _factor(strip, row, column))
    like = [2 - c % 2 if 0 < c < strip.columns else c for c in range(strip.columns + 1)]
    above = [np.array([strip.outside[(c - 1) % 2]]) for c in range(strip.columns)]
    middle, error, drift = strip.rows // 2, Fraction(0), 0.0
    most = max(32, strip.rows // 3)
    plain = min(middle, max(k for k in range(11) if path_count(strip.edge, k + 1) <= most))
    state = State([np.ones((1, 1))] * len(like), [END, *above, END], 0)
    for row in range(middle + 1):
        factors = [factor(2 - row % 2 if row else 0, column) for column in like]
        mirrored = (middle - row) % 2 == 1
        if mirrored:
            factors = [matrix.T for matrix in factors[::-1]]
        if row or mirrored:
            state = State([m.T for m in state.matrices[::-1]], state.bonds[::-1], state.exponent)
        before, state = state.exponent, _times_m(strip, state, factors)
        if row >= plain:
            state, distance, drift = _follow(state, stream, len(strip.edge))
            error = error * norm / Fraction(2) ** (state.exponent - before) + distance
    return state, error, drift


def row_sums(strip: Strip, ring: int, accuracy: Fraction, sites: dict[int, Spins]) -> list[Sums]:
    """Lemma 5, for the sites of the middle row in these columns, given each one's ranks."""
    q, norm = len(strip.edge), norm_bound(strip, ring)
    request = {
        "strip": {name: np.array(value).tolist() for name, value in asdict(strip).items()},
        "norm": exact_text(norm),
        "accuracy": exact_text(accuracy),
    }
    with answer_to(request) as stream, np.errstate(all="ignore"):
        state, error, drift = _middle_row(strip, norm, stream)
    square = sum(Fraction(entry) ** 2 for entry in state.matrices[-1].flat)
    relative, found = error / Fraction(sqrt(square)), []
    for column, ranks in sites.items():
        gram = np.ones((1, 1))
        for c in range(strip.columns, column, -1):
            gram = _gram_step(state.matrices[c], gram, state.bonds[c])
        weights = np.array(list(map(Fraction, gram.diagonal())))
        total = weights.sum()
        height = weights @ ranks[state.bonds[column + 1]].astype(object) / total / (q - 1)
        slack = 1 - square / total + 8 * Fraction(drift)
        proved = MARGIN * ((1 + PLAIN_ERROR) * (1 + relative) ** 2 - 1 + slack)
        found.append(Sums(total, height, proved, 2 * state.exponent + strip.exponent))
    return found
