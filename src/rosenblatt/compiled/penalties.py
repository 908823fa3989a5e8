"""The L2 and L1 penalties, applied at every row as scikit-learn applies them."""

from typing import Any

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.averaging import State
from rosenblatt.compiled.compiling import by_kind, called, inlined
from rosenblatt.compiled.llvm_vectors import I64, Lanes, Value
from rosenblatt.compiled.row_operations import Dense, Rows, Sparse, span
from rosenblatt.compiled.simd import Array, vector_code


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


def _clip(lanes: Lanes, lines: list[Value], count: Value, terms: Value, x: Value = None) -> None:
    """Clip `count` neighbouring weights, but for those whose `x` is zero.

    `lines` point at the weights, what each has paid, and their sums.
    """
    builder, zeros = lanes.builder, lanes.zeros
    owed, scale, inverse, lag = (lanes.repeat(builder.extract_value(terms, k)) for k in range(4))

    def clip(offset: Value, mask: Value) -> None:
        old, paid, total = (lanes.load(line, offset, mask) for line in lines)
        down = builder.fsub(old, builder.fmul(builder.fadd(owed, paid), inverse))
        up = builder.fadd(old, builder.fmul(builder.fsub(owed, paid), inverse))
        new = old
        for side, moved in ((">", down), ("<", up)):
            stopped = builder.select(builder.fcmp_ordered(side, moved, zeros), moved, zeros)
            new = builder.select(builder.fcmp_ordered(side, old, zeros), stopped, new)
        if x is not None:
            is_used = builder.fcmp_ordered("!=", lanes.load(x, offset, mask), zeros)
            new = builder.select(is_used, new, old)
        change = builder.fsub(new, old)
        paid = builder.fadd(paid, builder.fmul(change, scale))
        total = builder.fadd(total, builder.fmul(change, lag))
        for line, value in zip(lines, (new, paid, total), strict=True):
            lanes.store(line, offset, value, mask)

    lanes.sweep(I64(0), count, clip)


@vector_code()
def _clip_unit(
    lanes: Lanes,
    X: Array,
    row: Value,
    unit: Value,
    w: Array,
    paid: Array,
    sums: Array,
    terms: Value,
) -> None:
    _clip(lanes, [plane.line(unit) for plane in (w, paid, sums)], X.length, terms, X.line(row))


@vector_code()
def _clip_stretch(
    lanes: Lanes, w: Array, paid: Array, sums: Array, start: Value, count: Value, terms: Value
) -> None:
    lines = [lanes.builder.gep(plane.data, [start]) for plane in (w, paid, sums)]
    _clip(lanes, lines, count, terms)


@by_kind
def clip_row(rows: Rows, row: int, w: Any, paid: Any, sums: Any, terms: Any) -> None:
    """Tsuruoka's cumulative L1 penalty: each weight that the row uses moves toward zero by what
    it still owes, and stops there.

    `terms` are the total owed, the scale, its inverse and the lag, all of the weights' type.
    """


@clip_row.on(Dense)
def _(rows: Dense, row: int, w: Any, paid: Any, sums: Any, terms: Any) -> None:
    for unit in range(len(w)):
        _clip_unit(rows.values, row, unit, w, paid, sums, terms)


@clip_row.on(Sparse)
def _(rows: Sparse, row: int, w: Any, paid: Any, sums: Any, terms: Any) -> None:
    start, stop = span(rows, row)
    units = len(w) if simd.is_feature_major(w) else 1
    for position in range(start, stop):
        simd.prefetch(paid, rows.indices[position] * units, units)
        simd.prefetch(sums, rows.indices[position] * units, units)
    for position in range(start, stop):
        if rows.values[position] != 0:
            _clip_stretch(w, paid, sums, rows.indices[position] * units, units, terms)
