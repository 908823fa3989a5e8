"""The fitted linear model."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from rosenblatt.engine.packing import explain_overflow, new_scratch, pack, row_cost
from rosenblatt.engine.rows import FLOATS, as_table, float_type, in_row_order, is_sparse
from rosenblatt.errors import InputError
from rosenblatt.kernels.scoring import NOBODY, Weights, score_rows

NO_CODES = np.empty(0, np.int32)
NO_SCORES = {dtype: np.empty((0, 1), dtype) for dtype in FLOATS}

_THREAD_WORK = 1 << 22
_SLICE_WORK = 1 << 26
_CONVERTED_CELLS = 1 << 16


class LinearModel:
    """`coef` has a row for each unit. One unit stands for two classes, unless it is a `layer`'s."""

    def __init__(self, coef: Any, intercept: np.ndarray, layer: bool = False) -> None:
        if coef.ndim != 2 or intercept.shape != coef.shape[:1] or 0 in coef.shape:
            raise InputError(
                f"Weights of shape {coef.shape} don't go with intercepts of shape {intercept.shape}."
            )
        self.coef, self.intercept, self.layer = coef, intercept, layer

    def scores(self, X: Any, threads: int | None = None) -> np.ndarray:
        """A score for each row and unit. By default large inputs use every core."""
        return self.answer(as_table(X), True, threads)

    def predict(self, X: Any, threads: int | None = None) -> np.ndarray:
        """Each row's class number, or for a layer each unit's Boolean output."""
        return self.answer(as_table(X), False, threads)

    def answer(self, table: Any, as_scores: bool, threads: int | None) -> np.ndarray:
        """`scores` or `predict`, for input that has been through `as_table`."""
        if table.shape[1] != self.coef.shape[1]:
            raise InputError(
                f"X has {table.shape[1]} features, but the model expects {self.coef.shape[1]}."
            )
        return apply_weights(table, self.coef, self.intercept, self.layer, as_scores, threads)


def apply_weights(
    table: Any, w: Any, bias: np.ndarray, layer: bool, as_scores: bool, threads: int | None
) -> np.ndarray:
    """Score or classify a table with weights that may be padded on the right."""
    count, units = table.shape[0], len(bias)
    dtype = np.promote_types(float_type(table), float_type(w))
    ready, w = _match_forms(table, w, dtype)
    weights = Weights(w, np.ascontiguousarray(bias, dtype))
    wants_scores = as_scores or layer
    scores = np.empty((count, units), dtype) if wants_scores else NO_SCORES[dtype]
    codes = NO_CODES if wants_scores else np.empty(count, np.int32)
    units_compete = units > 1 and not layer

    def score_range(first: int, last: int) -> None:
        scratch = new_scratch(units, dtype, ready)
        step = _slice_length(ready, units, dtype)
        numbers = np.arange(min(step, last - first))
        for start in range(first, last, step):
            stop = min(start + step, last)
            rows = pack(ready if is_sparse(ready) else in_row_order(ready[start:stop], dtype))
            if is_sparse(ready):
                rows = rows._replace(starts=ready.indptr[start : stop + 1])  # type: ignore[call-arg]
            outputs = scores[start:stop], codes[start:stop]
            bad = score_rows(
                rows, numbers[: stop - start], weights, units_compete, scratch, *outputs
            )
            if bad != NOBODY:
                explain_overflow(table, start + bad)

    share_out(score_range, count, count * row_cost(ready, units) // _THREAD_WORK, threads)
    return scores if as_scores else scores > 0 if layer else codes


def _slice_length(table: Any, units: int, dtype: np.dtype) -> int:
    if is_sparse(table) or (table.dtype == dtype and table.flags.c_contiguous):
        return max(4, min(1 << 16, _SLICE_WORK // row_cost(table, units)))
    return max(16, _CONVERTED_CELLS // table.shape[1])


def _match_forms(table: Any, w: Any, dtype: np.dtype) -> tuple[Any, np.ndarray]:
    """Give the weights a type and order that the kernels can use with these rows."""
    if not is_sparse(table):
        return table, np.require(w.toarray() if is_sparse(w) else w, dtype, "CA")
    table = table.astype(dtype, copy=False)
    is_usable = not is_sparse(w) and w.dtype == dtype and w.flags.forc and w.flags.aligned
    if table.nnz < w.shape[1]:  # Converting the whole model would cost more than the rows do.
        if is_usable:
            return table, w
        used, indices = np.unique(table.indices[: table.nnz], return_inverse=True)
        parts = table.data[: table.nnz], indices.astype(table.indptr.dtype), table.indptr
        table, w = type(table)(parts, (table.shape[0], max(1, len(used)))), w[:, used]
    return table, np.require(w.toarray() if is_sparse(w) else w, dtype, "FA")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_out(
    work: Callable[[int, int], None], count: int, pieces: int, threads: int | None
) -> None:
    """Call `work(start, stop)` over `range(count)`, on threads if it is worth several pieces."""
    if pieces < 2 or (threads := min(threads or core_count(), pieces)) < 2:
        work(0, count)
        return
    from concurrent.futures import ThreadPoolExecutor

    pieces = threads * max(1, pieces // (64 * threads))  # Short enough to stop on Ctrl-C.
    edges = [count * piece // pieces for piece in range(pieces + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, edges[:-1], edges[1:]))
