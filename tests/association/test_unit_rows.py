"""The engine's rows of units, against the matrix of ones that they stand for."""

import numpy as np
import pytest
from scipy import sparse

from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.parameters import Rule
from rosenblatt.engine.unit_layer import UnitLayer


def layer_and_rows(count, is_sparse, groups=32):
    random = np.random.default_rng(count)
    numbers = random.integers(-3, 4, (count, 5)).astype(np.float32)
    linear = np.hstack([numbers, random.integers(2, size=(count, 6))]).astype(np.float32)
    numbers[random.random(numbers.shape) < 0.1] = np.nan
    columns = random.integers(11 if is_sparse else 5, size=(groups, 8), dtype=np.int32)
    thresholds = random.choice([-np.inf, -1, 0, 0.5, 2], (groups, 8)).astype(np.float32)
    values = np.hstack([numbers, linear[:, 5:]])
    fired = ((values[:, columns] > thresholds) << np.arange(8)).sum(axis=2)
    layer = UnitLayer(columns, thresholds, 5, 0.3)
    return layer.matrix(numbers, sparse.csr_array(linear) if is_sparse else linear), fired, linear


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("count", [1, 31, 32, 33, 500])
def test_the_unit_that_fires_spells_the_answers(count, is_sparse):
    rows, fired, _ = layer_and_rows(count, is_sparse)
    assert np.array_equal(rows.fired, fired)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(("classes", "count"), [(2, 300), (3, 300), (19, 300), (2, 20_000)])
def test_learning_is_that_of_the_matrix_of_ones(classes, count, is_sparse):
    rows, fired, linear = layer_and_rows(count, is_sparse)
    columns = (fired + 256 * np.arange(32)).ravel()
    ones = sparse.csr_array(
        (np.full(fired.size, 0.3), columns, np.arange(count + 1) * 32), (count, 8192)
    )
    spelt = sparse.hstack([ones, sparse.csr_array(linear)], "csr").astype(np.float32)
    spelt.indices, spelt.indptr = spelt.indices.astype(np.int32), spelt.indptr.astype(np.int32)
    assert (rows.tocsr() != spelt).nnz == 0
    random = np.random.default_rng(0)
    y, weights = random.integers(classes, size=count), random.random(count)
    models = []
    for X in (rows, spelt):
        learner = LinearLearner(Rule(margin=9, average=True), classes, X.shape[1], np.float32)
        assert all(learner.learn(X, y, weights, seed=1) for _ in range(2))
        models.append(learner.predictor())
    ours, plain = models
    assert np.array_equal(ours.coef, plain.coef)
    assert np.array_equal(ours.predict(rows), plain.predict(spelt))
    np.testing.assert_allclose(ours.scores(rows), spelt @ ours.coef.T + ours.intercept, atol=1e-2)
