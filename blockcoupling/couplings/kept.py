"""The states of a view's kept sites that the greedy coupling runs on, and how many there are."""

import itertools
from functools import lru_cache

import numpy as np

from blockcoupling.boundaries.families import Family
from blockcoupling.gibbs.elimination import elimination_order, step_weights
from blockcoupling.gibbs.law import BlockLaw, every_spin, integer_matrix
from blockcoupling.gibbs.spins import listed_symmetries
from blockcoupling.gibbs.states import Alike, Spins, count_states, list_states
from blockcoupling.problem.model import Model
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import View, graph_of

# With fewer twins, or fewer alike ones, a list of orbits saves less than it costs to build.
MANY_TWINS = 8
FEWEST_ALIKE = 3


def kept_edges(task: Task, view: View) -> list[tuple[int, int]]:
    return BlockLaw.of(task, (view.sites[j] for j in graph_of(task, view).kept)).edges


@lru_cache(maxsize=64)
def kept_states(task: Task, view: View, alike: Alike) -> Spins:
    """The live ones."""
    allowed, rank = integer_matrix(task.model) > 0, len(graph_of(task, view).kept)
    return list_states(every_spin(allowed, rank), kept_edges(task, view), allowed, alike)


def has_many_twins(model: Model) -> bool:
    return max(map(len, model.twin_classes)) >= MANY_TWINS and not listed_symmetries(model)


def alike_under(model: Model, ties: int) -> Alike:
    """The longest run of twins whose swaps are all tied."""
    runs: dict[int, tuple[int, ...]] = {}
    swaps = (swap for twins in model.twin_classes for swap in itertools.pairwise(twins))
    for bit, (first, second) in enumerate(swaps if has_many_twins(model) else ()):
        if ties >> bit & 1:
            runs[second] = (*runs.pop(first, (first,)), second)
    longest = max(runs.values(), key=len, default=())
    return (longest,) if len(longest) >= FEWEST_ALIKE else ()


@lru_cache(maxsize=1024)
def most_states(task: Task, view: View) -> int:
    """No exact solve of a case has many more."""
    model, graph = task.model, graph_of(task, view)
    if model.is_hard_core:
        order, count = elimination_order(task, view), np.ones((1,) * graph.size, np.int64)
        allowed = np.sign(integer_matrix(model)).astype(np.int64)
        for site, edges in zip(order, step_weights(allowed, graph, order), strict=True):
            spins = np.ones([2 if j == site else 1 for j in range(graph.size)], np.int64)
            count = (count * edges * spins).sum(axis=site, keepdims=True)
        return int(count.sum())
    unused = max(model.twin_classes, key=len)[len(view.boundary) + 1 :]
    alike = (unused,) if has_many_twins(model) and len(unused) >= FEWEST_ALIKE else ()
    return count_states([range(model.q)] * len(graph.kept), alike)


@lru_cache(maxsize=1024)
def mean_states(family: Family) -> int:
    """Of the greedy coupling, over a family's cases. With many twins, those not live count too."""
    task, model = family.task, family.task.model
    if not has_many_twins(model):
        return len(kept_states(task, family.view, ()))
    alphabets = [range(model.q)] * len(family.graph.kept)
    census = family.tree.census().items()
    return (
        sum(n * count_states(alphabets, alike_under(model, t)) for t, n in census) // family.count
    )
