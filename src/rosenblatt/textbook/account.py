"""What is said about a run: its settings, the step table, the Gram matrix and the outcome."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from rosenblatt.exact.decimals import format_exact
from rosenblatt.phrases import count
from rosenblatt.textbook.history import UnitHistory
from rosenblatt.textbook.notation import format_vector
from rosenblatt.textbook.orders import ORDERS
from rosenblatt.textbook.steps import Step
from rosenblatt.textbook.typesetting import Block, Cell, Grid

SMALL = 12  # Up to this many rows, the Gram matrix, each α and each batch are written in full.
SCREEN_STEPS, SCREEN_WEIGHTS = 50, 8
_FIRST, _LAST = 15, 10
Item = TypeVar("Item")


def describe(units: Sequence[UnitHistory], notation: str, *, brief: bool) -> Iterator[Block]:
    """The whole account of a run or a layer. If `brief`, what wouldn't fit a screen is left out."""
    if len(units) == 1:
        yield from preamble(units[0])
    else:
        yield from (_settings(units[0]), *_gram(units[0]))
    for run in units:
        if len(units) > 1:
            yield from ("", f"Unit {run.name}", _sides(run))
        yield step_grid(run, notation, brief=brief)
        if brief and run.n_updates > SCREEN_STEPS:
            yield f"Left out here: steps {_FIRST + 1} to {run.n_updates - _LAST:,}."
        yield from outcome(run, notation)
    if len(units) > 1:
        yield from ("", "The layer's weight matrix and thresholds:")
        header = ["unit", *_narrow(_weight_names(units[0]), brief), "θ"]
        yield Grid(header, [[run.name, *_narrow(run.w, brief), run.threshold] for run in units])


def preamble(run: UnitHistory) -> list[Block]:
    return [_settings(run), _sides(run), *_gram(run)]


def _settings(run: UnitHistory) -> str:
    order = ORDERS[run.order] if isinstance(run.order, str) else "rows as listed"
    order = "all mistakes at once" if run.form == "batch" else order
    seed = "" if run.seed is None else f", seed {run.seed}"
    return f"{run.form.title()} form, {order}, η = {format_exact(run.eta)}{seed}."


def _sides(run: UnitHistory) -> str:
    negative, positive = run.labels.texts()
    return f"Positive class (y = +1): {positive}. Negative class: {negative}. Rows count from 1."


def outcome(run: UnitHistory, notation: str) -> Iterator[str]:
    yield run.message
    if run.form == "pocket":
        kept = f"step {run.result.number:,}, with {count(run.result.mistakes, 'mistake')}"
        yield f"The pocket holds the weights of {kept}."
    if (alpha := run.alpha) is not None:
        if len(alpha) <= SMALL:
            yield f"α = {format_vector(alpha, format_exact)}"
        else:
            yield f"α is above 0 for {sum(map(bool, alpha)):,} of {len(alpha):,} rows."
    yield f"Model: {run.formula(notation)}"


def _gram(run: UnitHistory) -> Iterator[Block]:
    if run.form != "dual":
        return
    if (rows := len(run.steps.data.y)) > SMALL:
        yield f"The Gram matrix is {rows:,} by {rows:,}, too large to show."
        return
    yield "Gram matrix:"
    header = ["row", *map(str, range(1, rows + 1))]
    yield Grid(header, [[number, *row] for number, row in enumerate(run.gram, start=1)])


def step_grid(
    run: UnitHistory, notation: str, *, brief: bool = False, labelled: bool = False
) -> Grid:
    """One line for the start, and one for each update."""
    labelled = labelled or tuple(run.labels) != (-1, 1)
    weights = _narrow(_weight_names(run), brief)

    def line(step: Step) -> list[tuple[str, Any]]:
        return [
            ("step", step.number),
            *_cause(run, step, notation, labelled),
            *_alphas(run, step),
            *zip(weights, _narrow(step.w, brief), strict=True),
            ("θ", step.threshold) if notation == "threshold" else (last_weight, step.b),
            ("loss", step.loss),
            ("mistakes", step.mistakes),
            *([("pocket", kept.number), ("best", kept.mistakes)] if (kept := step.pocket) else []),
        ]

    def lines() -> Iterator[Sequence[Cell]]:
        numbers: Sequence[int | None] = range(run.n_updates + 1)
        if brief and run.n_updates > SCREEN_STEPS:
            numbers = [*numbers[: _FIRST + 1], None, *numbers[-_LAST:]]
        for number in numbers:
            if number is None:
                yield ["…"] * len(header)
            else:
                yield [cell for _, cell in line(run.steps.after(number))]

    last_weight = f"w{len(run.feature_names) + 1}" if notation == "augmented" else "b"
    header = [name for name, _ in line(run.start)]
    return Grid(header, lines())


def _cause(run: UnitHistory, step: Step, notation: str, labelled: bool) -> list[tuple[str, Cell]]:
    y = run.steps.data.y
    if run.form == "batch":
        if len(y) <= SMALL:
            return [("rows", " ".join(str(row + 1) for row in step.rows))]
        return [("rows used", run.steps.after(step.number - 1).mistakes if step.number else None)]
    names = ["row", "label", "y", "ŵ·z" if notation == "augmented" else "score"]
    cells: list[Cell] = [None] * 4
    if step.row is not None and (score := step.score) is not None:
        sign = y[step.row]
        shown = sign * score if notation == "augmented" else score
        cells = [step.row + 1, run.labels.texts()[sign > 0], sign, shown]
    return [pair for pair in zip(names, cells, strict=True) if labelled or pair[0] != "label"]


def _alphas(run: UnitHistory, step: Step) -> list[tuple[str, Cell]]:
    if run.form != "dual":
        return []
    if len(run.steps.data.y) > SMALL:
        return [("α of row", run.steps.states[step.number].alpha)]
    return [(f"α{number}", value) for number, value in enumerate(step.alpha or (), start=1)]


def _weight_names(run: UnitHistory) -> list[str]:
    return [
        f"w{number}" if name == f"x{number}" else f"w({name})"
        for number, name in enumerate(run.feature_names, start=1)
    ]


def _narrow(cells: Sequence[Item], brief: bool) -> Sequence[Item | str]:
    return [*cells[:4], "…", cells[-1]] if brief and len(cells) > SCREEN_WEIGHTS else cells
