"""Gaussian rows whose labels follow a linear rule, but for a share that are drawn at random."""

import numpy as np


def noisy_rows(rows, width, classes=2, noise=0.1):
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, width))
    y = (X @ random.standard_normal((width, classes))).argmax(axis=1)
    return X, np.where(random.random(rows) < noise, random.integers(classes, size=rows), y)
