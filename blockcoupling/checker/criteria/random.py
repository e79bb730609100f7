"""beta: what one site can do to all translates of the block, for each kind of site."""

from collections import Counter

from blockcoupling.checker.criteria.base import Criterion, Form
from blockcoupling.checker.reading import require


class Random(Criterion):
    symbol = "beta"

    def place(self) -> list[Form]:
        require(not self.periods, "the random criterion forbids periods")
        problem, homes = self.problem, self.homes()
        self._kinds = Counter(site[-1] for site in problem.sites)
        return [
            {
                (z, 0): 1 / (problem.weights[home] * count)
                for z, home in enumerate(homes)
                if problem.sites[home][-1] == kind
            }
            for kind, count in sorted(self._kinds.items())
        ]

    def mixing(self, x: str) -> tuple[str, str]:
        places = "translates that meet the rectangle" if self.problem.free else "cells"
        moves = f"ceil(N ln(W/eps) / ({min(self._kinds.values())} (1 - {x}))) moves"
        chain = "the heat-bath update of a uniformly random translate of the block"
        return chain, f"{moves}, where N is the number of {places}"
