"""Cover's theorem: how many of the ways to put two labels on some rows are separable."""

import numpy as np
from scipy import linalg, sparse, special
from scipy.linalg import lapack
from scipy.sparse.csgraph import structural_rank

from rosenblatt.engine.matrices import Matrix
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.proofs.scaled_rows import ScaledRows

_MEASURED_SPARSE_RANK = 1000


def cover_share(matrix: ExactMatrix, scaled: ScaledRows) -> float:
    """The share for N distinct rows of rank r, intercept included: 2¹⁻ᴺ Σ C(N − 1, k) over k < r.

    It is exact for rows in general position within their span, and otherwise an upper bound.
    """
    height, width = scaled.shape
    # Enough rows make the share zero as a double, whatever their rank and whatever follows them.
    if (head := 8 * width + 2000) < height and not _share(
        len(_distinct(matrix.floats[:head])), width
    ):
        return 0.0
    rows = _distinct(matrix.floats)
    if not _share(len(rows), width):
        return 0.0
    return _share(len(rows), _rank(scaled.signed(np.ones(height), rows), matrix.rounding))


def _share(rows: int, rank: int) -> float:
    return float(special.bdtr(min(rank, rows) - 1, rows - 1, 0.5)) if rank else 0.0


def _distinct(floats: Matrix) -> np.ndarray:
    """One of each set of equal rows, found by a 64-bit hash."""
    is_sparse = sparse.issparse(floats)
    bits = np.add(floats.data if is_sparse else floats, 0.0, dtype=np.float64).view(np.uint64)
    bits ^= bits >> 32  # Whole numbers differ only in their top bits, which products lose.
    bits *= 0x9E3779B97F4A7C15
    bits ^= bits >> 32
    if is_sparse:
        used, columns = np.unique(floats.indices, return_inverse=True)
        bits = sparse.csr_array((bits, columns, floats.indptr), (floats.shape[0], len(used)))
    factors = np.random.default_rng(0).integers(2**64, size=bits.shape[1], dtype=np.uint64)
    return np.unique(bits @ factors, return_index=True)[1]


def _rank(block: Matrix, rounding: float) -> int:
    """The rank, not counting directions that are only rounding error."""
    alone = 0
    if sparse.issparse(block):
        block.eliminate_zeros()
        # A row with a column to itself is independent of all the others.
        while (private := np.bincount(block.indices, minlength=block.shape[1]) == 1).any():
            own = abs(block) @ private > 0
            block, alone = block[~own], alone + int(own.sum())
        block = block[:, np.unique(block.indices)]
        if min(block.shape) > _MEASURED_SPARSE_RANK:
            return alone + int(structural_rank(block))
    if not (size := min(block.shape)):
        return alone
    block = block.T if block.shape[0] < block.shape[1] else block
    gram = block.T @ block
    noise = max(min(rounding, 1e-6), max(block.shape) * 2.0**-52)
    if sparse.issparse(gram):
        return alone + int(lapack.dpstrf(gram.toarray())[2])
    # The products lose half of the digits, but are quick, and enough to show a full rank.
    if lapack.dpstrf(gram, tol=1e-9 * gram.max())[2] == size:
        return size
    strengths = linalg.svdvals(block, check_finite=False)
    return int((strengths > noise * strengths[0]).sum())
