"""`Perceptron.fit` beside its peers: five epochs on noisy data, validation included."""

import statistics
import tracemalloc
from functools import partial

import mantissa_perceptron
import mlpack
import numpy as np
from scipy import sparse
from sklearn import linear_model

from benchmarks import workloads
from benchmarks.harness import duration, heading, race, row, wanted
from rosenblatt import Perceptron

EPOCHS = 5


def fitting(kind, X, y, **settings):
    def run():
        model = kind(**{"max_iter": EPOCHS, "tol": None, "n_jobs": 2} | settings).fit(X, y)
        assert model.n_iter_ == EPOCHS

    return run


def reading(X):
    """Read X once an epoch, in order and on one core: no fit on one core can be faster."""
    parts = (X.data, X.indices) if sparse.issparse(X) else (X.ravel(),)
    return lambda: [part.view(np.int32).max() for part in parts for _ in range(EPOCHS)]


def contest(X, y, **others):
    """Times with two threads and with one, for scikit-learn, for reading X, and for `others`."""
    for mode in ("joint", "ovr"):  # Compiling isn't timed.
        Perceptron(max_iter=1, tol=None, multiclass=mode).fit(X, y)
    ours = {jobs: fitting(Perceptron, X, y, n_jobs=jobs) for jobs in (2, 1)}
    peer = fitting(linear_model.Perceptron, X, y)
    times = race({**ours, "peer": peer, "read": reading(X), **others}, seconds=2.5)
    cells = duration(times[2]), duration(times[1]), f"{times['read'] / times[2]:.0%}"
    return times, (*cells, f"{times['peer'] / times[2]:.1f}×")


COLUMNS = "2 threads", "1 thread", "of read speed", "scikit-learn"


def dense_binary():
    heading("Dense, two classes, 120 MB", "features", "type", *COLUMNS, "mantissa")
    ratios = []
    for dtype in (np.float32, np.float64):
        for features in (20, 50, 200, 800):
            X, y = workloads.dense_megabytes(120, features, dtype=dtype)
            mantissa = partial(mantissa_perceptron.Perceptron(epochs=EPOCHS).fit, X, y)
            times, cells = contest(X, y, mantissa=mantissa)
            ratios.append(times["peer"] / times[2])
            row(features, X.dtype, *cells, f"{times['mantissa'] / times[2]:.1f}×")
    print(f"\nGeometric mean over scikit-learn: {statistics.geometric_mean(ratios):.1f}×")


def dense_classes():
    title = "Dense, many classes, float64"
    heading(title, "rows × features", "classes", *COLUMNS, "the same, `ovr`", "mlpack, unshuffled")
    for shape in [
        (300_000, 20, 10),
        (130_000, 100, 10),
        (20_000, 784, 10),
        (60_000, 20, 100),
        (30_000, 100, 100),
        (10_000, 784, 100),
    ]:
        X, y = workloads.dense(*shape)
        times, cells = contest(
            X,
            y,
            ovr=fitting(Perceptron, X, y, multiclass="ovr"),
            in_order=fitting(Perceptron, X, y, shuffle=False),
            mlpack=partial(mlpack.perceptron, training=X, labels=y, max_iterations=EPOCHS),
        )
        ratios = times["peer"] / times["ovr"], times["mlpack"] / times["in_order"]
        row(f"{shape[0]:,} × {shape[1]}", shape[2], *cells, *(f"{r:.1f}×" for r in ratios))


def sparse_text():
    title = "Sparse, 200,000 rows of about 65 entries"
    heading(title, "columns", "classes", "type", *COLUMNS, "the same, `ovr`")
    for power, classes, dtype in [
        (18, 2, np.float64),
        (20, 2, np.float64),
        (20, 2, np.float32),
        (18, 20, np.float64),
        (20, 20, np.float64),
    ]:
        X, y = workloads.text_like(200_000, 2**power, classes, dtype)
        others = {"ovr": fitting(Perceptron, X, y, multiclass="ovr")} if classes > 2 else {}
        times, cells = contest(X, y, **others)
        ovr = f"{times['peer'] / times['ovr']:.1f}×" if others else ""
        row(f"2^{power}", classes, X.dtype, *cells, ovr)


def memory():
    heading("Peak memory beyond the input", "data", "`coef_`", "peak", "bytes a row past 3 models")
    for title, (X, y) in {
        "dense 1,000,000 × 20": workloads.dense(1_000_000, 20),
        "sparse 200,000 × 2^18, 20 classes": workloads.text_like(200_000, 2**18, 20),
    }.items():
        Perceptron(max_iter=1, tol=None).fit(X, y)
        tracemalloc.start()
        model = Perceptron(max_iter=EPOCHS, tol=None).fit(X, y)
        peak, size = tracemalloc.get_traced_memory()[1], model.coef_.nbytes
        tracemalloc.stop()
        per_row = (peak - 3 * size) / X.shape[0]
        row(title, f"{size / 1e6:.1f} MB", f"{peak / 1e6:.1f} MB", f"{per_row:.0f}")


if __name__ == "__main__":
    for suite in (dense_binary, dense_classes, sparse_text, memory):
        if wanted(suite.__name__):
            suite()
