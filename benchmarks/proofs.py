"""Whole proofs beside scripts that call POT or HiGHS for each class of cases, on one core.

The product's time is that of the complete API call in a fresh process. A peer's is the mean of its
solver calls on a random sample of classes, times their number; building its input is not counted.
"""

import random
import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from commands import run

import blockcoupling as bc
from blockcoupling.boundaries.families import families_of
from blockcoupling.certificate.result import BlockResult
from blockcoupling.couplings import spaces
from blockcoupling.couplings.difference import Difference, difference_of

PEER_SECONDS = 3
SIX_COMMAND = "verify -q 6 --block 2x3 --criterion tiling --weights 7,2,7,7,2,7 --exact -j1"
EXACT = {"criterion": "random", "exact": True}
SIX = {"criterion": "tiling", "weights": "7,2,7,7,2,7", "exact": True}
PROBLEMS: list[tuple[str, bc.Model, str, dict[str, Any]]] = [
    ("7 colours, 2x2, influence, exact", bc.colourings(7), "2x2", {"exact": True}),
    ("6 colours, 2x3, tiling, exact", bc.colourings(6), "2x3", SIX),
    ("6 colours, 2x3, random, exact", bc.colourings(6), "2x3", EXACT),
    ("7 colours, 3x2, random, exact", bc.colourings(7), "3x2", EXACT),
    ("Potts, q = 4, 0.35, 2x3, exact", bc.potts(4, "0.35"), "2x3", EXACT),
    ("Potts, q = 3, 2.012345, 3x3, exact", bc.potts(3, "2.012345"), "3x3", EXACT),
    (
        "hard-core, 0.4, triangular 3x4, exact",
        bc.hard_core("0.4"),
        "3x4",
        EXACT | {"lattice": "triangular"},
    ),
    (
        "hard-core, 0.4, triangular 4x5",
        bc.hard_core("0.4"),
        "4x5",
        {"criterion": "random", "lattice": "triangular"},
    ),
    (
        "hard-core, 0.4, triangular 4x5, exact",
        bc.hard_core("0.4"),
        "4x5",
        EXACT | {"lattice": "triangular"},
    ),
    ("hard-core, 1, 4x5, exact", bc.hard_core(1), "4x5", EXACT),
]


def product(command: str, model: bc.Model, block: str, options: dict[str, Any]) -> tuple[Any, ...]:
    function = getattr(bc, command)
    began = time.process_time()
    result = function(model, block, runner=bc.Runner(workers=1, cache=False), **options)
    seconds = time.process_time() - began
    return result, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_fresh_process(*arguments: Any) -> tuple[Any, ...]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(product, *arguments).result()


def pot_call(difference: Difference, _: Sequence[Fraction]) -> Callable[[], None]:
    """Surplus against deficit, with the touched site summed out."""
    import ot

    masses = np.array(difference.masses / difference.scale, dtype=float)
    weights = np.array(difference.task.weights, dtype=float)[difference.kept]
    cost = (np.argwhere(masses > 0)[:, None] != np.argwhere(masses < 0)[None]) @ weights
    surplus, deficit = masses[masses > 0], -masses[masses < 0]

    def solve() -> None:
        if surplus.size:
            assert ot.emd2(surplus, deficit, cost, numItermax=10**8, log=True)[1]["warning"] is None

    return solve


def highs_call(difference: Difference, budgets: Sequence[Fraction]) -> Callable[[], None]:
    """Is there a flow through the hubs, one for each line of states, within all the budgets?"""
    from scipy import optimize, sparse

    masses = np.array(difference.masses / difference.scale, dtype=float)
    states, rank, same = masses.size, masses.ndim, sparse.eye_array(masses.size)
    hubs = []
    for axis in range(rank):
        lines = np.arange(states // masses.shape[axis]).reshape(
            masses.sum(axis, keepdims=True).shape
        )
        line = np.broadcast_to(lines, masses.shape).ravel()
        hubs.append(sparse.coo_array((np.ones(states), (line, np.arange(states)))))
    entering = sparse.vstack([sparse.hstack([same] * rank), sparse.block_diag(hubs)])
    balance = sparse.hstack([entering, -entering]).tocsc()
    supply = np.concatenate([masses.ravel(), np.zeros(balance.shape[0] - states)])
    moved = sparse.csc_array(np.kron(np.eye(rank, 2 * rank), np.ones(states)))
    limits = [float(budgets[j]) + 1e-9 for j in difference.kept]

    def solve() -> None:
        assert (
            optimize.linprog(np.zeros(moved.shape[1]), moved, limits, balance, supply).status == 0
        )

    return solve


def peer_seconds(result: BlockResult, call: Callable[..., Callable[[], None]]) -> tuple[float, int]:
    """The mean time of a call, and the number of calls timed."""
    rng, task, uppers = random.Random(0), result.problem.task, result.by_position("upper")
    families = families_of(task)
    times, deadline = [], time.process_time() + PEER_SECONDS
    while time.process_time() < deadline or len(times) < 10:
        (family,) = rng.choices(families, [family.count for family in families])
        number = rng.randrange(family.count)
        case = family.case(family.choices(number, number + 1)[0])
        solve = call(difference_of(task, case), uppers[case.view.position])
        began = time.process_time()
        solve()
        times.append(time.process_time() - began)
    return float(np.mean(times)), len(times)


def main() -> None:
    # Peak memory is inherited by child processes, so the product runs before any peer is loaded.
    runs = [in_fresh_process("verify", *problem[1:]) for problem in PROBLEMS]
    _, lower_seconds, lower_peak = in_fresh_process("influence", bc.colourings(6), "3x3", {})
    usage = run(sys.executable, SIX_COMMAND, Path.cwd())[1]
    problems = [*PROBLEMS, ("6 colours, 2x3, tiling, exact: the command, with start-up",)]
    runs.append((runs[1][0], usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    spaces.SMALL_PRODUCT = 2**62  # the peers get plain states, not orbits
    print("| problem | classes | product | peak | peer | a class (sample) | in all | ratio |")
    print("|---|---|---|---|---|---|---|---|")
    for (name, *_), (result, seconds, peak) in zip(problems, runs, strict=True):
        peer = "HiGHS" if result.criterion == "influence" else "POT"
        each, count = peer_seconds(result, highs_call if peer == "HiGHS" else pot_call)
        total = each * result.cases
        print(
            f"| {name} | {result.cases:,} | {seconds:.3f} s | {peak:.0f} MB | {peer} "
            f"| {each * 1e3:.2f} ms ({count}) | {total:,.0f} s | {total / seconds:,.0f} |",
            flush=True,
        )
    print(f"\nAll lower bounds for 6 colours on 3x3: {lower_seconds:.2f} s, {lower_peak:.0f} MB.")


if __name__ == "__main__":
    main()
