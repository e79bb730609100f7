"""Places the sites of any periodic graph on the page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from blockcoupling.gibbs.law import Floats
from blockcoupling.problem.lattice import Lattice, Site

Point = tuple[float, float]

MARGIN = 0.6
CAPTION_HEIGHT = 0.4
ROW_WIDTH = 10
# Sites closer than this share of the mean edge would hide each other.
CROWDED = 0.3


@dataclass(frozen=True)
class Layout:
    """Past two dimensions, layers stand side by side, and `captions` names them."""

    at: dict[Site, Point]
    captions: dict[Point, str]
    width: float
    height: float

    def path(self, one: Site, two: Site) -> list[Point]:
        """An edge: straight unless it would cross a site, and absent between layers."""
        if one[2:-1] != two[2:-1]:
            return []
        start, end = complex(*self.at[one]), complex(*self.at[two])
        along = [(complex(*point) - start) / (end - start) for point in self.at.values()]
        length = abs(end - start)
        crosses = any(0.01 < z.real < 0.99 and abs(z.imag) * length < 0.3 for z in along)
        shares = [k / 12 for k in range(13)] if crosses else [0, 1]
        points = (start + (end - start) * complex(t, -2.2 * t * (1 - t) / length) for t in shares)
        return [(z.real, z.imag) for z in points]


def layout_of(lattice: Lattice, sites: Sequence[Site], padding: float = 0) -> Layout:
    """`padding` is more room above and at both sides."""
    offsets, basis = _embedding(lattice)
    flat = np.array([(_in_plane(site[:-1]) + offsets[site[-1]]) @ basis for site in sites])
    gaps = np.linalg.norm(flat[:, None] - flat, axis=2)
    flat = (flat - flat.min(axis=0)) / np.min(gaps, where=gaps > 1e-9, initial=1.0) + MARGIN
    layers = sorted({site[2:-1] for site in sites})
    caption = CAPTION_HEIGHT if len(layers) > 1 else 0
    width, height = np.add(flat.max(axis=0), [MARGIN, MARGIN + caption]).tolist()
    across = min(len(layers), max(2, int(ROW_WIDTH // width)))
    corners = {
        layer: (k % across * width + padding, k // across * height + caption + padding)
        for k, layer in enumerate(layers)
    }
    at = {}
    for site, (x, y) in zip(sites, flat.tolist(), strict=True):
        left, top = corners[site[2:-1]]
        at[site] = (left + x, top + y)
    captions = {
        (left + width / 2, top): f"layer {', '.join(map(str, layer))}"
        for layer, (left, top) in corners.items()
        if caption
    }
    total_height = math.ceil(len(layers) / across) * height + padding
    return Layout(at, captions, across * width + 2 * padding, total_height)


def _in_plane(cell: Sequence[int]) -> Floats:
    """Columns run to the right and rows down."""
    return np.array([cell[0], 0] if len(cell) == 1 else [cell[1], cell[0]], float)


def _embedding(lattice: Lattice) -> tuple[Floats, Floats]:
    """Each site at the mean of its neighbours, then edges spread evenly over all directions.

    That gives the regular square, triangular, hexagonal and kagome lattices.
    """
    size = lattice.cell_size
    steps = np.array([_in_plane(offset) for _, _, offset in lattice.edges])
    incidence = np.array(
        [np.eye(size)[end] - np.eye(size)[start] for start, end, _ in lattice.edges]
    )
    offsets = np.linalg.lstsq(incidence, -steps)[0]
    vectors = steps + incidence @ offsets
    spread = vectors.T @ vectors
    basis = np.eye(2)
    if np.linalg.det(spread) > 1e-6:
        basis = np.linalg.cholesky(np.linalg.inv(spread))
    edge = np.linalg.norm(vectors @ basis, axis=1).mean()
    apart = (offsets[:, None] - offsets)[~np.eye(size, dtype=bool)]
    nearest = np.linalg.norm((apart - apart.round()) @ basis, axis=1).min(initial=np.inf)
    if nearest <= CROWDED * edge + 1e-9:
        angles = 2 * np.pi * np.arange(size) / size + np.pi / 3
        offsets, basis = 0.28 * np.column_stack([np.cos(angles), np.sin(angles)]), np.eye(2)
    return offsets, basis / np.linalg.norm(basis, axis=1).min()
