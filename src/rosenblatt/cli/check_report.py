"""What `rosenblatt check` asks about a file, and how it words the answers."""

import math
import textwrap
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.engine.labels import encode_labels
from rosenblatt.errors import InputError
from rosenblatt.files.reading.labelled import LabelledData
from rosenblatt.proofs import Verdict, separability
from rosenblatt.proofs.clock import Clock
from rosenblatt.proofs.problem import Problem
from rosenblatt.proofs.table import Table
from rosenblatt.proofs.theory import Theory, work_out_theory
from rosenblatt.textbook.decimals import exact, format_short
from rosenblatt.textbook.notation import count, formula

MAX_CLASSES = 1000
_LISTED_COLUMNS = 100_000
_SHOWN_TERMS = 8
_SHOWN_ROWS = 12


@dataclass
class Question:
    """One class against another, or against the rest."""

    code: int
    names: tuple[str, str]  # Negative, then positive.
    verdict: Verdict = field(init=False)
    theory: Theory = field(default_factory=Theory)


class Checked:
    def __init__(self, data: LabelledData, positive: str | None, intercept: bool) -> None:
        self.data, self.intercept = data, intercept
        self.labels, self.codes = _classes(data)
        self.table, self.features = _table(data)
        names = list(map(str, self.labels))
        asked = [1] if len(names) == 2 else range(len(names))
        if positive is not None:
            asked = [_find_label(positive, self.labels)]
        self.questions = [
            Question(code, (names[1 - code] if len(names) == 2 else "the rest", names[code]))
            for code in asked
        ]
        sizes = count(len(data), "row"), count(data.X.shape[1], "feature")
        self.summary = f"{data.file}: {', '.join(sizes)}, {len(names):,} classes"

    def decide(self, seconds: float) -> None:
        several = len(self.questions) > 1
        y = self.codes if several else self.codes == self.questions[0].code
        answer = separability(self.table, y, fit_intercept=self.intercept, time_limit=seconds)
        for question in self.questions:
            question.verdict = answer[question.code] if several else answer
            question.verdict.positive = self.labels[question.code]

    def add_theory(self, question: Question, seconds: float) -> float:
        """Work out the margin and bounds, and return the time that took."""
        start = time.monotonic()
        with Clock("Finding the margin", seconds) as clock:
            signs = np.where(self.codes == question.code, 1.0, -1.0)
            question.theory = work_out_theory(Problem(self.table, signs, self.intercept, clock))
        return time.monotonic() - start

    def panels(self) -> list[Any]:
        from rosenblatt.plots.proof import Panel

        floats = self.table.floats
        return [
            Panel(floats, self.codes == q.code, q.names, self.features, q.verdict, q.theory.best)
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


def verdict_lines(checked: Checked, question: Question) -> list[str]:
    verdict, (negative, positive) = question.verdict, question.names
    data = checked.data
    lines = [f"{positive} (+) against {negative} (−)", verdict.explain(data.lines, data.unit)]
    if verdict.w is not None and verdict.b is not None:
        terms = sum(map(bool, verdict.w))
        whole = f"{count(terms, 'weight')}, which --json gives"
        if terms <= _SHOWN_TERMS:
            whole = formula(verdict.w, verdict.b, checked.features, "bias")
        return [*lines, _field("Separator", whole)]
    if not verdict.identical:
        lines += _witness_lines(checked, question)
    return [*lines, "The perceptron will never converge on these rows, however long it runs."]


def theory_lines(checked: Checked, question: Question) -> list[str]:
    theory, lines = question.theory, []
    if best := theory.best:
        places = checked.data.lines[best.support].tolist()
        support = f"{checked.data.unit}{'s' * (len(places) > 1)} {', '.join(map(str, places))}"
        support = support if len(places) <= _SHOWN_ROWS else count(len(places), "row")
        lines.append(_field("Best margin", f"{_down(best.margin)}, held by {support}"))
    if bound := theory.bound:
        parts = f"R = {_up(bound.radius)}, γ = {_down(bound.gamma)}"
        lines.append(_field("Mistake bound", f"{_updates(bound.bound)} ({parts})"))
        if scaled := theory.standardised:
            # Either bound may be past the largest double, though its parts are not.
            ratio = (bound.radius / scaled.radius) * (scaled.gamma / (bound.gamma or math.ulp(0)))
            change = _change(ratio * ratio) + ("" if theory.centred else " (scaled, not centred)")
            lines.append(_field("Standardised", f"{_updates(scaled.bound)}, {change}"))
    return lines


def _witness_lines(checked: Checked, question: Question) -> Iterator[str]:
    data, verdict = checked.data, question.verdict
    pairs = list(zip(verdict.rows or (), verdict.weights or (), strict=True))
    sides = [
        [(row, weight) for row, weight in pairs if (checked.codes[row] == question.code) == side]
        for side in (True, False)
    ]
    for sign, members in zip("+−", sides, strict=True):
        if len(pairs) <= _SHOWN_ROWS:
            terms = [f"{format_short(w, 6)}·[{data.unit} {data.lines[row]}]" for row, w in members]
            yield _field(f"From {sign}", " + ".join(terms) or "none")
        else:
            places = f"{data.unit}s " + ", ".join(str(data.lines[row]) for row, _ in members)
            yield from textwrap.wrap(
                _field(f"From {sign}", places), 100, subsequent_indent=" " * 17
            )
    if checked.intercept and len(checked.features) <= _SHOWN_TERMS:
        cells = checked.table.cells(np.array([row for row, _ in sides[0]]))
        point = np.full(len(checked.features), Fraction(0))
        point[cells.used] = [weight for _, weight in sides[0]] @ cells.dense() / cells.units
        yield _field("Common point", f"({', '.join(format_short(x, 6) for x in point)})")


def _classes(data: LabelledData) -> tuple[list[Any], np.ndarray]:
    column = f"{data.file}: the label column, {data.label_name},"
    advice = "If the labels are in another column, name it with --label."
    if data.y.dtype.kind == "f" and len(at := np.flatnonzero(data.y != np.rint(data.y))):
        if len(np.unique(data.y)) > 2:
            place = f"{data.y[at[0]]} on {data.unit} {data.lines[at[0]]}"
            raise InputError(f"{column} holds measurements, such as {place}. {advice}")
        classes, codes = np.unique(data.y, return_inverse=True)
    else:
        classes, codes = encode_labels(data.y)
    if len(classes) == 1:
        raise InputError(f"{column} has only one class, {classes.tolist()[0]!r}. {advice}")
    if len(classes) > min(MAX_CLASSES, max(20, len(codes) / 2)):
        raise InputError(
            f"{column} has {len(classes):,} different values in {len(codes):,} rows, which is too "
            f"many for classes. {advice}"
        )
    return classes.tolist(), codes


def _find_label(typed: str, labels: list[Any]) -> int:
    for code, label in enumerate(labels):
        try:
            if typed.strip() == str(label) or (type(label) is not str and exact(typed) == label):
                return code
        except InputError:
            continue
    listed = textwrap.shorten(", ".join(map(str, labels)), 200, placeholder=" ...")
    raise InputError(f"--positive is {typed!r}, but the labels are {listed}.")


def _table(data: LabelledData) -> tuple[Table, list[str]]:
    """The numbers as typed, and their names. Of very many columns, the empty ones are left out."""
    floats, kept = data.X, np.arange(min(data.X.shape[1], _LISTED_COLUMNS))
    if data.X.shape[1] > _LISTED_COLUMNS:
        kept = np.unique(floats.indices) if sparse.issparse(floats) else np.arange(floats.shape[1])
        floats = floats[:, kept]

    def as_typed(rows: np.ndarray) -> np.ndarray:
        return np.array([data.exact_row(row) for row in rows.tolist()], object)[:, kept]

    names = [data.feature_names[column] for column in kept.tolist()]
    return Table(floats, as_typed if data.rounded else None), names


def _field(name: str, text: str) -> str:
    return f"  {name:<15}{text}"


def _up(value: float) -> str:
    return format_short(Fraction(Context(6, ROUND_CEILING).create_decimal(repr(min(value, 1e308)))))


def _down(value: float) -> str:
    return format_short(Fraction(Context(6, ROUND_FLOOR).create_decimal(repr(value))))


def _updates(bound: float) -> str:
    if bound == math.inf:
        return "over 1e+308 updates"
    if bound < 1e15:
        return f"at most {count(math.floor(bound), 'update')}"
    return f"at most {Context(3, ROUND_CEILING).create_decimal(bound):e} updates"


def _change(ratio: float) -> str:
    size = max(ratio, 1 / ratio) if ratio else math.inf
    if size < 1.05:
        return "about the same"
    times = f"{size:,.0f}" if 100 <= size < 1e6 else f"{size:.3g}" if size < math.inf else "far"
    return f"{times}{' times' * (size < math.inf)} {'smaller' if ratio > 1 else 'larger'}"
