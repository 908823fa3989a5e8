"""The four forms of the perceptron algorithm.

Row i has features x[i] and a label y[i] of +1 or −1. It is a *mistake* when
y[i](w·x[i] + b) ≤ 0. Each form yields its state after every update, and ends when no mistake is
left. `choose` picks the next row from the current mistakes. All arithmetic is exact.
The bias b is the weight of a constant input x0, which is 1, or 0 if there is no intercept.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rosenblatt.textbook.exact_array import ExactArray
from rosenblatt.textbook.point_set import LabelledPoints

Choose = Callable[[np.ndarray], int]


class Snapshot(NamedTuple):
    w: ExactArray
    b: Fraction
    row: int | None = None  # The mistake that led here.
    alpha: Fraction | None = None  # Dual form: that row's new α.
    pocket: int = 0  # Pocket form: the update whose weights are in the pocket.


def primal(
    data: LabelledPoints, w: ExactArray, b: Fraction, eta: Fraction, choose: Choose
) -> Iterator[Snapshot]:
    """Take one mistake, and move the hyperplane towards it."""
    x, y = data.x, data.y
    while len(mistakes := data.mistakes(w, b)):
        i = choose(mistakes)
        w = w + eta * y[i] * x[i]
        b = b + eta * (y[i] * data.x0)
        yield Snapshot(w, b, i)


def batch(
    data: LabelledPoints, w: ExactArray, b: Fraction, eta: Fraction, choose: Choose
) -> Iterator[Snapshot]:
    """Take all the mistakes at once. This is gradient descent on the loss."""
    while len(mistakes := data.mistakes(w, b)):
        sum_of_yx, sum_of_y = data.sums(mistakes)
        w = w + eta * sum_of_yx
        b = b + eta * (sum_of_y * data.x0)
        yield Snapshot(w, b)


def dual(
    data: LabelledPoints, w: ExactArray, b: Fraction, eta: Fraction, choose: Choose
) -> Iterator[Snapshot]:
    """Keep a weight α for each row, and see the data only through G[j][i] = x[j]·x[i]."""
    x, y, gram = data.x, data.y, data.gram_row
    alpha = [Fraction(0)] * len(y)
    sums = x @ w  # For each row i, Σ α[j] y[j] G[j][i], on top of the start's own score.
    while len(mistakes := data.mistakes_given(sums, b)):
        i = choose(mistakes)
        alpha[i] += eta
        b = b + eta * (y[i] * data.x0)
        sums = sums + eta * y[i] * gram(i)  # Only the term with α[i] has changed.
        w = w + eta * y[i] * x[i]  # Σ α[j] y[j] x[j], for the record: no decision reads it.
        yield Snapshot(w, b, i, alpha[i])


def dual_without_gram(
    data: LabelledPoints, w: ExactArray, b: Fraction, eta: Fraction, choose: Choose
) -> Iterator[Snapshot]:
    """The same run for large data: Σ α[j] y[j] G[j][i] is w·x[i], which is far less work."""
    alpha = [Fraction(0)] * len(data.y)
    for state in primal(data, w, b, eta, choose):
        assert state.row is not None
        alpha[state.row] += eta
        yield state._replace(alpha=alpha[state.row])


def pocket(
    data: LabelledPoints, w: ExactArray, b: Fraction, eta: Fraction, choose: Choose
) -> Iterator[Snapshot]:
    """Run the primal form, and keep the weights with the fewest mistakes so far."""
    best, fewest = 0, len(data.mistakes(w, b))
    for update, state in enumerate(primal(data, w, b, eta, choose), start=1):
        count = len(data.mistakes(state.w, state.b))
        if count < fewest:
            best, fewest = update, count
        yield Snapshot(state.w, state.b, state.row, pocket=best)


FORMS = {"primal": primal, "batch": batch, "dual": dual, "pocket": pocket}
