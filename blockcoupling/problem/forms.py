"""A criterion's value: the largest of some linear forms in the bounds at the positions."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from blockcoupling.problem.task import Task

# A number for each position and each measure: rho(z, j), or c(z) alone.
Bounds = tuple[tuple[Fraction, ...], ...]
# A position and a measure.
Key = tuple[int, int]


class Term(NamedTuple):
    """`share` times the bound at a position, whose weight is that of the block site `home`."""

    position: int
    home: int
    share: Fraction = Fraction(1)


@dataclass(frozen=True)
class Form:
    """A sum of terms, over the weight of `site`.

    Where bounds are by site, a term takes the one at `site`, times the weight of its home.
    """

    site: int
    terms: tuple[Term, ...]


class Forms:
    """`rows` has each form's coefficients, for the task's weights."""

    def __init__(self, task: Task, forms: Iterable[Form]) -> None:
        self.rows: list[dict[Key, Fraction]] = []
        for form in forms:
            row: dict[Key, Fraction] = {}
            for position, home, share in form.terms:
                key = position, form.site if task.by_site else 0
                factor = share * task.weights[home] if task.by_site else share
                row[key] = row.get(key, 0) + factor / task.weights[form.site]
            self.rows.append(row)

    def values(self, bounds: Bounds) -> list[Fraction]:
        return [
            sum((factor * bounds[z][k] for (z, k), factor in row.items()), Fraction(0))
            for row in self.rows
        ]

    def value(self, bounds: Bounds) -> Fraction:
        """The criterion, with `bounds` in place of rho or c."""
        return max(self.values(bounds))


def verdict_of(lower: Fraction, upper: Fraction | None) -> str:
    if upper is not None and upper < 1:
        return "certified"
    return "refuted" if lower >= 1 else "inconclusive"
