"""How one heat-bath move is drawn."""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from blockcoupling.gibbs.law import Floats
from blockcoupling.errors import InputError
from blockcoupling.problem.problem import Problem
from blockcoupling.sampler.exact_move import ExactMove
from blockcoupling.sampler.program import Indices, Program, indices, program_of
from blockcoupling.sampler.table import thresholds_of

TRIES = 32
# Eight lanes need about this many times the tries of one, since all must be accepted.
LANE_FACTOR = 3
# Doubles reach 2^-1022, so within this range an underflow weighs less than one more rounding.
MAX_RANGE_BITS = 850


@dataclass(frozen=True, eq=False)
class Draw:
    """The fields of `bc_block_t`. `cost` is a rough count of operations for one move."""

    sites: int
    footprint: int
    activity: Floats
    matrix: Floats
    is_potts: bool
    special: Indices
    edges: Indices
    touches: Indices
    tries: int
    is_coupled: bool
    program: Program
    thresholds: NDArray[np.uint64] | None
    cost: int
    margin: float
    exact: ExactMove


def draw_of(problem: Problem, coupled: bool = False) -> Draw:
    """`coupled` gives up speed, so that copies that share their random numbers tend to agree."""
    model, geometry = problem.model, problem.geometry
    q, sites = model.q, len(problem.sites)
    # Entries of 1 cost nothing, so the commonest becomes 1; off the diagonal if there is a choice.
    entries = [model.interaction[s][t] for s in range(q) for t in range(q)]
    counts = Counter(entry for entry in entries if entry)
    unit = max(counts, key=lambda entry: (counts[entry], entry == entries[1]), default=Fraction(1))
    exact = [entry / unit for entry in entries]
    shares = [h / sum(model.activity) for h in model.activity]
    touches = [(sites + z, j) for z, touched in enumerate(geometry.touches) for j in touched]
    _require_in_range(problem, exact, shares, len(geometry.edges) + len(touches))

    matrix, activity = np.array(exact, float), np.array(shares, float)
    is_potts = exact == [exact[0] if s == t else 1 for s in range(q) for t in range(q)]
    program = program_of(problem)
    elimination = program.terms * (4 if is_potts else q + 1) + 20 * sites * q
    mean = sum(exact[s * q + t] * shares[s] * shares[t] for s in range(q) for t in range(q))
    acceptance = (mean / max(exact)) ** len(geometry.edges)
    one_try = sites * (2 * q + 16) + len(geometry.edges) * (4 if is_potts else 24)
    rejects = bool(geometry.edges) and LANE_FACTOR * one_try < elimination * acceptance
    rejects = rejects and acceptance * TRIES > 4 and not coupled
    tries = TRIES if rejects else 0
    thresholds = None if coupled else thresholds_of(problem)
    roundings = 4 * (len(geometry.edges) + len(touches)) + (sites + 1) * (q + 4)
    return Draw(
        sites,
        sites + len(geometry.boundary),
        activity,
        matrix,
        is_potts,
        indices([divmod(k, q) for k, entry in enumerate(exact) if entry != 1]),
        indices(geometry.edges),
        indices(touches),
        tries,
        coupled,
        program,
        thresholds,
        math.ceil(LANE_FACTOR * one_try / acceptance) if rejects else elimination,
        0 if coupled else roundings * 2**-51,
        ExactMove(problem, exact, tries, thresholds is not None),
    )


def _require_in_range(
    problem: Problem, matrix: list[Fraction], shares: list[Fraction], edges: int
) -> None:
    """Under any boundary the partition function must be far from underflow, and from overflow."""
    q, sites = len(shares), len(problem.sites)
    least = min([x for x in matrix if x], default=Fraction(1)) ** edges * min(shares) ** sites
    for s, share in enumerate(shares):
        least = max(least, min(Fraction(1), *matrix[s * q : (s + 1) * q]) ** edges * share**sites)
    if max(Fraction(1), *matrix) ** edges * q**sites > least * 2**MAX_RANGE_BITS:
        raise InputError(
            f"the weights of this block span more than 2^{MAX_RANGE_BITS}, the sampler's limit"
        )
