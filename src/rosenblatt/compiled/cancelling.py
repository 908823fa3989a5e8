"""Finding rows that cancel out, which no hyperplane can put on their own sides.

Write z for a row times its label's sign. If Σ r z = 0 for some shares r ≥ 0, not all zero, then no
w has w·z > 0 for every row (Gordan, 1873). Where Σ max(0, 1 - z·u)² is least, its gradient says
just that, with r = max(0, 1 - z·u). Newton's method gets there in a few steps (Mangasarian, 2002).

Every sum is taken in a fixed order, so that the answer is the same on any CPU.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.compiling import called, lean_kernel
from rosenblatt.compiled.learning import random_bits
from rosenblatt.compiled.llvm_vectors import I64, Lanes, Value
from rosenblatt.compiled.row_operations import Rows, entry, span
from rosenblatt.compiled.scoring import NOBODY
from rosenblatt.compiled.simd import Array, vector_code

STRIP = 16
"""The arrays here have rows of a multiple of this length, all of which is worked on."""

_MOST_STEPS = 30
_LEAST_SHARE = 1e-9
_LEAST_PIVOT = 1e-13


class SignedRows(NamedTuple):
    """The rows z three ways. `z` has a spare column, and all are padded with zeros."""

    z: np.ndarray
    sizes: np.ndarray
    transposed: np.ndarray


class NewtonSpace(NamedTuple):
    """Zeros: two squares as wide as `z`, and nine vectors with room for a row or a column."""

    gram: np.ndarray
    upper: np.ndarray
    vectors: np.ndarray
    numbers: np.ndarray


@vector_code()
def _add_lines(
    lanes: Lanes,
    total: Array,
    start: Value,
    matrix: Array,
    numbers: Array,
    factors: Array,
    count: Value,
) -> None:
    builder = lanes.builder
    with lanes.loop(builder.and_(start, I64(-STRIP)), matrix.length, STRIP) as first:
        columns = [builder.add(first, I64(k)) for k in range(0, STRIP, lanes.count)]
        sums = [lanes.variable(lanes.load(total.data, column)) for column in columns]
        with lanes.loop(I64(0), count) as k:
            line, factor = matrix.line(numbers.at(k)), lanes.repeat(factors.at(k))
            for column, part in zip(columns, sums, strict=True):
                part.set(builder.fadd(part.get(), builder.fmul(factor, lanes.load(line, column))))
        for column, part in zip(columns, sums, strict=True):
            lanes.store(total.data, column, part.get())


@called
def _combine(
    total: np.ndarray,
    start: int,
    matrix: np.ndarray,
    numbers: np.ndarray,
    factors: np.ndarray,
    count: int,
) -> None:
    """Add `factors[k] * matrix[numbers[k]]` to `total` for each k, from column `start` at least."""
    _add_lines(total, start, matrix, numbers, factors, count)


@called
def _solve(space: NewtonSpace, width: int, pull: np.ndarray, step: np.ndarray) -> None:
    """Solve `gram @ step = pull` by elimination. A column that depends on earlier ones gets 0."""
    gram, upper, every = space.gram, space.upper, space.numbers[0]
    factors, inverses = space.vectors[0], space.vectors[1]
    for j in range(width):
        for k in range(j, width):
            upper[j, k] = gram[j, k]
        upper[j, width] = pull[j]
        for k in range(j):
            factors[k] = -upper[k, j] * inverses[k]
        _combine(upper[j], j, upper, every, factors, j)
        inverses[j] = 1 / upper[j, j] if upper[j, j] > _LEAST_PIVOT * (1 + gram[j, j]) else 0.0
    for j in range(width - 1, -1, -1):
        rest = upper[j, width]
        for k in range(j + 1, width):
            rest -= upper[j, k] * step[k]
        step[j] = rest * inverses[j]


@called
def _descend(gaps: np.ndarray, moves: np.ndarray, count: int) -> None:
    """Take as much of a step as lowers the sum of squares most: Newton's method again."""
    length = 1.0
    for _ in range(4):
        slope = curvature = 0.0
        for i in range(count):
            gap = gaps[i] - length * moves[i]
            move = moves[i] if gap > 0 else 0.0
            slope, curvature = slope + gap * move, curvature + move * move
        if curvature > 0:
            length = max(length + slope / curvature, length / 8)
    for i in range(count):
        gaps[i] -= length * moves[i]


@lean_kernel
def cancel_out(rows: SignedRows, space: NewtonSpace, tolerance: float) -> tuple[bool, int]:
    """Whether shares were found with |Σ r z| ≤ `tolerance` × Σ r|z|, and in how many steps."""
    z, vectors = rows.z, space.vectors
    count, width = len(z), len(rows.transposed)
    zero = width - width  # A literal would have `_combine` compiled a second time.
    every, changed = space.numbers[0], space.numbers[1]
    factors, gaps, shares, signs = vectors[0], vectors[2], vectors[3], vectors[4]
    pull, mass, step, moves = vectors[5], vectors[6], vectors[7], vectors[8]
    for k in range(len(every)):
        every[k], gaps[k] = k, 1.0  # Each gap is 1 - z·u.
    for steps in range(_MOST_STEPS):
        changes, largest = zero, 0.0
        for i in range(count):
            share = gaps[i] if gaps[i] > _LEAST_SHARE else 0.0
            if (share > 0) != (shares[i] > 0):
                changed[changes], signs[changes] = i, 1.0 if share > 0 else -1.0
                changes += 1
            shares[i], largest = share, max(largest, share)
        if largest < 0.5:  # Then u separates them.
            return False, steps

        for j in range(width):
            pull[j] = mass[j] = 0.0
        _combine(pull, zero, z, every, shares, count)
        _combine(mass, zero, rows.sizes, every, shares, count)
        is_balanced = True
        for j in range(width):
            is_balanced &= abs(pull[j]) <= tolerance * mass[j]
        if is_balanced:
            return True, steps

        for j in range(width):
            for k in range(changes):
                factors[k] = signs[k] * rows.transposed[j, changed[k]]
            _combine(space.gram[j], j, z, changed, factors, changes)
        _solve(space, width, pull, step)
        for i in range(count):
            moves[i] = 0.0
        _combine(moves, zero, rows.transposed, every, step, width)
        _descend(gaps, moves, count)
    return False, _MOST_STEPS


@lean_kernel
def find_twins(
    rows: Rows, labels: np.ndarray, order: np.ndarray, prints: np.ndarray, owners: np.ndarray
) -> tuple[int, int]:
    """Two of the rows in `order` that hash alike and differ in label, or NOBODY twice.

    `prints` and `owners` make a hash table: zeros, of a power of two well above the rows' number.
    """
    last = np.uint64(len(prints) - 1)
    for row in order:
        mark = np.uint64(1)
        start, stop = span(rows, row)
        for position in range(start, stop):
            column, value = entry(rows, row, position)
            bits = np.float64(value).view(np.uint64)
            mark += random_bits(bits + column) if value else np.uint64(0)
        place = mark & last
        while owners[place] and prints[place] != mark:
            place = (place + np.uint64(1)) & last
        if owners[place] and labels[owners[place] - 1] != labels[row]:
            return owners[place] - 1, row
        prints[place], owners[place] = mark, row + 1
    return NOBODY, NOBODY
