"""`standardize=True`: scaling inside, with weights in the caller's units."""

import pickle
import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rosenblatt
from rosenblatt import InputError, Perceptron
from rosenblatt.pipeline.model import Model

SIZES, OFFSETS = np.array([1e-4, 1, 3e3, 50]), np.array([0, -700, 1.7e9, 0])


def raw_rows(count, seed=0, classes=2):
    random = np.random.default_rng(seed)
    Z = random.normal(size=(count, 4))
    scores = Z @ np.sin(np.arange(4 * classes) ** 2).reshape(4, classes)
    return Z * SIZES + OFFSETS, (scores + random.normal(0, 0.2, scores.shape)).argmax(axis=1)


X, Y = raw_rows(3000)
FRESH = raw_rows(5000, 1)
BEST = make_pipeline(StandardScaler(), Perceptron()).fit(X, Y).score(*FRESH)


@pytest.mark.parametrize("classes", [2, 4])
def test_it_matches_a_scaler_and_its_weights_are_for_raw_rows(classes):
    (rows, y), (new, truth) = raw_rows(3000, 0, classes), raw_rows(5000, 1, classes)
    model = Perceptron(standardize=True).fit(rows, y)
    peer = make_pipeline(StandardScaler(), Perceptron()).fit(rows, y)
    assert model.score(new, truth) == pytest.approx(peer.score(new, truth), abs=0.005)
    by_hand = np.squeeze(new @ model.coef_.T + model.intercept_)
    np.testing.assert_allclose(model.decision_function(new), by_hand, atol=1e-6)


def test_a_wild_cell_costs_little_and_a_missing_one_is_refused():
    (rows := X.copy())[5, 3] = 9999999999
    assert Perceptron(standardize=True).fit(rows, Y).score(*FRESH) > BEST - 0.01
    rows[5, 3] = np.nan
    for call in (Perceptron(standardize=True).fit, Perceptron(standardize=True).partial_fit):
        with pytest.raises(InputError, match="NaN in row 5, column 3"):
            call(rows, Y)


@pytest.mark.parametrize("step", [1, 30, 1000])
def test_a_stream_of_any_batches_is_scaled_and_survives_saving(step, tmp_path):
    model = Perceptron(standardize=True)
    for start in range(0, 3000, step):
        if start == 60 or start == step == 1000:
            model.save(tmp_path / "model")
            model = pickle.loads(pickle.dumps(rosenblatt.load(tmp_path / "model")))
        model.partial_fit(X[start : start + step], Y[start : start + step])
    assert model.score(*FRESH) > BEST - 0.015
    model.save(tmp_path / "model")
    assert (Model.read(tmp_path / "model").predict(X) == model.predict(X)).all()


def test_given_and_edited_weights_are_in_the_callers_units():
    model, still = (
        Perceptron(standardize=True).fit(X, Y),
        {"eta0": 1e-9, "max_iter": 1, "tol": None},
    )
    again = Perceptron(standardize=True, **still).fit(X, Y, model.coef_, model.intercept_)
    np.testing.assert_allclose(again.coef_, model.coef_, rtol=1e-4)
    model.coef_[:] *= -1
    model.intercept_[:] *= -1
    assert model.set_params(**still).partial_fit(X[:9], Y[:9]).score(*FRESH) < 1.01 - BEST


def test_sparse_rows_and_no_intercept_are_scaled_without_centring():
    rows, new = X - OFFSETS, FRESH[0] - OFFSETS
    dense = Perceptron(standardize=True, fit_intercept=False).fit(rows, Y)
    assert (dense.intercept_ == 0).all()
    for model in (dense, Perceptron(standardize=True).fit(sparse.csr_array(rows), Y)):
        assert model.score(new, FRESH[1]) > BEST - 0.01


def test_a_cluster_scales_too():
    da = pytest.importorskip("dask.array")
    import rosenblatt.dask

    model = rosenblatt.dask.fit(Perceptron(standardize=True), da.from_array(X, (700, 4)), Y)
    assert model.score(*FRESH) > BEST - 0.01


def test_the_plain_rule_names_the_option_only_for_badly_scaled_columns():
    with pytest.warns(ConvergenceWarning, match="standardize=True"):
        Perceptron().fit(X, Y)
    with warnings.catch_warnings(action="error"):
        Perceptron().fit((X - OFFSETS) / SIZES, Y)
        Perceptron(standardize=True).fit(X, Y)
