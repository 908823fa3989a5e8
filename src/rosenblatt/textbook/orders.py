"""The ways to choose the next row from the current mistakes, which come in rising order."""

from fractions import Fraction
from random import Random
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import format_short
from rosenblatt.language import later, say

ORDERS = {
    "cyclic": later("rows in turn"),
    "first": later("lowest mistaken row first"),
    "random": later("a random mistake each time"),
    "shuffled": later("rows in turn, shuffled once"),
}


class First:
    """The lowest row."""

    # All that the next choice depends on besides the weights. None if no repeat can be foreseen.
    position: int | None = 0

    def __call__(self, mistakes: np.ndarray) -> int:
        return int(mistakes[0])


class Cyclic:
    """The next one round the cycle, carrying on from the last update."""

    def __init__(self, rows: int) -> None:
        self.rows, self.position = rows, 0

    def __call__(self, mistakes: np.ndarray) -> int:
        row = int(mistakes[mistakes.searchsorted(self.position) % len(mistakes)])
        self.position = (row + 1) % self.rows
        return row


class Shuffled(Cyclic):
    """The next one round a cycle that was shuffled once."""

    def __init__(self, rows: int, random: Random) -> None:
        super().__init__(rows)
        self.cycle = random.sample(range(rows), rows)
        self.places = np.argsort(self.cycle)

    def __call__(self, mistakes: np.ndarray) -> int:
        return self.cycle[super().__call__(np.sort(self.places[mistakes]))]


class Uniform:
    """Any of them, with equal chance."""

    position = None

    def __init__(self, random: Random) -> None:
        self.random = random

    def __call__(self, mistakes: np.ndarray) -> int:
        return int(mistakes[self.random.randrange(len(mistakes))])


class Listed:
    """The next row of the user's list."""

    position = None

    def __init__(self, rows: list[int]) -> None:
        self.rows, self._remaining = rows, iter(rows)

    def __call__(self, mistakes: np.ndarray) -> int:
        return next(self._remaining)


Order = First | Cyclic | Uniform | Listed


def make_order(order: Any, rows: int, random: Random) -> Order:
    if isinstance(order, str) or not np.iterable(order):
        match order:
            case "cyclic":
                return Cyclic(rows)
            case "first":
                return First()
            case "random":
                return Uniform(random)
            case "shuffled":
                return Shuffled(rows, random)
        raise InputError(
            say(
                "The order is {order}. Choose {orders} or a list of rows.",
                order=repr(order),
                orders=", ".join(ORDERS),
            )
        )
    listed = list(order)
    for row in listed:
        if isinstance(row, bool) or not isinstance(row, int | np.integer) or not 0 <= row < rows:
            raise InputError(f"The order lists {row}, but rows count from 0 to {rows - 1}.")
    return Listed(list(map(int, listed)))


class NoMistakeError(InputError):
    """A listed row is classified correctly when its turn comes."""

    def __init__(self, update: int, row: int, margin: Fraction, mistakes: list[int]) -> None:
        super().__init__(update, row, margin, mistakes)

    def __str__(self) -> str:
        return self.describe(first_row=0)

    def describe(self, first_row: int) -> str:
        update, row, margin, mistakes = self.args
        rows = ", ".join(str(mistake + first_row) for mistake in mistakes[:10])
        first = say(
            "Row {row} (counting from {first}) is not a mistake at update {update}: {reason}. ",
            row=row + first_row,
            first=first_row,
            update=update,
            reason=f"y(w·x + b) = {format_short(margin)}{' > 0' if margin else ''}",
        )
        if not mistakes:
            return first + say("No mistake is left, so the list should end before it.")
        rows += ", …" if len(mistakes) > 10 else say(".")
        return first + say("Mistaken rows at that point: {rows}", rows=rows)
