"""The one procedure: split, train, measure and calibrate, wherever the rows are."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.parameters import Schedule
from rosenblatt.engine.predictors import Predictor
from rosenblatt.engine.registry import AUTO, Learner
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.features.block import Block, scattered
from rosenblatt.features.chain import Features
from rosenblatt.features.scaling import Scaling
from rosenblatt.features.statistics import Statistics
from rosenblatt.pipeline.choosing import Comparison, may_gain
from rosenblatt.pipeline.dataset import Dataset, MemoryRows, all_of, none_of
from rosenblatt.pipeline.head_start import head_start, needs_head_start
from rosenblatt.pipeline.job import Job
from rosenblatt.pipeline.margin_choice import with_best_margin
from rosenblatt.pipeline.measure import Measure
from rosenblatt.pipeline.outliers import count_outliers
from rosenblatt.pipeline.resuming import resume
from rosenblatt.pipeline.splitting import FOLDS, Splitter
from rosenblatt.pipeline.time_order import earlier_and_latest

SMALL_BYTES = 24 << 20
"""Parsed rows up to this size stay in memory, and are worth training on more than once."""

_FEWEST_TO_SPLIT = 10
_ENOUGH_HELD_OUT = 5_000
_TRIAL_EPOCHS = 20
_LAST_PASS_MAY_COST, _CHECK_SCORES = 0.003, 3e7
_HELD_OUT_ROWS, _MOST_HELD_OUT = 20_000, 0.1


class Trained(NamedTuple):
    features: Features
    learner: Learner
    outcome: Outcome
    statistics: Statistics
    comparison: Comparison | None = None
    """What chose the estimator, if that was left to `auto`."""


class Fit(NamedTuple):
    trained: Trained
    measure: Measure
    measured_on: str = "training"
    sharpness: np.ndarray | None = None
    latest: Measure | None = None
    """In a file sorted by a date, that of the latest rows, by a model that saw only the others."""
    outliers: np.ndarray | None = None
    """How many cells of each of the encoder's numbers lie far from the rest."""


def fit(job: Job, data: Dataset) -> Fit:
    if job.rows < job.first_pass.rows:
        data = data.where(job.has_label)
    if not job.settings.holdout or job.rows < _FEWEST_TO_SPLIT:
        result = _unmeasured(job, _train_main(job, data))
    else:
        is_small = job.first_pass.nbytes <= SMALL_BYTES or not job.settings.learner.streams
        is_cheap = is_small and not needs_head_start(job)
        result = (_cross_validate if is_cheap else _train_once)(job, data, Splitter.of(job, data))
    features, statistics = result.trained.features, result.trained.statistics
    return result._replace(outliers=count_outliers(features.step(Scaling), statistics, data))


def _cross_validate(job: Job, data: Dataset, splitter: Splitter) -> Fit:
    """Hold out fifths until enough rows have been measured, and then train afresh on all."""
    statistics = partial(data.total, job.new_statistics, Statistics.add)
    job, comparison = _decided(job, data, statistics)
    if comparison:
        measure = comparison.winner
    else:
        job, parts = with_best_margin(job, statistics, lambda each: _fifths(each, data, splitter))
        measure = Measure.merged(parts)
    latest, periods = None, earlier_and_latest(job, data, _MOST_HELD_OUT)
    if periods and (trained := _train(job, data.where(periods[0]))):
        latest = _measure(job, trained, data.where(periods[1]))
    result = _measured(job, _train_main(job, data)._replace(comparison=comparison), measure)
    return result._replace(measure=comparison.fair if comparison else result.measure, latest=latest)


def _fifths(job: Job, data: Dataset, splitter: Splitter, pieces: int = 1) -> list[Measure]:
    """An empty measure, and then one for each piece of each fifth that was held out."""
    parts = [Measure(job.classes, job.weighting.balance)]
    for fold in range(FOLDS):
        edges = [(fold + piece / pieces) / FOLDS for piece in range(pieces + 1)]
        if trained := _train(job, data.where(splitter.outside(edges[0], edges[-1]))):
            held = (data.where(splitter.between(*bounds)) for bounds in pairwise(edges))
            parts += (_measure(job, trained, rows) for rows in held)
        if (whole := Measure.merged(parts)).rows >= _ENOUGH_HELD_OUT and not whole.lacks_rare_rows:
            break
    return parts


def _decided(
    job: Job, data: Dataset, statistics: Callable[[], Statistics]
) -> tuple[Job, Comparison | None]:
    """The job with an estimator in place of `auto`, and any comparison that chose it."""
    if job.settings.estimator != AUTO:
        return job, None
    jobs = [job.using("perceptron"), job.using("association")]
    if job.rows < _FEWEST_TO_SPLIT or not may_gain(job, statistics):
        return jobs[0], None
    splitter, pieces = Splitter.of(job, data), 1 if job.rows < 2 * _ENOUGH_HELD_OUT else 4
    trial = partial(_fifths, data=data, splitter=splitter, pieces=pieces)
    jobs[0], parts = with_best_margin(jobs[0], statistics, trial)
    linear, units = ([m for m in each if m.rows] for each in (parts, trial(jobs[1])))
    if not linear:
        return jobs[0], None
    comparison = Comparison.of(linear, units)
    return jobs[comparison.has_units_won], comparison


def _decided_on_sample(job: Job, statistics: Statistics) -> tuple[Job, Comparison | None]:
    """The sample only chooses, so it needn't have all the epochs of a very long run."""
    if job.settings.estimator != AUTO:
        return job, None
    epochs = job.settings.epochs
    brief = replace(
        job, settings=replace(job.settings, epochs=epochs and min(epochs, _TRIAL_EPOCHS))
    )
    job, comparison = _decided(brief, MemoryRows(statistics.sample), lambda: statistics)
    return replace(job, settings=replace(job.settings, epochs=epochs)), comparison


def _train_once(job: Job, data: Dataset, splitter: Splitter) -> Fit:
    """Train on all but a few rows, measure on those, and then learn from them too."""
    share = min(_MOST_HELD_OUT, _HELD_OUT_ROWS / job.rows)
    is_kept, periods = splitter.outside(0, share), earlier_and_latest(job, data, share)
    is_kept = all_of(is_kept, periods[0]) if periods else is_kept
    held = data.few(none_of(is_kept))
    trained = _train_main(job, data.where(is_kept))
    measure = _measure(job, trained, held.where(splitter.between(0, share)))
    latest = _measure(job, trained, held.where(periods[1])) if periods else None
    trained = _with_last_pass(job, trained, held) if measure.rows or latest else trained
    return _measured(job, trained, measure)._replace(latest=latest)


def _with_last_pass(job: Job, trained: Trained, held: Dataset) -> Trained:
    """The model after a pass over the held rows, unless they make it worse than it measured."""
    features, learner, outcome, statistics, _ = trained
    assert isinstance(learner, LinearLearner)
    statistics.merge(held.total(job.new_statistics, Statistics.add))
    if features.width < job.settings.most_features(len(job.classes)):
        features = job.features(statistics, features)
    learner.widen(features.width)
    one_pass = Schedule(max_iter=1, tol=None, seed=job.settings.seed)
    last, _ = held.train(job, features, learner.copy(), one_pass)
    assert isinstance(last, LinearLearner)
    last.separated[:] = outcome.converged
    sample = statistics.sample
    X, targets = job.examples(
        features, sample.where(scattered(sample.rows, _CHECK_SCORES / len(job.classes)))
    )
    old, new = ((each.predictor().predict(X) == targets).mean() for each in (learner, last))
    kept = last if new >= old - _LAST_PASS_MAY_COST else learner
    return trained._replace(features=features, learner=kept)


def _train_main(job: Job, data: Dataset) -> Trained:
    if trained := _train(job, data, is_main=True):
        return trained
    raise InputError("The rows have labels, but no features to learn from.")


def _train(job: Job, data: Dataset, *, is_main: bool = False) -> Trained | None:
    """Nothing is learned from any other rows, not even a mean or a word."""
    statistics = data.total(job.new_statistics, Statistics.add)
    if not statistics.rows:
        return None
    job, comparison = _decided_on_sample(job, statistics)
    if not (features := job.features(statistics)).width:
        return None
    if job.start:
        resumed = resume(job, job.start, features, statistics, data, is_main)
        return Trained(features, *resumed, statistics)
    start, schedule = None, job.schedule(statistics.rows)
    if needs_head_start(job):
        start, schedule = head_start(job, data, features, statistics, schedule)
    learner, outcome = data.train(job, features, start, schedule, is_main=is_main)
    trained = Trained(features, learner, outcome, statistics, comparison)
    has_average = job.settings.learner.streams
    if has_average and outcome.converged and _measure(job, trained, data).accuracy < 1:
        assert isinstance(learner, LinearLearner)
        # The average still carries early errors, while the last weights are known to make none.
        learner.set_rule(replace(learner.rule, average="auto"))
    return trained


def _measure(job: Job, trained: Trained, data: Dataset) -> Measure:
    predictor = trained.learner.predictor()
    add = partial(_add_block, job, trained.features, predictor, _score_unit(trained, predictor))
    return data.total(partial(Measure, job.classes, job.weighting.balance), add)


def _add_block(
    job: Job, features: Features, predictor: Predictor, unit: float, measure: Measure, block: Block
) -> None:
    weights = block.tags["weight"] / np.float64(job.weighting.mean)
    measure.add(predictor, *job.examples(features, block.usable()), unit, weights)


def _score_unit(trained: Trained, predictor: Predictor) -> float:
    """The typical size of the scores on the training rows, which differs from fit to fit."""
    sample = trained.statistics.sample
    some = sample.where(scattered(sample.rows, 1000))
    return float(np.abs(predictor.scores(trained.features.matrix(some))).mean()) or 1.0


def _measured(job: Job, trained: Trained, measure: Measure) -> Fit:
    if not measure.rows:
        return _unmeasured(job, trained)
    sharpness = measure.sharpness(_score_unit(trained, trained.learner.predictor()))
    method = "cross-validation" if measure.rows == job.rows else "held-out"
    return Fit(trained, measure, method, sharpness)


def _unmeasured(job: Job, trained: Trained) -> Fit:
    return Fit(trained, _measure(job, trained, MemoryRows(trained.statistics.sample)))
