"""Turning scores into probabilities, by a softmax whose sharpness is fitted on held-out rows.

The likeliest class is always the predicted one. Each class's sharpness multiplies its distance
below the best score, so a rare class can fade faster than a common one. For the same reason, a
yes-or-no unit has one sharpness for each answer.
"""

import numpy as np

from rosenblatt.labels.classes import Classes

_STEPS = 40
_PRIOR = 10.0  # The precision of a class's log sharpness, before any row is seen.


def fit_sharpness(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """An array of shape (1, classes) for competing classes, and (2, units) for yes-or-no units.

    The `weights` are positive, in one column, or one for each unit of a layer.
    """
    scores = scores.astype(np.float64)
    if targets.ndim == 1 and scores.shape[1] > 1:
        return _class_sharpness(scores, targets, weights[:, 0] / weights.mean())[None]
    sharpness, weights = np.empty((2, scores.shape[1])), np.broadcast_to(weights, scores.shape)
    for unit, truth in enumerate(targets.reshape(len(scores), -1).T.astype(int)):
        pairs = np.column_stack([np.zeros(len(scores)), scores[:, unit]])
        for answer in (0, 1):
            rows = (pairs[:, 1] > 0) == answer
            rows |= rows.sum() < 30  # Too few to stand alone.
            sharpness[answer, unit] = _best_sharpness(pairs[rows], truth[rows], weights[rows, unit])
    return sharpness


def checked_sharpness(sharpness: np.ndarray | None, classes: Classes) -> np.ndarray | None:
    """From a model file."""
    competing = len(classes) > 2 and not classes.multilabel
    shape = (1, len(classes)) if competing else (2, len(classes) if classes.multilabel else 1)
    is_sound = sharpness is None or (np.isfinite(sharpness) & (sharpness >= 0)).all()
    if sharpness is not None and (sharpness.shape != shape or not is_sound):
        raise ValueError("the calibration doesn't fit the classes")
    return sharpness


def probabilities(scores: np.ndarray, sharpness: np.ndarray, multilabel: bool) -> np.ndarray:
    """A column for each class."""
    if len(sharpness) == 1:
        powers = np.subtract(scores, scores.max(axis=1, keepdims=True), dtype=np.float64)
        powers *= sharpness  # In place, since `evaluate` does this for every row and class.
        np.exp(powers, out=powers)
        powers /= powers.sum(axis=1, keepdims=True)
        return powers
    fires = scores > 0
    against = np.exp(scores * np.where(fires, -sharpness[1], sharpness[0]))
    answer = 1 / (1 + against)
    other = against * answer
    yes = np.where(fires, answer, other)
    return yes if multilabel else np.column_stack([np.where(fires, other, answer), yes])


def _below_best(scores: np.ndarray) -> np.ndarray:
    return scores - scores.max(axis=1, keepdims=True)


def _softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(_below_best(scores))
    return powers / powers.sum(axis=1, keepdims=True)


def _class_sharpness(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Newton steps on each class's log sharpness, which a prior pulls toward the common one."""
    common = _best_sharpness(scores, targets, weights)
    gaps, (rows, classes) = _below_best(scores) * common, scores.shape
    wanted = np.bincount(targets, weights * gaps[np.arange(rows), targets], classes)
    wanted = (rows * wanted + 2 * (weights @ gaps) / classes) / (rows + 2)
    logs = np.zeros(classes)
    for _ in range(_STEPS):
        factors = np.exp(logs)
        weighted = _softmax(gaps * factors) * gaps
        slope = (weights @ weighted - wanted) * factors + _PRIOR * logs
        curvature = weights @ (weighted * gaps) * factors**2 + _PRIOR + np.abs(slope)
        logs -= slope / curvature
        if np.abs(slope / curvature).max() < 0.01:
            break
    return common * np.exp(logs)


def _best_sharpness(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """The log loss is convex in the sharpness, so guarded Newton steps find its least."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = float(np.abs(scores).mean())
    if not spread:
        return 1.0
    scores, weights = scores / spread, weights / weights.mean()
    # As in Platt scaling, n rows without an error support odds of about n to 1, not certainty.
    wanted = (weights * scores[np.arange(len(scores)), targets]).sum() / (len(scores) + 2)
    low, high, sharpness = 1e-6, 1e4, 1.0
    for _ in range(_STEPS):
        weighted = _softmax(scores * sharpness) * scores
        expected = weighted.sum(axis=1)
        slope = (weights * expected).mean() - wanted
        curvature = (weights * ((weighted * scores).sum(axis=1) - expected**2)).mean()
        low, high = (low, sharpness) if slope > 0 else (sharpness, high)
        step = slope / max(curvature, 1e-300)
        if abs(step) < 1e-4 * sharpness:
            break
        sharpness = sharpness - step if low < sharpness - step < high else (low * high) ** 0.5
    return float(sharpness / spread)
