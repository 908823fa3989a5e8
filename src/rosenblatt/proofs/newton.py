"""Newton's method on ½·ridge·‖w‖² + ½‖(targets - Zw)₊‖², for data with many columns.

As the ridge falls, w comes to separate the rows if anything does. Otherwise the shortfalls
(targets - Zw)₊ tend to the weights of a witness, though one with too many rows.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from rosenblatt.proofs.clock import SEARCHING, Clock
from rosenblatt.proofs.kesler import KeslerRows

_STEPS = 40
_GRADIENT_STEPS = 400
_DIRECT_SPARSE = 600
_DIRECT_DENSE = 5000

Proof = TypeVar("Proof")


def descend(
    Z: Any, proven: Callable[[np.ndarray], Proof | None], clock: Clock
) -> Iterator[Proof | np.ndarray]:
    """Yield what `proven` makes of a separator, or each row's shortfall when progress stalls."""
    w, targets, before = np.zeros(Z.shape[1]), np.ones(Z.shape[0]), np.inf
    for ridge in 10.0 ** np.arange(0, -11, -1):
        w = minimise(Z, targets, ridge, w, clock, precise=False)
        short = (targets - Z @ w).clip(0)
        if short.max() < 1 and (proof := proven(w)) is not None:
            yield proof
        loss = short @ short
        if loss > 0.9 * before or ridge < 5e-10:
            yield short
        before = loss


def pressing(short: np.ndarray) -> np.ndarray:
    """The rows whose shortfalls matter."""
    return np.flatnonzero(short >= 1e-4 * short.max())


def minimise(
    Z: Any, targets: np.ndarray, ridge: float, w: np.ndarray, clock: Clock, *, precise: bool
) -> np.ndarray:
    """The minimiser. Unless `precise`, a rough one, or the first w that clears half the targets."""
    for _ in range(_STEPS):
        short = targets - Z @ w
        active = short > 0
        if not precise and (short < targets / 2).all():
            break
        clock.tick(SEARCHING, active.sum())
        block = Z[active]
        descent = block.T @ short[active] - ridge * w
        step = _newton_step(block, ridge, descent, clock)
        change = Z @ step
        length = _step_length(short, change, ridge * (w @ step), ridge * (step @ step))
        loss = short[active] @ short[active] + ridge * (w @ w)
        w = w + length * step
        # A step that other rows cut short is no sign of being near the minimum.
        if descent @ step * (length if precise else 1) <= (1e-13 if precise else 1e-3) * loss:
            break
    return w


def _newton_step(block: Any, ridge: float, descent: np.ndarray, clock: Clock) -> np.ndarray:
    """Solve (BᵀB + ridge·I) step = descent, by Cholesky on B's shorter side if that is small."""
    height, width = block.shape
    if not height:
        return descent / ridge
    across = block.T
    is_sparse = sparse.issparse(block.short if isinstance(block, KeslerRows) else block)
    if min(height, width) <= (_DIRECT_SPARSE if is_sparse else _DIRECT_DENSE):
        gram = _gram(block)
        gram[np.diag_indices_from(gram)] += ridge
        try:
            factor = np.linalg.cholesky(gram).T, False
        except np.linalg.LinAlgError:
            pass  # The ridge is lost in rounding. Conjugate gradients still descend.
        else:
            if width <= height:
                return linalg.cho_solve(factor, descent, check_finite=False)
            inner = linalg.cho_solve(factor, block @ descent, check_finite=False)
            return (descent - across @ inner) / ridge

    def multiply(vector: np.ndarray) -> np.ndarray:
        clock.tick(SEARCHING, height)
        return across @ (block @ vector) + ridge * vector

    hessian = LinearOperator((width, width), multiply, dtype=float)
    return cg(hessian, descent, rtol=0.05, maxiter=_GRADIENT_STEPS)[0]


def _gram(block: Any) -> np.ndarray:
    if isinstance(block, KeslerRows):
        return block.gram()
    gram = block.T @ block if block.shape[1] <= block.shape[0] else block @ block.T
    return gram.toarray() if sparse.issparse(gram) else gram


def _step_length(short: np.ndarray, change: np.ndarray, slope: float, curve: float) -> float:
    """The minimum along a line, on which the loss is quadratic piece by piece."""
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(30):
        left = short - length * change
        moving = change * (left > 0)
        first, second = slope + length * curve - moving @ left, curve + moving @ moving
        if abs(first) <= 1e-9 * length * second:
            break
        low, high = (length, high) if first < 0 else (low, length)
        length = length - first / second
        if not low < length < high:
            length = (low + high) / 2 if high < np.inf else 2 * low
    return length
