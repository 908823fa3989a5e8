"""Saved files of every version keep their answers, and training keeps its released weights."""

import json
from pathlib import Path

import numpy as np
import pytest
from released.record import NEWER_PATHS, PATHS, as_lists, readable

import rosenblatt
from rosenblatt.files.model_file import FORMAT_VERSION, read_model

HERE = Path(__file__).parent


def check_answers(model, answers, folder):
    rows = readable(answers["rows"], folder)
    assert as_lists(model.predict(rows)) == answers["labels"]
    if "scores" in answers:
        np.testing.assert_allclose(model.decision_function(rows), answers["scores"], 1e-5, 1e-4)
    if "probabilities" in answers:
        np.testing.assert_allclose(model.predict_proba(rows), answers["probabilities"], atol=1e-5)


def test_every_version_has_a_file_of_every_kind():
    for version in range(1, FORMAT_VERSION + 1):
        saved = {path.stem for path in HERE.glob(f"version-{version}/*.model")}
        assert saved >= {
            *PATHS,
            "train-cluster",
            "checkpoint",
            *(NEWER_PATHS if version > 1 else ()),
        }


@pytest.mark.parametrize(
    "path",
    sorted(HERE.glob("version-*/*.model")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_saved_files_keep_their_answers_even_if_saved_again(path, tmp_path):
    answers = json.loads(path.with_suffix(".json").read_text())
    check_answers(model := rosenblatt.load(path), answers, tmp_path)
    model.save(tmp_path / "again")
    check_answers(rosenblatt.load(tmp_path / "again"), answers, tmp_path)


@pytest.mark.parametrize("name", ["table", "estimator", "train", "stream"])
def test_a_first_version_file_goes_on_learning(name):
    path = HERE / "version-1" / f"{name}.model"
    model, answers = rosenblatt.load(path), json.loads(path.with_suffix(".json").read_text())
    model.partial_fit(answers["rows"], answers["labels"][::-1])
    assert not np.allclose(model.decision_function(answers["rows"]), answers["scores"])


def test_a_first_version_file_takes_a_correction():
    path = HERE / "version-1" / "table.model"
    model, answers = rosenblatt.load(path), json.loads(path.with_suffix(".json").read_text())
    row = {name: cells[0] for name, cells in answers["rows"].items()}
    assert model.predict_one(row) == answers["labels"][0]
    other = next(label for label in model.classes_ if label != answers["labels"][0])
    resumed = rosenblatt.train([row | {model.layout.label: other}], resume=model)
    for _ in range(10):
        model.learn_one(row, other)
    assert model.predict_one(row) == resumed.predict_one(row) == other


@pytest.mark.parametrize("name", PATHS)
def test_training_gives_the_released_weights_bit_for_bit(name, tmp_path):
    PATHS[name](tmp_path)[0].save(tmp_path / "model")
    _, now = read_model(tmp_path / "model")
    _, released = read_model(HERE / "version-1" / f"{name}.model")
    weights = [key for key in released if key.startswith("learner/")]
    assert weights
    for key in weights:
        np.testing.assert_array_equal(now[key], released[key], key)
