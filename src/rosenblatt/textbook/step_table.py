"""A run's step table, for the screen, a notebook or a file."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import format_brief
from rosenblatt.language import current_language, say, speaking
from rosenblatt.safe_output import replacing
from rosenblatt.textbook import typesetting
from rosenblatt.textbook.account import SCREEN_STEPS, SCREEN_WEIGHTS, describe, step_grid
from rosenblatt.textbook.history import UnitHistory
from rosenblatt.textbook.notation import check_notation
from rosenblatt.textbook.run_record import as_record

FORMATS = {".txt": "text", ".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json"}
_CSV_NAMES = {"θ": "theta", "α of row": "alpha_of_row", "rows used": "rows_used", "ŵ·z": "w.z"}


class StepTable:
    """Printed or shown in a notebook, a long run is elided. Every method gives all of it, exactly.

    Rows count from 1, as in the books.
    """

    def __init__(self, units: Sequence[UnitHistory], notation: str) -> None:
        check_notation(notation)
        self._units, self._notation = units, notation

    @property
    def elided(self) -> bool:
        """Whether printing it leaves steps or weights out."""
        return any(
            run.n_updates > SCREEN_STEPS or len(run.w) > SCREEN_WEIGHTS for run in self._units
        )

    def text(self) -> str:
        return typesetting.as_text(self._blocks())

    def markdown(self) -> str:
        return typesetting.as_markdown(self._blocks())

    def latex(self) -> str:
        needs = "% Needs \\usepackage{ctex}\n" if current_language() == "zh" else ""
        return needs + typesetting.as_latex(self._blocks())

    def csv(self) -> str:
        """One line an update. A layer's lines begin with their unit."""
        layer = len(self._units) > 1
        with speaking("en"):  # Programs read the header.
            grids = [step_grid(run, self._notation, labelled=layer) for run in self._units]
        header = [
            f"alpha{name[1:]}" if name[0] == "α" and name[1:].isdigit() else name
            for name in (_CSV_NAMES.get(name, name) for name in grids[0].header)
        ]
        lines = chain.from_iterable(
            ([*[run.name] * layer, *line] for line in islice(grid.rows, 1, None))
            for run, grid in zip(self._units, grids, strict=True)
        )
        return typesetting.as_csv(typesetting.Grid(["unit"] * layer + header, lines))

    def json(self) -> str:
        return json.dumps(self.to_dict()) + "\n"

    def to_dict(self) -> dict[str, Any]:
        """What `json` writes. Exact numbers are text, which `Fraction` reads back."""
        return as_record(self._units, self._notation)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write .txt, .md, .tex, .csv or .json, by extension."""
        write_text(path, getattr(self, format_of(path))())

    def _blocks(self, brief: bool = False) -> Iterator[typesetting.Block]:
        return describe(self._units, self._notation, brief=brief)

    def __repr__(self) -> str:
        return typesetting.as_text(self._blocks(brief=True), format_brief).rstrip()

    def _repr_html_(self) -> str:
        return typesetting.as_html(self._blocks(brief=True))


class Reportable:
    """What a run and a layer share: printing either shows its table."""

    def table(self: Any, notation: str = "bias") -> StepTable:
        """The step table, in "bias", "threshold" or "augmented" notation."""
        return StepTable(self.units, notation)

    def __str__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def format_of(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise InputError(
            say(
                "Can't write {path}: its name must end in one of {endings}.",
                path=path,
                endings=", ".join(FORMATS),
            )
        )
    return FORMATS[suffix]


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
