"""The criterion extremes: beside quimb, the check beside the proof, and known gaps.

Times are CPU seconds on one core. It needs quimb, from the extra `bench`.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import numpy as np

import blockcoupling as bc

LAM, SIDE = 3, 129
PROBLEMS = ["--lambda 3 --block 129x129", "--lambda 3.3", "--lambda 0..3"]
# Computed by other programs, without a bound on rounding.
KNOWN_GAPS = [("3", 129, "0.0012915"), ("3.3", 237, "0.00063933"), ("3.4", 321, "0.00036743")]
LEAST_SIDES = [
    (bc.hard_core(3), 123),
    (bc.ising(2), 29),
    (bc.ising("2.2"), 71),
    (bc.ising("2.3"), 155),
    (bc.widom_rowlinson(1), 23),
    (bc.widom_rowlinson("1.5"), 59),
]
EDGE = np.array([[1.0, 1.0], [1.0, 0.0]])


def row_tensors(side_spin: int) -> list[np.ndarray]:
    """The edges to the row above, then the row's own weight. Its bond carries the row's spin."""
    bulk = np.einsum("ls,rs,s,st->lrst", EDGE, np.eye(2), np.array([1, LAM]), EDGE)
    last = np.einsum("lrst,r->lst", bulk, EDGE[side_spin])
    return [bulk[side_spin], *[bulk] * (SIDE - 2), last]


def library_occupancy(parity: int, bond: int, method: str) -> float:
    """Like the proof, it goes only to the middle row, and uses the mirror."""
    import quimb.tensor as qtn  # last, since a child process inherits this one's peak memory

    operators = [qtn.MatrixProductOperator(row_tensors(spin)) for spin in (0, 1)]
    state = qtn.MPS_computational_state([(column + parity) % 2 for column in range(SIDE)])
    for row in range(SIDE // 2 + 1):
        above = state
        state = state.gate_with_mpo(operators[(row + parity) % 2], method=method, max_bond=bond)
        state.normalize()
    for column in range(SIDE):
        above.gate_(EDGE, column, contract=True)
    occupied = state.gate(np.diag([0.0, 1.0]), SIDE // 2, contract=True)
    return float((occupied @ above) / (state @ above))


def extremes(model: bc.Model, side: int) -> bc.Result:
    with bc.Runner(1, cache=False) as runner:
        block = bc.rectangle(side, side)
        return bc.verify(model, block, criterion="extremes", runner=runner)


def beside_quimb() -> None:
    extremes(bc.hard_core(1), 15)  # loads the libraries
    began = time.process_time()
    result = extremes(bc.hard_core(LAM), SIDE)
    ours = time.process_time() - began
    print(f"\nThe proof: {result.bracket}, in {ours:.1f} s.\n")
    print("| quimb's method | bond | kappa | in the bracket | seconds | ratio |")
    print("|---|---:|---:|---|---:|---:|")
    for method in ("direct", "zipup", "dm"):
        for bond in (4, 6, 8, 12, 16):
            began = time.process_time()
            top, bottom = (library_occupancy(parity, bond, method) for parity in (0, 1))
            seconds, kappa = time.process_time() - began, 4 * SIDE * abs(top - bottom)
            fits = result.lower <= kappa <= result.upper
            print(
                f"| {method} | {bond} | {kappa:.6f} | {'yes' if fits else 'no'} "
                f"| {seconds:.1f} | {seconds / ours:.1f} |",
                flush=True,
            )
            if fits:
                break


def usage(*words: str) -> tuple[float, float]:
    """CPU seconds and peak megabytes of a command, with the prover that it may start."""
    command = [sys.executable, "-m", "blockcoupling", *words, "-j", "1"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1000


def beside_the_check() -> None:
    print("| hard squares | prove (s) | check (s) | ratio | prove (MB) | check (MB) |")
    print("|---|---:|---:|---:|---:|---:|")
    for problem in PROBLEMS:
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "certificate.json"))
            stated = ["--model", "hard-core", "--criterion", "extremes", *problem.split()]
            prove, check = usage("verify", *stated, "-o", path), usage("check", path)
        print(
            f"| `{problem}` | {prove[0]:.1f} | {check[0]:.1f} | {check[0] / prove[0]:.1f} "
            f"| {prove[1]:.0f} | {check[1]:.0f} |",
            flush=True,
        )


def known_values() -> None:
    print()
    for lam, side, gap in KNOWN_GAPS:
        result = extremes(bc.hard_core(lam), side)
        holds = result.lower <= 4 * side * Fraction(gap) <= result.upper
        print(f"{result.subject}, side {side}: {result.bracket}; holds the known gap: {holds}")
    for model, side in LEAST_SIDES:
        verdicts = [extremes(model, n).verdict for n in (side - 2, side)]
        print(f"{model.description}: {verdicts[0]} at side {side - 2}, {verdicts[1]} at {side}")


if __name__ == "__main__":
    for part in (beside_the_check, known_values, beside_quimb):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
