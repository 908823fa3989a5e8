"""The parser for the number columns of large delimited files."""

import numpy as np

from rosenblatt.compiled.compiling import inlined, lean_kernel
from rosenblatt.compiled.number_parser import (
    NEWLINE,
    NONE,
    ONE,
    SPACE,
    Signed,
    U,
    copy_cell,
    read_number,
)

TEXT, UNWANTED = -1, -2


@inlined
def _past_padding(text: np.ndarray, at: U, separator: int) -> U:
    while text[at] == SPACE and separator != SPACE:
        at += ONE
    return at


@inlined
def _cell_end(text: np.ndarray, at: U, separator: int, quote: int) -> U:
    while text[at] == quote:  # A doubled quote closes the cell and opens it again.
        at += ONE
        while text[at] != quote:
            at += ONE
        at += ONE
    while text[at] != separator and text[at] != NEWLINE:
        at += ONE
    return at


@lean_kernel
def parse_delimited(
    text: np.ndarray,
    separator: int,
    point: int,
    quote: int,
    slots: np.ndarray,
    numbers: np.ndarray,
    words: np.ndarray,
    hard: np.ndarray,
    hard_at: np.ndarray,
    records: np.ndarray,
) -> tuple[int, int, int, int]:
    """Parse records that end in a line feed, quoted as in RFC 4180 unless `quote` is -1.

    Column j goes to the row `slots[j]` of `numbers`, or if TEXT, to a narrower table in `words`.
    A cell that isn't plainly a number is copied to `hard`, and its place in `numbers` to `hard_at`.
    Returns the rows, whose numbers among the records are in `records`; the bytes in `words` and in
    `hard`; and the cells in `hard`. The rows are -1 if any is ragged or might be blank.
    """
    at = word_bytes = hard_bytes = rows = NONE
    record = hard_count = 0
    last = len(slots) - 1
    while at < U(len(text)):
        record += 1
        if text[at] == NEWLINE:
            at += ONE
            continue
        filled = False
        for column in range(len(slots)):
            slot = slots[U(column)]
            if slot >= 0:
                start = _past_padding(text, at, separator)
                quoted = U(text[at] == quote)
                end, value = read_number(text, start + quoted, point)
                if value == value and quoted:
                    value = value if text[end] == quote else np.nan
                    end += U(text[end] == quote)
                end = _past_padding(text, end, separator)
                if value == value and (text[end] == separator or text[end] == NEWLINE):
                    filled = True
                else:
                    end, value = _cell_end(text, at, separator, quote), np.nan
                    if end > start:
                        filled |= text[start] > SPACE and not quoted
                        hard_bytes = copy_cell(text, at, end, hard, hard_bytes, NEWLINE)
                        hard_at[hard_count] = slot * numbers.shape[1] + Signed(rows)
                        hard_count += 1
                numbers[U(slot), rows] = value
            else:
                end = _cell_end(text, at, separator, quote)
                filled = filled or _has_content(text, at, end)
                if slot == TEXT:
                    word_bytes = copy_cell(text, at, end, words, word_bytes, separator)
            if column == last and text[end] == separator:
                end += ONE
            if (text[end] == NEWLINE) != (column == last):
                return -1, 0, 0, 0
            at = end + ONE
        if not filled:
            return -1, 0, 0, 0
        if word_bytes:
            words[word_bytes - ONE] = NEWLINE
        records[rows] = record - 1
        rows += ONE
    return Signed(rows), Signed(word_bytes), Signed(hard_bytes), hard_count


@inlined
def _has_content(text: np.ndarray, at: U, end: U) -> bool:
    while at < end and (text[at] <= SPACE or text[at] == ord('"')):
        at += ONE
    return bool(at < end)
