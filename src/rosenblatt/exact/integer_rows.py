"""Reading a block of numbers exactly, as ratios or as integers over one denominator a column."""

import math
from dataclasses import dataclass

import numpy as np

from rosenblatt.engine.matrices import FLOATS, Matrix, is_sparse
from rosenblatt.exact.decimals import exact_ratio


@dataclass(frozen=True)
class IntegerRows:
    """The non-zero cells of some rows. Cell k is exactly `values[k] / units[column[k]]`."""

    height: int
    used: np.ndarray  # The matrix's columns that occur, which `column` counts along.
    row: np.ndarray
    column: np.ndarray
    values: np.ndarray
    units: np.ndarray

    def dense(self) -> np.ndarray:
        block = np.zeros((self.height, len(self.used)), object)
        block[self.row, self.column] = self.values
        return block


def read_integers(block: Matrix) -> IntegerRows:
    if is_sparse(block):
        block = block.tocoo()
        row, column, numbers = block.row, block.col, block.data
    else:
        row, column = np.nonzero(block)
        numbers = block[row, column]
    used, column = np.unique(column, return_inverse=True)
    tops, which, bottoms = read_ratios(numbers)
    pairs, pair = np.unique(column * len(bottoms) + which, return_inverse=True)
    columns, kinds = np.divmod(pairs, max(1, len(bottoms)))
    units = np.ones(len(used), object)
    np.frompyfunc(math.lcm, 2, 1).at(units, columns, bottoms[kinds])
    values = tops * (units[columns] // bottoms[kinds])[pair]
    return IntegerRows(block.shape[0], used, row, column, values, units)


def read_ratios(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`tops`, `which` and `bottoms`, such that number k is `tops[k] / bottoms[which[k]]`."""
    if numbers.dtype not in FLOATS:
        tops, bottoms = np.array(list(map(exact_ratio, numbers)), object).reshape(-1, 2).T
        seen: dict[int, int] = {}
        which = np.array([seen.setdefault(bottom, len(seen)) for bottom in bottoms], int)
        return tops, which, np.array(list(seen), object)
    digits, places = _short_decimals(numbers) or _printed_decimals(numbers)
    tops = digits.astype(object)
    tops[places < 0] *= 10 ** (-places[places < 0]).astype(object)
    powers, which = np.unique(places.clip(0), return_inverse=True)
    return tops, which, 10 ** powers.astype(object)


def _short_decimals(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Convert doubles all at once if 15 digits write them all, since no two such round alike."""
    largest = float(abs(numbers).max(initial=0))
    for places in range(23 if numbers.dtype == np.float64 else 0):
        if not largest * 10**places < 1e15:
            break
        whole = np.rint(numbers * float(10**places))
        if (whole / float(10**places) == numbers).all():
            return whole.astype(np.int64), np.full(len(numbers), places)
    return None


def _printed_decimals(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each float's digits and decimal places, straight from its text."""
    distinct, which = np.unique(numbers, return_inverse=True)
    parts: list[int] = []
    for text in map(repr, distinct.tolist()) if numbers.dtype == np.float64 else map(str, distinct):
        figures, _, power = text.partition("e")
        before, _, after = figures.removesuffix(".0").partition(".")
        parts += int(before + after), len(after) - int(power) if power else len(after)
    digits, places = np.array(parts, np.int64).reshape(-1, 2)[which].T
    return digits, places
