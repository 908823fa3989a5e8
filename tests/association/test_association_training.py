"""`train` with association units, and all that a model can do afterwards."""

import operator
import re

import numpy as np
import onnxruntime
import polars as pl
import pytest
from association.curved_data import checkers, staff
from sklearn.datasets import dump_svmlight_file

import rosenblatt
from rosenblatt import InputError
from rosenblatt.pipeline import procedure
from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.onnx_export import to_onnx


def train(data, **options):
    return rosenblatt.train(data, estimator="association", **options)


@pytest.fixture(scope="module")
def model():
    return train(staff(6000))


def meets(rule, table):
    """Which rows a rule's own words describe."""
    holds = np.ones(len(table["age"]), bool)
    signs = {">": operator.gt, "≤": operator.le, "=": operator.eq, "≠": operator.ne}
    for condition in rule.split(" and ") if rule != "always" else ():
        name, sign, value = condition.strip("()").split(" ", 2)
        values = table[name]
        is_gone = values == "" if name == "team" else np.isnan(values)
        if sign == "is":
            holds &= is_gone != value.startswith("not")
        else:
            bound = value if name == "team" else float(value.removesuffix(" or missing"))
            holds &= signs[sign](values, bound) | (is_gone & value.endswith(" or missing"))
    return holds


def test_it_learns_and_is_calibrated(model):
    new = staff(3000, 1)
    assert model.report["estimator"] == "association"
    assert model.score(new) > 0.99
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(
        np.mean(new["leaves"] == "yes"), abs=0.01
    )


def test_a_unit_fires_for_just_the_rows_that_its_name_describes(model):
    new = staff(500, 2)
    with model.open(new) as rows:
        [columns] = [rows.matrix(batch).unit_columns() for batch in rows.batches()]
    for column in np.unique(columns)[::11].tolist():
        name = model.features.name(column)
        assert np.array_equal(meets(name, new), (columns == column).any(axis=1)), name


def test_the_rules_and_columns_shown_are_the_true_ones(model, tmp_path, command):
    [entry] = model.strongest_weights()
    weights = {item["feature"]: item["weight"] for item in entry["strongest"]}
    assert weights["age > 40 and hours ≤ 35"] > 0
    assert list(model.column_importances())[-1] == "noise"
    model.save(tmp_path / "model")
    shown = command("inspect", tmp_path / "model").stdout
    assert "age > 40 and hours ≤ 35" in shown
    assert re.search(r"matter most\n.*% +(age|hours)", shown)


def test_dates_are_named_as_dates():
    days = np.datetime64("2024-01-01") + np.random.default_rng(0).integers(90, size=2000)
    table = {"day": days.astype(str), "y": days.astype("M8[M]") == np.datetime64("2024-02")}
    names = [item["feature"] for item in train(table).strongest_weights()[0]["strongest"]]
    assert "day > 2024-01-31 and day ≤ 2024-02-29" in names


def test_no_category_is_saved_that_the_linear_model_drops(tmp_path):
    table = staff(1000)
    table["team"][:30], table["leaves"][:30] = "secret", "yes"
    with pytest.warns(UserWarning, match="limited to 8"):
        limited = train(table, max_features=8)
    assert not any(
        "secret" in limited.features.name(at) for at in range(0, limited.features.width, 256)
    )
    assert "secret" not in repr(limited.snapshot()[1]["features/categories"])


def test_text_beside_the_table():
    table, random = staff(6000), np.random.default_rng(0)
    is_urgent = random.random(6000) < 0.3
    words = random.integers(300, size=(6000, 8)).astype(str)
    table["note"] = [
        " ".join(f"w{word}" for word in row) + " urgent" * flag
        for row, flag in zip(words, is_urgent.tolist(), strict=True)
    ]
    table["leaves"][is_urgent] = "yes"
    model = train(table, label="leaves")
    assert model.report["accuracy"] > 0.98
    assert "note: urgent" in [item["feature"] for item in model.strongest_weights()[0]["strongest"]]
    assert "note" in list(model.column_importances())[:3]


def test_rows_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(procedure, "SMALL_BYTES", 1000)
    pl.DataFrame(staff(30_000)).sort("leaves").write_csv(tmp_path / "rows.csv")
    model = train(tmp_path / "rows.csv")
    assert model.report["measured_on"] == "held-out"
    assert model.score(staff(3000, 1)) > 0.99


def test_going_on_keeps_the_units_and_adds_what_is_new(model, tmp_path):
    model.save(tmp_path / "model")
    more = staff(3000, 3)
    more["team"][::10], more["leaves"] = (
        "gold",
        np.where(np.arange(3000) % 10, more["leaves"], "retires"),
    )
    resumed, fed = (
        rosenblatt.train(more, resume=tmp_path / "model"),
        rosenblatt.load(tmp_path / "model"),
    )
    assert np.array_equal(fed.decision_function(more), model.decision_function(more))
    assert resumed.report["estimator"] == "association"
    assert resumed.score(more) > 0.98
    assert fed.partial_fit(more).score(more) > 0.88
    for grown in (resumed, fed):
        assert grown.features.width == model.features.width + 1
        assert len(grown.strongest_weights()) == 3
        assert "team" in grown.column_importances()


def check_onnx(model, data, inputs):
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    labels, scores, *_ = session.run(None, inputs)
    assert labels.tolist() == model.predict(data).tolist()
    np.testing.assert_allclose(scores.squeeze(), model.decision_function(data), atol=1e-2)


def test_onnx_of_a_table(model):
    new = staff(1000, 4)
    new["team"][:9] = "unseen"
    kinds = {name: object if name == "team" else float for name in new if name != "leaves"}
    check_onnx(model, new, {name: new[name].astype(kind)[:, None] for name, kind in kinds.items()})


@pytest.mark.parametrize("columns", [4, 40])
def test_libsvm_and_its_onnx(tmp_path, columns):
    X, y = checkers(2000, 3, columns=columns)
    X = np.rint(X * 30) * ((X > 0.9) | (np.arange(columns) < 4))
    dump_svmlight_file(X, y, str(tmp_path / "rows.svm"), zero_based=False)
    model = train(tmp_path / "rows.svm")
    assert model.report["accuracy"] > 0.92
    assert re.search(r"feature 1 > (8|9|20|21)\b", str(model.strongest_weights()))
    check_onnx(model, X, {"X": X})


def test_refusals(tmp_path):
    with pytest.raises(InputError, match="these rows have none"):
        train({"note": ["one two three", "four five six"], "y": [0, 1]}, text="note")
    (tmp_path / "rows.svm").write_text("1,2 1:1\n2 2:1\n")
    with pytest.raises(InputError, match="one label a row"):
        train(tmp_path / "rows.svm")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("tested", lambda array: array + 9),
        ("tested", lambda array: array - 1),
        ("tested", lambda array: array[:, :4]),
        ("thresholds", lambda array: array[:16]),
        ("thresholds", lambda array: array * np.nan),
        ("firings", lambda array: -array),
        ("has_gaps", lambda array: array[:1]),
    ],
)
def test_damaged_units_are_refused(model, name, change):
    header, arrays = model.snapshot()
    arrays[f"features/{name}"] = change(arrays[f"features/{name}"])
    with pytest.raises(ValueError, match="fit their columns"):
        Model.restore(header, arrays)
