"""The hard-margin SVM, and Novikoff's bound on the perceptron's updates."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import nearest_float
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.language import say
from rosenblatt.proofs.clock import TIME_LIMIT, Clock
from rosenblatt.proofs.decision import NotSeparableError
from rosenblatt.proofs.max_margin_solver import solve_max_margin
from rosenblatt.proofs.problem import Problem
from rosenblatt.proofs.question import read_classes
from rosenblatt.proofs.search import Search

_EXACT_ROWS = 64


@dataclass(frozen=True, eq=False)
class MaxMargin:
    """The separator w·x + b = 0 that is farthest from its nearest rows, which score ±1.

    `margin` is that distance, 1/‖w‖. `support` holds the rows that fix it, counted from 0.
    """

    w: np.ndarray
    b: float
    margin: float
    support: np.ndarray


@dataclass(frozen=True)
class MistakeBound:
    """A perceptron that starts at zero makes at most `bound` = (radius / gamma)² updates.

    With z = y·(x, 1), `radius` is the greatest ‖z‖, and `gamma` the least z·`direction` for the
    best unit vector. `radius` and `bound` are rounded up, and `gamma` down.
    """

    radius: float
    gamma: float
    bound: float
    direction: np.ndarray = field(repr=False, compare=False)


def max_margin(
    X: Any, y: Any, *, fit_intercept: bool = True, time_limit: float | None = TIME_LIMIT
) -> MaxMargin:
    """The hard-margin support vector machine for two classes, the larger label positive.

    The margin is never overstated, and is within a millionth of the best. The arguments are those
    of `separability`. Data that isn't separable raises `NotSeparableError`, with the witness.

    >>> best = max_margin([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> best.w, best.b, best.support
    (array([0.5, 0.5]), -2.0, array([0, 2]))
    """
    with _separable(X, y, fit_intercept, time_limit) as problem:
        return max_margin_of(problem)


def mistake_bound(
    X: Any, y: Any, *, fit_intercept: bool = True, time_limit: float | None = TIME_LIMIT
) -> MistakeBound:
    """Novikoff's bound for two classes. It holds for every step size and order of rows.

    The arguments are those of `separability`. Data that isn't separable raises
    `NotSeparableError`, with the witness.

    >>> mistake_bound([[3, 3], [4, 3], [1, 1]], [1, 1, -1]).bound
    117.0
    """
    with _separable(X, y, fit_intercept, time_limit) as problem:
        return mistake_bound_of(problem)


def max_margin_of(problem: Problem) -> MaxMargin:
    """`max_margin`, for a problem that is known to be separable."""
    (w, b), support, squared = solve_max_margin(problem, free_intercept=True)
    floats = np.array(list(map(nearest_float, w)))
    return MaxMargin(floats, nearest_float(b), _round_down(_root(squared)), support)


def mistake_bound_of(problem: Problem) -> MistakeBound:
    """`mistake_bound`, for a problem that is known to be separable."""
    (w, b), _, squared_gamma = solve_max_margin(problem, free_intercept=False)
    squared_radius = _longest_squared(problem.matrix) + problem.intercept
    gamma = _root(squared_gamma)
    unit = [float(value and value * gamma) for value in ((*w, b) if problem.intercept else w)]
    return MistakeBound(
        _round_up(1 / _root(1 / squared_radius)),
        _round_down(gamma),
        _round_up(squared_radius / squared_gamma),
        np.array(unit),
    )


@contextmanager
def _separable(X: Any, y: Any, intercept: bool, time_limit: float | None) -> Iterator[Problem]:
    with Clock(say("Finding the margin"), time_limit) as clock:
        matrix, labels, codes = read_classes(X, y)
        if len(labels) > 2:
            raise InputError(
                f"A margin lies between two classes, but y has {len(labels)}. "
                f"For one class against the rest, pass y == {labels[0]!r}."
            )
        search = Search(matrix, bool(intercept), clock)
        if not (verdict := search.decide(codes == 1, labels[1])):
            raise NotSeparableError(verdict, "There is no margin and no mistake bound.")
        yield search.problem(codes == 1)


def _longest_squared(matrix: ExactMatrix) -> Fraction:
    """The greatest ‖x‖², or if many rows tie for it, a bound just above."""
    height, width = matrix.shape
    rows = np.arange(height)
    largest = max(float(matrix.floats.max()), -float(matrix.floats.min()))
    if largest > matrix.underflow * 2**60 and matrix.rounding < 1e-6:
        factor = 2.0 ** -min(math.frexp(largest)[1], 1022)
        squares = np.empty(height)
        for some, block in matrix.chunks():
            squares[some] = ((block * factor) ** 2).sum(axis=1)
        error = 2 * matrix.rounding + (width + 4) * 2.0**-51
        rows = np.flatnonzero(squares >= squares.max() * (1 - 2 * error))
        if len(rows) > _EXACT_ROWS:
            return Fraction(squares.max() * (1 + error)) / Fraction(factor) ** 2
    cells = matrix.integers(rows)
    unit = math.lcm(*cells.units)
    totals = np.zeros(len(rows), object)
    np.add.at(totals, cells.row, (cells.values * (unit // cells.units)[cells.column]) ** 2)
    return Fraction(totals.max(), unit**2)


def _root(square: Fraction) -> Fraction:
    """The square root if it is rational, or else a fraction just below."""
    top, bottom = square.as_integer_ratio()
    root = Fraction(math.isqrt(top * bottom << 160), bottom << 80)
    if root**2 == square:
        return root
    extra = max(0, 80 - (top.bit_length() - bottom.bit_length()) // 2)
    return Fraction(math.isqrt((top << 2 * extra) // bottom), 1 << extra)


def _round_down(value: Fraction) -> float:
    near = nearest_float(value)
    return near if near <= value else math.nextafter(near, 0)


def _round_up(value: Fraction) -> float:
    near = nearest_float(value)
    return near if near >= value else math.nextafter(near, math.inf)
