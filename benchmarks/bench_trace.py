"""How long an exact trace of 10,000 updates on 500 rows takes, beside a loop over Fractions."""

from fractions import Fraction
from functools import partial

import numpy as np

from benchmarks.harness import duration, heading, race, row, wanted
from rosenblatt import trace

ROWS, UPDATES = 500, 10_000


def noisy_data(width, places):
    """Rows that no hyperplane separates, so that every run goes on to the limit."""
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, width))
    y = np.where(X @ random.normal(size=width) > 0, 1, -1)
    y[random.random(ROWS) < 0.15] *= -1
    return (X if places is None else X.round(places)), y


def fraction_loop(X, y):
    """The cyclic primal form as a student would write it, recording nothing."""
    rows = [[Fraction(repr(value)) for value in point] for point in X.tolist()]
    w, b, updates = [Fraction(0)] * X.shape[1], 0, 0
    while True:
        for x, label in zip(rows, y.tolist(), strict=True):
            if label * (sum(wj * xj for wj, xj in zip(w, x, strict=True)) + b) <= 0:
                w, b = [wj + label * xj for wj, xj in zip(w, x, strict=True)], b + label
                if (updates := updates + 1) == UPDATES:
                    return tuple(w)


def main():
    calls = {
        "primal": trace,
        "primal, random order": partial(trace, order="random", seed=0),
        "batch": partial(trace, form="batch"),
        "dual": partial(trace, form="dual"),
        "pocket": partial(trace, form="pocket"),
        "primal, printed": lambda X, y: str(trace(X, y)),
        "primal, every column as CSV": lambda X, y: trace(X, y).table().csv(),
        "plain `Fraction` loop": fraction_loop,
    }
    shapes = {
        "4 features, 5 places": (4, 5),
        "4 features, 17 digits": (4, None),
        "30 features, 17 digits": (30, None),
    }
    results = {}
    for title, shape in shapes.items():
        if wanted(title):
            X, y = noisy_data(*shape)
            assert trace(X, y).n_updates == trace(X, y, form="batch").n_updates == UPDATES
            contenders = {name: partial(call, X, y) for name, call in calls.items()}
            results[title] = race(contenders, seconds=0.6)
    heading(f"Exact traces: {UPDATES:,} updates on {ROWS} rows", "Run", *results)
    for name in calls:
        row(name, *(duration(times[name]) for times in results.values()))


if __name__ == "__main__":
    main()
