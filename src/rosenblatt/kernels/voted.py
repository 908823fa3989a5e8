"""The vote: replay the updates on a row's scores, and let each set of weights have its say."""

import numpy as np

from rosenblatt.kernels import dual_simd
from rosenblatt.kernels.compiling import lean_kernel
from rosenblatt.kernels.dual_panel import Panel, dot_panel, load
from rosenblatt.kernels.dual_simd import PANEL
from rosenblatt.kernels.rows import Rows
from rosenblatt.kernels.scoring import NOBODY

BALLOT = np.dtype([("row", "i8"), ("unit", "i8"), ("step", "f8"), ("lift", "f8"), ("votes", "f8")])
"""Add `step` times a row to a unit and `lift` to its bias. The weights then cast `votes`."""


@lean_kernel
def count_votes(
    support: Rows,
    ballots: np.ndarray,
    rows: Rows,
    order: np.ndarray,
    panel: Panel,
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
        for row in range(len(dots)):
            dot_panel(support, row, panel)
            dual_simd.copy_to(dots, row, panel.values)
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
