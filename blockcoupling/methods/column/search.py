"""The worst case at one root, over its cases modulo permutations of spins."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from blockcoupling.boundaries.tree import BoundaryTree, Node
from blockcoupling.gibbs.law import Table
from blockcoupling.gibbs.spins import Choice, least_image
from blockcoupling.methods.column.couplers import Behind, Laws
from blockcoupling.methods.column.factors import multiset_level
from blockcoupling.methods.column.layout import Root
from blockcoupling.methods.column.tables import Tables


@dataclass(frozen=True)
class Piece:
    """Every `parts`-th of the cases that share the head of the columns ahead."""

    head: Node
    part: int
    parts: int


class Cases:
    """A case is a head ahead, a tail behind, a row and a lane.

    A tail is a head of the mirrored strip followed by its lane. A row is the pair of spins and an
    option for the rest of the root column's boundary. These are the levels of a tree of boundaries,
    and all lanes are run at each of its leaves.
    """

    def __init__(self, tables: Tables, root: Root) -> None:
        self.tables, self.root = tables, root
        shapes, q = root.strip.shapes, tables.model.q
        self.column = tables.column(shapes[root.column].without(root.touched))
        self.ahead = tables.head_columns(root.strip, len(shapes) - 2 - root.column)
        self.behind = [tables.column(shape) for shape in shapes[: root.column]]
        self.behind = self.behind[1:] + self.behind[:1]
        self.pairs = np.array(list(itertools.combinations(range(q), 2)))
        levels = [column.option_level for column in (*self.ahead, *self.behind)]
        levels += [multiset_level(tables.group, q, self.pairs), self.column.option_level]
        self._tree = BoundaryTree(tables.group.links, levels)
        self._fields = np.array([self.column.field(root.touched, [spin]) for spin in range(q)])
        self._rows: dict[int, tuple[Table, Table, Table]] = {}
        self.lanes = shapes[-1].options(q)
        self.tails = math.prod(column.options for column in self.behind)
        self.rows = len(self.pairs) * self.column.options
        self.heads = math.prod(column.options for column in self.ahead)

    @property
    def total(self) -> int:
        """The number of cases, without symmetry."""
        return self.heads * self.tails * self.rows * self.lanes

    def count(self) -> tuple[int, int]:
        """The orbits of heads with tails, and those of heads with tails and rows."""
        return self.tables.count([*self._tree.levels[:-2]]), self._tree.count(self._tree.root)

    def pieces(self, size: int) -> Iterator[tuple[Piece, int]]:
        """Pieces of about `size` cases at most, each with its rough number of cases."""
        group = self.tables.group
        for head in self._tree.descendants(self._tree.root, len(self.ahead)):
            stabiliser = group.order // group.orbit_size(head.ties)
            cases = -(-self.tails * self.rows // stabiliser) * self.lanes
            parts = -(-cases // size)
            yield from ((Piece(head, part, parts), cases // parts) for part in range(parts))

    def worst(self, piece: Piece, so_far: Table) -> tuple[Table, int]:
        """The greater of `so_far` and the piece's bounds, and how many cases that covers."""
        tables, covered = self.tables, 0
        stage = tables.stage(self.root.strip, piece.head.choice)
        # The parts divide the tails if there are enough of them, and otherwise the rows.
        whole, split = slice(None), slice(piece.part, None, piece.parts)
        by_tail, by_row = (split, whole) if self.tails >= 4 * piece.parts else (whole, split)
        for node in list(self._tree.descendants(piece.head, len(self.behind)))[by_tail]:
            pairs, options, sizes = (array[by_row] for array in self._rows_under(node))
            if not len(pairs):
                continue
            tail = node.choice[len(self.ahead) :]
            behind, before = self.behind_of(tail) if tail else (None, 1.0)
            laws = self.laws(pairs, options, stage.beyond, before)
            so_far = tables.coupler.worst(laws, self.column, stage.table, behind, so_far)
            covered += int(sizes.sum()) * self.lanes
        return so_far, covered

    def worst_near(self, options: Sequence[int]) -> float:
        """The worst bound over all rows and lanes, with the other columns at these options."""
        tables, own = self.tables, self.root.column
        chosen = (*options[-2:own:-1], *options[1:own], *options[: min(own, 1)])
        actions = [column.option_images for column in (*self.ahead, *self.behind)]
        least, _ = least_image(tables.group.elements, actions, chosen)
        head, tail = least[: len(self.ahead)], least[len(self.ahead) :]
        stage = tables.stage(self.root.strip, head)
        behind, before = self.behind_of(tail) if tail else (None, 1.0)
        pairs, rest, _ = self._rows_under(self._tree.node(least))
        laws = self.laws(pairs, rest, stage.beyond, before)
        return float(tables.coupler.worst(laws, self.column, stage.table, behind, np.zeros(1))[0])

    def laws(self, pairs: Table, options: Table, beyond: Table, before: Table | float = 1) -> Laws:
        """The root column's laws in some rows, given R and L."""
        weights = self.column.weights(options) * before
        first, second = (weights * self._fields[spins] for spins in self.pairs[pairs].T)
        return Laws(first, second, beyond)

    def behind_of(self, tail: Choice) -> tuple[Behind, Table]:
        """The table and L of a tail: those of its least image, with the states renamed."""
        actions = [column.option_images for column in self.behind]
        least, movers = least_image(self.tables.group.elements, actions, tail)
        stage = self.tables.stage(self.root.mirror, least[:-1])
        states = self.column.state_images[movers[0]]
        return Behind(stage.table, states, least[-1]), stage.beyond[states, least[-1]]

    def _rows_under(self, tail: Node) -> tuple[Table, Table, Table]:
        """Pairs, options, and the size of each one's orbit under the whole group."""
        if tail.ties not in self._rows:
            rows = []
            for pair in self._tree.children(tail):
                options, ties = self._tree.branches(pair)
                distinct, which = np.unique(ties, return_inverse=True)
                sizes = np.array(list(map(self.tables.group.orbit_size, distinct.tolist())))
                rows.append((np.full(len(options), pair.choice[-1]), options, sizes[which]))
            pairs, options, sizes = map(np.concatenate, zip(*rows, strict=True))
            self._rows[tail.ties] = pairs, options, sizes
        return self._rows[tail.ties]
