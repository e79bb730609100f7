"""Finds cases with equal laws. They arise where boundary sites that touch several sites overlap."""

import itertools
import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blockcoupling.boundaries.families import Family
from blockcoupling.boundaries.tree import Choices
from blockcoupling.problem.numbers import coprime_integers

MAX_TABLE = 4096


@lru_cache(maxsize=64)
def _field_numbers(family: Family) -> list[tuple[list[int], NDArray[np.int64]]]:
    """For each site: its bundles, and for their options a number that determines its field."""
    tables = []
    for site in range(family.graph.size):
        bundles = [g for g, bundle in enumerate(family.bundles) if site in bundle.touched]
        vectors = [family.bundles[g].options.vectors for g in bundles]
        if math.prod(map(len, vectors)) > MAX_TABLE:
            return []
        numbers: dict[tuple[int, ...], int] = {}
        products = (map(math.prod, zip(*rows, strict=True)) for rows in itertools.product(*vectors))
        table = [numbers.setdefault(coprime_integers(field), len(numbers)) for field in products]
        tables.append((bundles, np.reshape(table, list(map(len, vectors)))))
    return tables


def without_repeats(family: Family, choices: Choices) -> Choices:
    """The first case with each pair of laws, in their order."""
    if all(len(bundle.touched) == 1 for bundle in family.bundles):
        return choices
    tables = _field_numbers(family)
    if not tables or math.prod(int(table.max()) + 1 for _, table in tables) >= 2**63:
        return choices
    keys = np.zeros(len(choices), dtype=np.int64)
    for bundles, table in tables:
        keys = keys * (table.max() + 1) + table[(*choices.T[bundles],)]
    return choices[np.sort(np.unique(keys, return_index=True)[1])]
