"""Checking what users pass as X, y and weights, and making it exact."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact
from rosenblatt.exact.exact_matrix import as_array, frame_columns, is_scalar, read_matrix
from rosenblatt.exact.integer_rows import read_ratios
from rosenblatt.language import say
from rosenblatt.textbook.exact_array import ExactArray

MAX_VALUES = 2_000_000
_MAX_BITS = 1_000_000_000  # All of X, written over one denominator.


def exact_matrix(X: Any, width: int | None = None) -> ExactArray:
    """X as exact rows. A flat list is one feature, unless rows are known to have more."""
    if shape := getattr(X, "shape", None):
        check_size(shape)
    values = X if hasattr(X, "columns") else as_array(X, "X")
    if len(values.shape) == 1 and len(values):
        values = values[:, None] if width in (None, 1) else values[None, :]
    check_size(values.shape)
    matrix = read_matrix(values)
    if width is not None and matrix.shape[1] != width:
        raise InputError(f"X has {matrix.shape[1]} features, but the weights have {width}.")
    numbers = as_array(matrix.numbers(np.arange(matrix.shape[0])), "X")
    tops, which, bottoms = read_ratios(numbers.ravel())
    room, common = min(_MAX_BITS // len(tops), 20_000) - abs(tops).max().bit_length(), 1
    for bottom in bottoms:
        common = math.lcm(common, bottom)
        if common.bit_length() > room:
            raise InputError(say("X needs too many digits for an exact trace. Round its values."))
    return ExactArray((tops * (common // bottoms)[which]).reshape(matrix.shape), common)


def check_size(shape: Sequence[int]) -> None:
    if math.prod(shape) > MAX_VALUES:
        raise InputError(
            say(
                "The data has {shape} values, and an exact trace takes at most {most:,}. "
                "Take fewer rows, or train a model instead.",
                shape=" × ".join(f"{size:,}" for size in shape),
                most=MAX_VALUES,
            )
        )


def exact_vector(values: Any, width: int, name: str) -> list[Fraction]:
    """One exact weight a feature."""
    given = as_array([values] if is_scalar(values) else values, name).ravel()
    if len(given) != width:
        raise InputError(
            say(
                "{name} needs one value a feature, so {width}, but has {n}.",
                name=name,
                width=width,
                n=len(given),
            )
        )
    return [exact(value, f"{name}[{index}]") for index, value in enumerate(given)]


def whole_number(value: Any, name: str) -> int:
    if (number := exact(value, name)) < 0 or number.denominator != 1:
        raise InputError(
            say("{name} must be a whole number from 0 up, but is {value}.", name=name, value=value)
        )
    return int(number)


def column_names(table: Any, given: Sequence[str] | None, width: int, letter: str) -> list[str]:
    """The names given, or a data frame's, or else x1, x2, …"""
    if given is None:
        found = list(getattr(table, "columns", ()))
        named = found and all(isinstance(name, str) for name in found)
        return found if named else [f"{letter}{index + 1}" for index in range(width)]
    if len(given) != width:
        raise InputError(f"There are {len(given)} names for {width} columns.")
    return list(map(str, given))


def target_columns(y: Any, rows: int) -> list[Any]:
    """One column of labels for each unit."""
    if not (columns := frame_columns(y)):
        if (table := as_array(y, "y")).ndim > 2:
            raise InputError(f"y should have one or two dimensions, but has shape {table.shape}.")
        columns = list(table.T) if table.ndim == 2 else [table]
    if not columns or len(columns[0]) != rows:
        raise InputError(f"X has {rows} rows, but y has {len(columns[0]) if columns else 0}.")
    return columns
