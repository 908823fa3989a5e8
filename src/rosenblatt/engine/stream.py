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
from rosenblatt.engine.matrices import Matrix, table_as_rows
from rosenblatt.engine.packing import SLICE_WORK, THREAD_WORK, fitted_to, pack
from rosenblatt.engine.predictors import NO_CODES, NO_SCORES, apply_weights
from rosenblatt.engine.threads import one_behind, uninterrupted
from rosenblatt.engine.watched_pass import WatchedPass, new_watch

_publish_dense = shortcut(publish_for)
_score_dense = shortcut(scoring.score_rows)
_learn_dense = shortcut(learning.learn)
_follow_dense = shortcut(following.follow)
_INSTANT_WORK = 1 << 17  # Less is one short call of a kernel, which nothing interrupts.
_FIRST_ROW = np.zeros(1, np.int64)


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

    def _publish(self, rows: Matrix) -> tuple[scoring.Weights, float]:
        """The model, right in the columns that `rows` use, and the rows' largest value."""
        state = self.learner.state
        if (weights := self._published) is None:
            plane = self.learner.new_plane(self.learner.units, self.learner.is_feature_major)
            weights = self._published = scoring.Weights(plane, np.zeros_like(state.bias))
        if type(rows) is np.ndarray and state.w.flags.c_contiguous:
            key = rows.dtype, state.w.dtype
            return weights, _publish_dense(key, Dense(rows), state, self._averaged, *weights)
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
        """`feed` for one unweighted dense row, in a few microseconds, once `feed` has been called.

        Returns False, having done nothing, if the row needs `feed`'s checks or conversions.
        """
        if (path := self._single) is None:
            if self._published is None or self.learner.is_feature_major or self.learner.layer:
                return False
            path = self._single = _SingleRowPath(self.learner)
        learner, weights = self.learner, self._published
        dtype, state, scratch = learner.dtype, learner.state, learner.scratch
        if row.shape != path.shape or row.dtype != dtype or not row.flags.c_contiguous:
            return False
        rows = Dense(row)
        size = _publish_dense((dtype, dtype), rows, state, self._averaged, *weights or ()) + 1
        reach = self._reach + path.step * size
        if not reach * size < path.headroom:
            return False
        answer = path.answer
        _score_dense(
            dtype, rows, _FIRST_ROW, weights, path.compete, scratch, path.no_scores, answer
        )
        (_follow_dense if path.watch else _learn_dense)(
            path.key,
            *(rows, path.targets(code), path.no_weights, _FIRST_ROW, 0, 1, learning.IN_ORDER),
            *(state, learner.l1_paid, scratch, updates, path.log, *path.watch),
        )
        if path.watch and path.watch[0].notes.item(FOLLOWS_LAST) != path.follows_last:
            self._averaged, self._single = learner.averaged_units(), None
        self._reach, self._is_published = reach, False
        self.rows_tested += 1
        self.rows_wrong += answer.item() != code and learner.n_classes > 1
        return True


class _SingleRowPath:
    """What `feed_one` would otherwise work out on every call."""

    def __init__(self, learner: LinearLearner) -> None:
        self.shape = (1, learner.n_features)
        self.key = (learner.dtype, learner.target_kind, learner.l1_paid is None)
        codes = np.arange(learner.n_classes, dtype=NO_CODES.dtype)
        kind = learner.target_kind
        self.targets = cache(lambda code: kind(codes[code : code + 1]))
        self.step = learner.rule.eta * _largest(learner.state.class_weights)
        self.headroom = _headroom(learner)
        self.compete = learner.units > 1
        self.log = np.empty(1, learning.UPDATE)
        self.watch = () if learner.watch is None else (new_watch(learner),)
        self.follows_last = learner.watch is not None and learner.watch.item(FOLLOWS_LAST)
        self.answer = codes[:1].copy()
        self.no_scores, self.no_weights = NO_SCORES[learner.dtype], NO_WEIGHTS[learner.dtype]


def _largest(values: np.ndarray | None) -> float:
    return 1.0 if values is None else float(max(values.max(), -values.min()))


def _headroom(learner: LinearLearner) -> float:
    """While a weight times a value stays below this, no score and no running sum overflows."""
    most_terms, most_inflation = 2.0**40, 1e9 if learner.l1_paid is not None else 1
    return float(np.finfo(learner.dtype).max) / (most_terms * most_inflation)
