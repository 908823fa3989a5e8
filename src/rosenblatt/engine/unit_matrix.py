"""Rows that list the association units that fired, beside their linear columns."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from rosenblatt.compiled.unit_rows import Associated
from rosenblatt.compiled.unit_simd import UNITS
from rosenblatt.engine.matrices import OwnTable

_DENSE = np.empty(0, np.int32)


def mean_square(linear: Any) -> float:
    values = linear if type(linear) is np.ndarray else linear.data
    return float(np.square(values).sum(dtype=np.float64)) / linear.shape[0]


@dataclass(frozen=True)
class UnitMatrix(OwnTable):
    """Stands for a float32 matrix: `UNITS` columns for each group, and then those of `linear`.

    The column of the unit that fired holds `strength`, and the rest of its group hold zero.
    """

    dtype: ClassVar[np.dtype] = np.dtype(np.float32)
    fired: np.ndarray  # uint8 [row, group]
    strength: float
    linear: Any  # An array, or a CSR matrix with int32 indices and no repeats.

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.fired), self.fired.shape[1] * UNITS + self.linear.shape[1]

    @property
    def size(self) -> int:
        """The number of stored values."""
        return self.fired.size + self.linear.size

    @property
    def longest_linear(self) -> int:
        if type(self.linear) is np.ndarray:
            return self.linear.shape[1]
        return int(np.diff(self.linear.indptr).max(initial=0))

    def mean_square(self) -> float:
        """The rows' mean squared length."""
        return self.fired.shape[1] * self.strength**2 + mean_square(self.linear)

    def unit_columns(self) -> np.ndarray:
        """The columns of each row's units."""
        return self.fired + np.arange(self.fired.shape[1]) * UNITS

    def tocsr(self) -> Any:
        """The matrix that this stands for."""
        from scipy.sparse import csr_array, hstack

        count, groups = self.fired.shape
        values = np.full(self.fired.size, self.strength, self.dtype)
        parts = values, self.unit_columns().ravel(), np.arange(count + 1) * groups
        return hstack([csr_array(parts, (count, groups * UNITS)), csr_array(self.linear)], "csr")

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        fired, linear = np.ascontiguousarray(self.fired[rows]), self.linear[rows]
        linear = np.ascontiguousarray(linear) if type(linear) is np.ndarray else linear
        return type(self)(fired, self.strength, linear)

    def packed(self, start: int = 0, stop: int | None = None) -> Associated:
        """A range of rows as the kernels take them, sharing their memory."""
        stop = len(self.fired) if stop is None else stop
        linear, units = self.linear, (self.fired[start:stop], np.array([self.strength], self.dtype))
        if type(linear) is np.ndarray:
            columns = np.arange(linear.shape[1], dtype=np.int32)
            return Associated(linear[start:stop].ravel(), columns, _DENSE, *units)
        return Associated(linear.data, linear.indices, linear.indptr[start : stop + 1], *units)
