"""Honest certificates, and tools to edit them so that their bookkeeping still adds up."""

import copy
import functools
import gzip
import json
import tempfile
from fractions import Fraction
from pathlib import Path

import blockcoupling as bc
from blockcoupling.checker.classes import classes_of
from blockcoupling.checker.criteria import read_criterion
from blockcoupling.checker.families import read_families
from blockcoupling.checker.statement import View

LOPSIDED = bc.spin_model([[1, 1, 1], [1, 1, 0], [1, 0, 2]], [6, 1, "1/2"])
SKEW = {"name": "", "interaction": [["1", "1"], ["1", "0"]], "activity": ["1", "3/2"]}
RECIPES = {
    "seven": (bc.colourings(7), "2x2", {"exact": True}),
    "eight": (bc.colourings(8), "2x2", {"exact": True}),
    "six": (bc.colourings(6), "2x2", {"criterion": "tiling", "weights": [1] * 4, "exact": True}),
    "refuted": (bc.colourings(6), "2x2", {}),
    "free": (bc.potts(3, "5/4"), "1x2", {"boundary": "free", "criterion": "random", "exact": True}),
    "free by site": (bc.potts(3, "5/4"), "1x2", {"boundary": "free", "exact": True}),
    "lopsided": (LOPSIDED, "1x2", {"criterion": "random", "exact": True}),
    "tiles": (LOPSIDED, "1x2", {"criterion": "tiling", "weights": [2, 3], "exact": True}),
    "potts": (bc.potts(3, 2), "1x2", {"exact": True}),
    "columns": (bc.colourings(6), "2x3", {"criterion": "random", "method": "column"}),
    "columns by site": (bc.colourings(7), "2x3", {"method": "column"}),
}


def one_core(**options):
    return bc.Runner(workers=1, cache=False, **options)


def prove(model, block, options):
    with tempfile.TemporaryDirectory() as folder, one_core() as runner:
        bc.verify(model, block, runner=runner, **options).save(Path(folder, "c.json"))
        beside = Path(folder, "c.witnesses.gz")
        lines = (
            gzip.decompress(beside.read_bytes()).decode().splitlines() if beside.exists() else None
        )
        return json.loads(Path(folder, "c.json").read_text()), lines


@functools.cache
def _honest(name):
    return prove(*RECIPES[name])


def honest(name):
    """A fresh copy of a document, and of the lines of its stored witnesses if it has any."""
    return copy.deepcopy(_honest(name))


def write(folder, document, lines=None):
    path, beside = Path(folder, "c.json"), Path(folder, "c.witnesses.gz")
    path.write_text(json.dumps(document))
    beside.unlink(missing_ok=True)
    if lines is not None:
        beside.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode(), 1))
    return path


def check(folder, document, lines=None, **options):
    with one_core() as runner:
        return bc.check(write(folder, document, lines), runner=runner, **options)


def reason(folder, document, lines=None):
    """Why the checker turns this down; it must."""
    try:
        result = check(folder, document, lines)
    except bc.InputError as error:
        return str(error)
    assert not result.valid and result.exit_code == 1 and result.verdict is None
    return result.reason


def as_list(value):
    return value if isinstance(value, list) else [value]


def scale_uppers(document, factor, positions=None):
    for z, entry in enumerate(document["positions"]):
        if positions is None or z in positions:
            scaled = [str(Fraction(x) * factor) for x in as_list(entry["upper"])]
            entry["upper"] = scaled if document["criterion"] == "influence" else scaled[0]
    return rebalance(document)


def drop_floors(document):
    for entry in document["positions"]:
        zeros = ["0"] * len(document["weights"]) if document["criterion"] == "influence" else "0"
        entry.update(cuts=[], lower=zeros)
    document["mixture"] = None
    return rebalance(document)


def rebalance(document):
    """What a careful forger would do: make the totals, the count and the verdict fit."""
    criterion = read_criterion(document["problem"], document.get("symmetries", ()))
    document["criterion"] = document["problem"]["criterion"]
    document["weights"] = list(document["problem"]["weights"])
    for side, follows in (("lower", document["mixture"] is None), ("upper", document["upper"])):
        if follows:
            rows = [list(map(Fraction, as_list(entry[side]))) for entry in document["positions"]]
            document[side] = str(max(criterion.sums(rows)))
    document["verdict"] = "inconclusive" if Fraction(document["lower"]) < 1 else "refuted"
    if document["upper"] and Fraction(document["upper"]) < 1:
        document["verdict"] = "certified"
    families = read_families(criterion.problem, document["families"])
    document["cases"] = sum(classes_of(view).count for view, _ in families)
    return document


def colourings_model(q):
    matrix = [[str(int(s != t)) for t in range(q)] for s in range(q)]
    return {"name": "", "interaction": matrix, "activity": ["1"] * q}


def bare_problem(model, rows, columns, criterion="random", boundary="torus"):
    return {
        "criterion": criterion,
        "model": model,
        "lattice": {"name": "", "cell_size": 1, "edges": [[0, 0, [0, 1]], [0, 0, [1, 0]]]},
        "sites": [[i, j] for i in range(rows) for j in range(columns)],
        "weights": ["1"] * (rows * columns),
        "boundary": boundary,
        "tiling": None,
    }


def view_at(problem, position):
    return View(problem, position, *max(problem.regions))


def bare_claim(stated, upper=None, method="flow"):
    """A certificate with no floors and no symmetries, and one upper bound at every position."""
    criterion = read_criterion(stated)
    problem = criterion.problem

    def spread(value):
        return [value] * len(problem.sites) if criterion.by_site and value else value

    views = [
        {"position": z, "sites": list(sites), "boundary": list(boundary)}
        for sites, boundary in sorted(problem.regions)
        for z in boundary
    ]
    positions = [
        {
            "boundary": problem.lattice.written(z),
            "lower": spread("0"),
            "upper": spread(upper),
            "cuts": [],
        }
        for z in problem.boundary
    ]
    document = {"format": 2, "options": {"exact": False, "target": None, "method": None}}
    document |= {"upper": upper, "method": method if upper else None, "problem": stated}
    document |= {"positions": positions, "mixture": None, "potentials": []}
    return rebalance(document | {"families": [view | {"images": [view]} for view in views]})


def leaves(value, path=()):
    """The path to every value inside a document, containers included."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from leaves(value[key], (*path, key))


def parent_of(document, path):
    return functools.reduce(lambda value, key: value[key], path[:-1], document)
