"""The spin system."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import gcd, lcm
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.reading import hard_limit, limit, require

MAX_SPINS = 64
MAX_PARAMETER_BITS = 2**18
BLANK = -1


@dataclass(frozen=True)
class Model:
    interaction: tuple[tuple[int, ...], ...]  # scaled to coprime integers, like the activities
    activity: tuple[int, ...]

    @property
    def q(self) -> int:
        return len(self.activity)

    def row(self, spin: int) -> tuple[int, ...]:
        """The factor that a boundary spin puts on the spins of a neighbour."""
        return (1,) * self.q if spin == BLANK else self.interaction[spin]

    def _are_twins(self, s: int, t: int) -> bool:
        # The matrix is symmetric, so the other rows follow from this one.
        swapped = tuple(self.interaction[t][{s: t, t: s}.get(x, x)] for x in range(self.q))
        return swapped == self.interaction[s] and self.activity[s] == self.activity[t]

    @cached_property
    def twins(self) -> list[list[int]]:
        """Swaps that keep the model generate a group, so being twins is an equivalence."""
        classes: dict[int, list[int]] = {}
        for spin in range(self.q):
            least = next((s for s in classes if self._are_twins(s, spin)), spin)
            classes.setdefault(least, []).append(spin)
        return list(classes.values())

    @property
    def links(self) -> list[tuple[int, int]]:
        """Every two consecutive twins."""
        return [link for twins in self.twins for link in pairwise(twins)]


def coprime(entries: Iterable[int]) -> tuple[int, ...]:
    listed = tuple(entries)
    common = gcd(*listed)
    return tuple(entry // common for entry in listed) if common > 1 else listed


def scaled(values: Sequence[Fraction]) -> tuple[int, ...]:
    """Coprime integers in the same proportions."""
    scale = 1
    for value in values:
        scale = lcm(scale, value.denominator)
        bits = scale.bit_length() + value.numerator.bit_length()
        limit(bits, MAX_PARAMETER_BITS, "bits in a parameter over the common denominator")
    return coprime(value.numerator * (scale // value.denominator) for value in values)


def read_model(value: Any) -> Model:
    fields = read.labelled(value, "interaction activity", "the model")
    q = len(read.items(fields["activity"], "activity"))
    hard_limit(q, MAX_SPINS, "spins")
    require(q >= 2, "a model needs at least two spins")
    activity = scaled(read.numbers(fields["activity"], "activity", q))
    rows = read.items(fields["interaction"], "interaction", q)
    flat = scaled([entry for row in rows for entry in read.numbers(row, "interaction", q)])
    matrix = tuple(flat[s * q : (s + 1) * q] for s in range(q))
    require(min(activity) > 0, "an activity is not positive")
    require(min(flat) >= 0, "the interaction has a negative entry")
    require(matrix == tuple(zip(*matrix, strict=True)), "the interaction is not symmetric")
    return Model(matrix, activity)
