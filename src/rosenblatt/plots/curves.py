"""Loss and mistakes as training goes on."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import nearest_float
from rosenblatt.language import say
from rosenblatt.plots.geometry import LARGEST
from rosenblatt.plots.style import (
    POSITIVE,
    SECOND,
    add_legend,
    axes_or_new,
    class_style,
    set_text,
)
from rosenblatt.textbook import Layer, Run, Step


def plot_loss(run: Run | Layer, ax: Axes | None = None) -> Axes:
    """Draw the loss after each update of a run, or of each unit of a layer."""
    if not isinstance(run, Run | Layer):
        raise InputError("Only a traced run records its loss. For an estimator, use plot_mistakes.")
    ax = _by_step(run, ax, lambda step: min(nearest_float(step.loss), LARGEST))
    return _finish(ax, say("step"), say("loss"))


def plot_mistakes(model: Any, ax: Axes | None = None) -> Axes:
    """Draw the mistakes left after each update of a run, or made in each epoch of an estimator."""
    if isinstance(model, Run | Layer):
        ax = _by_step(model, ax, lambda step: step.mistakes)
        names = say("step"), say("mistakes left")
        if isinstance(model, Run) and model.form == "pocket":
            counts = [step.mistakes for step in model.steps.with_start()]
            best = np.minimum.accumulate(counts)
            ax.plot(
                best, color=SECOND, drawstyle="steps-post", linewidth=2, label=say("in the pocket")
            )
    elif hasattr(model, "mistakes_"):
        ax, names = axes_or_new(ax), (say("epoch"), say("mistakes"))
        _curve(ax, 1, model.mistakes_, color=POSITIVE, marker="o")
    else:
        raise InputError(f"Expected a run or a fitted perceptron, not this {type(model).__name__}.")
    ax.yaxis.set_major_locator(_whole_ticks())
    return _finish(ax, *names)


def _by_step(model: Run | Layer, ax: Axes | None, measure: Callable[[Step], float]) -> Axes:
    ax = axes_or_new(ax)
    for index, run in enumerate(model.units):
        label = say("unit {name}", name=run.name) if len(model.units) > 1 else None
        values = list(map(measure, run.steps.with_start()))
        _curve(ax, 0, values, label=label, **class_style(index + 1))
    return ax


def _curve(ax: Axes, first: int, values: Sequence[float], **style: Any) -> None:
    dense = {"marker": "", "linewidth": 1 if len(values) < 1000 else 0.4}
    style |= dense if len(values) > 60 else {"markersize": 4}
    ax.plot(np.arange(first, first + len(values)), values, **style)


def _whole_ticks() -> MaxNLocator:
    return MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)


def _finish(ax: Axes, x: str, y: str) -> Axes:
    ax.xaxis.set_major_locator(_whole_ticks())
    top = ax.dataLim.ymax or 1
    ax.set_ylim(-0.05 * top, 1.08 * top)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", alpha=0.25)
    set_text(ax, x=x, y=y)
    if ax.get_legend_handles_labels()[0]:
        add_legend(ax, loc="upper right", frameon=True)
    return ax
