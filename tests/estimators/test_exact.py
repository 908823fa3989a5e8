"""The model is, bit for bit, that of a plain loop."""

import itertools
import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_loop import one_decimal_data, plain_perceptron
from scipy import sparse
from sklearn import linear_model

from rosenblatt import Perceptron

PLAIN = {"average": False, "shuffle": False, "tol": None, "max_iter": 4}
THREE_POINTS = np.array([[3.0, 3], [4, 3], [1, 1]]), np.array([1, 1, -1])


def assert_same_model(a, b):
    np.testing.assert_array_equal(a.coef_, b.coef_)
    np.testing.assert_array_equal(a.intercept_, b.intercept_)


def unsorted_csr(X, index_type=np.int32):
    reverse = sparse.csr_array(X[:, ::-1])
    indices = (X.shape[1] - 1 - reverse.indices).astype(index_type)
    return sparse.csr_array((reverse.data, indices, reverse.indptr.astype(index_type)), X.shape)


@given(
    seed=st.integers(0, 10**6),
    width=st.sampled_from([1, 3, 8, 17, 40]),
    classes=st.sampled_from([2, 3, 9, 18]),
    multiclass=st.sampled_from(["joint", "ovr"]),
    dtype=st.sampled_from([np.float64, np.float32]),
    margin=st.sampled_from([0.0, 0.1, 1.0]),
    fit_intercept=st.booleans(),
)
def test_equals_the_plain_loop(seed, width, classes, multiclass, dtype, margin, fit_intercept):
    X, y = one_decimal_data(seed, 201, width, classes, dtype)
    settings = {"multiclass": multiclass, "margin": margin, "fit_intercept": fit_intercept}
    w, b, _, updates = plain_perceptron(X, y, epochs=4, **settings)
    for form in (np.asarray, np.asfortranarray, sparse.csr_array, unsorted_csr):
        model = Perceptron(**PLAIN, **settings).fit(form(X), y)
        np.testing.assert_array_equal(model.coef_, w)
        np.testing.assert_array_equal(model.intercept_, b)
        assert model.n_updates_ == updates


def test_the_data_does_tell_orders_of_summing_apart():
    """Or the test above couldn't fail."""
    differing = 0
    for seed in range(20):
        X, y = one_decimal_data(seed, 201, 8, 2)
        forward, backward = plain_perceptron(X, y, 4), plain_perceptron(X[:, ::-1], y, 4)
        differing += not np.array_equal(forward[0], backward[0][:, ::-1])
    assert differing >= 3


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("width", [6, 50, 2500])
@pytest.mark.parametrize("eta0", [1.0, 0.3])
def test_equals_scikit_learn(classes, width, eta0):
    X, y = one_decimal_data(width, 400, width, classes)
    ours = Perceptron(multiclass="ovr", eta0=eta0, **PLAIN).fit(X, y)
    theirs = linear_model.Perceptron(shuffle=False, tol=None, max_iter=4, eta0=eta0).fit(X, y)
    assert_same_model(ours, theirs)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"multiclass": "ovr"},
        {"penalty": "elasticnet", "alpha": 0.001},
        {"early_stopping": True},
    ],
    ids=str,
)
def test_shuffled_and_averaged_fits_ignore_form_and_threads(classes, settings):
    X, y = one_decimal_data(1, 3000, 12, classes)
    first = Perceptron(max_iter=60, **settings).fit(X, y)
    for form, jobs in [(sparse.csc_matrix, 1), (unsorted_csr, 2), (np.asarray, -1)]:
        other = Perceptron(max_iter=60, n_jobs=jobs, **settings).fit(form(X), y)
        assert_same_model(first, other)
        np.testing.assert_array_equal(first.predict(X), other.predict(form(X)))
    reseeded = Perceptron(max_iter=60, random_state=1, **settings).fit(X, y)
    assert not np.array_equal(first.coef_, reseeded.coef_)


def test_long_indices_and_repeated_columns():
    X, y = one_decimal_data(2, 200, 9, 2)
    whole = unsorted_csr(X, np.int64)
    assert whole.indices.dtype == np.int64
    halves = sparse.csr_array(
        (whole.data.repeat(2) / 2, whole.indices.repeat(2), 2 * whole.indptr), X.shape
    )
    for rows in (whole, halves):
        assert_same_model(Perceptron(**PLAIN).fit(rows, y), Perceptron(**PLAIN).fit(X, y))
    assert halves.nnz == 2 * whole.nnz


@pytest.mark.parametrize("classes", [2, 4])
def test_the_average_is_the_mean_after_every_row(classes):
    X, y = one_decimal_data(3, 50, 5, classes)
    _, _, history, _ = plain_perceptron(X, y, epochs=4)
    model = Perceptron(**PLAIN | {"average": True}).fit(X, y)
    found = np.column_stack([model.coef_, model.intercept_])
    np.testing.assert_allclose(found, np.mean(history, axis=0), atol=1e-13)


def test_a_layer_is_its_units_trained_apart():
    X, _ = one_decimal_data(4, 90, 7, 2)
    Y = np.random.default_rng(0).integers(2, size=(90, 5))
    layer = Perceptron(**PLAIN).fit(X, Y)
    for unit in range(5):
        w, b, _, _ = plain_perceptron(X, Y[:, unit], epochs=4)
        np.testing.assert_array_equal(layer.coef_[unit], w[0])
        assert layer.intercept_[unit] == b[0]


def test_predictions_follow_the_left_to_right_sum():
    for classes in (2, 5):
        X, y = one_decimal_data(5, 3000, 9, classes)
        model = Perceptron(**PLAIN).fit(X[:40], y[:40])
        model.coef_ = model.coef_.round(1)
        scores = (X[:, None, :] * model.coef_).cumsum(axis=2)[:, :, -1] + model.intercept_
        expected = scores.argmax(axis=1) if classes > 2 else (scores[:, 0] > 0).astype(int)
        for form in (np.asarray, np.asfortranarray, unsorted_csr):
            np.testing.assert_array_equal(model.predict(form(X)), expected)
            found = model.decision_function(form(X))
            np.testing.assert_array_equal(found.argmax(1) if classes > 2 else found > 0, expected)


def test_another_cpu_gives_the_same_model():
    program = (
        "from plain_loop import one_decimal_data; from rosenblatt import Perceptron\n"
        "for classes, dtype in [(2, 'f4'), (7, 'f8')]:\n"
        "    X, y = one_decimal_data(0, 999, 21, classes, dtype)\n"
        "    model = Perceptron(max_iter=5, tol=None).fit(X, y)\n"
        "    print(model.coef_.tobytes().hex(), model.intercept_.tobytes().hex())"
    )
    tests = os.path.dirname(os.path.dirname(__file__))
    here, generic = (
        subprocess.check_output([sys.executable, "-c", program], cwd=tests, env=os.environ | target)
        for target in ({}, {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""})
    )
    assert here == generic
    assert len(here) > 2000


def test_three_points():
    model = Perceptron(shuffle=False).fit(*THREE_POINTS)
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[1, 1]], [-3])
    assert (model.n_updates_, model.converged_, model.stop_reason_) == (7, True, "converged")
    assert model.mistakes_.tolist() == [2, 1, 1, 2, 1, 0]
    mean = Perceptron(shuffle=False, average=True, tol=None, max_iter=20).fit(*THREE_POINTS)
    assert mean.coef_.tolist() == [[float(Fraction(73, 60))] * 2]
    assert mean.intercept_.tolist() == [float(Fraction(-149, 60))]


def test_homework(shared_data):
    data = np.loadtxt(shared_data / "course" / "hw1_15_train.dat")
    model = Perceptron(shuffle=False).fit(data[:, :-1], data[:, -1])
    assert (model.n_updates_, model.intercept_[0]) == (45, -3)
    np.testing.assert_allclose(model.coef_[0], [3.0841436, -1.583081, 2.391305, 4.5287635])


def test_sonar(shared_data):
    data = np.loadtxt(shared_data / "uci" / "sonar.csv", delimiter=",", dtype=str)
    X, y = data[:, :-1].astype(float), data[:, -1] == "M"
    model = Perceptron(shuffle=False, max_iter=10**6).fit(X, y)
    assert (model.n_updates_, model.intercept_[0], model.n_iter_) == (2_729_231, -219, 275_227)
    assert model.score(X, y) == 1


def test_learns_every_separable_function_of_four_inputs():
    cube = np.array(list(itertools.product([0.0, 1.0], repeat=4)))
    # Weights up to 3 in size are known to be enough for four inputs.
    sums = np.array(list(itertools.product(range(-3, 4), repeat=4))) @ cube.T
    tables = np.unique(np.concatenate([sums > limit for limit in range(-12, 12)]), axis=0)[1:-1]
    assert len(tables) == 1880
    for y in tables:
        assert (Perceptron().fit(cube, y).predict(cube) == y).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [3, 8, 21])
def test_a_batch_with_ties_is_classified_as_a_plain_loop_would(width, dtype):
    random = np.random.default_rng(width)
    X = (random.integers(-2, 3, (3001, width)) / 10).astype(dtype)
    model = Perceptron(max_iter=1, tol=None).fit(X, np.arange(3001) % 2)
    model.coef_ = (random.integers(-3, 4, (1, width)) / 10).astype(dtype)
    model.intercept_ = np.zeros(1, dtype)
    totals = (X * model.coef_).astype(float).cumsum(axis=1)[:, -1]
    np.testing.assert_array_equal(model.predict(X), totals.astype(dtype) > 0)
    X[1777, 1] = np.inf
    with pytest.raises(ValueError, match="infinity in row 1777, column 1"):
        model.predict(X)
