"""All that the page shows of a run, as plain values. The page itself works nothing out."""

import base64
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rosenblatt.exact.decimals import exact, format_brief
from rosenblatt.language import LANGUAGES, say, speaking
from rosenblatt.plots import geometry
from rosenblatt.plots.sketch import Sketch
from rosenblatt.proofs.run_ending import RunEnding
from rosenblatt.textbook import Run, Step, account
from rosenblatt.textbook.typesetting import Block, cell_text
from rosenblatt.textbook.working import working

Record = dict[str, Any]


def in_each_language(write: Callable[[], Iterable[object]]) -> list[Any]:
    """The items that `write` gives. One that differs between languages becomes a dictionary."""
    versions = []
    for language in LANGUAGES:
        with speaking(language):
            versions.append(list(write()))
    return [
        items[0]
        if items.count(items[0]) == len(items)
        else dict(zip(LANGUAGES, items, strict=True))
        for items in zip(*versions, strict=True)
    ]


def unit_record(run: Run, notation: str, ending: RunEnding | None) -> Record:
    """What holds for the whole run."""

    def outcome() -> list[str]:
        return [*account.outcome(run, notation), *(ending.sentences() if ending else ())]

    sketch = Sketch(run)
    return {
        "name": run.name,
        "updates": run.n_updates,
        "preamble": in_each_language(lambda: [account.settings(run), account.sides(run)]),
        "outcome": in_each_language(outcome),
        "header": in_each_language(lambda: account.step_columns(run, notation)[0]),
        "gram": blocks_record(lambda: account.gram_matrix(run)),
        "classes": run.labels.legend(),
        "signs": run.steps.data.y,
        "pocket": _marks(sketch, run.result) if run.form == "pocket" else None,
        "theory": _theory(run, sketch, ending) if ending and len(sketch.columns) <= 2 else {},
        **_picture(run, sketch),
    }


def step_records(run: Run, notation: str, numbers: Iterable[int]) -> list[Record]:
    sketch, (_, line) = Sketch(run), account.step_columns(run, notation)
    shows_gram = run.form == "dual" and len(run.steps.data.y) <= account.SMALL

    def record(step: Step) -> Record:
        lines = working(run, step, notation)
        facts = _marks(sketch, step) | {
            "cells": [cell_text(cell, format_brief) for cell in line(step)],
            "working": in_each_language(lambda: map(str, lines)),
        }
        if step.row is not None:
            facts["row"] = step.row
        if kept := step.pocket:
            facts["kept"] = _flat(sketch.plane(kept))
        if shows_gram and step.number:
            alpha = run.steps.alpha_after(step.number - 1)
            facts["summed"] = [row for row, weight in enumerate(alpha) if weight]
        return facts

    return [record(run.steps.after(number)) for number in numbers]


def blocks_record(blocks: Callable[[], Iterable[Block]]) -> list[Any]:
    """Paragraphs as text, and tables as lists of rows."""

    def plain(block: Block) -> object:
        if isinstance(block, str):
            return block
        rows = [block.header, *block.rows]
        return [[cell_text(cell, format_brief) for cell in row] for row in rows]

    return in_each_language(lambda: map(plain, blocks()))


def _marks(sketch: Sketch, step: Step) -> Record:
    left = _bit_mask(step.mistaken_rows)
    return {"number": step.number, "plane": _flat(sketch.plane(step)), "left": left}


def _flat(plane: tuple[np.ndarray, float]) -> list[float]:
    return [*plane[0].tolist(), plane[1]]


def _bit_mask(rows: Sequence[int]) -> str:
    """One bit a row, since a list would be thirty times as long."""
    chosen = np.bincount(np.array(rows, int)).astype(bool)
    return base64.b64encode(np.packbits(chosen, bitorder="little").tobytes()).decode()


def _picture(run: Run, sketch: Sketch) -> Record:
    X = sketch.X
    picture = {"X": X.tolist(), "columns": sketch.columns}
    if (width := X.shape[1]) <= 2:
        # A run that ends without separating may leave its line beside the points.
        w, b = sketch.plane(run.result)
        middle, reach = X.mean(axis=0), np.ptp(X, axis=0).max()
        feet = [middle - w * away] if abs(away := w @ middle + b) <= 2 * reach else []
        low, high, alike = geometry.limits(np.vstack([geometry.with_origin(X), *feet]))
        view = {"low": low.tolist(), "high": high.tolist(), "equal": alike and width == 2}
        return picture | {"view": view, "axes": sketch.of_features(run.feature_names)}
    # Each step is seen edge on, so every point shows on its true side.
    across = sketch.plane(run.result)[0]
    across = across if across.any() else geometry.main_direction(X, across)
    heights = X @ geometry.main_direction(X, across)
    low, high, _ = geometry.limits(heights[:, None], pad=0.08)

    def note() -> list[str]:
        how = geometry.projection_note(width)
        return [say("{projected}: the boundary holds still and the points move.", projected=how)]

    return picture | {
        "heights": heights.tolist(),
        "view": {"low": [0, low.item()], "high": [0, high.item()]},
        "axes": in_each_language(geometry.edge_on_axes),
        "note": in_each_language(note)[0],
    }


def _theory(run: Run, sketch: Sketch, ending: RunEnding) -> Record:
    """The SVM's boundary between its two margins, or the two hulls and a point in both."""
    if best := ending.best:
        w = list(map(exact, best.w.tolist()))
        b = sketch.offset(w, exact(best.b))
        planes = (geometry.unit_plane(sketch.of_features(w), b + side) for side in (1, 0, -1))
        return {"svm": list(map(_flat, planes)), "margin": f"{best.margin:.4g}"}
    if (verdict := ending.verdict) is None or verdict.rows is None:
        return {}
    points = sketch.X if len(sketch.columns) == 2 else geometry.on_a_line(sketch.X)
    positive, witness = run.steps.data.signs > 0, list(verdict.rows)
    shares = np.array(verdict.weights, float) * positive[witness]
    has_offset = run.fit_intercept or len(sketch.columns) < len(run.w)
    origin = np.zeros((0 if has_offset else 1, 2))  # A boundary through it adds it to both hulls.
    hulls = [geometry.hull(np.vstack([points[positive == side], origin])) for side in (0, 1)]
    common = shares @ points[witness] / (shares.sum() if has_offset else 1)
    return {"hulls": [hull.tolist() for hull in hulls], "common": common.tolist()}
