"""What a certified criterion proves: for which chain, on which graphs, in how many steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from typing import ClassVar

from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import (
    Number,
    listed,
    rational,
    round_up,
    short_text,
    whole_number,
)
from blockcoupling.problem.periods import Periods, axis_periods
from blockcoupling.problem.task import Task

# Far more than the relative error of `_logarithm`.
SLACK = 1 + Fraction(1, 10**35)
MAX_EXACT_POWER = 64


@dataclass(frozen=True, repr=False)
class Theorem:
    """On `n` sites, `t` scans of `chain` leave at most `prefactor * n * rate**t` from equilibrium.

    `subject` names the models that it holds for, and a torus must close up along `periods`.
    """

    task: Task
    subject: str
    chain: str
    periods: Periods | None
    prefactor: Fraction
    rate: Fraction

    step: ClassVar[str] = "scans"
    corollary: ClassVar[str] = ""

    @property
    def least_sides(self) -> tuple[int, ...]:
        """In cells. On a torus a block and its boundary must not wrap onto each other."""
        axes = range(self.task.lattice.dimension)
        if self.task.boundary == "free":
            return (1,) * len(axes)
        rims = [part.geometry.boundary + part.sites for part in self.task.parts]
        return tuple(
            max(max(x[axis] for x in rim) - min(x[axis] for x in rim) + 1 for rim in rims)
            for axis in axes
        )

    @property
    def side_multiples(self) -> tuple[int, ...]:
        if self.periods and self.task.boundary == "torus":
            return axis_periods(self.periods)
        return (1,) * self.task.lattice.dimension

    def covers(self, shape: Sequence[int]) -> bool:
        """Whether the theorem holds on the torus or rectangle with these sides, in cells."""
        needs = zip(shape, self.least_sides, self.side_multiples, strict=False)
        return len(shape) == self.task.lattice.dimension and all(
            side >= least and side % step == 0 for side, least, step in needs
        )

    @property
    def regions(self) -> str:
        lattice = self.task.lattice
        if self.task.boundary == "free":
            return f"every rectangle of cells of {lattice.description}, with a free boundary"
        text = f"every torus of {lattice.description} with at least "
        text += " by ".join(map(str, self.least_sides))
        text += " cells" if lattice.cell_size > 1 else " sites"
        if max(self.side_multiples) > 1:
            text += f", whose sides are multiples of {' and '.join(map(str, self.side_multiples))}"
        return text

    @property
    def count(self) -> str:
        """What multiplies the logarithm beside a constant: nothing, `n`, or `N` translates."""
        return ""

    @property
    def factor(self) -> Fraction:
        # A positive rate keeps the constant positive, so that the bound is at least one scan.
        return SLACK / _logarithm(1 / max(self.rate, Fraction(1, 10**9)))

    @property
    def constants(self) -> tuple[Fraction, Fraction]:
        """Short decimals C and K with Mix <= ceil(C count ln(K n/eps))."""
        return round_up(self.factor, 3), round_up(self.prefactor, 2)

    @property
    def bound(self) -> str:
        factor, inside = map(short_text, self.constants)
        logarithm = "ln(n/eps)" if inside == "1" else f"ln({inside} n/eps)"
        product = " ".join(filter(None, [factor, self.count, logarithm]))
        translates = " and N translates" if self.count == "N" else ""
        return f"Mix(eps) <= ceil({product}) {self.step}, for n sites{translates}"

    def __str__(self) -> str:
        text = f"For {self.subject} on {self.regions}, {self.chain} has {self.bound}."
        return f"{text} {self.corollary}".strip()

    def __repr__(self) -> str:
        return f"<Theorem: {self.bound}>"

    def contraction(self, shape: Sequence[int]) -> Fraction:
        """The factor by which each step shrinks the bound on the distance."""
        return self.rate

    def mixing_time(
        self, n: int | None = None, epsilon: Number = "1/4", *, shape: Sequence[int] | None = None
    ) -> int:
        """Steps to come within `epsilon` of equilibrium, on `n` sites or on a covered `shape`."""
        distance = rational(epsilon, "epsilon")
        if not 0 < distance < 1:
            raise InputError(f"epsilon must lie strictly between 0 and 1, unlike {epsilon}")
        if (n is None) == (shape is None):
            raise InputError("give either the number of sites n or the shape")
        if shape is not None:
            shape = [whole_number(side, "each side") for side in listed(shape, "the shape")]
            if not self.covers(shape):
                written = "x".join(map(str, shape))
                raise InputError(f"the theorem holds on {self.regions}, so not on {written}")
            n = math.prod(shape) * self.task.lattice.cell_size
        if (n := whole_number(n, "n")) < 1:
            raise InputError(f"n must be positive, unlike {n}")
        return self.steps(self.prefactor * n / distance, n, shape)

    def steps(self, start: Fraction, n: int, shape: Sequence[int] | None) -> int:
        """Enough to shrink the distance by the factor `start`."""
        if not self.rate:
            return 1
        steps = math.ceil(logarithm_above(start) / _logarithm(1 / self.rate))
        # The logarithms were rounded up, which overshoots when their ratio is a whole number.
        if 1 < steps <= MAX_EXACT_POWER and start * self.rate ** (steps - 1) <= 1:
            return steps - 1
        return steps


def logarithm_above(x: Fraction) -> Fraction:
    return SLACK * _logarithm(x)


def _logarithm(x: Fraction) -> Fraction:
    """For `x > 1`, with enough digits for 40 of them to survive when `x` is close to 1."""
    with localcontext(Context(prec=45 + math.ceil(1 / (x - 1)).bit_length() // 3)):
        return Fraction((Decimal(x.numerator) / x.denominator).ln())
