"""The outcome of `verify`: a certificate, with the theorem that it states."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

from blockcoupling.certificate import records
from blockcoupling.criteria.problem import Problem
from blockcoupling.criteria.theorem import Theorem
from blockcoupling.errors import InputError
from blockcoupling.output import PathName, witness_path, write_atomically
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.forms import Bounds, verdict_of
from blockcoupling.problem.numbers import Number, decimal_text, exact_text
from blockcoupling.tables import aligned, html_table, paragraph

SHOWN_FIELDS = ("verdict", "criterion", "lower", "upper", "weights", "cases", "method")
MAX_SHOWN_FRACTION = 48


@dataclass(frozen=True, repr=False)
class Result(ABC):
    """A proof that `lower <= criterion <= upper`, exactly.

    Attributes
    ----------
    record
        The certificate's fields.
    note
        Why less was proved than asked for, if so.
    witnesses
        The content of the file that is saved beside the certificate, if there is one.
    """

    record_type: ClassVar[type[records.Claim]]

    record: records.Claim
    note: str = field(default="", compare=False)
    witnesses: bytes | None = field(default=None, compare=False)

    @property
    def verdict(self) -> str:
        """`certified`, `refuted` or `inconclusive`."""
        return self.record.verdict

    @property
    def criterion(self) -> str:
        return self.record.criterion

    @property
    def weights(self) -> tuple[Fraction, ...]:
        return self.record.weights

    @property
    def cases(self) -> int:
        return self.record.cases

    @property
    def lower(self) -> Fraction:
        return self.record.lower

    @property
    def upper(self) -> Fraction | None:
        return self.record.upper

    @property
    def options(self) -> Effort | None:
        """Those of `verify` that give this certificate again. Format 1 did not record them."""
        return self.record.options if isinstance(self.record.options, Effort) else None

    def by_position(self, side: str) -> Bounds:
        """The `lower` or `upper` bounds, for each boundary site and measure."""
        if side not in ("lower", "upper"):
            raise InputError(f"the side is lower or upper, not {side!r}")
        return tuple(records.read_bounds(getattr(entry, side)) for entry in self.record.positions)

    @property
    @abstractmethod
    def symbol(self) -> str:
        """The name of the value that is bracketed."""

    @property
    @abstractmethod
    def subject(self) -> str:
        """The models that the result is about."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """The problem and its size, in a line."""

    @property
    @abstractmethod
    def refutation(self) -> str:
        """What the verdict `refuted` means."""

    @abstractmethod
    def table(self) -> list[list[str]]:
        """Bounds for people. The first row is the head."""

    @abstractmethod
    def _theorem(self, upper: Fraction) -> Theorem: ...

    @property
    def theorem(self) -> Theorem:
        if self.verdict != "certified" or self.upper is None:
            raise InputError(f"this result is {self.verdict}, so it gives no bound on mixing")
        return self._theorem(self.upper)

    def mixing_time(
        self, n: int | None = None, epsilon: Number = "1/4", *, shape: Sequence[int] | None = None
    ) -> int:
        """Scans (moves, for random update) that bring any start within `epsilon` of equilibrium.

        Parameters
        ----------
        n
            The number of sites of any graph that the theorem covers.
        epsilon
            In total variation.
        shape
            In place of `n`, the sides in cells. A shape that is not covered is refused.

        Examples
        --------
        >>> bc.verify(bc.colourings(7), "2x2").mixing_time(n=10_000, epsilon=0.01)
        100
        """
        return self.theorem.mixing_time(n, epsilon, shape=shape)

    def require_consistent(self) -> None:
        """The little that can be seen without a check."""
        if self.verdict != verdict_of(self.lower, self.upper):
            raise InputError("its verdict does not follow from its bounds")

    def save(self, path: PathName) -> None:
        """Write the certificate, and beside it the witnesses if there are any."""
        write_atomically(path, self.to_bytes())
        if self.witnesses is not None:
            write_atomically(witness_path(path), self.witnesses)

    def to_bytes(self) -> bytes:
        """The certificate as it is saved."""
        return (records.readable_json(records.to_json(self.record)) + "\n").encode()

    def to_json(self) -> dict[str, Any]:
        """What `verify --json` prints."""
        claim = {name: getattr(self.record, name) for name in SHOWN_FIELDS}
        positions = [records.Position(p.boundary, p.lower, p.upper) for p in self.record.positions]
        return dict(records.to_json({**claim, "positions": positions, "statement": self.statement}))

    @property
    def bracket(self) -> str:
        """The bounds on the criterion, rounded outward."""
        symbol, lower = self.symbol, decimal_text(self.lower, up=False)
        if self.upper is None:
            return f"{symbol} >= {lower}"
        text = f"{lower} <= {symbol} <= {decimal_text(self.upper, up=True)}"
        if self.lower != self.upper:
            return text
        exact = exact_text(self.upper)
        return f"{symbol} = {exact} ({text})" if len(exact) <= MAX_SHOWN_FRACTION else text

    @property
    def statement(self) -> str:
        """What was proved, in words."""
        if self.verdict == "certified":
            text = str(self.theorem)
        elif self.verdict == "refuted":
            text = self.refutation
        else:
            text = "The bounds do not decide whether the criterion is below 1."
        return f"{text} {self.note}".strip()

    def __str__(self) -> str:
        return (
            f"{paragraph(self.summary)}\n\n{aligned(self.table())}\n\n"
            f"{self.verdict}: {self.bracket}\n{paragraph(self.statement)}"
        )

    def _repr_html_(self) -> str:
        outcome = f"{self.verdict}: {self.bracket}. {self.statement}"
        return html_table(self.table(), self.summary, outcome)

    def __repr__(self) -> str:
        return f"<Result {self.verdict}: {self.bracket}>"


class BlockResult(Result):
    """A result that rests on couplings for every case of a block."""

    record_type: ClassVar[type[records.Claim]] = records.BlockClaim

    @cached_property
    def problem(self) -> Problem:
        return records.read_problem(self.record.problem)

    @property
    def symbol(self) -> str:
        return self.problem.criterion.symbol

    @property
    def subject(self) -> str:
        return self.problem.task.model.description

    @property
    def summary(self) -> str:
        return f"{self.problem.summary(self.subject)}; {self.cases:,} cases"

    @property
    def refutation(self) -> str:
        placement = self.problem.criterion.placement
        placed = f", placed as {placement}," if placement else ""
        return (
            f"No coupling meets the {self.criterion} criterion with this block{placed} and these "
            "weights. That says nothing of other blocks, weights, placements or criteria, nor that "
            "the chain mixes slowly."
        )

    def _theorem(self, upper: Fraction) -> Theorem:
        problem = self.problem
        # In a range, positions peak at different values, so their forms may exceed `upper`.
        bounds = [min(bound, upper) for bound in problem.forms.values(self.by_position("upper"))]
        return problem.criterion.theorem(problem.task, bounds, self.subject)

    def table(self) -> list[list[str]]:
        """The influence on each block site, or the cost at each position."""
        task, sides = self.problem.task, ["lower"] if self.upper is None else ["lower", "upper"]
        if task.by_site:
            head, sites = ["block site", "influence at least", "at most"], task.sites
            columns = [self.problem.forms.values(self.by_position(side)) for side in sides]
        else:
            head, sites = ["boundary site", "cost at least", "at most"], task.geometry.boundary
            columns = [[cost for (cost,) in self.by_position(side)] for side in sides]
        rows = [head[: 1 + len(sides)]]
        for site, *bounds in zip(sites, *columns, strict=True):
            pairs = zip(sides, bounds, strict=True)
            texts = (decimal_text(bound, up=side == "upper") for side, bound in pairs)
            rows.append([str(task.lattice.written(site)), *texts])
        return rows

    def require_consistent(self) -> None:
        task = self.problem.task
        if (self.criterion, self.weights) != (self.problem.criterion.name, task.weights):
            raise InputError("its criterion or weights are not those of its problem")
        self._require_fitting(self.by_position("lower"))
        if self.upper is not None:
            self._require_fitting(self.by_position("upper"))
            if not self._supports(self.upper):
                raise InputError("its upper bound does not follow from its other bounds")
        super().require_consistent()

    def _require_fitting(self, bounds: Bounds) -> None:
        task = self.problem.task
        shape = [len(task.measures)] * len(task.geometry.boundary)
        if list(map(len, bounds)) != shape or min(map(min, bounds)) < 0:
            raise InputError("its bounds do not fit its block")

    def _supports(self, upper: Fraction) -> bool:
        return upper == self.problem.forms.value(self.by_position("upper"))
