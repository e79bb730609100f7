"""The column method beside the same recursion with POT's network simplex, for five colours.

The peer has every table entry and every case to solve, up to symmetry. Its time is extrapolated
from a sample, and leaves out building the laws. Both run on one core.
"""

import time
from unittest.mock import patch

import numpy as np
import ot

import blockcoupling as bc
from blockcoupling.columns import search, side
from blockcoupling.columns.coupler import Care, Coupler

BLOCKS = ("2x4", "3x3", "3x4")
SAMPLES = 20


def prove(block: str) -> bc.Result:
    with bc.Runner(1, cache=False) as runner:
        options = {"criterion": "random", "method": "column", "target": 2, "runner": runner}
        return bc.verify(bc.colourings(5), block, **options)


def peer_seconds(coupler: Coupler, row: np.ndarray, lane: int) -> float:
    """For one problem, with the common mass already removed."""
    far, near = coupler.far, coupler.near
    first, second = coupler.factors[row[:2]] * far.weights[:, lane]
    difference = first / first.sum() - second / second.sum()
    up, down = difference > 1e-14, difference < -1e-14
    if not up.any() or not down.any():
        return 0.0
    cost = (coupler.column.hamming + far.costs[:, lane % far.costs.shape[1]])[far.place]
    cost = cost + near.costs[near.place, row[2]] if near else cost
    given = difference[up], -difference[down], cost[np.ix_(up, down)].astype(float)
    start = time.process_time()
    ot.emd2(*given, check_marginals=False)
    return time.process_time() - start


def peer(block: str) -> tuple[int, float]:
    """The number of transport problems in a proof that prunes nothing, and POT's time for them."""
    rng, bounds, found = np.random.default_rng(0), Coupler.bounds, []

    def sampling(coupler: Coupler, rows: np.ndarray, care: Care) -> np.ndarray:
        lanes = coupler.far.weights.shape[1]
        picks = zip(rng.choice(rows, SAMPLES), rng.integers(lanes, size=SAMPLES), strict=True)
        each = np.mean([peer_seconds(coupler, *pick) for pick in picks])
        found.append((len(rows) * lanes, len(rows) * lanes * each))
        return bounds(coupler, rows, care)

    with (
        patch.object(Coupler, "bounds", sampling),
        patch.object(search, "MAX_RATIO", 0),
        patch.object(side, "MAX_TABLE_RATIO", 0),
    ):
        prove(block)
    count, seconds = np.sum(found, axis=0)
    return int(count), seconds


def main() -> None:
    print("| block | transport problems | beta at most | product | POT, extrapolated | ratio |")
    print("|---|---|---|---|---|---|")
    for block in BLOCKS:
        start = time.process_time()
        beta = np.ceil(float(prove(block).upper) * 1e4) / 1e4
        ours = time.process_time() - start
        count, theirs = peer(block)
        print(
            f"| {block} | {count:,} | {beta:.4f} | {ours:.2f} s | {theirs:,.0f} s "
            f"| {theirs / ours:,.0f} |"
        )


if __name__ == "__main__":
    main()
