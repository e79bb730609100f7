"""The move is defined: every boundary leaves the block a configuration of positive weight.

Then it is defined on every view too: fill in the blanks and the cut anyhow, and restrict.
"""

from collections.abc import Iterator
from itertools import combinations, product

from blockcoupling.checker.lattice import Site
from blockcoupling.checker.reading import Rejected, limit
from blockcoupling.checker.statement import Problem, View

MAX_STEPS = 3_000_000


class _Search:
    """Exhaustive search, with sets of spins as bit masks."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.steps = problem, 0
        self.every = 2**problem.model.q - 1
        self.allows = [
            sum(1 << t for t, x in enumerate(row) if x) for row in problem.model.interaction
        ]

    def _count(self, steps: int) -> None:
        self.steps += steps
        limit(self.steps, MAX_STEPS, "steps to show that the move is defined")

    def _can_fill(self, allowed: dict[int, int]) -> bool:
        self._count(len(allowed))
        if not allowed:
            return True
        site = min(allowed, key=lambda j: allowed[j].bit_count())
        near = self.problem.neighbours[site]
        return any(
            self._can_fill(
                {
                    j: spins & mask if j in near else spins
                    for j, spins in allowed.items()
                    if j != site
                }
            )
            for spin, mask in enumerate(self.allows)
            if allowed[site] >> spin & 1
        )

    def _choices(self, outside: list[Site]) -> list[tuple[int, dict[Site, int]]]:
        """Each set of spins that these sites can leave a common neighbour, and how."""
        found: dict[int, dict[Site, int]] = {self.every: {}}
        for site in outside:
            self._count(len(found) * len(self.allows))
            found = {
                left & mask: {**spins, site: spin}
                for left, spins in found.items()
                for spin, mask in enumerate(self.allows)
            }
        return sorted(found.items(), key=lambda choice: choice[0].bit_count())

    def obstacle(self, part: set[int], present: set[int]) -> dict[Site, int] | None:
        """Spins for the boundary and the other `present` sites that leave `part` nothing."""
        problem = self.problem
        outside = list(zip(problem.boundary, problem.touched, strict=True))
        outside += [(problem.sites[j], problem.neighbours[j]) for j in present - part]
        bundles: dict[frozenset[int], list[Site]] = {}
        for site, near in outside:
            if near & part:
                bundles.setdefault(near & part, []).append(site)
        for choice in product(*map(self._choices, bundles.values())):
            allowed = dict.fromkeys(part, self.every)
            for near, (left, _) in zip(bundles, choice, strict=True):
                allowed.update({j: allowed[j] & left for j in near})
            if not self._can_fill(allowed):
                return {site: spin for _, spins in choice for site, spin in spins.items()}
        return None


def _small_parts(problem: Problem, present: set[int]) -> Iterator[set[int]]:
    """Single sites, then cycles of four."""
    yield from ({j} for j in present)
    for i, j in combinations(present, 2):
        for others in combinations(problem.neighbours[i] & problem.neighbours[j] & present, 2):
            yield {i, j, *others}


def check_move_is_defined(block: View) -> None:
    problem = block.problem
    if any(all(row) for row in problem.model.interaction):
        return  # give every site the spin that goes with all spins
    search = _Search(problem)
    most_banned = max(row.count(0) for row in problem.model.interaction)
    present = set(block.sites)

    def has_a_spin_left(j: int) -> bool:
        degree = len(problem.neighbours[j] & present) + sum(j in near for near in problem.touched)
        return degree * most_banned < problem.model.q

    # A part that can be filled whatever surrounds it is filled last, so it hinders no other site.
    while present:
        fillable = (
            p for p in _small_parts(problem, present) if search.obstacle(p, present) is None
        )
        last = set(filter(has_a_spin_left, present)) or next(fillable, set())
        if not last:
            break
        present -= last
    obstacle = search.obstacle(present, present)
    if obstacle is not None:
        spins = ", ".join(
            f"{obstacle[site]} at {problem.lattice.written(site)}" for site in sorted(obstacle)
        )
        raise Rejected(f"the move is undefined: no configuration fits the boundary spins {spins}")
