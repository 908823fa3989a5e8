"""Where a fitted classifier predicts each class."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from rosenblatt.errors import InputError
from rosenblatt.language import say
from rosenblatt.phrases import printable
from rosenblatt.plots import geometry
from rosenblatt.plots.scene import Scene, draw_scene, look_along
from rosenblatt.plots.style import INK, add_legend, axes_or_new, class_style, set_text
from rosenblatt.textbook.trace_arguments import column_names

_GRID_SIDE = 300
_GRID_VALUES = 20_000_000  # With many features and no weights to project, the grid is coarser.


def draw_estimator(
    model: Any, X: Any, y: Any, ax: Axes | None, feature_names: Sequence[str] | None
) -> Axes:
    if not hasattr(model, "classes_"):
        raise InputError(f"Expected a run or a fitted classifier, not this {type(model).__name__}.")
    if X is None or y is None:
        raise InputError("An estimator doesn't keep its rows: call plot_boundary(model, X, y).")
    scene = _scene(model, X, y, feature_names)
    # The model knows best whether these are the columns it was fitted on.
    model.predict((X if hasattr(X, "columns") else scene.X)[:1])
    width, title = scene.X.shape[1], type(model).__name__
    weights = _weights(model, width)

    if weights is not None and len(weights[0]) == 1:
        ax = axes_or_new(ax, three_d=width == 3)
        w, b = list(map(Fraction, weights[0][0].tolist())), Fraction(weights[1].item())
        # A score of 0 is negative for estimators, which shows when w = 0.
        plane = geometry.unit_plane(w, b if any(w) or b else Fraction(-1))
        if ax.name == "3d" and width == 3:
            look_along(ax, scene, plane)
        draw_scene(ax, scene, plane, title)
        return ax

    if (ax := axes_or_new(ax)).name == "3d":
        raise InputError("Only a linear model of two classes can be drawn on 3-D axes.")
    if width <= 2:
        centre, axes = np.zeros(width), np.eye(2)[:, :width]
        scene.flat(ax)
    else:
        centre = np.asarray(scene.X.mean(axis=0)).ravel()
        first = geometry.main_direction(scene.X, np.zeros(width))
        axes = np.array([first, geometry.main_direction(scene.X, first)])
        scene.place(ax, scene.X @ axes.T - axes @ centre, geometry.component_axes())
        ax.set_aspect("auto")
        title += f"\n{geometry.projection_note(width)}\n" + say(
            "The regions are those on that plane"
        )

    side = _GRID_SIDE if weights else int(np.clip((_GRID_VALUES / width) ** 0.5, 20, _GRID_SIDE))
    across, up = np.linspace(*ax.get_xlim(), side), np.linspace(*ax.get_ylim(), side)
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    if weights:
        coef, intercept = weights
        scores = grid @ (axes @ coef.T) + coef @ centre + intercept
        codes = scores.argmax(axis=1)
        lead = np.ptp(np.partition(scores, -2, axis=1)[:, -2:], axis=1)
    else:
        parts = np.array_split(grid, side * side * width // 2_000_000 + 1)
        predictions = [model.predict(_like(X, centre + part @ axes)) for part in parts]
        codes = _codes(model, np.concatenate(predictions))
        lead = np.ones(len(codes))
    _paint(ax, across, up, codes.reshape(side, side), lead.reshape(side, side))
    set_text(ax, title=title)
    add_legend(ax)
    return ax


def _scene(model: Any, X: Any, y: Any, feature_names: Sequence[str] | None) -> Scene:
    try:
        values = X.tocsr().astype(float) if hasattr(X, "tocsr") else np.asarray(X, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Only numeric features can be drawn: {error}.") from None
    if values.ndim != 2 or 0 in values.shape:
        raise InputError(f"X should be a table, one row a point, but has shape {values.shape}.")
    if hasattr(values, "toarray") and values.shape[1] <= 3:
        values = values.toarray()
    geometry.check_drawable(values)
    if len(codes := _codes(model, y)) != values.shape[0]:
        raise InputError(f"X has {values.shape[0]} rows, but y has {len(codes)}.")
    names = column_names(X, feature_names, values.shape[1], "x")
    classes = [printable(str(label)) for label in model.classes_]
    return Scene(values, codes, classes, list(map(printable, names)))


def _codes(model: Any, labels: Any) -> np.ndarray:
    position = {label: code for code, label in enumerate(np.asarray(model.classes_).tolist())}
    try:
        return np.array([position[label] for label in np.ravel(labels).tolist()])
    except KeyError as error:
        raise InputError(f"y holds {error}, which is not one of the model's classes.") from None


def _weights(model: Any, width: int) -> tuple[np.ndarray, np.ndarray] | None:
    """One row of weights for two classes, or one a class. None for any other kind of model."""
    pairwise = hasattr(model, "decision_function_shape") and len(model.classes_) > 2  # An SVC.
    if pairwise or (coef := getattr(model, "coef_", None)) is None:
        return None
    coef = np.atleast_2d(coef.toarray() if hasattr(coef, "toarray") else coef).astype(float)
    rows = len(model.classes_) if len(model.classes_) > 2 else 1
    if coef.shape != (rows, width):
        return None
    return coef, np.broadcast_to(model.intercept_, rows).astype(float)


def _like(X: Any, values: np.ndarray) -> Any:
    """`values` in the kind of table that the model was given, so that its columns have names."""
    if hasattr(X, "columns"):
        return type(X)(dict(zip(X.columns, values.T, strict=True)))
    return values


def _paint(
    ax: Axes, across: np.ndarray, up: np.ndarray, codes: np.ndarray, lead: np.ndarray
) -> None:
    """`lead`, the winning score less the next, lets borders pass between the grid's points."""
    colours = to_rgba_array([class_style(code)["color"] for code in range(codes.max() + 1)], 0.16)
    extent = across[0], across[-1], up[0], up[-1]
    ax.imshow(colours[codes], extent=extent, origin="lower", aspect=ax.get_aspect(), zorder=0)
    for code in np.unique(codes)[1:]:
        ax.contour(
            across,
            up,
            np.where(codes == code, lead, -lead),
            [0],
            colors=INK,
            linewidths=0.9,
            zorder=2,
        )
