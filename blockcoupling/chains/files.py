"""Edge lists and transition matrices, as people and spreadsheets save them."""

import csv
import os
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, TypeAlias

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from blockcoupling.chains.families import named_graph, require_size
from blockcoupling.chains.guards import require_type
from blockcoupling.errors import InputError
from blockcoupling.output import PathName
from blockcoupling.problem.numbers import rational

MAX_CHARACTERS = 10_000_000
MAX_LINES = 500_000
Graphlike: TypeAlias = nx.Graph | PathName | Iterable[Any]

_NUMBER = re.compile(r"[-+]?\d{1,18}([.,]\d{0,30})?([eE][-+]\d{1,2})?")
_MISSING = re.compile("NaN|nan|NA|N/A|n/a|NULL|null|None|-?inf")
_SPREADSHEET_ERROR = re.compile(r'(?:^|[\s,;"])(#N/A|#(?:DIV/0|REF|VALUE|NUM|NULL|NAME)[!?])')
_COLUMN_TITLE = re.compile(
    r"(source|src|target|tgt|dst|dest|destination|from|to|start|end|head|tail|parent|child|u|v|i|j"
    r"|(node|vertex|site|endpoint)[ _]?[12abuv]?)([ _]?(node|vertex|id))?",
    re.IGNORECASE,
)


def clean_name(name: object) -> str:
    """One spelling for each name: systems differ in how they store an accent."""
    return unicodedata.normalize("NFC", " ".join(str(name).split()))


def _without_comment(line: str) -> str:
    line = line.replace("\N{NO-BREAK SPACE}", " ").rstrip("\x1a").strip()
    kept = re.sub(r'("[^"]*")|(?:^[#%]|(?<=[\s,;])#).*', lambda match: match[1] or "", line)
    return kept.strip()


def _fields(line: str, tabbed: bool) -> list[str]:
    bare = re.sub('"[^"]*"', "", line)
    separator = "\t" if tabbed else next((mark for mark in ";,\t" if mark in bare), " ")
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True), [])
    return [name for name in map(clean_name, cells) if name]


def _rows(path: PathName) -> dict[int, list[str]]:
    """The fields of each line that is neither blank nor a comment, by line number."""
    require_type(path, str | os.PathLike, "the file's name")
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        raise InputError(
            f"{path} is past the limit of {MAX_CHARACTERS:,} characters and {MAX_LINES:,} lines"
        )
    if cell := _SPREADSHEET_ERROR.search(text):
        number = text.count("\n", 0, cell.start(1)) + 1
        raise InputError(f"{path}, line {number}: {cell[1]} is a spreadsheet's error, not a value")
    rows, lines = {}, [_without_comment(line) for line in text.split("\n")]
    # In a file that has a tab in every row, commas belong to the names.
    tabbed = all(re.search(r"[^,;]\t[^,;]", line) for line in lines if line)
    for number, line in enumerate(lines, 1):
        if control := re.search(r"[\x00-\x08\x0e-\x19\x1b-\x1f\x7f\ufeff]", line):
            raise InputError(f"{path}, line {number}: stray character {control[0]!r}; use UTF-8")
        try:
            fields = _fields(line, tabbed) if line else []
        except csv.Error as error:
            raise InputError(f"{path}, line {number}: {error}") from error
        if fields:
            rows[number] = fields
    return rows


def _spelling(name: str) -> Decimal | str:
    """What likely spellings of one vertex share: 2 and 2.0, or Bo and bo, but not a and A."""
    if _NUMBER.fullmatch(name):
        return Decimal(name.replace(",", "."))
    is_word = sum(map(str.isalpha, name)) > 1
    return unicodedata.normalize("NFKC", name).casefold() if is_word else name


def _integers(names: Iterable[str]) -> dict[str, int]:
    """The names that are whole numbers, such as 2, 02 or 2.0. A comma might mark thousands."""
    numbers = {name: Decimal(name) for name in names if _NUMBER.fullmatch(name) and "," not in name}
    return {name: int(number) for name, number in numbers.items() if number == int(number)}


def _is_header(first: list[str], rest: list[list[str]], where: str) -> bool:
    """Whether the first row is column titles. One that may be titles or counts is refused."""
    others = {name for row in rest for name in row}
    numbers, other_numbers = _integers(first), _integers(others)
    doubt = InputError(
        f"{where}: {' '.join(first)[:60]!r} could be a header, the counts of vertices and edges, "
        "or an edge of its own. Put # before a header or counts, or 'source target' above an edge"
    )
    if rest and all(name in numbers for name in first):
        n, m = (numbers[name] for name in first)
        counted = m in (len(rest), len(set(map(frozenset, rest))))
        spanned = any(all(k <= v < k + n for v in other_numbers.values()) for k in (0, 1))
        if not other_numbers or (counted and spanned):
            raise doubt
    if numbers or others.intersection(first):
        return False

    def shape(name: str) -> str:
        return "a" if len(name) == 1 and name.isalpha() else re.sub("[0-9]+", "0", name)

    titled = all(map(_COLUMN_TITLE.fullmatch, first))
    alike = set(map(shape, first)) <= set(map(shape, others))
    if not others:
        return titled and len(first[0]) > 2
    if len(other_numbers) == len(others) or titled != alike:
        return not alike
    raise doubt


def read_edge_list(path: PathName) -> nx.Graph:
    """One edge a line. Names are integers if all of them look so, and otherwise text."""
    rows = _rows(path)
    for number, row in rows.items():
        if row[2:] == ["{}"]:  # NetworkX writes this for an edge without data
            row.pop()
        if len(row) != 2:
            raise InputError(
                f"{path}, line {number}: an edge is two names, but {' '.join(row)[:60]!r} has "
                f"{len(row)}. Edges take no weights; put # before a title, and a comma between "
                "names that contain spaces"
            )
    if rows:
        (number, first), *rest = rows.items()
        if _is_header(first, [row for _, row in rest], f"{path}, line {number}"):
            del rows[number]
    if not rows:
        raise InputError(f"{path} has no edges")
    names = dict.fromkeys(name for row in rows.values() for name in row)
    require_size(len(names), len(rows))
    labels: dict[str, Any] = _integers(names)
    if len(labels) == len(names):
        graph = nx.empty_graph(sorted(labels.values()))
    elif labels and all(map(_MISSING.fullmatch, blanks := names.keys() - labels.keys())):
        raise InputError(
            f"{path}: the vertices are numbers, but for the missing value {min(blanks)}"
        )
    else:
        spellings: dict[Decimal | str, str] = {}
        for name in names:
            if (other := spellings.setdefault(_spelling(name), name)) != name:
                raise InputError(
                    f"{path}: {other[:60]!r} and {name[:60]!r} differ only in case or form; "
                    "spell them alike, or rename one"
                )
        labels, graph = {name: name for name in names}, nx.empty_graph(list(names))
    for number, (u, v) in rows.items():
        if labels[u] == labels[v]:
            raise InputError(f"{path}, line {number}: {u[:60]!r} is joined to itself")
        graph.add_edge(labels[u], labels[v])
    return graph


def graph_from(source: Graphlike) -> nx.Graph:
    """A simple graph from a NetworkX graph, a list or array of pairs, a file or a name."""
    if isinstance(source, str) and not os.path.exists(source):
        return named_graph(source)
    if isinstance(source, str | os.PathLike):
        return read_edge_list(source)
    try:
        # NetworkX would take any array for an adjacency matrix.
        if hasattr(source, "__array__") and np.asarray(source).shape[1:] == (2,):
            source = np.asanyarray(source).tolist()
        graph = nx.Graph(source)
    except (nx.NetworkXError, TypeError, ValueError) as error:
        raise InputError("a graph is a NetworkX graph, pairs, a file or a name") from error
    if isinstance(source, nx.MultiGraph) and source.number_of_edges() > graph.number_of_edges():
        raise InputError("the graph has parallel edges, but it must be simple")
    for vertex in nx.nodes_with_selfloops(graph):
        raise InputError(f"vertex {vertex!r} is joined to itself")
    if any(vertex != vertex for vertex in graph):
        raise InputError("a pair has a missing value (NaN) for a vertex")
    require_size(len(graph), graph.number_of_edges())
    return graph


def _chance(text: str, where: str) -> float:
    chance = rational(text, f"{where}: each entry", digits=400)
    if chance and not 1e-307 < chance < 2:
        raise InputError(f"{where}: an entry is 0, or from 1e-307 to 1, not {text[:40]}")
    return float(chance)


def read_matrix(path: PathName) -> NDArray[np.float64]:
    """A square table of numbers such as `0.5` or `1/3`, one row a line."""
    rows = _rows(path)
    if not rows:
        raise InputError(f"{path} has no rows")
    for number, row in rows.items():
        if len(row) != len(rows):
            raise InputError(
                f"{path}, line {number}: {len(row)} entries, but the matrix has {len(rows)} rows. "
                "It must be square, with # before any title or header"
            )
    return np.array([[_chance(entry, f"{path}, line {k}") for entry in rows[k]] for k in rows])
