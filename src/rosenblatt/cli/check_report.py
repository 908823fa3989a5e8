"""How `rosenblatt check` words its answers."""

import math
import textwrap
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

import numpy as np

from rosenblatt.exact.decimals import format_short
from rosenblatt.files.labelled import LabelledData
from rosenblatt.language import later, say, say_count
from rosenblatt.phrases import listed
from rosenblatt.proofs import Conflicts, MistakeBound, SeparatingColumns, Verdict
from rosenblatt.proofs.certificate import EXPECTED_FROM, name_rows, percentage
from rosenblatt.proofs.examination import Contest, Examination
from rosenblatt.proofs.side_figures import SideFigures
from rosenblatt.text_table import aligned, text_width
from rosenblatt.textbook.notation import formula, n_updates

_SHOWN_TERMS = 8
_SHOWN_ROWS = 12
_SHOWN_PAIRS = 50
_NAME_WIDTH = 15
_FIGURES = {
    "max_margin": later("the best margin"),
    "mistake_bound": later("the mistake bound"),
    "standardised_bound": later("the standardised bound"),
}


class CheckReport:
    """Each method yields the lines of one part, which can be printed as soon as it is known."""

    def __init__(self, found: Examination, data: LabelledData) -> None:
        self._found, self._data = found, data

    def verdict(self) -> Iterator[str]:
        found, data = self._found, self._data
        yield say(
            "{file}: {rows}, {features}, {n:,} classes",
            file=data.file,
            rows=_rows(len(data)),
            features=say_count("{n:,} feature", "{n:,} features", data.X.shape[1]),
            n=len(found.labels),
        )
        yield ""
        first = found.contests[0]
        if found.joint is not None:
            yield say("All {n:,} classes together", n=len(found.labels))
            yield from _wrapped(found.joint.explain(data.lines, data.unit))
        elif len(found.contests) > 1:
            yield say("Rows have several labels, so each label is a question of its own.")
            return
        else:
            negative, positive = first.names
            yield say("{positive} (+) against {negative} (−)", positive=positive, negative=negative)
            yield from _wrapped(first.verdict.explain(data.lines, data.unit))
            yield from self._separator(first.verdict) if first.verdict else self._witness(first)
        if not found.separable:
            yield say("The perceptron will never converge on these rows, however long it runs.")
            return
        if 0.001 <= (chance := first.verdict.chance or 0) < EXPECTED_FROM:
            share = say(
                "{share} of random two-class labellings are separable", share=percentage(chance)
            )
            yield _field(say("By chance"), share)
        if found.joint is not None:
            yield say("The perceptron will converge on these rows, given enough passes.")

    def figures(self) -> Iterator[str]:
        found = self._found
        if len(found.contests) == 1:
            yield from self._figures_of(found.contests[0].figures)
            return
        has_figures = any(c.figures.best or c.figures.skipped for c in found.contests)
        head = (
            say("Class"),
            say("Rows"),
            say("From the rest"),
            say("Best margin"),
            say("Mistake bound"),
        )
        table = [row[: 3 + 2 * has_figures] for row in [head, *map(_table_row, found.contests)]]
        yield ""
        yield from ("  " + "  ".join(row).rstrip() for row in aligned(table, "<><>"))
        if found.joint is not None and not found.joint:
            yield ""
            yield from _wrapped(self._overlaps())

    def skipped(self) -> Iterator[str]:
        contests = self._found.contests
        for key, name in _FIGURES.items():
            labels = [c.label for c in contests if key in c.figures.skipped]
            figure = say(name)
            if labels and len(contests) > 1:
                figure = say(
                    "{figure} of {labels}", figure=figure, labels=listed(labels, write=str)
                )
            if labels:
                yield say(
                    "Skipped {figure}, as too slow or too large. --time-limit allows longer.",
                    figure=figure,
                )
        if any(contest.figures.rounded_away for contest in contests):
            yield say("Standardising in floating point rounds away the separation.")

    def rows(self, conflicts: Conflicts) -> Iterator[str]:
        yield ""
        yield from _wrapped(conflicts.explain(self._data.lines, self._data.unit))
        if conflicts.rows and isinstance(conflicts.separator, Verdict):
            yield from self._separator(conflicts.separator)

    def columns(self, columns: SeparatingColumns | None) -> Iterator[str]:
        yield ""
        yield from _wrapped(
            columns.explain() if columns else say("No columns separate the classes.")
        )

    def _overlaps(self) -> str:
        pairs = (witness.entangled for witness in self._found.overlaps)
        names = listed((say("{a} with {b}", a=a, b=b) for a, b in pairs), _SHOWN_PAIRS, str)
        if not self._found.has_all_overlaps:
            return say(
                "Classes that overlap, of the pairs checked in the time (see --time-limit): "
                "{pairs}.",
                pairs=names or say("none"),
            )
        if names:
            return say("Classes that overlap: {pairs}.", pairs=names)
        return say("No two classes overlap: the conflict takes three or more.")

    def _separator(self, verdict: Verdict) -> Iterator[str]:
        w, b = verdict.planes[1]
        if (terms := sum(map(bool, w))) <= _SHOWN_TERMS:
            yield _field(say("Separator"), formula(w, b, self._found.features, "bias"))
        else:
            yield _field(say("Separator"), say("{n:,} weights, which --json gives", n=terms))

    def _figures_of(self, figures: SideFigures) -> Iterator[str]:
        if best := figures.best:
            support = _rows(len(best.support))
            if len(best.support) <= _SHOWN_ROWS:
                support = self._places(best.support.tolist())
            held = say("{margin}, held by {rows}", margin=_down(best.margin), rows=support)
            yield _field(say("Best margin"), held)
        if bound := figures.bound:
            parts = f"R = {_up(bound.radius)}, γ = {_down(bound.gamma)}"
            yield _field(say("Mistake bound"), f"{_updates(bound.bound)} ({parts})")
        if scaled := figures.standardised:
            words = [_updates(scaled.bound), *([_change(bound, scaled)] if bound else [])]
            text = say(", ").join(words)
            text = text if figures.centred else say("{text} (scaled, not centred)", text=text)
            yield _field(say("Standardised"), text)

    def _witness(self, contest: Contest) -> Iterator[str]:
        verdict, found = contest.verdict, self._found
        if verdict.identical:
            return
        rows = np.array(verdict.rows)
        is_positive = contest.is_positive[rows]
        for name, side in (say("From +"), is_positive), (say("From −"), ~is_positive):
            if len(rows) > _SHOWN_ROWS and side.any():
                text = _field(name, self._places(rows[side].tolist()))
                yield from textwrap.wrap(text, 100, subsequent_indent=" " * (_NAME_WIDTH + 2))
            else:
                terms = (
                    f"{format_short((verdict.weights or ())[k], 6)}·[{self._places([rows[k]])}]"
                    for k in np.flatnonzero(side)
                )
                yield _field(name, " + ".join(terms) or say("none"))
        if found.intercept and len(found.features) <= _SHOWN_TERMS:
            cells = found.matrix.integers(rows[is_positive])
            point = np.full(len(found.features), Fraction(0))
            point[cells.used] = np.array(verdict.weights)[is_positive] @ cells.dense() / cells.units
            yield _field(say("Common point"), f"({', '.join(format_short(x, 6) for x in point)})")

    def _places(self, rows: list[int]) -> str:
        if len(rows) == 1:
            return name_rows(rows, self._data.lines, self._data.unit)
        places = ", ".join(map(str, self._data.lines[rows]))
        if self._data.unit == "line":
            return say("lines {places}", places=places)
        return say("rows {places}", places=places)


def _table_row(contest: Contest) -> tuple[str, ...]:
    figures = contest.figures
    margin = say("skipped") if "max_margin" in figures.skipped else ""
    bound = say("skipped") if "mistake_bound" in figures.skipped else ""
    return (
        str(contest.label),
        f"{contest.is_positive.sum():,}",
        say("separable") if contest.verdict else say("not separable"),
        _down(figures.best.margin) if figures.best else margin,
        _whole(figures.bound.bound) if figures.bound else bound,
    )


def _field(name: str, text: str) -> str:
    return f"  {name}{' ' * (_NAME_WIDTH - text_width(name))}{text}"


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 100, break_long_words=False, break_on_hyphens=False)


def _rows(count: int) -> str:
    return say_count("{n:,} row", "{n:,} rows", count)


def _up(value: float) -> str:
    return format_short(Fraction(Context(6, ROUND_CEILING).create_decimal(repr(min(value, 1e308)))))


def _down(value: float) -> str:
    return format_short(Fraction(Context(6, ROUND_FLOOR).create_decimal(repr(value))))


def _whole(bound: float) -> str:
    if bound == math.inf:
        return say("more than 1e+308")
    return (
        f"{math.floor(bound):,}"
        if bound < 1e15
        else f"{Context(3, ROUND_CEILING).create_decimal(bound):e}"
    )


def _updates(bound: float) -> str:
    if bound == math.inf:
        return say("over 1e+308 updates")
    if bound < 1e15:
        return say("at most {updates}", updates=n_updates(math.floor(bound)))
    return say("at most {size} updates", size=_whole(bound))


def _change(bound: MistakeBound, scaled: MistakeBound) -> str:
    # Either bound may be past the largest double, though its parts are not.
    root = (bound.radius / scaled.radius) * (scaled.gamma / (bound.gamma or math.ulp(0)))
    ratio = root * root
    size = max(ratio, 1 / ratio) if ratio else math.inf
    if size < 1.05:
        return say("about the same")
    if size == math.inf:
        return say("far smaller") if ratio > 1 else say("far larger")
    times = f"{size:,.0f}" if 100 <= size < 1e6 else f"{size:.3g}"
    return (
        say("{times} times smaller", times=times)
        if ratio > 1
        else say("{times} times larger", times=times)
    )
