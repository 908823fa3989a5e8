"""Points and one hyperplane, drawn in whichever way suits the number of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from rosenblatt.errors import InputError
from rosenblatt.language import say, say_count
from rosenblatt.plots import drawing, geometry
from rosenblatt.plots.style import FAINT, INK, add_legend, drawable, plain, set_text

Plane = tuple[np.ndarray, float]


@dataclass
class Scene:
    X: Any
    codes: np.ndarray
    class_names: Sequence[str]
    feature_names: Sequence[str]

    def place(self, ax: Axes, points: np.ndarray, names: Sequence[str], around: Any = None) -> None:
        """Frame the axes `around` the points, and draw them. One coordinate gives a number line."""
        around = points if around is None else around
        if len(names) == 1:
            low, high, _ = geometry.limits(around[:, :1])
            ax.set(xlim=(low[0], high[0]), ylim=(-1, 1), yticks=[])
            ax.axhline(0, color=FAINT, linewidth=0.8, zorder=1)
        else:
            drawing.frame_points(ax, around)
        drawing.draw_points(ax, points, self.codes, self.class_names)
        set_text(ax, x=names[0], y=names[1] if len(names) > 1 else "")

    def flat(self, ax: Axes, *, origin: bool = False) -> np.ndarray:
        """Draw one or two features as they are, and return the points."""
        points = geometry.on_a_line(self.X) if self.X.shape[1] == 1 else self.X
        self.place(ax, points, self.feature_names, geometry.with_origin(points) if origin else None)
        return points


def draw_scene(
    ax: Axes,
    scene: Scene,
    plane: Plane,
    title: str,
    *,
    earlier: Sequence[Plane] = (),
    ringed: Sequence[int] = (),
    origin: bool = False,
) -> None:
    """Planes have ‖w‖ of 1 or 0, and `earlier` ones come oldest first."""
    (w, b), width = plane, scene.X.shape[1]
    if ax.name == "3d":
        if width != 3:
            raise InputError(f"3-D axes need three features, but there are {width}.")
        points, visible = scene.X, _draw_space(ax, scene, plane, earlier)
    elif width <= 2:
        points = scene.flat(ax, origin=origin)
        padded = [(np.pad(normal, (0, 2 - width)), offset) for normal, offset in [*earlier, plane]]
        visible = _draw_lines(ax, padded, points)
    else:
        title += f"\n{geometry.projection_note(width)}"
        across = w if w.any() else geometry.main_direction(scene.X, w)
        along = geometry.main_direction(scene.X, across)
        points = np.column_stack([scene.X @ across + b * w.any(), scene.X @ along])
        names = geometry.edge_on_axes() if w.any() else geometry.component_axes()
        scene.place(ax, points, names, np.vstack([points, [0, points[0, 1]]]) if w.any() else None)
        ax.set_aspect("auto")
        edge_on = (np.array([1.0, 0.0]), 0.0) if w.any() else (np.zeros(2), b)
        visible = _draw_lines(ax, [edge_on], points)
    if len(ringed):
        label = say_count("mistake behind this update", "mistakes behind this update", len(ringed))
        size = 16 if len(points) < 100 or len(ringed) == 1 else 6
        ring = {"markersize": size, "markeredgewidth": size / 8}
        drawing.ring_points(ax, points[list(ringed)], label=label, **ring)
    if not visible:
        note = say("The boundary is out of view") if w.any() else say("w = 0: no boundary")
        drawing.write_note(ax, note)
    set_text(ax, title=title)
    add_legend(ax)


def look_along(ax: Any, scene: Scene, plane: Plane) -> None:
    """Turn 3-D axes so that a plane is seen nearly edge on, with a class to each side."""
    low, high, alike = geometry.limits(scene.X)
    normal = plane[0] * (1 if alike else (high - low) / (high - low).max())
    normal = normal / (np.linalg.norm(normal) or 1)

    def awkwardness(view: tuple[int, int]) -> float:
        up, round_ = np.radians(view)
        eye = [np.cos(up) * np.cos(round_), np.cos(up) * np.sin(round_), np.sin(up)]
        return abs(abs(normal @ eye) - 0.15) + abs(view[0] - 22) / 300 + abs(view[1] + 60) / 3000

    azimuths = [angle for angle in range(-180, 180, 5) if 20 <= angle % 90 <= 70]
    ax.view_init(*min(product((10, 16, 22, 30), azimuths), key=awkwardness))


def _fading(planes: Sequence[Plane], strongest: float) -> list[tuple[Plane, float]]:
    return [(plane, strongest * 0.72**age) for age, plane in enumerate(reversed(planes))]


def _draw_lines(ax: Axes, planes: Sequence[Plane], points: np.ndarray) -> bool:
    for (w, b), alpha in _fading(planes[:-1], 0.55):
        drawing.draw_line(ax, w, b, alpha=alpha, linewidth=1.2, linestyle="--", gid="earlier")
    w, b = planes[-1]
    drawing.shade_sides(ax, w, b)
    drawing.draw_normal(ax, w, b, points)
    return np.size(drawing.draw_line(ax, w, b, gid="boundary").get_xdata()) > 1


def _draw_space(ax: Any, scene: Scene, plane: Plane, earlier: Sequence[Plane]) -> bool:
    low, high, alike = geometry.limits(scene.X, pad=0.15)
    for axis, name, *ends in zip("xyz", scene.feature_names, low, high, strict=True):
        ax.set(**{f"{axis}lim": ends})
        getattr(ax, f"set_{axis}label")(drawable(name), **plain(name))
    ax.set_box_aspect((high - low) / (high - low).max() if alike else (1, 1, 1), zoom=0.88)
    ax.locator_params(nbins=5)
    drawing.draw_points(ax, scene.X, scene.codes, scene.class_names)

    for past, alpha in _fading(earlier[-3:], 0.5):
        if len(outline := _section(low, high, *past)):
            ax.plot(*np.vstack([outline, outline[:1]]).T, "--", color=INK, alpha=alpha, linewidth=1)
    if not len(outline := _section(low, high, *plane)):
        return False
    face = Poly3DCollection(
        [outline], facecolor=(0.4, 0.4, 0.4, 0.2), edgecolor=INK, gid="boundary"
    )
    ax.add_collection(face, autolim=False)
    foot, size = outline.mean(axis=0), high - low
    direction = plane[0] * (size.min() / size)
    arrow = 0.25 * size * direction / np.linalg.norm(direction)
    length = np.abs(arrow).max()  # A head would be distorted on axes of different scales.
    ax.quiver(*foot, *arrow / length, length=length, arrow_length_ratio=0.3 * alike, color=INK)
    ax.text(*foot + 1.2 * arrow, "w")
    return True


def _section(low: np.ndarray, high: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    """The corners, in order, of the polygon in which a plane cuts a box."""
    cuts = [np.empty((0, 3))]
    square = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    for axis, side in product(range(3), (0, 1)):
        face = np.where(np.insert(square, axis, side, axis=1), high, low)
        cuts.append(drawing.clip_polygon(face, w, b)[1])
    corners = np.vstack(cuts)
    if not w.any() or len(corners) < 3:
        return cuts[0]
    flat = np.delete(
        (corners - corners.mean(axis=0)) / (high - low), np.abs(w * (high - low)).argmax(), 1
    )
    return corners[np.arctan2(*flat.T).argsort()]
