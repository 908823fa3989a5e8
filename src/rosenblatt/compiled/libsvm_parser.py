"""The parser for LIBSVM text."""

import numpy as np

from rosenblatt.compiled.compiling import inlined, lean_kernel
from rosenblatt.compiled.number_parser import (
    NEWLINE,
    NONE,
    ONE,
    POINT,
    SPACE,
    Signed,
    U,
    copy_cell,
    read_digits,
    read_number,
)

HASH, COLON, Q = b"#:q"


@inlined
def _past_blanks(text: np.ndarray, at: U) -> U:
    while text[at] <= SPACE and text[at] != NEWLINE:
        at += ONE
    return at


@inlined
def _ends_token(byte: int) -> bool:
    return byte <= SPACE or byte == HASH


@inlined
def _token_end(text: np.ndarray, at: U) -> U:
    while not _ends_token(text[at]):
        at += ONE
    return at


@lean_kernel
def parse_libsvm(
    text: np.ndarray,
    max_index: int,
    copy_all: bool,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    lines: np.ndarray,
    labels: np.ndarray,
    hard: np.ndarray,
    hard_at: np.ndarray,
) -> tuple[int, int, int, int, int, int, bool]:
    """Parse text that ends in a line feed into the arrays given.

    They need room for a value per colon, a row per line feed, and a copy of the text. Labels are
    copied out a line each, and so is a value that `read_number` leaves in doubt. Returns the
    position of a malformed pair or -1; the rows; the bytes in `labels` and in `hard`; the values
    in `hard`, which belong at `hard_at`; the width; and whether each row's indices increase.
    """
    at = size = label_bytes = hard_bytes = NONE
    line = rows = hard_count = width = 0
    in_order = True
    while at < U(len(text)):
        at = _past_blanks(text, at)
        if not _ends_token(text[at]):
            end = at
            while not _ends_token(text[end]) and text[end] != COLON:
                end += ONE
            if text[end] == COLON:  # A pair, so the row has no label.
                end = at
            label_bytes = copy_cell(text, at, end, labels, label_bytes, NEWLINE)
            at = _past_blanks(text, end)
            if text[at] == Q and _is_qid(text, at):
                at = _past_blanks(text, _token_end(text, at))
            previous = -1
            while not _ends_token(text[at]):
                colon, number = read_digits(text, at, NONE)
                if text[colon] != COLON or colon - at - ONE > U(18) or number > U(max_index):
                    return Signed(at), 0, 0, 0, 0, 0, False
                index = Signed(number)
                in_order &= index > previous
                previous, width = index, max(width, index + 1)
                end, value = read_number(text, colon + ONE, POINT)
                if copy_all or value != value or not _ends_token(text[end]):
                    end = _token_end(text, end)
                    hard_bytes = copy_cell(text, colon + ONE, end, hard, hard_bytes, NEWLINE)
                    hard_at[hard_count] = size
                    hard_count += 1
                indices[size], data[size] = index, value
                size += ONE
                at = _past_blanks(text, end)
            lines[rows] = line
            rows += 1
            indptr[rows] = size
        while text[at] != NEWLINE:
            at += ONE
        at += ONE
        line += 1
    return -1, rows, Signed(label_bytes), Signed(hard_bytes), hard_count, width, in_order


@inlined
def _is_qid(text: np.ndarray, at: U) -> bool:
    return text[at + ONE] == ord("i") and text[at + U(2)] == ord("d") and text[at + U(3)] == COLON
