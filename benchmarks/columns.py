"""The column method beside the same recursion with POT's network simplex, for five colours.

POT solves a sample of the transport problems: table entries and cases. Its time for a whole proof
is extrapolated from them, for as many problems as the product solves, and leaves out building
the laws. Both run on one core.
"""

import time
from fractions import Fraction

import numpy as np
import ot
from blockcoupling.methods.column.couplers import Laws
from blockcoupling.methods.column.shards import Recursion

import blockcoupling as bc
from blockcoupling.methods.column.proof import prove
from blockcoupling.methods.goal import Goal
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.task import Task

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


def peer(task: Task) -> tuple[int, float]:
    """The number of transport problems in a proof, and POT's time for them."""
    recursion, rng = Recursion(task), np.random.default_rng(0)
    tables, corner = recursion.tables, recursion.roots[0]
    strip = corner.root.strip
    stage = tables.stage(strip, (1,) * len(corner.ahead))
    cost = (corner.column.distance + stage.table.envelope).astype(float)
    rows = (rng.integers(size, size=SAMPLES) for size in (len(corner.pairs), corner.column.options))
    case = peer_seconds(corner.laws(*rows, stage.beyond), cost, rng)
    link = corner.column.link(strip.links[0], corner.column)
    x, y = rng.integers(len(link), size=(2, SAMPLES))
    entry = peer_seconds(Laws(link[x], link[y], stage.beyond), cost, rng)
    cases = sum(root.count()[1] * root.lanes for root in recursion.roots)
    entries = sum(tables.entries(strip, length) for length in range(len(strip.shapes) - 1))
    return cases + entries, cases * case + entries * entry


def main() -> None:
    print("| block | transport problems | beta at most | product | POT, extrapolated | ratio |")
    print("|---|---|---|---|---|---|")
    for block in BLOCKS:
        problem = bc.state_problem(bc.colourings(5), block, criterion="random")
        goal = Goal(problem.task, problem.forms, "beta", Effort(target=Fraction(2)), [])
        start = time.process_time()
        with bc.Runner(1, progress=False) as runner:
            bounds = prove(goal, runner)
        ours = time.process_time() - start
        assert bounds is not None
        count, theirs = peer(problem.task)
        beta = np.ceil(float(problem.forms.value(bounds)) * 1e4) / 1e4
        print(
            f"| {block} | {count:,} | {beta:.4f} | {ours:.2f} s | {theirs:,.0f} s "
            f"| {theirs / ours:,.0f} |"
        )


if __name__ == "__main__":
    main()
