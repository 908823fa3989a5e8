import string

import numpy as np
import pytest

from rosenblatt import InputError, load, train
from rosenblatt.files.reading import ReadOptions


def table(labels):
    return {"x": np.linspace(0.5, 1.5, len(labels)), "y": labels}


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["spam", "spam", "Spam", " SPAM ", "ham"], ["ham", "spam"]),
        (["1", "1.0", "+1", "-1", "10"], ["+1", "-1", "10"]),
        (["y", "y", "Y", "n"], ["n", "y"]),
        ([">50K", ">50K", ">50K.", "<=50K"], ["<=50K", ">50K"]),
    ],
)
def test_spellings_of_one_class_are_merged_aloud(labels, classes):
    with pytest.warns(UserWarning, match="taken as one class"):
        assert train(table(labels)).classes_.tolist() == classes
    assert len(train(table(labels), exact_labels=True).classes_) > len(classes)


@pytest.mark.parametrize(
    "labels",
    [
        [False, True],
        [2, 10],
        [0.5, 1.5],
        ["007", "7"],
        ["EU", "NA"],
        ["123456789012345678901234567890123", "123456789012345678901234567890124"],
        ["10000000000000000001", "10000000000000000002"],
    ],
)
def test_labels_come_back_as_they_were(labels):
    predicted = train(table(labels)).predict(table(labels)).tolist()
    assert predicted == labels
    assert list(map(type, predicted)) == list(map(type, labels))


def test_a_files_labels_are_numbers_if_they_all_look_so(tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n1,+1\n2,-1\n3,10.0\n")
    assert train(tmp_path / "rows.csv").classes_.tolist() == [-1, 1, 10]


def test_an_alphabet_keeps_its_cases():
    with pytest.warns(UserWarning, match="different classes"):
        model = train(table(list(string.ascii_letters) * 3), epochs=1)
    assert len(model.classes_) == 52


@pytest.mark.parametrize("blank", [None, "?", "NA"])
def test_rows_without_a_label_are_left_out_aloud(blank):
    rows = table(["0", "0", blank, "1", "1"])
    with pytest.warns(UserWarning, match="1 row has no label.*row 3"):
        model = train(rows)
    assert model.classes_.tolist() == ["0", "1"]
    with pytest.warns(UserWarning, match="no label"):
        result = model.evaluate(rows)
    assert (result.rows, result.accuracy) == (5, 1)


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).normal(size=120),
        np.random.default_rng(0).normal(160, 14, size=120).round() * 25,
        np.arange(120),
        [f"row{i}" for i in range(120)],
    ],
)
def test_a_label_that_is_no_class_gets_suggestions(values):
    with pytest.raises(InputError, match=r"'last' looks.*--label: 'kind' \(2 values\)"):
        train({"kind": ["a", "b"] * 60, "x": np.linspace(0, 1, 120), "last": values})


def test_too_few_or_too_many_classes():
    with pytest.raises(InputError, match="two classes"):
        train(table(["a", "a"]))
    with pytest.raises(InputError, match="No row"):
        train(table(["?", "?"]))
    with pytest.raises(InputError, match="limit is 10,000"):
        train(table(list(range(10_001)) * 3))


def test_test_labels_are_matched_or_named():
    model = train(table(["no", "no", "yes", "yes"]))
    assert model.evaluate(table(["No.", "no.", "YES.", "yes."])).accuracy == 1
    with pytest.raises(InputError, match=r"'0', '1'.*'no', 'yes'"):
        model.evaluate(table([0, 0, 1, 1]))
    with pytest.warns(UserWarning, match="'maybe'.*count as wrong"):
        assert model.evaluate(table(["no", "maybe", "yes", "yes"])).accuracy == 0.75
    with pytest.raises(InputError, match="'0'"):
        train(table([-1, 1, 1, 1])).evaluate(table([0, 1, 1, 1]))


def test_the_users_own_word_for_missing(tmp_path):
    days = ["2024-01-05", "never", "never", "2024-11-05", "2024-12-05"]
    rows = {"day": days, "y": ["early", "NA", "early", "late", "late"]}
    with pytest.warns(UserWarning, match="1 row has no label"):
        train(rows, reading=ReadOptions(missing=("never", "NA"))).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.classes_.tolist() == ["early", "late"]
    assert model.report["columns"][0] == {"name": "day", "role": "date", "missing": 1}
    with pytest.warns(UserWarning, match="1 row has no label"):
        assert model.evaluate(rows).accuracy == 1
    scores = model.decision_function(
        {"day": ["soon", "never"]}, reading=ReadOptions(missing="soon")
    )
    assert scores[0] == scores[1]
