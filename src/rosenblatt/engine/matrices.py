"""Checking X, and bringing it into one of the two forms that the engine reads."""

import sys
from typing import Any, TypeAlias

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.forking import require_polars

Matrix: TypeAlias = Any
"""A C-ordered float32 or float64 array, or a CSR matrix of either whose indices are in range."""

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_BLOCK_CELLS = 1 << 16


class OwnTable:
    """Rows in a form of the engine's own, which need no converting."""


def is_sparse(X: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # Dense work need not wait for SciPy's import.
    return sparse is not None and sparse.issparse(X)


def as_rows(X: Any) -> Matrix:
    """Convert an array, frame or sparse matrix. One already in the engine's form isn't copied."""
    return table_as_rows(as_table(X))


def table_as_rows(table: Any) -> Matrix:
    """`as_rows`, for input that `as_table` has already checked."""
    return in_row_order(table, float_type(table)) if isinstance(table, np.ndarray) else table


def as_table(X: Any) -> Any:
    """Like `as_rows`, but a numeric array keeps its own type and order."""
    if (type(X) is np.ndarray and X.ndim == 2 and X.dtype in FLOATS) or isinstance(X, OwnTable):
        return X
    if type(X).__module__.startswith("polars."):
        require_polars()
    is_sparse_frame = hasattr(X, "iloc") and X.ndim == 2 and X.size and hasattr(X, "sparse")
    if is_sparse_frame and all(kind.fill_value == 0 for kind in X.dtypes):
        X = X.sparse.to_coo()
    if is_sparse(X):
        return _as_csr(X)
    table = _as_array(X)
    if not table.ndim and table.dtype == object:
        raise InputError(
            f"X must be an array, a data frame or a list of rows, not {type(X).__name__}."
        )
    _check_two_dimensions(table)
    return table if table.dtype.kind in "biuf" else _parse_cells(table, column_names(X))


def float_type(table: Any) -> np.dtype:
    return FLOATS[1] if table.dtype.type is np.float32 else FLOATS[0]


def in_row_order(table: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if table.dtype == dtype and table.flags.c_contiguous and table.flags.aligned:
        return table
    rows = np.empty(table.shape, dtype)
    # Transposing block by block stays in the cache, and lets Ctrl-C through.
    step = max(16, _BLOCK_CELLS // max(1, table.shape[1]))
    for start in range(0, len(table), step):
        rows[start : start + step] = table[start : start + step]
    return rows


def column_names(X: Any) -> list[str] | None:
    """A frame's column names, if they are all text."""
    is_arrow = hasattr(X, "num_columns")  # Whose `columns` are the values.
    names = list(getattr(X, "column_names" if is_arrow else "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def check_finite(rows: Matrix, names: Any = None, allow_nan: bool = False, first: int = 0) -> None:
    """Raise an error that names the first NaN or infinity, in rows numbered from `first`."""
    values = rows.data[: rows.indptr[-1], None] if is_sparse(rows) else rows
    step = max(1, _BLOCK_CELLS // max(1, values.shape[1]))
    for start in range(0, len(values), step):
        part = values[start : start + step]
        if (finite := ~np.isinf(part) if allow_nan else np.isfinite(part)).all():
            continue
        row, column = np.argwhere(~finite)[0] + (start, 0)
        what = "NaN" if np.isnan(values[row, column]) else "infinity"
        if is_sparse(rows):
            row, column = rows.indptr.searchsorted(row, "right") - 1, rows.indices[row]
        raise InputError(f"X contains {what} in {_place(first + row, column, names)}.")


def _place(row: int, column: int, names: Any) -> str:
    name = "" if names is None else f" ({names[column]!r})"
    return f"row {row}, column {column}{name}, counting from 0"


def _as_array(X: Any) -> np.ndarray:
    if "numpy.ma" in sys.modules and np.ma.isMaskedArray(X):
        return np.ma.filled(X.astype(float_type(X)), np.nan)
    if hasattr(X, "iloc") and X.ndim == 2:
        kinds = set(X.dtypes)
        is_mixed = len(kinds) > 1 or not all(isinstance(kind, np.dtype) for kind in kinds)
        if is_mixed and all(kind.kind in "biuf" for kind in kinds):  # pandas would box each cell.
            common = np.result_type(*(getattr(k, "numpy_dtype", k.type) for k in kinds))
            return X.to_numpy(float_type(np.empty(0, common)), na_value=np.nan)
    elif hasattr(X, "schema") and hasattr(X, "to_numpy"):
        for name, kind in zip(X.columns, getattr(X, "dtypes", ()), strict=False):
            if kind.is_temporal():  # Polars would quietly count days or microseconds.
                raise InputError(f"X must hold numbers, but column {name!r} holds {kind}.")
    try:
        return np.asarray(X)
    except ValueError as error:
        raise InputError(f"The rows of X must be equally long: {error}") from error


def _check_two_dimensions(table: Any) -> None:
    if table.ndim != 2:
        raise InputError(
            f"Expected 2D array, got {table.ndim}D array instead. Reshape your data with "
            "X.reshape(-1, 1) if it has one feature, or X.reshape(1, -1) if it is one row."
        )
    if table.dtype.kind == "c":
        raise InputError("Complex data not supported: X holds complex numbers.")


def _parse_cells(table: np.ndarray, names: list[str] | None) -> np.ndarray:
    if table.dtype.kind in "mMV":
        raise InputError(f"X must hold numbers, not {table.dtype}.")
    try:
        return table.astype(np.float64)
    except (ValueError, TypeError, OverflowError):
        for (row, column), cell in np.ndenumerate(table):
            try:
                float(cell)
            except (ValueError, TypeError, OverflowError) as error:
                kind = TypeError if isinstance(cell, dict | list | set) else InputError
                place = _place(row, column, names)
                raise kind(f"X must hold numbers, but in {place}: {error}") from error
        raise


def _as_csr(X: Any) -> Matrix:
    _check_two_dimensions(X)
    # SciPy's conversions trust the indices, and would write out of bounds.
    if X.format == "coo":
        for indices, size, axis in zip(X.coords, X.shape, ("row", "column"), strict=True):
            if (entry := _first_outside(indices, size)) is not None:
                raise InputError(f"X has {size} {axis}s, but an entry in {axis} {indices[entry]}.")
    elif X.format == "csc":
        _check_compressed(X, X.shape[::-1], "column", "row")
    elif X.format == "bsr":
        _check_compressed(X, np.floor_divide(X.shape, X.blocksize), "block row", "block column")
    X = X.tocsr()
    _check_compressed(X, X.shape, "row", "column")
    index_type = np.int32 if X.indices.dtype == X.indptr.dtype == np.int32 else np.int64
    parts = (X.data, X.indices, X.indptr)
    kinds = (float_type(X), index_type, index_type)
    ready = [np.require(part, kind, ["C", "A"]) for part, kind in zip(parts, kinds, strict=True)]
    if any(new is not old for new, old in zip(ready, parts, strict=True)):
        X = type(X)(X.shape)
        X.data, X.indices, X.indptr = ready
    return X


def _check_compressed(X: Any, shape: Any, major: str, minor: str) -> None:
    starts = X.indptr
    if (
        len(starts) != shape[0] + 1
        or starts[0] != 0
        or starts[-1] > min(len(X.indices), len(X.data))
        or (starts[1:] < starts[:-1]).any()
    ):
        raise InputError("X is a damaged sparse matrix: its indptr doesn't fit its entries.")
    if (entry := _first_outside(X.indices[: starts[-1]], shape[1])) is not None:
        raise InputError(
            f"Sparse index out of range: X has {shape[1]} {minor}s, but {major} "
            f"{starts.searchsorted(entry, 'right') - 1} has an entry in {minor} {X.indices[entry]}."
        )


def _first_outside(indices: np.ndarray, size: int) -> int | None:
    unsigned = indices.view(f"u{indices.itemsize}")  # Negative numbers become large ones.
    size = min(size, np.iinfo(indices.dtype).max + 1)
    return int((unsigned >= size).argmax()) if indices.size and unsigned.max() >= size else None
