"""Schedules as users state them: by periods and a shift, or in a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from blockcoupling.errors import InputError
from blockcoupling.output import PathName
from blockcoupling.problem.block import Block, block_from, parse_block
from blockcoupling.problem.files import toml_table
from blockcoupling.problem.lattice import Lattice, Site
from blockcoupling.problem.numbers import entries, listed, whole_number
from blockcoupling.problem.periods import Periods, normal_form, residue
from blockcoupling.problem.schedule import Move, Schedule

Vector = Sequence[int] | str
Vectors = Sequence[Sequence[int]] | str


@dataclass(frozen=True)
class Placed:
    """Blocks, with the schedule and the weights that were stated for them, if any."""

    blocks: tuple[tuple[Site, ...], ...]
    schedule: Schedule | None = None
    weights: list[Any] | None = None


def placed_blocks(
    lattice: Lattice,
    block: Block | str | None,
    periods: Vectors | None,
    shift: Vector | None,
    file: PathName | None,
) -> Placed:
    if file is not None:
        if periods is not None or shift is not None:
            raise InputError("give either a schedule's file, or periods and a shift")
        return _read_schedule(file, lattice, block)
    blocks = (block_from(block, lattice).on(lattice),)
    if periods is None and shift is None:
        return Placed(blocks)
    if periods is None or shift is None:
        raise InputError("periods and a shift go together; leave out both to search for them")
    step = _vector(shift, lattice, "the shift")
    return Placed(blocks, Schedule.shifted(_periods(periods, lattice), step))


def _vector(given: object, lattice: Lattice, what: str) -> tuple[int, ...]:
    parts = entries(given, what)
    if isinstance(given, str):
        parts = [int(x) if re.fullmatch(r"[-+]?[0-9]{1,30}", x) else x for x in parts]
    if len(parts) != lattice.dimension:
        raise InputError(f"on this lattice {what} has {lattice.dimension} coordinates: {given!r}")
    return tuple(whole_number(x, f"each coordinate of {what}") for x in parts)


def _periods(given: object, lattice: Lattice) -> Periods:
    if isinstance(given, str):
        tidy = re.sub(r"\s*,\s*", ",", given.replace("\N{MINUS SIGN}", "-"))
        given = re.sub(r"[)\]],|[()\[\];]|\band\b", " ", tidy).split()
    vectors = [_vector(vector, lattice, "a period") for vector in listed(given, "the periods")]
    if len(vectors) != lattice.dimension:
        raise InputError(f"on this lattice a schedule has {lattice.dimension} periods")
    return normal_form(vectors)


def _read_schedule(path: PathName, lattice: Lattice, block: Block | str | None) -> Placed:
    """With `blocks`, an entry of a phase is `[name, offset]`; without, it is just the offset."""
    with toml_table(path, ["periods", "phases"], ["blocks", "weights", "name"]) as table:
        periods, shapes = _periods(table["periods"], lattice), _named(table, "blocks")
        if shapes and block is not None:
            raise InputError("the file has its own blocks, so give no other block")
        names = list(shapes)

        def move(entry: object, where: str) -> Move:
            name, offset = None, entry
            if names:
                if not isinstance(entry, list) or len(entry) != 2 or entry[0] not in names:
                    raise InputError(
                        f"each entry of {where} must be [name, offset], with one of the names "
                        f"{', '.join(names)}, unlike {str(entry)[:40]}"
                    )
                name, offset = entry
            cell = _vector(offset, lattice, f"an offset in {where}")
            return Move(names.index(name) if name else 0, residue((*cell, 0), periods)[:-1])

        phases = tuple(
            tuple(move(entry, f"phase {number}") for entry in listed(phase, f"phase {number}"))
            for number, phase in enumerate(listed(table["phases"], "phases"), 1)
        )
        stated: list[Block | str | None] = [parse_block(str(shape)) for shape in shapes.values()]
        blocks = tuple(block_from(shape, lattice).on(lattice) for shape in stated or [block])
        weights = _weights(table, names, blocks) if "weights" in table else None
        return Placed(blocks, Schedule(periods, phases), weights)


def _named(table: dict[str, Any], key: str) -> dict[str, Any]:
    named = table.get(key, {})
    if not isinstance(named, dict) or "" in named:
        raise InputError(f"{key} must be a table [{key}], with a line for each block's name")
    return named


def _weights(
    table: dict[str, Any], names: list[str], blocks: Sequence[Sequence[Site]]
) -> list[Any]:
    if not names:
        return entries(table["weights"], "weights")
    named, weights = _named(table, "weights"), []
    if named.keys() != set(names):
        raise InputError(f"[weights] needs a line for each of {', '.join(names)}, and no other")
    for name, sites in zip(names, blocks, strict=True):
        own = entries(named[name], f"the weights of {name}")
        if len(own) != len(sites):
            raise InputError(f"{name} has {len(sites)} sites, but {len(own)} weights")
        weights += own
    return weights
