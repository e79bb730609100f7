"""One case of the method `flow`, in exact arithmetic."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from blockcoupling.checker.families import Budgets
from blockcoupling.checker.laws import Case
from blockcoupling.checker.statement import View


class Space:
    """The sites that a flow moves on, and its budgets.

    If the position touches only one site, that is summed out: all mass that moves changes its spin.
    """

    def __init__(self, view: View, budgets: Budgets) -> None:
        self.view, self.budgets = view, budgets
        self.summed = view.touched if len(view.touched) == 1 else ()
        self.kept = [j for j in range(len(view.sites)) if j not in self.summed]
        self.size: int = view.problem.model.q ** len(self.kept)

    def is_flow(self, flow: Sequence[int]) -> bool:
        """Whether this is m, D > 0, and m triples of two states and an amount >= 0."""
        shaped = len(flow) >= 2 and len(flow) == 2 + 3 * flow[0] and flow[1] > 0
        return shaped and min(flow) >= 0 and max([0, *flow[2::3], *flow[3::3]]) < self.size

    def meets_budgets(self, pair: Sequence[int], spins: list[int], flow: Sequence[int]) -> bool:
        q, denominator = self.view.problem.model.q, flow[1]
        case = Case(self.view, pair, spins, trimmed=False)
        d, scale = case.difference(self.kept)
        x, y = np.array(flow[2::3], dtype=np.int64), np.array(flow[3::3], dtype=np.int64)
        mass = np.array(flow[4::3], dtype=object)
        outflow = np.zeros(len(d), dtype=object)
        np.add.at(outflow, x, mass)
        np.subtract.at(outflow, y, mass)
        rest = Fraction(abs(d * denominator - outflow * scale).sum(), 2 * scale * denominator)

        charges = case.distances(self.summed)
        for digit, j in enumerate(reversed(self.kept)):
            differ = x // q**digit % q != y // q**digit % q
            charges[j] = Fraction(mass[differ].sum(), denominator) + rest
        return all(
            sum(measure[j] * charge for j, charge in charges.items() if measure[j]) <= budget
            for measure, budget in self.budgets.items()
        )
