"""Chains from matrices that are hard for floating point, against closed forms."""

import json
import math

import numpy as np
import pytest

import blockcoupling as bc
from blockcoupling import chains
from blockcoupling.chains import exact_gap
from blockcoupling.cli.main import main


def walk(n, up, fall):
    """Up one state, or else down by `fall`."""
    matrix = np.zeros((n, n))
    for i in range(n):
        matrix[i, min(i + 1, n - 1)] += up
        matrix[i, max(i - fall, 0)] += 1 - up
    return matrix


def streak(n, up=0.5):
    """It forgets its start in `n - 1` steps, so every eigenvalue but one is 0."""
    return walk(n, up, n)


def rotation(n, stay):
    return stay * np.eye(n) + (1 - stay) * np.roll(np.eye(n), 1, axis=1)


def analyse(matrix, *epsilon, **options):
    return chains.analyse(chains.from_matrix(matrix), *epsilon, **options)


def test_two_states():
    chain = chains.from_matrix([[0.1, 0.9], [0.6, 0.4]])
    assert chain.stationary == pytest.approx([0.4, 0.6])
    assert chains.spectral_gap(chain) == 1.5
    assert chains.singular_gap(chain) == pytest.approx(0.5)


@pytest.mark.parametrize(
    "bad",
    [
        np.eye(2),
        [[0.5, 0.6], [0.5, 0.5]],
        [[1, 0]],
        [[2, -1], [1, 0]],
        [[np.nan]],
        [[1 + 1j]],
        [[10**400]],
        np.ma.masked_equal([[0, 1], [1, 0]], 0),
    ],
)
def test_bad_matrices(bad):
    with pytest.raises(bc.InputError):
        chains.from_matrix(bad)


DEFECTIVE = [
    *((streak(n), 1) for n in (3, 4, 6, 50)),
    (streak(30, 1 / 3), 1),
    (streak(30, 0.7), 1),
    ((streak(40) + np.eye(40)) / 2, 0.5),
    (streak(20) / 1000 + np.eye(20) * 0.999, 0.001),
    (streak(40) / 1000 + np.full((40, 40), 0.999 / 40), 1),
]


@pytest.mark.parametrize(("matrix", "gap"), DEFECTIVE)
def test_defective_matrices(matrix, gap, monkeypatch):
    assert analyse(matrix).spectral_gap == pytest.approx(gap, rel=1e-12)
    monkeypatch.setattr(exact_gap, "_MAX_WORK", 0)
    result = analyse(matrix)
    assert result.spectral_gap in (None, gap)
    assert result.spectral_gap_lower <= gap <= result.spectral_gap_upper


def test_a_gap_that_hangs_on_rounded_entries_is_not_given():
    """A change of basis keeps the gap of 1, but only until the entries are rounded."""
    n = 12
    basis = np.linalg.qr(np.column_stack([np.ones(n), np.random.default_rng(0).random((n, n))]))[0]
    nilpotent = basis[:, 1:] @ np.eye(n - 1, k=1) @ basis[:, 1:].T
    result = analyse(1 / n + nilpotent / (2 * n))
    assert result.spectral_gap is None and 0.9 < result.spectral_gap_lower < 1
    assert "and 1 (floating point resolves no more)" in str(result)


def test_a_bracket_holds_the_mixing_time_of_a_defective_chain():
    chain = chains.from_matrix(streak(200))
    assert chains.analyse(chain, 1e-9).mixing_time == 30
    bracket = chains.analyse(chain, 1e-9, work=0)
    assert bracket.mixing_time_lower <= 30 <= bracket.mixing_time_upper < 300


@pytest.mark.parametrize("order", [range(400), range(399, -1, -1), np.arange(400) * 147 % 400])
def test_a_queue_whose_masses_underflow(order):
    chain = chains.from_matrix(walk(400, 0.1, 1)[np.ix_(order, order)])
    result = chains.survey(chain, "all")
    assert result.analysis.spectral_gap == pytest.approx(1 - 0.6 * math.cos(math.pi / 400))
    assert result.analysis.mixing_time == 508 < chains.analyse(chain, work=0).mixing_time_upper
    assert "masses are below" in result.skipped["paths"]


def test_single_precision():
    assert analyse(np.float32([[0.9, 0.1], [0.3, 0.7]])).spectral_gap == 0.4
    thirds = analyse(np.float32([[0, 1, 2], [1, 0, 2], [2, 2, 1]]) / np.float32([[3], [3], [5]]))
    assert thirds.reversible and thirds.spectral_gap == pytest.approx(4 / 3)


def test_a_tiny_entry_in_a_file(tmp_path, capsys):
    np.savetxt(path := tmp_path / "matrix.txt", [[1, 1.2345e-290], [0.5, 0.5]])
    assert main(["chain", "--walk", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["spectral_gap"] == 0.5
    path.write_text("1 1e-330\n0.5 0.5\n")
    with pytest.raises(bc.InputError, match="line 1: an entry is 0, or from 1e-307"):
        chains.walk_from(path)


@pytest.mark.parametrize("small", [1e-5, 1e-12, 1e-40])
def test_nearly_periodic_and_nearly_still(small):
    """The slow eigenvalues are complex, and of squared modulus `1 - 3 small (1 - small)`."""
    still = np.eye(3) * (1 - small) + np.roll(np.eye(3), 1, axis=1) * small
    for matrix in (rotation(3, small), still):
        result = analyse(matrix)
        gap = -math.expm1(math.log1p(-3 * small * (1 - small)) / 2)
        assert result.spectral_gap == pytest.approx(gap, rel=1e-7, abs=0)
        assert math.log(2) <= result.mixing_time * gap <= math.log(8 / 3) + 1e-4
        assert result.mixing_time == float(f"{result.mixing_time:.10g}")
    assert analyse(rotation(3, 0)).mixing_time == math.inf
