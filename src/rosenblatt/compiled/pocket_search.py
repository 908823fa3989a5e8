"""Replaying a run's updates, to find the weights that make the fewest training errors.

A count is given up as soon as it reaches the pocket's. Rows that prove to be errors drift toward
the front of the order, so that this happens early.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled.compiling import inlined, lean_kernel
from rosenblatt.compiled.row_operations import Rows, add
from rosenblatt.compiled.scoring import NOBODY, Scratch, Weights, score_rows

BETWEEN_COUNTS = -1
SEARCH = np.dtype(
    [
        ("applied", "i8"),  # The updates that are in the weights.
        ("scanned", "i8"),  # How far the count of their errors has come.
        ("errors", "f8"),
        ("best", "i8"),  # The updates that are in the pocket.
        ("fewest", "f8"),
        ("allowance", "f8"),  # The rows that counts may still visit, at the start of the run.
        ("accrual", "f8"),  # What each row of the run adds to that.
        ("skipped", "i8"),
    ]
)


class Replay(NamedTuple):
    updates: np.ndarray
    w: np.ndarray
    bias: np.ndarray
    fit_intercept: bool


class Exam(NamedTuple):
    """The training labels, what an error on each class costs, and room for the answers."""

    labels: np.ndarray
    costs: np.ndarray
    order: np.ndarray
    answers: np.ndarray
    no_scores: np.ndarray
    scratch: Scratch


@inlined
def _apply(rows: Rows, replay: Replay, k: int) -> None:
    update, kind = replay.updates[k], replay.w.dtype.type
    add(rows, update.row, kind(update.step), update.unit, replay.w, kind(0), replay.w)
    if replay.fit_intercept:
        replay.bias[update.unit] += kind(update.step)


@lean_kernel
def apply_updates(rows: Rows, replay: Replay, start: int, stop: int) -> None:
    for k in range(start, stop):
        _apply(rows, replay, k)


@lean_kernel
def search(rows: Rows, replay: Replay, exam: Exam, progress: np.ndarray, effort: int) -> Any:
    """Go on for about `effort` rows. Returns a row whose score isn't finite, or NOBODY."""
    state, updates, order = progress[0], replay.updates, exam.order
    weights, compete = Weights(replay.w, replay.bias), len(replay.bias) > 1
    dearest = 0.0
    for cost in exam.costs:
        dearest = max(dearest, cost)
    while effort > 0 and state.applied < len(updates):
        if state.scanned == BETWEEN_COUNTS:
            time = updates[state.applied].time
            while state.applied < len(updates) and updates[state.applied].time == time:
                _apply(rows, replay, state.applied)
                state.applied += 1
                effort -= 4
            if state.applied == len(updates):
                break  # The last weights were counted first.
            if state.allowance + state.accrual * time < 0:
                state.skipped += 1
                continue
            state.scanned, state.errors = 0, 0.0

        # No fewer rows than this could settle that the weights are no better.
        needed = math.ceil(min((state.fewest - state.errors) / dearest, effort))
        start, stop = state.scanned, min(state.scanned + max(needed, 16), len(order))
        bad = score_rows(
            rows, order[start:stop], weights, compete, exam.scratch, exam.no_scores, exam.answers
        )
        if bad != NOBODY:
            return bad
        errors = state.errors
        for position in range(np.uint64(start), np.uint64(stop)):
            row = np.uint64(order[position])
            label = exam.labels[row]
            is_wrong = np.uint64(exam.answers[row] != label)
            errors += exam.costs[np.uint64(label)] * is_wrong
            ahead = position >> is_wrong
            order[position], order[ahead] = order[ahead], order[position]
        effort -= stop - start
        state.allowance -= stop - start
        state.scanned, state.errors = stop, errors
        if errors >= state.fewest:
            state.scanned = BETWEEN_COUNTS
        elif stop == len(order):
            state.best, state.fewest, state.scanned = state.applied, errors, BETWEEN_COUNTS
    return NOBODY
