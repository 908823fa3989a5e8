"""Setting aside sparse rows that can't be in a witness, and putting them back into a separator.

If only one class uses a column, with one sign, a large weight there puts all of its rows right.
Without those rows more columns become one-sided. Of a text collection, little is usually left.
"""

from typing import Any

import numpy as np

from rosenblatt.exact.decimals import exact, nearest_float
from rosenblatt.proofs.clock import PREPARING
from rosenblatt.proofs.problem import Plane, Problem


def set_aside(
    problem: Problem, rows: np.ndarray
) -> tuple[np.ndarray, list[tuple[np.ndarray, ...]]]:
    """The rows that are left, and the layers removed: rows, a column for each, and its value."""
    layers: list[tuple[np.ndarray, ...]] = []
    while len(rows):
        problem.clock.tick(PREPARING)
        block = problem.matrix.floats[rows].tocoo()
        _, column = np.unique(block.col, return_inverse=True)
        pulls = block.data * problem.signs[rows][block.row]
        one_sided = abs(np.bincount(column, np.sign(pulls))) == np.bincount(column)
        if not len(cells := np.flatnonzero(one_sided[column])):
            break
        cells = cells[np.argsort(-abs(pulls[cells]))]
        removed, largest = np.unique(block.row[cells], return_index=True)
        layers.append((rows[removed], block.col[cells[largest]], pulls[cells[largest]]))
        rows = np.delete(rows, removed)
    return rows, layers


@np.errstate(all="ignore")
def restore(problem: Problem, plane: Plane, layers: list[tuple[np.ndarray, ...]]) -> Plane | None:
    """Extend a separator of the rows that were left, unless its weights would overflow."""
    w, b = np.array(list(map(nearest_float, plane.w))), nearest_float(plane.b)
    weights: Any = np.array(plane.w, object)
    for rows, columns, pulls in reversed(layers):
        block = problem.matrix.floats[rows].astype(np.float64)
        doubt = 1e-3 * (abs(block) @ abs(w) + abs(b))
        lacking = 1 + doubt - problem.signs[rows] * (block @ w + b)
        needed = np.sign(pulls) * 2 ** np.ceil(np.log2(lacking.clip(0) / abs(pulls)))
        if not np.isfinite(needed).all():
            return None
        order = np.argsort(-abs(needed))
        changed, greatest = np.unique(columns[order], return_index=True)
        w[changed] = needed[order[greatest]]
        weights[changed] = list(map(exact, w[changed].tolist()))
    whole = Plane(tuple(weights), plane.b)
    return None if len(problem.rows_below(whole, 0, 1)) else whole
