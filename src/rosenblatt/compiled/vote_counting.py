"""The vote: replay the updates on a row's scores, and let each set of weights have its say."""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled import dual_simd
from rosenblatt.compiled.compiling import by_kind, lean_kernel
from rosenblatt.compiled.dual_panel import RowPanel, dot_panel, load
from rosenblatt.compiled.dual_simd import GROUP, PANEL
from rosenblatt.compiled.row_operations import Dense, Rows, Sparse, entry, span
from rosenblatt.compiled.scoring import NOBODY

BALLOT = np.dtype([("row", "i8"), ("unit", "i8"), ("step", "f8"), ("lift", "f8"), ("votes", "f8")])
"""Add `step` times a row to a unit and `lift` to its bias. The weights then cast `votes`."""


class ByColumn(NamedTuple):
    """Sparse support rows, transposed. Very long ones are faster to look up than to go through."""

    columns: Sparse


@by_kind
def _dot_support(support: Rows | ByColumn, rows: Rows, panel: RowPanel, dots: np.ndarray) -> None:
    """Fill `dots[row]` with each lane's dot product with that support row."""


@_dot_support.on(Dense, Sparse)
def _(support: Rows, rows: Rows, panel: RowPanel, dots: np.ndarray) -> None:
    for first in range(0, len(dots), GROUP):
        size = min(GROUP, len(dots) - first)
        for k in range(size):
            panel.group[k] = first + k
        dot_panel(support, size, panel)
        for k in range(size):
            dual_simd.copy_to(dots, first + k, panel.values, k)


@_dot_support.on(ByColumn)
def _(support: ByColumn, rows: Rows, panel: RowPanel, dots: np.ndarray) -> None:
    for row in range(len(dots)):
        for lane in range(PANEL):
            dots[row, lane] = 0
    for lane in range(PANEL):
        start, stop = span(rows, panel.rows[lane])
        for position in range(start, stop):
            column, x = entry(rows, panel.rows[lane], position)
            first, last = span(support.columns, np.int64(column))
            for place in range(first, last):
                stored, value = entry(support.columns, 0, place)
                dots[stored, lane] += x * value


@lean_kernel
def count_votes(
    support: Rows | ByColumn,
    ballots: np.ndarray,
    rows: Rows,
    order: np.ndarray,
    panel: RowPanel,
    dots: np.ndarray,
    bias: np.ndarray,
    tally: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Fill `totals` for the rows in `order`. Returns one whose score isn't finite, or NOBODY.

    `dots` has a line for each support row, and `tally` for each unit.
    """
    for start in range(0, len(order), PANEL):
        stop = min(start + PANEL, len(order))
        load(rows, order, start, stop, panel)
        _dot_support(support, rows, panel, dots)
        for unit in range(len(bias)):
            bias[unit] = 0
            for lane in range(PANEL):
                panel.scores[unit, lane] = tally[unit, lane] = 0

        for k in range(len(ballots)):
            ballot = ballots[k]
            dual_simd.add_scaled(panel.scores, ballot.unit, ballot.step, dots, ballot.row)
            bias[np.uint64(ballot.unit)] += ballot.lift
            if ballot.votes and len(bias) == 1:
                dual_simd.vote_by_sign(panel.scores, bias, ballot.votes, tally)
            elif ballot.votes:
                dual_simd.vote_for_best(panel.scores, bias, ballot.votes, tally)

        for lane in range(stop - start):
            for unit in range(len(bias)):
                if not np.isfinite(panel.scores[unit, lane]):
                    return panel.rows[lane]
                totals[panel.rows[lane], unit] = tally[unit, lane]
    return NOBODY
