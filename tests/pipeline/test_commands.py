"""The commands, as new processes."""

import csv
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rosenblatt


@pytest.fixture
def iris(examples, tmp_path):
    """A copy of the iris table, and a model of it."""
    table, model = tmp_path / "iris.csv", tmp_path / "iris.model"
    table.write_bytes((examples / "iris.csv").read_bytes())
    rosenblatt.train(table).save(model)
    return table, model


def test_train_evaluate_inspect_export(command, iris, tmp_path):
    table, model = iris
    trained = command("train", table, "--test", table, "--epochs", 7, "-o", model, "--json")
    report = json.loads(trained.stdout)
    assert (report["rows"], report["test_rows"], report["epochs"]) == (150, 150, 7)
    assert report["accuracy"] > 0.85
    assert report["baseline"] == pytest.approx(1 / 3)
    result = json.loads(command("evaluate", model, table, "--json").stdout)
    assert result["accuracy"] == report["test_accuracy"] == np.trace(result["confusion"]) / 150
    shown = command("inspect", model).stdout
    assert "held-out rows" in shown
    assert "petal_length" in shown.split("speak for setosa")[1].split("speak")[0]
    assert "double [rows, 4]" in command("export", model, "-o", tmp_path / "iris.onnx").stdout
    resumed = command("train", table, "--resume", model, "-o", model, "--epochs", 3)
    assert resumed.returncode == 0
    assert rosenblatt.load(model).learner.rows_seen == 1500


def test_predict(command, iris, tmp_path):
    table, model = iris
    loaded, options = rosenblatt.load(model), ("--scores", "--probabilities")
    printed = command("predict", model, "-", *options, input=table.read_text()).stdout
    command("predict", model, table, *options, "-o", tmp_path / "out.parquet")
    for frame in (pl.read_csv(io.StringIO(printed)), pl.read_parquet(tmp_path / "out.parquet")):
        assert frame["prediction"].to_list() == loaded.predict(table).tolist()
        assert frame.columns[1::3] == ["score_setosa", "probability_setosa"]
        np.testing.assert_allclose(frame[:, 1:4], loaded.decision_function(table), rtol=1e-6)
        np.testing.assert_allclose(frame[:, 4:], loaded.predict_proba(table))


def test_train_imports_no_scikit_learn(iris):
    arguments = [sys.executable, "-X", "importtime", "-m", "rosenblatt", "train", iris[0]]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "polars" in imports
    assert "sklearn" not in imports


def test_users_text_stays_text(command, tmp_path):
    labels = ["=1+1", "-1", "@x", "[red]\x1b[2Jb"]
    table = pl.DataFrame({"kind": list("abcd"), "y": labels})
    table.write_csv(tmp_path / "rows.csv")
    model = tmp_path / "model"
    rosenblatt.train(table).save(model)
    printed = command("predict", model, tmp_path / "rows.csv").stdout
    assert [row[0] for row in csv.reader(io.StringIO(printed))][1:4] == ["'=1+1", "-1", "'@x"]
    shown = command("evaluate", model, tmp_path / "rows.csv").stdout
    assert r"[red]\x1b[2Jb" in shown
    assert "\x1b" not in shown


def test_no_output_replaces_an_input(command, iris):
    table, model = iris
    before = table.read_bytes(), model.read_bytes()
    for arguments in (
        ("train", table.with_name("*.csv"), "-o", table),
        ("predict", model, table, "-o", model),
        ("export", model, "-o", model),
    ):
        assert "also an input" in command(*arguments).stderr
    with table.open() as redirected:
        assert "also an input" in command("train", "-", "-o", table, stdin=redirected).stderr
    assert (table.read_bytes(), model.read_bytes()) == before


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_bad_row_leaves_the_old_output(command, iris, tmp_path, name):
    table, model = iris
    table.write_text(table.read_text() + "1,2,oops,4,setosa\n")
    (tmp_path / name).write_text("old")
    result = command("predict", model, table, "-o", tmp_path / name)
    assert result.returncode == 1
    assert "line 152" in result.stderr
    assert (tmp_path / name).read_text() == "old"


@pytest.mark.parametrize("named", [False, True])
def test_an_estimators_file(command, iris, named):
    table, model = iris
    frame = pd.read_csv(table)
    X = frame.iloc[:, :4] if named else frame.iloc[:, :4].to_numpy()
    estimator = rosenblatt.Perceptron().fit(X, frame["species"])
    estimator.save(model)
    frame[frame.columns[:: -1 if named else 1]].to_csv(table, index=False)
    result = json.loads(command("evaluate", model, table, "--json").stdout)
    assert result["accuracy"] == estimator.score(X, frame["species"])
    rows = frame.iloc[:, :4].to_csv(index=False, header=False)
    predicted = command("predict", model, "-", input=rows).stdout.split()[1:]
    assert predicted == estimator.predict(X).tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="limits memory with setrlimit")
def test_huge_indices_under_a_memory_cap(command, tmp_path):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))

    path, model = tmp_path / "wide.svm", tmp_path / "model"
    path.write_text("1 3000000000:1\n")
    assert "line 1" in command("train", path, preexec_fn=cap).stderr
    path.write_text("".join(f"{label} {2**26 - label}:1\n" for label in range(100)) * 3)
    report = json.loads(command("train", path, "-o", model, "--json", preexec_fn=cap).stdout)
    assert report["accuracy"] == 1
    assert model.stat().st_size < 100_000


def test_an_estimators_errors_name_standard_input(command, tmp_path):
    rosenblatt.Perceptron().fit([[0, 0], [1, 1]], [0, 1]).save(tmp_path / "model")
    result = command("predict", tmp_path / "model", "-", input="0,0\n1,1\n1,?\n")
    assert "Error: standard input, line 3, column 'column 2'" in result.stderr


def test_predictions_in_a_tsv_file_have_tabs(command, iris, tmp_path):
    command("predict", iris[1], iris[0], "--scores", "-o", tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text().startswith("prediction\tscore_setosa\t")
