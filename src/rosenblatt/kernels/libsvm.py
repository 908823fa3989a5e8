"""The parser for LIBSVM text.

It converts a number itself only when that is provably exact: up to 2**53 without its point, times
or over a power of ten up to 10**22. Both are doubles, so one operation rounds correctly (Clinger,
1990). It copies out the text of any other number, and of each label, for Polars to read.
"""

import numpy as np

from rosenblatt.kernels.compiling import inlined, lean_kernel

# Unsigned positions spare Numba's check for negative indices.
U = np.uint64
NONE, ONE, TEN = U(0), U(1), U(10)
NEWLINE, SPACE, HASH, PLUS, MINUS, POINT, ZERO, COLON, Q, E = b"\n #+-.0:qe"
POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
SIGNS = np.array([1.0, -1.0])


@inlined
def _digits(text: np.ndarray, at: U, number: U) -> tuple[U, U]:
    """Append the digits at `at` to `number`, which wraps round after 19 of them."""
    digit = U(text[at]) - U(ZERO)
    while digit < TEN:
        number = number * TEN + digit
        at += ONE
        digit = U(text[at]) - U(ZERO)
    return at, number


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


@inlined
def _copy_line(text: np.ndarray, start: U, end: U, out: np.ndarray, used: U) -> U:
    for at in range(start, end):
        out[used] = text[U(at)]
        used += ONE
    out[used] = NEWLINE
    return used + ONE


@inlined
def _number(text: np.ndarray, at: U) -> tuple[U, float, bool]:
    """Where the number at `at` ends, its value, and whether that value can be trusted."""
    sign = SIGNS[U(text[at] == MINUS)]
    start = at + U((text[at] == MINUS) | (text[at] == PLUS))
    at, whole = _digits(text, start, NONE)
    length, power = np.int64(at - start), 0
    if text[at] == POINT:
        start = at + ONE
        at, whole = _digits(text, start, whole)
        power = -np.int64(at - start)
        length -= power
    exact = 0 < length <= 19 and whole <= U(1 << 53)
    if text[at] | 32 == E:
        downward = text[at + ONE] == MINUS
        start = at + ONE + U(downward | (text[at + ONE] == PLUS))
        at, exponent = _digits(text, start, NONE)
        power += -np.int64(exponent) if downward else np.int64(exponent)
        exact = exact and NONE < at - start < TEN
    if not (exact and -22 <= power <= 22 and _ends_token(text[at])):
        return _token_end(text, at), 0.0, False
    value = sign * np.int64(whole)
    if power < 0:
        return at, value / POWERS_OF_TEN[U(-power)], True
    return at, value * POWERS_OF_TEN[U(power)], True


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

    They need room for a value per colon, a row per line feed, and a copy of the text. Returns the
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
            label_bytes = _copy_line(text, at, end, labels, label_bytes)
            at = _past_blanks(text, end)
            if text[at] == Q and _is_qid(text, at):
                at = _past_blanks(text, _token_end(text, at))
            previous = -1
            while not _ends_token(text[at]):
                colon, number = _digits(text, at, NONE)
                if text[colon] != COLON or colon - at - ONE > U(18) or number > U(max_index):
                    return np.int64(at), 0, 0, 0, 0, 0, False
                index = np.int64(number)
                in_order &= index > previous
                previous, width = index, max(width, index + 1)
                end, value, exact = _number(text, colon + ONE)
                if copy_all or not exact:
                    hard_bytes = _copy_line(text, colon + ONE, end, hard, hard_bytes)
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
    return -1, rows, np.int64(label_bytes), np.int64(hard_bytes), hard_count, width, in_order


@inlined
def _is_qid(text: np.ndarray, at: U) -> bool:
    return text[at + ONE] == ord("i") and text[at + U(2)] == ord("d") and text[at + U(3)] == COLON
