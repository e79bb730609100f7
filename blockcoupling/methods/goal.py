"""What a method is to prove, and what is known so far."""

from collections.abc import Sequence
from fractions import Fraction

from blockcoupling.couplings.floors import Floor
from blockcoupling.couplings.lower import LowerBounds
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.forms import Bounds, Forms, Key, verdict_of
from blockcoupling.problem.numbers import decimal_text, round_up
from blockcoupling.problem.task import Task

# A summed-out site always attains its lower bound, so it gets this many times less room.
SUMMED_ROOM = 64


class Goal:
    """`first_floors` are from the marginals, and `symbol` names the value in messages."""

    def __init__(
        self, task: Task, forms: Forms, symbol: str, effort: Effort, first_floors: Sequence[Floor]
    ) -> None:
        self.task, self.forms, self.symbol, self.effort = task, forms, symbol, effort
        self.first_floors = first_floors
        self.lower = LowerBounds(task, forms, first_floors)

    @property
    def least(self) -> Fraction:
        """No proof can get below this."""
        return self.forms.value(self.lower.least_budgets())

    @property
    def least_text(self) -> str:
        return f"{self.symbol} >= {decimal_text(self.least, up=False)}"

    @property
    def is_hopeless(self) -> bool:
        """Whether the floors leave no upper bound worth proving."""
        if self.effort.target is not None:
            return self.least > self.effort.target
        return self.least >= 1 and not self.effort.exact

    def is_met(self, bounds: Bounds) -> bool:
        """Whether upper bounds meet the target, and leave a verdict."""
        upper, target = self.forms.value(bounds), self.effort.target
        on_target = target is None or upper <= target
        return on_target and verdict_of(self.lower.bound()[0], upper) != "inconclusive"

    def loosened(self, budgets: Bounds, target: Fraction) -> Bounds:
        """Raise the budgets, mostly to short decimals, until the forms reach `target`."""
        raised: dict[Key, Fraction] = {}
        for row, value in zip(self.forms.rows, self.forms.values(budgets), strict=True):
            own = {(z, k): budgets[z][k] for z, k in row}
            if row and value < target:
                own = self._filled(row, own, target - value)
            # A budget that several forms share must suit them all.
            raised |= {key: min(budget, raised.get(key, budget)) for key, budget in own.items()}
        return tuple(
            tuple(raised.get((z, k), budget) for k, budget in enumerate(row))
            for z, row in enumerate(budgets)
        )

    def _filled(
        self, row: dict[Key, Fraction], budgets: dict[Key, Fraction], room: Fraction
    ) -> dict[Key, Fraction]:
        """Budgets under which one form is higher by exactly `room`."""
        touches, by_site = self.task.geometry.touches, self.task.by_site
        needs = {(z, k): 1 if by_site and touches[z] == (k,) else SUMMED_ROOM for z, k in row}
        unit = room / sum(row[key] * need for key, need in needs.items())
        raised = {
            key: max(budgets[key], shortened(budgets[key] + unit * need, unit * need / 500))
            for key, need in needs.items()
        }
        used = sum(row[key] * (raised[key] - budgets[key]) for key in row)
        raised[max(row)] += (room - used) / row[max(row)]
        return raised


def shortened(value: Fraction, tolerance: Fraction) -> Fraction:
    """A short decimal that is below `value` by less than `tolerance`."""
    return -round_up(-value, int(1 / tolerance).bit_length() * 31 // 100 + 1)
