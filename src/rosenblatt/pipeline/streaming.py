"""Training on rows that are kept in temporary files, a window at a time."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from rosenblatt.engine.epochs import fit_batches
from rosenblatt.files.features.scaling import Features
from rosenblatt.files.row_store import RowStore
from rosenblatt.pipeline.fitting import FEWEST_TO_SPLIT, Fit, Job
from rosenblatt.pipeline.learners import new_learner
from rosenblatt.pipeline.measure import Measure

T = TypeVar("T")

_HELD_OUT_ROWS, _MOST_HELD_OUT = 20_000, 0.1


def fit_stored_rows(job: Job, store: RowStore) -> Fit:
    """Train on all but a few rows, measure on those, and then learn from them too."""
    settings, classes = job.settings, len(job.classes)
    random = np.random.default_rng(settings.seed)
    blocks = store.blocks(classes)
    held, kept = _split(blocks, len(store))
    if not settings.holdout or (held[:, 0] < held[:, 1]).sum() < FEWEST_TO_SPLIT:
        held, kept = blocks[:0], blocks
    features, final = _features_without_and_with(job, store, held, kept)
    job.survey.statistics.drop_ids()

    def examples(ranges: np.ndarray, features: Features) -> Iterator[tuple[Any, np.ndarray]]:
        return (job.examples(features, rows) for rows in store.windows(ranges, random))

    def sample(features: Features) -> tuple[Any, np.ndarray]:
        return next(pair for pair in examples(blocks, features) if len(pair[1]))

    def epoch(number: int) -> Iterator[tuple[Any, np.ndarray]]:
        done = 0
        for X, targets in _one_ahead(examples(kept, features), pool):
            yield X, targets
            done += len(targets)
            if job.report:
                job.report(number + done / len(store), f"epoch {number + 1}")

    learner = job.resumed_learner(features)
    learner = learner or new_learner(settings, job.classes, sample(features)[0])
    with ThreadPoolExecutor(1) as pool:
        outcome = fit_batches(learner, epoch, settings.schedule())
    measure, model = Measure("held-out"), learner.predictor()
    for X, targets in examples(held, features):
        measure.add(model, X, targets, classes)
    if not measure.rows:
        measure = Measure("training")
        measure.add(model, *sample(features), classes)
    del model
    features = final  # Frees the earlier lookup table, which can be half a gigabyte.
    learner.widen(features.width)
    for X, targets in examples(held, features):
        learner.learn(X, targets, seed=settings.seed)
    return Fit(features, learner, outcome, measure, measure.sharpness())


def held_out_share(rows: int) -> float:
    return min(_MOST_HELD_OUT, _HELD_OUT_ROWS / rows)


def _split(blocks: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The first rows of every block, which sample a sorted file evenly, and the other rows."""
    share = held_out_share(rows)
    cuts = blocks[:, 0] + np.diff(np.floor(blocks * share + 0.5)).ravel().astype(np.int64)
    return np.column_stack([blocks[:, 0], cuts]), np.column_stack([cuts, blocks[:, 1]])


def _features_without_and_with(
    job: Job, store: RowStore, held: np.ndarray, kept: np.ndarray
) -> tuple[Features, Features]:
    """The features of the kept rows alone, and those with the held rows' words and categories."""
    statistics, random = job.survey.statistics, np.random.default_rng(0)
    if not len(held):
        return (job.final_features(statistics),) * 2
    if not statistics.remove(store.windows(held, random)):
        statistics.clear()
        for rows in store.windows(kept, random):
            statistics.add(rows)
    features = job.final_features(statistics)
    for rows in store.windows(held, random):
        statistics.add(rows)
    most = job.settings.most_features(len(job.classes))
    if features.width >= most:
        return features, features
    return features, features.extended(job.survey.encoder, statistics, most)


def _one_ahead(items: Iterator[T], pool: ThreadPoolExecutor) -> Iterator[T]:
    """Yield each item while the pool's thread makes the next."""
    coming = pool.submit(next, items, None)
    while (item := coming.result()) is not None:
        coming = pool.submit(next, items, None)
        yield item
