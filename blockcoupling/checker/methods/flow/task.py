"""The classes of one family: first by the stored witnesses, and then by the prover's."""

from contextlib import suppress
from functools import lru_cache, partial

import numpy as np

from blockcoupling.checker.classes import Bundle, Indices, classes_of, runs_of, spins_of
from blockcoupling.checker.families import Budgets
from blockcoupling.checker.methods.flow.flows import Space
from blockcoupling.checker.methods.flow.greedy import Greedy
from blockcoupling.checker.reading import exact_text, hard_limit, limit, require
from blockcoupling.checker.statement import View
from blockcoupling.checker.witnesses import Section, ask, parse_line
from blockcoupling.errors import RunError

MAX_STATES = 2**22
CASES_A_REQUEST = 256
Pair = tuple[int, ...]


class FlowTask:
    def __init__(self, view: View, budgets: Budgets, family: int, hints: dict[Pair, Section]):
        self.space, self._family, self._hints = Space(view, budgets), family, hints
        hard_limit(self.space.size, 2**30, "states for the method flow")  # numbered in 32 bits
        limit(self.space.size, MAX_STATES, "states for the method flow")
        self.units = classes_of(view)
        self.inner: list[Bundle] = []
        self._pairs, *self._bundles = self.units.bundles
        self._greedy = lru_cache(maxsize=2)(partial(Greedy, self.space))
        self._stored_flows = lru_cache(maxsize=1)(self._by_class)

    def _by_class(self, pair: Pair) -> dict[tuple[int, ...], bytes]:
        flows, size = {}, len(self.space.view.others)
        for record in self._hints[self._family, *pair][1]:
            with suppress(ValueError, LookupError):
                words = record.split(maxsplit=size)
                spins = list(map(int, words[:size]))
                drawn = [(b.options, sorted(spins[z] for z in b.members)) for b in self._bundles]
                flows[tuple(options.number[tuple(own)] for options, own in drawn)] = words[size]
        return flows

    def _has_stored_flow(self, pair: Pair, options: list[int]) -> bool:
        try:
            flow = parse_line(self._stored_flows(pair).get(tuple(options), b""))
        except ValueError:
            return False
        spins = spins_of(self._bundles, options)
        return self.space.is_flow(flow) and self.space.meets_budgets(pair, spins, flow)

    def _left_by_hints(self, pair: Pair, chosen: Indices) -> Indices:
        if (self._family, *pair) not in self._hints:
            return chosen
        rounds = tuple(self._hints[self._family, *pair][0])
        hard = self._greedy(rounds).unsettled(pair, self._bundles, chosen)
        return hard[np.flatnonzero([not self._has_stored_flow(pair, row) for row in hard.tolist()])]

    def _check_with_prover(self, pair: Pair, chosen: Indices) -> None:
        space, view = self.space, self.space.view
        request = {
            "problem": view.problem.stated,
            "family": self._family,
            "position": view.position,
            "sites": view.sites,
            "boundary": view.boundary,
            "pair": pair,
            "budgets": list(map(exact_text, space.budgets.values())),
        }
        (rounds,) = ask(request | {"cases": []})
        hard = self._greedy(tuple(rounds)).unsettled(pair, self._bundles, chosen).tolist()
        for start in range(0, len(hard), CASES_A_REQUEST):
            cases = [spins_of(self._bundles, row) for row in hard[start : start + CASES_A_REQUEST]]
            flows = ask(request | {"cases": cases})
            next(flows)
            for spins, flow in zip(cases, flows, strict=True):
                what = f"flow for the pair {list(pair)} {view.describe(spins)}"
                if not space.is_flow(flow):
                    raise RunError(f"the prover gave a malformed {what}")
                require(
                    space.meets_budgets(pair, spins, flow), f"the {what} exceeds the upper bound"
                )

    def check(self, units: Indices) -> tuple[int, int]:
        checked = asked = 0
        for run in runs_of(units, 1):
            pair = self._pairs.options.spins[run[0, 0]]
            left = self._left_by_hints(pair, run[:, 1:])
            if len(left):
                self._check_with_prover(pair, left)
            checked, asked = checked + len(run), asked + len(left)
        return checked, asked
