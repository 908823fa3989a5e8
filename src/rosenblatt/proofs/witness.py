"""Turning rows that seem to combine to zero into exact weights."""

import numbers
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz, fmpz_mat, nmod_mat

from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.proofs.certificate import WitnessWeights
from rosenblatt.proofs.clock import CHECKING, LONG_ARITHMETIC, Clock, UndecidedError
from rosenblatt.proofs.integer_solver import solve_integers
from rosenblatt.proofs.problem import Problem, Witness
from rosenblatt.proofs.verify import combine_to_zero, must_balance

SOLVED_AT_ONCE = 24  # Rows. The weights of k rows have about 20·k² digits in all.
_PRIME = 2**31 - 1
_NOISE = 1e-11
_SLOW_ROWS = 500


def exact_witness(problem: Problem, rows: np.ndarray, weights: np.ndarray) -> Witness | None:
    """A witness on the rows that `weights` picks out, if they hold just one."""
    for count in sorted({(weights > floor).sum() for floor in (_NOISE * weights.max(), 0)} - {0}):
        heaviest = rows[np.argsort(weights)[-count:]]
        support = np.sort(heaviest)
        if count > SOLVED_AT_ONCE:
            problem.clock.tick(CHECKING)
            part = problem.take(support)
            if must_balance(part.matrix, part.signs, part.intercept):
                return Witness(support, None)
        block = problem.integers(support)[1][support.searchsorted(heaviest)]
        whole = problem.clock.call(
            LONG_ARITHMETIC, count, null_weights, block, slow=count > _SLOW_ROWS
        )
        if whole is not None and min(whole) >= 0:
            kept = [k for k, weight in enumerate(whole) if weight]
            return Witness(heaviest[kept], [whole[k] for k in kept])
    return None


def certify(problem: Problem, witness: Witness, total: int) -> tuple[np.ndarray, WitnessWeights]:
    """The witness's rows in order, and checked weights that sum to `total`, now or on demand."""
    order = np.argsort(witness.rows)
    rows = witness.rows[order]
    if witness.weights is None:
        matrix, signs = problem.matrix.copy_of(rows), problem.signs[rows]
        return rows, partial(_solved_weights, matrix, signs, problem.intercept, total)
    problem.clock.tick(CHECKING)
    return rows, _checked(problem, rows, [witness.weights[k] for k in order], total)


def _solved_weights(
    matrix: ExactMatrix, signs: np.ndarray, intercept: bool, total: int
) -> tuple[Fraction, ...]:
    problem, rows = Problem(matrix, signs, intercept, Clock("", None)), np.arange(len(signs))
    return _checked(
        problem, rows, null_weights(problem.integers(rows)[1]) or [1] * len(rows), total
    )


def _checked(
    problem: Problem, rows: np.ndarray, whole: Sequence[int], total: int
) -> tuple[Fraction, ...]:
    if not combine_to_zero(problem.matrix, problem.signs, rows, whole, problem.intercept):
        raise UndecidedError("The answer is undecided: a witness failed its check. This is a bug.")
    return _fractions([weight * total for weight in whole], sum(whole))


class _LowestTerms(NamedTuple):
    numerator: int
    denominator: int


numbers.Rational.register(_LowestTerms)  # `Fraction` takes a Rational as it stands.


def _fractions(numerators: list[int], denominator: int) -> tuple[Fraction, ...]:
    """One long greatest common divisor serves them all: that of their product."""
    tops, bottom, product = list(map(fmpz, numerators)), fmpz(denominator), fmpz(1)
    for top in tops:
        product = product * top % bottom
    shared = product.gcd(bottom)
    ratios: list[Any] = [
        _LowestTerms(int(top // common), int(bottom // common))
        for top in tops
        for common in [top.gcd(shared)]
    ]
    return tuple(map(Fraction, ratios))


def null_weights(block: np.ndarray) -> list[int] | None:
    """Integers that combine the rows to zero, the last positive, if no others but multiples do."""
    if len(block) == 1:
        return None if block.any() else [1]
    needed = len(block) - 1
    columns = list(range(needed)) if block.shape[1] == needed else independent_columns(block)
    if len(columns) != needed:
        return None
    try:
        numerators, last = solve_integers(block[:-1, columns].T, -block[-1, columns])
    except ZeroDivisionError:
        return None
    weights = [*numerators, last]
    others = np.delete(block, columns, axis=1)
    if others.size and not (fmpz_mat([weights]) * fmpz_mat(others.tolist())).is_zero():
        return None
    return list(map(int, weights))


def independent_columns(block: np.ndarray) -> list[int]:
    """Independent columns that span the rest, unless the prime happens to divide a minor."""
    reduced, rank = nmod_mat((block % _PRIME).tolist(), _PRIME).rref()
    columns, column = [], 0
    for row in range(rank):
        while not int(reduced[row, column]):
            column += 1
        columns.append(column)
    return columns


def identical_rows(problem: Problem, fingerprints: np.ndarray, order: np.ndarray) -> Witness | None:
    """Two equal rows of different classes. Equal rows lie together in `order`."""
    prints, signs = fingerprints[order], problem.signs[order]
    gaps = np.diff(prints) / (1 + abs(prints[1:]))
    meeting = np.flatnonzero((signs[1:] != signs[:-1]) & (gaps < 1e-9))
    for at in meeting[np.argsort(gaps[meeting], kind="stable")[:50]]:
        pair = order[at : at + 2]
        first, second = problem.matrix.integers(pair).dense()
        if (first == second).all():
            return Witness(pair, [1, 1])
    return None
