"""The search for sparse data with thousands of columns, such as text. It stays sparse.

Newton's method finds a separator if there is a fair one. Where it stalls, its shortfalls point to
the few rows in conflict, and only those are handled as a dense block.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.proofs.narrow import descend, settle_from, settle_narrow
from rosenblatt.proofs.problem import MAX_BLOCK_CELLS, MAX_RANK, Plane, Problem, Witness
from rosenblatt.proofs.scaled import Scaled
from rosenblatt.proofs.table import Table
from rosenblatt.proofs.verify import exact_scores, score_bounds

_WIDE_FROM = 500


def is_wide(scaled: Scaled) -> bool:
    return scaled.is_sparse and scaled.shape[1] > _WIDE_FROM


def settle_wide(problem: Problem, scaled: Scaled) -> Plane | Witness:
    tried = set()
    for outcome in descend(problem, scaled):
        if isinstance(outcome, Plane):
            return outcome
        core = _pressing(outcome)
        for rows in _suspects(problem, outcome):
            if rows.tobytes() not in tried:
                tried.add(rows.tobytes())
                if isinstance(answer := _settle_part(problem, rows), Witness):
                    return answer
    if plane := _separate_around(problem, core):
        return plane
    return settle_from(problem, scaled, core)


def _settle_part(problem: Problem, rows: np.ndarray) -> Plane | Witness:
    part = problem.take(rows)
    answer = settle_narrow(part, Scaled(part.table, part.intercept))
    return answer._replace(rows=rows[answer.rows]) if isinstance(answer, Witness) else answer


def _pressing(short: np.ndarray) -> np.ndarray:
    return np.flatnonzero(short >= 1e-4 * short.max())


def _suspects(problem: Problem, short: np.ndarray) -> Iterator[np.ndarray]:
    """Growing sets of rows that may hold a witness: the worst placed, and the most commonplace."""
    floats = problem.table.floats
    rows = _entangled(problem, _pressing(short))
    block = floats[rows]
    rarest = np.full(len(rows), len(rows))
    np.minimum.at(rarest, block.tocoo().row, np.bincount(block.indices)[block.indices])
    orders = rows[np.argsort(-short[rows])], rows[np.argsort(-rarest, kind="stable")]
    for size in 2 ** np.arange(3, len(rows).bit_length() + 4):
        for order in orders:
            some = _entangled(problem, np.sort(order[:size]))
            width = len(np.unique(floats[some].indices))
            height = min(len(some), 3 * width)
            if len(some) and min(height, width) <= MAX_RANK and height * width <= MAX_BLOCK_CELLS:
                yield some


def _entangled(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """Drop each row that uses a column which no other row can cancel: it is in no witness."""
    while len(rows):
        problem.clock.tick("looking for rows in conflict")
        block = problem.table.floats[rows].tocoo()
        _, column = np.unique(block.col, return_inverse=True)
        pulls = np.sign(block.data) * problem.signs[rows][block.row]
        one_sided = abs(np.bincount(column, pulls)) == np.bincount(column)
        if not one_sided.any():
            break
        rows = np.delete(rows, block.row[one_sided[column]])
    return rows


def _separate_around(problem: Problem, core: np.ndarray) -> Plane | Witness | None:
    """Separate a near-tied core exactly, and the other rows by columns that the core doesn't use.

    The second hyperplane is zero on the core, so any multiple of it can be added to the first.
    """
    floats = problem.table.floats
    while True:
        inner = _settle_part(problem, core)
        outside = np.setdiff1d(np.arange(floats.shape[0]), core)
        if isinstance(inner, Witness) or not len(outside):
            return inner
        free: Any = floats[outside]
        free.data[np.isin(free.indices, floats[core].indices)] = 0
        free.eliminate_zeros()
        if (bare := np.diff(free.indptr) == 0).any():
            core = np.union1d(core, outside[bare])
            continue
        rest = replace(problem, table=Table(free), signs=problem.signs[outside], intercept=False)
        outer = next(descend(rest, Scaled(rest.table, intercept=False)))
        if isinstance(outer, Plane):
            break
        core = np.union1d(core, outside[_pressing(outer)])

    least = score_bounds(rest.table, rest.signs, *outer)[0].min()
    if not least > 0:
        return None
    doubtful = np.flatnonzero(score_bounds(problem.table, problem.signs, *inner)[0] <= 0)
    scores = exact_scores(problem.table, problem.signs, *inner, doubtful)
    deficit = max([1, *(math.ceil(-score) for _, score in scores)])
    factor = 10 ** math.ceil(math.log10(2 * deficit) - math.log10(least))
    w = tuple(near or far * max(1, factor) for near, far in zip(inner.w, outer.w, strict=True))
    plane = Plane(w, inner.b)
    return None if len(problem.rows_below(plane, 0, 1)) else plane
