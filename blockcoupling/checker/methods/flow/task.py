"""The classes of one family: first by the stored witnesses, and then by the prover's."""

from contextlib import suppress
from functools import lru_cache, partial

import numpy as np

from blockcoupling.checker.classes import (
    ALL_TIED,
    Bundle,
    Indices,
    classes_of,
    least_images,
    runs_of,
    spins_of,
    ties_of,
)
from blockcoupling.checker.families import Budgets
from blockcoupling.checker.laws import fields_of
from blockcoupling.checker.methods.flow.flows import Space
from blockcoupling.checker.methods.flow.greedy import Greedy
from blockcoupling.checker.model import coprime
from blockcoupling.checker.reading import exact_text, hard_limit, require
from blockcoupling.checker.statement import View
from blockcoupling.checker.states import Alike
from blockcoupling.checker.witnesses import Section, ask, parse_line
from blockcoupling.errors import RunError

MANY_TWINS = 8  # with fewer, alike spins save the greedy coupling too little
CASES_A_REQUEST = 256
CASES_AT_ONCE = 2**15
Pair = tuple[int, ...]


class FlowTask:
    def __init__(self, view: View, budgets: Budgets, family: int, hints: dict[Pair, Section]):
        self.space, self._family, self._hints = Space(view, budgets), family, hints
        hard_limit(self.space.size, 2**63 - 1, "assignments for the method flow")
        self.units = classes_of(view)
        self.inner: list[Bundle] = []
        self._pairs, *self._bundles = self.units.bundles
        self._greedy = lru_cache(maxsize=16)(partial(Greedy, self.space))
        self._coupled: set[object] = set()  # the laws of some cases whose flows have passed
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

    def alike_under(self, tied: int) -> Alike:
        """The longest run of twins whose swaps are all tied."""
        model, runs = self.space.view.problem.model, dict[int, tuple[int, ...]]()
        if max(map(len, model.twins)) >= MANY_TWINS and not model.listed:
            for s, t in (swap for bit, swap in enumerate(model.swaps) if tied >> bit & 1):
                runs[t] = (*runs.pop(s, (s,)), t)
        longest = max(runs.values(), key=len, default=())
        return (longest,) if len(longest) > 2 else ()  # so it is not the pair

    def _unsettled(self, rounds: tuple[int, ...], pair: Pair, chosen: Indices) -> Indices:
        options = self._pairs.options
        tied = int(~(options.rising | options.falling)[options.number[pair]])
        ties, which = np.unique(ties_of(self._bundles, chosen, tied), return_inverse=True)
        kinds = list(map(self.alike_under, ties.tolist()))
        left = []
        for alike in dict.fromkeys(kinds):
            rows = chosen[np.array([kind == alike for kind in kinds])[which]]
            left.append(self._greedy(rounds, alike).unsettled(pair, self._bundles, rows))
        return np.concatenate(left)

    def _laws_of(self, pair: Pair, spins: list[int]) -> object:
        """Boundary sites that overlap can give the same laws in many ways."""
        return tuple(coprime(f) for spin in pair for f in fields_of(self.space.view, spin, spins))

    def _left_by_hints(self, pair: Pair, chosen: Indices) -> Indices:
        if (self._family, *pair) not in self._hints:
            return chosen
        rounds = tuple(self._hints[self._family, *pair][0])
        hard = self._unsettled(rounds, pair, chosen)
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
        left = self._unsettled(tuple(rounds), pair, chosen).tolist()
        new = {self._laws_of(pair, s): s for s in map(partial(spins_of, self._bundles), left)}
        hard = [spins for laws, spins in new.items() if laws not in self._coupled]
        for start in range(0, len(hard), CASES_A_REQUEST):
            cases = hard[start : start + CASES_A_REQUEST]
            flows = ask(request | {"cases": cases})
            next(flows)
            for spins, flow in zip(cases, flows, strict=True):
                what = f"flow for the pair {list(pair)} {view.describe(spins)}"
                if not space.is_flow(flow):
                    raise RunError(f"the prover gave a malformed {what}")
                require(
                    space.meets_budgets(pair, spins, flow), f"the {what} exceeds the upper bound"
                )
        if len(self._coupled) < CASES_AT_ONCE:
            self._coupled.update(new)

    def check(self, units: Indices) -> tuple[int, int]:
        checked = asked = 0
        for run in runs_of(units, 1):
            pair = self._pairs.options.spins[run[0, 0]]
            left = self._left_by_hints(pair, run[:, 1:])
            if len(left):
                self._check_with_prover(pair, left)
            checked, asked = checked + len(run), asked + len(left)
        return checked, asked

    def settle(self, cases: Indices) -> int:
        """For cases in any order, and perhaps not canonical."""
        least = np.unique(least_images(self.units.bundles, cases, ALL_TIED)[0], axis=0)
        batches = np.split(least, range(CASES_AT_ONCE, len(least), CASES_AT_ONCE))
        return sum(self.check(batch)[1] for batch in batches if len(batch))
