"""What running costs: a second core, the journal, Dask, memory, and each message.

Every measurement is a fresh process, which this script starts by calling itself. Linux only.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import blockcoupling as bc
from blockcoupling.runner import Job, Runner, dispatch

MESSAGES = 1000
CASES_IN_A_SHARD = 100


def count_cases(shard: int) -> int:
    return CASES_IN_A_SHARD


def run_empty_shards(runner: Runner, shards: int) -> int:
    work = importlib.import_module("runner").count_cases  # under a name that workers can import
    return sum(runner.results(Job("empty", "empty", work, shards, shards * CASES_IN_A_SHARD)))


def verify(runner: Runner) -> dict:
    """Also times the journal directly, since 2% is within the noise of two separate runs."""
    from blockcoupling.runner.journal import Journal

    spent = [0.0]

    def timed(method):
        def wrapper(*arguments):
            began = time.perf_counter()
            answer = method(*arguments)
            spent[0] += time.perf_counter() - began
            return answer

        return wrapper

    for name in ("__init__", "stored", "record", "report", "close"):
        setattr(Journal, name, timed(getattr(Journal, name)))
    result = bc.verify(bc.colourings(5), "2x4", criterion="random", exact=True, runner=runner)
    return {"answer": str(result.upper), "journal": spent[0]}


def influence(runner: Runner, q: int, block: str) -> dict:
    cases = []
    results = runner.results
    runner.results = lambda job: cases.append(job.cases) or results(job)
    bc.influence(bc.colourings(q), block, runner=runner)
    return {"cases": max(cases)}


def empty(runner: Runner, cases: int) -> dict:
    return {"cases": run_empty_shards(runner, cases // CASES_IN_A_SHARD)}


def messages(runner: Runner) -> dict:
    dispatch.LONGEST_BATCH = 0  # one shard a message
    run_empty_shards(runner, 1)
    began = time.process_time()
    run_empty_shards(runner, MESSAGES)
    return {"cpu": time.process_time() - began}


def child(task: str, arguments: list, options: dict) -> None:
    with Runner(**options) as runner:
        found = globals()[task](runner, *arguments)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    print(json.dumps({**found, "megabytes": int(status["VmHWM"].split()[0]) / 1024}))


def measure(task, *arguments, **options) -> dict:
    with tempfile.TemporaryDirectory() as home:
        began = time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, __file__, json.dumps([task.__name__, arguments, options])],
            env={**os.environ, "XDG_CACHE_HOME": home, "XDG_STATE_HOME": home},
        )
        return {**json.loads(output), "seconds": time.perf_counter() - began}


def table(heading: str, rows: list[tuple]) -> None:
    print(f"| {heading} |\n|{'---|' * len(rows[0])}")
    print(*(f"| {' | '.join(row)} |" for row in rows), "", sep="\n", flush=True)


def main() -> None:
    from distributed import LocalCluster

    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    one, two = measure(verify, workers=1), measure(verify, workers=2)
    bare = measure(verify, workers=2, cache=False)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        dask = measure(verify, scheduler=cluster.scheduler_address)
        began = time.process_time()
        driver = measure(messages, scheduler=cluster.scheduler_address)["cpu"] / MESSAGES
        scheduler = (time.process_time() - began) / MESSAGES
    assert len({run["answer"] for run in (one, two, bare, dask)}) == 1

    def ratio(run: dict, base: dict) -> float:
        return run["seconds"] / base["seconds"]

    runs = [
        ("1 worker", one, ""),
        ("2 workers", two, f"{ratio(one, two):.2f} times as fast as 1"),
        ("2 workers, no journal", bare, f"the journal adds {ratio(two, bare) - 1:+.1%}"),
        ("Dask, 2 workers", dask, f"Dask adds {ratio(dask, two) - 1:+.1%}"),
    ]
    table(
        "`verify -q 5 --block 2x4 --criterion random --exact` | seconds | comparison"
        " | driver's time in the journal and status",
        [
            (name, f"{run['seconds']:.1f}", remark, f"{run['journal'] / run['seconds']:.2%}")
            for name, run, remark in runs
        ],
    )
    longest = dispatch.LONGEST_BATCH
    table(
        f"process | CPU for a batch, ms | workers that it can feed with batches of {longest:g} s",
        [
            (name, f"{1000 * cost:.2f}", f"{longest / cost:,.0f}")
            for name, cost in [("driver", driver), ("Dask scheduler", scheduler)]
        ],
    )
    sized = [
        (f"empty shards of {CASES_IN_A_SHARD} cases", measure(empty, 10**power, workers=2))
        for power in (5, 6, 7, 8)
    ] + [
        (f"`influence -q {q} --block {block}`", measure(influence, q, block, workers=2))
        for q, block in [(7, "2x3"), (7, "3x3"), (6, "3x4")]
    ]
    table(
        "job | cases | driver's peak memory, MB",
        [(name, f"{run['cases']:,}", f"{run['megabytes']:.0f}") for name, run in sized],
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        child(*json.loads(sys.argv[1]))
    else:
        main()
