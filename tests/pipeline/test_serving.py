"""One row at a time: the batch's answers, from threads, and after a fork."""

import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rosenblatt
from rosenblatt import InputError

WORDS = ["good", "bad", "Fine", "ＷＩＤＥ", "ΟΔΟΣ", "好吃", "café", "it's", "so", "very", "!"]


def records(seed, count, classes=3):
    random, rows = np.random.default_rng(seed), []
    for _ in range(count):
        kind = int(random.integers(classes))
        words = [
            *random.choice(WORDS, 5),
            f"k{kind}{random.integers(9)}",
            f"w{random.integers(999)}",
        ]
        rows.append(
            {
                "age": None if random.random() < 0.1 else random.normal(kind),
                "fare": float(random.lognormal(kind, 2)),
                "town": random.choice(["Oslo", "Rome", None, "abc"[kind]]),
                "day": f"{random.integers(1, 29)}/{1 + kind + random.integers(5)}/2024",
                "title": " ".join(random.permutation(words[:5])),
                "note": " ".join(words),
                "kind": "xyz"[kind],
            }
        )
    return rows


KINDS = {
    "text": (["note"], 3, "perceptron"),
    "binary text": (["note"], 2, "perceptron"),
    "numbers": (["age", "fare"], 3, "perceptron"),
    "mixed": (["age", "fare", "town", "day", "title", "note"], 3, "perceptron"),
    "units": (["age", "fare", "town", "day"], 3, "association"),
    "units on numbers": (["age", "fare"], 2, "association"),
    "kernel": (["age", "town"], 2, "kernel"),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")

    def load(name):
        columns, classes, estimator = KINDS[name]
        if not (folder / name).exists():
            table = pl.DataFrame(records(0, 300, classes))[[*columns, "kind"]]
            rosenblatt.train(table, estimator=estimator).save(folder / name)
        return rosenblatt.load(folder / name), records(1, 60, classes)

    return load


def assert_as_batch(model, rows):
    assert [model.predict_one(row) for row in rows] == model.predict(rows).tolist()
    chances = [model.predict_proba_one(row) for row in rows]
    assert list(chances[0]) == model.classes_.tolist()
    for row, found in zip(rows[:8], chances, strict=False):
        assert list(found.values()) == model.predict_proba([row])[0].tolist()
    np.testing.assert_allclose([[*c.values()] for c in chances], model.predict_proba(rows), 1e-4)


@pytest.mark.parametrize("name", KINDS)
def test_the_answers_are_those_of_a_batch(trained, name):
    model, rows = trained(name)
    assert_as_batch(model, rows)
    assert_as_batch(pickle.loads(pickle.dumps(model)), rows)


@pytest.mark.parametrize("name", ["text", "binary text"])
def test_a_lone_text(trained, name):
    model, rows = trained(name)
    texts = [row["note"] for row in rows] + ["", " ", "k11 " * 5000, "\0k00", "😀"]
    assert [*map(model.predict_one, texts)] == model.predict({"note": texts}).tolist()
    assert [*model.predict_proba_one(texts[-3]).values()] == [
        *model.predict_proba({"note": texts[-3:-2]})[0]
    ]


@pytest.mark.parametrize("name", [name for name in KINDS if name != "kernel"])
def test_learning_row_by_row_is_partial_fit(trained, name):
    (model, rows), (whole, _) = trained(name), trained(name)
    rows = rows + records(2, 300, len(model.classes_))
    rows[30]["town"] = rows[40]["town"] = "Lima"
    for row in rows:
        model.predict_one(row)
        model.learn_one(row, row["kind"])
    whole.partial_fit(rows)
    assert model.features.width == whole.features.width
    np.testing.assert_array_equal(model.decision_function(rows), whole.decision_function(rows))
    assert_as_batch(model, rows[:20])


def test_a_correction_and_a_new_class(trained):
    model, _ = trained("text")
    for text, label in (("k00 k01 good", "y"), ("never seen before", "new")):
        for _ in range(10):
            model.learn_one(text, label)
        assert model.predict_one(text) == label


@pytest.mark.parametrize(
    "change",
    [
        *(
            {"fare": cell}
            for cell in ("$1,234.50", " 12 ", "5%", "(3)", "1,5", "n/a", "１２", True)
        ),
        *(
            {"fare": cell}
            for cell in (np.float32(0.1), np.int64(3), Decimal("2.5"), np.nan, 10**30)
        ),
        *({"town": cell} for cell in (" oslo ", "ROME.", "unseen", "", 1.0, np.nan, True)),
        *({"day": cell} for cell in ("2024-03-15", "15 Mar 2024 10:30 pm", "n/a", None)),
        {"day": date(2024, 3, 15)},
        {"day": datetime(2024, 3, 15, 10, 30, 1, 5000)},
        {"day": datetime(2024, 3, 15, tzinfo=UTC) + timedelta(hours=5)},
        {"day": np.datetime64("2024-03-15T10:00", "us")},
        {"note": ["k00", "good"]},
        {"note": None, "title": 12},
    ],
    ids=str,
)
def test_cells_are_read_as_in_a_batch(trained, change):
    model, rows = trained("mixed")
    row = rows[0] | change
    assert [*model.predict_proba_one(row).values()] == model.predict_proba([row])[0].tolist()


def test_columns_are_matched_as_in_a_batch(trained):
    model, rows = trained("units")
    row = {name: rows[1][name] for name in KINDS["units"][0]}
    shouted = {name.upper(): cell for name, cell in reversed(row.items())}
    for other in (shouted, list(row.values()), pd.Series(row)):
        assert model.predict_proba_one(other) == model.predict_proba_one(row)


def test_bad_rows_are_refused_and_change_nothing(trained):
    model, rows = trained("mixed")
    model.learn_one(rows[0], "x")
    before = model.decision_function(rows)
    for row, message in [
        ({"age": 1}, "lacks the columns 'fare'"),
        ("a text", "A row is a dictionary"),
        ([1, 2], "has 2 cells"),
        (rows[0] | {"age": "old"}, "'age': 'old' isn't a finite number"),
        (rows[0] | {"age": np.inf}, "'age': 'inf' isn't a finite number"),
        (rows[0] | {"day": "31/31/2024"}, "'day': '31/31/2024' is not a date"),
        (rows[0] | {"note": "\ud800"}, "lone surrogate"),
    ]:
        with pytest.raises(InputError, match=message):
            model.predict_one(row)
        with pytest.raises(InputError, match=message):
            model.learn_one(row, "new")
    with pytest.raises(InputError, match="needs a label"):
        model.learn_one(rows[0], None)
    np.testing.assert_array_equal(model.decision_function(rows), before)
    with pytest.raises(InputError, match="can't be trained further"):
        trained("kernel")[0].learn_one(rows[0], "x")


def test_vectors_and_several_labels():
    points = np.random.default_rng(0).normal(size=(80, 2))
    table = {"e": points.tolist(), "a": (points[:, 0] > 0) * 1, "b": (points[:, 1] > 0) * 1}
    model, whole = (rosenblatt.train(table, ["a", "b"], estimator="perceptron") for _ in range(2))
    assert model.predict_one({"e": [2, -2]}) == {"a": True, "b": False}
    model.learn_one({"e": [0.1, 0.2]}, ["b"])
    whole.partial_fit({"e": [[0.1, 0.2]], "a": [0], "b": [1]})
    np.testing.assert_array_equal(model.decision_function(table), whole.decision_function(table))


def test_libsvm_rows_are_dictionaries_of_indices(tmp_path):
    (tmp_path / "a.svm").write_text("1 1:1 7:0.5\n0 2:1 7:0.5\n" * 10)
    (tmp_path / "b.svm").write_text("1 2:0.5 9:3\n")
    model, whole = (rosenblatt.train(tmp_path / "a.svm", estimator="perceptron") for _ in range(2))
    assert (model.predict_one({1: 1}), model.predict_one({"2": 1, 50: 1})) == (1, 0)
    model.learn_one({9: 3, 2: 0.5}, 1)
    chances = whole.partial_fit(tmp_path / "b.svm").predict_proba(tmp_path / "b.svm")
    assert [*model.predict_proba_one({9: 3, 2: 0.5}).values()] == chances[0].tolist()


def test_threads(trained):
    model, rows = trained("mixed")
    expected, more = model.predict(rows).tolist() * 10, records(3, 600)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict_one, rows * 10)) == expected
        calls = [pool.submit(model.learn_one, more[0], more[0]["kind"])]
        for row in more[1:]:
            calls += (
                pool.submit(model.predict_one, row),
                pool.submit(model.learn_one, row, row["kind"]),
            )
        assert {call.result() for call in calls} == {None, *"xyz"}
    assert model.rows_learned == 900
    assert_as_batch(model, rows)


FORKED = """
import os, sys, pandas, numpy, rosenblatt
model, path = rosenblatt.load(sys.argv[1]), sys.argv[2]
rows = [{"age": 0.0, "fare": 1.0}, {"age": 2.0, "fare": 50.0}]
columns = {"age": [0, 2], "fare": [1, 50]}
forms = rows, columns, numpy.array([[0, 1], [2, 50]]), pandas.DataFrame(rows)
for _ in range(2):  # Polars is first used between the two forks.
    if os.fork() == 0:
        print(*("".join(model.predict(form)) for form in forms), model.predict_one(rows[1]))
        model.learn_one(rows[0], "x"), model.learn_one(rows[0], "new")
        for call in model.predict, model.evaluate, model.partial_fit, rosenblatt.train:
            try:
                print(call(path) is not None)
            except rosenblatt.RosenblattError as error:
                print("spawn" in str(error) and "spawn")
        sys.stdout.flush()
        os._exit(0)
    os.wait()
    model.predict(rows)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux shows whether Polars has begun")
def test_a_forked_child_answers_or_says_to_use_spawn(trained, tmp_path):
    model, rows = trained("numbers")
    model.save(tmp_path / "model")
    pl.DataFrame(rows)["age", "fare", "kind"].write_csv(tmp_path / "rows.csv")
    command = [sys.executable, "-c", FORKED, tmp_path / "model", tmp_path / "rows.csv"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=True)
    answers = ["xz"] * 4 + ["z"]
    assert done.stdout.split() == answers + ["True"] * 4 + answers + ["spawn"] * 4, done.stderr


def predicting(model, folder, *options):
    model.save(folder / "model")
    command = [sys.executable, "-m", "rosenblatt", "predict", folder / "model", "-", *options]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, bufsize=1, **pipes)


def say(process, *pieces):
    for piece in pieces:
        process.stdin.write(piece)
        process.stdin.flush()
        time.sleep(0.05)
    return process.stdout.readline().strip()


def test_a_live_pipe_is_answered_line_by_line(trained, tmp_path):
    with predicting(trained("text")[0], tmp_path) as process:
        assert say(process, "note\n", "k00 k01 good\n") == "prediction"
        assert say(process) == "x"
        assert say(process, 'k10 k11 on a 5" disk\n') == "y"
        assert say(process, '"k20 and\n', 'k21 k22"\n') == "z"
        assert process.communicate("k10 k12")[0] == "y\n"
    assert process.returncode == 0


def test_an_error_in_a_live_pipe_names_its_line(trained, tmp_path):
    with predicting(trained("numbers")[0], tmp_path, "--keep", "id") as process:
        assert say(process, "fare,id,age\n1,a,0\n") == "id,prediction"
        assert (say(process), say(process, "50,b,2\n")) == ("a,x", "b,z")
        assert "standard input, line 4, column 'age'" in process.communicate("1,c,old\n")[1]
