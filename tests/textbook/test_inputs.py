import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from rosenblatt import InputError, trace

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
TENTHS = [[0.3, 0.3], [0.4, 0.3], [0.1, 0.1]]
SINGLE = np.array(TENTHS, np.float32)


@pytest.mark.parametrize(
    "table",
    [
        np.array(TENTHS),
        SINGLE,
        list(SINGLE),
        sparse.csr_array(SINGLE),
        pd.DataFrame(TENTHS).astype({0: "float32"}),
        pd.DataFrame(TENTHS).astype("Float32"),
        pl.DataFrame(TENTHS, ["a", "b"], orient="row").cast({"a": pl.Float32}),
        [["0.3", Decimal("0.30")], [Fraction(2, 5), "3e-1"], ["1/10", 0.1]],
    ],
)
def test_every_container_means_the_same_decimals(table):
    assert trace(table, y).steps == trace(TENTHS, y).steps


def test_large_integers_stay_exact_beside_floats():
    frame = pd.DataFrame({"a": [2**60 + 1, 0], "b": [0.5, 0.5]})
    assert trace(frame, [1, 0], max_updates=1).w == (2**60 + 1, Fraction(1, 2))


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ([1, 1, 0], 1),
        ([True, True, False], True),
        (["yes", "yes", "no"], "yes"),
        (list("++-"), "+"),
    ],
)
def test_labels_of_any_kind(labels, positive):
    run = trace(X, labels)
    assert (run.w, run.b, run.labels.positive) == ((1, 1), -3, positive)
    assert run.predict().tolist() == labels
    assert f"Positive class (y = +1): {positive}." in str(run)


def test_one_label_against_the_rest():
    assert trace(X, list("bca"), positive="a").predict().tolist() == ["not a", "not a", "a"]
    assert trace(X, y, positive="+1").w == (1, 1)


def test_frames_give_names_and_are_matched_by_them():
    frame = pd.DataFrame({"petal size": [1, -1], "stem": [0, 0]})
    run = trace(frame, pd.Series(["b", "a"]))
    assert run.formula() == "sgn(2·[petal size])"
    assert run.predict(frame[["stem", "petal size"]]).tolist() == ["b", "a"]


def test_a_layer_takes_a_start_for_each_unit():
    targets = pd.DataFrame({"big": y, "small": [-1, -1, 1]})
    layer = trace(X, targets, w0=[[1, 1], [-1, -1]], b0=[-3, 3])
    assert (layer.n_updates, layer.thresholds) == (0, (3, -3))
    assert layer.formula().splitlines()[1] == "small = sgn(−x1 − x2 + 3)"


def test_a_run_keeps_its_own_copy_and_pickles():
    table = np.array(X)
    run = trace(table, y)
    table[:] = 0
    assert pickle.loads(pickle.dumps(run)).steps[0].loss == 7


def test_a_listed_row_that_is_no_mistake():
    with pytest.raises(InputError, match=r"Row 1 .* not a mistake at update 2.* = 22 .*: 2\."):
        trace(X, y, order=[0, 1])
    with pytest.raises(InputError, match=r"update 8.*No mistake is left"):
        trace(X, y, order=[0, 2, 2, 2, 0, 2, 2, 0])
    assert trace(X, y, order=np.array([0, 2])).stop_reason == "list"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[3, 3], [4, np.nan], [1, 1]]}, "NaN in row 1, column 1"),
        ({"X": np.array([[3, 3], [4, 3], [np.inf, 1]])}, "infinity in row 2, column 0"),
        ({"X": [[3, 3], [4, "tall"], [1, 1]]}, "'tall', which is not a number"),
        ({"X": [[3, 3], [4, None], [1, 1]]}, "row 1, column 1"),
        ({"X": np.ma.masked_equal(X, 4)}, "row 1, column 0"),
        ({"X": [[3, 3], [4], [1, 1]]}, "row 1 has 1"),
        ({"X": [[3, "1e999999999"]] * 3}, "1,000 digits"),
        ({"X": []}, "no rows"),
        ({"X": "points.csv"}, "list or an array"),
        ({"X": sparse.csr_array((10**6, 10**6))}, "at most 2,000,000"),
        ({"y": [1, -1]}, "3 rows, but y has 2"),
        ({"y": [1, 1, 1]}, "two classes"),
        ({"y": [1, 2, 3]}, "3 labels"),
        ({"y": [1, None, -1]}, "row 1"),
        ({"positive": "cat"}, "No row has the label 'cat'"),
        ({"eta": 0}, "above 0"),
        ({"eta": float("nan")}, "eta is NaN"),
        ({"form": "kernel"}, "primal, batch, dual, pocket"),
        ({"order": "best"}, "cyclic, first, random"),
        ({"order": [3]}, "from 0 to 2"),
        ({"order": [0], "form": "batch"}, "list of rows"),
        ({"w0": [1, 2, 3]}, "so 2, but has 3"),
        ({"b0": [1, 2]}, "so 1, but has 2"),
        ({"max_updates": -1}, "max_updates"),
        ({"seed": 1.5}, "seed"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        trace(**{"X": X, "y": y} | change)
