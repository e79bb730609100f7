"""Brute force from the definitions: every boundary, every configuration, no symmetry.

It uses nothing of the product except a problem's raw data.
"""

import itertools
import math
from fractions import Fraction

import numpy as np
import scipy.optimize
import scipy.sparse


class Oracle:
    def __init__(self, problem):
        self.problem = problem
        self.matrix, self.activity = problem.task.model.interaction, problem.task.model.activity
        self.q, self.sites = len(self.activity), list(problem.task.sites)
        self.weights = list(problem.task.weights)
        outside = {y for x in self.sites for y in self.neighbours(x)} - set(self.sites)
        self.boundary = sorted(outside)

    def neighbours(self, site):
        *cell, kind = site
        for i, j, offset in self.problem.task.lattice.edges:
            if i == kind:
                yield (*(x + step for x, step in zip(cell, offset, strict=True)), j)
            if j == kind:
                yield (*(x - step for x, step in zip(cell, offset, strict=True)), i)

    def cuts(self):
        """Each block that a region's edge can leave, with the boundary that it leaves."""
        if self.problem.task.boundary == "torus":
            return [(tuple(self.sites), tuple(self.boundary))]
        axes = list(zip(*self.sites, *self.boundary, strict=True))[:-1]
        spans = [itertools.combinations(range(min(axis), max(axis) + 2), 2) for axis in axes]
        found = set()
        for box in itertools.product(*spans):

            def inside(site, box=box):
                return all(low <= x < high for x, (low, high) in zip(site, box, strict=False))

            sites = tuple(filter(inside, self.sites))
            touching = {y for x in sites for y in self.neighbours(x)}
            found.add((sites, tuple(z for z in self.boundary if inside(z) and z in touching)))
        return sorted(found)

    def fields(self, sites, spins):
        return tuple(
            tuple(
                self.activity[s]
                * math.prod(self.matrix[s][spins[y]] for y in self.neighbours(x) if y in spins)
                for s in range(self.q)
            )
            for x in sites
        )

    def law(self, sites, fields):
        """The probability of each configuration, or None if all have weight zero."""
        edges = [
            (i, j)
            for i, j in itertools.combinations(range(len(sites)), 2)
            if sites[j] in self.neighbours(sites[i])
        ]
        weights = {}
        allowed = [[s for s in range(self.q) if field[s]] for field in fields]
        for x in itertools.product(*allowed):
            weight = math.prod(self.matrix[x[i]][x[j]] for i, j in edges)
            if weight:
                weights[x] = weight * math.prod(map(tuple.__getitem__, fields, x))
        total = sum(weights.values())
        return {x: weight / total for x, weight in weights.items()} if total else None

    def pairs_of_laws(self):
        """(position, sites, mu, nu) for every case; equal laws are listed once."""
        for sites, boundary in self.cuts():
            values = [*range(self.q), *[None] * (self.problem.task.boundary == "free")]
            fields = {
                spins: self.fields(
                    sites, {z: s for z, s in zip(boundary, spins, strict=True) if s is not None}
                )
                for spins in itertools.product(values, repeat=len(boundary))
            }
            laws = {key: self.law(sites, key) for key in set(fields.values())}
            number = {key: i for i, key in enumerate(laws)}
            numbers, listed = (
                {spins: number[key] for spins, key in fields.items()},
                [*laws.values()],
            )
            for i, z in enumerate(boundary):
                pairs = {
                    (numbers[spins], numbers[(*spins[:i], b, *spins[i + 1 :])])
                    for spins in fields
                    if spins[i] is not None
                    for b in range(spins[i] + 1, self.q)
                }
                for first, second in sorted(pairs):
                    yield self.boundary.index(z), sites, listed[first], listed[second]

    def is_defined(self):
        return all(mu and nu for _, _, mu, nu in self.pairs_of_laws())

    def distances(self):
        """Exactly: for each position and block site, the worst distance of the marginals."""
        worst = [[Fraction(0)] * len(self.sites) for _ in self.boundary]
        for z, sites, mu, nu in self.pairs_of_laws():
            for site, distance in zip(sites, marginal_distances(mu, nu), strict=True):
                j = self.sites.index(site)
                worst[z][j] = max(worst[z][j], distance)
        return tuple(map(tuple, worst))

    def costs(self):
        """In floats: for each position, the worst optimal transport cost."""
        import ot

        worst = [0.0] * len(self.boundary)
        for z, sites, mu, nu in self.pairs_of_laws():
            weights = np.array([float(self.weights[self.sites.index(x)]) for x in sites])
            cost = (np.array(list(mu))[:, None] != np.array(list(nu))[None]) @ weights
            masses = (np.array(list(law.values()), dtype=float) for law in (mu, nu))
            value, log = ot.emd2(*masses, cost, log=True)
            assert log["warning"] is None
            worst[z] = max(worst[z], value)
        return worst

    def home(self, z):
        """The block site that a boundary site is in its own tile, or one of its kind."""
        periods = self.problem.criterion.tiling
        for j, site in enumerate(self.sites):
            if site[-1] == z[-1]:
                if periods is None:
                    return j
                times = np.linalg.solve(np.array(periods).T, np.subtract(z, site)[:-1])
                if np.allclose(times, np.round(times)):
                    return j
        raise AssertionError("the periods do not tile")

    def alpha(self, rho):
        return max(
            sum(rho[i][j] * self.weights[self.home(z)] for i, z in enumerate(self.boundary))
            / weight
            for j, weight in enumerate(self.weights)
        )

    def best_alpha(self):
        """In floats: one LP over the budgets and a coupling of every case."""
        size = len(self.sites)
        count = 1 + len(self.boundary) * size
        equal, equal_bounds, upper, rows = [], [], [], 0
        for j in range(size):
            upper.append((rows, 0, -float(self.weights[j])))
            for i, z in enumerate(self.boundary):
                upper.append((rows, 1 + i * size + j, float(self.weights[self.home(z)])))
            rows += 1
        for z, sites, mu, nu in self.pairs_of_laws():
            first = len(equal_bounds)
            equal_bounds += map(float, [*mu.values(), *nu.values()])
            for (a, x), (b, y) in itertools.product(enumerate(mu), enumerate(nu)):
                equal += [(first + a, count, 1), (first + len(mu) + b, count, 1)]
                upper += [(rows + i, count, 1) for i in range(len(sites)) if x[i] != y[i]]
                count += 1
            for i, site in enumerate(sites):
                upper.append((rows + i, 1 + z * size + self.sites.index(site), -1))
            rows += len(sites)

        def sparse(entries, height):
            i, j, values = zip(*entries, strict=True)
            return scipy.sparse.coo_array((values, (i, j)), shape=(height, count))

        solution = scipy.optimize.linprog(
            np.eye(1, count)[0],
            sparse(upper, rows),
            np.zeros(rows),
            sparse(equal, len(equal_bounds)),
            equal_bounds,
        )
        assert solution.status == 0
        return solution.fun

    def value(self):
        """The criterion under the best couplings, in floats."""
        if self.problem.criterion.name == "influence":
            return self.best_alpha()
        costs = dict(zip(self.boundary, self.costs(), strict=True))
        if self.problem.criterion.name == "tiling":
            return max(
                sum(cost for z, cost in costs.items() if self.home(z) == j) / weight
                for j, weight in enumerate(self.weights)
            )
        return max(
            sum(cost for z, cost in costs.items() if z[-1] == kind)
            / sum(w for x, w in zip(self.sites, self.weights, strict=True) if x[-1] == kind)
            for kind in {site[-1] for site in self.sites}
        )


def marginal_distances(mu, nu):
    gaps = [{} for _ in next(iter(mu))]
    for law, sign in ((mu, 1), (nu, -1)):
        for x, mass in law.items():
            for gap, spin in zip(gaps, x, strict=True):
                gap[spin] = gap.get(spin, 0) + sign * mass
    return [sum(map(abs, gap.values())) / 2 for gap in gaps]


def colouring_distances(q, rows, columns):
    """In floats, for rectangles too big for `Oracle`: every choice of banned colours at each site.

    Maps each site next to the boundary to the worst distances when its neighbour differs.
    """
    sites = list(itertools.product(range(rows), range(columns)))
    block = range(len(sites))
    edges = [(i, j) for i in block for j in block[:i] if math.dist(sites[i], sites[j]) == 1]
    outside = [4 - sum(j in edge for edge in edges) for j in block]

    def banned_sets(count):
        return sorted({frozenset(x) for x in itertools.product(range(q), repeat=count)}, key=sorted)

    options = [banned_sets(count) for count in outside]
    factors = []
    for j in block:
        allowed = [[float(s not in banned) for s in range(q)] for banned in options[j]]
        factors += [np.array(allowed), [len(sites) + j, j]]
    for edge in edges:
        factors += [1 - np.eye(q), edge]
    worst = {sites[v]: [] for v in block if outside[v]}
    for j in block:
        kept = [*range(len(sites), 2 * len(sites)), j]
        marginals = np.einsum(*factors, kept, optimize="greedy")
        marginals /= marginals.sum(axis=-1, keepdims=True)
        for v in (v for v in block if outside[v]):
            laws = np.ascontiguousarray(np.moveaxis(marginals, (v, -1), (0, 1)))
            law = dict(zip(options[v], laws, strict=True))
            pairs = {
                (rest | {a}, rest | {b})
                for rest in banned_sets(outside[v] - 1)
                for a, b in itertools.combinations(range(q), 2)
            }
            worst[sites[v]].append(
                max(abs(law[x] - law[y]).sum(axis=0).max() / 2 for x, y in pairs)
            )
    return worst
