"""A run's step table, for the screen, a notebook or a file."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import format_brief, format_exact
from rosenblatt.safe_output import replacing
from rosenblatt.textbook import formats
from rosenblatt.textbook.notation import check_notation
from rosenblatt.textbook.steps import Step
from rosenblatt.textbook.tables import SCREEN_STEPS, SCREEN_WEIGHTS, SMALL, describe, step_grid

if TYPE_CHECKING:
    from rosenblatt.textbook.run import Run

FORMATS = {".txt": "text", ".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json"}
_CSV_NAMES = {"θ": "theta", "α of row": "alpha_of_row", "rows used": "rows_used", "ŵ·z": "w.z"}
_JSON_GRAM_ROWS = 500


class Table:
    """Printed or shown in a notebook, a long run is elided. Every method gives all of it, exactly.

    Rows count from 1, as in the books.
    """

    def __init__(self, units: Sequence[Run], notation: str) -> None:
        check_notation(notation)
        self._units, self._notation = units, notation

    @property
    def elided(self) -> bool:
        """Whether printing it leaves steps or weights out."""
        return any(
            run.n_updates > SCREEN_STEPS or len(run.w) > SCREEN_WEIGHTS for run in self._units
        )

    def text(self) -> str:
        return formats.as_text(self._blocks())

    def markdown(self) -> str:
        return formats.as_markdown(self._blocks())

    def latex(self) -> str:
        return formats.as_latex(self._blocks())

    def csv(self) -> str:
        """One line an update. A layer's lines begin with their unit."""
        layer = len(self._units) > 1
        grids = [step_grid(run, self._notation, labelled=layer) for run in self._units]
        header = [
            f"alpha{name[1:]}" if name[0] == "α" and name[1:].isdigit() else name
            for name in (_CSV_NAMES.get(name, name) for name in grids[0].header)
        ]
        lines = chain.from_iterable(
            ([*[run.name] * layer, *line] for line in islice(grid.rows, 1, None))
            for run, grid in zip(self._units, grids, strict=True)
        )
        return formats.as_csv(formats.Grid(["unit"] * layer + header, lines))

    def json(self) -> str:
        return json.dumps(self.to_dict()) + "\n"

    def to_dict(self) -> dict[str, Any]:
        """What `json` writes. Exact numbers are text, which `Fraction` reads back."""
        units = [_run_record(run, self._notation) for run in self._units]
        if len(units) == 1:
            return units[0]
        columns = {"w": "w", "b": "b", "thresholds": "threshold"}
        return {
            "converged": all(unit["converged"] for unit in units),
            "updates": sum(unit["updates"] for unit in units),
            **{name: [unit[key] for unit in units] for name, key in columns.items()},
            "units": [
                {"name": run.name, **unit} for run, unit in zip(self._units, units, strict=True)
            ],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write .txt, .md, .tex, .csv or .json, by extension."""
        write_text(path, getattr(self, format_of(path))())

    def _blocks(self, brief: bool = False) -> Iterator[formats.Block]:
        return describe(self._units, self._notation, brief=brief)

    def __repr__(self) -> str:
        return formats.as_text(self._blocks(brief=True), format_brief).rstrip()

    def _repr_html_(self) -> str:
        return formats.as_html(self._blocks(brief=True))


class Reportable:
    """What a run and a layer share: printing either shows its table."""

    def table(self: Any, notation: str = "bias") -> Table:
        """The step table, in "bias", "threshold" or "augmented" notation."""
        return Table(self.units, notation)

    def __str__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def format_of(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise InputError(f"Can't write {path}: its name must end in one of {', '.join(FORMATS)}.")
    return FORMATS[suffix]


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _run_record(run: Run, notation: str) -> dict[str, Any]:
    rows = len(run.steps.data.y)
    negative, positive = (
        label if isinstance(label, int | float) else str(label) for label in run.labels
    )
    record = {
        "form": run.form,
        "order": run.order if isinstance(run.order, str) else [row + 1 for row in run.order],
        "eta": format_exact(run.eta),
        "seed": run.seed,
        "rows": rows,
        "first_row": 1,
        "features": list(run.feature_names),
        "positive": positive,
        "negative": negative,
        "converged": run.converged,
        "stop_reason": run.stop_reason,
        "message": run.message,
        "updates": run.n_updates,
        "model": run.formula(notation),
        **_weights_record(run.result),
        "threshold": format_exact(run.threshold),
    }
    if run.alpha is not None:
        record["alpha"] = list(map(format_exact, run.alpha))
        if rows <= _JSON_GRAM_ROWS:
            record["gram"] = [list(map(format_exact, row)) for row in run.gram]
    steps = [_step_record(run, step) for step in run.steps]
    return record | {"start": _weights_record(run.start), "steps": steps}


def _weights_record(step: Step) -> dict[str, Any]:
    return {
        "w": list(map(format_exact, step.w)),
        "b": format_exact(step.b),
        "loss": format_exact(step.loss),
        "mistakes": step.mistakes,
    }


def _step_record(run: Run, step: Step) -> dict[str, Any]:
    y = run.steps.data.y
    record: dict[str, Any] = {"step": step.number}
    if step.row is None or (score := step.score) is None:
        record["rows"] = [row + 1 for row in step.rows]
    else:
        record |= {"row": step.row + 1, "y": y[step.row], "score": format_exact(score)}
    if (alpha := run.steps.states[step.number].alpha) is not None:
        record["alpha_of_row"] = format_exact(alpha)
        if len(y) <= SMALL:
            record["alpha"] = list(map(format_exact, step.alpha or ()))
    if step.pocket:
        record["pocket"] = step.pocket.number
    return record | _weights_record(step)
