"""The commands, on models of the pocket, voted and kernel estimators."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rosenblatt
from rosenblatt import InputError, KernelPerceptron, PocketPerceptron, VotedPerceptron


@pytest.fixture(scope="module")
def rings():
    points = np.random.default_rng(0).normal(size=(300, 2))
    table = pd.DataFrame(points, columns=["x", "y"])
    table["side"] = np.where(table.x > 0, "right", "left")
    table["ring"] = np.where(np.hypot(table.x, table.y) < 1.2, "inner", "outer")
    return table


@pytest.mark.parametrize(
    ("estimator", "label"), [("pocket", "side"), ("voted", "side"), ("kernel", "ring")]
)
def test_every_command(estimator, label, rings, command, tmp_path):
    rings.to_csv(data := tmp_path / "rings.csv", index=False)
    model, onnx = tmp_path / "model", tmp_path / "model.onnx"
    options = "--label", label, "--estimator", estimator, "-o", model, "--json"
    report = json.loads(command("train", data, *options).stdout)
    assert report["estimator"] == estimator
    assert report["accuracy"] > 0.93

    predicted = rosenblatt.load(model).predict(rings)
    assert command("predict", model, data).stdout.split()[-300:] == predicted.tolist()
    evaluation = json.loads(command("evaluate", model, data, "--json").stdout)
    assert evaluation["accuracy"] == np.mean(predicted == rings[label]) > 0.95
    assert estimator in command("inspect", model).stdout
    exported = command("export", model, "-o", onnx)
    assert onnx.exists() == (estimator == "pocket") != ("linear" in exported.stderr)
    with pytest.raises(InputError, match="can't be trained further"):
        rosenblatt.train(data, resume=model)


def test_the_kernel_options_reach_the_model(rings):
    def accuracy(**choices):
        return rosenblatt.train(rings, estimator="kernel", epochs=30, **choices).report["accuracy"]

    assert min(accuracy(), accuracy(kernel="poly", degree=2)) > 0.93
    assert max(accuracy(kernel="linear"), accuracy(kernel="poly", degree=1)) < 0.7
    assert accuracy(gamma=1e6) < 0.7


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"estimator": "forest"}, "'pocket', 'voted', 'kernel'"),
        ({"gamma": 1.0}, "only with --estimator kernel"),
        ({"estimator": "kernel", "degree": 2}, "only with --kernel poly"),
        ({"estimator": "kernel", "kernel": "linear", "gamma": 1.0}, "no --gamma"),
        ({"estimator": "kernel", "kernel": "poly", "degree": 100, "gamma": 1e9}, "overflow"),
    ],
)
def test_choices_that_cannot_apply_are_refused(rings, choices, message):
    with pytest.raises(InputError, match=message):
        rosenblatt.train(rings, **choices)


def test_several_labels_a_row_are_refused(tmp_path):
    (data := tmp_path / "tags.svm").write_text("1,2 1:1\n2 2:1\n1,3 1:1 2:1\n")
    with pytest.raises(InputError, match="one label a row"):
        rosenblatt.train(data, estimator="voted")


def test_an_estimators_file_predicts_without_scikit_learn(rings, tmp_path):
    X, expected = rings[["x", "y"]], []
    X.to_csv(tmp_path / "points.csv", index=False)
    for number, kind in enumerate([PocketPerceptron, VotedPerceptron, KernelPerceptron]):
        model = kind(max_iter=5).fit(X, rings.ring)
        model.save(tmp_path / f"model{number}")
        expected += model.predict(X).tolist()
    script = (
        "import sys; from rosenblatt.pipeline.model import Model\n"
        "for k in range(3): print(*Model.read(f'model{k}').predict('points.csv'))\n"
        "assert 'sklearn' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == expected
