"""Freund and Schapire's vote: every set of weights that a run held, by how long it lasted."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from rosenblatt.compiled.scoring import NOBODY
from rosenblatt.compiled.vote_counting import BALLOT, ByColumn, count_votes
from rosenblatt.engine.dual_support import (
    Arrays,
    SupportPredictor,
    as_doubles,
    mean_length,
    new_panel,
    panel_lines,
    saved,
)
from rosenblatt.engine.matrices import Matrix, is_sparse
from rosenblatt.engine.packing import pack
from rosenblatt.engine.predictors import count_units
from rosenblatt.engine.registry import LearnerChoices
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.update_log import Task, record_fit

MAX_VOTERS = 50_000
# A sample is as large as it can be while a prediction takes about _SAMPLE_WORK multiplications.
_SMALLEST_SAMPLE, _LARGEST_SAMPLE, _SAMPLE_WORK = 100, 1_000, 1 << 20
_FEWEST_EPOCHS, _USUAL_EPOCHS = 3, 10
_FEWEST_VISITS, _MOST_VISITS = 10_000, 400_000
_MERGED_CELLS = 1 << 22
_LONG_ROW = 2_000


class Vote(SupportPredictor):
    """The updates, each of which names a support row. No weights are stored."""

    def __init__(self, support: Matrix, n_classes: int, ballots: np.ndarray) -> None:
        super().__init__(support, n_classes)
        self.ballots = ballots
        self.n_voters = int(np.count_nonzero(ballots["votes"]))
        self._all_votes = ballots["votes"].sum() or 1.0
        self._packed: Any = pack(support)
        self._dots_work = support.shape[0] * mean_length(support)
        if is_sparse(support) and mean_length(support) > _LONG_ROW:
            self._packed = ByColumn(pack(_by_column(support)))

    def _row_work(self) -> int:
        return self._dots_work + 8 * (len(self.ballots) + self.n_voters * self.units)

    def _score(self, rows: Matrix, scores: np.ndarray) -> None:
        units = self.units
        space = panel_lines(self.support.shape[0]), np.empty(units), panel_lines(units)
        data = self._packed, self.ballots, pack(rows), np.arange(len(scores))
        if (bad := count_votes(*data, new_panel(rows, units), *space, scores)) != NOBODY:
            scores[bad] = np.nan
        scores /= self._all_votes

    def _own_state(self) -> tuple[dict[str, Any], Arrays]:
        return {"estimator": "voted"}, {name: self.ballots[name] for name in BALLOT.names or ()}

    @classmethod
    def _rebuild(
        cls, support: Matrix, n_classes: int, header: dict[str, Any], arrays: Arrays
    ) -> Self:
        ballots = np.empty(len(arrays["row"]), BALLOT)
        limits = {"row": support.shape[0], "unit": count_units(n_classes)}
        for name in BALLOT.names or ():
            ballots[name] = saved(arrays, name, ballots.shape, limits.get(name))
        return cls(support, n_classes, ballots)


def _by_column(rows: Matrix) -> Any:
    """In CSC form, made a band of columns at a time so that Ctrl-C gets through."""
    from scipy.sparse import hstack

    width = rows.shape[1]
    step = -(-width // min(16, 2 * rows.nnz // _MERGED_CELLS + 1))
    return hstack([rows[:, start : start + step].tocsc() for start in range(0, width, step)], "csc")


def voted_epochs(rows: int) -> int:
    """The default. On a handful of rows, the final weights need many epochs to win the vote."""
    usual = min(max(_FEWEST_EPOCHS, _MOST_VISITS // rows), _USUAL_EPOCHS)
    return max(usual, _FEWEST_VISITS // rows)


def train_voted(task: Task, choices: LearnerChoices) -> tuple[Vote, Outcome]:
    epochs = choices.epochs or voted_epochs(len(task.codes))
    return fit_voted(task._replace(schedule=replace(task.schedule, max_iter=epochs, tol=None)))


def fit_voted(task: Task, max_voters: int | None = MAX_VOTERS) -> tuple[Vote, Outcome]:
    """Train, and keep the updates. Past `max_voters`, an even sample of the voters is kept."""
    # As with an average, epochs after a clean one still count.
    history = record_fit(task._replace(rule=replace(task.rule, average=True)))
    history.learner.predictor(last=True)  # Raises if the last update overflowed.
    updates, end = history.updates, history.rows_seen
    votes = np.diff(updates["time"], append=end)
    if max_voters is None or np.count_nonzero(votes) <= max_voters:
        used, positions = np.unique(updates["row"], return_inverse=True)
        ballots = np.empty(len(updates), BALLOT)
        ballots["row"], ballots["unit"], ballots["votes"] = positions, updates["unit"], votes
        ballots["step"] = ballots["lift"] = updates["step"]
        support = as_doubles(task.rows[used])
    else:
        units = history.learner.units
        affordable = max(_SMALLEST_SAMPLE, _SAMPLE_WORK // (units * task.rows.shape[1]))
        voters = min(max_voters, _LARGEST_SAMPLE, affordable)
        support, ballots = _merged(task.rows, updates, units, end, voters)
    ballots["lift"] *= task.rule.fit_intercept
    return Vote(support, task.n_classes, ballots), history.outcome


def _merged(
    rows: Matrix, updates: np.ndarray, units: int, end: int, voters: int
) -> tuple[Matrix, np.ndarray]:
    """Cut the run in equal stretches, and make one update of all that a unit had in each."""
    from scipy.sparse import csr_array

    keys = updates["time"] * voters // end * units + updates["unit"]
    used = np.flatnonzero(is_used := np.bincount(keys) > 0)
    groups = (is_used.cumsum() - 1)[keys]
    ballots = np.empty(len(used), BALLOT)
    ballots["row"], ballots["unit"], ballots["step"] = np.arange(len(used)), used % units, 1
    ballots["lift"] = np.bincount(groups, updates["step"])
    ballots["votes"] = np.diff(used // units, append=voters)

    # A few stretches at a time, so that Ctrl-C gets through.
    cuts = np.linspace(0, voters, len(updates) * mean_length(rows) // _MERGED_CELLS + 2, dtype=int)
    firsts = used.searchsorted(np.unique(cuts) * units)
    starts = np.concatenate([[0], np.bincount(groups).cumsum()])[firsts]
    parts = []
    for k in range(len(firsts) - 1):
        part = slice(starts[k], starts[k + 1])
        places = groups[part] - firsts[k], updates["row"][part]
        shape = firsts[k + 1] - firsts[k], rows.shape[0]
        steps = csr_array((updates["step"][part].astype(rows.dtype), places), shape)
        parts.append(as_doubles(steps @ rows))
    if is_sparse(rows):
        from scipy.sparse import vstack

        return as_doubles(vstack(parts, "csr")), ballots
    return np.concatenate(parts), ballots
