"""Two copies of the certified chain, from opposite starts, beside the certificate's bound."""

import math
import os
import textwrap
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blockcoupling.gibbs.law import Floats
from blockcoupling.errors import InputError
from blockcoupling.output import write_atomically
from blockcoupling.plots import drawing, plot_format, rendered
from blockcoupling.problem.numbers import Number, whole_number
from blockcoupling.reports.source import Certificate
from blockcoupling.runner import Runner
from blockcoupling.sampler.chain import Chain, key_of
from blockcoupling.sampler.exact_coupling import ExactCoupling
from blockcoupling.sampler.pictures import progress_bar
from blockcoupling.sampler.region import Spins
from blockcoupling.sampler.request import Request, Size, prepare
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
    """`disagreements[r, i]` counts the sites that differ after `times[i]` steps of run `r`."""

    request: Request
    coupling: str
    times: NDArray[np.int64]
    disagreements: NDArray[np.int64]

    @property
    def bound_applies(self) -> bool:
        return self.coupling == "certified"

    @property
    def bound(self) -> Floats:
        """The theorem's bound on the expected disagreements at each time, in floating point."""
        theorem, shape = self.request.result.theorem, self.request.shape
        rate = max(theorem.bounds)
        if theorem.problem.criterion == "random":
            rate = 1 - theorem.gain / theorem.translates(shape)
        sites = math.prod(shape) * theorem.problem.lattice.cell_size
        return float(theorem.prefactor * sites) * float(rate) ** self.times

    @property
    def meeting_times(self) -> list[int | None]:
        """For each run, the first recorded time at which the copies agree."""
        return [None if row[-1] else int(self.times[row.argmin()]) for row in self.disagreements]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the plot as .png, .svg or .pdf."""
        write_atomically(path, self._plot(plot_format(path)))

    def _repr_png_(self) -> bytes:
        return self._plot("png")

    def _plot(self, kind: str) -> bytes:
        from matplotlib.figure import Figure

        request, runs = self.request, len(self.disagreements)
        mean = np.ma.masked_equal(self.disagreements.mean(axis=0), 0)
        with drawing(formulas=True):
            figure = Figure(figsize=(7, 4.8), layout="constrained")
            axes = figure.subplots()
            status = "checked" if request.checked else "not checked"
            label = f"the certificate's bound ({status})"
            label += ", for another coupling" * (not self.bound_applies)
            axes.plot(self.times, self.bound, "-" if self.bound_applies else "--", label=label)
            label = f"{self.coupling} coupling, " + (f"mean of {runs} runs", "one run")[runs == 1]
            axes.plot(self.times, mean, marker=".", label=label)
            axes.set(yscale="log", xlabel=request.result.theorem.step, ylabel="sites that differ")
            axes.set_title(textwrap.fill(request.subject, 80, max_lines=2), fontsize=10)
            figure.supxlabel(textwrap.fill(f"{self._met} {COUPLINGS[self.coupling]}", 105), size=8)
            axes.legend()
            return rendered(figure, kind)

    @property
    def _met(self) -> str:
        met = [time for time in self.meeting_times if time is not None]
        step = self.request.result.theorem.step
        last = f", within {max(met):,} {step}" if met else ""
        return (
            f"The copies met in {len(met)} of {len(self.disagreements)} runs{last}; "
            f"the certificate asks for {self.request.steps:,} {step}."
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
        request = self.request
        return paragraph(
            f"Two copies of the chain for {request.subject}, from all spins 0 and all spins 1, "
            f"with seed {request.seed}. {self._met} {COUPLINGS[self.coupling]} {request.trust}"
        )

    def __repr__(self) -> str:
        return f"<CoupledRuns: {self._met}>"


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

    `coupling` is `certified` (exact transport; slow) or `shared` (the same random numbers; the
    bound does not apply). The default is the first, where it is quick. The rest is as in `sample`.
    """
    if coupling not in (None, *COUPLINGS):
        raise InputError(f"the coupling is {' or '.join(COUPLINGS)}, not {coupling!r}")
    if not 1 <= whole_number(runs, "the number of runs") <= MAX_RUNS:
        raise InputError(f"the number of runs must be 1 to {MAX_RUNS}, not {runs}")
    workers = Runner(workers).workers
    request, chain = prepare(certificate, size, epsilon, seed, lam, check, workers, coupled=True)
    problem = request.problem
    states = problem.model.q ** len(problem.sites)
    sites = math.prod(request.shape) * problem.lattice.cell_size
    quick = sites * runs * max(states, LEAST_STATES) <= QUICK_WORK and states <= MAX_STATES
    coupling = coupling or ("certified" if quick else "shared")
    if coupling == "certified" and states > MAX_STATES:
        raise InputError(
            f"the block has {problem.model.q}^{len(problem.sites)} states, past the limit of "
            f"{MAX_STATES:,} for the certified coupling; use the shared one"
        )
    sweep = max(1, chain.region.count // len(problem.sites) // 4) if chain.region.is_random else 1
    times = [*range(0, request.steps, max(sweep, request.steps // MAX_TIMES)), request.steps]
    counts = np.zeros((runs, len(times)), np.int64)
    with progress_bar(runs * request.steps * chain.moves_per_step, progress) as done:
        for run in range(runs):
            key = key_of(request.seed, run)
            advance = partial(_advance_both, chain, key, workers)
            if coupling == "certified":
                advance = partial(
                    ExactCoupling(chain, request.result.by_position("upper"), key).advance
                )
            one, two = chain.region.filled(0), chain.region.filled(1)
            counts[run, 0] = sites
            for i, steps in enumerate(map(range, times, times[1:]), 1):
                if counts[run, i - 1]:
                    advance(one, two, steps)
                    counts[run, i] = np.count_nonzero(one != two)
                done(len(steps) * chain.moves_per_step)
    return CoupledRuns(request, coupling, np.array(times), counts)


def _advance_both(
    chain: Chain, key: int, workers: int, one: Spins, two: Spins, steps: range
) -> None:
    for spins in (one, two):
        chain.advance(spins, key, steps, workers)
