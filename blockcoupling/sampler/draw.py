"""How one heat-bath move is drawn: in C, and exactly where rounding leaves it in doubt."""

import bisect
import itertools
import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError
from blockcoupling.gibbs.law import (
    BlockLaw,
    along,
    edge_table,
    every_spin,
    integer_matrix,
)
from blockcoupling.problem.task import Task
from blockcoupling.sampler._chain import BLANK, MAX_TRIES, random_word
from blockcoupling.sampler.program import Program

# Eight lanes need about this many times the tries of one, since all must be accepted.
LANE_FACTOR = 3
# Doubles reach 2^-1022, so within this range an underflow weighs less than one more rounding.
MAX_RANGE_BITS = 850
# Of 8 bytes: a larger table of thresholds would not stay in a core's cache.
MAX_LISTED = 1 << 17


def law_given(block: Task, footprint: Sequence[int]) -> BlockLaw:
    """Of the block's sites that are not blank. Their spins come first, then the boundary's."""
    size = len(block.sites)
    law = BlockLaw.of(block, (j for j in range(size) if footprint[j] != BLANK))
    return law.given({z: spin for z, spin in enumerate(footprint[size:]) if spin != BLANK})


def choose(weights: Iterable[int | Fraction], word: int) -> int:
    """The index whose share of [0, 1) holds a uniform number that starts with these 64 bits."""
    sums, more, scale = list(itertools.accumulate(weights)), random.Random(word), 2**64
    while True:
        index = bisect.bisect(sums, Fraction(word, scale) * sums[-1])
        if Fraction(word + 1, scale) * sums[-1] <= sums[index]:
            return index
        word, scale = word << 64 | more.getrandbits(64), scale << 64


class Draw:
    """The fields of `bc_block_t`. `cost` is a rough count of operations for one move.

    `is_coupled` gives up speed and exactness, so that copies with one key tend to agree.
    """

    def __init__(self, block: Task, is_coupled: bool = False) -> None:
        model, geometry = block.model, block.geometry
        q, sites, edges = model.q, len(block.sites), len(geometry.edges)
        self.block, self.is_coupled, self.program = block, is_coupled, Program(block)
        # Entries of 1 cost nothing, so the commonest becomes 1; off the diagonal in a tie.
        entries = np.array(model.interaction)
        counts = Counter(entries[entries > 0])
        unit = max(counts, key=lambda entry: (counts[entry], entry == entries[0, 1]))
        self.matrix, self.activity = entries / unit, np.array(model.activity) / sum(model.activity)
        self.is_potts = np.array_equal(self.matrix, np.where(np.eye(q), self.matrix[0, 0], 1))
        self.special, self.edges = np.argwhere(self.matrix != 1), geometry.edges
        self.touches = [(z, j) for z, near in enumerate(geometry.touches, sites) for j in near]
        self._require_in_range(edges + len(self.touches))
        roundings = 4 * (edges + len(self.touches)) + (sites + 1) * (q + 4)
        self.margin = 0 if is_coupled else roundings * 2.0**-51
        self.thresholds = None if is_coupled else self._thresholds()

        self.tries, self.cost = (
            0,
            self.program.terms * (4 if self.is_potts else q + 1) + 20 * sites * q,
        )
        acceptance = (self.activity @ self.matrix @ self.activity / self.matrix.max()) ** edges
        one_try = LANE_FACTOR * (sites * (2 * q + 16) + edges * (4 if self.is_potts else 24))
        if edges and not is_coupled and acceptance > max(one_try / self.cost, 4 / MAX_TRIES):
            self.tries, self.cost = MAX_TRIES, math.ceil(one_try / acceptance)

    def _require_in_range(self, edges: int) -> None:
        """No sum of weights that a draw uses may be near underflow, or overflow."""
        matrix, activity, sites = self.matrix, self.activity, len(self.block.sites)
        least = matrix[matrix > 0].min() ** edges * activity.min() ** sites
        for row, share in zip(matrix, activity, strict=True):
            least = max(least, min(1, *row) ** edges * share**sites)
        if matrix.max() ** edges * len(matrix) ** sites > least * 2**MAX_RANGE_BITS:
            raise InputError(
                f"the weights of this block span more than 2^{MAX_RANGE_BITS}, the sampler's limit"
            )

    def _thresholds(self) -> NDArray[np.uint64] | None:
        """Row by boundary, the distribution function times 2^63, padded to a power of two."""
        q, sites, rim = len(self.matrix), len(self.block.sites), len(self.block.geometry.boundary)
        width = 1 << (q**sites - 1).bit_length()
        if q**rim * width > MAX_LISTED:
            return None
        inner = BlockLaw.of(self.block, range(sites)).table(every_spin(self.matrix, sites))
        matrix = integer_matrix(self.block.model)
        outer = edge_table(matrix, self.touches, every_spin(matrix, sites + rim))
        outer = np.broadcast_to(outer, (q,) * (sites + rim))
        sums = (outer.reshape(q**sites, -1).T * inner.ravel().astype(object)).cumsum(axis=1)
        thresholds = ((sums << 63) // sums[:, -1:]).astype(np.uint64)
        return np.pad(thresholds, [(0, 0), (0, width - q**sites)], mode="edge")

    def exact(self, stream: int, footprint: bytes) -> Iterable[tuple[int, int]]:
        """Each site's new spin: the choices of csrc/sampler, made in rational arithmetic."""
        law, size = law_given(self.block, footprint), len(self.block.sites)
        if self.thresholds is not None and BLANK not in footprint:
            table = law.table(every_spin(self.matrix, size))
            state = choose(table.ravel().tolist(), random_word(stream, 0))
            return enumerate(map(int, np.unravel_index(state, table.shape)))
        ceiling = self.matrix.max() ** len(self.block.geometry.edges)
        for attempt in range(1, self.tries + 1):
            words = [random_word(stream, attempt * (size + 1) + j) for j in range(size + 1)]
            spins = [choose(law.all_fields[j], words[j]) for j in law.sites]
            weight = math.prod(self.matrix[spins[i], spins[j]] for i, j in law.edges)
            if choose([weight, ceiling - weight], words[size]) == 0:
                return zip(law.sites, spins, strict=True)
        return self._by_elimination(law, stream)

    def _by_elimination(self, law: BlockLaw, stream: int) -> Iterable[tuple[int, int]]:
        matrix, rank = integer_matrix(self.block.model), len(law.sites)
        steps = [self.program.order.index(site) for site in law.sites]
        rest, tables = np.ones((1,) * rank, object), {}
        for axis in sorted(range(rank), key=steps.__getitem__):
            later = [edge for edge in law.edges if min(edge, key=steps.__getitem__) == axis]
            edges = edge_table(matrix, later, every_spin(matrix, rank))
            tables[axis] = rest * along(law.fields[axis], [axis], rank) * edges
            rest = tables[axis].sum(axis=axis, keepdims=True)
        spins = np.zeros(rank, int)
        for axis, table in reversed(tables.items()):
            line = spins % table.shape
            weights = table[(*line[:axis], slice(None), *line[axis + 1 :])]
            spins[axis] = choose(weights, random_word(stream, steps[axis]))
        return zip(law.sites, spins.tolist(), strict=True)
