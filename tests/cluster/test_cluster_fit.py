"""`rosenblatt.dask.fit` on worker processes."""

import os
import signal
import sys

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest

import rosenblatt.dask
from rosenblatt import InputError, Perceptron
from rosenblatt.dask import mixed_epochs

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # Workers can't import the tests.


def made(seed, rows=20_000, width=20):
    """Rows that a worker can make for itself, with a noisy linear truth."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, width))
    truth = np.random.default_rng(99).standard_normal((width, 3))
    return np.column_stack([X, (X @ truth + random.standard_normal((rows, 3))).argmax(1)])


def collection(count=6, rows=20_000):
    make = dask.delayed(lambda seed: made(seed, rows))  # A lambda is sent whole, not by its name.
    blocks = [make(seed) for seed in range(count)]
    table = da.concatenate([da.from_delayed(block, (rows, 21), float) for block in blocks])
    return table[:, :-1], table[:, -1].astype(int)


def fixed(**parameters):
    return Perceptron(max_iter=6, tol=None, **parameters)


@pytest.fixture(scope="module")
def expected():
    """The model from this process's threads, with no cluster."""
    return rosenblatt.dask.fit(fixed(), *collection())


def test_workers_give_the_model_of_no_cluster_and_keep_their_rows(client, expected):
    def received(dask_worker):
        return sum(transfer["total"] for transfer in dask_worker.transfer_incoming_log)

    X, y = client.persist(collection())
    distributed.wait([X, y])
    before = sum(client.run(received).values())
    model = rosenblatt.dask.fit(fixed(), X, y)
    moved = sum(client.run(received).values()) - before

    assert type(model) is Perceptron
    np.testing.assert_array_equal(model.coef_, expected.coef_)
    np.testing.assert_array_equal(model.mistakes_, expected.mistakes_)
    assert 0 < moved < X.nbytes  # In six epochs. Dask may move a partition to an idle worker.
    np.testing.assert_array_equal(X.blocks[2].compute(), made(2)[:, :-1])


def test_dealing_sorted_rows_is_the_same_on_workers(cluster):
    table = made(0, 30_000)
    table = table[table[:, -1].argsort()]
    X, y = da.from_array(table[:, :-1], (7_000, 8)), table[:, -1].astype(int)
    alone = rosenblatt.dask.fit(fixed(), X, y)
    with distributed.Client(cluster, set_as_default=False) as client:
        model = rosenblatt.dask.fit(fixed(), X, y, client=client)
    np.testing.assert_array_equal(model.coef_, alone.coef_)


def test_a_killed_worker_changes_nothing(client, expected, monkeypatch):
    victim = next(iter(client.run(os.getpid).values()))
    start_epoch, calls = mixed_epochs.start_epoch, []

    def start_and_kill(*arguments, **options):
        calls.append(start_epoch(*arguments, **options))
        if len(calls) == 4:
            os.kill(victim, signal.SIGKILL)
        return calls[-1]

    monkeypatch.setattr(mixed_epochs, "start_epoch", start_and_kill)
    model = rosenblatt.dask.fit(fixed(), *collection())
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()
    np.testing.assert_array_equal(model.coef_, expected.coef_)
    np.testing.assert_array_equal(model.intercept_, expected.intercept_)


def test_a_partition_that_cannot_be_computed_is_named(client):
    def load(number):
        if number == 2:
            raise OSError("the disk is gone")
        return np.ones((5, 2))

    X = da.concatenate([da.from_delayed(dask.delayed(load)(k), (5, 2), float) for k in range(4)])
    with pytest.raises(InputError, match=r"Partition 2 of X .*the disk is gone"):
        rosenblatt.dask.fit(Perceptron(), X, np.arange(20) % 2)


def test_a_nan_is_placed_and_the_estimator_stays_unfitted(client):
    table = made(0, 20_000)
    frame = pd.DataFrame(table[table[:, -1].argsort()]).add_prefix("c")
    frame.iloc[10_007, 3] = np.nan
    estimator = Perceptron()
    with pytest.raises(InputError, match=r"Partition 2 of X.*NaN in row 7, column 3 \('c3'\)"):
        rosenblatt.dask.fit(estimator, dd.from_pandas(frame, 4), "c20")
    assert not hasattr(estimator, "classes_")


def test_prediction_stays_on_the_workers(client, expected):
    X, y = collection(2, 1000)
    predicted = client.persist(rosenblatt.dask.predict(expected, X))
    assert len(distributed.futures_of(predicted)) == 2
    np.testing.assert_array_equal(predicted.compute(), expected.predict(X.compute()))
    accuracy = expected.score(X.compute(), y.compute())
    assert rosenblatt.dask.score(expected, X, y) == pytest.approx(accuracy)


def test_a_closed_client_is_named(cluster):
    with distributed.Client(cluster, set_as_default=False) as client:
        pass
    with pytest.raises(rosenblatt.dask.ClusterError, match="not connected"):
        rosenblatt.dask.fit(Perceptron(), *collection(2, 10), client=client)


def test_a_worker_without_the_package_is_named(client):
    def hide():
        sys.modules["hidden"], sys.modules["rosenblatt"] = sys.modules.get("rosenblatt"), None

    def show():
        del sys.modules["rosenblatt"]
        if package := sys.modules.pop("hidden"):
            sys.modules["rosenblatt"] = package

    worker = next(iter(client.nthreads()))
    client.run(hide, workers=[worker])
    try:
        with pytest.raises(rosenblatt.dask.ClusterError, match=f"{worker} needs rosenblatt"):
            rosenblatt.dask.fit(Perceptron(), *collection(2, 10))
    finally:
        client.run(show, workers=[worker])
