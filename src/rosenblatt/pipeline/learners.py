"""Making and training the engine's learners."""

from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.engine.epochs import Report, fit_rows
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import is_sparse
from rosenblatt.engine.parameters import Rule
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.files.features.labels import Classes
from rosenblatt.pipeline.settings import Settings


def _suited_rule(settings: Settings, sample: Any) -> Rule:
    values = sample.data if is_sparse(sample) else sample.ravel()
    mean_square = float(np.square(values).sum(dtype=np.float64)) / sample.shape[0]
    is_wide = sample.shape[1] > max(500, 20 * len(values) / sample.shape[0])
    return settings.rule(mean_square, is_wide)


def new_learner(settings: Settings, classes: Classes, sample: Any) -> LinearLearner:
    """An untrained learner, whose margin suits rows like those in `sample`."""
    rule = _suited_rule(settings, sample)
    shape = len(classes), sample.shape[1]
    feature_major = is_sparse(sample) and (len(classes) > 2 or classes.multilabel)
    return LinearLearner(rule, *shape, np.float32, classes.multilabel, feature_major)


def grown_learner(learner: LinearLearner, old: Classes, new: Classes, width: int) -> LinearLearner:
    """A copy with room for new classes and columns."""
    if type(learner) is not LinearLearner:
        raise InputError(
            "A pocket, voted or kernel model can't be trained further. Train a new one on all the "
            "rows, or use the default estimator, which can."
        )
    learner = learner.copy()
    learner.widen(width)
    if new is not old:
        learner.add_classes(len(new), [new.find(name) for name in old.names])
    return learner


def fit_in_memory(
    settings: Settings,
    classes: Classes,
    X: Any,
    targets: np.ndarray,
    start: LinearLearner | None,
    report: Report | None,
) -> tuple[Any, Outcome]:
    """Train `start`, or else a new learner, on all of X."""
    if settings.estimator != "perceptron":
        from rosenblatt.pipeline.variants import fit_variant

        return fit_variant(settings, _suited_rule(settings, X), classes, X, targets, report)
    learner = start or new_learner(settings, classes, X)
    outcome = fit_rows(learner, X, targets, settings.schedule(len(targets)), report=report)
    if outcome.converged and (learner.predictor().predict(X) != targets).any():
        # The average still carries early errors, while the last weights are known to make none.
        learner.set_rule(replace(learner.rule, average="auto"))
    return learner, outcome
