"""The search for data whose deciding rows fit in a dense block.

About n rows decide the answer however many there are. So solve for a small working set, add the
rows that its hyperplane treats worst, and repeat.
"""

from collections.abc import Iterator

import numpy as np

from rosenblatt.proofs.exact_search import settle_exactly
from rosenblatt.proofs.least_distance import least_distance
from rosenblatt.proofs.newton import minimise
from rosenblatt.proofs.problem import Plane, Problem, Witness, lowest
from rosenblatt.proofs.scaled_rows import ScaledRows
from rosenblatt.proofs.witness import exact_witness

_NEWTON_FROM = 128  # Columns and rows, past which matrix products beat one pivot at a time.
_ROUNDS = 100


def settle_dense(problem: Problem, scaled: ScaledRows) -> Plane | Witness:
    height, width = scaled.shape
    pool = np.arange(height)
    if min(height, width) > _NEWTON_FROM and height < 200 * width:
        for outcome in descend(problem, scaled):
            if isinstance(outcome, Plane):
                return outcome
            pool = np.flatnonzero(outcome) if outcome.any() else pool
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


def descend(problem: Problem, scaled: ScaledRows) -> Iterator[Plane | np.ndarray]:
    """Yield a proven separator, or each row's shortfall whenever Newton's method stalls."""
    Z = scaled.signed(problem.signs)
    w, targets, before = np.zeros(Z.shape[1]), np.ones(Z.shape[0]), np.inf
    for ridge in 10.0 ** np.arange(0, -11, -1):
        w = minimise(Z, targets, ridge, w, problem.clock, precise=False)
        slack = (problem.signs * scaled.times(w)).min()
        if slack > 0 and (plane := _proven(problem, scaled, w, slack)):
            yield plane
        short = (targets - Z @ w).clip(0)
        loss = short @ short
        if loss > 0.9 * before or ridge < 5e-10:
            yield short
        before = loss


def _proven(
    problem: Problem, scaled: ScaledRows, direction: np.ndarray, slack: float
) -> Plane | None:
    if not slack > 0:
        return None
    plane = scaled.plane(problem, direction, slack)
    return None if len(problem.rows_below(plane, 0, 1)) else plane
