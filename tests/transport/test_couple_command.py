import itertools
import json
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import ot
import pytest
from lp_solver import solved_by_highs

import blockcoupling as bc
from blockcoupling.cli.main import main

SQUARE = [(0, 1), (1, 0)]


def brute_force_law(model, sites, boundary, steps):
    law = {}
    for spins in itertools.product(range(model.q), repeat=len(sites)):
        block = dict(zip(sites, spins, strict=True))
        spin = block | {site: s for site, s in boundary.items() if s is not None}
        weight = math.prod(model.activity[s] for s in spins)
        for (r, c), (down, right) in itertools.product(spin, steps):
            other = r + down, c + right
            if other in spin and (other in block or (r, c) in block):
                weight *= model.interaction[spin[r, c]][spin[other]]
        if weight:
            law[spins] = weight
    total = sum(law.values())
    return {spins: weight / total for spins, weight in law.items()}


@pytest.mark.parametrize(
    ("model", "block", "spins", "weights", "lattice"),
    [
        (bc.colourings(5), "2x2", None, [1, 1, 1, 1], "square"),
        (bc.colourings(4), "2x2", [(0, 1), None, 2, (3, 0), 1, 1, 0, 2], [7, 2, 0, 1], "square"),
        (bc.hard_core("3/4"), "0,0 0,1 1,0", "0 0 0 0 0 0/1 0", [1, 2, 3], "square"),
        (bc.ising("123456789/100000000"), "2x2", None, [1, 1, 1, 1], "triangular"),
    ],
)
def test_graph_couples_the_true_laws_at_least_cost(model, block, spins, weights, lattice):
    data = bc.couple_boundaries(model, block, spins, weights=weights, lattice=lattice).to_json()
    sites, around = ([tuple(site) for site in data[key]] for key in ("sites", "boundary"))
    steps = SQUARE + [(1, 1)] * (lattice == "triangular")
    laws = []
    for k, side in enumerate(["left", "right"]):
        law = brute_force_law(model, sites, dict(zip(around, data["spins"][k], strict=True)), steps)
        assert law == {
            tuple(v["spins"]): Fraction(f"{v['weight']}/{data['total']}") for v in data[side]
        }
        degree = Counter()
        for edge in data["edges"]:
            degree[edge[k]] += int(edge[2])
        assert degree == {i: int(vertex["weight"]) for i, vertex in enumerate(data[side])}
        laws.append(law)
    mu, nu = laws
    distance = (np.array(list(mu))[:, None] != np.array(list(nu))) @ weights
    peer = ot.emd2(*(np.array(list(law.values()), float) for law in laws), 1.0 * distance)
    assert Fraction(data["cost"]) == pytest.approx(peer, rel=1e-9)
    for j in range(len(sites)):
        gaps = (
            sum(p for x, p in mu.items() if x[j] == s) - sum(p for y, p in nu.items() if y[j] == s)
            for s in range(model.q)
        )
        assert Fraction(data["distances"][j]) == sum(map(abs, gaps)) / 2
        assert Fraction(data["distances"][j]) <= Fraction(data["disagreement"][j])


def output(capsys, *words):
    assert main(["couple", *words]) == 0
    return capsys.readouterr().out


def test_screen_is_abridged_unless_asked(capsys):
    data = json.loads(output(capsys, "-q", "5", "--json"))
    short, whole = output(capsys, "-q", "5"), output(capsys, "-q", "5", "--all")
    assert data["cost"] in short
    assert "more" in short and "more" not in whole
    assert len(short.splitlines()) < 40 < len(data["edges"]) < len(whole.splitlines())


@pytest.mark.parametrize(
    "spins", ["0/1 2 . 3", "0 / 1, 2, ., 3", " [0/1;2;.;3] ", "0/1\n2\t. 3\r\n"]
)
def test_ways_to_type_a_boundary(capsys, spins):
    data = json.loads(output(capsys, "-q", "6", "--block", "1x1", "--spins", spins, "--json"))
    assert data["spins"] == [[0, 2, None, 3], [1, 2, None, 3]]
    assert data["cost"] == "1/3"


def test_files(capsys, tmp_path):
    lp, picture = tmp_path / "pair.mps", tmp_path / "pair.svg"
    words = ["-q", "6", "--block", "1x2", "--lp", str(lp), "--picture", str(picture), "--json"]
    data = json.loads(output(capsys, *words))
    assert "<svg" in picture.read_text()
    assert solved_by_highs(lp) == pytest.approx(Fraction(data["cost"]) * int(data["total"]))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-q 7 --spins 0/1,2", "8 sites, but there are 2 spins"),
        ("-q 7 --block 1x1 --spins 0/1,2,3,7", "site 1,0 needs a spin from 0 to 6"),
        ("-q 7 --block 1x1 --spins 0/1/2,2,3,4", "site -1,0 needs a spin"),
        ("-q 7 --block 1x1 --spins 0,2,3,4", "boundaries are equal"),
        ("-q 4 --block 1x1 --spins 1/0,1,2,3", "second boundary leaves the block no"),
        ("-q 7 --weights 1,2", "2 weights for 4 sites"),
        ("-q 7 --block 5x5", "limited to"),
        ("-q 7 --block 2x3 --lp FOLDER/a.lp", "variables; the limit"),
        ("-q 7 --lp FOLDER/a.txt", ".lp or .mps"),
        ("-q 7 --picture FOLDER/missing/a.png", "cannot write"),
        ("--model ising --lambda 1.2345 --lp FOLDER/a.lp", "--round-lp"),
    ],
)
def test_bad_input(capsys, tmp_path, words, message):
    assert main(["couple", *(word.replace("FOLDER", str(tmp_path)) for word in words.split())]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
