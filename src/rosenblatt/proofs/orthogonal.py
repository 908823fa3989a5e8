"""Hyperplanes that pass exactly through some rows, so that the others can be dealt with apart."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz_mat
from scipy import linalg, sparse

from rosenblatt.proofs.lifting import solve_integers
from rosenblatt.proofs.problem import ZERO, Plane, Problem
from rosenblatt.proofs.witness import independent_columns
from rosenblatt.proofs.zoom import as_integers

_NOISE = 1e-11


class Orthogonal:
    """Passing through `core` fixes some weights, the pivots, in terms of the others.

    `rows` is the table, with a last column for the intercept, once the pivots are eliminated.
    """

    def __init__(self, problem: Problem, core: np.ndarray) -> None:
        height, width = problem.table.shape
        cells, block = problem.integers(core)
        unit = math.lcm(*cells.units)
        block[:, : len(cells.used)] *= unit // cells.units
        block[:, len(cells.used) :] *= unit
        self._block = block[independent_columns(block.T)]
        self._columns = np.append(cells.used, [width][: problem.intercept]).astype(int)

        last = np.full((height, 1), float(problem.intercept))
        rows: Any = sparse.hstack([problem.table.floats, last], format="csr", dtype=np.float64)
        basis = _whiten(problem, self._block)
        # Rare columns make the best pivots, since each row that uses one fills in.
        uses = np.bincount(rows.indices, minlength=width + 1)[self._columns]
        self._pivots = linalg.qr(basis / uses.clip(1), mode="r", pivoting=True)[1][: len(basis)]
        shares = np.linalg.lstsq(basis[:, self._pivots], basis)[0]
        shares[abs(shares) < _NOISE] = 0
        pivot, column = np.nonzero(shares)
        places = self._columns[self._pivots[pivot]], self._columns[column]
        change = rows @ sparse.csr_array((shares[pivot, column], places), (width + 1, width + 1))
        self.rows = rows - change
        self.rows = self.rows.multiply(abs(self.rows) > _NOISE * abs(change)).tocsr()

    def plane(self, weights: tuple[Fraction, ...]) -> Plane:
        """The hyperplane with these weights on the columns of `rows`, and exact pivots."""
        w = np.array(weights, object)
        w[self._columns[self._pivots]] = ZERO
        common = math.lcm(*(value.denominator for value in w[self._columns]))
        known = np.array([int(value * common) for value in w[self._columns]], object)
        tops, bottom = solve_integers(self._block[:, self._pivots], -(self._block @ known))
        w[self._columns[self._pivots]] = [Fraction(int(top), int(bottom) * common) for top in tops]
        return Plane(tuple(w[:-1]), w[-1])


def _whiten(problem: Problem, block: np.ndarray) -> np.ndarray:
    """Well-conditioned floats that span the same space as some independent integer rows."""
    current = fmpz_mat(block.tolist())
    while True:
        problem.clock.tick(f"working around {len(block):,} rows that are nearly tied")
        rows = current.tolist()
        sizes = [max(value.bit_length() for value in row) for row in rows]
        current = fmpz_mat(
            [[x << (max(sizes) - size) for x in row] for row, size in zip(rows, sizes, strict=True)]
        )
        drop = max(0, max(sizes) - 62)
        floats = np.array([int(x >> drop) for x in current.entries()], float).reshape(block.shape)
        axes, strengths, basis = np.linalg.svd(floats, full_matrices=False)
        if strengths[-1] > strengths[0] / 1e4:
            return basis
        current = as_integers(axes.T) * current
