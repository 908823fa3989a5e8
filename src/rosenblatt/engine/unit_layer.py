"""A fixed layer of association units: groups of threshold tests on a row's columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.compiled.unit_firing import Readings, Wiring, fire, new_tile
from rosenblatt.compiled.unit_simd import GROUP_STEP, TESTS, UNITS
from rosenblatt.engine.packing import THREAD_WORK
from rosenblatt.engine.threads import share_out
from rosenblatt.engine.unit_matrix import UnitMatrix

__all__ = ["GROUP_STEP", "TESTS", "UNITS", "UnitLayer", "readings_of", "wiring_of"]

_NO_ENTRIES = np.empty(0, np.float32), np.empty(0, np.int32), np.empty(0, np.int32)


def readings_of(numbers: np.ndarray, linear: Any) -> Readings:
    if type(linear) is np.ndarray:
        return Readings(numbers, *_NO_ENTRIES)
    return Readings(numbers, linear.data, linear.indices, linear.indptr)


def wiring_of(columns: np.ndarray, number_count: int) -> Wiring:
    """For inputs that are these sorted columns."""
    first = int(columns.searchsorted(number_count))
    places = np.full(columns[-1] + 1 if first < len(columns) else 0, -1, np.int32)
    places[columns[first:]] = np.arange(first, len(columns))
    return Wiring(columns[:first].astype(np.int32), places)


@dataclass(frozen=True)
class UnitLayer:
    """Test t of group g asks whether `columns[g, t]` exceeds `thresholds[g, t]`, and gives bit t
    of the number of the group's unit that fires.

    Columns are numbered as the linear ones are. The first `number_count` are read before scaling,
    so that they can be missing. A missing number exceeds nothing, not even -infinity.
    """

    columns: np.ndarray  # int32
    thresholds: np.ndarray  # float32
    number_count: int
    strength: float
    """The value of a unit that fires."""

    @property
    def width(self) -> int:
        return len(self.columns) * UNITS

    @cached_property
    def circuit(self) -> tuple[Wiring, int, np.ndarray, np.ndarray]:
        used, inputs = np.unique(self.columns.ravel(), return_inverse=True)
        tests = inputs.astype(np.int32), self.thresholds.flatten()
        return wiring_of(used, self.number_count), len(used), *tests

    def matrix(self, numbers: np.ndarray, linear: Any, threads: int | None = None) -> UnitMatrix:
        """The engine's rows, given the raw numbers and the linear columns."""
        fired = np.empty((len(numbers), len(self.columns)), np.uint8)
        readings, words = readings_of(numbers, linear), fired.view(np.uint32)
        wiring, width, inputs, thresholds = self.circuit

        def fire_range(start: int, stop: int) -> None:
            fire(readings, wiring, inputs, thresholds, start, stop, words, *new_tile(width))

        share_out(fire_range, len(fired), 4 * fired.size // THREAD_WORK, threads)
        return UnitMatrix(fired, self.strength, linear)
