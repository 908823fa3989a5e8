"""The perceptron's loss and its gradient, exactly."""

from fractions import Fraction
from typing import Any

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact
from rosenblatt.labels.signs import signs_of
from rosenblatt.textbook.exact_array import ExactArray
from rosenblatt.textbook.point_set import LabelledPoints, PointSet
from rosenblatt.textbook.trace_arguments import exact_matrix, exact_vector, target_columns


def loss(X: Any, y: Any, w: Any, b: Any = 0, *, positive: Any = None) -> Fraction:
    """L = −Σ y(w·x + b) over the mistakes. It is 0 at w = 0, b = 0, where every row is one.

    >>> loss([[3, 3], [4, 3], [1, 1]], [1, 1, -1], w=[3, 3], b=1)
    Fraction(7, 1)
    """
    data, weights = _prepare(X, y, w, positive)
    return data.loss(weights, exact(b, "b"))


def loss_gradient(
    X: Any, y: Any, w: Any, b: Any = 0, *, positive: Any = None
) -> tuple[tuple[Fraction, ...], Fraction]:
    """The pair ∇w L = −Σ yx and ∇b L = −Σ y, over the mistakes."""
    data, weights = _prepare(X, y, w, positive)
    sum_of_yx, sum_of_y = data.sums(data.mistakes(weights, exact(b, "b")))
    return (-1 * sum_of_yx).fractions(), Fraction(-sum_of_y)


def _prepare(X: Any, y: Any, w: Any, positive: Any) -> tuple[LabelledPoints, ExactArray]:
    x = exact_matrix(X)
    target, *more = target_columns(y, x.shape[0])
    if more:
        raise InputError("The loss belongs to one unit, so y should have one column.")
    signs, _ = signs_of(target, positive, others=[(-1, 1), (0, 1)])  # One row has a loss too.
    return LabelledPoints(PointSet(x), signs), ExactArray.of(exact_vector(w, x.shape[1], "w"))
