"""The operations on a row. Dense and sparse data differ here and nowhere else.

Weights are always indexed `[unit, feature]`. Dense rows need them in C order; sparse rows take
either order, and with many units are faster in Fortran order.
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.compiling import by_kind, inlined, lean_kernel, limits_of, read_only
from rosenblatt.compiled.simd import BLOCK

NOT_SKIMMED = ~0
SHORT_ROW_BYTES = 1024
"""Dense rows up to this size are worth loops that do little but the arithmetic."""

# Long rows are summed in stretches, which fit the cache and keep rounding errors small.
_STRETCH = 1024
_PREFETCHED_BYTES = 4096
_CACHED_BYTES = 3 << 20


@read_only
class Dense(NamedTuple):
    values: np.ndarray


@read_only
class Sparse(NamedTuple):
    values: np.ndarray
    indices: np.ndarray
    starts: np.ndarray


Rows = Dense | Sparse


@by_kind
def span(rows: Rows, row: int) -> Any:
    """Where a row's entries start and stop, unsigned so that Numba needn't wrap them around."""


@span.on(Dense)
def _(rows: Dense, row: int) -> Any:
    return np.uint64(0), np.uint64(rows.values.shape[1])


@span.on(Sparse)
def _(rows: Sparse, row: int) -> Any:
    return np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])


@by_kind
def entry(rows: Rows, row: int, position: int) -> Any:
    """The column and the value at one position of a row's span."""


@entry.on(Dense)
def _(rows: Dense, row: int, position: int) -> Any:
    return position, rows.values[row, position]


@entry.on(Sparse)
def _(rows: Sparse, row: int, position: int) -> Any:
    return np.uint64(rows.indices[position]), rows.values[position]


@by_kind
def block_size(rows: Rows) -> Any:
    """How many rows `estimate` scores at once."""


block_size.on(Dense)(lambda rows: BLOCK)
block_size.on(Sparse)(lambda rows: 1)


@inlined
def row_at(order: np.ndarray, position: int, last: int) -> int:
    # The mask shows LLVM that no index made from the result needs wrapping around.
    return order[np.uint64(min(position, last))] & 0x7FFF_FFFF_FFFF_FFFF


@inlined
def item_bytes(array: np.ndarray) -> int:
    """Unlike `itemsize`, known when compiling."""
    return limits_of(array).bits // 8


@by_kind
def fetch(rows: Rows, row: int, most: int) -> None:
    """Start loading a row into the cache, or its first `most` entries."""


@fetch.on(Dense)
def _(rows: Dense, row: int, most: int) -> None:
    width = rows.values.shape[1]
    simd.prefetch(rows.values, row * width, min(simd.reach(rows.values, width), most))


@fetch.on(Sparse)
def _(rows: Sparse, row: int, most: int) -> None:
    start = np.int64(rows.starts[row])
    count = min(rows.starts[row + 1] - start, most)
    simd.prefetch_entries(rows.values, rows.indices, start, count)


@by_kind
def fetch_weights(rows: Rows, row: int, w: np.ndarray) -> None:
    """Start loading the weights that a row uses, if they aren't sure to be in the cache."""


fetch_weights.on(Dense)(lambda rows, row, w: None)


@fetch_weights.on(Sparse)
def _(rows: Sparse, row: int, w: np.ndarray) -> None:
    if w.size * item_bytes(w) > _CACHED_BYTES:
        start, stop = span(rows, row)
        for position in range(start, stop):
            if simd.is_feature_major(w):
                simd.prefetch(w, rows.indices[position] * len(w), min(len(w), 64))
            else:
                simd.prefetch_one(w, rows.indices[position])


@by_kind
def look_ahead(rows: Rows, order: np.ndarray, position: int, last: int, w: np.ndarray) -> None:
    """Start loading what the rows after `order[position]` will need."""


@look_ahead.on(Dense)
def _(rows: Dense, order: np.ndarray, position: int, last: int, w: np.ndarray) -> None:
    size = rows.values.shape[1] * item_bytes(w)
    ahead = 48 if size <= 256 else 20 if size <= 1024 else 8
    if size <= 3000 or 1 < len(w) <= 8:  # Otherwise `estimate` has the time to fetch it all.
        fetch(rows, row_at(order, position + ahead, last), _PREFETCHED_BYTES // item_bytes(w))


@look_ahead.on(Sparse)
def _(rows: Sparse, order: np.ndarray, position: int, last: int, w: np.ndarray) -> None:
    simd.prefetch(rows.starts, row_at(order, position + 12, last), 2)
    if simd.is_feature_major(w):
        fetch(rows, row_at(order, position + 4, last), _PREFETCHED_BYTES // item_bytes(w))
    fetch_weights(rows, row_at(order, position + 1, last), w)


@by_kind
def estimate(rows: Rows, block: Any, w: np.ndarray, units: int, dots: np.ndarray) -> None:
    """Fill `dots[slot, unit]` with dot products, summed in whatever order is fastest.

    `dots[BLOCK, slot]`, times `weight_peak`, is then at least Σ|xw| for every unit.
    """


@estimate.on(Dense)
def _(rows: Dense, block: Any, w: np.ndarray, units: int, dots: np.ndarray) -> None:
    width = rows.values.shape[1]
    for start in range(0, width, _STRETCH):
        stop = min(start + _STRETCH, width)
        if units == 1:
            simd.dot_only_unit(rows.values, block, start, stop, w, dots)
        else:
            simd.dot_all_units(rows.values, block, start, stop, w, units, dots)


@estimate.on(Sparse)
def _(rows: Sparse, block: Any, w: np.ndarray, units: int, dots: np.ndarray) -> None:
    start, stop = span(rows, block[0])
    if simd.is_feature_major(w):
        dots[BLOCK, 0] = simd.dot_sparse_units(rows.values, rows.indices, start, stop, w, dots)
        return
    size = w.dtype.type(0)
    for unit in range(units):
        size += simd.dot_sparse_unit(
            rows.values, rows.indices, start, stop, w, unit, dots, span(rows, block[BLOCK])
        )
    dots[BLOCK, 0] = size


@by_kind
def skim_rows(rows: Rows, labels: Any, stretch: Any, w: Any, terms: Any) -> Any:
    """Pass over rows that a single unit surely gets right, as `simd.skim_dense` does.

    `stretch` is an order, and where to start and stop in it.
    """


skim_rows.on(tuple)(lambda rows, labels, stretch, w, terms: NOT_SKIMMED)


@skim_rows.on(Dense)
def _(rows: Dense, labels: Any, stretch: Any, w: Any, terms: Any) -> Any:
    order, start, stop = stretch
    size = rows.values.shape[1] * item_bytes(w)
    if stop - start < BLOCK or size > SHORT_ROW_BYTES:
        return NOT_SKIMMED
    lead = 32 if size <= 256 else 16
    return simd.skim_dense(rows.values, labels, order, start, stop, lead, w, terms)


@by_kind
def estimate_again(rows: Rows, block: Any, w: np.ndarray, unit: int, dots: np.ndarray) -> None:
    """Bring the block's estimates up to date with one unit's new weights."""


@estimate_again.on(Dense)
def _(rows: Dense, block: Any, w: np.ndarray, unit: int, dots: np.ndarray) -> None:
    width = rows.values.shape[1]
    for start in range(0, width, _STRETCH):
        simd.dot_one_unit(rows.values, block, start, min(start + _STRETCH, width), w, unit, dots)


estimate_again.on(Sparse)(lambda rows, block, w, unit, dots: None)


@by_kind
def weight_peak(rows: Rows, w: np.ndarray) -> Any:
    """See `estimate`. Sparse estimates measure Σ|xw| themselves."""


weight_peak.on(Dense)(lambda rows, w: np.float64(simd.largest_size(w, w.size)))
weight_peak.on(Sparse)(lambda rows, w: 1.0)


@by_kind
def roundings(rows: Rows, length: int) -> Any:
    """At least half the number of roundings that any term of an estimate goes through."""


roundings.on(Dense)(lambda rows, length: min(length, _STRETCH) // 8 + length // _STRETCH + 4)
roundings.on(Sparse)(lambda rows, length: length)


@by_kind
def add(rows: Rows, row: int, step: float, unit: int, w: Any, lag: float, sums: Any) -> Any:
    """Add `step * x` to a unit's weights, and `lag` times that to its sums.

    Returns what `weight_peak` would for that unit. `step` and `lag` have the weights' type.
    """


@add.on(Dense)
def _(rows: Dense, row: int, step: float, unit: int, w: Any, lag: float, sums: Any) -> Any:
    return np.float64(simd.add_dense(rows.values, row, step, unit, w, lag, sums))


@add.on(Sparse)
def _(rows: Sparse, row: int, step: float, unit: int, w: Any, lag: float, sums: Any) -> Any:
    start, stop = span(rows, row)
    for position in range(start, stop):
        column = np.uint64(rows.indices[position])
        w[np.uint64(unit), column] += rows.values[position] * step
    if lag != 0:
        add_to_sums(rows, row, step, unit, lag, sums)
    return 1.0


@by_kind
def fetch_sums(rows: Any, rows_to_come: tuple[int, int, int], unit: int, sums: Any) -> None:
    """Start loading what `add_to_sums` will need for three rows. The nearest is for `unit`."""


@fetch_sums.on(Sparse)
def _(rows: Sparse, rows_to_come: tuple[int, int, int], unit: int, sums: Any) -> None:
    nearest, further, furthest = rows_to_come
    simd.prefetch(rows.starts, furthest, 2)
    fetch(rows, further, 512)
    start, stop = span(rows, nearest)
    for position in range(start, stop):
        simd.prefetch_one(sums, rows.indices[position] * len(sums) + unit)


@by_kind
def add_to_sums(rows: Any, row: int, step: float, unit: int, lag: float, sums: Any) -> None:
    """The half of `add` that can wait."""


@add_to_sums.on(Sparse)
def _(rows: Sparse, row: int, step: float, unit: int, lag: float, sums: Any) -> None:
    start, stop = span(rows, row)
    for position in range(start, stop):
        column = np.uint64(rows.indices[position])
        sums[np.uint64(unit), column] += rows.values[position] * step * lag


@by_kind
def exact_dot(rows: Rows, row: int, w: np.ndarray, unit: int, spare: np.ndarray) -> Any:
    """The dot product that defines the model: products added left to right in a double.

    `spare` has room for the positions of the longest sparse row.
    """


@exact_dot.on(Dense)
def _(rows: Dense, row: int, w: np.ndarray, unit: int, spare: np.ndarray) -> Any:
    total = 0.0
    for column in range(rows.values.shape[1]):
        total += rows.values[row, column] * w[unit, column]
    return total


@exact_dot.on(Sparse)
def _(rows: Sparse, row: int, w: np.ndarray, unit: int, spare: np.ndarray) -> Any:
    start, length = rows.starts[row], rows.starts[row + 1] - rows.starts[row]
    for k in range(length):
        spare[k] = start + k
    if not _ascends(rows.indices, start, start + length):
        _sort_by_column(spare, length, rows.indices)
    total = 0.0
    for k in range(length):
        total += rows.values[spare[k]] * w[unit, rows.indices[spare[k]]]
    return total


@inlined
def _ascends(indices: np.ndarray, start: int, stop: int) -> bool:
    ascends = True
    for position in range(np.uint64(start + 1), np.uint64(stop)):
        ascends &= indices[position - np.uint64(1)] < indices[position]
    return ascends


@inlined
def _sort_by_column(positions: np.ndarray, length: int, indices: np.ndarray) -> None:
    """Shell sort, which needs no memory of its own."""
    gap = length
    while gap > 1:
        gap = gap // 3 + 1
        for k in range(gap, length):
            moving = positions[k]
            while k >= gap and indices[positions[k - gap]] > indices[moving]:
                positions[k] = positions[k - gap]
                k -= gap
            positions[k] = moving


@lean_kernel
def may_repeat_columns(rows: Sparse, last_row: np.ndarray) -> bool:
    """Whether a row holds a column twice. Unsorted rows count as such unless `last_row` is given:
    a zero for each column, where this notes the last row that used it."""
    for row in range(len(rows.starts) - 1):
        if not _ascends(rows.indices, rows.starts[row], rows.starts[row + 1]):
            if not len(last_row):
                return True
            start, stop = span(rows, row)
            for position in range(start, stop):
                column = np.uint64(rows.indices[position])
                if last_row[column] == row + 1:
                    return True
                last_row[column] = row + 1
    return False
