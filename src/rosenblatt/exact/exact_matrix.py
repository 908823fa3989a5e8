"""The user's X, held twice: as floats to search with, and exactly to trace and prove with."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rosenblatt.engine.matrices import (
    Matrix,
    as_rows,
    as_table,
    check_finite,
    column_names,
    is_sparse,
)
from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact, nearest_float
from rosenblatt.exact.integer_rows import IntegerRows, read_integers
from rosenblatt.forking import require_polars

_CHUNK_CELLS = 1 << 15
_DOUBLE = np.finfo(np.float64)


@dataclass(frozen=True)
class ExactMatrix:
    """Each exact number x lies within `rounding * |f| + underflow` of its float f."""

    floats: Matrix
    originals: Callable[[np.ndarray], Matrix] | None = None  # Given rows, if floats lose digits.
    rounding: float = float(_DOUBLE.eps)
    underflow: float = float(_DOUBLE.tiny)
    _last: dict[bytes, IntegerRows] = field(default_factory=dict, init=False, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.floats.shape

    def take(self, rows: np.ndarray) -> "ExactMatrix":
        originals = self.originals
        return replace(
            self,
            floats=self.floats[rows],
            originals=(lambda some: originals(rows[some])) if originals else None,
        )

    def over(self, columns: np.ndarray) -> "ExactMatrix":
        """Some columns. None at all make one of zeros, which tells as little."""
        if not len(columns):
            return ExactMatrix(np.zeros((self.shape[0], 1)))
        originals, floats = self.originals, self.floats
        return replace(
            self,
            floats=floats[:, columns] if is_sparse(floats) else floats.take(columns, axis=1),
            originals=(lambda some: originals(some)[:, columns]) if originals else None,
        )

    def copy_of(self, rows: np.ndarray) -> "ExactMatrix":
        """Like `take`, but it keeps no hold on the user's data, and can be pickled."""
        originals = self.originals(rows).__getitem__ if self.originals else None
        return replace(self, floats=self.floats[rows], originals=originals)

    def nearest_doubles(self) -> "ExactMatrix":
        """Float32 values as the doubles nearest their decimals, which is 29 bits closer."""
        if self.floats.dtype != np.float32 or self.originals:
            return self
        import polars as pl

        require_polars()
        floats = self.floats.astype(np.float64)
        values = floats.data if is_sparse(floats) else floats
        text = pl.Series(values.astype(np.float32).ravel()).cast(pl.String)
        values[...] = text.cast(pl.Float64).to_numpy().reshape(values.shape)
        return ExactMatrix(floats)

    def chunks(self) -> Iterator[tuple[slice, Matrix]]:
        """The rows as doubles, in pieces that fit the cache."""
        if is_sparse(self.floats):
            yield slice(None), self.floats.astype(np.float64, copy=False)
            return
        step = max(1, _CHUNK_CELLS // self.shape[1])
        for start in range(0, self.shape[0], step):
            rows = slice(start, start + step)
            yield rows, self.floats[rows].astype(np.float64, copy=False)

    def numbers(self, rows: np.ndarray) -> Matrix:
        """Some rows, in a type that prints every digit."""
        return self.originals(rows) if self.originals else self.floats[rows]

    def integers(self, rows: np.ndarray) -> IntegerRows:
        """Some rows, exactly. The last reading is kept, since a witness is read twice."""
        key = rows.astype(np.int64).tobytes()
        if (integers := self._last.get(key)) is None:
            self._last.clear()
            integers = self._last[key] = read_integers(self.numbers(rows))
        return integers


def read_matrix(X: Any) -> ExactMatrix:
    """Check an array, nested list, data frame or sparse matrix, and keep all of its digits."""
    if isinstance(X, ExactMatrix):
        return X
    if hasattr(X, "columns") and hasattr(X, "sparse") and is_sparse(as_table(X)):
        X = X.sparse.to_coo()
    if is_sparse(X):
        return _read_sparse(X)
    if hasattr(X, "columns"):
        return _read_frame(X)
    values = as_array(X, "X")
    if not len(values):
        raise InputError("X has no rows.")
    if values.ndim == 2 and values.size and values.dtype.kind in "OUT":
        return _read_objects(values)
    floats = _checked(values)
    lossless = values.dtype == floats.dtype or _fits_a_double(values)
    return _with_precision(floats, None if lossless else values.__getitem__, [values.dtype])


def as_array(values: Any, name: str = "X") -> np.ndarray:
    """An array in which each number keeps its own type, so that it prints as it did."""
    if is_sparse(values):
        return values.toarray()
    if isinstance(values, dict | set) or is_scalar(values):
        raise InputError(f"{name} should be a list or an array, not {type(values).__name__}.")
    if hasattr(values, "__array__") and not np.ma.is_masked(values):
        return np.asarray(values)
    return _objects(values, name)


def frame_columns(frame: Any) -> list[np.ndarray]:
    """The columns of a pandas, Polars or Arrow frame. Anything else has none."""
    if not hasattr(frame, "columns"):
        return []
    if hasattr(frame, "iloc"):
        return [_column_values(column) for _, column in frame.items()]
    series = frame.get_columns() if hasattr(frame, "get_columns") else frame.columns
    return list(map(_column_values, series))


def is_scalar(value: object) -> bool:
    return isinstance(value, str) or not np.iterable(value)


def _objects(values: Iterable[Any], name: str) -> np.ndarray:
    """Left to itself, NumPy would round a long integer or widen a float32 to suit the rest."""
    rows = [row if is_scalar(row) else list(row) for row in values]
    lengths = [len(row) if isinstance(row, list) else 1 for row in rows]
    for number, length in enumerate(lengths):
        if length != lengths[0]:
            raise InputError(
                f"{name}'s rows differ in length: row 0 has {lengths[0]} values, "
                f"and row {number} has {length}."
            )
    return np.array(rows, object)


def _read_sparse(X: Any) -> ExactMatrix:
    from scipy import sparse

    _checked(X)
    whole = sparse.csr_array(X, copy=True)
    whole.sum_duplicates()
    whole.eliminate_zeros()
    lossless = whole.dtype == np.float32 or _fits_a_double(whole.data)
    return _with_precision(_checked(whole), None if lossless else whole.__getitem__, [whole.dtype])


def _read_frame(frame: Any) -> ExactMatrix:
    columns = frame_columns(frame)
    kinds = [column.dtype for column in columns]

    def originals(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([np.fromiter(column[rows], object) for column in columns])

    if any(kind.kind in "OUT" for kind in kinds) and len(frame):
        return _read_objects(originals(np.arange(len(frame))), _names(frame))
    floats = _checked(frame)
    if all(kind == np.float32 for kind in kinds):
        return _with_precision(floats, None, kinds)
    if all(map(_fits_a_double, columns)) and floats.dtype == np.float64:
        return ExactMatrix(floats)
    return _with_precision(np.stack(columns, axis=1, dtype=np.float64), originals, kinds)


def _names(X: Any) -> list[str] | None:
    return column_names(X) if hasattr(X, "dtypes") else getattr(X, "column_names", None)


def _column_values(series: Any) -> np.ndarray:
    if str(getattr(series, "dtype", "")).endswith("Int128"):  # NumPy has no such type.
        return np.array(series.to_list(), object)
    return np.asarray(series)


def _read_objects(values: np.ndarray, names: list[str] | None = None) -> ExactMatrix:
    kinds = set(map(type, values.flat))
    if kinds <= {float, np.float64, int, bool, np.int64} and all(
        isinstance(value, float) or abs(value) <= 2**53 for value in values.flat
    ):
        return ExactMatrix(_checked(values.astype(np.float64), names))
    fractions = np.empty(values.shape, object)
    for (row, column), value in np.ndenumerate(values):
        place = f"X in row {row}, column {repr(names[column]) if names else column}"
        fractions[row, column] = exact(value, place)
    floats = np.vectorize(nearest_float, otypes=[float])(fractions)
    clipped = np.abs(floats).max() == _DOUBLE.max
    return ExactMatrix(floats, fractions.__getitem__, math.inf if clipped else float(_DOUBLE.eps))


def _checked(X: Any, names: list[str] | None = None) -> Matrix:
    rows = as_rows(X)
    check_finite(rows, names or _names(X))
    if 0 in rows.shape:
        raise InputError(f"X has no {'columns' if rows.shape[0] else 'rows'}.")
    return rows


def _fits_a_double(values: np.ndarray) -> bool:
    """Whether each value prints as the same number once it is a double."""
    if values.dtype.kind in "iu" and values.size:
        return max(-int(values.min()), int(values.max())) <= 2**53
    return values.dtype.kind in "biu" or values.dtype == np.float64


def _with_precision(
    floats: Matrix, originals: Callable[[np.ndarray], Matrix] | None, kinds: list[np.dtype]
) -> ExactMatrix:
    formats = [_DOUBLE, *(np.finfo(kind) for kind in kinds if kind.kind == "f")]
    coarsest = max(formats, key=lambda format: format.eps)
    return ExactMatrix(floats, originals, float(coarsest.eps), float(coarsest.tiny))
