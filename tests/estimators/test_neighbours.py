"""Living beside pyarrow, xarray, Dask and thread limits."""

import threading

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from threadpoolctl import threadpool_limits

import rosenblatt.dask
from rosenblatt import Perceptron

X = np.random.default_rng(0).normal(size=(400, 2))
Y = X[:, 0] > 0


def test_an_arrow_tables_columns_are_checked_by_name():
    table = pa.table({"a": X[:, 0], "b": X[:, 1]})
    model = Perceptron().fit(table, Y)
    assert (model.feature_names_in_.tolist(), model.score(table, Y)) == (["a", "b"], 1)
    with pytest.raises(ValueError, match=r"order|columns"):
        model.predict(table.select(["b", "a"]))


def test_an_xarray_is_an_array():
    model = Perceptron().fit(xr.DataArray(X), Y)
    for rows in (xr.DataArray(X), xr.DataArray(X).chunk(100)):
        assert (model.predict(rows).tolist(), model.score(rows, Y)) == (Y.tolist(), 1)


def test_a_lazy_answer_is_that_of_the_model_when_it_was_asked():
    model = Perceptron().fit(X, Y)
    answers = [model.predict(rows) for rows in (da.from_array(X, 100), dd.from_array(X, 100))]
    model.partial_fit(np.tile(X, (9, 1)), np.tile(~Y, 9)).fit(X, ~Y)
    assert [answer.compute().tolist() for answer in answers] == [Y.tolist()] * 2


def test_a_dask_fit_reads_only_the_columns_that_it_uses():
    asked = []

    def read(number, columns=None):
        asked.append(columns)
        frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "unused": 0.0, "y": Y})[number::2]
        return frame[columns or frame.columns]

    frame = dd.from_map(read, [0, 1], meta=read(0)[:0])
    asked.clear()
    model = rosenblatt.dask.fit(Perceptron(), frame[["a", "b"]], frame["y"])
    assert asked
    assert all(columns and "unused" not in columns for columns in asked)
    assert model.score(pd.DataFrame(X, columns=["a", "b"]), Y) == 1


def test_thread_limits_are_respected(monkeypatch):
    model, rows, started = Perceptron().fit(X, Y), np.tile(X, (10_000, 1)), []
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: started.append(start(self)))
    with threadpool_limits(1):
        model.predict(rows)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    model.predict(rows)
    assert not started
    model.set_params(n_jobs=2).predict(rows)
    assert started
