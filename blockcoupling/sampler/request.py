"""What a user asks of a certificate, held against what its theorem covers."""

import re
import secrets
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from tqdm import tqdm

from blockcoupling.certificate.interval import IntervalResult
from blockcoupling.certificate.result import BlockResult
from blockcoupling.errors import InputError
from blockcoupling.gibbs.undefined import require_defined
from blockcoupling.problem.numbers import Number, exact_text, listed, rational, whole_number
from blockcoupling.runner import Runner
from blockcoupling.sampler.chain import Chain
from blockcoupling.source import Certificate, Source, require_flags

Size = Sequence[int] | str

# In units of `Draw.cost`: several days on one core.
MAX_COST = 10**16


class Request:
    """`steps` bring the chain within `epsilon` of equilibrium, if the certificate is right."""

    def __init__(
        self,
        certificate: Certificate,
        size: Size,
        epsilon: Number,
        seed: int | None,
        lam: Number | None,
    ) -> None:
        self.source = Source(certificate)
        result = self.source.result
        if not isinstance(result, BlockResult):
            raise InputError(
                f"the sampler cannot run the chain of the {result.criterion} criterion; "
                "verify the model with another"
            )
        self.result, self.theorem, self.shape = result, result.theorem, _shape_of(size)
        self.epsilon = rational(epsilon, "epsilon")
        self.steps = result.mixing_time(epsilon=epsilon, shape=self.shape)
        if isinstance(result, IntervalResult) == (lam is None):
            advice = "choose one with --lambda" if lam is None else "give no lambda"
            raise InputError(f"the certificate is about {result.subject}; {advice}")
        self.problem = result.problem
        if isinstance(result, IntervalResult) and lam is not None:
            self.problem = result.problem_at(lam)
        require_defined(self.problem.task)
        self.seed = secrets.randbits(48) if seed is None else whole_number(seed, "the seed")
        if self.seed < 0:
            raise InputError(f"the seed must not be negative, unlike {seed}")

    def chain(self, check: bool, workers: int, coupled: bool = False) -> Chain:
        """Everything that can be refused is refused before the check, which may be long."""
        require_flags(check=check)
        chain = Chain(self.problem, self.shape, coupled)
        moves, cost = self.steps * chain.moves_per_step, max(draw.cost for draw in chain.draws)
        if moves * cost > MAX_COST:
            raise InputError(
                f"the certificate asks for about 10^{len(exact_text(moves)) - 1} moves, "
                f"past the limit of {MAX_COST // cost:.1e} for this block"
            )
        if check:
            with Runner(workers, announcements=True) as runner:
                self.source.check(runner)
        return chain

    @property
    def subject(self) -> str:
        task, size = self.problem.task, "x".join(map(str, self.shape))
        region = "torus" if task.boundary == "torus" else "rectangle, with a free boundary,"
        return f"{task.model.description} on the {size} {region} of {task.lattice.description}"

    @property
    def trust(self) -> str:
        if self.source.checked:
            return "The certificate has just been checked."
        return "This rests on the certificate, which was not checked here."

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.problem.task.model.description,
            "size": list(self.shape),
            "epsilon": exact_text(self.epsilon),
            "steps": self.steps,
            "step": self.theorem.step,
            "seed": self.seed,
            **self.source.to_json(),
        }

    def __repr__(self) -> str:
        return f"<Request for {self.steps:,} {self.theorem.step}>"


def _shape_of(size: Size) -> tuple[int, ...]:
    if not isinstance(size, str):
        return tuple(whole_number(side, "each side") for side in listed(size, "the size"))
    sides = re.split(r"\s*(?:[xX×*,]|by)\s*", size.strip())
    if not all(re.fullmatch("[0-9]{1,12}", side) for side in sides):
        raise InputError(f"a size is written like 100x120, not {size[:40]!r}")
    return tuple(map(int, sides))


def progress_bar(moves: int, shown: bool | None) -> "tqdm[NoReturn]":
    """By default, only on a terminal."""
    shown = sys.stderr is not None and sys.stderr.isatty() if shown is None else shown
    require_flags(progress=shown)
    return tqdm(
        total=moves, unit=" moves", unit_scale=True, delay=1, leave=False, disable=not shown
    )
