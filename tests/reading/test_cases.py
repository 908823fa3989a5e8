"""Small files that invite a wrong reading, through `train`, `predict`, `trace` and `check`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

import rosenblatt
from rosenblatt.errors import InputError
from rosenblatt.files.labelled import read_labelled
from rosenblatt.files.reading import ReadOptions, limits
from rosenblatt.pipeline.model import Model

CASES = Path(__file__).parent / "cases"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def train(name, *arguments, **options):
    return rosenblatt.train(CASES / name, *arguments, **options)


@pytest.mark.parametrize(
    ("name", "rows", "classes", "features"),
    [
        ("pandas_header_index.csv", 200, [0, 1], 2),
        ("pandas_header_target0.csv", 200, [0, 1], 2),
        ("r_rownames.csv", 200, [0, 1], 2),
        ("points.arff", 200, ["no", "yes"], 2),
        ("vector_cell.csv", 200, [0, 1], 3),
        ("doubled_tabs.txt", 7, [0, 1], 2),
        ("orange_discrete.tab", 30, ["no", "yes"], 4),
        ("fasttext_space.txt", 120, ["neg", "pos"], None),
        ("fasttext_comma.txt", 120, ["neg", "pos"], None),
        ("label_space_text.txt", 120, [0, 1], None),
        ("reviews.jsonl", 120, [0, 1], None),
    ],
)
def test_train_and_check_read_the_same_rows(name, rows, classes, features):
    model, whole = train(name, estimator="perceptron"), read_labelled(CASES / name)
    assert len(model.predict(CASES / name)) == model.report["rows"] == len(whole) == rows
    assert model.classes_.tolist() == sorted(set(whole.y.tolist())) == classes
    assert features is None or model.features.width == whole.X.shape[1] == features
    assert model.score(CASES / name) > 0.9


@pytest.mark.parametrize("name", ["split_with_index.csv", "counter_200_noise.csv"])
def test_row_numbers_make_nothing_of_noise(name):
    assert train(name).score(CASES / name) < 0.75
    whole = read_labelled(CASES / name)
    assert not rosenblatt.separability(whole.X, whole.y).separable


def test_xor_with_a_counter(command):
    whole = read_labelled(CASES / "counter_named.csv")
    assert whole.feature_names == ["x1", "x2"]
    assert "counts the rows" in command("check", CASES / "counter_headerless.csv").stderr
    with pytest.warns(UserWarning, match="'column 1' counts the rows"):
        train("counter_headerless.csv")


@pytest.mark.parametrize("name", ["fullwidth_commas.csv", "tuples_comma.txt"])
def test_the_textbook_example_takes_seven_updates(command, name):
    assert "7 updates" in command("trace", CASES / name).stdout


def test_points_in_brackets():
    assert read_labelled(CASES / "tuples_tab.txt").X.tolist() == [[1, 5], [3, 5], [2, 0]]


@pytest.mark.parametrize(
    ("name", "label", "message"),
    [
        ("label_first_named.csv", None, "--label 'label' or --label 'smoker'"),
        ("onehot_labels.csv", None, "'is_cat', 'is_dog', 'is_bird' are one label"),
        ("numeric.vw", 1, "Vowpal Wabbit"),
        ("named_features.svm", 1, "name:value"),
    ],
)
def test_train_stops_to_ask(name, label, message):
    with pytest.raises(InputError, match=message):
        train(name, label)


def test_an_id_column_is_no_feature_of_a_model_without_names():
    model, test = train("nohead_train.csv"), pd.read_csv(CASES / "nohead_test_id.csv")
    expected = model.predict(test[["a", "b"]].to_numpy())
    assert model.predict(CASES / "nohead_test_id.csv").tolist() == expected.tolist()


def test_seven_lines_get_seven_predictions(file):
    pairs = pd.read_json(CASES / "reviews.jsonl", lines=True)
    model = rosenblatt.train(file(pairs.to_csv(header=False, index=False)))
    lines = (CASES / "seven_texts.txt").read_text().splitlines()
    expected = model.predict({"column 1": lines})
    assert model.predict(CASES / "seven_texts.txt").tolist() == expected.tolist()
    assert len(expected) == 7


@pytest.mark.parametrize("header", [True, False])
def test_several_labels_train_a_layer(file, tmp_path, command, header):
    X = np.random.default_rng(0).normal(size=(300, 2)).round(2)
    on = X > 0
    table = pd.DataFrame({"p": on[:, 0] * 2 - 1, "a": X[:, 0], "b": X[:, 1]})
    path = file(table.assign(q=np.where(on[:, 1], "yes", "no")).to_csv(index=False, header=header))
    result = command("train", path, "--label", 1, "--label", 4, "-o", tmp_path / "model")
    assert result.returncode == 0, result.stderr
    model = rosenblatt.load(tmp_path / "model")
    assert model.classes_.tolist() == (["p", "q"] if header else ["column 1", "column 4"])
    assert model.score(path) == pytest.approx((model.predict(X) == on).mean())
    assert model.partial_fit(path).score(path) > 0.95


def test_a_layer_takes_any_two_values_but_no_third():
    table = {"x": [1.5, 2.5, 8.5, 9.5], "size": ["big", "big", "tiny", "tiny"], "k": [2, 4, 2, 4]}
    model = rosenblatt.train(table, ["size", "k"])
    assert model.classes_.tolist() == ["k=4", "size=tiny"]
    with pytest.raises(InputError, match="row 2, column 'k': the label '3' is neither '2' nor '4'"):
        model.score(table | {"k": [2, 3, 2, 4]})
    with pytest.raises(InputError, match="column 'x': each of several labels needs two values"):
        rosenblatt.train(table, ["size", "x"])


def test_the_advice_on_one_hot_labels_works():
    assert train("onehot_labels.csv", ["is_cat", "is_dog", "is_bird"]).features.width == 2
    assert train("onehot_labels.csv", ignore=["is_cat", "is_dog"]).features.width == 2


@pytest.mark.parametrize("labels", [["3.10", "3.11", "3.9"], ["3.1", "3.10"]], ids=",".join)
def test_a_version_number_stays_as_written(file, labels):
    path = file("x,y\n" + "".join(f"{at * at}.5,{y}\n" for at, y in enumerate(labels)) * 20)
    assert rosenblatt.train(path).classes_.tolist() == labels
    assert read_labelled(path).y.tolist() == labels * 20


def test_long_ids_are_different_categories(file):
    path = file("user_id,y\n" + "1234567890123456781,a\n1234567890123456782,b\n" * 20)
    assert rosenblatt.train(path).score(path) == 1
    assert read_labelled(path).X[:2].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_for_an_estimators_model(tmp_path, first):
    X = np.random.default_rng(0).normal(size=(30, 4))
    fitted = rosenblatt.Perceptron().fit(X, X[:, 1] > 0)
    fitted.save(tmp_path / "model")
    model, path = Model.read(tmp_path / "model"), str(tmp_path / "rows.svm")

    def predictions(rows, **options):
        dump_svmlight_file(rows, np.ones(len(rows)), path, zero_based=not first)
        return model.predict(path, reading=ReadOptions(**options)).tolist()

    assert predictions(X) == fitted.predict(X).tolist()
    X[:, [0, 3]] = 0
    with pytest.raises(InputError, match="--first-index 0 or --first-index 1"):
        predictions(X)
    assert predictions(X, first_index=first) == fitted.predict(X).tolist()


@pytest.mark.parametrize(
    ("job", "row", "message"),
    [
        ("trace", "1 {}000:1\n", "more than 2,000,000 values"),
        ("trace", "text number {} here,a\n", "more than 2,000,000 values"),
        ("check", "1.5,{}.5\n", "label column"),
    ],
)
def test_a_file_far_past_a_limit_is_refused_before_its_end(command, file, job, row, message):
    rows = "".join(row.format(at % 5000) for at in range(5000))
    copies = 7 * limits.BLOCK_LINES // 5000
    assert message in command(job, file(rows * copies + "\0")).stderr
