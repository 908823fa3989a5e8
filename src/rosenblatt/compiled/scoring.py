"""Scores that are fast, and decisions that are exact.

A score is defined by `exact_score`, which is slow. Kernels decide from an estimate whenever it
is farther from the threshold than rounding could have moved it, and ask for the exact score
otherwise. So every CPU, and dense and sparse data alike, reach the same decisions.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled import simd, unit_rows  # noqa: F401 (it adds a kind of row)
from rosenblatt.compiled.compiling import called, inlined, lean_kernel, limits_of, read_only
from rosenblatt.compiled.row_operations import (
    Dense,
    Rows,
    block_size,
    estimate,
    exact_dot,
    fetch_weights,
    roundings,
    row_at,
    span,
    weight_peak,
)
from rosenblatt.compiled.simd import BLOCK

NOT_FINITE = -1
NOBODY = -1
_DOUBLE_EPSILON = 2.0**-52


class Scratch(NamedTuple):
    """Working space for one thread."""

    dots: np.ndarray
    units: np.ndarray
    positions: np.ndarray


@read_only
class Weights(NamedTuple):
    w: np.ndarray
    bias: np.ndarray


class Scoring(NamedTuple):
    """One row, whose estimates wait in `scratch.dots[slot]`, each within `slack` of the truth."""

    rows: Rows
    row: int
    slot: int
    w: np.ndarray
    scale: float
    bias: np.ndarray
    slack: float
    scratch: Scratch


@inlined
def next_block(order: np.ndarray, position: int, last: int) -> tuple[int, ...]:
    """Four rows to score, then four to fetch from memory in the meantime."""
    return (
        row_at(order, position, last),
        row_at(order, position + 1, last),
        row_at(order, position + 2, last),
        row_at(order, position + 3, last),
        row_at(order, position + 4, last),
        row_at(order, position + 5, last),
        row_at(order, position + 6, last),
        row_at(order, position + 7, last),
    )


@inlined
def slack_of(rows: Rows, row: int, size: float, offset: float) -> float:
    """How far an estimate can be from the exact score: infinitely, if either could overflow.

    `size` bounds Σ|xw|, and `offset` bounds the bias and the margin together.
    """
    limits = limits_of(rows.values)
    start, stop = span(rows, row)
    length = np.int64(stop - start)
    relative = (roundings(rows, length) + 8) * np.float64(limits.eps) + length * _DOUBLE_EPSILON
    slack = relative * size + 4 * limits.eps * offset + length * np.float64(limits.tiny)
    return slack if size + offset < limits.max / 4 else math.inf


@inlined
def glance_terms(rows: Rows, bias: np.ndarray, margin: float, peak: float, bias_peak: float) -> Any:
    """`slack_of`, taken apart for `simd`. Eight times the peak overflows wherever a sum could."""
    kind = bias.dtype.type
    rate, floor = slack_of(rows, 0, 1 / 8, 0.0), slack_of(rows, 0, 0.0, bias_peak + margin)
    return bias[0], kind(margin), kind(8 * peak), kind(rate), kind(floor)


@inlined
def estimated_score(scoring: Scoring, unit: int) -> float:
    index = np.uint64(unit)
    return (
        scoring.scratch.dots[np.uint64(scoring.slot), index] * scoring.scale + scoring.bias[index]
    )


@called
def exact_score(scoring: Scoring, unit: int) -> float:
    w = scoring.w
    dot = exact_dot(scoring.rows, scoring.row, w, unit, scoring.scratch.positions)
    return np.float64(w.dtype.type(dot * scoring.scale) + scoring.bias[unit])


@called
def exact_best(scoring: Scoring, candidates: int) -> int:
    """The first of `scratch.units[:candidates]` with the highest score, or NOT_FINITE."""
    best, best_score = NOT_FINITE, -math.inf
    for k in range(candidates):
        unit = scoring.scratch.units[k]
        score = exact_score(scoring, unit)
        if not math.isfinite(score):
            return NOT_FINITE
        if score > best_score:
            best, best_score = unit, score
    return best


@inlined
def contenders(scoring: Scoring, skip: int, floor: float) -> int:
    """List in `scratch.units` the units but `skip` whose estimate isn't below `floor`."""
    dots, units = scoring.scratch.dots, scoring.scratch.units
    return simd.units_reaching(dots, scoring.slot, scoring.scale, scoring.bias, skip, floor, units)


@inlined
def _decide_alone(scoring: Scoring, scores: np.ndarray, codes: np.ndarray) -> bool:
    """Each unit answers by the sign of its own score."""
    for unit in range(len(scoring.bias)):
        score = estimated_score(scoring, unit)
        if not abs(score) > scoring.slack:
            score = exact_score(scoring, unit)
            if not math.isfinite(score):
                return False
        if len(scores):
            scores[scoring.row, unit] = score
        else:
            codes[scoring.row] = score > 0
    return True


@inlined
def _decide_together(scoring: Scoring, scores: np.ndarray, codes: np.ndarray) -> bool:
    """The highest score wins."""
    top = simd.top_score(scoring.scratch.dots, scoring.slot, 1.0, scoring.bias, NOBODY)
    count = contenders(scoring, NOBODY, top - 2 * scoring.slack)
    best = scoring.scratch.units[0] if count == 1 else exact_best(scoring, count)
    if len(scores):
        for unit in range(len(scoring.bias)):
            scores[scoring.row, unit] = estimated_score(scoring, unit)
        for k in range(count if count > 1 else 0):
            unit = scoring.scratch.units[k]
            scores[scoring.row, unit] = exact_score(scoring, unit)
    else:
        codes[scoring.row] = best
    return best != NOT_FINITE


@lean_kernel
def score_rows(
    rows: Rows,
    order: np.ndarray,
    weights: Weights,
    units_compete: bool | None,
    scratch: Scratch,
    scores: np.ndarray,
    codes: np.ndarray,
) -> Any:
    """Fill `scores`, or if that is empty `codes`, for the rows in `order`.

    None for `units_compete` means False, and compiles their contest away.
    Returns the first row whose score isn't finite, or NOBODY.
    """
    w, bias = weights
    peak = weight_peak(rows, w)
    offset = np.float64(simd.largest_size(bias, len(bias)))
    last = len(order) - 1
    for position in range(0, len(order), block_size(rows)):
        estimate(rows, next_block(order, position, last), w, len(bias), scratch.dots)
        for slot in range(min(block_size(rows), len(order) - position)):
            fetch_weights(rows, row_at(order, position + slot + 1, last), w)
            row = row_at(order, position + slot, last)
            slack = slack_of(rows, row, scratch.dots[BLOCK, slot] * peak, offset)
            scoring = Scoring(rows, row, slot, w, 1.0, bias, slack, scratch)
            if units_compete is not None and units_compete:
                is_finite = _decide_together(scoring, scores, codes)
            else:
                is_finite = _decide_alone(scoring, scores, codes)
            if not is_finite:
                return row
    return NOBODY


@lean_kernel
def classify_rows(rows: Dense, weights: Weights, codes: np.ndarray) -> int:
    """`score_rows` for the codes of two classes, without its cost for each row: for short rows."""
    w, bias = weights
    terms = glance_terms(rows, bias, 0.0, weight_peak(rows, w), abs(bias[0]) + 0.0)
    position = 0
    while position < len(codes):
        sure = simd.write_signs(rows.values, position, len(codes), w, terms, codes)
        position = min(sure + BLOCK, len(codes))
        for row in range(sure, position):
            score = w.dtype.type(exact_dot(rows, row, w, 0, codes)) + bias[0]
            if not math.isfinite(score):
                return row
            codes[row] = score > 0
    return NOBODY
