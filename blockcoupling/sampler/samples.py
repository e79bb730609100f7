"""One configuration from the certified chain."""

import io
import os
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from blockcoupling.errors import InputError
from blockcoupling.output import require_writable, write_atomically
from blockcoupling.problem.numbers import Number, exact_text
from blockcoupling.reports.source import Certificate
from blockcoupling.runner import Runner
from blockcoupling.sampler.chain import key_of
from blockcoupling.sampler.pictures import picture_of, progress_bar
from blockcoupling.sampler.region import Spins
from blockcoupling.sampler.request import Request, Size, prepare
from blockcoupling.tables import paragraph


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """`spins` has an axis for each side, and one for the kind if a cell has several sites."""

    request: Request
    spins: Spins
    moves: int

    @property
    def distance(self) -> Fraction:
        """A bound on the total variation distance from the Gibbs distribution."""
        return self.request.epsilon

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a NumPy array (.npy) or a picture (.png)."""
        if sample_format(path) == ".png":
            return write_atomically(path, self._repr_png_())
        content = io.BytesIO()
        np.save(content, self.spins)
        write_atomically(path, content.getvalue())

    def _repr_png_(self) -> bytes:
        return picture_of(self.request.problem, self.spins)

    def to_json(self) -> dict[str, Any]:
        bounds = {"rounding": "0", "distance": exact_text(self.distance)}
        return self.request.to_json() | {"moves": self.moves, **bounds}

    def __str__(self) -> str:
        request, step = self.request, self.request.result.theorem.step
        moves = f" ({self.moves:,} moves)" if self.moves != request.steps else ""
        return paragraph(
            f"Sampled {request.subject}, by {request.steps:,} {step}{moves} with seed "
            f"{request.seed}. The sample's law is within {_above(self.distance)} of the Gibbs "
            f"distribution in total variation. {request.trust}"
        )

    def __repr__(self) -> str:
        return f"<Sample of {self.request.subject}, seed {self.request.seed}>"


def _above(value: Fraction) -> str:
    return f"{Context(3, ROUND_CEILING).divide(value.numerator, value.denominator):g}"


def sample_format(path: str | os.PathLike[str]) -> str:
    """Raises `InputError` now if the sample could not be saved later."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".npy", ".png"):
        raise InputError(f"the sample's name must end in .npy or .png, unlike {path}")
    require_writable(path)
    return suffix


def sample(
    certificate: Certificate,
    size: Size,
    epsilon: Number = "1/100",
    *,
    seed: int | None = None,
    lam: Number | None = None,
    check: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> Sample:
    """Run the certificate's chain for as long as its theorem asks, on a region of `size` cells.

    `lam` picks the model from a range of lambda. `check` runs the independent checker first.
    The same seed gives the same spins for any number of `workers`.
    """
    workers = Runner(workers).workers
    request, chain = prepare(certificate, size, epsilon, seed, lam, check, workers)
    spins, moves = chain.region.filled(0), request.steps * chain.moves_per_step
    with progress_bar(moves, progress) as done:
        chain.advance(spins, key_of(request.seed), range(request.steps), workers, done)
    inside = np.ascontiguousarray(chain.region.inside(spins))
    shaped = inside if chain.region.cell_size > 1 else inside[..., 0]
    return Sample(request, shaped, moves)
