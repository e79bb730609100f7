"""alpha: the most that the whole boundary can do to one site of the block."""

from functools import cached_property

from blockcoupling.checker.criteria.base import Criterion, Form, Measure


class Influence(Criterion):
    symbol = "alpha"
    by_site = True

    @cached_property
    def measures(self) -> list[Measure]:
        sites = range(len(self.problem.sites))
        return [tuple(int(i == j) for i in sites) for j in sites]

    def place(self) -> list[Form]:
        w, homes = self.problem.weights, self.homes()
        return [{(z, j): w[home] / w[j] for z, home in enumerate(homes)} for j in range(len(w))]

    def mixing(self, x: str) -> tuple[str, str]:
        blocks = "the tiles" if self.periods else "any translates of the block that cover all sites"
        chain = f"a heat-bath scan, in any fixed order, of {blocks}"
        return chain, f"ceil(ln(W/eps) / ln(1/{x})) scans"
