"""What users get when they ask for nothing special."""

import json
import random
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import pytest

import blockcoupling as bc

EDGES_OF_SQUARE = bc.periodic_graph(
    2,
    [
        *[(0, 0, [0, 1]), (1, 1, [1, 0])],
        *[(0, 1, offset) for offset in ([0, 0], [0, 1], [-1, 0], [-1, 1])],
    ],
)
PATH = bc.periodic_graph(1, [(0, 0, [1])])


def symmetric_model(q, entry, activity=None):
    upper = {(s, t): entry() for s in range(q) for t in range(s + 1)}
    matrix = [[upper[max(s, t), min(s, t)] for t in range(q)] for s in range(q)]
    return bc.spin_model(matrix, activity or [1] * q)


def dilute_model():
    rng = random.Random(0)
    return symmetric_model(4, lambda: rng.uniform(0.85, 1.15), ["1", "1e-8", "2e-8", "3e-8"])


@pytest.mark.parametrize("model", [dilute_model(), bc.potts(20, "1.0000001")])
def test_nearly_equal_laws_give_small_files_that_check(model, tmp_path):
    result = bc.verify(model, criterion="random")
    result.save(tmp_path / "saved.json")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2 * 10**6
    assert result.verdict == "certified" and bc.check(tmp_path / "saved.json").valid


def test_a_certificate_with_very_long_numbers_checks():
    rng = random.Random(0)

    def entry():
        denominator = rng.randrange(10**48, 10**49)
        return Fraction(denominator + rng.randrange(denominator // 20), denominator)

    result = bc.verify(symmetric_model(14, entry), "1", lattice=PATH)
    assert result.lower.denominator > 10**2000 and bc.check(result).valid


@pytest.mark.parametrize(
    ("model", "block", "options"),
    [
        (
            bc.hard_core(1),
            "3x3",
            {"lattice": EDGES_OF_SQUARE, "criterion": "random", "method": "flow"},
        ),
        (bc.colourings(7), "2x3", {}),
        (bc.colourings(8), "1x3", {"criterion": "tiling"}),
        (bc.potts(3, "0.5"), "2x3", {"criterion": "random"}),
        (bc.potts(4, "1.5"), "2x2", {"criterion": "scan"}),
    ],
)
def test_upper_is_within_a_quarter_of_the_way_to_one(model, block, options):
    result = bc.verify(model, block, **options)
    assert result.lower <= result.upper <= result.lower + (1 - result.lower) / 4


def test_a_sweep_has_a_row_for_each_field(command):
    line = "sweep --model ising --lambda 1.5 --field 1 --field 4 --criterion random --json"
    rows = json.loads(command(line)[1])["rows"]
    for row, field in zip(rows, (1, 4), strict=True):
        alone = bc.verify(bc.ising("1.5", field), criterion="random")
        assert (row["field"], Fraction(row["upper"])) == (str(field), alone.upper)


def test_a_sweep_does_not_overwrite_its_model(tmp_path):
    model = tmp_path / "model.toml"
    model.write_text("interaction = [[1, 2], [2, 1]]")
    with pytest.raises(bc.InputError, match=r"model\.toml"):
        bc.sweep(str(model), csv=model)
    assert model.read_text() == "interaction = [[1, 2], [2, 1]]"


def test_workers_can_be_given_directly():
    result = bc.verify(bc.colourings(7), workers=1)
    assert result == bc.verify(bc.colourings(7)) and bc.check(result, workers=1).valid
    assert bc.report(result, check=True, workers=1).checked


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lattice": nx.grid_2d_graph(3, 3)}, "periodic_graph"),
        ({"lattice": None}, "lattice"),
        ({"model": "colourings"}, "model"),
        ({"block": 2}, "block"),
        ({"block": (2, 2)}, "block"),
        ({"criterion": None}, "criterion"),
        ({"weights": 3}, "weights"),
        ({"boundary": None}, "boundary"),
        ({"target": [1]}, "target"),
        ({"method": 1}, "method"),
        ({"workers": "two"}, "workers"),
        ({"runner": 2}, "Runner"),
        ({"criterion": "scan", "periods": 4, "shift": 2}, "shift"),
        ({"criterion": "scan", "schedule": [1, 2]}, "file"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(options, cause):
    with pytest.raises(bc.InputError, match=cause):
        bc.verify(**({"model": bc.colourings(7)} | options))


def test_searches_leave_other_solvers_alone():
    """Copies of HiGHS in one process share a pool of threads, and can clash."""
    script = (
        "import sys, blockcoupling as bc;"
        "bc.verify(bc.colourings(8), '1x3', criterion='tiling');"
        "bc.verify(bc.colourings(7), exact=True);"
        "assert not [name for name in sys.modules if 'highs' in name or 'pulp' in name]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
