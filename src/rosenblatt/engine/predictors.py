"""The fitted linear model."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from rosenblatt.compiled.column_scoring import ColumnRows, score_columns
from rosenblatt.compiled.compiling import shortcut
from rosenblatt.compiled.row_operations import SHORT_ROW_BYTES, Dense, Sparse
from rosenblatt.compiled.scoring import NOBODY, Scratch, Weights, classify_rows, score_rows
from rosenblatt.compiled.simd import BLOCK, PADDING
from rosenblatt.engine.matrices import FLOATS, as_table, float_type, in_row_order, is_sparse
from rosenblatt.engine.packing import (
    SLICE_WORK,
    THREAD_WORK,
    explain_overflow,
    new_scratch,
    row_cost,
)
from rosenblatt.engine.threads import share_out
from rosenblatt.engine.unit_matrix import UnitMatrix
from rosenblatt.errors import InputError

NO_CODES = np.empty(0, np.int32)
NO_SCORES = {dtype: np.empty((0, 1), dtype) for dtype in FLOATS}

_FEW = np.arange(1024)
_score_dense = shortcut(score_rows)
_NARROW = 16
_CONVERTED_CELLS = 1 << 16


def count_units(n_classes: int, layer: bool = False) -> int:
    """One or two classes share a unit; otherwise each has its own."""
    return n_classes if layer or n_classes > 2 else 1


class Predictor(ABC):
    """Anything that answers for rows. By default large inputs use every core."""

    layer: bool
    n_features: int

    @abstractmethod
    def _answer(self, table: Any, as_scores: bool, threads: int | None) -> np.ndarray: ...

    def scores(self, X: Any, threads: int | None = None) -> np.ndarray:
        """A score for each row and unit."""
        return self.answer(as_table(X), True, threads)

    def predict(self, X: Any, threads: int | None = None) -> np.ndarray:
        """Each row's class number, or for a layer each unit's Boolean output."""
        return self.answer(as_table(X), False, threads)

    def answer(self, table: Any, as_scores: bool, threads: int | None) -> np.ndarray:
        """`scores` or `predict`, for input that has been through `as_table`."""
        if (width := table.shape[1]) != self.n_features:
            raise InputError(f"X has {width} features, but the model expects {self.n_features}.")
        return self._answer(table, as_scores, threads)


class LinearPredictor(Predictor):
    """`coef` has a row for each unit. One unit stands for two classes, unless it is a `layer`'s."""

    def __init__(self, coef: Any, intercept: np.ndarray, layer: bool = False) -> None:
        if coef.ndim != 2 or intercept.shape != coef.shape[:1] or 0 in coef.shape:
            raise InputError(
                f"Weights of shape {coef.shape} don't fit intercepts of shape {intercept.shape}."
            )
        self.coef, self.intercept, self.layer = coef, intercept, layer
        self.n_features = coef.shape[1]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """joblib gives memory maps, which would miss the paths that plain arrays take."""
        vars(self).update(
            {k: np.asarray(v) if isinstance(v, np.memmap) else v for k, v in state.items()}
        )

    def _answer(self, table: Any, as_scores: bool, threads: int | None) -> np.ndarray:
        try:
            return apply_weights(table, self.coef, self.intercept, self.layer, as_scores, threads)
        except InputError:
            weights = self.coef.tocsr().data if is_sparse(self.coef) else self.coef
            if np.isfinite(weights).all() and np.isfinite(self.intercept).all():
                raise
            raise InputError("The model's coef_ or intercept_ holds NaN or infinity.") from None


def apply_weights(
    table: Any, w: Any, bias: np.ndarray, layer: bool, as_scores: bool, threads: int | None
) -> np.ndarray:
    """Score or classify a table with weights that may be padded on the right."""
    count, units, dtype = table.shape[0], len(bias), w.dtype
    is_quick = _is_few_plain_rows(table, w) and bias.dtype == dtype and bias.flags.c_contiguous
    if not is_quick:
        dtype = np.promote_types(float_type(table), float_type(w))
    if as_scores or layer:
        scores, codes = np.empty((count, units), dtype), NO_CODES
    else:
        scores, codes = NO_SCORES[dtype], np.empty(count, np.int32)
    compete = (units > 1 and not layer) or None

    if is_quick:
        dots = np.empty((BLOCK + 1, units + PADDING), dtype)
        scratch = Scratch(dots, np.empty(units + 2, np.int64), _FEW)
        arguments = Dense(table), _FEW[:count], Weights(w, bias), compete, scratch
        if (bad := _score_dense((dtype, compete), *arguments, scores, codes)) != NOBODY:
            explain_overflow(table, bad)
    else:
        _score_in_slices(
            table, w, np.ascontiguousarray(bias, dtype), compete, scores, codes, threads
        )
    return scores if as_scores else scores > 0 if layer else codes


def _score_in_slices(
    table: Any,
    w: Any,
    bias: np.ndarray,
    compete: bool | None,
    scores: np.ndarray,
    codes: np.ndarray,
    threads: int | None,
) -> None:
    count, units, dtype = table.shape[0], len(bias), bias.dtype
    ready, w = _match_forms(table, w, dtype)
    step = _slice_length(ready, units, dtype)

    def score_range(first: int, last: int) -> None:
        scratch = new_scratch(units, dtype, ready)
        numbers = np.arange(min(step, last - first))
        for start in range(first, last, step):
            stop = min(start + step, last)
            rows = (
                Dense(in_row_order(ready[start:stop], dtype))
                if type(ready) is np.ndarray
                else ready.packed(start, stop)
                if type(ready) is UnitMatrix
                else Sparse(ready.data, ready.indices, ready.indptr[start : stop + 1])
            )
            arguments = rows, numbers[: stop - start], Weights(w, bias), compete, scratch
            if (bad := score_rows(*arguments, scores[start:stop], codes[start:stop])) != NOBODY:
                explain_overflow(table, start + bad)

    def score_range_by_columns(first: int, last: int) -> None:
        outputs = np.empty(1024), scores[first:last], codes[first:last]
        if (bad := score_columns(ColumnRows(ready), first, Weights(w, bias), *outputs)) != NOBODY:
            explain_overflow(table, first + bad)

    def classify_range(first: int, last: int) -> None:
        bad = classify_rows(Dense(ready[first:last]), Weights(w, bias), codes[first:last])
        if bad != NOBODY:
            explain_overflow(table, first + bad)

    is_plain = type(ready) is np.ndarray and ready.dtype == dtype and ready.flags.aligned
    is_short = is_plain and ready.flags.c_contiguous and ready[:1].nbytes <= SHORT_ROW_BYTES
    if is_short and units == 1 and len(codes) and ready.shape[1] > 2:
        share_out(classify_range, count, (ready.nbytes // 4 + 16 * count) // THREAD_WORK, threads)
    elif is_plain and units == 1 and (ready.shape[1] <= _NARROW or ready.flags.f_contiguous):
        share_out(score_range_by_columns, count, ready.size * 3 // THREAD_WORK, threads)
    else:
        share_out(score_range, count, count * row_cost(ready, units) // THREAD_WORK, threads)


def _is_few_plain_rows(table: Any, w: Any) -> bool:
    """Whether the kernels can take these as they are, and finish at once."""
    return (
        type(table) is type(w) is np.ndarray
        and len(table) <= len(_FEW)
        and len(table) * w.size < THREAD_WORK
        and table.dtype == w.dtype in FLOATS
        and table.flags.c_contiguous
        and w.flags.c_contiguous
    )


def _slice_length(table: Any, units: int, dtype: np.dtype) -> int:
    if type(table) is not np.ndarray or (table.dtype == dtype and table.flags.c_contiguous):
        return max(4, min(1 << 16, SLICE_WORK // row_cost(table, units)))
    return max(16, _CONVERTED_CELLS // table.shape[1])


def _match_forms(table: Any, w: Any, dtype: np.dtype) -> tuple[Any, np.ndarray]:
    """Give the weights a type and order that the kernels can use with these rows."""
    if type(table) is np.ndarray:
        return table, np.require(w.toarray() if is_sparse(w) else w, dtype, ["C", "A"])
    if type(table) is UnitMatrix:
        return table, np.require(w, dtype, ["F", "A"])
    table = table if table.dtype == dtype else table.astype(dtype)
    is_usable = not is_sparse(w) and w.dtype == dtype and w.flags.forc and w.flags.aligned
    if table.nnz < w.shape[1]:  # Converting the whole model would cost more than the rows do.
        if is_usable:
            return table, w
        used, indices = np.unique(table.indices[: table.nnz], return_inverse=True)
        parts = table.data[: table.nnz], indices.astype(table.indptr.dtype), table.indptr
        table, w = type(table)(parts, (table.shape[0], max(1, len(used)))), w[:, used]
    return table, np.require(w.toarray() if is_sparse(w) else w, dtype, ["F", "A"])
