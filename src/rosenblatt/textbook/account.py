"""What is said about a run: its settings, the step table, the Gram matrix and the outcome."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from rosenblatt.exact.decimals import format_exact
from rosenblatt.language import Phrase, later, say
from rosenblatt.textbook.history import UnitHistory
from rosenblatt.textbook.notation import format_vector, n_mistakes
from rosenblatt.textbook.orders import ORDERS
from rosenblatt.textbook.steps import Step
from rosenblatt.textbook.typesetting import Block, Cell, Grid

SMALL = 12  # Up to this many rows, the Gram matrix, each α and each batch are written in full.
SCREEN_STEPS, SCREEN_WEIGHTS = 50, 8
_FIRST, _LAST = 15, 10
Item = TypeVar("Item")
Columns = list[tuple[str | Phrase, Cell]]
_FORMS = {
    "primal": later("Primal form"),
    "batch": later("Batch form"),
    "dual": later("Dual form"),
    "pocket": later("Pocket form"),
}


def describe(units: Sequence[UnitHistory], notation: str, *, brief: bool) -> Iterator[Block]:
    """The whole account of a run or a layer. If `brief`, what wouldn't fit a screen is left out."""
    yield settings(units[0])
    if len(units) == 1:
        yield sides(units[0])
    yield from gram_matrix(units[0])
    for run in units:
        if len(units) > 1:
            yield from ("", say("Unit {name}", name=run.name), sides(run))
        yield step_grid(run, notation, brief=brief)
        if brief and run.n_updates > SCREEN_STEPS:
            first, last = _FIRST + 1, run.n_updates - _LAST
            yield say("Left out here: steps {first} to {last:,}.", first=first, last=last)
        yield from outcome(run, notation)
    if len(units) > 1:
        yield from ("", *weight_matrix(units, brief=brief))


def settings(run: UnitHistory) -> str:
    order = say(ORDERS[run.order]) if isinstance(run.order, str) else say("rows as listed")
    parts = [
        say(_FORMS[run.form]),
        say("all mistakes at once") if run.form == "batch" else order,
        f"η = {format_exact(run.eta)}",
    ]
    if not run.fit_intercept:
        parts.append(say("no intercept"))
    if run.strict:
        parts.append(say("only y·score < 0 is a mistake"))
    if run.seed is not None:
        parts.append(say("seed {seed}", seed=run.seed))
    return say(", ").join(parts) + say(".")


def sides(run: UnitHistory) -> str:
    negative, positive = run.labels.texts()
    return say(
        "Positive class (y = +1): {positive}. Negative class: {negative}. Rows count from 1.",
        positive=positive,
        negative=negative,
    )


def outcome(run: UnitHistory, notation: str) -> Iterator[str]:
    yield run.message
    if run.form == "pocket":
        yield say(
            "The pocket holds the weights of step {step:,}, with {mistakes}.",
            step=run.result.number,
            mistakes=n_mistakes(run.result.mistakes),
        )
    if (alpha := run.alpha) is not None:
        if len(alpha) <= SMALL:
            yield f"α = {format_vector(alpha, format_exact)}"
        else:
            used = sum(map(bool, alpha))
            yield say("α is above 0 for {used:,} of {rows:,} rows.", used=used, rows=len(alpha))
    yield say("Model: {formula}", formula=run.formula(notation))


def gram_matrix(run: UnitHistory) -> Iterator[Block]:
    if run.form != "dual":
        return
    if (rows := len(run.steps.data.y)) > SMALL:
        yield say("The Gram matrix is {n:,} by {n:,}, too large to show.", n=rows)
        return
    yield say("Gram matrix:")
    header = [say("row"), *map(str, range(1, rows + 1))]
    yield Grid(header, [[number, *row] for number, row in enumerate(run.gram, start=1)])


def weight_matrix(units: Sequence[UnitHistory], *, brief: bool) -> Iterator[Block]:
    yield say("The layer's weight matrix and thresholds:")
    header = [say("unit"), *_narrow(_weight_names(units[0]), brief), "θ"]
    yield Grid(header, [[run.name, *_narrow(run.w, brief), run.threshold] for run in units])


def step_grid(
    run: UnitHistory, notation: str, *, brief: bool = False, labelled: bool = False
) -> Grid:
    """One line for the start, and one for each update."""
    header, line = step_columns(run, notation, brief=brief, labelled=labelled)
    numbers: Sequence[int | None] = range(run.n_updates + 1)
    if brief and run.n_updates > SCREEN_STEPS:
        numbers = [*numbers[: _FIRST + 1], None, *numbers[-_LAST:]]
    gap: list[Cell] = ["…"] * len(header)
    return Grid(header, (gap if n is None else line(run.steps.after(n)) for n in numbers))


def step_columns(
    run: UnitHistory, notation: str, *, brief: bool = False, labelled: bool = False
) -> tuple[list[str], Callable[[Step], list[Cell]]]:
    """The step table's header, and the function that gives a step's line."""
    labelled = labelled or tuple(run.labels) != (-1, 1)
    weights = _narrow(_weight_names(run), brief)

    def line(step: Step) -> list[tuple[str | Phrase, Any]]:
        kept = step.pocket
        return [
            (Phrase("step"), step.number),
            *_cause(run, step, notation, labelled),
            *_alphas(run, step),
            *zip(weights, _narrow(step.w, brief), strict=True),
            *_offset(run, step, notation),
            (Phrase("loss"), step.loss),
            (Phrase("mistakes"), step.mistakes),
            *([(Phrase("pocket"), kept.number), (Phrase("best"), kept.mistakes)] if kept else []),
        ]

    return [str(name) for name, _ in line(run.start)], lambda step: [cell for _, cell in line(step)]


def _offset(run: UnitHistory, step: Step, notation: str) -> Columns:
    if not run.fit_intercept:
        return []
    if notation == "threshold":
        return [("θ", step.threshold)]
    return [(f"w{len(step.w) + 1}" if notation == "augmented" else "b", step.b)]


def _cause(run: UnitHistory, step: Step, notation: str, labelled: bool) -> Columns:
    y = run.steps.data.y
    if run.form == "batch":
        if len(y) <= SMALL:
            return [(Phrase("rows"), " ".join(str(row + 1) for row in step.rows))]
        used = run.steps.after(step.number - 1).mistakes if step.number else None
        return [(Phrase("rows used"), used)]
    label = Phrase("label")
    names: list[str | Phrase] = [
        Phrase("row"),
        label,
        "y",
        "ŵ·z" if notation == "augmented" else Phrase("score"),
    ]
    cells: list[Cell] = [None] * 4
    if step.row is not None and (score := step.score) is not None:
        sign = y[step.row]
        shown = sign * score if notation == "augmented" else score
        cells = [step.row + 1, run.labels.texts()[sign > 0], sign, shown]
    return [pair for pair in zip(names, cells, strict=True) if labelled or pair[0] is not label]


def _alphas(run: UnitHistory, step: Step) -> Columns:
    if run.form != "dual":
        return []
    if len(run.steps.data.y) > SMALL:
        return [(Phrase("α of row"), run.steps.states[step.number].alpha)]
    return [(f"α{number}", value) for number, value in enumerate(step.alpha or (), start=1)]


def _weight_names(run: UnitHistory) -> list[str]:
    return [
        f"w{number}" if name == f"x{number}" else f"w({name})"
        for number, name in enumerate(run.feature_names, start=1)
    ]


def _narrow(cells: Sequence[Item], brief: bool) -> Sequence[Item | str]:
    return [*cells[:4], "…", cells[-1]] if brief and len(cells) > SCREEN_WEIGHTS else cells
