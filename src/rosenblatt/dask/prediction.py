"""Lazy prediction: each partition is answered where it is, when the result is computed."""

from typing import Any

import dask
import dask.array as da
import numpy as np
from sklearn.utils.validation import check_is_fitted

from rosenblatt.dask.cluster import Cluster
from rosenblatt.dask.epochs import added
from rosenblatt.dask.partitions import aligned, as_block, in_whole_rows, naming
from rosenblatt.errors import InputError
from rosenblatt.estimators.base import Classifier
from rosenblatt.estimators.inputs import read_row_weights


def predict(estimator: Classifier, X: Any) -> Any:
    """Each row's class, not yet computed: a Dask array, or for a frame a series with its index."""
    return _lazily(estimator, "predict", X)


def decision_function(estimator: Classifier, X: Any) -> Any:
    """Each row's scores, not yet computed: a Dask array, or for a frame a series or frame."""
    return _lazily(estimator, "decision_function", X)


def score(
    estimator: Classifier, X: Any, y: Any, sample_weight: Any = None, *, client: Any = None
) -> float:
    """The accuracy. Only counts leave the workers."""
    check_is_fitted(estimator)
    cluster = Cluster.current(client)
    with cluster.explaining_failures():
        model = cluster.submit(_itself, estimator)
        columns = zip(*aligned(cluster, X, y=y, sample_weight=sample_weight), strict=True)
        calls = [(model, number, *parts) for number, parts in enumerate(columns)]
        right, total = cluster.total(added, _weight_right, calls)
    if not total:
        raise InputError("There are no rows to score.")
    return float(right / total)


def _lazily(estimator: Classifier, method: str, X: Any) -> Any:
    check_is_fitted(estimator)
    X = in_whole_rows(X)
    is_frame = hasattr(X, "columns")
    # One row of zeros shows the answer's form, and finds a wrong column before anything is run.
    width = X.shape[1] if X.shape[1] == X.shape[1] else estimator.n_features_in_
    probe: Any = np.zeros((1, width), np.float32 if _is_float32(X) else np.float64)
    if is_frame:
        import pandas as pd

        probe = pd.DataFrame(probe, columns=X.columns)
    blank = getattr(estimator, method)(probe)[:0]
    model = dask.delayed(estimator, traverse=False)  # Sent once, however many partitions use it.
    if is_frame:
        from dask.dataframe.utils import make_meta

        meta = _labelled(blank, make_meta(X).index, estimator, method)
        return X.map_partitions(_answer_frame, model, method, blank, meta=meta)
    axes = {"drop_axis": 1} if blank.ndim == 1 else {"chunks": (X.chunks[0], blank.shape[1:])}
    return da.map_blocks(_answer_block, X, model, method, [blank], meta=blank, **axes)


def _is_float32(X: Any) -> bool:
    kinds = list(X.dtypes) if hasattr(X, "columns") else [X.dtype]
    return all(isinstance(k, np.dtype) for k in kinds) and np.result_type(*kinds) == np.float32


def _answer(block: Any, estimator: Classifier, method: str, blank: np.ndarray, number: int) -> Any:
    if not block.shape[0]:
        return blank
    with naming(number):
        return getattr(estimator, method)(as_block(block))


def _answer_block(
    block: Any, estimator: Classifier, method: str, blanks: list[np.ndarray], block_id: Any = (0,)
) -> np.ndarray:
    return _answer(block, estimator, method, blanks[0], block_id[0])


def _answer_frame(
    frame: Any, estimator: Classifier, method: str, blank: np.ndarray, partition_info: Any = None
) -> Any:
    number = partition_info["number"] if partition_info else 0
    answers = _answer(frame, estimator, method, blank, number)
    return _labelled(answers, frame.index, estimator, method)


def _labelled(answers: np.ndarray, index: Any, estimator: Classifier, method: str) -> Any:
    import pandas as pd

    if answers.ndim == 2:
        return pd.DataFrame(answers, index, estimator.classes_)
    name = "prediction" if method == "predict" else "score"
    return pd.Series(answers, index, object if answers.dtype.kind in "OU" else None, name)


def _itself(estimator: Classifier) -> Classifier:
    return estimator


def _weight_right(estimator: Classifier, number: int, X: Any, y: Any, weights: Any) -> np.ndarray:
    if not X.shape[0]:
        return np.zeros(2)
    with naming(number):
        weights = read_row_weights(weights, X.shape[0])
        total = X.shape[0] if weights is None else weights.sum()
        accuracy = estimator.score(as_block(X), as_block(y), weights) if total else 0
    return np.array([accuracy * total, total])
