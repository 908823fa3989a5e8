"""A margin that is drawn afresh for each row and each wrong answer, so that scores become log odds.

With exponential margins of mean m, a mistake always causes an update, and a row that is right by s
does so with the chance exp(-s/m). Among rows that are positive with probability p, the updates up
and down then cancel where p exp(-s/m) = 1 - p: the score is m times the log odds. The same balance
holds between any two competing classes. A fixed margin teaches only which side of ½ p is on, and
so nothing about rows that all lie on one side, as they do when a class is rare.
"""

from typing import Any

import numpy as np

from rosenblatt.compiled.compiling import by_kind, inlined, limits_of
from rosenblatt.compiled.scoring import Scoring
from rosenblatt.compiled.simd import BLOCK
from rosenblatt.compiled.update_rules import Joint, Targets, direction, find_mistakes, unit_count

_LARGEST_DRAW = 22.0


@inlined
def _exponential(counter: np.uint32) -> np.float32:
    """Within 0.006 of -log(uniform), by arithmetic that every CPU does alike."""
    z = np.uint32(counter * np.uint32(0x9E3779B9))
    z = np.uint32(np.uint32(z ^ (z >> np.uint32(16))) * np.uint32(0x7FEB352D))
    z = np.uint32(np.uint32(z ^ (z >> np.uint32(15))) * np.uint32(0x846CA68B))
    bits = np.float32(np.int32(z >> np.uint32(1) | np.uint32(1))).view(np.int32)
    fraction = np.float32(np.int32(bits & 0x7FFFFF)) * np.float32(2.0**-23)
    rough = np.float32(np.int32(((127 + 31) << 23) - bits)) * np.float32(2.0**-23)
    bend = np.float32(0.346) * fraction * (np.float32(1) - fraction)
    return (rough - bend) * np.float32(0.693147)


@by_kind
def _handicap(targets: Targets, row: int, unit: int) -> Any:
    """Which way a margin moves the unit's score, to make the row harder."""


_handicap.on(Joint)(lambda targets, row, unit: np.int32(targets.labels[row] != unit))
_handicap.on(tuple)(lambda targets, row, unit: np.int32(1 - 2 * direction(targets, row, unit)))


@inlined
def find_updates(targets: Targets, scoring: Scoring, dials: Any, time: int) -> int:
    """`find_mistakes` by the dials' kind of margin, for the row that follows `time` others."""
    rows, row, slot, w, scale, bias, slack, scratch = scoring
    margin, units, kind = dials.margin, unit_count(targets, bias), w.dtype.type
    if dials.draws_margin:
        shifted, first = scratch.dots[BLOCK + 1, :units], (dials.first_draw + time) * units
        for unit in range(units):
            drawn = kind(margin) * _exponential(np.uint32(first + unit))
            shifted[unit] = bias[unit] + kind(_handicap(targets, row, unit)) * drawn
        slack += 4 * limits_of(w).eps * _LARGEST_DRAW * margin
        bias, margin = shifted, 0.0
    return find_mistakes(targets, Scoring(rows, row, slot, w, scale, bias, slack, scratch), margin)
