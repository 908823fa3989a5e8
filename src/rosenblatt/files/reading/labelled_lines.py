"""Lines that each hold a text and its label, with only a space between: fastText's, or bare."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.csv_columns import read_lines
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.sniffing import CutSample
from rosenblatt.files.reading.streams import File, LineBlock
from rosenblatt.files.reading.table_reader import BatchTask, TableReader, trimmed

LineStyle = Literal["fasttext", "first", "last"]

_TAG = r"__label__[^\s,]+"
_WORD_AND_TEXT = {
    "first": r"^\s*(?<label>\S+)(?<text>.*)$",
    "last": r"^(?<text>.*?)(?<label>\S+)\s*$",
}


def find_line_style(
    sample: bytes, cut: CutSample, options: ReadOptions, like: Layout | None, every_row: bool
) -> LineStyle | None:
    """Where the lines have their labels, if they are texts that no separator makes a table of."""
    if options.format == "lines":
        return "fasttext" if b"__label__" in sample else "first"
    if options.format or options.separator or options.header:
        return None
    lines = [words for line in sample.split(b"\n", 1000)[:1000] if (words := line.split())]
    tagged = [w[0].startswith(b"__label__") or w[-1].startswith(b"__label__") for w in lines]
    if tagged and tagged[0] and 2 * sum(tagged) > len(tagged):
        return "fasttext"
    if like is not None:
        if like.names not in _HEADERS.values() or like.separator != " " or not lines:
            return None
        side: LineStyle = "first" if like.names == _HEADERS["first"] else "last"
        is_table = cut.separator != " " and cut.width > 1 and cut.fitting >= 0.9 * len(cut.rows)
        are_numbers = all(re.fullmatch(rb"[+-]?\d+", w[-(side == "last")]) for w in lines)
        return side if not is_table and (not every_row or (are_numbers and lines[1:])) else None
    is_table = cut.width > 1 and cut.fitting >= (0.7 if cut.separator == " " else 0.9) * len(
        cut.rows
    )
    if is_table or len(lines) < 4 or cut.number_share() >= 0.5:
        return None
    first, last = ({words[at] for words in lines} for at in (0, -1))
    labels = min(first, last, key=len)
    are_labels = 1 < len(labels) <= len(lines) / 2 and all(
        re.fullmatch(r"[+-]?\w[\w.-]*", label.decode()) for label in labels
    )
    is_prose = 2 * sum(len(words) > 2 for words in lines) > len(lines)
    return ("first" if labels is first else "last") if are_labels and is_prose else None


_HEADERS = {"fasttext": ("label", "text"), "first": ("label", "text"), "last": ("text", "label")}


class LabelledLinesReader(TableReader):
    width, separator, categorical = 2, " ", frozenset({0, 1})

    def __init__(self, file: File, style: LineStyle, options: ReadOptions, every_row: bool):
        self._file, self._style, self._every_row = file, style, every_row
        self._skip = options.skip_rows or 0
        self.name, self.notes, self.sample = file.name, file.notes, {}
        self.header, self.label_at = _HEADERS[style], _HEADERS[style].index("label")
        self.spelling = Spelling(".", options.missing)
        self.description = "fastText lines" if style == "fasttext" else "labelled lines of text"
        if style != "fasttext" and not options.format:
            self.notes["lines"] = (
                f"{self.name}: the {style} word of each line was read as its label."
            )

    def tasks(self, columns: Sequence[int], numeric: set[int], exact: bool) -> Iterator[BatchTask]:
        return (partial(self._parse, block) for block in self._file.blocks(self._skip))

    def _parse(self, block: LineBlock) -> TableBatch:
        lines = read_lines(np.frombuffer(block.text, np.uint8))
        numbers = np.arange(len(lines)) + block.first_line
        if self._style == "fasttext":
            tags = lines.str.extract_all(_TAG).list.unique()
            if not self._every_row and len(several := (tags.list.len() > 1).arg_true()):
                raise InputError(
                    f"{self.name}, line {numbers[several[0]]} has several labels. Keep one a line, "
                    "or write a table with a column of 0 and 1 for each, and name each in --label."
                )
            label = tags.list.first().str.strip_prefix("__label__")
            text = lines.str.replace_all(_TAG + r"\s*,?", "")
            cells = pl.DataFrame({"label": label, "text": text})
        else:
            cells = lines.str.extract_groups(_WORD_AND_TEXT[self._style]).struct.unnest()
        frame = trimmed(cells.rename(dict(zip(cells.columns, "01", strict=True))))
        if not self._every_row:
            filled = frame["0"].is_not_null() | frame["1"].is_not_null()
            frame, numbers = frame.filter(filled), numbers[filled.to_numpy()]
        return TableBatch(file=self.name, lines=numbers, frame=frame, progress=block.progress)
