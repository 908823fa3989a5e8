"""The search for data whose deciding rows fit in a dense block.

About n rows decide the answer however many there are. So solve for a small working set, add the
rows that its hyperplane treats worst, and repeat.
"""

from collections.abc import Iterator

import numpy as np

from rosenblatt.exact.exact_matrix import as_array
from rosenblatt.proofs.caratheodory import thin_out
from rosenblatt.proofs.exact_search import settle_exactly
from rosenblatt.proofs.least_distance import least_distance
from rosenblatt.proofs.newton import descend
from rosenblatt.proofs.problem import MAX_BLOCK_CELLS, MAX_RANK, Plane, Problem, Witness, lowest
from rosenblatt.proofs.scaled_rows import ScaledRows
from rosenblatt.proofs.witness import exact_witness

_NEWTON_FROM = 128  # Columns and rows, past which matrix products beat one pivot at a time.
_ROUNDS = 100


def settle_dense(problem: Problem, scaled: ScaledRows) -> Plane | Witness:
    height, width = scaled.shape
    pool = np.arange(height)
    if min(height, width) > _NEWTON_FROM and height < 200 * width:
        for outcome in descend_on(problem, scaled):
            if isinstance(outcome, Plane):
                return outcome
            if outcome.any():
                if witness := _thinned(problem, scaled, outcome):
                    return witness
                pool = np.flatnonzero(outcome)
            break
    size = min(len(pool), 5 * width // 2 + 16)
    return settle_from(problem, scaled, np.random.default_rng(0).choice(pool, size, replace=False))


def settle_from(problem: Problem, scaled: ScaledRows, rows: np.ndarray) -> Plane | Witness:
    """The answer for the whole problem, with `rows` as the first working set."""
    batch = scaled.shape[1] + 16
    for _ in range(_ROUNDS):
        block = scaled.signed(problem.signs, rows)
        weights, direction = least_distance(block, problem.clock)
        if direction is None:
            if witness := exact_witness(problem, rows, weights):
                return witness
            break
        scores = problem.signs * scaled.times(direction)
        level = scores[rows].min()
        if scores.min() > level / 100:
            if plane := _proven(problem, scaled, direction, scores.min()):
                return plane
            break
        wanting = np.flatnonzero(scores < level)
        near = np.union1d(lowest(block @ direction, 3 * batch // 2), np.flatnonzero(weights))
        rows = np.union1d(rows[near], wanting[lowest(scores[wanting], batch)])
    return settle_exactly(problem, rows)


def descend_on(problem: Problem, scaled: ScaledRows) -> Iterator[Plane | np.ndarray]:
    """Yield a proven separator, or each row's shortfall whenever Newton's method stalls."""

    def proven(w: np.ndarray) -> Plane | None:
        return _proven(problem, scaled, w, (problem.signs * scaled.times(w)).min())

    return descend(scaled.signed(problem.signs), proven, problem.clock)


def _thinned(problem: Problem, scaled: ScaledRows, short: np.ndarray) -> Witness | None:
    rows = np.flatnonzero(short)
    if len(rows) * scaled.shape[1] > MAX_BLOCK_CELLS or scaled.shape[1] > MAX_RANK:
        return None
    weights = thin_out(as_array(scaled.signed(problem.signs, rows)), short[rows], problem.clock)
    return None if weights is None else exact_witness(problem, rows, weights)


def _proven(
    problem: Problem, scaled: ScaledRows, direction: np.ndarray, slack: float
) -> Plane | None:
    if not slack > 0:
        return None
    plane = scaled.plane(direction, slack)
    return None if len(problem.rows_below(plane, 0, 1)) else plane
