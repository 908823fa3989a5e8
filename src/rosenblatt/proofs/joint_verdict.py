"""The answer for more than two classes, with its certificate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.exact.decimals import format_exact
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.language import say
from rosenblatt.proofs.certificate import (
    Lines,
    WeightsField,
    WitnessWeights,
    are_positions,
    brief,
    json_label,
    name_rows,
    ratio_text,
    read_fractions,
    with_chance,
)
from rosenblatt.proofs.problem import Plane
from rosenblatt.proofs.question import Question, read_classes
from rosenblatt.proofs.verdict import Verdict
from rosenblatt.proofs.verify import balances_jointly, outscored


@dataclass(repr=False)
class JointVerdict:
    """Whether a linear score for each class can put each row's own class first.

    Attributes
    ----------
    separable : bool
    classes : tuple of labels
    w, b : a tuple of Fractions, and a Fraction, for each class; or None
        If separable, w[k]·x + b[k] is strictly greatest at each row's own class k.
    rows, rivals, weights : tuples of int, of labels and of Fraction; or None
        If not, rows counted from 0, another class for each, and positive weights that sum to 1.
        Add weight·(x, 1) to each row's own class and take it from its rival: every class gets 0.
    chance : float or None
        Cover's share of two-class labellings of these rows that are separable.
    """

    separable: bool
    classes: tuple[Any, ...]
    w: tuple[tuple[Fraction, ...], ...] | None = None
    b: tuple[Fraction, ...] | None = None
    rows: tuple[int, ...] | None = None
    rivals: tuple[Any, ...] | None = None
    weights: WeightsField = WeightsField()  # noqa: RUF009
    fit_intercept: bool = True
    chance: float | None = None

    @classmethod
    def separating(cls, question: Question, planes: Sequence[Plane]) -> "JointVerdict":
        w, b = zip(*planes, strict=True)
        return cls(True, tuple(question.labels), w, b, fit_intercept=question.intercept)

    @classmethod
    def refuting(
        cls, question: Question, rows: np.ndarray, rivals: np.ndarray, weights: WitnessWeights
    ) -> "JointVerdict":
        labels = tuple(question.labels)
        named = tuple(labels[code] for code in rivals)
        return cls(
            False, labels, None, None, tuple(rows.tolist()), named, weights, question.intercept
        )

    def __bool__(self) -> bool:
        return self.separable

    @property
    def planes(self) -> list[Plane]:
        """Each class's score, if separable."""
        return list(map(Plane, self.w or (), self.b or ()))

    @property
    def entangled(self) -> list[Any]:
        """The classes that the witness is about."""
        rivals = set(self.rivals or ())
        return [label for label in self.classes if label in rivals]

    def verify(self, X: Any, y: Any) -> bool:
        """Whether the certificate proves this verdict for X and y. No search is run."""
        return self.holds(*read_classes(X, y))

    def holds(self, matrix: ExactMatrix, labels: list[Any], codes: np.ndarray) -> bool:
        """`verify`, for data that has been read already."""
        if list(self.classes) != labels:
            return False
        if self.separable:
            w = [tuple(read_fractions(row, matrix.shape[1])) for row in self.w or ()]
            b = read_fractions(self.b, len(labels))
            if not (b and len(w) == len(b) and all(w)) or (any(b) and not self.fit_intercept):
                return False
            return not outscored(matrix, codes, list(zip(w, b, strict=True))).any()
        rows, rivals = list(self.rows or ()), list(self.rivals or ())
        weights = read_fractions(self.weights, len(rows))
        known = len(rivals) == len(rows) and all(rival in labels for rival in rivals)
        if not (weights and known and are_positions(rows, len(codes))):
            return False
        others = np.array(list(map(labels.index, rivals)))
        return balances_jointly(matrix, codes, np.array(rows), others, weights, self.fit_intercept)

    def headline(self, lines: Lines = None, unit: str = "line") -> str:
        if self.separable and self.fit_intercept:
            return say(
                "Separable: a linear score for each class puts every row's own class "
                "strictly first."
            )
        if self.separable:
            return say(
                "Separable: a linear score for each class, with no intercept, puts every row's own "
                "class strictly first."
            )
        rows = name_rows(dict.fromkeys(self.rows or ()), lines, unit)
        if not self.fit_intercept:
            return say(
                "Not separable through the origin: any scores go wrong on {rows}.", rows=rows
            )
        if len(pair := self.entangled) > 2:
            return say("Not separable: no linear scores are right on all of {rows}.", rows=rows)
        if len(self.rows or ()) == 2:
            return say("Not separable: {rows} are identical but have different labels.", rows=rows)
        return say(
            "Not separable: {rows} give a point inside the convex hulls of both {a} and {b}.",
            rows=rows,
            a=pair[0],
            b=pair[1],
        )

    def explain(self, lines: Lines = None, unit: str = "line") -> str:
        """The verdict in plain words. `lines` gives each row's line number in its file."""
        return with_chance(self.headline(lines, unit), self.separable, self.chance)

    def to_dict(self) -> dict[str, Any]:
        """The certificate for JSON. Each exact number is text that `Fraction` reads."""
        record = {
            "separable": self.separable,
            "classes": list(map(json_label, self.classes)),
            "fit_intercept": self.fit_intercept,
            "chance": self.chance,
        }
        if self.w is not None and self.b is not None:
            w = [list(map(format_exact, row)) for row in self.w]
            return record | {"w": w, "b": list(map(format_exact, self.b))}
        return record | {
            "rows": list(self.rows or ()),
            "rivals": list(map(json_label, self.rivals or ())),
            "weights": list(map(ratio_text, self.weights or ())),
        }

    def __repr__(self) -> str:
        proof = f"b={brief(self.b or ())}" if self.separable else f"rows={brief(self.rows or ())}"
        return f"JointVerdict(separable={self.separable}, {len(self.classes):,} classes, {proof})"


class Verdicts(dict[Any, Verdict]):
    """The `joint` verdict, and by label each class's verdict against the rest.

    It is true if the classes are jointly separable, which is when a perceptron converges.
    """

    def __init__(self, joint: JointVerdict, by_label: Iterable[tuple[Any, Verdict]]) -> None:
        super().__init__(by_label)
        self.joint = joint

    @property
    def separable(self) -> bool:
        return self.joint.separable

    @property
    def chance(self) -> float | None:
        return self.joint.chance

    def __bool__(self) -> bool:
        return self.separable

    def verify(self, X: Any, y: Any) -> bool:
        """Whether the joint certificate holds, and every class has one that holds."""
        matrix, labels, codes = read_classes(X, y)
        return (
            self.keys() == set(labels)
            and all(verdict.positive == label for label, verdict in self.items())
            and all(verdict.holds(matrix, labels, codes) for verdict in self.values())
            and self.joint.holds(matrix, labels, codes)
        )

    def explain(self, lines: Lines = None, unit: str = "line") -> str:
        return self.joint.explain(lines, unit)

    def to_dict(self) -> dict[str, Any]:
        return {
            "separable": self.separable,
            "chance": self.chance,
            "joint": self.joint.to_dict(),
            "verdicts": [verdict.to_dict() for verdict in self.values()],
        }

    def __repr__(self) -> str:
        apart = {label: verdict.separable for label, verdict in self.items()}
        return f"Verdicts(separable={self.separable}, from the rest: {apart})"
