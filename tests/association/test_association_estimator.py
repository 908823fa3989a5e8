"""AssociationPerceptron."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from association.curved_data import checkers
from scipy import sparse
from sklearn.datasets import load_digits, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import rosenblatt
from rosenblatt import AssociationPerceptron, InputError

REASON = "a weight scales one step, while a repeated row can take several"
NOT_EQUIVALENT = {
    "check_sample_weight_equivalence_on_dense_data": REASON,
    "check_sample_weight_equivalence_on_sparse_data": REASON,
}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [AssociationPerceptron(n_groups=32)], expected_failed_checks=lambda _: NOT_EQUIVALENT
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("AssociationPerceptron", AssociationPerceptron())


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("bits", [2, 3, 4])
def test_parity(bits, seed):
    X = np.arange(1 << bits)[:, None] >> np.arange(bits) & 1
    y = X.sum(axis=1) % 2
    assert AssociationPerceptron(random_state=seed).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("classes", [2, 5])
def test_sharp_bands_among_idle_columns(classes):
    X, y = checkers(6000, classes, columns=30)
    model = AssociationPerceptron().fit(X[:4000], y[:4000])
    assert model.score(X[4000:], y[4000:]) > 0.98
    assert set(model.feature_importances_.argsort()[-2:]) == {0, 1}
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_digits():
    X, y = load_digits(return_X_y=True)
    assert AssociationPerceptron().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.96


def test_a_flat_boundary_is_not_lost():
    random = np.random.default_rng(0)
    X = random.normal(size=(24_000, 40))
    y = X @ random.normal(size=40) + random.logistic(size=len(X)) > 0
    ours, flat = (
        m.fit(X[:4000], y[:4000]) for m in (AssociationPerceptron(), LogisticRegression())
    )
    assert ours.score(X[4000:], y[4000:]) > flat.score(X[4000:], y[4000:]) - 0.007


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1.7e9), (-1e3, 5)])
def test_no_scaling_is_needed(scale, shift):
    X, y = make_circles(1000, noise=0.05, factor=0.5, random_state=0)
    X = X * scale + shift
    X[3] = 1e300
    assert AssociationPerceptron().fit(X[:700], y[:700]).score(X[700:], y[700:]) > 0.98


def test_being_missing_is_a_test():
    random = np.random.default_rng(0)
    X, gone = random.normal(size=(2000, 3)), random.random(2000) < 0.3
    y = gone ^ (X[:, 1] > 0)
    X[gone, 0], X[:, 2] = np.nan, np.nan
    assert AssociationPerceptron().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.98


def test_every_form_of_x_gives_one_model():
    X, y = checkers(500)
    X = np.rint(X * 9)
    forms = X, X.astype(np.float32), X.astype(int), np.asfortranarray(X), sparse.csc_array(X)
    first, *others = (AssociationPerceptron().fit(f, y).decision_function(f) for f in forms)
    assert all(np.array_equal(first, other) for other in others)


def weights_of(classes, rows=40_000, **options):
    X, y = checkers(rows, classes, columns=12)
    y[::7] = 0
    model = AssociationPerceptron(n_groups=32, **options).fit(X, y)
    return model.fitted_model().predictor.coef


@pytest.mark.parametrize("classes", [2, 3])
def test_the_model_follows_the_seed_and_not_the_threads(classes):
    one = weights_of(classes, n_jobs=1)
    assert np.array_equal(one, weights_of(classes, n_jobs=3))
    assert not np.array_equal(one, weights_of(classes, random_state=1))


def test_the_model_is_the_same_on_a_plain_cpu(tmp_path):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    environment = os.environ | plain | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, __file__, tmp_path / "w.npy"], env=environment, check=True)
    assert np.array_equal(np.load(tmp_path / "w.npy"), weights_of(3, 2000))


def test_weights():
    X, y = checkers(4000)
    wrong = np.where(np.arange(4000) % 3 > 0, 1 - y, y)
    for light in (0, 1e-3):
        model = AssociationPerceptron().fit(X, wrong, sample_weight=np.where(wrong == y, 1, light))
        assert model.score(X, y) > 0.97
    rare = np.random.default_rng(0).random(4000) < 0.25 * y * (X[:, 2] > 0.5)
    plain, balanced = (
        AssociationPerceptron(class_weight=given).fit(X[:3000], rare[:3000]).predict(X[3000:])
        for given in (None, "balanced")
    )
    assert recall_score(rare[3000:], balanced) > recall_score(rare[3000:], plain) + 0.3


def test_a_stream_gains_from_each_batch_and_takes_new_classes():
    X, y = checkers(9000, 3)
    first = np.flatnonzero(y[:1500] < 2)
    model = AssociationPerceptron().partial_fit(X[first], y[first])
    for start in range(1500, 8000, 500):
        model.partial_fit(X[start : start + 500], y[start : start + 500])
    model.partial_fit(X[:1], y[:1])
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.score(X[8000:], y[8000:]) > 0.9


@pytest.mark.parametrize("classes", [2, 3])
def test_a_saved_model_answers_and_goes_on_alike(tmp_path, classes):
    X, y = checkers(600, classes)
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = AssociationPerceptron(n_groups=48).fit(frame[:500], y[:500])
    model.save(tmp_path / "model")
    twins = [model, rosenblatt.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    assert twins[1].get_params() == model.get_params()
    assert twins[1].feature_names_in_.tolist() == list("abcd")
    first, *others = (m.partial_fit(frame[500:], y[500:]).decision_function(frame) for m in twins)
    assert all(np.array_equal(first, other) for other in others)


def test_the_commands_read_its_file(tmp_path, command):
    X, y = checkers(300)
    X[::9, 2] = np.nan
    frame, path = pd.DataFrame(X, columns=list("abcd")), tmp_path / "model"
    (model := AssociationPerceptron().fit(frame, y)).save(path)
    frame[list("dcba")].to_csv(tmp_path / "rows.csv", index=False)
    answers = command("predict", path, tmp_path / "rows.csv").stdout.split()[-300:]
    assert answers == list(map(str, model.predict(frame)))
    assert " and b " in command("inspect", path).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_groups": 100}, "multiple of 16"),
        ({"max_iter": 0}, "max_iter"),
        ({"margin": -1}, "margin"),
    ],
)
def test_wrong_parameters(options, message):
    with pytest.raises(InputError, match=message):
        AssociationPerceptron(**options).fit(*checkers(50))


def test_a_refusal_names_the_place_and_changes_nothing():
    X, y = checkers(40_000)
    model = AssociationPerceptron().fit(X[:100], y[:100])
    before = model.decision_function(X[:100])
    X[39_000, 2] = np.inf
    for call in (model.fit, model.partial_fit, model.score):
        with pytest.raises(InputError, match="infinity in row 39000, column 2"):
            call(X, y)
    with pytest.raises(InputError, match="use Perceptron"):
        model.fit(sparse.eye_array(20_000), y[:20_000])
    assert np.array_equal(model.decision_function(X[:100]), before)


if __name__ == "__main__":
    np.save(sys.argv[1], weights_of(3, 2000))
