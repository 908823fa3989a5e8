"""Finding the association units that fire for each row."""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.compiling import inlined, lean_kernel, read_only
from rosenblatt.compiled.unit_simd import TILE, take_tests


@read_only
class Readings(NamedTuple):
    """Rows to be tested: raw numbers, and a CSR matrix whose later columns hold the rest."""

    numbers: np.ndarray
    values: np.ndarray
    indices: np.ndarray
    starts: np.ndarray


@read_only
class Wiring(NamedTuple):
    """Which columns of the readings are inputs. Those among the numbers come first."""

    numbers: np.ndarray  # The column of each input that is a number.
    places: np.ndarray  # The input that each column of the CSR matrix is, or -1.


def new_tile(inputs: int) -> tuple[np.ndarray, np.ndarray]:
    """Working space for one thread: some rows' inputs, and a word for each of those rows."""
    return np.zeros((inputs, TILE), np.float32), np.empty(TILE, np.uint32)


@inlined
def _fill(readings: Readings, wiring: Wiring, start: int, count: int, tile: np.ndarray) -> None:
    """Copy `count` rows from `start` on into `tile[input, row]`."""
    numbers, places = wiring
    for place in range(len(numbers), len(tile)):
        for k in range(TILE):
            tile[place, k] = 0
    for k in range(count):
        row = np.uint64(start + k)
        for place in range(len(numbers)):
            tile[place, k] = readings.numbers[row, np.uint64(numbers[place])]
        if len(places):
            for at in range(
                np.uint64(readings.starts[row]), np.uint64(readings.starts[start + k + 1])
            ):
                column = np.uint64(readings.indices[at])
                if column < len(places) and places[column] >= 0:
                    tile[np.uint64(places[column]), k] = readings.values[at]


@lean_kernel
def fire(
    readings: Readings,
    wiring: Wiring,
    inputs: np.ndarray,
    thresholds: np.ndarray,
    start: int,
    stop: int,
    fired: np.ndarray,
    tile: np.ndarray,
    words: np.ndarray,
) -> None:
    """Set bit t of each row of `fired` if `inputs[t]` exceeds `thresholds[t]`.

    `fired` is seen as 32-bit words. A missing number exceeds nothing, not even -infinity.
    """
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        _fill(readings, wiring, first, count, tile)
        for word in range(fired.shape[1]):
            take_tests(tile, inputs, thresholds, 32 * word, words)
            for k in range(count):
                fired[np.uint64(first + k), word] = words[k]


@lean_kernel
def find_levels(
    readings: Readings,
    wiring: Wiring,
    edges: np.ndarray,
    counts: np.ndarray,
    start: int,
    stop: int,
    levels: np.ndarray,
    tile: np.ndarray,
    found: np.ndarray,
) -> None:
    """Write in `levels[row, input]` how many of that input's sorted `edges` the row exceeds.

    An input has `counts[input]` edges, and then infinities.
    """
    for first in range(start, stop, TILE):
        count = min(TILE, stop - first)
        _fill(readings, wiring, first, count, tile)
        for place in range(len(edges)):
            values, own, step = tile[place], edges[place], np.uint32(1)
            while 2 * step <= counts[place]:
                step = np.uint32(2 * step)
            found[:] = 0
            while step:  # The rows' searches go side by side, so that none waits on a branch.
                for k in range(TILE):
                    found[k] += step * (values[k] > own[np.uint32(found[k] + step - np.uint32(1))])
                step = np.uint32(step >> 1)
            for k in range(count):
                levels[np.uint64(first + k), place] = found[k]
