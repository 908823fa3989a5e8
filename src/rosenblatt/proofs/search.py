"""Deciding separability: floating point proposes, and only a verified certificate is returned."""

import numbers
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.proofs.clock import TIME_LIMIT, Clock
from rosenblatt.proofs.dense_search import settle_dense
from rosenblatt.proofs.problem import Plane, Problem, Witness
from rosenblatt.proofs.question import read_classes
from rosenblatt.proofs.scaled_rows import ScaledRows
from rosenblatt.proofs.sparse_search import is_wide, settle_sparse
from rosenblatt.proofs.unanswered import UndecidedError
from rosenblatt.proofs.verdict import Verdict, Verdicts
from rosenblatt.proofs.verify import balances
from rosenblatt.proofs.witness import identical_rows


def separability(
    X: Any, y: Any, *, fit_intercept: bool = True, time_limit: float | None = TIME_LIMIT
) -> Any:
    """Prove that a hyperplane separates the classes, or that none does.

    Parameters
    ----------
    X : array, nested list, data frame or sparse matrix
        A number means the decimal that it prints as, so 0.1 is one tenth.
    y : array of labels
        The larger of two labels is the positive one.
    fit_intercept : bool
        If false, the hyperplane must pass through the origin.
    time_limit : float or None
        Seconds after which `UndecidedError` is raised.

    Returns
    -------
    Verdict, or with more than two classes, Verdicts: one for each class against the rest.

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> separability(corners, [0, 0, 0, 1])
    Verdict(separable=True, w=(2, 2), b=-3)
    >>> separability(corners, [0, 1, 1, 0])
    Verdict(separable=False, rows=(0, 1, 2, 3), weights=(0.5, 0.5, 0.5, 0.5))
    """
    with Clock("Checking", time_limit) as clock:
        matrix, labels, codes = read_classes(X, y)
        search = Search(matrix, bool(fit_intercept), clock)
        if len(labels) == 2:
            return search.decide(codes == 1, labels[1])
        return Verdicts({name: search.decide(codes == k, name) for k, name in enumerate(labels)})


class Search:
    """A matrix made ready once, to be asked about any number of classes."""

    def __init__(self, matrix: ExactMatrix, intercept: bool, clock: Clock) -> None:
        self._matrix, self._intercept, self._clock = matrix, intercept, clock
        self._scaled = scaled = ScaledRows(matrix, intercept)
        self._fingerprints = scaled.times(np.random.default_rng(0).random(scaled.shape[1]))
        self._order = np.argsort(self._fingerprints)

    def problem(self, is_positive: np.ndarray) -> Problem:
        return Problem(self._matrix, 2.0 * is_positive - 1, self._intercept, self._clock)

    def decide(self, is_positive: np.ndarray, label: Any = True) -> Verdict:
        self._clock.tick("preparing the rows")
        problem = self.problem(is_positive)
        twins = identical_rows(problem, self._fingerprints, self._order)
        settle = settle_sparse if is_wide(self._scaled) else settle_dense
        verdict = _verdict(problem, twins or settle(problem, self._scaled))
        verdict.positive = label
        return verdict


def _verdict(problem: Problem, answer: Plane | Witness) -> Verdict:
    if isinstance(answer, Plane):  # A search returns one only after checking it on every row.
        return Verdict(True, answer.w, answer.b, fit_intercept=problem.intercept)
    problem.clock.tick("verifying the witness")
    order = np.argsort(answer.rows)
    rows = answer.rows[order]
    total = sum(answer.weights)
    weights = tuple(_fraction(answer.weights[k] * (1 + problem.intercept), total) for k in order)
    if not balances(problem.matrix, problem.signs, rows, weights, problem.intercept):
        raise UndecidedError("The answer is undecided: a witness failed its check. This is a bug.")
    opposed = len(rows) == 2 and problem.signs[rows].sum() == 0
    return Verdict(
        False,
        rows=tuple(rows.tolist()),
        weights=weights,
        identical=bool(opposed and weights[0] == weights[1]),
        fit_intercept=problem.intercept,
    )


class _LowestTerms(NamedTuple):
    numerator: int
    denominator: int


numbers.Rational.register(_LowestTerms)


def _fraction(numerator: int, denominator: int) -> Fraction:
    """FLINT cancels long integers far faster, and `Fraction` takes a Rational as it stands."""
    ratio = fmpq(numerator, denominator)
    lowest: Any = _LowestTerms(int(ratio.p), int(ratio.q))
    return Fraction(lowest)
