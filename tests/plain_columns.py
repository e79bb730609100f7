"""Slow, plain versions of the column recursion and of the exact cost, for one case at a time."""

import itertools

import numpy as np
import ot

from blockcoupling.problem.views import BLANK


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


def law_of(task, view, spins):
    """Over every assignment of the view's sites, with an axis for each."""
    matrix, q = np.array(task.model.interaction, float), task.model.q
    spin = dict(zip(view.sites, np.indices([q] * len(view.sites)), strict=True))
    weight = np.prod([np.array(task.model.activity, float)[x] for x in spin.values()], axis=0)
    for i, j in task.geometry.edges:
        if i in spin and j in spin:
            weight = weight * matrix[spin[i], spin[j]]
    for z, s in spins.items():
        for j in set(task.geometry.touches[z]) & set(spin) if s != BLANK else ():
            weight = weight * matrix[s, spin[j]]
    return weight / weight.sum()


def every_case(task, view):
    """The two laws of each, with no use of symmetry."""
    values = [*range(task.model.q), *[BLANK] * (task.boundary == "free")]
    for others in itertools.product(values, repeat=len(view.others)):
        spins = dict(zip(view.others, others, strict=True))
        laws = [law_of(task, view, spins | {view.position: s}) for s in range(task.model.q)]
        yield from itertools.combinations(laws, 2)


def exact_costs(task, view, mu, nu):
    """The least expectation of each measure over all couplings on the whole view."""
    up, down = mu - nu > 1e-15, mu - nu < -1e-15
    if not up.any() or not down.any():
        return np.zeros(len(task.measures))
    differ = np.argwhere(up)[:, None] != np.argwhere(down)[None]
    costs = (differ @ row for row in np.array(task.measures, float)[:, view.sites])
    return np.array([ot.emd2((mu - nu)[up], (nu - mu)[down], cost) for cost in costs])


class PlainRecursion:
    """docs/columns.md for one case, with every conditional law read off the whole table."""

    def __init__(self, task, view, columns, root):
        self.task, self.columns, self.root = task, columns, root
        self.measures = np.array(task.measures, float)[:, view.sites]
        self.plan = proportional_plan if task.by_site else optimal_plan

    def bound(self, mu, nu):
        """In each measure."""
        sides = [self._table(mu, nu, self.root, 1), self._table(mu + nu, mu + nu, self.root, -1)]
        laws = (self._marginal(law, self.root) for law in (mu, nu))
        return self._cost(*laws, self.root, sum(sides))

    def _marginal(self, law, *columns):
        axes = [j for c in columns for j in self.columns[c]]
        shape = [self.task.model.q ** len(self.columns[c]) for c in columns]
        return np.einsum(law, range(law.ndim), axes).reshape(shape)

    def _cost(self, p, q, c, beyond):
        states = np.array(list(np.ndindex(*[self.task.model.q] * len(self.columns[c]))))
        costs = (states[:, None] != states[None]) @ self.measures[:, self.columns[c]].T + beyond
        return np.einsum("xy,xym->m", self.plan(p, q, costs[:, :, 0], states), costs)

    def _table(self, mu, nu, c, step):
        """T_c, by the first copy's state, the second's and the measure."""
        if not 0 <= c + step < len(self.columns):
            return 0.0
        beyond = self._table(mu + nu, mu + nu, c + step, step)
        one, two = (self._marginal(law, c, c + step) for law in (mu, nu))
        table = np.zeros((len(one), len(one), len(self.measures)))
        for x, y in itertools.product(np.flatnonzero(one.sum(1)), np.flatnonzero(two.sum(1))):
            table[x, y] = self._cost(one[x] / one[x].sum(), two[y] / two[y].sum(), c + step, beyond)
        return table
