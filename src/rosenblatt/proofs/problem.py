"""One two-class question, and the forms that its answer takes on the way to a verdict.

Throughout, z is a row with a 1 appended, times its class's sign. A separator has z·w > 0 in every
row. A witness has weights λ ≥ 0, not all zero, with Σ λz = 0. Exactly one of the two exists.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.exact.integer_rows import IntegerRows
from rosenblatt.language import say
from rosenblatt.proofs.clock import CHECKING, Clock, UndecidedError
from rosenblatt.proofs.verify import exact_scores, score_bounds

MAX_RANK = 4000  # Exact weights for k rows have about 20·k² digits in all.
MAX_BLOCK_CELLS = 50_000_000
ZERO = Fraction(0)


class Plane(NamedTuple):
    w: tuple[Fraction, ...]
    b: Fraction

    @classmethod
    def zero(cls, width: int) -> "Plane":
        return cls((ZERO,) * width, ZERO)

    @classmethod
    def over(cls, width: int, columns: np.ndarray, values: list[Fraction], b: Fraction) -> "Plane":
        w = np.full(width, ZERO, object)
        w[columns] = values
        return cls(tuple(w), b)


class Witness(NamedTuple):
    rows: np.ndarray
    weights: list[int] | None  # Positive, at any scale. None if they are only proved to exist.


@dataclass(frozen=True)
class Problem:
    matrix: ExactMatrix
    signs: np.ndarray
    intercept: bool
    clock: Clock

    def take(self, rows: np.ndarray) -> "Problem":
        return replace(self, matrix=self.matrix.take(rows), signs=self.signs[rows])

    def integers(self, rows: np.ndarray) -> tuple[IntegerRows, np.ndarray]:
        """The z rows over the columns that they use, each column scaled to whole numbers."""
        self.clock.tick(CHECKING)
        cells = self.matrix.integers(rows)
        check_block(len(rows), len(cells.used))
        block = cells.dense()
        if self.intercept:
            block = np.column_stack([block, np.ones(len(rows), object)])
        block[self.signs[rows] < 0] *= -1
        return cells, block

    def plane(self, columns: np.ndarray, values: list[Fraction], b: Fraction) -> Plane:
        return Plane.over(self.matrix.shape[1], columns, values, b)

    def rows_below(self, plane: Plane, level: int, most: int) -> np.ndarray:
        """Up to `most` rows that score under `level`, or that score 0. Empty only if none does."""
        low, high = score_bounds(self.matrix, self.signs, *plane)
        if len(certain := np.flatnonzero(high < level)):
            return certain[lowest(high[certain], most)]
        found: list[int] = []
        doubtful = np.flatnonzero(low <= level)
        for row, score in exact_scores(self.matrix, self.signs, *plane, doubtful):
            self.clock.tick(CHECKING)
            if score < level or score == 0:
                found.append(row)
                if len(found) == most:
                    break
        return np.array(found, int)


def lowest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` lowest values."""
    return np.arange(len(values)) if len(values) <= count else values.argpartition(count)[:count]


def check_block(height: int, width: int) -> None:
    if min(height, width) > MAX_RANK or height * width > MAX_BLOCK_CELLS:
        raise UndecidedError(
            say(
                "The answer is undecided: it rests on {rows:,} rows and {columns:,} columns at "
                "once. The limit is {rank:,} on the smaller of the two, and {cells:,} on their "
                "product.",
                rows=height,
                columns=width,
                rank=MAX_RANK,
                cells=MAX_BLOCK_CELLS,
            )
        )
