"""Models, lattices, blocks and weights as users type them."""

import contextlib
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import blockcoupling as bc
from blockcoupling.problem.block import parse_block
from blockcoupling.problem.lattice import LATTICES
from blockcoupling.problem.numbers import decimal_text, exact_text, from_exact_text, rational

MODEL = 'interaction = [[1, 1, 1], [1, 1, 0], [1, 0, 1]]\nactivity = [0.1, "1/3", 2]\n'
LATTICE = (
    'sites = ["a", "é"]\nedges = [["a", "é", [0, 0]], ["é", "a", [0, 1]], ["é", "a", [1, 0]]]\n'
)
quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def saved(folder, content):
    (folder / "file.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "file.toml"


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# a comment\n\n" + text.replace(" = ", "\t=\t").rstrip(),
        lambda text: "\n".join(line.capitalize() for line in text.splitlines()),
    ],
)
def test_files_as_people_save_them(resave, tmp_path):
    model = bc.read_model(saved(tmp_path, resave(MODEL)))
    assert model.activity == (Fraction(1, 10), Fraction(1, 3), 2)
    assert model.interaction == ((1, 1, 1), (1, 1, 0), (1, 0, 1))
    assert bc.read_lattice(saved(tmp_path, resave(LATTICE))) == LATTICES["hexagonal"]


def test_decimals_in_files_are_exact(tmp_path):
    model = bc.read_model(
        saved(tmp_path, "interaction = [[1.000_000_000_000_000_000_1, 1], [1, 1e-3]]")
    )
    assert model.interaction == ((1 + Fraction(1, 10**19), 1), (1, Fraction(1, 1000)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("interaction = [[1, 2], [3, 1]]", "not symmetric"),
        ("interaction = [[1, -1], [-1, 1]]", "negative"),
        ("interaction = [[1, 1], [1]]", "must be square"),
        ("interacton = [[1]]", "did you mean 'interaction'"),
        ("interaction = [[1]]\nactivities = [1]", "did you mean 'activity'"),
        ("interaction = [[1]]\nactivity = [0]", "must be positive"),
        ("interaction = [[1]]\nactivity = [1, 1]", "2 entries"),
        ("interaction = [1, 1]", "each row"),
        ("interaction = []", "number of spins"),
        ("interaction = [[true]]", "must be a number"),
        ("interaction = [[nan]]", "must be a number"),
        ("interaction = [[1e9999]]", "100 digits"),
        ('interaction = [["1/0"]]', "divides by zero"),
        ("interaction = [[1/2]]", "not valid TOML"),
        ("interaction = " + "[" * 5000, "not valid TOML"),
        ("", "missing"),
        (MODEL.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_model_files_name_the_cause(content, cause, tmp_path):
    with pytest.raises(bc.InputError, match=cause):
        bc.read_model(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('sites = ["a", "a"]\nedges = []', "repeats 'a'"),
        ('sites = ["a"]\nedges = [["a", "b", [1]]]', "not in sites"),
        ("sites = 1\nedges = [[0, 0, [1]], [0, 0, [-1]]]", "repeats an earlier edge"),
        ("sites = 1\nedges = [[0, 0, [0, 0]]]", "to itself"),
        ("sites = 1\nedges = [[0, 1, [1]]]", "leaves the cell"),
        ("sites = 1\nedges = [[0, 0, [1]], [0, 0, [0, 1]]]", "one length"),
        ("sites = 2\nedges = [[0, 0, [1]]]", "site 1 has 0 edges"),
        ("sites = 1\nedges = [[0, 0, [0.5]]]", "whole number"),
        ("sites = 1\nedges = [[0, 0, 1, 0]]", "from, to, offset"),
    ],
)
def test_bad_lattice_files_name_the_cause(content, cause, tmp_path):
    with pytest.raises(bc.InputError, match=cause):
        bc.read_lattice(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("name", "degree", "triangles"),
    [("hexagonal", 3, 0), ("kagome", 4, 2), ("triangular", 6, 6), ("cubic", 6, 0)],
)
def test_named_lattices_have_their_local_shape(name, degree, triangles):
    lattice = LATTICES[name]
    for kind in range(lattice.cell_size):
        around = set(lattice.neighbours((*[0] * lattice.dimension, kind)))
        assert len(around) == degree
        assert sum(len(around & {*lattice.neighbours(x)}) for x in around) == 2 * triangles


@pytest.mark.parametrize(
    "text", ["2X3", "2×3", " 2 x 3 ", "1,2 0,0 0,1 0,2 1,0 1,1", "(0, 0), (0,1); (0,2) 1,0 1,1 1,2"]
)
def test_ways_to_write_a_block(text):
    assert bc.state_problem(bc.colourings(7), text).task.block_text == "block 2x3"


@pytest.mark.parametrize("text", ["7,2,7", "7 2 7", "[7, 2.0, 14/2]", "7;2;7;"])
def test_ways_to_write_weights(text):
    assert bc.state_problem(bc.colourings(7), "1x3", weights=text).task.weights == (7, 2, 7)


def test_tilings_are_found_or_refused():
    def tiling(block):
        return bc.state_problem(bc.colourings(7), block, criterion="tiling").criterion.tiling

    assert tiling("2x3") == ((2, 0), (0, 3))
    assert tiling("0,1 1,0 1,1 1,2 2,1") in {((1, 2), (0, 5)), ((1, 3), (0, 5))}
    with pytest.raises(bc.InputError, match="no tiling"):
        tiling("0,0 0,2 1,0 1,1 1,2")


def test_a_name_never_enters_a_theorem():
    model = bc.spin_model([[2, 1], [1, 2]], name="proper 5-colourings")
    assert model.description == "the Ising model with lambda = 2"


@quick
@given(st.fractions(0, 3), st.integers(0, 12))
def test_decimals_round_outward_and_never_to_one(value, closeness):
    value = 1 + (value - 1) / 10**closeness
    low, high = (Fraction(decimal_text(value, up=up)) for up in (False, True))
    assert low <= value <= high and (value == 1 or 1 not in (low, high))


def test_exact_numbers_may_be_longer_than_python_prints():
    value = Fraction(7**9000, 3**9001)
    assert from_exact_text(exact_text(value)) == value
    assert rational(0.1, "x") == Fraction(1, 10)


@quick
@given(st.text("0123456789x×,;-. /e()[]\t٣", max_size=14))
def test_any_block_or_weights_string_is_read_or_refused(text):
    with contextlib.suppress(bc.InputError):
        problem = bc.state_problem(bc.colourings(7), parse_block(text))
        assert (
            bc.state_problem(problem.task.model, problem.task.block_text.removeprefix("block "))
            == problem
        )
    with contextlib.suppress(bc.InputError):
        assert min(bc.state_problem(bc.colourings(7), "1x2", weights=text).task.weights) > 0


def test_a_block_needs_a_boundary():
    with pytest.raises(bc.InputError, match="no edge leaves the block"):
        bc.verify(bc.ising(2), "1x1", lattice=bc.periodic_graph(2, [(0, 1, [0, 0])]))
