"""Named families of graphs, with vertices 0, 1, 2, ..."""

import itertools
import math
import re

import networkx as nx
import numpy as np

from blockcoupling.errors import InputError

MAX_VERTICES = 20_000
MAX_EDGES = 200_000
FAMILY_FORMS = (
    "path:N, cycle:N, star:LEAVES, clique:N, grid:RxC, torus:RxC, tree:CHILDREN,HEIGHT, "
    "hyperbolic:SIDES,DEGREE,RADIUS or regular:DEGREE,N[,SEED]"
)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_size(vertices: int, edges: int = 0) -> None:
    _require(vertices > 0, "the graph has no vertices")
    _require(
        vertices <= MAX_VERTICES and edges <= MAX_EDGES,
        f"the graph is past the limit of {MAX_VERTICES:,} vertices and {MAX_EDGES:,} edges",
    )


def _tree(children: int, height: int) -> nx.Graph:
    _require(children >= 1, "a tree needs at least 1 child for each vertex")
    for vertices in itertools.accumulate(children**depth for depth in range(height + 1)):
        require_size(vertices)
    return nx.balanced_tree(children, height)


def _regular(degree: int, n: int, seed: int = 0) -> nx.Graph:
    _require(
        degree < n and degree * n % 2 == 0,
        f"no {degree}-regular graph has {n} vertices: the degree must be less than the number "
        "of vertices, and their product even",
    )
    require_size(n, degree * n // 2)
    # The generator retries until it meets no double edge, which takes long at high degree.
    drawn = min(degree, n - 1 - degree)
    _require(drawn <= 50, "random regular graphs are limited to degree 50, and their complements")
    graph = nx.empty_graph(n)
    graph.add_edges_from(nx.random_regular_graph(drawn, n, seed).edges)
    return graph if drawn == degree else nx.complement(graph)


def _hyperbolic(sides: int, degree: int, radius: int) -> nx.Graph:
    """A ball in the tiling by polygons of that many sides, `degree` of them at each vertex."""
    from scipy.spatial import KDTree

    _require(
        min(sides, degree) >= 3 and (sides - 2) * (degree - 2) > 4,
        "the tiling is hyperbolic only if (sides - 2) * (degree - 2) is above 4",
    )
    _require(max(sides, degree) <= 20, "tilings are limited to 20 sides and degree 20")
    # A vertex is an isometry of the hyperboloid, whose last column is its position.
    length = 2 * math.acosh(math.cos(math.pi / sides) / math.sin(math.pi / degree))
    cosh, sinh = math.cosh(length), math.sinh(length)
    across = np.array([[-cosh, 0, sinh], [0, -1, 0], [-sinh, 0, cosh]])
    angles = 2 * np.pi * np.arange(degree) / degree
    turns = [
        [[c, -s, 0], [s, c, 0], [0, 0, 1]]
        for c, s in zip(np.cos(angles), np.sin(angles), strict=True)
    ]
    moves = np.array(turns) @ across
    graph, frames, start = nx.empty_graph(1), np.eye(3)[None], 0
    for depth in range(radius + 1):
        known = len(frames)
        pool = np.concatenate([frames, (frames[start:, None] @ moves).reshape(-1, 3, 3)])
        # Distinct vertices are over 0.5 apart in every such tiling.
        near = KDTree(pool[:, :, 2]).query_ball_point(pool[known:, :, 2], 0.1)
        first = [min(copies) for copies in near]
        fresh = sorted({i for i in first if i >= known}) if depth < radius else []
        require_size(known + len(fresh))
        number = {i: k for k, i in enumerate([*range(known), *fresh])}
        graph.add_edges_from(
            (start + k // degree, number[i]) for k, i in enumerate(first) if i in number
        )
        frames, start = pool[list(number)], known
    return graph


def named_graph(text: str) -> nx.Graph:
    """The graph with a name such as `cycle:6`, `torus:3x4` or `tree:2,3`."""
    name, *fields = (field.strip() for field in re.split("[,x×:]", text.lower()))
    whole = all(re.fullmatch("[0-9]{1,12}", field) for field in fields)
    numbers = list(map(int, fields)) if whole else []
    if name in ("cycle", "torus"):
        _require(all(side >= 3 for side in numbers), f"a {name} needs at least 3 vertices round")
    match name, numbers:
        case "path" | "cycle", [n]:
            require_size(n)
            return nx.path_graph(n) if name == "path" else nx.cycle_graph(n)
        case "star", [leaves]:
            return _tree(leaves, 1) if leaves else nx.empty_graph(1)
        case "clique" | "complete", [n]:
            require_size(n, math.comb(n, 2))
            return nx.complete_graph(n)
        case "grid" | "torus", [rows, columns]:
            require_size(rows * columns)
            grid = nx.grid_2d_graph(rows, columns, periodic=name == "torus")
            return nx.convert_node_labels_to_integers(grid)
        case "tree", [children, height]:
            return _tree(children, height)
        case "hyperbolic", [sides, degree, radius]:
            return _hyperbolic(sides, degree, radius)
        case "regular", [_, _] | [_, _, _]:
            return _regular(*numbers)
    raise InputError(f"{text[:80]!r} is no file, and no graph of the form {FAMILY_FORMS}")
