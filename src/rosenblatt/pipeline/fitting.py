"""Measuring on held-out rows and then training on all: in memory, or from temporary files."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rosenblatt.engine.fitting import Report, fit_batches
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.files.features.labels import Classes
from rosenblatt.files.features.rows import Rows
from rosenblatt.files.features.scaling import Features
from rosenblatt.files.features.statistics import Statistics
from rosenblatt.files.row_store import RowStore
from rosenblatt.pipeline.calibration import fit_sharpness
from rosenblatt.pipeline.learners import fit_in_memory, grown_learner, new_learner
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.survey import Survey

T = TypeVar("T")

FOLDS = 5
_ENOUGH_HELD_OUT = 5_000
_STREAM_HELD_OUT = 20_000
_FEWEST_TO_SPLIT = 10
_CALIBRATION_SCORES = 500_000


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

    def __post_init__(self) -> None:
        vars(self)["_targets"] = self.classes.targets(self.survey.tally.codes)

    def features(self, statistics: Statistics) -> Features:
        most = self.settings.most_features(len(self.classes))
        if self.start:
            return self.start.features.extended(self.survey.encoder, statistics, most)
        return Features.fit(self.survey.encoder, statistics, most)

    def resumed_learner(self, features: Features) -> Any:
        start = self.start
        return start and grown_learner(start.learner, start.classes, self.classes, features.width)

    def targets(self, rows: Rows) -> np.ndarray:
        return vars(self)["_targets"][rows.labels]

    def labelled(self, rows: Rows) -> Rows:
        if self.classes.multilabel or (has_label := self.targets(rows) >= 0).all():
            return rows
        return rows.where(has_label)

    def examples(self, features: Features, rows: Rows) -> tuple[Any, np.ndarray]:
        """The rows that have a label, as the engine takes them. `rows` is used up."""
        rows = self.labelled(rows)
        return features.transform(rows.numbers, rows.entries), self.targets(rows)


@dataclass
class Measure:
    """A model's results on some rows, beside those of always giving the commonest answer."""

    method: str
    rows: int = 0
    right: float = 0.0
    _answers: Any = 0
    _scores: list[np.ndarray] = field(default_factory=list)
    _targets: list[np.ndarray] = field(default_factory=list)

    def add(self, model: Any, X: Any, targets: np.ndarray, classes: int, unit: float = 1) -> None:
        if not len(targets):
            return
        hits = model.predict(X) == targets
        is_layer = targets.ndim == 2
        self.right += hits.sum() / (classes if is_layer else 1)
        self._answers += targets.sum(0) if is_layer else np.bincount(targets, minlength=classes)
        if (room := _CALIBRATION_SCORES // classes + 500 - self.rows) > 0:
            step = -(-len(targets) // room)
            self._scores.append(model.scores(X[::step] if step > 1 else X) / unit)
            self._targets.append(targets[::step])
        self.rows += len(targets)

    def merge(self, other: "Measure") -> None:
        self.rows += other.rows
        self.right += other.right
        self._answers = self._answers + other._answers
        self._scores += other._scores
        self._targets += other._targets

    @property
    def accuracy(self) -> float:
        return float(self.right / self.rows)

    @property
    def baseline(self) -> float:
        shares = self._answers / self.rows
        is_layer = self._targets[0].ndim == 2
        return float(np.maximum(shares, 1 - shares).mean() if is_layer else shares.max())

    def sharpness(self, unit: float = 1) -> np.ndarray | None:
        """The calibration, for a model whose scores are `unit` times those that were added."""
        if self.method == "training":
            return None
        return fit_sharpness(np.concatenate(self._scores), np.concatenate(self._targets)) / unit


class Fit(NamedTuple):
    features: Features
    learner: Any
    outcome: Outcome
    measure: Measure
    sharpness: np.ndarray | None


def fit_held_rows(job: Job, rows: Rows) -> Fit:
    """Cross-validate until enough rows have been held out, and then train afresh on all."""
    rows, features = job.labelled(rows), _final_features(job)
    measure, count = Measure("training"), len(job.classes)
    if job.settings.holdout and len(rows) >= _FEWEST_TO_SPLIT:
        folds = _deal_folds(job.targets(rows), job.settings.seed)
        for fold in range(FOLDS):
            _measure_fold(job, rows.where(folds != fold), rows.where(folds == fold), measure)
            if measure.rows >= _ENOUGH_HELD_OUT:
                break
        if measure.rows:
            measure.method = "cross-validation" if measure.rows == len(rows) else "held-out"
    X, learner, outcome = _fit(job, features, rows)
    model = learner.model()
    if not measure.rows:
        measure.add(model, X, job.targets(rows), count)
    return Fit(features, learner, outcome, measure, measure.sharpness(_score_unit(model, X)))


def _measure_fold(job: Job, kept: Rows, held: Rows, measure: Measure) -> None:
    """Nothing is learned from the held rows, not even a mean or a word."""
    statistics = Statistics(job.survey.encoder)
    statistics.add(kept)
    features = job.features(statistics)
    statistics.drop_ids()
    if features.width:
        X, learner, _ = _fit(job, features, kept)
        model = learner.model()
        measure.add(model, *job.examples(features, held), len(job.classes), _score_unit(model, X))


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


def _final_features(job: Job) -> Features:
    features = job.features(job.survey.statistics)
    job.survey.statistics.drop_ids()
    if not features.width:
        raise InputError("The rows have labels, but no features to learn from.")
    return features


def fit_stored_rows(job: Job, store: RowStore) -> Fit:
    """Train on all but a few rows, measure on those, and then learn from them too."""
    settings, features = job.settings, _final_features(job)
    random = np.random.default_rng(settings.seed)
    blocks = store.blocks(len(job.classes))
    # The first rows of every block are set aside, which samples a sorted file evenly.
    share = min(0.1, _STREAM_HELD_OUT / len(store))
    cuts = blocks[:, 0] + np.diff(np.floor(blocks * share + 0.5)).ravel().astype(np.int64)
    aside, rest = np.column_stack([blocks[:, 0], cuts]), np.column_stack([cuts, blocks[:, 1]])
    holds_out = settings.holdout and (aside[:, 0] < aside[:, 1]).sum() >= _FEWEST_TO_SPLIT

    def examples(ranges: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        return (job.examples(features, rows) for rows in store.windows(ranges, random))

    def sample() -> tuple[Any, np.ndarray]:
        return next(pair for pair in examples(blocks) if len(pair[1]))

    def epoch(number: int) -> Iterator[tuple[Any, np.ndarray]]:
        done = 0
        for X, targets in _one_ahead(examples(rest if holds_out else blocks), pool):
            yield X, targets
            done += len(targets)
            if job.report:
                job.report(number + done / len(store), f"epoch {number + 1}")

    learner = job.resumed_learner(features)
    learner = learner or new_learner(settings, job.classes, sample()[0])
    with ThreadPoolExecutor(1) as pool:
        outcome = fit_batches(learner, epoch, settings.schedule())
    measure, model = Measure("held-out" if holds_out else "training"), learner.model()
    for X, targets in examples(aside) if holds_out else ():
        measure.add(model, X, targets, len(job.classes))
        learner.learn(X, targets, seed=settings.seed)
    if not measure.rows:
        measure.method = "training"
        measure.add(model, *sample(), len(job.classes))
    return Fit(features, learner, outcome, measure, measure.sharpness())


def _one_ahead(items: Iterator[T], pool: ThreadPoolExecutor) -> Iterator[T]:
    """Yield each item while the pool's thread makes the next."""
    coming = pool.submit(next, items, None)
    while (item := coming.result()) is not None:
        coming = pool.submit(next, items, None)
        yield item
