"""The scaling step for an estimator's array. It doesn't bend, so weights convert to X's units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rosenblatt.compiled.feature_loops import add_moments, narrow_columns, standardise
from rosenblatt.engine.matrices import Matrix, float_type, is_sparse
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.engine.threads import share_out
from rosenblatt.features.column_shapes import narrowing, thinned
from rosenblatt.features.feature_step import Arrays, saved_floats
from rosenblatt.features.scaling import fitted_terms, plain_terms
from rosenblatt.features.statistics import Statistics

_SAMPLE_ROWS = 1_000
_SETTLED_ROWS = 200
_PIECE_CELLS = 1 << 17


@dataclass(frozen=True)
class ArrayScaling:
    """The learner sees (x - origin) * factor, put through the scaling step's `terms`.

    Without `terms` nothing is centred, so sparse rows stay sparse and no bias is needed.
    """

    origins: np.ndarray
    factors: np.ndarray
    terms: np.ndarray | None = None
    moments: np.ndarray | None = None
    """Those of a stream's rows, while they are too few for the terms to be final."""

    @classmethod
    def fit(
        cls, X: Matrix, *, centre: bool, is_whole: bool = True, threads: int | None = None
    ) -> tuple[Self, Matrix]:
        """The scaling, and X as the learner is to see it. More rows may come unless `is_whole`."""
        if is_sparse(X) or not centre:
            scaling = cls(np.zeros(X.shape[1]), 1 / _typical_sizes(X))
            return scaling, scaling.transform(X)
        sample = thinned(X, _SAMPLE_ROWS)
        origins, units = narrowing(sample, sample.min(axis=1), sample.max(axis=1))
        bare = cls(origins, 1 / units)
        if not is_whole and len(X) < _SETTLED_ROWS:
            scaling = replace(bare, moments=np.zeros((3, X.shape[1]))).after(X)
            return scaling, scaling.transform(X)
        return bare._settled(X, threads)

    def _settled(self, X: np.ndarray, threads: int | None) -> tuple[Self, np.ndarray]:
        """Pieces that fit the cache share out well, and add up alike on any number of threads."""
        numbers, step = np.empty(X.shape, np.float32), max(1, _PIECE_CELLS // X.shape[1])
        pieces = [slice(start, start + step) for start in range(0, len(X), step)]
        moments = np.zeros((len(pieces), 3, X.shape[1]))
        ends = np.tile(Statistics(X.shape[1]).ends, (len(pieces), 1, 1))

        def measure(first: int, last: int) -> None:
            for at in range(first, last):
                add_moments(
                    self._narrowed(X[pieces[at]], numbers[pieces[at]]), moments[at], ends[at]
                )

        def scale(first: int, last: int) -> None:
            standardise(numbers[first:last], terms, False)

        share_out(measure, len(pieces), len(pieces) // 2, threads)
        both_ends = np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])
        sample = thinned(numbers, _SAMPLE_ROWS)
        terms = fitted_terms(moments.sum(axis=0), len(X), both_ends, sample, bend=False)
        share_out(scale, len(X), len(pieces) // 2, threads)
        return replace(self, terms=terms), numbers

    def after(self, X: Matrix) -> Self:
        """The scaling once a stream has brought these rows too."""
        if self.moments is None:
            return self
        moments = self.moments.copy()
        add_moments(self._narrowed(X), moments, np.zeros((2, X.shape[1]), np.float32))
        terms, rows = plain_terms(moments, moments[0, 0]), moments[0, 0]
        terms[1, terms[1] == 0] = 1  # A column that is constant so far may yet vary.
        return replace(self, terms=terms, moments=moments if rows < _SETTLED_ROWS else None)

    def transform(self, X: Matrix) -> Matrix:
        if self.terms is not None:
            standardise(numbers := self._narrowed(X), self.terms, False)
            return numbers
        if not is_sparse(X):
            return np.ascontiguousarray(X * self.factors, float_type(X))
        values = (X.data * self.factors.take(X.indices, mode="clip")).astype(X.dtype)
        return type(X)((values, X.indices, X.indptr), X.shape)

    def _narrowed(self, X: Matrix, rows: np.ndarray | None = None) -> np.ndarray:
        columns = np.asarray(X.toarray() if is_sparse(X) else X, float_type(X)).T.view()
        columns.flags.writeable = False
        rows = np.empty(X.shape, np.float32) if rows is None else rows
        narrow_columns(columns, self.origins, self.factors, rows)
        return rows

    @cached_property
    def _line(self) -> tuple[np.ndarray, np.ndarray]:
        """Inside the fences, the learner sees (x - centre) * slope."""
        if self.terms is None:
            return self.origins, self.factors
        return self.origins + self.terms[0] / self.factors, self.factors * self.terms[1]

    def in_callers_units(self, learned: LinearPredictor) -> LinearPredictor:
        centres, slopes = self._line
        coef = learned.coef * slopes
        return LinearPredictor(coef, learned.intercept - (coef * centres).sum(1), learned.layer)

    def in_learners_units(self, given: LinearPredictor) -> LinearPredictor:
        centres, slopes = self._line
        coef = given.coef.toarray() if is_sparse(given.coef) else given.coef
        scaled = coef / np.where(slopes == 0, np.inf, slopes)
        return LinearPredictor(scaled, given.intercept + (coef * centres).sum(1), given.layer)

    def snapshot(self) -> Arrays:
        parts = (name for name in self.__dataclass_fields__ if getattr(self, name) is not None)
        return {name: getattr(self, name) for name in parts}

    @classmethod
    def restore(cls, arrays: Arrays, width: int) -> Self:
        origins, factors = (
            saved_floats(arrays, n, width, double=True) for n in ("origins", "factors")
        )
        terms = saved_floats(arrays, "terms", 6, width) if "terms" in arrays else None
        if "moments" not in arrays:
            return cls(origins, factors, terms)
        return cls(origins, factors, terms, saved_floats(arrays, "moments", 3, width, double=True))


def _typical_sizes(X: Matrix) -> np.ndarray:
    """The mean magnitude of each column's non-zeros, or 1."""
    totals, counts = (np.ravel(part.sum(axis=0, dtype=np.float64)) for part in (abs(X), X != 0))
    return np.where(counts > 0, np.maximum(totals, 1e-300) / np.maximum(counts, 1), 1)


def are_badly_scaled(X: Matrix) -> bool:
    """Whether some columns dwarf the variation of others, by their size or by their offset."""
    if is_sparse(X):
        return False
    sample = np.asarray(X[:: len(X) // 100 + 1], np.float64)
    with np.errstate(all="ignore"):
        means, spreads = sample.mean(axis=0), sample.std(axis=0)
    usual = np.sort(spreads[spreads > 0])
    return bool(len(usual) and np.max(np.abs(means) + spreads) > 50 * usual[len(usual) // 4])
