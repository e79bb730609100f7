"""One configuration from the certified chain."""

import io
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from blockcoupling.output import PathName, write_atomically
from blockcoupling.plots import output_suffix, spin_picture
from blockcoupling.problem.numbers import Number, exact_text, short_text
from blockcoupling.runner import Runner
from blockcoupling.sampler.chain import key_of
from blockcoupling.sampler.region import Spins
from blockcoupling.sampler.request import Request, Size, progress_bar
from blockcoupling.source import Certificate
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

    def save(self, path: PathName) -> None:
        """Write a NumPy array (.npy) or a picture (.png)."""
        if sample_format(path) == ".png":
            return write_atomically(path, self._repr_png_())
        content = io.BytesIO()
        np.save(content, self.spins)
        write_atomically(path, content.getvalue())

    def _repr_png_(self) -> bytes:
        cells = self.spins.reshape(*self.request.shape, -1)
        return spin_picture(cells, self.request.problem.task.model.q)

    def to_json(self) -> dict[str, Any]:
        distances = {"rounding": "0", "distance": exact_text(self.distance)}
        return self.request.to_json() | {"moves": self.moves, **distances}

    def __str__(self) -> str:
        request = self.request
        moves = f" ({self.moves:,} moves)" if self.moves != request.steps else ""
        return paragraph(
            f"Sampled {request.subject}, by {request.steps:,} {request.theorem.step}{moves} with "
            f"seed {request.seed}. The sample's law is within {short_text(self.distance)} of the "
            f"Gibbs distribution in total variation. {request.trust}"
        )

    def __repr__(self) -> str:
        return f"<Sample of size {self.request.shape}, seed {self.request.seed}>"


def sample_format(path: PathName) -> str:
    return output_suffix(path, [".npy", ".png"], "a sample")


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
    """Run a certificate's chain for as long as its theorem asks.

    Parameters
    ----------
    certificate
        The name of a certificate, or a result of `verify`.
    size
        The sides in cells, as `(100, 120)` or `"100x120"`.
    epsilon
        The total variation distance from the Gibbs distribution, at most.
    seed, workers
        A seed gives the same spins for any number of threads.
    lam
        The model to sample, if the certificate is about a range of lambda.
    check, progress
        Whether to run the independent checker first, and whether to show a bar.

    Returns
    -------
    Sample
        With the array `spins`, and `save`.

    Examples
    --------
    >>> bc.sample(bc.verify(bc.colourings(9), "1x1"), "6x8", seed=1).spins.shape
    (6, 8)
    """
    request, workers = Request(certificate, size, epsilon, seed, lam), Runner(workers).workers
    chain = request.chain(check, workers)
    spins, moves = chain.region.filled(0), request.steps * chain.moves_per_step
    with progress_bar(moves, progress) as bar:
        chain.advance(spins, key_of(request.seed), range(request.steps), workers, bar.update)
    inside = np.ascontiguousarray(chain.region.inside(spins))
    return Sample(request, inside if chain.region.cell_size > 1 else inside[..., 0], moves)
