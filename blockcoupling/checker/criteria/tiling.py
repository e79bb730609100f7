"""gamma: what one site of a tile can do to all the tiles around it."""

from blockcoupling.checker.criteria.base import Criterion, Form
from blockcoupling.checker.reading import require


class Tiling(Criterion):
    symbol = "gamma"

    def place(self) -> list[Form]:
        require(self.periods, "the tiling criterion needs periods")
        homes = self.homes()
        return [
            {(z, 0): 1 / weight for z, home in enumerate(homes) if home == j}
            for j, weight in enumerate(self.problem.weights)
        ]

    def mixing(self, x: str) -> tuple[str, str]:
        chain = "a heat-bath scan, in any fixed order, of the tiles"
        return chain, f"ceil(ln(W/((1 - {x}) eps)) / ln(1/{x})) scans"
