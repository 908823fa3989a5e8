from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from proofs.by_hand import as_fractions, gaussian
from scipy import sparse

from rosenblatt import InputError, max_margin, mistake_bound, separability
from rosenblatt.exact.exact_matrix import read_matrix
from rosenblatt.exact.integer_rows import read_integers

BIG = 2**62
LINE = [[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]]


@pytest.mark.parametrize(
    "X",
    [
        [[BIG, 0.5], [BIG + 1, 0.5]],
        [[10**400], [10**400 + 1]],
        [[Fraction(1, 10**400)], [Fraction(2, 10**400)]],
        [[Decimal("0.1")], [Decimal("0.10000000000000000000001")]],
        np.array([["0.1"], ["0.10000000000000000000001"]]),
        np.array([[BIG], [BIG + 1]]),
        np.array([[2**64 - 2], [2**64 - 1]], np.uint64),
        np.array([[1], [np.nextafter(np.longdouble(1), 2)]], np.longdouble),
        sparse.coo_array(np.array([[BIG], [BIG + 1]])),
        pd.DataFrame({"time": [BIG, BIG + 1], "size": [0.5, 0.5]}),
        pd.DataFrame({"time": pd.array([BIG, BIG + 1], "Int64"), "flag": [True, True]}),
        pl.DataFrame({"time": [BIG, BIG + 1], "size": [0.5, 0.5]}),
        pl.DataFrame({"id": pl.Series([2**100, 2**100 + 1], dtype=pl.Int128)}),
        pl.DataFrame({"price": [Decimal("0.1"), Decimal("0.10000000000000000000001")]}),
    ],
)
def test_numbers_that_are_equal_only_as_doubles_are_told_apart(X):
    verdict = separability(X, [0, 1])
    assert verdict.separable
    assert verdict.verify(X, [0, 1])
    assert max_margin(X, [0, 1]).support.tolist() == [0, 1]
    assert mistake_bound(X, [0, 1]).bound > 1e20


@pytest.mark.parametrize(
    "X",
    [
        np.float32(LINE),
        np.float16(LINE),
        np.asfortranarray(LINE),
        list(np.float32(LINE)),
        sparse.csc_matrix(np.float32(LINE)),
        pd.DataFrame(LINE).astype({0: "float32"}),
        pd.DataFrame(LINE).astype("Float32"),
        pd.DataFrame(LINE).astype(pd.SparseDtype(float, 0)),
        pl.DataFrame(LINE, schema={"a": pl.Float32, "b": pl.Float64}, orient="row"),
    ],
)
def test_a_number_means_the_decimal_that_it_prints_as(X):
    assert separability(X, [1, 0, 1]).weights == (Fraction(1, 2), 1, Fraction(1, 2))


@given(st.data(), st.sampled_from([32, 64]))
def test_floats_are_read_as_fraction_reads_them(data, bits):
    number = st.floats(allow_nan=False, allow_infinity=False, width=bits)
    X = np.array(data.draw(st.lists(number, min_size=6, max_size=6)), f"float{bits}").reshape(3, 2)
    cells = read_integers(X)
    assert (cells.dense() == np.array(as_fractions(X))[:, cells.used] * cells.units).all()


def test_the_larger_label_is_positive():
    verdict = separability([[0], [1]], ["spam", "ham"])
    assert verdict.positive == "spam"
    assert verdict.w[0] < 0 < verdict.b


def test_repeated_sparse_entries_are_added_and_the_input_is_left_alone():
    X = sparse.csr_array(([1.0, 2.0, 0.0, 3.0], [0, 0, 1, 0], [0, 3, 4]), (2, 2))
    assert separability(X, [0, 1]).identical
    assert X.data.tolist() == [1, 2, 0, 3]


@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csr_array])
def test_nothing_writes_to_the_input(form):
    X, y = gaussian(50, 4)
    given_X = form(X)
    separability(given_X, y), max_margin(given_X, y), mistake_bound(given_X, y)
    assert (given_X != form(X)).sum() == 0


@pytest.mark.parametrize("function", [separability, max_margin, mistake_bound])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0, 1], [1, np.nan]], [0, 1], "NaN in row 1, column 1"),
        (sparse.csr_array([[0, np.inf], [1, 0]]), [0, 1], "infinity in row 0, column 1"),
        (pd.DataFrame({"age": [1, None]}), [0, 1], "NaN in row 1, column 0 .'age'"),
        (np.ma.masked_equal([[1], [2]], 2), [0, 1], "row 1, column 0"),
        ([[0], [None]], [0, 1], "row 1, column 0"),
        ([[0], ["red"]], [0, 1], "'red', which is not a number"),
        ([[0], [1]], [1, 1], "only one class"),
        (np.empty((0, 3)), [], "no rows"),
        ([], [], "no rows"),
        (np.empty((2, 0)), [0, 1], "no columns"),
        ([[0], [1, 2]], [0, 1], "row 1 has 2"),
        ([0, 1], [0, 1], "Expected 2D"),
        ([[0], [1]], [0, 1, 1], "2 rows, but y has 3"),
        ([[0], [1]], [0, np.nan], "y contains NaN"),
    ],
)
def test_bad_input_is_named(function, X, y, message):
    with pytest.raises(InputError, match=message):
        function(X, y)


def test_the_doubles_for_float32_are_those_of_the_printed_decimals():
    """Bounds on rounding rest on this. Between 2**18 and 2**23, two decimals are often as near."""
    random = np.random.default_rng(0)
    anything = random.integers(0, 0x7F800000, 20_000, np.uint32).view(np.float32)
    ties = np.float32(2 ** random.uniform(18, 23, 5000))
    X = np.concatenate([anything, ties, np.float32(2.0 ** np.arange(-149, 128))])
    doubles = read_matrix(X[:, None]).nearest_doubles().floats[:, 0]
    assert doubles.tolist() == [float(str(x)) for x in X]
