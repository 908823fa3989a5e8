"""Certificates checked with `fractions` alone, sharing no code with the library."""

from fractions import Fraction

import numpy as np
from scipy import sparse


def as_fractions(X):
    rows = X.toarray() if sparse.issparse(X) else X
    return [[x if isinstance(x, Fraction) else Fraction(str(x)) for x in row] for row in rows]


def assert_proven(verdict, X, y):
    """Check the certificate both ways, and return its answer."""
    assert verdict.verify(X, y)
    signs = [1 if label == verdict.positive else -1 for label in y]
    if verdict.separable:
        assert verdict.fit_intercept or verdict.b == 0
        for row, sign in zip(as_fractions(X), signs, strict=True):
            assert sign * (sum(w * x for w, x in zip(verdict.w, row, strict=True)) + verdict.b) > 0
        return True
    chosen = X[list(verdict.rows)] if hasattr(X, "shape") else [X[i] for i in verdict.rows]
    rows, signs = as_fractions(chosen), [signs[i] for i in verdict.rows]
    assert len(set(verdict.rows)) == len(rows) <= len(rows[0]) + 1 + verdict.fit_intercept
    assert all(type(weight) is Fraction and weight > 0 for weight in verdict.weights)
    signed = np.array(verdict.weights) * signs
    assert sum(verdict.weights) == 1 + verdict.fit_intercept
    assert not verdict.fit_intercept or signed.sum() == 0
    assert not (signed @ np.array(rows, object)).any()
    return False


def assert_jointly_proven(verdict, X, y):
    """Like `assert_proven`, for a score a class."""
    assert verdict.verify(X, y)
    rows = np.array([[*row, int(verdict.fit_intercept)] for row in as_fractions(X)], object)
    if verdict.separable:
        scores = rows @ np.column_stack([np.array(verdict.w, object), verdict.b]).T
        for row, label in zip(scores.tolist(), y, strict=True):
            assert row.pop(verdict.classes.index(label)) > max(row)
        return True
    totals = dict.fromkeys(verdict.classes, 0)
    for row, rival, weight in zip(verdict.rows, verdict.rivals, verdict.weights, strict=True):
        assert weight > 0
        assert rival != y[row]
        totals[y[row]] += weight * rows[row]
        totals[rival] -= weight * rows[row]
    assert sum(verdict.weights) == 1
    assert not any(np.any(total) for total in totals.values())
    return False


def by_best_score(rows, columns, classes, seed=0):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, columns))
    return X, (X @ random.standard_normal((columns, classes))).argmax(axis=1)


def gaussian(rows, columns, flipped=0.0, seed=0):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, columns))
    y = X @ random.standard_normal(columns) > 0.2
    return X, y ^ (random.random(rows) < flipped)


def updates_from_zero(X, y, order, fit_intercept=True, limit=100_000):
    """The number of updates that the plain perceptron makes, exactly."""
    rows = np.array([[*row, int(fit_intercept)] for row in as_fractions(X)], object)
    rows[np.asarray(y) != max(y)] *= -1
    w, updates, before = 0 * rows[0], 0, -1
    while before < updates < limit:
        before = updates
        for z in rows[order]:
            if z @ w <= 0:
                w, updates = w + z, updates + 1
    return updates
