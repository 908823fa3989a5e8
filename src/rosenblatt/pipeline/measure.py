"""Measuring a model while it is trained, and gathering the scores that calibrate it."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.predictors import Predictor
from rosenblatt.features.block import scattered
from rosenblatt.labels.classes import Classes
from rosenblatt.pipeline.calibration import fit_sharpness, probabilities
from rosenblatt.pipeline.deciding import likeliest
from rosenblatt.pipeline.rarity import positive_class, rare_classes
from rosenblatt.pipeline.scorecard import Scorecard, log_losses

_CALIBRATION_SCORES = 500_000
_ENOUGH_OF_A_CLASS = 200


def _calibration_rows(classes: int) -> int:
    return _CALIBRATION_SCORES // classes + min(500, 2 * _CALIBRATION_SCORES // classes)


class Measure:
    """A model's results on some rows, beside those of always giving the commonest answer.

    With a `Weighting.balance`, probabilities are those of a world whose classes are equally common.
    """

    def __init__(self, classes: Classes, balance: np.ndarray | None = None) -> None:
        self.classes, self.card, self._balance = classes, Scorecard(classes), balance
        self._kept: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._sharpness: np.ndarray | None = None

    def add(
        self,
        predictor: Predictor,
        X: Matrix,
        targets: np.ndarray,
        unit: float = 1,
        weights: np.ndarray | None = None,
    ) -> None:
        """`unit` is the typical size of the predictor's scores, which differs from fit to fit."""
        weights = np.ones(len(targets)) if weights is None else weights
        if not weights.any():
            return
        scores = predictor.scores(X) / unit if self.card.is_ranked else None
        if (room := _calibration_rows(len(self.classes)) - self.rows) > 0:
            kept = np.flatnonzero(weights)
            kept = kept[scattered(len(kept), room)]
            if scores is None:
                some = predictor.scores(X if len(kept) == len(targets) else X[kept]) / unit
            else:
                some = scores[kept]
            self._kept.append((some, targets[kept], weights[kept]))
            self._sharpness = None
        answers = predictor.predict(X) if scores is None else likeliest(scores, False)
        self.card.add(targets, answers, scores, weights=weights)

    def merge(self, other: Self) -> None:
        self.card.merge(other.card)
        self._kept, self._sharpness = self._kept + other._kept, None

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        whole = cls(parts[0].classes, parts[0]._balance)
        for part in parts:
            whole.merge(part)
        return whole

    @property
    def rows(self) -> int:
        return self.card.rows

    @property
    def accuracy(self) -> float:
        return round(self.card.accuracy, 12)

    @property
    def baseline(self) -> float:
        return self.card.baseline

    @property
    def _shares(self) -> list[float]:
        return (self.card.support / self.card.weight).tolist()

    @property
    def lacks_rare_rows(self) -> bool:
        """Whether one of two classes has too few rows here for its figures to be steady."""
        return self.card.is_ranked and self.card.support.min() < _ENOUGH_OF_A_CLASS

    @property
    def merit(self) -> float:
        """One figure from 0 to 1 to choose between models by: accuracy, unless a class is rare."""
        if not rare_classes(self._shares, self.classes.multilabel):
            return self.accuracy
        if levels := self.card.levels(positive_class(self._shares)):
            return (levels.auc() + levels.average_precision()) / 2
        return (self.accuracy + self.card.balanced_accuracy) / 2

    def sharpness(self, unit: float = 1) -> np.ndarray:
        """The calibration, for a predictor whose scores have the typical size `unit`."""
        if self._sharpness is None:
            scores, targets, weights = self._sample()
            weights = weights[:, None]
            if self._balance is not None and self.classes.multilabel:
                weights = weights * np.where(targets, self._balance[:, 1], self._balance[:, 0])
            elif self._balance is not None:
                weights = weights * self._balance[targets, 1:]
            self._sharpness = fit_sharpness(scores, targets, weights)
        return self._sharpness / unit

    @property
    def log_loss(self) -> float:
        """That of the probabilities that these rows calibrate."""
        weights, losses, _ = self.by_row(self.sharpness())
        return float(np.average(losses, weights=weights))

    def by_row(self, sharpness: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights, log losses and errors of the rows that are kept for calibrating."""
        scores, targets, weights = self._sample()
        chances = probabilities(scores, sharpness, self.classes.multilabel)
        errors = likeliest(scores, self.classes.multilabel) != targets
        return weights, log_losses(targets, chances), errors.astype(float)

    def _sample(self) -> tuple[np.ndarray, ...]:
        return tuple(map(np.concatenate, zip(*self._kept, strict=True)))

    def figures(self, is_held_out: bool) -> dict[str, Any]:
        """What the training report says beyond accuracy."""
        card = self.card
        figures: dict[str, Any] = {"balanced_accuracy": card.balanced_accuracy}
        if card.is_ranked:
            levels = card.levels(positive := positive_class(self._shares))
            figures["positive_class"] = self.classes.labels.tolist()[positive]
            figures["auc"] = levels and levels.auc()
            figures["average_precision"] = levels and levels.average_precision()
        figures["log_loss"] = self.log_loss if is_held_out else None
        each = {
            "shares": np.array(self._shares),
            "recall": card.recall,
            "precision": card.precision,
        }
        return figures | {name: plain_list(values) for name, values in each.items()}


def plain_list(array: np.ndarray) -> list[Any]:
    """For JSON, which has no NaN."""
    return [None if item != item else item for item in array.tolist()]
