"""Every command and its API call, on small and large inputs, on all cores.

Each runs in a fresh process. The command is timed from outside; the call leaves out Python's start.
Given the Python of an earlier release, it also compares the commands' processor times on one core.
"""

import math
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

UNEVEN = "interaction = [[5, 4, 3], [4, 4, 5], [3, 5, 6]]\nactivity = [1, 1.1, 0.7]\n"
MAX_TURNS, TURNS_SECONDS = 5, 6
RANDOM = "criterion='random'"
ROWS = [
    ("--help", ""),
    (
        "verify -q 7 --exact -o seven.json",
        "bc.verify(bc.colourings(7), exact=True).save('api.json')",
    ),
    ("verify -q 20 --exact", "bc.verify(bc.colourings(20), exact=True)"),
    ("verify -q 64", "bc.verify(bc.colourings(64))"),
    ("verify -q 7 --block 2x3", "bc.verify(bc.colourings(7), '2x3')"),
    ("verify -q 7 --block 3x2", "bc.verify(bc.colourings(7), '3x2')"),
    ("verify -q 7 --block 3x2 --exact", "bc.verify(bc.colourings(7), '3x2', exact=True)"),
    ("verify -q 12 --block 2x3", "bc.verify(bc.colourings(12), '2x3')"),
    ("verify -q 20 --block 1x4", "bc.verify(bc.colourings(20), '1x4')"),
    (
        "verify -q 6 --block 2x3 --criterion tiling --exact -o six.json",
        "bc.verify(bc.colourings(6), '2x3', criterion='tiling', exact=True).save('api.json')",
    ),
    (
        "verify -q 6 --block 3x2 --criterion tiling --boundary free",
        "bc.verify(bc.colourings(6), '3x2', criterion='tiling', boundary='free')",
    ),
    (
        "verify -q 6 --block 2x3 --criterion scan -o scan.json",
        "bc.verify(bc.colourings(6), '2x3', criterion='scan').save('api.json')",
    ),
    (
        "verify --model ising --lambda 1.9 --block 4x4 --criterion scan",
        "bc.verify(bc.ising('1.9'), '4x4', criterion='scan')",
    ),
    (
        "verify --model hard-core --lambda 2.5 --criterion extremes -o box.json",
        "bc.verify(bc.hard_core('2.5'), criterion='extremes').save('api.json')",
    ),
    (
        "verify -q 7 --block 1x6 --criterion random -o row.json",
        f"bc.verify(bc.colourings(7), '1x6', {RANDOM}).save('api.json')",
    ),
    ("verify -q 6 --block 3x3 --criterion random", f"bc.verify(bc.colourings(6), '3x3', {RANDOM})"),
    (
        "verify --model potts -q 3 --lambda 1.87654 --block 3x3 --criterion random",
        f"bc.verify(bc.potts(3, '1.87654'), '3x3', {RANDOM})",
    ),
    (
        "verify --model ising --lambda 1.87654 --block 5x5 --criterion random --exact",
        f"bc.verify(bc.ising('1.87654'), '5x5', {RANDOM}, exact=True)",
    ),
    (
        "verify --model uneven.toml --block 3x3 -o uneven.json",
        "bc.verify(bc.read_model('uneven.toml'), '3x3').save('api.json')",
    ),
    (
        "verify -q 10 --lattice triangular --criterion random",
        f"bc.verify(bc.colourings(10), lattice='triangular', {RANDOM})",
    ),
    (
        "verify --model hard-core --lambda 0..1 --block 4x4 --criterion random",
        f"bc.verify_interval('hard-core', '0..1', '4x4', {RANDOM})",
    ),
    *(
        (f"check {name}.json", f"bc.check('{name}.json')")
        for name in ("seven", "six", "scan", "box", "row", "uneven")
    ),
    ("influence -q 6 --block 3x3", "bc.influence(bc.colourings(6), '3x3')"),
    ("influence -q 5 --block 3x4", "bc.influence(bc.colourings(5), '3x4')"),
    ("couple -q 7", "bc.couple_boundaries(bc.colourings(7), '2x2')"),
    ("couple -q 6 --block 3x2", "bc.couple_boundaries(bc.colourings(6), '3x2')"),
    ("reproduce", "bc.reproduce()"),
    ("plan -q 5 --block 3x5 --criterion random", f"bc.plan(bc.colourings(5), '3x5', {RANDOM})"),
    ("status", "bc.cached_runs()"),
    (
        "sweep -q 5..9 --block 2x2 --block 2x3 --criterion random",
        f"bc.sweep('colourings', ['2x2', '2x3'], q='5..9', {RANDOM})",
    ),
    ("report six.json -o six.html", "bc.report('six.json').save('six.html')"),
    (
        "chain --graph cycle:6 -q 4",
        "chains.analyse(chains.glauber(chains.spin_system('cycle:6', bc.colourings(4))))",
    ),
    (
        "chain --graph torus:4x4 --model ising --lambda 1.5",
        "chains.analyse(chains.glauber(chains.spin_system('torus:4x4', bc.ising(1.5))))",
    ),
    *(
        (
            f"sample {name}.json --size {size} --seed 1 -o sample.npy",
            f"bc.sample('{name}.json', '{size}', seed=1).save('sample.npy')",
        )
        for name, size in [
            ("seven", "100x102"),
            ("seven", "1000x1002"),
            ("six", "1000x1002"),
            ("scan", "1000x1002"),
        ]
    ),
]
TIMED_CALL = """
import time
began = time.perf_counter()
import blockcoupling as bc
{}
print(time.perf_counter() - began)
"""


def run(python: str, words: str, folder: Path) -> tuple[float, resource.struct_rusage] | None:
    """The time on the clock and the resources used; None if the release refuses the command."""
    command = [python, "-m", "blockcoupling", *shlex.split(words)]
    began = time.perf_counter()
    child = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    return (
        (time.perf_counter() - began, usage)
        if os.waitstatus_to_exitcode(status) in (0, 3)
        else None
    )


def comparison(earlier: str, words: str, folders: list[Path]) -> str:
    """Our processor time over theirs: the best of some turns each, all on one core."""
    cores, best, spent = os.sched_getaffinity(0), [math.inf, math.inf], 0.0
    os.sched_setaffinity(0, {min(cores)})
    try:
        for _ in range(MAX_TURNS):
            for k, python in enumerate([earlier, sys.executable]):
                if not (done := run(python, words, folders[k])):
                    return ""
                seconds = done[1].ru_utime + done[1].ru_stime
                best[k], spent = min(best[k], seconds), spent + seconds
            if spent > TURNS_SECONDS:
                break
    finally:
        os.sched_setaffinity(0, cores)
    return f"{best[1] / best[0]:.2f}"


def main() -> None:
    print("| command | command's time | API call | peak memory of a process | against earlier |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in ("earlier", "ours")]
        for folder in folders:
            folder.mkdir()
            (folder / "uneven.toml").write_text(UNEVEN)
        for words, call in ROWS:
            done, api = run(sys.executable, words, folders[1]), ""
            assert done, words
            if call:
                call = "from blockcoupling import chains\n" * ("chains." in call) + call
                program = [sys.executable, "-c", TIMED_CALL.format(call)]
                api = f"{float(subprocess.check_output(program, cwd=folders[1])):.2f} s"
            ratio = comparison(sys.argv[1], words, folders) if sys.argv[1:] else ""
            memory = done[1].ru_maxrss / 1024
            print(
                f"| `{words}` | {done[0]:.2f} s | {api} | {memory:.0f} MB | {ratio} |", flush=True
            )


if __name__ == "__main__":
    main()
