"""Where to start a table of thousands of classes.

From zero, each class must meet its few rows dozens of times, and every row costs a score for every
class. Fisher's discriminant needs only the classes' means, and one epoch from it does better.
"""

from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import is_sparse
from rosenblatt.engine.parameters import Schedule
from rosenblatt.features.block import Block
from rosenblatt.features.chain import Features
from rosenblatt.features.statistics import Statistics
from rosenblatt.pipeline.dataset import Dataset
from rosenblatt.pipeline.job import Job

_MANY_CLASSES, _WIDEST = 1_000, 1_000
_SCORES = 1e9  # What the epochs may cost together, if one doesn't cost more.
_RIDGE = 0.01
_WORTH_EPOCHS = 10


def needs_head_start(job: Job) -> bool:
    settings, encoder = job.settings, job.first_pass.encoder
    is_default = settings.learner.streams and not (settings.epochs or settings.weight or job.start)
    is_default &= not settings.has_units
    is_narrow = 0 < len(encoder.numbers) + len(encoder.categories) <= _WIDEST and not encoder.texts
    is_many = len(job.classes) >= _MANY_CLASSES and job.rows * len(job.classes) > _SCORES / 50
    return is_default and is_narrow and is_many and not job.classes.multilabel


class _ClassMoments:
    def __init__(self, classes: int, width: int) -> None:
        self.counts, self.sums = np.zeros(classes), np.zeros((classes, width))
        self.products = np.zeros((width, width))

    def merge(self, other: Self) -> None:
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            mine += theirs


def _add(job: Job, features: Features, moments: _ClassMoments, block: Block) -> None:
    from scipy.sparse import csr_array

    X, targets = job.examples(features, block.usable())
    X, rows, classes = X.astype(np.float64), len(targets), len(moments.counts)
    members = csr_array((np.ones(rows), (targets, np.arange(rows))), (classes, rows))
    moments.counts += np.bincount(targets, minlength=classes)
    for total, more in ((moments.sums, members @ X), (moments.products, X.T @ X)):
        total += more.toarray() if is_sparse(more) else more


def head_start(
    job: Job, data: Dataset, features: Features, statistics: Statistics, schedule: Schedule
) -> tuple[LinearLearner, Schedule]:
    """A learner at the discriminant, and the few epochs that it is worth."""
    classes, width, rows = len(job.classes), features.width, statistics.rows
    moments = data.total(partial(_ClassMoments, classes, width), partial(_add, job, features))
    means = moments.sums / np.maximum(moments.counts, 1)[:, None]
    scatter = moments.products - means.T @ moments.sums
    # The floor is for classes whose rows are all alike, or that have one row each.
    variance = max(np.trace(scatter), 1e-6 * np.trace(moments.products), 1e-30) / width
    directions = np.linalg.solve(scatter / variance + _RIDGE * np.eye(width), means.T).T
    priors = np.log(np.maximum(moments.counts, 0.01)) * (not job.settings.balanced)
    biases = priors * variance / rows - (directions * means).sum(axis=1) / 2
    learner = job.new_learner(features.matrix(statistics.sample.usable()))
    size = _WORTH_EPOCHS * max(10, rows / classes)
    learner.start_from(size * directions, size * (biases - biases.mean()))
    epochs = min(schedule.max_iter, max(1, int(_SCORES / (rows * classes))))
    return learner, replace(schedule, max_iter=epochs)
