"""The rows and classes that a question is about."""

from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.exact_matrix import ExactMatrix, read_matrix
from rosenblatt.labels.signs import sorted_classes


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
