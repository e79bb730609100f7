"""The spin system."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import gcd, lcm
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.reading import hard_limit, limit, require

MAX_SPINS = 64
MAX_PARAMETER_BITS = 2**18
MAX_LISTED = 63  # each has a bit in a mask
BLANK = -1
Permutation = tuple[int, ...]


@dataclass(frozen=True)
class Model:
    interaction: tuple[tuple[int, ...], ...]  # scaled to coprime integers, like the activities
    activity: tuple[int, ...]
    listed: tuple[Permutation, ...] = ()  # a group of symmetries, without its identity

    @property
    def q(self) -> int:
        return len(self.activity)

    def row(self, spin: int) -> tuple[int, ...]:
        """The factor that a boundary spin puts on the spins of a neighbour."""
        return (1,) * self.q if spin == BLANK else self.interaction[spin]

    @property
    def is_hard_core(self) -> bool:
        """Whether there are two spins, and the one forbidden edge has the same at both ends."""
        zeros = [
            (s, t) for s, row in enumerate(self.interaction) for t, x in enumerate(row) if not x
        ]
        return self.q == 2 and len(zeros) == 1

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

    @cached_property
    def swaps(self) -> list[tuple[int, int]]:
        """Every two consecutive twins."""
        return [swap for twins in self.twins for swap in pairwise(twins)]

    @cached_property
    def links(self) -> Sequence[Permutation]:
        """The symmetries that must not lower a canonical choice: the listed ones, or the swaps."""
        spins = range(self.q)
        return self.listed or [tuple({s: t, t: s}.get(x, x) for x in spins) for s, t in self.swaps]

    def with_symmetries(self, stated: Sequence[Any]) -> "Model":
        hard_limit(len(stated), MAX_LISTED, "listed symmetries")
        listed = [
            read.indices(read.items(g, "a symmetry", self.q), self.q, "a symmetry") for g in stated
        ]
        for g in listed:
            matrix = tuple(tuple(self.interaction[s][t] for t in g) for s in g)
            keeps = (
                matrix == self.interaction and tuple(self.activity[s] for s in g) == self.activity
            )
            require(keeps, "a listed symmetry changes the model")
        group = {tuple(range(self.q)), *listed}
        products = {tuple(g[s] for s in h) for g in group for h in group}
        require(products == group and len(group) > len(listed), "the symmetries are not a group")
        return replace(self, listed=tuple(listed))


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
