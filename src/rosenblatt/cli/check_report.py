"""How `rosenblatt check` words its answers."""

import math
import textwrap
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

import numpy as np

from rosenblatt.cli.check_questions import Checked, Question
from rosenblatt.exact.decimals import format_short
from rosenblatt.phrases import count
from rosenblatt.textbook.notation import formula

_SHOWN_TERMS = 8
_SHOWN_ROWS = 12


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
        [(row, weight) for row, weight in pairs if question.is_positive[row] == side]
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
        cells = checked.matrix.integers(np.array([row for row, _ in sides[0]]))
        point = np.full(len(checked.features), Fraction(0))
        point[cells.used] = [weight for _, weight in sides[0]] @ cells.dense() / cells.units
        yield _field("Common point", f"({', '.join(format_short(x, 6) for x in point)})")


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
