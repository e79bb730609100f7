"""Many cases of the method `flow` at once, in floating point. docs/checker.md bounds the error."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker import _sweeps
from blockcoupling.checker.classes import Group, Indices, Options
from blockcoupling.checker.flows import Task, exact_laws
from blockcoupling.checker.reading import limit
from blockcoupling.checker.statement import Problem

MAX_LINKS = 2**27
MAX_SWEPT_STATES = 2**27
ROUNDOFF = Fraction(1, 2**53)
Floats = NDArray[np.float64]
Spins = NDArray[np.uint8]


def unit(entries: Sequence[int], top: int | None = None) -> Floats:
    """Entries over the largest of them, each correctly rounded, however long they are."""
    top = top or max(entries) or 1
    return np.array([entry / top for entry in entries])


@lru_cache(maxsize=4)
def unit_interaction(problem: Problem) -> Floats:
    return unit([x for row in problem.interaction for x in row]).reshape(problem.q, problem.q)


@lru_cache(maxsize=16)
def unit_options(options: Options) -> Floats:
    return np.array([unit(vector) for vector in options.vectors])


def numbered(spins: Spins, columns: Iterable[int], q: int) -> Indices:
    numbers = np.zeros(len(spins), dtype=np.int64)
    for column in columns:
        numbers = numbers * q + spins[:, column]
    return numbers


@lru_cache(maxsize=2)
def states_of(problem: Problem, kept: tuple[int, ...]) -> tuple[Spins, Floats]:
    """The states that no edge among the kept sites forbids, and the weight of those edges."""
    matrix = unit_interaction(problem)
    allowed = np.array([[x > 0 for x in row] for row in problem.interaction])
    spins, weight = np.zeros((1, 0), dtype=np.uint8), np.ones(1)
    for i, site in enumerate(kept):
        new = np.tile(np.arange(problem.q, dtype=np.uint8), len(spins))
        spins = np.column_stack([spins.repeat(problem.q, axis=0), new])
        weight = weight.repeat(problem.q)
        for other in range(i):
            if kept[other] in problem.neighbours[site]:
                stay = allowed[spins[:, other], spins[:, i]]
                spins = spins[stay]
                weight = weight[stay] * matrix[spins[:, other], spins[:, i]]
    return spins, weight


@lru_cache(maxsize=2)
def grouping(
    problem: Problem, kept: tuple[int, ...], sets: tuple[int, ...]
) -> tuple[tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]], int]:
    """For each set, the groups of two or more states that agree outside it; and their roundings."""
    spins, _ = states_of(problem, kept)
    first_group, sizes, members, roundings = (
        [0],
        [np.zeros(1, np.int64)],
        [np.zeros(0, np.int32)],
        0,
    )
    for mask in sets:
        outside = numbered(spins, (i for i in range(len(kept)) if not mask >> i & 1), problem.q)
        counts = np.bincount(outside)
        order = np.argsort(outside, kind="stable")
        members.append(order[counts[outside[order]] > 1].astype(np.int32))
        sizes.append(counts[counts > 1])
        first_group.append(first_group[-1] + len(sizes[-1]))
        roundings += int(counts.max()) + len(sizes[-1]) + 8
    first_member = np.concatenate(sizes).cumsum().astype(np.int32)
    return (np.array(first_group, np.int32), first_member, np.concatenate(members)), roundings


class Sweeps:
    """The sweeps of one task."""

    def __init__(self, task: Task, sets: Sequence[int]) -> None:
        problem, kept, q = task.problem, task.kept, task.problem.q
        sets = [mask % 2 ** len(kept) for mask in sets]  # any sets give a coupling
        self._task = task
        self._spins, inner = states_of(problem, kept)
        sets = tuple(sets[: MAX_SWEPT_STATES // (q ** len(kept) + 4096)])  # one may stop anywhere
        self._groups, roundings = grouping(problem, kept, sets)

        # Without a summed-out site, a site that has no edges and no weight stands in for it.
        matrix, touched = unit_interaction(problem), problem.touched[task.view.position]
        rows = matrix[list(task.pair)]
        weight = np.array([inner, inner])
        for i in (i for i, j in enumerate(kept) if j in touched):
            weight *= rows[:, self._spins[:, i]]
        around = [i for i, j in enumerate(kept) if task.summed in problem.neighbours[j]]
        _, examples, pattern = np.unique(
            numbered(self._spins, around, q), return_index=True, return_inverse=True
        )
        limit(len(examples) * q, MAX_LINKS, "states around the summed-out site")
        link = np.ones((len(examples), q))
        for i in around:
            link *= matrix[self._spins[examples, i]]
        row = np.ones((2, q)) if task.summed is None else rows
        self._laws = (weight, pattern.astype(np.int32), link, row)

        # Each measure is scaled to total 1 on the view.
        self._totals = [sum(m[j] for j in task.view.sites) for m in task.measures]
        parts = [set(task.view.sites) - set(kept), set(kept)]
        parts += [{j for i, j in enumerate(kept) if mask >> i & 1} for mask in sets]
        scaled = list(zip(task.measures, self._totals, strict=True))
        self._shares = np.array(
            [[float(sum(m[j] for j in part if m[j]) / t) for m, t in scaled] for part in parts]
        )
        factors = sum(1 + len(problem.around(problem.sites[j])) for j in task.view.sites)
        self.margin = 16 * ROUNDOFF * (2 * (factors + len(inner) + q) + 8 + roundings)

    def _budgets(self, spent: Sequence[Fraction]) -> Floats:
        left = zip(self._task.budgets, spent, self._totals, strict=True)
        return np.array(
            [float(min((b - s) / total, Fraction(2)) - self.margin) for b, s, total in left]
        )

    def unsettled(self, groups: list[Group], chosen: Indices) -> list[int]:
        """The rows of `chosen` that the sweeps do not bring within the budgets."""
        task = self._task
        order = [*task.kept, task.summed]
        fields = np.ones((len(chosen), len(order), task.problem.q))
        fields[:, : len(task.view.sites)] = unit(task.problem.activity)
        for group, options in zip(groups, chosen.T, strict=True):
            for j in group.sites:
                fields[:, order.index(j)] *= unit_options(group.options)[options]
        settled = np.zeros(len(chosen), dtype=np.uint8)
        budgets = self._budgets([Fraction()] * len(task.budgets))
        _sweeps.settle(
            self._spins, *self._laws, *self._groups, self._shares, budgets, fields, settled
        )
        return [int(row) for row in np.flatnonzero(settled == 0)]

    def settle_from_exact_laws(self, spins: Mapping[int, int]) -> bool:
        """For a case whose weights underflow: start from the exact laws, rounded once."""
        task, q = self._task, self._task.problem.q
        mu, nu, distance = exact_laws(task, spins)
        states = numbered(self._spins, range(len(task.kept)), q)
        weight = np.array([unit(law[states].tolist(), law.sum()) for law in (mu, nu)])
        laws = (weight, np.zeros(len(states), np.int32), np.ones((1, q)), np.ones((2, q)))
        spent = [
            Fraction() if task.summed is None else m[task.summed] * distance for m in task.measures
        ]
        fields, settled = np.ones((1, len(task.kept) + 1, q)), np.zeros(1, dtype=np.uint8)
        _sweeps.settle(
            self._spins, *laws, *self._groups, self._shares, self._budgets(spent), fields, settled
        )
        return bool(settled[0])
