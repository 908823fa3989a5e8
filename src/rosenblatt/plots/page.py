"""The step-through page: one HTML file that needs no network."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import zip_longest
from string import Template

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.language import LANGUAGES, current_language, say, translate
from rosenblatt.plots.page_record import (
    Record,
    blocks_record,
    in_each_language,
    step_records,
    unit_record,
)
from rosenblatt.proofs.run_ending import RunEnding, compare_with_theory
from rosenblatt.textbook import Layer, Run
from rosenblatt.textbook.account import weight_matrix
from rosenblatt.textbook.notation import check_notation
from rosenblatt.textbook.step_table import write_text

MAX_STEPS, MAX_ROWS, MAX_CELLS = 100_000, 20_000, 3_000_000
_ROWS_A_CELL = 256  # Marking this many rows as mistakes or not takes the room of one number.
_SHARED = ("words.js", "axes.js", "plot.js", "table.js", "stepper.js")
_OFFLINE = ("page.css", *_SHARED, "offline.js")
_LIVE = ("page.css", "live.css", "live.html", *_SHARED, "live.js", "pointing.js", "settings.js")


def save_page(
    run: Run | Layer,
    path: str | os.PathLike[str],
    notation: str = "bias",
    *,
    endings: Sequence[RunEnding] | None = None,
) -> None:
    """Write a page on which to step through `run`, with its plot, table and arithmetic.

    It ends with each unit's bound and best margin, or the verdict. `endings=[]` leaves them out.
    """
    write_text(path, offline_page(run, notation, endings))


def offline_page(
    run: Run | Layer, notation: str, endings: Sequence[RunEnding] | None, max_cells: int = MAX_CELLS
) -> str:
    check_notation(notation)
    _check_size(run, max_cells)
    if endings is None:
        X = run.units[0].steps.data.x.values()
        endings = [ending_of(unit, X) for unit in run.units]
    units = [
        unit_record(unit, notation, ending)
        | {"steps": step_records(unit, notation, range(unit.n_updates + 1))}
        for unit, ending in zip_longest(run.units, endings)
    ]
    layer = blocks_record(lambda: weight_matrix(run.units, brief=True)) if units[1:] else []
    return _assemble(_OFFLINE, {"units": units, "layer": layer}, connect="'none'")


def live_page(record: Record) -> str:
    """The same page with an editor, which asks the server that sent it for every run."""
    return _assemble(_LIVE, record, connect="'self'")


def ending_of(run: Run, X: object, time_limit: float = 10) -> RunEnding:
    """Its rows count from 1, as the page's do."""
    signs = run.steps.data.signs
    return compare_with_theory(run, X, signs, np.arange(len(signs)) + 1, time_limit=time_limit)


def messages_in(source: str) -> list[str]:
    """What the page's markup and scripts ask to have translated."""
    return sorted(set(re.findall(r'(?:\bsay\(\s*|data-(?:say|title|label)=)"([^"]+)"', source)))


def _assemble(assets: Sequence[str], record: Record, connect: str) -> str:
    markup = _read(["page.html"], ".html")
    editor, style, script = (_read(assets, ending) for ending in (".html", ".css", ".js"))
    messages = messages_in(markup + editor + script)
    words = dict(zip(messages, in_each_language(lambda: map(translate, messages)), strict=True))
    record = record | {"language": current_language(), "languages": LANGUAGES, "words": words}
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return Template(markup).substitute(
        editor=editor,
        style=style,
        script=script,
        script_hash=_digest(script),
        connect=connect,
        record=text.replace("<", r"\u003c"),  # So that no name can end the element it is in.
        record_hash=_digest(text),
    )


def _read(assets: Sequence[str], ending: str) -> str:
    folder = files("rosenblatt.plots") / "page_assets"
    return "\n".join((folder / name).read_text("utf-8") for name in assets if name.endswith(ending))


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _check_size(run: Run | Layer, max_cells: int) -> None:
    rows, width = run.units[0].steps.data.x.shape
    if rows > MAX_ROWS:
        raise InputError(
            say("A page draws at most {most:,} rows, but there are {n:,}.", most=MAX_ROWS, n=rows)
        )
    if run.n_updates > (most := min(MAX_STEPS, max_cells // (width + rows // _ROWS_A_CELL))):
        raise InputError(
            say(
                "A page holds at most {most:,} steps of this data, but there are {n:,}. "
                "Lower the limit on updates.",
                most=most,
                n=run.n_updates,
            )
        )
