"""The epoch drivers: over rows in memory, and over batches that are read again each epoch."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from rosenblatt.engine.evidence import RECALLED_UPDATES, ConflictSearch
from rosenblatt.engine.linear_learner import LinearLearner, Passes
from rosenblatt.engine.matrices import Matrix, is_sparse
from rosenblatt.engine.packing import ROW_OVERHEAD
from rosenblatt.engine.parameters import Schedule
from rosenblatt.engine.stopping import Outcome, Stopper
from rosenblatt.engine.unit_matrix import UnitMatrix

Report = Callable[[float, str], None]
Window = tuple[Matrix, np.ndarray, np.ndarray | None, np.ndarray]
"""Rows, their targets, any weights of theirs, and the numbers of those to learn from."""


def fit_rows(
    learner: LinearLearner,
    rows: Matrix,
    targets: np.ndarray,
    schedule: Schedule,
    row_weights: np.ndarray | None = None,
    order: np.ndarray | None = None,
    validation: np.ndarray | None = None,
    report: Report | None = None,
    *,
    seeks_conflict: bool = False,
) -> Outcome:
    """Train on the rows in `order`, or all of them, until the schedule says to stop.

    With `validation` rows, progress is judged by the model's error on those.
    `seeks_conflict` ends a run early on evidence that it can't converge, for a model that would
    gain nothing else from more epochs.
    """
    visited = np.arange(rows.shape[0]) if order is None else order.astype(np.int64)
    accepted, seed = learner.accept(rows), schedule.shuffle_seed
    passes = Passes(learner, accepted, targets, row_weights, visited, seed, RECALLED_UPDATES)

    def epoch_work() -> float:
        if type(rows) is UnitMatrix:
            return learner.row_cost(rows) * rows.shape[0]
        # Stored zeros don't count, so that dense and sparse data stop at the same epoch.
        values = rows.data[: rows.indptr[-1]] if type(rows) is not np.ndarray else rows
        overhead = (ROW_OVERHEAD + learner.decay_cost) * rows.shape[0]
        return learner.units * int(np.count_nonzero(values)) + overhead

    def show(fraction: float) -> None:
        if report:
            report(len(stopper.mistakes) + fraction, describe(stopper.mistakes))

    # A layer's units each converge on their own, so one conflict wouldn't settle it.
    seeks_conflict &= validation is None and not learner.layer
    evidence = ConflictSearch(passes) if seeks_conflict else None
    stopper = Stopper(schedule, epoch_work, runs_every_epoch(learner, schedule), evidence)
    while True:
        epochs = stopper.epochs_to_come() if validation is None else 1
        for mistakes in passes.run(epochs, show if report else None):
            clean = (
                mistakes == 0
                and stopper.would_stop_if_clean
                and still_fits(
                    learner, lambda probe: probe.learn(rows, targets, row_weights, visited)
                )
            )
            error = None
            if validation is not None:
                error = _error_on(validation, learner, rows, targets, row_weights)
            outcome = stopper.record(mistakes, len(visited), clean=clean, held_out_error=error)
            if outcome:
                show(0)
                return _finish(learner, outcome, len(visited))


def fit_batches(
    learner: LinearLearner,
    batches: Callable[[int], Iterable[Window]],
    schedule: Schedule,
    report: Report | None = None,
) -> Outcome:
    """Train on `batches(epoch)` for each epoch, shuffling within a batch if the schedule does."""
    stopper = Stopper(schedule, run_on=runs_every_epoch(learner, schedule))

    def one_pass(student: LinearLearner, seed: int | None = None) -> int:
        return sum(student.learn(*batch, seed=seed) for batch in batches(len(stopper.mistakes)))

    while True:
        before = learner.rows_seen
        mistakes = one_pass(learner, schedule.shuffle_seed)
        count = learner.rows_seen - before
        clean = mistakes == 0 and stopper.would_stop_if_clean and still_fits(learner, one_pass)
        outcome = stopper.record(mistakes, count, clean=clean)
        if report:
            report(len(stopper.mistakes), describe(stopper.mistakes))
        if outcome:
            return _finish(learner, outcome, count)


def runs_every_epoch(learner: LinearLearner, schedule: Schedule) -> bool:
    return learner.rule.average is True and schedule.tol is None


def describe(mistakes: list[int]) -> str:
    return f"epoch {len(mistakes)}: {mistakes[-1]:,} mistakes" if mistakes else ""


def still_fits(learner: LinearLearner, count_mistakes: Callable[[LinearLearner], int]) -> bool:
    """A penalty moves the weights even in a clean pass, so those it left must be tried again."""
    if not learner.rule.penalty:
        return True
    rule = replace(learner.rule, penalty=None, average=False)
    probe = LinearLearner(rule, learner.n_classes, learner.n_features, learner.dtype, learner.layer)
    last = learner.predictor(last=True)
    probe.start_from(last.coef, last.intercept)
    probe.weigh_classes(learner.state.class_weights)
    return count_mistakes(probe) == 0


def _error_on(
    held: np.ndarray,
    learner: LinearLearner,
    rows: Matrix,
    targets: np.ndarray,
    weights: np.ndarray | None,
) -> float:
    model = learner.predictor()
    step = max(1, (1 << 18) * rows.shape[0] // max(1, rows.size))  # Never a large copy of X.
    if is_sparse(rows):
        step = max(step, len(held) // 4)
    pieces = [held[start : start + step] for start in range(0, len(held), step)]
    wrong = (
        np.concatenate([model.answer(rows[piece], False, 1) for piece in pieces]) != targets[held]
    )
    per_row = wrong.mean(axis=1) if learner.layer else wrong
    return float(np.average(per_row, weights=None if weights is None else weights[held]))


def _finish(learner: LinearLearner, outcome: Outcome, rows_an_epoch: int) -> Outcome:
    if outcome.converged:
        learner.separated[:] = True
    elif learner.layer and not learner.rule.penalty:  # A layer's units each succeed on their own.
        learner.separated[:] = learner.quiet_units(learner.rows_seen - rows_an_epoch)
    return outcome
