"""From many rows that nearly combine to zero, to the few that Carathéodory's theorem promises.

These are floating-point proposals. Matrix products do most of the work, so with hundreds of
columns this is several times quicker than least squares with one row added at a time.
"""

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from rosenblatt.proofs.clock import SEARCHING, Clock

_CORRECTIONS = 6


def thin_out(block: np.ndarray, weights: np.ndarray, clock: Clock) -> np.ndarray | None:
    """Weights that combine the rows to zero, on one more row than their rank, if any are near."""
    thinned, rows = np.zeros(len(block)), np.arange(len(block))
    for _ in range(_CORRECTIONS):
        clock.tick(SEARCHING, len(rows))
        # Least squares, weighted so that each weight changes in proportion to its size.
        rooted = block * np.sqrt(weights)[:, None]
        factor, order, rank, _ = lapack.dpstrf(blas.dsyrk(1.0, rooted.T))
        if not 0 < rank < len(rows):
            return None
        block = block if rank == block.shape[1] else block[:, np.sort(order[:rank] - 1)]
        order = np.argsort(np.argsort(order[:rank]))
        pull = blas.dgemv(1.0, block.T, weights)
        step = np.empty(rank)
        step[order] = linalg.cho_solve((factor[:rank, :rank], False), pull[order])
        weights = weights * (1 - blas.dgemv(1.0, block.T, step, trans=1))
        if (kept := weights > 0).all():
            thinned[rows] = _eliminate(block, weights, clock)
            return thinned if np.isfinite(thinned).all() else None
        if not kept.any():
            break
        block, weights, rows = block[kept], weights[kept], rows[kept]
    return None


@np.errstate(all="ignore")
def _eliminate(block: np.ndarray, weights: np.ndarray, clock: Clock) -> np.ndarray:
    """Hand each row's weight to a basis. A basic row that runs out gives up its place."""
    height, rank = block.shape
    order = np.arange(height)
    for k, pivot in enumerate(lapack.dgetrf(block * weights[:, None])[1]):
        order[[k, pivot]] = order[[pivot, k]]
    basis, others = order[:rank], order[rank:]
    *leaving, last = others[np.argsort(weights[others])]
    held, step = weights[basis], rank // 2 + 1
    for start in range(0, len(leaving), step):
        clock.tick(SEARCHING, height - start)
        some = leaving[start : start + step]
        tableau = lapack.dgesv(block[basis].T, block[some].T)[2]
        for k, row in enumerate(some):
            shares = tableau[:, k]
            out = (shares / held).argmin()
            moved = min(weights[row], -held[out] / shares[out] if shares[out] < 0 else np.inf)
            held = np.maximum(held + moved * shares, 1e-300)
            if moved < weights[row]:
                basis[out], held[out] = row, weights[row] - moved
                if (rest := tableau[:, k + 1 :]).size:
                    entering = rest[out] / shares[out]
                    blas.dger(-1.0, shares, entering, a=rest, overwrite_a=True)
                    rest[out] = entering
    thinned = np.zeros(height)
    thinned[basis], thinned[last] = held, weights[last]
    return thinned
