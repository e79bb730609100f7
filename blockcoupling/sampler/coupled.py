"""Two copies of the certified chain, from opposite starts, beside the certificate's bound."""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.errors import InputError
from blockcoupling.gibbs.law import Floats
from blockcoupling.output import PathName, write_atomically
from blockcoupling.plots import drawing, plot_format, rendered
from blockcoupling.problem.numbers import Number, whole_number
from blockcoupling.runner import Runner
from blockcoupling.sampler.chain import key_of
from blockcoupling.sampler.exact_coupling import ExactCoupling
from blockcoupling.sampler.request import Request, Size, progress_bar
from blockcoupling.source import Certificate
from blockcoupling.tables import paragraph

COUPLINGS = {
    "certified": "Each move is coupled by exact transport within the certificate's bounds, so the "
    "bound holds for the expected number of disagreements; a mean of few runs may exceed it.",
    "shared": "The copies share their random numbers. That is not the coupling of the proof, so "
    "the bound does not apply to it, and is drawn for comparison only.",
}
MAX_STATES = 1 << 20
MAX_RUNS = 1000
MAX_TIMES = 5000
# The default is `certified` up to this many sites times runs times states of the block.
QUICK_WORK = 10**7
LEAST_STATES = 2000


@dataclass(frozen=True, eq=False, repr=False)
class CoupledRuns:
    """`disagreements[r, i]` counts the sites that differ after `times[i]` steps of run `r`.

    `bound` has the theorem's bound on their expectation, in floating point.
    """

    request: Request
    coupling: str
    times: NDArray[np.int64]
    disagreements: NDArray[np.int64]
    bound: Floats

    @property
    def bound_applies(self) -> bool:
        return self.coupling == "certified"

    @property
    def meeting_times(self) -> list[int | None]:
        """For each run, the first recorded time at which the copies agree."""
        return [None if row[-1] else int(self.times[row.argmin()]) for row in self.disagreements]

    def save(self, path: PathName) -> None:
        """Write the plot as .png, .svg or .pdf."""
        write_atomically(path, self._plot(plot_format(path)))

    def _repr_png_(self) -> bytes:
        return self._plot("png")

    @drawing(formulas=True)
    def _plot(self, kind: str) -> bytes:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 5), layout="constrained")
        axes = figure.subplots()
        style, note = ("-", "") if self.bound_applies else ("--", ", for another coupling")
        axes.plot(self.times, self.bound, style, label=f"the certificate's bound{note}")
        mean = np.ma.masked_equal(self.disagreements.mean(axis=0), 0)
        axes.plot(self.times, mean, marker=".", label=f"{self.coupling} coupling, mean of the runs")
        axes.set(yscale="log", xlabel=self.request.theorem.step, ylabel="sites that differ")
        axes.set_title(textwrap.fill(self.request.subject, 80, max_lines=2), fontsize=10)
        figure.supxlabel(paragraph(self._outcome), size=8)
        axes.legend()
        return rendered(figure, kind)

    @property
    def _outcome(self) -> str:
        met, request = [time for time in self.meeting_times if time is not None], self.request
        last = f", within {max(met):,} {request.theorem.step}" if met else ""
        return (
            f"The copies met in {len(met)} of {len(self.disagreements)} runs{last}; the "
            f"certificate asks for {request.steps:,} {request.theorem.step}. "
            f"{COUPLINGS[self.coupling]} {request.trust}"
        )

    def to_json(self) -> dict[str, Any]:
        return self.request.to_json() | {
            "coupling": self.coupling,
            "bound_applies": self.bound_applies,
            "times": self.times.tolist(),
            "disagreements": self.disagreements.tolist(),
            "bound": self.bound.tolist(),
            "meeting_times": self.meeting_times,
        }

    def __str__(self) -> str:
        return paragraph(
            f"Two copies of the chain for {self.request.subject}, from all spins 0 and all spins "
            f"1, with seed {self.request.seed}. {self._outcome}"
        )

    def __repr__(self) -> str:
        return f"<CoupledRuns: {len(self.disagreements)}, by the {self.coupling} coupling>"


def sample_coupled(
    certificate: Certificate,
    size: Size,
    epsilon: Number = "1/100",
    *,
    coupling: str | None = None,
    runs: int = 1,
    seed: int | None = None,
    lam: Number | None = None,
    check: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> CoupledRuns:
    """Run two coupled copies until they meet, or for the certified number of steps.

    Parameters
    ----------
    coupling
        `certified` (exact transport; slow) or `shared` (the same random numbers; the bound does not
        apply). The default is the first, where it is quick.
    runs
        The number of pairs of copies. The other parameters are those of `sample`.

    Returns
    -------
    CoupledRuns
        With `times`, `disagreements` and `bound`, and a plot to `save`.

    Examples
    --------
    >>> bc.sample_coupled(bc.verify(bc.colourings(9), "1x1"), "4x4", runs=2, seed=1)
    <CoupledRuns: 2, by the certified coupling>
    """
    if not isinstance(coupling, str | None) or coupling not in (None, *COUPLINGS):
        raise InputError(f"the coupling is {' or '.join(COUPLINGS)}, not {coupling!r}")
    if not 1 <= whole_number(runs, "the number of runs") <= MAX_RUNS:
        raise InputError(f"the number of runs must be 1 to {MAX_RUNS}, not {runs}")
    request, workers = Request(certificate, size, epsilon, seed, lam), Runner(workers).workers
    task, theorem = request.problem.task, request.theorem
    block, sites = max(map(len, task.blocks)), math.prod(request.shape) * task.lattice.cell_size
    states = task.model.q**block
    is_quick = sites * runs * max(states, LEAST_STATES) <= QUICK_WORK and states <= MAX_STATES
    coupling = coupling or ("certified" if is_quick else "shared")
    if coupling == "certified" and states > MAX_STATES:
        raise InputError(
            f"the block has {task.model.q}^{block} states, past the limit of "
            f"{MAX_STATES:,} for the certified coupling; use the shared one"
        )
    chain = request.chain(check, workers, coupled=True)
    apart = max(
        1, chain.choices // block // 4 if chain.is_random else 1, request.steps // MAX_TIMES
    )
    times = [*range(0, request.steps, apart), request.steps]
    counts = np.zeros((runs, len(times)), np.int64)
    with progress_bar(runs * request.steps * chain.moves_per_step, progress) as bar:
        for run, row in enumerate(counts):
            key, row[0] = key_of(request.seed, run), sites
            exact = ExactCoupling(chain, request.result.by_position("upper"), key)
            one, two = chain.region.filled(0), chain.region.filled(1)
            for i, steps in enumerate(map(range, times, times[1:]), 1):
                if row[i - 1] and coupling == "certified":
                    exact.advance(one, two, steps)
                elif row[i - 1]:
                    chain.advance(one, key, steps, workers)
                    chain.advance(two, key, steps, workers)
                row[i] = np.count_nonzero(one != two)
                bar.update(len(steps) * chain.moves_per_step)
    shrunk = float(theorem.contraction(request.shape)) ** np.array(times)
    return CoupledRuns(
        request, coupling, np.array(times), counts, float(theorem.prefactor * sites) * shrunk
    )
