"""Dot products between rows, which are what a model made of its training rows needs.

PANEL rows are laid side by side, and each stored row then meets them all at once. Products are
added in column order, so dense rows and sorted sparse ones give the same bits.
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.kernels import dual_simd
from rosenblatt.kernels.compiling import by_kind, lean_kernel
from rosenblatt.kernels.dual_simd import PANEL
from rosenblatt.kernels.rows import Dense, Rows, Sparse, entry, span


class Panel(NamedTuple):
    """Working space for one thread. The last axis of each array but `lines` is the lane."""

    rows: np.ndarray
    """Which row is in each lane."""
    cells: np.ndarray
    lines: np.ndarray
    """The line of `cells` that holds each feature. Line 0 is for those that the rows lack."""
    norms: np.ndarray
    values: np.ndarray
    scores: np.ndarray


@by_kind
def load(rows: Rows, order: np.ndarray, start: int, stop: int, panel: Panel) -> None:
    """Put `order[start:stop]` in the panel in place of its rows. Spare lanes repeat the last."""


@load.on(Dense)
def _(rows: Dense, order: np.ndarray, start: int, stop: int, panel: Panel) -> None:
    for lane in range(PANEL):
        panel.rows[lane] = order[min(start + lane, stop - 1)]
    for column in range(rows.values.shape[1]):
        panel.lines[column] = column + 1
        for lane in range(PANEL):
            panel.cells[column + 1, lane] = rows.values[np.uint64(panel.rows[lane]), column]


@load.on(Sparse)
def _(rows: Sparse, order: np.ndarray, start: int, stop: int, panel: Panel) -> None:
    for lane in range(PANEL):
        first, last = span(rows, panel.rows[lane])
        for position in range(first, last):
            panel.lines[entry(rows, 0, position)[0]] = 0
    used = 0
    for lane in range(PANEL):
        row = panel.rows[lane] = order[min(start + lane, stop - 1)]
        first, last = span(rows, row)
        for position in range(first, last):
            column, value = entry(rows, row, position)
            if not panel.lines[column]:
                used = panel.lines[column] = used + 1
                for other in range(PANEL):
                    panel.cells[np.uint64(used), other] = 0
            panel.cells[panel.lines[column], lane] = value


@by_kind
def dot_panel(rows: Rows, row: int, panel: Panel) -> Any:
    """Fill `panel.values` with each lane's dot product with one of `rows`."""


@dot_panel.on(Dense)
def _(rows: Dense, row: int, panel: Panel) -> None:
    dual_simd.dot_dense(panel.cells, panel.lines, rows.values, row, panel.values)


@dot_panel.on(Sparse)
def _(rows: Sparse, row: int, panel: Panel) -> None:
    start, stop = span(rows, row)
    dual_simd.dot_sparse(
        panel.cells, panel.lines, rows.values, rows.indices, start, stop, panel.values
    )


@lean_kernel
def measure_rows(rows: Rows, norms: np.ndarray) -> None:
    """Each row's dot product with itself."""
    for row in range(len(norms)):
        total = 0.0
        start, stop = span(rows, row)
        for position in range(start, stop):
            value = entry(rows, row, position)[1]
            total += value * value
        norms[row] = total
