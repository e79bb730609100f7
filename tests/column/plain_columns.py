"""Slow, plain versions of the column recursion and of the exact cost, for one case at a time."""

import itertools
import math

import numpy as np
import ot


def weights_of(task, sites, boundary):
    """The assignments of `sites` that their own edges allow, and their weights."""
    model, geometry = task.model, task.geometry
    matrix = np.array(model.interaction, float)
    states = np.array(list(itertools.product(range(model.q), repeat=len(sites))))
    spin = dict(zip(sites, states.T, strict=True))
    weight = np.array(model.activity, float)[states].prod(axis=1)
    for i, j in geometry.edges:
        if i in spin and j in spin:
            weight = weight * matrix[spin[i], spin[j]]
    allowed = weight > 0
    for s, touched in zip(boundary, geometry.touches, strict=True):
        for j in set(touched) & set(sites):
            weight = weight * matrix[s, spin[j]]
    return states[allowed], weight[allowed]


def optimal_plan(p, q, cost, _states=None):
    rows, columns = np.flatnonzero(p), np.flatnonzero(q)
    plan, index = np.zeros(cost.shape), np.ix_(rows, columns)
    plan[index], log = ot.emd(p[rows], q[columns], np.ascontiguousarray(cost[index]), log=True)
    assert log["warning"] is None
    return plan


def proportional_plan(p, q, _cost, states):
    plan, s, t = np.diag(np.minimum(p, q)), np.maximum(p - q, 0), np.maximum(q - p, 0)
    sites = range(states.shape[1])
    for size in sites:
        for subset in itertools.combinations(sites, size + 1):
            outside = np.delete(states, subset, axis=1)
            same = (outside[:, None] == outside[None]).all(axis=2)
            larger = np.maximum(same @ s, same @ t)
            sent = same * np.outer(s / np.where(larger > 0, larger, 1), t)
            plan += sent
            s, t = np.maximum(s - sent.sum(axis=1), 0), np.maximum(t - sent.sum(axis=0), 0)
    assert np.allclose(plan.sum(axis=1), p) and np.allclose(plan.sum(axis=0), q)
    return plan


def changed(boundary, z, spin):
    return (*boundary[:z], spin, *boundary[z + 1 :])


def exact_costs(task, z, pair, boundary):
    """The least expectation of each measure over all couplings on the whole block."""
    sites = range(len(task.sites))
    (states, one), (_, two) = (weights_of(task, sites, changed(boundary, z, s)) for s in pair)
    difference = one / one.sum() - two / two.sum()
    up, down = difference > 1e-15, difference < -1e-15
    if not up.any() or not down.any():
        return np.zeros(len(task.measures))
    differ = states[up][:, None] != states[down][None]
    costs = [differ @ np.array(measure, float) for measure in task.measures]
    return np.array([ot.emd2(difference[up], -difference[down], cost) for cost in costs])


class PlainRecursion:
    """docs/columns.md, line by line. Costs are arrays [x, x', measure]."""

    def __init__(self, task, axis):
        self.task = task
        self.columns = [
            [j for j, site in enumerate(task.sites) if site[axis] == value]
            for value in sorted({site[axis] for site in task.sites})
        ]
        self.plan = proportional_plan if task.by_site else optimal_plan
        self._known = {}

    def _cost(self, p, q, costs, states):
        return np.einsum("xy,xym->m", self.plan(p, q, costs[:, :, 0], states), costs)

    def _hamming(self, c, states):
        measures = np.array(self.task.measures, float)[:, self.columns[c]]
        return (states[:, None] != states[None]) @ measures.T

    def _side(self, c, step, boundary):
        """R_c and TR_c for step 1; L_c and TL_c for step -1."""
        task, following = self.task, c + step
        if not 0 <= following < len(self.columns):
            return 1.0, 0.0
        far = {j for sites in self.columns[following::step] for j in sites}
        touches = zip(boundary, task.geometry.touches, strict=True)
        key = c, step, tuple(s for s, touched in touches if touched[0] in far)
        if key not in self._known:
            here, _ = weights_of(task, self.columns[c], boundary)
            there, phi = weights_of(task, self.columns[following], boundary)
            beyond, table = self._side(following, step, boundary)
            joint = np.tile(phi * beyond, (len(here), 1))
            matrix = np.array(task.model.interaction, float)
            for (i, u), (j, v) in itertools.product(
                *map(enumerate, (self.columns[c], self.columns[following]))
            ):
                if (min(u, v), max(u, v)) in task.geometry.edges:
                    joint *= matrix[np.ix_(here[:, i], there[:, j])]
            total, costs = joint.sum(axis=1), self._hamming(following, there) + table
            result = np.zeros((len(here), len(here), len(task.measures)))
            for x, y in itertools.combinations(np.flatnonzero(total), 2):
                laws = joint[x] / total[x], joint[y] / total[y]
                result[x, y] = result[y, x] = self._cost(*laws, costs, there)
            self._known[key] = total, result
        return self._known[key]

    def bound(self, z, pair, boundary):
        touched = self.task.geometry.touches[z][0]
        k = next(c for c, sites in enumerate(self.columns) if touched in sites)
        (left, behind), (right, ahead) = (self._side(k, step, boundary) for step in (-1, 1))
        laws = []
        for spin in pair:
            states, phi = weights_of(self.task, self.columns[k], changed(boundary, z, spin))
            laws.append(phi * left * right / math.fsum(phi * left * right))
        return self._cost(*laws, self._hamming(k, states) + behind + ahead, states)

    def worst(self, z):
        """The greatest bound over every case, with no use of symmetry."""
        q, size = self.task.model.q, len(self.task.geometry.boundary)
        bounds = [
            self.bound(z, pair, (*rest[:z], 0, *rest[z:]))
            for rest in itertools.product(range(q), repeat=size - 1)
            for pair in itertools.combinations(range(q), 2)
        ]
        return np.max(bounds, axis=0)
