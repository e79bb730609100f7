"""Sites and edges as plain shapes, which the templates write as SVG or TikZ."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from blockcoupling.plots import Colour
from blockcoupling.problem.lattice import Lattice, Site
from blockcoupling.reports.layout import TITLE_HEIGHT, Point, layout_of

WHITE, FAINT, GREY, BLACK = (255, 255, 255), (220, 220, 220), (150, 150, 150), (25, 25, 25)
HALF_SIDE = 0.35


class Line(NamedTuple):
    """A polygon if it has a fill."""

    points: Sequence[Point]
    stroke: Colour
    width: float
    fill: Colour | None = None


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    stroke: Colour
    fill: Colour
    width: float = 0.015


class Drawing:
    """Block sites are squares and the others are discs. The unit is the least gap between sites.

    Lines are painted first, then discs, then labels (x, y, text, size, ink).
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
        layout = layout_of(lattice, [*block, *others])
        self.title, self.block, self.zoom, self.at = title, block, zoom, layout.at
        self.width, self.height = layout.width, layout.height
        self.lines, self.discs = list[Line](), list[Disc]()
        self.labels = [(self.width / 2, TITLE_HEIGHT / 2, title, 0.25 / zoom, BLACK)]
        self.labels += [(x, y, text, 0.28, BLACK) for (x, y), text in layout.captions.items()]
        for site in block:
            for other in sorted(self.at.keys() & lattice.neighbours(site)):
                if (other not in block or site < other) and (path := layout.path(site, other)):
                    stroke = FAINT if site in faint or other in faint else GREY
                    self.lines.append(Line(path, stroke, 0.05 if other in block else 0.02))

    def mark(self, site: Site, fill: Colour, text: str = "", stroke: Colour = BLACK) -> None:
        """A disc is small unless it has a text."""
        x, y = self.at[site]
        if site in self.block:
            signs = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
            corners = [(x + HALF_SIDE * dx, y + HALF_SIDE * dy) for dx, dy in signs]
            self.lines.append(Line(corners, stroke, 0.02, fill))
        else:
            self.discs.append(Disc(x, y, HALF_SIDE if text else 0.14, stroke, fill))
        if text:
            self.labels.append((x, y, text, min(0.28, 1.05 / len(text)), _ink_on(fill)))

    def mark_half(self, site: Site, side: int, fill: Colour, text: str) -> None:
        """The left half of a disc for side -1, and the right for 1."""
        (x, y), angles = self.at[site], [math.pi * k / 16 for k in range(17)]
        arc = [(x + 0.4 * side * math.sin(a), y + 0.4 * math.cos(a)) for a in angles]
        self.lines.append(Line(arc, BLACK, 0.035, fill))
        self.labels.append((x + 0.19 * side, y, text, 0.26, _ink_on(fill)))


def _ink_on(colour: Colour) -> Colour:
    red, green, blue = colour
    return BLACK if 0.3 * red + 0.59 * green + 0.11 * blue > 125 else WHITE
