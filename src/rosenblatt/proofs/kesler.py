"""Kesler's construction, which makes the question for several classes one for two.

Each pair of a row and a rival class stands for a long row, with +x in the block of the row's own
class and −x in the rival's. Weights separate the classes jointly if they score all of those above
zero. Adding one vector to every class changes nothing, so class 0 keeps zero and has no block.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from rosenblatt.engine.matrices import Matrix
from rosenblatt.exact.decimals import exact
from rosenblatt.exact.exact_matrix import ExactMatrix, as_array

_DENSE_CELLS = 20_000_000


class Rivalries(NamedTuple):
    """Pairs of a row and a class that its own must beat."""

    rows: np.ndarray
    own: np.ndarray
    rivals: np.ndarray
    classes: int

    @classmethod
    def all_of(cls, codes: np.ndarray, classes: int) -> "Rivalries":
        others = np.arange(classes - 1)
        rows = np.repeat(np.arange(len(codes)), classes - 1)
        return cls(rows, codes[rows], (others + (others >= codes[:, None])).ravel(), classes)

    def take(self, pairs: np.ndarray) -> "Rivalries":
        return Rivalries(self.rows[pairs], self.own[pairs], self.rivals[pairs], self.classes)

    def blocks(self) -> Matrix:
        """For each pair, +1 under its own class and −1 under its rival."""
        places = np.tile(np.arange(len(self.rows)), 2), np.concatenate([self.own, self.rivals])
        signs = np.repeat(np.array([1, -1], np.int8), len(self.rows))
        return sparse.csr_array((signs, places), (len(self.rows), self.classes))[:, 1:]


class KeslerRows(LinearOperator):
    """The long rows as an operator, which keeps only the short ones."""

    def __init__(self, short: Matrix, pairs: Rivalries) -> None:
        super().__init__(float, (len(pairs.rows), (pairs.classes - 1) * short.shape[1]))
        self.short, self.pairs = short, pairs
        starts = pairs.rows * pairs.classes
        self._own, self._rival = starts + pairs.own, starts + pairs.rivals

    def __getitem__(self, chosen: np.ndarray) -> "KeslerRows":
        pairs = self.pairs.take(np.flatnonzero(chosen))
        used = np.bincount(pairs.rows, minlength=self.short.shape[0]) > 0
        return KeslerRows(self.short[used], pairs._replace(rows=used.cumsum()[pairs.rows] - 1))

    def by_class(self, w: np.ndarray) -> np.ndarray:
        """A long vector as one row for each class."""
        return np.concatenate([np.zeros(self.short.shape[1]), w]).reshape(self.pairs.classes, -1)

    def _matvec(self, w: np.ndarray) -> np.ndarray:
        scores = (self.short @ self.by_class(w).T).ravel()
        return scores[self._own] - scores[self._rival]

    def _rmatvec(self, weights: np.ndarray) -> np.ndarray:
        cells = self.short.shape[0] * self.pairs.classes
        pulls = np.bincount(self._own, weights, cells) - np.bincount(self._rival, weights, cells)
        return (self.short.T @ pulls.reshape(-1, self.pairs.classes)[:, 1:]).T.ravel()

    def gram(self) -> np.ndarray:
        """The products of the columns with each other, or of the rows if they are fewer."""
        pairs, width = self.pairs, self.short.shape[1]
        if self.shape[0] < self.shape[1]:
            rows, blocks = self.short[pairs.rows], pairs.blocks()
            return as_array(rows @ rows.T) * (blocks @ blocks.T).toarray()
        gram = np.zeros((pairs.classes, width, pairs.classes, width))
        keys = np.minimum(pairs.own, pairs.rivals) * pairs.classes + np.maximum(
            pairs.own, pairs.rivals
        )
        order = np.argsort(keys)
        found, starts = np.unique(keys[order], return_index=True)
        for key, members in zip(found, np.split(pairs.rows[order], starts[1:]), strict=True):
            (a, b), rows = divmod(key, pairs.classes), self.short[members]
            products = as_array(rows.T @ rows)
            gram[a, :, a] += products
            gram[b, :, b] += products
            gram[a, :, b] = gram[b, :, a] = -products
        return gram[1:, :, 1:].reshape(self.shape[1], -1)


def written_out(matrix: ExactMatrix, pairs: Rivalries, intercept: bool) -> ExactMatrix:
    """The long rows of a few pairs, exactly. Each block ends in a 1 if there is an intercept."""
    blocks, floats = pairs.blocks(), sparse.csr_array(matrix.floats[pairs.rows])
    ones = np.ones((len(pairs.rows), int(intercept)), np.int8)
    floats = sparse.hstack([floats, sparse.csr_array(ones)], format="csr", dtype=floats.dtype)
    signs, width = blocks.tocoo(), floats.shape[1]
    cells = floats[signs.row].tocoo()
    places = signs.row[cells.row], signs.col[cells.row].astype(np.int64) * width + cells.col
    shape = len(pairs.rows), blocks.shape[1] * width
    long = sparse.csr_array((cells.data * signs.data[cells.row], places), shape)
    if not sparse.issparse(matrix.floats) and shape[0] * shape[1] <= _DENSE_CELLS:
        long = long.toarray()

    def originals(some: np.ndarray) -> np.ndarray:
        numbers = as_array(matrix.numbers(pairs.rows[some]))
        rows = np.array(list(map(exact, numbers.flat)), object).reshape(numbers.shape)
        rows = np.hstack([rows, ones[some].astype(object)])
        return (blocks[some].toarray()[:, :, None] * rows[:, None]).reshape(len(some), -1)

    return replace(matrix, floats=long, originals=originals if matrix.originals else None)
