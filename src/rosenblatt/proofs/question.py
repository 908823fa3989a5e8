"""The rows and classes that a question is about."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.exact_matrix import ExactMatrix, read_matrix
from rosenblatt.labels.signs import sorted_classes
from rosenblatt.proofs.clock import Clock
from rosenblatt.proofs.problem import Plane


@dataclass(frozen=True)
class Question:
    """Are these classes separable? Each row's code is the position of its label."""

    matrix: ExactMatrix
    labels: list[Any]
    codes: np.ndarray
    intercept: bool
    clock: Clock

    def take(self, rows: np.ndarray) -> "Question":
        return replace(self, matrix=self.matrix.take(rows), codes=self.codes[rows])

    def over(self, columns: np.ndarray) -> "Question":
        return replace(self, matrix=self.matrix.over(columns))

    @property
    def zero_plane(self) -> Plane:
        return Plane.zero(self.matrix.shape[1])


def read_classes(X: Any, y: Any) -> tuple[ExactMatrix, list[Any], np.ndarray]:
    """The matrix, its sorted labels, and each row's position among them."""
    matrix = read_matrix(X)
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        y = np.asarray(y)[:, 0]
    labels, codes = sorted_classes(y)
    if len(codes) != matrix.shape[0]:
        raise InputError(f"X has {matrix.shape[0]:,} rows, but y has {len(codes):,} labels.")
    if len(labels) < 2:
        raise InputError(f"There is only one class, {labels[0]!r}, so nothing to separate.")
    return matrix, labels, codes
