"""Rows in numeric form, before any scaling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_FEATURE_INDEX = 1 << 26
TAGS = np.dtype([("label", "i4"), ("group", "u4"), ("serial", "u4"), ("weight", "f4")])
"""A row's code in a `LabelTally`, a hash that its copies share, its number, and its weight."""
NO_TAGS = np.empty(0, TAGS)
_GOLDEN = 0x9E3779B97F4A7C15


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

    def take(self, rows: np.ndarray) -> "Entries":
        if not len(self.ids):
            return Entries.none(len(rows))
        from scipy.sparse import csr_array

        whole = csr_array((len(self.indptr) - 1, 2**31 - 1), dtype=np.float32)
        whole.indptr, whole.indices, whole.data = (
            self.indptr.astype(np.int32),
            self.ids,
            self.values,
        )
        part = whole[rows]
        return Entries(part.indptr.astype(np.int64), part.indices, part.data)


class Block(NamedTuple):
    """Numbers as a dense array, and categories, n-grams and LIBSVM features as entries."""

    numbers: np.ndarray  # float32; NaN where missing
    entries: Entries
    tags: np.ndarray = NO_TAGS  # Only rows to learn from have them.

    @property
    def rows(self) -> int:
        return len(self.numbers)

    @property
    def nbytes(self) -> int:
        """The size of the features and the labels."""
        return sum(array.nbytes for array in (self.numbers, *self.entries, self.tags["label"]))

    def usable(self) -> "Block":
        """The same rows, for steps to use up. They write only to the numbers."""
        return self._replace(numbers=self.numbers.copy())

    def where(self, kept: np.ndarray) -> "Block":
        """A copy of the rows that the Boolean array `kept` marks."""
        rows = np.flatnonzero(kept)
        tags = self.tags.take(rows) if len(self.tags) else NO_TAGS
        return Block(self.numbers.take(rows, axis=0), self.entries.take(rows), tags)

    @classmethod
    def joined(cls, parts: Sequence["Block"]) -> "Block":
        if len(parts) == 1:
            return parts[0]
        entries = Entries(
            running_total(np.concatenate([np.diff(part.entries.indptr) for part in parts])),
            np.concatenate([part.entries.ids for part in parts]),
            np.concatenate([part.entries.values for part in parts]),
        )
        numbers = np.concatenate([part.numbers for part in parts])
        return cls(numbers, entries, np.concatenate([part.tags for part in parts]))


def running_total(lengths: np.ndarray) -> np.ndarray:
    """0, and then the sum of the first one, two, ... lengths."""
    totals = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=totals[1:])
    return totals


def draws(keys: np.ndarray, seed: int) -> np.ndarray:
    """A number in [0, 1) for each key: as good as random, and the same wherever the row is."""
    mixed = (keys.astype(np.uint64) + np.uint64(seed % 2**31 << 32 | 1)) * np.uint64(_GOLDEN)
    for _ in range(2):
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(_GOLDEN)
    return (mixed >> np.uint64(11)) * 2.0**-53


def scattered(count: int, most: float) -> np.ndarray:
    """Marks about `most` of `count` rows. A stride could fall in step with a pattern in them."""
    return np.ones(count, bool) if count <= most else draws(np.arange(count), 0) < most / count
