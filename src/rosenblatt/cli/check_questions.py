"""What `rosenblatt check` asks about a file."""

import math
import re
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.files.labelled import LabelledData
from rosenblatt.labels.signs import classes_of, find_label
from rosenblatt.phrases import count
from rosenblatt.proofs import Verdict
from rosenblatt.proofs.clock import Clock
from rosenblatt.proofs.problem import Problem
from rosenblatt.proofs.search import Search
from rosenblatt.proofs.side_figures import Theory, work_out_theory

_LISTED_COLUMNS = 100_000
_READ_CELLS = 1_000_000
_LABEL_SET = re.compile(r"[0-9]+(,[0-9]+)*")  # LIBSVM's way to give a row several labels.


@dataclass
class Question:
    """One class against another, or against the rest."""

    label: Any
    is_positive: np.ndarray
    names: tuple[str, str]  # Negative, then positive.
    verdict: Verdict = field(init=False)
    theory: Theory = field(default_factory=Theory)


class Checked:
    def __init__(self, data: LabelledData, positive: str | None, intercept: bool) -> None:
        self.data, self.intercept = data, intercept
        self.matrix, self.features = _matrix(data)
        self.questions, classes = _questions(data, positive)
        sizes = count(len(data), "row"), count(data.X.shape[1], "feature")
        self.summary = f"{data.file}: {', '.join(sizes)}, {classes:,} classes"

    def decide(self, seconds: float) -> None:
        with Clock("Checking", seconds) as clock:
            search = Search(self.matrix, self.intercept, clock)
            for question in self.questions:
                question.verdict = search.decide(question.is_positive, question.label)

    def add_theory(self, question: Question, seconds: float) -> float:
        """Work out the margin and bounds, and return the time that took."""
        start = time.monotonic()
        with Clock("Finding the margin", seconds) as clock:
            signs = 2.0 * question.is_positive - 1
            question.theory = work_out_theory(Problem(self.matrix, signs, self.intercept, clock))
        return time.monotonic() - start

    def panels(self) -> list[Any]:
        from rosenblatt.plots.proof import Panel

        floats = self.matrix.floats
        return [
            Panel(floats, q.is_positive, q.names, self.features, q.verdict, q.theory.best)
            for q in self.questions
        ]

    def to_dict(self) -> dict[str, Any]:
        records = []
        for question in self.questions:
            verdict = question.verdict
            lines = {"lines": self.data.lines[list(verdict.rows or ())].tolist()}
            records.append(verdict.to_dict() | (question.theory.to_dict() if verdict else lines))
        if len(records) == 1:
            return records[0] | {"features": self.features}
        separable = all(record["separable"] for record in records)
        return {"separable": separable, "verdicts": records, "features": self.features}


def _questions(data: LabelledData, positive: str | None) -> tuple[list[Question], int]:
    """The questions to ask, and the number of classes."""
    labels, codes = classes_of(data.y)
    members = np.eye(len(labels), dtype=bool)
    multilabel = sparse.issparse(data.X) and all(_LABEL_SET.fullmatch(str(x)) for x in labels)
    if multilabel := multilabel and any("," in str(label) for label in labels):
        sets = [set(map(int, label.split(","))) for label in labels]
        labels = sorted(set().union(*sets))
        members = np.array([[label in each for each in sets] for label in labels])
    paired = len(labels) == 2 and not multilabel
    asked = [1] if paired else [k for k in range(len(labels)) if not members[k].all()]
    if positive is not None:
        asked = [find_label(positive, labels)]
    others = [str(label) for label in labels[::-1]] if paired else ["the rest"] * len(labels)
    questions = [Question(labels[k], members[k][codes], (others[k], str(labels[k]))) for k in asked]
    return questions, len(labels)


def _matrix(data: LabelledData) -> tuple[ExactMatrix, list[str]]:
    """The numbers as typed, and their names. Of very many columns, the empty ones are left out."""
    floats, kept = data.X, np.arange(min(data.X.shape[1], _LISTED_COLUMNS))
    if data.X.shape[1] > _LISTED_COLUMNS:
        kept = np.unique(floats.indices) if sparse.issparse(floats) else np.arange(floats.shape[1])
        floats = floats[:, kept]

    def as_typed(rows: np.ndarray) -> np.ndarray:
        pieces = np.array_split(rows, math.ceil(len(rows) / max(1, _READ_CELLS // len(kept))))
        return np.vstack([data.exact_rows(piece, kept) for piece in pieces])

    names = [data.feature_names[column] for column in kept.tolist()]
    return ExactMatrix(floats, as_typed if data.rounded else None), names
