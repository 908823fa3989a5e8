"""Checking certificates. Nothing here knows how they are found.

A row's side is taken from floating point only where the score is larger than any rounding error
could be, and the sign of a long witness's weights likewise. Everything else is integer arithmetic.
"""

import functools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz, fmpz_mat

from rosenblatt.exact.decimals import nearest_float
from rosenblatt.exact.exact_matrix import ExactMatrix, as_array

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
    convex = whole.sum() == one * (1 + intercept)
    return convex and combine_to_zero(matrix, signs, rows, list(whole), intercept)


def combine_to_zero(
    matrix: ExactMatrix, signs: np.ndarray, rows: np.ndarray, whole: Sequence[int], intercept: bool
) -> bool:
    """`balances`, for integer weights at any scale."""
    signed: list[Any] = [
        weight * int(sign) for weight, sign in zip(whole, signs[rows], strict=True)
    ]
    if min(whole) < 0 or not any(whole) or (intercept and sum(signed)):
        return False
    return (fmpz_mat([signed]) * fmpz_mat(matrix.integers(rows).dense().tolist())).is_zero()


def outscored(
    matrix: ExactMatrix, codes: np.ndarray, planes: Sequence[tuple[Sequence[Fraction], Fraction]]
) -> np.ndarray:
    """For each row and each class but its own, whether that class scores at least as much."""
    ones, everyone = np.ones(len(codes)), np.arange(len(codes))
    low, high = np.stack([score_bounds(matrix, ones, *plane) for plane in planes], axis=2)
    beaten = low >= high[everyone, codes, None]
    doubtful = ~beaten & (high >= low[everyone, codes, None])
    beaten[everyone, codes] = doubtful[everyone, codes] = False
    rows, rivals = np.nonzero(doubtful)
    for own, rival in set(zip(codes[rows].tolist(), rivals.tolist(), strict=True)):
        (w, b), (rival_w, rival_b) = planes[own], planes[rival]
        lead = [mine - theirs for mine, theirs in zip(w, rival_w, strict=True)], b - rival_b
        some = rows[(codes[rows] == own) & (rivals == rival)]
        beaten[some, rival] = [score <= 0 for _, score in exact_scores(matrix, ones, *lead, some)]
    return beaten


def balances_jointly(
    matrix: ExactMatrix,
    codes: np.ndarray,
    rows: np.ndarray,
    rivals: np.ndarray,
    weights: Sequence[Fraction],
    intercept: bool,
) -> bool:
    """Whether every class gains, by its own rows, the weighted sum that it loses as a rival."""
    whole, one = _over_one_denominator(weights)
    if whole.sum() != one or min(weights) < 0 or (rivals == codes[rows]).any():
        return False
    block = matrix.integers(rows).dense()
    block = np.column_stack([block, np.full(len(rows), int(intercept), object)])
    for code in np.union1d(codes[rows], rivals):
        side = (codes[rows] == code).astype(int) - (rivals == code)
        signed = fmpz_mat([list((whole * side)[side != 0])])
        if not (signed * fmpz_mat(block[side != 0].tolist())).is_zero():
            return False
    return True


@np.errstate(all="ignore")
def must_balance(matrix: ExactMatrix, signs: np.ndarray, intercept: bool) -> bool:
    """Whether positive weights that balance these rows are proved to exist, without finding them.

    With one more row than columns they solve a square system Aλ = e. For any R and x, if
    α = ‖I − RA‖ is below 1 then A is invertible and ‖λ − x‖ ≤ ‖R(e − Ax)‖ / (1 − α), in the
    maximum norm (Rump, Verification methods, Acta Numerica, 2010, section 10). Rounding is allowed
    for as in `score_bounds`.
    """
    matrix, size = matrix.nearest_doubles(), len(signs)
    columns = as_array(matrix.floats).T
    if matrix.originals:  # A float of zero may stand for a number that isn't.
        columns = columns[matrix.integers(np.arange(size)).used]
    else:
        columns = columns[columns.any(axis=1)]
    A = np.vstack([columns * signs, *[signs] * intercept, np.ones(size)])
    if len(A) != size:
        return False
    try:
        R = np.linalg.inv(A)
    except np.linalg.LinAlgError:
        return False
    x, sizes, reach = R[:, -1], abs(A), abs(R)
    relative, tiny = (size + 4) * _EPS + matrix.rounding, 4 * size * (matrix.underflow + _TINY)
    drift = abs(R @ A - np.eye(size)).sum(axis=1)
    alpha = (drift + reach @ (relative * sizes.sum(axis=1) + tiny)).max()
    residual = abs(A @ x - (np.arange(size) == size - 1))
    error = reach @ (residual + relative * (sizes @ abs(x)) + tiny * (1 + abs(x).max()))
    # The spare factors cover the rounding of these bounds themselves.
    return bool(alpha < 0.25 and x.min() > 2 * error.max() + tiny)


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
