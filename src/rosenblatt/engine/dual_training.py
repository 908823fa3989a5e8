"""Training the dual form."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rosenblatt.compiled import dual_loop
from rosenblatt.compiled.dual_simd import PANEL
from rosenblatt.compiled.learning import UPDATE, shuffle_slice
from rosenblatt.compiled.scoring import NOT_FINITE
from rosenblatt.engine.dual_form import FORMULA_WORK, DualForm, Kernel, shifted
from rosenblatt.engine.dual_support import (
    DOUBLE,
    PANEL_SLICE_WORK,
    as_doubles,
    in_slices,
    mean_length,
    new_panel,
)
from rosenblatt.engine.epochs import describe, runs_every_epoch
from rosenblatt.engine.matrices import Matrix, check_finite, is_sparse
from rosenblatt.engine.memory import check_room, memory_limit
from rosenblatt.engine.packing import explain_overflow
from rosenblatt.engine.registry import LearnerChoices
from rosenblatt.engine.stopping import Outcome, Stopper
from rosenblatt.engine.update_log import Task, record_fit
from rosenblatt.errors import InputError

CACHE_MEGABYTES = 200.0
MARGIN_STEPS = 1.0
# Each sweep over many rows starts threads, so there it pays to let more terms wait.
_FEW_ROWS, _WAITING_ON_FEW, _WAITING_ON_MANY = 10_000, 128, 256
_FETCH_WORK = 8  # What adding a cached value costs, in multiplications.
_SHORTEST_CACHED = 48  # The kernel of shorter rows is faster to compute again than to fetch.

# Many epochs learn the noise and, on many rows, cost much. A handful of rows needs them.
_FEWEST_EPOCHS, _USUAL_EPOCHS, _MOST_EPOCHS = 2, 30, 1000
_FEWEST_VISITS, _MOST_VISITS = 10_000, 150_000


def dual_epochs(rows: int) -> int:
    """The default limit."""
    usual = min(max(_FEWEST_EPOCHS, _MOST_VISITS // rows), _USUAL_EPOCHS)
    return min(max(usual, _FEWEST_VISITS // rows), _MOST_EPOCHS)


def train_dual(task: Task, choices: LearnerChoices) -> tuple[DualForm, Outcome]:
    kernel = Kernel(choices.kernel or "rbf", choices.gamma or "scale", choices.degree or 3)
    task = task._replace(rule=replace(task.rule, average="auto"))
    if kernel.has_formula:
        epochs = choices.epochs or dual_epochs(len(task.codes))
        task = task._replace(schedule=replace(task.schedule, max_iter=epochs))
    steps = choices.relative_margin
    return fit_dual(task, kernel, MARGIN_STEPS if steps is None else steps)


def fit_dual(
    task: Task,
    kernel: Kernel,
    margin_steps: float | None = None,
    cache_size: float = CACHE_MEGABYTES,
) -> tuple[DualForm, Outcome]:
    """Train with a kernel, keeping at most `cache_size` megabytes of its values.

    Unless the kernel is linear, `margin_steps` sets the margin in place of the rule: as a multiple
    of what an update adds to its own row's score, on average.
    """
    rows, count = task.rows, len(task.codes)
    if kernel.name == "linear":  # The primal loop makes the same updates, in linear time.
        learner, updates, outcome = record_fit(task, seeks_conflict=True)
        linear = learner.predictor()
        positions, dual_coef = _add_up(updates, task, learner.units, outcome)
        support, intercept = as_doubles(rows[positions]), linear.intercept.astype(np.float64)
        fitted = kernel, positions, dual_coef, intercept, linear.coef
        return DualForm(support, task.n_classes, *fitted), outcome

    check_finite(rows)
    check_room(1, rows.shape[1], DOUBLE, 1)  # A panel notes where each column is.
    rows = as_doubles(rows)
    if kernel.has_formula:
        kernel = kernel.suited_to(rows)
    elif rows.shape != (count, count):
        raise InputError(
            "A precomputed kernel must be a square matrix, with a column for each training row, "
            f"but X has shape {rows.shape}."
        )
    if margin_steps is not None:
        step = task.rule.eta * (kernel.mean_square(rows) + task.rule.fit_intercept)
        task = task._replace(rule=replace(task.rule, margin=margin_steps * step))
    if kernel.has_formula:
        run = _DualRun(task, shifted(rows, kernel.origin(rows)), kernel, cache_size)
    else:
        run = _DualRun(task, np.zeros((count, 1)), kernel, 0)
        gram = rows.toarray() if is_sparse(rows) else rows
        run.basis = run.basis._replace(slots=np.arange(count), cache=gram)
    outcome = run.train()
    positions, dual_coef = _add_up(np.concatenate(run.log), task, run.units, outcome)
    intercept = dual_coef.sum(axis=1) * task.rule.fit_intercept
    if kernel.has_formula:
        support, primal = rows[positions], None
    else:
        support, primal = np.empty((0, count)), np.zeros((run.units, count))
        primal[:, positions] = dual_coef
    fitted = kernel, positions, dual_coef, intercept, primal
    return DualForm(support, task.n_classes, *fitted), outcome


def _add_up(
    updates: np.ndarray, task: Task, units: int, outcome: Outcome
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that were updated on, and each unit's total or averaged step on each."""
    steps, average = updates["step"], task.rule.average
    if average is True or (average == "auto" and not outcome.converged):
        end = len(task.codes) * len(outcome.mistakes)
        steps = steps * ((end - updates["time"]) / end)
    positions = np.flatnonzero(is_used := np.bincount(updates["row"]) > 0)
    cells = updates["unit"] * len(positions) + (is_used.cumsum() - 1)[updates["row"]]
    totals = np.bincount(cells, steps, units * len(positions)).astype(np.float64, copy=False)
    return positions, totals.reshape(units, len(positions))


class _DualRun:
    """One fit: every row's scores, the terms waiting to join them, and those that have."""

    def __init__(self, task: Task, rows: Matrix, kernel: Kernel, cache_size: float) -> None:
        self.task, self.rows, count = task, rows, rows.shape[0]
        self.term_work = mean_length(rows) + FORMULA_WORK
        room = min(cache_size * 2**20, memory_limit() / 2) // (8 * count)
        slots = int(min(room, count)) if mean_length(rows) >= _SHORTEST_CACHED else 0
        self.basis, self.cached = kernel.basis(rows, np.empty((slots, count))), 0

        # A learner without features holds the rule, the biases and the class weights.
        self.learner = learner = task._replace(rows=np.empty((0, 1))).new_learner()
        rule, state, self.units = task.rule, learner.state, learner.units
        check_room(self.units, count, DOUBLE, 2)  # A score and a coefficient for each row.
        dials = rule.eta, rule.margin, rule.fit_intercept
        self.trainee = dual_loop.Trainee(*dials, state.class_weights, state.bias, learner.scratch)
        self.targets = learner.target_kind(task.codes.astype(np.int32))
        self.sums = dual_loop.Sums(self.basis.rows, self.basis.norms, np.zeros((self.units, count)))
        self.panel, self.everyone = new_panel(rows, self.units), np.arange(count)

        waiting_rows = _WAITING_ON_FEW if count <= _FEW_ROWS else _WAITING_ON_MANY
        self.limit = waiting_rows * min(2, self.units)
        self.waiting = np.empty(self.limit + PANEL * learner.updates_a_row, UPDATE)
        self.count, self.log = 0, [np.empty(0, UPDATE)]

    def train(self) -> Outcome:
        schedule, order = self.task.schedule, self.everyone.copy()
        count = len(order)
        stopper = Stopper(schedule, lambda: 20 * count, runs_every_epoch(self.learner, schedule))
        while True:
            if schedule.shuffle:
                shuffle_slice(order, 0, count, schedule.seed, len(stopper.mistakes) * count)
            if outcome := stopper.record(self._epoch(order, stopper.mistakes), count):
                self.log.append(self.waiting[: self.count])
                return outcome

    def _epoch(self, order: np.ndarray, mistakes: list[int]) -> int:
        epoch, position, made = len(mistakes), 0, 0
        step = max(PANEL, PANEL_SLICE_WORK // (self.limit * self.term_work))
        while position < len(order):
            if self.count >= self.limit:
                is_last = epoch + 1 == self.task.schedule.max_iter
                self._settle(np.sort(order[position:]) if is_last else self.everyone)
            visited, count = dual_loop.learn_terms(
                *(self.basis, self.sums, self.targets, self.trainee),
                *(order[position : position + step], epoch * len(order) + position),
                *(self.waiting, self.count, self.limit, self.panel),
            )
            if count == NOT_FINITE:
                explain_overflow(self.rows, visited)
            position, made, self.count = position + visited, made + count - self.count, count
            if self.task.report:
                self.task.report(epoch + position / len(order), describe(mistakes))
        return made

    def _settle(self, order: np.ndarray) -> None:
        """Add the waiting terms to the scores of the rows in `order`: all that are still needed."""
        terms, basis = self.waiting[: self.count].copy(), self.basis
        if order is self.everyone and (room := len(basis.cache) - self.cached):
            new = np.unique(terms["row"][basis.slots[terms["row"]] == dual_loop.NOT_CACHED])[:room]
            basis.slots[new] = self.cached + np.arange(len(new))
            self.cached += len(new)
            self._sweep(dual_loop.fill_cache, new, order)
        if order is self.everyone and (basis.slots[terms["row"]] != dual_loop.NOT_CACHED).all():
            add = partial(dual_loop.add_cached, basis, terms, self.sums.scores)
            in_slices(add, len(order), len(terms) * _FETCH_WORK, len(order), self.task.threads)
        else:
            self._sweep(dual_loop.add_terms, terms, order)
        if not (is_finite := np.isfinite(self.sums.scores)).all():
            explain_overflow(self.rows, int(is_finite.all(axis=0).argmin()))
        self.log.append(terms)
        self.count = 0

    def _sweep(self, visit: Callable[..., Any], items: np.ndarray, order: np.ndarray) -> None:
        def work(start: int, stop: int) -> None:
            panel = new_panel(self.rows, self.units)
            visit(self.basis, items, self.sums, order[start:stop], panel)

        if len(items):
            in_slices(work, len(order), len(items) * self.term_work, len(order), self.task.threads)
