"""Turning rows that seem to combine to zero into exact weights."""

import numpy as np
from flint import fmpz_mat, nmod_mat

from rosenblatt.proofs.integer_solver import solve_integers
from rosenblatt.proofs.problem import Problem, Witness

_PRIME = 2**31 - 1
_NOISE = 1e-11
_SLOW_ROWS = 500


def exact_witness(problem: Problem, rows: np.ndarray, weights: np.ndarray) -> Witness | None:
    """A witness on the rows that `weights` picks out, if they hold just one."""
    for count in sorted({(weights > floor).sum() for floor in (_NOISE * weights.max(), 0)} - {0}):
        heaviest = rows[np.argsort(weights)[-count:]]
        support = np.sort(heaviest)
        block = problem.integers(support)[1][support.searchsorted(heaviest)]
        doing = f"solving exactly for the weights of {count:,} rows"
        whole = problem.clock.call(doing, null_weights, block, slow=count > _SLOW_ROWS)
        if whole is not None and min(whole) >= 0:
            kept = [k for k, weight in enumerate(whole) if weight]
            return Witness(heaviest[kept], [whole[k] for k in kept])
    return None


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
