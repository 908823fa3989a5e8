"""The separator with the widest margin: the shortest w that scores at least 1 in every row.

Any separator bounds the margin from below, and any weights on the rows bound it from above.
A floating-point solution is kept only if the two bounds meet. Otherwise it starts an exact one.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.proofs.clock import CHECKING, UndecidedError
from rosenblatt.proofs.least_distance import least_distance
from rosenblatt.proofs.milder_scales import with_milder_scales
from rosenblatt.proofs.newton import minimise
from rosenblatt.proofs.problem import MAX_BLOCK_CELLS, ZERO, Plane, Problem, lowest
from rosenblatt.proofs.verify import exact_scores, score_bounds
from rosenblatt.proofs.wolfe import nearest_point

TOLERANCE = 1e-6
MAX_EXACT_SUPPORT = 1000
_ALWAYS_EXACT = 16  # So few support rows cost little, and textbook answers come out whole.
_NEWTON_FROM = 400
_ROUNDS = 100

Proposal = tuple[np.ndarray, np.ndarray]  # A direction, and a weight for each row.


class MarginSolution(NamedTuple):
    plane: Plane  # Every row scores at least 1.
    support: np.ndarray
    squared_margin: Fraction  # Of this plane, and so never above the best.


def solve_max_margin(problem: Problem, *, free_intercept: bool) -> MarginSolution:
    """Solve for separable rows. The intercept counts in the norm unless it is free."""
    space = _Space(problem, free_intercept and problem.intercept)
    weights = np.zeros(len(problem.signs))
    for direction, weights in space.proposals():
        if answer := space.proven(direction, weights):
            if len(answer.support) > _ALWAYS_EXACT:
                return answer
            return _exactly(problem, space.free, weights)
    if math.prod(problem.matrix.shape) <= MAX_BLOCK_CELLS:
        counted = problem.intercept and not space.free
        matrix = with_milder_scales(
            problem.matrix, counted_intercept=counted, centre=problem.intercept
        )
        milder = _Space(replace(problem, matrix=matrix, intercept=space.free), space.free)
        _, weights = next(milder.proposals(), (None, weights))
    return _exactly(problem, space.free, weights)


class _Space:
    """The z rows as floats, moved and scaled only in ways that keep the geometry."""

    def __init__(self, problem: Problem, free: bool) -> None:
        self.problem, self.free = problem, free
        rows = problem.matrix.nearest_doubles().floats.astype(np.float64)
        height, width = rows.shape
        self.columns, self.centre = np.arange(width), np.zeros(width)
        if sparse.issparse(rows):
            self.columns = np.unique(rows.indices)
            rows, self.centre = rows[:, self.columns], self.centre[self.columns]
            if len(self.columns) <= _NEWTON_FROM and rows.nnz > height * len(self.columns) / 8:
                rows = rows.toarray()
        values = rows.data if sparse.issparse(rows) else rows
        largest = max(values.max(initial=0), -values.min(initial=0))
        counted = problem.intercept and not free
        self.factor = 2.0 ** -min(max(math.frexp(max(largest, counted))[1], -1000), 1022)
        values *= self.factor
        if free and not sparse.issparse(rows):
            self.centre = rows.mean(axis=0)
            rows -= self.centre
        # A free intercept is a large constant column, whose small penalty is recentred each round.
        self.constant = 4 * _longest(rows) if free else self.factor * counted
        last = np.full((height, 1), self.constant)
        self.Z: Any
        if sparse.issparse(rows):
            self.Z = sparse.diags_array(problem.signs) @ sparse.hstack([rows, last], format="csr")
        else:
            self.Z = np.hstack([rows, last])
            self.Z *= problem.signs[:, None]

    def proposals(self) -> Iterator[Proposal]:
        """Better and better guesses."""
        batch = self.Z.shape[1] + 16
        rows = np.random.default_rng(0).permutation(self.Z.shape[0])[: 2 * batch]
        if min(self.Z.shape) > _NEWTON_FROM:
            rows = yield from self._by_multipliers()
            batch = len(rows) + 16
        yield from self._by_working_set(rows, batch)

    def _by_working_set(self, rows: np.ndarray, batch: int) -> Iterator[Proposal]:
        signs = self.problem.signs
        rows = np.union1d(rows, [signs.argmin(), signs.argmax()])
        weights, direction = np.zeros(len(signs)), np.zeros(self.Z.shape[1])
        offset, settled = 0.0, 0
        for _ in range(_ROUNDS):
            targets = 1 - signs[rows] * self.constant * offset
            found, shortest = least_distance(self.Z[rows], self.problem.clock, targets)
            weights = np.zeros(len(signs))
            weights[rows] = found
            if shortest is None:
                break
            direction = shortest
            direction[-1] += offset
            offset = direction[-1] * self.free
            scores = self.Z @ direction
            wanting = np.setdiff1d(np.flatnonzero(scores < 1 - TOLERANCE / 100), rows)
            if not len(wanting):
                if (settled := settled + 1) > 8 * self.free:
                    break
                yield direction, weights
            near = np.union1d(lowest(scores[rows], 3 * batch // 2), np.flatnonzero(found))
            rows = np.union1d(rows[near], wanting[lowest(scores[wanting], batch)])
        yield direction, weights

    def _by_multipliers(self) -> Generator[Proposal, None, np.ndarray]:
        """The augmented Lagrangian method, which suits many support rows and sparse data."""
        Z, signs, clock = self.Z, self.problem.signs, self.problem.clock
        w, weights, offset = np.zeros(Z.shape[1]), np.zeros(len(signs)), 0.0
        ridge, before = _longest(Z) ** 2 / 1000, np.inf
        for _ in range(40):
            targets = 1 + ridge * weights - signs * self.constant * offset
            w = minimise(Z, targets, ridge, w, clock, precise=True)
            weights = (targets - Z @ w).clip(0) / ridge
            direction = np.append(w[:-1], w[-1] + offset)
            if self.free:
                offset, w[-1] = direction[-1], 0
            missing = 1 - (Z @ direction).min()
            if missing < TOLERANCE:
                yield direction, weights
            elif missing > before / 10:
                ridge /= 5
            before = missing
        return np.flatnonzero(weights)

    @np.errstate(all="ignore")
    def proven(self, direction: np.ndarray, weights: np.ndarray) -> MarginSolution | None:
        """The proposal, if its margin is within the tolerance of the bound that the weights set."""
        problem, signs = self.problem, self.problem.signs
        sides = [signs > 0, signs < 0] if self.free else [signs != 0]
        convex = sum(weights * side / weights[side].sum() for side in sides) / len(sides)
        ceiling = np.linalg.norm(self.Z.T @ convex)
        length = np.linalg.norm(direction[:-1] if self.free else direction)
        rough = (self.Z @ direction).min() / length
        blur = 2.0**-52 * (_longest(self.Z) + np.linalg.norm(self.centre))
        if not rough >= (ceiling + blur) * (1 - TOLERANCE) or problem.matrix.rounding == math.inf:
            return None

        used = np.flatnonzero(direction[:-1])
        w = direction[used] * self.factor
        b = direction[-1] * self.constant - direction[:-1] @ self.centre
        if not np.isfinite([*w, b]).all():
            return None
        plane = problem.plane(self.columns[used], list(map(Fraction, w.tolist())), Fraction(b))
        least = _least_score(problem, plane)
        squared = _sum_of_squares([*w.tolist(), 0.0 if self.free else float(b)])
        enough = Fraction(ceiling * (1 - TOLERANCE)) / Fraction(self.factor)
        if least <= 0 or least**2 < enough**2 * squared:
            return None
        plane = Plane(tuple(value and value / least for value in plane.w), plane.b / least)
        support = np.flatnonzero(weights > 1e-10 * weights.max())
        return MarginSolution(plane, support, least**2 / squared)


def _least_score(problem: Problem, plane: Plane) -> Fraction:
    """A lower bound on the scores, which are about 1, that loses far less than the tolerance."""
    low, high = score_bounds(problem.matrix, problem.signs, *plane)
    level = high.min() - TOLERANCE / 10
    if not np.isfinite(level):
        return ZERO
    least = Fraction(low[low >= level].min(initial=high.min()))
    for _, score in exact_scores(
        problem.matrix, problem.signs, *plane, np.flatnonzero(low < level)
    ):
        problem.clock.tick(CHECKING)
        least = min(least, score)
    return least


def _exactly(problem: Problem, free: bool, guess: np.ndarray) -> MarginSolution:
    signs = problem.signs
    rows = np.union1d(np.flatnonzero(guess > 0), [signs.argmin(), signs.argmax()])
    if len(rows) > MAX_EXACT_SUPPORT:
        raise UndecidedError(
            f"The best margin is undecided: floating point can't settle it, and its {len(rows):,} "
            f"support rows are past the limit of {MAX_EXACT_SUPPORT:,} for exact arithmetic."
        )
    start = {k: int(guess[row] / guess.max() * 2**40) for k, row in enumerate(rows) if guess[row]}
    while True:
        cells, block = problem.integers(rows)
        unit, width = math.lcm(*cells.units), len(cells.used)
        block[:, :width] *= unit // cells.units
        block[:, width:] *= 0 if free else unit
        groups = (signs[rows] < 0).astype(int) * free
        start = {k: weight for k, weight in start.items() if weight}
        sizes = [size.bit_length() for size in abs(block).max(axis=0) if size]
        bits = 256 + 2 * (max(sizes) - min(sizes))
        corral = nearest_point(block, groups, start, problem.clock, bits)
        total = sum(corral.levels)
        w = [Fraction((1 + free) * unit * value, total) for value in corral.point]
        b = 1 - Fraction(2 * corral.levels[0], total) if free else sum(w[width:], ZERO)
        plane = problem.plane(cells.used, w[:width], b)
        wanting = problem.rows_below(plane, 1, width + 16)
        if not len(wanting):
            squared = Fraction(total**2, corral.point @ corral.point * ((1 + free) * unit) ** 2)
            return MarginSolution(plane, np.sort(rows[list(corral.weights)]), squared)
        rows, start = np.concatenate([rows, wanting]), corral.weights


def _longest(rows: Any) -> float:
    squares = rows.power(2).sum(axis=1) if sparse.issparse(rows) else np.vecdot(rows, rows)
    return math.sqrt(squares.max())


def _sum_of_squares(values: list[float]) -> Fraction:
    ratios = [value.as_integer_ratio() for value in values]
    common = max(bottom for _, bottom in ratios)
    return Fraction(sum((top * (common // bottom)) ** 2 for top, bottom in ratios), common**2)
