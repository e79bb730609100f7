"""Regenerates the certificates that the `index.toml` files list, and the table in README.md."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import blockcoupling as bc

HERE = Path(__file__).resolve().parent
TABLE_HEAD = "| certificate | verdict | proves | arguments of `verify` |\n|---|---|---|---|\n"


def entries() -> list[tuple[Path, dict[str, Any]]]:
    return [
        (index.parent / entry["file"], entry)
        for index in [HERE / "index.toml", *sorted(HERE.glob("*/index.toml"))]
        for entry in tomllib.loads(index.read_text(encoding="utf-8"))["entry"]
    ]


def run(folder: Path, *words: str | os.PathLike[str], codes: tuple[int, ...] = (0,)) -> None:
    command = [sys.executable, "-m", "blockcoupling", *words]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    if done.returncode not in codes:
        sys.exit(f"{done.stdout}{words[0]} exited with {done.returncode}")


def regenerate(path: Path, words: list[str], only_compare: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        fresh = Path(scratch, path.name) if only_compare else path
        run(path.parent, "verify", *words, "-o", fresh, codes=(0, 3, 4))
        if fresh.read_bytes() != path.read_bytes():
            sys.exit(f"{path.name} differs from what its arguments give")


def readme() -> str:
    """The page as it stands, with its table rebuilt from the certificates."""
    rows = []
    for path, entry in entries():
        if path.parent == HERE:
            result, words = bc.read_certificate(path), shlex.join(entry["arguments"])
            since = f" (release {entry['release']})" if "release" in entry else ""
            outcome = f"{result.verdict}: {result.bracket.split(' (')[0]}"
            rows.append(
                f"| [{path.name}]({path.name}) | {outcome} | {entry['proves']} "
                f"| `{words}`{since} |\n"
            )
    page = (HERE / "README.md").read_text(encoding="utf-8")
    return page.split(TABLE_HEAD)[0] + TABLE_HEAD + "".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="skip the entries marked long")
    parser.add_argument(
        "--check",
        action="store_true",
        help="change nothing: compare the bytes, and run the checker",
    )
    arguments = parser.parse_args()
    for path, entry in entries():
        if arguments.quick and entry.get("long"):
            continue
        print(path.relative_to(HERE), flush=True)
        if "release" not in entry:
            regenerate(path, entry["arguments"], only_compare=arguments.check)
        if arguments.check:
            run(path.parent, "check", path)
    if not arguments.check:
        (HERE / "README.md").write_text(readme(), encoding="utf-8")
    elif readme() != (HERE / "README.md").read_text(encoding="utf-8"):
        sys.exit("the table in results/README.md is out of date")


if __name__ == "__main__":
    main()
