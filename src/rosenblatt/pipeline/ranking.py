"""How well one score puts the rows of a class ahead of the others, in bounded memory."""

from typing import NamedTuple, Self

import numpy as np

_MOST_LEVELS = 1 << 17
_MOST_WAITING = 1 << 19


class Levels(NamedTuple):
    """Each different score, highest first, and the weight of either kind of row that had it."""

    scores: np.ndarray
    positive: np.ndarray
    negative: np.ndarray

    def reversed(self) -> "Levels":
        """As the other class sees them."""
        return Levels(-self.scores[::-1], self.negative[::-1], self.positive[::-1])

    @property
    def has_both(self) -> bool:
        return bool(self.positive.any() and self.negative.any())

    def recall(self) -> np.ndarray:
        """With the threshold at each score in turn, as in the next two."""
        return self.positive.cumsum() / self.positive.sum()

    def precision(self) -> np.ndarray:
        return self.positive.cumsum() / (self.positive + self.negative).cumsum()

    def false_alarms(self) -> np.ndarray:
        return self.negative.cumsum() / self.negative.sum()

    def auc(self) -> float:
        """The chance that a positive row is ahead of a negative one. A tie counts a half."""
        ahead = self.recall() - self.positive / (2 * self.positive.sum())
        return float(np.average(ahead, weights=self.negative))

    def average_precision(self) -> float:
        return float(np.average(self.precision(), weights=self.positive))


class Ranking:
    """Exact up to 131,072 different scores. Beyond that, scores lose their last bits and tie."""

    def __init__(self) -> None:
        self._parts = [Levels(*np.empty((3, 0)))]
        self._waiting = self._lost_bits = 0

    def add(self, scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> None:
        for start in range(0, len(scores), _MOST_WAITING):
            part = slice(start, start + _MOST_WAITING)
            positive = weights[part] * is_positive[part]
            self._put(Levels(scores[part].astype(np.float64), positive, weights[part] - positive))

    def merge(self, other: Self) -> None:
        self._lost_bits = max(self._lost_bits, other._lost_bits)
        for part in other._parts:
            self._put(part)

    def _put(self, part: Levels) -> None:
        self._parts.append(part)
        self._waiting += len(part.scores)
        if self._waiting >= _MOST_WAITING:
            self.levels()

    def levels(self) -> Levels:
        scores, positive, negative = map(np.concatenate, zip(*self._parts, strict=True))
        order = np.argsort(-scores)
        order = order[(positive + negative)[order] > 0]
        bits = scores[order].view(np.int64)
        while True:
            rounded = (bits & -1 << self._lost_bits).view(np.float64)
            starts = np.flatnonzero(np.diff(rounded, prepend=np.inf))
            if len(starts) <= _MOST_LEVELS:
                break
            self._lost_bits = max(30, self._lost_bits + 1)  # A float32 ends in 29 zeros.
        totals = (np.add.reduceat(weights[order], starts) for weights in (positive, negative))
        self._parts, self._waiting = [Levels(rounded[starts], *totals)], 0
        return self._parts[0]
