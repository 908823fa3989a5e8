"""Telling the separator and the decimal mark of delimited text from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rosenblatt.files.read_options import FULL_WIDTH_COMMA, ReadOptions
from rosenblatt.files.reading import vector_cells
from rosenblatt.files.reading.numbers import infer_decimal
from rosenblatt.files.reading.quoting import SampleRow, split_rows

NO_SEPARATOR = "\0"  # Text never holds one, so each line is a single cell.

_NUMBER = re.compile(r"[+-]?(?:[0-9]*+[.,])?[0-9]++\.?([eE][+-]?[0-9]+)?")


class CutSample(NamedTuple):
    """A sample cut into cells at one separator."""

    separator: str
    rows: list[SampleRow]
    width: int  # The commonest number of cells.
    fitting: int  # How many rows have it.
    has_bare_lists: bool = False  # Whether brackets enclose cells, as quotes do.

    def number_share(self) -> float:
        cells = [cell for row in self.rows[-20:] for cell in row.cells[:50]]
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) / len(cells)

    def cuts_lists(self) -> bool:
        return 2 * sum(vector_cells.is_cut_up(row.cells[:50]) for row in self.rows) > len(self.rows)

    def rewritten(self, text: bytes) -> bytes:
        """Text in which the separator is one byte, and only quotes enclose cells."""
        if self.separator == FULL_WIDTH_COMMA:
            text = text.replace(FULL_WIDTH_COMMA.encode(), b",")
        return vector_cells.with_lists_quoted(text) if self.has_bare_lists else text


def decimal_mark(
    columns: Iterable[Sequence[str]], separator: str = "", known: str = "", name: str = ""
) -> str | None:
    """The commas in a column of points, such as (1,5), say nothing of the decimal mark."""
    plain = [cells for cells in columns if not vector_cells.vector_length(cells[1:] or cells, None)]
    return infer_decimal(plain, separator, known, name)


def split_sample(sample: bytes, options: ReadOptions) -> CutSample:
    """The sample's rows, cut at the separator that explains them best."""
    cut = _best_cut(sample, options)
    if cut.cuts_lists() and options.quotes is not False:
        quoted = vector_cells.with_lists_quoted(cut.rewritten(sample))
        whole = _best_cut(quoted, options)._replace(has_bare_lists=True)
        return whole._replace(separator=cut.separator) if not cut.separator.isascii() else whole
    return cut


def _best_cut(sample: bytes, options: ReadOptions) -> CutSample:
    if options.separator:
        return split_at(sample, options.separator, options)
    if hint := re.match(rb'"?sep=([,;|\t:])"?\n', sample):  # Excel's way to say it.
        return split_at(sample, hint[1].decode(), options)
    marks = [mark for mark in "\t;,|" + FULL_WIDTH_COMMA if mark.encode() in sample]
    marks += " " * (b" " in sample or b"\t\t" in sample)
    splits = [split for mark in marks if (split := split_at(sample, mark, options)).width > 1]
    splits = [split for split in splits if not split.cuts_lists()] or splits
    if not splits:
        return split_at(sample, NO_SEPARATOR, options)
    best = max(split.fitting / len(split.rows) for split in splits)
    good = [split for split in splits if split.fitting / len(split.rows) >= 0.6 * best]
    spaces = good.pop() if good[-1].separator == " " else None
    if not good:
        return spaces or splits[0]
    chosen = max(
        good,
        key=lambda split: (
            split.fitting / len(split.rows),
            split.separator == "\t",
            split.number_share(),
        ),
    )
    # Spaces also fall inside cells, so they win only by revealing a table of numbers.
    if spaces and spaces.fitting >= chosen.fitting - 1 and _reveals_numbers(spaces, chosen):
        return spaces
    return spaces if spaces and _has_doubled_tabs(chosen, spaces) else chosen


def _has_doubled_tabs(tabs: CutSample, spaces: CutSample) -> bool:
    """Whether tabs only line the columns up, so that several in a row are one."""
    widths = {len("\t".join(row.cells).strip().split("\t")) for row in tabs.rows[1:]}
    filled = {sum(map(bool, row.cells)) for row in tabs.rows[1:]}
    is_ragged = tabs.separator == "\t" and tabs.fitting < spaces.fitting and len(widths) > 1
    return is_ragged and filled == {spaces.width}


def _reveals_numbers(spaces: CutSample, other: CutSample) -> bool:
    cells = other.rows[len(other.rows) * 2 // 3].cells
    joined = any(sum(bool(_NUMBER.fullmatch(part)) for part in cell.split()) > 1 for cell in cells)
    cells = spaces.rows[len(spaces.rows) * 2 // 3].cells
    words = [cell for cell in cells if not _NUMBER.fullmatch(cell)]
    if any(other.separator in word for word in words):
        return False
    plainly = (joined and len(words) <= 1) or (
        spaces.fitting > other.fitting and other.separator == ","
    )
    return plainly and spaces.number_share() > other.number_share()


def split_at(sample: bytes, separator: str, options: ReadOptions) -> CutSample:
    first_line = (options.skip_rows or 0) + 1
    # Tab-separated text often has bare quotes, which could pair up across rows.
    modes = [False, True] if separator == "\t" and options.quotes is None else [True]
    if options.quotes is False or b'"' not in sample:
        modes = [False]
    mark = separator
    if separator == FULL_WIDTH_COMMA:  # People who type these mix the two kinds.
        sample, mark = sample.replace(separator.encode(), b","), ","
    splits = []
    for quoted in modes:
        rows = split_rows(sample, mark, quoted, first_line)
        data = [row for row in rows if not row.cells[0].startswith("#")] or rows
        widths = Counter(len(row.cells) for row in reversed(data))
        width, fitting = max(
            widths.items(), key=lambda item: (item[1], item[0] > 1), default=(0, 0)
        )
        splits.append(CutSample(separator, rows, width, fitting))
    return max(splits, key=lambda split: split.fitting / max(len(split.rows), 1))
