"""The outcome of the criterion `extremes`, for one model or for a range (docs/extremes.md)."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

from blockcoupling.certificate import records
from blockcoupling.certificate.interval import LambdaRange, RangeRecord
from blockcoupling.certificate.result import Result
from blockcoupling.criteria import EXTREMES
from blockcoupling.criteria.theorem import Theorem
from blockcoupling.errors import InputError
from blockcoupling.problem.lattice import LATTICES, Lattice
from blockcoupling.problem.numbers import decimal_text, short_text
from blockcoupling.problem.orders import Orders
from blockcoupling.problem.task import Task


class BoxRecord(records.Record, frozen=True):
    """Bounds on the greatest kappa between `ends`. One model has neither ends nor knots."""

    sides: records.Indices
    ring: int | None
    accuracy: Fraction
    ends: tuple[Fraction, ...]
    knots: tuple[Fraction, ...]
    lower: Fraction
    upper: Fraction

    def __str__(self) -> str:
        return "x".join(map(str, self.sides))

    def least_torus(self, lattice: Lattice) -> list[int]:
        """Sides, in cells, on which the box and its boundary do not wrap."""
        if self.ring and lattice == LATTICES["hexagonal"]:  # a row of bricks crosses the cells
            rows, columns = self.sides[0], 2 * self.sides[1]
            return [(rows + columns + 5) // 2, columns + 2]
        offsets = zip(*(offset for _, _, offset in lattice.edges), strict=True)
        reaches = (max(map(abs, steps)) for steps in offsets)
        return [side + 2 * reach for side, reach in zip(self.sides, reaches, strict=True)]


class ExtremesClaim(records.Claim, frozen=True, kw_only=True):
    range: RangeRecord | None
    orders: Orders
    boxes: tuple[BoxRecord, ...]


@dataclass(frozen=True, repr=False)
class BoxTheorem(Theorem):
    boxes: tuple[BoxRecord, ...]

    corollary: ClassVar[str] = "The infinite lattice has one Gibbs measure."

    @property
    def least_sides(self) -> tuple[int, ...]:
        tori = (box.least_torus(self.task.lattice) for box in self.boxes)
        return tuple(map(max, zip(*tori, strict=True)))


class ExtremesResult(Result):
    """A proof that `lower <= kappa <= upper`; for a range, about kappa's greatest value."""

    record_type = ExtremesClaim
    record: ExtremesClaim

    @cached_property
    def task(self) -> Task:
        """The model, at the upper end of any range, and the lattice. Its block is one site."""
        stated = self.record.problem
        model, lattice = (
            records.read_model(stated["model"]),
            records.read_lattice(stated["lattice"]),
        )
        return Task(model, lattice, (((0,) * (lattice.dimension + 1),),), (Fraction(1),))

    @cached_property
    def span(self) -> LambdaRange | None:
        return None if self.record.range is None else self.record.range.around(self.task.model)

    @property
    def boxes(self) -> tuple[BoxRecord, ...]:
        return self.record.boxes

    @property
    def symbol(self) -> str:
        return "max kappa" if self.span else "kappa"

    @property
    def subject(self) -> str:
        return (self.span or self.task.model).description

    @property
    def summary(self) -> str:
        return f"{self.subject} on {self.task.lattice.description}, extremes criterion"

    @property
    def refutation(self) -> str:
        box = max(self.boxes, key=lambda box: box.lower)
        where = " somewhere in the range" if self.span else ""
        return (
            f"The {box} box fails the extremes criterion{where}. That says nothing of other boxes "
            "or criteria, nor that the chain mixes slowly."
        )

    def _theorem(self, upper: Fraction) -> Theorem:
        box = "lambda's box in the table" if len(self.boxes) > 1 else f"the {self.boxes[0]} box"
        chain = f"a scan, in any order, of {box} around each site"
        axes = self.record.orders.axes
        periods = tuple(
            tuple(1 + parity if i == j else 0 for j in range(len(axes)))
            for i, parity in enumerate(axes)
        )
        top_rank = Fraction(self.task.model.q - 1)
        return BoxTheorem(self.task, self.subject, chain, periods, top_rank, upper, self.boxes)

    def table(self) -> list[list[str]]:
        rows = [["lambda", "knots", "box", "summed", "kappa at least", "at most"]]
        for box in self.boxes:
            bounds = decimal_text(box.lower, up=False), decimal_text(box.upper, up=True)
            way = f"by rows, ring {box.ring}" if box.ring else "exactly"
            ends = "..".join(map(short_text, box.ends))
            rows.append([ends, str(len(box.knots)), str(box), way, *bounds])
        return rows if self.span else [row[2:] for row in rows]

    def to_json(self) -> dict[str, Any]:
        more = {name: getattr(self.record, name) for name in ("range", "orders", "boxes")}
        return super().to_json() | dict(records.to_json(more))

    def require_consistent(self) -> None:
        sizes = {len(self.record.orders.axes), *(len(box.sides) for box in self.boxes)}
        if self.criterion != EXTREMES or sizes != {self.task.lattice.dimension}:
            raise InputError("its criterion, orders or boxes do not fit its problem")
        if {len(box.ends) for box in self.boxes} != {2 if self.span else 0}:
            raise InputError("its boxes do not fit its range")
        lower, upper = max(box.lower for box in self.boxes), max(box.upper for box in self.boxes)
        if (self.lower, self.upper) != (lower, upper) or not 0 <= lower <= upper:
            raise InputError("its bounds are not those of its boxes")
        super().require_consistent()
