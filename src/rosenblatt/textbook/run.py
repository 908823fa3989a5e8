"""The result of tracing one unit: its history, and the model that it ended with."""

from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.phrases import count
from rosenblatt.textbook.exact_array import ExactArray
from rosenblatt.textbook.history import UnitHistory
from rosenblatt.textbook.step_table import Reportable
from rosenblatt.textbook.trace_arguments import exact_matrix


@dataclass(frozen=True, repr=False, eq=False)
class Run(UnitHistory, Reportable):
    """A perceptron's run, with every step. Numbers are Fractions, and rows count from 0."""

    @property
    def units(self) -> tuple["Run", ...]:
        """Itself alone, so that code can treat a run as a layer of one."""
        return (self,)

    def scores(self, X: Any = None) -> tuple[Fraction, ...]:
        """w·x + b for each row of X, by default the training rows."""
        x = self.steps.data.x if X is None else self._exact_rows(X)
        b = self.b
        return tuple(product + b for product in (x @ ExactArray.of(self.w)).fractions())

    def predict(self, X: Any = None) -> np.ndarray:
        """Each row's label. A score of exactly 0 is positive."""
        alike = type(self.labels.negative) is type(self.labels.positive)
        labels = np.array(self.labels, None if alike else object)
        return labels[[int(score >= 0) for score in self.scores(X)]]

    def distances(self, X: Any = None, *, signed: bool = False) -> np.ndarray:
        """Each row's distance |w·x + b| / ‖w‖ to the hyperplane; if `signed`, with its side."""
        if not any(self.w):
            raise InputError("w is 0, so there is no hyperplane to measure a distance to.")
        context = Context(prec=30)  # Unlike doubles, decimals can hold the square of 1e200.
        square = sum(weight * weight for weight in self.w)
        length = context.sqrt(context.divide(square.numerator, square.denominator))
        scores = (context.divide(s.numerator, s.denominator) for s in self.scores(X))
        distances = np.array([float(context.divide(score, length)) for score in scores])
        return distances if signed else np.abs(distances)

    @property
    def margin(self) -> float:
        """The least y(w·x + b) / ‖w‖ of the training rows; above 0 only if they are separated."""
        return float((self.distances(signed=True) * self.steps.data.signs).min()) + 0.0

    def _exact_rows(self, X: Any) -> ExactArray:
        names = list(self.feature_names)
        if len(set(names)) == len(names) and set(names) <= set(getattr(X, "columns", ())):
            X = X[names]
        return exact_matrix(X, len(names))

    def __repr__(self) -> str:
        return f"<Run: {self.formula()}, {count(self.n_updates, 'update')}, {self.stop_reason}>"
