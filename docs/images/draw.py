"""Redraw the pictures of the tutorial: `python docs/images/draw.py`. The pages need Chromium."""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.patches import Circle
from PIL import Image
from playwright.sync_api import sync_playwright

from rosenblatt import AssociationPerceptron, trace
from rosenblatt.language import current_language, speaking
from rosenblatt.plots import plot_boundary, save_page, save_plot
from rosenblatt.plots.style import INK, POSITIVE, new_figure, plain

HERE = Path(__file__).parent
RUN = trace([[3, 3], [4, 3], [1, 1]], [1, 1, -1])


def save_small(png, name):
    Image.open(png).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE).save(
        HERE / name, optimize=True
    )


def save(figure, name, dpi=100):
    figure.savefig(png := io.BytesIO(), dpi=dpi)
    save_small(png, name)


def add_legend(figure, ax):
    handles, labels = ax.get_legend_handles_labels()
    place = {"loc": "outside lower center", "ncols": 3, "frameon": False}
    figure.legend(handles, labels, prop={"family": plain(*labels)["fontfamily"]}, **place)


def neuron():
    ax = new_figure(7, 2.6).add_subplot(xlim=(-0.6, 9.4), ylim=(-1.8, 1.8), aspect="equal")
    ax.set_axis_off()

    def node(x, y, text, radius=0.42, colour="white"):
        ax.add_patch(Circle((x, y), radius, facecolor=colour, edgecolor=INK))
        ax.text(x, y, text, ha="center", va="center", fontsize=13)

    def arrow(start, end, text, shrink):
        style = {"arrowstyle": "-|>", "color": INK, "shrinkA": shrink[0], "shrinkB": shrink[1]}
        ax.annotate("", end, start, arrowprops=style)
        x, y = np.mean([start, end], axis=0)
        ax.text(x - 0.1, y + 0.2, text, ha="center", color=POSITIVE, fontsize=13)

    for height, name, weight in (1.3, "$x_1$", "$w_1$"), (0, "$x_2$", "$w_2$"), (-1.3, "1", "$b$"):
        node(0, height, name)
        arrow((0, height), (3.2, 0), weight, (21, 30))
    node(3.2, 0, "Σ", 0.6, "#E5F1F8")
    arrow((3.2, 0), (6.6, 0), r"$w \cdot x + b$", (30, 30))
    node(6.6, 0, "sgn", 0.6, "#E5F1F8")
    arrow((6.6, 0), (8.4, 0), "", (30, 0))
    ax.text(8.5, 0, "±1", va="center", fontsize=13)
    save(ax.figure, "neuron.png")


def seven_updates(suffix):
    figure = new_figure(12, 6.2)
    for step, ax in enumerate(figure.subplots(2, 4, sharex=True, sharey=True).flat):
        plot_boundary(RUN, ax=ax, step=step, history=1)
        ax.label_outer()
        ax.get_legend().remove()
        ax.title.set_fontsize(10)
    add_legend(figure, ax)
    save(figure, f"seven_updates{suffix}.png", dpi=90)


def gates(suffix):
    figure = new_figure(10.5, 4.2)
    targets = {"AND": [0, 0, 0, 1], "OR": [0, 1, 1, 1], "XOR": [0, 1, 1, 0]}
    for (name, y), ax in zip(targets.items(), figure.subplots(1, 3), strict=True):
        run = trace([[0, 0], [0, 1], [1, 0], [1, 1]], y)
        plot_boundary(run, ax=ax, history=0 if run.converged else 3)
        stuck = "回到初值" if suffix else "back at the start"
        ax.set_title(f"{name}: {run.formula() if run.converged else stuck}")
        ax.get_legend().remove()
    add_legend(figure, ax)
    save(figure, f"gates{suffix}.png", dpi=90)


def xor_solved():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    ax = plot_boundary(AssociationPerceptron().fit(X, y), X, y, ax=new_figure(4.4, 4.6).gca())
    save(ax.figure, "xor_solved.png", dpi=90)


def pages(suffix):
    play = [
        sys.executable,
        "-m",
        "rosenblatt",
        "play",
        "--no-browser",
        "--lang",
        current_language(),
    ]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        save_page(RUN, path := Path(folder, "run.html"))
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(path.as_uri())
        tab.click("tr[data-step='6']")
        tab.mouse.move(0, 0)
        save_small(io.BytesIO(tab.screenshot()), f"page{suffix}.png")
        with subprocess.Popen(play, stdout=subprocess.PIPE, encoding="utf-8") as server:
            try:
                tab.goto(re.search(r"http\S+", server.stdout.readline())[0])
                tab.wait_for_selector("#plot .band")
                save_small(io.BytesIO(tab.screenshot()), f"play{suffix}.png")
            finally:
                server.terminate()


if __name__ == "__main__":
    neuron()
    xor_solved()
    save_plot(RUN, HERE / "three_points.gif")
    for language, suffix in ("en", ""), ("zh", ".zh"):
        with speaking(language):
            seven_updates(suffix)
            gates(suffix)
            pages(suffix)
