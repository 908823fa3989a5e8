"""Settling rows that floats can't, by magnifying them exactly until floats can.

When some rows combine to nearly zero, every separator is nearly orthogonal to each of them.
Shrinking space along those rows magnifies what is left, and changes neither answer. The change of
coordinates is an integer matrix, applied exactly, so each round sees digits that the last could
not. This is the rescaling of Dadush, Végh and Zambelli (2020), with long steps.
"""

import math
from fractions import Fraction

import numpy as np
from flint import fmpz_mat

from rosenblatt.exact.integer_rows import IntegerRows
from rosenblatt.proofs.clock import LONG_ARITHMETIC
from rosenblatt.proofs.least_distance import least_distance
from rosenblatt.proofs.problem import ZERO, Plane, Problem, Witness
from rosenblatt.proofs.witness import exact_witness, independent_columns
from rosenblatt.proofs.wolfe import nearest_point

_ROUNDS = 200
_STRONGEST = 1e-9
_BITS = 50


def settle_exactly(problem: Problem, rows: np.ndarray) -> Plane | Witness:
    """The answer for the whole problem, from a set of rows that grows until it decides it."""
    while True:
        answer = _settle(problem, rows)
        if isinstance(answer, Witness):
            return answer
        wrong = problem.rows_below(answer, 0, max(16, min(len(rows), problem.matrix.shape[1])))
        if not len(wrong):
            return answer
        rows = np.union1d(rows, wrong)


def _settle(problem: Problem, rows: np.ndarray) -> Plane | Witness:
    cells, block = problem.integers(rows)
    if (empty := ~(block != 0).any(axis=1)).any():
        return Witness(rows[empty][:1], [1])
    centre = np.zeros(len(cells.used), object)
    if problem.intercept:
        signs = block[:, -1:]
        centre = np.sort(block[:, :-1] * signs, axis=0)[len(rows) // 2]
        block[:, :-1] -= signs * centre
    answer = _magnify(problem, rows, block)
    if answer is None:
        corral = nearest_point(block, np.zeros(len(rows), int), {}, problem.clock)
        if not any(corral.point):
            return Witness(rows[list(corral.weights)], list(corral.weights.values()))
        answer = corral.point
    if isinstance(answer, Witness):
        return answer
    return _short_plane(problem, cells, block, centre, answer)


def _magnify(problem: Problem, rows: np.ndarray, block: np.ndarray) -> np.ndarray | Witness | None:
    """Integers w with block·w > 0, or a witness, or None if the rounds run out."""
    columns = independent_columns(block)
    if not columns:
        return None
    sizes = [int(size).bit_length() for size in abs(block[:, columns]).max(axis=0)]
    stretch = np.array([1 << (max(sizes) - size) for size in sizes], object)
    current = fmpz_mat((block[:, columns] * stretch).tolist())
    changes: list[fmpz_mat] = []
    tried = set()
    for _ in range(_ROUNDS):
        problem.clock.tick(LONG_ARITHMETIC, len(rows))
        floats = _unit_rows(current)
        weights, direction = least_distance(floats, problem.clock)
        if direction is not None:
            w = _as_integers(direction[:, None] / abs(direction).max())
            if min((current * w).entries()) > 0:
                for change in reversed(changes):
                    w = change * w
                answer = np.zeros(block.shape[1], object)
                answer[columns] = stretch * np.array(list(map(int, w.entries())), object)
                return answer
        support = weights > 0
        gap = np.linalg.norm(weights @ floats)
        if gap < _STRONGEST and support.tobytes() not in tried:
            tried.add(support.tobytes())
            if witness := exact_witness(problem, rows, weights):
                return witness
        pull = floats[support] * weights[support, None] / max(gap, _STRONGEST)
        _, strengths, axes = np.linalg.svd(pull, full_matrices=False)
        shrink = 1 - 1 / np.hypot(1, strengths)
        changes.append(_as_integers(np.eye(len(columns)) - axes.T * shrink @ axes))
        current *= changes[-1]
    return None


def _as_integers(values: np.ndarray) -> fmpz_mat:
    """Floats within ±1, magnified and rounded."""
    return fmpz_mat(np.rint(np.ldexp(values, _BITS)).astype(np.int64).tolist())


def _unit_rows(matrix: fmpz_mat) -> np.ndarray:
    rows = []
    for row in matrix.tolist():
        drop = max(0, max(value.bit_length() for value in row) - 62)
        rows.append([int(value >> drop) for value in row])
    floats = np.array(rows, float)
    return floats / np.linalg.norm(floats, axis=1, keepdims=True).clip(1)


def _short_plane(
    problem: Problem, cells: IntegerRows, block: np.ndarray, centre: np.ndarray, w: np.ndarray
) -> Plane:
    """The separator w of `block` in the user's units, with no more digits than it needs."""
    least, reach = (block @ w).min(), abs(block).max(axis=0)
    shares = sum(map(bool, w)) + 1

    def shorten(value: Fraction, size: Fraction) -> Fraction:
        digits = math.log10(size.numerator * shares) - math.log10(size.denominator)
        return round(value, math.ceil(digits))

    values = [
        shorten(Fraction(w[j] * unit, least), Fraction(reach[j], unit)) if reach[j] else ZERO
        for j, unit in enumerate(cells.units)
    ]
    b = ZERO
    if problem.intercept:
        offset = sum(map(Fraction.__mul__, values, map(Fraction, centre, cells.units)))
        b = shorten(Fraction(w[-1], least) - offset, Fraction(1))
    return problem.plane(cells.used, values, b)
