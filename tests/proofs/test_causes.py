"""Which rows stand in the way of separability, and which columns bring it about."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from proofs.by_hand import assert_jointly_proven, assert_proven, by_best_score, gaussian
from scipy import sparse

from rosenblatt import NotSeparableError, conflicts, separability, separating_columns

STRAYS = [[k] for k in range(12)], [0, 1, 0, 0, 0, 0, 1, 1, 1, 1, 0, 1]


def clusters(rows, columns, classes=2):
    random = np.random.default_rng(0)
    y = np.arange(rows) % classes
    return random.standard_normal((rows, columns)) + 9 * np.eye(classes, columns)[y], y


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("columns", "classes"), [(2, 2), (10, 2), (60, 2), (5, 4)])
def test_flipped_labels_are_found_exactly(form, columns, classes):
    X, y = clusters(2000, columns, classes)
    flipped = np.sort(np.random.default_rng(1).choice(2000, 10, replace=False))
    y[flipped] = (y[flipped] + 1) % classes
    found = conflicts(form(X), y)
    assert found.rows == tuple(flipped)
    assert found.verify(form(X), y)
    assert found.fewest or columns > 5  # Then a tilted hyperplane takes some of them in.
    assert ("fewest" in found.explain()) == (found.at_least == 10)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_bounds_hold_the_fewest_between_them(classes, fit_intercept):
    random, best = np.random.default_rng(0), 0
    proven = assert_proven if classes == 2 else assert_jointly_proven
    for _ in range(8):
        X, y = random.integers(-5, 6, (7, 2)), np.arange(7) % classes
        found = conflicts(X, y, fit_intercept=fit_intercept)
        fewest = next(
            len(gone)
            for size in range(7)
            for gone in map(list, itertools.combinations(range(7), size))
            if len(set(rest := np.delete(y, gone))) == 1
            or separability(np.delete(X, gone, 0), rest, fit_intercept=fit_intercept)
        )
        assert found.verify(X, y)
        assert found.at_least <= fewest <= len(found.rows)
        assert not any(proven(witness, X, y) for witness in found.witnesses)
        best += fewest == len(found.rows)
    assert best >= 7


def test_a_rare_class_is_not_taken_for_wrong_labels():
    X, y = gaussian(3000, 3)[0], np.arange(3000) < 20
    X[y, 0] += 7
    X[100], y[100] = 0, True
    assert conflicts(X, y).rows == (100,)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_of_equal_rows_with_different_labels_the_outvoted_go(form):
    X, y = np.eye(3)[[0, 0, 0, 1, 1, 1, 1, 2]], list("abacacbb")
    found = conflicts(form(X), y)
    assert (found.rows, found.at_least, found.verify(form(X), y)) == ((1, 4, 6), 3, True)


def test_separable_data_has_no_conflicts():
    X, y = gaussian(100, 3)
    found = conflicts(X, y)
    assert (found.rows, found.at_least, found.verify(X, y)) == ((), 0, True)


@pytest.mark.parametrize("limit", [0, 0.02, None])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_noisy_data_gets_true_bounds_in_any_time(limit, fit_intercept):
    X, y = gaussian(500, 4, flipped=0.1)
    found = conflicts(X, y, time_limit=limit, fit_intercept=fit_intercept)
    assert pickle.loads(pickle.dumps(found)).verify(X, y)
    assert limit is not None or 40 <= found.at_least <= len(found.rows) <= 80


def test_tampered_conflicts_are_rejected():
    found = conflicts(*STRAYS)
    assert (found.rows, found.at_least, found.verify(*STRAYS)) == ((1, 10), 2, True)
    for tampering in [
        {"rows": (1,)},
        {"rows": (1, 1, 10)},
        {"rows": (1, -2)},
        {"at_least": 3},
        {"witnesses": found.witnesses[:1] * 2},
        {"witnesses": (found.witnesses[0], found.separator)},
        {"separator": found.witnesses[0]},
    ]:
        assert not replace(found, **tampering).verify(*STRAYS), tampering


@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csr_array])
@pytest.mark.parametrize("rows", [60, 2000])
def test_two_deciding_columns_among_forty(form, rows):
    X, _ = gaussian(rows, 40)
    y = X[:, 7] - 0.7 * X[:, 31] > 0.1
    X = form(X * 10.0 ** (np.arange(40) % 5))
    found = separating_columns(X, y)
    assert found.columns == (7, 31)
    assert found.verify(X, y)
    assert assert_proven(found.separator, X[:, [7, 31]], y)
    assert not assert_proven(found.witnesses[0], X[:, [31]], y)


def test_a_leaked_label_is_found_though_other_columns_separate_too():
    X, y = gaussian(50, 60, flipped=0.5)
    frame = pd.DataFrame(X).add_prefix("x").assign(refund=np.where(y, np.exp(9 * X[:, 0]), 0))
    found = separating_columns(frame, y)
    assert (found.columns, found.names, found.verify(frame, y)) == ((60,), ("refund",), True)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("classes", [2, 3])
def test_no_column_can_be_dropped(classes, fit_intercept):
    X, y = by_best_score(30, 12, classes)
    X = np.column_stack([np.ones(30), X, X[:, :3]])
    found = separating_columns(X, y, fit_intercept=fit_intercept)
    assert found.verify(X, y)
    assert separability(X[:, found.columns], y, fit_intercept=fit_intercept)
    for fewer in itertools.combinations(found.columns, len(found.columns) - 1):
        assert not separability(X[:, fewer], y, fit_intercept=fit_intercept)


def test_columns_that_differ_only_beyond_a_doubles_digits():
    X = [[1, 2**70, 0], [1, 2**70 + 1, 0]]
    assert separating_columns(X, [0, 1]).columns == (1,)


def test_tampered_columns_are_rejected():
    X, y = [[0, 0, 7], [0, 1, 7], [1, 0, 7], [1, 1, 7]], [0, 0, 0, 1]
    found = separating_columns(X, y)
    assert (found.columns, found.verify(X, y)) == ((0, 1), True)
    for tampering in [
        {"columns": (0, 2)},
        {"columns": (0, 3)},
        {"columns": (0, 1, 2)},
        {"witnesses": found.witnesses[::-1]},
        {"witnesses": found.witnesses[:1]},
        {"separator": found.witnesses[0]},
    ]:
        assert not replace(found, **tampering).verify(X, y), tampering


def test_inseparable_data_has_no_separating_columns():
    with pytest.raises(NotSeparableError, match="No columns separate") as caught:
        separating_columns(*STRAYS)
    assert caught.value.verdict.verify(*STRAYS)
