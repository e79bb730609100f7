"""Finds a boundary that leaves the block no configuration of positive weight."""

from functools import lru_cache

import numpy as np

from blockcoupling.errors import InputError
from blockcoupling.gibbs.elimination import elimination_order, step_weights
from blockcoupling.gibbs.law import Table, along, integer_matrix
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import graph_of, whole_view

MAX_SEARCH_TABLE = 1 << 27


class UndefinedMoveError(InputError):
    """Some boundary leaves the block no configuration, so there is no heat-bath move."""


def require_defined(task: Task) -> None:
    """A cut block or a blank only drops constraints, so the whole blocks decide."""
    for part in task.parts:
        _require_defined(part)


@lru_cache(maxsize=16)
def _require_defined(task: Task) -> None:
    allowed = (integer_matrix(task.model) > 0).astype(bool)
    if allowed.all(axis=1).any() or _greedy_always_works(task, allowed):
        return
    if (spins := _empty_boundary(task, allowed)) is not None:
        listed = "  ".join(
            f"({','.join(map(str, task.lattice.written(site)))})={spins.get(z, 0)}"
            for z, site in enumerate(task.geometry.boundary)
        )
        raise UndefinedMoveError(
            f"the move is undefined, so there is no verdict: for {task.model.description}, this "
            f"boundary leaves {task.block_text} no configuration of positive weight: {listed}"
        )


def _greedy_always_works(task: Task, allowed: Table) -> bool:
    """Whether sites can be set in some order, each before its neighbours can ban every spin."""
    most_banned = int((~allowed).sum(axis=1).max())
    left = set(task.sites)
    while left:
        done = set(task.sites) - left
        easy = {
            site
            for site in left
            if most_banned * len(set(task.lattice.neighbours(site)) - done) < task.model.q
        }
        if not easy:
            return False
        left -= easy
    return True


def _empty_boundary(task: Task, allowed: Table) -> dict[int, int] | None:
    """Eliminates sites in turn, keeping one boundary for each distinct set of live states."""
    view = whole_view(task, 0)
    graph, order = graph_of(task, view), elimination_order(task, view)
    waiting = dict(enumerate(task.geometry.touches))
    live: Table = np.ones((1,) * (graph.size + 1), dtype=bool)
    chosen = np.empty((1, 0), dtype=np.int64)
    positions: list[int] = []
    for site, edges in zip(order, step_weights(allowed, graph, order), strict=True):
        for z in [z for z, touched in waiting.items() if site in touched]:
            effect = np.ones((len(allowed),) + (1,) * graph.size, dtype=bool)
            for j in waiting.pop(z):
                effect = effect & along(allowed, (0, j + 1), graph.size + 1)
            live = _bounded_and(live[:, None], effect[None])
            live = live.reshape(-1, *live.shape[2:])
            spins = np.tile(np.arange(len(allowed)), len(chosen))
            chosen = np.column_stack([chosen.repeat(len(allowed), axis=0), spins])
            live, chosen = _distinct(live, chosen)
            positions.append(z)
        live = np.asarray(_bounded_and(live, edges[None]).any(axis=site + 1, keepdims=True))
        live, chosen = _distinct(live, chosen)
        if not live[0].any():
            return dict(zip(positions, chosen[0].tolist(), strict=True))
    return None


def _bounded_and(one: Table, two: Table) -> Table:
    if np.maximum(one.shape, two.shape).prod(dtype=float) > MAX_SEARCH_TABLE:
        raise InputError(
            "with so few spins for this lattice, deciding whether every boundary leaves the block "
            "a configuration is past the limit; use a smaller block"
        )
    return np.asarray(one & two)


def _distinct(live: Table, chosen: Table) -> tuple[Table, Table]:
    """Sorted, so that an empty set comes first."""
    packed = np.ascontiguousarray(np.packbits(live.reshape(len(live), -1), axis=1))
    _, first = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True)
    return live[first], chosen[first]
