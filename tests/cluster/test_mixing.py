"""The results of mixing, on threads: the same tasks as a cluster runs, without its delays."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import rosenblatt
import rosenblatt.dask
from rosenblatt import InputError, Perceptron
from rosenblatt.dask.arranging import arrange
from rosenblatt.dask.cluster import Cluster
from rosenblatt.dask.partitions import aligned
from rosenblatt.dask.shards import Shard
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.parameters import Rule

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
fit = rosenblatt.dask.fit


def noisy(rows, classes=3, width=12, seed=0):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, width))
    truth = np.random.default_rng(1).standard_normal((width, classes))
    return X, (X @ truth + random.standard_normal((rows, classes))).argmax(1)


def cut(X, sizes):
    chunks = (tuple(sizes), *((size,) for size in X.shape[1:]))
    return da.from_array(X, chunks, asarray=False)


def plain_mixing(parts, epochs, shrink):
    """The published algorithm, with branches weighted by rows. The last weight is the bias."""
    shared, total, count = np.zeros(parts[0][0].shape[1] + 1), 0, 0
    for _ in range(epochs):
        ends = []
        for X, y in parts:
            w = shared.copy()
            for x, label in zip(np.column_stack([X, np.ones(len(X))]), 2 * y - 1, strict=True):
                is_wrong = label * (w @ x) <= 0
                w[:-1] *= shrink
                w += is_wrong * label * x
                total, count = total + w, count + 1
            ends.append(w)
        shared = np.average(ends, axis=0, weights=[len(y) for _, y in parts])
    return shared, total / count


@pytest.mark.parametrize("average", [True, False])
@pytest.mark.parametrize("alpha", [0, 0.01])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_it_is_iterative_parameter_mixing(average, alpha, form):
    X, y = noisy(330, 2)
    sizes = [10, 20, 15] * 6 + [60]  # More than one task can combine.
    edges = np.cumsum(sizes)[:-1]
    parts = list(zip(np.split(X, edges), np.split(y, edges), strict=True))
    wanted = plain_mixing(parts, 4, 1 - alpha)[average]
    penalty = {"penalty": "l2", "alpha": alpha} if alpha else {}
    model = Perceptron(average=average, max_iter=4, tol=None, shuffle=False, **penalty)
    fit(model, cut(form(X), sizes), y, branches=19)
    np.testing.assert_allclose(np.append(model.coef_, model.intercept_), wanted, rtol=1e-9)
    assert (model.n_iter_, model.t_) == (4, 4 * 330 + 1)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"multiclass": "ovr", "margin": 2, "eta0": 0.5, "fit_intercept": False},
        {"penalty": "l1", "alpha": 0.01, "average": False},
        {"penalty": "elasticnet", "alpha": 0.001, "average": False},
        {"class_weight": "balanced"},
        {"class_weight": {0: 3, 2: 0.5}},
    ],
)
def test_one_branch_is_one_machine(parameters):
    X, y = noisy(600)
    weights = np.arange(600) % 3
    local = Perceptron(max_iter=3, tol=None, shuffle=False, **parameters)
    model = fit(clone(local), cut(X, [200] * 3), y, sample_weight=cut(weights, [600]), branches=1)
    local.fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(model.coef_, local.coef_, atol=1e-8)
    np.testing.assert_array_equal(model.mistakes_, local.mistakes_)


@pytest.mark.parametrize("parameters", [{}, {"early_stopping": True}])
def test_tiny_data_gets_exactly_the_local_model(parameters):
    X, y = noisy(300)
    model = fit(Perceptron(**parameters), cut(X, [100, 0, 200]), y)
    np.testing.assert_array_equal(model.coef_, Perceptron(**parameters).fit(X, y).coef_)


@pytest.mark.parametrize("classes", [2, 10])
@pytest.mark.parametrize("layout", ["even", "many", "unequal", "empty", "by label", "by feature"])
def test_accuracy_is_within_half_a_point(classes, layout):
    (X, y), test = noisy(64_000, classes), noisy(30_000, classes, seed=5)
    local = Perceptron().fit(X, y).score(*test)
    sizes = {
        "many": [500] * 128,
        "unequal": [1, 60_000, 9, 990, 3_000],
        "empty": [0, 32_000, 0, 0, 32_000, 0],
    }.get(layout, [4_000] * 16)
    order = {"by label": y.argsort(), "by feature": X[:, 0].argsort()}.get(layout, slice(None))
    assert fit(Perceptron(), cut(X[order], sizes), y[order]).score(*test) > local - 0.005


def test_dealing_keeps_every_row_and_evens_out_the_classes():
    numbers = np.arange(40_000)
    shards = [Shard(part[:, None] * 1.0, part // 10_000) for part in np.split(numbers, 40)]
    data = arrange(Cluster(), shards, LinearLearner(Rule(), 4, 1), seed=0, branches=40)
    assert len(data.shards) == 40
    assert sorted(np.concatenate([shard.rows[:, 0] for shard in data.shards])) == numbers.tolist()
    for shard in data.shards:
        np.testing.assert_array_equal(shard.targets, shard.rows[:, 0] // 10_000)
        assert np.abs(np.bincount(shard.targets) - 250).max() < 80


def test_well_mixed_rows_are_not_dealt():
    X, y = noisy(40_000)
    shards = [Shard(*part) for part in zip(np.split(X, 40), np.split(y, 40), strict=True)]
    data = arrange(Cluster(), shards, LinearLearner(Rule(), 3, 12), seed=0)
    assert all(kept is given for kept, given in zip(data.shards, shards, strict=True))


@given(*[st.lists(st.integers(0, 12), max_size=5)] * 2)
def test_labels_are_cut_where_the_rows_are(row_cuts, label_cuts):
    X, y = np.arange(12.0)[:, None], np.arange(12)
    sizes = [np.diff([0, *sorted(cuts), 12]).tolist() for cuts in (row_cuts, label_cuts)]
    for rows, labels in zip(*aligned(Cluster(), cut(X, sizes[0]), y=cut(y, sizes[1])), strict=True):
        assert rows[:, 0].tolist() == labels.tolist()


@pytest.mark.parametrize("parameters", [{}, {"penalty": "l2", "alpha": 1e-6}])
def test_separable_data_converges(parameters):
    X = noisy(2_000)[0]
    X = X[np.abs(X[:, 0] + X[:, 1]) > 0.3][:1_200]
    y = X[:, 0] + X[:, 1] > 0
    model = fit(Perceptron(tol=None, **parameters), cut(X, [300] * 4), y, branches=4)
    assert (model.converged_, model.mistakes_[-1], model.score(X, y)) == (True, 0, 1)


def test_early_stopping_holds_rows_out():
    X, y = noisy(4_000)
    model = Perceptron(early_stopping=True, validation_fraction=0.25)
    fit(model, cut(X, [1_000] * 4), y, branches=4)
    assert model.stop_reason_ == "early_stopping"
    assert model.t_ == 3_000 * model.n_iter_ + 1


def test_a_layer_and_its_balanced_weights():
    X = noisy(600)[0]
    Y = np.where(X[:, :3] > [0, 0.5, 1], 1, -1)
    local = Perceptron(max_iter=4, tol=None, shuffle=False, class_weight="balanced")
    model = fit(clone(local), cut(X, [300, 0, 300]), cut(Y, [600]), branches=1)
    np.testing.assert_allclose(model.coef_, local.fit(X, Y).coef_, atol=1e-8)
    np.testing.assert_array_equal(rosenblatt.dask.predict(model, cut(X, [600])), local.predict(X))


def test_warm_start_saving_and_going_on(tmp_path):
    X, y = noisy(600)
    local = Perceptron(max_iter=2, tol=None, shuffle=False, warm_start=True)
    model = clone(local)
    for _ in range(2):
        fit(model, cut(X, [300, 300]), y, branches=1)
        local.fit(X, y)
    model.save(tmp_path / "model")
    loaded = rosenblatt.load(tmp_path / "model").partial_fit(X, y)
    np.testing.assert_allclose(loaded.coef_, local.partial_fit(X, y).coef_, atol=1e-8)


def test_frames_keep_their_names_labels_and_index():
    X, y = noisy(900)
    frame = pd.DataFrame(X, index=np.arange(900) * 2).add_prefix("x")
    frame["kind"] = np.array(["ash", "elm", "oak"])[y]
    lazy = dd.from_pandas(frame, 9)
    lazy = lazy.map_partitions(
        lambda part: part[part.index >= 400]
    )  # Unknown lengths, and two empty partitions.
    rows, features = frame.iloc[200:, :-1], lazy.drop(columns="kind")
    model = fit(Perceptron(), features, lazy["kind"], branches=4)
    assert model.classes_.tolist() == ["ash", "elm", "oak"]
    assert model.feature_names_in_.tolist() == list(rows)
    predicted = rosenblatt.dask.predict(model, features).compute()
    assert predicted.index.equals(rows.index)
    assert predicted.tolist() == model.predict(rows).tolist()
    scores = rosenblatt.dask.decision_function(model, features).compute()
    np.testing.assert_array_equal(scores[["ash", "elm", "oak"]], model.decision_function(rows))
    with pytest.raises(ValueError, match="x0"):
        rosenblatt.dask.predict(model, features.drop(columns="x0"))


def test_blocks_of_the_sparse_package():
    coo = pytest.importorskip("sparse").COO
    X, y = noisy(200)
    X[X < 0] = 0
    blocks = cut(X, [100, 100]).map_blocks(coo.from_numpy, meta=coo.from_numpy(X[:0]))
    model = fit(Perceptron(max_iter=5), blocks, y)
    np.testing.assert_array_equal(model.coef_, Perceptron(max_iter=5).fit(X, y).coef_)
    np.testing.assert_array_equal(rosenblatt.dask.predict(model, blocks), model.predict(X))


def test_prediction_is_lazy():
    X, y = noisy(50, 2)
    model, calls = Perceptron().fit(X, y), []
    block = dask.delayed(lambda: calls.append(1) or X)()
    scores = rosenblatt.dask.decision_function(model, da.from_delayed(block, (np.nan, 12), float))
    assert not calls
    assert isinstance(model.predict(cut(X, [50])), da.Array)
    assert model.score(cut(X, [20, 30]), cut(y, [50])) == model.score(X, y)
    np.testing.assert_array_equal(scores.compute(), model.decision_function(X))
    with pytest.raises(NotFittedError):
        rosenblatt.dask.predict(Perceptron(), cut(X, [50]))


def test_verbose_reports_each_epoch(capsys):
    X, y = noisy(200)
    fit(Perceptron(max_iter=3, tol=None, verbose=1), cut(X, [100, 100]), y, branches=2)
    assert [line[:17] for line in capsys.readouterr().err.splitlines()] == [
        f"Training, epoch {k}" for k in (1, 2, 3)
    ]


def blocks(*arrays):
    lazy = [da.from_delayed(dask.delayed(a), (len(a), 2), float) for a in map(np.array, arrays)]
    return da.concatenate(lazy)


GOOD = [[0.0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.array(GOOD), [0, 1], "must be a Dask array or data frame"),
        (da.ones(2), [0, 1], "1 dimensions"),
        (blocks(GOOD), None, "needs y"),
        (blocks(GOOD), [0, 1, 1], "X has 2 rows and y has 3"),
        (blocks(GOOD), [1, 1], "only one class"),
        (da.ones((0, 2)), [], "no rows"),
        (blocks(GOOD, GOOD), [0, 1, 1, np.nan], "Partition 1 of y.*NaN in row 1"),
        (blocks(GOOD, GOOD), [0, 1, np.nan, "a"], "Partition 1 of y.*no label"),
        (blocks(GOOD, [[1.0, 2, 3]]), [0, 1, 1], "Partition 1 of X has 3 columns"),
        (blocks(GOOD, [["1", "tall"]]), [0, 1, 1], "Partition 1 of X.*row 0, column 1"),
        (blocks(GOOD, [[1, np.inf]]), [0, 1, 1], "Partition 1 of X.*infinity in row 0"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(InputError, match=message):
        fit(Perceptron(), X, y)


def test_other_estimators_are_refused():
    with pytest.raises(InputError, match=r"Only rosenblatt\.Perceptron"):
        fit(rosenblatt.PocketPerceptron(), blocks(GOOD), [0, 1])
