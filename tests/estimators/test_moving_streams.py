"""`partial_fit` follows data that moves, keeps its average on data that doesn't, and takes
corrections."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn import linear_model

from rosenblatt import InputError, Perceptron, load
from rosenblatt.files.model_file import read_model, write_model

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def noisy_rows(random, count, weights, noise):
    X = random.normal(size=(count, len(weights))).round(2)
    y = (X @ weights).argmax(axis=1)
    others = (y + random.integers(1, weights.shape[1], count)) % weights.shape[1]
    return X, np.where(random.random(count) < noise, others, y)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_flipped_labels_are_learned_at_least_as_well_as_by_scikit_learn(classes, seed):
    random = np.random.default_rng(seed)
    weights = random.normal(size=(20, classes))
    old, new, test = (noisy_rows(random, 1000, sign * weights, 0.05) for sign in (1, -1, -1))
    ours = Perceptron(max_iter=20).fit(*old).partial_fit(*new)
    assert ours.score(*test) >= linear_model.Perceptron().fit(*old).partial_fit(*new).score(*test)


@pytest.mark.parametrize(("width", "classes"), [(2, 2), (50, 2), (10, 4)])
@pytest.mark.parametrize("noise", [0.05, 0.2, 0.4])
def test_a_steady_noisy_stream_keeps_the_gain_of_the_average(width, classes, noise):
    random = np.random.default_rng(0)
    weights = random.normal(size=(width, classes))
    test, models = noisy_rows(random, 3000, weights, noise), {}
    for _ in range(10):
        batch = noisy_rows(random, 5000, weights, noise)
        for average in ("auto", True):
            models.setdefault(average, Perceptron(average=average)).partial_fit(*batch)
        assert models["auto"].score(*test) > models[True].score(*test) - 0.003


def test_electricity_prices_a_row_at_a_time(shared_data):
    table = pl.read_csv(shared_data / "streams/elec.csv").to_numpy()
    X, y = table[:, :-1], table[:, -1].astype(int)
    X, model = np.ascontiguousarray((X - X.mean(axis=0)) / X.std(axis=0)), Perceptron()
    for k in range(len(y)):
        model.partial_fit(X[k : k + 1], y[k : k + 1], classes=[0, 1])
    assert model.online_error_ <= 0.1


@pytest.mark.parametrize(
    ("classes", "settings"), [(2, {}), (3, {}), (2, {"penalty": "l2", "margin": 1})]
)
def test_a_moving_stream_does_not_depend_on_its_cuts(classes, settings, tmp_path):
    random = np.random.default_rng(1)
    weights = random.normal(size=(6, classes))
    parts = [noisy_rows(random, 400, sign * weights, 0.1) for sign in (1, -1, 1)]
    X, y = map(np.concatenate, zip(*parts, strict=True))
    order = np.repeat(np.arange(len(y)), np.where(random.random(len(y)) < 0.02, 8, 1))
    X, y, known = X[order], y[order], np.arange(classes)
    whole = Perceptron(shuffle=False, **settings).partial_fit(X, y)
    model = Perceptron(shuffle=False, **settings)
    for rows in np.split(np.arange(len(y)), np.flatnonzero(random.random(len(y)) < 0.6)):
        form = sparse.csr_array if random.random() < 0.2 else np.asarray
        model.partial_fit(form(X[rows]), y[rows], known)
        if (chance := random.random()) < 0.05 and len(rows):
            model.save(tmp_path / "model")
            model = load(tmp_path / "model") if chance < 0.03 else pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(model.predict(X), whole.predict(X))
    np.testing.assert_array_equal(model.coef_, whole.coef_)
    np.testing.assert_array_equal(model.intercept_, whole.intercept_)
    plain = Perceptron(shuffle=False, average=True, **settings).partial_fit(X, y)
    assert model.n_updates_ == plain.n_updates_
    assert model.score(*parts[-1]) > plain.score(*parts[-1])


def test_a_stream_goes_on_from_the_weights_that_a_converged_fit_answers_with():
    X, y = noisy_rows(np.random.default_rng(0), 100, np.array([[1, -1], [2, -2]]), 0)
    model = Perceptron().fit(X, y)
    coef = model.coef_.copy()
    assert model.converged_
    np.testing.assert_allclose(model.partial_fit(X[:1], y[:1]).coef_, coef)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("calls", [10, 500])
def test_a_missed_row_that_keeps_coming_is_corrected_at_little_cost(classes, calls):
    random = np.random.default_rng(0)
    y = random.integers(classes, size=4000)
    words = np.hstack(
        [
            random.integers(5000, size=(4000, 30)),
            y[:, None] * 400 + random.integers(800, size=(4000, 8)),
        ]
    )
    X = sparse.csr_array((np.full(words.size, 0.16), words.ravel(), np.arange(4001) * 38))
    model = Perceptron().fit(X[:2000], y[:2000])
    before = model.score(X[2000:], y[2000:])
    row = 2000 + np.flatnonzero(model.predict(X[2000:]) != y[2000:])[:1]
    for _ in range(calls):
        model.partial_fit(X[row], y[row])
    assert model.predict(X[row]) == y[row]
    assert model.score(X[2000:], y[2000:]) > before - 0.005


def test_a_damaged_watch_is_refused(tmp_path):
    Perceptron().partial_fit(np.eye(2), [0, 1]).save(tmp_path / "model")
    header, arrays = read_model(tmp_path / "model")
    for watch in (arrays["learner/watch"][:9], arrays["learner/watch"] * 0 - 1):
        write_model(tmp_path / "bad", header, arrays | {"learner/watch": watch})
        with pytest.raises(InputError, match="damaged"):
            load(tmp_path / "bad")
