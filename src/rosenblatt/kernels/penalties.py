"""The L2 and L1 penalties, applied at every row as scikit-learn applies them."""

from typing import Any

import numpy as np

from rosenblatt.kernels.compiling import called, inlined
from rosenblatt.kernels.rows import Rows, entry, span
from rosenblatt.kernels.state import State


@inlined
def smallest_scale(w: np.ndarray) -> float:
    """Below this the stored weights are so inflated that their average loses digits."""
    return 1e-9 if w.itemsize == 8 else 1e-3


@called
def fold_scale(state: State, scale: float, scale_sum: float) -> None:
    """Multiply the scale into the weights, after which it is 1 and its sum 0."""
    w, sums = state.w.flat, state.sums.flat
    for k in range(state.w.size):
        if w[k] != 0:  # Leaves untouched pages unallocated.
            if scale_sum:
                sums[k] -= scale_sum * w[k]
            w[k] *= scale


@called
def clip_row(
    rows: Rows, row: int, state: State, paid: np.ndarray, owed: float, scale: float, lag: Any
) -> None:
    """Tsuruoka's cumulative L1 penalty: each weight that the row uses moves toward zero by what
    it still owes, and stops there."""
    w, sums, kind = state.w, state.sums, state.w.dtype.type
    start, stop = span(rows, row)
    debt, inverse = kind(owed), kind(1 / scale)
    for unit in range(len(w)):
        for position in range(start, stop):
            column, value = entry(rows, row, position)
            old, settled = w[unit, column], paid[unit, column]
            down = max(kind(0), old - (debt + settled) * inverse)
            up = min(kind(0), old + (debt - settled) * inverse)
            new = old if value == 0 or old == 0 else down if old > 0 else up
            w[unit, column] = new
            paid[unit, column] = settled + (new - old) * kind(scale)
            if lag != 0:
                sums[unit, column] += (new - old) * lag
