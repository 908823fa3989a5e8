"""Flattening any number of features into a plane, for pictures and the page alike."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import nearest_float
from rosenblatt.language import say

LARGEST = 1e290  # Beyond this, working out an axis would overflow.


def unit_plane(w: Sequence[Fraction], b: Fraction) -> tuple[np.ndarray, float]:
    """The same hyperplane in doubles, with ‖w‖ = 1. If w = 0, only the sign of b is kept."""
    if not (size := max(map(abs, w))):
        return np.zeros(len(w)), float((b > 0) - (b < 0))
    normal = np.array([float(weight / size) for weight in w])
    length = float(np.linalg.norm(normal))
    return normal / length, max(-1e300, min(1e300, nearest_float(b / size) / length))


def check_drawable(X: Any) -> None:
    if not max(X.max(), -X.min()) < LARGEST:
        raise InputError(f"Can't draw X: it holds NaN, or values beyond ±{LARGEST:g}.")


def limits(points: np.ndarray, pad: float = 0.2) -> tuple[np.ndarray, np.ndarray, bool]:
    """A view's low and high corners, and whether its axes can share one scale."""
    low, high = points.min(axis=0), points.max(axis=0)
    span = high - low
    fallback = span.max() or np.abs(high).max() or 1.0
    span = np.maximum(np.where(span > 0, span, fallback), np.abs(high) * 1e-11)
    if alike := bool(span.max() <= 4 * span.min()):
        span = np.maximum(span, span.max() * np.array([1.0, 0.8, 0.8][: len(span)]))
    middle, reach = low / 2 + high / 2, span * (0.5 + pad)
    return middle - reach, middle + reach, alike


def with_origin(points: np.ndarray) -> np.ndarray:
    """The points, and the origin if it is near, since a run's first lines pass close to it."""
    low, high = points.min(axis=0), points.max(axis=0)
    near = (np.maximum(low, -high) <= (high - low).max()).all()
    return np.vstack([points, np.zeros(points.shape[1])]) if near else points


def on_a_line(values: np.ndarray) -> np.ndarray:
    """One feature as points of a plane."""
    return np.column_stack([np.ravel(values), np.zeros(values.size)])


def main_direction(X: Any, across: np.ndarray) -> np.ndarray:
    """The unit vector, at right angles to the unit vector `across`, along which X varies most.

    X may be sparse, so it is never centred itself.
    """
    X = X[:: X.shape[0] // 5000 + 1]
    X = X / (abs(X).max() or 1.0)
    mean = np.asarray(X.mean(axis=0)).ravel()

    def turned(vector: np.ndarray) -> np.ndarray:
        vector = vector - across * (across @ vector)
        return vector / (np.linalg.norm(vector) or 1.0)

    direction = turned(np.random.default_rng(0).normal(size=X.shape[1]))
    for _ in range(40):  # Power iteration.
        spread = X @ direction - mean @ direction
        pull = X.T @ spread - mean * spread.sum()
        if np.linalg.norm(pull - across * (across @ pull)) <= 1e-9 * np.linalg.norm(pull):
            break
        direction = turned(pull)
    return direction * np.sign(direction[np.abs(direction).argmax()])


def projection_note(features: int) -> str:
    return say("{n:,} features, projected onto a plane", n=features)


def edge_on_axes() -> list[str]:
    return [say("signed distance to the boundary"), say("main direction along the boundary")]


def component_axes() -> list[str]:
    return [say("first principal component"), say("second principal component")]


def hull(points: np.ndarray) -> np.ndarray:
    """The corners of the convex hull of points in a plane, in order."""
    from scipy.spatial import ConvexHull, QhullError

    span = np.ptp(points, axis=0)
    unit = (points - points.min(axis=0)) / np.where(span, span, 1)
    try:
        return points[ConvexHull(unit).vertices]
    except QhullError:  # The points lie on a line.
        return points[np.lexsort(unit.T)[[0, -1]]]
