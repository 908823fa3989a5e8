"""Thresholds, kept columns, explanations, wrong rows and pictures."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from decisions.test_measures import table

import rosenblatt
from rosenblatt.errors import InputError
from rosenblatt.pipeline import wrong_rows


def saved(data, **choices):
    data.write_csv("data.csv")
    (model := rosenblatt.train("data.csv", **choices)).save("model")
    return model


def three_classes(rows=400):
    data = table(rows, 0)
    return data.with_columns(
        y=pl.when(pl.col("column_2") > 0.6).then(pl.lit("maybe")).otherwise("y")
    )


def layer(rows=400):
    data = table(rows, 0)
    return data.with_columns(y=(pl.col("y") == "yes") * 1, z=(pl.col("column_2") > 0.3) * 1)


@pytest.mark.parametrize(
    ("offset", "given", "found"), [(-3, "0.1", "yes"), (4, "0.1", "no"), (-3, "no=0.1", "no")]
)
def test_threshold(run, predicted, offset, given, found):
    saved(data := table(1500, offset))
    frame = predicted("model", "data.csv", "--threshold", given, "--probabilities")
    is_found = frame[f"probability_{found}"] >= 0.1
    assert ((frame["prediction"] == found) == is_found).all()
    result = json.loads(run("evaluate", "model", "data.csv", "--threshold", given, "--json"))
    assert (result["positive_class"], result["threshold"]) == (found, 0.1)
    recall = is_found.filter(data["y"] == found).mean()
    assert result["recall"][result["classes"].index(found)] == pytest.approx(recall)


def test_threshold_among_several_classes(predicted):
    model = saved(three_classes())
    frame = predicted("model", "data.csv", "--threshold", "no=0.9", "--probabilities")
    others = np.where(frame["probability_maybe"] >= frame["probability_yes"], "maybe", "yes")
    assert (frame["prediction"] == np.where(frame["probability_no"] >= 0.9, "no", others)).all()
    for given, message in [(0.2, "must name"), ("a=0.2", "classes are"), ("no=20", "0 to 1")]:
        with pytest.raises(InputError, match=message):
            model.evaluate("data.csv", threshold=given)
    with pytest.raises(InputError, match="no probabilities"):
        saved(table(100), holdout=False).evaluate("data.csv", threshold=0.2)


def test_threshold_of_a_layer(predicted):
    saved(layer(), label=["y", "z"])
    frame = predicted("model", "data.csv", "--threshold", 0.2, "--probabilities")
    has_y = frame["prediction"].str.contains("y").fill_null(False)
    assert (has_y == (frame["probability_y"] >= 0.2)).all()


def test_kept_columns_are_as_typed(run):
    saved(table(200, 0))
    Path("new.csv").write_text(
        "Id,column_0,column_1,column_2,=note\n"
        '007,9.50,-9,0,"a, b"\n1234567890123456789,-9.0e0,9,NA,=1+1\n'
    )
    options = "--keep", "id", "--keep", "column_0", "--keep", 4, "--keep", 5, "--as", "Sold"
    assert run("predict", "model", "new.csv", *options).splitlines() == [
        "Id,column_0,column_2,'=note,Sold",
        '007,9.50,0,"a, b",yes',
        "1234567890123456789,-9.0e0,NA,'=1+1,no",
    ]
    with pytest.raises(InputError, match="no column 'Name'"):
        run("predict", "model", "new.csv", "--keep", "Name")
    with pytest.raises(InputError, match="would be named 'Id'"):
        run("predict", "model", "new.csv", "--keep", "Id", "--as", "Id")


@pytest.mark.parametrize("estimator", ["perceptron", "pocket", "association"])
@pytest.mark.parametrize("make", [lambda: table(400, 0), three_classes])
def test_contributions_add_up_to_the_score(predicted, make, estimator):
    data = make().with_columns(kind=pl.when(pl.col("column_1") > 0).then(pl.lit("up")))
    model = saved(data, label="y", estimator=estimator)
    scores = model.decision_function(data)
    scores = scores.max(axis=1) if scores.ndim == 2 else scores
    frame = predicted("model", "data.csv", "--explain", 2)
    total = frame.select("^contribution.*$").sum_horizontal()
    np.testing.assert_allclose(total, scores, atol=1e-4 * np.abs(scores).max())
    assert (frame["contribution_1"].abs() >= frame["contribution_2"].abs()).all()
    for at in range(3):
        reasons = model.explain_one(data.drop("y").row(at, named=True))
        assert sum(reasons.values()) == pytest.approx(scores[at], rel=1e-4)
        assert [*reasons][:2] == [frame["reason_1"][at], frame["reason_2"][at]]


@pytest.mark.parametrize("estimator", ["perceptron", "association"])
def test_the_bias_is_an_average_row_s_score(estimator):
    kinds = np.random.default_rng(5).choice([*"abc"], 3000, p=[0.8, 0.1, 0.1])
    data = table(3000).with_columns(kind=kinds)
    model = rosenblatt.train(data, "y", estimator=estimator)
    reasons = model.explain_one({"column_0": 2, "column_1": 0, "column_2": 0, "kind": "a"})
    assert reasons["(bias)"] == pytest.approx(model.decision_function(data).mean(), rel=0.01)
    assert abs(reasons["kind = a"]) < next(iter(reasons.values())) / 10


def test_association_units_are_explained_by_rules_that_the_row_meets():
    X = np.random.default_rng(0).integers(0, 10, (2000, 4))
    data = pl.DataFrame(X, [*"abcd"]).with_columns(y=(X[:, 0] > 4) != (X[:, 1] > 4))
    model = rosenblatt.train(data, estimator="association")
    first, second, *_ = model.explain_one({"a": 8, "b": 1, "c": 5, "d": 2})
    assert {first[:5], second[:5]} == {"a > 4", "b ≤ 4"}
    assert "a" in model.explain_one({"a": None, "b": 1, "c": 5, "d": 2})


def test_reasons_are_the_greatest_products(predicted):
    X = table(300, 0).drop("y").to_numpy()
    estimator = rosenblatt.Perceptron().fit(X, table(300, 0)["y"])
    estimator.save("model")
    pl.DataFrame(X).write_csv("data.csv", include_header=False)
    frame, products = predicted("model", "data.csv", "--explain", 9), X * estimator.coef_
    best = np.abs(products).argmax(axis=1)
    assert frame["reason_1"].to_list() == [f"column {at + 1}" for at in best]
    np.testing.assert_allclose(frame["contribution_1"], products[np.arange(300), best], 1e-5)
    np.testing.assert_allclose(frame["contribution_rest"], estimator.intercept_[0], atol=1e-4)


def test_words_are_spelt_from_the_row_itself(predicted):
    texts = [f"the parcel was w{k} Très {'bad' if k % 2 else 'good'} today" for k in range(40)]
    saved(pl.DataFrame({"review": texts, "y": [k % 2 for k in range(40)]}), text="review")
    frame = predicted("model", "data.csv", "--explain", 20, "--keep", "review")
    for k, row in enumerate(frame.select("^reason.*$").rows()):
        words = [reason.removeprefix("review: ") for reason in row if reason]
        assert f"w{k}" in words  # Too rare for the model file to hold.
        assert all(word in texts[k].lower() for word in words)
    assert next(iter(rosenblatt.load("model").explain_one("So GOOD"))) == "review: good"


def test_a_kernel_model_has_no_explanation(run):
    saved(table(50, 0), estimator="kernel")
    with pytest.raises(InputError, match="no explanation"):
        run("predict", "model", "data.csv", "--explain", 1)


@pytest.mark.parametrize("holdout", [True, False])
def test_wrong_rows_come_most_confident_first(run, monkeypatch, holdout):
    monkeypatch.setattr(wrong_rows, "_SORTED_BYTES", 3000)
    model = saved(data := table(600, 0), holdout=holdout)
    data[:250].write_csv("a.csv")
    data[250:].write_csv("b.csv")
    run("evaluate", "model", "a.csv", "b.csv", "--errors", "wrong.csv")
    wrong = pl.read_csv("wrong.csv")
    rows = wrong["line"].to_numpy() - 2 + 250 * (wrong["file"] == "b.csv").to_numpy()
    assert sorted(rows) == np.flatnonzero(model.predict(data) != data["y"].to_numpy()).tolist()
    assert wrong.select("^column.*$", y="label").equals(data[rows])
    sureness = wrong["probability" if holdout else "lead"]
    assert sureness.is_sorted(descending=True)
    if holdout:
        np.testing.assert_allclose(sureness, model.predict_proba(data)[rows].max(axis=1))


def test_no_wrong_rows_leave_a_header(run, examples):
    rosenblatt.train(examples / "and.csv").save("model")
    run("evaluate", "model", examples / "and.csv", "--errors", "wrong.csv")
    assert Path("wrong.csv").read_text().splitlines() == ["line,label,prediction,lead,x1,x2"]


@pytest.mark.parametrize(
    ("make", "choices", "title"),
    [
        (lambda: table(900, names=("no", "$<a>\x07")), {}, "Calibration"),
        (lambda: table(90, 0), {"holdout": False}, "ROC"),
        (three_classes, {}, "Confusion matrix"),
        (layer, {"label": ["y", "z"]}, "each label"),
    ],
)
def test_pictures(run, make, choices, title):
    saved(make(), **choices)
    run("evaluate", "model", "data.csv", "--plot", "plot.svg", "--errors", "wrong.parquet")
    ElementTree.parse("plot.svg")
    assert title in Path("plot.svg").read_text()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_a_full_disk_is_a_clear_error(run, name):
    saved(table(20_000), epochs=1)
    Path(name).symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left"):
        run("predict", "model", "data.csv", "--scores", "-o", name)
