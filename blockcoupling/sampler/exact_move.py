"""The move of csrc/sampler/draw.h in exact arithmetic, for when rounding leaves it in doubt."""

import bisect
import itertools
import math
import random
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from blockcoupling.cases.views import whole_view
from blockcoupling.couplings.elimination import elimination_order
from blockcoupling.couplings.laws import along, edge_weights, integer_matrix
from blockcoupling.problem.problem import Problem
from blockcoupling.sampler._chain import BLANK, random_word


def choose(weights: Iterable[int | Fraction], word: int) -> int:
    """The index whose share of [0, 1) holds a uniform number that starts with these 64 bits."""
    sums, more = list(itertools.accumulate(weights)), random.Random(word)
    scale = 2**64
    while True:
        index = bisect.bisect(sums, Fraction(word, scale) * sums[-1])
        if Fraction(word + 1, scale) * sums[-1] <= sums[index]:
            return index
        word, scale = word << 64 | more.getrandbits(64), scale << 64


@dataclass(frozen=True)
class ExactMove:
    """`matrix` is the flat interaction, scaled as in C, where an absent edge weighs 1."""

    problem: Problem
    matrix: list[Fraction]
    tries: int
    is_listed: bool

    def __call__(self, stream: int, footprint: bytes) -> dict[int, int]:
        """New spins for the block's sites that are not blank."""
        model, geometry, size = self.problem.model, self.problem.geometry, len(self.problem.sites)
        present = [j for j in range(size) if footprint[j] != BLANK]
        edges = [edge for edge in geometry.edges if {*edge} <= {*present}]
        matrix, fields = integer_matrix(model), np.array([model.integer_activity] * size, object)
        for spin, touched in zip(footprint[size:], geometry.touches, strict=True):
            if spin != BLANK:
                fields[list(touched)] *= matrix[spin]
        if self.is_listed and BLANK not in footprint:
            law = edge_weights(matrix, edges, size)
            law = law * math.prod(along(fields[j], [j], size) for j in present)
            state = np.unravel_index(choose(law.flat, random_word(stream, 0)), law.shape)
            return dict(enumerate(map(int, state)))
        ceiling = max(self.matrix) ** len(geometry.edges)
        for attempt in range(1, self.tries + 1):
            first = attempt * (size + 1)
            spins = {j: choose(fields[j], random_word(stream, first + j)) for j in present}
            weight = math.prod(self.matrix[spins[i] * model.q + spins[j]] for i, j in edges)
            if choose([weight, ceiling - weight], random_word(stream, first + size)) == 0:
                return spins
        order = elimination_order(self.problem, whole_view(self.problem, 0))
        rest, tables = np.ones((1,) * size, object), {}
        for step, site in enumerate(order):
            if site in present:
                later = [edge for edge in edges if min(edge, key=order.index) == site]
                factor = along(fields[site], [site], size) * edge_weights(matrix, later, size)
                tables[step] = rest * factor
                rest = tables[step].sum(axis=site, keepdims=True)
        spins = {}
        for step, table in reversed(tables.items()):
            line = tuple(
                spins[j] % table.shape[j] if j in spins else slice(None) for j in range(size)
            )
            spins[order[step]] = choose(table[line].flat, random_word(stream, step))
        return spins
