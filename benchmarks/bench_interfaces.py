"""Every kind of input and setting, through `fit`, `predict` and `partial_fit`."""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn import linear_model

from benchmarks.harness import duration, heading, race, row, wanted
from benchmarks.workloads import dense, text_like
from rosenblatt import Perceptron


def converted(convert, *shape, make=dense, labels=lambda y: y):
    def build():
        X, y = make(*shape)
        return convert(X), labels(y)

    return build


def words(y):
    return np.array(["setosa", "versicolor", "virginica"])[y]


MEDIUM, TEXT = (60_000, 70), (30_000, 2**17)
DATA = {
    "200 × 12": partial(dense, 200, 12),
    "200 × 12, 3 classes": partial(dense, 200, 12, 3),
    "5,000 × 33": partial(dense, 5000, 33),
    "60,000 × 70": partial(dense, *MEDIUM),
    "60,000 × 70, 6 classes": partial(dense, *MEDIUM, 6),
    "Fortran order": converted(np.asfortranarray, *MEDIUM),
    "Fortran order, 6 classes": converted(np.asfortranarray, *MEDIUM, 6),
    "strided": converted(lambda X: X[:, ::2], 60_000, 140),
    "uint8, 10 classes": converted(lambda X: (X * 25 + 128).astype(np.uint8), 8000, 400, 10),
    "pandas, text labels": converted(
        pd.DataFrame, *MEDIUM, 3, labels=lambda y: pd.Series(words(y))
    ),
    "Polars, text labels": converted(
        pl.DataFrame, *MEDIUM, 3, labels=lambda y: pl.Series(words(y))
    ),
    "pandas, 200 rows": converted(lambda X: pd.DataFrame(X).add_prefix("x"), 200, 12),
    "half-random labels": partial(dense, *MEDIUM, noise=0.5),
    "very narrow, 500,000 × 2": partial(dense, 500_000, 2),
    "very wide, 150 × 60,000": partial(dense, 150, 60_000),
    "very wide, float32": partial(dense, 150, 60_000, 2, np.float32),
    "1,000 classes, 6,000 × 48": partial(dense, 6000, 48, 1000),
    "CSR": partial(text_like, *TEXT),
    "CSR, 6 classes": partial(text_like, *TEXT, 6),
    "CSC": converted(lambda X: X.tocsc(), *TEXT, make=text_like),
    "CSR counts, unsorted": converted(
        lambda X: (X > 0).astype(float)[:, np.arange(2**17)[::-1]], *TEXT, make=text_like
    ),
}
SETTINGS = {
    "L2": {"penalty": "l2"},
    "L1": {"penalty": "l1"},
    "elastic net": {"penalty": "elasticnet"},
    "early stopping": {"early_stopping": True, "n_iter_no_change": 9, "tol": 1e-3},
    "balanced classes": {"class_weight": "balanced"},
    "sample weights": {},
}


def versus(call):
    """Our time, and scikit-learn's as a multiple of it."""
    time.sleep(0.1)  # BLAS threads spin for a while after their last job.
    call(0)
    ours = race({0: partial(call, 0)}, rounds=20, seconds=0.08)[0]
    theirs = race({1: partial(call, 1)}, rounds=20, seconds=0.08)[1]
    return f"{duration(ours)} ({theirs / ours:.1f}×)"


def pair(**settings):
    settings = {"max_iter": 5, "tol": None, "n_jobs": 2} | settings
    return Perceptron(**settings), linear_model.Perceptron(**settings)


def inputs():
    heading("Kinds of input", "data", "`fit`", "`predict`", "`partial_fit`")
    for title, build in DATA.items():
        if wanted(f"inputs {title}"):
            X, y = build()
            jobs = (
                2 if X.shape[0] * X.shape[1] > 10_000 else 1
            )  # Threads slow the peer's tiny fits.
            models, classes = pair(n_jobs=jobs), np.unique(np.asarray(y))
            row(
                title,
                versus(lambda k: models[k].fit(X, y)),  # noqa: B023
                versus(lambda k: models[k].predict(X)),  # noqa: B023
                versus(lambda k: models[k].partial_fit(X, y, classes)),  # noqa: B023
            )


def settings():
    names = "60,000 × 70", "60,000 × 70, 6 classes", "CSR", "CSR, 6 classes"
    heading("Settings of `fit`", "setting", *names)
    data = [DATA[name]() for name in names]

    def fitting(title, X, y):
        models = pair(**SETTINGS[title])
        weights = np.linspace(0.5, 2, len(y)) if title == "sample weights" else None
        return versus(lambda k: models[k].fit(X, y, sample_weight=weights))

    for title in SETTINGS:
        if wanted(f"settings {title}"):
            row(title, *(fitting(title, X, y) for X, y in data))


def defaults():
    heading("Default settings, so unequal work", "data", "`fit`", "epochs", "scikit-learn's epochs")

    def fitting(X, y):
        models = Perceptron(), linear_model.Perceptron()
        return versus(lambda k: models[k].fit(X, y)), *(model.n_iter_ for model in models)

    for title in ("200 × 12", "5,000 × 33", "60,000 × 70", "CSR"):
        if wanted(f"defaults {title}"):
            row(title, *fitting(*DATA[title]()))


def growth():
    heading("Ten times the size", "grown", "from", "to", "time of `fit`")
    for title, (make, *shape) in {
        "dense": (dense, 50_000, 100, 10),
        "CSR": (text_like, *TEXT, 10),
    }.items():
        for axis, name in enumerate(("rows", "columns", "classes")):
            if wanted(f"growth {title} {name}"):
                grown = [size * 10 if k == axis else size for k, size in enumerate(shape)]
                runs = {k: partial(pair()[0].fit, *make(*s)) for k, s in enumerate((shape, grown))}
                times = race(runs, seconds=1)
                row(
                    f"{title} {name}",
                    f"{shape[axis]:,}",
                    f"{grown[axis]:,}",
                    f"×{times[1] / times[0]:.1f}",
                )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for suite in (inputs, settings, defaults, growth):
        suite()
