"""The result of tracing one unit."""

from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.labels.signs import Labels
from rosenblatt.textbook.exact_array import ExactArray
from rosenblatt.textbook.inputs import MAX_VALUES, exact_matrix
from rosenblatt.textbook.notation import count, formula
from rosenblatt.textbook.report import Reportable
from rosenblatt.textbook.steps import Step, Steps


@dataclass(frozen=True, repr=False, eq=False)
class Run(Reportable):
    """A perceptron's run, with every step. Numbers are Fractions, and rows count from 0."""

    steps: Steps
    form: str
    order: str | tuple[int, ...]
    eta: Fraction
    #: What repeats this run. None if nothing in it is random.
    seed: int | None
    #: "converged", "repeated", "limit", or "list" when the listed rows ran out.
    stop_reason: str
    #: If it "repeated": the earlier number of updates after which the state was the same.
    repeats: int | None
    labels: Labels
    feature_names: tuple[str, ...]
    name: str = "y"

    @property
    def units(self) -> tuple["Run", ...]:
        """Itself alone, so that code can treat a run as a layer of one."""
        return (self,)

    @property
    def converged(self) -> bool:
        return self.stop_reason == "converged"

    @property
    def n_updates(self) -> int:
        return len(self.steps)

    @property
    def start(self) -> Step:
        return self.steps.after(0)

    @property
    def last(self) -> Step:
        return self.steps.after(self.n_updates)

    @property
    def result(self) -> Step:
        """The step whose weights are the answer: the last, or the one in the pocket."""
        return self.last.pocket or self.last

    @property
    def w(self) -> tuple[Fraction, ...]:
        return self.result.w

    @property
    def b(self) -> Fraction:
        return self.result.b

    @property
    def w0(self) -> tuple[Fraction, ...]:
        return self.start.w

    @property
    def b0(self) -> Fraction:
        return self.start.b

    @property
    def threshold(self) -> Fraction:
        return -self.b

    @property
    def alpha(self) -> tuple[Fraction, ...] | None:
        return self.last.alpha

    @property
    def gram(self) -> tuple[tuple[Fraction, ...], ...]:
        """The inner product of every pair of rows."""
        data = self.steps.data
        if len(data.y) ** 2 > 2 * MAX_VALUES:
            raise InputError(f"The Gram matrix of {len(data.y):,} rows is too large to write out.")
        return tuple(data.gram_row(row).fractions() for row in range(len(data.y)))

    @property
    def message(self) -> str:
        """Why the run ended, in words."""
        updates, left = count(self.n_updates, "update"), count(self.last.mistakes, "mistake")
        if self.converged:
            return f"Converged after {updates}: no mistake is left."
        if self.stop_reason == "repeated":
            earlier = f"after update {self.repeats:,}" if self.repeats else "at the start"
            return (
                f"Did not converge: after {updates} the state repeats the one {earlier} exactly, "
                "so the run would cycle for ever."
            )
        if self.stop_reason == "list":
            return f"Did not converge: the list of rows ended after {updates}, with {left} left."
        return (
            f"Did not converge within the limit of {updates}, with {left} left. "
            "Reaching the limit doesn't tell whether a longer run would converge."
        )

    def formula(self, notation: str = "bias") -> str:
        """The model as text, such as `sgn(x1 + x2 − 3)`."""
        return formula(self.w, self.b, self.feature_names, notation)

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
