"""Variable elimination on the block, compiled to the index lists that csrc/sampler/draw.h runs."""

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError
from blockcoupling.gibbs.elimination import elimination_order, frontiers
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import graph_of, whole_view

Indices = NDArray[np.int32]

MAX_ENTRIES = 1 << 24


def indices(values: object) -> Indices:
    return np.asarray(values, np.int32).ravel()


class Program:
    """`steps` holds a `bc_step_t` for each site of `order`. `terms` counts the products summed."""

    def __init__(self, block: Task) -> None:
        view, q = whole_view(block, 0), block.model.q
        graph, self.order = graph_of(block, view), elimination_order(block, view)
        scopes = [sorted(frontier) for frontier in frontiers(graph, self.order)]
        steps, lists = [], list[Indices]()
        start, self.weights_size, self.terms = 0, 0, 0

        def strides(sites: list[int]) -> dict[int, int]:
            return {site: q**k for k, site in enumerate(sites)}

        for k, site in enumerate(self.order):
            before, after = strides(scopes[k]), strides(scopes[k + 1])
            later = graph.neighbours[site] & after.keys()
            heir = max(later - before.keys(), default=-1)
            links = sorted(later - {heir})
            end = start + q ** len(before)
            self.weights_size = max(self.weights_size, q ** (len(links) + 1))
            if end + q ** len(after) + self.weights_size > MAX_ENTRIES:
                raise InputError(f"the block is too wide to sample with {q} spins")
            lines, in_weights = np.array([[start, 0, end]]), strides([site, *links])
            for j in sorted(after.keys() - {heir}, reverse=True):
                shift = [before.get(j, 0), in_weights.get(j, 0), after[j]]
                lines = (lines[:, None] + np.outer(range(q), shift)).reshape(-1, 3)
            steps += [site, heir, start, before.get(site, 0), after.get(heir, 0)]
            for part in (links, [pair for pair in before.items() if pair[0] != site], lines):
                steps += [sum(map(len, lists)), len(part)]
                lists.append(indices(part))
            start, self.terms = end, self.terms + q * len(lines)
        self.steps, self.lists, self.table_size = indices(steps), np.concatenate(lists), start + 1
