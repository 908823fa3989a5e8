"""One packed row, with all that the kernels need to score it over and over."""

import numpy as np

from rosenblatt.compiled.compiling import shortcut
from rosenblatt.compiled.row_operations import Rows
from rosenblatt.compiled.scoring import NOBODY, Weights, score_rows
from rosenblatt.compiled.unit_rows import Associated
from rosenblatt.engine.packing import new_scratch
from rosenblatt.engine.predictors import NO_CODES, NO_SCORES

FIRST_ROW = np.zeros(1, np.int64)
_score = shortcut(score_rows)


class LoneRow:
    """`rows` may be rewritten, or replaced by others of the same types, up to `longest` entries."""

    def __init__(self, rows: Rows | Associated, longest: int, w: np.ndarray, layer: bool) -> None:
        self.rows, self._compete = rows, (len(w) > 1 and not layer) or None
        self.key = type(rows), w.dtype, w.flags.c_contiguous, self._compete
        """Stands for the types of the rows and the weights."""
        self.scratch = new_scratch(len(w), w.dtype)._replace(positions=np.empty(longest, np.int64))
        self.answer, self.scores = np.zeros(1, NO_CODES.dtype), np.zeros((1, len(w)), w.dtype)
        self._outputs = (NO_SCORES[w.dtype], self.answer), (self.scores, NO_CODES)

    def score(self, w: np.ndarray, bias: np.ndarray, as_scores: bool = False) -> bool:
        """Fill in `answer` or `scores`. Returns whether the scores were finite."""
        arguments = self.rows, FIRST_ROW, Weights(w, bias), self._compete, self.scratch
        return _score(self.key, *arguments, *self._outputs[as_scores]) == NOBODY
