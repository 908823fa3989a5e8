"""Answering for a Dask collection: each partition where it is, when the result is computed."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import dask
import dask.array as da
import numpy as np

from rosenblatt.errors import InputError


def in_whole_rows(collection: Any, name: str = "X") -> Any:
    """A Dask frame, or a Dask array whose blocks each have every column."""
    if not (dask.is_dask_collection(collection) and hasattr(collection, "ndim")):
        kind = type(collection).__name__
        raise InputError(
            f"{name} must be a Dask array or data frame, not {kind}. Data that fits in memory "
            "is better given to the estimator's own methods."
        )
    if collection.ndim != 2 and (name == "X" or collection.ndim != 1):
        raise InputError(f"{name} has {collection.ndim} dimensions, which can't be rows of data.")
    is_cut = collection.ndim == 2 and getattr(collection, "numblocks", (1, 1))[1] > 1
    return collection.rechunk({1: -1}) if is_cut else collection


def as_block(block: Any) -> Any:
    """SciPy's form of a block from the `sparse` package, and any other block as it is."""
    if not hasattr(block, "to_scipy_sparse"):
        return block
    return block.to_scipy_sparse() if block.ndim == 2 else block.todense()


def partition_name(number: int, name: str = "X") -> str:
    return f"Partition {number} of {name}"


@contextmanager
def naming(number: int, name: str = "X") -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise InputError(f"{partition_name(number, name)}: {error}") from error


def lazily(estimator: Any, method: str, X: Any) -> Any:
    """The result of the estimator's `method` on each partition, not yet computed."""
    estimator.fitted_model()
    estimator = deepcopy(estimator)  # The answers are those of the model as it is now.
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


def _answer(block: Any, estimator: Any, method: str, blank: np.ndarray, number: int) -> Any:
    if not block.shape[0]:
        return blank
    with naming(number):
        return getattr(estimator, method)(as_block(block))


def _answer_block(
    block: Any, estimator: Any, method: str, blanks: list[np.ndarray], block_id: Any = (0,)
) -> np.ndarray:
    return _answer(block, estimator, method, blanks[0], block_id[0])


def _answer_frame(
    frame: Any, estimator: Any, method: str, blank: np.ndarray, partition_info: Any = None
) -> Any:
    number = partition_info["number"] if partition_info else 0
    answers = _answer(frame, estimator, method, blank, number)
    return _labelled(answers, frame.index, estimator, method)


def _labelled(answers: np.ndarray, index: Any, estimator: Any, method: str) -> Any:
    import pandas as pd

    if answers.ndim == 2:
        return pd.DataFrame(answers, index, estimator.classes_)
    name = "prediction" if method == "predict" else "score"
    return pd.Series(answers, index, object if answers.dtype.kind in "OU" else None, name)
