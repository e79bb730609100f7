"""Long proofs beside an earlier release, in processor time with one worker.

Usage: release.py EARLIER_PYTHON. Some problems are named. The others are in drawn.txt. Without that
file they are drawn with a fixed seed, and kept if the earlier release plans 3 to 100 seconds.
"""

import itertools
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from commands import run

CLOCK = ["25/16", "5/4", "4/5", "16/25", "4/5", "5/4"]
NAMED = [
    "verify -q 5 --block 3x5 --criterion random -o five.json",
    "check five.json",
    "verify -q 6 --block 4x3 --criterion random --target 0.7",
    "verify --model potts -q 6 --lambda 1.5 --block 3x3 --criterion random",
    "verify -q 7 --block 3x3",
]
# Too slow for the earlier release, which only plans them.
PLANNED = [
    "-q 20 --block 2x3",
    "-q 64 --block 2x3",
    "--model clock6.toml --block 3x3 --criterion random",
]
DRAWN, LEAST_SECONDS, MOST_SECONDS = 7, 3, 100
PLANNING_SECONDS = 5
BLOCKS = {
    "square": ["1x5", "1x6", "2x3", "2x4", "2x5", "3x3", "3x4", "4x4"],
    "triangular": ["1x3", "1x4", "2x2", "2x3", "3x3", "3x4", "4x4"],
    "hexagonal": ["1x3", "1x4", "2x2", "2x3"],
    "kagome": ["1x2", "1x3", "2x2"],
    "cubic": ["1x1x3", "1x2x2", "1x2x3", "2x2x2"],
}
DEGREES = {"square": 4, "triangular": 6, "hexagonal": 3, "kagome": 4, "cubic": 6}


def draw(rng: random.Random) -> str:
    lattice = rng.choice(list(BLOCKS))
    degree = DEGREES[lattice]
    model = rng.choice(
        [
            f"-q {degree + rng.randint(2, 8)}",
            f"--model potts -q {rng.randint(3, 6)} --lambda {1 + rng.uniform(-2, 3) / degree:.2f}",
            f"--model hard-core --lambda {rng.uniform(0.5, 2.5) / degree:.2f}",
            f"--model ising --lambda {1 - rng.uniform(0.5, 1.5) / degree:.2f}",
        ]
    )
    criterion = rng.choice(["influence", "tiling", "random"])
    problem = f"{model} --lattice {lattice} --block {rng.choice(BLOCKS[lattice])}"
    return f"{problem} --criterion {criterion}" + rng.choice(["", "", "", " --exact"])


def planned(python: str, words: str, folder: Path, limit: int = 60) -> float | None:
    command = [python, "-m", "blockcoupling", "plan", *shlex.split(words), "-j1", "--json"]
    try:
        options = {"cwd": folder, "stderr": subprocess.DEVNULL, "timeout": limit}
        return json.loads(subprocess.check_output(command, **options))["seconds"]
    except subprocess.SubprocessError:
        return None


def drawn(earlier: str, folder: Path) -> Iterator[str]:
    rng = random.Random(15)
    for words in iter(lambda: draw(rng), None):
        plan = planned(earlier, words, folder, PLANNING_SECONDS)
        if plan and LEAST_SECONDS <= plan <= MOST_SECONDS:
            yield f"verify {words}\n"


def seconds(python: str, words: str, folder: Path) -> float | None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        done = run(python, f"{words} -j1", folder)
    return done and done[1].ru_utime + done[1].ru_stime


def row(words: str, theirs: float | None, ours: float | None, remark: str = "") -> None:
    times = ("no verdict" if each is None else f"{each:,.1f}" for each in (theirs, ours))
    ratio = f"{theirs / ours:,.1f}" if theirs and ours else ""
    print(f"| `{words}` | {remark}{' | '.join(times)} | {ratio} |", flush=True)


def main(earlier: str) -> None:
    print("| command | earlier, s | now, s | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as theirs, tempfile.TemporaryDirectory() as ours:
        old, new = Path(theirs), Path(ours)
        for folder in old, new:
            matrix = [CLOCK[-s:] + CLOCK[:-s] for s in range(len(CLOCK))]
            (folder / "clock6.toml").write_text(f"interaction = {json.dumps(matrix)}")
        if not (kept := Path(__file__).with_name("drawn.txt")).exists():
            kept.write_text("".join(itertools.islice(drawn(earlier, old), DRAWN)))
        for words in PLANNED:
            plan = planned(earlier, words, old)
            now = seconds(sys.executable, f"verify {words}", new)
            row(f"verify {words}", plan, now, "planned: ")
        for words in kept.read_text().splitlines() + NAMED:
            row(words, seconds(earlier, words, old), seconds(sys.executable, words, new))


if __name__ == "__main__":
    main(sys.argv[1])
