"""A milder copy of badly scaled data, whose support rows are a good guess at the real ones."""

import numpy as np
from scipy import sparse

from rosenblatt.exact.exact_matrix import ExactMatrix

_RANGE_BITS = 24


@np.errstate(under="ignore")
def with_milder_scales(
    matrix: ExactMatrix, *, counted_intercept: bool, centre: bool
) -> ExactMatrix:
    """Keep the order of the columns' scales, but bring them within reach of floating point.

    If the intercept counts in the norm, the rows (x, 1) are first rotated so that their mean lies
    along one axis. That turns a huge offset into one large column and one small one.
    """
    rows = matrix.floats.toarray() if sparse.issparse(matrix.floats) else matrix.floats
    power = np.frexp(max(abs(rows).max(), counted_intercept))[1]
    rows = np.ldexp(rows.astype(np.float64), -power)
    mean = rows.mean(axis=0)
    if centre:
        rows -= mean
    if counted_intercept:
        one, length = np.ldexp(1.0, -power), np.linalg.norm(mean)
        whole = np.hypot(length, one)
        last = np.full(len(rows), whole)
        if length:
            axis = abs(mean).argmax()
            mirror = mean / length
            last += rows @ mirror * (length / whole)
            mirror[axis] += np.sign(mean[axis])
            rows -= np.outer(rows @ mirror, mirror * (2 / (mirror @ mirror)))
            rows[:, axis] *= one / whole
        rows = np.column_stack([rows, last])
    sizes = abs(rows).max(axis=0)
    powers = np.frexp(np.where(sizes, sizes, sizes.max()))[1]
    levels, level = np.unique(powers, return_inverse=True)
    gaps = np.diff(levels, prepend=levels[0])
    widest_gap = max(
        cap for cap in np.arange(0, _RANGE_BITS / 2, 0.1) if gaps.clip(0, cap).sum() <= _RANGE_BITS
    )
    return ExactMatrix(np.ldexp(rows, -powers) * 2 ** gaps.clip(0, widest_gap).cumsum()[level])
