"""Checking what users pass as X, y and weights, and making it exact."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact, exact_ratio
from rosenblatt.textbook.exact_array import ExactArray

MAX_VALUES = 2_000_000
_MAX_BITS = 1_000_000_000  # All of X, written over one denominator.


def exact_matrix(X: Any, width: int | None = None) -> ExactArray:
    """X as exact rows. A flat list is one feature, unless rows are known to have more."""
    if shape := getattr(X, "shape", None):
        check_size(shape)
    values = _as_array(X, "X")
    if values.size == 0:
        raise InputError("X has no rows." if len(values) == 0 else "X has no features.")
    if values.ndim == 1:
        values = values[:, None] if width in (None, 1) else values[None, :]
    if values.ndim != 2:
        raise InputError(f"X should be a table, one row a point, but has shape {values.shape}.")
    if width is not None and values.shape[1] != width:
        raise InputError(f"X has {values.shape[1]} features, but the weights have {width}.")
    check_size(values.shape)
    if values.dtype.kind in "biu":
        return ExactArray((values + 0).astype(object))
    return _short_decimals(values) or _one_by_one(values)


def check_size(shape: Sequence[int]) -> None:
    if math.prod(shape) > MAX_VALUES:
        raise InputError(
            f"The data has {' × '.join(f'{size:,}' for size in shape)} values, and an exact trace "
            f"takes at most {MAX_VALUES:,}. Take fewer rows, or train a model instead."
        )


def _as_array(values: Any, name: str) -> np.ndarray:
    """An array in which each number keeps its own type, so that it prints as it did."""
    if hasattr(values, "toarray"):
        return values.toarray()
    if isinstance(values, np.ma.MaskedArray):
        return _as_array(list(values), name) if values.mask.any() else np.asarray(values)
    if columns := _frame_columns(values):
        if len({column.dtype for column in columns}) == 1:
            return np.column_stack(columns)
        return _as_array(list(zip(*columns, strict=True)), name)
    if isinstance(values, dict | set) or _is_scalar(values):
        raise InputError(f"{name} should be a list or an array, not {type(values).__name__}.")
    if hasattr(values, "__array__"):
        return np.asarray(values)
    rows = [row if _is_scalar(row) else list(row) for row in values]
    lengths = [len(row) if isinstance(row, list) else 1 for row in rows]
    for number, length in enumerate(lengths):
        if length != lengths[0]:
            raise InputError(
                f"{name}'s rows differ in length: row 0 has {lengths[0]} values, "
                f"and row {number} has {length}."
            )
    return np.array(rows, object)


def _frame_columns(table: Any) -> list[np.ndarray]:
    """The columns of a Polars or pandas frame. Anything else has none."""
    if hasattr(table, "iter_columns"):
        return [column.to_numpy() for column in table.iter_columns()]
    if hasattr(table, "columns") and hasattr(table, "items"):
        return [column.to_numpy() for _, column in table.items()]
    return []


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str) or not np.iterable(value)


def _short_decimals(values: np.ndarray) -> ExactArray | None:
    """Convert doubles all at once if 15 digits write them all, since no two such round alike."""
    if values.dtype != np.float64:
        return None
    largest = float(np.abs(values).max())
    for places in range(23):
        if not largest * 10**places < 1e15:
            break
        whole = np.rint(values * float(10**places))
        if (whole / float(10**places) == values).all():
            return ExactArray(whole.astype(np.int64).astype(object), 10**places)
    return None


def _one_by_one(values: np.ndarray) -> ExactArray:
    if values.dtype.kind in "mM":
        raise InputError("X holds dates or times. Turn them into numbers first.")
    ratios: list[tuple[int, int]] = []
    try:
        for value in values.ravel().tolist() if values.dtype == np.float64 else values.flat:
            ratios.append(exact_ratio(value, "it"))
    except InputError as error:
        row, column = divmod(len(ratios), values.shape[1])
        raise InputError(f"Can't use X in row {row}, column {column}: {error}") from None
    denominators, common = {ratio[1] for ratio in ratios}, 1
    bits = max(abs(ratio[0]) for ratio in ratios).bit_length()
    for denominator in denominators:
        common = math.lcm(common, denominator)
        if bits + common.bit_length() > min(_MAX_BITS // values.size, 20_000):
            raise InputError("X needs too many digits for an exact trace. Round its values.")
    factors = {denominator: common // denominator for denominator in denominators}
    whole = np.array([top * factors[bottom] for top, bottom in ratios], object)
    return ExactArray(whole.reshape(values.shape), common)


def exact_vector(values: Any, width: int, name: str) -> list[Fraction]:
    """One exact weight a feature."""
    given = _as_array([values] if _is_scalar(values) else values, name).ravel()
    if len(given) != width:
        raise InputError(f"{name} needs one value a feature, so {width}, but has {len(given)}.")
    return [exact(value, f"{name}[{index}]") for index, value in enumerate(given)]


def whole_number(value: Any, name: str) -> int:
    if (number := exact(value, name)) < 0 or number.denominator != 1:
        raise InputError(f"{name} must be a whole number from 0 up, but is {value}.")
    return int(number)


def column_names(table: Any, given: Sequence[str] | None, width: int, letter: str) -> list[str]:
    """The names given, or a data frame's, or else x1, x2, …"""
    if given is None:
        found = list(getattr(table, "columns", ()))
        named = found and all(isinstance(name, str) for name in found)
        return found if named else [f"{letter}{index + 1}" for index in range(width)]
    if len(given) != width:
        raise InputError(f"There are {len(given)} names for {width} columns.")
    return list(map(str, given))


def target_columns(y: Any, rows: int) -> list[Any]:
    """One column of labels for each unit."""
    if not (columns := _frame_columns(y)):
        if (table := _as_array(y, "y")).ndim > 2:
            raise InputError(f"y should have one or two dimensions, but has shape {table.shape}.")
        columns = list(table.T) if table.ndim == 2 else [table]
    if not columns or len(columns[0]) != rows:
        raise InputError(f"X has {rows} rows, but y has {len(columns[0]) if columns else 0}.")
    return columns
