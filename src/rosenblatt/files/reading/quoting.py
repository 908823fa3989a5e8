"""Finding the records in delimited text, whose quotes may or may not follow the rules.

A quote encloses a cell only if it opens the cell and its partner closes it. Any other is text.
"""

import re
from functools import reduce
from operator import ior
from typing import NamedTuple

import numpy as np

from rosenblatt.files.reading import limits
from rosenblatt.files.reading.streams import NEWLINE

QUOTE = ord('"')
_INSIDE = rb'(?:[^"]++|"")*+'


class SampleRow(NamedTuple):
    """One record of a sample: the line it starts on, its trimmed cells, and its last line."""

    line: int
    cells: list[str]
    end: int


def positions(text: bytes, *wanted: int) -> np.ndarray:
    """Where the text has any of the bytes `wanted`."""
    codes, step = np.frombuffer(text, np.uint8), 1 << 19  # Pieces that stay in the cache.
    found = [np.empty(0, np.intp)]
    for at in range(0, len(codes), step):
        piece = codes[at : at + step]
        found.append(np.flatnonzero(reduce(ior, (piece == byte for byte in wanted))) + at)
    return np.concatenate(found)


def outside(marks: np.ndarray, quotes: np.ndarray) -> np.ndarray:
    """Which of the positions `marks` are not within quotes."""
    return np.searchsorted(quotes, marks) % 2 == 0


def standardise(text: bytes, separator: bytes, final: bool) -> tuple[bytes, np.ndarray]:
    """The same cells quoted as RFC 4180 asks, and the positions of the quotes.

    Unless the text is `final`, its last cell may stay open.
    """
    quotes = positions(text, QUOTE)
    codes = np.frombuffer(text, np.uint8)
    is_edge = np.zeros(256, bool)
    is_edge[[separator[0], NEWLINE, QUOTE]] = True
    # Before position 0 comes position -1, which is a line feed too.
    regular = is_edge[codes[quotes[::2] - 1]].all() and is_edge[codes[quotes[1::2] + 1]].all()
    if regular and not (final and len(quotes) % 2):
        return text, quotes

    def requote(cell: re.Match[bytes]) -> bytes:
        return cell[1] or b'"' + cell[2].replace(b'"', b'""') + b'"'

    edge = re.escape(separator) + rb"\n"
    padding = b"" if separator == b" " else b" *+"
    closing = rb'"(?=%s[%s])' % (padding, edge) + (b"" if final else rb"|\Z")
    pattern = rb'(?<![^%s])(?:%s("%s(?:%s))%s|([^%s"]*+"[^%s]*+))'
    text = re.sub(pattern % (edge, padding, _INSIDE, closing, padding, edge, edge), requote, text)
    return text, positions(text, QUOTE)


def single_spaced(text: bytes) -> bytes:
    """Each run of spaces and tabs as one space, with none at either end of a line."""
    text = text.replace(b"\t", b" ")
    codes = np.frombuffer(text, np.uint8)
    blank = codes <= ord(" ")
    if not (blank[:1].any() or (blank[1:] & blank[:-1]).any()):
        return text
    for step in (1, -1):
        neighbours = np.roll(codes, step)
        spare = (codes == ord(" ")) & ((neighbours == ord(" ")) | (neighbours == NEWLINE))
        if spare.any():
            codes = codes[~spare]
    return text if len(codes) == len(text) else codes.tobytes()


def split_cells(record: str, separator: str, quoted: bool) -> list[str]:
    """One record's trimmed cells. If `quoted`, it has been through `standardise`."""
    if '"' not in record:
        return [cell.strip() for cell in record.split(separator, limits.MAX_COLUMNS)]
    cells: list[list[str]] = []
    is_open = False
    for piece in record.split(separator):
        if not is_open:
            cells.append([])
        cells[-1].append(piece)
        is_open ^= quoted and piece.count('"') % 2 == 1
    return [_unquoted(separator.join(pieces).strip()) for pieces in cells]


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', ""):
        return cell[1:-1].replace('""', '"').strip()
    return cell


def split_rows(text: bytes, separator: str, quoted: bool, line: int) -> list[SampleRow]:
    """The first few records that aren't blank. The text starts at `line`."""
    if separator == " ":
        text = single_spaced(text)
    ends = positions(text, NEWLINE)
    numbers = np.arange(len(ends)) + line + 1
    if quoted and b'"' in text:
        text, quotes = standardise(text, separator.encode(), final=True)
        ends = positions(text, NEWLINE)
        ending = outside(ends, quotes)
        ends, numbers = ends[ending], numbers[ending]
    rows: list[SampleRow] = []
    start = seen = 0
    for end, following in zip(ends.tolist(), numbers.tolist(), strict=True):
        cells = split_cells(text[start:end].decode(), separator, quoted) if end > start else []
        if any(cells):
            rows.append(SampleRow(line, cells, following - 1))
            seen += len(cells)
            if len(rows) == limits.SAMPLE_ROWS or (len(rows) > 10 and seen > limits.SAMPLE_CELLS):
                break
        start, line = end + 1, following
    return rows
