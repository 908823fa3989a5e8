"""Delimited text, parsed by Polars a block at a time."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import SEPARATORS, ReadOptions
from rosenblatt.files.reading import limits, quoting
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.csv_columns import (
    Dialect,
    have_clean_edges,
    read_columns,
    read_numbers,
    tidied,
)
from rosenblatt.files.reading.headers import find_top
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.numbers import Spelling, infer_decimal
from rosenblatt.files.reading.sniffing import NO_SEPARATOR, CutSample, split_at, split_sample
from rosenblatt.files.reading.streams import NEWLINE, File, LineBlock, count
from rosenblatt.files.reading.table_reader import BatchTask, NoRows, TableReader, check_width
from rosenblatt.phrases import shown

_OPENING_QUOTE = re.compile(rb'(^|\t) *"', re.MULTILINE)
_NOTHING = LineBlock(b"", 0)


class _Extents(NamedTuple):
    """Where each record starts and ends, how many cells it has, and where each cell ends."""

    starts: np.ndarray
    ends: np.ndarray
    cells: np.ndarray
    breaks: np.ndarray


class _Records(NamedTuple):
    """Whole records, the line each starts on, and the positions of any enclosing quotes."""

    text: bytes
    lines: np.ndarray
    quotes: np.ndarray | None = None
    shape: _Extents | None = None  # Kept once it has been measured.


class DelimitedReader(TableReader):
    def __init__(self, file: File, sample: bytes, options: ReadOptions, like: Layout | None):
        split = split_sample(sample, options)
        if like and options.separator is None and _is_bare_text(split, like):
            split = split_at(sample, NO_SEPARATOR, options)
        if not split.rows:
            raise NoRows(f"{file.name} has no rows.")
        check_width(split.width, file.name)
        self.file, self.quotes, self.separator = file, options.quotes, split.separator
        known = like.decimal if like and like.separator == split.separator else ""
        rows = [row.cells for row in split.rows]
        decimal = options.decimal or infer_decimal(rows, split.separator, known, file.name)
        self.spelling = Spelling(decimal, options.missing)
        kinds = {mark: f"{name}-separated text" for name, mark in SEPARATORS.items()}
        self.description = kinds.get(split.separator, "text")
        if file.encoding not in (None, "utf-8"):
            self.description += f" in {file.encoding}"
        top = find_top(split.rows, split.width, self.separator == " ", self.spelling, options, like)
        self.adopt(top, file)
        self.skip = top.body[0].line - 1 if top.body else split.rows[-1].line

    def tasks(self, columns: Sequence[int], numeric: set[int]) -> Iterator[BatchTask]:
        rest = _NOTHING
        # Polars pays for each column of each block, so wide tables take larger blocks.
        size = limits.BLOCK_BYTES * (1 + (self.width >= 2000) + 2 * (self.width >= 20_000))
        # Starting the compiled parser takes longer than reading a small file without it.
        if self.file.is_small or self.separator in ("+", "-", ".", self.spelling.decimal):
            numeric = set()
        for block in self.file.blocks(self.skip, size):
            if rest.text:
                block = block._replace(text=rest.text + block.text, first_line=rest.first_line)
            final = block.is_last or len(rest.text) > limits.MAX_LINE_BYTES
            records, rest = self._records(block, final)
            yield partial(self._parse, records, block.progress, columns, numeric)

    def _records(self, block: LineBlock, final: bool) -> tuple[_Records, LineBlock]:
        """The block's whole records, and the start of one that the next block completes."""
        text = quoting.single_spaced(block.text) if self.separator == " " else block.text
        if self.quotes is False or b'"' not in text:
            return _Records(text, np.arange(count(text, NEWLINE)) + block.first_line), _NOTHING
        if self.separator == "\t" and self.quotes is None:
            whole_lines = self._unquoted_lines(text, block.first_line, final)
            if whole_lines is not None:
                return whole_lines
        text, quotes = quoting.standardise(text, self.separator.encode(), final)
        ends = quoting.positions(text, NEWLINE)
        ending = np.flatnonzero(quoting.outside(ends, quotes))
        starts = np.append(0, ending + 1) + block.first_line
        cut = ends[ending[-1]] + 1 if len(ending) else 0
        whole = _Records(text[:cut], starts[:-1], quotes[quotes < cut])
        return whole, LineBlock(text[cut:], starts[-1])

    def _unquoted_lines(
        self, text: bytes, line: int, final: bool
    ) -> tuple[_Records, LineBlock] | None:
        """Take each line as a record, if each one with a quote is a full row as it stands.

        Tab-separated text often has bare quotes, and pairing those would swallow rows.
        """
        starts, ends, cells, _ = shape = self._measure(text, None)
        lines, fits = np.arange(len(ends)) + line, self._fits(text, ends, cells)
        if fits.all() and not _OPENING_QUOTE.search(text, starts[-1]):
            return _Records(text, lines, shape=shape), _NOTHING
        with_quotes = np.searchsorted(ends, quoting.positions(text, quoting.QUOTE))
        last = with_quotes[-1]
        if not fits[with_quotes].all():
            return None
        if final or fits[last + 1 :].any() or np.count_nonzero(with_quotes == last) % 2 == 0:
            return _Records(text, lines, shape=shape), _NOTHING
        # The last quote may yet open a cell that the next block closes.
        return _Records(text[: starts[last]], lines[:last]), LineBlock(
            text[starts[last] :], lines[last]
        )

    def _fits(self, text: bytes, ends: np.ndarray, cells: np.ndarray) -> np.ndarray:
        trailing = np.frombuffer(text, np.uint8)[ends - 1] == ord(self.separator)
        return (cells == self.width) | ((cells == self.width + 1) & trailing)

    def _measure(self, text: bytes, quotes: np.ndarray | None) -> _Extents:
        breaks = quoting.positions(text, NEWLINE, ord(self.separator))
        if quotes is not None:
            breaks = breaks[quoting.outside(breaks, quotes)]
        ending = np.flatnonzero(np.frombuffer(text, np.uint8)[breaks] == NEWLINE)
        ends = breaks[ending]
        return _Extents(np.append(0, ends[:-1] + 1), ends, np.diff(ending, prepend=-1), breaks)

    def _parse(
        self, records: _Records, progress: float, columns: Sequence[int], numeric: set[int]
    ) -> TableBatch:
        quoted = records.quotes is not None
        bare = not quoted and self.quotes is None and b'"' in records.text
        dialect = Dialect(self.separator, quoted, strip_quotes=bare)

        def compiled(records: _Records) -> TableBatch | None:
            text, lines = records.text, records.lines
            read = read_numbers(
                text, len(lines), self.width, columns, numeric, dialect, self.spelling
            )
            if read is None:
                return None
            return TableBatch(
                file=self.name, lines=lines[read[1]], frame=read[0], progress=progress
            )

        if numeric and (batch := compiled(records)):
            return batch
        rows = self._only_rows(records)
        if numeric and len(rows.lines) < len(records.lines) and (batch := compiled(rows)):
            return batch
        names = [str(position) for position in range(self.width)]
        frame = read_columns(rows.text, names, dialect, sorted(columns))
        if not (rows.shape and have_clean_edges(rows.text, rows.shape.breaks, dialect)):
            frame = tidied(frame, dialect)
        batch = TableBatch(file=self.name, lines=rows.lines, frame=frame, progress=progress)
        return self._without_repeated_header(batch)

    def _only_rows(self, records: _Records) -> _Records:
        """Drop blank lines and comments, and refuse a row of the wrong width."""
        if not records.text:
            return records
        starts, ends, cells, _ = shape = records.shape or self._measure(
            records.text, records.quotes
        )
        codes = np.frombuffer(records.text, np.uint8)
        fits = self._fits(records.text, ends, cells)
        blanks = [ord(self.separator), *b' \t"\n']
        second = codes[np.minimum(starts + 1, ends)]
        maybe_blank = np.isin(codes[starts], blanks) & np.isin(second, blanks)
        maybe_blank &= np.isin(codes[ends - 1], blanks)
        keep = starts < ends
        for at in np.flatnonzero(keep & (~fits | maybe_blank)):
            record = records.text[starts[at] : ends[at]].decode()
            keep[at] = self._is_row(record, records.lines[at], records.quotes is not None)
        if keep.all():
            return records._replace(shape=shape)
        text = codes[np.repeat(keep, ends - starts + 1)].tobytes()
        return _Records(text, records.lines[keep], records.quotes)

    def _is_row(self, record: str, line: int, quoted: bool) -> bool:
        cells = quoting.split_cells(record, self.separator, quoted)
        if not any(cells):
            if self.separator in record.strip(" "):
                note = f"{self.name}: skipped rows of empty cells, as on line {line}."
                self.file.notes.setdefault("empty rows", note)
            return self.width == 1 and record == '""'
        if len(cells) >= self.width and not any(cells[self.width :]):
            return True
        if cells[0].startswith("#"):
            note = f"{self.name}: skipped comments that start with '#', as on line {line}."
            self.file.notes.setdefault("comments", note)
            return False
        others = "the header has" if self.header else "the other rows have"
        advice = "Fill in or remove the row."
        if len(cells) > self.width:
            advice = "A cell that holds the separator needs double quotes around it."
        if line == self.skip + 1:
            advice = "If the table starts lower down, use --skip-rows; see also --separator."
        raise InputError(
            f"{self.name}, line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, but "
            f"{others} {self.width} ({self.description}): {shown(record, 60)}. {advice}"
        )

    def _without_repeated_header(self, batch: TableBatch) -> TableBatch:
        """Drop the headers that joining files end to end leaves among the rows."""
        if self.header is None or batch.frame.width < 2:
            return batch
        repeated = pl.repeat(True, len(batch), eager=True)
        for column in batch.frame:
            repeated &= column.eq_missing(self.header[int(column.name)] or None)
            if not repeated.any():
                return batch
        line = batch.lines[repeated.arg_true()[0]]
        note = f"{self.name}: skipped repeats of the header, as on line {line}."
        self.file.notes.setdefault("repeated header", note)
        batch.frame, batch.lines = batch.frame.filter(~repeated), batch.lines[~repeated.to_numpy()]
        return batch


def _is_bare_text(split: CutSample, like: Layout) -> bool:
    """Whether a file for a model of one text column is that column alone, commas and all."""
    if len(like.features) != 1 or like.numeric or not split.rows:
        return False
    if any(like.features[0] in row.cells and len(row.cells) > 1 for row in split.rows[:10]):
        return False
    even = split.fitting >= 0.9 * len(split.rows) and split.width == len(like.names)
    short_labels = split.separator != " " and split.fitting > 10
    return not (even and (split.separator in (like.separator, "\t") or short_labels))
