"""The pocket against a plain loop that counts the errors after every update."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noisy_data import noisy_rows
from plain_loop import one_decimal_data, plain_perceptron
from scipy import sparse

from rosenblatt import Perceptron, PocketPerceptron
from rosenblatt.engine import pocket_training


def plain_errors(weights, X, y):
    dots = (weights[None, :, :-1] * X[:, None]).cumsum(axis=2, dtype=np.float64)[..., -1]
    scores = dots.astype(X.dtype) + weights[:, -1]
    return (scores[:, 0] > 0 if len(weights) == 1 else scores.argmax(axis=1)) != y


def plain_pocket(X, y, epochs, **rule):
    history = plain_perceptron(X, y, epochs, **rule)[2]
    history.insert(0, 0 * history[0])
    errors = [plain_errors(weights, X, y).sum() for weights in history]
    return history[np.argmin(errors) if errors[-1] else -1], min(errors)


def weights_of(model):
    return np.column_stack([model.coef_, model.intercept_])


@given(
    seed=st.integers(0, 1000),
    rows=st.integers(10, 70),
    width=st.integers(1, 20),
    classes=st.sampled_from([2, 4]),
    margin=st.sampled_from([0.0, 0.5]),
    fit_intercept=st.booleans(),
    form=st.sampled_from([np.asarray, sparse.csr_array]),
)
def test_keeps_the_earliest_best_weights(seed, rows, width, classes, margin, fit_intercept, form):
    X, y = one_decimal_data(seed, rows, width, classes)
    rule = {"margin": margin, "fit_intercept": fit_intercept}
    model = PocketPerceptron(max_iter=4, shuffle=False, **rule).fit(form(X), y)
    best, errors = plain_pocket(X, y, 4, **rule)
    assert np.array_equal(weights_of(model), best)
    assert model.training_error_ == errors / rows == np.mean(model.predict(X) != y)
    assert model.exhaustive_


def test_one_against_the_rest_in_single_precision_and_short_slices(monkeypatch):
    monkeypatch.setattr(pocket_training, "SLICE_WORK", 1000)
    X, y = one_decimal_data(0, 200, 6, 3, np.float32)
    model = PocketPerceptron(max_iter=3, shuffle=False, multiclass="ovr").fit(X, y)
    assert np.array_equal(weights_of(model), plain_pocket(X, y, 3, multiclass="ovr")[0])


def test_separable_rows_give_the_perceptrons_own_model():
    X, y = noisy_rows(300, 5, noise=0)
    model, plain = PocketPerceptron().fit(X, y), Perceptron().fit(X, y)
    assert model.converged_
    assert model.training_error_ == 0
    assert np.array_equal(weights_of(model), weights_of(plain))


@pytest.mark.parametrize(
    ("limit", "reason", "mistakes", "weights"),
    [(1, "max_updates", [1], [3, 3, 1]), (7, "converged", [2, 1, 1, 2, 1, 0], [1, 1, -3])],
)
def test_stops_at_max_updates(limit, reason, mistakes, weights):
    model = PocketPerceptron(max_updates=limit, shuffle=False)
    model.fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert (model.stop_reason_, model.mistakes_.tolist()) == (reason, mistakes)
    assert weights_of(model).tolist() == [weights]


def test_class_weights_price_the_errors():
    X, y = noisy_rows(400, 3, noise=0.6)
    model = PocketPerceptron(class_weight={0: 1, 1: 8}, max_iter=20).fit(X, y)
    is_wrong = model.predict(X) != y
    assert model.training_error_ == np.average(is_wrong, weights=1 + 7 * y)
    assert is_wrong[y == 1].mean() < 0.05


def test_a_search_that_would_take_too_long_is_a_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(pocket_training, "_ALLOWANCE", 1e6)
    X, y = noisy_rows(3000, 5, noise=0.2)
    sampled, full = (PocketPerceptron(max_iter=5, exhaustive=e).fit(X, y) for e in ("auto", True))
    assert full.exhaustive_
    assert not sampled.exhaustive_
    assert sampled.training_error_ == np.mean(sampled.predict(X) != y)
    last = Perceptron(max_iter=5, tol=None, average=False).fit(X, y)
    assert full.training_error_ <= sampled.training_error_ < 1 - last.score(X, y)


def test_the_figures_of_lins_homework(shared_data):
    train, test = (np.loadtxt(shared_data / f"course/hw1_18_{p}.dat") for p in ("train", "test"))
    for updates, published in ((50, 0.13), (100, 0.11)):
        models = (
            PocketPerceptron(max_updates=updates, max_iter=5, random_state=seed)
            for seed in range(300)
        )
        fitted = (model.fit(train[:, :-1], train[:, -1]) for model in models)
        error = np.mean([model.predict(test[:, :-1]) != test[:, -1] for model in fitted])
        assert error == pytest.approx(published, abs=0.007)
