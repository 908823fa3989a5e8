"""Least-distance programming: the shortest w with Zw ≥ targets, by non-negative least squares.

Lawson and Hanson (Solving Least Squares Problems, chapter 23) show that one NNLS problem gives
that w, or else weights that combine the rows to zero. Both are only floating-point proposals.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import nnls

from rosenblatt.proofs.clock import SEARCHING, Clock
from rosenblatt.proofs.problem import check_block

_SLOW_OPERATIONS = 4e9


class Nearest(NamedTuple):
    weights: np.ndarray
    direction: np.ndarray | None  # None where the rows' hull touches zero, as far as floats see.


def least_distance(block: Any, clock: Clock, targets: np.ndarray | None = None) -> Nearest:
    height, width = block.shape
    targets = np.ones(height) if targets is None else targets
    used = np.unique(block.indices) if sparse.issparse(block) else np.flatnonzero(block.any(axis=0))
    check_block(height, len(used))
    block = block[:, used].toarray() if sparse.issparse(block) else block[:, used]
    slow = block.size * min(block.shape) > _SLOW_OPERATIONS
    weights, shortest = clock.call(SEARCHING, height, solve_block, block, targets, slow=slow)
    if shortest is None:
        return Nearest(weights, None)
    direction = np.zeros(width)
    direction[used] = shortest
    return Nearest(weights, direction)


def solve_block(block: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    system = np.vstack([block.T, targets])
    goal = np.zeros(len(system))
    goal[-1] = 1
    try:
        weights, distance = nnls(system, goal, maxiter=30 * len(block))
    except RuntimeError:  # Rounding made it cycle.
        return np.full(len(block), 1 / len(block)), None
    if distance < 1e-13 or not weights.any():
        return weights, None
    if distance > 1e-4:
        direction = weights @ block / distance**2
    else:  # The formula above loses twice as many digits as solving for the rows that touch.
        touching = weights > 0
        direction = linalg.lstsq(block[touching], targets[touching], lapack_driver="gelsy")[0]
    return weights, direction if (block @ direction > targets - 0.5).all() else None
