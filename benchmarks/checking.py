"""The time to check a certificate beside the time to prove it, as whole commands on one core.

Times are CPU seconds, and include start-up and the prover that streams witnesses to the checker.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

PROBLEMS = [
    "-q 7 --block 2x2 --exact",
    "-q 6 --block 2x3 --criterion tiling --weights 7,2,7,7,2,7 --exact",
    "-q 7 --block 2x3",
    "-q 7 --block 3x2 --criterion random --exact",
    "-q 20 --block 2x2 --criterion random --exact",
    "-q 6 --block 3x3",
    "--model potts -q 3 --lambda 2.012345 --block 3x3 --criterion random --exact",
    "--model hard-core --lambda 1 --block 4x5 --criterion random",
    "-q 6 --block 2x5 --criterion random --method column",
    "-q 6 --block 3x3 --criterion random --method column",
]


def cpu_seconds(*words: str, codes: tuple[int, ...]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    line = [sys.executable, "-m", "blockcoupling", *words, "-j", "1"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode not in codes:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    print("| problem | method | cases | prove (s) | check (s) | ratio |")
    print("|---|---|---:|---:|---:|---:|")
    for problem in PROBLEMS:
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "certificate.json")
            proving = cpu_seconds("verify", *problem.split(), "-o", path, codes=(0, 3, 4))
            checking = cpu_seconds("check", path, codes=(0,))
            document = json.loads(Path(path).read_text(encoding="utf-8"))
        print(
            f"| `{problem}` | {document['method'] or 'floors only'} | {document['cases']:,} "
            f"| {proving:.2f} | {checking:.2f} | {checking / proving:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
