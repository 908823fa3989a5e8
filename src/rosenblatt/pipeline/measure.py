"""Measuring a model while it is trained, and gathering the scores that calibrate it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rosenblatt.pipeline.calibration import fit_sharpness

_CALIBRATION_SCORES = 500_000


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
