"""What the sampler shows: spins as pixels, and progress."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from blockcoupling.plots import spin_colour
from blockcoupling.problem.problem import Problem
from blockcoupling.sampler.region import Spins

LEAST_PIXELS = 512


def picture_of(problem: Problem, spins: Spins) -> bytes:
    """A PNG of the first layer. The sites of a cell stand side by side."""
    from PIL import Image

    axes, kinds = problem.lattice.dimension, problem.lattice.cell_size
    layer = spins[(slice(None),) * min(axes, 2) + (0,) * (axes - 2)]
    rows = layer.reshape(len(layer) if axes > 1 else 1, -1)
    zoom = max(1, LEAST_PIXELS // max(len(rows) * kinds, rows.shape[1]))
    image = Image.fromarray(np.repeat(np.repeat(rows, zoom * kinds, 0), zoom, 1))
    image.putpalette([x for s in range(problem.model.q) for x in spin_colour(s, problem.model.q)])
    content = io.BytesIO()
    image.save(content, "png", compress_level=3)
    return content.getvalue()


@contextmanager
def progress_bar(moves: int, wanted: bool | None) -> Iterator[Callable[[int], object]]:
    """Yields what to call with each number of finished moves. By default, only on a terminal."""
    if wanted or (wanted is None and sys.stderr is not None and sys.stderr.isatty()):
        from tqdm import tqdm

        with tqdm(total=moves, unit=" moves", unit_scale=True, delay=1, leave=False) as bar:
            yield bar.update
    else:
        yield bool
