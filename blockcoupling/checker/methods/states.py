"""The states of some sites of a view, and their weights in floating point."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blockcoupling.checker.classes import Indices, Options
from blockcoupling.checker.statement import View

ROUNDOFF = Fraction(1, 2**53)
Floats = NDArray[np.float64]
Spins = NDArray[np.uint8]
Ints = NDArray[np.int32]


def unit(entries: Sequence[int]) -> Floats:
    """Entries over the largest of them, each correctly rounded, however long they are."""
    top = max(entries) or 1
    return np.array([entry / top for entry in entries])


@lru_cache(maxsize=16)
def unit_options(options: Options) -> Floats:
    return np.array([unit(vector) for vector in options.vectors])


class States:
    """Those that no edge among `sites` forbids, in increasing order, and those edges' weight."""

    def __init__(self, view: View, sites: Sequence[int]) -> None:
        interaction, q = view.problem.model.interaction, view.problem.model.q
        self.matrix = unit([x for row in interaction for x in row]).reshape(q, q)
        allowed = np.array([[x > 0 for x in row] for row in interaction])
        spins, weight = np.zeros((1, 0), dtype=np.uint8), np.ones(1)
        for i, site in enumerate(sites):
            new = np.tile(np.arange(q, dtype=np.uint8), len(spins))
            spins, weight = np.column_stack([spins.repeat(q, axis=0), new]), weight.repeat(q)
            for other in (k for k in range(i) if sites[k] in view.neighbours[site]):
                stay = allowed[spins[:, other], spins[:, i]]
                spins = spins[stay]
                weight = weight[stay] * self.matrix[spins[:, other], spins[:, i]]
        self.q, self.spins, self.weight = q, spins, weight

    def numbered(self, spins: Spins, columns: Iterable[int]) -> Indices:
        numbers = np.zeros(len(spins), dtype=np.int64)
        for column in columns:
            numbers = numbers * self.q + spins[:, column]
        return numbers

    def fibres(self, rounds: Sequence[int]) -> tuple[tuple[Ints, Ints, Ints], int]:
        """For each round, the sets of two or more states that agree outside it; and its roundings.

        The arrays are `first_fibre`, `first_member` and `members` of csrc/checker/greedy.h.
        """
        first_fibre, sizes, members, roundings = [0], [np.zeros(1, int)], [np.zeros(0, np.int32)], 0
        for mask in rounds:
            others = (i for i in range(self.spins.shape[1]) if not mask >> i & 1)
            outside = self.numbered(self.spins, others)
            counts, order = np.bincount(outside), np.argsort(outside, kind="stable")
            members.append(order[counts[outside[order]] > 1].astype(np.int32))
            sizes.append(counts[counts > 1])
            first_fibre.append(first_fibre[-1] + len(sizes[-1]))
            roundings += int(counts.max()) + len(sizes[-1]) + 8
        first_member = np.concatenate(sizes).cumsum().astype(np.int32)
        return (np.array(first_fibre, np.int32), first_member, np.concatenate(members)), roundings
