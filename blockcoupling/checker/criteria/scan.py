"""sigma: what a site can do to the moves that read it, before the next move that updates it."""

from collections import Counter
from operator import add

from blockcoupling.checker import reading as read
from blockcoupling.checker.criteria.base import Criterion, Form
from blockcoupling.checker.lattice import Site, read_periods, read_point
from blockcoupling.checker.reading import limit, require
from blockcoupling.checker.statement import Problem
from blockcoupling.checker.theorem import listed

MAX_MOVES = 1024
Move = tuple[int, tuple[int, ...]]  # a block's number and its offset; every sum of periods is added


class Scan(Criterion):
    symbol = "sigma"
    own_fields = "schedule blocks"
    meaning_of_w = "the total weight of all the blocks that one scan updates, over the least weight"

    def __init__(self, problem: Problem) -> None:
        require(problem.tiling is None, "the scan criterion forbids a tiling")
        schedule = read.record(problem.stated.get("schedule"), "periods phases", "the schedule")
        dimension = problem.lattice.dimension
        phases = [
            read.items(phase, "a phase") for phase in read.items(schedule["phases"], "phases")
        ]
        limit(max(len(phases), sum(map(len, phases))), MAX_MOVES, "entries in a schedule")
        require(all(phases), "a phase is empty")
        self.phases: list[list[Move]] = [
            [
                (
                    read.index(b, len(problem.blocks), "a block"),
                    read_point(v, "an offset", dimension),
                )
                for b, v in (read.items(entry, "an entry of a phase", 2) for entry in phase)
            ]
            for phase in phases
        ]
        super().__init__(problem, read_periods(schedule["periods"], dimension))

    def _placed(self, move: Move) -> tuple[list[tuple[Site, int]], list[tuple[Site, int]]]:
        """The residue of each site that the move updates, and of each position that it reads."""
        assert self.periods
        problem, block, shift = self.problem, self.problem.blocks[move[0]], (*move[1], 0)
        residue = self.periods.residue
        return (
            [(residue(tuple(map(add, problem.sites[j], shift))), j) for j in block.sites],
            [(residue(tuple(map(add, problem.boundary[z], shift))), z) for z in block.boundary],
        )

    def place(self) -> list[Form]:
        assert self.periods
        phases = []
        for number, phase in enumerate(self.phases):
            placed = list(map(self._placed, phase))
            updates = [(site, j, Counter[int]()) for sites, _ in placed for site, j in sites]
            reads = [entry for _, boundary in placed for entry in boundary]
            updated = {site for site, _, _ in updates}
            require(len(updated) == len(updates), f"two blocks of phase {number} meet")
            require(updated.isdisjoint(dict(reads)), f"two blocks of phase {number} touch")
            phases.append((updates, reads))

        # A move reads each site as its latest update left it: at first, one of the scan before.
        latest = {site: readers for updates, _ in phases for site, _, readers in updates}
        sites = self.periods.cells * self.problem.lattice.cell_size
        require(len(latest) == sites, "the schedule never updates some site")
        for updates, reads in phases:
            for site, z in reads:
                latest[site][z] += 1
            latest |= {site: readers for site, _, readers in updates}
        return [
            {(z, 0): times / self.problem.weights[j] for z, times in readers.items()}
            for updates, _ in phases
            for _, j, readers in updates
        ]

    def describe(self) -> str:
        assert self.periods
        phases = "; ".join(
            ", ".join(f"block {block} moved by {listed(offset)}" for block, offset in phase)
            for phase in self.phases
        )
        periods = listed(*self.periods.rows)
        return (
            f"{super().describe()}, under the schedule with the periods {periods} and the "
            f"{len(self.phases)} phase(s) [{phases}] (blocks count from 0)"
        )

    def mixing(self, x: str) -> tuple[str, str]:
        chain = "the heat-bath scan of these phases in this order, each repeated by the periods,"
        return chain, f"ceil(ln(W/((1 - {x}) eps)) / ln(1/{x})) scans"
