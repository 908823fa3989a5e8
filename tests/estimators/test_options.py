"""Each parameter does what scikit-learn's does, or what the docs say instead."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from plain_loop import one_decimal_data
from scipy import sparse
from sklearn import linear_model
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale

from rosenblatt import Perceptron

IN_ORDER = {"shuffle": False, "tol": None, "max_iter": 3}
PLAIN = {"average": False, "multiclass": "ovr", **IN_ORDER}


def noisy(rows=300, classes=2, width=8):
    return make_classification(
        rows, width, n_informative=5, n_classes=classes, flip_y=0.2, random_state=0
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {"penalty": "l2", "alpha": 0.01},
        {"penalty": "l2", "alpha": 0.5},
        {"penalty": "l2", "alpha": 2.0},
        {"penalty": "l1", "alpha": 0.02},
        {"penalty": "elasticnet", "alpha": 0.01, "l1_ratio": 0.6, "eta0": 0.5},
        {"class_weight": "balanced"},
        {"class_weight": {0: 0.3, 1: 2}},
        {"fit_intercept": False},
    ],
    ids=str,
)
def test_penalties_and_weights_agree_with_scikit_learn(settings, classes):
    X, y = noisy(classes=classes)
    units = 1 if classes == 2 else classes
    weights = np.random.default_rng(0).random(len(y)) + 0.1
    ours, theirs = (
        model.fit(X, y, np.ones((units, 8)), np.zeros(units), sample_weight=weights)
        for model in (
            Perceptron(**PLAIN, **settings),
            linear_model.Perceptron(**IN_ORDER, **settings),
        )
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-8)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-8)


@pytest.mark.parametrize(("penalty", "alpha"), [("l2", 0.3), ("elasticnet", 0.01)])
def test_the_average_under_a_penalty_is_the_mean_after_every_row(penalty, alpha):
    X, y = noisy(200)
    last, history = Perceptron(average=False, penalty=penalty, alpha=alpha), []
    for k in range(len(y)):
        history.append(last.partial_fit(X[k : k + 1], y[k : k + 1], classes=[0, 1]).coef_)
    mean = Perceptron(penalty=penalty, alpha=alpha, **IN_ORDER | {"max_iter": 1}).fit(X, y)
    np.testing.assert_allclose(mean.coef_, np.mean(history, axis=0) * (last.coef_ != 0), atol=1e-6)


def test_l1_leaves_the_default_model_sparse():
    X, y = noisy(2000, width=100)
    assert (Perceptron(penalty="l1", alpha=0.02, **IN_ORDER).fit(X, y).coef_ == 0).mean() > 0.3


def test_converged_under_a_penalty_means_every_row_is_right():
    X, y = load_breast_cancer(return_X_y=True)
    X, y = scale(X)[:80], y[:80]
    model = Perceptron(penalty="l2", alpha=1e-3).fit(X, y)
    assert model.converged_
    assert model.score(X, y) == 1


def test_rows_of_zero_weight_are_as_good_as_absent():
    X, y = noisy()
    kept = np.arange(len(y)) % 3 > 0
    weighted = Perceptron(**IN_ORDER).fit(X, y, sample_weight=kept)
    np.testing.assert_array_equal(
        weighted.coef_, Perceptron(**IN_ORDER).fit(X[kept], y[kept]).coef_
    )


def test_a_joint_class_weight_is_a_weight_on_that_class_s_rows():
    X, y = noisy(classes=3)
    by_class = Perceptron(class_weight={2: 3}, **IN_ORDER).fit(X, y)
    by_row = Perceptron(**IN_ORDER).fit(X, y, sample_weight=np.where(y == 2, 3, 1))
    np.testing.assert_array_equal(by_class.coef_, by_row.coef_)


def test_warm_start_goes_on_from_the_model():
    X, y = noisy(classes=3)
    warm = Perceptron(warm_start=True, **PLAIN).fit(X, y).fit(X, y)
    np.testing.assert_array_equal(warm.coef_, Perceptron(**PLAIN | {"max_iter": 6}).fit(X, y).coef_)
    with pytest.raises(ValueError, match="same classes"):
        warm.fit(X, y + 1)


def test_early_stopping_holds_rows_out():
    X, y = noisy(1000)
    model = Perceptron(early_stopping=True, validation_fraction=0.2).fit(X, y)
    assert model.stop_reason_ == "early_stopping"
    assert model.t_ == 800 * model.n_iter_ + 1
    assert 5 < model.n_iter_ < 30


def test_a_hopeless_large_run_ends_on_a_plateau_unless_tol_is_none():
    X, y = noisy(50_000)
    model = Perceptron().fit(X, y)
    assert (model.stop_reason_, model.converged_) == ("plateau", False)
    assert model.n_iter_ == len(model.mistakes_) < 30
    assert model.score(X, y) > Perceptron(average=False).fit(X, y).score(X, y)
    assert Perceptron(tol=None, max_iter=40).fit(X, y).n_iter_ == 40


def test_warns_only_if_more_epochs_were_still_helping(recwarn):
    X, y = noisy()
    assert Perceptron(tol=None, max_iter=20).fit(X, y).stop_reason_ == "max_iter"
    assert Perceptron().fit(X, y).stop_reason_ == "plateau"
    assert not recwarn
    with pytest.warns(ConvergenceWarning):
        Perceptron(max_iter=2).fit(X, y)


def test_verbose_draws_on_standard_error(capsys):
    Perceptron(verbose=1, **IN_ORDER).fit(*noisy())
    printed = capsys.readouterr()
    assert "epoch 3" in printed.err
    assert not printed.out


@pytest.mark.parametrize("off", [0, -1])
def test_a_layer_answers_as_y_was_written_and_keeps_each_separator(off):
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    nand, xor = [1, 1, 1, off], [off, 1, 1, off]
    model = Perceptron().fit(X, np.column_stack([nand, xor]))
    assert not model.converged_
    assert model.predict(X)[:, 0].tolist() == nand
    assert (model.coef_[0] % 1 == 0).all()


def test_every_kind_of_input_gives_the_same_model(tmp_path):
    X = np.random.default_rng(0).integers(0, 2, (300, 20))
    y = noisy(classes=3)[1]
    expected = Perceptron(**IN_ORDER).fit(X.astype(float), y)
    np.save(tmp_path / "X.npy", X.astype(float))
    mixed = pd.DataFrame(X).astype({0: bool, 1: "Int8", 2: float})
    for form in [
        *(X.astype(kind) for kind in (bool, np.uint8, np.float16, ">f8", object)),
        X.tolist(),
        np.repeat(X.astype(float), 2, axis=1)[:, ::2],
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        mixed,
        pd.DataFrame(X).astype(pd.SparseDtype(int, 0)),
        pl.DataFrame(X),
        *(kind(X) for kind in (sparse.coo_array, sparse.lil_matrix, sparse.bsr_array)),
    ]:
        model = Perceptron(**IN_ORDER).fit(form, y)
        np.testing.assert_array_equal(model.coef_, expected.coef_)
        np.testing.assert_array_equal(model.predict(form), expected.predict(X))


def test_every_kind_of_label_gives_the_same_model():
    X, y = noisy(classes=3)
    expected = Perceptron(**IN_ORDER).fit(X, y)
    words = np.array(["ant", "bee", "cat"])[y]
    for labels in [
        *(y * 10**12 - 5, y - 1.0, y.astype(np.uint8), y.astype(object), y.astype("M8[D]")),
        *(words, words.tolist(), words.astype("S"), words.astype(object)),
        *(pd.Series(words), pd.Series(words, dtype="category"), pd.Series(y, dtype="category")),
        *(pl.Series(words), pl.Series(words, dtype=pl.Categorical), pl.Series(y)),
    ]:
        model = Perceptron(**IN_ORDER).fit(X, labels)
        np.testing.assert_array_equal(model.coef_, expected.coef_)
        assert model.classes_[y].tolist() == np.asarray(labels).tolist()


def test_predictions_follow_weights_that_were_edited_set_or_sparsified():
    X, y = one_decimal_data(0, 100, 300, 3)
    model = Perceptron(**IN_ORDER).fit(X, y)
    model.coef_[:, 5:] = 0
    expected = X @ model.coef_.T + model.intercept_
    bare = Perceptron()
    bare.coef_, bare.intercept_, bare.classes_ = model.coef_, model.intercept_, model.classes_
    np.testing.assert_allclose(bare.decision_function(X), expected)
    for change in (model.densify, model.sparsify, model.densify):
        change()
        for rows in (X, sparse.csr_array(X), sparse.csr_array(X[:1]), X.astype(np.float32)):
            scores = model.decision_function(rows)
            np.testing.assert_allclose(scores, expected[: len(scores)], atol=1e-6)
        empty = model.decision_function(sparse.csr_array((1, 300)))
        np.testing.assert_array_equal(empty[0], model.intercept_)


@pytest.mark.parametrize("classes", [2, 5])
def test_threads_change_nothing_in_a_large_sparse_model(classes):
    X = sparse.random_array((9000, 500_000), density=4e-5, format="csr", rng=0)
    y = np.arange(9000) % classes
    streamed = Perceptron(shuffle=False)
    for start in [*range(0, 9000, 1000)] * 2:
        streamed.partial_fit(X[start : start + 1000], y[start : start + 1000])
    for jobs in (1, 2):
        model = Perceptron(average=True, n_jobs=jobs, **IN_ORDER | {"max_iter": 2}).fit(X, y)
        np.testing.assert_array_equal(model.coef_, streamed.coef_)


def test_large_predictions_match_matrix_multiplication():
    X, y = noisy(30_000, classes=7, width=50)
    model = Perceptron(n_jobs=2, **IN_ORDER).fit(X, y)
    for form in (np.asarray, np.asfortranarray, sparse.csr_array):
        expected = X @ model.coef_.T + model.intercept_
        np.testing.assert_allclose(model.decision_function(form(X)), expected, atol=1e-9)
