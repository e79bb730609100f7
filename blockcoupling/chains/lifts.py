"""Lifts: chains on more states whose stationary flow projects to that of a given chain."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import circulant

from blockcoupling.chains.files import read_matrix
from blockcoupling.chains.guards import require_type
from blockcoupling.chains.markov import MAX_DENSE, Chain
from blockcoupling.chains.matrices import from_matrix
from blockcoupling.chains.states import Floats
from blockcoupling.errors import InputError
from blockcoupling.output import PathName
from blockcoupling.problem.numbers import Number, listed, rational, whole_number

_MAX_RING = MAX_DENSE // 4


@dataclass(frozen=True)
class Lift:
    """A claim, which `is_lift` tests. State `i` of `lifted` lies over `projection[i]`."""

    base: Chain
    lifted: Chain
    projection: Sequence[int] = field(repr=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.base, Chain) and isinstance(self.lifted, Chain)):
            raise InputError("a lift is two chains and a projection")
        for state in listed(self.projection, "the projection between two chains"):
            whole_number(state, "each entry of the projection")
        if len(self.projection) != len(self.lifted):
            raise InputError(
                f"the projection has {len(self.projection)} entries, "
                f"but the lift has {len(self.lifted)} states"
            )
        if not 0 <= min(self.projection) <= max(self.projection) < len(self.base):
            raise InputError(f"the projection must be to states 0 to {len(self.base) - 1}")
        if self.base.rate or self.lifted.rate:
            raise InputError("lifts are for chains in discrete time")


def base_of(subject: Chain | Lift) -> Chain:
    if isinstance(subject, Lift):
        return subject.base
    require_type(subject, Chain, "the subject, unless a Lift,")
    return subject


def lift_error(lift: Lift) -> float:
    """The largest relative difference between the projected flow and that of the base."""
    n = len(lift.lifted)
    down = sparse.csr_array((np.ones(n), (range(n), lift.projection)), (n, len(lift.base)))
    base, lifted = (sparse.diags_array(c.masses()) @ c.matrix() for c in (lift.base, lift.lifted))
    projected = down.T @ lifted @ down
    return float(abs(projected - base).multiply(projected.maximum(base).power(-1)).max())


def is_lift(lift: Lift) -> bool:
    """Whether the flows agree, to nine digits."""
    require_type(lift, Lift, "lift")
    return lift_error(lift) < 1e-9


def _ring(n: int, strides: Floats, turn: float, name: str) -> Lift:
    """Go `j` places with chance `strides[j]`. The lift remembers a direction, and seldom turns."""
    forward = circulant(np.pad(strides, (0, n - len(strides)))).T
    keep = 1 - turn
    lifted = np.block([[keep * forward, turn * forward], [turn * forward.T, keep * forward.T]])
    # Both are the same from every state, by rotation and reflection.
    base, lift = (
        replace(from_matrix(matrix, description), find_starts=lambda: np.zeros(1, np.intp))
        for matrix, description in (((forward + forward.T) / 2, name), (lifted, f"lift of {name}"))
    )
    return Lift(base, lift, 2 * list(range(n)))


def _ring_size(n: int) -> int:
    if not 3 <= whole_number(n, "the number of states") <= _MAX_RING:
        raise InputError(f"a walk needs from 3 to {_MAX_RING:,} states, not {n}")
    return n


def cycle_walk(n: int) -> Lift:
    """The lazy walk on a cycle, and the lift that turns round with chance `1 / n` a step."""
    return _ring(_ring_size(n), np.array([0.5, 0.5]), 1 / n, f"the lazy walk on a {n}-cycle")


def torus_walk(reach: Number, cells: int) -> Lift:
    """The lazy walk on the unit circle with uniform steps of at most `reach`, cut into cells.

    A step starts from a uniform point of its cell. The lift turns with chance `reach`.
    """
    c = rational(reach, "the reach")
    if not 0 < c < 0.25 or c * _ring_size(cells) < 1:
        raise InputError("the reach must be below 1/4, and at least the width of a cell")
    width = float(c * cells)

    def triangle(x: ArrayLike) -> Floats:
        """The distribution function of the difference of two uniform points in a cell."""
        within: Floats = np.asarray(x, float).clip(-1, 1)
        return 0.5 + within - within * abs(within) / 2

    places = np.arange(math.ceil(width) + 1, dtype=np.float64)
    strides = (triangle(width - places) - triangle(-width - places)) / (2 * width)
    strides[0] = (1 + strides[0]) / 2
    return _ring(cells, strides, float(c), f"the torus walk of reach {c} on {cells} cells")


def walk_from(
    source: PathName, lift: PathName | None = None, projection: Sequence[int] = ()
) -> Chain | Lift:
    """`cycle:N`, `torus:REACH,CELLS` or a matrix file. `lift` is the file of a supposed lift."""
    require_type(source, str | os.PathLike, "source")
    name, _, rest = str(source).strip().lower().partition(":")
    *reach, size = (part.strip() for part in rest.split(","))
    sized = size.isdecimal() and len(size) < 10
    walk: Chain | Lift
    if os.path.exists(source):
        walk = from_matrix(read_matrix(source), f"the chain in {source}")
    elif sized and (name, len(reach)) == ("cycle", 0):
        walk = cycle_walk(int(size))
    elif sized and (name, len(reach)) == ("torus", 1):
        walk = torus_walk(reach[0], int(size))
    else:
        raise InputError(f"{str(source)[:80]!r} is no file, nor cycle:N, nor torus:REACH,CELLS")
    if lift is None:
        return walk
    lifted = from_matrix(read_matrix(lift), f"the chain in {lift}")
    return Lift(base_of(walk), lifted, listed(projection, "the projection"))
