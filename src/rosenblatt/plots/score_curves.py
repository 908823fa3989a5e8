"""Pictures of how good a model's answers are: three curves for two classes, or a matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from rosenblatt.phrases import printable
from rosenblatt.plots.style import (
    FAINT,
    INK,
    MISTAKE,
    POSITIVE,
    add_legend,
    class_style,
    new_figure,
    plain,
    set_text,
)

_POINTS, _BINS, _FEWEST_A_BIN = 1500, 10, 20
_MOST_NUMBERED, _MOST_NAMED = 20, 60
_LONGEST_NAME = 24
_GUIDE: dict[str, Any] = {"color": FAINT, "linestyle": "--", "linewidth": 1}
_MARK = {"color": MISTAKE, "marker": "o", "linestyle": "", "clip_on": False, "zorder": 3}


class Sweep(NamedTuple):
    """What happens to one class as its threshold falls through every row's score."""

    name: str
    positive: np.ndarray
    negative: np.ndarray
    """The rows of the class, and the others, that have each score."""
    chances: np.ndarray | None
    auc: float
    average_precision: float
    found: float
    false_alarms: float
    """The rows of either kind that the model's answers give the class."""
    threshold: float | None


def curves_figure(sweep: Sweep) -> Figure:
    panels = 2 if sweep.chances is None else 3
    figure = new_figure(3.9 * panels, 4.4)
    axes = figure.subplots(1, panels)
    found, alarms = sweep.positive.cumsum(), sweep.negative.cumsum()
    # Points evenly spread along the curve, since most rows lie in one short stretch of it.
    along = found / found[-1] + alarms / alarms[-1]
    drawn = np.unique(along.searchsorted(np.linspace(0, along[-1], _POINTS)))
    found, alarms = found[drawn], alarms[drawn]
    recall, name = found / found[-1], _short(sweep.name)
    here = "the answers" if sweep.threshold is None else f"threshold {sweep.threshold:g}"

    roc, precise = axes[:2]
    roc.plot(np.append(0, alarms / alarms[-1]), np.append(0, recall), color=POSITIVE)
    roc.plot([0, 1], [0, 1], label="chance", **_GUIDE)
    roc.plot(sweep.false_alarms / alarms[-1], sweep.found / found[-1], label=here, **_MARK)
    _finish(roc, f"ROC: AUC {sweep.auc:.3f}", f"other rows taken for {name}", f"recall of {name}")

    precision = found / (found + alarms)
    precise.step(np.append(0, recall), np.append(precision[0], precision), color=POSITIVE)
    precise.axhline(precision[-1], label="chance", **_GUIDE)
    if given := sweep.found + sweep.false_alarms:
        precise.plot(sweep.found / found[-1], sweep.found / given, label=here, **_MARK)
    title = f"Precision and recall: average {sweep.average_precision:.3f}"
    _finish(precise, title, f"recall of {name}", "precision")
    if sweep.chances is not None:
        _draw_calibration(axes[2], sweep, sweep.chances, name)
    return figure


def _draw_calibration(ax: Axes, sweep: Sweep, chances: np.ndarray, name: str) -> None:
    rows = sweep.positive + sweep.negative
    # Bins of equal rows would lump together the few in which a rare class is likely.
    doubt = rows * chances * (1 - chances)
    mass = rows / rows.sum() + doubt / (doubt.sum() or 1)
    count = int(np.clip(rows.sum() // _FEWEST_A_BIN, 2, _BINS))
    bins = np.unique(((mass.cumsum() - mass / 2) / 2 * count).astype(int), return_inverse=True)[1]
    sizes = np.bincount(bins, rows)
    said, seen = (
        np.bincount(bins, rows * chances) / sizes,
        np.bincount(bins, sweep.positive) / sizes,
    )
    # Wilson's interval, of two standard errors.
    centre = (seen * sizes + 2) / (sizes + 4)
    reach = 2 * np.sqrt(sizes * seen * (1 - seen) + 1) / (sizes + 4)
    ax.plot([0, 1], [0, 1], label="perfect", **_GUIDE)
    ax.vlines(said, centre - reach, centre + reach, color=POSITIVE, alpha=0.4, label="95% interval")
    ax.plot(said, seen, color=POSITIVE, marker="o", markersize=4)
    _finish(ax, "Calibration", f"probability given to {name}", f"rows that are {name}")
    if np.median(said) < 0.1 and sweep.positive.sum() < rows.sum() / 5:
        top = min(1.02, 1.2 * max(said.max(), (centre + reach).max()))
        ticks = [t for t in (0, 0.001, 0.005, 0.02, 0.1, 0.25, 0.5, 1) if not 0 < t < top / 60]
        for set_scale, axis in ((ax.set_xscale, ax.xaxis), (ax.set_yscale, ax.yaxis)):
            set_scale("function", functions=(_signed_root, lambda root: root * np.abs(root)))
            axis.set_ticks(ticks)
            axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
            axis.set_minor_formatter(NullFormatter())
        ax.set(xlim=(-top / 2500, top), ylim=(-top / 2500, top))


def _signed_root(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.sqrt(np.abs(values))


def _finish(ax: Axes, title: str, x: str, y: str) -> None:
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), box_aspect=1)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    set_text(ax, title=title, x=x, y=y)
    add_legend(ax)


def confusion_figure(names: Sequence[str], confusion: np.ndarray) -> Figure:
    """Shaded by each cell's share of its true class, so that a rare class can be seen."""
    side = float(np.clip(2.5 + 0.45 * len(names), 4, 11))
    figure = new_figure(side + 1.2, side)
    ax = figure.subplots()
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, format=PercentFormatter(1, 0), shrink=0.7, label="of the true class")
    if len(names) <= _MOST_NAMED:
        short, places = [*map(_short, names)], range(len(names))
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(places, short, **(slant if max(map(len, short)) > 2 else {}) | plain(*short))
        ax.tick_params(labelsize="x-small" if len(names) > _MOST_NUMBERED else "medium")
        ax.set_yticks(places, short, **plain(*short))
    if len(names) <= _MOST_NUMBERED:
        for i, j in np.argwhere(confusion).tolist():
            style = {"color": "white" if shares[i, j] > 0.55 else INK, "fontsize": "small"}
            ax.text(j, i, f"{confusion[i, j]:,}", style, ha="center", va="center")
    set_text(ax, title="Confusion matrix", x="prediction", y="true class")
    return figure


def labels_figure(
    names: Sequence[str], precision: np.ndarray, recall: np.ndarray, support: np.ndarray
) -> Figure:
    """Where there is no confusion matrix: the figures of the commonest labels."""
    chosen = np.argsort(-support, kind="stable")[:_MOST_NAMED]
    figure = new_figure(6.4, 2 + 0.22 * len(chosen))
    ax, places = figure.subplots(), np.arange(len(chosen))
    for at, (title, values) in enumerate({"precision": precision, "recall": recall}.items()):
        ax.plot(values[chosen], places, linestyle="", label=title, **class_style(at))
    short = [f"{_short(names[at])} ({support[at]:,} rows)" for at in chosen]
    ax.set_yticks(places, short, **plain(*short))
    ax.set(xlim=(-0.02, 1.02), ylim=(len(chosen) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.grid(alpha=0.25)
    set_text(ax, title="Precision and recall of each label")
    add_legend(ax, borderaxespad=2.5)
    return figure


def _short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
