"""Finite graphs and Gibbs distributions straight from the definitions."""

import itertools
from collections import Counter

import numpy as np
import scipy.stats


def edges_of(problem, shape):
    for cell in np.ndindex(*shape):
        for i, j, offset in problem.task.lattice.edges:
            other = np.add(cell, offset)
            if problem.task.boundary == "torus" or np.all((other >= 0) & (other < shape)):
                yield (*cell, i), (*map(int, other % shape), j)


def translate(problem, shape, shift):
    """The block's sites that lie in the region."""
    moved = [(np.add(site[:-1], shift), site[-1]) for site in problem.task.sites]
    return [
        (*map(int, cell % shape), kind)
        for cell, kind in moved
        if problem.task.boundary == "torus" or np.all((cell >= 0) & (cell < shape))
    ]


def law_of(problem, shape, sites, spins):
    """The law of `sites` given the other `spins`, with an axis for each."""
    matrix = np.array(problem.task.model.interaction, float)
    activity = np.array(problem.task.model.activity, float)
    grid = dict(zip(sites, np.indices((len(matrix),) * len(sites), sparse=True), strict=True))
    law = 1.0
    for site in sites:
        law = law * activity[grid[site]]
    for edge in edges_of(problem, shape):
        if any(site in grid for site in edge):
            law = law * matrix[tuple(grid[x] if x in grid else spins[x] for x in edge)]
    return law / law.sum()


def gibbs_law(problem, shape):
    sites = list(itertools.product(*map(range, (*shape, problem.task.lattice.cell_size))))
    return law_of(problem, shape, sites, None)


def p_value(draws, law):
    """Pearson's test. Neighbouring states are pooled until each class expects about 20 draws."""
    states = np.ravel_multi_index(tuple(np.reshape(draws, (len(draws), -1)).T), law.shape)
    expected = law.ravel() * len(draws)
    if not expected[states].all():
        return 0.0
    order = np.argsort(expected, kind="stable")
    classes = np.empty(len(order), int)
    classes[order] = (np.cumsum(expected[order][::-1])[::-1] - 1e-6).clip(0) // 20
    means = np.bincount(classes, expected)
    seen = Counter(classes[states].tolist())
    used = np.flatnonzero(means)
    if len(used) == 1:
        return 1.0
    return scipy.stats.chisquare([seen[k] for k in used], means[used]).pvalue
