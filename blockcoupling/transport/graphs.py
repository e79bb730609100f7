"""The networks that transport problems are solved on."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.transport._network import Network

Integers = NDArray[Any]  # int64, or object with Python integers

# Lines this long get a hub. Shorter ones get an edge for each pair, which halves the paths.
HUB_FROM = 8
_MAX_CACHED_STATES = 2**15


def product_network(shape: tuple[int, ...]) -> Network:
    """The states in C order, then hubs. Arcs along axis j have kind 2j, or 2j + 1 out of a hub."""
    return _cached(shape) if math.prod(shape) <= _MAX_CACHED_STATES else _build(shape)


def product_prices(shape: Sequence[int], weights: Sequence[int]) -> Integers:
    """The price of each kind of arc in `product_network`."""
    pairs = [(w, w if length < HUB_FROM else 0) for length, w in zip(shape, weights, strict=True)]
    return np.array(pairs, object).ravel()


def _build(shape: tuple[int, ...]) -> Network:
    nodes = size = math.prod(shape)
    kinds = [2 * j for j, q in enumerate(shape) for _ in range(q - 1 if q < HUB_FROM else 1)]
    neighbours = np.empty((size, len(kinds)), np.int32)
    columns = iter(neighbours.T)
    layers = [(neighbours, np.array(kinds))]
    for j, length in enumerate(shape):
        states = np.arange(size, dtype=np.int32).reshape(math.prod(shape[:j]), length, -1)
        if length < HUB_FROM:
            for step in range(1, length):
                next(columns)[:] = np.roll(states, -step, 1).ravel()
        else:
            lines = states.swapaxes(1, 2).reshape(-1, length)
            next(columns)[lines] = nodes + np.arange(len(lines))[:, None]
            nodes += len(lines)
            layers.append((lines, np.array(2 * j + 1)))
    return _network_of(layers)


_cached = lru_cache(maxsize=64)(_build)


def bipartite_network(costs: Integers) -> tuple[Network, Integers]:
    """Rows, then columns, with their prices. `costs` is not negative; no way back is worth it."""
    rows, columns = costs.shape
    edges = 2 * np.arange(costs.size, dtype=np.int32).reshape(rows, columns)
    there = np.broadcast_to(np.arange(rows, rows + columns, dtype=np.int32), (rows, columns))
    back = np.broadcast_to(np.arange(rows, dtype=np.int32), (columns, rows))
    price = np.full(2 * costs.size, int(costs.max()) + 1, costs.dtype)
    price[::2] = costs.ravel()
    return _network_of([(there, edges), (back, edges.T + 1)]), price


def _network_of(layers: Sequence[tuple[Integers, Integers]]) -> Network:
    """Each layer has a row of heads for each of its nodes, and those arcs' kinds."""
    degrees = [np.full(len(heads), heads.shape[1]) for heads, _ in layers]
    kinds = [np.broadcast_to(kind.astype(np.int32), heads.shape) for heads, kind in layers]
    return Network(
        np.cumsum(np.concatenate([[0], *degrees]), dtype=np.int32),
        np.concatenate([heads for heads, _ in layers], axis=None),
        np.concatenate(kinds, axis=None),
    )
