"""The decision boundary of a run or a layer. Fitted estimators are passed on to `regions`."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import format_short
from rosenblatt.language import say
from rosenblatt.phrases import printable
from rosenblatt.plots import drawing
from rosenblatt.plots.regions import draw_estimator
from rosenblatt.plots.scene import Scene, draw_scene, look_along
from rosenblatt.plots.sketch import Sketch
from rosenblatt.plots.style import INK, add_legend, axes_or_new, set_text
from rosenblatt.textbook import Layer, Run, Step
from rosenblatt.textbook.notation import n_mistakes, with_minus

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
    if feature_names:
        scene.feature_names = Sketch(model).of_features(feature_names)
    ax = axes_or_new(ax, three_d=scene.X.shape[1] == 3)
    draw_step(ax, model, scene, shown, history, notation)
    return ax


def scene_of(run: Run) -> Scene:
    sketch, codes = Sketch(run), (run.steps.data.signs > 0).astype(int)
    return Scene(sketch.X, codes, run.labels.legend(), sketch.of_features(run.feature_names))


def draw_step(
    ax: Axes, run: Run, scene: Scene, step: Step, history: int = 6, notation: str = "bias"
) -> None:
    past = range(max(step.number - history, 0), step.number)
    plane = Sketch(run).plane
    earlier = [plane(run.steps.after(number)) for number in past]
    title = _title(run, step, notation)
    if ax.name == "3d" and scene.X.shape[1] == 3:
        look_along(ax, scene, plane(run.result))
    draw_scene(ax, scene, plane(step), title, earlier=earlier, ringed=step.rows, origin=True)


def _step(run: Run, number: int | None) -> Step:
    if number is None:
        return run.result
    if (
        not isinstance(number, numbers.Integral)
        or not -run.n_updates - 1 <= number <= run.n_updates
    ):
        raise InputError(f"step is {number}, but this run's go from 0 to {run.n_updates}.")
    return run.steps.after(number % (run.n_updates + 1))


def _title(run: Run, step: Step, notation: str) -> str:
    title = say("Step {step:,} of {steps:,}", step=step.number, steps=run.n_updates)
    if run.form == "pocket" and step.number == run.result.number:
        title = say("{step} (in the pocket)", step=title)
    *w, b, theta = (with_minus(format_short(value, 4)) for value in (*step.w, step.b, -step.b))
    if len(w) > 3:
        state = str(n_mistakes(step.mistakes))
    elif notation == "augmented":
        state = f"ŵ = ({', '.join(w + [b] * run.fit_intercept)})"
    else:
        offset = f", θ = {theta}" if notation == "threshold" else f", b = {b}"
        state = f"w = ({', '.join(w)}){offset * run.fit_intercept}"
    return say("{subject}: {text}", subject=title, text=state)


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
        w, b = Sketch(unit).plane(
            _step(unit, number if number is None else min(number, unit.n_updates))
        )
        w = np.pad(w, (0, 2 - width))
        label = say("unit {name}", name=unit.name) + ("" if w.any() else " (w = 0)")
        drawing.draw_line(
            ax, w, b, color=INK, linestyle=_DASHES[index % 4], label=label, gid="boundary"
        )
        drawing.draw_normal(ax, w, b, points)
    set_text(ax, title=say("A layer of {n} units", n=len(layer.units)))
    add_legend(ax)
    return ax
