"""A run of the ordinary training loop, with a record of every update that it made."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.epochs import Report, fit_rows
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import Matrix, is_sparse
from rosenblatt.engine.parameters import Rule, Schedule
from rosenblatt.engine.stopping import Outcome


class Task(NamedTuple):
    """What to learn from, and how."""

    rule: Rule
    schedule: Schedule
    rows: Matrix
    codes: np.ndarray
    n_classes: int
    class_weights: Any = 1.0
    """A table for `LinearLearner.weigh_classes`."""
    report: Report | None = None
    threads: int | None = None

    def new_learner(self, kind: type[LinearLearner] = LinearLearner) -> Any:
        shape = self.n_classes, self.rows.shape[1]
        learner = kind(self.rule, *shape, self.rows.dtype, feature_major=is_sparse(self.rows))
        learner.threads = self.threads
        learner.weigh_classes(self.class_weights)
        return learner


class History(NamedTuple):
    learner: LinearLearner
    updates: np.ndarray
    """UPDATE records, in the order they were made."""
    outcome: Outcome

    @property
    def rows_seen(self) -> int:
        return self.learner.rows_seen


class _EnoughUpdatesError(Exception):
    pass


def record_fit(task: Task, max_updates: int | None = None, seeks_conflict: bool = False) -> History:
    """Train, and stop early after the row that brings the updates to `max_updates`.

    The learner may then be further on than the record.
    """
    learner, parts = task.new_learner(), []

    def listen(updates: np.ndarray) -> None:
        parts.append(updates)
        if max_updates and learner.n_updates > max_updates:
            raise _EnoughUpdatesError

    learner.listener = listen
    try:
        outcome = fit_rows(
            learner,
            task.rows,
            task.codes,
            task.schedule,
            report=task.report,
            seeks_conflict=seeks_conflict,
        )
    except _EnoughUpdatesError:
        times = (updates := np.concatenate(parts))["time"]
        kept = times.searchsorted(times[(max_updates or 0) - 1], "right")
        mistakes = np.bincount(times[:kept] // len(task.codes)).tolist()
        return History(learner, updates[:kept], Outcome(mistakes, "max_updates", False))
    finally:
        del learner.listener
    return History(learner, np.concatenate(parts), outcome)
