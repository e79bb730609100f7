"""The fields of a certificate, in their order; docs/certificates.md says what they mean."""

import json
from fractions import Fraction
from typing import Any, Self, TypeVar

import msgspec

from blockcoupling.columns.layout import Hint
from blockcoupling.criteria import criterion_named
from blockcoupling.criteria.problem import Problem
from blockcoupling.problem.block import block_of
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.lattice import Lattice, periodic_graph
from blockcoupling.problem.model import Model, spin_model
from blockcoupling.problem.numbers import exact_text, from_exact_text, rational
from blockcoupling.problem.task import Task

FORMAT = 3
LINE_WIDTH = 100

Indices = tuple[int, ...]
# One position's bounds: a list where they are by site, otherwise the single number.
Written = str | tuple[str, ...]
R = TypeVar("R")


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    def replace(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)


class Position(Record, frozen=True):
    boundary: Indices
    lower: Written
    upper: Written | None


class Claim(Record, frozen=True, kw_only=True):
    """What every kind of certificate starts with. Format 1 has no `options`."""

    format: int
    verdict: str
    criterion: str
    lower: Fraction
    upper: Fraction | None
    weights: tuple[Fraction, ...]
    cases: int
    method: str | None
    options: Effort | msgspec.UnsetType = msgspec.UNSET
    problem: dict[str, Any]
    positions: tuple[Position, ...]


class FloorRecord(Record, frozen=True):
    sites: Indices
    boundary: Indices
    pair: tuple[int, int]
    spins: Indices
    prices: Indices
    axes: Indices
    potential: int | None
    value: Fraction
    listed: bool = False


class ProvedPosition(Position, frozen=True):
    cuts: tuple[FloorRecord, ...]


class ViewRecord(Record, frozen=True):
    position: int
    sites: Indices
    boundary: Indices


class FamilyRecord(ViewRecord, frozen=True):
    images: tuple[ViewRecord, ...]


class MixtureRecord(Record, frozen=True):
    forms: tuple[Fraction, ...]
    terms: tuple[tuple[int, int, Fraction], ...]


class BlockClaim(Claim, frozen=True, kw_only=True):
    """A certificate for one model."""

    positions: tuple[ProvedPosition, ...]
    families: tuple[FamilyRecord, ...]
    mixture: MixtureRecord | None
    potentials: tuple[Indices, ...]
    symmetries: tuple[Indices, ...] = ()
    layouts: tuple[Hint, ...] = ()


def written_bounds(task: Task, row: tuple[Fraction, ...]) -> Written:
    return tuple(map(exact_text, row)) if task.by_site else exact_text(*row)


def read_bounds(written: Written | None) -> tuple[Fraction, ...]:
    return tuple(map(from_exact_text, [written] if isinstance(written, str) else written or ()))


def model_json(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "interaction": [list(map(exact_text, row)) for row in model.interaction],
        "activity": list(map(exact_text, model.activity)),
    }


def lattice_json(lattice: Lattice) -> dict[str, Any]:
    edges = [[start, end, list(offset)] for start, end, offset in lattice.edges]
    return {"name": lattice.name, "cell_size": lattice.cell_size, "edges": edges}


def problem_json(problem: Problem) -> dict[str, Any]:
    task = problem.task
    several = {"blocks": list(map(len, task.blocks))} if len(task.blocks) > 1 else {}
    return {
        "criterion": problem.criterion.name,
        "model": model_json(task.model),
        "lattice": lattice_json(task.lattice),
        "sites": list(map(task.lattice.written, task.sites)),
        **several,
        "weights": list(map(exact_text, task.weights)),
        "boundary": task.boundary,
        **problem.criterion.to_json(),
    }


def read_model(data: dict[str, Any]) -> Model:
    return spin_model(data["interaction"], data["activity"], str(data["name"]))


def read_lattice(data: dict[str, Any]) -> Lattice:
    return periodic_graph(data["cell_size"], data["edges"], str(data["name"]))


def read_problem(data: dict[str, Any]) -> Problem:
    kind, lattice = criterion_named(data["criterion"]), read_lattice(data["lattice"])
    blocks, sites = [], data["sites"]
    for size in data.get("blocks", [len(sites)]):
        blocks.append(block_of(sites[:size]).on(lattice))
        sites = sites[size:]
    task = Task(
        read_model(data["model"]),
        lattice,
        tuple(blocks),
        tuple(rational(weight, "a weight") for weight in data["weights"]),
        data["boundary"],
        kind.by_site,
    )
    return Problem(task, kind.from_json(data))


def to_json(value: object) -> Any:
    """Records as plain lists and objects."""
    return json.loads(json.dumps(msgspec.to_builtins(value, enc_hook=exact_text)))


def from_json(document: object, kind: type[R]) -> R:
    """Raises `ValueError` if a field is missing, unknown or of another type."""
    return msgspec.convert(document, kind, dec_hook=lambda _, text: from_exact_text(text))


def readable_json(value: Any, indent: str = "") -> str:
    """One line for whatever fits on one, and for every plain list."""
    flat = json.dumps(value)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if len(indent + flat) <= LINE_WIDTH or not any(isinstance(x, dict | list) for x in items):
        return flat
    inner = indent + " "
    if isinstance(value, list):
        lines, brackets = [readable_json(item, inner) for item in value], "[]"
    else:
        lines = [f"{json.dumps(key)}: {readable_json(item, inner)}" for key, item in value.items()]
        brackets = "{}"
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{brackets[1]}"
