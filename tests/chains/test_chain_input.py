"""Graph names, files and options as people type them, and the command."""

import contextlib
import inspect
import itertools
import json
import pickle
import random
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import blockcoupling as bc
from blockcoupling import chains
from blockcoupling.chains.assignments import parse_lists, parse_pins
from blockcoupling.cli.main import main

CLEAN = "Zoë Åsa\nÅsa Bo\nBo Zoë\nBo Eve\n"


@pytest.fixture
def read(tmp_path):
    def reader(content):
        path = tmp_path / "graph.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return chains.read_edge_list(path)

    return reader


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def runner(words, *more):
        code = main(["chain", *words.split(), *more])
        out, err = capsys.readouterr()
        return code, json.loads(out) if "--json" in words and not code else out + err

    return runner


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        *(CLEAN.replace(" ", mark) for mark in ("\t", ",", ";", ", ", " ; ", "   ", ",\t", "\xa0")),
        "Source,Target\n" + CLEAN.replace(" ", ",") + ",\n,\n",
        "node1 node2\n" + CLEAN,
        "# my graph\n\n% more\n" + CLEAN.replace("\n", "  # note, with a comma\n\n"),
        CLEAN.replace("\n", " {}\n"),
        CLEAN.replace("Zoë", "Zoe\u0308", 1),
        CLEAN.replace("Bo", '"Bo"') + "Eve Bo",
    ],
)
def test_saved_forms_give_the_clean_graph(read, content):
    assert list(read(content).edges) == list(read(CLEAN).edges)


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n2 3\n",
        "source,target\n1,2.0\n2,3.0\n",
        "1.000000000000000000e+00 2.000000000000000000e+00\n+2 03\n",
        "1E+00,2\n\uff12,3\n",
        "source target\n3 2\n2 1\n",
    ],
)
def test_whole_numbers_however_written(read, content):
    assert list(read(content).edges) == [(1, 2), (2, 3)]


def test_an_array_of_pairs_is_a_list_of_edges():
    for pairs in ([[0, 1], [2, 3]], [[5, 6], [6, 7], [7, 8]]):
        for array in (np.array(pairs), np.array(pairs, float)):
            assert list(map(list, chains.graph_from(array).edges)) == pairs
    missing = np.array([[0, 1], [1, np.nan]])
    for bad in (missing, np.ma.masked_invalid(missing), np.array([[0, 1, 2], [1, 2, 3]])):
        with pytest.raises(bc.InputError):
            chains.graph_from(bad)


def test_wrong_types_are_bad_input(tmp_path, monkeypatch):
    """Each argument of each exported function in turn is given each kind of junk."""
    monkeypatch.chdir(tmp_path)
    system, walk = chains.spin_system("path:2", bc.colourings(3)), chains.cycle_walk(3)
    chain = chains.glauber(system)
    good = {"system": system, "chain": chain, "subject": chain, "lift": walk, "model": system.model}
    good |= {"graph": "path:2", "tree": "path:2", "source": "cycle:3", "blocks": [[0], [1]]}
    good |= {"states": [0], "site_weights": [1, 1], "levels": 1, "degree": 2, "until": 2, "n": 3}
    good |= {"reach": "1/5", "cells": 5, "matrix": [[1]], "path": "missing/a.svg"}
    good |= {"analysis": chains.analyse(chain), "cut": chains.bottleneck(chain, [0])}
    junk = [object(), None, 1.5, -1, "x", b"x", [None], [[[]]], {0: None}, np.eye(2), lambda *_: 1j]
    refused = 0
    for function in (getattr(chains, name) for name in chains.__all__ if name.islower()):
        parameters = inspect.signature(function).parameters
        needed = {name: good[name] for name, p in parameters.items() if p.default is p.empty}
        for name, value in itertools.product(parameters, junk):
            try:
                function(**needed | {name: value})
            except bc.InputError:
                refused += 1
    assert refused > 1000
    with pytest.raises(bc.InputError, match="chain must be of type Chain, not <SpinSystem"):
        chains.analyse(system)
    with pytest.raises(bc.InputError, match="weights must be"):
        chains.glauber(system, weights={1: 5, 2: 7})
    with pytest.raises(bc.InputError, match="two chains"):
        chains.Lift(chain, chain, None)


def test_arrays_and_generators_are_not_wrong_types():
    system = chains.spin_system("path:3", bc.colourings(3), lists={0: np.arange(2)})
    blocks = (np.array([i, i + 1]) for i in range(2))
    chain = chains.block_dynamics(system, blocks, weights=np.float32([1, 2]), continuous=np.True_)
    assert (len(chain), chain.rate) == (8, 3)
    assert chains.survey(chain, "paths", blocks=np.array([[0, 1], [1, 2]])).bounds[0].holds
    assert len(chains.block_dynamics(system, system.graph.edges)) == 8
    assert pickle.loads(pickle.dumps(chains.analyse)) is chains.analyse


def test_names(read):
    assert list(read("von;nach\n10;2\n2;1\n")) == [1, 2, 10]
    assert list(read('New York,"Rome, #1"\nNew York\tSan José')) == [
        "New York",
        "Rome, #1",
        "San José",
    ]
    assert list(read("Rome, IT\tOslo\nOslo\tBonn")) == ["Rome, IT", "Oslo", "Bonn"]
    assert read("a b\nc d\n").number_of_edges() == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no edges"),
        pytest.param("\n" * 600_000, "past the limit", id="many lines"),
        ("source,target\n", "no edges"),
        ("Friends\n" + CLEAN, "line 1: an edge is two names"),
        ("My graph\n" + CLEAN, "line 1: 'My graph' could be a header"),
        ("u v\na b\n", "could be a header"),
        (CLEAN + "eve Zoë", "'Eve' and 'eve' differ only"),
        ("0,1\na,b\nb,c\n", "line 1: '0 1' could be a header"),
        ("5 4\n0 1\n1 2\n2 3\n3 4\n", "line 1: '5 4' could be.*the counts"),
        ("3 3\n1 2\n2 3\n3 1\n", "the counts"),
        ("3 2\n0 1\n1 0\n1 2\n2 1\n", "the counts"),
        ("1,2\nNaN,2\n3,NaN\n", "the missing value NaN"),
        ("1,2\n#N/A,2\n2,3\n", "line 2: #N/A is a spreadsheet's error"),
        ("a,2.0\n2,b\nb,a\n", "'2.0' and '2' differ only"),
        ("1;2,0\n2;3,0\n1;3,0\n", "'2,0' and '2' differ only"),
        ("0 1\n1 2 0.5\n", "line 2.*no weights"),
        ("0 1\n01 1\n", "line 2: '01' is joined to itself"),
        ('a,"b\n', "line 1"),
        (CLEAN.encode("latin-1"), "UTF-8"),
        ("0 1\n".encode("utf-16-le"), "UTF-8"),
    ],
)
def test_bad_files_name_the_cause(read, content, message):
    with pytest.raises(bc.InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("sides", "degree", "shells"),
    [(5, 4, [1, 4, 12, 28, 64]), (3, 7, [1, 7, 21, 56, 147]), (7, 3, [1, 3, 6, 12, 18])],
)
def test_hyperbolic_balls(sides, degree, shells):
    ball = chains.graph_from(f"hyperbolic:{sides},{degree},4")
    layers = list(nx.bfs_layers(ball, 0))
    assert list(map(len, layers)) == shells
    assert {ball.degree[v] for layer in layers[:-1] for v in layer} == {degree}
    assert nx.is_planar(ball) and nx.girth(ball) == sides


def test_families():
    sizes = {
        "Torus: 3×4": (12, 24),
        "tree:3,2": (13, 12),
        "star:3": (4, 3),
        "regular:7,10,1": (10, 35),
    }
    for name, size in sizes.items():
        graph = chains.graph_from(name)
        assert (len(graph), graph.number_of_edges()) == size


@pytest.mark.parametrize(
    "name",
    [
        "",
        "cycle",
        "cycle:2",
        "path:0",
        "torus:2x5",
        "tree:1,999999999999",
        "tree:9,99",
        "clique:9999",
        "regular:3,5",
        "hyperbolic:4,4,2",
        "hyperbolic:7,3,99",
        "path:²",
        "grid:0x999999999999",
        "a\0b",
    ],
)
def test_bad_names(name):
    with pytest.raises(bc.InputError):
        chains.graph_from(name)


def test_assignments():
    assert parse_lists(["a=0,1 b=2", "c d = 1, 2;1-2=0"]) == {
        "a": [0, 1],
        "b": [2],
        "c d": [1, 2],
        "1-2": [0],
    }
    assert parse_pins(["0=1,2=0"]) == {"0": 1, "2": 0}


def test_mangled_input_is_read_or_refused(read):
    rng = random.Random(0)

    def mangled(text):
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = (
                text[:at]
                + rng.choice([*' ,;=#"\t\n\0-:x09²é', ""])
                + text[at + rng.randint(0, 1) :]
            )
        return text

    accepted = 0
    for _ in range(300):
        with contextlib.suppress(bc.InputError):
            graph = read(mangled(CLEAN))
            assert len(graph) >= 2 and not nx.number_of_selfloops(graph)
            accepted += 1
        with contextlib.suppress(bc.InputError):
            lists, pins = parse_lists([mangled("0=0,1 2=1")]), parse_pins([mangled("1=2")])
            chains.spin_system(mangled("path:3"), bc.colourings(3), lists=lists, pinned=pins)
    assert 0 < accepted < 300


def test_json_fields(run):
    code, result = run("--graph path:2 -q 3 --dynamics glauber --json")
    assert (code, result["states"], result["irreducible"], result["mixing_time"]) == (0, 6, True, 4)
    assert result["spectral_gap"] == pytest.approx(0.25) and result["numerical"]
    _, result = run("--graph star:3 -q 3 --edges --json")
    assert (result["irreducible"], result["spectral_gap"], result["mixing_time"]) == (
        False,
        0,
        None,
    )
    assert result["witness"] == {"kind": "frozen", "states": [{"0-1": 0, "0-2": 1, "0-3": 2}]}
    _, result = run("--graph cycle:6 -q 4 --work 0 --json")
    assert result["mixing_time"] is None
    assert 0 < result["mixing_time_lower"] < result["mixing_time_upper"]


def test_options_reach_the_chain(run):
    _, result = run(
        "--graph path:5 --edges -q 4 --pin 1-0=0 --lists 3-4=0,1 --dynamics block "
        "--blocks 1-2,2-3 3-4 --continuous --json",
        *("--weights", "1, 3 / 2", "--bounds", "paths, blocks,"),
    )
    system = chains.spin_system("path:4", bc.colourings(4), pinned={0: 0}, lists={3: [0, 1]})
    chain = chains.block_dynamics(system, [[1, 2], [3]], weights=[1, 1.5], continuous=True)
    assert result["mixing_time"] == pytest.approx(chains.analyse(chain).mixing_time)
    assert [bound["holds"] for bound in result["bounds"]] == [True] * 3


def test_a_lift_from_files(run, tmp_path):
    (tmp_path / "base").write_text("3/4 1/4\n1/4 3/4\n")
    (tmp_path / "lift").write_text(".5,.5,0,0\n0,.5,.5,0\n0,0,.5,.5\n.5,0,0,.5\n")
    for projection, expected in (("0,0,1,1", True), ("0,1,0,1", False)):
        _, result = run(f"--walk base --lift lift --projection {projection} --json")
        assert result["is_lift"] is expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pin 7=0", "'7' is not a free site"),
        ("--pin 0=3", "spins run from 0 to 2"),
        ("--pin 0=1 1=1", "conflict"),
        ("--pin 0=1 0=2", "given twice"),
        ("--pin 0=1 --lists 0=0,2", "not in its list"),
        ("--pin 0=0 1=1 2=0", "every site is pinned"),
        ("--lists 0", "SITE=SPINS"),
        ("--dynamics block", "needs blocks"),
        ("--dynamics block --blocks 0,1", "'2' is in no block"),
        ("--blocks 0,1 2", "--blocks has no meaning"),
        ("--weights 1,0,1", "must be positive"),
        ("--bounds splitting", "--edges"),
        ("--bounds best", "choose from"),
        ("--max-states 5", "too many states: 12"),
        ("--epsilon 0", "epsilon"),
        ("--plot missing/a.png", "cannot write"),
    ],
)
def test_bad_options(run, options, message):
    code, text = run(f"--graph path:3 -q 3 {options}")
    assert code == 2 and message in text


@pytest.mark.parametrize("option", ["--model ising", "--max-states 3", "-q 3", "--continuous"])
def test_a_walk_ignores_no_option(run, option):
    code, text = run(f"--walk cycle:5 {option}")
    assert code == 2 and f"{option.split()[0]} has no meaning with --walk" in text


def test_a_file_name_stays_text_in_a_plot(run, tmp_path):
    import matplotlib

    name = r"$\bad{$ a_b & <c> 100%.txt"
    (tmp_path / name).write_text(CLEAN, encoding="utf-8")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        code, text = run("-q 4 --dynamics scan --plot d.svg --graph", name)
    assert code == 0 and "numerical" in text
    assert name in ElementTree.parse(tmp_path / "d.svg").getroot().itertext()
