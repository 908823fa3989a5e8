"""Turning cells into an unscaled block.

Nothing here depends on statistics of the whole data, so a file is parsed only once.
"""

import zlib
from array import array
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from rosenblatt.compiled.feature_loops import hash_rows, narrow_columns
from rosenblatt.errors import InputError
from rosenblatt.features.block import MAX_FEATURE_INDEX, Block, Entries
from rosenblatt.features.cells import Categories, Cells, Column
from rosenblatt.features.ngrams import MAX_NGRAMS, ngram_entries
from rosenblatt.labels.spelling import meaning

MAX_CATEGORIES = 500_000
MAX_TEXT_COLUMNS = 255
UNSEEN = 2**31 - 1
_LARGEST_ENTRY = 1e30


class Encoder:
    """Each text column has 2**text_bits ids, and categories follow from `text_end`.

    In a LIBSVM file an id is the index as written.
    """

    def __init__(
        self, columns: Sequence[Column], *, libsvm: bool, ngrams: int, missing: Sequence[str] = ()
    ) -> None:
        self.columns, self.libsvm, self.ngrams = tuple(columns), libsvm, ngrams
        self.missing = tuple(missing)  # The user's own words for an empty cell.
        self.numbers = [column for column in columns if column.role in ("number", "date")]
        self.texts = [column.name for column in columns if column.role == "text"]
        self.categoricals = [column.name for column in columns if column.role == "category"]
        if len(self.texts) > MAX_TEXT_COLUMNS:
            raise InputError(
                f"{len(self.texts)} columns hold free text, and the limit is {MAX_TEXT_COLUMNS}. "
                "Use --categorical or --ignore for some of them."
            )
        self.text_bits = 22 - len(self.texts).bit_length()
        self.text_end = len(self.texts) << self.text_bits
        self.origins = np.array([column.origin for column in self.numbers], np.float64)
        self.factors = 1 / np.array([column.unit for column in self.numbers], np.float64)
        self.categories: list[tuple[str, str]] = []  # Column and first spelling, in order of id.
        self.spellings: dict[str, dict[str, int]] = {name: {} for name in self.categoricals}
        self._meanings: dict[str, dict[str, int]] = {name: {} for name in self.categoricals}
        self._hashes = array("I")  # Of each category's meaning, which unlike its id never varies.

    @property
    def used(self) -> list[str]:
        return [column.name for column in self.columns if column.role != "identifier"]

    @property
    def is_full(self) -> bool:
        """Whether further categories are treated as unseen."""
        return len(self.categories) >= MAX_CATEGORIES

    def are_phrases(self, ids: np.ndarray) -> np.ndarray:
        """Which are those of n-grams of several tokens."""
        return (ids < self.text_end) & (ids & 1 << self.text_bits - 1 != 0)

    def encode(self, cells: Cells, *, learn: bool = False) -> Block:
        """With `learn`, new categories get ids."""
        by_column = np.ascontiguousarray(cells.numbers, np.float64).view()
        numbers = np.empty(by_column.shape[::-1], np.float32)
        if numbers.size:
            by_column.flags.writeable = False  # As a frame's views are, so one kernel serves.
            narrow_columns(by_column, self.origins, self.factors, numbers)
        parts = [
            ngram_entries(texts, self.ngrams, self.text_bits, at << self.text_bits)
            for at, texts in enumerate(cells.texts)
        ]
        if self.categoricals:
            parts.append(self._category_entries(cells.categories, learn))
        return Block(numbers, Entries.side_by_side(parts) if parts else Entries.none(len(numbers)))

    def encode_sparse(self, entries: Entries) -> Block:
        """Move the LIBSVM features that are treated as a table's numbers out of the entries."""
        rows, width = len(entries.indptr) - 1, len(self.numbers)
        numbers = np.zeros((rows, width), np.float32)
        if not width:
            return Block(numbers, entries)
        places = entries.ids - np.int32(self.numbers[0].name)
        outside = places.view(np.uint32) >= width
        rest = Entries.none(rows)
        if outside.any():
            rest = entries.where(outside)
            entries, places = entries.where(~outside), places[~outside]
        starts = np.repeat(np.arange(rows) * width, np.diff(entries.indptr))
        numbers.ravel()[starts + places] = entries.values
        numbers *= self.factors.astype(np.float32)
        return Block(numbers, rest)

    def category_id(self, column: str, spelling: str, *, learn: bool) -> int:
        if (known := self.spellings[column].get(spelling)) is not None:
            return known
        meanings, meant = self._meanings[column], meaning(spelling, fold_letters=False)
        if not learn or self.is_full:
            return meanings.get(meant, UNSEEN)
        if meant not in meanings:
            meanings[meant] = self.text_end + len(self.categories)
            self.categories.append((column, spelling))
            self._hashes.append(zlib.crc32(f"{column}={meant}".encode(errors="replace")))
        self.spellings[column][spelling] = meanings[meant]
        return meanings[meant]

    def category_ids(self, spellings: Sequence[str]) -> list[int]:
        """Those of one row, which has a spelling for each of the `categoricals`."""
        return [
            known[text] if text in known else self.category_id(column, text, learn=False)
            for (column, known), text in zip(self.spellings.items(), spellings, strict=True)
        ]

    def absorb(self, other: "Encoder") -> None:
        """Learn the categories that a copy of this encoder has met."""
        for category in other.categories:
            self.category_id(*category, learn=True)
        for column, spellings in other.spellings.items():
            for spelling in spellings:
                self.category_id(column, spelling, learn=True)

    def groups(self, block: Block) -> np.ndarray:
        """A hash that copies of a row share. Rows with the same words count as copies."""
        groups, hashes = np.empty(block.rows, np.uint32), np.frombuffer(self._hashes, np.uint32)
        indptr, ids, values = block.entries
        bits = block.numbers.view(np.uint32), indptr, ids, values.view(np.uint32)
        hash_rows(*bits, self.text_end, hashes, groups)
        return groups

    def _category_entries(self, columns: Sequence[Categories], learn: bool) -> Entries:
        table = np.empty((len(columns[0].codes), len(columns)), np.int32)
        for at, (name, column) in enumerate(zip(self.categoricals, columns, strict=True)):
            ids = [self.category_id(name, spelling, learn=learn) for spelling in column.spellings]
            table[:, at] = np.array(ids, np.int32).take(column.codes)
        indptr = np.arange(len(table) + 1, dtype=np.int64) * table.shape[1]
        entries = Entries(indptr, table.ravel(), np.ones(table.size, np.float32))
        return entries.where(entries.ids != UNSEEN) if table.max(initial=0) == UNSEEN else entries

    def snapshot(self) -> dict[str, Any]:
        """All but the categories, of which the vocabulary saves those that it uses."""
        columns = [asdict(column) for column in self.columns]
        choices = {"libsvm": self.libsvm, "ngrams": self.ngrams, "missing": self.missing}
        return {"columns": columns, **choices}

    @classmethod
    def restore(cls, header: dict[str, Any]) -> Self:
        columns = [Column(**column) for column in header["columns"]]
        if not all(type(column.name) is str and column.unit >= 1e-300 for column in columns):
            raise ValueError("a column is described wrongly")
        if type(header["ngrams"]) is not int or not 1 <= header["ngrams"] <= MAX_NGRAMS:
            raise ValueError("the n-gram length is out of range")
        libsvm, missing = bool(header["libsvm"]), [*map(str, header["missing"])]
        if libsvm and not all(0 <= int(column.name) <= MAX_FEATURE_INDEX for column in columns):
            raise ValueError("a feature's index is out of range")
        return cls(columns, libsvm=libsvm, ngrams=header["ngrams"], missing=missing)


def sparse_entries(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray) -> Entries:
    """The entries of a LIBSVM batch or a CSR matrix."""
    values = np.empty(len(data), np.float32)
    np.clip(data, -_LARGEST_ENTRY, _LARGEST_ENTRY, out=values, casting="same_kind")
    return Entries(indptr.astype(np.int64), np.require(indices, np.int32, ["C", "W"]), values)
