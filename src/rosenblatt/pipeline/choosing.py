"""`--estimator auto`: association units are used only if held-out rows show that they help."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.unit_choice import unit_groups
from rosenblatt.engine.unit_layer import UNITS
from rosenblatt.features.statistics import Statistics
from rosenblatt.pipeline.job import Job
from rosenblatt.pipeline.measure import Measure

_MOST_CLASSES = 200
_WIDEST = 2_000
_SURE = 2.0  # Standard errors.
_LEAST_GAIN = 0.01  # Of the log loss.


def may_gain(job: Job, statistics: Callable[[], Statistics]) -> bool:
    """Whether units are worth a try: on one label a row, and columns that they can test."""
    encoder, classes = job.first_pass.encoder, job.classes
    if classes.multilabel or len(classes) > _MOST_CLASSES:
        return False
    if (job.settings.max_features or math.inf) < unit_groups(job.rows, len(classes)) * UNITS:
        return False
    if len(encoder.used) > max(_WIDEST, job.rows):  # The best tests would be luck.
        return False
    if encoder.libsvm and not encoder.numbers:
        return 0 < int(np.count_nonzero(statistics().counts)) <= _WIDEST
    return bool(encoder.numbers or encoder.categoricals)


class Comparison(NamedTuple):
    linear: Measure
    units: Measure
    has_units_won: bool
    fair: Measure
    """The winner's measure, without the luck that may have made it win."""

    @classmethod
    def of(cls, linear: Sequence[Measure], units: Sequence[Measure]) -> "Comparison":
        """From each model's measures of the same parts of the held-out rows."""
        wholes = Measure.merged(linear), Measure.merged(units)
        pairs = [_Pair.of(*parts, wholes) for parts in zip(linear, units, strict=True)]
        if not _units_win(pairs):
            return cls(*wholes, False, wholes[0])
        # Each part is measured by the model that the other parts would have chosen.
        fair = [
            pair.units if _units_win(pairs[:at] + pairs[at + 1 :]) else pair.linear
            for at, pair in enumerate(pairs)
        ]
        return cls(*wholes, True, Measure.merged(fair))

    @property
    def winner(self) -> Measure:
        return self.units if self.has_units_won else self.linear

    def figures(self) -> dict[str, Any]:
        """For the training report."""
        found: dict[str, Any] = {"rows": self.linear.rows}
        for name, measure in (("perceptron", self.linear), ("association", self.units)):
            more = measure.figures(is_held_out=True)
            kept = (key for key in ("balanced_accuracy", "auc", "log_loss") if key in more)
            found[name] = {"accuracy": measure.accuracy, **{key: more[key] for key in kept}}
        return found


class _Pair(NamedTuple):
    """Both models on one part."""

    linear: Measure
    units: Measure
    results: np.ndarray
    """For each row: its weight, the linear log loss, and how far units cut that and the error."""

    @classmethod
    def of(cls, linear: Measure, units: Measure, wholes: Sequence[Measure]) -> "_Pair":
        weights, loss, error = linear.by_row(wholes[0].sharpness())
        _, unit_loss, unit_error = units.by_row(wholes[1].sharpness())
        return cls(linear, units, np.array([weights, loss, loss - unit_loss, error - unit_error]))


def _units_win(pairs: Sequence[_Pair]) -> bool:
    """They must be no worse by `Measure.merit`, and surely better in log loss or in errors."""
    if not pairs:
        return False
    linear, units, results = zip(*pairs, strict=True)
    if Measure.merged(units).merit < Measure.merged(linear).merit:
        return False
    weights, loss, loss_cut, error_cut = np.hstack(results)
    is_worth_it = weights @ loss_cut > _LEAST_GAIN * (weights @ loss)
    return bool(is_worth_it and _is_sure(loss_cut, weights)) or _is_sure(error_cut, weights)


def _is_sure(gains: np.ndarray, weights: np.ndarray) -> bool:
    mean = np.average(gains, weights=weights)
    return bool(weights @ gains > _SURE * np.linalg.norm(weights * (gains - mean)))
