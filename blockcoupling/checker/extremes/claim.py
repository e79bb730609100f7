"""A certificate's claim, read, with its orders verified."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise, product
from math import prod
from operator import mul
from typing import Any

from blockcoupling.checker import reading as read
from blockcoupling.checker.claim import read_fields, require_verdict
from blockcoupling.checker.lattice import Lattice, Site, read_lattice
from blockcoupling.checker.model import read_model, scaled
from blockcoupling.checker.reading import hard_limit, limit, require

FIELDS = "format verdict criterion lower upper weights cases method problem positions"
FAMILIES = ("potts", "hard-core", "widom-rowlinson")
SQUARE = read_lattice({"name": "", "cell_size": 1, "edges": [[0, 0, [0, 1]], [0, 0, [1, 0]]]})
HEXAGONAL = read_lattice(
    {"name": "", "cell_size": 2, "edges": [[1, 0, [0, 0]], [1, 0, [0, 1]], [1, 0, [1, 0]]]}
)
MAX_SPINS = 16
MAX_SIDE = 1024
MAX_RING = 64
MAX_EXACT_SITES = 4096
MAX_KNOTS = 10_000


@dataclass(frozen=True)
class Weights:
    """A model, not scaled: along a range, the partition functions must stay polynomials."""

    interaction: tuple[tuple[Fraction | int, ...], ...]
    activity: tuple[Fraction | int, ...]

    def at(self, family: str, lam: Fraction) -> "Weights":
        """The model of the family at `lam`. Potts keeps these activities."""
        if family == "hard-core":
            return Weights(((1, 1), (1, 0)), (1, lam))
        if family == "widom-rowlinson":
            return Weights(((1, 1, 1), (1, 1, 0), (1, 0, 1)), (1, lam, lam))
        spins = range(len(self.activity))
        matrix = tuple(tuple(lam if s == t else 1 for t in spins) for s in spins)
        return Weights(matrix, self.activity)


@dataclass(frozen=True)
class Orders:
    spins: tuple[int, ...]
    axes: tuple[int, ...]
    kinds: tuple[int, ...]

    @property
    def alternate(self) -> bool:
        return any(self.axes + self.kinds)

    def at(self, site: Site) -> tuple[int, ...]:
        """The site's spins, from the lowest up."""
        parity = sum(map(mul, self.axes, site)) + self.kinds[site[-1]]
        return self.spins[::-1] if parity % 2 else self.spins

    def require_monotone(self, lattice: Lattice, weights: Weights) -> None:
        matrix = weights.interaction
        require(any(map(all, matrix)), "no spin may stand next to every spin")
        # A translation keeps every order or reverses every order, so one cell's edges suffice.
        origin = (0,) * lattice.dimension
        ends = {(self.at((*origin, i)), self.at((*offset, j))) for i, j, offset in lattice.edges}
        for here, there in ends:
            require((here != there) == self.alternate, "the orders do not alternate on every edge")
            for (s, above_s), (t, above_t) in product(
                combinations(here, 2), combinations(there, 2)
            ):
                alike = matrix[s][t] * matrix[above_s][above_t]
                unlike = matrix[s][above_t] * matrix[above_s][t]
                require(alike >= unlike, "the model is not monotone in these orders")


@dataclass(frozen=True)
class Box:
    """Claims `lower <= kappa` somewhere, and `kappa <= upper` everywhere, between its `ends`."""

    lattice: Lattice
    sides: tuple[int, ...]
    ring: int | None
    accuracy: Fraction
    ends: tuple[Fraction, ...]  # empty for a single model, like the knots
    knots: tuple[Fraction, ...]
    lower: Fraction
    upper: Fraction

    @property
    def sites(self) -> list[Site]:
        """Those of an exact box."""
        return list(product(*map(range, (*self.sides, self.lattice.cell_size))))

    @property
    def columns(self) -> int:
        return self.sides[1] * self.lattice.cell_size

    @property
    def boundary(self) -> int:
        if self.ring is None:
            return len(set().union(*map(self.lattice.around, self.sites)) - set(self.sites))
        if self.lattice == HEXAGONAL:  # only the odd rows have edges to the sides
            return 2 * self.columns + 2 * (self.sides[0] // 2)
        return 2 * self.columns + 2 * self.sides[0]

    @property
    def cases(self) -> int:
        centres = self.lattice.cell_size if self.ring is None else 1
        return 2 * centres * max(1, len(self.knots))


@dataclass(frozen=True)
class Claim:
    """True if each box's bounds hold. `weights` is the model, at the upper end of any range."""

    weights: Weights
    family: str | None
    orders: Orders
    boxes: list[Box]

    def weights_at(self, lam: Fraction | None) -> Weights:
        return self.weights if lam is None or not self.family else self.weights.at(self.family, lam)


def _read_orders(value: Any, q: int, lattice: Lattice) -> Orders:
    fields = read.record(value, "spins axes kinds", "orders")
    spins = read.integers(fields["spins"], "the order of the spins")
    require(sorted(spins) == list(range(q)), "the order does not list each spin once")
    axes = read.integers(fields["axes"], "axes", lattice.dimension)
    kinds = read.integers(fields["kinds"], "kinds", lattice.cell_size)
    require({*axes, *kinds} <= {0, 1}, "a parity is neither 0 nor 1")
    return Orders(spins, axes, kinds)


def _read_box(value: Any, lattice: Lattice, in_range: bool) -> Box:
    fields = read.record(value, "sides ring accuracy ends knots lower upper", "a box")
    sides, ring = read.integers(fields["sides"], "sides", lattice.dimension), fields["ring"]
    require(min(sides) > 0, "a side of a box is not positive")
    lower, upper, accuracy = (read.number(fields[n], n) for n in ("lower", "upper", "accuracy"))
    require(0 <= lower <= upper and 0 <= accuracy <= 1, "a box's numbers are out of range")
    if ring is None:
        limit(prod(sides) * lattice.cell_size, MAX_EXACT_SITES, "sites in an exact box")
    else:
        require(lattice in (SQUARE, HEXAGONAL), "this lattice cannot be summed by rows")
        require(sides[0] % 2 == 1, "a box has no middle row")
        require(read.integer(ring, "ring") > 0 and ring % 2 == 0, "a ring must be even")
        hard_limit(ring, MAX_RING, "rows in a ring")
        hard_limit(max(sides[0], sides[1] * lattice.cell_size), MAX_SIDE, "sites along a side")
    ends = read.numbers(fields["ends"], "ends", 2 if in_range else 0)
    count = len(read.items(fields["knots"], "knots"))
    knots = read.numbers(fields["knots"], "knots", count if in_range else 0)
    require(set(ends) <= set(knots), "an end of a box's stretch is not a knot")
    for values in (ends, knots):
        require(
            all(0 <= a < b for a, b in pairwise(values)), "the knots do not rise from 0 or more"
        )
    return Box(lattice, sides, ring, accuracy, ends, knots, lower, upper)


def _read_family(value: Any, weights: Weights, boxes: list[Box]) -> str:
    """The boxes' stretches must cover the range, and the model be the family's at its upper end."""
    fields = read.record(value, "family from to", "the range")
    family = read.word(fields["family"], FAMILIES, "the family")
    low, high = (read.number(fields[end], "an end of the range") for end in ("from", "to"))
    starts, stops = zip(*(box.ends for box in boxes), strict=True)
    require((*starts, high) == (low, *stops), "the boxes do not cover the range")
    least = min(box.knots[0] for box in boxes)
    require(least > 0 or family != "potts", "the knots of a Potts range must lie above 0")
    due = weights.at(family, high)
    require(
        scaled(list(map(Fraction, due.activity))) == weights.activity
        and scaled(list(map(Fraction, sum(due.interaction, ())))) == sum(weights.interaction, ()),
        "the model is not the family's at the upper end",
    )
    return family


def read_claim(document: dict[str, Any]) -> Claim:
    read_fields(document, f"{FIELDS} range orders boxes", ("extremes",))
    problem = read.record(document["problem"], "criterion model lattice boundary", "the problem")
    require(document["criterion"] == problem["criterion"] == "extremes", "the criterion is another")
    require(problem["boundary"] == "torus", "extremes says nothing of this boundary")
    require(document["weights"] == document["positions"] == [], "there are weights or positions")
    model, lattice = read_model(problem["model"]), read_lattice(problem["lattice"])
    hard_limit(model.q, MAX_SPINS, "spins with extremes")
    weights, in_range = Weights(model.interaction, model.activity), document["range"] is not None
    listed = read.items(document["boxes"], "boxes", None if in_range else 1)
    boxes = [_read_box(entry, lattice, in_range) for entry in listed]
    require(boxes, "there is no box")
    limit(sum(len(box.knots) for box in boxes), MAX_KNOTS, "knots")
    family = _read_family(document["range"], weights, boxes) if in_range else None

    orders = _read_orders(document["orders"], model.q, lattice)
    orders.require_monotone(lattice, weights)
    if family:  # each inequality compares two powers of lambda, so the two ends suffice
        orders.require_monotone(lattice, weights.at(family, boxes[0].ends[0]))

    lower, upper = (read.number(document[side], side) for side in ("lower", "upper"))
    require(lower == max(box.lower for box in boxes), "the lower bound is not the boxes' greatest")
    require(upper == max(box.upper for box in boxes), "the upper bound is not the boxes' greatest")
    require_verdict(document, lower, upper)
    cases = read.integer(document["cases"], "cases")
    require(cases == sum(box.cases for box in boxes), "the cases do not add up")
    return Claim(weights, family, orders, boxes)
