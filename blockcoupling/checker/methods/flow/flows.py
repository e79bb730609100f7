"""One case of the method `flow`, in exact arithmetic."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from blockcoupling.checker.families import Budgets
from blockcoupling.checker.laws import Case
from blockcoupling.checker.statement import View
from blockcoupling.checker.states import Alike, Spins, listed, numbered


class Space:
    """The sites that a flow moves on, and its budgets.

    If the position touches only one site, that is summed out: all mass that moves changes its spin.
    """

    def __init__(self, view: View, budgets: Budgets) -> None:
        self.view, self.budgets = view, budgets
        self.summed = view.touched if len(view.touched) == 1 else ()
        self.kept = [j for j in range(len(view.sites)) if j not in self.summed]
        self.size: int = view.problem.model.q ** len(self.kept)

    def live_states(self, alike: Alike) -> Spins:
        model = self.view.problem.model
        return listed(
            model, [range(model.q)] * len(self.kept), self.view.edges_among(self.kept), alike
        )

    def is_flow(self, flow: Sequence[int]) -> bool:
        """Whether this is m, D > 0, and m triples of two states and an amount >= 0."""
        shaped = len(flow) >= 2 and len(flow) == 2 + 3 * flow[0] and flow[1] > 0
        return shaped and min(flow) >= 0 and max([0, *flow[2::3], *flow[3::3]]) < self.size

    def meets_budgets(self, pair: Sequence[int], spins: list[int], flow: Sequence[int]) -> bool:
        q, denominator = self.view.problem.model.q, flow[1]
        case = Case(self.view, pair, spins)
        numbers, d, scale = case.difference(self.kept, case.alike)
        digits = q ** np.arange(len(self.kept))[::-1]
        x, y = (np.array(flow[i::3], dtype=np.int64)[:, None] // digits % q for i in (2, 3))
        mass = np.array(flow[4::3], dtype=object)
        # A move is shared among its images under the alike spins, so only orbits must balance.
        ends = [numbered(states.astype(np.uint8), q, case.alike) for states in (x, y)]
        orbits, which = np.unique(np.concatenate([numbers, *ends]), return_inverse=True)
        left = np.zeros(len(orbits), dtype=object)
        np.add.at(left, which, np.concatenate([d * denominator, -mass * scale, mass * scale]))
        rest = Fraction(abs(left).sum(), 2 * scale * denominator)

        charges = case.distances(self.summed)
        for j, differ in zip(self.kept, (x != y).T, strict=True):
            charges[j] = Fraction(mass[differ].sum(), denominator) + rest
        return all(
            sum(measure[j] * charge for j, charge in charges.items() if measure[j]) <= budget
            for measure, budget in self.budgets.items()
        )
