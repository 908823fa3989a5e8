"""Iterative parameter mixing (McDonald, Hall and Mann).

Several branches each make a pass from the same weights, and the mean of where they end, weighted
by their rows, starts the next epoch. The averaged model is the mean of the weights after every
row of every branch. Nothing here changes its arguments.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled.averaging import BIAS_SUM
from rosenblatt.engine.linear_learner import LinearLearner


class EpochTotals(NamedTuple):
    """What some branches did in one epoch, as totals that add up in any grouping."""

    rows: int
    updates: int
    busy_units: np.ndarray
    totals: dict[str, np.ndarray]
    """Each quantity's change since the start of the epoch, times the rows of its branch."""


def branch(learner: LinearLearner) -> LinearLearner:
    """A learner with the same weights and debts to the penalty, but no history."""
    twin = blank_maker(learner)()
    twin.start_from(*_last_weights(learner))
    if learner.rule.l1_rate:
        twin.state.dials["l1_owed"] = learner.state.dials["l1_owed"]
        _paid(twin)[:] = _paid(learner)
    return twin


def passes_of(end: LinearLearner, start: LinearLearner, busy_units: np.ndarray) -> EpochTotals:
    """Sum up a branch of `start`, which updated the `busy_units`."""
    coef, intercept = _last_weights(start)
    last = end.predictor(last=True)
    pairs = {"coef": (last.coef, coef), "intercept": (last.intercept, intercept)}
    if end.rule.average:
        mean = end.predictor()
        pairs |= {"mean_coef": (mean.coef, coef), "mean_intercept": (mean.intercept, intercept)}
    if end.rule.l1_rate:
        pairs["l1_paid"] = _paid(end).copy(order="K"), _paid(start)
        pairs["l1_owed"] = end.state.dials["l1_owed"].copy(), start.state.dials["l1_owed"]
    # Changes rather than weights, so that an epoch with no update leaves every bit as it was.
    for after, before in pairs.values():
        after -= before
        after *= end.rows_seen
    totals = {name: change for name, (change, _) in pairs.items()}
    return EpochTotals(end.rows_seen, end.n_updates, busy_units, totals)


def combined(*parts: EpochTotals) -> EpochTotals:
    first, *others = parts
    if not others:
        return first
    return EpochTotals(
        sum(part.rows for part in parts),
        sum(part.updates for part in parts),
        reduce(np.logical_or, (part.busy_units for part in parts)),
        {name: _total([part.totals[name] for part in parts]) for name in first.totals},
    )


def mixed(start: LinearLearner, passes: EpochTotals) -> LinearLearner:
    """The learner after an epoch in which branches of `start` made these passes."""
    rows, totals, old = passes.rows, passes.totals, start.state.dials[0]
    if not rows:
        return start
    coef, intercept = _last_weights(start)
    new = blank_maker(start)()
    new.start_from(coef + totals["coef"] / rows, intercept + totals["intercept"] / rows)
    w, sums, bias, ledger, _, dials = new.state
    dials["rows_seen"], dials["updates"] = start.rows_seen + rows, start.n_updates + passes.updates
    if start.layer and not start.rule.penalty:
        new.separated[:] = ~passes.busy_units
    if start.rule.average:
        # The state keeps count * weights - (their total over all rows); see compiled.averaging.
        count, columns = int(old["rows_averaged"]) + rows, np.s_[:, : start.n_features]
        dials["rows_averaged"] = dials["scale_sum"] = count
        sums[columns] = (w[columns] - coef) * count - totals["mean_coef"]
        sums[columns] += start.state.sums[columns]
        if lag := float(old["rows_averaged"] * old["scale"] - old["scale_sum"]):
            sums[columns] += lag * start.state.w[columns]
        moved = (bias - intercept).astype(np.float64)
        ledger[BIAS_SUM] = start.state.ledger[BIAS_SUM] + moved * count - totals["mean_intercept"]
    if start.rule.l1_rate:
        dials["l1_owed"] = old["l1_owed"] + totals["l1_owed"] / rows
        _paid(new)[:] = _paid(start) + totals["l1_paid"] / rows
    return new


def blank_maker(learner: LinearLearner) -> Callable[[], LinearLearner]:
    """Makes an untrained learner like this one, and is small enough to send anywhere."""
    shape = learner.n_classes, learner.n_features, learner.dtype, learner.layer
    table = learner.state.class_weights
    return partial(_blank, table, learner.rule, *shape, learner.is_feature_major)


def _blank(class_weights: np.ndarray, *arguments: Any) -> LinearLearner:
    learner = LinearLearner(*arguments)
    learner.weigh_classes(class_weights)
    return learner


def _last_weights(learner: LinearLearner) -> tuple[np.ndarray, np.ndarray]:
    """Views where possible, since a wide model takes as long to copy as to train."""
    coef, scale = learner.state.w[:, : learner.n_features], learner.state.dials["scale"].item()
    return coef if scale == 1 else coef * scale, learner.state.bias


def _paid(learner: LinearLearner) -> np.ndarray:
    assert learner.l1_paid is not None
    return learner.l1_paid[:, : learner.n_features]


def _total(arrays: list[np.ndarray]) -> np.ndarray:
    total = arrays[0] + arrays[1]
    for array in arrays[2:]:
        total += array
    return total
