"""Colours, markers and fonts shared by every picture, and saving by extension."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rosenblatt.errors import InputError
from rosenblatt.language import say
from rosenblatt.phrases import printable
from rosenblatt.safe_output import replacing

# Okabe and Ito's palette. Classes differ in shape too, so colour never carries meaning alone.
COLOURS = ("#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#555555")
MARKERS = ("s", "o", "^", "D", "v", "P", "X", "*", "<")
NEGATIVE, POSITIVE = COLOURS[:2]
INK, FAINT, MISTAKE, SECOND = "#1A1A1A", "#8A8A8A", "#D55E00", "#009E73"

KEEP_LABEL = "\u200b"  # Goes before a name, since Matplotlib hides labels that begin with `_`.
STILL_FORMATS = (".png", ".svg", ".pdf")
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC"),
    *("PingFang SC", "Hiragino Sans GB", "Microsoft YaHei", "SimHei"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback", "Arial Unicode MS"),
)


def class_style(index: int) -> dict[str, Any]:
    """The colour and marker of a class. Of two classes, 0 is negative and 1 is positive."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def drawable(text: str) -> str:
    """Lines of text with their control characters spelt out, since SVG can't hold them."""
    return "\n".join(map(printable, text.split("\n")))


def plain(*texts: str) -> dict[str, Any]:
    """Keywords that draw users' `texts` as typed: `$` isn't maths, and Chinese finds a font."""
    families = list(mpl.rcParams["font.family"])
    if any(character >= "\u2e80" for text in texts for character in text):
        families += _cjk_font()
    return {"fontfamily": families, "parse_math": False, "usetex": False}


@cache
def _cjk_font() -> list[str]:
    manager = font_manager.fontManager
    if not {font.name for font in manager.ttflist}.intersection(_CJK_FONTS):
        # Matplotlib lists the fonts once and for all, so it misses any installed since.
        listed = {font.fname for font in manager.ttflist}
        for path in set(font_manager.findSystemFonts()) - listed:
            try:
                manager.addfont(path)
            except (OSError, RuntimeError, NotImplementedError):
                continue
    installed = {font.name for font in manager.ttflist}
    return [name for name in _CJK_FONTS if name in installed][:1]


def new_figure(width: float = 6.4, height: float = 4.8) -> Figure:
    """A figure for a file. It needs no display, and pyplot doesn't keep it alive."""
    return Figure(figsize=(width, height), layout="constrained")


def axes_or_new(ax: Axes | None, *, three_d: bool = False) -> Axes:
    """The axes given, or those of a new pyplot figure, which notebooks and `plt.show` display."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot(projection="3d" if three_d else None)


def set_text(ax: Axes, *, title: str = "", x: str = "", y: str = "") -> None:
    """Write whichever of the title and the axis names are given."""
    if title:
        ax.set_title(drawable(title), fontsize="medium", **plain(title))
    if x:
        ax.set_xlabel(drawable(x), **plain(x))
    if y:
        ax.set_ylabel(drawable(y), **plain(y))


def add_legend(ax: Axes, **options: Any) -> None:
    """A legend of the labelled artists, by default under the axes where it hides no point."""
    handles, labels = ax.get_legend_handles_labels()
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.4}
    columns = 2 if sum(map(len, labels)) > 48 and len(labels) < 7 else 4
    defaults = {"frameon": False, "fontsize": "small", "ncols": columns, "columnspacing": 1.2}
    settings: dict[str, Any] = defaults | ({} if "loc" in options else place) | options
    legend = ax.legend(handles, [""] * len(labels), **settings)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=printable(label.removeprefix(KEEP_LABEL)), **plain(label))


def check_format(path: str | os.PathLike[str], formats: Collection[str] = STILL_FORMATS) -> str:
    """The extension of `path` in lower case, which must be one of `formats`."""
    if (suffix := Path(path).suffix.lower()) not in formats:
        raise InputError(
            say(
                "Can't draw {path}: its name must end in one of {endings}.",
                path=path,
                endings=", ".join(formats),
            )
        )
    return suffix


def save_figure(figure: Figure, path: str | os.PathLike[str], dpi: int = 130) -> None:
    """Write PNG, SVG or PDF by extension. A failure leaves an existing file as it was."""
    suffix = check_format(path)
    with replacing(path) as draft:
        # With equal axes the layout can push a title or a legend past the edge.
        figure.savefig(draft, format=suffix[1:], dpi=dpi, bbox_inches="tight")
