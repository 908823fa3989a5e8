"""The marks that pictures of a plane are made of: points, lines, half-planes and rings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from rosenblatt.plots.geometry import limits
from rosenblatt.plots.style import INK, KEEP_LABEL, MISTAKE, NEGATIVE, POSITIVE, class_style, plain

MAX_POINTS = 20_000  # A class is thinned to this many marks; more would only hide each other.


def frame_points(ax: Axes, points: np.ndarray, pad: float = 0.2) -> None:
    """Fix the limits around `points`. Similar ranges get one scale, so right angles look right."""
    low, high, alike = limits(points, pad)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    if alike:
        ax.set_aspect("equal", adjustable="box")


def draw_points(ax: Axes, points: np.ndarray, codes: np.ndarray, names: Sequence[str]) -> None:
    """Draw the rows with `codes == k` in class k's colour and shape, labelled `names[k]`."""
    size = float(np.clip(3000 / max(len(points), 1), 7, 60))
    for code, name in enumerate(names):
        members = points[codes == code]
        members = members[:: len(members) // MAX_POINTS + 1]
        marks: dict[str, Any] = {"s": size, "linewidths": size / 80, **class_style(code)}
        if points.shape[1] == 3:
            marks["depthshade"] = False
        ax.scatter(
            *members.T,
            label=KEEP_LABEL + name if name.startswith("_") else name,
            edgecolors="white",
            zorder=3,
            rasterized=len(members) > 2000,
            **marks,
        )


def ring_points(ax: Axes, points: np.ndarray, **style: Any) -> Line2D:
    """Circle some points: a mistake, or support rows."""
    ring: dict[str, Any] = {
        "color": MISTAKE,
        "markersize": 16,
        "markeredgewidth": 2,
        "zorder": 4,
    } | style
    coordinates = np.atleast_2d(points).T
    return ax.plot(*coordinates, linestyle="", marker="o", markerfacecolor="none", **ring)[0]


def clip_polygon(corners: np.ndarray, w: Any, b: float) -> tuple[np.ndarray, np.ndarray]:
    """Cut a convex polygon: its part where w·x + b ≥ 0, and the points where the line meets it."""
    scores = corners @ np.asarray(w, float) + b
    kept, cut = [], []
    for here in range(len(corners)):
        there = (here + 1) % len(corners)
        if scores[here] >= 0:
            kept.append(corners[here])
        if scores[here] == 0:
            cut.append(corners[here])
        elif np.sign(scores[here]) == -np.sign(scores[there]):
            share = scores[here] / (scores[here] - scores[there])
            cut.append(corners[here] + share * (corners[there] - corners[here]))
            kept.append(cut[-1])
    width = corners.shape[1]
    return np.reshape(kept, (-1, width)), np.reshape(cut, (-1, width))


def view_corners(ax: Axes) -> np.ndarray:
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])


def line_ends(ax: Axes, w: Any, b: float) -> np.ndarray:
    """Where w·x + b = 0 enters and leaves the view. Empty if it misses the view, or w = 0."""
    return clip_polygon(view_corners(ax), w, b)[1] if np.any(w) else np.empty((0, 2))


def draw_line(ax: Axes, w: Any, b: float, **style: Any) -> Line2D:
    """Draw w·x + b = 0, at any slope, across the present limits, which must be set first."""
    across, up = line_ends(ax, w, b).T
    look: dict[str, Any] = {"color": INK, "linewidth": 2, "zorder": 2} | style
    line = Line2D(across, up, **look)
    ax.add_artist(line)
    return line


def shade_sides(ax: Axes, w: Any, b: float) -> list[Polygon]:
    """Tint each side of w·x + b = 0 in its class's colour. With w = 0 there is only one side."""
    sides = [(1, POSITIVE), (-1, NEGATIVE)]
    if not np.any(w):
        del sides[1 if b >= 0 else 0]
    patches = []
    for sign, colour in sides:
        region = clip_polygon(view_corners(ax), sign * np.asarray(w, float), sign * b)[0]
        if len(region) > 2:
            patches.append(Polygon(region, color=colour, alpha=0.1, linewidth=0, zorder=0))
            ax.add_artist(patches[-1])
    return patches


def draw_normal(ax: Axes, w: np.ndarray, b: float, points: np.ndarray) -> None:
    """An arrow along w, from the place on the visible line where it keeps clearest of `points`."""
    if len(ends := line_ends(ax, w, b)) < 2:
        return
    size = np.ptp(view_corners(ax), axis=0)
    direction = w * (size.min() / size)
    reach = 0.13 * size * (direction / np.hypot(*direction))

    def room(foot: np.ndarray) -> float:
        near = [np.hypot(*((points - foot - part * reach) / size).T).min() for part in (0.6, 1.2)]
        return min(*near, 0.08) if ax.viewLim.contains(*foot + 1.4 * reach) else -1

    shares = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.12, 0.88)
    foot = max((ends[0] + share * (ends[-1] - ends[0]) for share in shares), key=room)
    tip = foot + reach
    arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 1.5, "shrinkA": 0, "shrinkB": 0}
    x, y = foot + 1.25 * (tip - foot)
    marks = [
        ax.annotate("", tuple(tip), tuple(foot), arrowprops=arrow, annotation_clip=False),
        ax.text(x, y, "w", color=INK, ha="center", va="center"),
    ]
    for mark in marks:
        mark.set(in_layout=False, zorder=5)


def write_note(ax: Axes, text: str) -> None:
    """A remark inside the axes, such as why no line can be seen."""
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 2}
    ax.annotate(
        text,
        (0.5, 0.02),
        xycoords="axes fraction",
        ha="center",
        va="bottom",
        bbox=box,
        fontsize="small",
        **plain(text),
    )
