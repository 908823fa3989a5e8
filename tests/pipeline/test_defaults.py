"""Dirty data under default settings: wild cells, copies, drift, other units and private values."""

import warnings
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import rosenblatt
from rosenblatt.files.reading import limits
from rosenblatt.pipeline import procedure

WILD = 9999999999.0


def train(data, **choices):
    return rosenblatt.train(data, **{"estimator": "perceptron"} | choices)


@pytest.fixture(params=["memory", "disk"])
def back_end(request, monkeypatch):
    if request.param == "disk":
        monkeypatch.setattr(procedure, "SMALL_BYTES", 0)


def incomes(rows, seed=0, wild=(), value=WILD):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 9))
    y = X[:, 0] + random.normal(0, 0.19, rows) > 0
    X[:, 0] = 50_000 + 15_000 * X[:, 0]
    X[list(wild), 0] = value
    return pl.DataFrame(X, ["income", *"abcdefgh"]).with_columns(y=y)


FRESH = incomes(20_000, seed=1)


@pytest.mark.parametrize("rows", [300, 2_000, 60_000])
@pytest.mark.parametrize(("place", "value"), [(0, WILD), (-1, -WILD), (77, 1e300)])
def test_one_wild_cell_costs_under_a_point(rows, place, value, back_end):
    clean, model = train(incomes(rows)), train(incomes(rows, wild=[place], value=value))
    assert model.score(FRESH) > clean.score(FRESH) - (0.01 if rows > 300 else 0.02)
    assert {c["name"]: c["outliers"] for c in model.report["columns"] if "outliers" in c} == {
        "income": 1
    }
    assert not any("outliers" in column for column in clean.report["columns"])


def test_a_code_in_many_cells_costs_little():
    assert train(incomes(5_000, wild=range(0, 5_000, 25))).score(FRESH) > 0.925


def test_a_wild_cell_that_comes_later_costs_under_a_point():
    model, more = train(incomes(5_000)), incomes(1_000, seed=2, wild=[3, 998, 999])
    least = model.score(FRESH) - 0.01
    assert rosenblatt.train(more, resume=model).score(FRESH) > least
    assert model.partial_fit(more).score(FRESH) > least


@pytest.mark.parametrize("sign", [1, -1])
def test_a_log_normal_column_is_learned_as_well_as_its_logarithm(sign):
    def skewed(frame):
        return frame.with_columns(((pl.col("income") - 50_000) / 5_000).exp() * sign)

    assert train(skewed(incomes(5_000))).score(skewed(FRESH)) > 0.925


@given(
    st.lists(
        st.none() | st.floats(-1e300, 1e300) | st.integers(0, 3).map(float), min_size=2, max_size=60
    )
)
def test_any_column_scales_in_order_and_within_bounds(values):
    table = pl.DataFrame({"x": pl.Series(values, dtype=float), "y": np.arange(len(values)) % 2})
    model = train(table, epochs=1, holdout=False, numeric="x")
    probes = np.sort([-1e308, 1e308, *filter(None, values)])
    with warnings.catch_warnings(action="ignore"), model.open({"x": probes}) as rows:
        [X] = map(rows.matrix, rows.batches())
    assert (np.diff(X[:, 0]) >= 0).all()
    assert np.abs(X).max() < 1e4


def texts(rows, seed):
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    words = random.integers(3000, size=(rows, 12))
    words[:, 0] = np.where(random.random(rows) < 0.75, y, 1 - y)
    return pl.DataFrame({"text": [" ".join(f"w{word}" for word in row) for row in words], "y": y})


def test_copies_of_a_text_do_not_flatter_the_accuracy(back_end):
    model = train(
        pl.concat([texts(8_000, 0)] * 3).with_columns(n=pl.int_range(24_000) % 7), label="y"
    )
    truth = model.score(texts(8_000, 1).with_columns(n=3))
    assert model.report["accuracy"] == pytest.approx(truth, abs=0.04)


@pytest.mark.parametrize("width", [2, 7])
def test_a_table_with_few_possible_rows_keeps_its_figure(width):
    bits = np.tile((np.arange(2**width)[:, None] >> np.arange(width)) & 1, (10, 1))
    table = pl.DataFrame(bits).with_columns(y=bits[:, :4].sum(axis=1) % 2)
    assert train(table, estimator="kernel", gamma=2).report["accuracy"] == 1


def drifting(times, seed):
    X = np.random.default_rng(seed).normal(size=(len(times), 2))
    days = [str(date(2020, 1, 1) + timedelta(int(1000 * time))) for time in times]
    y = X[:, 0] * np.cos(1.6 * times) + X[:, 1] * np.sin(1.6 * times) > 0
    return pl.DataFrame({"day": days, "a": X[:, 0], "b": X[:, 1], "y": y})


@pytest.mark.parametrize("step", [1, -1])
def test_a_file_sorted_by_date_is_measured_on_its_latest_rows(step, back_end):
    table = drifting(np.linspace(0, 1, 20_000), 0)
    model = train(table[::step])
    coming = model.score(drifting(np.linspace(1, 1.1, 5_000), 1))
    assert model.report["latest_rows"] == 2_000
    assert model.report["latest_accuracy"] == pytest.approx(coming, abs=0.06)
    assert model.report["accuracy"] > coming + 0.1
    assert "latest_accuracy" not in train(table.sample(2_000, shuffle=True, seed=0)).report


def test_a_harmful_last_pass_is_left_out(monkeypatch):
    """The latest rows, which are held out, contradict all the others."""
    monkeypatch.setattr(procedure, "SMALL_BYTES", 0)
    table = drifting(np.linspace(0, 0.01, 3_000), 0).with_columns(
        day=pl.Series([str(date(2020, 1, 1) + timedelta(row)) for row in range(3_000)])
    )
    flipped = table.with_columns(y=pl.col("y") ^ (pl.int_range(3_000) >= 2_700))
    model = train(flipped, epochs=1)
    assert model.report["latest_accuracy"] < 0.1
    assert model.score(table[:2_700]) > 0.97


@pytest.mark.parametrize("kind", ["date", "text", "number"])
def test_a_role_does_not_depend_on_the_order_of_the_rows(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 50_000)
    monkeypatch.setattr(limits, "SMALL_FILE_BYTES", 0)
    random = np.random.default_rng(0)
    late = random.integers(2_000, size=10_000)
    cells = {
        "date": [str(date(2020, 1, 1) + timedelta(int(day))) for day in late],
        "text": [
            f"order {row} was really quite {'good' if n > 999 else 'bad'}"
            for row, n in enumerate(late)
        ],
        "number": [str(1_700_000_000_000 + n) for n in late],
    }[kind]
    y = np.append(random.integers(2, size=30_000), late > 999)
    table = pl.DataFrame({"x": random.normal(size=40_000), "late": [None] * 30_000 + cells, "y": y})
    for rows in (table, table.reverse()):
        rows.write_csv(path := tmp_path / "rows.csv")
        model = train(path, epochs=10)
        assert model.report["columns"][1]["role"] == kind
        assert model.score(table[30_000:]) > 0.93


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("income") / 1000, "'income': most values are far .* near 5.*e.04"),
        (pl.col("income") * 1000, "'income': most values are far"),
        (pl.lit(None, float).alias("income"), "'income': every cell is empty"),
        (pl.lit(None, str).alias("sex"), "'sex': every cell is empty"),
        (pl.col("sex").str.head(1), "'sex': training saw none of its values, '[mf]', '[mf]'"),
    ],
)
def test_other_data_is_named(change, message):
    sex = pl.Series(["male", "female"] * 500)
    model = train(incomes(1_000).with_columns(sex=sex), label="y")
    new = incomes(1_000, seed=1).with_columns(sex=sex)
    for use in (model.predict, model.evaluate, lambda rows: rosenblatt.train(rows, resume=model)):
        with warnings.catch_warnings(action="error"):
            use(new)
        with pytest.warns(UserWarning, match=message):
            use(new.with_columns(change))


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("uci/adult-train.csv", "uci/adult-test.csv"),
        ("uci/pendigits.tra", "uci/pendigits.tes"),
        ("course/hw1_18_train.dat", "course/hw1_18_test.dat"),
        ("uci/spambase.data", "uci/spambase.data"),
        ("uci/mammography.csv", "uci/mammography.csv"),
    ],
)
def test_no_false_alarm_on_public_data(shared_data, known, new):
    model = train(shared_data / known, epochs=1, holdout=False)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.predict(shared_data / new)
    assert not [warning for warning in caught if "may be wrong" in str(warning.message)]


def test_a_model_file_holds_no_word_or_address_of_one_row(tmp_path):
    table = texts(200, 0).with_columns(
        mail=pl.Series([f"user{row if row > 60 else row % 20}@example.org" for row in range(200)])
    )
    table[7, "text"] = "hunter2secret hunter2secret hunter2secret"
    model = train(table, label="y", categorical="mail")
    model.partial_fit({"text": ["swordfish99"], "mail": ["late@example.org"], "y": [1]})
    model.save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    for private in (b"hunter2", b"swordfish", b"user100@", b"late@"):
        assert private not in content
    assert b'"w1"' in content
    assert b"user3@" in content


def test_a_thousand_classes_are_learned_as_well_as_by_fishers_discriminant():
    random = np.random.default_rng(0)
    y = random.integers(1_200, size=26_000)
    X = random.normal(0, 3, (1_200, 10))[y] + random.normal(size=(26_000, 10))
    X = X @ (np.eye(10) + random.normal(0, 0.3, (10, 10)))
    table = pl.DataFrame(X).with_columns(y=pl.Series(y).cast(str) + "k")
    peer = LinearDiscriminantAnalysis().fit(X[:20_000], y[:20_000]).score(X[20_000:], y[20_000:])
    assert rosenblatt.train(table[:20_000]).score(table[20_000:]) > peer - 0.015
