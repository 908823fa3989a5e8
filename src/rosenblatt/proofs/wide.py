"""The search for sparse data with thousands of columns, such as text. It stays sparse.

Newton's method finds a separator if there is a fair one. Where it stalls, its shortfalls point to
the few rows in conflict, and only those are handled as a dense block.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from rosenblatt.proofs.narrow import descend, settle_from, settle_narrow
from rosenblatt.proofs.orthogonal import Orthogonal
from rosenblatt.proofs.peeling import peel, unpeel
from rosenblatt.proofs.problem import MAX_BLOCK_CELLS, MAX_RANK, ZERO, Plane, Problem, Witness
from rosenblatt.proofs.scaled import Scaled
from rosenblatt.proofs.table import Table
from rosenblatt.proofs.verify import exact_scores, score_bounds

_WIDE_FROM = 500


def is_wide(scaled: Scaled) -> bool:
    return scaled.is_sparse and scaled.shape[1] > _WIDE_FROM


def settle_wide(problem: Problem, scaled: Scaled) -> Plane | Witness:
    tried = set()
    for stalls, outcome in enumerate(descend(problem, scaled)):
        if isinstance(outcome, Plane):
            return outcome
        if not stalls and (answer := _settle_peeled(problem)):
            return answer
        core = _pressing(outcome)
        for rows in _suspects(problem, outcome):
            if rows.tobytes() not in tried:
                tried.add(rows.tobytes())
                if isinstance(answer := _settle_part(problem, rows), Witness):
                    return answer
    if plane := _separate_around(problem, core):
        return plane
    return settle_from(problem, scaled, core)


def _settle_peeled(problem: Problem) -> Plane | Witness | None:
    rows, layers = peel(problem, np.arange(len(problem.signs)))
    if not layers:
        return None
    answer = _settle_part(problem, rows, whole=True) if len(rows) else problem.plane(rows, [], ZERO)
    return answer if isinstance(answer, Witness) else unpeel(problem, answer, layers)


def _settle_part(problem: Problem, rows: np.ndarray, *, whole: bool = False) -> Plane | Witness:
    """Settle some rows as a dense block, or if they are still a `whole` problem, as that needs."""
    part = problem.take(rows)
    scaled = Scaled(part.table, part.intercept)
    answer = (settle_wide if whole and is_wide(scaled) else settle_narrow)(part, scaled)
    return answer._replace(rows=rows[answer.rows]) if isinstance(answer, Witness) else answer


def _pressing(short: np.ndarray) -> np.ndarray:
    return np.flatnonzero(short >= 1e-4 * short.max())


def _suspects(problem: Problem, short: np.ndarray) -> Iterator[np.ndarray]:
    """Growing sets of rows that may hold a witness: the worst placed, and the most commonplace."""
    floats = problem.table.floats
    rows = peel(problem, _pressing(short))[0]
    block = floats[rows]
    rarest = np.full(len(rows), len(rows))
    np.minimum.at(rarest, block.tocoo().row, np.bincount(block.indices)[block.indices])
    orders = rows[np.argsort(-short[rows])], rows[np.argsort(-rarest, kind="stable")]
    for size in 2 ** np.arange(3, len(rows).bit_length() + 4):
        for order in orders:
            some = peel(problem, np.sort(order[:size]))[0]
            width = len(np.unique(floats[some].indices))
            height = min(len(some), 3 * width)
            if len(some) and min(height, width) <= MAX_RANK and height * width <= MAX_BLOCK_CELLS:
                yield some


def _separate_around(problem: Problem, core: np.ndarray) -> Plane | Witness | None:
    """Separate a near-tied core exactly, and the other rows by a hyperplane through the core.

    The second hyperplane scores zero on the core, so any multiple of it can be added to the first.
    """
    while True:
        inner = _settle_part(problem, core)
        outside = np.setdiff1d(np.arange(len(problem.signs)), core)
        if isinstance(inner, Witness) or not len(outside):
            return inner
        through = Orthogonal(problem, core)
        free = through.rows[outside]
        if (bare := np.diff(free.indptr) == 0).any():
            core = np.union1d(core, outside[bare])
            continue
        rest = replace(problem, table=Table(free), signs=problem.signs[outside], intercept=False)
        for outcome in descend(rest, Scaled(rest.table, intercept=False)):
            if isinstance(outcome, Plane):
                return _combine(problem, outside, inner, through.plane(outcome.w))
            stuck = outside[_pressing(outcome)]
        core = np.union1d(core, stuck)


def _least_score(problem: Problem, plane: Plane, rows: np.ndarray) -> Fraction:
    """A lower bound on the rows' scores, which has the sign of the lowest."""
    low, high = (bound[rows] for bound in score_bounds(problem.table, problem.signs, *plane))
    clear = ((low > 0) | (high < 0)) & np.isfinite(low)
    unclear = exact_scores(problem.table, problem.signs, *plane, rows[~clear])
    return min([*map(Fraction, np.sort(low[clear])[:1]), *(score for _, score in unclear)])


def _combine(problem: Problem, outside: np.ndarray, inner: Plane, outer: Plane) -> Plane | None:
    least = _least_score(problem, outer, outside)
    if least <= 0:
        return None
    deficit = max(-_least_score(problem, inner, outside), least)
    factor = 1 << math.ceil(2 * deficit / least).bit_length()
    w = tuple(
        near + far * factor if far else near for near, far in zip(inner.w, outer.w, strict=True)
    )
    plane = Plane(w, inner.b + outer.b * factor)
    return None if len(problem.rows_below(plane, 0, 1)) else plane
