"""The column method beside the same recursion with POT's network simplex, for five colours.

POT solves a sample of the transport problems: table entries and cases. Its time for a whole proof
is extrapolated from them, for as many problems as the product solves, and leaves out building
the laws. Both run on one core.
"""

import time
from fractions import Fraction

import numpy as np
import ot

from blockcoupling.couplings import column
from blockcoupling.methods.column.couplers import Laws
from blockcoupling.methods.column.shards import Schedule
from blockcoupling.problem.model import colourings
from blockcoupling.problem.problem import Problem, state_problem
from blockcoupling.runner import Runner

BLOCKS = ("2x4", "3x3", "3x4")
SAMPLES = 500


def peer_seconds(laws: Laws, cost: np.ndarray, rng: np.random.Generator) -> float:
    """POT's mean time for one row and lane, with the common mass already removed."""
    seconds = 0.0
    for first, second in zip(laws.first, laws.second, strict=True):
        beyond = laws.beyond[:, rng.integers(laws.beyond.shape[1])]
        difference = first * beyond / (first @ beyond) - second * beyond / (second @ beyond)
        up, down = difference > 1e-14, difference < -1e-14
        if up.any() and down.any():
            given = difference[up], -difference[down], cost[np.ix_(up, down)]
            start = time.process_time()
            ot.emd2(*given, check_marginals=False)
            seconds += time.process_time() - start
    return seconds / len(laws.first)


def peer(problem: Problem) -> tuple[int, float]:
    """The number of transport problems in a proof, and POT's time for them."""
    schedule, rng = Schedule(problem), np.random.default_rng(0)
    tables, corner = schedule.tables, schedule.roots[0]
    strip = corner.root.strip
    level = tables.level(strip, (1,) * len(corner.ahead))
    cost = (corner.column.distance + level.table.envelope).astype(float)
    rows = (rng.integers(size, size=SAMPLES) for size in (len(corner.pairs), corner.column.options))
    case = peer_seconds(corner.laws(*rows, level.beyond), cost, rng)
    link = corner.column.link(strip.links[0], corner.column)
    x, y = rng.integers(len(link), size=(2, SAMPLES))
    entry = peer_seconds(Laws(link[x], link[y], level.beyond), cost, rng)
    cases = sum(root.count()[1] * root.lanes for root in schedule.roots)
    entries = sum(tables.entries(strip, length) for length in range(len(strip.shapes) - 1))
    return cases + entries, cases * case + entries * entry


def main() -> None:
    print("| block | transport problems | beta at most | product | POT, extrapolated | ratio |")
    print("|---|---|---|---|---|---|")
    for block in BLOCKS:
        problem = state_problem(colourings(5), block, criterion="random")
        start = time.process_time()
        with Runner(1, progress=False) as runner:
            budgets = column.prove(problem, runner, Fraction(2))
        ours = time.process_time() - start
        assert budgets is not None
        count, theirs = peer(problem)
        beta = np.ceil(float(problem.value(budgets)) * 1e4) / 1e4
        print(
            f"| {block} | {count:,} | {beta:.4f} | {ours:.2f} s | {theirs:,.0f} s "
            f"| {theirs / ours:,.0f} |"
        )


if __name__ == "__main__":
    main()
