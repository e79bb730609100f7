"""The sampler against plain compiled heat-bath loops for the same chain, on a 1000x1002 torus.

The plain loops are compiled for this processor with the model and the block as constants. One lists
the block's configurations and picks one; the other proposes independent spins until it accepts.
The ratio is against the faster of the two, in CPU time on one thread.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import blockcoupling as bc
from blockcoupling.sampler.chain import Chain

SHAPE = (1000, 1002)
SECONDS = 0.5
MAX_LISTED = 10**6
CHAINS = [
    ("7 colours", bc.colourings(7), "2x2", "influence"),
    ("7 colours", bc.colourings(7), "2x2", "random"),
    ("6 colours", bc.colourings(6), "2x3", "tiling"),
    ("5 colours", bc.colourings(5), "3x5", "random"),
    ("20 colours", bc.colourings(20), "2x2", "influence"),
    ("9 colours", bc.colourings(9), "1x1", "influence"),
    ("9 colours", bc.colourings(9), "1x1", "random"),
    ("Ising 3/2", bc.ising("3/2"), "2x2", "influence"),
    ("Ising 5/4", bc.ising("5/4"), "1x1", "influence"),
    ("Ising 5/4", bc.ising("5/4"), "1x1", "random"),
    ("hard-core 1/2", bc.hard_core("1/2"), "2x2", "random"),
    ("no symmetry", bc.spin_model([[5, 4, 6], [4, 6, 5], [6, 5, 3]], [1, 2, 3]), "2x3", "random"),
]
PLAIN = r"""
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#define B (R * C)
static const double A[Q][Q] = MATRIX, H[Q] = ACTIVITY;
static uint8_t grid[ROWS][COLUMNS], x[B];
static double field[B][Q], sums[LISTED];
static uint64_t state;
static int found, codes[LISTED];

static double uniform(void) {
    uint64_t z = state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return ((z ^ z >> 31) >> 11) * 0x1p-53;
}
static uint8_t *at(int r, int c) {
    r += r < 0 ? ROWS : r >= ROWS ? -ROWS : 0;
    c += c < 0 ? COLUMNS : c >= COLUMNS ? -COLUMNS : 0;
    return &grid[r][c];
}
static double edges(int j) {
    return (j % C ? A[x[j]][x[j - 1]] : 1) * (j >= C ? A[x[j]][x[j - C]] : 1);
}
static void list(int j, double weight, int code) {
    for (int s = 0; s < Q; s++) {
        x[j] = s;
        double w = weight * field[j][s] * edges(j);
        if (w == 0) continue;
        if (j < B - 1) list(j + 1, w, code * Q + s);
        else sums[found] = w + (found ? sums[found - 1] : 0), codes[found++] = code * Q + s;
    }
}
static void by_listing(void) {
    found = 0;
    list(0, 1, 0);
    double target = uniform() * sums[found - 1];
    int k = 0;
    while (sums[k] <= target) k++;
    for (int j = B - 1, code = codes[k]; j >= 0; j--, code /= Q) x[j] = code % Q;
}
static void by_rejection(void) {
    for (int j = 0; j < B; j++)
        for (int s = 1; s < Q; s++) field[j][s] += field[j][s - 1];
    for (double weight = 0; weight == 0 || (weight < 1 && uniform() >= weight);) {
        weight = 1;
        for (int j = 0; j < B && weight > 0; j++) {
            double target = uniform() * field[j][Q - 1];
            int s = 0;
            while (field[j][s] <= target) s++;
            x[j] = s;
            weight *= edges(j);
        }
    }
}
static void move(int top, int left) {
    for (int j = 0; j < B; j++) {
        int r = top + j / C, c = left + j % C;
        for (int s = 0; s < Q; s++) {
            double w = H[s];
            if (j / C == 0) w *= A[*at(r - 1, c)][s];
            if (j / C == R - 1) w *= A[*at(r + 1, c)][s];
            if (j % C == 0) w *= A[*at(r, c - 1)][s];
            if (j % C == C - 1) w *= A[*at(r, c + 1)][s];
            field[j][s] = w;
        }
    }
    DRAW();
    for (int j = 0; j < B; j++) *at(top + j / C, left + j % C) = x[j];
}
int main(void) {
    long moves = 0;
    int top = 0, left = 0;
    /* A random proper start, since rejection is slow beside a boundary of one colour. */
    for (int r = 0; r < ROWS; r++)
        for (int c = 0; c < COLUMNS; c++) do grid[r][c] = uniform() * Q;
            while (A[grid[r][c]][*at(r - 1, c)] * A[grid[r][c]][*at(r, c - 1)] == 0);
    clock_t start = clock();
    while (clock() - start < SECONDS * CLOCKS_PER_SEC)
        for (int k = 0; k < 10000; k++, moves++) {
            if (RANDOM) top = uniform() * ROWS, left = uniform() * COLUMNS;
            else if ((left += C) >= COLUMNS) left = 0, top = (top + R) % ROWS;
            move(top, left);
        }
    printf("%g %d\n", 1e9 * (clock() - start) / CLOCKS_PER_SEC / moves, grid[0][0]);
}
"""


def plain_nanoseconds(problem, draw):
    model, (rows, columns) = problem.task.model, (x + 1 for x in problem.task.sites[-1][:2])
    states, largest = model.q ** len(problem.task.sites), max(map(max, model.interaction))
    if draw == "by_listing" and states > MAX_LISTED:
        return None
    matrix = [[float(entry / largest) for entry in row] for row in model.interaction]
    constants = {
        **{"Q": model.q, "R": rows, "C": columns, "ROWS": SHAPE[0], "COLUMNS": SHAPE[1]},
        **{"MATRIX": matrix, "ACTIVITY": list(map(float, model.activity)), "DRAW": draw},
        **{"RANDOM": int(problem.criterion.updates_at_random), "SECONDS": SECONDS},
        "LISTED": min(states, MAX_LISTED),
    }
    flags = [f"-D{k}={v}".replace("[", "{").replace("]", "}") for k, v in constants.items()]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "plain")
        command = ["cc", "-O3", "-march=native", *flags, "-x", "c", "-", "-o", program]
        subprocess.run(command, input=PLAIN, text=True, check=True)
        return float(subprocess.check_output([program]).split()[0])


def our_nanoseconds(problem):
    chain = Chain(problem, SHAPE)
    spins, steps = (
        chain.region.filled(0),
        max(1, 10**6 // len(problem.task.sites) // chain.moves_per_step),
    )
    chain.advance(spins, 1, range(2 * steps))
    start, done = time.process_time(), 0
    while time.process_time() - start < SECONDS:
        chain.advance(spins, 2, range(done, done := done + steps))
    return 1e9 * (time.process_time() - start) / (done * chain.moves_per_step)


def main():
    print("| model | block | chain | listing, ns a move | rejection | blockcoupling | ratio |")
    print("|---|---|---|---|---|---|---|")
    for name, model, block, criterion in CHAINS:
        problem = bc.state_problem(model, block, criterion=criterion)
        plain = [plain_nanoseconds(problem, draw) for draw in ("by_listing", "by_rejection")]
        ours = our_nanoseconds(problem)
        times = [f"{x:,.1f}" if x else "too many states" for x in (*plain, ours)]
        kind, ratio = "random" if criterion == "random" else "scan", min(filter(None, plain)) / ours
        print(f"| {name} | {block} | {kind} | {' | '.join(times)} | {ratio:.1f} |", flush=True)
    print("\n| whole 1000x1002 sample, eps = 0.01 | moves | seconds, all cores |\n|---|---|---|")
    for name, model, block, criterion in CHAINS[:3]:
        result = bc.verify(model, block, criterion=criterion)
        start = time.perf_counter()
        moves = bc.sample(result, SHAPE, seed=1).moves
        print(f"| {name}, {block}, {criterion} | {moves:,} | {time.perf_counter() - start:.2f} |")


if __name__ == "__main__":
    main()
