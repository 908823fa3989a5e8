"""A whole run as one picture file, still or animated."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from rosenblatt.errors import InputError
from rosenblatt.language import say
from rosenblatt.phrases import printable
from rosenblatt.plots.boundary import draw_step, plot_boundary, scene_of
from rosenblatt.plots.curves import plot_loss, plot_mistakes
from rosenblatt.plots.sketch import Sketch
from rosenblatt.plots.style import STILL_FORMATS, check_format, new_figure, plain, save_figure
from rosenblatt.progress import progress_bar
from rosenblatt.safe_output import replacing
from rosenblatt.textbook import Layer, Run
from rosenblatt.textbook.notation import check_notation

FORMATS = (*STILL_FORMATS, ".gif")
MAX_FRAMES, MAX_PANELS = 60, 12


def save_plot(run: Run | Layer, path: str | os.PathLike[str], notation: str = "bias") -> None:
    """Write the boundary beside the loss and mistakes as PNG, SVG or PDF, or its steps as a GIF."""
    check_notation(notation)
    if check_format(path, FORMATS) == ".gif":
        frames = list(_frames(run, notation))
        pause = 900 if len(frames) <= 20 else 300
        with replacing(path) as draft:
            durations = [pause] * (len(frames) - 1) + [2500]
            frames[0].save(
                draft, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
            )
        return

    if isinstance(run, Layer) and _width(run) <= 2:
        figure, left, right = _split_figure(1, 1)
        plot_boundary(run, ax=left.add_subplot())
    else:
        figure, left, right = _split_figure(*_panel_grid(run))
        for unit, ax in zip(run.units, _panels(left, run), strict=True):
            plot_boundary(unit, ax=ax, notation=notation)
            _name_unit(ax, run, unit)
    top, bottom = right.subplots(2, sharex=True)
    plot_loss(run, top).set_xlabel("")
    plot_mistakes(run, bottom)
    save_figure(figure, path)


def _split_figure(rows: int, columns: int) -> tuple[Any, Any, Any]:
    """A figure, its part for boundaries, and its part for curves."""
    figure = new_figure(5.4 * columns + 4.2, 5 * rows)
    parts = figure.add_gridspec(1, 2, width_ratios=[5.4 * columns, 4.2])
    return figure, figure.add_subfigure(parts[0]), figure.add_subfigure(parts[1])


def _frame_steps(run: Run | Layer) -> list[int]:
    """Every step of a short run. Of a long one, the first few and then an even spread."""
    last = max(unit.n_updates for unit in run.units)
    if last < MAX_FRAMES:
        return list(range(last + 1))
    return [*range(10), *np.linspace(10, last, MAX_FRAMES - 10).round().astype(int).tolist()]


def _frames(run: Run | Layer, notation: str) -> Iterator[Image.Image]:
    rows, columns = _panel_grid(run)
    figure = new_figure(5.6 * columns, 5.2 * rows)
    figure.set_dpi(100 if rows * columns <= 2 else 70)
    canvas, axes = FigureCanvasAgg(figure), _panels(figure, run)
    scenes = list(map(scene_of, run.units))

    def draw(number: int | None) -> Image.Image:
        for unit, scene, ax in zip(run.units, scenes, axes, strict=True):
            step = unit.result if number is None else unit.steps.after(min(number, unit.n_updates))
            ax.clear()
            draw_step(ax, unit, scene, step, notation=notation)
            _name_unit(ax, run, unit)
        canvas.draw()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        return image.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)

    # Lay the figure out once, for the result, so that the axes hold still from frame to frame.
    result = draw(None)
    figure.set_layout_engine("none")
    numbers = _frame_steps(run)
    with progress_bar(say("Drawing"), len(numbers)) as report:
        for done, number in enumerate(numbers):
            report(done, say("Step {step:,} of {steps:,}", step=number, steps=numbers[-1]))
            yield draw(number)
    if any(unit.result.number != unit.n_updates for unit in run.units):
        yield result


def _panel_grid(run: Run | Layer) -> tuple[int, int]:
    if (units := len(run.units)) > MAX_PANELS:
        raise InputError(
            say(
                "A picture holds at most {most} units, but the layer has {n}.",
                most=MAX_PANELS,
                n=units,
            )
        )
    columns = units if units <= 3 else 2 if units == 4 else 3
    return -(-units // columns), columns


def _width(run: Run | Layer) -> int:
    return len(Sketch(run.units[0]).columns)


def _panels(figure: Any, run: Run | Layer) -> list[Any]:
    grid, projection = _panel_grid(run), "3d" if _width(run) == 3 else None
    return [figure.add_subplot(*grid, n + 1, projection=projection) for n in range(len(run.units))]


def _name_unit(ax: Any, run: Run | Layer, unit: Run) -> None:
    if unit is not run:
        title = say("Unit {name}", name=printable(unit.name)) + f"\n{ax.get_title()}"
        ax.title.set(text=title, **plain(title))
