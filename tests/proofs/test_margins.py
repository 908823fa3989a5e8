import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from proofs.by_hand import gaussian, updates_from_zero
from scipy import sparse
from sklearn.svm import SVC

from rosenblatt import InputError, max_margin, mistake_bound, trace
from rosenblatt.proofs import NotSeparableError

THREE = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]


def test_the_three_points():
    best, bound = max_margin(*THREE), mistake_bound(*THREE)
    assert (best.w.tolist(), best.b, best.support.tolist()) == ([0.5, 0.5], -2, [0, 2])
    assert bound.bound == 117
    assert 2 - 1e-14 < Fraction(best.margin) ** 2 <= 2
    assert 26 <= Fraction(bound.radius) ** 2 < 26 + 1e-13
    assert 2 / 9 - 1e-15 < Fraction(bound.gamma) ** 2 <= Fraction(2, 9)
    assert bound.direction == pytest.approx(np.array([1, 1, -4]) / math.sqrt(18))


@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csr_array])
@pytest.mark.parametrize("shape", [(60, 2), (300, 25), (40, 100)])
def test_the_margin_agrees_with_svc(shape, form):
    X, y = gaussian(*shape)
    X = (X + 0.3 * np.outer(2 * y - 1, np.sign(X.T @ (2 * y - 1))) / shape[1] + 5).round(4)
    svc = SVC(kernel="linear", C=1e10, tol=1e-7).fit(X - 5, y)
    best = max_margin(form(X), y)
    assert best.w == pytest.approx(svc.coef_[0], abs=1e-3 / best.margin)
    assert best.margin == pytest.approx(1 / np.linalg.norm(svc.coef_), rel=1e-4)
    assert best.support.tolist() == sorted(svc.support_)
    assert ((X @ best.w + best.b) * (2 * y - 1)).min() == pytest.approx(1)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_hundreds_of_columns_give_the_margin_of_the_space_that_they_span(form, fit_intercept):
    X, _ = gaussian(420, 24)
    turned = X @ np.linalg.qr(np.random.default_rng(1).standard_normal((410, 24)))[0].T

    def solve(rows):
        rows, labels = form(rows), X @ np.linspace(1, 2, 24) > 0
        best = max_margin(rows, labels, fit_intercept=fit_intercept)
        bound = mistake_bound(rows, labels, fit_intercept=fit_intercept)
        return [best.margin, bound.gamma, *best.support]

    assert solve(turned) == pytest.approx(solve(X), rel=2e-6)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_margin_scales_with_the_data(scale):
    X, y = gaussian(100, 20)
    assert max_margin(X * scale, y).margin / scale == pytest.approx(max_margin(X, y).margin)


def test_the_margin_ignores_a_huge_offset_which_ruins_the_bound():
    X, y = gaussian(100, 20)
    X = (X * 100).round()
    assert max_margin(X + 1e15, y).margin == pytest.approx(max_margin(X, y).margin)
    assert mistake_bound(X + 1e15, y).bound > 1e30


def test_margins_far_below_rounding_error():
    assert max_margin([[1.7e9], [1.7e9 + 1]], [0, 1]).margin == 0.5
    X = [[0.1, 0.3], [0.2, 0.6000000000000001], [0.3, 0.9]]
    assert max_margin(X, [1, 0, 1]).margin * 1e16 == pytest.approx(0.5 / math.sqrt(10))
    assert mistake_bound([[1e-200], [2e-200]], [0, 1]).bound == math.inf


@pytest.mark.parametrize("size", [4, 17, 100])
def test_the_bound_is_tight_on_orthogonal_rows(size):
    X, y = np.eye(size), np.arange(size) % 2
    assert size <= mistake_bound(X, y, fit_intercept=False).bound < size * (1 + 3e-6)
    assert updates_from_zero(X, y, range(size), fit_intercept=False) == size


@given(st.data(), st.booleans())
def test_no_run_from_zero_beats_novikoffs_bound(data, fit_intercept):
    point = st.lists(st.integers(-6, 6), min_size=3, max_size=3)
    X, w = np.array(data.draw(st.lists(point, min_size=2, max_size=10))), data.draw(point)
    scores = X @ w + 0.5 * fit_intercept
    X, y = X[scores != 0] / 4, scores[scores != 0] > 0
    assume(len(set(y)) == 2)
    order = data.draw(st.permutations(range(len(y))))
    bound = mistake_bound(X, y, fit_intercept=fit_intercept)
    assert updates_from_zero(X, y, order, fit_intercept) <= bound.bound
    z = np.where(y, 1, -1)[:, None] * (
        np.column_stack([X, np.ones(len(X))]) if fit_intercept else X
    )
    assert (z @ bound.direction).min() == pytest.approx(bound.gamma)
    assert np.linalg.norm(z, axis=1).max() == pytest.approx(bound.radius)


def test_each_update_shrinks_the_squared_distance_by_at_least_one():
    bound = mistake_bound(*THREE)
    target = (bound.radius**2 + 1) / (2 * bound.gamma) * bound.direction
    run = trace(*THREE, w0=[-7, 30], b0=4)
    path = np.array([[-7, 30, 4], *([*step.w, step.b] for step in run.steps)], float)
    assert np.diff(((path - target) ** 2).sum(axis=1)).max() <= -1


@pytest.mark.parametrize("function", [max_margin, mistake_bound])
def test_the_error_for_overlapping_classes_carries_the_witness(function):
    X, y = [[0], [1], [2]], [0, 1, 0]
    with pytest.raises(NotSeparableError, match="rows 0, 1 and 2") as caught:
        function(X, y)
    assert pickle.loads(pickle.dumps(caught.value)).verdict.verify(X, y)


def test_a_margin_needs_two_classes():
    with pytest.raises(InputError, match="pass y == 'a'"):
        max_margin([[0], [1], [2]], ["a", "b", "c"])
