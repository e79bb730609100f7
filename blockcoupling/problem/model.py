"""Spin models: a symmetric interaction matrix and activities."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import Number, coprime_integers, listed, rational, whole_number

MAX_SPINS = 64


@dataclass(frozen=True, repr=False)
class Model:
    """A configuration weighs the product of `activity` over sites and `interaction` over edges.

    `name` is a label only. Theorems use `description`, which is read off the numbers.
    """

    interaction: tuple[tuple[Fraction, ...], ...]
    activity: tuple[Fraction, ...]
    name: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        q = _spin_count(len(self.interaction))
        for s, row in enumerate(self.interaction):
            if len(row) != q:
                raise InputError(
                    f"interaction must be square: it has {q} rows, "
                    f"but the row of spin {s} has {len(row)} entries"
                )
        for s, row in enumerate(self.interaction):
            for t, entry in enumerate(row):
                if entry < 0:
                    raise InputError(f"interaction[{s}][{t}] is negative: {entry}")
                if entry != self.interaction[t][s]:
                    raise InputError(
                        f"interaction is not symmetric: [{s}][{t}] is {entry}, "
                        f"but [{t}][{s}] is {self.interaction[t][s]}"
                    )
        if len(self.activity) != q:
            raise InputError(f"activity has {len(self.activity)} entries, but there are {q} spins")
        for s, entry in enumerate(self.activity):
            if entry <= 0:
                raise InputError(f"the activity of spin {s} must be positive, not {entry}")

    def __hash__(self) -> int:
        return hash(self.integer_interaction)

    def __repr__(self) -> str:
        return f"<Model: {textwrap.shorten(self.name or self.description, 80)}>"

    @property
    def q(self) -> int:
        return len(self.activity)

    @cached_property
    def integer_interaction(self) -> tuple[tuple[int, ...], ...]:
        flat = coprime_integers(entry for row in self.interaction for entry in row)
        return tuple(flat[s * self.q : (s + 1) * self.q] for s in range(self.q))

    @cached_property
    def integer_activity(self) -> tuple[int, ...]:
        return coprime_integers(self.activity)

    @cached_property
    def twin_classes(self) -> tuple[tuple[int, ...], ...]:
        """Classes of spins that can be swapped without changing the matrix or the activities."""
        classes: list[list[int]] = []
        for s in range(self.q):
            home = next((twins for twins in classes if self._are_twins(twins[0], s)), None)
            if home is None:
                classes.append([s])
            else:
                home.append(s)
        return tuple(map(tuple, classes))

    @property
    def is_hard_core(self) -> bool:
        """Whether there are two spins, and one of them may not be next to itself."""
        return self.q == 2 and sum(row.count(0) for row in self.integer_interaction) == 1

    def _are_twins(self, s: int, t: int) -> bool:
        swapped = list(self.integer_interaction[s])
        swapped[s], swapped[t] = swapped[t], swapped[s]
        return (
            self.activity[s] == self.activity[t] and tuple(swapped) == self.integer_interaction[t]
        )

    @property
    def description(self) -> str:
        matrix, (first, *rest) = self.interaction, self.activity
        fugacity = rest[0] / first if rest else Fraction(1)
        if self.integer_interaction == ((1, 1), (1, 0)):
            return f"the hard-core model with lambda = {fugacity}"
        if self.integer_interaction == ((1, 1, 1), (1, 1, 0), (1, 0, 1)) and rest[0] == rest[1]:
            return f"the Widom-Rowlinson model with lambda = {fugacity}"
        diagonal = {matrix[s][s] for s in range(self.q)}
        others = {matrix[s][t] for s in range(self.q) for t in range(s)} or {Fraction(1)}
        if len(diagonal) == len(others) == 1 and 0 not in others and set(rest[1:]) <= {first}:
            lam = diagonal.pop() / others.pop()
            suffix = "" if fugacity == 1 else f" and field {fugacity}"
            if lam == 0 and not suffix:
                return f"proper {self.q}-colourings"
            kind = "Ising" if self.q == 2 else f"{self.q}-state Potts"
            return f"the {kind} model with lambda = {lam}{suffix}"
        rows = ", ".join(f"[{', '.join(map(str, row))}]" for row in matrix)
        activities = ", ".join(map(str, self.activity))
        return f"the model with interaction [{rows}] and activities [{activities}]"


def _spin_count(q: int) -> int:
    if not 1 <= whole_number(q, "q") <= MAX_SPINS:
        raise InputError(f"the number of spins q must be from 1 to {MAX_SPINS}, not {q}")
    return int(q)


def spin_model(
    interaction: Sequence[Sequence[Number]],
    activity: Sequence[Number] | None = None,
    name: str = "",
) -> Model:
    """Any model, from numbers that are read exactly.

    Parameters
    ----------
    interaction
        A symmetric matrix: the weight of an edge, by the spins at its ends.
    activity
        The weight of a site, by its spin. The default is 1.
    name
        A label, which proves nothing.

    Examples
    --------
    >>> bc.spin_model([[1, 1], [1, 0]], [1, "3/2"])
    <Model: the hard-core model with lambda = 3/2>
    """
    rows = (listed(row, "each row of interaction") for row in listed(interaction, "interaction"))
    matrix = tuple(
        tuple(rational(entry, f"interaction[{s}][{t}]") for t, entry in enumerate(row))
        for s, row in enumerate(rows)
    )
    given = [1] * len(matrix) if activity is None else listed(activity, "activity")
    return Model(matrix, tuple(rational(h, f"activity[{s}]") for s, h in enumerate(given)), name)


def potts(q: int, lam: Number, field: Number = 1) -> Model:
    """The Potts model: an edge with equal spins weighs `lam`, and a site with spin 1 `field`.

    >>> bc.potts(3, 0.5)
    <Model: the 3-state Potts model with lambda = 1/2>
    """
    spins = range(_spin_count(q))
    lam, field = rational(lam, "lambda"), rational(field, "the field")
    if lam < 0:
        raise InputError(f"lambda must not be negative, but it is {lam}")
    if field <= 0:
        raise InputError(f"the field is an activity, so it must be positive, not {field}")
    return spin_model(
        [[lam if s == t else 1 for t in spins] for s in spins],
        [field if s == 1 else 1 for s in spins],
    )


def colourings(q: int) -> Model:
    """Proper colourings with `q` colours.

    >>> bc.colourings(7)
    <Model: proper 7-colourings>
    """
    return potts(q, 0)


def ising(lam: Number, field: Number = 1) -> Model:
    """The Ising model: `lam` is exp(2 beta J) for spins of plus and minus one.

    >>> bc.ising("3/2", field=2)
    <Model: the Ising model with lambda = 3/2 and field 2>
    """
    return potts(2, lam, field)


def hard_core(lam: Number) -> Model:
    """Independent sets, in which each occupied site (spin 1) weighs `lam`.

    >>> bc.hard_core(1)
    <Model: the hard-core model with lambda = 1>
    """
    lam = rational(lam, "lambda")
    if lam <= 0:
        raise InputError(f"lambda must be positive for the hard-core model, not {lam}")
    return spin_model([[1, 1], [1, 0]], [1, lam])


def widom_rowlinson(lam: Number) -> Model:
    """Particles of two kinds (spins 1 and 2), each of weight `lam`. Unlike ones are never adjacent.

    >>> bc.widom_rowlinson("1.5")
    <Model: the Widom-Rowlinson model with lambda = 3/2>
    """
    lam = rational(lam, "lambda")
    if lam <= 0:
        raise InputError(f"lambda must be positive for the Widom-Rowlinson model, not {lam}")
    return spin_model([[1, 1, 1], [1, 1, 0], [1, 0, 1]], [1, lam, lam])


def require_model(model: object) -> None:
    if not isinstance(model, Model):
        raise InputError("the model must come from colourings(), potts(), read_model() or the like")
