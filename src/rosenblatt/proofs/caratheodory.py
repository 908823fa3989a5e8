"""From many rows that nearly combine to zero, to the few that Carathéodory's theorem promises.

These are floating-point proposals. With hundreds of columns they come several times sooner than
from least squares, which adds one row at a time. The products are all NumPy's: SciPy has threads
of its own, which would compete for the cores.
"""

import numpy as np
from scipy import linalg, sparse

from rosenblatt.proofs.clock import SEARCHING, Clock

_CORRECTIONS = 6


@np.errstate(all="ignore")
def thin_out(block: np.ndarray, weights: np.ndarray, clock: Clock) -> np.ndarray | None:
    """Weights that combine the rows to zero, on one more row than there are columns in use."""
    thinned, rows = np.zeros(len(block)), np.arange(len(block))
    block = block if (used := block.any(axis=0)).all() else block[:, used]
    width = block.shape[1]
    try:
        for _ in range(_CORRECTIONS):
            clock.tick(SEARCHING, len(rows))
            weights = _corrected(block[rows], weights)
            if (kept := weights > 0).all():
                break
            rows, weights = rows[kept], weights[kept]
        else:
            return None
        # Sums of neighbouring rows stand in for them, so that each round drops a third of the rows
        # (Maalouf, Jubran and Feldman, 2019).
        while len(rows) > width + 1:
            clock.tick(SEARCHING, len(rows))
            groups = min(len(rows), width + width // 2 + 2)
            group = np.arange(len(rows)) * groups // len(rows)
            sums = sparse.csr_array((weights, (group, rows)), (groups, len(block))) @ block
            weights = weights * _eliminate(sums)[group]
            rows, weights = rows[weights > 0], weights[weights > 0]
    except np.linalg.LinAlgError:  # The columns are dependent.
        return None
    thinned[rows] = weights
    return thinned if np.isfinite(thinned).all() else None


def _corrected(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The nearest weights that balance, if each is to change in proportion to its size."""
    rooted = block * np.sqrt(weights)[:, None]
    factor = np.linalg.cholesky(rooted.T @ rooted).T, False
    return weights * (1 - block @ linalg.cho_solve(factor, weights @ block, check_finite=False))


def _eliminate(block: np.ndarray) -> np.ndarray:
    """From rows that sum to zero, weights that do so on only one row more than a basis.

    Each other row hands its weight to the basis, and replaces a basic row that runs out.
    """
    height, width = block.shape
    basis, held = np.arange(width), np.ones(width)
    tableau = np.linalg.solve(block[:width].T, block[width:-1].T).T.copy()
    # Pivots are kept as a product of two factors, and applied to a row only when it is needed.
    left, right, pivots = np.empty((len(tableau), len(tableau))), np.empty(tableau.shape), 0
    for k in range(len(tableau)):
        shares = tableau[k] - left[:pivots, k] @ right[:pivots]
        out = (shares / held).argmin()
        moved = min(1.0, -held[out] / shares[out]) if shares[out] < 0 else 1.0
        held = np.maximum(held + moved * shares, 1e-300)
        if moved < 1:
            basis[out], held[out] = width + k, 1 - moved
            left[pivots] = (tableau[:, out] - right[:pivots, out] @ left[:pivots]) / shares[out]
            shares[out] -= 1
            right[pivots], pivots = shares, pivots + 1
    weights = np.zeros(height)
    weights[basis], weights[-1] = held, 1
    return weights
