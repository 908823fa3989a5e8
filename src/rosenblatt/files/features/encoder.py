"""Turning batches into unscaled rows.

Nothing here depends on statistics of the whole data, so a file is parsed only once.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.compiled.feature_loops import narrow_columns
from rosenblatt.errors import InputError
from rosenblatt.files.dates import are_words, parse_days, settle_order, without_markers
from rosenblatt.files.features.ngrams import ngram_entries
from rosenblatt.files.features.rows import Entries
from rosenblatt.files.roles import Column
from rosenblatt.labels.spelling import meaning
from rosenblatt.phrases import listed, shown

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

    @property
    def used(self) -> list[str]:
        return [column.name for column in self.columns if column.role != "identifier"]

    @property
    def is_full(self) -> bool:
        """Whether further categories are treated as unseen."""
        return len(self.categories) >= MAX_CATEGORIES

    def encode(self, batch: Any, *, learn: bool) -> tuple[np.ndarray, Entries]:
        """A batch's numbers and entries. With `learn`, new categories get ids."""
        if self.libsvm:
            return self.split(libsvm_entries(batch))
        if self.missing:
            batch = replace(batch, frame=without_words(batch.frame, self.missing))
        parts = [
            ngram_entries(batch.frame[name], self.ngrams, self.text_bits, at << self.text_bits)
            for at, name in enumerate(self.texts)
        ]
        if self.categoricals:
            parts.append(self._category_entries(batch.frame, learn))
        entries = Entries.side_by_side(parts) if parts else Entries.none(len(batch))
        return self._table_numbers(batch), entries

    def split(self, entries: Entries) -> tuple[np.ndarray, Entries]:
        """Move the LIBSVM features that are treated as a table's numbers out of the entries."""
        rows, width = len(entries.indptr) - 1, len(self.numbers)
        numbers = np.zeros((rows, width), np.float32)
        if not width:
            return numbers, entries
        places = entries.ids - np.int32(self.numbers[0].name)
        outside = places.view(np.uint32) >= width
        rest = Entries.none(rows)
        if outside.any():
            rest = entries.where(outside)
            entries, places = entries.where(~outside), places[~outside]
        starts = np.repeat(np.arange(rows) * width, np.diff(entries.indptr))
        numbers.ravel()[starts + places] = entries.values
        numbers *= self.factors.astype(np.float32)
        return numbers, rest

    def category_id(self, column: str, spelling: str, *, learn: bool) -> int:
        if (known := self.spellings[column].get(spelling)) is not None:
            return known
        meanings, meant = self._meanings[column], meaning(spelling, fold_letters=False)
        if not learn or self.is_full:
            return meanings.get(meant, UNSEEN)
        if meant not in meanings:
            meanings[meant] = self.text_end + len(self.categories)
            self.categories.append((column, spelling))
        self.spellings[column][spelling] = meanings[meant]
        return meanings[meant]

    def absorb(self, other: "Encoder") -> np.ndarray:
        """Learn another encoder's categories, and return the id that each has here."""
        ids = [self.category_id(*category, learn=True) for category in other.categories]
        for column, spellings in other.spellings.items():
            for spelling in spellings:
                self.category_id(column, spelling, learn=True)
        return np.array(ids, np.int64)

    def _category_entries(self, frame: pl.DataFrame, learn: bool) -> Entries:
        cells = frame[self.categoricals].with_columns(
            pl.col(pl.Float64).cast(pl.String).str.strip_suffix(".0")
        )
        cells = cells.fill_null("")
        found = cells.select(pl.all().unique(maintain_order=True).implode())
        replacements = []
        for at, name in enumerate(self.categoricals):
            distinct = found.to_series(at)[0]
            ids = [self.category_id(name, spelling, learn=learn) for spelling in distinct.to_list()]
            replacements.append(pl.nth(at).replace_strict(distinct, ids, return_dtype=pl.Int32))
        table = cells.select(replacements).to_numpy(order="c", writable=True)
        indptr = np.arange(len(frame) + 1, dtype=np.int64) * table.shape[1]
        entries = Entries(indptr, table.ravel(), np.ones(table.size, np.float32))
        return entries.where(entries.ids != UNSEEN) if table.max() == UNSEEN else entries

    def _table_numbers(self, batch: Any) -> np.ndarray:
        numbers = np.empty((len(batch), len(self.numbers)), np.float32)
        if self.numbers:
            frame = batch.frame
            dates = [_days(batch, column) for column in self.numbers if column.role == "date"]
            names = [column.name for column in self.numbers]
            if dates or names != frame.columns:
                frame = frame.with_columns(dates)[names]
            by_column = np.ascontiguousarray(frame.to_numpy().T, np.float64)
            by_column.flags.writeable = False  # As Polars' views are, so one kernel serves.
            narrow_columns(by_column, self.origins, self.factors, numbers)
        return numbers


def without_words(frame: pl.DataFrame, words: Sequence[str]) -> pl.DataFrame:
    """Null in place of these words, in every column of text."""
    return frame.with_columns(pl.col(pl.String).replace(dict.fromkeys(words))) if words else frame


def libsvm_entries(batch: Any) -> Entries:
    """The entries of a LIBSVM batch or a CSR matrix."""
    values = np.empty(len(batch.data), np.float32)
    np.clip(batch.data, -_LARGEST_ENTRY, _LARGEST_ENTRY, out=values, casting="same_kind")
    return Entries(
        batch.indptr.astype(np.int64), np.require(batch.indices, np.int32, ["C", "W"]), values
    )


def _days(batch: Any, column: Column) -> pl.Series:
    values = without_markers(batch.frame[column.name])
    day_first = settle_order(values) if column.day_first is None else column.day_first
    days = parse_days(values, bool(day_first))
    if days.null_count() > values.null_count():
        words = are_words(values)
        if len(wrong := (days.is_null() & values.is_not_null() & ~words).arg_true()):
            raise InputError(
                f"{batch.place(wrong[0])}, column {column.name!r}: {shown(values[wrong[0]])} is "
                "not a date. If it stands for a missing one, name it with --missing; if the order "
                "is wrong, train with --day-first or --month-first."
            )
        warnings.warn(
            f"{batch.file}, column {column.name!r}: words among the dates are taken as missing: "
            f"{listed(values.filter(words).unique().sort(), 4)}.",
            stacklevel=1,
        )
    return days.alias(column.name)
