"""The two laws of a two-spin view: in floats for many boundaries at once, or exactly for one.

A configuration's weight is a product of factors. Their list is split in two, and each half sums out
the sites that the other does not mention. A table has an axis for each site of the view (of length
1 where it does not depend on that site), then the law, the mark, and the choice of options.
Mark 0 is the total weight; each further mark is the part in which one site has spin 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from itertools import count
from math import prod
from typing import Any

import numpy as np

from blockcoupling.checker.classes import Bundle, bundles_of, count_choices
from blockcoupling.checker.laws import Table, elimination
from blockcoupling.checker.reading import hard_limit, limit
from blockcoupling.checker.statement import View
from blockcoupling.checker.states import Floats, unit

MAX_WIDTH = 18
STATES_A_TABLE = 2**16
MAX_EXACT_BYTES = 2**28
TABLE_COST = 40  # of one entry, in terms of one product in the kernel


@dataclass(frozen=True, eq=False)
class Factor:
    axes: frozenset[int]
    exact: Table
    bundle: Bundle | None = None

    @cached_property
    def rounded(self) -> Floats:
        """Each choice scaled to a largest entry of 1, which changes neither law."""
        columns = self.exact.reshape(-1, self.exact.shape[-1]).T.tolist()
        return np.transpose([unit(column) for column in columns]).reshape(self.exact.shape)


def _factors(view: View) -> list[Factor]:
    """Every factor, in an order that keeps few sites open at a time."""
    model = view.problem.model

    def spread(entries: Any, sites: Sequence[int], laws: int = 1) -> Table:
        shape = [2 if j in sites else 1 for j in range(len(view.sites))]
        return np.array(entries, dtype=object).reshape([*shape, laws, 1, -1])

    found = []
    for j, near in enumerate(view.neighbours):
        table = spread(model.activity, [j])
        if j in view.touched:
            table = table * spread(model.interaction, [j], laws=2)
        found.append(Factor(frozenset([j]), table))
        edges = ([i, j] for i in near if i < j)
        found += [Factor(frozenset(edge), spread(model.interaction, edge)) for edge in edges]
    for bundle in bundles_of(view):
        limit(len(bundle.sites), MAX_WIDTH, "block sites next to one boundary site")
        by_spin = list(zip(*bundle.options.vectors, strict=True))
        table = reduce(np.multiply, (spread(by_spin, [j]) for j in bundle.sites))
        found.append(Factor(frozenset(bundle.sites), table, bundle))
    rank = {i: step for step, (i, _) in enumerate(elimination(view))}
    return sorted(found, key=lambda f: (max(rank[i] for i in f.axes), min(rank[i] for i in f.axes)))


def _mentioned(factors: Sequence[Factor]) -> set[int]:
    return {i for factor in factors for i in factor.axes}


class Half:
    """Some factors, from the far end to the split. `marked` has the axes by their marks.

    The first bundles are *outer*, and the others *inner*: these have at most `most` choices.
    """

    def __init__(self, factors: list[Factor], shared: set[int], marks_shared: bool, most: int):
        self._factors = factors
        last = {i: step for step, factor in enumerate(factors) for i in factor.axes - shared}
        self._finished = [[i for i in last if last[i] == step] for step in range(len(factors))]
        self._also_marked = sorted(shared) if marks_shared else []
        self.marked = [i for axes in self._finished for i in axes] + self._also_marked
        self.bundles = [factor.bundle for factor in factors if factor.bundle]
        outer = next(k for k in count() if count_choices(self.bundles[k:]) <= most)
        self.outer, self.inner = self.bundles[:outer], self.bundles[outer:]

    def table(self, sites: int, given: Sequence[int], exact: bool) -> Table:
        """By state of the shared sites, law, mark and choice.

        The first bundles have the `given` options. The others take all theirs, the last fastest.
        """
        table: Table = np.ones([1] * sites + [2, 1, 1], dtype=object if exact else float)
        options = list(given)
        for factor, finished in zip(self._factors, self._finished, strict=True):
            entries = factor.exact if exact else factor.rounded
            if factor.bundle and options:
                entries = entries[..., [options.pop(0)]]
            table = table[..., :, None] * entries[..., None, :]
            table = table.reshape(*table.shape[:-2], -1)
            for i in finished:
                zero, one = np.split(table, 2, axis=i)
                table = np.concatenate([zero + one, one[..., :1, :]], axis=-2)
        spins = np.indices(table.shape, sparse=True)
        marked = [table[..., :1, :] * spins[i] for i in self._also_marked]
        table = np.concatenate([table, *marked], axis=-2)
        return table.reshape(-1, *table.shape[-3:])


class Halves:
    """A view, split where the cases come cheapest. `sites` are in the order of the marks."""

    def __init__(self, view: View) -> None:
        factors, size = _factors(view), len(view.sites)
        splits = range(len(factors) + 1)
        shared = [_mentioned(factors[:split]) & _mentioned(factors[split:]) for split in splits]
        width = max(len(shared[split] | factor.axes) for split, factor in enumerate(factors))
        hard_limit(width, 30, "sites across the block")  # for the bound on rounding
        limit(width, MAX_WIDTH, "sites across the block for the method monotone")
        most = max(1, STATES_A_TABLE >> (width - 1))
        choices = [factor.exact.shape[-1] for factor in factors]

        def cost(split: int) -> float:
            tables = sum(1 / min(prod(part), most) for part in (choices[:split], choices[split:]))
            return float(2 ** len(shared[split]) + TABLE_COST * 2**width * tables)

        split = min(splits, key=cost)
        self.products_a_case = cost(split) * size
        self.left = Half(factors[:split], shared[split], True, most)
        self.right = Half(factors[split:][::-1], shared[split], False, most)
        self.sites = self.left.marked + self.right.marked
        # In one term of a weight: two for each factor, one for each sum over a site, and the join.
        self.roundings = 2 * len(factors) + size + 2 ** len(shared[split])

        bits = size + sum(int(factor.exact.max()).bit_length() for factor in factors)
        self._bytes = (40 + bits // 7) * 2**width * (1 + size)
        self._exact = lru_cache(MAX_EXACT_BYTES // self._bytes)(
            lambda half, options: half.table(size, options, exact=True)[..., 0].transpose(1, 2, 0)
        )

    def rounded(self, left: Sequence[int], right: Sequence[int]) -> tuple[Floats, Floats]:
        """Both tables, given the options of each half's outer bundles."""
        first = self.left.table(len(self.sites), left, exact=False)
        second = self.right.table(len(self.sites), right, exact=False)
        # The other states would add nothing but zeros. State 0 stays, so that no table is empty.
        used = np.flatnonzero(first.any(axis=(1, 2, 3)) & second.any(axis=(1, 2, 3)))
        used = np.union1d(used, [0])
        return first.take(used, axis=0), second.take(used, axis=0)

    def exact(self, left: tuple[int, ...], right: tuple[int, ...]) -> Table:
        """By law: the total weight, then the part with spin 1 at each site, given all options."""
        limit(self._bytes, 4 * MAX_EXACT_BYTES, "bytes in a table of a law")
        first, second = self._exact(self.left, left), self._exact(self.right, right)
        parts = first @ second[:, 0, :, None], second[:, 1:] @ first[:, 0, :, None]
        return np.concatenate(parts, axis=1)[..., 0]
