"""The two-class search: floating point proposes, and only a verified certificate is returned."""

from typing import Any

import numpy as np

from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.proofs.clock import PREPARING, Clock
from rosenblatt.proofs.dense_search import settle_dense
from rosenblatt.proofs.problem import Plane, Problem, Witness
from rosenblatt.proofs.scaled_rows import ScaledRows
from rosenblatt.proofs.sparse_search import is_wide, settle_sparse
from rosenblatt.proofs.verdict import Verdict
from rosenblatt.proofs.witness import certify, identical_rows


class Search:
    """A matrix made ready once, to be asked about any number of classes."""

    def __init__(self, matrix: ExactMatrix, intercept: bool, clock: Clock) -> None:
        self._matrix, self._intercept, self._clock = matrix, intercept, clock
        self.scaled = scaled = ScaledRows(matrix, intercept)
        self._fingerprints = scaled.times(np.random.default_rng(0).random(scaled.shape[1]))
        self._order = np.argsort(self._fingerprints)

    def problem(self, is_positive: np.ndarray) -> Problem:
        return Problem(self._matrix, 2.0 * is_positive - 1, self._intercept, self._clock)

    def settle(self, is_positive: np.ndarray) -> Plane | Witness:
        """A hyperplane that has been checked on every row, or a witness for `certify`."""
        self._clock.tick(PREPARING)
        problem = self.problem(is_positive)
        twins = identical_rows(problem, self._fingerprints, self._order)
        settle = settle_sparse if is_wide(self.scaled) else settle_dense
        return twins or settle(problem, self.scaled)

    def decide(self, is_positive: np.ndarray, label: Any = True) -> Verdict:
        answer, intercept = self.settle(is_positive), self._intercept
        if isinstance(answer, Plane):
            return Verdict(True, answer.w, answer.b, positive=label, fit_intercept=intercept)
        rows, weights = certify(self.problem(is_positive), answer, total=1 + intercept)
        verdict = Verdict(False, None, None, tuple(rows.tolist()), weights, False, label, intercept)
        opposed = len(rows) == 2 and is_positive[rows].sum() == 1
        verdict.identical = bool(opposed and len(set(verdict.weights or ())) == 1)
        return verdict
