"""The training loop."""

from typing import Any

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.averaging import BIAS_SUM, LAST_UPDATE, State
from rosenblatt.compiled.compiling import frozen, inlined, lean_kernel
from rosenblatt.compiled.drawn_margins import find_updates
from rosenblatt.compiled.penalties import clip_row, fold_scale, smallest_scale
from rosenblatt.compiled.row_operations import (
    NOT_SKIMMED,
    Rows,
    add,
    add_to_sums,
    block_size,
    estimate,
    estimate_again,
    fetch_sums,
    look_ahead,
    row_at,
    weight_peak,
)
from rosenblatt.compiled.scoring import NOT_FINITE, Scoring, Scratch, Weights, next_block, slack_of
from rosenblatt.compiled.simd import BLOCK
from rosenblatt.compiled.update_rules import (
    Targets,
    class_weight,
    direction,
    skim,
    unit_count,
)

IN_ORDER = -1
UPDATE = np.dtype([("time", "i8"), ("row", "i8"), ("unit", "i8"), ("step", "f8")])
"""After `time` rows had been seen, `step` times a row was added to a unit."""

_CACHED_ROWS = 1 << 17


@inlined
def note(update: Any, time: int, row: int, unit: int, step: float) -> None:
    update.time, update.row, update.unit, update.step = time, row, unit, step


@inlined
def random_bits(counter: np.uint64) -> np.uint64:
    """Term `counter` of the SplitMix64 sequence."""
    z = counter * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def _partner(first: np.uint64, position: int, count: int) -> Any:
    fraction = np.int64(random_bits(first + np.uint64(position)) >> np.uint64(11)) * 2.0**-53
    return position + np.int64(fraction * (count - position))


@inlined
def shuffle(order: np.ndarray, start: int, stop: int, seed: int, rows_seen: int) -> None:
    """Draw `order[start:stop]` from `order[start:]`, as Fisher and Yates do.

    Each draw depends on the seed and the row count alone, however the epoch is cut in slices.
    """
    first = random_bits(np.uint64(seed + 1)) + np.uint64(rows_seen - start)
    for position in range(start, stop):
        if len(order) > _CACHED_ROWS:  # Drawing twice costs less than waiting for memory.
            simd.prefetch_one(order, _partner(first, position + 32, len(order)))
        here, other = np.uint64(position), np.uint64(_partner(first, position, len(order)))
        order[here], order[other] = order[other], order[here]


@lean_kernel
def shuffle_slice(order: np.ndarray, start: int, stop: int, seed: int, rows_seen: int) -> None:
    """The order that `learn` would draw for itself."""
    shuffle(order, start, stop, seed, rows_seen)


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
    log: np.ndarray,
) -> int:
    """Pass over `order[start:stop]` once for each element of `mistakes`, or until a pass is clean.

    `l1_paid` is None when there is no penalty of either kind, which compiles them both away.
    `log` is a ring of the latest UPDATE records, and its length is a power of two.
    An empty `state.sums` leaves the sums to `catch_up_sums`.
    Returns the number of passes made, or -1 - row for a row whose score isn't finite.
    """
    w, sums, bias, ledger, class_weights, _ = state
    dials, kind, dots = state.dials[0], w.dtype.type, scratch.dots
    eta, margin, averaging = dials.eta, dials.margin, dials.averaging
    weights = Weights(frozen(w), frozen(bias))
    units, last = unit_count(targets, bias), stop - 1
    labels_a_row = targets.labels.strides[0] // targets.labels.itemsize
    for epoch in range(len(mistakes)):
        if seed != IN_ORDER:
            shuffle(order, start, stop, seed, dials.rows_seen)
        peak = weight_peak(rows, weights.w)
        bias_peak = np.float64(simd.largest_size(bias, units))
        scale, scale_sum = dials.scale, dials.scale_sum
        updates, position, block = 0, start, next_block(order, start, last)
        while position < stop:
            skimmed = NOT_SKIMMED
            if l1_paid is None and scale == 1 and not dials.draws_margin:
                stretch, limits = (order, position, stop), (margin, peak, bias_peak)
                skimmed = skim(targets, rows, stretch, weights, limits)
            is_wrong = skimmed >= 0
            passed = skimmed if is_wrong else ~skimmed
            position += passed
            scale_sum += passed * averaging
            size = 1 if is_wrong else min(block_size(rows), stop - position)
            if not is_wrong:
                block = next_block(order, position, last)
                estimate(rows, block, weights.w, units, dots)
            for slot in range(size):
                row = row_at(order, position, last)
                if is_wrong:
                    count = 1
                else:
                    look_ahead(rows, order, position, last, weights.w)
                    coming = row_at(order, position + 32, last)
                    simd.prefetch_one(targets.labels, coming * labels_a_row)
                    slack = slack_of(rows, row, dots[BLOCK, slot] * peak, bias_peak + margin)
                    scoring = Scoring(
                        rows, row, slot, weights.w, scale, weights.bias, slack, scratch
                    )
                    time = dials.rows_seen + position - start
                    count = find_updates(targets, scoring, dials, time)
                    if count == NOT_FINITE:
                        return -1 - row

                is_stale = False
                if l1_paid is not None:
                    scale *= dials.decay
                    if scale < smallest_scale(w):
                        fold_scale(state, scale, scale_sum)
                        scale, scale_sum, peak, is_stale = 1.0, 0.0, weight_peak(rows, w), True

                for k in range(count):
                    unit = scratch.units[k] if units > 1 else 0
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
                    place = np.uint64((dials.updates + updates) & (len(log) - 1))
                    note(log[place], time, row, unit, step)
                    updates += 1

                if l1_paid is not None and dials.l1_rate > 0:
                    dials.l1_owed += dials.l1_rate
                    owed = kind(dials.l1_owed), kind(scale), kind(1 / scale), kind(scale_sum)
                    clip_row(rows, row, w, l1_paid, sums, owed)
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
def catch_up_sums(rows: Any, log: np.ndarray, first_time: float, sums: np.ndarray) -> None:
    """Add logged updates to the sums, with the bits that `learn` would have given them.

    A large model's sums are rarely in the cache. Here they can be fetched in time, or waited for
    on another thread. The average began at `first_time`, and there has been no penalty.
    """
    kind, last = sums.dtype.type, len(log) - 1
    for k in range(len(log)):
        near, further, furthest = log[min(k + 2, last)], min(k + 6, last), min(k + 12, last)
        fetch_sums(rows, (near.row, log[further].row, log[furthest].row), near.unit, sums)
        update = log[k]
        lag = kind(update.time - first_time)
        if lag != 0:
            add_to_sums(rows, update.row, kind(update.step), update.unit, lag, sums)
