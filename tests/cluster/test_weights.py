"""Rare classes and weighted rows fare alike in memory, on disk and on a cluster."""

import polars as pl
import pytest
from decisions.test_rare_classes import weak

import rosenblatt
from rosenblatt.dask.file_training import train_on_cluster
from rosenblatt.pipeline import procedure


@pytest.mark.parametrize("balanced", [False, True])
def test_every_back_end_weighs_alike(cluster, monkeypatch, tmp_path, balanced):
    true, new = weak(12_000, -3, 0)[0], weak(20_000, -3, 1)[0]
    false = weak(6_000, -3, 2)[0].with_columns(y=1 - pl.col("y"), w=0.0)
    rows = pl.concat([true.with_columns(w=2.5), false]).sample(fraction=1, shuffle=True, seed=0)
    paths = [str(tmp_path / f"{part}.csv") for part in range(3)]
    for path, part in zip(paths, rows.iter_slices(6_000), strict=True):
        part.write_csv(path)
    choices = {"epochs": 12, "estimator": "perceptron", "balanced": balanced}
    expected = rosenblatt.train(true, **choices).evaluate(new)
    choices["weight"] = "w"
    models = [
        rosenblatt.train(paths, **choices),
        train_on_cluster(paths, scheduler=cluster.scheduler_address, **choices),
    ]
    monkeypatch.setattr(procedure, "SMALL_BYTES", 0)
    for model in [*models, rosenblatt.train(paths, **choices)]:
        result = model.evaluate(new)
        assert result.auc == pytest.approx(expected.auc, abs=0.01)
        assert result.log_loss == pytest.approx(expected.log_loss, rel=0.04)
        assert result.balanced_accuracy == pytest.approx(expected.balanced_accuracy, abs=0.015)
        assert model.report["auc"] == pytest.approx(expected.auc, abs=0.06)
