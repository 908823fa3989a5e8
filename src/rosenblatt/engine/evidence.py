"""Looking, for a small share of a run's cost, for evidence that it can never converge."""

from functools import cached_property

import numpy as np

from rosenblatt.compiled import cancelling
from rosenblatt.compiled.scoring import NOBODY
from rosenblatt.compiled.update_rules import Joint
from rosenblatt.engine.linear_learner import Passes
from rosenblatt.engine.packing import ROW_OVERHEAD, pack

RECALLED_UPDATES = 1 << 12
"""How many of their latest updates the passes must recall for a search."""

# Work is counted in multiplications, as `stopping` counts it.
_FIRST_WORK = 6e5  # Until then epochs cost less than a search, and still improve the average.
_CALL_WORK = 3e5
# One search may cost what is free and a multiple of the training so far, up to a limit.
_FREE_WORK, _SPENT_MULTIPLE, _MOST_WORK = 2e6, 4, 1e8
_PROBLEMS_TRIED = 3
_ROWS_A_COLUMN = 10
_TOLERANCE = 1e-11


class ConflictSearch:
    """Looks for rows that no hyperplane can all get right.

    The rows that a perceptron keeps getting wrong nearly cancel out, so those are tried first.
    What is tried, and when, depends on the updates alone: never on layout, threads or CPU.
    """

    def __init__(self, passes: Passes) -> None:
        self._passes, self._learner = passes, passes.learner
        rule, count = self._learner.rule, len(passes.order)
        is_wide = count < _ROWS_A_COLUMN * self._learner.n_features
        self.learns_by_heart = is_wide and not (rule.margin or rule.penalty)
        self.due_epoch = int(_FIRST_WORK / (ROW_OVERHEAD * count))
        self._tries, self._cost = 0, 0.0

    def finds_conflict(self, epoch: int) -> bool:
        """Search after that epoch, and put the next search off until training has paid for it."""
        row_work = ROW_OVERHEAD + self._learner.units * self._row_length
        epoch_work = len(self._passes.order) * row_work
        budget = min(_MOST_WORK, _FREE_WORK + _SPENT_MULTIPLE * epoch * epoch_work)
        self._tries, self._cost = self._tries + 1, 0.0
        is_found = self._among_mistakes(budget) or self._among_twins()
        self.due_epoch = epoch + 1 + int(max(epoch * self._tries / 2, 2 * self._cost / epoch_work))
        return is_found

    @cached_property
    def _row_length(self) -> float:
        """The non-zeros in a row, judged from the first few."""
        rows, count = self._passes.rows, min(64, self._passes.rows.shape[0])
        values = rows[:count] if type(rows) is np.ndarray else rows.data[: rows.indptr[count]]
        return int(np.count_nonzero(values)) / count

    def _among_mistakes(self, budget: float) -> bool:
        width = self._learner.n_features + 1
        if _solving_cost(2 * width, width) > budget:
            return False
        wanted = (2 + self._tries) * width + 16
        for rows, signs in self._suspects(4 * wanted * self._tries):
            # The latest update of each row, and the latest of those.
            latest = np.sort(np.unique(rows, return_index=True)[1])[:wanted]
            if self._cancel(rows[latest], signs[latest]):
                return True
            if self._cost > budget / _SPENT_MULTIPLE:
                break
        return False

    def _suspects(self, most: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Two-class problems that training must solve: rows, latest mistake first, and signs."""
        units = self._learner.units
        log = self._passes.latest_updates(min(most * units**2, RECALLED_UPDATES))[::-1]
        problems, signs = log["unit"], np.sign(log["step"])
        if units == 1:
            return [(log["row"], signs)]
        if self._learner.target_kind is Joint:  # Two updates: the true class must beat that rival.
            own, rival, log = problems[::2], problems[1::2], log[::2]
            problems = np.minimum(own, rival) * units + np.maximum(own, rival)
            signs = np.sign(own - rival)
        names, counts = np.unique(problems, return_counts=True)
        busiest = names[np.argsort(-counts, kind="stable")[:_PROBLEMS_TRIED]]
        return [(log["row"][problems == name], signs[problems == name]) for name in busiest]

    def _among_twins(self) -> bool:
        """Equal rows with different labels, which is how rows of mostly zeros conflict."""
        passes = self._passes
        if self._tries > 1 or 4 * self._row_length > self._learner.n_features:
            return False
        size = 2 << len(passes.order).bit_length()
        table = np.zeros(size, np.uint64), np.zeros(size, np.int64)
        twins = np.array(
            cancelling.find_twins(pack(passes.rows), passes.targets.labels, passes.order, *table)
        )
        return bool(
            twins[0] != NOBODY
            and self._learner.state.class_weights.all()
            and (not len(passes.row_weights) or passes.row_weights[twins].all())
            and not (passes.rows[twins[:1]] != passes.rows[twins[1:]]).sum()
        )

    def _cancel(self, chosen: np.ndarray, signs: np.ndarray) -> bool:
        rows = self._passes.rows[chosen]
        rows = rows if type(rows) is np.ndarray else rows.toarray()
        count, width = len(rows), rows.shape[1] + 1
        z = np.zeros((count, _in_strips(width + 1)))
        has_bias = self._learner.rule.fit_intercept or self._learner.state.bias.any()
        z[:, : width - 1], z[:, width - 1] = rows, has_bias
        z *= signs[:, None]
        z /= np.maximum(abs(z).max(axis=0), np.finfo(float).tiny)
        transposed = np.zeros((width, _in_strips(count)))
        transposed[:, :count] = z.T[:width]
        longest = max(z.shape[1], transposed.shape[1])
        gram, upper = np.zeros((2, width, z.shape[1]))
        vectors, numbers = np.zeros((9, longest)), np.zeros((2, longest), np.int64)
        space = cancelling.NewtonSpace(gram, upper, vectors, numbers)
        tolerance = max(_TOLERANCE, float(np.finfo(rows.dtype).eps))
        signed = cancelling.SignedRows(z, abs(z), transposed)
        is_found, steps = cancelling.cancel_out(signed, space, tolerance)
        self._cost += _CALL_WORK + _solving_cost(count, width, steps)
        return is_found


def _solving_cost(count: int, width: int, steps: int = 6) -> float:
    return count * width**2 / 2 + steps * (width**3 / 6 + 3 * count * width)


def _in_strips(length: int) -> int:
    return length + -length % cancelling.STRIP
