"""Predicting and scoring on Dask collections."""

from typing import Any

import numpy as np

from rosenblatt.dask.cluster import Cluster, itself
from rosenblatt.dask.lazy_answers import as_block, lazily, naming
from rosenblatt.dask.mixed_epochs import added
from rosenblatt.dask.partitions import aligned
from rosenblatt.errors import InputError
from rosenblatt.estimators.base import Classifier
from rosenblatt.estimators.fit_inputs import read_row_weights


def predict(estimator: Classifier, X: Any) -> Any:
    """Each row's class, not yet computed: a Dask array, or for a frame a series with its index."""
    return lazily(estimator, "predict", X)


def decision_function(estimator: Classifier, X: Any) -> Any:
    """Each row's scores, not yet computed: a Dask array, or for a frame a series or frame."""
    return lazily(estimator, "decision_function", X)


def score(
    estimator: Classifier, X: Any, y: Any, sample_weight: Any = None, *, client: Any = None
) -> float:
    """The accuracy. Only counts leave the workers."""
    estimator.fitted_model()
    cluster = Cluster.current(client)
    with cluster.explaining_failures():
        model = cluster.submit(itself, estimator)
        columns = zip(*aligned(cluster, X, y=y, sample_weight=sample_weight), strict=True)
        calls = [(model, number, *parts) for number, parts in enumerate(columns)]
        right, total = cluster.total(added, _weight_right, calls)
    if not total:
        raise InputError("There are no rows to score.")
    return float(right / total)


def _weight_right(estimator: Classifier, number: int, X: Any, y: Any, weights: Any) -> np.ndarray:
    if not X.shape[0]:
        return np.zeros(2)
    with naming(number):
        weights = read_row_weights(weights, X.shape[0])
        total = X.shape[0] if weights is None else weights.sum()
        accuracy = estimator.score(as_block(X), as_block(y), weights) if total else 0
    return np.array([accuracy * total, total])
