"""Every figure of how good some answers are, as totals that add up across batches and machines."""

from typing import Self

import numpy as np

from rosenblatt.labels.classes import Classes
from rosenblatt.pipeline.ranking import Levels, Ranking

_LEAST_CHANCE = np.finfo(np.float64).eps  # As in scikit-learn: one sure mistake isn't infinite.


class Scorecard:
    """A target below zero is a label that the model doesn't know, and counts as wrong."""

    def __init__(self, classes: Classes) -> None:
        self.classes, self.rows = classes, 0
        self.weight = self._right = 0.0
        self.hits, self.support, self.predicted = np.zeros((3, len(classes)))
        self._ranking = Ranking()
        self._loss = np.zeros(2)  # Its total, and the weight of the rows behind that.

    @property
    def is_ranked(self) -> bool:
        """Whether one score decides, so that the rows can be put in order."""
        return len(self.classes) == 2 and not self.classes.multilabel

    def add(
        self,
        targets: np.ndarray,
        answers: np.ndarray,
        scores: np.ndarray | None = None,
        chances: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        weights = np.ones(len(targets)) if weights is None else weights.astype(np.float64)
        self.rows, self.weight = self.rows + len(targets), self.weight + float(weights.sum())
        is_right, is_known = targets == answers, self.classes.has_label(targets)
        if self.classes.multilabel:
            self.hits += weights @ (targets & answers)
            self.support += weights @ targets
            self.predicted += weights @ answers
            is_right = is_right.all(axis=1)
        else:
            count = len(self.classes)
            self.hits += np.bincount(answers, weights * is_right, count)
            self.predicted += np.bincount(answers, weights, count)
            self.support += np.bincount(targets[is_known], weights[is_known], count)
        self._right += float((weights * is_right).sum())
        weights = weights * is_known
        if scores is not None and self.is_ranked:
            self._ranking.add(scores[:, 0], targets == 1, weights)
        if chances is not None:
            self._loss += (log_losses(targets, chances) * weights).sum(), weights.sum()

    def merge(self, other: Self) -> None:
        for name in ("rows", "weight", "_right", "hits", "support", "predicted", "_loss"):
            vars(self)[name] = vars(self)[name] + vars(other)[name]
        self._ranking.merge(other._ranking)

    @property
    def exact_match(self) -> float:
        """The share of rows that are wholly right."""
        return self._right / self.weight

    @property
    def accuracy(self) -> float:
        if not self.classes.multilabel:
            return self.exact_match
        return float(1 - (self.support + self.predicted - 2 * self.hits).mean() / self.weight)

    @property
    def baseline(self) -> float:
        return self.classes.baseline(self.support, self.weight)

    @property
    def recall(self) -> np.ndarray:
        return _share(self.hits, self.support)

    @property
    def precision(self) -> np.ndarray:
        return _share(self.hits, self.predicted)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that occur. In a layer, "no" is a class for each label."""
        recalls = self.recall
        if self.classes.multilabel:
            absent = self.weight - self.support
            recalls = np.append(recalls, _share(absent - self.predicted + self.hits, absent))
        return float(np.nanmean(recalls))

    @property
    def log_loss(self) -> float | None:
        return float(self._loss[0] / self._loss[1]) if self._loss[1] else None

    def levels(self, positive: int) -> Levels | None:
        """The rows in order of their score for one of two classes, if both occur."""
        levels = self._ranking.levels()
        return (levels if positive else levels.reversed()) if levels.has_both else None


def log_losses(targets: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Each row's, in nats. A layer's is the mean over its labels."""
    if targets.ndim == 2:
        truths = np.where(targets, chances, 1 - chances)
    else:
        truths = np.take_along_axis(chances, np.maximum(targets, 0)[:, None], axis=1)
    return -np.log(np.maximum(truths, _LEAST_CHANCE)).mean(axis=1)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
