"""Jobs that are slow by their shape, not their size: a first run, and odd or raw tables."""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import duration, heading, race, row, wanted
from rosenblatt import Perceptron

RANDOM = np.random.default_rng(5)


def passengers(rows=900):
    age = RANDOM.normal(30, 12, rows).round()
    table = {
        "name": [f"Family{k % 400}, Mx. Given{k % 150} Other{k}" for k in range(rows)],
        "deck": RANDOM.choice(["a", "b", "c", ""], rows),
        "age": np.where(RANDOM.random(rows) < 0.2, np.nan, age),
        "fare": RANDOM.lognormal(3, 1, rows).round(2),
    }
    return pl.DataFrame(table).fill_nan(None).with_columns(y=age + RANDOM.normal(0, 9, rows) < 25)


def wide_categories():
    cells = RANDOM.choice(["aa", "ab", "bb"], (100, 20_000))
    return pl.DataFrame(cells, orient="row").with_columns(y=np.arange(100) % 2)


def many_classes():
    y = RANDOM.integers(10_000, size=140_000)
    X = RANDOM.normal(0, 3, (10_000, 10))[y] + RANDOM.normal(size=(len(y), 10))
    return pl.DataFrame(X.round(3)).with_columns(y="k" + pl.Series(y).cast(str))


def commands(folder):
    heading("Whole commands", "Job", "Time")
    data, model = folder / "rows.csv", folder / "model"
    train, predict = ("train", data, "-o", model), ("predict", model, data)

    def run(*jobs, **environment):
        for job in jobs:
            command = [sys.executable, "-m", "rosenblatt", *job]
            subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)

    passengers().write_csv(data)
    first = partial(run, train, predict, NUMBA_CACHE_DIR=str(folder / "empty"))
    row("The first `train` and `predict` of a mixed table", duration(race({0: first}, 1)[0]))
    row("The same, later", duration(race({0: first}, seconds=9)[0]))
    for title, table in {
        "`train`, 100 rows × 20,000 category columns": wide_categories,
        "`train`, 10,000 classes in 10 MB": many_classes,
    }.items():
        table().write_csv(data)
        row(title, duration(race({0: partial(run, train)}, seconds=60)[0]))


def raw_columns():
    heading(
        "`standardize=True`", "rows × columns", "classes", "`fit`", "scikit-learn, with a scaler"
    )
    for width, classes in ((12, 2), (40, 2), (150, 2), (40, 6)):
        Z = RANDOM.normal(size=(100_000, width))
        scores = Z @ RANDOM.normal(size=(width, classes))
        y = (scores + RANDOM.normal(0, scores.std() / 3, scores.shape)).argmax(axis=1)
        X = Z * RANDOM.lognormal(0, 3, width) + RANDOM.normal(0, 100, width)
        peer = make_pipeline(StandardScaler(), linear_model.Perceptron(n_jobs=2))
        models = Perceptron(standardize=True), peer
        ours, theirs = race({k: partial(m.fit, X, y) for k, m in enumerate(models)}, 4, 30).values()
        row(f"100,000 × {width}", classes, duration(ours), f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if wanted("standardize"):
        raw_columns()
    if wanted("commands"):
        with tempfile.TemporaryDirectory() as scratch:
            commands(Path(scratch))
