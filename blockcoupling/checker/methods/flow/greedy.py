"""Many cases of the method `flow` at once, in floating point. docs/checker.md bounds the error."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from blockcoupling.checker.classes import Bundle, Indices
from blockcoupling.checker.methods.flow import _greedy
from blockcoupling.checker.methods.flow.flows import Space
from blockcoupling.checker.reading import limit
from blockcoupling.checker.states import (
    ROUNDOFF,
    Alike,
    edge_weights,
    fibres,
    numbered,
    orbit_sizes,
    unit,
    unit_matrix,
    unit_options,
)

MAX_LINKS = 2**27
STATES_IN_ALL_ROUNDS = 2**27


class Greedy:
    """The greedy coupling. Any rounds give a coupling, and one may stop after any of them."""

    def __init__(self, space: Space, rounds: Sequence[int], alike: Alike) -> None:
        """The cases must not tell the `alike` spins apart."""
        view, kept, model = space.view, space.kept, space.view.problem.model
        self._space, self._matrix, q = space, unit_matrix(model), model.q
        self._states = states = space.live_states(alike)
        self._weight = edge_weights(model, states, view.edges_among(kept))
        self._weight *= orbit_sizes(states, alike).astype(np.float64) if alike else 1
        rounds = rounds[: STATES_IN_ALL_ROUNDS // (len(states) + 4096)]
        self._fibres = first_fibre, first_member, _ = fibres(states, q, rounds, alike)
        sizes = np.split(np.diff(first_member), first_fibre[1:-1])
        roundings = sum(int(each.max(initial=1)) + len(each) + 8 for each in sizes)

        # Without a summed-out site, a site that has no edges and no weight stands in for it.
        around = [kept.index(j) for site in space.summed for j in view.neighbours[site]]
        _, examples, pattern = np.unique(
            numbered(states[:, around], q, alike), return_index=True, return_inverse=True
        )
        limit(len(examples) * q, MAX_LINKS, "states around the summed-out site")
        self._pattern, self._link = pattern.astype(np.int32), np.ones((len(examples), q))
        for i in around:
            self._link *= self._matrix[states[examples, i]]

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
        margin = 16 * ROUNDOFF * (2 * (factors + len(states) + q) + 10 + roundings)
        self._budgets = np.array(
            [float(min(b / totals[m], Fraction(2)) - margin) for m, b in space.budgets.items()]
        )

    def unsettled(self, pair: Sequence[int], bundles: list[Bundle], chosen: Indices) -> Indices:
        """The rows of `chosen` that this coupling does not bring within the budgets."""
        space, states = self._space, self._states
        weight, rows = np.array([self._weight, self._weight]), self._matrix[list(pair)]
        if not space.summed:
            for j in space.view.touched:
                weight *= rows[:, states[:, j]]
            rows = np.ones_like(rows)
        order = [*space.kept, *space.summed]
        fields = np.ones((len(chosen), len(space.kept) + 1, len(self._matrix)))
        fields[:, : len(order)] = unit(space.view.problem.model.activity)
        for bundle, options in zip(bundles, chosen.T, strict=True):
            for j in bundle.sites:
                fields[:, order.index(j)] *= unit_options(bundle.options)[options]
        settled = np.zeros(len(chosen), dtype=np.uint8)
        laws = states, weight, self._pattern, self._link, rows
        _greedy.settle(*laws, *self._fibres, self._shares, self._budgets, fields, settled)
        return chosen[np.flatnonzero(settled == 0)]
