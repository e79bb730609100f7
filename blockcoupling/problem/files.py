"""Model and lattice files, in TOML."""

import difflib
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from blockcoupling.errors import InputError
from blockcoupling.problem.lattice import LATTICES, Lattice, periodic_graph
from blockcoupling.problem.model import Model, spin_model
from blockcoupling.problem.numbers import listed

MAX_FILE_BYTES = 1 << 21


@contextmanager
def toml_table(
    path: str | os.PathLike[str], required: list[str], optional: list[str]
) -> Iterator[dict[str, Any]]:
    """The file's keys. Every complaint, the caller's too, gets the file's name in front."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a file is given by its name, not as {type(path).__name__}")
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"the file is past the limit of {MAX_FILE_BYTES} bytes")
        # Decimals stay text, so that they are read exactly.
        found = tomllib.loads(content.decode("utf-8-sig"), parse_float=lambda x: x.replace("_", ""))
        table = {key.lower(): value for key, value in found.items()}
        if len(table) < len(found):
            raise InputError("a key is given twice, in different letter case")
        known = required + optional
        for key in table:
            if key not in known:
                close = difflib.get_close_matches(key, known, 1)
                hint = f"did you mean {close[0]!r}?" if close else f"use {', '.join(known)}"
                raise InputError(f"unknown key {key[:40]!r}; {hint}")
        for key in required:
            if key not in table:
                raise InputError(f"the key {key!r} is missing")
        table["name"] = str(table.get("name", Path(path).stem))
        yield table
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it with that encoding") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def read_model(path: str | os.PathLike[str]) -> Model:
    """A model from a TOML file with `interaction`, and optionally `activity` and `name`.

    >>> from pathlib import Path
    >>> _ = Path("mine.toml").write_text("interaction = [[1, 1], [1, 0]]")
    >>> bc.read_model("mine.toml").q
    2
    """
    with toml_table(path, ["interaction"], ["activity", "name"]) as table:
        return spin_model(table["interaction"], table.get("activity"), table["name"])


def read_lattice(path: str | os.PathLike[str]) -> Lattice:
    """A lattice from a TOML file with `sites` (a count, or names), `edges`, and maybe `name`.

    >>> from pathlib import Path
    >>> _ = Path("line.toml").write_text("sites = 1\\nedges = [[0, 0, [1]]]")
    >>> bc.read_lattice("line.toml").dimension
    1
    """
    with toml_table(path, ["sites", "edges"], ["name"]) as table:
        sites = table["sites"]
        numbers: dict[str, int] = {}
        for name in sites if isinstance(sites, list) else []:
            if str(name) in numbers:
                raise InputError(f"sites repeats {name!r}")
            numbers[str(name)] = len(numbers)
        edges: list[Any] = []
        for count, edge in enumerate(listed(table["edges"], "edges"), 1):
            if not isinstance(edge, list) or len(edge) != 3:
                raise InputError(f"edge {count} must be [from, to, offset], as in [0, 0, [0, 1]]")
            if numbers and not {str(edge[0]), str(edge[1])} <= numbers.keys():
                raise InputError(f"edge {count} names a site that is not in sites")
            start, end = (numbers.get(str(name), name) for name in edge[:2])
            edges.append((start, end, edge[2]))
        size = len(sites) if isinstance(sites, list) else sites
        return periodic_graph(size, edges, table["name"])


def lattice_from(given: Lattice | str | os.PathLike[str]) -> Lattice:
    """A lattice from its name or its file."""
    if isinstance(given, Lattice):
        return given
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"a lattice repeats for ever, so it cannot be a {type(given).__name__}: give its name, "
            "its file or periodic_graph(); blockcoupling.chains takes finite graphs"
        )
    if (name := str(given).strip().lower()) in LATTICES:
        return LATTICES[name]
    if not os.path.exists(given):
        raise InputError(f"the lattice {str(given)!r} is no file, nor one of {', '.join(LATTICES)}")
    return read_lattice(given)
