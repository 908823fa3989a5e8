"""The features, against scikit-learn's and against plain reference loops."""

import math
import re
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from rosenblatt import InputError, train
from rosenblatt.features import ngrams as hashed
from rosenblatt.files.dates import parse_days
from rosenblatt.files.plain_cells import texts_of


def features_of(model, data):
    with model.open(data) as rows:
        [X] = map(rows.matrix, rows.batches())
    return X if isinstance(X, np.ndarray) else X.toarray()


def ngram_entries(texts, *arguments):
    return hashed.ngram_entries(texts_of(texts), *arguments)


def spell_ngrams(texts, *arguments):
    return hashed.spell_ngrams(texts_of(texts), *arguments)


def roles(columns, **choices):
    rows = len(next(iter(columns.values())))
    noise = np.random.default_rng(0).normal(size=rows)
    model = train({**columns, "noise": noise, "y": np.arange(rows) % 2}, epochs=1, **choices)
    return {column["name"]: column["role"] for column in model.report["columns"][:-2]}


def ngrams(text, order=2):
    ids = ngram_entries(pl.Series([text]), order, 21, 0).ids
    return set(spell_ngrams(pl.Series([text]), order, 21, 0, ids).values()) if len(ids) else set()


def test_numbers_and_categories_match_scikit_learn():
    random = np.random.default_rng(0)
    numbers = random.normal(size=(200, 3)) * [1, 1e-30, 5] + [0, 0, 1.7e12]
    numbers[random.random(numbers.shape) < 0.1] = np.nan
    colours = random.choice(["red", "green", "blue"], 200)
    table = {"a": numbers[:, 0], "b": numbers[:, 1], "c": numbers[:, 2], "colour": colours}
    model = train({**table, "y": random.integers(2, size=200)})
    filled = SimpleImputer().fit_transform((numbers - [0, 0, 1.7e12]) * [1, 1e30, 1])
    one_hot = OneHotEncoder(sparse_output=False).fit_transform(colours[:, None])
    expected = np.hstack([StandardScaler().fit_transform(filled), one_hot])
    np.testing.assert_allclose(features_of(model, table), expected, atol=1e-5)
    assert model.features.name(3) == "colour = blue"


def test_constant_empty_and_huge_columns_do_no_harm():
    table = {"same": [0.1] * 12, "empty": [None] * 12, "huge": [1e308, -1e308] * 6}
    model = train({**table, "y": ["up", "down"] * 6})
    new = {"same": [9e99, 0.1], "empty": [None, None], "huge": [5e307, -5e307]}
    assert model.predict(new).tolist() == ["up", "down"]


def test_text_is_tf_idf_of_words_and_of_pairs_seen_twice():
    texts = ["The cat sat, the cat ran", "the dog sat", "A dog ran far", "the cat and a dog"]
    model = train({"text": texts, "y": ["a", "b", "b", "a"]})
    words = [re.findall(r"\w+|,", text.lower()) for text in texts]
    counts = [Counter(row + [" ".join(pair) for pair in pairwise(row)]) for row in words]
    documents = Counter(term for row in counts for term in row)
    kept = [term for term in documents if " " not in term or documents[term] > 1]
    for row, found in zip(counts, features_of(model, {"text": texts}), strict=True):
        weights = [
            (1 + math.log(row[term])) * (1 + math.log(5 / (1 + documents[term])))
            for term in kept
            if term in row
        ]
        expected = np.sort(weights) / np.linalg.norm(weights)
        np.testing.assert_allclose(np.sort(found[found != 0]), expected, rtol=1e-5)


@given(st.lists(st.text("abAB éÉя1,.-\n", max_size=30), min_size=1, max_size=5))
def test_word_counts_match_a_regular_expression(texts):
    indptr, ids, values = ngram_entries(pl.Series(texts), 1, 21, 0)
    for text, (start, stop) in zip(texts, pairwise(indptr), strict=True):
        tokens = re.findall(r"\w+|[,.]", text.lower())
        marks = [a + b for a, b in pairwise(tokens) if a in ",." and b in ",."]
        counts = Counter(tokens + marks).values()
        assert sorted(values[start:stop]) == pytest.approx(sorted(1 + math.log(n) for n in counts))
        assert len(set(ids[start:stop])) == stop - start


@given(st.lists(st.none() | st.text(max_size=20), min_size=1, max_size=4), st.integers(1, 5))
def test_any_text_stays_within_its_ids(texts, order):
    indptr, ids, _ = ngram_entries(pl.Series(texts, dtype=pl.String), order, 14, 1 << 14)
    assert len(indptr) == len(texts) + 1
    assert ((ids >> 14) == 1).all()


def test_scripts():
    assert ngrams("好吃吗") == {"好", "吃", "吗", "好吃", "吃吗", "好吃吗"}
    assert ngrams("Ｇｏｏｄ ДЕНЬ") == {"good", "день", "good день"}
    assert ngrams("cafe\u0301", 1) == ngrams("CAFÉ", 1) == {"café"}
    assert ngrams("नमस्ते दुनिया।", 1) == {"नमस्ते", "दुनिया", "।"}
    assert ngrams("ok👍", 1) == {"ok", "👍"}
    assert ngrams("好？！") == {"好", "?", "!", "好?", "?!", "好?!"}
    assert ngrams("it’s well-made", 1) == {"it", "s", "well", "made"}
    assert ngrams("- _") == set()


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-15",
        "2024/3/15",
        "2024-03-15 00:00:00",
        "2024-03-15T00:00:00.000000",
        "15/03/2024",
        "15.03.2024",
        "15-03-24",
        "15 March 2024",
        "15-Mar-24",
        "Mar 15, 2024",
        "Friday, March 15th, 2024",
        "2024年3月15日",
        "2024-03-15T00:00:00.000Z",
        "2024-03-15 05:30+05:30",
        "15/3/2024 12:00 AM",
    ],
)
def test_date_spellings(spelling):
    days = (datetime(2024, 3, 15) - datetime(1970, 1, 1)).days
    assert parse_days(pl.Series([spelling, None]), True).to_list() == [days, None]


def test_roles():
    count = range(60)
    start = datetime(2023, 1, 1)
    found = roles(
        {
            "line": list(count),
            "PassengerId": [7 * i + 3 for i in count],
            "reference": [f"A{i * 7919:06x}" for i in count],
            "store_id": [i % 4 for i in count],
            "paid": [i * i for i in count],
            "joined": [f"{start + timedelta(days=i % 30):%d/%m/%Y}" for i in count],
            "clock": [f"{i % 24}:30" for i in count],
            "version": [f"1.{i % 3 + 1}.{i % 5 + 10}" for i in count],
            "city": [["New York", "Los Angeles", "Rio de Janeiro"][i % 3] for i in count],
            "note": [f"called {i} times about the bill" for i in count],
            "评论": [f"味道很好{chr(0x4E00 + i)}" for i in count],
        }
    )
    assert found == {
        "line": "identifier",
        "PassengerId": "identifier",
        "reference": "identifier",
        "store_id": "category",
        "paid": "number",
        "joined": "date",
        "clock": "date",
        "version": "category",
        "city": "category",
        "note": "text",
        "评论": "text",
    }


def test_options_override_roles():
    table = {"id": list(range(30)), "zip": [1, 2, 3] * 10, "tag": ["a", "b"] * 15, "x": [0.5] * 30}
    found = roles(table, numeric="id", categorical=[2], text=["tag"], ignore=["x"])
    assert found == {"id": "number", "zip": "category", "tag": "text", "x": "ignored"}
    with pytest.raises(InputError, match="both"):
        roles(table, categorical="tag", text="tag")


def test_a_lone_counting_column_is_still_a_feature():
    model = train({"hours": list(range(40)), "passed": [hour >= 20 for hour in range(40)]})
    assert model.predict({"hours": [3, 35]}).tolist() == [False, True]


def test_ambiguous_and_broken_dates():
    table = {"day": ["01/02/2024", "01/03/2024", "01/11/2024", "01/12/2024"], "y": [0, 0, 1, 1]}
    with pytest.raises(InputError, match="--day-first"):
        train(table)
    model = train(table, day_first=True)
    assert model.predict({"day": ["2024-01-20", "25/12/2024"]}).tolist() == [0, 1]
    assert len(model.predict({"day": ["NA", None]})) == 2
    with pytest.raises(InputError, match=r"row 2, column 'day': '31 Smarch 2024'"):
        model.predict({"day": ["2024-01-20", "31 Smarch 2024"]})


def test_categories_match_however_they_are_spelt():
    model = train({"size": ["Small", "small ", "LARGE", "1.0", "k"], "y": [0, 0, 1, 1, 0]})
    assert model.features.width == 4
    X = features_of(model, {"size": ["SMALL", "large", "1", "K", "other"]})
    assert X.sum(axis=1).tolist() == [1, 1, 1, 0, 0]


def test_libsvm_scaling(tmp_path):
    path = tmp_path / "rows.svm"
    path.write_text("1 1:0.5 90:0.25\n-1 40:0.125\n")
    assert features_of(train(path), path).tolist() == [[0.5, 0, 0.25], [0, 0.125, 0]]
    path.write_text("1 1:500 90:-2\n-1 1:250 40:8\n")
    assert features_of(train(path), path).tolist() == [[1, 0, -1], [0.5, 1, 0]]
    path.write_text("1 1:1000 2:3\n-1 1:1002\n")  # Mostly non-zeros, so a table.
    np.testing.assert_allclose(features_of(train(path), path), [[-1, 1], [1, -1]], atol=1e-4)


def test_the_commonest_features_are_kept():
    table = {"kind": ["a", "a", "a", "b", "b", "c"], "y": [0, 0, 0, 1, 1, 1]}
    with pytest.warns(UserWarning, match="limited to 2 features"):
        model = train(table, max_features=2)
    assert [model.features.name(at) for at in range(2)] == ["kind = a", "kind = b"]


def test_categories_past_the_limit_count_as_unseen(monkeypatch):
    monkeypatch.setattr("rosenblatt.features.encoder.MAX_CATEGORIES", 2)
    table = {"kind": ["a", "b", "c", "a", "b", "d"], "y": [0, 1, 1, 0, 1, 1]}
    with pytest.warns(UserWarning, match="first 2 categories.*'kind'"):
        model = train(table)
    assert features_of(model, table).sum(axis=1).tolist() == [1, 1, 0, 1, 1, 0]


def test_new_rows_must_show_their_date_order_if_training_did_not():
    model = train(
        {"day": ["2024-01-15", "2024-02-15", "2024-11-15", "2024-12-15"], "y": [0, 0, 1, 1]}
    )
    assert model.predict({"day": ["01/12/2024", "25/01/2024"]}).tolist() == [1, 0]
    assert model.predict({"day": ["01/12/2024", "12/25/2024"]}).tolist() == [0, 1]
    with pytest.raises(InputError, match="day or the month first"):
        model.predict({"day": ["01/12/2024"]})
