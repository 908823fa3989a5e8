"""The update rules: which units a row moves, and which way."""

import math
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.compiling import by_kind, inlined, read_only
from rosenblatt.compiled.row_operations import NOT_SKIMMED, Rows, skim_rows
from rosenblatt.compiled.scoring import (
    NOT_FINITE,
    Scoring,
    Weights,
    contenders,
    estimated_score,
    exact_best,
    exact_score,
    glance_terms,
)


@read_only
class Binary(NamedTuple):
    """One unit, positive for class 1."""

    labels: np.ndarray


@read_only
class Joint(NamedTuple):
    """A unit for each class, and the true class must beat the best of the others."""

    labels: np.ndarray


@read_only
class OneVsRest(NamedTuple):
    """A unit for each class, positive for that class alone."""

    labels: np.ndarray


@read_only
class EachUnit(NamedTuple):
    """A unit for each column of a Boolean matrix."""

    labels: np.ndarray


Targets = Binary | Joint | OneVsRest | EachUnit


@by_kind
def unit_count(targets: Targets, bias: np.ndarray) -> Any:
    """A constant for two classes, so that their loop compiles with no trace of the others."""


unit_count.on(Binary)(lambda targets, bias: 1)
unit_count.on(Joint, OneVsRest, EachUnit)(lambda targets, bias: len(bias))


@by_kind
def direction(targets: Targets, row: int, unit: int) -> Any:
    """1 if the unit should score this row high, and 0 if low."""


direction.on(Binary)(lambda targets, row, unit: np.int64(targets.labels[row]))
direction.on(Joint, OneVsRest)(lambda targets, row, unit: np.int64(targets.labels[row] == unit))
direction.on(EachUnit)(lambda targets, row, unit: np.int64(targets.labels[row, unit]))


@by_kind
def class_weight(targets: Targets, row: int, unit: int, table: np.ndarray) -> Any:
    """The row's weight for one unit, from a table indexed `[unit, direction]`."""


class_weight.on(Joint)(lambda targets, row, unit, table: table[targets.labels[row], 1])
class_weight.on(Binary, OneVsRest, EachUnit)(
    lambda targets, row, unit, table: table[unit, direction(targets, row, unit)]
)


@by_kind
def skim(targets: Targets, rows: Rows, stretch: Any, weights: Weights, limits: Any) -> Any:
    """`skim_rows`, where there are two classes. Most rows then need nothing but a glance.

    `limits` are the margin, and the peaks of the weights and of the bias.
    """


skim.on(tuple)(lambda targets, rows, stretch, weights, limits: NOT_SKIMMED)


@skim.on(Binary)
def _(targets: Binary, rows: Rows, stretch: Any, weights: Weights, limits: Any) -> Any:
    terms = glance_terms(rows, weights.bias, *limits)
    return skim_rows(rows, targets.labels, stretch, weights.w, terms)


@by_kind
def find_mistakes(targets: Targets, scoring: Scoring, margin: float) -> Any:
    """List in `scratch.units` the units to update. Return their number, or NOT_FINITE."""


@inlined
def _test_unit(targets: Targets, scoring: Scoring, margin: float, unit: int, count: int) -> int:
    """The perceptron's test, y(w·x + b) ≤ margin. A unit that fails joins the `count` listed."""
    sign = 2 * direction(targets, scoring.row, unit) - 1
    score = sign * estimated_score(scoring, unit)
    if not abs(score - margin) > scoring.slack:
        score = sign * exact_score(scoring, unit)
        if not math.isfinite(score):
            return NOT_FINITE
    scoring.scratch.units[np.uint64(count)] = unit
    return count + (score <= margin)


find_mistakes.on(Binary)(
    lambda targets, scoring, margin: _test_unit(targets, scoring, margin, 0, 0)
)


@find_mistakes.on(EachUnit)
def _(targets: EachUnit, scoring: Scoring, margin: float) -> int:
    count = 0
    for unit in range(len(scoring.bias)):
        count = _test_unit(targets, scoring, margin, unit, count)
        if count == NOT_FINITE:
            break
    return count


@find_mistakes.on(OneVsRest)
def _(targets: OneVsRest, scoring: Scoring, margin: float) -> int:
    own: Any = np.int64(targets.labels[scoring.row])
    suspects = contenders(scoring, own, -margin - scoring.slack)
    scoring.scratch.units[suspects] = own
    count = 0
    for k in range(suspects + 1):
        count = _test_unit(targets, scoring, margin, scoring.scratch.units[k], count)
        if count == NOT_FINITE:
            break
    return count


@find_mistakes.on(Joint)
def _(targets: Joint, scoring: Scoring, margin: float) -> int:
    own: Any = np.int64(targets.labels[scoring.row])  # One type, so that steps compile once.
    units, doubt = scoring.scratch.units, 2 * scoring.slack
    top = simd.top_score(scoring.scratch.dots, scoring.slot, scoring.scale, scoring.bias, own)
    excess = estimated_score(scoring, own) - top - margin
    if excess > doubt:
        return 0
    count = contenders(scoring, own, top - doubt)
    if count > 1 or not excess < -doubt:
        units[0] = exact_best(scoring, count)
        own_score = exact_score(scoring, own)
        if units[0] == NOT_FINITE or not math.isfinite(own_score):
            return NOT_FINITE
        if own_score - exact_score(scoring, units[0]) > margin:
            return 0
    units[1] = own
    return 2
