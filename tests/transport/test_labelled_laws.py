"""Labels, masks and shapes give the right value, or a message."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr

import blockcoupling as bc
from blockcoupling.transport import hamming_flow

MOSTLY_A, MOSTLY_B = (pd.Series(list(word)).value_counts() for word in ("aaab", "abbb"))
FRAME = pd.DataFrame([[1, 2], [3, 4]], pd.Index(["a", "b"], name="x"), pd.Index([5, 6], name="y"))
COST = pd.DataFrame([[9, 9], [0, 5], [3, 0]], ["c", "b", "a"], ["b", "a"])
MASKED = np.ma.array([1, 3], mask=[False, True])
BOTH = pytest.mark.parametrize("function", [bc.couple, bc.hamming_transport])


@BOTH
@pytest.mark.parametrize(
    ("mu", "nu", "cost"),
    [
        (MOSTLY_A, MOSTLY_B, "1/2"),
        (MOSTLY_A, xr.DataArray(MOSTLY_B), "1/2"),
        (MOSTLY_A, pd.Series({"b": 1, "c": 1}), "3/4"),
        (pd.Series({1: 3, 0: 1}), [1, 3], 0),
        (pd.Series({"toarray": 1, "get_index": 1}), pd.Series({"toarray": 1}), "1/2"),
        (pd.Series([0.1, 0.9], dtype="float32"), pd.Series([1, 9], dtype="Int64"), 0),
        (FRAME, FRAME.iloc[::-1, ::-1], 0),
        (FRAME, FRAME.stack(), 0),
        (FRAME, xr.DataArray(FRAME)[::-1], 0),
        (FRAME, {("a", 5): 1, ("a", 6): 2, ("b", 5): 7}, "2/5"),
        (pd.DataFrame({0: [2**60 + 1], 1: [0.5]}), [[2**61 + 2, 1]], 0),
        (xr.DataArray([[1, 2], [3, 4]]), scipy.sparse.csr_matrix(FRAME).todense(), 0),
        (np.ma.array([1, 3]), range(1, 4, 2), 0),
    ],
)
def test_outcomes_are_matched_by_label(function, mu, nu, cost):
    assert function(mu, nu).cost == Fraction(cost)


@BOTH
@pytest.mark.parametrize(
    ("mu", "nu", "message"),
    [
        (MASKED, [1, 3], "masked"),
        ([[MASKED]], [[[1, 3]]], "masked"),
        ([[1], [3]], [1, 3], "shape"),
        ([[1], [3]], [[1, 3]], "shape"),
        (scipy.sparse.csr_array([[1, 3]]), [[1, 3]], "sparse"),
        ({1, 3}, [1, 3], "not set"),
        (iter([1, 3]), [1, 3], "must be a list"),
        (None, [1], "must be a list"),
        (np.array([1], "m8[s]"), [1], "finite number"),
        (pd.Series([1, None], dtype="Int64"), [1, 1], "finite number"),
        (pd.Series([1, 2], ["a", "a"]), MOSTLY_A, "repeated"),
        (pd.Series([1, 2], [0, np.nan]), [1, 2], "NaN"),
        (pd.Series([1], pd.Index([pd.NA], object)), [1], "NaN"),
        ({(float("nan"),): 1}, {(float("nan"),): 1}, "NaN"),
        (MOSTLY_A, [3, 1], "label both"),
        (pd.Series([1, 1], [1, 2]), [1, 1], "label both"),
        ({("a",): 1}, [1], "outcomes like"),
        (pd.Series({"0": 1}), pd.Series({0: 1}), "outcomes like"),
        (MOSTLY_A.to_frame(), MOSTLY_A, "outcomes like"),
        (FRAME, FRAME.T, "one order"),
        (xr.DataArray(np.eye(2)), xr.DataArray(np.eye(2)).T, "one order"),
        ([MOSTLY_A, MOSTLY_B], [[3, 1], [1, 3]], "rows of .u have labels"),
        (SimpleNamespace(coords={"x": ["a"]}), [1], "labels of .u cannot be read"),
        (pd.DataFrame(), [1], "no mass"),
    ],
)
def test_an_ambiguous_law_is_refused(function, mu, nu, message):
    for laws in [(mu, nu), (nu, mu)]:
        with pytest.raises(bc.InputError, match=message):
            function(*laws)


@pytest.mark.parametrize("cost", [COST, COST.stack(), xr.DataArray(COST)])
def test_costs_are_matched_by_label(cost):
    assert bc.couple(MOSTLY_A, MOSTLY_B, cost).cost == Fraction(3, 2)


def test_a_plain_matrix_follows_labels_in_one_order():
    assert bc.couple(MOSTLY_A, MOSTLY_B.sort_index(), [[0, 3], [5, 0]]).cost == Fraction(3, 2)


@pytest.mark.parametrize(
    ("mu", "nu", "cost", "message"),
    [
        (MOSTLY_A, MOSTLY_B, [[0, 3], [5, 0]], "out of order"),
        (pd.Series({1: 3, 0: 1}), pd.Series({1: 1, 0: 3}), [[0, 3], [5, 0]], "out of order"),
        ([1, 1], [1, 1], COST, r"no entry for the outcomes \(0, 0\)"),
        (FRAME[5], FRAME.loc["a"], FRAME.T, "mu must come first"),
        (MOSTLY_A, MOSTLY_B, COST.rename({"c": "a"}), "repeated"),
        ([1], [1, 1], MASKED[None], "masked"),
        ([1], [1, 1], scipy.sparse.csr_array([[0, 1]]), "sparse"),
        ([1], [1], {1}, "must be a function"),
    ],
)
def test_an_ambiguous_cost_is_refused(mu, nu, cost, message):
    with pytest.raises(bc.InputError, match=message):
        bc.couple(mu, nu, cost)


@pytest.mark.parametrize("weights", [pd.Series({1: 7, 0: 2}), iter([2, 7]), np.array([2, 7])])
def test_weights_are_matched_to_sites(weights):
    assert bc.hamming_transport({(0, 0): 1}, {(1, 0): 1}, weights).cost == 2


@pytest.mark.parametrize("weights", [{2, 7}, MASKED, MOSTLY_A, [[2, 7]], "27"])
def test_ambiguous_weights_are_refused(weights):
    with pytest.raises(bc.InputError, match="the weights"):
        bc.hamming_transport({(0, 0): 1}, {(1, 0): 1}, weights)


def test_a_masked_difference_is_refused():
    with pytest.raises(bc.InputError, match="masked"):
        hamming_flow(MASKED - 2, [1])
