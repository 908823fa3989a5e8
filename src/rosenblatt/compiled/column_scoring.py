"""Scoring one unit down the columns, for tables that are narrow or stored column by column."""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.compiling import lean_kernel, read_only
from rosenblatt.compiled.scoring import NOBODY, Weights


@read_only
class ColumnRows(NamedTuple):
    values: np.ndarray


@lean_kernel
def score_columns(
    table: ColumnRows,
    first: int,
    weights: Weights,
    totals: np.ndarray,
    scores: np.ndarray,
    codes: np.ndarray,
) -> int:
    """Like `score_rows`, for as many rows from `first` as the output holds.

    Each row has its own running total, so the sums are exact and still fill a vector.
    """
    X, w, bias = table.values, weights.w, weights.bias[0]
    count = max(len(scores), len(codes))
    for start in range(0, count, len(totals)):
        size, here = min(len(totals), count - start), np.uint64(start)
        top = np.uint64(first + start)
        for k in range(size):
            totals[k] = 0
        for column in range(X.shape[1]):
            weight = w[0, column]
            for k in range(np.uint64(size)):
                totals[k] += X[top + k, column] * weight
        is_finite = True
        for k in range(np.uint64(size)):
            score = w.dtype.type(totals[k]) + bias
            is_finite &= abs(score) < np.inf
            if len(scores):
                scores[here + k, 0] = score
            else:
                codes[here + k] = score > 0
        if not is_finite:
            for k in range(size):
                if not abs(w.dtype.type(totals[k]) + bias) < np.inf:
                    return start + k
    return NOBODY
