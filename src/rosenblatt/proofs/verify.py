"""Checking certificates. Nothing here knows how they are found.

A row's side is taken from floating point only where the score is larger than any rounding error
could be. Everything else is integer arithmetic.
"""

import functools
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpz, fmpz_mat

from rosenblatt.exact.decimals import nearest_float
from rosenblatt.exact.exact_matrix import ExactMatrix

_EPS, _TINY, _HUGE = 2.0**-52, 2.0**-1022, float(np.finfo(float).max)
_EXACT_CELLS = 20_000


def separates(matrix: ExactMatrix, signs: np.ndarray, w: Sequence[Fraction], b: Fraction) -> bool:
    """Whether sign * (w·x + b) > 0 in every row."""
    low, high = score_bounds(matrix, signs, w, b)
    if (high <= 0).any():
        return False
    return all(
        score > 0 for _, score in exact_scores(matrix, signs, w, b, np.flatnonzero(low <= 0))
    )


def balances(
    matrix: ExactMatrix,
    signs: np.ndarray,
    rows: np.ndarray,
    weights: Sequence[Fraction],
    intercept: bool,
) -> bool:
    """Whether the weights are convex and Σ weight * sign * x = 0, which no separator allows."""
    whole, one = _over_one_denominator(weights)
    side = signs[rows]
    sums = [whole[side > 0].sum(), whole[side < 0].sum()] if intercept else [whole.sum()]
    if any(weight < 0 for weight in weights) or any(total != one for total in sums):
        return False
    block = matrix.integers(rows).dense()
    signed = fmpz_mat([list(whole * side.astype(int))])
    return (signed * fmpz_mat(block.tolist())).is_zero()


@np.errstate(all="ignore")
def score_bounds(
    matrix: ExactMatrix, signs: np.ndarray, w: Sequence[Fraction], b: Fraction
) -> tuple[np.ndarray, np.ndarray]:
    """Floats below and above each row's exact sign * (w·x + b).

    A sum of n products, in any order, errs by at most about n·eps/2 times the sum of their sizes
    (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1). Twice that is allowed,
    with more for rounding x, w and b to floats, and for underflow.
    """
    values = np.fromiter((*w, b), object)
    used, rounded = values.astype(bool), np.zeros(len(values))
    rounded[used] = list(map(nearest_float, values[used]))
    rounded[abs(rounded) == _HUGE] = np.inf
    terms = len(rounded) + 4
    slack = (terms * _EPS + matrix.rounding) * abs(rounded)
    slack += 2 * _TINY * used
    floor = slack[-1] + 2 * matrix.underflow * abs(rounded).sum() + 4 * terms * _TINY
    scores, errors = np.empty((2, matrix.shape[0]))
    for rows, block in matrix.chunks():
        scores[rows] = block @ rounded[:-1]
        errors[rows] = abs(block) @ slack[:-1]
    scores = signs * (scores + rounded[-1])
    errors += floor
    known = np.isfinite(scores) & np.isfinite(errors)
    return np.where(known, scores - errors, -np.inf), np.where(known, scores + errors, np.inf)


def exact_scores(
    matrix: ExactMatrix, signs: np.ndarray, w: Sequence[Fraction], b: Fraction, rows: np.ndarray
) -> Iterator[tuple[int, Fraction]]:
    """Each of `rows`, with its sign * (w·x + b)."""
    step = max(1, _EXACT_CELLS * matrix.shape[0] // max(1, matrix.floats.size))
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        cells = matrix.integers(some)
        scaled = [w[j] / unit for j, unit in zip(cells.used, cells.units, strict=True)]
        whole, one = _over_one_denominator([*scaled, b])
        totals = np.full(len(some), whole[-1], object)
        np.add.at(totals, cells.row, whole[cells.column] * cells.values)
        for row, total in zip(some.tolist(), totals, strict=True):
            yield row, Fraction(int(signs[row]) * int(total), int(one))


def _over_one_denominator(values: Sequence[Fraction]) -> tuple[np.ndarray, fmpz]:
    one = functools.reduce(fmpz.lcm, map(fmpz, {value.denominator for value in values}), fmpz(1))
    whole = (one // value.denominator * value.numerator for value in values)
    return np.fromiter(whole, object, len(values)), one
