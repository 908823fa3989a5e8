"""Delimited text, parsed a block at a time."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import FULL_WIDTH_COMMA, SEPARATORS, ReadOptions
from rosenblatt.files.reading import limits, quoting
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.csv_columns import (
    Dialect,
    have_clean_edges,
    read_columns,
    read_numbers,
    tidied,
)
from rosenblatt.files.reading.headers import find_top, top_of_texts
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.sniffing import NO_SEPARATOR, CutSample, decimal_mark, split_at
from rosenblatt.files.reading.streams import NEWLINE, File, LineBlock, count
from rosenblatt.files.reading.table_reader import BatchTask, NoRows, TableReader, check_width
from rosenblatt.language import say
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


class DelimitedRows(TableReader):
    """The rows of delimited text, below the first `skip` lines. A subclass examines the top."""

    skip = 0
    lines_are_rows = False  # Whether quotes never join lines.

    def __init__(
        self, file: File, separator: str, quotes: bool | None, spelling: Spelling, every_row: bool
    ):
        self.file, self.name, self.notes, self.description = file, file.name, file.notes, "text"
        self.separator, self.quotes, self.spelling = separator, quotes, spelling
        self.every_row = every_row

    @abstractmethod
    def rewritten(self, text: bytes) -> bytes:
        """The same lines, with whatever isn't CSV in them made so."""

    def block_bytes(self) -> int:
        """Polars pays for each column of each block, so wide tables take larger blocks."""
        return limits.BLOCK_BYTES * (1 + (self.width >= 2000) + 2 * (self.width >= 20_000))

    def tasks(self, columns: Sequence[int], numeric: set[int], exact: bool) -> Iterator[BatchTask]:
        rest = _NOTHING
        # Starting the compiled parser takes longer than reading a small file without it.
        is_unsuited = self.separator in ("+", "-", ".", NO_SEPARATOR, self.spelling.decimal)
        if exact or self.file.is_small or is_unsuited:
            numeric = set()
        for block in self.file.blocks(self.skip, self.block_bytes()):
            first_line = rest.first_line if rest.text else block.first_line
            block = block._replace(
                text=rest.text + self.rewritten(block.text), first_line=first_line
            )
            records, rest = self._records(block, block.is_last)
            if (
                max(
                    len(rest.text) / limits.MAX_LINE_BYTES,
                    rest.text.count(b"\n") / limits.MAX_CELL_LINES,
                )
                > 1
            ):
                raise self._unclosed(rest.first_line)
            yield partial(self._parse, records, block.progress, columns, numeric)

    def _unclosed(self, line: int) -> InputError:
        return InputError(
            f"{self.name}, line {line}: a double quote opens a cell, and isn't closed within the "
            f"limit of {limits.MAX_CELL_LINES:,} lines or {limits.MAX_LINE_BYTES >> 20} MB. "
            "Close it, or add --no-quotes if quotes are just text."
        )

    def _records(self, block: LineBlock, final: bool) -> tuple[_Records, LineBlock]:
        """The block's whole records, and the start of one that the next block completes."""
        text = quoting.single_spaced(block.text) if self.separator == " " else block.text
        if self.quotes is False or self.lines_are_rows or b'"' not in text:
            return _Records(text, np.arange(count(text, NEWLINE)) + block.first_line), _NOTHING
        if self.separator == "\t" and self.quotes is None:
            whole_lines = self._unquoted_lines(text, block.first_line, final)
            if whole_lines is not None:
                return whole_lines
        text, quotes = quoting.standardise(text, self.separator.encode(), final)
        ends = quoting.positions(text, NEWLINE)
        ending = np.flatnonzero(quoting.outside(ends, quotes))
        starts = np.append(0, ending + 1) + block.first_line
        if (long := np.diff(starts) > limits.MAX_CELL_LINES).any():
            raise self._unclosed(starts[long.argmax()])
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
        if not records.text or (self.every_row and self.separator == NO_SEPARATOR):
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
            if self.every_row and len(cells) >= self.width:
                return True
            if self.separator in record.strip(" "):
                note = say(
                    "{file}: skipped rows of empty cells, as on line {line}.",
                    file=self.name,
                    line=line,
                )
                self.notes.setdefault("empty rows", note)
            return self.width == 1 and record == '""'
        if len(cells) >= self.width and not any(cells[self.width :]):
            return True
        if cells[0].startswith("#"):
            note = say(
                "{file}: skipped comments that start with '#', as on line {line}.",
                file=self.name,
                line=line,
            )
            self.notes.setdefault("comments", note)
            return False
        others = "the header has" if self.header else "the other rows have"
        advice = "Fill in or remove the row."
        if len(cells) > self.width:
            advice = "A cell that holds the separator needs double quotes around it."
            if self.separator == "\t" and sum(map(bool, cells)) == self.width:
                advice = "If several tabs in a row are one separator, add --separator space."
        if self.separator == " " and sum(cell.isalpha() for cell in cells) > 2:
            advice = "If each line is a label, a space and a text, add --format lines."
        elif line == self.skip + 1:
            advice = "If the table starts lower down, use --skip-rows; see also --separator."
        raise InputError(
            f"{self.name}, line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, but "
            f"{others} {self.width} ({self.description}): {shown(record, 60)}. {advice}"
        )

    def _without_repeated_header(self, batch: TableBatch) -> TableBatch:
        """Drop the headers that joining files end to end leaves among the rows."""
        if self.header is None or batch.frame.width < 2 or all(map(str.isdecimal, self.header)):
            return batch  # A row can well be the same as a header of numbers.
        repeated = pl.repeat(True, len(batch), eager=True)
        for column in batch.frame:
            repeated &= column.eq_missing(self.header[int(column.name)] or None)
            if not repeated.any():
                return batch
        line = batch.lines[repeated.arg_true()[0]]
        note = say(
            "{file}: skipped repeats of the header, as on line {line}.", file=self.name, line=line
        )
        self.notes.setdefault("repeated header", note)
        batch.frame, batch.lines = batch.frame.filter(~repeated), batch.lines[~repeated.to_numpy()]
        return batch


class DelimitedReader(DelimitedRows):
    """A file of delimited text, given a `sample` of its first lines and the best `cut` of them."""

    def __init__(
        self,
        file: File,
        sample: bytes,
        cut: CutSample,
        options: ReadOptions,
        like: Layout | None,
        every_row: bool,
    ):
        top = None
        if like and options.separator is None and _is_one_column(sample, cut, like):
            cut = split_at(sample, NO_SEPARATOR, options)
            top = top_of_texts(cut.rows, options, like)
        if not cut.rows:
            raise NoRows(f"{file.name} has no rows.")
        check_width(cut.width, file.name)
        if cut.cuts_lists():
            raise InputError(
                f"{file.name}, line {cut.rows[-1].line}: brackets enclose several cells. Remove "
                "them, or keep just one pair, around the numbers of a point: (3, 4), 1."
            )
        self._cut, separator = cut, cut.separator.replace(FULL_WIDTH_COMMA, ",")
        known = like.decimal if like and like.separator == separator else ""
        columns = zip_longest(*(row.cells for row in cut.rows), fillvalue="")
        decimal = options.decimal or decimal_mark(columns, separator, known, file.name)
        spelling = Spelling(decimal, options.missing)
        super().__init__(file, separator, options.quotes, spelling, every_row)
        kinds = {mark: f"{name}-separated text" for name, mark in SEPARATORS.items()}
        self.description = kinds.get(separator, "text")
        if file.encoding not in (None, "utf-8"):
            self.description += f" in {file.encoding}"
        # Under a header, texts were written as CSV. Without one, they are just lines.
        self.lines_are_rows = top is not None and top.header is None and not options.quotes
        starts_quoted = sample.rstrip().rpartition(b"\n")[2].startswith(b'"')
        top = top or find_top(
            cut.rows, cut.width, spelling, options, like, separator, starts_quoted
        )
        self.adopt(top)
        self.skip = top.end if every_row or not top.body else top.body[0].line - 1
        self.skip = max(self.skip, options.skip_rows or 0)

    def rewritten(self, text: bytes) -> bytes:
        return self._cut.rewritten(text)


def _is_one_column(sample: bytes, cut: CutSample, like: Layout) -> bool:
    """Whether a file for a model of one text column is that column alone, commas and all."""
    if len(like.features) != 1 or like.numeric or not cut.rows:
        return False
    tops = cut.rows[: 1 if cut.separator == " " else 10] if like.header else []
    is_named = any(like.features[0] in row.cells and len(row.cells) == cut.width for row in tops)
    if is_named and cut.width > 1 and (cut.separator != " " or cut.fitting == len(cut.rows) > 1):
        return False
    if cut.fitting < 0.9 * len(cut.rows) or not 1 < cut.width <= len(like.names) + 1:
        return True
    columns = list(
        zip(*(row.cells for row in cut.rows if len(row.cells) == cut.width), strict=True)
    )
    has_classes = any(2 * len(set(cells)) <= len(cells) for cells in columns)
    # In sentences, a space follows each comma.
    is_prose = b'"' not in sample and sample.count(f"{cut.separator} ".encode()) >= cut.fitting
    has_codes = cut.separator != " " and any(" " not in "".join(cells) for cells in columns)
    is_like_training = (cut.separator, cut.width) == (like.separator, len(like.names))
    return not (
        cut.separator == "\t" or (is_like_training and has_classes) or (has_codes and not is_prose)
    )
