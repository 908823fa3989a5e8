"""Cover's theorem: how many of the ways to put two labels on some rows are separable."""

import math
from contextlib import suppress

import numpy as np
from scipy import sparse, special
from scipy.linalg import lapack
from scipy.sparse.csgraph import structural_rank

from rosenblatt.engine.matrices import Matrix
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.proofs.equal_rows import distinct_rows
from rosenblatt.proofs.scaled_rows import ScaledRows

_MEASURED_SPARSE_RANK = 1000


def cover_share(matrix: ExactMatrix, scaled: ScaledRows) -> float:
    """The share for N distinct rows of rank r, intercept included: 2¹⁻ᴺ Σ C(N − 1, k) over k < r.

    It is exact for rows in general position within their span, and otherwise an upper bound.
    """
    height, width = scaled.shape
    # Enough rows make the share zero as a double, whatever their rank and whatever follows them.
    head = 2 * width + 70 * math.isqrt(width) + 1500
    if head < height and not _share(len(distinct_rows(matrix.floats[:head])), width):
        return 0.0
    rows = distinct_rows(matrix.floats)
    if not _share(len(rows), width):
        return 0.0
    if scaled.is_sparse and min(len(rows), width) > _MEASURED_SPARSE_RANK:
        rank = int(structural_rank(scaled.sparse_rows[rows]))
    else:
        rank = _rank(scaled.signed(np.ones(height), rows), matrix.rounding)
    return _share(len(rows), rank)


def _share(rows: int, rank: int) -> float:
    return float(special.bdtr(min(rank, rows) - 1, rows - 1, 0.5)) if rank else 0.0


def _rank(block: Matrix, rounding: float) -> int:
    """The rank, not counting directions that are only rounding error."""
    size = min(block.shape)
    block = block.T if block.shape[0] < block.shape[1] else block
    gram = block.T @ block
    noise = max(min(rounding, 1e-6), max(block.shape) * 2.0**-52)
    if sparse.issparse(gram):
        return int(lapack.dpstrf(gram.toarray())[2])
    # The products lose half of the digits, but are quick, and enough to show a full rank.
    with suppress(np.linalg.LinAlgError):
        if np.linalg.cholesky(gram).diagonal().min() ** 2 > 1e-8 * gram.max():
            return size
    strengths = np.linalg.svdvals(block)
    return int((strengths > noise * strengths[0]).sum())
