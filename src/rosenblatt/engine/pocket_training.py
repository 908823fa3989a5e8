"""The pocket algorithm: of all the weights that a run passed through, those that err least."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.compiled import pocket_search
from rosenblatt.compiled.scoring import NOBODY
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.packing import SLICE_WORK, explain_overflow, pack, row_cost
from rosenblatt.engine.predictors import NO_SCORES
from rosenblatt.engine.registry import LearnerChoices
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.update_log import History, Task, record_fit

# What counting errors may cost unless it must be exhaustive: multiplications that are free to
# spend at once, as many again spread over the run, and a multiple of what training cost.
_ALLOWANCE = 1e10
_TRAINING_MULTIPLE = 3
# Rows that the CPU's cache can't hold cost more to visit.
_CACHED_WORK, _UNCACHED_COST = 1 << 24, 4


class PocketLearner(LinearLearner):
    """Holds the pocket's weights as if training had ended on them."""

    error = math.nan
    """The share of the training rows that they get wrong."""
    is_exhaustive = True

    def snapshot(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header, arrays = super().snapshot()
        return header | {"estimator": "pocket"}, arrays


def train_pocket(task: Task, choices: LearnerChoices) -> tuple[PocketLearner, Outcome]:
    return fit_pocket(task)


def fit_pocket(
    task: Task, max_updates: int | None = None, exhaustive: bool = False
) -> tuple[PocketLearner, Outcome]:
    """The earliest weights with the fewest errors, or the last ones if they make none.

    Unless `exhaustive`, a long run on many rows has only a sample of its weights examined.
    """
    task = task._replace(rule=replace(task.rule, average=False))
    history = record_fit(task, max_updates)
    task = task._replace(rows=history.learner.accept(task.rows))
    table = history.learner.state.class_weights
    costs = np.array(table[0] if len(table) == 1 else table[:, 1], np.float64)
    class_totals = np.bincount(task.codes, minlength=len(costs)) * costs

    # The last weights go first, since a good mark to beat shortens every other count.
    best = _replayed(task, history.updates)
    is_wrong = best.predictor().predict(task.rows, task.threads) != task.codes
    errors = costs[task.codes[is_wrong]].sum()
    if errors:
        state = np.zeros(1, pocket_search.SEARCH)
        state["best"], state["fewest"] = len(history.updates), np.nextafter(errors, math.inf)
        _search(task, history, costs, state, exhaustive)
        if state["best"][0] < len(history.updates):
            best, errors = _replayed(task, history.updates[: state["best"][0]]), state["fewest"][0]
        best.is_exhaustive = not state["skipped"][0]
    best.error = float(errors and errors / class_totals.sum())
    return best, history.outcome


def _start_replay(
    task: Task, updates: np.ndarray
) -> tuple[PocketLearner, pocket_search.Replay, int]:
    """A blank learner, the replay that writes to it, and how many rows make a slice of work."""
    learner = task.new_learner(PocketLearner)
    learner.accept(task.rows)
    replay = pocket_search.Replay(
        updates, learner.state.w, learner.state.bias, task.rule.fit_intercept
    )
    return learner, replay, SLICE_WORK // row_cost(task.rows, learner.units) + 1


def _replayed(task: Task, updates: np.ndarray) -> PocketLearner:
    learner, replay, step = _start_replay(task, updates)
    for start in range(0, len(updates), step):
        pocket_search.apply_updates(pack(task.rows), replay, start, min(start + step, len(updates)))
    return learner


def _search(
    task: Task, history: History, costs: np.ndarray, state: np.ndarray, exhaustive: bool
) -> None:
    rows, count, total = task.rows, len(task.codes), len(history.updates)
    learner, replay, step = _start_replay(task, history.updates)
    cost = row_cost(rows, learner.units)
    cost *= _UNCACHED_COST if count * cost > _CACHED_WORK else 1
    allowance = math.inf if exhaustive else _ALLOWANCE / cost
    state["allowance"] = allowance
    state["accrual"] = 0 if exhaustive else _TRAINING_MULTIPLE + allowance / history.rows_seen
    labels, answers = task.codes.astype(np.int32), np.empty(count, np.int32)
    no_scores = NO_SCORES[learner.dtype]
    exam = pocket_search.Exam(labels, costs, np.arange(count), answers, no_scores, learner.scratch)
    while (applied := state["applied"][0]) < total:
        if (bad := pocket_search.search(pack(rows), replay, exam, state, step)) != NOBODY:
            explain_overflow(rows, bad)
        if task.report:
            note = f"examining update {applied:,} of {total:,}"
            task.report(len(history.outcome.mistakes), note)
