"""Learning from batches as they arrive."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any

import numpy as np

from rosenblatt.compiled import following, learning, scoring
from rosenblatt.compiled.averaging import FOLLOWS_LAST, publish_for
from rosenblatt.compiled.compiling import shortcut
from rosenblatt.compiled.row_operations import Dense
from rosenblatt.engine.linear_learner import NO_WEIGHTS, LinearLearner
from rosenblatt.engine.lone_row import FIRST_ROW, LoneRow
from rosenblatt.engine.matrices import Matrix, table_as_rows
from rosenblatt.engine.packing import SLICE_WORK, THREAD_WORK, fitted_to, pack
from rosenblatt.engine.predictors import NO_CODES, NO_SCORES, apply_weights
from rosenblatt.engine.threads import one_behind, uninterrupted
from rosenblatt.engine.watched_pass import WatchedPass, new_watch

_publish_packed = shortcut(publish_for)
_learn_packed = shortcut(learning.learn)
_follow_packed = shortcut(following.follow)
_INSTANT_WORK = 1 << 17  # Less is one short call of a kernel, which nothing interrupts.


class Stream:
    """A learner that is tested on each batch before it learns from it.

    A batch is learned whole or not at all, and a call costs what its rows do, not what the model
    does: only the weights that the rows use are averaged, and the state is copied for safety only
    when the batch could overflow or is too long for Ctrl-C to wait for.
    """

    def __init__(self, learner: LinearLearner, rows_tested: int = 0, rows_wrong: float = 0) -> None:
        self.learner, self.rows_tested, self.rows_wrong = learner, rows_tested, rows_wrong
        self._averaged = learner.averaged_units()
        self._published: scoring.Weights | None = None
        self._reach = math.nan  # No weight or bias is larger than this; NaN until it is needed.
        self._single: _SingleRowPath | None = None
        self._is_published = False  # Whether all of `_published` is up to date.

    def __reduce__(self) -> tuple[Any, ...]:
        return Stream, (self.learner, self.rows_tested, self.rows_wrong)

    def _new_weights(self) -> scoring.Weights:
        plane = self.learner.new_plane(self.learner.units, self.learner.is_feature_major)
        self._published = scoring.Weights(plane, np.zeros_like(self.learner.state.bias))
        return self._published

    def _publish(self, rows: Matrix) -> tuple[scoring.Weights, float]:
        """The model, right in the columns that `rows` use, and the rows' largest value."""
        weights, state = self._published or self._new_weights(), self.learner.state
        if type(rows) is np.ndarray and state.w.flags.c_contiguous:
            key = rows.dtype, state.w.dtype
            return weights, _publish_packed(key, Dense(rows), state, self._averaged, *weights)
        return weights, publish_for(pack(rows), state, self._averaged, *weights)

    def answer(self, table: Any, as_scores: bool, threads: int | None) -> np.ndarray:
        """What `learner.predictor().answer` would give."""
        if (weights := self._published) is None or not self._is_published:
            # Every dense row uses every column, so an empty table stands for them all.
            is_dense = type(table) is np.ndarray
            weights, _ = self._publish(NO_SCORES[self.learner.dtype] if is_dense else table)
            self._is_published |= is_dense
        return apply_weights(table, *weights, self.learner.layer, as_scores, threads)

    def feed(
        self,
        draft: LinearLearner,
        old_positions: np.ndarray,
        table: Any,
        targets: np.ndarray,
        row_weights: np.ndarray | None,
        order: np.ndarray,
        seed: int | None,
        on_learned: Callable[[int], None],
    ) -> None:
        """Learn from the rows in `order`, and tell `on_learned` the number of updates.

        `draft` is `learner.draft()` with any change of rule or classes; class k of the learner is
        class `old_positions[k]` of the draft and of `targets`.
        """
        old, rows = self.learner, draft.accept(table_as_rows(table))
        weights, size = self._publish(rows)
        has_model = old.rows_seen or old.state.w.any() or old.state.bias.any()
        wrong: list[int] = []

        def test() -> None:
            answers = apply_weights(rows, *weights, old.layer, False, 1)
            if not old.layer:
                answers = old_positions.take(answers, mode="clip")
            wrong.append(int(np.count_nonzero((answers != targets)[order])))

        if math.isnan(self._reach):
            self._reach = _largest(old.state.w) + _largest(old.state.bias)
        step = draft.rule.eta * _largest(draft.state.class_weights) * _largest(row_weights)
        reach = self._reach + len(order) * step * (size + 1)
        work = len(order) * draft.row_cost(rows)
        is_long = work > min(SLICE_WORK, max(THREAD_WORK, 16 * draft.state.w.size))
        is_risky = not reach * (size + 1) < _headroom(draft)
        if (is_long or is_risky) and draft.state.w is old.state.w:
            draft = draft.copy()
            draft.scratch = fitted_to(draft.scratch, rows)
        self._single, self._is_published = None, False
        needs_guard = draft.state.w is old.state.w and work > _INSTANT_WORK
        with uninterrupted() if needs_guard else nullcontext():
            # A long batch is learned on a copy, so its test can run at the same time.
            with one_behind(draft.threads if is_long else 1) as hand_over:
                if has_model:
                    hand_over(test)
                one = WatchedPass(draft, rows, targets, row_weights, order.copy(), seed)
                updates = one.run_watched()
            if is_risky:
                draft.predictor()  # Raises if the last update overflowed.

            new, before = draft.state.w, old.state.w
            if (new.shape, new.strides) != (before.shape, before.strides):
                self._published = None
            self.learner, self._averaged, self._reach = draft, draft.averaged_units(), reach
            self.rows_tested += len(order) * len(wrong)
            self.rows_wrong += sum(wrong) / old.units if old.layer else sum(wrong)
            on_learned(updates)

    def feed_one(self, row: np.ndarray, code: int, updates: np.ndarray) -> bool:
        """`feed_row` for a dense array. Returns False too if that needs converting."""
        learner = self.learner
        if (path := self._single) is None:
            if learner.is_feature_major or learner.layer:
                return False
            path = self._single = _SingleRowPath(learner)
        if row.shape != path.shape or row.dtype != learner.dtype or not row.flags.c_contiguous:
            return False
        path.dense.rows = Dense(row)
        return self.feed_row(path.dense, code, updates)

    def publish_row(self, row: LoneRow) -> tuple[scoring.Weights, float]:
        """`_publish`, for a row of the learner's own type."""
        weights, state = self._published or self._new_weights(), self.learner.state
        return weights, _publish_packed(row.key, row.rows, state, self._averaged, *weights)

    def feed_row(self, row: LoneRow, code: int, updates: np.ndarray | None = None) -> bool:
        """`feed` for one unweighted row of one class, in a few microseconds.

        Returns False, having done nothing, if the row needs `feed`'s checks.
        """
        learner = self.learner
        if (path := self._single) is None:
            path = self._single = _SingleRowPath(learner)
        weights, size = self.publish_row(row)
        reach = self._reach + path.step * (size + 1)
        if not reach * (size + 1) < path.headroom:
            return False
        row.score(*weights)
        updates = path.updates if updates is None else updates
        (_follow_packed if path.watch else _learn_packed)(
            (row.key, path.key),
            *(row.rows, path.targets(code), path.no_weights, FIRST_ROW, 0, 1, learning.IN_ORDER),
            *(learner.state, learner.l1_paid, row.scratch, updates, path.log, *path.watch),
        )
        if path.watch and path.watch[0].notes.item(FOLLOWS_LAST) != path.follows_last:
            self._averaged, self._single = learner.averaged_units(), None
        self._reach, self._is_published = reach, False
        self.rows_tested += 1
        self.rows_wrong += row.answer.item() != code and learner.n_classes > 1
        return True


class _SingleRowPath:
    """What `feed_row` would otherwise work out on every call."""

    def __init__(self, learner: LinearLearner) -> None:
        self.shape, kind = (1, learner.n_features), learner.target_kind
        self.key = kind, learner.l1_paid is None
        codes = np.arange(learner.n_classes, dtype=NO_CODES.dtype)
        self.targets = cache(lambda code: kind(codes[code : code + 1]))
        self.step = learner.rule.eta * _largest(learner.state.class_weights)
        self.headroom = _headroom(learner)
        self.log, self.updates = np.empty(1, learning.UPDATE), np.zeros(1, np.int64)
        self.watch = () if learner.watch is None else (new_watch(learner),)
        self.follows_last = learner.watch is not None and learner.watch.item(FOLLOWS_LAST)
        self.no_weights = NO_WEIGHTS[learner.dtype]
        self.dense = LoneRow(Dense(NO_SCORES[learner.dtype]), 0, learner.state.w, learner.layer)


def _largest(values: np.ndarray | None) -> float:
    return 1.0 if values is None else float(max(values.max(), -values.min()))


def _headroom(learner: LinearLearner) -> float:
    """While a weight times a value stays below this, no score and no running sum overflows."""
    most_terms, most_inflation = 2.0**40, 1e9 if learner.l1_paid is not None else 1
    return float(np.finfo(learner.dtype).max) / (most_terms * most_inflation)
