"""Pictures of a verdict: the perceptron's line beside the SVM's, or two hulls that overlap."""

import math
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from rosenblatt.engine.matrices import column_names
from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact
from rosenblatt.language import say
from rosenblatt.plots import drawing, geometry, style
from rosenblatt.proofs import MaxMargin, Verdict, max_margin, separability
from rosenblatt.proofs.question import read_classes
from rosenblatt.textbook.notation import n_updates

MAX_PANELS = 12
_TRAINING_CELLS = 4e9
_MOST_PASSES = 300_000

Line = tuple[np.ndarray, float]


class Panel(NamedTuple):
    rows: Any
    is_positive: np.ndarray
    names: Sequence[str]  # Negative, then positive.
    features: Sequence[str]
    verdict: Verdict
    best: MaxMargin | None


def plot_verdict(X: Any, y: Any, *, fit_intercept: bool = True, ax: Axes | None = None) -> Axes:
    """Draw two classes with the SVM's margin and the perceptron's line, or with their overlap.

    More than two features are projected onto a plane that keeps the lines, or the overlap, true.
    """
    matrix, labels, codes = read_classes(X, y)
    if len(labels) > 2:
        raise InputError(f"y has {len(labels)} classes. To draw one, pass y == {labels[0]!r}.")
    verdict = separability(matrix, codes, fit_intercept=fit_intercept)
    best = max_margin(matrix, codes, fit_intercept=fit_intercept) if verdict else None
    features = column_names(X) or [f"x{j + 1}" for j in range(min(matrix.shape[1], 2))]
    ax = style.axes_or_new(ax)
    _draw(ax, Panel(matrix.floats, codes == 1, list(map(str, labels)), features, verdict, best))
    return ax


def check_panels(classes: int) -> None:
    if classes > MAX_PANELS:
        raise InputError(
            say(
                "Can't draw {n} classes: the limit is {most}. Choose one with --positive.",
                n=classes,
                most=MAX_PANELS,
            )
        )


def save_verdicts(panels: Sequence[Panel], path: str | os.PathLike[str]) -> None:
    across = 2 if len(panels) == 4 else min(3, len(panels))
    down = math.ceil(len(panels) / across)
    figure = style.new_figure(6.4 * across, 5.6 * down)
    for number, panel in enumerate(panels, 1):
        heading = say("{label} from the rest", label=panel.names[1]) + "\n"
        _draw(figure.add_subplot(down, across, number), panel, heading * (len(panels) > 1))
    style.save_figure(figure, path)


def _draw(ax: Axes, panel: Panel, heading: str = "") -> None:
    geometry.check_drawable(panel.rows)
    panel = panel._replace(rows=panel.rows.astype(np.float64, copy=False))
    title = _draw_separators(ax, panel) if panel.verdict else _draw_overlap(ax, panel)
    if (width := panel.rows.shape[1]) > 2:
        title += f"\n{geometry.projection_note(width)}"
    style.set_text(ax, title=heading + title)
    style.add_legend(ax)


def _draw_separators(ax: Axes, panel: Panel) -> str:
    best, verdict = panel.best, panel.verdict
    w, b = (best.w.tolist(), best.b) if best else (verdict.w or (), verdict.b)
    normal, offset = geometry.unit_plane(list(map(exact, w)), exact(b))
    learned, outcome = _perceptron(panel)
    # Both hyperplanes stand at right angles to the plane of their two normals, so in that plane
    # they are true lines, and no point changes sides.
    turn = learned[0] - normal * (normal @ learned[0])
    if np.linalg.norm(turn) < 1e-9:
        turn = geometry.main_direction(panel.rows, normal)
    names = say("along the best separator"), say("across the best separator")
    points, basis = _draw_rows(ax, panel, [turn / (np.linalg.norm(turn) or 1), normal], names)

    flat = basis @ normal
    drawing.draw_line(ax, basis @ learned[0], learned[1], linestyle="--", label=outcome)
    drawing.draw_line(
        ax, flat, offset, color=style.SECOND, label=say("SVM") if best else say("Separator")
    )
    if not best:
        return say("Separable")
    band = drawing.clip_polygon(drawing.view_corners(ax), flat, offset + best.margin)[0]
    band = drawing.clip_polygon(band, -flat, best.margin - offset)[0]
    if len(band) > 2:
        shade: dict[str, Any] = {"color": style.SECOND, "alpha": 0.18, "linewidth": 0}
        ax.add_patch(Polygon(band, label=say("Margin"), **shade))
    _ring(ax, points[best.support], style.SECOND, say("Support rows"))
    return say("Separable, with a best margin of {margin:.4g}", margin=best.margin)


def _perceptron(panel: Panel) -> tuple[Line, str]:
    """The classic rule from zero, with the rows in order."""
    from rosenblatt.engine.epochs import fit_rows
    from rosenblatt.engine.linear_learner import LinearLearner
    from rosenblatt.engine.parameters import Rule, Schedule

    rows = panel.rows
    learner = LinearLearner(
        Rule(average=False, fit_intercept=panel.verdict.fit_intercept), 2, rows.shape[1]
    )
    passes = int(np.clip(_TRAINING_CELLS // max(1, rows.size), 10, _MOST_PASSES))
    schedule = Schedule(max_iter=passes, tol=None, shuffle=False)
    try:
        outcome = fit_rows(learner, rows, panel.is_positive.astype(np.int32), schedule)
    except InputError:
        return (np.zeros(rows.shape[1]), 0.0), say("Perceptron: overflowed")
    model = learner.predictor()
    line = geometry.unit_plane(list(map(exact, model.coef[0])), exact(model.intercept[0]))
    updates = n_updates(learner.n_updates)
    if outcome.converged:
        return line, say("Perceptron, after {updates}", updates=updates)
    return line, say("Perceptron, unfinished after {updates}", updates=updates)


def _draw_overlap(ax: Axes, panel: Panel) -> str:
    rows, positive, verdict = panel.rows, panel.is_positive, panel.verdict
    apart = rows.T @ np.where(positive, 1 / positive.sum(), -1 / (~positive).sum())
    apart = geometry.unit_plane(list(map(exact, apart)), exact(0))[0]
    if not apart.any():
        apart = geometry.main_direction(rows, apart)
    names = say("from one class's mean to the other's"), say("main direction across that")
    points, _ = _draw_rows(ax, panel, [apart, geometry.main_direction(rows, apart)], names)

    witness, weights = np.array(verdict.rows), np.array(verdict.weights, float)
    origin = np.zeros((0 if verdict.fit_intercept else 1, 2))
    for side, colour in (False, style.NEGATIVE), (True, style.POSITIVE):
        hull = geometry.hull(np.vstack([points[positive == side], origin]))
        ax.add_patch(Polygon(hull, facecolor=(colour, 0.15), edgecolor=colour, linewidth=1.5))
    common = (weights * positive[witness]) @ points[witness]
    _ring(ax, points[witness], style.MISTAKE, say("Witness rows"))
    star: dict[str, Any] = {"markersize": 17, "markeredgecolor": "white", "zorder": 5}
    ax.plot(*common, "*", color=style.INK, label=say("Common point"), **star)
    if verdict.identical:
        return say("Not separable: identical rows have different labels")
    if verdict.fit_intercept:
        return say("Not separable: the convex hulls share a point")
    return say("Not separable through the origin, which is added to both hulls")


def _draw_rows(
    ax: Axes, panel: Panel, directions: list[np.ndarray], names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Draw the rows, along `directions` if they must be projected. Return them, and the basis."""
    width = panel.rows.shape[1]
    basis = np.array(directions) if width > 2 else np.eye(2, width)
    names = names if width > 2 else [*panel.features, ""]
    points = panel.rows @ basis.T
    through_origin = [] if panel.verdict.fit_intercept else [[0, 0]]
    drawing.frame_points(ax, np.vstack([points, *through_origin]), pad=0.1 if width > 2 else 0.2)
    drawing.draw_points(ax, points, panel.is_positive.astype(int), panel.names)
    style.set_text(ax, x=names[0], y=names[1])
    if width == 1:
        ax.set_yticks([])
    return points, basis


def _ring(ax: Axes, points: np.ndarray, colour: str, label: str) -> None:
    size = {"markersize": 7, "markeredgewidth": 0.8} if len(points) > 12 else {"markersize": 14}
    drawing.ring_points(ax, points, color=colour, label=label, **size)
