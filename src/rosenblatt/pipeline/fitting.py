"""A training job, and doing it in memory: measure on held-out rows, then train on all."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.epochs import Report
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.files.features.labels import Classes
from rosenblatt.files.features.rows import Rows
from rosenblatt.files.features.scaling import Features
from rosenblatt.files.features.statistics import Statistics
from rosenblatt.pipeline.learners import fit_in_memory, grown_learner
from rosenblatt.pipeline.measure import Measure
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.survey import Survey

FOLDS = 5
_ENOUGH_HELD_OUT = 5_000
FEWEST_TO_SPLIT = 10


class Start(NamedTuple):
    """The model that training continues from."""

    features: Features
    classes: Classes
    learner: Any


@dataclass(frozen=True)
class Job:
    """What every fit to one data set shares."""

    survey: Survey
    classes: Classes
    settings: Settings
    start: Start | None = None
    report: Report | None = None

    @cached_property
    def _targets(self) -> np.ndarray:
        return self.classes.targets(self.survey.tally.codes)

    def features(self, statistics: Statistics) -> Features:
        most = self.settings.most_features(len(self.classes))
        if self.start:
            return self.start.features.extended(self.survey.encoder, statistics, most)
        return Features.fit(self.survey.encoder, statistics, most)

    def final_features(self, statistics: Statistics) -> Features:
        features = self.features(statistics)
        if not features.width:
            raise InputError("The rows have labels, but no features to learn from.")
        return features

    def resumed_learner(self, features: Features) -> Any:
        start = self.start
        return start and grown_learner(start.learner, start.classes, self.classes, features.width)

    def targets(self, rows: Rows) -> np.ndarray:
        return self._targets[rows.labels]

    def labelled(self, rows: Rows) -> Rows:
        if self.classes.multilabel or (has_label := self.targets(rows) >= 0).all():
            return rows
        return rows.where(has_label)

    def examples(self, features: Features, rows: Rows) -> tuple[Any, np.ndarray]:
        """The rows that have a label, as the engine takes them. `rows` is used up."""
        rows = self.labelled(rows)
        return features.transform(rows.numbers, rows.entries), self.targets(rows)


class Fit(NamedTuple):
    features: Features
    learner: Any
    outcome: Outcome
    measure: Measure
    sharpness: np.ndarray | None


def fit_held_rows(job: Job, rows: Rows) -> Fit:
    """Cross-validate until enough rows have been held out, and then train afresh on all."""
    rows, statistics = job.labelled(rows), job.survey.statistics
    if len(rows) < statistics.rows:
        statistics.drop_ids()
        statistics = _statistics_of(job, rows)
    features = job.final_features(statistics)
    statistics.drop_ids()
    measure, count = Measure("training"), len(job.classes)
    if job.settings.holdout and len(rows) >= FEWEST_TO_SPLIT:
        folds = _deal_folds(job.targets(rows), job.settings.seed)
        for fold in range(FOLDS):
            _measure_fold(job, rows.where(folds != fold), rows.where(folds == fold), measure)
            if measure.rows >= _ENOUGH_HELD_OUT:
                break
        if measure.rows:
            measure.method = "cross-validation" if measure.rows == len(rows) else "held-out"
    X, learner, outcome = _fit(job, features, rows)
    model = learner.predictor()
    if not measure.rows:
        measure.add(model, X, job.targets(rows), count)
    return Fit(features, learner, outcome, measure, measure.sharpness(_score_unit(model, X)))


def _measure_fold(job: Job, kept: Rows, held: Rows, measure: Measure) -> None:
    """Nothing is learned from the held rows, not even a mean or a word."""
    statistics = _statistics_of(job, kept)
    features = job.features(statistics)
    statistics.drop_ids()
    if features.width:
        X, learner, _ = _fit(job, features, kept)
        model = learner.predictor()
        measure.add(model, *job.examples(features, held), len(job.classes), _score_unit(model, X))


def _statistics_of(job: Job, rows: Rows) -> Statistics:
    statistics = Statistics(job.survey.encoder)
    statistics.add(rows)
    return statistics


def _fit(job: Job, features: Features, rows: Rows) -> tuple[Any, Any, Outcome]:
    X, targets = job.examples(features, rows)
    start = job.resumed_learner(features)
    return X, *fit_in_memory(job.settings, job.classes, X, targets, start, job.report)


def _deal_folds(targets: np.ndarray, seed: int) -> np.ndarray:
    """Each row's fold. Every class is spread evenly over them."""
    order = np.random.default_rng(seed).permutation(len(targets))
    if targets.ndim == 1:
        order = order[np.argsort(targets[order].astype(np.uint16), kind="stable")]
    folds = np.empty(len(targets), np.int8)
    folds[order] = np.arange(len(targets)) % FOLDS
    return folds


def _score_unit(model: Any, X: Any) -> float:
    """The typical size of a model's scores on its training rows, which differs from fit to fit."""
    return float(np.abs(model.scores(X[:: X.shape[0] // 1000 + 1])).mean()) or 1.0
