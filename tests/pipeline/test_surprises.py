"""Inputs that could be misread without a word."""

import numpy as np
import polars as pl
import pytest

from rosenblatt import InputError, train


def numbers(rows=200):
    X = np.random.default_rng(0).normal(size=(rows, 2))
    return pl.DataFrame(X, ["a", "b"]).with_columns(y=(X[:, 0] > 0).astype(int))


@pytest.mark.parametrize("name", ["zip", "Postcode", "postal_code", "ZipCode", "product code"])
def test_codes_are_categories(name):
    random = np.random.default_rng(0)
    codes = random.choice(random.integers(1000, 99999, 20), 300)
    table = {name: [f"{code:05d}" for code in codes], "unzip": codes // 7, "y": codes % 2}
    model = train(table)
    assert [column["role"] for column in model.report["columns"]] == ["category", "number", "label"]
    assert model.report["accuracy"] == 1


def test_a_lone_column_of_phrases_is_text():
    model = train({"note": ["a good film", "a bad film"] * 10, "y": ["up", "down"] * 10})
    assert model.predict({"note": ["good one", "so bad"]}).tolist() == ["up", "down"]
    with pytest.raises(InputError, match=r"Pass texts as \{'note': texts"):
        model.predict(["good one", "so bad"])


def test_another_unit_gets_a_warning(recwarn):
    rows = numbers().with_columns(b=pl.col("b") / 100 + 0.2)
    model = train(rows)
    model.predict(rows.with_columns(pl.col("a") * 3))
    assert not recwarn
    with pytest.warns(
        UserWarning, match=r"column 'b': most values are far.* those were near 0.[12]"
    ):
        model.predict(rows.with_columns(pl.col("b") * 100))


def test_continuing_refuses_continuous_labels():
    model, wrong = train(numbers()), numbers().with_columns(y="b")
    with pytest.raises(InputError, match="looks continuous"):
        model.partial_fit(wrong)
    with pytest.raises(InputError, match="looks continuous"):
        train(wrong, resume=model)
    assert len(model.partial_fit(wrong[:30], exact_labels=True).classes_) == 32


def test_continuing_with_renamed_labels_gets_a_warning():
    with pytest.warns(UserWarning, match=r"None of the labels '[56]', '[56]'"):
        train(numbers()).partial_fit(numbers().with_columns(pl.col("y") + 5))


def test_a_missing_label_among_exact_numbers_is_reported():
    table = {"x": range(21), "y": ["1", "1.0", "2", "2"] * 5 + ["NA"]}
    with pytest.warns(UserWarning, match="1 row has no label"):
        train(table, exact_labels=True)


def test_a_rare_class_gets_a_small_probability():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 5))
    y = np.where(np.arange(4000) < 8, 2, X[:, 0] + 2 * random.normal(size=4000) > 0)
    chances = train(pl.DataFrame(X).with_columns(y=y)).predict_proba(X)
    assert chances[:, 2].mean() < 3 * 8 / 4000


def test_reading_options_are_keywords(tmp_path):
    path = tmp_path / "table"
    path.write_text("x!y\n1!a\n2!a\nnever!a\n8!b\n9!b\n")
    model = train(path, separator="!", missing="never")
    assert model.report["columns"][0] == {"name": "x", "role": "number", "missing": 1}
    assert model.score({"x": [0, 10]}, ["a", "a"]) == 0.5


def test_labels_in_place_of_a_column_name():
    with pytest.raises(InputError, match="names a column"):
        train(numbers().drop("y"), numbers()["y"])


def test_a_frames_text_labels_stay_text():
    rows = numbers().with_columns(pl.col("y").cast(pl.String))
    model = train(rows)
    assert (model.predict(rows) == rows["y"].to_numpy()).mean() > 0.95
    assert model.partial_fit(rows[:1], ["2"]).classes_.tolist() == ["0", "1", "2"]


def test_words_among_dates_are_missing_dates():
    table = {"left": ["2024-01-05", "2024-11-05", *["never"] * 4], "y": [0, 1, 0, 1, 0, 1]}
    with pytest.warns(UserWarning, match="taken as missing: 'never'"):
        model = train(table)
    assert model.report["columns"][0] == {"name": "left", "role": "date", "missing": 4}
    with pytest.raises(InputError, match="row 2, column 'left': '2024-13-45' is not a date"):
        model.predict({"left": ["never", "2024-13-45"]})


def test_a_row_without_a_label_changes_nothing():
    rows = numbers()
    with pytest.warns(UserWarning, match="no label"):
        model = train(pl.concat([rows, rows[:1].with_columns(a=1.5, y=None)]))
    np.testing.assert_array_equal(
        model.decision_function(rows), train(rows).decision_function(rows)
    )
