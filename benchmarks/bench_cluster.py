"""Training on a LocalCluster of one-thread worker processes: speed, accuracy and traffic."""

import time
import warnings
from contextlib import contextmanager

import dask
import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster, wait
from scipy import sparse
from sklearn import linear_model

import rosenblatt.dask
from benchmarks import workloads
from benchmarks.harness import duration, heading, race, row, wanted
from rosenblatt import Perceptron

EPOCHS, PARTITIONS = 10, 16
SPEED = {
    "speed: dense 4,000,000 × 100, 2 classes": (4_000_000, 100, 2, False),
    "speed: dense 1,600,000 × 100, 10 classes": (1_600_000, 100, 10, False),
    "speed: sparse 1,600,000 × 65,536, 2 classes": (1_600_000, 1 << 16, 2, True),
    "speed: large 1,280,000 × 500, 40 classes": (1_280_000, 500, 40, False),
}
MOST_PEER_CLASSES = 10  # Beyond this the peer takes many minutes.


@contextmanager
def cluster_of(workers):
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=40,
    )
    with cluster, Client(cluster) as client:
        yield client


def features(seed, rows, width, is_sparse):
    if is_sparse:
        return workloads.text_like(rows, width, dtype=np.float32, words=40, seed=seed)[0]
    return np.random.default_rng(seed).standard_normal((rows, width), np.float32)


def labels(X, classes):
    """Every partition has the same truth, since each draws it first from the same seed."""
    return workloads.noisy_labels(X, classes, np.random.default_rng(0))


def on_workers(client, rows, width, classes, is_sparse, partitions=PARTITIONS):
    size, workers = rows // partitions, list(client.nthreads())
    meta = (sparse.csr_matrix if is_sparse else np.empty)((0, 0), dtype=np.float32)
    X, y = [], []
    for number in range(partitions):
        worker = workers[number % len(workers)]
        block = client.submit(features, number + 1, size, width, is_sparse, workers=worker)
        X.append(da.from_delayed(block, (size, width), meta=meta))
        y.append(da.from_delayed(client.submit(labels, block, classes), (size,), np.int64))
    X, y = dask.persist(da.concatenate(X), da.concatenate(y))
    wait([X, y])
    return X, y


def ours(X, y, epochs=EPOCHS, **options):
    return rosenblatt.dask.fit(Perceptron(max_iter=epochs, tol=None), X, y, **options)


def incremental(X, y, classes):
    from dask_ml.wrappers import Incremental

    model = Incremental(linear_model.Perceptron(), scoring="accuracy", random_state=0)
    for _ in range(EPOCHS):
        model.partial_fit(X, y, classes=np.arange(classes))


def speed(title, shape):
    times = {}
    for workers in (1, 2):
        with cluster_of(workers) as client:
            X, y = on_workers(client, *shape)
            ours(X, y, 1)
            times |= race({workers: lambda X=X, y=y: ours(X, y)}, seconds=6)
            if workers == 2 and shape[2] <= MOST_PEER_CLASSES:
                client.run(exec, "import dask_ml.wrappers")
                times |= race({"peer": lambda X=X, y=y: incremental(X, y, shape[2])})
    cells = [duration(times[name]) if name in times else "not run" for name in (1, 2, "peer")]
    cells += [f"{times[name] / times[2]:.2f}×" if name in times else "" for name in (1, "peer")]
    row(title.removeprefix("speed: "), *cells)


def accuracy():
    """The model doesn't depend on the workers, so this needs no cluster."""
    title = "Test accuracy (epochs to the default stop)"
    counts = [f"{count} partitions" for count in (2, 16, 128)]
    heading(title, "Data", "One machine", *counts, "128, sorted by label", "128, `branches=128`")
    for name, (X, y) in {
        "dense 1,000,000 × 50, 2 classes": workloads.dense(1_100_000, 50, 2, np.float32),
        "dense 300,000 × 100, 10 classes": workloads.dense(400_000, 100, 10, np.float32),
        "sparse 300,000 × 65,536": workloads.text_like(400_000, 1 << 16, words=40),
    }.items():
        test, X, y = (X[:100_000], y[:100_000]), X[100_000:], y[100_000:]

        def mixed(count, order=slice(None), X=X, y=y, **options):
            blocks = da.from_array(X[order], (-(-len(y) // count), -1), name=False, asarray=False)
            return rosenblatt.dask.fit(Perceptron(), blocks, y[order], **options)

        models = [Perceptron().fit(X, y), mixed(2), mixed(16), mixed(128)]
        models += [mixed(128, y.argsort()), mixed(128, branches=128)]
        row(name, *(f"{model.score(*test):.2%} ({model.n_iter_})" for model in models))


def traffic():
    """Six epochs less one, so that the start cancels out."""
    title = "An epoch over 1,024,000 × 100 (410 MB), 10 classes, with a branch for each partition"
    heading(title, "Partitions", "Time", "Between workers", "All loopback traffic")
    with cluster_of(2) as client:

        def readings():
            sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
            counters = psutil.net_io_counters(pernic=True)
            loopback = sum(each.bytes_sent for name, each in counters.items() if name[:2] == "lo")
            return np.array([time.perf_counter(), sum(sent.values()), loopback])

        for count in (2, 16, 128):
            X, y = on_workers(client, 1_024_000, 100, 10, False, count)
            marks = []
            for epochs in (1, 1, 6):
                ours(X, y, epochs, branches=count)
                marks.append(readings())
            seconds, *sizes = np.diff(marks, 2, axis=0)[0] / 5
            row(count, duration(seconds), *(f"{size / 1e3:,.0f} kB" for size in sizes))


def main():
    warnings.simplefilter("ignore")
    if chosen := {title: shape for title, shape in SPEED.items() if wanted(title)}:
        columns = "One worker", "Two workers", "dask-ml", "Over one worker", "Over dask-ml"
        heading(f"{EPOCHS} epochs over {PARTITIONS} float32 partitions", "Data", *columns)
    for title, shape in chosen.items():
        speed(title, shape)
    for measure in (accuracy, traffic):
        if wanted(measure.__name__):
            measure()


if __name__ == "__main__":
    main()
