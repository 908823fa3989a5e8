"""The search for sparse data with thousands of columns, such as text. It stays sparse.

Newton's method finds a separator if there is a fair one. Where it stalls, its shortfalls point to
the few rows in conflict, and only those are handled as a dense block.
"""

from collections.abc import Iterator

import numpy as np

from rosenblatt.proofs.dense_search import descend_on, settle_dense, settle_from
from rosenblatt.proofs.newton import pressing
from rosenblatt.proofs.presolve import restore, set_aside
from rosenblatt.proofs.problem import MAX_BLOCK_CELLS, MAX_RANK, ZERO, Plane, Problem, Witness
from rosenblatt.proofs.scaled_rows import ScaledRows

_WIDE_FROM = 500


def is_wide(scaled: ScaledRows) -> bool:
    return scaled.is_sparse and scaled.shape[1] > _WIDE_FROM


def settle_sparse(problem: Problem, scaled: ScaledRows) -> Plane | Witness:
    tried = set()
    for stalls, outcome in enumerate(descend_on(problem, scaled)):
        if isinstance(outcome, Plane):
            return outcome
        if not stalls and (answer := _settle_presolved(problem)):
            return answer
        core = pressing(outcome)
        for rows in _suspects(problem, outcome):
            if rows.tobytes() not in tried:
                tried.add(rows.tobytes())
                if isinstance(answer := _settle_part(problem, rows), Witness):
                    return answer
    return settle_from(problem, scaled, core)


def _settle_presolved(problem: Problem) -> Plane | Witness | None:
    rows, layers = set_aside(problem, np.arange(len(problem.signs)))
    if not layers:
        return None
    answer = _settle_part(problem, rows, whole=True) if len(rows) else problem.plane(rows, [], ZERO)
    return answer if isinstance(answer, Witness) else restore(problem, answer, layers)


def _settle_part(problem: Problem, rows: np.ndarray, *, whole: bool = False) -> Plane | Witness:
    """Settle some rows as a dense block, or if they are still a `whole` problem, as that needs."""
    part = problem.take(rows)
    scaled = ScaledRows(part.matrix, part.intercept)
    answer = (settle_sparse if whole and is_wide(scaled) else settle_dense)(part, scaled)
    return answer._replace(rows=rows[answer.rows]) if isinstance(answer, Witness) else answer


def _suspects(problem: Problem, short: np.ndarray) -> Iterator[np.ndarray]:
    """Growing sets of rows that may hold a witness: the worst placed, and the most commonplace."""
    floats = problem.matrix.floats
    rows = set_aside(problem, pressing(short))[0]
    block = floats[rows]
    rarest = np.full(len(rows), len(rows))
    np.minimum.at(rarest, block.tocoo().row, np.bincount(block.indices)[block.indices])
    orders = rows[np.argsort(-short[rows])], rows[np.argsort(-rarest, kind="stable")]
    for size in 2 ** np.arange(3, len(rows).bit_length() + 4):
        for order in orders:
            some = set_aside(problem, np.sort(order[:size]))[0]
            width = len(np.unique(floats[some].indices))
            height = min(len(some), 3 * width)
            if len(some) and min(height, width) <= MAX_RANK and height * width <= MAX_BLOCK_CELLS:
                yield some
