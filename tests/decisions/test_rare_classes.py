"""Ranking and probabilities beside logistic regression's, and rows that count unequally."""

import numpy as np
import polars as pl
import pytest
from decisions.test_measures import table
from scipy.sparse import eye
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score

import rosenblatt
from rosenblatt.errors import InputError


def weak(rows, offset, seed):
    """Correlated numbers and one uneven category, which say little about the label."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 5)) + random.normal(size=(rows, 1))
    kinds = random.choice(5, rows, p=[0.5, 0.25, 0.15, 0.06, 0.04])
    odds = X @ [0.4, -0.3, 0.2, 0, -0.1] + np.array([0, 0.5, -0.5, 1.5, 1])[kinds] + offset
    y = (odds + random.logistic(size=rows) > 0) * 1
    frame = pl.DataFrame(X).with_columns(kind=np.array([*"abcde"])[kinds], y=y)
    return frame, np.column_stack([X, np.eye(5)[kinds]]), y


@pytest.mark.parametrize("choices", [{}, {"estimator": "perceptron"}])
@pytest.mark.parametrize(("rows", "offset"), [(3000, 0), (8000, -2.5), (30_000, -5.5)])
def test_as_good_as_logistic_regression(rows, offset, choices):
    (known, X, y), (new, X_new, truth) = weak(rows, offset, 0), weak(60_000, offset, 1)
    model, theirs = rosenblatt.train(known, **choices), LogisticRegression().fit(X, y)
    ours, theirs = model.predict_proba(new), theirs.predict_proba(X_new)
    assert roc_auc_score(truth, ours[:, 1]) > roc_auc_score(truth, theirs[:, 1]) - 0.01
    assert log_loss(truth, ours) < 1.03 * log_loss(truth, theirs)
    assert (ours.argmax(axis=1) == model.predict(new)).all()
    top = ours[:, 1] > np.quantile(ours[:, 1], 0.9)
    assert ours[top, 1].mean() == pytest.approx(truth[top].mean(), rel=0.25)


@pytest.mark.parametrize("offset", [0, -3])
def test_as_good_on_a_thousand_noisy_categories(offset):
    random = np.random.default_rng(0)
    kinds = random.integers(1000, size=40_000)
    y = random.normal(size=1000)[kinds] / 2 + offset + random.logistic(size=len(kinds)) > 0
    data, X = pl.DataFrame({"kind": np.char.add("k", kinds.astype(str)), "y": y}), eye(1000).tocsr()
    ours = rosenblatt.train(data[:15_000]).predict_proba(data[15_000:])[:, 1]
    peer = LogisticRegression().fit(X[kinds[:15_000]], y[:15_000])
    theirs, truth = peer.predict_proba(X[kinds[15_000:]])[:, 1], y[15_000:]
    assert roc_auc_score(truth, ours) > roc_auc_score(truth, theirs) - 0.01
    assert log_loss(truth, ours) < 1.03 * log_loss(truth, theirs)


def test_the_less_likely_classes_get_their_true_chances():
    chances = np.array([[0.7, 0.2, 0.1], [0.05, 0.35, 0.6]])
    counts = (chances * 4000).astype(int).ravel()
    data = {"x": np.repeat([0, 0, 0, 1, 1, 1], counts), "y": np.repeat([0, 1, 2] * 2, counts)}
    model = rosenblatt.train(data, estimator="perceptron")
    np.testing.assert_allclose(model.predict_proba({"x": [0, 1]}), chances, atol=0.02)


def test_balanced_matches_logistic_regression_s():
    (known, X, y), (new, X_new, truth) = weak(8000, -4, 0), weak(40_000, -4, 1)
    model = rosenblatt.train(known, balanced=True)
    peer = LogisticRegression(class_weight="balanced").fit(X, y)
    expected = balanced_accuracy_score(truth, peer.predict(X_new))
    assert model.evaluate(new).balanced_accuracy > expected - 0.015
    assert np.abs(model.predict_proba(new) - peer.predict_proba(X_new)).mean() < 0.05
    resumed = rosenblatt.train(weak(4000, -4, 2)[0], resume=model).partial_fit(known)
    assert resumed.report["balanced"]
    assert resumed.evaluate(new).balanced_accuracy > expected - 0.03


@pytest.mark.parametrize("estimator", ["association", "pocket", "voted", "kernel"])
def test_balanced_finds_more_with_every_estimator(estimator):
    known, new = table(1500, -4), table(3000, -4, seed=1)
    plain, balanced = (
        rosenblatt.train(known, estimator=estimator, balanced=b) for b in (False, True)
    )
    assert balanced.evaluate(new).recall[1] > plain.evaluate(new).recall[1] + 0.1


def test_balanced_with_three_classes_and_with_a_layer():
    def data(seed):
        first, second = table(3000, -4, seed=seed), table(3000, 0, seed=seed)
        return first.with_columns(z=second["y"])

    for label, arrange in [
        (["y", "z"], lambda rows: rows),
        ("y", lambda rows: rows.with_columns(y=pl.col("y") + pl.col("z")).drop("z")),
    ]:
        known, new = arrange(data(0)), arrange(data(1))
        plain, balanced = (rosenblatt.train(known, label, balanced=b) for b in (False, True))
        gain = balanced.evaluate(new).balanced_accuracy - plain.evaluate(new).balanced_accuracy
        assert gain > 0.05


def test_a_weight_is_as_so_many_copies():
    counts = {"kind": [*"aabb"] * 50, "y": [0, 1] * 100, "n": [9, 1, 2, 6] * 50}
    model = rosenblatt.train(counts, weight="n")
    chances = model.predict_proba({"kind": ["a", "b"]})[:, 1]
    np.testing.assert_allclose(chances, [0.1, 0.75], atol=0.04)
    assert model.report["accuracy"] == pytest.approx(15 / 18)
    scaled = rosenblatt.train(counts | {"n": [n * 1024 for n in counts["n"]]}, weight=3)
    np.testing.assert_array_equal(scaled.predictor.coef, model.predictor.coef)


@pytest.mark.parametrize(
    ("weights", "choices", "message"),
    [
        ([1, -1, 1, 1], {}, "row 2, column 'w': a weight must be a number from 0"),
        ([1, 1, None, 1], {}, "row 3, column 'w'.* not an empty cell"),
        (["1", "1", "1", "many"], {}, "not 'many'"),
        ([0, 0, 0, 0], {}, "has the weight 0"),
        ([1, 1, 2, 2], {"label": "w"}, "is the label"),
        ([1, 1, 1, 1], {"weight": "v"}, "no column 'v'"),
        ([1, 1, 1, 1], {"weight": [1, 1, 1, 1]}, "names a column"),
        ([1, 1, 1, 1], {"estimator": "pocket"}, "not --weight"),
    ],
)
def test_bad_weights(weights, choices, message):
    with pytest.raises(InputError, match=message):
        rosenblatt.train(
            {"x": [1, 5, 8, 9], "w": weights, "y": [0, 0, 1, 1]}, **{"weight": "w"} | choices
        )
