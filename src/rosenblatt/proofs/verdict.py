"""The answer to "is it separable?", with its certificate."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.exact.decimals import format_exact, format_short
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.language import say
from rosenblatt.proofs.certificate import (
    Lines,
    WeightsField,
    are_positions,
    brief,
    json_label,
    name_rows,
    ratio_text,
    read_fractions,
    with_chance,
)
from rosenblatt.proofs.problem import Plane
from rosenblatt.proofs.question import read_classes
from rosenblatt.proofs.verify import balances, separates
from rosenblatt.proofs.witness import SOLVED_AT_ONCE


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
    chance : float or None
        Cover's share of the labellings of these rows that are separable. Near 1, being separable
        says nothing about the labels.
    """

    separable: bool
    w: tuple[Fraction, ...] | None = None
    b: Fraction | None = None
    rows: tuple[int, ...] | None = None
    weights: WeightsField = WeightsField()  # noqa: RUF009
    identical: bool = False
    positive: Any = None
    fit_intercept: bool = True
    chance: float | None = None

    def __bool__(self) -> bool:
        return self.separable

    @property
    def planes(self) -> list[Plane]:
        """A score for each class, the negative one first, if separable."""
        if self.w is None or self.b is None:
            return []
        return [Plane.zero(len(self.w)), Plane(self.w, self.b)]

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
            plane = read_fractions(self.w, matrix.shape[1]), read_fractions([self.b], 1)
            if not all(plane) or (self.b != 0 and not self.fit_intercept):
                return False
            return separates(matrix, signs, plane[0], plane[1][0])
        rows = [] if self.rows is None else list(self.rows)
        weights = read_fractions(self.weights, len(rows))
        if not (weights and are_positions(rows, len(codes))):
            return False
        return balances(matrix, signs, np.array(rows, int), weights, self.fit_intercept)

    def headline(self, lines: Lines = None, unit: str = "line") -> str:
        if self.separable and self.fit_intercept:
            return say("Separable: a hyperplane puts every row strictly on its own side.")
        if self.separable:
            return say(
                "Separable: a hyperplane through the origin puts every row strictly on its "
                "own side."
            )
        rows = name_rows(self.rows or (), lines, unit)
        if self.identical:
            return say("Not separable: {rows} are identical but have different labels.", rows=rows)
        if self.fit_intercept:
            return say(
                "Not separable: {rows} give a point inside both classes' convex hulls.", rows=rows
            )
        if len(self.rows or ()) == 1:
            return say("Not separable through the origin: {row} is the origin itself.", row=rows)
        return say(
            "Not separable through the origin: {rows}, signed by class and weighted, sum to zero.",
            rows=rows,
        )

    def explain(self, lines: Lines = None, unit: str = "line") -> str:
        """The verdict in plain words. `lines` gives each row's line number in its file."""
        return with_chance(self.headline(lines, unit), self.separable, self.chance)

    def to_dict(self) -> dict[str, Any]:
        """The certificate for JSON. Each exact number is text that `Fraction` reads."""
        record = {
            "separable": self.separable,
            "positive": json_label(self.positive),
            "fit_intercept": self.fit_intercept,
            "chance": self.chance,
        }
        if self.w is not None and self.b is not None:
            return record | {"w": list(map(format_exact, self.w)), "b": format_exact(self.b)}
        return record | {
            "rows": list(self.rows or ()),
            "weights": list(map(ratio_text, self.weights or ())),
            "identical": self.identical,
        }

    def __repr__(self) -> str:
        if self.separable:
            proof = f"w={brief(self.w or ())}, b={format_short(self.b or 0)}"
        elif len(self.rows or ()) > SOLVED_AT_ONCE:
            proof = f"rows={brief(self.rows or ())}, weights=(...)"
        else:
            proof = f"rows={brief(self.rows or ())}, weights={brief(self.weights or ())}"
        return f"Verdict(separable={self.separable}, {proof})"
