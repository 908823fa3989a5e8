"""Columns moved and scaled to suit floating point, and the way back to the user's units."""

import math
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.exact.decimals import exact
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.proofs.problem import ZERO, Plane

_SAMPLE = 256
# In bits, from a column's usual size to its largest. Squares must not overflow.
_WIDEST_RANGE = 300


class ScaledRows:
    """The rows as (x - centre) / 2**powers over `columns`, then a 1 if there is an intercept.

    The centre is a median, which ignores outliers and leaves a mostly-zero column sparse. Dense
    rows are scaled as they are asked for, so the matrix isn't copied.
    """

    def __init__(self, matrix: ExactMatrix, intercept: bool) -> None:
        self.intercept, self._matrix = intercept, matrix
        self.is_sparse = sparse.issparse(matrix.floats)
        if self.is_sparse:
            self._scale_sparse(matrix.floats.astype(np.float64))
        else:
            self._scale_dense(matrix)
        self.shape = matrix.shape[0], len(self.columns) + intercept

    def signed(self, signs: np.ndarray, rows: Any = slice(None)) -> Any:
        """Some rows times their signs, each scaled so that its largest entry is ±1."""
        if self.is_sparse:
            block = self.sparse_rows[rows].copy()
            if block.nnz:
                largest = abs(block).max(axis=1).toarray().ravel()
                sizes = signs[rows] * np.where(largest, largest, 1)
                block.data /= np.repeat(sizes, np.diff(block.indptr))
            return block
        floats = self._matrix.floats[rows]
        block = np.ones((len(floats), self.shape[1]))
        inside = np.multiply(floats, self._factors, out=block[:, : floats.shape[1]])
        inside -= self.centre * self._factors
        largest = np.maximum(block.max(axis=1), -block.min(axis=1))
        block /= (signs[rows] * np.where(largest, largest, 1))[:, None]
        return block

    def times(self, direction: np.ndarray) -> np.ndarray:
        """Each scaled row's product with `direction`."""
        if self.is_sparse:
            return self.sparse_rows @ direction
        floats, centre = self._matrix.floats, self.centre * self._factors
        w, b = direction[: len(centre)], direction[len(centre) :].sum()
        moderate = abs(centre).max() < 1e4 and abs(self.powers).max() < 800
        if moderate and floats.dtype == np.float64:
            return floats @ (w * self._factors) + (b - centre @ w)
        chunks = self._matrix.chunks()
        return np.concatenate([(block * self._factors - centre) @ w for _, block in chunks]) + b

    def _scale_dense(self, matrix: ExactMatrix) -> None:
        self.columns = np.arange(matrix.shape[1])
        sample = np.sort(_sample(matrix.floats).astype(np.float64), axis=0)
        self.centre = sample[(len(sample) - 1) // 2] * self.intercept
        usual = np.sort(abs(sample / 2 - self.centre / 2), axis=0)[len(sample) * 9 // 10]
        chunks = (block for _, block in matrix.chunks())
        low = next(chunks).copy()
        high = low.copy()
        for block in chunks:  # Far quicker than reducing along the rows.
            np.minimum(low[: len(block)], block, out=low[: len(block)])
            np.maximum(high[: len(block)], block, out=high[: len(block)])
        ends = np.array([low.min(axis=0), high.max(axis=0)])
        self._factors = self._choose_powers(abs(ends / 2 - self.centre / 2).max(axis=0), usual)

    def _scale_sparse(self, floats: Any) -> None:
        self.columns, inside, counts = np.unique(
            floats.indices, return_inverse=True, return_counts=True
        )
        shape = height, width = floats.shape[0], len(self.columns)
        rows = sparse.csr_array((floats.data / 2, inside, floats.indptr), shape)
        ones = sparse.csr_array(np.ones((height, 1)))
        self.centre = np.zeros(width)
        if self.intercept and (full := counts > 0.9 * height).any():
            sample = np.sort(_sample(rows)[:, full].toarray(), axis=0)
            self.centre[full] = 2 * sample[(len(sample) - 1) // 2]
            rows = rows - ones @ sparse.csr_array(self.centre[None] / 2)
        largest = np.zeros(width)
        np.maximum.at(largest, rows.indices, abs(rows.data))
        rows.data *= 2 * self._choose_powers(largest, largest)[rows.indices]
        self.sparse_rows = sparse.hstack([rows, ones], format="csr") if self.intercept else rows

    def _choose_powers(self, half_largest: np.ndarray, half_usual: np.ndarray) -> np.ndarray:
        top = np.frexp(half_largest)[1]
        powers = np.maximum(np.where(half_usual, np.frexp(half_usual)[1], top), top - _WIDEST_RANGE)
        powers = np.where(half_largest, powers, np.frexp(self.centre)[1])
        self.powers = powers.clip(-1000, 1022)
        self._reach = np.ldexp(half_largest, 1 - self.powers)
        return np.ldexp(1.0, -self.powers)

    def plane(self, direction: np.ndarray, slack: float) -> Plane:
        """A direction that scores at least `slack`, in the user's units and in short decimals."""
        moving = np.flatnonzero((direction[: len(self.columns)] != 0) & (self._reach > 0))
        allowed = math.log10(slack) - math.log10(len(moving) + 1)
        shift = self.powers[moving] * math.log10(2)
        places = np.floor(allowed - np.log10(self._reach[moving]) - shift)
        with np.errstate(over="ignore"):
            digits = np.nan_to_num(np.rint(direction[moving] * 10 ** -(shift + places)))
        w = list(map(cache(_decimal), digits.tolist(), places.astype(int).tolist()))
        b = ZERO
        if self.intercept:
            centre = self.centre[moving]
            b = exact(direction[-1]) - sum(w[j] * exact(centre[j]) for j in np.flatnonzero(centre))
            b = round(b, -math.floor(allowed))
        return Plane.over(self._matrix.shape[1], self.columns[moving], w, b)


def _decimal(digits: float, place: int) -> Fraction:
    return Fraction(int(digits), 10**-place) if place < 0 else Fraction(int(digits) * 10**place)


def _sample(rows: Any) -> Any:
    return rows[:: max(1, rows.shape[0] // _SAMPLE)]
