"""Rows in numeric form, before any scaling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Entries(NamedTuple):
    """Sparse rows in CSR form: row i has ids[indptr[i]:indptr[i + 1]], with those values."""

    indptr: np.ndarray  # int64, from 0
    ids: np.ndarray  # int32
    values: np.ndarray  # float32

    @classmethod
    def none(cls, rows: int) -> "Entries":
        return cls(np.zeros(rows + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))

    @classmethod
    def side_by_side(cls, parts: Sequence["Entries"]) -> "Entries":
        """Each row's entries from the first part, then from the second, and so on."""
        if len(parts) == 1:
            return parts[0]
        indptr = np.sum([part.indptr for part in parts], axis=0)
        joined = cls(indptr, np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32))
        starts = indptr[:-1].copy()
        for part in parts:
            lengths = np.diff(part.indptr)
            places = np.repeat(starts - part.indptr[:-1], lengths) + np.arange(len(part.ids))
            joined.ids[places] = part.ids
            joined.values[places] = part.values
            starts += lengths
        return joined

    def where(self, kept: np.ndarray) -> "Entries":
        """The same rows, with only the entries that `kept` marks."""
        return Entries(running_total(kept)[self.indptr], self.ids[kept], self.values[kept])


@dataclass(frozen=True)
class Rows:
    """Numbers as a dense block, categories, n-grams and LIBSVM features as entries, and labels."""

    numbers: np.ndarray  # float32; NaN where missing
    entries: Entries
    labels: np.ndarray  # int32 codes from a LabelTally

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.numbers, *self.entries, self.labels))

    def where(self, kept: np.ndarray) -> "Rows":
        """A copy of the rows that the Boolean array `kept` marks."""
        indptr, ids, values = self.entries
        lengths = np.diff(indptr)
        inside = np.repeat(kept, lengths)
        entries = Entries(running_total(lengths[kept]), ids[inside], values[inside])
        return Rows(self.numbers[kept], entries, self.labels[kept])

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        if len(parts) == 1:
            return parts[0]
        entries = Entries(
            running_total(np.concatenate([np.diff(part.entries.indptr) for part in parts])),
            np.concatenate([part.entries.ids for part in parts]),
            np.concatenate([part.entries.values for part in parts]),
        )
        numbers = np.concatenate([part.numbers for part in parts])
        return cls(numbers, entries, np.concatenate([part.labels for part in parts]))


def running_total(lengths: np.ndarray) -> np.ndarray:
    """0, and then the sum of the first one, two, ... lengths."""
    totals = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=totals[1:])
    return totals
