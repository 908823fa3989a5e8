"""The user's numbers, held twice: as floats to search with, and exactly to prove with."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.engine.matrices import as_rows, as_table, check_finite, column_names
from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact, nearest_float
from rosenblatt.labels.signs import sorted_classes
from rosenblatt.proofs.cells import Cells, read_cells

_CHUNK_CELLS = 1 << 15
_DOUBLE = np.finfo(np.float64)


@dataclass(frozen=True)
class Table:
    """Each exact number x lies within `rounding * |f| + underflow` of its float f."""

    floats: Any  # An array or a CSR array.
    originals: Callable[[np.ndarray], Any] | None = None  # Given rows, if the floats lose digits.
    rounding: float = float(_DOUBLE.eps)
    underflow: float = float(_DOUBLE.tiny)
    _last: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.floats.shape

    def take(self, rows: np.ndarray) -> "Table":
        originals = self.originals
        return replace(
            self,
            floats=self.floats[rows],
            originals=(lambda some: originals(rows[some])) if originals else None,
        )

    def chunks(self) -> Iterator[tuple[slice, Any]]:
        """The rows as doubles, in pieces that fit the cache."""
        if sparse.issparse(self.floats):
            yield slice(None), self.floats.astype(np.float64, copy=False)
            return
        step = max(1, _CHUNK_CELLS // self.shape[1])
        for start in range(0, self.shape[0], step):
            rows = slice(start, start + step)
            yield rows, self.floats[rows].astype(np.float64, copy=False)

    def cells(self, rows: np.ndarray) -> Cells:
        """Some rows, exactly. The last reading is kept, since a witness is read twice."""
        key, cells = self._last.get("reading", (None, None))
        if key != rows.tolist():
            cells = read_cells(self.originals(rows) if self.originals else self.floats[rows])
            self._last["reading"] = rows.tolist(), cells
        return cells


def read_labelled_table(X: Any, y: Any) -> tuple[Table, list[Any], np.ndarray]:
    """The table, its sorted labels, and each row's position among them."""
    table = X if isinstance(X, Table) else _read_table(X)
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        y = np.asarray(y)[:, 0]
    labels, codes = sorted_classes(y)
    if len(codes) != table.shape[0]:
        raise InputError(f"X has {table.shape[0]:,} rows, but y has {len(codes):,} labels.")
    if len(labels) < 2:
        raise InputError(f"There is only one class, {labels[0]!r}, so nothing to separate.")
    return table, labels, codes


def _read_table(X: Any) -> Table:
    if hasattr(X, "columns") and hasattr(X, "sparse") and sparse.issparse(as_table(X)):
        X = X.sparse.to_coo()
    if sparse.issparse(X):
        return _read_sparse(X)
    if hasattr(X, "columns"):
        return _read_frame(X)
    if isinstance(X, list | tuple) and (not X or np.ndim(X[0]) == 1):
        X = _objects(X)  # NumPy would round a long integer or widen a float32 to suit the rest.
    values = np.asarray(X)
    if values.ndim == 2 and values.size and values.dtype.kind in "OUT":
        return _read_objects(values)
    floats = _checked(X)
    lossless = values.dtype == floats.dtype or _fits_a_double(values)
    return _with_precision(floats, None if lossless else values.__getitem__, [values.dtype])


def _read_sparse(X: Any) -> Table:
    _checked(X)
    whole = sparse.csr_array(X, copy=True)
    whole.sum_duplicates()
    whole.eliminate_zeros()
    lossless = whole.dtype == np.float32 or _fits_a_double(whole.data)
    return _with_precision(_checked(whole), None if lossless else whole.__getitem__, [whole.dtype])


def _objects(rows: Sequence[Any]) -> np.ndarray:
    width = len(rows[0]) if rows else 0
    values = np.empty((len(rows), width), object)
    for number, row in enumerate(rows):
        if not hasattr(row, "__len__") or len(row) != width:
            raise InputError(f"Row {number} of X doesn't have {width} numbers, as row 0 has.")
        values[number] = np.fromiter(row, object, width)
    return values


def _read_frame(frame: Any) -> Table:
    series = [column for _, column in frame.items()] if hasattr(frame, "iloc") else None
    series = series or (frame.get_columns() if hasattr(frame, "get_columns") else frame.columns)
    columns = list(map(_column_values, series))
    kinds = [column.dtype for column in columns]

    def originals(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([np.fromiter(column[rows], object) for column in columns])

    if any(kind.kind in "OUT" for kind in kinds) and len(frame):
        return _read_objects(originals(np.arange(len(frame))), _names(frame))
    floats = _checked(frame)
    if all(kind == np.float32 for kind in kinds):
        return _with_precision(floats, None, kinds)
    if all(map(_fits_a_double, columns)) and floats.dtype == np.float64:
        return Table(floats)
    return _with_precision(np.stack(columns, axis=1, dtype=np.float64), originals, kinds)


def _names(X: Any) -> list[str] | None:
    return column_names(X) if hasattr(X, "dtypes") else getattr(X, "column_names", None)


def _column_values(series: Any) -> np.ndarray:
    if str(getattr(series, "dtype", "")).endswith("Int128"):  # NumPy has no such type.
        return np.array(series.to_list(), object)
    return np.asarray(series)


def _read_objects(values: np.ndarray, names: list[str] | None = None) -> Table:
    kinds = set(map(type, values.flat))
    if kinds <= {float, np.float64, int, bool, np.int64} and all(
        isinstance(value, float) or abs(value) <= 2**53 for value in values.flat
    ):
        return Table(_checked(values.astype(np.float64), names))
    fractions = np.empty(values.shape, object)
    for (row, column), value in np.ndenumerate(values):
        place = f"Row {row}, column {repr(names[column]) if names else column} of X"
        fractions[row, column] = exact(value, place)
    floats = np.vectorize(nearest_float, otypes=[float])(fractions)
    clipped = np.abs(floats).max() == _DOUBLE.max
    return Table(floats, fractions.__getitem__, math.inf if clipped else float(_DOUBLE.eps))


def _checked(X: Any, names: list[str] | None = None) -> Any:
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


def _with_precision(floats: Any, originals: Any, kinds: list[np.dtype]) -> Table:
    formats = [_DOUBLE, *(np.finfo(kind) for kind in kinds if kind.kind == "f")]
    coarsest = max(formats, key=lambda format: format.eps)
    return Table(floats, originals, float(coarsest.eps), float(coarsest.tiny))
