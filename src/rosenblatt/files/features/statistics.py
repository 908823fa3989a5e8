"""What scaling needs to know about the training rows, in a form that adds up across files."""

from collections.abc import Iterable

import numpy as np

from rosenblatt.compiled.feature_loops import add_entries, add_moments
from rosenblatt.files.features.encoder import UNSEEN, Encoder
from rosenblatt.files.features.rows import Rows


class Statistics:
    def __init__(self, encoder: Encoder) -> None:
        self.rows = 0
        self.moments = np.zeros((3, len(encoder.numbers)))  # Counts, sums and sums of squares.
        self.counts = np.zeros(0, np.uint32)  # The rows that hold each id.
        self.peaks = np.zeros(0, np.float32)  # Each LIBSVM feature's largest magnitude.
        self._has_peaks = encoder.libsvm

    def add(self, rows: Rows) -> None:
        self.rows += len(rows)
        if rows.numbers.size:
            add_moments(rows.numbers, self.moments)
        _, ids, values = rows.entries
        if len(ids):
            self._reach(int(ids.max()))
            add_entries(ids, values, self.counts, self.peaks)

    def remove(self, parts: Iterable[Rows]) -> bool:
        """Take back rows that were added. If this returns False, the rest must be counted anew."""
        removed, has_peak = np.zeros_like(self.moments), False
        # A largest magnitude can't be taken back, but matters only where it scales its feature.
        is_scaled = len(self.peaks) and (self.moments.size or not is_weighted(self.peaks))
        for rows in parts:
            self.rows -= len(rows)
            if rows.numbers.size:
                add_moments(rows.numbers, removed)
            _, ids, values = rows.entries
            np.subtract.at(self.counts, ids, np.uint32(1))
            if is_scaled:
                has_peak |= bool((np.abs(values) >= self.peaks[ids]).any())
        self.moments -= removed
        # Where the removed rows held nearly all of a column's size, only rounding error is left.
        return not has_peak and bool((self.moments[2] >= removed[2] / 100).all())

    def clear(self) -> None:
        self.rows = 0
        for array in (self.moments, self.counts, self.peaks):
            array[array != 0] = 0  # Pages never written to take no memory, so leave them be.

    def merge(self, other: "Statistics", text_end: int, category_ids: np.ndarray) -> None:
        """Add the statistics of other rows, whose categories have `category_ids` here."""
        self.rows += other.rows
        self.moments += other.moments
        theirs = np.flatnonzero(other.counts)
        ours = theirs.copy()
        if not self._has_peaks:
            ours[theirs >= text_end] = category_ids[theirs[theirs >= text_end] - text_end]
            ours, theirs = ours[ours != UNSEEN], theirs[ours != UNSEEN]
        self._reach(int(ours.max(initial=0)))
        self.counts[ours] += other.counts[theirs]
        if self._has_peaks:
            self.peaks[ours] = np.maximum(self.peaks[ours], other.peaks[theirs])

    def drop_ids(self) -> None:
        """Free the tables by id, which the largest LIBSVM indices make half a gigabyte."""
        self.counts, self.peaks = self.counts[:0].copy(), self.peaks[:0].copy()

    def _reach(self, id_: int) -> None:
        if id_ >= len(self.counts):
            size = id_ + 1 + id_ // 16
            self.counts = _grown(self.counts, size)
            if self._has_peaks:
                self.peaks = _grown(self.peaks, size)


def is_weighted(peaks: np.ndarray) -> bool:
    """Values within ±1 were weighted by whoever wrote the file, and stay as they are."""
    return bool(0.01 <= peaks.max(initial=0) <= 1)


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    grown = np.zeros(size, array.dtype)
    grown[: len(array)] = array
    return grown
