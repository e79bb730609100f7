"""Irreducibility, spectral gap and mixing time of one chain, as one result."""

import math
from dataclasses import asdict, dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any

import numpy as np

from blockcoupling.chains.guards import require_amount
from blockcoupling.chains.markov import Chain
from blockcoupling.chains.mixing import DEFAULT_WORK, search_mixing_time
from blockcoupling.chains.spectrum import (
    Gap,
    dirichlet_gap,
    gap_bracket,
    reciprocal,
    singular_gap,
    supported,
)
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import Number, exact_text, rational
from blockcoupling.tables import aligned

NUMERICAL = "Decimals and times are numerical (floating point), not certified."


def figure(value: float | Fraction | None, rounding: str | None = None) -> str:
    """A number for people."""
    if value is None:
        return "unknown"
    if isinstance(value, Fraction) and value.denominator < 10**6:
        return str(value)
    if isinstance(value, int) and value < 10**12:
        return f"{value:,}"
    rounded = float(Context(6, rounding).create_decimal(repr(float(value))))
    return "infinite" if math.isinf(rounded) else f"{rounded:.6g}"


def _found(value: float | None, lower: float, upper: float, excuse: str) -> str:
    if value is not None:
        return figure(value)
    return f"between {figure(lower, ROUND_FLOOR)} and {figure(upper, ROUND_CEILING)}{excuse}"


def for_json(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has no infinity and no fractions."""
    finite = {key: None if value == math.inf else value for key, value in fields.items()}
    return finite | {key: exact_text(v) for key, v in fields.items() if isinstance(v, Fraction)}


@dataclass(frozen=True)
class Witness:
    """A `frozen` state, which no move leaves, or two `unconnected` states."""

    kind: str
    states: tuple[dict[str, int], ...]

    def __str__(self) -> str:
        shown = (" ".join(f"{site}={spin}" for site, spin in s.items()) for s in self.states)
        return f"{self.kind}: {'  and  '.join(shown)}"


@dataclass(frozen=True, repr=False)
class Analysis:
    """`states` and `irreducible` are exact. The gap and the times are numerical.

    They are `None` where only brackets are known. A chain that never mixes has infinite times.
    """

    description: str
    states: int
    irreducible: bool
    classes: int
    witness: Witness | None
    reversible: bool
    continuous: bool
    spectral_gap: float | None
    spectral_gap_lower: float
    spectral_gap_upper: float
    relaxation_time: float | None
    epsilon: float
    mixing_time: float | None
    mixing_time_lower: float
    mixing_time_upper: float

    def to_json(self) -> dict[str, Any]:
        return for_json(asdict(self)) | {"numerical": True}

    def __repr__(self) -> str:
        gap, time = figure(self.spectral_gap), figure(self.mixing_time)
        return f"<Analysis: {self.states:,} states, gap {gap}, mixing time {time}>"

    def __str__(self) -> str:
        return f"{self.table()}\n{NUMERICAL}"

    def table(self) -> str:
        low, high = self.spectral_gap_lower, self.spectral_gap_upper
        gap = _found(self.spectral_gap, low, high, " (floating point resolves no more)")
        if not self.reversible:
            gap += f" (eigenvalues ranked by {'real part' if self.continuous else 'modulus'})"
        relaxation = _found(self.relaxation_time, reciprocal(high), reciprocal(low), "")
        low, high = self.mixing_time_lower, self.mixing_time_upper
        mixing = _found(self.mixing_time, low, high, " (too long to follow; raise --work)")
        rows = [
            ("states", f"{self.states:,}"),
            ("irreducible", "yes" if self.irreducible else f"no: {self.classes:,} classes"),
            ("spectral gap", gap),
            ("relaxation time", relaxation),
            (f"mixing time ({self.epsilon:g})", mixing),
        ]
        if self.witness:
            rows.insert(2, ("witness", str(self.witness)))
        return f"{self.description}\n{aligned(rows)}"


def _witness(chain: Chain) -> Witness | None:
    if chain.irreducible or chain.system is None:
        return None
    frozen = np.flatnonzero(np.bincount(chain.classes)[chain.classes] == 1)
    chosen = frozen[:1].tolist() or [0, int(np.argmax(chain.classes != chain.classes[0]))]
    names, spins = chain.system.names, chain.system.space.spins
    states = tuple(dict(zip(names, spins[i].tolist(), strict=True)) for i in chosen)
    return Witness("frozen" if len(frozen) else "unconnected", states)


def _time_to_shrink(chain: Chain, logarithm: float, gap: float) -> float:
    """When a mode with this gap has shrunk by a factor of `exp(logarithm)`."""
    if logarithm <= 0:
        return 0
    if chain.rate:
        return logarithm * reciprocal(gap)
    steps = logarithm * reciprocal(-math.log1p(-gap)) if gap < 1 else 1
    return math.ceil(steps) if steps < 1e12 else steps


def _mixing_bracket(chain: Chain, gap: Gap, epsilon: float, work: float) -> tuple[float, float]:
    # Any eigenvalue `x` other than 1 keeps the distance at least `|x| ** t / 2`.
    lower = _time_to_shrink(chain, -math.log(2 * epsilon) * (1 - 1e-9), gap.upper)
    time, found = search_mixing_time(chain, epsilon, lower, work)
    if found:
        return time, time
    # A heat-bath move is a projection, so a mixture of them has no negative eigenvalue.
    if chain.reversible and (chain.rate or len(chain.factors) == 2):
        sure = gap.lower
    else:
        sure = dirichlet_gap(chain) if chain.rate else singular_gap(chain)
    # The L2 distance starts below `1 / sqrt(min pi)`, and is at least twice the distance.
    logs = np.log(chain.stationary) if chain.log_stationary is None else chain.log_stationary
    upper = _time_to_shrink(chain, -math.log(2 * epsilon) - float(logs.min()) / 2, sure)
    return max(lower, time), upper


def accuracy(epsilon: Number) -> float:
    value = float(rational(epsilon, "epsilon"))
    if not 1e-9 <= value <= 0.5:
        raise InputError(f"epsilon must be from 1e-9 to 1/2, not {value:g}")
    return value


def analyse(chain: Chain, epsilon: Number = 0.25, *, work: float = DEFAULT_WORK) -> Analysis:
    """Find a chain's communicating classes, spectral gap and mixing time.

    Parameters
    ----------
    chain : from `glauber`, `block_dynamics`, `scan` or `from_matrix`
    epsilon : the chain has mixed when every start is this near stationarity, in total variation
    work : the mixing time is only bracketed if it would take more multiplications than this

    Returns
    -------
    Analysis

    Examples
    --------
    >>> from blockcoupling import chains
    >>> chains.analyse(chains.from_matrix([[0.9, 0.1], [0.3, 0.7]]), epsilon=0.01)
    <Analysis: 2 states, gap 0.4, mixing time 9>
    """
    require_amount(work, "work")
    epsilon, gap = accuracy(epsilon), gap_bracket(chain)
    lower, upper = _mixing_bracket(chain, gap, epsilon, work)
    description = f"{chain.description}, {'continuous' if chain.rate else 'discrete'} time"
    return Analysis(
        description=f"{description}, for {chain.system}" if chain.system else description,
        states=len(chain),
        irreducible=chain.irreducible,
        classes=int(chain.classes.max()) + 1,
        witness=_witness(chain),
        reversible=chain.reversible,
        continuous=chain.rate is not None,
        spectral_gap=supported(gap.lower, gap.upper),
        spectral_gap_lower=gap.lower,
        spectral_gap_upper=gap.upper,
        relaxation_time=supported(reciprocal(gap.upper), reciprocal(gap.lower)),
        epsilon=epsilon,
        mixing_time=lower if lower == upper else None,
        mixing_time_lower=lower,
        mixing_time_upper=upper,
    )
