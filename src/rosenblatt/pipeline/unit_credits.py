"""Sharing what a row's association units add to its score among the columns that they test."""

from functools import cache

import numpy as np
from scipy.sparse import coo_array, csr_array

from rosenblatt.engine.unit_matrix import UnitMatrix
from rosenblatt.features.chain import Features


class UnitCredits:
    """`sources` numbers each linear column's column of categories, and is 0 for the rest."""

    def __init__(self, features: Features, weights: np.ndarray, sources: np.ndarray) -> None:
        rules, association = features.rules, features.association
        assert rules
        assert association
        self._rules, self._tested, self._sources = rules, association.layer.columns, sources
        self._may_be_missing = not features.encoder.libsvm
        self._table = cache(lambda unit: rules.credits(weights[unit]))

    def of(self, X: UnitMatrix, units: np.ndarray) -> np.ndarray:
        """What each test earned, indexed [row, group, test]."""
        credits, fired = np.empty((len(units), *self._tested.shape), np.float32), X.unit_columns()
        for unit in np.unique(units).tolist():
            credits[units == unit] = self._table(unit)[fired[units == unit]]
        return credits

    def added(self, linear: coo_array, credits: np.ndarray) -> coo_array:
        """The linear contributions, and the tests'. A row's own category earns for all its like."""
        tested, places = np.unique(self._tested, return_inverse=True)
        sums = csr_array((np.ones(places.size), places.ravel(), np.arange(places.size + 1)))
        earned = credits.reshape(len(credits), -1) @ sums
        own = np.full((len(credits), self._sources.max() + 1), -1)
        own[linear.row, self._sources[linear.col]] = linear.col
        sources = self._sources[tested]
        earners = np.where(sources > 0, own[:, sources], tested)
        rows, at = np.nonzero(earners >= 0)
        more = coo_array((earned[rows, at], (rows, earners[rows, at])), linear.shape)
        return (linear + more).tocoo()

    def rename(
        self, names: np.ndarray, chosen: coo_array, credits: np.ndarray, X: UnitMatrix
    ) -> None:
        """A number goes by the test of it that pushed the row hardest the way that it went."""
        numbers = chosen.col[self._sources[chosen.col] == 0]
        for column in np.intersect1d(numbers, self._tested).tolist():
            at = np.flatnonzero(chosen.col == column)
            if self._may_be_missing:  # Such a number fails every test, but is not "≤" anything.
                at = at[csr_array(X.linear[:, [column]]).toarray()[chosen.row[at], 0] != 0]
            rows, (groups, tests) = chosen.row[at], np.nonzero(self._tested == column)
            best = (credits[rows[:, None], groups, tests] * chosen.data[at, None]).argmax(axis=1)
            groups, tests = groups[best], tests[best]
            answers = np.column_stack([groups, tests, X.fired[rows, groups] >> tests & 1])
            distinct, places = np.unique(answers, axis=0, return_inverse=True)
            words = [self._rules.test_name(*each) or names[at[0]] for each in distinct.tolist()]
            names[at] = np.array(words, object)[places.ravel()]
