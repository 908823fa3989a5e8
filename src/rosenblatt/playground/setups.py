"""What the live page can ask for: points and settings, as they were typed."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Annotated, Literal

from msgspec import Meta, Struct

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact, format_exact
from rosenblatt.language import later, say

MAX_POINTS, MAX_FEATURES = 500, 20
_MAX_DIGITS = 40  # Before the point, and in the numbers' common denominator.
MAX_LETTERS = 1000
Text = Annotated[str, Meta(max_length=MAX_LETTERS)]


class TypedPoint(Struct, frozen=True, forbid_unknown_fields=True):
    x: tuple[Text, ...]
    y: int


class Setup(Struct, frozen=True, forbid_unknown_fields=True):
    """The arguments of `trace`. With the order "clicked", `clicked` lists the rows."""

    points: tuple[TypedPoint, ...]
    names: tuple[Text, ...] = ("x1", "x2")
    classes: tuple[Text, Text] | None = None
    form: Text = "primal"
    order: Text = "cyclic"
    clicked: tuple[int, ...] = ()
    notation: Text = "bias"
    max_updates: Literal["100", "1000", "10000"] = "1000"
    eta: Text = "1"
    seed: Text = "0"
    w0: Text = ""
    b0: Text = ""
    fit_intercept: bool = True
    strict: bool = False

    def exact_points(self) -> list[list[Fraction]]:
        check_play_size(len(self.points), len(self.names))
        rows = []
        for number, point in enumerate(self.points, start=1):
            if len(point.x) != len(self.names) or point.y not in (1, -1):
                form = ", ".join(self.names)
                raise InputError(
                    say("Point {n} should be {x}, and then +1 or −1.", n=number, x=form)
                )
            name = say("A value of point {n}", n=number)
            rows.append([exact(text, name) for text in point.x])
        check_digits(value for row in rows for value in row)
        return rows


def check_play_size(points: int, features: int) -> None:
    if points > MAX_POINTS or features > MAX_FEATURES:
        raise InputError(
            say(
                "The live page takes up to {most} points of {widest} features, but there are "
                "{points:,} of {features:,}. For more, use `rosenblatt trace --html`.",
                most=MAX_POINTS,
                widest=MAX_FEATURES,
                points=points,
                features=features,
            )
        )


def check_digits(values: Iterable[Fraction]) -> None:
    """Exact arithmetic slows as its numbers lengthen, so this is what bounds a request's time."""
    common = 1
    for value in values:
        common = math.lcm(common, value.denominator)
        if max(common, abs(value.numerator) // value.denominator) > 10**_MAX_DIGITS:
            raise InputError(
                say(
                    "The live page takes up to {n} digits on each side of the point.", n=_MAX_DIGITS
                )
            )


def typed_points(X: Iterable[Iterable[object]], signs: Iterable[int]) -> tuple[TypedPoint, ...]:
    return tuple(
        TypedPoint(tuple(format_exact(exact(value)) for value in row), int(sign))
        for row, sign in zip(X, signs, strict=True)
    )


def _gate(signs: Sequence[int]) -> Setup:
    return Setup(typed_points([(0, 0), (0, 1), (1, 0), (1, 1)], signs))


_THIN = [(0, 1.2), (1, 2.1), (3, 4.2), (1, 3), (0, 0.8), (2, 2.9), (3, 3.8), (2, 1.5)]
PRESETS = {
    later("Three points"): Setup(typed_points([(3, 3), (4, 3), (1, 1)], [1, 1, -1])),
    later("AND"): _gate([-1, -1, -1, 1]),
    later("OR"): _gate([-1, 1, 1, 1]),
    later("NAND"): _gate([1, 1, 1, -1]),
    later("NOR"): _gate([1, -1, -1, -1]),
    later("NOT"): Setup(typed_points([[0], [1]], [1, -1]), names=("x1",)),
    later("XOR"): _gate([-1, 1, 1, -1]),
    later("A thin margin"): Setup(typed_points(_THIN, [1] * 4 + [-1] * 4)),
    later("No points"): Setup(()),
}
