"""The training state as kernels see it, and the model that it stands for.

After row t the weights are `scale_t * w_t`, so that an L2 penalty shrinks them all with one
multiplication. With S_t = scale_1 + ... + scale_t, their total over all rows is

    S_t * w_t - sums,    where each change to w at row t adds S_(t-1) times itself to `sums`.

Averaging thus touches only the weights that an update touches.
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.compiling import by_kind, inlined, lean_kernel
from rosenblatt.compiled.row_operations import Dense, Rows, Sparse
from rosenblatt.compiled.unit_rows import Associated, linear_columns
from rosenblatt.compiled.unit_simd import UNITS

DIALS = np.dtype(
    [
        ("eta", "f8"),
        ("margin", "f8"),
        ("decay", "f8"),  # What the L2 penalty multiplies the weights by at each row.
        ("l1_rate", "f8"),
        ("fit_intercept", "?"),
        ("averaging", "?"),
        ("draws_margin", "?"),
        ("first_draw", "i8"),  # Keeps learners that start together from drawing alike.
        ("scale", "f8"),
        ("scale_sum", "f8"),
        ("l1_owed", "f8"),  # The L1 penalty that a weight would have paid, had it always been able.
        ("rows_seen", "i8"),
        ("rows_averaged", "i8"),
        ("updates", "i8"),
    ],
    align=True,
)

# The rows of `State.ledger`, which has a column for each unit.
BIAS_SUM, LAST_UPDATE = range(2)

# A stream's watch is an array of integers: these, then a ring of missed rows' fingerprints and one
# of their sightings. See `following.py`.
LEAD, FOLLOWS_LAST, IS_EAGER, AGE, ONLY_LABEL, MISSED = range(6)
WATCH_SIZE = 6 + 2 * 64


class State(NamedTuple):
    w: np.ndarray
    sums: np.ndarray
    bias: np.ndarray
    ledger: np.ndarray
    class_weights: np.ndarray
    dials: np.ndarray


@inlined
def _weight(state: State, factors: Any, unit: int, column: int, averaged: bool) -> float:
    scale, scale_sum, count, has_l1 = factors
    w = state.w[unit, column]
    mean = (scale_sum * w - state.sums[unit, column]) / count
    # An average would otherwise bring back every feature that the L1 penalty removed.
    return mean if averaged and not (has_l1 and w == 0) else w * scale


@inlined
def _publish_bias(state: State, averaged: np.ndarray, bias: np.ndarray) -> None:
    count = state.dials[0].rows_averaged
    for unit in range(len(bias)):
        bias[unit] = state.bias[unit]
        if averaged[unit]:
            bias[unit] = (np.float64(count) * bias[unit] - state.ledger[BIAS_SUM, unit]) / count


@inlined
def _publish_columns(
    state: State, averaged: np.ndarray, w: np.ndarray, start: int, stop: int
) -> bool:
    """Returns whether every weight written is finite."""
    dials, is_finite = state.dials[0], True
    factors = dials.scale, dials.scale_sum, np.float64(dials.rows_averaged), dials.l1_owed > 0
    if simd.is_feature_major(w):
        for column in range(np.uint64(start), np.uint64(stop)):
            for unit in range(len(w)):
                w[unit, column] = _weight(state, factors, unit, column, averaged[unit])
                is_finite &= abs(w[unit, column]) < np.inf
    else:
        for unit in range(len(w)):
            is_averaged = averaged[unit]
            for column in range(np.uint64(start), np.uint64(stop)):
                w[unit, column] = _weight(state, factors, unit, column, is_averaged)
                is_finite &= abs(w[unit, column]) < np.inf
    return is_finite


@lean_kernel
def publish(
    state: State, averaged: np.ndarray, w: np.ndarray, bias: np.ndarray, start: int, stop: int
) -> bool:
    """Write the model: the mean weights of each `averaged` unit, and the last of the others.

    Covers the columns from `start` to `stop`, and returns whether all is finite.
    """
    is_finite = _publish_columns(state, averaged, w, start, stop)
    if start == 0:
        _publish_bias(state, averaged, bias)
        is_finite &= simd.largest_size(bias, len(bias)) < np.inf
    return is_finite


@by_kind
def _publish_used(rows: Rows, state: State, averaged: np.ndarray, w: np.ndarray) -> Any:
    """Write the weights that these rows use, and return how many values the rows hold."""


@_publish_used.on(Dense)
def _(rows: Dense, state: State, averaged: np.ndarray, w: np.ndarray) -> int:
    _publish_columns(state, averaged, w, 0, w.shape[1])
    return rows.values.size


@_publish_used.on(Sparse)
def _(rows: Sparse, state: State, averaged: np.ndarray, w: np.ndarray) -> Any:
    entries = np.int64(rows.starts[-1])
    if entries > w.shape[1]:
        _publish_columns(state, averaged, w, 0, w.shape[1])
        return entries
    for position in range(entries):
        _publish_columns(state, averaged, w, rows.indices[position], rows.indices[position] + 1)
    return entries


@_publish_used.on(Associated)
def _(rows: Associated, state: State, averaged: np.ndarray, w: np.ndarray) -> Any:
    first, count, entries = linear_columns(rows)
    if rows.fired.size + count > w.shape[1]:
        _publish_columns(state, averaged, w, 0, w.shape[1])
        return entries
    for row in range(len(rows.fired)):
        for group in range(rows.fired.shape[1]):
            column = group * UNITS + rows.fired[row, group]
            _publish_columns(state, averaged, w, column, column + 1)
    for position in range(count):
        column = first + rows.indices[position]
        _publish_columns(state, averaged, w, column, column + 1)
    return entries


@lean_kernel
def publish_for(
    rows: Rows, state: State, averaged: np.ndarray, w: np.ndarray, bias: np.ndarray
) -> float:
    """Like `publish`, but only as much of the model as `rows` need. Returns their largest value."""
    _publish_bias(state, averaged, bias)
    return simd.largest_size(rows.values, _publish_used(rows, state, averaged, w))
