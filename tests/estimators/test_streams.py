"""`partial_fit`, and saving a model between batches."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_loop import one_decimal_data
from scipy import sparse

from rosenblatt import InputError, Perceptron, load

ONE_EPOCH = {"shuffle": False, "tol": None, "max_iter": 1, "average": True}


def same(a, b):
    return a.coef_.tobytes() + a.intercept_.tobytes() == b.coef_.tobytes() + b.intercept_.tobytes()


def reloaded(model, folder):
    model.save(folder / "model")
    return load(folder / "model")


@given(
    sizes=st.lists(st.sampled_from([0, 1, 1, 1, 2, 7, 20]), min_size=1, max_size=12),
    classes=st.sampled_from([2, 4]),
    dtype=st.sampled_from([np.float32, np.float64]),
    settings=st.sampled_from(
        [{}, {"multiclass": "ovr", "margin": 0.2}, {"class_weight": {1: 3}, "eta0": 0.1}]
    ),
    random=st.randoms(use_true_random=False),
)
def test_any_split_gives_one_epoch_of_fit(
    sizes, classes, dtype, settings, random, tmp_path_factory
):
    X, y = one_decimal_data(len(sizes), sum(sizes) + 8, 5, classes, dtype)
    model, folder = (
        Perceptron(shuffle=False, average=True, **settings),
        tmp_path_factory.getbasetemp(),
    )
    for rows in np.split(np.arange(len(y)), np.cumsum([1, *sizes])):
        form = random.choice([np.asarray, np.asarray, sparse.csr_array])
        model.partial_fit(form(X[rows]), y[rows], classes=np.arange(classes))
        meanwhile = random.randrange(8)
        if meanwhile == 0:
            model = reloaded(model, folder)
        elif meanwhile == 1:
            model = pickle.loads(pickle.dumps(model))
        elif meanwhile == 2:
            assert model.coef_.dtype == dtype
    whole = Perceptron(**ONE_EPOCH, **settings).fit(X, y)
    np.testing.assert_array_equal(model.decision_function(X), whole.decision_function(X))
    assert same(model, whole)
    assert (model.t_, model.n_updates_) == (whole.t_, whole.n_updates_)


def test_a_penalty_and_a_layer_carry_across_batches_and_files(tmp_path):
    X, y = one_decimal_data(0, 90, 5, 2)
    penalty = {"penalty": "elasticnet", "alpha": 0.01}
    for targets, settings in [(y, penalty), (np.column_stack([y, 1 - y[::-1]]), {})]:
        model = Perceptron(shuffle=False, average=True, **settings)
        for rows in np.array_split(np.arange(90), 60):
            model.partial_fit(X[rows], targets[rows])
            model = model if rows[0] % 7 else reloaded(model, tmp_path)
        assert same(model, Perceptron(**ONE_EPOCH, **settings).fit(X, targets))


def test_twenty_averaged_passes_over_three_points(tmp_path):
    X, y = np.array([[3.0, 3], [4, 3], [1, 1]]), [1, 1, -1]
    by_row, by_file = (Perceptron(shuffle=False, average=True) for _ in range(2))
    for _ in range(20):
        by_file = reloaded(by_file.partial_fit(X, y), tmp_path)
        for k in range(3):
            by_row.partial_fit(X[k : k + 1], y[k : k + 1])
    for model in (by_row, by_file):
        assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[73 / 60] * 2], [-149 / 60])


@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
@pytest.mark.parametrize("arrival", ["abcd", "dcba", "bdac"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_classes_are_added_as_they_appear(multiclass, arrival, form):
    corners = dict(zip("abcd", np.eye(4) * 5, strict=True))
    model = Perceptron(multiclass=multiclass)
    for count in range(1, 5):
        labels = list(arrival[:count]) * 30
        X = form(np.array([corners[label] for label in labels]))
        for _ in range(3):
            model.partial_fit(X, labels)
        assert model.classes_.tolist() == sorted(arrival[:count])
        assert model.predict(X).tolist() == labels


def test_a_third_class_keeps_what_two_had_learned():
    X, y = one_decimal_data(0, 200, 5, 2)
    model = Perceptron().partial_fit(X, 2 * y)
    before = model.decision_function(X)
    model.partial_fit(X[:1], [0], classes=[0, 1, 2], sample_weight=[1e-30])
    after = model.decision_function(X)
    np.testing.assert_allclose(after[:, 2], -after[:, 0])
    np.testing.assert_allclose(after[:, 2], before, atol=0.02)


def test_empty_weightless_and_rejected_batches_change_nothing():
    X, y = one_decimal_data(0, 30, 5, 2, np.float32)
    assert not hasattr(Perceptron().partial_fit(X[:0], y[:0]), "coef_")
    model = Perceptron().partial_fit(X, y).partial_fit(X[:1], y[:1])
    before = pickle.dumps(model)
    model.partial_fit(X[:0], y[:0]).partial_fit([], []).partial_fit(X, y + 5, sample_weight=y * 0)
    for rows, labels, classes in [
        (np.full((1, 5), np.nan, np.float32), [0], None),
        (np.full((1, 5), np.nan), [7], None),  # It would add a class and change the type.
        (np.full((2, 5), 3e38, np.float32), [0, 1], None),
        (X[:1, 1:], [0], None),
        (X[:1], ["a"], None),
        (X[:1], [3], [0, 1]),
    ]:
        with pytest.raises(InputError):
            model.partial_fit(rows, labels, classes)
    assert pickle.dumps(model) == before


def test_batches_may_change_precision():
    X, y = one_decimal_data(0, 90, 5, 3)
    X, model = (X * 10).round(), Perceptron(shuffle=False, average=True)
    for rows, dtype in zip(np.split(np.arange(90), 3), ("f4", "f8", "f4"), strict=True):
        model.partial_fit(X[rows].astype(dtype), y[rows]).predict(X)
    assert same(model, Perceptron(**ONE_EPOCH).fit(X, y))


def test_weights_read_earlier_stay_and_weights_edited_are_used():
    X, y = one_decimal_data(0, 60, 5, 2)
    model = Perceptron(average=False, shuffle=False).partial_fit(X, y)
    held, values = model.coef_, model.coef_.copy()
    assert not np.array_equal(model.partial_fit(X[:30], y[:30]).coef_, values)
    np.testing.assert_array_equal(held, values)
    model.coef_[:], model.intercept_[:] = 0, 0
    np.testing.assert_array_equal(model.partial_fit(X, y).coef_, values)


def test_a_changed_parameter_takes_effect_at_the_next_row():
    model = Perceptron(average=False, fit_intercept=False).partial_fit(np.eye(3)[:1], [1], [0, 1])
    model.partial_fit(np.eye(3)[1:2], [1]).eta0 = 0.5
    assert model.partial_fit(np.eye(3)[2:], [1]).coef_.tolist() == [[1, 1, 0.5]]


def test_a_call_never_copies_a_large_model():
    X = sparse.random_array((9, 2**20), density=5e-5, format="csr", rng=0)
    model = Perceptron().partial_fit(X[:4], np.arange(4)).partial_fit(X[4:5], [0])
    model.predict(X[:1])
    tracemalloc.start()
    answers = model.partial_fit(X[5:], np.arange(4)).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000
    np.testing.assert_array_equal(answers, (X @ model.coef_.T + model.intercept_).argmax(axis=1))


@pytest.mark.parametrize("size", [1, 10])
def test_the_online_error_is_that_of_predicting_before_each_batch(size, tmp_path):
    X, y = one_decimal_data(0, 200, 5, 3)
    model, wrong = Perceptron().partial_fit(X[:size], y[:size]), []
    assert np.isnan(model.online_error_)
    for rows in np.split(np.arange(size, 200), 200 // size - 1):
        wrong.extend(model.predict(X[rows]) != y[rows])
        model.partial_fit(X[rows], y[rows])
    assert model.online_error_ == reloaded(model, tmp_path).online_error_ == np.mean(wrong)


@pytest.mark.parametrize("change", ["densify", "sparsify"])
def test_load_gives_back_what_was_saved(change, tmp_path):
    X, y = one_decimal_data(0, 12, 30, 3)
    frame, labels = pd.DataFrame(X).add_prefix("列"), np.array(["a", "b", "c"])[y]
    model = Perceptron(class_weight={"a": 2}, random_state=np.random.RandomState(3), margin=0.5)
    getattr(model.fit(frame, labels), change)()
    back = reloaded(model, tmp_path)
    assert back.random_state.randint(10**9) == model.random_state.randint(10**9)
    assert back.get_params() | {"random_state": 0} == model.get_params() | {"random_state": 0}
    assert type(back.coef_) is type(model.coef_)
    np.testing.assert_array_equal(back.decision_function(frame), model.decision_function(frame))
    for name in vars(model.densify()):
        if name.endswith("_"):
            np.testing.assert_array_equal(getattr(back.densify(), name), getattr(model, name))


def test_tuple_labels_come_back_as_tuples(tmp_path):
    labels = pd.Series([("a", (1, 2)), ("b", (3, 4))])
    model = reloaded(Perceptron().fit(np.eye(2), labels), tmp_path)
    assert model.predict(np.eye(2)).tolist() == labels.tolist()


def test_a_long_unsorted_sparse_batch_full_of_ties():
    """It is learned on a copy of the state, which needs its own room to sort a row."""
    X, y = one_decimal_data(0, 20_000, 9, 2)
    flipped = sparse.csr_array(X[:, ::-1])
    rows = sparse.csr_array((flipped.data, 8 - flipped.indices, flipped.indptr), X.shape)
    model = Perceptron(shuffle=False).partial_fit(rows[:10], y[:10]).partial_fit(rows[10:], y[10:])
    assert same(model, Perceptron(shuffle=False).partial_fit(X, y))
