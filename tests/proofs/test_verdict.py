import json
import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from proofs.by_hand import as_fractions, gaussian

from rosenblatt import separability
from rosenblatt.proofs import Verdict
from rosenblatt.proofs.question import read_classes
from rosenblatt.proofs.verify import must_balance, score_bounds

SQUARE, AND, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1], [0, 1, 1, 0]
HALF, HAIR = Fraction(1, 2), Fraction(1, 10**60)


@pytest.mark.parametrize(
    "tampering",
    [
        {"b": Fraction(-2)},
        {"b": -4 - HAIR},
        {"w": (0, 0), "b": 0},
        {"w": (-2, -2), "b": 3},
        {"w": (2,)},
        {"w": (2, 2, 0)},
        {"w": (2, float("nan"))},
        {"w": None},
        {"b": None},
        {"separable": False},
        {"fit_intercept": False},
        {"positive": 0},
    ],
)
def test_a_tampered_separator_is_rejected(tampering):
    assert not replace(separability(SQUARE, AND), **tampering).verify(SQUARE, AND)


def test_any_true_separator_is_accepted_however_close():
    assert Verdict(True, (2, 2), -2 - HAIR).verify(SQUARE, AND)
    assert Verdict(True, (Fraction(10**400),) * 2, Fraction(-(10**400) - 1)).verify(SQUARE, AND)
    assert Verdict(True, (Fraction(np.int64(2)), 2.0), "-3").verify(SQUARE, AND)


@pytest.mark.parametrize(
    "tampering",
    [
        {"weights": (HALF + HAIR, HALF, HALF, HALF - HAIR)},
        {"weights": (0, 0, 0, 0)},
        {"weights": (1, 1, 1, 1)},
        {"weights": (HALF,) * 3},
        {"weights": None},
        {"rows": (0, 1, 2, 2)},
        {"rows": (0, 1, 2, -1)},
        {"rows": (0, 1, 2, 4)},
        {"rows": (0, 1, 2, 3.0)},
        {"rows": (), "weights": ()},
        {"separable": True},
    ],
)
def test_a_tampered_witness_is_rejected(tampering):
    assert not replace(separability(SQUARE, XOR), **tampering).verify(SQUARE, XOR)


def test_negative_weights_prove_nothing():
    assert not Verdict(False, rows=(0, 1, 2), weights=(-1, 2, 1)).verify([[0], [1], [2]], [0, 0, 1])


def test_a_certificate_is_tied_to_its_data():
    assert not separability(SQUARE, XOR).verify(SQUARE, AND)
    assert not separability(SQUARE, AND).verify(SQUARE, XOR)
    assert not separability(SQUARE, XOR).verify([[0, 1e-300], *SQUARE[1:]], XOR)


def test_a_score_that_only_rounding_makes_positive_is_rejected():
    assert 0.1 + 0.2 - 0.3 > 0
    assert not Verdict(True, (1, 1, -1), 0).verify([[0, 0, 1], [0.1, 0.2, 0.3]], [0, 1])


def test_verdicts_must_cover_every_class_under_its_own_name():
    X, y = [[0, 0], [0, 1], [1, 0]], ["a", "b", "c"]
    verdicts = separability(X, y)
    assert verdicts.verify(X, y)
    verdicts["a"] = verdicts["b"]
    assert not verdicts.verify(X, y)
    del verdicts["a"]
    assert not verdicts.verify(X, y)


@given(st.data(), st.sampled_from([32, 64]))
def test_score_bounds_hold_the_exact_scores(data, bits):
    cells = st.lists(
        st.floats(allow_nan=False, allow_infinity=False, width=bits), min_size=6, max_size=6
    )
    X = np.array(data.draw(cells), f"float{bits}").reshape(2, 3)
    size = st.builds(
        lambda k, e: k * Fraction(10) ** e, st.integers(-99, 99), st.integers(-400, 400)
    )
    *w, b = data.draw(st.lists(size, min_size=4, max_size=4))
    low, high = score_bounds(read_classes(X, [0, 1])[0], np.ones(2), w, b)
    for least, row, most in zip(low.tolist(), as_fractions(X), high.tolist(), strict=True):
        assert least <= np.dot(row, w) + b <= most


@pytest.mark.parametrize("form", [np.array, np.float32])
def test_weights_are_said_to_exist_only_if_they_do(form):
    """A point is inside a simplex if its coordinates are positive, with a sum below 1."""
    random, signs, accepted = np.random.default_rng(0), np.array([1.0] * 7 + [-1.0]), 0
    for first in [1e-2, 1e-5, 1e-9, 1e-17, 1e-300, 0, -1e-300, -1e-17, -1e-9, -1e-2] * 5:
        point = np.array([first, *random.random(5) / 6])
        X = form(np.vstack([np.zeros(6), np.eye(6), point]))
        proved = must_balance(read_classes(X, signs)[0], signs, True)
        assert first > 0 or not proved
        accepted += proved
    assert accepted == 15


def test_rows_that_balance_only_as_doubles_are_not_said_to():
    hair = Fraction(1, 10**400)
    X, signs = [[0, 0], [2, 0], [1, hair]], np.array([1.0, 1, -1])
    assert not must_balance(read_classes(X, signs)[0], signs, True)
    X[2][1] = 0
    assert must_balance(read_classes(X, signs)[0], signs, True)


def test_weights_with_thousands_of_digits_print_and_save():
    X, y = gaussian(200, 12, 0.3)
    X[::2] *= 1e-250
    X[::3] *= 1e250
    verdict = separability(X, y)
    longer = replace(verdict, weights=(Fraction(10**5000 + 1, 3**11000),))
    assert len(repr(longer)) < 300
    assert len(longer.to_dict()["weights"][0]) > 10_000
    assert pickle.loads(pickle.dumps(verdict)) == verdict
    assert json.loads(json.dumps(verdict.to_dict()))["rows"] == list(verdict.rows)
