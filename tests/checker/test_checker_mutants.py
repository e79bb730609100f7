"""Seeded mutants: what the checker accepts is true by brute force, and it never crashes."""

import contextlib
import copy
import functools
import json
import random
from fractions import Fraction
from types import SimpleNamespace

import pytest
from forgery import as_list, check, drop_floors, honest, leaves, parent_of, rebalance, scale_uppers
from oracle import Oracle

import blockcoupling as bc
from blockcoupling.checker.reading import Rejected

JUNK = [None, True, -1, 0, 1, 2, 64, 2**63, -(2**70), "", "0", "-1", "1/3", "9" * 5000, "x", [], {}]
JUNK += [[[]], [0], [[0, 0]], ["1"], {"": 0}, "free", "random", "tiling", "influence", "column"]


@functools.cache
def true_value(text):
    stated = json.loads(text)
    model, lattice = stated["model"], stated["lattice"]
    matrix = [list(map(Fraction, row)) for row in model["interaction"]]
    task = SimpleNamespace(
        model=SimpleNamespace(interaction=matrix, activity=list(map(Fraction, model["activity"]))),
        lattice=SimpleNamespace(edges=lattice["edges"]),
        sites=[(*site, 0) for site in stated["sites"]],
        weights=list(map(Fraction, stated["weights"])),
        boundary=stated["boundary"],
    )
    criterion = SimpleNamespace(name=stated["criterion"], tiling=stated["tiling"])
    oracle = Oracle(SimpleNamespace(task=task, criterion=criterion))
    assert oracle.is_defined()
    return oracle.value()


def nudge(rng, value):
    if isinstance(value, int):
        return value + rng.choice([-1, 1])
    if isinstance(value, list) and value:
        i = rng.randrange(len(value))
        return rng.choice([value[:i] + value[i + 1 :], value[::-1], [*value, value[i]]])
    if isinstance(value, str) and value[:1].isdigit():
        return str(Fraction(value) * rng.choice([0, Fraction(99, 100), Fraction(101, 100), 2]))
    return rng.choice(JUNK)


def forge(rng, document, lines):
    """One change to the claim or its evidence, with the bookkeeping repaired where possible."""
    kind = rng.choice(["field", "field", "model", "uppers", "cuts", "witness"])
    if kind == "field":
        path = rng.choice(list(leaves(document)))
        parent = parent_of(document, path)
        parent[path[-1]] = nudge(rng, parent[path[-1]])
    elif kind == "model":
        matrix, s, t = document["problem"]["model"]["interaction"], *rng.choices(range(3), k=2)
        matrix[s][t] = matrix[t][s] = rng.choice(["0", "3"])
        scale_uppers(drop_floors(document), rng.choice([1, 1, 3]))
    elif kind == "uppers":
        factor = rng.choice([Fraction(999, 1000), Fraction(1, 2), Fraction(11, 10)])
        scale_uppers(drop_floors(document), factor, rng.sample(range(6), rng.randint(1, 6)))
    elif kind == "cuts":
        entry, factor = rng.choice(document["positions"]), Fraction(rng.choice([9, 11]), 10)
        for cut in entry["cuts"]:
            cut["value"] = str(Fraction(cut["value"]) * factor)
        scaled = [str(Fraction(x) * factor) for x in as_list(entry["lower"])]
        entry["lower"] = scaled if document["criterion"] == "influence" else scaled[0]
        scale_uppers(document, 2)
    else:
        scale_uppers(drop_floors(document), rng.choice([1, Fraction(999, 1000)]))
        i = rng.randrange(len(lines or [""]))
        words = lines[i].split()
        words[rng.randrange(len(words))] = str(rng.randint(-1, 9))
        lines[i] = " ".join(words)
    return rebalance(document) if rng.random() < 0.8 else document


@pytest.mark.parametrize("name", ["lopsided", "tiles", "potts", "free"])
def test_no_false_claim_passes(name, tmp_path):
    rng, accepted, rejected = random.Random(name), 0, 0
    for _ in range(70):
        document, lines = honest(name)
        # A mutant that is beyond repair is checked as it is.
        with contextlib.suppress(Rejected, ValueError, TypeError, LookupError, ZeroDivisionError):
            forge(rng, document, lines)
        try:
            result = check(tmp_path, document, lines)
        except bc.InputError:
            result = None
        if result:
            value = true_value(json.dumps(document["problem"]))
            assert result.lower - 1e-7 <= value <= result.upper + 1e-7
            assert result.verdict == "inconclusive" or (value < 1) == (
                result.verdict == "certified"
            )
        accepted, rejected = accepted + bool(result), rejected + (not result)
    assert accepted >= 3 and rejected >= 30


def test_junk_in_any_field_gives_an_answer_or_a_message(tmp_path):
    original, lines = honest("tiles")
    rng, shapes = random.Random(0), {}
    for path in leaves(original):
        shapes.setdefault((len(path), *(key for key in path if isinstance(key, str))), path)
    for path in shapes.values():
        for junk in rng.sample(JUNK, 6):
            document = copy.deepcopy(original)
            before, parent_of(document, path)[path[-1]] = parent_of(original, path)[path[-1]], junk
            try:
                result = check(tmp_path, document, lines)
            except bc.InputError as error:
                assert str(error).isprintable() and len(str(error)) < 300
            else:
                harmless = path[-1] == "name" or bool({"potentials", "spins", "options"} & {*path})
                assert not result or harmless or (junk == before and type(junk) is type(before))


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: text + "{}", "not JSON"),
        (lambda text: "[]", "not an object"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: text.replace("{", '{"verdict": "refuted", ', 1), "key twice"),
        (lambda text: text.replace('"cases": ', '"cases": 1.0, "x": '), "neither an integer"),
        (lambda text: text.replace('"cases": ', '"cases": NaN, "x": '), "neither an integer"),
        (lambda text: text.replace('"cases": ', '"cases": 1e999999999'), "neither an integer"),
        (lambda text: text.replace('"cases": ', '"cases": ' + "1" * 5000), "not JSON"),
        (lambda text: text.replace('"lower": "', '"lower": "' + "1" * 300_000, 1), "digits"),
        (lambda text: text.replace('"1"', '"' + "1" * 100_000 + '"'), "digits"),
        (lambda text: text.replace('"0"', '"' + "1" * 100_000 + '"', 1), "bits in a parameter"),
        (lambda text: text.replace('"1"', '"\\u0031"'), "escape"),
    ],
)
def test_unreadable_text(edit, expected, tmp_path):
    path = tmp_path / "c.json"
    path.write_text(edit(json.dumps(honest("seven")[0])))
    with pytest.raises(bc.InputError, match=expected):
        bc.check(path)


def test_files_that_are_no_text(tmp_path):
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    for path in (tmp_path / "binary", tmp_path / "missing", tmp_path):
        with pytest.raises(bc.InputError):
            bc.check(path)
