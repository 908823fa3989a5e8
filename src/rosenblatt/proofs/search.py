"""Deciding separability: floating point proposes, and only a verified certificate is returned."""

import numbers
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from rosenblatt.proofs.clock import TIME_LIMIT, Clock
from rosenblatt.proofs.errors import UndecidedError
from rosenblatt.proofs.narrow import settle_narrow
from rosenblatt.proofs.problem import Plane, Problem, Witness
from rosenblatt.proofs.scaled import Scaled
from rosenblatt.proofs.table import Table, read_labelled_table
from rosenblatt.proofs.verdict import Verdict, Verdicts
from rosenblatt.proofs.verify import balances
from rosenblatt.proofs.wide import is_wide, settle_wide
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
        table, labels, codes = read_labelled_table(X, y)
        search = Search(table, bool(fit_intercept), clock)
        if len(labels) == 2:
            return search.decide(codes == 1, labels[1])
        return Verdicts({name: search.decide(codes == k, name) for k, name in enumerate(labels)})


class Search:
    """A table made ready once, to be asked about any number of classes."""

    def __init__(self, table: Table, intercept: bool, clock: Clock) -> None:
        self._table, self._intercept, self._clock = table, intercept, clock
        self._scaled = scaled = Scaled(table, intercept)
        self._fingerprints = scaled.times(np.random.default_rng(0).random(scaled.shape[1]))
        self._order = np.argsort(self._fingerprints)

    def problem(self, is_positive: np.ndarray) -> Problem:
        return Problem(self._table, 2.0 * is_positive - 1, self._intercept, self._clock)

    def decide(self, is_positive: np.ndarray, label: Any = True) -> Verdict:
        self._clock.tick("preparing the rows")
        problem = self.problem(is_positive)
        twins = identical_rows(problem, self._fingerprints, self._order)
        settle = settle_wide if is_wide(self._scaled) else settle_narrow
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
    if not balances(problem.table, problem.signs, rows, weights, problem.intercept):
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
