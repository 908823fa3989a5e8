"""Decimal text to correctly rounded doubles: the steps that the file parsers share.

A number is converted here only when the result is provably the nearest double. The parsers copy
out the text of any other, about one long number in a thousand, for Polars to read.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from rosenblatt.compiled.compiling import called, inlined

# Unsigned positions spare Numba's check for negative indices.
U = np.uint64
Signed: Any = np.int64
NONE, ONE, TEN = U(0), U(1), U(10)
NEWLINE, SPACE, PLUS, MINUS, POINT, ZERO, E = b"\n +-.0e"

_MAX_POWER = 250
_SIGNS = np.array([1.0, -1.0])
_EXACT_TENS = np.array([float(10**power) for power in range(23)])
_TWOS = np.ldexp(1.0, np.arange(-1000, 1001))


def _leading_bits(power: int) -> tuple[int, int]:
    """The 64-bit `bits` and the `shift` for which bits ≤ 10**power / 2**shift < bits + 1."""
    scaled = (10 ** max(power, 0) << 1000) // 10 ** max(-power, 0)
    spare = scaled.bit_length() - 64
    return scaled >> spare, spare - 1000


_TENS = [_leading_bits(power) for power in range(-_MAX_POWER, _MAX_POWER + 1)]
_TEN_BITS = np.array([bits for bits, _ in _TENS], np.uint64)
_TEN_SHIFTS = np.array([shift for _, shift in _TENS], np.int64)


@inlined
def read_digits(text: np.ndarray, at: U, number: U) -> tuple[U, U]:
    """Append the digits at `at` to `number`, which wraps round after 19 of them."""
    digit = U(text[at]) - U(ZERO)
    while digit < TEN:
        number = number * TEN + digit
        at += ONE
        digit = U(text[at]) - U(ZERO)
    return at, number


@inlined
def copy_cell(text: np.ndarray, start: U, end: U, out: np.ndarray, used: U, ending: int) -> U:
    for at in range(start, end):
        out[used] = text[U(at)]
        used += ONE
    out[used] = ending
    return used + ONE


@inlined
def read_number(text: np.ndarray, at: U, point: int) -> tuple[U, float]:
    """Where the number at `at` ends, and its value, or NaN if that is in any doubt."""
    sign = _SIGNS[U(text[at] == MINUS)]
    first = at + U((text[at] == MINUS) | (text[at] == PLUS))
    at, whole = read_digits(text, first, NONE)
    length, power = Signed(at - first), 0
    if text[at] == point:
        start = at + ONE
        at, whole = read_digits(text, start, whole)
        power = -Signed(at - start)
        length -= power
    if text[at] | 32 == E:
        downward = text[at + ONE] == MINUS
        start = at + ONE + U(downward | (text[at + ONE] == PLUS))
        at, exponent = read_digits(text, start, NONE)
        power += -Signed(exponent) if downward else Signed(exponent)
        length *= NONE < at - start < TEN
    if not 0 < length <= 19:
        while text[first] == ZERO or text[first] == point:
            length -= text[first] == ZERO
            first += ONE
        if not 0 < length <= 19:
            return at, np.nan
    if whole > U(1 << 53) or not -22 <= power <= 22:
        return at, sign * _nearest(whole, power)
    # Both are doubles, so one operation rounds correctly (Clinger, 1990).
    if power < 0:
        return at, sign * Signed(whole) / _EXACT_TENS[U(-power)]
    return at, sign * Signed(whole) * _EXACT_TENS[U(power)]


@called
def _nearest(whole: U, power: int) -> float:
    """The double nearest whole × 10**power, from the top of a 128-bit product, or NaN.

    This is the first step of the Eisel-Lemire method. The true product lies in [top, top + 2),
    which settles the rounding unless a point halfway between two doubles lies there too.
    """
    if whole == NONE or not -_MAX_POWER <= power <= _MAX_POWER:
        return np.nan
    zeros = U(leading_zeros(whole))  # type: ignore[call-arg]
    top = _high_product(whole << zeros, _TEN_BITS[U(power + _MAX_POWER)])
    spare = TEN + (top >> U(63))
    half = ONE << (spare - ONE)
    rest = top & (half + half - ONE)
    if rest == half or rest + ONE == half:
        return np.nan
    shift = _TEN_SHIFTS[U(power + _MAX_POWER)] + 64 + Signed(spare) - Signed(zeros)
    return Signed((top >> spare) + U(rest > half)) * _TWOS[U(shift + 1000)]


@inlined
def _high_product(a: U, b: U) -> U:
    """The top 64 bits of a × b."""
    bits, low = U(32), U(0xFFFFFFFF)
    middle = (a >> bits) * (b & low) + ((a & low) * (b & low) >> bits)
    carry = (a & low) * (b >> bits) + (middle & low)
    return (a >> bits) * (b >> bits) + (middle >> bits) + (carry >> bits)
