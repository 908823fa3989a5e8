"""Learning from a stream whose rule may change, and which may hold corrections.

The last weights follow the plain rule of `learning.learn`. Beside them a watch tests both those
and their average on each row, before the row is learned:

- Where only one of the two is right, it scores. Once the last weights are well ahead, the data has
  moved: the average starts afresh, and the last weights answer until it has overtaken them.
- A row that the average gets wrong, and that comes again before any other row has been right, is
  no news. It doesn't score and isn't averaged. If it keeps coming it is a correction, and the
  average takes the shortest step that puts it just past the boundary, with the bias left alone.

An eager watch is for rows, such as texts, whose features are mostly too rare to be learned by small
steps in one pass. Each step is then as long as brings its row to the margin, up to `eta` (Crammer
and others' passive-aggressive rule), and the average weighs the t-th row by t².
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.averaging import (
    AGE,
    BIAS_SUM,
    FOLLOWS_LAST,
    IS_EAGER,
    LEAD,
    MISSED,
    ONLY_LABEL,
    WATCH_SIZE,
    State,
)
from rosenblatt.compiled.compiling import by_kind, called, inlined, lean_kernel
from rosenblatt.compiled.drawn_margins import find_updates
from rosenblatt.compiled.learning import IN_ORDER, learn, random_bits, shuffle
from rosenblatt.compiled.row_operations import (
    Rows,
    block_size,
    entry,
    estimate,
    exact_dot,
    fetch_weights,
    look_ahead,
    row_at,
    span,
    weight_peak,
)
from rosenblatt.compiled.scoring import (
    Scoring,
    Scratch,
    exact_score,
    next_block,
    slack_of,
)
from rosenblatt.compiled.simd import BLOCK
from rosenblatt.compiled.update_rules import (
    Binary,
    EachUnit,
    Joint,
    OneVsRest,
    Targets,
    class_weight,
    direction,
    unit_count,
)

_RING = (WATCH_SIZE - MISSED - 1) // 2
_MARKS, _SIGHTINGS = MISSED + 1, MISSED + 1 + _RING

# A win for the average outweighs one for the last weights, so that even on pure noise, where they
# win equally often, a lead of `_MOVED` takes some hundred thousand wins to come by chance.
_WIN, _LOSS, _MOVED, _OVERTAKEN = 2, 3, 60, -33
_INSISTENT = 5  # Noise brings one wrong row twice running, but hardly this often.
_OVERSHOOT, _LEAST_STEP, _MOST_STEPS = 1.1, 0.1, 1000.0
_ONE_LABEL_MARGIN, _SEVERAL_LABELS = 0.25, -1
_EAGER_STEPS, _SLIGHT_STEP = 4, 0.01  # A row takes on that many rival classes in turn.
OLDEST_AGE = 1 << 15  # Later rows all weigh the same, so that their total can't overflow.


class Watch(NamedTuple):
    notes: np.ndarray
    sums_dots: np.ndarray  # Like `Scratch.dots`.
    scores: np.ndarray  # Two rows of doubles: the last weights' and the average's.


@by_kind
def _shortfall(targets: Targets, row: int, unit: int, scores: np.ndarray) -> Any:
    """How far the unit's score is from a right answer: negative if it gives one."""


_shortfall.on(Binary, EachUnit)(
    lambda targets, row, unit, scores: (1 - 2 * direction(targets, row, unit)) * scores[unit]
)


@_shortfall.on(Joint, OneVsRest)
def _(targets: Joint, row: int, unit: int, scores: np.ndarray) -> float:
    top = -np.inf
    for other in range(len(scores)):
        top = max(top, scores[other] if other != unit else top)
    return top - scores[unit]


@by_kind
def _judged(targets: Targets, row: int, units: int) -> Any:
    """The range of the units that answer for a row."""


_judged.on(Binary, EachUnit)(lambda targets, row, units: (0, units))
_judged.on(Joint, OneVsRest)(
    lambda targets, row, units: (np.int64(targets.labels[row]), np.int64(targets.labels[row] + 1))
)


@inlined
def _errors(targets: Targets, row: int, scores: np.ndarray, doubt: float) -> tuple[int, bool]:
    """The number of wrong answers, and whether scores that are off by `doubt` could change it."""
    errors, is_close = 0, False
    first, stop = _judged(targets, row, unit_count(targets, scores))
    for unit in range(first, stop):
        shortfall = _shortfall(targets, row, unit, scores)
        errors += shortfall >= 0
        is_close |= not abs(shortfall) > 2 * doubt
    return errors, is_close


@inlined
def _set_scores(state: State, watch: Watch, unit: int, dot: float, sums_dot: float) -> None:
    dials, bias = state.dials[0], np.float64(state.bias[unit])
    watch.scores[0, unit] = watch.scores[1, unit] = dot * dials.scale + bias
    if dials.rows_averaged:
        total = dials.scale_sum * dot - sums_dot - state.ledger[BIAS_SUM, unit]
        watch.scores[1, unit] = total / dials.rows_averaged + bias


@called
def _score_exactly(rows: Rows, row: int, state: State, watch: Watch, spare: np.ndarray) -> None:
    for unit in range(len(state.bias)):
        dot = exact_dot(rows, row, state.w, unit, spare)
        _set_scores(state, watch, unit, dot, exact_dot(rows, row, state.sums, unit, spare))


@inlined
def _label_mark(targets: Targets, row: int, units: int) -> np.int64:
    """A positive number that tells a row's label, or set of labels, from others."""
    total = np.uint64(0)
    first, stop = _judged(targets, row, units)
    for unit in range(first, stop):
        total += random_bits(np.uint64(2 * unit + direction(targets, row, unit) + 1))
    return np.int64(total >> np.uint64(2)) + 1


@inlined
def _squared_length(rows: Rows, row: int) -> float:
    total = 0.0
    start, end = span(rows, row)
    for position in range(start, end):
        total += np.float64(entry(rows, row, position)[1]) ** 2
    return total


@inlined
def _eager_margin(notes: np.ndarray, label: np.int64, margin: float) -> float:
    """With no row of another class to push back, the whole margin would draw those in too."""
    if notes[ONLY_LABEL] != label:
        notes[ONLY_LABEL] = _SEVERAL_LABELS if notes[ONLY_LABEL] else label
    return margin * _ONE_LABEL_MARGIN if notes[ONLY_LABEL] == label else margin


@called
def _eager_step(targets: Targets, scoring: Scoring, count: int, state: State, most: float) -> float:
    """The step that brings a row to the margin, for the `count` units that `scoring` lists."""
    first, stop = _judged(targets, scoring.row, len(scoring.bias))
    shortfall = state.dials[0].margin * min(count, stop - first)
    for k in range(count):
        unit = scoring.scratch.units[k]
        shortfall -= (2 * direction(targets, scoring.row, unit) - 1) * exact_score(scoring, unit)
    weight = class_weight(targets, scoring.row, scoring.scratch.units[0], state.class_weights)
    step = shortfall / (count * weight * _squared_length(scoring.rows, scoring.row))
    return step if step < most else most  # For a row of zeros it isn't a number.


@inlined
def _count_rows(dials: Any, count: int) -> None:
    """As `learn` does for each row that it sees."""
    dials.rows_seen += count
    dials.rows_averaged += count
    dials.scale_sum += count * dials.scale


@inlined
def _fingerprint(rows: Rows, targets: Targets, row: int, units: int) -> np.int64:
    """The same for dense and sparse rows, in any order of columns and either precision."""
    total = np.uint64(_label_mark(targets, row, units))
    start, end = span(rows, row)
    for position in range(start, end):
        column, value = entry(rows, row, position)
        bits = np.uint64(np.float32(value).view(np.uint32))
        total += random_bits(np.uint64(column) << np.uint64(32) | bits) * np.uint64(value != 0)
    return np.int64(total >> np.uint64(32))


@inlined
def _sightings(notes: np.ndarray, mark: np.int64, is_missed: bool) -> int:
    """How often this row has now come in the present run of missed rows: 0 if it ends the run."""
    for place in range(min(notes[MISSED], _RING)):
        if notes[_MARKS + place] == mark:
            notes[_SIGHTINGS + place] += 1
            return notes[_SIGHTINGS + place]
    if not is_missed:
        notes[MISSED] = 0
        return 0
    place = notes[MISSED] % _RING
    notes[_MARKS + place], notes[_SIGHTINGS + place] = mark, 1
    notes[MISSED] += 1
    return 1


@called
def _correct(rows: Rows, targets: Targets, row: int, state: State, scores: np.ndarray) -> None:
    """Move the average alone, until the row whose exact `scores` it gave is right."""
    dials, length = state.dials[0], _squared_length(rows, row)
    start, end = span(rows, row)
    first, stop = _judged(targets, row, len(scores))
    for unit in range(first, stop):
        shortfall = _shortfall(targets, row, unit, scores)
        if shortfall >= 0 and length and class_weight(targets, row, unit, state.class_weights):
            step = _OVERSHOOT * shortfall / length + _LEAST_STEP * min(dials.eta, 1)
            step = (2 * direction(targets, row, unit) - 1) * min(step, _MOST_STEPS * dials.eta)
            step = np.float32(step)  # Hides the order in which `length` was summed.
            for position in range(start, end):
                column, value = entry(rows, row, position)
                state.sums[unit, column] -= value * np.float64(step) * dials.rows_averaged


@called
def _restart_average(state: State) -> None:
    sums, dials = state.sums.flat, state.dials[0]
    for k in range(state.sums.size):
        if sums[k] != 0:  # Leaves untouched pages unallocated.
            sums[k] = 0
    for unit in range(len(state.bias)):
        state.ledger[BIAS_SUM, unit] = 0
    dials.scale_sum, dials.rows_averaged = dials.scale, 1


@inlined
def _keep_score(notes: np.ndarray, last_errors: int, mean_errors: int) -> bool:
    """Returns whether the data has moved."""
    lead = notes[LEAD] + _WIN * (last_errors < mean_errors) - _LOSS * (mean_errors < last_errors)
    has_moved = lead >= _MOVED
    notes[FOLLOWS_LAST] = has_moved or (notes[FOLLOWS_LAST] and lead > _OVERTAKEN)
    notes[LEAD] = 0 if has_moved else lead if notes[FOLLOWS_LAST] else max(lead, 0)
    return has_moved


@lean_kernel
def follow(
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
    watch: Watch,
) -> int:
    """One pass of `learn`, whose arguments and result these are, under a watch."""
    w, sums, bias = state.w, state.sums, state.bias
    dials, dots, notes = state.dials[0], scratch.dots, watch.notes
    units, last, earlier = unit_count(targets, bias), stop - 1, dials.updates
    eta, margin, is_eager = dials.eta, dials.margin, notes[IS_EAGER]
    if seed != IN_ORDER:
        shuffle(order, start, stop, seed, dials.rows_seen)
    position, has_changed, peak, sums_peak, bias_peak = start, True, 0.0, 0.0, 0.0
    while position < stop:
        if has_changed:
            peak, sums_peak = weight_peak(rows, w), weight_peak(rows, sums)
            bias_peak, has_changed = np.float64(simd.largest_size(bias, units)), False
        block = next_block(order, position, last)
        estimate(rows, block, w, units, dots)
        estimate(rows, block, sums, units, watch.sums_dots)
        for slot in range(min(block_size(rows), stop - position)):
            row = row_at(order, position, last)
            look_ahead(rows, order, position, last, w)
            fetch_weights(rows, row_at(order, position + 1, last), sums)
            size = dots[BLOCK, slot] * peak
            slack = slack_of(rows, row, size, bias_peak + margin)

            for unit in range(units):
                _set_scores(state, watch, unit, dots[slot, unit], watch.sums_dots[slot, unit])
            size = dials.scale_sum * size + watch.sums_dots[BLOCK, slot] * sums_peak
            offset = simd.largest_size(state.ledger, units)
            doubt = slack + slack_of(rows, row, size, offset) / max(dials.rows_averaged, 1)
            last_errors, last_is_close = _errors(targets, row, watch.scores[0], doubt)
            mean_errors, mean_is_close = _errors(targets, row, watch.scores[1], doubt)
            sightings = 0
            if last_is_close or mean_is_close:
                _score_exactly(rows, row, state, watch, scratch.positions)
                last_errors = _errors(targets, row, watch.scores[0], 0.0)[0]
                mean_errors = _errors(targets, row, watch.scores[1], 0.0)[0]
            if mean_errors or notes[MISSED]:
                mark = _fingerprint(rows, targets, row, units)
                sightings = _sightings(notes, mark, mean_errors > 0)
            if mean_errors and sightings >= _INSISTENT:
                _score_exactly(rows, row, state, watch, scratch.positions)
                _correct(rows, targets, row, state, watch.scores[1])
                has_changed = True

            if is_eager:
                dials.margin = _eager_margin(notes, _label_mark(targets, row, units), margin)
            calls = 0
            while calls < (min(units, _EAGER_STEPS) if is_eager else 1):
                if calls:
                    estimate(rows, block, w, units, dots)
                    size = dots[BLOCK, slot] * weight_peak(rows, w)
                    slack = slack_of(rows, row, size, bias_peak + margin)
                scoring = Scoring(rows, row, slot, w, dials.scale, bias, slack, scratch)
                count = find_updates(targets, scoring, dials, dials.rows_seen)
                if not count and l1_paid is None:
                    break
                if is_eager and count > 0:
                    dials.eta = _eager_step(targets, scoring, count, state, eta)
                    if dials.eta < _SLIGHT_STEP:
                        break
                _count_rows(dials, -min(calls, 1))
                data = rows, targets, row_weights, order, position, position + 1
                if learn(*data, IN_ORDER, state, l1_paid, scratch, mistakes, log) < 0:
                    dials.eta, dials.margin = eta, margin
                    return -1 - row
                calls, has_changed = calls + 1, True
            dials.eta, dials.margin = eta, margin
            _count_rows(dials, 1 - min(calls, 1))

            notes[AGE] = min(notes[AGE] + (sightings < 2), OLDEST_AGE)
            weight = 0 if sightings > 1 else notes[AGE] ** 2 if is_eager else 1
            dials.rows_averaged += weight - 1
            dials.scale_sum += (weight - 1) * dials.scale
            # A row that is still missed after its correction needs more than the average can give.
            is_news = not 1 < sightings <= _INSISTENT
            if is_news and _keep_score(notes, last_errors, mean_errors):
                _restart_average(state)
                notes[AGE], has_changed = 1, True
            position += 1
            if has_changed:
                break
    mistakes[0] = dials.updates - earlier
    return 1
