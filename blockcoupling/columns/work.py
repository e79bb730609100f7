"""The cost of a search in rough nanoseconds, by formulas that are the same on every machine."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from blockcoupling.boundaries.tree import BoundaryTree, Level
from blockcoupling.columns.branches import Branches
from blockcoupling.columns.coupler import Care
from blockcoupling.columns.side import SUMMARY_BYTES, TABLE_BYTES, table_care
from blockcoupling.columns.steps import Steps
from blockcoupling.gibbs.spins import links_of
from blockcoupling.problem.model import Model

NODE_WORK = 500_000  # Python's share of one prefix
COPY_WORK = 3  # for each entry of a table
# Each column of the far side past the first two leaves about one in so many branches open.
PRUNING = 3


def work_of(trees: Sequence[Branches], is_fine: bool) -> int:
    """Of all their rows, and of the tables, which they may share."""
    by_site, sides = (
        trees[0].task.by_site,
        {side: None for tree in trees for side in sides_of(tree)},
    )
    return sum(map(rows_work, trees)) + sum(_table_work(s, by_site, is_fine) for s in sides)


@lru_cache(maxsize=1024)
def rows_work(branches: Branches) -> int:
    far, head = branches.far, branches.far.starts[-1]
    rows = branches.count([*branches.tree(head).levels])
    row = _row_work(far.given.size, far.step(head).lanes, branches.task.by_site, Care(tries=1))
    return (rows * row + far.heads * NODE_WORK) // _pruned(far, 2)


def table_bytes(trees: Sequence[Branches]) -> int:
    sides = {side for tree in trees for side in sides_of(tree)}
    return min(sum(4 * side.heads * side.entries for side in sides), TABLE_BYTES + SUMMARY_BYTES)


def sides_of(branches: Branches) -> Iterator[Steps]:
    for top in branches.far, branches.near:
        side: Steps | None = top
        while side:
            yield side
            side = side.rest


def _pruned(steps: Steps, columns: int) -> int:
    return int(PRUNING ** max(0, len(steps.strip.sizes) - 1 - columns))


def _row_work(states: int, lanes: int, by_site: bool, care: Care) -> int:
    if by_site:
        return max(lanes, 32) * (states**2 // 80 + states)
    plan = (32 * states + states**2 // 32) * (2 + states // 128 if care.is_optimal else 1)
    return plan + max(lanes, 32) * states // 6 if care.is_shared else lanes * plan


@lru_cache(maxsize=1024)
def _table_work(steps: Steps, by_site: bool, is_fine: bool) -> int:
    if not steps.rest:
        return 0
    model, lanes = steps.model, steps.step(steps.starts[-1]).lanes
    # The orbits of two states are about as many as those of their spins.
    spins = 2 * len(steps.given.sites)
    levels = [*steps.levels[: steps.starts[-1]], *[_spin_level(model)] * spins]
    tree = BoundaryTree(steps.given.ties, levels)
    rows = 1 + tree.count(tree.root) * steps.entries // int(lanes * model.q**spins)
    row = _row_work(steps.rest.given.size, lanes, by_site, table_care(steps, is_fine))
    head = NODE_WORK + (0 if by_site else COPY_WORK * steps.entries)
    return (rows * row + steps.heads * head) // _pruned(steps, 4)


@lru_cache(maxsize=8)
def _spin_level(model: Model) -> Level:
    spins = range(model.q)
    return Level(links_of(model), [[int(s != t) for t in spins] for s in spins])
