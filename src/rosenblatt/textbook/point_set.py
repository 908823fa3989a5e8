"""Labelled rows, and the questions that the algorithms ask about them.

Every answer is exact. Doubles only settle the rows that lie far enough from the hyperplane for
rounding not to matter, which is nearly all of them.
"""

import math
import operator
from fractions import Fraction
from functools import cached_property

import numpy as np

from rosenblatt.textbook.exact_array import ExactArray

_PIECE_BITS = 31  # Doubles add up to 2²² pieces of this size without rounding.
_GRAM_ENTRIES_KEPT = 2_000_000


class PointSet:
    """The rows x. The units of a layer share them, and what is worked out from them."""

    def __init__(self, x: ExactArray) -> None:
        self.x = x
        # The rows (x, 1), times their denominator.
        self.whole = np.column_stack([x.numerators, np.full(x.shape[0], x.denominator, object)])
        self._bits = max(self.whole.max(), -self.whole.min()).bit_length()
        self.rough = np.asfortranarray(_shrink(self.whole, self._bits))
        # A rounded dot product is within (terms + 2)·2⁻⁵³·Σ|xⱼwⱼ| of the true one. Take twice that.
        self.error_per_weight = np.abs(self.rough).max(axis=0) * (x.shape[1] + 3) * 2.0**-52
        self.error_per_weight += 1e-300  # What underflow can lose.
        self._gram_rows: dict[int, ExactArray] = {}

    def gram_row(self, row: int) -> ExactArray:
        """The inner products of one row with every row."""
        if (products := self._gram_rows.get(row)) is None:
            products = self.x @ self.x[row]
            if len(self._gram_rows) * len(self.whole) < _GRAM_ENTRIES_KEPT:
                self._gram_rows[row] = products
        return products

    def signed_sum(self, signs: np.ndarray) -> np.ndarray:
        """`signs @ whole`, for signs of −1, 0 and +1."""
        pieces, places = self._pieces
        sums = (signs @ pieces).astype(np.int64).astype(object)
        return places.dot(sums.reshape(len(places), -1))

    @cached_property
    def _pieces(self) -> tuple[np.ndarray, np.ndarray]:
        shifts = range(0, self._bits, _PIECE_BITS)
        low = [((self.whole >> shift) % (1 << _PIECE_BITS)).astype(float) for shift in shifts[:-1]]
        top = (self.whole >> shifts[-1]).astype(float)
        return np.hstack([*low, top]), np.array([1 << shift for shift in shifts], object)


class LabelledPoints:
    """Rows `x` with labels `y` of +1 or −1."""

    def __init__(
        self, points: PointSet, signs: np.ndarray, fit_intercept: bool = True, strict: bool = False
    ) -> None:
        self.x0, self.strict = int(fit_intercept), strict
        self.is_mistake = operator.lt if strict else operator.le  # Of y·score and 0.
        self.points, self.x, self.gram_row = points, points.x, points.gram_row
        self.signs = signs
        self.y: list[int] = signs.tolist()
        self._rough = points.rough * signs[:, None]
        self._positive = signs > 0
        self._latest: tuple[object, object, np.ndarray] = None, None, signs

    def mistakes(self, w: ExactArray, b: Fraction) -> np.ndarray:
        """The rows where y(w·x + b) ≤ 0, or < 0 if `strict`, in rising order."""
        latest_w, latest_b, rows = self._latest
        if w is latest_w and b is latest_b:
            return rows
        weights = [value * b.denominator for value in w.numerators.tolist()]
        weights.append(b.numerator * w.denominator)
        rough = _shrink(np.array(weights, object), max(map(abs, weights)).bit_length())
        error = self.points.error_per_weight.dot(np.abs(rough)) + 1e-300
        margins = self._rough.dot(rough)
        rows = (margins <= error).nonzero()[0]
        margins = margins[rows]
        if len(rows) and margins[margins.argmax()] >= -error:
            close = margins >= -error
            doubtful, wrong = rows[close], ~close
            scores = self.points.whole[doubtful].dot(np.array(weights, object))
            wrong[close] = self.is_mistake(scores * self.signs[doubtful], 0)
            rows = rows[wrong]
        self._latest = w, b, rows
        return rows

    def mistakes_given(self, sums: ExactArray, b: Fraction) -> np.ndarray:
        """The rows where y(sum + b) ≤ 0, or < 0 if `strict`, in rising order."""
        floor, remainder = divmod(-b.numerator * sums.denominator, b.denominator)
        values = sums.numerators
        if remainder:  # No sum can equal −b.
            return ((values <= floor) == self._positive).nonzero()[0]
        below, above = self.is_mistake(values, floor), self.is_mistake(floor, values)
        return np.where(self._positive, below, above).nonzero()[0]

    def sums(self, rows: np.ndarray) -> tuple[ExactArray, int]:
        """Σ yx and Σ y over `rows`."""
        chosen = np.zeros(len(self.y))
        chosen[rows] = self.signs[rows]
        total = self.points.signed_sum(chosen)
        return ExactArray(total[:-1], self.x.denominator), total[-1] // self.x.denominator

    def loss(self, w: ExactArray, b: Fraction) -> Fraction:
        """−Σ y(w·x + b) over the mistakes."""
        sum_of_yx, sum_of_y = self.sums(self.mistakes(w, b))
        return -(w.dot(sum_of_yx) + b * sum_of_y)


def _shrink(whole: np.ndarray, bits: int) -> np.ndarray:
    """`whole / 2**bits` as doubles, each correctly rounded."""
    if bits < 1000:
        return whole.astype(float) * math.ldexp(1, -bits)
    return (whole / (1 << bits)).astype(float)
