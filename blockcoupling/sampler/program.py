"""Variable elimination on the block, compiled to the index lists that csrc/sampler/draw.h runs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blockcoupling.problem.views import graph_of, whole_view
from blockcoupling.gibbs.elimination import elimination_order, frontiers
from blockcoupling.errors import InputError
from blockcoupling.problem.problem import Problem

Indices = NDArray[np.int32]

MAX_ENTRIES = 1 << 24


def indices(values: object) -> Indices:
    return np.asarray(values, np.int32).ravel()


@dataclass(frozen=True, eq=False)
class Program:
    """`steps` holds a `bc_step_t` for each site. `terms` counts the products that they sum."""

    steps: Indices
    lists: Indices
    table_size: int
    weights_size: int
    terms: int


def program_of(problem: Problem) -> Program:
    view, q = whole_view(problem, 0), problem.model.q
    graph, order = graph_of(problem, view), elimination_order(problem, view)
    scopes = [sorted(frontier) for frontier in frontiers(graph, order)]
    steps, lists = [], list[Indices]()
    start, weights_size, terms = 0, 0, 0

    def strides(sites: list[int]) -> dict[int, int]:
        return {site: q**k for k, site in enumerate(sites)}

    def listed(values: object) -> int:
        lists.append(indices(values))
        return sum(map(len, lists[:-1]))

    for k, site in enumerate(order):
        before, after = strides(scopes[k]), strides(scopes[k + 1])
        later = graph.neighbours[site] & after.keys()
        heir = max(later - before.keys(), default=-1)
        links = sorted(later - {heir})
        rest = [j for j in after if j != heir]
        end = start + q ** len(before)
        weights_size = max(weights_size, q ** (len(links) + 1))
        if end + q ** len(after) + weights_size > MAX_ENTRIES:
            raise InputError(f"the block is too wide to sample with {q} spins")
        lines = np.array([[start, 0, end]])
        in_weights = strides([site, *links])
        for j in reversed(rest):
            shift = [before.get(j, 0), in_weights.get(j, 0), after[j]]
            lines = (lines[:, None] + np.outer(range(q), shift)).reshape(-1, 3)
        axes = [pair for pair in before.items() if pair[0] != site]
        head = [site, heir, start, before.get(site, 0), after.get(heir, 0)]
        steps.append(head + [x for part in (links, axes, lines) for x in (listed(part), len(part))])
        start, terms = end, terms + q * len(lines)
    return Program(indices(steps), np.concatenate(lists), start + 1, weights_size, terms)
