"""A kind of row that is a list of association units, followed by linear columns.

Each group has `UNITS` columns, of which the one that fired holds `strength` and the others zero.
With several lines of weights, they must be stored feature by feature.
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.compiling import inlined, read_only
from rosenblatt.compiled.row_operations import (
    Sparse,
    add,
    add_to_sums,
    block_size,
    entry,
    estimate,
    estimate_again,
    exact_dot,
    fetch_sums,
    fetch_weights,
    look_ahead,
    roundings,
    row_at,
    span,
    weight_peak,
)
from rosenblatt.compiled.simd import BLOCK
from rosenblatt.compiled.unit_simd import UNITS, move_fired, sum_fired


@read_only
class Associated(NamedTuple):
    """The linear columns are in CSR form or, if `starts` is empty, dense and sharing `indices`."""

    values: np.ndarray
    indices: np.ndarray
    starts: np.ndarray
    fired: np.ndarray  # uint8 [row, group]
    strength: np.ndarray  # One value


@inlined
def _linear_span(rows: Associated, row: int) -> Any:
    """Where a row's values start, where its indices do, and how many there are."""
    if len(rows.starts):
        start = np.int64(rows.starts[row])
        return start, start, rows.starts[row + 1] - start
    return row * len(rows.indices), 0, len(rows.indices)


@inlined
def _linear_row(rows: Associated, row: int) -> Sparse:
    """One row's linear columns, as row 0 of a sparse matrix."""
    values, indices, length = _linear_span(rows, row)
    return Sparse(rows.values[values:], rows.indices[indices:], (np.int64(0), length))  # type: ignore[arg-type]


@inlined
def _first_linear(rows: Associated) -> int:
    return rows.fired.shape[1] * UNITS


@inlined
def linear_columns(rows: Associated) -> Any:
    """The first linear column, and how many `indices` and how many `values` are in use."""
    if len(rows.starts):
        return _first_linear(rows), np.int64(rows.starts[-1]), np.int64(rows.starts[-1])
    return _first_linear(rows), len(rows.indices), len(rows.values)


span.on(Associated)(
    lambda rows, row: (np.uint64(0), np.uint64(rows.fired.shape[1] + _linear_span(rows, row)[2]))
)
block_size.on(Associated)(lambda rows: 1)
fetch_weights.on(Associated)(lambda rows, row, w: None)
estimate_again.on(Associated)(lambda rows, block, w, unit, dots: None)
weight_peak.on(Associated)(lambda rows, w: 1.0)
roundings.on(Associated)(lambda rows, length: length)


@inlined
def _fetch(rows: Associated, row: int, later_row: int) -> None:
    values, indices, length = _linear_span(rows, row)
    simd.prefetch(rows.fired, row * rows.fired.shape[1], rows.fired.shape[1])
    simd.prefetch(rows.values, values, min(length, 1024))
    if len(rows.starts):
        simd.prefetch(rows.starts, later_row, 2)
        simd.prefetch(rows.indices, indices, min(length, 1024))


@entry.on(Associated)
def _(rows: Associated, row: int, position: int) -> Any:
    place, groups = np.int64(position), rows.fired.shape[1]
    if place < groups:
        return np.uint64(place * UNITS + rows.fired[row, place]), rows.strength[0]
    values, indices, _ = _linear_span(rows, row)
    column = _first_linear(rows) + rows.indices[indices + place - groups]
    return np.uint64(column), rows.values[values + place - groups]


@look_ahead.on(Associated)
def _(rows: Associated, order: np.ndarray, position: int, last: int, w: np.ndarray) -> None:
    _fetch(rows, row_at(order, position + 4, last), row_at(order, position + 12, last))


@fetch_sums.on(Associated)
def _(rows: Associated, rows_to_come: tuple[int, int, int], unit: int, sums: Any) -> None:
    _fetch(rows, rows_to_come[1], rows_to_come[2])


@estimate.on(Associated)
def _(rows: Associated, block: Any, w: np.ndarray, units: int, dots: np.ndarray) -> None:
    only = np.int64(0)
    alone = only, only, only, only, only  # The row to score, and at BLOCK the one to fetch.
    linear = w.T[_first_linear(rows) :].T  # Only so does Numba see that the order is kept.
    estimate(_linear_row(rows, block[0]), alone, linear, units, dots)
    dots[BLOCK, 0] += sum_fired(w, rows.fired, block[0], rows.strength[0], dots)


@add.on(Associated)
def _(rows: Associated, row: int, step: float, unit: int, w: Any, lag: float, sums: Any) -> Any:
    move_fired(w, rows.fired, row, unit, rows.strength[0] * step)
    if lag != 0:
        add_to_sums(rows, row, step, unit, lag, sums)
    return add(_linear_row(rows, row), 0, step, unit, w[:, _first_linear(rows) :], 0, sums)


@add_to_sums.on(Associated)
def _(rows: Associated, row: int, step: float, unit: int, lag: float, sums: Any) -> None:
    move_fired(sums, rows.fired, row, unit, rows.strength[0] * step * lag)
    add_to_sums(_linear_row(rows, row), 0, step, unit, lag, sums[:, _first_linear(rows) :])


@exact_dot.on(Associated)
def _(rows: Associated, row: int, w: np.ndarray, unit: int, spare: np.ndarray) -> Any:
    total = 0.0
    for group in range(rows.fired.shape[1]):
        total += rows.strength[0] * w[unit, group * UNITS + rows.fired[row, group]]
    return total + exact_dot(_linear_row(rows, row), 0, w[:, _first_linear(rows) :], unit, spare)
