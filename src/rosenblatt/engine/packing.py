"""Handing rows to the kernels."""

from typing import Any, NoReturn

import numpy as np

from rosenblatt.compiled.row_operations import Dense, Sparse, may_repeat_columns
from rosenblatt.compiled.scoring import Scratch
from rosenblatt.compiled.simd import BLOCK, PADDING
from rosenblatt.engine.matrices import Matrix, check_finite
from rosenblatt.engine.memory import aligned_zeros
from rosenblatt.engine.unit_matrix import UnitMatrix
from rosenblatt.errors import InputError

ROW_OVERHEAD = 50
"""What visiting a row costs, in multiplications."""

SLICE_WORK = 1 << 26
"""A kernel can't be interrupted, so each call gets about this many multiplications."""

THREAD_WORK = 1 << 21
"""The fewest multiplications that are worth starting a thread for."""

_NO_COLUMNS = np.empty(0, np.int64)


def pack(rows: Matrix) -> Any:
    """`Dense`, `Sparse` or `Associated`, as the rows are."""
    if type(rows) is UnitMatrix:
        return rows.packed()
    return Dense(rows) if type(rows) is np.ndarray else Sparse(rows.data, rows.indices, rows.indptr)


def without_repeats(rows: Matrix) -> Matrix:
    """The same rows, copied only if one holds a column twice."""
    if type(rows) in (np.ndarray, UnitMatrix) or getattr(rows, "has_no_repeats", False):
        return rows
    if not may_repeat_columns(pack(rows), _NO_COLUMNS):
        return rows
    # Where a copy is smaller than a note for each column, there is no need to find out.
    width = rows.shape[1]
    if rows.nnz > width and not may_repeat_columns(pack(rows), np.zeros(width, np.int64)):
        return rows
    rows = type(rows)((rows.data, rows.indices, rows.indptr), rows.shape, copy=True)
    rows.sum_duplicates()
    return rows


def padded(count: int) -> int:
    return -(-count // PADDING) * PADDING


def new_scratch(units: int, dtype: np.dtype, rows: Matrix = None) -> Scratch:
    dots = aligned_zeros((BLOCK + 2, padded(units)), dtype, feature_major=False)
    return fitted_to(Scratch(dots, np.zeros(units + 2, np.int64), _NO_COLUMNS), rows)


def fitted_to(scratch: Scratch, rows: Matrix) -> Scratch:
    """The same working space, with room to sort the longest of `rows`."""
    if type(rows) is UnitMatrix:
        return scratch._replace(positions=np.empty(rows.longest_linear, np.int64))
    if rows is None or type(rows) is np.ndarray or rows.indptr[-1] <= len(scratch.positions):
        return scratch
    longest = np.diff(rows.indptr).max()
    return scratch._replace(positions=np.empty(max(longest, 1024), np.int64))


def row_cost(rows: Any, units: int) -> int:
    """Roughly the multiplications that scoring one row takes."""
    if type(rows) is np.ndarray:
        return ROW_OVERHEAD + units * (rows.shape[1] + 4)
    entries = rows.size if type(rows) is UnitMatrix else int(rows.indptr[-1])
    return ROW_OVERHEAD + units * (entries // max(1, rows.shape[0]) + 1) * 4


def explain_overflow(rows: Matrix, row: int) -> NoReturn:
    """Say why a row's score wasn't finite. Kernels need no check of their own for NaN."""
    check_finite(rows.linear if type(rows) is UnitMatrix else rows)
    raise overflow_error(f"the score of row {row} is", rows.dtype)


def overflow_error(what: str, dtype: np.dtype) -> InputError:
    return InputError(
        f"Floating-point overflow: {what} too large for {dtype}. "
        "Scale the data, with StandardScaler for instance, or lower eta0."
    )
