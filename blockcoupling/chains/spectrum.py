"""Spectral gaps, each with its error. Operators act on `sqrt(pi) * f`, so `pi` becomes `root`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs, eigsh

from blockcoupling.chains.guards import announce, require_type
from blockcoupling.chains.markov import MAX_DENSE, Chain
from blockcoupling.chains.matrices import green_function
from blockcoupling.chains.states import Floats
from blockcoupling.errors import InputError, RunError

Operator = Callable[[Floats], Floats]

_ALWAYS_DENSE = 150
_ROUNDING = 1e-14
_TOLERANCE = 1e-11
_SHARP, _BLURRED = 1e-7, 1e-3
# Noise moves a Jordan block of size k by its k-th root, so two noisy answers can be about k times
# nearer to each other than to the truth.
_JORDAN = 1000


@dataclass(frozen=True)
class Gap:
    """The gap is from `lower` to `upper`."""

    lower: float
    upper: float

    @classmethod
    def near(cls, gap: float, error: float) -> "Gap":
        return cls(max(0.0, gap - error), gap + error)

    @property
    def sharp(self) -> bool:
        return self.upper - self.lower <= 2 * _SHARP * self.lower


def supported(lower: float, upper: float) -> float | None:
    """The digits that a bracket supports, or `None` if they are too few."""
    if lower == upper:
        return lower
    if upper - lower > _BLURRED * lower:
        return None
    return round((lower + upper) / 2, math.floor(-math.log10(upper - lower)))


_known: WeakKeyDictionary[Chain, Gap] = WeakKeyDictionary()


def _operators(chain: Chain) -> tuple[Operator, Operator]:
    """A step, and its time reversal, which is the transpose."""
    if (logs := chain.log_stationary) is None:
        root = np.sqrt(chain.stationary)[:, None]
        return lambda v: root * chain.expect(v / root), lambda v: chain.step(v * root) / root
    scaled = chain.matrix().tocoo(copy=True)
    scaled.data *= np.exp((logs[scaled.row] - logs[scaled.col]) / 2)
    return scaled.tocsr().dot, scaled.T.tocsr().dot


def _averaged(chain: Chain) -> Operator:
    forward, backward = _operators(chain)
    if chain.reversible and chain.log_stationary is None:
        return forward
    return lambda v: (forward(v) + backward(v)) / 2


def _extreme(
    chain: Chain, operator: Operator, which: str, tolerance: float, noise: float = 0
) -> tuple[float, Floats]:
    """The gap of the operator, and for a symmetric one the vector that attains it.

    `which` is ARPACK's ranking: LA for a symmetric operator, else LM (modulus) or LR (real part).
    """
    n, root, random = len(chain), np.sqrt(chain.stationary)[:, None], np.random.default_rng(0)
    # Adding the identity keeps eigenvalues off 0, where ARPACK's relative tolerance fails.
    top = 1 if which == "LM" else 2

    def deflated(v: Floats) -> Floats:
        v = v.reshape(n, -1)
        along: Floats = root * (root.T @ v)
        return operator(v) - along if which == "LM" else operator(v) + v - 2 * along

    # A matrix from outside may have eigenvalues all round a circle, and Arnoldi can miss one.
    if n > (MAX_DENSE if which != "LA" and chain.system is None else _ALWAYS_DENSE):
        start = random.standard_normal(n)
        if np.linalg.norm(deflated(start)) < _ROUNDING * np.linalg.norm(start):
            return top, start
        action = LinearOperator((n, n), deflated, dtype=float)
        solve = eigsh if which == "LA" else eigs
        try:
            (value,), vectors = solve(action, 1, which=which, v0=start, tol=tolerance, maxiter=500)
            return top - float(abs(value) if which == "LM" else value.real), vectors[:, 0].real
        except ArpackError as error:
            if n > MAX_DENSE:
                raise RunError(f"the eigenvalue did not converge: {error}") from error
    announce(f"the spectrum of {n:,} states", n**3 / 2, 48 * n**2)
    dense = deflated(np.eye(n))
    if which == "LA":
        values, vectors = np.linalg.eigh(dense)
        return top - float(values[-1]), vectors[:, -1]
    values = np.linalg.eigvals(dense + noise * random.standard_normal((n, n)))
    return top - float((abs(values) if which == "LM" else values.real).max()), np.empty(0)


def _refined(chain: Chain, operator: Operator, which: str, rough: Gap) -> Gap:
    """A small gap loses its digits when subtracted from 1, but not in `1 / (I - operator)`."""
    n = len(chain)
    if rough.sharp or rough.upper > 1e-3 or n > MAX_DENSE:
        return rough
    announce(f"a small gap on {n:,} states", n**3 / (5 if which == "LA" else 1), 64 * n**2)
    root = np.sqrt(chain.stationary)
    ground = int(root.argmax())
    rest = np.ix_(*[np.arange(n) != ground] * 2)
    with np.errstate(all="ignore"):
        moves = operator(np.eye(n)) * root / root[:, None]
        inverse = np.zeros_like(moves)
        inverse[rest] = green_function(moves[rest], np.delete(moves[:, ground], ground))
        inverse *= root[:, None] / root
        inverse -= np.outer(inverse @ root, root)
        inverse -= np.outer(root, root @ inverse)
    if not np.isfinite(inverse).all():
        return rough

    def slowest(noise: float) -> float:
        noisy = inverse * np.random.default_rng(0).normal(1, noise, inverse.shape)
        values = np.linalg.eigvalsh(noisy) if which == "LA" else np.linalg.eigvals(noisy)
        # A stochastic matrix has Re z >= |z| / n, so the far larger z cannot be the slowest.
        z = 1 / values[abs(values) >= abs(values).max() / n]
        decay = (2 * z.real - abs(z) ** 2) / (1 + abs(1 - z)) if which == "LM" else z.real
        return float(decay.min())

    gap = slowest(0)
    error = _TOLERANCE * abs(gap)
    if which != "LA":
        error += _JORDAN * abs(slowest(_ROUNDING) - gap)
    fine = Gap.near(gap, error)
    return fine if rough.lower <= fine.lower <= fine.upper <= rough.upper else rough


def _symmetric_gap(chain: Chain, operator: Operator) -> Gap:
    if len(chain) == 1:
        return Gap(1.0, 1.0)
    error = _TOLERANCE if len(chain) > _ALWAYS_DENSE else _ROUNDING
    gap = _extreme(chain, operator, "LA", error)[0]
    if error > max(_ROUNDING, _SHARP * gap):
        gap, error = _extreme(chain, operator, "LA", _ROUNDING)[0], _ROUNDING
    return _refined(chain, operator, "LA", Gap.near(gap, error))


def _complex_gap(chain: Chain) -> Gap:
    """Rounding can move these eigenvalues far, so the transpose is solved too, with noise."""
    (forward, backward), which = _operators(chain), "LR" if chain.rate else "LM"
    gap = _extreme(chain, forward, which, _TOLERANCE)[0]
    again = _extreme(chain, backward, which, _TOLERANCE, _ROUNDING)[0]
    found = Gap.near(gap, _JORDAN * abs(again - gap) + _TOLERANCE)
    # Unless the chain can stay put, a slow eigenvalue may be far from 1, unseen by the inverse.
    if chain.system or chain.holding > 1e-3:
        found = _refined(chain, forward, which, found)
    if found.sharp:
        return found
    if not chain.system:
        from blockcoupling.chains.exact_gap import exact_gap

        if exact := exact_gap(chain.matrix().toarray()):
            return Gap.near(exact, 1e-10 * exact)
    sure = dirichlet_gap(chain) / chain.rate if chain.rate else singular_gap(chain)
    return Gap(max(found.lower, sure), min(found.upper, 2.0 if chain.rate else 1.0))


def gap_bracket(chain: Chain) -> Gap:
    require_type(chain, Chain, "chain")
    if not chain.irreducible or (not chain.reversible and chain.periodic):
        return Gap(0.0, 0.0)
    if chain not in _known:
        gap = _symmetric_gap(chain, _averaged(chain)) if chain.reversible else _complex_gap(chain)
        _known[chain] = Gap(gap.lower * (chain.rate or 1), gap.upper * (chain.rate or 1))
    return _known[chain]


def spectral_gap(chain: Chain) -> float:
    """One minus the second largest eigenvalue, times the rate in continuous time.

    Without reversibility eigenvalues are complex. They are then ranked by modulus in discrete
    time and by real part in continuous time, since these set the rate of convergence.
    Raises `InputError` where `analyse` can only bracket the gap.
    """
    gap = gap_bracket(chain)
    if (value := supported(gap.lower, gap.upper)) is None:
        raise InputError("floating point does not resolve this chain's gap, but only brackets it")
    return value


def reciprocal(value: float) -> float:
    return 1 / value if value else math.inf


def relaxation_time(chain: Chain) -> float:
    """The reciprocal of the spectral gap. Bounds are compared with it, so it must be sharp."""
    if not (gap := gap_bracket(chain)).sharp:
        raise InputError("floating point does not resolve this chain's gap to seven digits")
    return reciprocal((gap.lower + gap.upper) / 2)


def singular_gap(chain: Chain) -> float:
    """One minus the second largest singular value, rounded down: what any step removes from L2."""
    require_type(chain, Chain, "chain")
    forward, backward = _operators(chain)
    squared = min(1.0, _symmetric_gap(chain, lambda v: forward(backward(v))).lower)
    return squared / (1 + math.sqrt(1 - squared))


def dirichlet_gap(chain: Chain) -> float:
    """The gap of the chain averaged with its time reversal, rounded down."""
    return _symmetric_gap(chain, _averaged(chain)).lower * (chain.rate or 1)


def slowest_function(chain: Chain) -> Floats:
    """The function that attains `dirichlet_gap`."""
    return _extreme(chain, _averaged(chain), "LA", _TOLERANCE)[1] / np.sqrt(chain.masses())
