"""A run's points and hyperplanes in doubles, for pictures and the page alike."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeVar

import numpy as np

from rosenblatt.plots import geometry
from rosenblatt.textbook import Run, Step

Item = TypeVar("Item")


class Sketch:
    """Without an intercept, a column of ones stands in for it, and so is given no axis."""

    def __init__(self, run: Run) -> None:
        self._x = run.steps.data.x
        rows = self._x.numerators
        self._constant: int | None = None
        if not run.fit_intercept and rows.shape[1] > 1:
            constant = (rows == rows[0]).all(axis=0) & (abs(rows[0]) == self._x.denominator)
            self._constant = int(constant.argmax()) if constant.any() else None
        self.columns = [j for j in range(rows.shape[1]) if j != self._constant]

    @property
    def X(self) -> np.ndarray:
        geometry.check_drawable(X := self._x.floats())
        return X[:, self.columns]

    def of_features(self, items: Sequence[Item]) -> list[Item]:
        """Of one item a feature, those that are drawn."""
        return [item for j, item in enumerate(items) if j != self._constant]

    def offset(self, w: Sequence[Fraction], b: Fraction) -> Fraction:
        if self._constant is None:
            return b
        return w[self._constant] * self._x[0].fractions()[self._constant]

    def plane(self, step: Step) -> tuple[np.ndarray, float]:
        return geometry.unit_plane(self.of_features(step.w), self.offset(step.w, step.b))
