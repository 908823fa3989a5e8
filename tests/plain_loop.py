"""The perceptron with nothing clever in it, to test the engine against."""

import numpy as np


def one_decimal_data(seed, rows, width, classes, dtype=np.float64):
    """Values whose scores often land within rounding error of a tie, and random labels."""
    random = np.random.default_rng(seed)
    X = (random.integers(-3, 4, (rows, width)) / 10).astype(dtype)
    return X, random.permutation(np.arange(rows) % classes)


def plain_perceptron(X, y, epochs, multiclass="joint", margin=0.0, fit_intercept=True):
    """The last weights and biases, both together after each row, and the number of updates."""
    units = y.max() + 1 if y.max() > 1 else 1
    w, b = np.zeros((units, X.shape[1]), X.dtype), np.zeros(units, X.dtype)
    history, updates = [], 0
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            dots = (w * x).cumsum(axis=1, dtype=np.float64)[:, -1]  # Left to right.
            scores = (dots.astype(X.dtype) + b).tolist()
            if units > 1 and multiclass == "joint":
                rival = max((k for k in range(units) if k != label), key=scores.__getitem__)
                moves = [(label, 1), (rival, -1)] if scores[label] - scores[rival] <= margin else []
            else:
                signs = [1 if label == (k if units > 1 else 1) else -1 for k in range(units)]
                moves = [(k, sign) for k, sign in enumerate(signs) if sign * scores[k] <= margin]
            for unit, sign in moves:
                w[unit] += sign * x
                b[unit] += sign * fit_intercept
            updates += len(moves)
            history.append(np.column_stack([w, b]))
    return w, b, history, updates
