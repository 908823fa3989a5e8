import json
import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from proofs.by_hand import assert_jointly_proven, by_best_score
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_digits, load_iris

from rosenblatt import Perceptron, separability

LINE = [[-2], [-1], [0], [0.5], [2], [3]], list("aabbcc")
# Three strokes around a centre. A line parts any two, but no three scores fit them all.
PINWHEEL = [[2, 0], [40, 0], [19, 2], [0, 36], [9, 16], [-10, -18]], list("aabbcc")


def decide(X, y, **options):
    verdicts = separability(X, y, **options)
    assert verdicts.verify(X, y)
    assert bool(verdicts) is verdicts.separable is verdicts.joint.separable
    return assert_jointly_proven(verdicts.joint, X, y)


def by_linprog(X, y, fit_intercept):
    rows = np.column_stack([X, np.full(len(X), fit_intercept)])
    eye = np.eye(y.max() + 1)
    Z = [
        np.kron(eye[own] - other, x)
        for x, own in zip(rows, y, strict=True)
        for other in np.delete(eye, own, 0)
    ]
    return (
        linprog(np.zeros(len(Z[0])), -np.array(Z), -np.ones(len(Z)), bounds=(None, None)).status
        == 0
    )


@pytest.mark.parametrize("data", [LINE, load_digits(return_X_y=True)], ids=["line", "digits"])
def test_separable_means_that_the_perceptron_converges(data):
    assert decide(*data)
    assert not all(separability(*data).values())
    assert Perceptron(max_iter=10_000, tol=None).fit(*data).score(*data) == 1


def test_two_classes_that_overlap_are_named():
    X, y = load_iris(return_X_y=True)
    assert not decide(X, y)
    assert "convex hulls of both 1 and 2" in separability(X, y).explain()


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        np.float32,
        sparse.csr_array,
        lambda X: np.array(X) + 2**60,
        lambda X: (np.array(X) + 18).astype(np.uint64) + 2**63,
        lambda X: np.array(X) * 1e-200,
        lambda X: [[Fraction(x, 7) for x in row] for row in X],
        lambda X: sparse.hstack([np.array(X), sparse.csr_array(np.ones((6, 600)))], format="csr"),
    ],
)
def test_separable_pairs_are_not_enough(form):
    X, y = PINWHEEL
    for rows in [0, 1, 2, 3], [0, 1, 4, 5], [2, 3, 4, 5]:
        assert separability([X[k] for k in rows], [y[k] for k in rows])
    assert not decide(form(X), y)
    assert separability(form(X), y).joint.entangled == ["a", "b", "c"]


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_small_sets_agree_with_linprog_on_the_expanded_rows(fit_intercept):
    random, answers = np.random.default_rng(0), []
    for _ in range(60):
        classes = random.integers(3, 6)
        y = np.arange(classes + random.integers(1, 6)) % classes
        X = random.integers(-4, 5, (len(y), random.integers(2, 4)))
        answers.append(decide(X, y, fit_intercept=fit_intercept))
        assert answers[-1] == by_linprog(X, y, fit_intercept)
    assert 10 < sum(answers) < 50


@given(
    st.lists(
        st.sampled_from([0, 1e-9, -1e-9, 1e-16, -1e-16, 1e-200, -1e-200]), min_size=2, max_size=2
    )
)
def test_a_hair_decides(gaps):
    first, second = map(Fraction, map(str, gaps))
    X = [[-1], [0], [first], [1], [1 + second], [2], [3], [4]]
    assert decide(X, list("aabbccdd")) == (min(gaps) > 0)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_many_rows_with_no_gap_and_then_with_one_wrong_label(form):
    X, y = by_best_score(1500, 8, 5)
    assert decide(form(X), y)
    y[7] = (y[7] + 1) % 5
    assert not decide(form(X), y)


def test_random_labels_whose_every_pair_is_separable():
    X, y = by_best_score(126, 45, 2, seed=1)[0].round(3), np.arange(126) % 3
    assert all(separability(X[y != k], y[y != k]) for k in range(3))
    assert not decide(X, y)


@pytest.mark.parametrize(
    ("data", "tampering"),
    [
        (LINE, {"b": (0, 0, 0)}),
        (LINE, {"w": ((0,), (0,), (0,)), "b": (0, 0, 0)}),
        (LINE, {"w": ((0,), (1,), (2,)), "b": (0, 1, 0)}),  # A tie at x = -1.
        (LINE, {"w": ((0,), (1,))}),
        (LINE, {"classes": ("c", "b", "a")}),
        (LINE, {"fit_intercept": False}),
        (LINE, {"separable": False}),
        (PINWHEEL, {"separable": True}),
        (PINWHEEL, {"rows": (0,), "rivals": ("a",), "weights": (1,)}),
        (PINWHEEL, {"rows": (0, 0), "rivals": ("b", "b"), "weights": (1, -1)}),
        (PINWHEEL, {"rows": (0, 9), "rivals": ("b", "a"), "weights": (0.5, 0.5)}),
        (PINWHEEL, {"rows": (0, 2), "rivals": ("b", "a"), "weights": (0.5, 0.5)}),
        (PINWHEEL, {"rivals": None}),
    ],
)
def test_a_tampered_certificate_is_rejected(data, tampering):
    verdicts = separability(*data)
    verdicts.joint = replace(verdicts.joint, **tampering)
    assert not verdicts.verify(*data)


@pytest.mark.parametrize("data", [LINE, PINWHEEL])
def test_the_answer_can_be_saved(data):
    verdicts = pickle.loads(pickle.dumps(separability(*data)))
    assert verdicts.verify(*data)
    assert json.loads(json.dumps(verdicts.to_dict()))["joint"]["classes"] == ["a", "b", "c"]
