"""`--resume`: more epochs, on rows that count for no more than their share of all the model's."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.watched_pass import WatchedPass, restarted, watched
from rosenblatt.features.chain import Features
from rosenblatt.features.statistics import Statistics
from rosenblatt.features.vocabulary import Vocabulary
from rosenblatt.pipeline.dataset import Dataset
from rosenblatt.pipeline.job import Job, Start

if TYPE_CHECKING:
    from rosenblatt.pipeline.procedure import Trained

_FEW_ROWS = 2_000
_NEW_CLASS_MARGIN = 0.75  # If rows of the other classes are there to push back.
_LEAST_STEP = 0.25
_SHARE_THAT_MAY_OVERRULE = 1 / 6


def has_room(features: Features, rows: int) -> bool:
    """Whether a row can be learned through features that few others of the `rows` share."""
    return bool(features.encoder.texts) or features.step(Vocabulary).width > rows


def resume(
    job: Job, start: Start, features: Features, statistics: Statistics, data: Dataset, is_main: bool
) -> tuple[LinearLearner, Outcome]:
    """Train from the weights that the model answers with. It is left as it was."""
    rows, schedule = statistics.rows, job.schedule(statistics.rows)
    share, rule = rows / (rows + start.rows), replace(start.learner.rule, average=True)
    rule = replace(rule, eta=1.0, fit_intercept=True)  # A stream may have had others.
    learner, has_new_class = _with_all_classes(job, start), len(job.classes) > len(start.classes)
    learner.widen(features.width)
    learner.set_rule(rule)
    old = learner.predictor()

    is_roomy = has_room(start.features, start.rows)
    if is_roomy or has_new_class:
        # Such rows fit in beside the old ones, if they ask for little more than to be right.
        gentleness = math.sqrt(share)
        if has_new_class:
            counts = job.classes.counts(job.targets(statistics.sample.tags))
            others = counts[job.classes.positions_of(start.classes)].sum()
            gentleness = max(gentleness, _NEW_CLASS_MARGIN * others / (counts.sum() + 50))
        gentle = replace(
            rule,
            margin=rule.margin * gentleness,
            eta=max(gentleness, _LEAST_STEP),
            fit_intercept=not is_roomy,
            draws_margin=rule.draws_margin and share > 0.5,
        )
        if rows <= _FEW_ROWS and share < _SHARE_THAT_MAY_OVERRULE:
            gentle, schedule = replace(gentle, average="auto"), replace(schedule, tol=None)
        learner.set_rule(gentle)
        share = 1
    elif share >= _SHARE_THAT_MAY_OVERRULE and _has_moved(
        job, features, statistics, learner, start
    ):
        share = 1
    # Otherwise old and new rows compete for the same weights, and each have their share.
    trained, outcome = data.train(job, features, learner, schedule, is_main=is_main)
    assert isinstance(trained, LinearLearner)
    new = trained.predictor()
    coef, intercept = (
        a + share * (b - a) for a, b in ((old.coef, new.coef), (old.intercept, new.intercept))
    )
    trained.set_rule(rule)
    return restarted(trained, LinearPredictor(coef, intercept), rows + start.rows), outcome


def progress(job: Job, start: Start, trained: "Trained") -> dict[str, int]:
    """For the report: how many of the new rows, or of a sample, were right before and are now."""
    sample = trained.statistics.sample
    figures = {"earlier_rows": start.rows, "checked_rows": sample.rows}
    for name, features, learner in (
        ("right_before", start.features, _with_all_classes(job, start)),
        ("right_now", trained.features, trained.learner),
    ):
        X, targets = job.examples(features, sample.usable())
        is_right = learner.predictor().predict(X) == targets
        figures[name] = int(is_right.reshape(sample.rows, -1).all(axis=1).sum())
    return figures


def _with_all_classes(job: Job, start: Start) -> LinearLearner:
    learner = restarted(start.learner, start.learner.predictor(), 0)
    if len(job.classes) > len(start.classes):
        learner.add_classes(len(job.classes), job.classes.positions_of(start.classes))
    return learner


def _has_moved(
    job: Job, features: Features, statistics: Statistics, learner: LinearLearner, start: Start
) -> bool:
    """Whether a stream of the sampled rows would have given up the model's average."""
    X, targets = job.examples(features, statistics.sample.usable())
    probe = watched(restarted(learner, learner.predictor(), start.rows), start.rows)
    probe.set_rule(replace(probe.rule, average="auto"))
    order = np.arange(len(targets))
    WatchedPass(probe, probe.accept(X), targets, None, order, job.settings.seed).run_watched()
    return probe.state.dials["rows_averaged"][0] < start.rows
