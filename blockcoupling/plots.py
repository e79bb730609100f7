"""Plots and pictures of spins, with users' text kept as text and no date in the file."""

import colorsys
import io
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blockcoupling.errors import InputError
from blockcoupling.output import PathName, require_writable

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

# For each format, the metadata that would make equal plots give different files.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
# Okabe and Ito's palette, which people with colour blindness can tell apart.
SPINS = ["56b4e9", "e69f00", "009e73", "f0e442", "0072b2", "cc79a7", "d55e00", "444444"]
LEAST_PIXELS = 512

Colour = tuple[int, int, int]


def spin_colour(spin: int, q: int) -> Colour:
    if q <= len(SPINS):
        red, green, blue = bytes.fromhex(SPINS[spin])
    else:
        shares = colorsys.hls_to_rgb(spin / q, 0.7 if spin % 2 else 0.45, 0.65)
        red, green, blue = (round(255 * share) for share in shares)
    return red, green, blue


def spin_picture(cells: "NDArray[np.uint8]", q: int) -> bytes:
    """A PNG of the first layer. The last axis has the sites of a cell, which stand side by side."""
    from PIL import Image

    axes, kinds = cells.ndim - 1, cells.shape[-1]
    layer = cells[(slice(None),) * min(axes, 2) + (0,) * (axes - 2)]
    rows = layer.reshape(len(layer) if axes > 1 else 1, -1)
    zoom = max(1, LEAST_PIXELS // max(len(rows) * kinds, rows.shape[1]))
    image = Image.fromarray(rows.repeat(zoom * kinds, 0).repeat(zoom, 1))
    image.putpalette([x for spin in range(q) for x in spin_colour(spin, q)])
    content = io.BytesIO()
    image.save(content, "png", compress_level=3)
    return content.getvalue()


def output_suffix(path: PathName, suffixes: Iterable[str], what: str) -> str:
    """The ending of a file that can be written, in lower case. It must be one of `suffixes`."""
    *others, last = suffixes
    suffix = Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else None
    if suffix is None or suffix not in (*others, last):
        endings = f"{', '.join(others)} or {last}"
        raise InputError(f"the name of {what} must end in {endings}, unlike {path}")
    require_writable(path)
    return suffix


def plot_format(path: PathName) -> str:
    """Raises `InputError` now if the plot could not be saved later."""
    return output_suffix(path, [f".{kind}" for kind in FORMATS], "a picture").removeprefix(".")


@contextmanager
def drawing(*, formulas: bool = False) -> Iterator[None]:
    """Build and render figures inside this. Allow `formulas` only where no text is a user's."""
    import matplotlib

    settings: Any = {
        "text.parse_math": formulas,
        "text.usetex": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "blockcoupling",
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def rendered(figure: "Figure", kind: str, **options: Any) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=150, metadata=FORMATS[kind], **options)
    return content.getvalue()
