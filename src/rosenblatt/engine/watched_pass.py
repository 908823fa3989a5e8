"""Passes over a stream under the watch of `compiled/following.py`, and how a fit becomes one."""

import numpy as np

from rosenblatt.compiled.averaging import AGE, FOLLOWS_LAST, IS_EAGER, WATCH_SIZE
from rosenblatt.compiled.following import OLDEST_AGE, Watch, follow
from rosenblatt.engine.linear_learner import LinearLearner, Passes
from rosenblatt.engine.packing import explain_overflow, new_scratch
from rosenblatt.engine.predictors import LinearPredictor


def restarted(learner: LinearLearner, weights: LinearPredictor, rows: int) -> LinearLearner:
    """A copy whose last and average weights are both `weights`, as if averaged over `rows` rows."""
    new = learner.copy()
    new.start_from(weights.coef, weights.intercept)
    new.forget_average()
    new.state.dials[["scale", "scale_sum", "rows_averaged", "first_draw"]] = 1, rows, rows, 0
    new.separated[:], new.watch = False, None
    return new


def watched(learner: LinearLearner, rows: int, is_eager: bool = False) -> LinearLearner:
    """A learner with the same answers and a new watch, whose past counts for at most `rows` rows.

    A fit has averaged each row once an epoch, and would outweigh a stream many times as long.
    """
    averaged = int(learner.state.dials["rows_averaged"][0])
    follows_last = learner.watch is not None and learner.watch[FOLLOWS_LAST]
    age = min(averaged, rows, OLDEST_AGE)
    if is_eager or averaged > rows or follows_last or learner.separated.any():
        weight = age**3 // 3 if is_eager else min(averaged, rows)
        new = restarted(learner, learner.predictor(), weight)
    else:
        new = learner.draft()
    new.watch = np.zeros(WATCH_SIZE, np.int64)
    new.watch[[IS_EAGER, AGE]] = is_eager, age
    return new


def new_watch(learner: LinearLearner) -> Watch:
    assert learner.watch is not None
    dots = new_scratch(learner.units, learner.dtype).dots
    return Watch(learner.watch, dots, np.empty((2, learner.units)))


class WatchedPass(Passes):
    def run_watched(self) -> int:
        """Make one pass, under the learner's watch if it has one, and count the updates."""
        learner, count, step = self.learner, len(self.order), self._step // 4 + 1
        if learner.watch is None:
            return self.run(1)[0]
        updates, earlier = np.zeros(1, np.int64), learner.n_updates
        arrays = learner.state, learner.l1_paid, learner.scratch, updates, self._log
        watch = new_watch(learner)
        for start in range(0, count, step):
            done = follow(*self._data, start, min(start + step, count), self._seed, *arrays, watch)
            if done < 0:
                explain_overflow(self.rows, -1 - done)
        return learner.n_updates - earlier
