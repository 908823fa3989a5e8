"""Reading a block of numbers exactly, as integers over one denominator a column."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.exact.decimals import exact_ratio


@dataclass(frozen=True)
class Cells:
    """The non-zero cells of some rows. Cell k is exactly `values[k] / units[column[k]]`."""

    height: int
    used: np.ndarray  # The table's columns that occur, which `column` counts along.
    row: np.ndarray
    column: np.ndarray
    values: np.ndarray
    units: np.ndarray

    def dense(self) -> np.ndarray:
        block = np.zeros((self.height, len(self.used)), object)
        block[self.row, self.column] = self.values
        return block


def read_cells(block: Any) -> Cells:
    if sparse.issparse(block):
        block = block.tocoo()
        row, column, numbers = block.row, block.col, block.data
    else:
        row, column = np.nonzero(block)
        numbers = block[row, column]
    used, column = np.unique(column, return_inverse=True)
    read = _from_floats if numbers.dtype in (np.float32, np.float64) else _from_ratios
    return Cells(block.shape[0], used, row, column, *read(numbers, column, len(used)))


def _from_ratios(numbers: np.ndarray, column: np.ndarray, width: int) -> tuple[Any, Any]:
    tops, bottoms = np.array(list(map(exact_ratio, numbers)), object).reshape(-1, 2).T
    units = np.ones(width, object)
    np.frompyfunc(math.lcm, 2, 1).at(units, column, bottoms)
    return tops * (units[column] // bottoms), units


def _from_floats(numbers: np.ndarray, column: np.ndarray, width: int) -> tuple[Any, Any]:
    """As `_from_ratios`, but quicker: the digits and the point come straight from the text."""
    distinct, which = np.unique(numbers, return_inverse=True)
    parts: list[int] = []
    for text in map(repr, distinct.tolist()) if numbers.dtype == np.float64 else map(str, distinct):
        figures, _, power = text.partition("e")
        before, _, after = figures.removesuffix(".0").partition(".")
        parts += int(before + after), len(after) - int(power) if power else len(after)
    digits, places = np.array(parts, np.int64).reshape(-1, 2)[which].T
    most = np.zeros(width, np.int64)
    np.maximum.at(most, column, places)
    shifts = most[column] - places
    tens = 10 ** np.arange(max(shifts.max(initial=0), most.max(initial=0)) + 1, dtype=object)
    return digits.astype(object) * tens[shifts], tens[most]
