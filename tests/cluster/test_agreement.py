"""`fit`, `train` on every back end, `trace` and `check` agree on labels and on features."""

import json

import numpy as np
import polars as pl
import pytest

import rosenblatt
from rosenblatt import InputError
from rosenblatt.dask.file_training import train_on_cluster
from rosenblatt.files.labelled import read_labelled
from rosenblatt.pipeline import procedure

CHOICES = {"epochs": 3, "estimator": "perceptron"}


def table(rows, labels):
    random = np.random.default_rng(0)
    words = random.choice(["the", "dog", "man", "bites", "a"], (rows, 6))
    return pl.DataFrame(
        {
            "id": np.arange(rows) * 7,
            "x": random.normal(size=rows).round(2),
            "zip": random.choice([1010, 2020], rows),
            "colour": random.choice(["red", "Red", "blue", ""], rows),
            "note": [" ".join(row) for row in words],
            "y": [labels[row % len(labels)] for row in range(rows)],
        }
    )


@pytest.fixture
def trainers(cluster, monkeypatch):
    def on_disk(path):
        with monkeypatch.context() as patch:
            patch.setattr(procedure, "SMALL_BYTES", 0)
            return rosenblatt.train(path, **CHOICES)

    return [
        lambda path: rosenblatt.train(path, **CHOICES),
        on_disk,
        lambda path: train_on_cluster([str(path)], scheduler=cluster.scheduler_address, **CHOICES),
    ]


def test_the_same_classes_and_features_everywhere(trainers, command, tmp_path):
    (frame := table(300, [0.5, 1.5, 2.5])).write_csv(path := tmp_path / "rows.csv")
    exact = read_labelled(path)
    expected = sorted(name.replace("=(empty)", " is empty") for name in exact.feature_names)
    assert len(expected) == 1 + 2 + 3 + 5 + 25
    for train in trainers:
        model = train(path)
        names = map(model.features.name, range(model.features.width))
        assert model.classes_.tolist() == [0.5, 1.5, 2.5]
        assert sorted(name.replace(" = ", "=") for name in names) == expected
    assert rosenblatt.Perceptron(max_iter=9, tol=None).fit(
        exact.X, frame["y"]
    ).classes_.tolist() == [0.5, 1.5, 2.5]
    checked = json.loads(command("check", path, "--json", "--positive", "1.5").stdout)
    assert checked["features"] == exact.feature_names
    traced = command("trace", path, "--positive", "1.5", "--max-updates", 2, "--table", "csv")
    assert "note: dog bites" in traced.stdout


def test_measurements_are_refused_everywhere(trainers, command, tmp_path):
    (frame := table(60, np.arange(60) / 7)).write_csv(path := tmp_path / "rows.csv")
    for train in trainers:
        with pytest.raises(InputError, match="continuous"):
            train(path)
    for call in (rosenblatt.Perceptron().fit, rosenblatt.separability, rosenblatt.trace):
        with pytest.raises(InputError, match="continuous"):
            call(frame[["x"]], frame["y"])
    for name in ("trace", "check"):
        assert "continuous" in command(name, path).stderr


def test_every_back_end_holds_out_the_same_rows(cluster, monkeypatch, tmp_path):
    frame = table(3000, ["a", "b"])
    for number in range(3):
        frame.slice(1000 * number, 1000).write_csv(tmp_path / f"part-{number}.csv")
    monkeypatch.setattr(procedure, "SMALL_BYTES", 0)
    pattern = str(tmp_path / "part-*.csv")
    local = rosenblatt.train(pattern, **CHOICES)
    remote = train_on_cluster([pattern], scheduler=cluster.scheduler_address, **CHOICES)
    assert 200 < local.report["measured_rows"] == remote.report["measured_rows"] < 400
    for one, other in zip(local.features.steps, remote.features.steps, strict=True):
        for name, array in one.snapshot()[1].items():
            if array.dtype.kind == "f":
                np.testing.assert_allclose(other.snapshot()[1][name], array, 1e-6, 1e-7)


def test_word_order_separates_for_check_as_for_train(command, tmp_path):
    pairs = [("the dog bites the man today", "ordinary"), ("the man bites the dog today", "news")]
    pl.DataFrame(pairs * 3, ["text", "kind"], orient="row").write_csv(path := tmp_path / "news.csv")
    assert rosenblatt.train(path).report["stop_reason"] == "converged"
    assert json.loads(command("check", path, "--json").stdout)["separable"]


def test_every_back_end_fits_all_the_rows_once_it_has_converged(cluster, monkeypatch, tmp_path):
    """On the OR gate with no margin, the average is still wrong when the last weights are right."""
    gate = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 1]}
    pl.DataFrame(gate).write_csv(path := tmp_path / "rows.csv")
    choices = {"margin": 0, "estimator": "perceptron"}
    models = [rosenblatt.train(path, **choices)]
    address = cluster.scheduler_address
    models.append(train_on_cluster([str(path)], scheduler=address, epochs=3, **choices))
    monkeypatch.setattr(procedure, "SMALL_BYTES", 0)
    for model in [*models, rosenblatt.train(path, **choices)]:
        assert (model.report["stop_reason"], model.score(path)) == ("converged", 1)
