"""A perceptron in training: the passes that change its state, and the model they leave."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rosenblatt.compiled import learning, update_rules
from rosenblatt.compiled.averaging import FOLLOWS_LAST, IS_EAGER, LAST_UPDATE, publish
from rosenblatt.engine.matrices import FLOATS, Matrix, is_sparse
from rosenblatt.engine.packing import (
    SLICE_WORK,
    explain_overflow,
    fitted_to,
    overflow_error,
    pack,
    row_cost,
    without_repeats,
)
from rosenblatt.engine.predictors import NO_SCORES, LinearPredictor
from rosenblatt.engine.threads import core_count, one_behind, running_ahead, share_out
from rosenblatt.engine.training_state import TrainingState
from rosenblatt.errors import InputError

NO_WEIGHTS = {dtype: np.empty(0, dtype) for dtype in FLOATS}
_SMALL_MODEL = 1 << 15
_SLICE_ROWS = 1 << 17
_LAGGING_ROWS = 1 << 14


class LinearLearner(TrainingState):
    listener: Callable[[np.ndarray], None] | None = None
    """Is shown every update as training goes."""

    @property
    def target_kind(self) -> Any:
        if self.layer:
            return update_rules.EachUnit
        if self.units == 1:
            return update_rules.Binary
        return update_rules.Joint if self.rule.multiclass == "joint" else update_rules.OneVsRest

    @property
    def updates_a_row(self) -> int:
        """The most units that one row can move."""
        return 2 if self.target_kind is update_rules.Joint else self.units

    def accept(self, rows: Matrix) -> Matrix:
        """Match the state to the rows' layout, and whichever is float32 to the other."""
        if rows.shape[1] != self.n_features:
            raise InputError(f"X has {rows.shape[1]} features, but {self.n_features} are expected.")
        dtype = np.promote_types(rows.dtype, self.dtype)
        self.prepare(dtype, feature_major=type(rows) is not np.ndarray and self.units > 1)
        self.scratch = fitted_to(self.scratch, rows)
        return without_repeats(rows if rows.dtype == dtype else rows.astype(dtype))

    def learn(
        self,
        rows: Matrix,
        targets: np.ndarray,
        row_weights: np.ndarray | None = None,
        order: np.ndarray | None = None,
        seed: int | None = None,
    ) -> int:
        """Make one pass over the rows, or those in `order`, and return the number of updates."""
        order = np.arange(rows.shape[0]) if order is None else order
        return Passes(self, self.accept(rows), targets, row_weights, order, seed).run(1)[0]

    def row_cost(self, rows: Matrix) -> int:
        """Roughly the multiplications that learning from one row takes."""
        cost = row_cost(rows, self.units)
        return cost if self.l1_paid is None else 8 * cost + int(self.decay_cost)

    @property
    def decay_cost(self) -> float:
        """One row's share of the visits to every weight that an L2 penalty makes now and then."""
        return self.state.w.size * (1 - self.rule.decay)

    def quiet_units(self, since_row: int) -> np.ndarray:
        """Which units haven't been updated since `rows_seen` was `since_row`."""
        return self.state.ledger[LAST_UPDATE] <= since_row

    @property
    def is_eager(self) -> bool:
        return self.watch is not None and bool(self.watch[IS_EAGER])

    def averaged_units(self) -> np.ndarray:
        follows_last = self.watch is not None and self.watch[FOLLOWS_LAST]
        if follows_last or not self.state.dials["rows_averaged"][0]:
            return np.zeros(self.units, bool)
        return ~self.separated if self.rule.average == "auto" else np.ones(self.units, bool)

    def predictor(self, last: bool = False) -> LinearPredictor:
        """The model that the rule asks for, or else the `last` weights. It shares no memory."""
        state = self.state
        # Copying a small model costs less than compiling for a second order.
        if self.is_feature_major and state.w.size <= _SMALL_MODEL:
            state = state._replace(w=state.w.copy("C"), sums=state.sums.copy("C"))
        coef = np.empty_like(state.w, shape=(self.units, self.n_features))
        intercept = np.empty(self.units, self.dtype)
        averaged = np.zeros(self.units, bool) if last else self.averaged_units()
        finite: list[bool] = []

        def publish_columns(start: int, stop: int) -> None:
            finite.append(publish(state, averaged, coef, intercept, start, stop))

        share_out(publish_columns, self.n_features, coef.size >> 20, self.threads)
        if not all(finite):
            raise overflow_error("the weights grew", self.dtype)
        coef = np.asfortranarray(coef) if self.is_feature_major else coef
        return LinearPredictor(coef, intercept, self.layer)


class Passes:
    """Rows that a learner has accepted, with their targets, to pass over any number of times."""

    def __init__(
        self,
        learner: LinearLearner,
        rows: Matrix,
        targets: np.ndarray,
        row_weights: np.ndarray | None,
        order: np.ndarray,
        seed: int | None,
        recalled: int = 1,
    ) -> None:
        self.learner, self.rows, self.order = learner, rows, order
        weights = NO_WEIGHTS[learner.dtype]
        if row_weights is not None:
            with np.errstate(over="ignore"):  # Training reports that.
                weights = np.require(row_weights, learner.dtype, ["C", "A", "W"])
        self.targets, self.row_weights = self._pack_targets(targets), weights
        self._data = pack(rows), self.targets, weights, order
        self._seed = learning.IN_ORDER if seed is None else seed

        # A large sparse model's sums are better updated apart, from a log of the updates.
        self._sums_lag = (
            type(rows) is not np.ndarray
            and (learner.state.w.nbytes > 1 << 20 or not is_sparse(rows))  # Units have many sums.
            and len(order) > _LAGGING_ROWS // 2
            and bool(learner.rule.average)
            and learner.l1_paid is None
        )
        most_rows = min(_LAGGING_ROWS, len(order) // 3) if self._sums_lag else _SLICE_ROWS
        # Shuffling an order that is too long for the cache takes a quarter of a narrow row's time.
        self._shuffles_ahead = (
            seed is not None and len(order) > _SLICE_ROWS and (learner.threads or core_count()) > 1
        )
        if self._shuffles_ahead:
            most_rows = min(most_rows, _SLICE_ROWS // 4)
        if seed is None and type(rows) is not np.ndarray:  # The longest rows may come together.
            longest = len(learner.scratch.positions)
            most_rows = min(most_rows, SLICE_WORK // max(1, learner.units * longest))
        self._step = max(1, min(most_rows, SLICE_WORK // learner.row_cost(rows)))
        self._is_followed = self._sums_lag or learner.listener is not None
        kept = max(recalled, self._is_followed * self._step * learner.updates_a_row)
        self._log = np.empty(1 << (kept - 1).bit_length(), learning.UPDATE)
        self._earlier_updates = learner.n_updates

    def latest_updates(self, most: int) -> np.ndarray:
        """The last `most` updates of these passes, oldest first. No more than are `recalled`."""
        end = self.learner.n_updates
        start = max(end - most, self._earlier_updates)
        first, last = start % len(self._log), end % len(self._log)
        if first < last or start == end:
            return self._log[first:last].copy()
        return np.concatenate([self._log[first:], self._log[:last]], dtype=learning.UPDATE)

    def _pack_targets(self, targets: np.ndarray) -> update_rules.Targets:
        learner, count = self.learner, self.rows.shape[0]
        labels = np.require(targets, bool if learner.layer else np.int32, ["C", "A"])
        if labels.shape != ((count, learner.units) if learner.layer else (count,)):
            raise InputError(f"Targets of shape {labels.shape} don't fit {count} rows of X.")
        if count and not learner.layer and labels.view(np.uint32).max() >= learner.n_classes:
            raise InputError(f"Class numbers must be from 0 to {learner.n_classes - 1}.")
        return learner.target_kind(labels)

    def run(self, epochs: int, on_progress: Callable[[float], None] | None = None) -> list[int]:
        """Make between one pass and `epochs`, and list the updates made in each."""
        learner, count = self.learner, len(self.order)
        learner.separated = np.zeros(learner.units, bool)
        state = learner.state
        if self._sums_lag:
            state = state._replace(sums=NO_SCORES[learner.dtype])
        arrays = state, learner.l1_paid, learner.scratch
        updates = np.zeros(max(1, min(epochs, self._step // max(1, count))), np.int64)
        totals, done = updates.copy(), 1
        helpers = learner.threads if self._sums_lag else 1
        with one_behind(helpers) as hand_over, self._slices() as slices:
            for start, stop, seed in slices:
                done = learning.learn(*self._data, start, stop, seed, *arrays, updates, self._log)
                if done < 0:
                    explain_overflow(self.rows, -1 - done)
                totals += updates
                if self._is_followed:
                    self._pass_on(self.latest_updates(int(updates[:done].sum())), hand_over)
                if on_progress:
                    on_progress(stop / count)
        return totals[:done].tolist()

    @contextmanager
    def _slices(self) -> Iterator[Iterable[tuple[int, int, int]]]:
        """Where each slice of the order starts and stops, and the seed to shuffle it with."""
        count, step, seen = len(self.order), self._step, self.learner.rows_seen
        starts = range(0, count, step)
        if not self._shuffles_ahead:
            yield ((start, min(start + step, count), self._seed) for start in starts)
            return

        def shuffle(start: int) -> None:
            stop = min(start + step, count)
            learning.shuffle_slice(self.order, start, stop, self._seed, seen + start)

        with running_ahead(shuffle, starts) as ready:
            yield (
                (start, min(start + step, count), learning.IN_ORDER)
                for start, _ in zip(starts, ready, strict=True)
            )

    def _pass_on(self, log: np.ndarray, hand_over: Callable[..., None]) -> None:
        state = self.learner.state
        if self.learner.listener:
            self.learner.listener(log)
        if self._sums_lag:
            first_time = state.dials["rows_seen"][0] - state.dials["scale_sum"][0]
            hand_over(learning.catch_up_sums, pack(self.rows), log, first_time, state.sums)
