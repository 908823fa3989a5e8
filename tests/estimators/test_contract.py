"""Perceptron as a scikit-learn estimator."""

import doctest
import inspect
import pickle

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from rosenblatt import Perceptron
from rosenblatt.estimators import perceptron

REASON = "a weight scales one step, while a repeated row can take several"
NOT_EQUIVALENT = {
    "check_sample_weight_equivalence_on_dense_data": REASON,
    "check_sample_weight_equivalence_on_sparse_data": REASON,
}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([Perceptron()], expected_failed_checks=lambda _: NOT_EQUIVALENT)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("Perceptron", Perceptron())


def test_has_every_parameter_method_and_attribute_of_scikit_learns():
    X, y = load_wine(return_X_y=True, as_frame=True)
    ours, theirs = Perceptron().fit(X, y), linear_model.Perceptron().fit(X, y)
    assert theirs.get_params().items() <= ours.get_params().items()
    for name in dir(theirs):
        is_method = inspect.ismethod(getattr(theirs, name, None))
        if not name.startswith("_") and (is_method or name.endswith("_")):
            assert hasattr(ours, name), name
    assert ours.t_ == ours.n_iter_ * len(X) + 1


def test_works_in_a_search_over_a_pipeline_and_calibrated():
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), Perceptron())
    search = GridSearchCV(pipeline, {"perceptron__margin": [0, 13]}).fit(X, y)
    assert search.best_score_ > 0.95
    calibrated = pickle.loads(pickle.dumps(CalibratedClassifierCV(pipeline).fit(X, y)))
    assert np.mean(calibrated.predict_proba(X).argmax(axis=1) == y) > 0.98


def test_the_docstring_example_runs():
    assert doctest.testmod(perceptron) == (0, 3)
