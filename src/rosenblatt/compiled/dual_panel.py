"""Dot products between rows, which are what a model made of its training rows needs.

PANEL rows are laid side by side, and each stored row then meets them all at once. Products are
added in column order, so dense rows and sorted sparse ones give the same bits.
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled import dual_simd
from rosenblatt.compiled.compiling import by_kind, lean_kernel
from rosenblatt.compiled.dual_simd import PANEL
from rosenblatt.compiled.row_operations import Dense, Rows, Sparse, entry, span


class RowPanel(NamedTuple):
    """Working space for one thread."""

    rows: np.ndarray
    """Which row is in each lane."""
    cells: np.ndarray
    lines: np.ndarray
    """The line of `cells` that holds each feature. Line 0 is for those that the rows lack."""
    norms: np.ndarray
    group: np.ndarray
    """The stored rows that meet the panel next. Those not in use must still exist."""
    values: np.ndarray
    """A line for each of those, and a spare one."""
    scores: np.ndarray


@by_kind
def load(rows: Rows, order: np.ndarray, start: int, stop: int, panel: RowPanel) -> None:
    """Put `order[start:stop]` in the panel in place of its rows. Spare lanes repeat the last."""


@load.on(Dense)
def _(rows: Dense, order: np.ndarray, start: int, stop: int, panel: RowPanel) -> None:
    for lane in range(PANEL):
        panel.rows[lane] = order[min(start + lane, stop - 1)]
    for column in range(rows.values.shape[1]):
        panel.lines[column] = column + 1
        for lane in range(PANEL):
            panel.cells[column + 1, lane] = rows.values[np.uint64(panel.rows[lane]), column]


@load.on(Sparse)
def _(rows: Sparse, order: np.ndarray, start: int, stop: int, panel: RowPanel) -> None:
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
def dot_panel(rows: Rows, size: int, panel: RowPanel) -> Any:
    """For k below `size`, `panel.values[k]` becomes each lane's product with `panel.group[k]`."""


@dot_panel.on(Dense)
def _(rows: Dense, size: int, panel: RowPanel) -> None:
    if size == 1:
        dual_simd.dot_dense_row(panel.cells, panel.lines, rows.values, panel.group, panel.values)
    elif size:
        dual_simd.dot_dense_group(panel.cells, panel.lines, rows.values, panel.group, panel.values)


@dot_panel.on(Sparse)
def _(rows: Sparse, size: int, panel: RowPanel) -> None:
    for k in range(size):
        start, stop = span(rows, panel.group[k])
        dual_simd.dot_sparse(
            panel.cells, panel.lines, rows.values, rows.indices, start, stop, panel.values, k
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
