"""Weights that came from the user and not from training."""

from typing import Any

import numpy as np

from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import float_type, is_sparse
from rosenblatt.engine.parameters import Rule
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.errors import InputError


class GivenWeights:
    """A learner with no training state, which takes no more memory than the weights do."""

    def __init__(self, weights: LinearPredictor, n_classes: int) -> None:
        self._weights, self.n_classes = weights, n_classes
        self.n_features, self.layer = weights.n_features, weights.layer

    def predictor(self) -> LinearPredictor:
        return self._weights

    def learner(self, rule: Rule) -> LinearLearner:
        """One that starts from these weights."""
        coef, intercept = self._weights.coef, self._weights.intercept
        learner = LinearLearner(rule, self.n_classes, self.n_features, float_type(coef), self.layer)
        start_from(learner, coef, intercept)
        return learner

    def snapshot(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return self.learner(Rule()).snapshot()


def read_numbers(name: str, given: Any, dtype: Any = np.float64) -> np.ndarray:
    """An array of real numbers, in which those too large for `dtype` are infinite."""
    try:
        if np.asarray(given).dtype.kind == "c":
            raise TypeError("complex data not supported")
        with np.errstate(over="ignore"):
            return np.asarray(given, dtype)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from error


def start_from(learner: LinearLearner, coef: Any, intercept: Any) -> None:
    """Check starting weights, either of which may be None, and give them to a new learner."""
    shapes = {"coef": (learner.units, learner.n_features), "intercept": (learner.units,)}
    start = []
    for (name, shape), given in zip(shapes.items(), (coef, intercept), strict=True):
        given = np.zeros(shape) if given is None else given.toarray() if is_sparse(given) else given
        values = read_numbers(f"The starting {name}", given, learner.dtype)
        if values.shape != shape and (learner.units > 1 or values.size != shape[-1]):
            raise InputError(
                f"The starting {name} ({name}_init, or {name}_ with warm_start) does not match the "
                f"dataset: it has shape {values.shape}, and {shape} is needed."
            )
        if not np.isfinite(values).all():
            raise InputError(f"The starting {name} holds NaN or infinity.")
        start.append(values.reshape(shape))
    learner.start_from(*start)
