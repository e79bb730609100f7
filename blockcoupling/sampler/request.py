"""What a user asks of a certificate, held against what its theorem covers."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from blockcoupling.certificate.interval import IntervalResult
from blockcoupling.certificate.result import Result
from blockcoupling.gibbs.undefined import require_defined
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import Number, exact_text, rational, whole_number
from blockcoupling.problem.problem import Problem
from blockcoupling.reports.source import Certificate, source_of
from blockcoupling.runner import Runner
from blockcoupling.sampler.chain import Chain

Size = Sequence[int] | str

# In units of `Draw.cost`: several days on one core.
MAX_COST = 10**16


@dataclass(frozen=True)
class Request:
    """`steps` bring the chain within `epsilon` of equilibrium, if the certificate is right."""

    result: Result
    sha256: str
    checked: bool
    problem: Problem
    shape: tuple[int, ...]
    epsilon: Fraction
    steps: int
    seed: int

    @property
    def subject(self) -> str:
        problem, size = self.problem, "x".join(map(str, self.shape))
        region = "torus" if problem.boundary == "torus" else "rectangle, with a free boundary,"
        return (
            f"{problem.model.description} on the {size} {region} of {problem.lattice.description}"
        )

    @property
    def trust(self) -> str:
        if self.checked:
            return "The certificate has just been checked."
        return "This rests on the certificate, which was not checked here."

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.problem.model.description,
            "size": list(self.shape),
            "epsilon": exact_text(self.epsilon),
            "steps": self.steps,
            "step": self.result.theorem.step,
            "seed": self.seed,
            "sha256": self.sha256,
            "checked": self.checked,
        }


def prepare(
    certificate: Certificate,
    size: Size,
    epsilon: Number,
    seed: int | None,
    lam: Number | None,
    check: bool,
    workers: int,
    coupled: bool = False,
) -> tuple[Request, Chain]:
    """Everything that can be refused is refused before the check, which may be long."""
    source = source_of(certificate)
    result, shape = source.result, _shape_of(size)
    steps = result.mixing_time(epsilon=epsilon, shape=shape)
    problem = _problem_at(result, lam)
    seed = secrets.randbits(48) if seed is None else whole_number(seed, "the seed")
    if seed < 0:
        raise InputError(f"the seed must not be negative, unlike {seed}")
    require_defined(problem)
    chain = Chain(problem, shape, coupled)
    if (moves := steps * chain.moves_per_step) * chain.draw.cost > MAX_COST:
        raise InputError(
            f"the certificate asks for about 10^{len(exact_text(moves)) - 1} moves, "
            f"past the limit of {MAX_COST // chain.draw.cost:.1e} for this block"
        )
    if check:
        with Runner(workers, announcements=True) as runner:
            source.checked(runner)
    distance = rational(epsilon, "epsilon")
    return Request(result, source.sha256, check, problem, shape, distance, steps, seed), chain


def _shape_of(size: Size) -> tuple[int, ...]:
    if isinstance(size, str):
        sides = re.split(r"\s*(?:[xX×*,]|by)\s*", size.strip())
        if not all(re.fullmatch("[0-9]{1,12}", side) for side in sides):
            raise InputError(f"a size is written like 100x120, not {size[:40]!r}")
        return tuple(map(int, sides))
    if not hasattr(size, "__iter__"):
        raise InputError(f"a size has a side for each axis, like (100, 120), unlike {size}")
    return tuple(whole_number(side, "each side") for side in size)


def _problem_at(result: Result, lam: Number | None) -> Problem:
    if not isinstance(result, IntervalResult):
        if lam is not None:
            raise InputError(f"the certificate is about {result.subject} only; give no lambda")
        return result.problem
    if lam is None:
        raise InputError(f"the certificate is about {result.subject}; choose one with --lambda")
    return result.problem_at(lam)
