"""The decision boundary of a run or a layer. Fitted estimators are passed on to `regions`."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import format_short
from rosenblatt.phrases import count, printable
from rosenblatt.plots import drawing, geometry
from rosenblatt.plots.regions import draw_estimator
from rosenblatt.plots.scene import Plane, Scene, draw_scene, look_along
from rosenblatt.plots.style import INK, add_legend, axes_or_new, set_text
from rosenblatt.textbook import Layer, Run, Step
from rosenblatt.textbook.notation import with_minus

_DASHES = ("-", "--", "-.", ":")


def plot_boundary(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    ax: Axes | None = None,
    step: int | None = None,
    history: int = 6,
    notation: str = "bias",
    feature_names: Sequence[str] | None = None,
) -> Axes:
    """Draw the points by class, and where `model` divides them.

    `model` is a run, a layer, or a fitted classifier with its `X` and `y`. For a run, `step` is
    how many updates have been made (0 is the start; by default the result is shown), and up to
    `history` earlier boundaries fade behind it. Three features are drawn in 3-D, unless `ax` is
    flat. More are projected, and the title says so.
    """
    if not isinstance(model, Run | Layer):
        return draw_estimator(model, X, y, ax, feature_names)
    if X is not None or y is not None:
        raise InputError("A run keeps its own rows, so leave out X and y. Pass axes as ax=.")
    if isinstance(model, Layer):
        return _draw_layer(model, ax, step)
    scene, shown = scene_of(model), _step(model, step)
    scene.feature_names = feature_names or scene.feature_names
    ax = axes_or_new(ax, three_d=scene.X.shape[1] == 3)
    draw_step(ax, model, scene, shown, history, notation)
    return ax


def scene_of(run: Run) -> Scene:
    data = run.steps.data
    geometry.check_drawable(X := data.x.floats())
    names = list(map(printable, run.feature_names))
    return Scene(X, (data.signs > 0).astype(int), list(map(printable, run.labels.legend())), names)


def draw_step(
    ax: Axes, run: Run, scene: Scene, step: Step, history: int = 6, notation: str = "bias"
) -> None:
    past = range(max(step.number - history, 0), step.number)
    earlier = [_plane(run.steps.after(number)) for number in past]
    title = _title(run, step, notation)
    if ax.name == "3d" and len(step.w) == 3:
        look_along(ax, scene, _plane(run.result))
    draw_scene(ax, scene, _plane(step), title, earlier=earlier, ringed=step.rows, origin=True)


def _step(run: Run, number: int | None) -> Step:
    if number is None:
        return run.result
    if (
        not isinstance(number, numbers.Integral)
        or not -run.n_updates - 1 <= number <= run.n_updates
    ):
        raise InputError(f"step is {number}, but this run's go from 0 to {run.n_updates}.")
    return run.steps.after(number % (run.n_updates + 1))


def _plane(step: Step) -> Plane:
    return geometry.unit_plane(step.w, step.b)


def _title(run: Run, step: Step, notation: str) -> str:
    title = f"Step {step.number:,} of {run.n_updates:,}"
    if run.form == "pocket" and step.number == run.result.number:
        title += " (in the pocket)"
    if len(step.w) > 3:
        return f"{title}: {count(step.mistakes, 'mistake')}"
    *w, b, theta = (with_minus(format_short(value, 4)) for value in (*step.w, step.b, -step.b))
    if notation == "augmented":
        return f"{title}: ŵ = ({', '.join([*w, b])})"
    offset = f"θ = {theta}" if notation == "threshold" else f"b = {b}"
    return f"{title}: w = ({', '.join(w)}), {offset}"


def _draw_layer(layer: Layer, ax: Axes | None, number: int | None) -> Axes:
    scene = scene_of(layer.units[0])
    if (width := scene.X.shape[1]) > 2:
        raise InputError(
            f"With {width} features each unit needs a picture of its own: "
            "draw layer.units[k], or use save_plot."
        )
    signs = np.column_stack([unit.steps.data.signs > 0 for unit in layer.units])
    patterns, scene.codes = np.unique(signs, axis=0, return_inverse=True)
    scene.class_names = [
        printable(
            ", ".join(
                unit.labels.texts()[side] for unit, side in zip(layer.units, row, strict=True)
            )
        )
        for row in patterns.tolist()
    ]
    ax = axes_or_new(ax)
    points = scene.flat(ax, origin=True)
    for index, unit in enumerate(layer.units):
        w, b = _plane(_step(unit, number if number is None else min(number, unit.n_updates)))
        w = np.pad(w, (0, 2 - width))
        label = f"unit {printable(unit.name)}{'' if w.any() else ' (w = 0)'}"
        drawing.draw_line(
            ax, w, b, color=INK, linestyle=_DASHES[index % 4], label=label, gid="boundary"
        )
        drawing.draw_normal(ax, w, b, points)
    set_text(ax, title=f"A layer of {len(layer.units)} units")
    add_legend(ax)
    return ax
