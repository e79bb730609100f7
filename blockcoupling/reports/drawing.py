"""Sites and edges as paths and labels, which the templates write as SVG or TikZ."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from blockcoupling.plots import Colour
from blockcoupling.problem.lattice import Lattice, Site
from blockcoupling.reports.layout import Point, layout_of

WHITE, FAINT, GREY, BLACK = (255, 255, 255), (220, 220, 220), (150, 150, 150), (25, 25, 25)
HALF_SIDE = 0.35
TITLE_HEIGHT = 0.4


class Shape(NamedTuple):
    """A disc round its one point if it has a radius; else a polygon if it has a fill."""

    points: Sequence[Point]
    stroke: Colour
    width: float
    fill: Colour | None = None
    radius: float = 0


class Drawing:
    """Block sites are squares and the others are discs. The unit is the least gap between sites.

    Each of `labels` is x, y, text, size and colour.
    """

    def __init__(
        self,
        title: str,
        lattice: Lattice,
        block: Collection[Site],
        others: Collection[Site],
        faint: Collection[Site] = (),
        zoom: float = 1,
    ) -> None:
        layout = layout_of(lattice, [*block, *others], TITLE_HEIGHT / zoom)
        self.title, self.block, self.zoom, self.at = title, block, zoom, layout.at
        self.width, self.height = layout.width, layout.height
        self.shown_width, self.shown_height = zoom * layout.width, zoom * layout.height
        self.labels = [(self.width / 2, TITLE_HEIGHT / zoom / 2, title, 0.25 / zoom, BLACK)]
        self.labels += [(x, y, text, 0.28, BLACK) for (x, y), text in layout.captions.items()]
        self._edges, self._marks = list[Shape](), dict[Site, list[Shape]]()
        for site in block:
            for other in sorted(self.at.keys() & lattice.neighbours(site)):
                if (other not in block or site < other) and (path := layout.path(site, other)):
                    stroke = FAINT if site in faint or other in faint else GREY
                    self._edges.append(Shape(path, stroke, 0.05 if other in block else 0.02))
        for site in self.at:
            self.fill(site, WHITE, stroke=FAINT if site in faint else BLACK)

    @property
    def shapes(self) -> list[Shape]:
        return [*self._edges, *(shape for mark in self._marks.values() for shape in mark)]

    def fill(self, site: Site, fill: Colour, text: str = "", stroke: Colour = BLACK) -> None:
        """A disc is small unless it has a text."""
        x, y = self.at[site]
        if site in self.block:
            signs = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
            corners = [(x + HALF_SIDE * dx, y + HALF_SIDE * dy) for dx, dy in signs]
            self._marks[site] = [Shape(corners, stroke, 0.02, fill)]
        else:
            self._marks[site] = [Shape([(x, y)], stroke, 0.015, fill, HALF_SIDE if text else 0.14)]
        if text:
            self.labels.append((x, y, text, min(0.28, 1.05 / len(text)), _ink_on(fill)))

    def divide(self, site: Site, halves: Sequence[tuple[Colour, str]]) -> None:
        (x, y), angles, self._marks[site] = self.at[site], [math.pi * k / 16 for k in range(17)], []
        for side, (fill, text) in zip((-0.4, 0.4), halves, strict=True):
            arc = [(x + side * math.sin(angle), y + side * math.cos(angle)) for angle in angles]
            self._marks[site].append(Shape(arc, BLACK, 0.035, fill))
            self.labels.append((x + side / 2.1, y, text, 0.26, _ink_on(fill)))


def _ink_on(colour: Colour) -> Colour:
    red, green, blue = colour
    return BLACK if 0.3 * red + 0.59 * green + 0.11 * blue > 125 else WHITE
