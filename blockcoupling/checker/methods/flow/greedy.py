"""Many cases of the method `flow` at once, in floating point. docs/checker.md bounds the error."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from blockcoupling.checker.classes import Bundle, Indices
from blockcoupling.checker.methods.flow import _greedy
from blockcoupling.checker.methods.flow.flows import Space
from blockcoupling.checker.methods.states import ROUNDOFF, States, unit, unit_options
from blockcoupling.checker.reading import limit

MAX_LINKS = 2**27
STATES_IN_ALL_ROUNDS = 2**27


class Greedy:
    """The greedy coupling. Any rounds give a coupling, and one may stop after any of them."""

    def __init__(self, space: Space, rounds: Sequence[int]) -> None:
        view, kept = space.view, space.kept
        self._space, self._states = space, (states := States(view, kept))
        rounds = rounds[: STATES_IN_ALL_ROUNDS // (len(states.spins) + 4096)]
        self._fibres, roundings = states.fibres(rounds)

        # Without a summed-out site, a site that has no edges and no weight stands in for it.
        around = [kept.index(j) for site in space.summed for j in view.neighbours[site]]
        _, examples, pattern = np.unique(
            states.numbered(states.spins, around), return_index=True, return_inverse=True
        )
        limit(len(examples) * states.q, MAX_LINKS, "states around the summed-out site")
        self._pattern, self._link = pattern.astype(np.int32), np.ones((len(examples), states.q))
        for i in around:
            self._link *= states.matrix[states.spins[examples, i]]

        # Each measure is scaled to total 1.
        parts = [
            space.summed,
            kept,
            *([j for i, j in enumerate(kept) if r >> i & 1] for r in rounds),
        ]
        totals = {measure: sum(measure, Fraction()) for measure in space.budgets}
        self._shares = np.array(
            [[float(sum(m[j] for j in part) / t) for m, t in totals.items()] for part in parts]
        )
        factors = len(view.sites) + view.edges
        margin = 16 * ROUNDOFF * (2 * (factors + len(states.spins) + states.q) + 8 + roundings)
        self._budgets = np.array(
            [float(min(b / totals[m], Fraction(2)) - margin) for m, b in space.budgets.items()]
        )

    def unsettled(self, pair: Sequence[int], bundles: list[Bundle], chosen: Indices) -> Indices:
        """The rows of `chosen` that this coupling does not bring within the budgets."""
        space, states = self._space, self._states
        weight, rows = np.array([states.weight, states.weight]), states.matrix[list(pair)]
        if not space.summed:
            for j in space.view.touched:
                weight *= rows[:, states.spins[:, j]]
            rows = np.ones_like(rows)
        order = [*space.kept, *space.summed]
        fields = np.ones((len(chosen), len(space.kept) + 1, states.q))
        fields[:, : len(order)] = unit(space.view.problem.model.activity)
        for bundle, options in zip(bundles, chosen.T, strict=True):
            for j in bundle.sites:
                fields[:, order.index(j)] *= unit_options(bundle.options)[options]
        settled = np.zeros(len(chosen), dtype=np.uint8)
        laws = states.spins, weight, self._pattern, self._link, rows
        _greedy.settle(*laws, *self._fibres, self._shares, self._budgets, fields, settled)
        return chosen[np.flatnonzero(settled == 0)]
