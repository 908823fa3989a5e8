"""Exact numbers. A number means the decimal that it prints as, so 0.1 is one tenth."""

import numbers
import sys
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, InvalidOperation
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.language import say

MAX_DIGITS = 1000  # Doubles need 324. Without a limit, "1e999999999" would fill the memory.


def exact(value: Any, name: str = "The value") -> Fraction:
    """The fraction that a float, float32, int, Decimal, Fraction or text stands for.

    >>> exact(0.1), exact(np.float32(0.1)), exact("1/3")
    (Fraction(1, 10), Fraction(1, 10), Fraction(1, 3))
    """
    return Fraction(*exact_ratio(value, name))


def exact_ratio(value: Any, name: str = "The value") -> tuple[int, int]:
    """`exact(value)` as a numerator and denominator in lowest terms, which is quicker."""
    if not isinstance(value, float | str):
        if isinstance(value, numbers.Rational):
            return int(value.numerator), int(value.denominator)
        if isinstance(value, np.bool_):
            return int(value), 1
    text = str(value).replace("−", "-")
    try:
        if "/" in text:
            return Fraction(text).as_integer_ratio()
        number = Decimal(text)
    except (InvalidOperation, ValueError, ZeroDivisionError):
        raise InputError(
            say("{name} is {text}, which is not a number.", name=name, text=repr(text[:40]))
        ) from None
    if not number.is_finite():
        raise InputError(f"{name} is {'NaN' if number.is_nan() else 'infinite'}.")
    if abs(number.adjusted()) > MAX_DIGITS or len(text) > MAX_DIGITS:
        raise InputError(f"{name} has more than {MAX_DIGITS:,} digits when written out.")
    return number.as_integer_ratio()


def format_exact(value: Fraction | int) -> str:
    """Text that loses nothing: `-3`, `0.25`, `1e-200`, or `1/3` where no decimal ends."""
    numerator, denominator = value.numerator, value.denominator
    if denominator == 1 and abs(numerator) < 10**21:
        return str(numerator)
    twos = (denominator & -denominator).bit_length() - 1
    fives = round((denominator >> twos).bit_length() / 2.321928094887362 - 0.2)  # log2(5)
    if 5**fives << twos != denominator:
        return f"{Decimal(numerator)}/{Decimal(denominator)}"  # `str` refuses very long integers.
    places = max(twos, fives)
    digits = numerator * 5 ** (places - fives) << (places - twos)
    context = _context(digits.bit_length() // 3 + 1)
    return _write(context.normalize(context.scaleb(digits, -places)))


def format_short(value: Fraction | int, digits: int = 10) -> str:
    """Exact text if that is short; otherwise rounded to `digits` figures and marked with `≈`."""
    context = _context(digits)
    rounded = context.normalize(context.divide(value.numerator, value.denominator))
    if rounded.as_integer_ratio() == (value.numerator, value.denominator):
        return _write(rounded)
    whole = format_exact(value)
    return whole if len(whole) <= digits + 3 else "≈" + _write(rounded)


def format_brief(value: Fraction | int) -> str:
    """For a screen: up to ten figures if that is exact, and otherwise six."""
    return format_short(value, 6) if (text := format_short(value))[0] == "≈" else text


def nearest_float(value: Fraction | int) -> float:
    """`float(value)`, or the largest double of that sign where it would overflow."""
    try:
        return float(value)
    except OverflowError:
        return sys.float_info.max if value > 0 else -sys.float_info.max


def _context(digits: int) -> Context:
    return Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)


def _write(number: Decimal) -> str:
    return f"{number:f}" if -7 <= number.adjusted() < 21 else f"{number:e}"
