"""Tables that no flat boundary divides."""

import numpy as np


def checkers(rows, classes=2, seed=0, columns=4):
    """The class is the number of the first two columns' thresholds that are passed, in a cycle."""
    X = np.random.default_rng(seed).random((rows, columns))
    steps = (X[:, 0] > 0.3).astype(int) + (X[:, 0] > 0.7) + (X[:, 1] > 0.5) * (classes - 1)
    return X, steps % classes


def staff(rows, seed=0):
    """The answer turns on two numbers, a category and a missing value together."""
    random = np.random.default_rng(seed)
    age, hours = random.integers(18, 70, rows), random.integers(10, 60, rows)
    team = np.array(["red", "green", "blue", ""], object)[random.integers(4, size=rows)]
    bonus = np.where(random.random(rows) < 0.2, np.nan, random.normal(size=rows))
    leaves = ((age > 40) & (hours <= 35)) ^ ((team == "red") & np.isnan(bonus))
    return {
        "age": age,
        "hours": hours,
        "team": team,
        "bonus": bonus,
        "noise": random.normal(size=rows),
        "leaves": np.where(leaves, "yes", "no"),
    }
