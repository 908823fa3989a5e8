"""The figures of `train` and `evaluate`, beside scikit-learn's."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import rosenblatt
from rosenblatt.labels.classes import Classes
from rosenblatt.pipeline.ranking import Ranking
from rosenblatt.pipeline.scorecard import Scorecard


def table(rows, offset=-3.0, names=("no", "yes"), seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3)).round(1)
    is_second = X @ [1.5, -1, 0] + offset + random.logistic(size=rows) > 0
    return pl.DataFrame(X).with_columns(y=np.array(names)[is_second * 1])


@pytest.mark.parametrize(("offset", "positive"), [(-3, "yes"), (0.5, "yes"), (4, "no")])
def test_two_classes(offset, positive):
    model, test = rosenblatt.train(table(2000, offset)), table(3000, offset, seed=1)
    result, y = model.evaluate(test), test["y"].to_numpy()
    scores, answers = model.decision_function(test), model.predict(test)
    assert result.positive_class == model.report["positive_class"] == positive
    assert result.auc == pytest.approx(metrics.roc_auc_score(y, scores))
    assert result.average_precision == pytest.approx(
        metrics.average_precision_score(y == positive, scores if positive == "yes" else -scores)
    )
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, answers))
    assert result.log_loss == pytest.approx(metrics.log_loss(y, model.predict_proba(test)))
    for name in ("auc", "balanced_accuracy", "log_loss"):
        assert model.report[name] == pytest.approx(getattr(result, name), abs=0.04)


def test_several_classes(examples):
    iris = pl.read_csv(examples / "iris.csv").select("sepal_width", "species")[20:]
    model, y = rosenblatt.train(iris), iris["species"].to_numpy()
    result, answers = model.evaluate(iris), model.predict(iris)
    expected = metrics.precision_recall_fscore_support(y, answers, zero_division=np.nan)
    np.testing.assert_allclose([result.precision, result.recall], expected[:2])
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, answers))
    assert result.log_loss == pytest.approx(metrics.log_loss(y, model.predict_proba(iris)))
    assert result.auc is None
    assert model.report["balanced_accuracy"] == pytest.approx(np.mean(model.report["recall"]))


def test_one_class_alone_has_no_ranking():
    data = table(500)
    result = rosenblatt.train(data).evaluate(data.filter(y="no"))
    assert result.auc is result.average_precision is None
    json.dumps(result.as_dict(), allow_nan=False)


def test_weighted_parts_add_up():
    random, classes = np.random.default_rng(0), Classes(np.arange(2))
    y, weights = random.integers(2, size=900), random.integers(4, size=900)
    scores = (y + random.normal(size=900) - 0.5).round(1)[:, None]
    answers, whole = (scores[:, 0] > 0) * 1, Scorecard(classes)
    for rows in np.array_split(np.arange(900), 4):
        (part := Scorecard(classes)).add(y[rows], answers[rows], scores[rows], None, weights[rows])
        whole.merge(part)
    for figure, peer, given in [
        (whole.accuracy, metrics.accuracy_score, answers),
        (whole.precision[1], metrics.precision_score, answers),
        (whole.levels(1).auc(), metrics.roc_auc_score, scores),
        (whole.levels(1).average_precision(), metrics.average_precision_score, scores),
    ]:
        assert figure == pytest.approx(peer(y, given, sample_weight=weights))


def test_a_ranking_of_many_rows_stays_small_and_close():
    random, ranking = np.random.default_rng(0), Ranking()
    y = random.random(700_000) < 0.01
    scores = y + random.normal(size=len(y)) - 1000
    ranking.add(scores, y, np.ones(len(y)))
    levels = ranking.levels()
    assert len(levels.scores) <= 2**17
    assert levels.auc() == pytest.approx(metrics.roc_auc_score(y, scores), abs=1e-5)
    expected = metrics.average_precision_score(y, scores)
    assert levels.average_precision() == pytest.approx(expected, abs=1e-4)


def test_reports_lead_with_a_rare_class(command, tmp_path):
    table(2000).write_csv(rare := tmp_path / "rare.csv")
    table(2000, 0).write_csv(even := tmp_path / "even.csv")
    for arguments in (("train", rare, "-o", tmp_path / "m"), ("evaluate", tmp_path / "m", rare)):
        shown = command(*arguments).stdout
        assert shown.index("Rare class   yes") < shown.rindex("AUC") < shown.index("Accuracy")
    shown = command("train", even).stdout
    assert shown.index("Accuracy") < shown.index("Recall") < shown.index("AUC")
    assert not {"Rare", "limit", "better"} & set(shown[shown.index("Epochs") :].split())


def test_a_model_that_learned_nothing_says_so(command, tmp_path):
    table(600, 0).select("column_2", "y").write_csv(path := tmp_path / "noise.csv")
    shown = command("train", path).stdout
    assert "no better than the baseline" in shown
    assert "ranks" not in shown
