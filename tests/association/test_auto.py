"""`--estimator auto`, the default."""

import json

import numpy as np
import polars as pl
import pytest
from association.curved_data import staff

import rosenblatt
from rosenblatt import InputError, train
from rosenblatt.pipeline import procedure


def flat(rows, seed=0, signal=1.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 5))
    y = signal * X.sum(axis=1) + random.logistic(size=rows) > 0
    return {**dict(zip("abcde", X.T, strict=True)), "y": y}


@pytest.fixture(params=["memory", "disk"])
def either_way(request, monkeypatch):
    if request.param == "disk":
        monkeypatch.setattr(procedure, "SMALL_BYTES", 1000)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(("data", "estimator"), [(staff, "association"), (flat, "perceptron")])
def test_the_model_and_its_figure_are_those_of_the_better_estimator(data, estimator):
    table = data(4000)
    chosen, named = train(table), train(table, estimator=estimator)
    assert chosen.report["estimator"] == estimator
    assert chosen.report["accuracy"] == named.report["accuracy"]
    assert np.array_equal(chosen.predictor.coef, named.predictor.coef)
    np.testing.assert_allclose(chosen.predict_proba(table), named.predict_proba(table), atol=1e-6)
    assert "comparison" not in named.report
    assert train(table, holdout=False).report["estimator"] == estimator


def test_luck_is_seldom_taken_for_a_gain_and_is_not_reported():
    reports = [train(flat(100, seed, signal=0)).report for seed in range(20)]
    assert sum(report["estimator"] == "association" for report in reports) <= 3
    figures = [report["comparison"] for report in reports]
    linear, better = (
        np.mean([max(found[name]["accuracy"] for name in names) for found in figures])
        for names in (["perceptron"], ["perceptron", "association"])
    )
    assert np.mean([report["accuracy"] for report in reports]) < (linear + better) / 2


def test_a_rare_class_is_judged_by_its_ranking():
    """Neither model ever finds the class likelier than not, so their accuracies are alike."""
    table = flat(12_000)
    is_exposed = (table["a"] > 0) ^ (table["b"] > 0)
    table["y"] = np.random.default_rng(1).random(12_000) < np.where(is_exposed, 0.08, 0.002)
    report = train(table).report
    linear, units = (report["comparison"][name] for name in ("perceptron", "association"))
    assert units["accuracy"] <= linear["accuracy"]
    assert report["estimator"] == "association"
    assert report["auc"] > 0.7 > 0.6 > linear["auc"]


def test_nothing_is_compared_where_units_have_no_use(tmp_path):
    (tmp_path / "layer.svm").write_text("1,2 1:1\n2 2:1\n" * 20)
    (tmp_path / "wide.svm").write_text("".join(f"{k % 2} {k + 1}:1\n" for k in range(3000)))
    texts = {"note": ["one two three", "four five six"] * 20, "y": [0, 1] * 20}
    for data, options in [
        (tmp_path / "layer.svm", {}),
        (tmp_path / "wide.svm", {}),
        (texts, {"text": "note"}),
        (flat(9), {}),
        (staff(200), {"max_features": 100}),
    ]:
        report = train(data, **options).report
        assert (report["estimator"], "comparison" in report) == ("perceptron", False)


def test_epochs_and_margin_reach_both_models():
    model = train(staff(2000), epochs=3, margin=0)
    assert (model.report["estimator"], model.report["epochs"]) == ("association", 3)
    assert model.learner.rule.margin == 0


def test_a_resumed_model_keeps_its_kind():
    linear = train(staff(1000), estimator="perceptron")
    for options in ({}, {"estimator": "perceptron"}):
        assert train(staff(1000, 1), resume=linear, **options).report["estimator"] == "perceptron"
    with pytest.raises(InputError, match="drop --estimator"):
        train(staff(1000, 1), resume=linear, estimator="association")


def test_the_command_prints_both_figures(tmp_path, command):
    pl.DataFrame(staff(1000)).write_csv(tmp_path / "rows.csv")
    report = json.loads(command("train", "rows.csv", "--json", "-o", "model", cwd=tmp_path).stdout)
    assert rosenblatt.load(tmp_path / "model").report["comparison"] == report["comparison"]
    line = " ".join(command("inspect", tmp_path / "model").stdout.split())
    assert "association, which beat" in line
    for name in ("perceptron", "association"):
        assert f"{report['comparison'][name]['log_loss']:.3f}" in line
