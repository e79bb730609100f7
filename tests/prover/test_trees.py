"""Trees of partial boundaries, against sorting every boundary."""

import itertools

import numpy as np
import pytest

from blockcoupling.boundaries.tree import BoundaryTree, Level


@pytest.mark.parametrize("twins", [[[0, 1, 2, 3]], [[0, 2], [1, 3]], [[1, 2, 3]], []])
@pytest.mark.parametrize("sizes", [(1, 1, 1), (2, 1, 2)])
def test_leaves_are_one_boundary_of_each_class(twins, sizes):
    links = [link for group in twins for link in itertools.pairwise(group)]
    swaps = [tuple({s: t, t: s}.get(x, x) for x in range(4)) for s, t in links]
    options = [
        np.array([np.bincount(x, minlength=4) for x in spins])
        for spins in (itertools.combinations_with_replacement(range(4), size) for size in sizes)
    ]
    tree = BoundaryTree((1 << len(swaps)) - 1, [Level(swaps, table.tolist()) for table in options])

    def class_of(choice):
        rows = np.array([table[o] for table, o in zip(options, choice, strict=True)]).T.tolist()
        for group in twins:
            for spin, row in zip(group, sorted(rows[s] for s in group), strict=True):
                rows[spin] = row
        return str(rows)

    leaves = tree.leaves(tree.root, 0, tree.count(tree.root)).tolist()
    every = itertools.product(*(range(len(table)) for table in options))
    assert sorted(map(class_of, leaves)) == sorted(set(map(class_of, every)))
    every = np.array(list(itertools.product(*(range(len(table)) for table in options))), np.int32)
    for choice, least in zip(every.tolist(), tree.least(every)[0].tolist(), strict=True):
        assert least in leaves and class_of(least) == class_of(choice)
    for node in tree.descendants(tree.root, 2):
        below = [leaf for leaf in leaves if tuple(leaf[:2]) == node.choice]
        assert tree.count(node) == len(below)
        assert tree.leaves(node, 0, len(below)).tolist() == below
        assert [list(child.choice) for child in tree.children(node)] == below
