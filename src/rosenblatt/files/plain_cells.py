"""Where Polars ends: from a reader's batch to the plain cells that the features take."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.features.block import Block
from rosenblatt.features.cells import Categories, Cells, Column, Texts
from rosenblatt.features.encoder import Encoder, sparse_entries
from rosenblatt.files.date_spelling import DATE_ADVICE
from rosenblatt.files.dates import are_words, parse_days, settle_order, without_markers
from rosenblatt.files.reading import Batch, SparseBatch, TableBatch
from rosenblatt.phrases import listed, shown

_FEW_ROWS = 1_000  # On fewer, a call to Polars costs more than a loop over the cells.


def block_of(batch: Batch, encoder: Encoder, missing: Sequence[str] = ()) -> Block:
    """The batch, encoded without learning anything. `missing` adds words for an empty cell."""
    if isinstance(batch, SparseBatch):
        return encoder.encode_sparse(sparse_entries(batch.indptr, batch.indices, batch.data))
    assert isinstance(batch, TableBatch)
    return encoder.encode(cells_of(batch, encoder, missing))


def cells_of(batch: TableBatch, encoder: Encoder, missing: Sequence[str] = ()) -> Cells:
    frame = without_words(batch.frame, list(dict.fromkeys([*encoder.missing, *missing])))
    return Cells(
        _numbers(batch, frame, encoder.numbers),
        [categories_of(frame[name]) for name in encoder.categoricals],
        [texts_of(frame[name]) for name in encoder.texts],
    )


def without_words(frame: pl.DataFrame, words: Sequence[str]) -> pl.DataFrame:
    """Null in place of these words, in every column of text."""
    return frame.with_columns(pl.col(pl.String).replace(dict.fromkeys(words))) if words else frame


def categories_of(cells: pl.Series) -> Categories:
    if cells.dtype != pl.String:
        cells = cells.cast(pl.String).str.strip_suffix(".0")
    if len(cells) < _FEW_ROWS:
        return Categories.of([cell or "" for cell in cells.to_list()])
    cells = cells.fill_null("") if cells.has_nulls() else cells
    distinct = cells.unique(maintain_order=True)
    return Categories(distinct.to_list(), cells.cast(pl.Enum(distinct)).to_physical().to_numpy())


def texts_of(cells: pl.Series) -> Texts:
    cells = cells.fill_null("")
    if not (content := _joined(cells)).isascii():  # The tokeniser lowers ASCII letters itself.
        cells = cells.str.normalize("NFKC").str.to_lowercase()
        content = _joined(cells)
    return Texts(content, np.cumsum(cells.str.len_bytes().to_numpy(), dtype=np.int64))


def _joined(cells: pl.Series) -> bytes:
    return cells.str.join("").cast(pl.Binary).item()


def _numbers(batch: Batch, frame: pl.DataFrame, columns: Sequence[Column]) -> np.ndarray:
    if not columns:
        return np.empty((0, len(batch)))
    dates = [_days(batch, frame[c.name], c) for c in columns if c.role == "date"]
    names = [column.name for column in columns]
    if dates or names != frame.columns:
        frame = frame.with_columns(dates)[names]
    return frame.to_numpy().T


def _days(batch: Batch, cells: pl.Series, column: Column) -> pl.Series:
    values = without_markers(cells)
    day_first = settle_order(values) if column.day_first is None else column.day_first
    days = parse_days(values, bool(day_first))
    if days.null_count() > values.null_count():
        words = are_words(values)
        if len(wrong := (days.is_null() & values.is_not_null() & ~words).arg_true()):
            raise InputError(
                f"{batch.place(wrong[0])}, column {column.name!r}: {shown(values[wrong[0]])} "
                + DATE_ADVICE
            )
        warnings.warn(
            f"{batch.file}, column {column.name!r}: words among the dates are taken as missing: "
            f"{listed(values.filter(words).unique().sort(), 4)}.",
            stacklevel=1,
        )
    return days.alias(column.name)
