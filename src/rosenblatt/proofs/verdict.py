"""The answer to "is it separable?", with its certificate."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact, format_exact, format_short
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.proofs.question import read_classes
from rosenblatt.proofs.verify import balances, separates

_SHOWN = 8


@dataclass(repr=False)
class Verdict:
    """Whether a hyperplane separates two classes, and the proof. It is true if one does.

    Attributes
    ----------
    separable : bool
    w, b : tuple of Fraction and Fraction, or None
        If separable, w·x + b is above 0 for each row labelled `positive`, and below 0 for the rest.
    rows, weights : tuples of int and of Fraction, or None
        If not, rows counted from 0, and positive weights that sum to 1 within each class and give
        both classes the same weighted mean. Without an intercept the weights sum to 1 in all, and
        the two classes have the same weighted sum.
    identical : bool
        Whether the witness is two equal rows with different labels.
    positive
        The larger label, or the class that stands against the rest.
    """

    separable: bool
    w: tuple[Fraction, ...] | None = None
    b: Fraction | None = None
    rows: tuple[int, ...] | None = None
    weights: tuple[Fraction, ...] | None = None
    identical: bool = False
    positive: Any = None
    fit_intercept: bool = True

    def __bool__(self) -> bool:
        return self.separable

    def verify(self, X: Any, y: Any) -> bool:
        """Whether the certificate proves this verdict for X and y. No search is run."""
        return self.holds(*read_classes(X, y))

    def holds(self, matrix: ExactMatrix, labels: list[Any], codes: np.ndarray) -> bool:
        """`verify`, for data that has been read already."""
        if self.positive not in labels and len(labels) > 2:
            return False
        code = labels.index(self.positive) if self.positive in labels else 1
        signs = np.where(codes == code, 1.0, -1.0)
        if self.separable:
            plane = _fractions(self.w, matrix.shape[1]), _fractions([self.b], 1)
            if not all(plane) or (self.b != 0 and not self.fit_intercept):
                return False
            return separates(matrix, signs, plane[0], plane[1][0])
        rows = [] if self.rows is None else list(self.rows)
        weights = _fractions(self.weights, len(rows))
        real = all(isinstance(row, numbers.Integral) and 0 <= row < len(codes) for row in rows)
        if not (weights and real):
            return False
        return balances(matrix, signs, np.array(rows, int), weights, self.fit_intercept)

    def explain(self, lines: Sequence[int] | np.ndarray | None = None, unit: str = "line") -> str:
        """The verdict in plain words. `lines` gives each row's line number in its file."""
        through = "" if self.fit_intercept else " through the origin"
        if self.separable:
            return f"Separable: a hyperplane{through} puts every row strictly on its own side."
        places = [str(row if lines is None else lines[row]) for row in self.rows or ()]
        unit = "row" if lines is None else unit
        if len(places) == 1:
            return f"Not separable{through}: {unit} {places[0]} is the origin itself."
        if len(places) > _SHOWN + 1:
            places[_SHOWN:] = [f"{len(places) - _SHOWN:,} more"]
        named = f"{unit}s {', '.join(places[:-1])} and {places[-1]}"
        if self.identical:
            return f"Not separable: {named} are identical but have different labels."
        if self.fit_intercept:
            return f"Not separable: {named} give a point inside both classes' convex hulls."
        return f"Not separable{through}: {named}, signed by class and weighted, sum to zero."

    def to_dict(self) -> dict[str, Any]:
        """The certificate for JSON. Each exact number is text that `Fraction` reads."""
        plain = isinstance(self.positive, str | int | float)
        record = {
            "separable": self.separable,
            "positive": self.positive if plain else str(self.positive),
            "fit_intercept": self.fit_intercept,
        }
        if self.w is not None and self.b is not None:
            return record | {"w": list(map(format_exact, self.w)), "b": format_exact(self.b)}
        return record | {
            "rows": list(self.rows or ()),
            "weights": list(map(_ratio_text, self.weights or ())),
            "identical": self.identical,
        }

    def __repr__(self) -> str:
        if self.separable:
            proof = f"w={_brief(self.w or ())}, b={format_short(self.b or 0)}"
        else:
            proof = f"rows={_brief(self.rows or ())}, weights={_brief(self.weights or ())}"
        return f"Verdict(separable={self.separable}, {proof})"


class Verdicts(dict[Any, Verdict]):
    """A verdict for each class against the rest, by label. It is true if all are separable."""

    @property
    def separable(self) -> bool:
        return all(self.values())

    def __bool__(self) -> bool:
        return self.separable

    def verify(self, X: Any, y: Any) -> bool:
        """Whether every class has a verdict, and every certificate holds."""
        matrix, labels, codes = read_classes(X, y)
        return self.keys() == set(labels) and all(
            verdict.positive == label and verdict.holds(matrix, labels, codes)
            for label, verdict in self.items()
        )


def _fractions(values: Any, length: int) -> list[Fraction]:
    """The values as fractions, or none unless there are `length` numbers."""
    try:
        read = [value if _is_plain(value) else exact(value) for value in values]
    except (InputError, TypeError):
        return []
    return read if len(read) == length else []


def _is_plain(value: Any) -> bool:
    """A Fraction may hold NumPy integers, which overflow."""
    return type(value) is Fraction and type(value.numerator) is type(value.denominator) is int


def _ratio_text(value: Fraction) -> str:
    # `str` refuses integers of more than 4,300 digits, and is slow on them.
    return f"{fmpz(value.numerator)}/{fmpz(value.denominator)}".removesuffix("/1")


def _brief(values: Sequence[Fraction | int]) -> str:
    shown = [format_short(value, 6) for value in values[:_SHOWN]]
    return f"({', '.join(shown + ['...'] * (len(values) > _SHOWN))})"
