"""The training loop."""

from typing import Any

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.averaging import BIAS_SUM, LAST_UPDATE, State
from rosenblatt.compiled.compiling import inlined, lean_kernel
from rosenblatt.compiled.penalties import clip_row, fold_scale, smallest_scale
from rosenblatt.compiled.row_operations import (
    Rows,
    Sparse,
    add,
    add_to_sums,
    block_size,
    estimate,
    estimate_again,
    fetch,
    look_ahead,
    row_at,
    span,
    weight_peak,
)
from rosenblatt.compiled.scoring import NOT_FINITE, Scoring, Scratch, next_block, slack_of
from rosenblatt.compiled.simd import BLOCK
from rosenblatt.compiled.update_rules import (
    Targets,
    class_weight,
    direction,
    find_mistakes,
    unit_count,
)

IN_ORDER = -1
UPDATE = np.dtype([("time", "i8"), ("row", "i8"), ("unit", "i8"), ("step", "f8")])
"""After `time` rows had been seen, `step` times a row was added to a unit."""


@inlined
def note(update: Any, time: int, row: int, unit: int, step: float) -> None:
    update.time, update.row, update.unit, update.step = time, row, unit, step


@inlined
def _random(counter: np.uint64) -> np.uint64:
    """Term `counter` of the SplitMix64 sequence."""
    z = counter * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def shuffle(order: np.ndarray, start: int, stop: int, seed: int, rows_seen: int) -> None:
    """Draw `order[start:stop]` from `order[start:]`, as Fisher and Yates do.

    Each draw depends on the seed and the row count alone, however the epoch is cut in slices.
    """
    first = _random(np.uint64(seed + 1)) + np.uint64(rows_seen - start)
    for position in range(start, stop):
        fraction = np.int64(_random(first + np.uint64(position)) >> np.uint64(11)) * 2.0**-53
        other = np.uint64(position + np.int64(fraction * (len(order) - position)))
        here = np.uint64(position)
        order[here], order[other] = order[other], order[here]


@lean_kernel
def learn(
    rows: Rows,
    targets: Targets,
    row_weights: np.ndarray,
    order: np.ndarray,
    start: int,
    stop: int,
    seed: int,
    state: State,
    l1_paid: Any,
    scratch: Scratch,
    mistakes: np.ndarray,
    log: Any,
) -> int:
    """Pass over `order[start:stop]` once for each element of `mistakes`, or until a pass is clean.

    `l1_paid` is None when there is no penalty of either kind, which compiles them both away.
    `log` is None too, or else has room for an UPDATE for each one that the call could make.
    An empty `state.sums` leaves the sums to `catch_up_sums`.
    Returns the number of passes made, or -1 - row for a row whose score isn't finite.
    """
    w, sums, bias, ledger, class_weights, _ = state
    dials, kind, dots = state.dials[0], w.dtype.type, scratch.dots
    eta, margin, averaging = dials.eta, dials.margin, dials.averaging
    units, last = unit_count(targets, bias), stop - 1
    labels_a_row = targets.labels.strides[0] // targets.labels.itemsize
    earlier = dials.updates
    for epoch in range(len(mistakes)):
        if seed != IN_ORDER:
            shuffle(order, start, stop, seed, dials.rows_seen)
        peak = weight_peak(rows, w)
        bias_peak = np.float64(simd.largest_size(bias, units))
        scale, scale_sum = dials.scale, dials.scale_sum
        updates, position = 0, start
        while position < stop:
            block = next_block(order, position, last)
            estimate(rows, block, w, units, dots)
            size = min(block_size(rows), stop - position)
            for slot in range(size):
                row = row_at(order, position, last)
                look_ahead(rows, order, position, last, w)
                simd.prefetch_one(targets.labels, row_at(order, position + 32, last) * labels_a_row)

                slack = slack_of(rows, row, dots[BLOCK, slot] * peak, bias_peak + margin)
                scoring = Scoring(rows, row, slot, w, scale, bias, slack, scratch)
                count = find_mistakes(targets, scoring, margin)
                if count == NOT_FINITE:
                    return -1 - row

                is_stale = False
                if l1_paid is not None:
                    scale *= dials.decay
                    if scale < smallest_scale(w):
                        fold_scale(state, scale, scale_sum)
                        scale, scale_sum, peak, is_stale = 1.0, 0.0, weight_peak(rows, w), True

                for k in range(count):
                    unit = scratch.units[k]
                    weight = class_weight(targets, row, unit, class_weights)
                    if len(row_weights):
                        weight *= row_weights[row]
                    if weight == 0:
                        continue
                    step = kind((2 * direction(targets, row, unit) - 1) * eta) * weight
                    inflated = step if l1_paid is None else kind(step / scale)
                    lag = kind(scale_sum if sums.size else 0)
                    peak = max(peak, add(rows, row, inflated, unit, w, lag, sums))
                    if slot + 1 < size:
                        estimate_again(rows, block, w, unit, dots)
                    if dials.fit_intercept:
                        bias[unit] += step
                        bias_peak = max(bias_peak, abs(bias[unit]))
                        if averaging:
                            rows_before = dials.rows_averaged + position - start
                            ledger[BIAS_SUM, unit] += np.float64(rows_before) * step
                    time = dials.rows_seen + position - start
                    ledger[LAST_UPDATE, unit] = time + 1
                    if log is not None:
                        note(log[dials.updates - earlier + updates], time, row, unit, step)
                    updates += 1

                if l1_paid is not None and dials.l1_rate > 0:
                    dials.l1_owed += dials.l1_rate
                    terms = kind(dials.l1_owed), kind(scale), kind(1 / scale), kind(scale_sum)
                    clip_row(rows, row, w, l1_paid, sums, terms)
                    is_stale = True
                if averaging:
                    scale_sum += scale
                position += 1
                if is_stale:
                    break

        dials.scale, dials.scale_sum = scale, scale_sum
        dials.rows_seen += stop - start
        dials.rows_averaged += (stop - start) * averaging
        dials.updates += updates
        mistakes[epoch] = updates
        if updates == 0:
            return epoch + 1
    return len(mistakes)


@lean_kernel
def catch_up_sums(rows: Sparse, log: np.ndarray, first_time: float, sums: np.ndarray) -> None:
    """Add logged updates to the sums, with the bits that `learn` would have given them.

    A large model's sums are rarely in the cache. Here they can be fetched in time, or waited for
    on another thread. The average began at `first_time`, and there has been no penalty.
    """
    kind, last = sums.dtype.type, len(log) - 1
    for k in range(len(log)):
        simd.prefetch(rows.starts, log[min(k + 12, last)].row, 2)
        fetch(rows, log[min(k + 6, last)].row, 512)
        coming = log[min(k + 2, last)]
        start, stop = span(rows, coming.row)
        for position in range(start, stop):
            simd.prefetch_one(sums, rows.indices[position] * len(sums) + coming.unit)
        update = log[k]
        lag = kind(update.time - first_time)
        if lag != 0:
            add_to_sums(rows, update.row, kind(update.step), update.unit, lag, sums)
