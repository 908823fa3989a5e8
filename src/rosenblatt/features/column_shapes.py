"""Where each column's values lie, judged from a sample in ways that a few wild cells can't sway.

Arrays are indexed [column, row], with NaN for a missing value.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.features.block import draws

_MOST_ROWS = 4_000
_FEWEST_TO_TRIM = 8
_TAIL, _SHOULDER = 0.01, 0.15
_WILD_GAP = 20  # A gap this many times the span inside it parts the data from codes like 99999.
_REACH = 2  # How many of the trimmed range's lengths a fence stands beyond it.
_SKEWED, _HEAVY_TAILED, _FEWEST_TO_BEND = 2.5, 12, 10


class Shapes(NamedTuple):
    lows: np.ndarray
    highs: np.ndarray
    """The fences, which are equal if the sample doesn't vary."""
    pivots: np.ndarray
    gains: np.ndarray
    """Where a long-tailed column is crowded, and 1 over the width of the crowd. Otherwise 0."""


def thinned(rows: np.ndarray, most: int = _MOST_ROWS) -> np.ndarray:
    """Enough of a [row, column] array to judge it by, as [column, row]."""
    if len(rows) > most:  # One row at random from each stretch, without a draw for every row.
        stretches = np.arange(most)
        rows = rows[((stretches + draws(stretches, 0)) * (len(rows) / most)).astype(int)]
    return np.array(rows.T, np.float64, order="C")


def centres_and_spreads(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and the median distance from it of the values that differ from it."""
    centres = _quantile(np.sort(values), 0.5)
    with np.errstate(over="ignore"):
        return centres, _typical_distance(values, centres, 0.5)


def shapes_of(values: np.ndarray) -> Shapes:
    values = np.sort(values)
    centres, present = _quantile(values, 0.5), _present(values)
    # In a column that is mostly one value, such as 0, the others are what there is to measure.
    is_usual = values == centres[:, None]
    is_flat = is_usual.sum(axis=1) > present / 2
    varied = values.copy()
    varied[is_flat] = np.sort(np.where(is_usual[is_flat], np.nan, values[is_flat]))
    highs, lows = _trimmed_top(varied, centres), -_trimmed_top(np.sort(-varied), -centres)
    reach = _REACH * (highs - lows)

    inner = np.clip(values, lows[:, None], highs[:, None])
    inner -= _mean(inner, present)[:, None]
    squares = inner * inner
    variances = np.maximum(_mean(squares, present), 1e-100)
    skews = _mean(squares * inner, present) / variances**1.5
    is_long = (np.abs(skews) > _SKEWED) | (
        _mean(squares**2, present) > _HEAVY_TAILED * variances**2
    )
    is_long &= (np.diff(inner) > 0).sum(axis=1) >= _FEWEST_TO_BEND
    # A long tail on one side leaves the crowd at the other end, unless that has a tail too.
    above, below = highs - centres, centres - lows
    pivots = np.where(above > 10 * below, lows, np.where(below > 10 * above, highs, centres))
    gains = np.zeros(len(values))
    gains[is_long] = 1 / _typical_distance(values[is_long], pivots[is_long], 0.25)
    return Shapes(lows - reach, highs + reach, pivots * is_long, np.minimum(gains, 1e20))


def _trimmed_top(values: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The top of each sorted column, without its last hundredth or what lies past a wild gap."""
    present = _present(values)
    may_trim = present >= _FEWEST_TO_TRIM
    last = np.maximum(present - 1 - may_trim * np.ceil(_TAIL * present).astype(int), 0)
    spans = values[:, :-1] - np.fmin(_quantile(values, _SHOULDER), centres)[:, None]
    is_wild = (np.diff(values) > _WILD_GAP * spans) & (spans > 0) & may_trim[:, None]
    is_wild &= np.arange(spans.shape[1]) >= (1 - 2 * _SHOULDER) * present[:, None]
    if is_wild.any():
        last = np.where(is_wild.any(axis=1), np.minimum(last, is_wild.argmax(axis=1)), last)
    return np.fmax(values[np.arange(len(values)), last], centres)


def _typical_distance(values: np.ndarray, centres: np.ndarray, share: float) -> np.ndarray:
    distances = np.abs(values - centres[:, None])
    return _quantile(np.sort(np.where(distances > 0, distances, np.nan)), share)


def _present(values: np.ndarray) -> np.ndarray:
    return (values == values).sum(axis=1)


def _mean(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=1) / np.maximum(present, 1)


def _quantile(ordered: np.ndarray, share: float) -> np.ndarray:
    """One of each sorted column's values, or 0 if it has none."""
    places = (share * np.maximum(_present(ordered) - 1, 0)).astype(int)
    return np.nan_to_num(ordered[np.arange(len(ordered)), places])


def narrowing(values: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, ...]:
    """An origin and a unit for each column, with which float32 keeps its usual values apart."""
    origins, units = lows / 2 + highs / 2, highs / 2 - lows / 2
    units = np.maximum(np.where(units > 0, units, np.where(lows != 0, np.abs(lows), 1)), 1e-300)
    centres, spreads = centres_and_spreads(values)
    is_sound = keeps_apart(origins, units, centres, spreads)
    return np.where(is_sound, origins, centres), np.where(is_sound, units, np.fmax(spreads, 1e-300))


def keeps_apart(
    origins: np.ndarray, units: np.ndarray, centres: np.ndarray, spreads: np.ndarray
) -> np.ndarray:
    with np.errstate(all="ignore"):
        is_near = np.abs(centres / 2 - origins / 2) <= 500 * spreads
        return (spreads == 0) | (is_near & (np.abs(np.log10(spreads / units)) < 9))
