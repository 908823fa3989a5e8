"""What the steps need to know about the training rows, in a form that adds up across parts."""

from typing import Self

import numpy as np

from rosenblatt.compiled.feature_loops import add_entries, add_moments
from rosenblatt.features.block import Block, draws

_SAMPLE_ROWS, _FEWEST_SAMPLED, _SAMPLE_BYTES = 20_000, 200, 8 << 20
_SAMPLE_SEED = 2**31 - 1  # Not one that splits the rows, or the sample would be the held-out ones.


def sample_share(rows: int, nbytes: int) -> float:
    """The share of a data set that makes a sample."""
    wanted = min(_SAMPLE_ROWS / max(1, rows), _SAMPLE_BYTES / max(1, nbytes))
    return max(wanted, _FEWEST_SAMPLED / max(1, rows))


def is_sampled(share: float, tags: np.ndarray) -> np.ndarray:
    return draws(tags["serial"], _SAMPLE_SEED) < share


class Statistics:
    """Totals over all the rows, and a random `share` of the rows themselves."""

    def __init__(self, width: int, share: float = 1.0, *, with_peaks: bool = False) -> None:
        self.rows = 0
        self.moments = np.zeros((3, width))  # Each number's count, sum and sum of squares.
        self.ends = np.array([[np.inf], [-np.inf]], np.float32).repeat(width, axis=1)
        self.counts = np.zeros(0, np.uint32)  # The rows that hold each id.
        self.peaks = np.zeros(0, np.float32)  # Each LIBSVM feature's largest magnitude.
        self._share, self._has_peaks = share, with_peaks
        self._sampled: list[Block] = []

    @property
    def sample(self) -> Block:
        """Not to be changed: transform a copy."""
        self._sampled = [Block.joined(self._sampled)]
        return self._sampled[0]

    def add(self, block: Block) -> None:
        self.rows += block.rows
        if block.numbers.size:
            add_moments(block.numbers, self.moments, self.ends)
        _, ids, values = block.entries
        if len(ids):
            self._reach(int(ids.max()))
            add_entries(ids, values, self.counts, self.peaks)
        self._sampled.append(block.where(is_sampled(self._share, block.tags)))

    def merge(self, other: Self) -> None:
        self.rows += other.rows
        self.moments += other.moments
        self.ends = np.array([np.fmin(self.ends, other.ends)[0], np.fmax(self.ends, other.ends)[1]])
        self._sampled += other._sampled
        ids = np.flatnonzero(other.counts)  # Pages that are never written to take no memory.
        self._reach(int(ids.max(initial=0)))
        self.counts[ids] += other.counts[ids]
        if self._has_peaks:
            self.peaks[ids] = np.maximum(self.peaks[ids], other.peaks[ids])

    def _reach(self, id_: int) -> None:
        if id_ >= len(self.counts):
            size = id_ + 1 + id_ // 16
            self.counts = _grown(self.counts, size)
            if self._has_peaks:
                self.peaks = _grown(self.peaks, size)


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    grown = np.zeros(size, array.dtype)
    grown[: len(array)] = array
    return grown
