"""From whole records of delimited text to columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.table_reader import trimmed


class Dialect(NamedTuple):
    """How one block of records is written."""

    separator: str
    quoted: bool  # Its quotes follow RFC 4180.
    strip_quotes: bool = False  # They don't, but a cell that is wholly quoted loses them.


def read_columns(
    text: bytes | np.ndarray,
    names: Sequence[str],
    dialect: Dialect,
    wanted: Sequence[int] | None = None,
) -> pl.DataFrame:
    """One row of untrimmed text for each record. Short rows are padded, and long ones cut."""
    # This line sets the width, and keeps Polars from mistaking the text for compressed data.
    first = f"_{dialect.separator * (len(names) - 1)}\n".encode()
    return pl.read_csv(
        b"".join((first, memoryview(text))),  # type: ignore[arg-type]
        has_header=False,
        columns=wanted,
        schema=dict.fromkeys(names, pl.String),
        separator=dialect.separator,
        quote_char='"' if dialect.quoted else None,
        truncate_ragged_lines=True,
    ).slice(1)


def read_lines(text: np.ndarray) -> pl.Series:
    return read_columns(text, ["line"], Dialect("\0", quoted=False)).to_series()


def tidied(frame: pl.DataFrame, dialect: Dialect) -> pl.DataFrame:
    if dialect.strip_quotes:
        cell = pl.all().str.strip_chars()
        inner = cell.str.strip_prefix('"').str.strip_suffix('"')
        plain = inner.str.replace_all('""', '"', literal=True)
        enclosed = pl.all().str.contains(r'^\s*"(?:[^"]|"")*"\s*$')
        frame = pl.DataFrame(
            [
                column.to_frame().select(pl.when(enclosed).then(plain).otherwise(pl.all()))[:, 0]
                if column.str.contains(r'^\s*"').any()
                else column
                for column in frame
            ]
        )
    return trimmed(frame)


def read_numbers(
    text: bytes,
    count: int,
    width: int,
    columns: Sequence[int],
    numeric: set[int],
    dialect: Dialect,
    spelling: Spelling,
) -> tuple[pl.DataFrame, np.ndarray] | None:
    """The `columns` of `count` records by the compiled parser, and which records were rows.

    It is None if any row is irregular, or any cell in `numeric` is neither a number nor missing.
    With typed Polars in its place, `train` takes a third longer on a gigabyte of numbers.
    """
    from rosenblatt.compiled.csv_parser import TEXT, UNWANTED, parse_delimited

    if count * (width - 1) > len(text):  # Mostly blank or short lines: don't make room for them.
        return None
    order = [at for at in columns if at in numeric]
    others = sorted(set(columns) - numeric)
    slots = np.full(width, UNWANTED)
    slots[order], slots[others] = np.arange(len(order)), TEXT
    numbers = np.empty((len(order), count))
    words, hard = np.empty((2, len(text)), np.uint8)
    hard_at, records = np.empty(numbers.size, np.int32), np.empty(count, np.int64)
    rows, word_bytes, hard_bytes, hard_count = parse_delimited(
        np.frombuffer(text, np.uint8),
        ord(dialect.separator),
        ord(spelling.decimal or "."),
        ord('"') if dialect.quoted else -1,
        slots,
        numbers,
        words,
        hard,
        hard_at,
        records,
    )
    if rows < 0:
        return None
    flat = numbers.reshape(-1)
    if hard_count:
        cells = tidied(read_columns(hard[:hard_bytes], ["cell"], dialect), dialect).to_series()
        plain, values = spelling.read(cells)
        if values.is_finite().sum() < plain.count():
            return None
        flat[hard_at[:hard_count]] = values.to_numpy()
    values = spelling.without_codes(pl.Series(flat, nan_to_null=True))
    frame = _cut_into_columns(values, [*map(str, order)], count).head(rows)
    if others:
        words = words[:word_bytes]
        table = read_columns(words, [*map(str, others)], dialect)
        frame = frame.hstack(table if _is_tidy(words, dialect) else tidied(table, dialect))
    return frame, records[:rows]


def _cut_into_columns(values: pl.Series, names: list[str], height: int) -> pl.DataFrame:
    if 0 < height < 200 < len(names):  # Copying a short column costs less than a call from Python.
        rows = values.reshape((len(names), height)).arr.to_struct([*map(str, range(height))])
        return rows.struct.unnest().transpose(column_names=names)
    return pl.DataFrame([values.slice(at * height, height).alias(n) for at, n in enumerate(names)])


def have_clean_edges(text: bytes, breaks: np.ndarray, dialect: Dialect) -> bool:
    """Whether no cell needs tidying, given the positions at which cells end."""
    codes, quote = np.frombuffer(text, np.int8), ord('"')
    first, last = np.append(0, breaks[:-1] + 1), breaks - 1
    first, last = first[first <= last], last[first <= last]
    inset = (codes[first] == quote) & dialect.quoted
    return bool((codes[first + inset] > quote).all() and (codes[last - inset] >= quote).all())


def _is_tidy(text: np.ndarray, dialect: Dialect) -> bool:
    """Whether the cells are all ASCII, with no spaces or quotes to remove."""
    suspects = text.view(np.int8) <= ord('"')  # As signed bytes, all but ASCII are negative.
    return not (suspects & (text != ord("\n")) & (text != ord(dialect.separator))).any()
