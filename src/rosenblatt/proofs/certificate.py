"""What every kind of verdict shares: its exact numbers, and how they are read and written."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact, format_short
from rosenblatt.language import say
from rosenblatt.phrases import listed

EXPECTED_FROM = 0.5  # The chance from which separability is no news.
_SHOWN = 8

Lines = Sequence[int] | np.ndarray | None
WitnessWeights = tuple[Fraction, ...] | Callable[[], tuple[Fraction, ...]]


class WeightsField:
    """A witness's weights. Long ones are given as a function, and worked out when first read."""

    def __get__(self, verdict: object, kind: type | None = None) -> tuple[Fraction, ...] | None:
        if verdict is None:
            return None  # The field's default.
        if callable(weights := vars(verdict)["weights"]):
            weights = vars(verdict)["weights"] = weights()
        return weights

    def __set__(self, verdict: object, weights: WitnessWeights | None) -> None:
        vars(verdict)["weights"] = weights


def read_fractions(values: Any, length: int) -> list[Fraction]:
    """The values as fractions, or none unless there are `length` numbers."""
    try:
        read = [value if _is_plain(value) else exact(value) for value in values]
    except (InputError, TypeError):
        return []
    return read if len(read) == length else []


def are_positions(values: Iterable[object], count: int) -> bool:
    return all(isinstance(value, numbers.Integral) and 0 <= int(value) < count for value in values)


def _is_plain(value: Any) -> bool:
    """A Fraction may hold NumPy integers, which overflow."""
    return type(value) is Fraction and type(value.numerator) is type(value.denominator) is int


def ratio_text(value: Fraction) -> str:
    # `str` refuses integers of more than 4,300 digits, and is slow on them.
    return f"{fmpz(value.numerator)}/{fmpz(value.denominator)}".removesuffix("/1")


def json_label(label: object) -> str | int | float:
    return label if isinstance(label, str | int | float) else str(label)


def brief(values: Sequence[Fraction | int]) -> str:
    shown = [format_short(value, 6) for value in values[:_SHOWN]]
    return f"({', '.join(shown + ['...'] * (len(values) > _SHOWN))})"


def name_rows(
    rows: Iterable[int], lines: Lines = None, unit: str = "line", most: int = _SHOWN
) -> str:
    """Such as "lines 2, 3 and 5". `lines` gives each row's number in its file."""
    *first, last = places = [str(row if lines is None else lines[row]) for row in rows]
    in_file = lines is not None and unit == "line"
    if not first:
        return say("line {n}", n=last) if in_file else say("row {n}", n=last)
    if len(first) > most:
        fields = {"places": ", ".join(places[:most]), "n": len(places) - most}
        if in_file:
            return say("lines {places} and {n:,} more", **fields)
        return say("rows {places} and {n:,} more", **fields)
    fields = {"places": listed(first, most, str), "last": last}
    if in_file:
        return say("lines {places} and {last}", **fields)
    return say("rows {places} and {last}", **fields)


def with_chance(headline: str, separable: bool, chance: float | None) -> str:
    """A verdict's sentence, and a warning if random labels would have got the same one."""
    if not separable or chance is None or chance < EXPECTED_FROM:
        return headline
    return say(
        "{verdict} That was to be expected by chance: with so few rows for their dimensions, "
        "Cover's theorem makes {share} of random two-class labellings separable.",
        verdict=headline,
        share=percentage(chance),
    )


def percentage(share: float) -> str:
    return f"{100 * share:.3g}%"
