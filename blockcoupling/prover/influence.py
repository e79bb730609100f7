"""The least possible disagreement at each site, on its worst boundary."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from blockcoupling.boundaries.families import count_cases
from blockcoupling.couplings.lower import LowerBounds
from blockcoupling.couplings.worst import marginals_work, worst_floors
from blockcoupling.criteria.problem import Problem
from blockcoupling.errors import InputError
from blockcoupling.gibbs.orbits import carry_case
from blockcoupling.methods.timing import marginals_cost
from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.numbers import decimal_text, exact_text
from blockcoupling.problem.views import Case
from blockcoupling.prover.prove import WORTH_TIMING_WORK, announce
from blockcoupling.runner import Runner
from blockcoupling.tables import aligned, html_table


@dataclass(frozen=True, repr=False)
class LeastInfluence:
    """No coupling keeps site `j` below `distances[z][j]` in the case `worst[z][j]`."""

    problem: Problem
    distances: Bounds
    worst: tuple[tuple[Case | None, ...], ...]

    @classmethod
    def of(cls, problem: Problem, runner: Runner) -> "LeastInfluence":
        task = problem.task
        if marginals_work(task) > WORTH_TIMING_WORK:
            ways = ["run verify, which searches for the worst boundaries", "shorten the block"]
            announce(task, marginals_cost(task), ways, runner)
        bounds = LowerBounds(task, problem.forms, worst_floors(task, runner, settle_ties=True))
        cases = {
            key: carry_case(task, placed.floor.case, placed.image)
            for key, (_, placed) in bounds.best.items()
        }
        block, distances = range(len(task.sites)), bounds.by_position()
        worst = tuple(tuple(cases.get((z, j)) for j in block) for z in range(len(distances)))
        return cls(problem, distances, worst)

    @property
    def lower(self) -> Fraction:
        """The lower bound on alpha."""
        return self.problem.forms.value(self.distances)

    def at(self, *boundary: int) -> tuple[Fraction, ...]:
        """The distances for the boundary site with these coordinates."""
        if list(boundary) not in self._positions:
            raise InputError(f"{list(boundary)} is not on the block's boundary")
        return self.distances[self._positions.index(list(boundary))]

    @property
    def _positions(self) -> list[list[int]]:
        return list(map(self.problem.task.lattice.written, self.problem.task.geometry.boundary))

    def to_json(self) -> dict[str, Any]:
        def written(case: Case | None) -> dict[str, Any] | None:
            if case is None:
                return None
            return {"pair": case.pair, "spins": case.spins, "sites": case.view.sites}

        rows = zip(self._positions, self.distances, self.worst, strict=True)
        return {
            "criterion": self.problem.criterion.name,
            "lower": exact_text(self.lower),
            "weights": list(map(exact_text, self.problem.task.weights)),
            "cases": count_cases(self.problem.task),
            "positions": [
                {"boundary": z, "lower": [*map(exact_text, row)], "worst": [*map(written, cases)]}
                for z, row, cases in rows
            ],
        }

    def table(self) -> list[list[str]]:
        task = self.problem.task
        sites = [str(task.lattice.written(site)) for site in task.sites]
        table = [["boundary site", *sites]] + [
            [str(z), *(decimal_text(x, up=False) for x in row)]
            for z, row in zip(self._positions, self.distances, strict=True)
        ]
        values = self.problem.forms.values(self.distances)
        return [*table, ["weighted sum", *(decimal_text(x, up=False) for x in values)]]

    @property
    def _bound(self) -> str:
        return f"alpha >= {decimal_text(self.lower, up=False)}"

    def _repr_html_(self) -> str:
        head = f"Least possible disagreement at each block site, for {self.problem.summary()}"
        return html_table(self.table(), head, f"{self._bound} under every coupling.")

    def __repr__(self) -> str:
        return f"<LeastInfluence: {self._bound}>"

    def __str__(self) -> str:
        return (
            f"{self.problem.summary()}; {count_cases(self.problem.task):,} cases\n"
            "Least possible disagreement at each block site, on its worst boundary:\n\n"
            f"{aligned(self.table())}\n\n{self._bound} under every coupling. "
            "The JSON output has the exact values and the boundaries that attain them."
        )
