"""Newton's method on ½·ridge·‖w‖² + ½‖(targets - Zw)₊‖², for data with many columns.

As the ridge falls, w comes to separate the rows if anything does. Otherwise the shortfalls
(targets - Zw)₊ tend to the weights of a witness, though one with too many rows.
"""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from rosenblatt.proofs.clock import Clock

_STEPS = 40
_GRADIENT_STEPS = 400
_DIRECT_SPARSE = 600
_DIRECT_DENSE = 5000


def minimise(
    Z: Any, targets: np.ndarray, ridge: float, w: np.ndarray, clock: Clock, *, precise: bool
) -> np.ndarray:
    """The minimiser. Unless `precise`, a rough one, or the first w that clears half the targets."""
    for _ in range(_STEPS):
        short = targets - Z @ w
        active = short > 0
        if not precise and (short < targets / 2).all():
            break
        clock.tick(f"moving a hyperplane that {active.sum():,} rows press on")
        block = Z[active]
        descent = block.T @ short[active] - ridge * w
        step = _newton_step(block, ridge, descent, clock)
        change = Z @ step
        length = _step_length(short, change, ridge * (w @ step), ridge * (step @ step))
        loss = short[active] @ short[active] + ridge * (w @ w)
        w = w + length * step
        if length * (descent @ step) <= (1e-13 if precise else 1e-3) * loss:
            break
    return w


def _newton_step(block: Any, ridge: float, descent: np.ndarray, clock: Clock) -> np.ndarray:
    """Solve (BᵀB + ridge·I) step = descent, by Cholesky on B's shorter side if that is small."""
    height, width = block.shape
    if not height:
        return descent / ridge
    across = block.T
    if min(height, width) <= (_DIRECT_SPARSE if sparse.issparse(block) else _DIRECT_DENSE):
        gram = across @ block if width <= height else block @ across
        gram = gram.toarray() if sparse.issparse(gram) else gram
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
        clock.tick(f"moving a hyperplane that {height:,} rows press on")
        return across @ (block @ vector) + ridge * vector

    hessian = LinearOperator((width, width), multiply, dtype=float)
    return cg(hessian, descent, rtol=0.05, maxiter=_GRADIENT_STEPS)[0]


def _step_length(short: np.ndarray, change: np.ndarray, slope: float, curve: float) -> float:
    """The minimum along a line, on which the loss is quadratic piece by piece."""
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(30):
        left = short - length * change
        pressing = change * (left > 0)
        first, second = slope + length * curve - pressing @ left, curve + pressing @ pressing
        if abs(first) <= 1e-9 * length * second:
            break
        low, high = (length, high) if first < 0 else (low, length)
        length = length - first / second
        if not low < length < high:
            length = (low + high) / 2 if high < np.inf else 2 * low
    return length
