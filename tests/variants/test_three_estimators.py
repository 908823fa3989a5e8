"""What the pocket, voted and kernel estimators have in common."""

import doctest
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from noisy_data import noisy_rows
from plain_loop import one_decimal_data
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from rosenblatt import InputError, KernelPerceptron, PocketPerceptron, VotedPerceptron, load
from rosenblatt.engine.epochs import describe
from rosenblatt.files.model_file import read_model, write_model

THREE = [PocketPerceptron(), VotedPerceptron(), KernelPerceptron()]
OTHER_KERNELS = [KernelPerceptron(kernel=name) for name in ("linear", "poly", "precomputed")]


@pytest.fixture(params=[*THREE, *OTHER_KERNELS[:2]], ids=repr)
def model(request):
    return clone(request.param).set_params(max_iter=5)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([*THREE, KernelPerceptron(kernel="precomputed")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", THREE, ids=repr)
def test_column_names_and_the_docstring_example(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
    failed, tried = doctest.testmod(sys.modules[estimator.__module__])
    assert tried
    assert not failed


@pytest.mark.parametrize("classes", [2, 5])
def test_dense_and_untidy_sparse_rows_give_the_same_model(model, classes):
    X, y = one_decimal_data(0, 400, 9, classes)
    tidy = sparse.csr_array(X[:, ::-1])
    parts = np.repeat(tidy.data / 2, 2), np.repeat(8 - tidy.indices, 2), 2 * tidy.indptr
    untidy = sparse.csr_array(parts, X.shape)
    before = untidy.indices.copy()
    one, other = clone(model).fit(X, y), model.fit(untidy, y)
    assert np.array_equal(one.decision_function(X), other.decision_function(X))
    assert np.array_equal(one.predict(X), other.predict(sparse.csr_array(X)))
    assert np.array_equal(untidy.indices, before)


def test_threads_change_nothing(model):
    X, y = noisy_rows(6000, 8, 3)
    one, two = (clone(model).set_params(n_jobs=n, max_iter=2).fit(X, y) for n in (1, 2))
    assert np.array_equal(one.decision_function(X), two.decision_function(X))


@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("estimator", [*THREE, *OTHER_KERNELS], ids=repr)
def test_saves_and_loads(estimator, form, tmp_path):
    X, y = noisy_rows(60, 60, 3)
    X, y = form(X @ X.T), np.array(["a", "b", "c"])[y]
    model = clone(estimator).set_params(max_iter=5, class_weight={"a": 2}).fit(X, y)
    model.save(tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        assert np.array_equal(copy.decision_function(X), model.decision_function(X))
        for name in dir(model):
            if name.endswith("_") and name[0] != "_" and hasattr(model, name):
                ours, theirs = getattr(model, name), getattr(copy, name)
                assert not np.sum(ours != theirs), name


@pytest.mark.parametrize("estimator", [*THREE[1:], *OTHER_KERNELS], ids=repr)
def test_damaged_arrays_are_refused(estimator, tmp_path):
    X, y = noisy_rows(30, 30, 3)
    clone(estimator).fit(sparse.csr_array(X @ X.T), y).save(path := tmp_path / "model")
    header, arrays = read_model(path)
    for name, array in arrays.items():
        if name.startswith("learner/") and array.size > 1:
            for spoilt in (array[:-1], np.full_like(array, np.nan if array.dtype == float else -1)):
                write_model(path, header, arrays | {name: spoilt})
                with pytest.raises(InputError, match="damaged"):
                    load(path)


def test_a_failed_or_interrupted_fit_leaves_the_model(model, monkeypatch):
    X, y = noisy_rows(100, 3, 3)
    before = pickle.dumps(model.set_params(verbose=1).fit(X, y))
    with pytest.raises(InputError, match=r"NaN in row 1, column 0 \('a'\)"):
        model.fit(pd.DataFrame({"a": [1, np.nan, 2]}), [0, 1, 0])

    def interrupt(mistakes):
        raise KeyboardInterrupt

    monkeypatch.setattr(describe, "__code__", interrupt.__code__)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:, :2], y > 0)
    assert pickle.dumps(model) == before


def test_nan_is_refused_even_in_a_column_that_the_model_never_saw(model):
    X, y = noisy_rows(50, 3)
    X[:, 2] = 0
    with pytest.raises(InputError, match="NaN in row 1, column 2"):
        model.fit(sparse.csr_array(X), y).predict(sparse.csr_array([[0, 0, 0], [0, 0, np.nan]]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_nothing_to_learn_and_nothing_to_predict(model, form):
    X, y = form(np.zeros((4, 2))), [0, 1, 0, 1]
    assert model.fit(X, y).predict(X[:0]).shape == (0,)
    assert pickle.loads(pickle.dumps(model)).predict(X).tolist() == model.predict(X).tolist()


def test_the_model_shares_no_memory_with_the_data(model):
    X, y = noisy_rows(50, 3)
    new = X.copy()
    before = model.fit(X, y).decision_function(new)
    X[:] = 0
    assert np.array_equal(model.decision_function(new), before)


@pytest.mark.parametrize("estimator", THREE, ids=repr)
def test_every_parameter_is_checked(estimator):
    for name in estimator.get_params():
        with pytest.raises(InputError, match=name):
            clone(estimator).set_params(**{name: "nonsense"}).fit([[0], [1]], [0, 1])
