"""Measuring a model while it is trained, and gathering the scores that calibrate it."""

from typing import Self

import numpy as np

from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.predictors import Predictor
from rosenblatt.labels.classes import Classes
from rosenblatt.pipeline.calibration import fit_sharpness

_CALIBRATION_SCORES = 500_000


class Measure:
    """A model's results on some rows, beside those of always giving the commonest answer."""

    def __init__(self, classes: Classes) -> None:
        self.classes, self.rows, self._right = classes, 0, 0.0
        self._counts = np.zeros(len(classes), np.int64)
        self._scores: list[np.ndarray] = []
        self._targets: list[np.ndarray] = []

    def add(self, predictor: Predictor, X: Matrix, targets: np.ndarray, unit: float = 1) -> None:
        """`unit` is the typical size of the predictor's scores, which differs from fit to fit."""
        if not len(targets):
            return
        self._right += float((predictor.predict(X) == targets).mean()) * len(targets)
        self._counts += self.classes.counts(targets)
        if (room := _CALIBRATION_SCORES // len(self.classes) + 500 - self.rows) > 0:
            step = -(-len(targets) // room)
            self._scores.append(predictor.scores(X[::step] if step > 1 else X) / unit)
            self._targets.append(targets[::step])
        self.rows += len(targets)

    def merge(self, other: Self) -> None:
        self.rows += other.rows
        self._right += other._right
        self._counts += other._counts
        self._scores += other._scores
        self._targets += other._targets

    @property
    def accuracy(self) -> float:
        return round(self._right / self.rows, 12)

    @property
    def baseline(self) -> float:
        return self.classes.baseline(self._counts, self.rows)

    def sharpness(self, unit: float = 1) -> np.ndarray:
        """The calibration, for a predictor whose scores have the typical size `unit`."""
        return fit_sharpness(np.concatenate(self._scores), np.concatenate(self._targets)) / unit
