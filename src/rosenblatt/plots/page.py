"""The step-through page: one HTML file that needs no network."""

import base64
import hashlib
import json
import os
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import format_brief
from rosenblatt.plots import geometry
from rosenblatt.textbook import Layer, Run
from rosenblatt.textbook.account import gram_matrix, outcome, settings, sides, step_grid
from rosenblatt.textbook.notation import check_notation
from rosenblatt.textbook.step_table import write_text
from rosenblatt.textbook.typesetting import cell_text
from rosenblatt.textbook.working import working

MAX_STEPS, MAX_ROWS, MAX_CELLS = 100_000, 20_000, 3_000_000


def save_page(run: Run | Layer, path: str | os.PathLike[str], notation: str = "bias") -> None:
    """Write a page on which to step through `run`, with its plot, table and arithmetic."""
    check_notation(notation)
    _check_size(run)
    record = json.dumps(
        [_unit(unit, notation) for unit in run.units], ensure_ascii=False, separators=(",", ":")
    )
    assets = files("rosenblatt.plots") / "page_assets"
    markup, style, *scripts = (
        (assets / name).read_text("utf-8")
        for name in ("page.html", "page.css", "plot.js", "page.js")
    )
    script = "\n".join(scripts)
    page = Template(markup).substitute(
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        record=record.replace("<", r"\u003c"),  # So that no name can end the element it is in.
    )
    write_text(path, page)


def _check_size(run: Run | Layer) -> None:
    rows, width = run.units[0].steps.data.x.shape
    if rows > MAX_ROWS:
        raise InputError(f"A page draws at most {MAX_ROWS:,} rows, but there are {rows:,}.")
    cells_a_step = width + (rows // 32 if run.units[0].form == "batch" else 0)
    if run.n_updates > (most := min(MAX_STEPS, MAX_CELLS // cells_a_step)):
        raise InputError(
            f"A page holds at most {most:,} steps of this data, but there are {run.n_updates:,}. "
            "Lower the limit on updates."
        )


def _unit(run: Run, notation: str) -> dict[str, Any]:
    grid = step_grid(run, notation)
    steps = [
        {
            "cells": [cell_text(cell, format_brief) for cell in cells],
            "working": list(map(str, working(run, step, notation))),
            "ringed": step.row if step.row is not None else _bit_mask(step.rows),
        }
        for step, cells in zip(run.steps.with_start(), grid.rows, strict=True)
    ]
    blocks = [
        block
        if isinstance(block, str)
        else [
            block.header,
            *([cell_text(cell, format_brief) for cell in row] for row in block.rows),
        ]
        for block in (settings(run), sides(run), *gram_matrix(run))
    ]
    return {
        "name": run.name,
        "preamble": blocks,
        "outcome": list(outcome(run, notation)),
        "classes": run.labels.legend(),
        "signs": run.steps.data.y,
        "header": grid.header,
        "steps": steps,
        **_picture(run),
    }


def _bit_mask(rows: tuple[int, ...]) -> str:
    """A batch's rows, one bit each, since a list would be thirty times as long."""
    chosen = np.bincount(np.array(rows, int)).astype(bool)
    return base64.b64encode(np.packbits(chosen, bitorder="little").tobytes()).decode()


def _picture(run: Run) -> dict[str, Any]:
    geometry.check_drawable(X := run.steps.data.x.floats())
    planes = [geometry.unit_plane(step.w, step.b) for step in run.steps.with_start()]
    picture: dict[str, Any] = {"X": X.tolist(), "planes": [[*w.tolist(), b] for w, b in planes]}
    if (width := X.shape[1]) <= 2:
        low, high, alike = geometry.limits(geometry.with_origin(X))
        view = {"low": low.tolist(), "high": high.tolist(), "equal": alike and width == 2}
        return picture | view | {"axes": list(run.feature_names)}
    # Each step is seen edge on, so every point shows on its true side.
    across = planes[run.result.number][0]
    across = across if across.any() else geometry.main_direction(X, across)
    heights = X @ geometry.main_direction(X, across)
    low, high, _ = geometry.limits(heights[:, None], pad=0.08)
    return picture | {
        "heights": heights.tolist(),
        "low": [0, low.item()],
        "high": [0, high.item()],
        "axes": geometry.edge_on_axes(),
        "note": f"{geometry.projection_note(width)}: the boundary holds still and the points move.",
    }
